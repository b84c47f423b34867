"""Advancing cells to a generation: slices of work, progress, Ctrl-C and cycles."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lifeplane import jit
from lifeplane.counts import whole_number
from lifeplane.engines.auto import AutoEngine
from lifeplane.engines.base import Engine, Job
from lifeplane.engines.choice import check_engine_name, engine_class
from lifeplane.engines.cycles import CycleSkipper
from lifeplane.engines.forecast import first_stepper
from lifeplane.engines.memory import MemoryLimit
from lifeplane.errors import InputError, ResourceError
from lifeplane.interrupts import uninterrupted
from lifeplane.rules import Rule
from lifeplane.storage import Cells, same_cells

Progress = Callable[[float], object]

_PROGRESS_SECONDS = 0.04


class Runner:
    """Cells and a warm engine. However `advance` ends, they stand at a true generation."""

    def __init__(
        self,
        cells: Cells,
        rule: Rule,
        generation: int = 0,
        *,
        engine: str = "auto",
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> None:
        self._job = Job(rule, jit.thread_count(threads), MemoryLimit(memory))
        self._choice = check_engine_name(engine)
        self._engine: Engine | AutoEngine | None = None
        self.seconds = 0.0  # Spent evolving, without compiling.
        self.load(cells, generation)

    def load(self, cells: Cells, generation: int) -> None:
        """Start again from other cells, keeping what the engine has learned."""
        rule, _, memory = self._job
        why = self._choice != "auto" and engine_class(self._choice).objection(rule, cells, memory)
        if why:
            raise InputError(f"the {self._choice} engine can't run this: {why}")
        self._seen, self._seen_generation = cells, generation
        self.generation, self._loaded = generation, False

    @property
    def engine_name(self) -> str:
        """The engine that ran last, or that would take a first step."""
        if self._choice != "auto":
            return self._choice
        if isinstance(self._engine, AutoEngine) and self._engine.name:
            return self._engine.name
        return first_stepper(self._job, self._seen) or "hashlife"

    def cells(self) -> Cells:
        if self._engine is not None and self._seen_generation != self.generation:
            with self._timed():
                self._seen, self._seen_generation = self._engine.cells(), self.generation
        return self._seen

    def advance(self, generations: int, progress: Progress | None = None) -> None:
        generations = whole_number(generations, "the number of generations")
        goal = whole_number(self.generation + generations, "the generation", least=None)
        if not generations:
            return
        report_at = time.perf_counter() + _PROGRESS_SECONDS
        while self.generation < goal:
            engine = self._work(goal - self.generation)
            if progress and self.generation < goal and time.perf_counter() >= report_at:
                left = (goal - self.generation) / generations
                progress(1 - left * (1 - engine.unfinished))
                report_at = time.perf_counter() + _PROGRESS_SECONDS

    def _work(self, generations: int) -> Engine | AutoEngine:
        try:
            with self._timed():
                engine = self._ready_engine()
                if isinstance(engine, AutoEngine):
                    engine.review(generations)
                with uninterrupted():
                    self.generation += self._run(generations)
        except MemoryError:
            # The engine may be half rebuilt, so go back to the cells that were last seen.
            self._engine, self._loaded, self.generation = None, False, self._seen_generation
            raise ResourceError("out of memory: the system has no more to give") from None
        return engine

    def _ready_engine(self) -> Engine | AutoEngine:
        if self._engine is None:
            kind = AutoEngine if self._choice == "auto" else engine_class(self._choice)
            with jit.as_compiling():
                self._engine = kind(self._job)
        if not self._loaded:
            self._engine.load(self._seen, self.generation)
            self._run: Callable[[int], int] = self._engine.run
            if self._job.rule.topology.is_finite:
                self._run = CycleSkipper(self._engine.run, self._engine.cells, same_cells).run
            self._loaded = True
        return self._engine

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.perf_counter() - jit.compile_seconds()
        try:
            yield
        finally:
            self.seconds += max(time.perf_counter() - jit.compile_seconds() - started, 0.0)
