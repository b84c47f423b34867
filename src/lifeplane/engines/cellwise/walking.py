"""Finding next states in a rule's decision diagram, for the cells that are marked as active."""

from typing import NamedTuple

import numpy as np

from lifeplane.jit import I64, U8, U32, Span, inlined, trailing_zeros
from lifeplane.rules.tables import Diagram


class Walk(NamedTuple):
    """A diagram, and where each of the cells that it asks about lies from the centre."""

    links: Span[U32]
    root: int
    offsets: Span[I64]


def walk_for(diagram: Diagram, stride: int) -> Walk:
    offsets = np.array([dy * stride + dx for dx, dy in diagram.cells], np.int64)
    return Walk(np.frombuffer(diagram.links, np.uint32), diagram.root, offsets)


@inlined
def step_marked(
    walk: Walk, source: Span[U8], target: Span[U8], earlier: Span[U8], start: int, marks: int
) -> int:
    """Advance the cell at `start + b` for each bit b of `marks`.

    The result marks those that now differ from `earlier`. Nothing branches on a state, so the
    processor works on several cells' chains of loads at once.
    """
    changed = 0
    while marks:
        bit = trailing_zeros(marks)
        marks ^= 1 << bit
        place, state = start + bit, walk.root
        for level in range(len(walk.offsets)):
            state = walk.links[state + source[place + walk.offsets[level]]]
        changed |= (state != earlier[place]) << bit
        target[place] = state
    return changed
