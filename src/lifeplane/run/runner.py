"""The driver: it takes cells or boards to a generation, one slice of time after another."""

import threading
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends import direct
from lifeplane.backends.job import Boards, Job
from lifeplane.backends.protocol import Backend
from lifeplane.backends.schedule import Schedule, check_schedule
from lifeplane.core.counts import whole_number
from lifeplane.errors import ResourceError, memory_failures_named
from lifeplane.rules import Rule
from lifeplane.run import planner, registry
from lifeplane.run.keeper import Keeper, Present
from lifeplane.run.watch import Watch
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress
from lifeplane.storage import SIDE, Blocks, Cells

_CALL_WORK = direct.SET_UP_WORK // 8  # What a warm back end costs to call and to read.
_STOP_WORK = direct.SET_UP_WORK // 64  # What Python adds to a direct run, at each stop of a curve.
# With stops up to this far apart, counting every generation is quicker than stopping to look.
_COUNTED_STRIDE = 256
_COUNTS_AT_ONCE = 2**17


class Runner:
    """Cells and a warm back end. One thread at a time may change them, while any may read them."""

    def __init__(
        self,
        start: Cells | Boards,
        rule: Rule,
        generation: int = 0,
        context: Context | None = None,
        engine: str = "auto",
        schedule: Schedule | None = None,
    ) -> None:
        self._whole_rule, self._context = rule, context or Context()
        self._engine = registry.check_engine_name(engine)
        self._schedule = schedule
        self.turnstile = threading.RLock()  # No slice starts while another thread holds it.
        self._lock = threading.RLock()  # Held for each slice, and to read between two.
        self.seconds = 0.0  # Spent evolving, without compiling.
        self._allowance = direct.SET_UP_WORK
        self._ran = ""  # The name of the back end that ran last.
        self._under_way = 0.0  # The share of the generations left that is begun but unfinished.
        if schedule:
            check_schedule(schedule, rule)
        self._boards = start if isinstance(start, Boards) else None  # As a batch began.
        if isinstance(start, Boards):
            self._start_under(rule, Present(Blocks.empty(), generation))
        else:
            self._start_under(
                rule if schedule else rule.narrowed(start), Present(start, generation)
            )

    def _start_under(self, rule: Rule, present: Present) -> None:
        self._rule, self._keeper = rule, Keeper(present, self._context)
        is_watched = self._engine == "auto" and not (self._boards or self._schedule)
        self._watch = Watch(self._context.clock) if is_watched else None
        if self._engine != "auto" and not self._boards:
            planner.choose(self._job(1), self._engine)

    def load(self, cells: Cells, generation: int) -> None:
        """Start again from other cells, keeping what the back end has learned."""
        present = Present(cells, generation)
        if self._engine != "auto":
            planner.choose(self._job(1)._replace(start=cells), self._engine)
        if self._rule.states < self._whole_rule.states and cells.highest_state >= self._rule.states:
            self._start_under(self._whole_rule.narrowed(cells), present)
        self._keeper.replace(present)

    def _job(self, generations: int, is_recording: bool = False) -> Job:
        """From the present."""
        cells, generation = self._keeper.present()
        start = cells if self._boards is None else self._boards
        schedule, context = self._schedule, self._context
        if schedule and not self._boards:
            start, schedule = Boards.of(cells, self._rule, generation), schedule.later(generation)
        compiled = frozenset() if context.is_metered else registry.compiled
        limits = context.threads, context.memory
        job = Job(start, self._rule, generation, schedule, generations, *limits)
        return job._replace(is_recording=is_recording, compiled=compiled)

    # Reading

    @property
    def generation(self) -> int:
        return self._keeper.generation

    @property
    def engine_name(self) -> str:
        """The back end that ran last, or that would take a step if none has been needed."""
        return self._ran or planner.choose(self._job(1), self._engine).name

    def present(self) -> Present:
        if not self._keeper.loaded:
            return self._keeper.seen
        with self.turnstile, self._lock, memory_failures_named():
            started, present = self._context.clock(), self._keeper.present()
            self.seconds += self._context.clock() - started
            return present

    def cells(self) -> Cells:
        return self.present().cells

    def write(self, out: NDArray[Any]) -> None:
        """Fill a C-contiguous array with the boards of a batch that is open."""
        assert self._keeper.loaded
        self._keeper.loaded.write(out)

    def _populations(self) -> NDArray[Any]:
        """As a recording of the present alone."""
        if self._boards:
            return np.array([[np.count_nonzero(board)] for board in self._keeper.states()])
        return np.array([[self._keeper.present().cells.population]], object)

    # Running

    def open(self, kind: type[Backend], job: Job) -> None:
        """Have a back end take its copy of a batch, for a job that has been planned already."""
        self._keeper.load(kind, job)

    def advance(self, generations: int, progress: Progress | None = None) -> None:
        start, goal = self._span(generations)
        reporter = None if progress is None else Context(progress=progress)
        if self._keeper.loaded or self._advance_directly(goal - start, -_CALL_WORK) < goal - start:
            while left := self._left(start, goal, reporter):
                self._run_slice(left, left, None)

    def record(
        self, generations: int, every: int = 1, progress: Progress | None = None
    ) -> Iterator[NDArray[Any]]:
        """Advance, giving the populations after each `every` generations, and after the last.

        They come a slice of time at once, as `[board, stop]`.
        """
        start, goal = self._span(generations)
        reporter = None if progress is None else Context(progress=progress)
        while left := self._left(start, goal, reporter):
            until_stop = min(every - (generations - left) % every, left)
            is_brief = not self._keeper.loaded and left // every * _STOP_WORK < self._allowance
            done = self._advance_directly(until_stop, _STOP_WORK) if is_brief else 0
            if done == until_stop:
                yield self._populations()
            elif (counts := self._run_slice(left - done, until_stop - done, every)) is not None:
                age_of_first = self.generation - start - (counts.shape[1] - 1)
                yield counts[:, -age_of_first % every :: every]
                if self.generation == goal and generations % every:
                    yield counts[:, -1:]

    def _span(self, generations: int) -> tuple[int, int]:
        """The generation now, and after so many."""
        generations = whole_number(generations, "the number of generations")
        start = self._keeper.generation
        self._under_way = 0.0
        return start, whole_number(start + generations, "the generation", None)

    def _left(self, start: int, goal: int, reporter: Context | None) -> int:
        """Before each slice: let the job be stopped or read, and give the generations left."""
        if (left := goal - self._keeper.generation) <= 0:
            return 0
        self._context.poll()
        if reporter:
            fraction = 1 - left / (goal - start) * (1 - self._under_way)
            reporter.fraction = max(reporter.fraction, fraction)  # A trial may have been given up.
            reporter.poll()
        with self.turnstile:
            return max(goal - self.generation, 0)  # `progress` may have stepped too.

    def _advance_directly(self, generations: int, overhead: int) -> int:
        """The planner's first answer: no set-up, until the extra cost would have paid for one."""
        if self._boards is not None or self._schedule:
            return 0
        context, (cells, generation) = self._context, self._keeper.seen
        started, work = context.clock(), 0
        if self._watch and isinstance(cells, Blocks) and context.memory.asked is None:
            context.poll()
            cells, done, work = direct.advance(
                cells, self._rule, generation, generations, self._allowance
            )
        else:
            done = 0 if cells.block_count or self._rule.fills_empty_space else generations
        self._keeper.seen = Present(cells, generation + done)
        self._allowance = min(self._allowance - work - overhead, direct.SET_UP_WORK)
        if work:
            self._ran = direct.Direct.name
            context.spend(work * SIDE**2, work * direct.WORK_SECONDS)
        self.seconds += context.clock() - started
        return done

    def _run_slice(self, left: int, until_stop: int, every: int | None) -> NDArray[Any] | None:
        """With `every`, any populations that it has found: those of the latest generations."""
        keeper, clock = self._keeper, self._context.clock
        job_for = partial(self._job, is_recording=every is not None)
        with self._lock, memory_failures_named():
            started = clock()
            try:
                if not self._watch:
                    if not keeper.loaded:
                        job = job_for(left)
                        keeper.load(planner.choose(job, self._engine), job)
                    return self._run(left, left, until_stop, every)
                kind, stride = self._watch.choose(keeper.loaded, job_for, left)
                try:
                    if type(keeper.loaded) is not kind:
                        keeper.load(kind, job_for(left))
                    return self._run(left, stride, until_stop, every)
                except ResourceError as error:
                    keeper.free_memory()
                    self._watch.ran_out_of_memory(error)
                    return None
            finally:
                self.seconds += max(clock() - started, 0.0)

    def _run(
        self, left: int, stride: int, until_stop: int, every: int | None
    ) -> NDArray[Any] | None:
        backend, started = self._keeper.loaded, self._context.clock()
        assert backend
        self._ran = backend.name
        # Under a schedule a pattern runs as true states, which are not what its population counts.
        counts_agree = self._boards or not (self._schedule and self._rule.background(1))
        counts: NDArray[Any] | None = None
        if every and every <= _COUNTED_STRIDE and backend.records and counts_agree:
            boards = len(self._boards) if self._boards else 1
            counts = np.empty((boards, min(stride, max(_COUNTS_AT_ONCE // boards, 1))), np.int64)
            done = self._keeper.run(counts.shape[1], 0, counts)
            counts = counts[:, :done] if done else None
        else:
            stride = min(stride, until_stop)
            done = self._keeper.run(stride, until_stop, None)
            counts = self._populations() if every and done == until_stop else None
        self._under_way = backend.unfinished * (stride / left)
        if self._watch and self._keeper.loaded:
            self._watch.record(backend, done, self._context.clock() - started)
        return counts

    def __reduce__(self) -> tuple[Any, ...]:
        """By value: a back end is full of addresses."""
        context = Context(self._context.threads, self._context.memory.asked)
        cells, generation = self.present()
        return Runner, (cells, self._whole_rule, generation, context, self._engine)
