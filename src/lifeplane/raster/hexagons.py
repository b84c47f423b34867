"""Hexagonal cells in a picture. As in the studio, each row lies half a cell left of the one above.

So a box of cells is a parallelogram. It is drawn in the middle of the picture.
"""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import NDArray

ROW = math.sqrt(3) / 2  # From one row to the next, in cells' widths.
_BAND_PIXELS = 1 << 18  # Worked on at once, to stay in cache.


def size_of(columns: int, rows: int, scale: int) -> tuple[int, int]:
    """The pixels that hold so many hexagons, each `scale` wide and a third taller than a row."""
    width = -(-scale * (2 * columns + rows - 1) // 2)
    height = math.isqrt((scale * (3 * rows + 1)) ** 2 // 12) + 1
    return width, height


def overhang(rows: int) -> tuple[int, int]:
    """The columns and rows on each side of a box that show in the corners of its picture."""
    return rows // 2 + 3, 2


def drawn(
    cells: NDArray[np.uint8], scale: int, size: tuple[int, int], line: int | None
) -> NDArray[np.uint8]:
    """Give each pixel the entry of the nearest cell, or `line` on the border between two.

    `cells` must cover the picture.
    """
    width, height = size
    pixels = np.empty((height, width), np.uint8)
    band = max(_BAND_PIXELS // width, 1)
    # One more pixel above and to the left shows where a cell begins.
    across = (np.arange(-1, width) + (1 - width) / 2) / scale
    for top in range(0, height, band):
        down = (np.arange(top - 1, min(top + band, height)) + (1 - height) / 2) / scale
        nearest = _nearest(across, down, cells.shape)
        own, part = nearest[1:, 1:], pixels[top : top + band]
        part[:] = cells.reshape(-1).take(own, mode="clip")
        if line is not None:
            part[(own != nearest[:-1, 1:]) | (own != nearest[1:, :-1])] = line
    return pixels


def keep_every_cell(pixels: NDArray[np.uint8], cells: NDArray[np.uint8]) -> None:
    """At a scale of 1 a cell is smaller than a pixel, and so may be the nearest to none."""
    height, width = pixels.shape
    for row in np.flatnonzero(cells.any(axis=1)).tolist():
        down = row - (len(cells) - 1) / 2
        y = math.floor(down * ROW + height / 2)
        columns = np.flatnonzero(cells[row])
        xs = columns + math.ceil((width - cells.shape[1] + 1 - down) / 2 - 1)
        if 0 <= y < height:
            is_seen = (xs >= 0) & (xs < width)
            pixels[y, xs[is_seen]] = cells[row, columns[is_seen]]


def _nearest(
    across: NDArray[np.float64], down: NDArray[np.float64], shape: tuple[int, ...]
) -> NDArray[np.intp]:
    """The flat index of the cell at each point. Points are in cells' widths from the middle."""
    rows, columns = shape
    exact_row = down[:, None] / ROW + (rows - 1) / 2
    candidates = []
    for row in (np.floor(exact_row), np.floor(exact_row) + 1):
        exact_column = across + (row - (rows - 1) / 2 + columns - 1) / 2
        column = np.floor(exact_column + 0.5)
        distance = (exact_column - column) ** 2 + ((exact_row - row) * ROW) ** 2
        candidates.append((distance, row * columns + column))
    (above, upper), (below, lower) = candidates
    return np.asarray(np.where(above <= below, upper, lower), np.intp)
