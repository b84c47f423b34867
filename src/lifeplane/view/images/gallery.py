"""Several patterns side by side, each above its name."""

from __future__ import annotations

import html
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from lifeplane.analysis.identify import identify
from lifeplane.core.geometry import Box
from lifeplane.core.text import printable, shortened
from lifeplane.errors import LimitError
from lifeplane.pattern import Pattern
from lifeplane.raster.colours import css, gradient, theme_named
from lifeplane.raster.painter import GRID, MIN_GRID_SCALE, Framing, Picture, scene
from lifeplane.raster.pixels import check_size
from lifeplane.rules import Topology
from lifeplane.view.images.request import MARGIN, Frame, Style

MAX_PATTERNS = 1024
_WIDTH = 960  # Of a row, and of the height that is aimed at.
_SCALES = range(12, 0, -1)
_SMALLEST_USUAL_SCALE = 4
_PANEL_CELLS = 64  # Patterns up to this size share one scale; larger ones are drawn smaller.
_GAP = 16
_FONT_SIZE = 14
_LABEL_HEIGHT = 24
_LONGEST_LABEL = 40
_LABEL_SHADES = 16
_MAX_PERIOD = 1024
_LONGEST_LOOP = 120

_FONT = ImageFont.load_default(_FONT_SIZE)

Framer = Callable[[Frame], Framing]  # Frames a panel, given the way to frame a box.


class Motion(NamedTuple):
    """How far a periodic pattern moves in a period."""

    dx: int
    dy: int
    period: int


def motion_of(pattern: Pattern) -> Motion | None:
    found = identify(pattern, max_generations=_MAX_PERIOD)
    if found.period and found.kind in ("still life", "oscillator", "spaceship"):
        dx, dy = found.displacement or (0, 0)
        return Motion(dx, dy, found.period)
    return None


def loop_length(motions: Iterable[Motion | None]) -> int:
    """The generations after which all are as they began, if that makes a short animation."""
    periods = [motion.period if motion else _LONGEST_LOOP for motion in motions]
    return min(math.lcm(*periods), max(_LONGEST_LOOP, *periods))


class Gallery:
    """Panels that wrap into rows, at the largest scale that fits."""

    def __init__(self, labels: Sequence[str], framers: Sequence[Framer], style: Style) -> None:
        self._labels = [shortened(printable(label), _LONGEST_LABEL) for label in labels]
        self._theme, self._grid = theme_named(style.theme), style.grid
        side = style.size or _WIDTH
        for scale in _SCALES:
            frame = partial(_framing, style, scale, min(_PANEL_CELLS * scale, side - 2 * _GAP))
            self.framings = [framer(frame) for framer in framers]
            self._arrange(side)
            is_small = not style.size and scale == _SMALLEST_USUAL_SCALE
            if style.scale or is_small or max(self.size) <= side:
                break
        else:
            raise LimitError(f"these patterns and their names don't fit in {side:,} pixels")
        check_size(*self.size)

    def _arrange(self, side: int) -> None:
        rows: list[list[tuple[int, int, int]]] = [[]]
        for label, framing in zip(self._labels, self.framings, strict=True):
            column = max(framing.size[0], math.ceil(_FONT.getlength(label))) + _GAP
            if rows[-1] and _GAP + sum(panel[0] for panel in rows[-1]) + column > side:
                rows.append([])
            rows[-1].append((column, *framing.size))
        widths = [_GAP + sum(panel[0] for panel in row) for row in rows]
        self._places: list[Box] = []
        bottom = 0
        for row, row_width in zip(rows, widths, strict=True):
            left = (max(widths) - row_width + _GAP) // 2
            bottom += _GAP + max(panel[2] for panel in row)
            for column, width, height in row:
                self._places.append(
                    Box(left + (column - width) // 2, bottom - height, width, height)
                )
                left += column
            bottom += _LABEL_HEIGHT
        self.size = max(widths), bottom + _GAP // 2

    def _anchors(self) -> Iterator[tuple[str, int, int]]:
        """Each label, and the middle of its baseline."""
        for label, place in zip(self._labels, self._places, strict=True):
            yield label, place.x + place.width // 2, place.bottom + _LABEL_HEIGHT - 6

    def pictures(self, frames: Iterable[Sequence[Picture]]) -> Iterator[Picture]:
        """A picture for each set of panels. A panel keeps its palette from frame to frame."""
        text = Image.new("L", self.size)
        for label, x, y in self._anchors():
            ImageDraw.Draw(text).text((x, y), label, 255, _FONT, anchor="ms")
        page = np.asarray(text) // np.uint8(256 // _LABEL_SHADES)
        shades = gradient((self._theme.paper, self._theme.ink), np.linspace(0, 1, _LABEL_SHADES))
        lookups: list[NDArray[np.uint8]] = []
        for panels in frames:
            if not lookups:
                colours, lookups = _shared_palette(shades, [panel.colours for panel in panels])
                for place, lookup, framing in zip(
                    self._places, lookups, self.framings, strict=True
                ):
                    if self._grid and framing.scale >= MIN_GRID_SCALE and not framing.hexagonal:
                        # A cell has lines above and to its left. These close the last ones.
                        page[place.y : place.bottom + 1, place.x : place.right + 1] = lookup[GRID]
            pixels = page.copy()
            for place, lookup, panel in zip(self._places, lookups, panels, strict=True):
                pixels[place.slices()] = lookup[panel.pixels]
            yield Picture(pixels, colours)

    def svg(self, panels: Iterable[Iterable[bytes]]) -> Iterator[bytes]:
        """One SVG that holds each panel's own."""
        width, height = self.size
        yield (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
            f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="{_FONT_SIZE}" '
            f'text-anchor="middle" fill="{css(self._theme.ink)}">\n'
            f'<rect width="{width}" height="{height}" fill="{css(self._theme.paper)}"/>\n'
        ).encode()
        for place, panel, (label, x, y) in zip(self._places, panels, self._anchors(), strict=True):
            yield f'<g transform="translate({place.x} {place.y})">\n'.encode()
            yield from panel
            yield f'</g>\n<text x="{x}" y="{y}">{html.escape(label)}</text>\n'.encode()
        yield b"</svg>\n"


def _framing(
    style: Style, scale: int, largest: int, box: Box | None, board: Topology, hexagonal: bool
) -> Framing:
    if style.scale:
        return style.framing(box, board, hexagonal, _WIDTH)
    box, margin = (style.box, 0) if style.box else (scene(box, board, largest), MARGIN)
    framing = Framing.at(box, scale, 0, margin, hexagonal)
    if max(framing.size) <= largest:
        return framing
    return Framing.fit(box, largest, largest, margin, hexagonal)


def _shared_palette(
    first: NDArray[np.uint8], palettes: Sequence[NDArray[np.uint8]]
) -> tuple[NDArray[np.uint8], list[NDArray[np.uint8]]]:
    """256 colours that begin with `first`, and the nearest of them to each palette's entries."""
    wanted, places = np.unique(np.concatenate(palettes), axis=0, return_inverse=True)
    spread = np.linspace(0, len(wanted) - 1, 256 - len(first)).round().astype(int)
    colours = np.concatenate([first, wanted[spread]])
    nearest = np.abs(wanted[:, None].astype(np.int16) - colours).sum(axis=2).argmin(axis=1)
    return colours, list(nearest[places].astype(np.uint8).reshape(len(palettes), -1))
