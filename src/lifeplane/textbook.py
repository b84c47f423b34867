"""The classic ways to compute one generation, in plain Python.

They are written to be read, and share no code with the engines, whose tests use them as the
reference. A grid is a list of rows, and a row is a list of 0 (dead) and 1 (alive).
"""

from __future__ import annotations

import operator
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from lifeplane.errors import InputError

__all__ = ["in_place", "line_buffers", "live_cells", "two_grids"]

Grid = list[list[int]]
Cell = tuple[int, int]

_BLOCK = [(dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1)]
_NEIGHBOURS = [offset for offset in _BLOCK if offset != (0, 0)]
# Made once: CPython would allocate a new object for every -6, -7 and -8 stored in a grid.
_MINUS = [-count for count in range(9)]


def two_grids(grid: Sequence[Sequence[int]], rule: str = "B3/S23", boundary: str = "dead") -> Grid:
    """Return the next generation as a second grid, deciding by the sum of all nine cells.

    In Life, a sum of 3 gives a live cell, 4 leaves the cell as it is, and any other kills it.
    """
    height, width = _size(grid)
    births, survivals = _birth_and_survival_counts(rule)
    wraps = _is_torus(boundary)

    def cell(x: int, y: int) -> int:
        if wraps or (0 <= x < width and 0 <= y < height):
            return int(grid[y % height][x % width])
        return 0

    following = [[0] * width for _ in range(height)]
    for y in range(height):
        for x in range(width):
            total = sum(cell(x + dx, y + dy) for dx, dy in _BLOCK)
            lives = total - 1 in survivals if grid[y][x] else total in births
            following[y][x] = int(lives)
    return following


def in_place(grid: Grid) -> None:
    """Rewrite a grid with dead edges as its next generation, in O(1) extra space.

    The first pass turns a live cell with n neighbours into 1 + n, and a dead one into -n. So a
    cell was alive exactly when it is positive, whether the pass has reached it or not.
    """
    height, width = _size(grid)
    _check_rewritable(grid)

    for y in range(height):
        for x in range(width):
            count = sum(
                0 <= x + dx < width and 0 <= y + dy < height and grid[y + dy][x + dx] > 0
                for dx, dy in _NEIGHBOURS
            )
            grid[y][x] = 1 + count if grid[y][x] > 0 else _MINUS[count]

    for row in grid:
        for x in range(width):
            row[x] = int(row[x] in (1 + 2, 1 + 3, -3))


def line_buffers(grid: Grid, boundary: str = "dead") -> None:
    """Rewrite a grid as its next generation, keeping only the old rows that are still needed.

    Those are the row being rewritten and the one above it. A torus needs a third: the old top
    row, which lies below the bottom one.
    """
    height, width = _size(grid)
    wraps = _is_torus(boundary)
    _check_rewritable(grid)

    above = grid[-1][:] if wraps else [0] * width
    below_bottom = grid[0][:] if wraps else None
    for y in range(height):
        current = grid[y][:]
        below = grid[y + 1] if y + 1 < height else below_bottom
        rows = [row for row in (above, current, below) if row is not None]
        for x in range(width):
            columns = [c % width for c in (x - 1, x, x + 1) if wraps or 0 <= c < width]
            total = sum(row[c] for row in rows for c in columns)
            grid[y][x] = int(total == 3 or (total == 4 and current[x]))
        above = current


def live_cells(cells: Iterable[Cell], rule: str = "B3/S23") -> set[Cell]:
    """Return the next generation of a set of `(x, y)` on the infinite plane."""
    alive = _coordinates(cells)
    births, survivals = _birth_and_survival_counts(rule)
    if 0 in births:
        raise InputError(f"{rule} fills the plane at once, and no set can hold that")

    counts = Counter((x + dx, y + dy) for x, y in alive for dx, dy in _NEIGHBOURS)
    born = {cell for cell, count in counts.items() if count in births and cell not in alive}
    return born | {cell for cell in alive if counts[cell] in survivals}


# The rest only reads and checks arguments.


def _birth_and_survival_counts(rule: str) -> tuple[set[int], set[int]]:
    match = re.fullmatch(r"B([0-8]*)/S([0-8]*)", str(rule), re.IGNORECASE)
    if not match:
        raise InputError(f"the textbook takes rules written like 'B36/S23', not {rule!r}")
    return set(map(int, match[1])), set(map(int, match[2]))


def _is_torus(boundary: str) -> bool:
    if boundary not in ("dead", "torus"):
        raise InputError(f"a grid's boundary is 'dead' or 'torus', not {boundary!r}")
    return boundary == "torus"


def _size(grid: Sequence[Sequence[int]]) -> tuple[int, int]:
    try:
        height = len(grid)
        width = len(grid[0]) if height else 0
        for y, row in enumerate(grid):
            if len(row) != width:
                raise InputError(f"row {y} has {len(row)} cells, but the rows above have {width}")
            for x, value in enumerate(row):
                if hasattr(value, "__len__") or value not in (0, 1):
                    raise InputError(f"row {y}, column {x}: a cell is 0 or 1, not {value!r}")
    except (TypeError, KeyError):
        raise InputError("a grid is a list of rows, and each row is a list of 0 and 1") from None
    if width == 0:
        raise InputError("the grid has no cells")
    return height, width


def _check_rewritable(grid: Grid) -> None:
    """Refuse rows that are not lists, or are one list used twice, as in `[[0] * 3] * 3`."""
    if not all(isinstance(row, list) for row in grid):
        raise InputError("each row must be a list; for a NumPy array, use lifeplane.step_in_place")
    # Marking each row's first cell finds a repeat without a set of the rows seen.
    for row in grid:
        row[0] += 2
    repeated = any(row[0] > 3 for row in grid)
    for row in grid:
        row[0] -= 2
    if repeated:
        raise InputError(
            "two rows are the same list, so they can't change separately; "
            "copy them first: [row[:] for row in grid]"
        )


def _coordinates(cells: Iterable[Cell]) -> set[Cell]:
    try:
        return {(operator.index(x), operator.index(y)) for x, y in cells}
    except (TypeError, ValueError):
        raise InputError("live cells are pairs of integers, such as {(0, 0), (1, 0)}") from None
