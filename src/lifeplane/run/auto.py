"""`engine="auto"`: watch a run, and now and then put what is seen to the policy."""

import logging
import math
from collections.abc import Callable

from lifeplane.backends.protocol import ENDLESS_COUNT, Engine
from lifeplane.errors import ResourceError
from lifeplane.rules import Rule, StateTable
from lifeplane.run.policy import Observation, Trial, decide
from lifeplane.run.registry import check_can_run, engine_for, engines_for
from lifeplane.runtime.memory import MemoryLimit
from lifeplane.storage import Cells, Quadtree, combine

_log = logging.getLogger("lifeplane.auto")

_SWITCH_SECONDS, _BLOCK_SECONDS = 5e-4, 5e-7  # To move cells between engines: once, and for each.
_LOOK_INTERVAL = 16  # As a multiple of what a look at the cells costs.
_WORTH_A_LOOK = 8  # The time that must be left, as a multiple of what a switch costs.
_TRIAL_INTERVAL = 4  # Stepping before the next trial, as a multiple of the last one's loss.
_MEASURABLE_SECONDS = 0.0015  # A shorter time is mostly overhead and noise.
_AMPLE_SECONDS = 2.0  # With such a budget, a trial needs no short first step to earn time.
_FIRST_STRIDE = 256
_UNFELT_SECONDS = 0.05  # A process with less stepping than this is spared compiling for a trial.
_PROBE_GENERATIONS = 8  # What is the same after these counts as inactive.
_STEADY = 0.93  # The share of its activity, and of its cells, that a machine keeps as it ages.
_VAST_AREA = 2**24
_SOUP_POPULATION = 80  # In a block; ash has about 30.
# Over a longer run, parts of most soups fall quiet: this share of the blocks is active on average.
_SOUP_THINS_AFTER, _THINNED_SHARE = 500, 0.7


class RunStats:
    """What a stepping engine has shown since it was given the cells."""

    def __init__(self) -> None:
        self.seconds = self.seconds_per_generation = 0.0
        self.is_newly_steady = False
        self._activity: list[float] = []  # Active blocks; from the third on, as the age doubles.
        self._next_sample = 0

    def record(self, generations: int, seconds: float, age: int, active: float | None) -> None:
        # One slow slice may be only the system pausing us, so the cost can at most double.
        cost, before = seconds / generations, self._activity
        self.seconds_per_generation = min(cost, 2 * (self.seconds_per_generation or cost))
        self.seconds += self.seconds_per_generation * generations
        if active is not None and age >= self._next_sample:
            # The first sample counts for nothing, since every tile starts awake.
            self.is_newly_steady = len(before) > 1 and active >= _STEADY * before[-1]
            self._next_sample = 2 * age if before else 0
            before.append(active)


