"""Which part of the plane a grid of characters shows.

A character is two squares, one above the other, and each is 2**level cells a side.
From level 1 out, braille splits each square into four dots.
"""

from __future__ import annotations

from typing import NamedTuple

from lifeplane.core.geometry import Box
from lifeplane.raster import Viewport
from lifeplane.raster.painter import Framing
from lifeplane.raster.text import power_of_two

CLOSEST = -2
_CLOSEST_FIT = -1
_LEVELS_PAST_ALL = 8


class Camera(NamedTuple):
    """Looks at the cell (x, y) from the middle of `columns` by `rows` characters."""

    columns: int = 1
    rows: int = 1
    x: int = 0
    y: int = 0
    level: int = 0
    braille: bool = True

    @property
    def uses_dots(self) -> bool:
        return self.braille and self.level > 0

    @property
    def framing(self) -> Framing:
        """The pixels to draw; magnified ones may run past the last character."""
        across = 2 if self.uses_dots else 1
        zoom = self.level - 1 if self.uses_dots else self.level
        scale = 1 << max(-zoom, 0)
        width, height = -(-across * self.columns // scale), -(-2 * across * self.rows // scale)
        zoom = max(zoom, 0)
        x, y = self.x - (width // 2 << zoom), self.y - (height // 2 << zoom)
        return Framing(Viewport(x, y, width, height, zoom), scale)

    @property
    def label(self) -> str:
        """Cells to dots or half characters, the way Golly writes its scale."""
        viewport, scale, *_ = self.framing
        return f"{power_of_two(viewport.zoom)}:{scale}"

    def cells_in(self, characters: int) -> int:
        """How many cells lie along so many columns, or half rows."""
        return characters << self.level if self.level >= 0 else characters >> -self.level

    def panned(self, columns: int, rows: int) -> Camera:
        return self._replace(x=self.x + self.cells_in(columns), y=self.y + self.cells_in(2 * rows))

    def zoomed(self, levels: int, column: int | None = None, row: int | None = None) -> Camera:
        """Move out by so many levels, holding one character's cells in place."""
        right = 0 if column is None else column - self.columns // 2
        down = 0 if row is None else row - self.rows // 2
        level = max(self.level + levels, CLOSEST)
        return self.panned(right, down)._replace(level=level).panned(-right, -down)

    def centred(self, box: Box) -> Camera:
        return self._replace(x=box.x + box.width // 2, y=box.y + box.height // 2)

    def holding(self, box: Box) -> Camera:
        """Centred on the box, and as far out as that needs, but no closer in than now."""
        too_close = (max(box.width // self.columns, box.height // (2 * self.rows))).bit_length() - 1
        camera = self.centred(box)._replace(level=max(self.level, too_close))
        # A screen one pixel wide can never hold a box that straddles an axis.
        for _ in range(_LEVELS_PAST_ALL):
            if camera.framing.viewport.box.encloses(box):
                break
            camera = camera.zoomed(1)
        return camera

    def fitted(self, box: Box) -> Camera:
        """The closest view that shows the whole box with some room around it."""
        room = max(min(box.width, box.height) // 16, 1)
        return self._replace(level=_CLOSEST_FIT).holding(box.grown(room))

    def following(self, box: Box) -> Camera:
        """Stay put while the box is well in view, or a ship's phases would shake the screen."""
        seen = self.framing.viewport.box
        inner = seen.grown(-(min(seen.width, seen.height) // 8))
        return self if inner.encloses(box) else self.holding(box)
