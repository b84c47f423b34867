"""A small picture in ASCII, which any terminal, log or pipe can carry."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from lifeplane.raster.pixels import rasterise
from lifeplane.raster.viewport import Viewport
from lifeplane.storage import Cells

if TYPE_CHECKING:
    from lifeplane.rules import Rule

_TWO_STATES = ".O"
_MANY_STATES = ".ABCDEFGHIJKLMNOPQRSTUVWX*"  # RLE's letters, and one sign for all the rest
_DENSITIES = " .:+*#@"


def text_picture(cells: Cells, rule: Rule, columns: int = 72, rows: int = 36) -> str:
    """A character a cell if that fits, and otherwise a density map with its scale below.

    A board is shown whole when it fits. No cells and no board give "".
    """
    board = rule.topology.box
    fits = board is not None and board.width <= columns and board.height <= rows
    box = board if fits else cells.bounding_box
    if box is None:
        return ""
    if box.width <= columns and box.height <= rows:
        signs = _TWO_STATES if rule.states == 2 else _MANY_STATES
        states = np.minimum(rasterise(cells, Viewport(*box)), len(signs) - 1)
        return "\n".join("".join(signs[state] for state in row) for row in states.tolist())

    # A character is about twice as tall as wide, so it takes two pixels.
    viewport = Viewport.fit(box, columns, 2 * (rows - 1))
    viewport = viewport._replace(height=viewport.height + viewport.height % 2)
    pixels = rasterise(cells, viewport).astype(np.float64)
    shares = pixels**2 if viewport.zoom else np.sign(pixels)
    shades = np.sqrt(shares[0::2] + shares[1::2])
    levels = np.ceil(shades / shades.max() * (len(_DENSITIES) - 1)).astype(int)
    lines = ["".join(_DENSITIES[level] for level in row).rstrip() for row in levels.tolist()]
    width, height = power_of_two(viewport.zoom), power_of_two(viewport.zoom + 1)
    return "\n".join([*lines, f"(a character is {width} x {height} cells)"])


def power_of_two(exponent: int) -> str:
    return str(1 << exponent) if exponent <= 10 else f"2^{exponent}"
