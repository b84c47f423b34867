"""The small image that stands for a pattern in a notebook or a catalogue."""

from __future__ import annotations

from typing import TYPE_CHECKING

from lifeplane.raster.colours import palette
from lifeplane.raster.painter import Framing, paint, scene
from lifeplane.raster.pixels import rasterise
from lifeplane.storage import Cells

if TYPE_CHECKING:
    from lifeplane.rules import Rule

_MARGIN = 6
_GRID_FROM_SCALE = 6


def thumbnail_png(
    cells: Cells, rule: Rule, background: int = 0, size: int = 480, theme: str = "light"
) -> bytes:
    """A PNG of all the cells, at most `size` pixels a side."""
    framing = Framing.fit(scene(cells.bounding_box, rule.topology, size), size, size, _MARGIN)
    pixels = rasterise(cells, framing.viewport)
    colours = palette(rule, theme, background, full_shade=int(pixels.max()))
    grid = framing.scale >= _GRID_FROM_SCALE
    return paint(pixels, framing, colours, rule.topology, grid).to_png()
