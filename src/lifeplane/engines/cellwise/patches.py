"""HashLife's base case for a rule table, from remembered futures of small squares.

HashLife's leaves are sized for vector code, which a table can't use, and squares that large repeat
far less often than their parts. So the window is cut into patches of 8×8 cells, a word a plane,
and each different patch gets a 16-bit number. Four patches give the one at their centre four
generations later; a cache keeps those answers by the four numbers, and starts afresh when full.
"""

from typing import NamedTuple

import numpy as np

from lifeplane.engines.cellwise.lookup import Lookup, step_marked
from lifeplane.jit import (
    I64,
    U16,
    Record,
    Span,
    address_of,
    compiled,
    inlined,
    prefetch,
    scratch,
    shift_right,
    wrapping_multiply,
)

WINDOW, GENERATIONS = 64, 16

_ACROSS = WINDOW // 8
_PATCH_GENERATIONS = 4
_PLACES = _ACROSS * _ACROSS
_MOST_PLANES = 8
_WINDOW_WORDS = _MOST_PLANES * WINDOW
_MOST_NEW = 3 * _PLACES  # Of patches or of futures, in one window.
_MOST_PATCHES, _PATCH_SLOT_BITS = 2**16, 17
_MOST_FUTURES, _FUTURE_SLOT_BITS = 3 * 2**16, 18
_MIX = 0x2545_F491_4F6C_DD1D

_LOW_BITS = 0x0101_0101_0101_0101
_GATHER = 0x0102_0408_1020_4080  # Multiplying brings the low bit of each byte to the top byte.
_EACH_ROW = 0x0001_0001_0001_0001  # A word of marks covers four rows of 16 cells.


class Future(Record):
    square: I64  # The numbers of the NW, NE, SW and SE patches, from the lowest bits; 0 if unused.
    patch: I64


class Tally(Record):
    patches: I64
    futures: I64


class Cache(NamedTuple):
    """Two hash tables with linear probing. The empty patch is number 0, and is in neither."""

    planes: int
    patches: Span[I64]
    patch_slots: Span[U16]
    futures: Span[Future]
    tally: Span[Tally]


def new_cache(planes: int, *, wanted: bool) -> Cache:
    return Cache(
        planes,
        np.zeros(_MOST_PATCHES * planes * wanted, np.int64),
        np.zeros(wanted << _PATCH_SLOT_BITS, np.uint16),
        Future.zeros(wanted << _FUTURE_SLOT_BITS),
        Tally.zeros(1),
    )


@inlined
def gather_bits(eight_cells: int, plane: int) -> int:
    """One plane's bit from each of eight bytes."""
    return shift_right(wrapping_multiply(eight_cells >> plane & _LOW_BITS, _GATHER), 56)


