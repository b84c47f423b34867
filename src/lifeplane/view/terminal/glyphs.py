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

_HALF_BLOCKS = np.array([ord(sign) for sign in " ▀▄█"], np.uint32)
_BRAILLE = 0x2800
_DOT_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]], np.uint32)
# Every change of colour costs an escape sequence, so shades are thinned to a few.
_SHADE_STEPS = 6
# A dot is far smaller than its share of the character, so it needs stronger ink.
_FAINTEST_DOT = 2

Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]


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
    is_shaded = framing.viewport.zoom > 0
    if is_shaded:
        pixels = _thinned(pixels, _FAINTEST_DOT if camera.uses_dots else 1)
    colours = palette(rule, theme, steady_background(rule))
    picture = paint(pixels, framing, colours, rule.topology, grid=False)
    outside = (picture.pixels == OUTSIDE) & (not rule.topology.is_plane)
    pixels = np.where(outside, np.uint8(0), picture.pixels)
    if camera.uses_dots:
        signs, front, back = _dots(pixels, outside, is_shaded)
    else:
        on_screen = np.s_[: 2 * camera.rows, : camera.columns]
        signs, front, back = _half_blocks(pixels[on_screen], outside[on_screen])
    return Glyphs(signs, _carried_over(front), back, picture.colours)


def _thinned(shades: Bytes, faintest: int) -> Bytes:
    """A few even steps of density, up to the densest pixel on the screen."""
    steps = np.ceil((shades / max(int(shades.max()), 1)) ** 2 * _SHADE_STEPS)
    steps = np.where(shades > 0, np.maximum(steps, faintest), 0)
    return (steps * (FULL_SHADE // _SHADE_STEPS)).astype(np.uint8)


def _half_blocks(pixels: Bytes, outside: Mask) -> tuple[NDArray[np.uint32], Bytes, Bytes]:
    top, bottom = pixels[0::2], pixels[1::2]
    # A full block has its own colour behind it too, because many fonts leave seams round it.
    front, back = np.maximum(top, bottom), np.minimum(top, bottom)
    signs = _HALF_BLOCKS[((top == front) + 2 * (bottom == front)) * (front > 0)]
    back[outside[0::2] | outside[1::2]] = OUTSIDE
    # Where the board's edge cuts an empty character, the outside is the half that is drawn.
    cut = (outside[0::2] != outside[1::2]) & (front == 0)
    signs[cut] = _HALF_BLOCKS[1 + outside[1::2][cut]]
    front[cut], back[cut] = OUTSIDE, 0
    return signs, front, back


def _dots(pixels: Bytes, outside: Mask, is_shaded: bool) -> tuple[NDArray[np.uint32], Bytes, Bytes]:
    by_character = (len(pixels) // 4, 4, -1, 2)
    dots, within = pixels.reshape(by_character), (1, 3)
    bits = ((dots > 0) * _DOT_BITS[:, None]).sum(within, dtype=np.uint32)
    # The dots share one colour: the densest shade, or the youngest state (0 wraps round).
    front = dots.max(within) if is_shaded else (dots - np.uint8(1)).min(within) + np.uint8(1)
    back = np.where(outside.reshape(by_character).all(within), OUTSIDE, 0).astype(np.uint8)
    return np.where(bits > 0, _BRAILLE + bits, np.uint32(ord(" "))), front, back


def _carried_over(front: Bytes) -> Bytes:
    """Give blanks the colour before them, so that they don't break a run."""
    last_inked = np.maximum.accumulate((front > 0) * np.arange(front.shape[1]), axis=1)
    return np.take_along_axis(front, last_inked, axis=1)
