"""A finished picture: framed, magnified and coloured, with grid lines and the board's edge."""

from __future__ import annotations

import io
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.geometry import Box
from lifeplane.raster import hexagons
from lifeplane.raster.colours import Palette, palette
from lifeplane.raster.pixels import rasterise
from lifeplane.raster.viewport import Viewport, board_pixels

if TYPE_CHECKING:
    from lifeplane.rules import Rule, Topology
    from lifeplane.storage import Cells

# The entries of a picture's palette that are not cells, in a picture that needs them.
TRAIL, OUTSIDE, GRID = 253, 254, 255
MIN_GRID_SCALE = 4  # at a smaller scale, the lines would hide the cells
_LARGEST_SCALE = 16
_THUMBNAIL_MARGIN = 6
_THUMBNAIL_GRID_SCALE = 6


class Framing(NamedTuple):
    """A viewport, each of whose pixels is drawn `scale` pixels wide, as a square or a hexagon.

    Hexagons don't fill a rectangle. With a `window`, only so many pixels in their middle are drawn.
    """

    viewport: Viewport
    scale: int
    hexagonal: bool = False
    window: tuple[int, int] | None = None

    @classmethod
    def fit(
        cls, box: Box, largest: int, preferred: int, margin: int, hexagonal: bool = False
    ) -> Framing:
        """Magnify up to the preferred side; zoom out only to stay within the largest.

        The margin is in the picture's pixels, and rounds up to whole cells.
        """
        for scale in range(_LARGEST_SCALE, 1, -1):
            framing = cls.at(box, scale, 0, margin, hexagonal)
            if max(framing.size) <= min(preferred, largest):
                return framing
        zoom = Viewport.fit(box, largest, largest).zoom
        # Hexagons' slant makes a picture less than twice as wide.
        zoom += hexagonal and max(cls.at(box, 1, zoom, 0, hexagonal).size) > largest
        framings = [cls.at(box, 1, zoom, room, hexagonal) for room in range(margin, -1, -1)]
        return next((each for each in framings if max(each.size) <= largest), framings[-1])

    @classmethod
    def at(cls, box: Box, scale: int, zoom: int, margin: int, hexagonal: bool = False) -> Framing:
        return cls(Viewport.around(box, zoom).grown(-(-margin // scale)), scale, hexagonal)

    @property
    def size(self) -> tuple[int, int]:
        columns, rows = self.viewport.width, self.viewport.height
        if self.hexagonal:
            return self.window or hexagons.size_of(columns, rows, self.scale)
        return columns * self.scale, rows * self.scale


def scene(box: Box | None, topology: Topology, largest: int) -> Box:
    """What to frame: the cells' box, out to the board's edges unless those are too far."""
    box = box or Box(0, 0, 1, 1)
    return topology.spanning(box) if max(topology.width, topology.height) <= largest else box


class Picture(NamedTuple):
    """Pixels as [row, column] indices into 256 RGB colours."""

    pixels: NDArray[np.uint8]
    colours: NDArray[np.uint8]

    def to_png(self) -> bytes:
        from PIL import Image

        image = Image.fromarray(self.pixels)
        # With only the colours in use, Pillow stores a two-state picture at a bit a pixel.
        image.putpalette(self.colours[: int(self.pixels.max()) + 1].tobytes())
        data = io.BytesIO()
        image.save(data, "PNG")
        return data.getvalue()


def paint(
    pixels: NDArray[np.uint8],
    framing: Framing,
    palette: Palette,
    topology: Topology,
    grid: bool,
    trail: NDArray[np.uint8] | None = None,
) -> Picture:
    """Magnify and colour what `rasterise` gave for the framing's viewport, over a trail."""
    viewport, scale = framing.viewport, framing.scale
    colours = palette.colours(viewport.zoom)
    if trail is not None:
        pixels, colours = with_spare_entries(pixels, colours, palette, TRAIL)
        pixels[(pixels == 0) & (trail != 0)] = TRAIL
    elif grid or not topology.is_plane:
        pixels, colours = with_spare_entries(pixels, colours, palette, OUTSIDE)
    has_lines = grid and scale >= MIN_GRID_SCALE
    if framing.hexagonal:
        cells = with_corners(pixels, viewport, topology)
        picture = hexagons.drawn(cells, scale, framing.size, GRID if has_lines else None)
        if scale == 1:
            live = pixels if trail is None else np.where(pixels == TRAIL, 0, pixels)
            hexagons.keep_every_cell(picture, live)
        return Picture(picture, colours)
    if scale > 1:
        pixels = pixels.repeat(scale, axis=1).repeat(scale, axis=0)
    if has_lines:
        pixels[::scale] = pixels[:, ::scale] = GRID
    return Picture(_on_board(pixels, viewport, topology, scale), colours)


def with_corners(
    pixels: NDArray[np.uint8], viewport: Viewport, topology: Topology
) -> NDArray[np.uint8]:
    """A viewport's hexagons, amid the empty ones that square off their picture."""
    columns, rows = hexagons.overhang(viewport.height)
    wider = viewport.grown(columns)
    wider = wider._replace(y=viewport.grown(rows).y, height=viewport.height + 2 * rows)
    return _on_board(np.pad(pixels, ((rows, rows), (columns, columns))), wider, topology)


def _on_board(
    pixels: NDArray[np.uint8], viewport: Viewport, topology: Topology, scale: int = 1
) -> NDArray[np.uint8]:
    if topology.is_plane:
        return pixels
    board = Box(*(scale * number for number in board_pixels(topology, viewport))).slices()
    framed = np.full_like(pixels, OUTSIDE)
    framed[board] = pixels[board]
    return framed


def with_spare_entries(
    pixels: NDArray[np.uint8], colours: NDArray[np.uint8], palette: Palette, first: int
) -> Picture:
    """Free the entries from `first` on; states or shades that had them take the nearest colour."""
    kept = colours[:first]
    for entry in range(first, len(colours)):
        nearest = np.abs(kept.astype(int) - colours[entry]).sum(axis=1).argmin()
        pixels = np.where(pixels == entry, np.uint8(nearest), pixels)
    spare = np.array([palette.trail, palette.outside, palette.grid], np.uint8)
    return Picture(pixels, np.vstack([kept, spare[first - TRAIL :]]))


def thumbnail_png(
    cells: Cells, rule: Rule, background: int = 0, size: int = 480, theme: str = "light"
) -> bytes:
    """A PNG of all the cells for a notebook or a catalogue, at most `size` pixels a side."""
    box = scene(cells.bounding_box, rule.topology, size)
    framing = Framing.fit(box, size, size, _THUMBNAIL_MARGIN, rule.is_hexagonal)
    pixels = rasterise(cells, framing.viewport)
    colours = palette(rule, theme, background, full_shade=int(pixels.max()))
    grid = framing.scale >= _THUMBNAIL_GRID_SCALE
    return paint(pixels, framing, colours, rule.topology, grid).to_png()
