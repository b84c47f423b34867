"""Turning and mirroring hexagonal cells, as they are seen on the screen."""

from __future__ import annotations

import numpy as np

from lifeplane.errors import InputError, LimitError
from lifeplane.storage import Blocks, Cells

MAX_CELLS = 1 << 24
MAX_REACH = 1 << 59  # The sum of two offsets must still fit in a block's key.

# On Golly's grid each row lies half a cell to the left of the one above. The rows of a matrix are
# where a step to the east and a step to the south-west go. A turn is a sixth of the circle.
_MATRICES = {
    "rcw": ((1, 1), (-1, 0)),
    "rccw": ((0, -1), (1, 1)),
    "flip_x": ((-1, 0), (1, 1)),
    "flip_y": ((1, 0), (-1, -1)),
}


def turned_hexagons(cells: Cells, name: str, x: int, y: int) -> Cells:
    """The cell (x, y) stays where it is."""
    if name not in _MATRICES:
        raise InputError(f"unknown transform {name!r:.40}; choose from {', '.join(_MATRICES)}")
    if (box := cells.bounding_box) is None:
        return cells
    reach = max(x - box.x, box.right - x, y - box.y, box.bottom - y)
    if cells.population > MAX_CELLS or reach > MAX_REACH:
        raise LimitError(f"turning hexagons is limited to {MAX_CELLS:,} cells, at most 2^60 across")
    offsets, states = cells.to_blocks().coordinates(x, y)
    return Blocks.from_coordinates(offsets @ np.array(_MATRICES[name]), states, x, y)
