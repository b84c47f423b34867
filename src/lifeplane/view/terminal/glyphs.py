"""Pixels as coloured half blocks or braille."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.raster import palette, rasterise, steady_background
from lifeplane.raster.colours import FULL_SHADE
from lifeplane.raster.painter import OUTSIDE, paint
from lifeplane.rules import Rule
from lifeplane.storage import Cells
from lifeplane.view.terminal.camera import Camera

_HALF_BLOCKS = np.array([ord(sign) for sign in " ▀▄"], np.uint32)
_BRAILLE = 0x2800
_DOT_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint32)
# Every change of colour costs an escape sequence, so shades are thinned to a few.
_SHADE_STEPS = 6
# A dot is far smaller than its share of the character, so it needs stronger ink.
_FAINTEST_DOT = 2

Bytes = NDArray[np.uint8]


class Glyphs(NamedTuple):
    """For each character, its code point and two indices into `colours`."""

    signs: NDArray[np.uint32]
    front: Bytes
    back: Bytes
    colours: Bytes

    def runs(self, row: int) -> Iterator[tuple[str, int, int]]:
        """A row's text, cut wherever the front or back colour changes."""
        text = self.signs[row].astype("<u4").tobytes().decode("utf-32-le")
        front, back = self.front[row], self.back[row]
        cuts = (np.flatnonzero((front[1:] != front[:-1]) | (back[1:] != back[:-1])) + 1).tolist()
        for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True):
            yield text[start:end], int(front[start]), int(back[start])


def draw(cells: Cells, rule: Rule, camera: Camera, theme: str) -> Glyphs:
    framing = camera.framing
    pixels = rasterise(cells, framing.viewport)
    if framing.viewport.zoom:
        steps = np.ceil(pixels * (_SHADE_STEPS / max(int(pixels.max()), 1)) - 1e-9)
        faintest = _FAINTEST_DOT if camera.uses_dots else 0
        pixels = np.where(steps > 0, np.maximum(steps, faintest), 0).astype(np.uint8)
        pixels *= FULL_SHADE // _SHADE_STEPS
    colours = palette(rule, theme, steady_background(rule))
    picture = paint(pixels, framing, colours, rule.topology, grid=False)
    if camera.uses_dots:
        outside = OUTSIDE if not rule.topology.is_plane else None
        signs, front, back = _dots(picture.pixels, outside, shaded=framing.viewport.zoom > 0)
    else:
        signs, front, back = _half_blocks(picture.pixels[: 2 * camera.rows, : camera.columns])
    return Glyphs(signs, _carried_over(front), back, picture.colours)


def _half_blocks(pixels: Bytes) -> tuple[NDArray[np.uint32], Bytes, Bytes]:
    top, bottom = pixels[0::2], pixels[1::2]
    front, back = np.maximum(top, bottom), np.minimum(top, bottom)
    signs = _HALF_BLOCKS[(top > back) + 2 * (bottom > back)]
    # A character of one colour is a space on it: many fonts leave seams round a full block.
    return signs, np.where(top == bottom, np.uint8(0), front), back


def _dots(
    pixels: Bytes, outside: int | None, shaded: bool
) -> tuple[NDArray[np.uint32], Bytes, Bytes]:
    dots = pixels.reshape(len(pixels) // 4, 4, -1, 2).swapaxes(1, 2)
    is_outside = dots == (-1 if outside is None else outside)
    dots = np.where(is_outside, np.uint8(0), dots)
    bits = ((dots > 0) * _DOT_BITS).sum(axis=(2, 3), dtype=np.uint32)
    # The dots share one colour: the densest shade, or the youngest state (0 wraps round).
    front = dots.max(axis=(2, 3)) if shaded else (dots - np.uint8(1)).min(axis=(2, 3)) + np.uint8(1)
    back = is_outside.all(axis=(2, 3)) * np.uint8(OUTSIDE)
    return np.where(bits > 0, _BRAILLE + bits, np.uint32(ord(" "))), front, back


def _carried_over(front: Bytes) -> Bytes:
    """Give blanks the colour before them, so that they don't break a run."""
    last_inked = np.maximum.accumulate((front > 0) * np.arange(front.shape[1]), axis=1)
    return np.take_along_axis(front, last_inked, axis=1)