@compiled
def advance_by_patches(rows: Span[int], lookup: Lookup, spread: Span[int], cache: Cache) -> None:
    """Replace the middle of a window, half its side, by what it is `GENERATIONS` later."""
    grid, lines, cut = scratch(_PLACES), scratch(_ACROSS), scratch(_WINDOW_WORDS)
    planes = cache.planes
    _make_room(cache)
    for place in range(_PLACES):
        grid[place] = 0
    for plane in range(planes):
        patches = cut[plane * _PLACES :]
        for y in range(WINDOW):
            patches[y] = rows[plane * WINDOW + y]
        for y in range(_ACROSS):
            _transpose_bytes(patches[8 * y :])
        for place in range(_PLACES):
            grid[place] = _mixed(grid[place] ^ patches[place])
    # Each search waits on memory twice, so fetch for all of them at once.
    for place in range(_PLACES):
        prefetch(cache.patches, cache.patch_slots[_patch_slot(grid[place])] * planes)
    for place in range(_PLACES):
        grid[place] = _number_of(cut[place:], _PLACES, grid[place], cache)
    for done in range(GENERATIONS // _PATCH_GENERATIONS):
        _advance_grid(grid, _ACROSS - done, lookup, spread, cache)
    for plane in range(planes):
        for y in range(_ACROSS // 2):
            for x in range(_ACROSS // 2):
                lines[x] = cache.patches[grid[y * _ACROSS + x] * planes + plane]
                lines[x + _ACROSS // 2] = 0
            _transpose_bytes(lines)
            for i in range(8):
                rows[plane * WINDOW + GENERATIONS + 8 * y + i] = lines[i] << GENERATIONS


@inlined
def _make_room(cache: Cache) -> None:
    tally = cache.tally[0]
    if tally.patches + _MOST_NEW >= _MOST_PATCHES or tally.futures + _MOST_NEW > _MOST_FUTURES:
        tally.patches = tally.futures = 0
        for slot in range(len(cache.patch_slots)):
            cache.patch_slots[slot] = 0
        for slot in range(len(cache.futures)):
            cache.futures[slot].square = 0


@inlined
def _transpose_bytes(words: Span[int]) -> None:
    """Eight rows of the window become eight patches side by side, or the reverse."""
    _swap_bytes(words, 4, 0x0000_0000_FFFF_FFFF)
    _swap_bytes(words, 2, 0x0000_FFFF_0000_FFFF)
    _swap_bytes(words, 1, 0x00FF_00FF_00FF_00FF)


@inlined
def _swap_bytes(words: Span[int], distance: int, mask: int) -> None:
    for i in range(8):
        if not i & distance:
            moved = (words[i] >> 8 * distance ^ words[i + distance]) & mask
            words[i] ^= moved << 8 * distance
            words[i + distance] ^= moved


@inlined
def _mixed(word: int) -> int:
    return wrapping_multiply(word ^ shift_right(word, 29), _MIX)


@inlined
def _patch_slot(key: int) -> int:
    return shift_right(key, 64 - _PATCH_SLOT_BITS)


@inlined
def _number_of(patch: Span[int], stride: int, key: int, cache: Cache) -> int:
    """The patch's planes are `stride` apart, and `key` is all of them mixed."""
    planes, slot = cache.planes, _patch_slot(key)
    while True:
        number, plane = cache.patch_slots[slot], 0
        known = cache.patches[number * planes :]
        while plane < planes and known[plane] == patch[plane * stride]:
            plane += 1
        if plane == planes:
            return number
        if not number:
            break
        slot = slot + 1 & len(cache.patch_slots) - 1
    number = cache.tally[0].patches + 1
    cache.tally[0].patches = cache.patch_slots[slot] = number
    for plane in range(planes):
        cache.patches[number * planes + plane] = patch[plane * stride]
    return number


@compiled
def _advance_grid(
    grid: Span[int], across: int, lookup: Lookup, spread: Span[int], cache: Cache
) -> None:
    """Replace each patch by the future of the four that start there, so one fewer are across."""
    for y in range(across - 1):
        for place in range(y * _ACROSS, y * _ACROSS + across - 1):
            lower = grid[place + _ACROSS] | grid[place + _ACROSS + 1] << 16
            grid[place] |= grid[place + 1] << 16 | lower << 32
            prefetch(cache.futures, _home_slot(grid[place]))
    for y in range(across - 1):
        for place in range(y * _ACROSS, y * _ACROSS + across - 1):
            square, slot = grid[place], _home_slot(grid[place])
            if not square:
                continue
            while cache.futures[slot].square != square and cache.futures[slot].square:
                slot = slot + 1 & len(cache.futures) - 1
            future = cache.futures[slot]
            if not future.square:
                future.square, future.patch = square, _work_out(square, lookup, spread, cache)
                cache.tally[0].futures += 1
            grid[place] = future.patch


@inlined
def _home_slot(square: int) -> int:
    return shift_right(_mixed(square), 64 - _FUTURE_SLOT_BITS)


@compiled
def _work_out(square: int, lookup: Lookup, spread: Span[int], cache: Cache) -> int:
    """The future of four patches, by stepping their 16×16 cells at a byte each."""
    planes, future = cache.planes, scratch(_MOST_PLANES)
    source, target = scratch(32), scratch(32)
    changed, marks = scratch(6), scratch(4)  # `changed` has a blank word at each end.
    for word in range(6):
        changed[word] = 0
    for word in range(32):
        quarter, cells, occupied = word >> 4 << 1 | word & 1, 0, 0
        patch = cache.patches[(square >> 16 * quarter & 0xFFFF) * planes :]
        for plane in range(planes):
            bits = patch[plane] >> 8 * (word >> 1 & 7) & 255
            cells |= spread[bits] << plane
            occupied |= bits
        source[word] = target[word] = cells
        changed[1 + (word >> 3)] |= occupied << 8 * (word & 7)

    for margin in range(1, _PATCH_GENERATIONS + 1):
        _mark(changed, margin, lookup.corners, marks)
        old, new = address_of(source, 0), address_of(target, 0)
        if not step_marked(lookup, old, new, old, 16, marks):
            break
        for word in range(4):
            changed[1 + word] = marks[word]
        source, target = target, source

    key = 0
    for plane in range(planes):
        future[plane] = 0
        for y in range(8):
            middle = shift_right(source[8 + 2 * y], 32) | source[9 + 2 * y] << 32
            future[plane] |= gather_bits(middle, plane) << 8 * y
        key = _mixed(key ^ future[plane])
    return _number_of(future, 1, key, cache)


@inlined
def _mark(changed: Span[int], margin: int, corners: int, marks: Span[int]) -> None:
    """Mark the cells next to a change that are at least `margin`, 1 to 4, from the edge."""
    columns = ((1 << 16 - 2 * margin) - 1 << margin) * _EACH_ROW
    for word in range(4):
        level = changed[word + 1]
        above = level << 16 | shift_right(changed[word], 48)
        below = shift_right(level, 16) | changed[word + 2] << 48
        beside = level | (above | below) & corners
        marks[word] = (above | level | below | beside << 1 | shift_right(beside, 1)) & columns
    marks[0] &= -1 << 16 * margin - 1 << 1
    marks[3] &= (1 << 64 - 16 * margin) - 1
