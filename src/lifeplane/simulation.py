"""`Simulation`: a pattern that changes, for loops and viewers."""

import copy
from bisect import bisect_right
from collections.abc import Iterable
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

from numpy.typing import ArrayLike

from lifeplane.core.counts import whole_number
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.run import Runner
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress, share
from lifeplane.storage import Cells, arguments, combine, placement

_MAX_CHECKPOINTS = 48
_MAX_BYTES = 2**27  # For the checkpoints and the edits together. The edits may take half.
_EDIT_BYTES = 2048  # What Python's own objects take for an edit, beside its cells.
_REWIND_STOPS = 8  # Checkpoints left on the way back: 1, 4, 16 ... generations before the goal.


class _Edit(NamedTuple):
    """`written` replaces the `touched` cells. With no `touched` it is whole, and replaces all."""

    generation: int
    written: Cells
    touched: Cells | None = None

    @property
    def nbytes(self) -> int:
        return _EDIT_BYTES + self.written.nbytes + (self.touched.nbytes if self.touched else 0)

    def applied_to(self, cells: Cells) -> Cells:
        if self.touched is None:
            return self.written
        return combine(combine(cells, self.touched, "-"), self.written, "|")


class RewindLog(NamedTuple):
    """What running can't find again: the first cells, and each edit since, by rising generation.

    The first entry is always whole. Past the cap on bytes the oldest go, and `earliest` moves on.
    """

    edits: tuple[_Edit, ...] = ()
    nbytes: int = 0
    partial_bytes: int = 0  # Of the edits since the last whole one.

    @property
    def earliest(self) -> int:
        return self.edits[0].generation

    def with_cells(self, generation: int, cells: Cells) -> "RewindLog":
        """Record that these are now all the cells."""
        edits, nbytes, _ = self.until(generation - 1)
        whole = _Edit(generation, cells)
        edits, nbytes = (*edits, whole), nbytes + whole.nbytes
        if nbytes <= _MAX_BYTES // 2:
            return RewindLog(edits, nbytes)
        first = 0
        while edits[first] is not whole and (nbytes > _MAX_BYTES // 2 or edits[first].touched):
            first, nbytes = first + 1, nbytes - edits[first].nbytes
        return RewindLog(edits[first:], nbytes)

    def with_edit(self, edit: _Edit, result: Cells) -> "RewindLog":
        """Once edits outweigh the cells, record the cells instead, so that older ones can go."""
        if self.partial_bytes + edit.nbytes >= min(result.nbytes, _MAX_BYTES // 4):
            return self.with_cells(edit.generation, result)
        size = edit.nbytes
        return RewindLog((*self.edits, edit), self.nbytes + size, self.partial_bytes + size)

    def until(self, generation: int) -> "RewindLog":
        """Without the edits of later generations."""
        count = bisect_right(self.edits, generation, key=attrgetter("generation"))
        if count == len(self.edits):
            return self
        edits, dropped = self.edits[:count], sum(edit.nbytes for edit in self.edits[count:])
        partial = takewhile(attrgetter("touched"), reversed(edits))
        return RewindLog(edits, self.nbytes - dropped, sum(edit.nbytes for edit in partial))


class Simulation:
    """A pattern with its engine kept warm between steps. Use it from one thread at a time."""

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

    @property
    def pattern(self) -> Pattern:
        return from_value(self._start.with_cells(self._cells(), self.generation))

    @property
    def generation(self) -> int:
        return self._runner.generation

    @property
    def population(self) -> int:
        return self._cells().population

    @property
    def bounding_box(self) -> Box | None:
        return self._cells().bounding_box

    @property
    def engine(self) -> str:
        """The engine in use: dense, tiles, hashlife or streamlife."""
        return self._runner.engine_name

    @property
    def seconds(self) -> float:
        """The time spent evolving so far, without compiling."""
        return self._runner.seconds

    def step(self, generations: int = 1, progress: Progress | None = None) -> None:
        """Go forward. If Ctrl-C or `progress` stops it, `generation` says how far it got."""
        self._runner.advance(generations, progress)

    # Editing

    def __getitem__(self, cell: tuple[int, int]) -> int:
        return self._cells().state_at(*arguments.point(cell))

    def __setitem__(self, cell: tuple[int, int], state: int) -> None:
        self.set_cells([cell], state)

    __iter__ = None

    def set_cells(self, cells: Iterable[Iterable[int]], states: ArrayLike = 1) -> None:
        """Give the cells at these (x, y) one state, or one each; 0 clears them."""
        rule = self._start.rule
        cells = cells if hasattr(cells, "__len__") else list(cells)
        touched = placement.check_on_board(arguments.blocks_at(cells, 1, rule), rule)
        edit = _Edit(self.generation, arguments.blocks_at(cells, states, rule), touched)
        self._runner.load(edit.applied_to(self._runner.cells()), self.generation)
        self._log = self._log.with_edit(edit, self._cells())

    # Going back

    def reset(self) -> None:
        """Return to the pattern that this began with."""
        start = self._start
        self._log, self._checkpoints = RewindLog().with_cells(start.generation, start.cells), {}
        self._runner.load(start.cells, start.generation)

    def rewind(self, generations: int = 1, progress: Progress | None = None) -> None:
        """Go back to how things were, undoing later edits. If stopped, nothing has changed."""
        goal = self.generation - whole_number(generations, "the number of generations")
        if goal < (earliest := self._log.earliest):
            began = earliest <= self._start.generation
            cause = "this began at" if began else "there is room only for the edits since"
            raise InputError(f"can't rewind to generation {goal}: {cause} {earliest}")
        present, log = (self._cells(), self.generation), self._log.until(goal)
        try:
            self._replay(log, goal, progress)
        except BaseException:
            self._runner.load(*present)
            raise
        self._log = log
        self._checkpoints = {at: cells for at, cells in self._checkpoints.items() if at <= goal}

    def _replay(self, log: RewindLog, goal: int, progress: Progress | None) -> None:
        """Life can't run backwards, so run forwards again from the last cells known whole."""
        runner = self._runner
        known = max((at for at in self._checkpoints if at <= goal), default=log.earliest - 1)
        edits: dict[int, list[_Edit]] = {}  # Latest first.
        for edit in takewhile(lambda edit: edit.generation > known, reversed(log.edits)):
            edits.setdefault(edit.generation, []).append(edit)
            if edit.touched is None:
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
            self._cells()

    def _cells(self) -> Cells:
        """The present cells. Having paid for them, keep them as a checkpoint."""
        cells, kept = self._runner.cells(), self._checkpoints
        if kept.get(self.generation) is not cells:
            kept[self.generation] = cells
            room = min(_MAX_CHECKPOINTS, (_MAX_BYTES - self._log.nbytes) // max(cells.nbytes, 1))
            if len(kept) > max(room, 2):
                self._thin_checkpoints(max(room // 2, 1))
        return cells

    def _thin_checkpoints(self, count: int) -> None:
        """Keep the present, and ever fewer the further back they lie."""
        by_age = {
            abs(self.generation - at).bit_length(): at for at in sorted(self._checkpoints)[::-1]
        }
        chosen = [by_age[age] for age in sorted(by_age)[:count]]
        self._checkpoints = {at: self._checkpoints[at] for at in chosen}

    def __copy__(self) -> "Simulation":
        return copy.deepcopy(self)  # Two can't share one engine.

    def __repr__(self) -> str:
        return f"<Simulation: {self._start.rule}, generation {self.generation}>"


def with_past(simulation: Simulation, log: RewindLog) -> Simulation:
    """Let a new simulation rewind past its start, through the edits that led to it."""
    simulation._log = log
    return simulation
