"""The edits of a simulation, which running forward again can't find."""

from bisect import bisect_right
from itertools import takewhile
from operator import attrgetter
from typing import NamedTuple

from lifeplane.storage import Cells, combine

MAX_BYTES = 2**27  # For a simulation's checkpoints and edits together. The edits may take half.
_EDIT_BYTES = 2048  # What Python's own objects take for an edit, beside its cells.


class Edit(NamedTuple):
    """`cleared` is taken out and `written` laid on. With no `cleared` it replaces all."""

    generation: int
    written: Cells
    cleared: Cells | None = None

    @property
    def nbytes(self) -> int:
        return _EDIT_BYTES + self.written.nbytes + (self.cleared.nbytes if self.cleared else 0)

    def applied_to(self, cells: Cells) -> Cells:
        if self.cleared is None:
            return self.written
        return combine(combine(cells, self.cleared, "-"), self.written, "|")


class RewindLog(NamedTuple):
    """What running can't find again: the first cells, and each edit since, by rising generation.

    The first entry is always whole. Past the cap on bytes the oldest go, and `earliest` moves on.
    """

    edits: tuple[Edit, ...] = ()
    nbytes: int = 0
    partial_bytes: int = 0  # Of the edits since the last whole one.

    @property
    def earliest(self) -> int:
        return self.edits[0].generation

    def with_cells(self, generation: int, cells: Cells) -> "RewindLog":
        """Record that these are now all the cells."""
        edits, nbytes, _ = self.until(generation - 1)
        whole = Edit(generation, cells)
        edits, nbytes = (*edits, whole), nbytes + whole.nbytes
        if nbytes <= MAX_BYTES // 2:
            return RewindLog(edits, nbytes)
        first = 0
        while edits[first] is not whole and (nbytes > MAX_BYTES // 2 or edits[first].cleared):
            first, nbytes = first + 1, nbytes - edits[first].nbytes
        return RewindLog(edits[first:], nbytes)

    def with_edit(self, edit: Edit, result: Cells) -> "RewindLog":
        """Once edits outweigh the cells, record the cells instead, so that older ones can go."""
        if self.partial_bytes + edit.nbytes >= min(result.nbytes, MAX_BYTES // 4):
            return self.with_cells(edit.generation, result)
        size = edit.nbytes
        return RewindLog((*self.edits, edit), self.nbytes + size, self.partial_bytes + size)

    def until(self, generation: int) -> "RewindLog":
        """Without the edits of later generations."""
        count = bisect_right(self.edits, generation, key=attrgetter("generation"))
        if count == len(self.edits):
            return self
        edits, dropped = self.edits[:count], sum(edit.nbytes for edit in self.edits[count:])
        partial = takewhile(attrgetter("cleared"), reversed(edits))
        return RewindLog(edits, self.nbytes - dropped, sum(edit.nbytes for edit in partial))
