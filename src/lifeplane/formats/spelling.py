"""Blocks to the body of an RLE file, compiled."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from lifeplane.formats.runs import ROW_END, STATES_A_PREFIX
from lifeplane.jit import I64, U8, U32, Record, Span, compiled, kernel, trailing_zeros
from lifeplane.storage import Blocks

LINE_LENGTH = 70

_PAGE = 1 << 20
_ROOM_FOR_A_WORD = 256
_ZERO, _NEWLINE = ord("0"), ord("\n")


class Pen(Record):
    """The word to read next, the run that is not yet written, and the place on the page."""

    band_start: I64
    block: I64
    row: I64
    run_state: I64
    run_start: I64
    y: I64
    line_length: I64
    written: I64


class Page(NamedTuple):
    """`letters` has two bytes for each state and for ROW_END: a prefix or 0, and a letter."""

    text: Span[U8]
    letters: Span[U8]


@compiled
def _spell_run(page: Page, pen: Pen, length: int, tag: int) -> None:
    if length == 0:
        return
    digits, rest = 0, length if length > 1 else 0
    while rest:
        digits, rest = digits + 1, rest // 10
    prefix = page.letters[2 * tag]
    size = digits + (2 if prefix else 1)
    if pen.line_length + size > LINE_LENGTH:
        page.text[pen.written] = _NEWLINE
        pen.written += 1
        pen.line_length = 0
    for place in range(digits):
        page.text[pen.written + digits - 1 - place] = _ZERO + length % 10
        length //= 10
    page.text[pen.written + digits] = prefix
    page.text[pen.written + size - 1] = page.letters[2 * tag + 1]
    pen.written += size
    pen.line_length += size


@compiled
def _change_state(page: Page, pen: Pen, x: int, y: int, state: int) -> None:
    if y != pen.y:
        _spell_run(page, pen, y - pen.y, ROW_END)
        pen.y, pen.run_start = y, 0
    _spell_run(page, pen, x - pen.run_start, pen.run_state)
    pen.run_state, pen.run_start = state, x


@kernel
def spell_blocks(
    corners: Span[I64], bits: Span[U32], planes: int, page: Page, pens: Span[Pen]
) -> None:
    """Go along the rows of each band of blocks, until the page is full or no block is left."""
    pen, blocks = pens[0], len(corners) // 2
    while pen.block < blocks and pen.written + _ROOM_FOR_A_WORD < len(page.text):
        block = pen.block
        x, y = corners[2 * block], corners[2 * block + 1] + pen.row
        first_word = 32 * planes * block + pen.row
        band_goes_on = block + 1 < blocks and corners[2 * block + 3] == corners[2 * block + 1]

        changes = 0  # A bit for each cell that differs from the one on its left.
        for plane in range(planes):
            word = bits[first_word + 32 * plane]
            changes |= word ^ (word << 1 | pen.run_state >> plane & 1)
        if band_goes_on and corners[2 * block + 2] == x + 32:
            changes &= 0xFFFFFFFF  # The next block decides whether the last run ends.
        while changes:
            column, state = trailing_zeros(changes), 0
            for plane in range(planes):
                state |= (bits[first_word + 32 * plane] >> column & 1) << plane
            _change_state(page, pen, x + column, y, state)
            changes &= changes - 1

        if band_goes_on:
            pen.block += 1
        elif pen.row < 31:
            pen.block, pen.row = pen.band_start, pen.row + 1
        else:
            pen.band_start, pen.block, pen.row = block + 1, block + 1, 0


def spell_runs(blocks: Blocks, left: int, top: int, states: int) -> Iterator[bytes]:
    """The runs of the cells, counted from a corner, and the closing `!`."""
    corners = np.ascontiguousarray(32 * (blocks.keys - blocks.keys[:1]))
    if len(corners):
        column, row = map(int, blocks.keys[0])
        corners += (blocks.x + 32 * column - left, blocks.y + 32 * row - top)
    text, pen = np.empty(_PAGE, np.uint8), Pen.zeros(1)
    page = Page(text, np.frombuffer(_letters(states), np.uint8))
    bits = np.ascontiguousarray(blocks.bits)
    while pen["block"][0] < len(corners):
        pen["written"] = 0
        spell_blocks(corners, bits, bits.shape[1], page, pen)
        yield text[: pen["written"][0]].tobytes()
    yield b"!\n" if pen["line_length"][0] < LINE_LENGTH else b"\n!\n"


def _letters(states: int) -> bytes:
    letters = bytearray(b"\0.")
    for state in range(1, ROW_END):
        prefix, rank = divmod(state - 1, STATES_A_PREFIX)
        letters += bytes([ord("o") + prefix if prefix else 0, ord("A") + rank])
    if states == 2:
        letters[:4] = b"\0b\0o"
    return bytes(letters + b"\0$")
