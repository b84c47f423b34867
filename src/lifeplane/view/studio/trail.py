"""The trail: every cell that has lived in the run so far.

Each generation must be visited, so after a jump the trail catches up a stretch at a time. Earlier
stretches are remembered, so going back costs little.
"""

from __future__ import annotations

from typing import NamedTuple

from lifeplane.errors import LimitError
from lifeplane.pattern import Pattern, value_of
from lifeplane.storage import Cells, combine, placement
from lifeplane.view.player import Status

# A stretch takes about as long as a frame. The cells are summed over its generations.
_STRETCH_GENERATIONS = 256
_STRETCH_CELLS = 1 << 20
# With more than this to catch up on, the trail starts again from the present.
MAX_GENERATIONS = 100_000
MAX_CELLS = 1 << 28


class Lived(NamedTuple):
    """The cells that lived from the generation `first` to that of `last`, all in state 1."""

    cells: Cells
    first: int
    last: Pattern
    edit: object  # The last edit up to `last`. It stands for all that went before.

    @classmethod
    def starting(cls, pattern: Pattern, status: Status) -> Lived:
        cells = placement.all_alive(value_of(pattern).cells)
        return cls(cells, pattern.generation, pattern, status.edit_at(pattern.generation))

    def extended(self, status: Status) -> Lived:
        """A stretch further toward the present."""
        last, present = self.last, status.pattern
        behind = present.generation - last.generation
        population = max(last.population, present.population, 1)
        if behind > MAX_GENERATIONS or behind * population > MAX_CELLS:
            return Lived.starting(present, status)
        stride = min(behind, _STRETCH_GENERATIONS, max(_STRETCH_CELLS // population, 1))
        edit = next((edit for edit in status.log.edits if edit.generation > last.generation), None)
        if edit and edit.generation <= last.generation + stride:
            stride, end = edit.generation - last.generation, status.pattern_of(edit)
        else:
            end = present if stride == behind else last.advance(stride)
        cells = combine(self.cells, placement.all_alive(value_of(end).cells), "|")
        if stride > 1:
            try:
                cells = combine(cells, value_of(last.envelope(stride - 1)).cells, "|")
            except LimitError:  # The pattern is too wide to follow cell by cell.
                return Lived.starting(present, status)
        return Lived(cells, self.first, end, status.edit_at(end.generation))


class Trail(NamedTuple):
    """What is known to have lived, up to each of a few generations. The latest is last."""

    stops: tuple[Lived, ...] = ()

    def toward(self, status: Status) -> Trail:
        """Without what a step back or an edit has undone, and a stretch nearer to the present."""
        present = status.pattern.generation
        stops = [
            stop
            for stop in self.stops
            if stop.last.generation <= present and stop.edit is status.edit_at(stop.last.generation)
        ] or [Lived.starting(status.pattern_of(status.log.edits[0]), status)]
        if stops[-1].last.generation < present:
            stops.append(stops[-1].extended(status))
        # The further back they lie, the fewer are kept.
        end = stops[-1].last.generation
        by_age = {(end - stop.last.generation).bit_length(): stop for stop in reversed(stops)}
        return Trail(tuple(reversed(by_age.values())))

    def has_reached(self, status: Status) -> bool:
        return self.stops[-1].last.generation == status.pattern.generation
