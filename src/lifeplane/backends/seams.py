"""A board's joined edges as straight runs of cells, for kernels to copy.

Coordinates count from the board's top-left cell. Ghosts are the cells just outside the board.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.jit import I64, Record
from lifeplane.rules import Topology

ENDLESS = 2**61


class Seam(Record):
    """For each i below `length`, ghost number i shows source number i."""

    ghost_x: I64
    ghost_y: I64
    ghost_dx: I64
    ghost_dy: I64
    source_x: I64
    source_y: I64
    source_dx: I64
    source_dy: I64
    length: I64


def seams_of(board: Topology) -> NDArray[Any]:
    runs: list[tuple[int, ...]] = []
    if board.kind not in ("", "P"):
        left, width = (0, board.width) if board.width else (-ENDLESS, 2 * ENDLESS)
        top, height = (0, board.height) if board.height else (-ENDLESS, 2 * ENDLESS)
        columns = (-1, width) if board.width else ()
        rows = (-1, height) if board.height else ()
        edges = [(x, top, 0, 1, height) for x in columns] + [(left, y, 1, 0, width) for y in rows]
        corners = [(x, y, 1, 0, 1) for x in columns for y in rows]
        runs = [run for edge in edges + corners for run in _straight_runs(board, *edge)]
    return np.array(runs, Seam.dtype())


def ghosts_of(board: Topology) -> NDArray[Any]:
    """Each cell just outside the board that shows one on it: rows of x, y, source x, source y."""
    runs = [np.zeros((0, 4), np.int64)]
    for x, y, dx, dy, source_x, source_y, source_dx, source_dy, length in seams_of(board).tolist():
        steps = np.outer(np.arange(length), (dx, dy, source_dx, source_dy))
        runs.append(steps + np.array([x, y, source_x, source_y]))
    return np.concatenate(runs)


def _straight_runs(
    board: Topology, x: int, y: int, dx: int, dy: int, length: int
) -> Iterator[tuple[int, ...]]:
    """Halve an edge until its sources lie in a line: a shift breaks the line in one place."""
    steps = length - 1
    first_x, first_y = _source(board, x, y)
    last_x, last_y = _source(board, x + steps * dx, y + steps * dy)
    across, down = last_x - first_x, last_y - first_y
    if sorted((abs(across), abs(down))) == [0, steps]:
        heading = (across // steps, down // steps) if steps else (1, 0)
        yield x, y, dx, dy, first_x, first_y, *heading, length
    else:
        half = length // 2
        yield from _straight_runs(board, x, y, dx, dy, half)
        yield from _straight_runs(board, x + half * dx, y + half * dy, dx, dy, length - half)


def _source(board: Topology, x: int, y: int) -> tuple[int, int]:
    source = board.source(board.left + x, board.top + y)
    assert source is not None, "only dead edges have no source"
    return source[0] - board.left, source[1] - board.top
