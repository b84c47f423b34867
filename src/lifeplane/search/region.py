"""The cells that a search may set, and what their neighbours are on the rule's board."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.counts import short_number, whole_number
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError, LimitError
from lifeplane.pattern import Pattern, from_value
from lifeplane.rules import Rule, Topology
from lifeplane.search.formula import FALSE, Literals
from lifeplane.storage import Blocks
from lifeplane.storage.value import PatternValue

MAX_CELL_GENERATIONS = 100_000
MAX_GENERATIONS = 1000
MAX_COUNTED_CELLS = 2500


def with_neighbours(box: Box, board: Topology) -> Box:
    """A box of the board that holds these cells and all that are next to them."""
    grown = box.grown(1)
    return grown if board.encloses(grown) else board.spanning(grown)


def check_on_board(box: Box, rule: Rule) -> None:
    if not rule.topology.encloses(box):
        raise InputError(f"the box {box} doesn't fit on the board of {rule}")


def placed(width: int, height: int, rule: Rule) -> Box:
    """A box with its corner at (0, 0) on the plane, or else in the middle of the board."""
    if rule.topology.is_plane:
        return Box(0, 0, width, height)
    box = Box(-(width // 2), -(height // 2), width, height)
    check_on_board(box, rule)
    return box


def check_on_plane(what: str, rule: Rule) -> None:
    if not rule.topology.is_plane:
        raise InputError(
            f"{what} are searched for on the plane; leave '{rule.topology}' off the rule {rule}"
        )


def checked_displacement(displacement: Any, rule: Rule) -> tuple[int, int]:
    try:
        dx, dy = displacement
    except (TypeError, ValueError):
        raise InputError(f"a displacement is a pair (dx, dy), not {displacement!r:.60}") from None
    moves = whole_number(dx, "dx", least=None), whole_number(dy, "dy", least=None)
    if any(moves):
        check_on_plane("spaceships", rule)
    return moves


def check_size(
    box: Box, generations: int, rule: Rule | None = None, *, counted: bool = False
) -> None:
    """Refuse a search that is too large to encode. With a rule, its whole `Region` counts."""
    if rule is not None and not rule.topology.is_plane:
        check_size(Region.of(box, rule).area, generations)
    size = f"{short_number(box.width)}×{short_number(box.height)}"
    if generations > MAX_GENERATIONS:
        raise LimitError(f"a search is limited to {MAX_GENERATIONS:,} generations")
    if box.area * generations > MAX_CELL_GENERATIONS:
        raise LimitError(
            f"a search is limited to {MAX_CELL_GENERATIONS:,} cells times generations, "
            f"and this one has {size} times {generations}; use a smaller box or board"
        )
    if counted and box.area > MAX_COUNTED_CELLS:
        raise LimitError(
            f"a search that bounds the population is limited to {MAX_COUNTED_CELLS:,} cells, "
            f"and this one has {size}"
        )


def pattern_in(cells: NDArray[np.bool_], box: Box, rule: Rule, generation: int = 0) -> Pattern:
    blocks = Blocks.from_array(cells.astype(np.uint8), box.x, box.y)
    return from_value(PatternValue(blocks, rule, generation))


class Region(NamedTuple):
    """Cells live only in `box`, and the rule is applied throughout `area`."""

    box: Box
    area: Box
    board: Topology

    @staticmethod
    def of(box: Box, rule: Rule) -> Region:
        """The region whose area has every cell that could be born."""
        board = rule.topology
        area = board.spanning(box) if rule.fills_empty_space else with_neighbours(box, board)
        return Region(box, area, board)

    def spread(self, cells: Literals) -> Literals:
        """The cells of `box` as an array of `area`."""
        spread = np.full((self.area.height, self.area.width), FALSE, np.int32)
        spread[self.box.slices(self.area)] = cells
        return spread

    def framed(self, cells: Literals) -> Literals:
        """As `spread`, with the ring of cells that those at the edge of `area` see."""
        frame = self.area.grown(1)
        framed = np.pad(self.spread(cells), 1, constant_values=FALSE)
        if self.board.encloses(frame):
            return framed
        ring = [(x, y) for x in range(frame.width) for y in (0, frame.height - 1)]
        ring += [(x, y) for x in (0, frame.width - 1) for y in range(frame.height)]
        for x, y in ring:
            source = self.board.source(frame.x + x, frame.y + y)
            if source and self.box.encloses(Box(*source, 1, 1)):
                framed[y, x] = cells[source[1] - self.box.y, source[0] - self.box.x]
        return framed
