"""Advancing cells to a generation: slices of work, changes of engine, Ctrl-C and cycles."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from lifeplane.backends import direct
from lifeplane.backends.cycles import ShipSkipper
from lifeplane.backends.protocol import Engine
from lifeplane.core.counts import whole_number
from lifeplane.errors import LifeError, ResourceError, memory_failures_named
from lifeplane.rules import Rule
from lifeplane.run.auto import Auto
from lifeplane.run.policy import decide
from lifeplane.run.registry import check_can_run, check_engine_name, engine_for
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress, uninterrupted
from lifeplane.runtime.slices import as_compiling, working_clock
from lifeplane.storage import SIDE, Blocks, Cells

_CALL_WORK = direct.SET_UP_WORK // 8  # What a warm engine costs to call and to read.
_SHORT_TRIAL_SECONDS = 0.5  # A memoising engine can't have filled much memory in these.


class Runner:
    """Cells and a warm engine. However `advance` ends, they stand at a true generation."""

    def __init__(
        self,
        cells: Cells,
        rule: Rule,
        generation: int = 0,
        context: Context | None = None,
        engine: str = "auto",
        clock: Callable[[], float] = working_clock,
    ) -> None:
        self._whole_rule, self._context, self._clock = rule, context or Context(), clock
        self._choice = check_engine_name(engine)
        self._allowance, self._has_run_directly = direct.SET_UP_WORK, False
        self.seconds = 0.0  # Spent evolving, without compiling.
        self._start_under(rule.narrowed(cells))
        self.load(cells, generation)

    def _start_under(self, rule: Rule) -> None:
        self._rule = rule
        self._auto = (
            Auto(rule, self._context.memory, self._clock) if self._choice == "auto" else None
        )
        self._engine: Engine | None = None
        self._parked: Engine | None = None  # A memoising engine between trials, with its results.
        self._memoising_seconds = 0.0

    def load(self, cells: Cells, generation: int) -> None:
        """Start again from other cells, keeping what the engine has learned."""
        if self._rule.states < self._whole_rule.states and cells.highest_state >= self._rule.states:
            self._start_under(self._whole_rule.narrowed(cells))
        if self._auto is None:
            refusal = f"the {self._choice} engine can't run this"
            kind = engine_for(self._choice, self._rule)
            check_can_run(kind, self._rule, cells, self._context.memory, refusal)
        self._seen, self._seen_generation = cells, generation
        self.generation, self._is_loaded = generation, False

    @property
    def engine_name(self) -> str:
        """The engine that ran last, or that would take a step if none has been needed."""
        if self._auto is None:
            return self._choice
        if self._engine:
            return self._engine.name
        if self._has_run_directly:  # Asking the policy would import every engine.
            return "dense" if self._rule.topology.is_finite else "tiles"
        return decide(self._auto.observe(self._seen, 1)).engine or "hashlife"

    def cells(self) -> Cells:
        if self._seen_generation != self.generation:
            with self._timed(), self._falling_back(unless=(KeyboardInterrupt, LifeError)):
                self._present()
        return self._seen

    def _present(self) -> Cells:
        if self._engine is not None and self._seen_generation != self.generation:
            self._seen, self._seen_generation = self._engine.cells(), self.generation
        return self._seen

    def advance(self, generations: int, progress: Progress | None = None) -> None:
        """With `progress`, this run is the context's whole job, and reports its fraction."""
        generations = whole_number(generations, "the number of generations")
        goal = whole_number(self.generation + generations, "the generation", least=None)
        if not self._is_loaded:
            self._advance_directly(generations)
        if self.generation == goal and progress is None:
            return
        with self._context.reporting_to(progress):
            while self.generation < goal:
                self._context.poll()
                under_way = self._run_slice(goal - self.generation)
                if progress is not None:
                    left = (goal - self.generation) / generations
                    self._context.fraction = 1 - left * (1 - under_way)

    def _advance_directly(self, generations: int) -> None:
        """Step without an engine, until the extra cost of that would have paid for one."""
        cells, started = self._seen, self._clock()
        if self._auto and isinstance(cells, Blocks) and self._context.memory.asked is None:
            self._context.poll()
            cells, done, work = direct.advance(
                cells, self._rule, self.generation, generations, self._allowance
            )
        else:
            done, work = 0 if cells.block_count or self._rule.fills_empty_space else generations, 0
        self._seen, self._seen_generation = cells, self.generation + done
        self.generation = self._seen_generation
        self._allowance = min(self._allowance - work + _CALL_WORK, direct.SET_UP_WORK)
        self._has_run_directly |= work > 0
        self._context.work += work * SIDE**2
        self.seconds += self._clock() - started

    def _run_slice(self, generations: int) -> float:
        """Returns the share of these generations that is under way but not finished."""
        with self._timed():
            with self._falling_back(unless=(KeyboardInterrupt, LifeError)):
                kind, stride = self._choose(generations)
            try:
                with self._falling_back(unless=(KeyboardInterrupt, LifeError)):
                    engine = self._loaded(kind)
                with uninterrupted(), self._falling_back(unless=(ResourceError,)):
                    self._run(engine, stride, generations)
            except ResourceError as error:
                if self._auto is None:
                    raise
                self._present()
                self._engine, self._parked, self._is_loaded = None, None, False
                self._auto.ran_out_of_memory(error)
                return 0.0
        return engine.unfinished * (stride / generations)

    def _choose(self, generations: int) -> tuple[type[Engine], int]:
        if self._auto is None:
            return engine_for(self._choice, self._rule), generations
        engine = self._engine if self._is_loaded else None
        stride = self._auto.choose(engine, self._present, generations)
        assert self._auto.kind is not None
        return self._auto.kind, stride

    def _loaded(self, kind: type[Engine]) -> Engine:
        if self._is_loaded and type(self._engine) is kind:
            assert self._engine is not None
            return self._engine
        cells = self._present()
        # The old engine's memory goes first, and one that is only half loaded is not kept.
        engine, self._engine, self._is_loaded = self._engine, None, False
        if type(engine) is not kind:
            parked, self._parked = self._parked, None
            if (
                self._context.memory.asked is None
                and self._memoising_seconds < _SHORT_TRIAL_SECONDS
            ):
                self._parked = engine if engine and engine.memoises else parked
            else:
                self._memoising_seconds = 0.0
            engine, parked = parked if type(parked) is kind else None, None
        with as_compiling():
            engine = engine or kind(self._rule, self._context)
        engine.load(cells, self.generation)
        self._skipper = ShipSkipper.where_useful(engine)
        self._engine, self._is_loaded = engine, True
        return engine

    def _run(self, engine: Engine, stride: int, generations: int) -> None:
        started, skipper = self._clock(), self._skipper
        if skipper and skipper.wants(generations):
            done = skipper.run(generations)
        else:
            done = (skipper or engine).run(stride)
        self.generation += done
        seconds = self._clock() - started
        self._memoising_seconds += seconds * engine.memoises
        if skipper and skipper.arrived is not None:
            self._seen, self._seen_generation = skipper.arrived, self.generation
            self._is_loaded = False
        elif self._auto:
            self._auto.record(engine, done, seconds)

    @contextmanager
    def _falling_back(self, unless: tuple[type[BaseException], ...]) -> Iterator[None]:
        """Any other error may leave an engine inconsistent, so return to the cells last seen."""
        try:
            yield
        except unless:
            raise
        except BaseException:
            self._engine, self._is_loaded, self.generation = None, False, self._seen_generation
            with memory_failures_named():
                raise

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = self._clock()
        try:
            yield
        finally:
            self.seconds += max(self._clock() - started, 0.0)

    def __reduce__(self) -> tuple[Any, ...]:
        """By value: an engine is full of addresses."""
        context = Context(self._context.threads, self._context.memory.asked)
        return Runner, (self.cells(), self._whole_rule, self.generation, context, self._choice)
