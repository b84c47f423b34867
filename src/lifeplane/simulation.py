"""`Simulation`: a pattern that changes, for loops and viewers."""

import copy
import os
import threading
from collections.abc import Iterable, Sized
from itertools import takewhile
from typing import Any, NoReturn, cast
from weakref import WeakSet

from numpy.typing import ArrayLike

from lifeplane import rewind_log
from lifeplane.core.counts import whole_number
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.rewind_log import Edit, RewindLog
from lifeplane.run import Runner
from lifeplane.run.keeper import Present
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress, share, uninterrupted
from lifeplane.storage import Blocks, Cells, arguments, placement

_MAX_CHECKPOINTS = 48
_REWIND_STOPS = 8  # Checkpoints left on the way back: 1, 4, 16 ... generations before the goal.

_simulations: WeakSet["Simulation"] = WeakSet()


class Simulation:
    """A pattern with its engine kept warm between steps. Threads may share one."""

    def __init__(
        self,
        pattern: Pattern,
        engine: str = "auto",
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> None:
        start = self._start = value_of(pattern)
        self._runner = Runner(
            start.cells, start.rule, start.generation, Context(threads, memory), engine
        )
        self._log = RewindLog().with_cells(start.generation, start.cells)
        self._checkpoints: dict[int, Cells] = {}  # By generation; edits included.
        # Changes take turns under this lock. Readers are kept out only by the runner's turnstile,
        # which a step passes before each slice, and which the other changes hold throughout.
        self._changing = threading.RLock()
        _simulations.add(self)

    @property
    def pattern(self) -> Pattern:
        return from_value(self._start.with_cells(*self._present()))

    @property
    def generation(self) -> int:
        with self._runner.turnstile:
            return self._runner.generation

    @property
    def population(self) -> int:
        return self._present().cells.population

    @property
    def bounding_box(self) -> Box | None:
        return self._present().cells.bounding_box

    @property
    def engine(self) -> str:
        """The name of the back end that ran last, or that would take a step."""
        return self._runner.engine_name

    @property
    def seconds(self) -> float:
        """The time spent evolving so far, without compiling."""
        return self._runner.seconds

    def step(self, generations: int = 1, progress: Progress | None = None) -> None:
        """Go forward. If Ctrl-C or `progress` stops it, `generation` says how far it got."""
        with self._changing:
            self._runner.advance(generations, progress)

    # Editing

    def __getitem__(self, cell: tuple[int, int]) -> int:
        return self._present().cells.state_at(*arguments.point(cell))

    def __setitem__(self, cell: tuple[int, int], state: int) -> None:
        self.set_cells([cell], state)

    __iter__ = None

    def set_cells(self, cells: Iterable[Iterable[int]], states: ArrayLike = 1) -> None:
        """Give the cells at these (x, y) one state, or one each; 0 clears them."""
        rule = self._start.rule
        cells = cells if isinstance(cells, Sized) else list(cells)
        written = placement.check_on_board(arguments.blocks_at(cells, states, rule), rule)
        cleared: Cells = Blocks.empty()  # A union overwrites states, so only a 0 needs more.
        if written.population < len(cells):
            cleared = placement.check_on_board(arguments.blocks_at(cells, 1, rule), rule)
        with self._changing, self._runner.turnstile:
            before, generation = self._runner.present()
            edit = Edit(generation, written, cleared)
            after = edit.applied_to(before)
            self._become(Present(after, generation), self._log.with_edit(edit, after))

    def _become(self, present: Present, log: RewindLog) -> None:
        """The cells, the log and the checkpoints change together, or not at all."""
        kept = {at: cells for at, cells in self._checkpoints.items() if at < present.generation}
        with uninterrupted():
            self._runner.load(*present)
            self._log, self._checkpoints = log, kept

    # Going back

    def reset(self) -> None:
        """Return to the pattern that this began with."""
        start = Present(self._start.cells, self._start.generation)
        with self._changing, self._runner.turnstile:
            self._become(start, RewindLog().with_cells(start.generation, start.cells))

    def rewind(self, generations: int = 1, progress: Progress | None = None) -> None:
        """Go back to how things were, undoing later edits. If stopped, nothing has changed."""
        generations = whole_number(generations, "the number of generations")
        with self._changing, self._runner.turnstile:
            goal = self.generation - generations
            if goal < (earliest := self._log.earliest):
                began = earliest <= self._start.generation
                cause = "this began at" if began else "there is room only for the edits since"
                raise InputError(f"can't rewind to generation {goal}: {cause} {earliest}")
            present, whole_log = self._present(), self._log
            try:
                log = whole_log.until(goal)
                self._replay(log, goal, progress)
                self._become(self._present(), log)
            except BaseException:
                self._become(present, whole_log)
                raise

    def _replay(self, log: RewindLog, goal: int, progress: Progress | None) -> None:
        """Life can't run backwards, so run forwards again from the last cells known whole."""
        runner = self._runner
        known = max((at for at in self._checkpoints if at <= goal), default=log.earliest - 1)
        edits: dict[int, list[Edit]] = {}  # Latest first.
        for edit in takewhile(lambda edit: edit.generation > known, reversed(log.edits)):
            edits.setdefault(edit.generation, []).append(edit)
            if edit.cleared is None:
                first, cells = edit.generation, edit.written
                break
        else:
            first, cells = known, self._checkpoints[known]
        runner.load(cells, first)
        stops = {goal, *edits, *(goal - 4**power for power in range(_REWIND_STOPS))}
        for stop in sorted(stop for stop in stops if stop >= first):
            done, stride = runner.generation - first, stop - runner.generation
            runner.advance(stride, share(progress, done, stride, max(goal - first, 1)))
            for edit in reversed(edits.get(stop, ())):
                runner.load(edit.applied_to(runner.cells()), stop)
            self._present()

    def _present(self) -> Present:
        """Having paid for the cells, keep them as a checkpoint."""
        with self._runner.turnstile:
            cells, generation = present = self._runner.present()
            kept = self._checkpoints
            if kept.get(generation) is not cells:
                kept[generation] = cells
                fitting = (rewind_log.MAX_BYTES - self._log.nbytes) // max(cells.nbytes, 1)
                room = min(_MAX_CHECKPOINTS, fitting)
                if len(kept) > max(room, 2):
                    self._thin_checkpoints(generation, max(room // 2, 1))
            return present

    def _thin_checkpoints(self, now: int, count: int) -> None:
        """Keep the present, and ever fewer the further back they lie."""
        by_age = {abs(now - at).bit_length(): at for at in sorted(self._checkpoints)[::-1]}
        chosen = [by_age[age] for age in sorted(by_age)[:count]]
        self._checkpoints = {at: self._checkpoints[at] for at in chosen}

    def __getstate__(self) -> tuple[Any, ...]:
        with self._runner.turnstile:
            return self._start, copy.copy(self._runner), self._log, self._checkpoints.copy()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._start, self._runner, self._log, self._checkpoints = state
        self._changing = threading.RLock()
        _simulations.add(self)

    def __repr__(self) -> str:
        return f"<Simulation: {self._start.rule}, generation {self.generation}>"


class _Stranded:
    def __getattr__(self, name: str) -> NoReturn:
        raise InputError("another thread was using this Simulation at the fork; copy it beforehand")


def _strand_those_in_use() -> None:
    """A forked child lacks the other threads, so what they were doing would never end."""
    for simulation in [*_simulations]:
        for lock in (simulation._changing, simulation._runner.turnstile):
            if not lock.acquire(blocking=False):
                simulation._changing = threading.RLock()
                simulation._runner = cast(Runner, _Stranded())
                _simulations.discard(simulation)
                break
            lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_strand_those_in_use)


def step_recording(
    simulation: Simulation,
    generations: int,
    every: int,
    populations: list[int],
    progress: Progress | None = None,
) -> None:
    """`step`, adding to a list the population after each `every` generations, and the last."""
    with simulation._changing:
        for (counts,) in simulation._runner.record(generations, every, progress):
            populations += counts.tolist()


def with_past(simulation: Simulation, log: RewindLog) -> Simulation:
    """Let a new simulation rewind past its start, through the edits that led to it."""
    simulation._log = log
    return simulation