class Auto:
    _stepped = 0.0  # Seconds, in the whole process.

    def __init__(self, rule: Rule, memory: MemoryLimit, clock: Callable[[], float]) -> None:
        self._rule, self._memory, self._clock = rule, memory, clock
        self.kind: type[Engine] | None = None
        self.trial: Trial | None = None
        self._stats = RunStats()
        self._age = 0  # Generations stepped, which hints at how many more will be asked for.
        self._stride = 0
        self._last_look = 0, 0, 0.0  # Its age, its population, and what a switch would cost.
        self._next_look = self._next_trial = 0.0  # In the seconds of `_stats`.
        self._probe: tuple[Cells, int] | None = None  # Cells, and the age at which to compare.
        self._failures: dict[str, ResourceError] = {}

    def choose(self, engine: Engine | None, cells: Callable[[], Cells], generations: int) -> int:
        """Set `kind` for the next slice, and give its generations. `engine` holds the cells."""
        horizon, stats = min(max(generations, self._age), ENDLESS_COUNT), self._stats
        under_way = engine.unfinished * min(self._stride, horizon) if engine else 0.0
        if engine is None:
            self._look(cells(), horizon, None)
        elif self.trial:
            if self.trial.over_budget(horizon, under_way):
                self._look(cells(), horizon, None, under_way)
        elif (
            stats.seconds > _MEASURABLE_SECONDS
            and stats.seconds_per_generation * horizon > _WORTH_A_LOOK * self._last_look[2]
            and (stats.seconds >= self._next_look or stats.is_newly_steady)
            and (active := self._active_blocks(engine, cells)) is not None
        ):
            self._look(cells(), horizon, active)
        if self.trial:
            self._stride = self._stride if 0 < 2 * self._stride < generations else generations
            return self._stride
        if self._probe and self._age < self._probe[1]:
            return min(generations, self._probe[1] - self._age)
        self._probe = None  # It fell due when a look was no longer worth taking.
        # Unless it takes no time, a slice at most doubles the age, so that a trend shows early.
        cost = self._stats.seconds_per_generation
        brief = int(_MEASURABLE_SECONDS / cost) if cost else _FIRST_STRIDE
        return min(generations, max(self._age, brief, 1))

    def record(self, engine: Engine, generations: int, seconds: float) -> None:
        if self.trial:
            self.trial = self.trial.after(min(generations, ENDLESS_COUNT), seconds)
            self._stride = 0 if generations else self._stride
        elif generations:
            self._age = min(self._age + generations, ENDLESS_COUNT)
            Auto._stepped += seconds
            self._stats.record(generations, seconds, self._age, engine.active_blocks)

    def ran_out_of_memory(self, error: ResourceError) -> None:
        """Each engine is tried once, and then the first failure is raised."""
        assert self.kind is not None
        self._failures[self.kind.name], self.kind = error, None

    def _active_blocks(self, engine: Engine, cells: Callable[[], Cells]) -> float | None:
        """If the engine doesn't know, compare the cells with those a few generations later."""
        if engine.active_blocks is not None:
            return engine.active_blocks
        before, due = self._probe = self._probe or (cells(), self._age + _PROBE_GENERATIONS)
        return combine(before, cells(), "!=").block_count if self._age >= due else None

    def _look(self, cells: Cells, horizon: int, active: float | None, under_way: float = 0) -> None:
        started, previous = self._clock(), self.trial
        seen = self.observe(cells, horizon, active)._replace(under_way=under_way)
        name, reason, trial = decide(seen)
        _log.debug("%s, because %s; seen: %s", name, reason, seen)
        if name is None:
            failures, self._failures = self._failures, {}
            if failures:
                raise next(iter(failures.values()))
            dense = engine_for("dense", self._rule)
            check_can_run(dense, self._rule, cells, self._memory, "no engine can run this")
            name = dense.name
        interval = _LOOK_INTERVAL * max(seen.switching_seconds, self._clock() - started)
        if name != seen.running:
            self._next_trial = _TRIAL_INTERVAL * previous.loss if previous else 0.0
            self._stats = RunStats()
            # Each step repeats the work on the largest nodes, so there is only one short one.
            is_ample = not trial or trial.budget(horizon) > _AMPLE_SECONDS
            self._stride = 0 if is_ample else max(1 << (horizon // 16).bit_length(), _FIRST_STRIDE)
            if isinstance(self._rule.transition, StateTable) and seen.running is None:
                interval = 0.0  # A table's trial waits only for stepping to be timed.
        self._last_look = self._age, cells.population, seen.switching_seconds
        self._stats.is_newly_steady = False
        if len(list(engines_for(self._rule))) == 1:
            interval = math.inf
        self._next_look, self._probe = self._stats.seconds + interval, None
        self.kind, self.trial = engine_for(name, self._rule), trial

    def observe(self, cells: Cells, horizon: int, active: float | None = None) -> Observation:
        """`active` is the number of active blocks, if a stepping engine has been measured."""
        rule, stats, running = self._rule, self._stats, self.kind.name if self.kind else None
        able = [
            kind
            for kind in engines_for(rule)
            if kind.name not in self._failures
            and not kind.unsupported_reason(rule, cells, self._memory)
        ]
        blocks, box = min(cells.block_count, ENDLESS_COUNT), cells.bounding_box
        is_crowded = cells.population > _SOUP_POPULATION * cells.block_count
        is_repetitive = isinstance(cells, Quadtree) and blocks > 2 * len(cells.leaves)
        guess = blocks if (is_crowded or is_repetitive) and not rule.only_grows else blocks / 4
        if is_crowded and not rule.only_grows and horizon > _SOUP_THINS_AFTER:
            guess *= _THINNED_SHARE
        costs = {
            kind.name: kind.seconds_per_generation(rule, cells, guess if active is None else active)
            for kind in able
            if not kind.memoises
        }
        if active is None:
            # Where nothing dies, the result is mostly new ground that a front has crossed once.
            # Stepping pays more to add ground than to visit it.
            side = min(box.width, box.height, ENDLESS_COUNT) if box and rule.only_grows else 0
            growth = 2 / side if 0 < side < 2 * horizon else 0.0
            # Merely to time a step of a vast table pattern, at a byte a cell, would take seconds.
            is_vast = isinstance(rule.transition, StateTable) and box and box.area > _VAST_AREA
            looks_regular = is_repetitive or growth > 0 or bool(is_vast)
        else:
            scale = stats.seconds_per_generation / costs[running] if running in costs else 1
            costs = {name: cost * scale for name, cost in costs.items()}
            age, population, _ = self._last_look
            change = cells.population / max(population, 1)
            growth = max(1 - 1 / (change or 1), 0) / max(self._age - age, 1)
            is_chaotic = change * _STEADY > 1 and is_crowded and 2 * active > blocks
            is_machine = stats.is_newly_steady and change >= _STEADY and not is_chaotic
            # Golly runs every table on HashLife, so their patterns are made for it.
            looks_regular = is_machine or isinstance(rule.transition, StateTable)
        is_felt = Auto._stepped + min(costs.values(), default=0) * horizon > _UNFELT_SECONDS
        may_try = not costs or self._failures or (is_felt and stats.seconds >= self._next_trial)
        memoisers = (kind for kind in able if kind.memoises and may_try)
        speedups = {kind.name: kind.speedup(rule, cells, horizon) for kind in memoisers}
        best = max(speedups, key=speedups.__getitem__, default=None)
        # A quadtree goes to a memoising engine as it is, but must be unfolded for the others.
        moved = len(cells.leaves) if isinstance(cells, Quadtree) and not self.trial else blocks
        return Observation(
            horizon,
            costs,
            _SWITCH_SECONDS + _BLOCK_SECONDS * moved,
            best if best and speedups[best] >= 1 else None,
            running,
            looks_regular,
            growth,
            self.trial if running else None,
            ran_out_of_memory=bool(self._failures),
        )
