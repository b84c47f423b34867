"""How Larger than Life holds its cells: in patches, which are laid out afresh each generation.

A patch is a rectangle with a byte a cell, and a sheet is one generation's patches. The board is
cut into chunks of one size. Each chunk that the cells can reach gets a patch of the next sheet,
just large enough for what they reach there, with a link to each patch that does. To step a patch,
the linked cells are copied into a window around it; afterwards it shrinks to its cells.

So empty space costs nothing, and a seam is only a link that shifts its cells by the board's side.
"""

from typing import NamedTuple

import numpy as np

from lifeplane.jit import (
    I64,
    U8,
    Record,
    Span,
    compiled,
    inlined,
    shift_right,
    signed,
    wrapping_add,
    wrapping_multiply,
)

SLACK = 64  # Bytes that a vector may touch past the last cell.
NO_LINK = -1

# How far a sheet has got towards holding the next generation.
UNPLANNED, PLANNED, NEEDS_LINKS, NEEDS_CELLS = range(4)

_MOST_LANES = 32
_MIXER = signed(0x9E3779B97F4A7C15)


class Patch(Record):
    """Cell (x, y) is byte `start + (y - top) * stride + x - left` of its sheet."""

    left: I64
    top: I64
    right: I64  # Equal to `left` if it is empty.
    bottom: I64
    start: I64
    stride: I64
    last_link: I64
    first_reached: I64  # The leftmost column that its links reach, in its chunk or not.
    slot: I64  # In the directory.


class Link(Record):
    """A patch of the sheet before, and how far a seam shifts it."""

    patch: I64
    dx: I64
    dy: I64
    earlier: I64  # The link before it to the same patch.


class SheetUsage(Record):
    patches: I64
    links: I64
    cells: I64
    area: I64  # The cells if vectors were widest, so that work is the same on any processor.
    status: I64


class Sheet(NamedTuple):
    """It has room for as many patches as links. Each byte in use is a state, or padding of 0."""

    usage: Span[SheetUsage]
    patches: Span[Patch]
    cells: Span[U8]
    links: Span[Link]
    directory: Span[I64]  # While planning, a hash table from chunks to one more than their patches.


class Tiling(NamedTuple):
    """The board, whose sides are 0 on the plane, and the size of its chunks."""

    width: int
    height: int
    wraps: int
    chunk_width_log: int
    chunk_height_log: int


def new_sheet(links: int, cells: int) -> Sheet:
    return Sheet(
        np.zeros(1, SheetUsage.dtype()),
        np.zeros(links, Patch.dtype()),
        np.zeros(cells + SLACK, np.uint8),
        np.zeros(links, Link.dtype()),
        np.zeros(2 << links.bit_length(), np.int64),
    )


def sheet_bytes(links: int, cells: int) -> int:
    return links * (Patch.dtype().itemsize + Link.dtype().itemsize + 32) + cells


@compiled
def whole_vectors(columns: int, lanes: int) -> int:
    return (columns + lanes - 1) & -lanes


@inlined
def plan(tiling: Tiling, radius: int, lanes: int, old: Sheet, new: Sheet) -> int:
    """Lay out the patches of the next generation, and return the new sheet's status."""
    usage = new.usage[0]
    usage.patches = usage.links = usage.cells = usage.area = 0
    for number in range(old.usage[0].patches):
        if old.patches[number].left < old.patches[number].right:
            _spread(tiling, radius, old.patches[number], number, new)
    for number in range(usage.patches):
        patch = new.patches[number]
        new.directory[patch.slot] = 0
        patch.start, patch.stride = usage.cells, whole_vectors(patch.right - patch.left, lanes)
        usage.cells += patch.stride * (patch.bottom - patch.top)
        usage.area += whole_vectors(patch.stride, _MOST_LANES) * (patch.bottom - patch.top)
    if usage.links == len(new.links):
        return NEEDS_LINKS
    return PLANNED if usage.area + SLACK <= len(new.cells) else NEEDS_CELLS


@inlined
def _spread(tiling: Tiling, radius: int, source: Patch, number: int, new: Sheet) -> None:
    """Link a patch to every chunk that it reaches, until the links run out."""
    usage = new.usage[0]
    first_x, stop_x = _clipped(tiling, source.left - radius, source.right + radius, tiling.width)
    y, stop_y = _clipped(tiling, source.top - radius, source.bottom + radius, tiling.height)
    while y < stop_y:
        top, bottom = _in_one_chunk(y, stop_y, tiling.height, tiling.chunk_height_log)
        x = first_x
        while x < stop_x and usage.links < len(new.links):
            left, right = _in_one_chunk(x, stop_x, tiling.width, tiling.chunk_width_log)
            patch, link = _patch_at(tiling, new, left, top), new.links[usage.links]
            patch.left, patch.right = min(patch.left, left), max(patch.right, right)
            patch.top, patch.bottom = min(patch.top, top), max(patch.bottom, bottom)
            patch.first_reached = min(patch.first_reached, source.left - radius + left - x)
            link.patch, link.dx, link.dy, link.earlier = number, left - x, top - y, patch.last_link
            patch.last_link = usage.links
            usage.links += 1
            x += right - left
        y += bottom - top


@compiled
def _clipped(tiling: Tiling, start: int, stop: int, side: int) -> tuple[int, int]:
    return (max(start, 0), min(stop, side)) if side and not tiling.wraps else (start, stop)


@compiled
def _in_one_chunk(start: int, stop: int, side: int, chunk_log: int) -> tuple[int, int]:
    """Along one axis, where on the board a stretch lies until it leaves its first chunk."""
    first = start % side if side and not 0 <= start < side else start
    end = min(first + stop - start, ((first >> chunk_log) + 1) << chunk_log)
    return first, min(end, side) if side else end


@compiled
def _chunk_of(tiling: Tiling, x: int, y: int) -> tuple[int, int]:
    return x >> tiling.chunk_width_log, y >> tiling.chunk_height_log


@inlined
def _patch_at(tiling: Tiling, sheet: Sheet, x: int, y: int) -> Patch:
    """The patch of this cell's chunk, which is made if there is none yet."""
    column, row = _chunk_of(tiling, x, y)
    mask = len(sheet.directory) - 1
    mixed = wrapping_add(wrapping_multiply(column, _MIXER), row)
    mixed = wrapping_multiply(mixed ^ shift_right(mixed, 32), _MIXER)
    slot = shift_right(mixed, 32) & mask
    while sheet.directory[slot]:
        patch = sheet.patches[sheet.directory[slot] - 1]
        if _chunk_of(tiling, patch.left, patch.top) == (column, row):
            return patch
        slot = (slot + 1) & mask
    usage = sheet.usage[0]
    patch = sheet.patches[usage.patches]
    patch.left, patch.top, patch.right, patch.bottom, patch.first_reached = x, y, x, y, x
    patch.last_link, patch.slot = NO_LINK, slot
    usage.patches += 1
    sheet.directory[slot] = usage.patches
    return patch
