"""Watching a run under `auto`: what it shows, and when that is worth a new plan.

To see each plan and its evidence, set the logger `lifeplane.auto` to DEBUG.
"""

import logging
import math
from collections.abc import Callable

from lifeplane.backends.job import ENDLESS_COUNT, Job
from lifeplane.backends.protocol import Backend
from lifeplane.errors import ResourceError
from lifeplane.rules import StateTable
from lifeplane.run.planner import STEADY, Experience, Measurement, plan, refusal
from lifeplane.run.registry import candidates
from lifeplane.run.trial import Trial
from lifeplane.runtime.slices import Clock
from lifeplane.storage import Cells, combine

_log = logging.getLogger("lifeplane.auto")

_LOOK_INTERVAL = 16  # As a multiple of what a look at the cells costs.
_WORTH_A_LOOK = 8  # The time that must be left, as a multiple of what a switch costs.
_TRIAL_INTERVAL = 4  # Stepping before the next trial, as a multiple of the last one's loss.
_MEASURABLE_SECONDS = 0.0015  # A shorter time is mostly overhead and noise.
_FIRST_STRIDE = 256
_PROBE_GENERATIONS = 8  # What is the same after these counts as inactive.


class RunStats:
    """What a stepping back end has shown since it was given the cells."""

    def __init__(self, is_level: bool = False) -> None:
        self.seconds = self.seconds_per_generation = 0.0
        self.is_newly_steady, self.is_level = False, is_level
        self._activity: list[float] = []  # Active blocks; from the third on, as the age doubles.
        self._next_sample = 0

    def record(self, generations: int, seconds: float, age: int, active: float | None) -> None:
        # One slow slice may be only the system pausing us, so the cost can at most double.
        cost, before = seconds / generations, self._activity
        self.seconds_per_generation = min(cost, 2 * (self.seconds_per_generation or cost))
        self.seconds += self.seconds_per_generation * generations
        if active is not None and age >= self._next_sample:
            # The first sample counts for nothing, since every tile starts awake.
            self.is_newly_steady = len(before) > 1 and active >= STEADY * before[-1]
            self.is_level = active < before[-1] + 1 if len(before) > 1 else self.is_level
            self._next_sample = 2 * age if before else 0
            before.append(active)


class Watch:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._kind: type[Backend] | None = None
        self._trial: Trial | None = None
        self._stats = RunStats()
        self._age = 0  # Generations stepped, which hints at how many more will be asked for.
        self._stride = self._horizon = 0  # Of the latest slice.
        self._since_look = self._looked_at_population = 0
        self._lost = 0.0  # By the last trial.
        self._switching_seconds = 0.0
        self._next_look = 0.0  # In the seconds of `_stats`.
        self._probe: tuple[Cells, int] | None = None  # Cells, and the age at which to compare.
        self._failures: dict[str, ResourceError] = {}

    def choose(
        self, loaded: Backend | None, job: Callable[[int], Job], generations: int
    ) -> tuple[type[Backend], int]:
        """The back end for the next slice, and its generations.

        `job(n)` is for n generations from the present cells, which take time to read.
        """
        horizon = self._horizon = min(max(generations, self._age), ENDLESS_COUNT)
        stats, trial = self._stats, self._trial
        if loaded is None:
            self._look(job)
        elif trial:
            is_between_steps = trial.short_steps and not trial.step_seconds
            is_due = is_between_steps and self._since_look and stats.seconds >= self._next_look
            if is_due or trial.is_lost(horizon):
                self._look(job)
        elif (
            stats.seconds > _MEASURABLE_SECONDS
            and stats.seconds_per_generation * horizon > _WORTH_A_LOOK * self._switching_seconds
            and (stats.seconds >= self._next_look or stats.is_newly_steady)
            and (active := self._active_blocks(loaded, lambda: job(horizon).cells)) is not None
        ):
            self._look(job, active)
        assert self._kind
        self._stride = self._stride_for(generations)
        return self._kind, self._stride

    def _stride_for(self, generations: int) -> int:
        if self._trial:
            return self._trial.stride(generations)
        if self._probe and self._age < self._probe[1]:
            return min(generations, self._probe[1] - self._age)
        self._probe = None  # One that is overdue would compare cells too far apart in time.
        # Unless it takes no time, a slice at most doubles the age, so that a trend shows early.
        cost = self._stats.seconds_per_generation
        brief = int(_MEASURABLE_SECONDS / cost) if cost else _FIRST_STRIDE
        return min(generations, max(self._age, brief, 1))

    def record(self, backend: Backend, generations: int, seconds: float) -> None:
        self._since_look = min(self._since_look + generations, ENDLESS_COUNT)
        if trial := self._trial:
            self._stats.seconds += seconds
            self._trial = (
                trial.finished(seconds, generations, self._horizon)
                if generations
                else trial.part_way(seconds, self._stride, backend.unfinished, self._horizon)
            )
        elif generations:
            self._age = min(self._age + generations, ENDLESS_COUNT)
            self._stats.record(generations, seconds, self._age, backend.active_blocks)

    def ran_out_of_memory(self, error: ResourceError) -> None:
        """Each back end is tried once, and then the first failure is raised."""
        assert self._kind is not None
        self._failures[self._kind.name] = error
        self._kind = self._trial = None

    def _active_blocks(self, backend: Backend, cells: Callable[[], Cells]) -> float | None:
        """If the back end doesn't know, compare the cells with those a few generations later."""
        if backend.active_blocks is not None:
            return backend.active_blocks
        before, due = self._probe = self._probe or (cells(), self._age + _PROBE_GENERATIONS)
        return combine(before, cells(), "!=").block_count if self._age >= due else None

    def _experience(self, job: Job, active: float | None) -> Experience:
        stats, population = self._stats, job.cells.population
        measured = None
        if active is not None:
            trend = stats.is_newly_steady, stats.is_level
            measured = Measurement(stats.seconds_per_generation, active, *trend)
        before = self._looked_at_population or population or 1
        swelling = min(population, before * ENDLESS_COUNT) / before
        lost = self._lost if stats.seconds < _TRIAL_INTERVAL * self._lost else 0.0
        trial, failed = self._trial, frozenset(self._failures)
        return Experience(self._kind, self._since_look, swelling, measured, trial, lost, failed)

    def _look(self, job_for: Callable[[int], Job], active: float | None = None) -> None:
        """`active` is the number of active blocks, if a stepping back end has been measured."""
        started, job = self._clock(), job_for(self._horizon)
        kinds, seen = list(candidates(job)), self._experience(job, active)
        kind, reason, trial, _, switching_seconds = plan(job, kinds, seen)
        _log.debug("%s, because %s; seen: %s", kind and kind.name, reason, seen)
        if kind is None:
            failures, self._failures = self._failures, {}
            raise next(iter(failures.values()), None) or refusal(job, "auto")
        seconds = self._clock() - started
        # A look at a memoising back end's cells needn't unfold them.
        interval = _LOOK_INTERVAL * max(0 if trial else switching_seconds, seconds)
        if kind is not self._kind:
            self._lost = self._trial.loss if self._trial else self._lost
            self._stats = RunStats(self._stats.is_level)
            if isinstance(job.rule.transition, StateTable) and self._kind is None:
                interval = 0.0  # A table's trial waits only for stepping to be timed.
        self._since_look, self._looked_at_population = 0, job.cells.population
        self._switching_seconds = switching_seconds
        self._stats.is_newly_steady = False
        self._next_look = self._stats.seconds + interval if len(kinds) > 1 else math.inf
        self._probe = None
        self._kind, self._trial = kind, trial and trial.charged(seconds)
