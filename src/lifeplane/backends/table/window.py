"""A rule table on a window of bit planes, for the tiles.

The window is spread out to a byte a cell, in two copies that take turns. A cell is looked up only
if a neighbour has just changed; every other one is already right in both copies.
"""

from typing import Any

import numpy as np

from lifeplane.backends.table.lookup import TableLookup, lookup_for, step_marked
from lifeplane.jit import (
    I64,
    Span,
    address_of,
    compiled,
    inlined,
    kernel,
    scratch,
    shift_right,
    span_at,
    wrapping_multiply,
)
from lifeplane.jit.kernels import Kernel
from lifeplane.rules import StateTable

_STRIDE = 64
_ROW_WORDS = _STRIDE // 8
_COPY_WORDS = _STRIDE * _ROW_WORDS

_LOW_BITS = 0x0101_0101_0101_0101
_GATHER = 0x0102_0408_1020_4080  # Multiplying brings the low bit of each byte to the top byte.


def window_call(
    table: StateTable, planes: int, side: int
) -> tuple[Kernel[..., Any], tuple[Any, ...]]:
    """The kernel, and its arguments after the window's address and the generations."""
    assert side <= _STRIDE
    spread = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little")
    return _advance_window, (side, planes, lookup_for(table), spread.view(np.int64))


@kernel
def _advance_window(
    window: int,
    generations: int,
    side: int,
    planes: int,
    lookup: TableLookup,
    spread: Span[I64],
) -> None:
    """`spread` gives the eight bytes for eight bits. Only cells far enough inside end up right."""
    if not generations:
        return
    rows = span_at(window, planes * side, spread)
    source, target = scratch(_COPY_WORDS), scratch(_COPY_WORDS)
    changed, marks, ever_changed = scratch(_STRIDE), scratch(_STRIDE), scratch(_STRIDE)
    for y in range(side):
        changed[y] = _spread_row(rows, side, y, spread, source, target)
        ever_changed[y] = 0

    for margin in range(1, generations + 1):
        inside = ((1 << (side - 2 * margin)) - 1) << margin
        for y in range(margin, side - margin):
            upright = changed[y - 1] | changed[y] | changed[y + 1]
            beside = changed[y] | (upright & lookup.corners)
            marks[y] = (upright | beside << 1 | shift_right(beside, 1)) & inside
        old, new = address_of(source, margin * _ROW_WORDS), address_of(target, margin * _ROW_WORDS)
        if not step_marked(lookup, old, new, old, _STRIDE, marks[margin : side - margin]):
            break
        for y in range(margin, side - margin):
            ever_changed[y] |= marks[y]
        source, target, changed, marks = target, source, marks, changed

    for y in range(generations, side - generations):
        if ever_changed[y]:
            _gather_row(source, rows, side, y)


@compiled
def _spread_row(
    rows: Span[int], side: int, y: int, spread: Span[int], first: Span[int], second: Span[int]
) -> int:
    """Write a row's bytes to both copies, and return a mask of the cells that aren't 0."""
    start, occupied = y * _ROW_WORDS, 0
    for word in range(_ROW_WORDS):
        first[start + word] = 0
    plane = 0
    while plane * side < len(rows):
        bits = rows[plane * side + y]
        occupied |= bits
        if bits:
            for word in range(_ROW_WORDS):
                first[start + word] |= spread[(bits >> (8 * word)) & 255] << plane
        plane += 1
    for word in range(_ROW_WORDS):
        second[start + word] = first[start + word]
    return occupied


@inlined
def _gather_bits(eight_cells: int, plane: int) -> int:
    """One plane's bit from each of eight bytes."""
    return shift_right(wrapping_multiply((eight_cells >> plane) & _LOW_BITS, _GATHER), 56)


@compiled
def _gather_row(cells: Span[int], rows: Span[int], side: int, y: int) -> None:
    plane = 0
    while plane * side < len(rows):
        bits = 0
        for word in range(_ROW_WORDS):
            bits |= _gather_bits(cells[y * _ROW_WORDS + word], plane) << (8 * word)
        rows[plane * side + y] = bits
        plane += 1
