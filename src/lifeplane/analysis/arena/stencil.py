"""Vector code that takes a list of tiles through four generations, in registers.

A tile and a margin of four cells are a window: four vectors, with a row of 32 bits in each lane.
Each generation spoils one more ring of the margin, and the tile itself stays exact. A vector of
256 bits holds one window. One of 512 holds two end to end, which may differ in height, and each
spoils only the margin of the other.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from lifeplane.analysis.arena.planes import (
    BAND,
    ROW_MASK,
    RUN_WORDS,
    STRIDE,
    STRIP_WORDS,
    TILE,
    TILE_BANDS,
    Tile,
)
from lifeplane.backends.windows import next_generation
from lifeplane.jit import Code, Value, routine
from lifeplane.rules import Circuit

# A `change_mask` has four fields in this order, each with a bit for every lane: changed near the
# left edge, changed anywhere, changed near the right edge, and occupied.
LEFT_CHANGED, CHANGED, RIGHT_CHANGED, OCCUPIED = range(4)

_WORD_BYTES = 4
# Without AVX-512, a tile's lanes are stored as two overlapping fours. Blending them into a whole
# vector would need a load, which has to wait for the store of the tile above.
_STORES = range(1, 5), range(TILE_BANDS - 3, TILE_BANDS + 1)


@routine
def step_tiles(code: Code, circuits: tuple[Circuit, ...]) -> None:
    """Write each tile's cells of one step later in another plane, and leave its `change_mask`."""
    source, target, tiles, count, _ = code.arguments(5)
    for windows in _windows_by_vector(tiles, count):
        before, *_, after = _generations(source, windows, circuits, STRIDE)
        _store(target, windows, after)
        changes = reduce(operator.or_, map(operator.xor, before, after))
        left_edge = ((1 << STRIDE) - 1) << STRIDE
        left = _lanes_with(changes, left_edge)
        middle = _lanes_with(changes, ROW_MASK)
        right = _lanes_with(changes, left_edge << (TILE - STRIDE))
        occupied = _lanes_with(reduce(operator.or_, after), ROW_MASK)
        fields = _end_to_end(_end_to_end(left, middle), _end_to_end(right, occupied))
        change_mask = fields.joined().resized(64)
        for window in windows:
            code.store(_field(window.tile, "change_mask"), change_mask)


@routine
def envelope_tiles(code: Code, circuits: tuple[Circuit, ...]) -> None:
    """Add to another plane each cell of the tiles that is alive in one of the given generations."""
    source, target, tiles, count, generations = code.arguments(5)
    chosen = [((generations >> number) & 1) * -1 for number in range(STRIDE)]
    for windows in _windows_by_vector(tiles, count):
        phases = zip(_generations(source, windows, circuits, STRIDE - 1), chosen, strict=True)
        history = [[rows & mask for rows in phase] for phase, mask in phases]
        history.append([_load(target, windows, 0, run) for run in range(BAND)])
        _store(target, windows, [reduce(operator.or_, run) for run in zip(*history, strict=True)])


class _Window(NamedTuple):
    tile: Value  # the address of its record
    offset: Value  # of the vector's first lane, in bytes from the start of a plane
    tile_lanes: Value  # a bit for each


def _windows_by_vector(tiles: Value, count: Value) -> Iterator[list[_Window]]:
    """The loop of both routines."""
    code, size = tiles.code, Tile.dtype().itemsize
    at_once, end = 2 * code.lanes // (TILE_BANDS + 2), tiles + count * size
    for first in code.range(tiles, end, at_once * size):
        # A tile with no partner is repeated, which just writes the same cells twice.
        others = (first + number * size for number in range(1, at_once))
        chosen = [first, *(other.compare("<", end).choose(other, first) for other in others)]
        yield list(map(_window_of, chosen))


def _field(tile: Value, name: str) -> Value:
    fields = Tile.dtype().fields
    assert fields is not None
    offset: int = fields[name][1]
    return tile + offset


def _window_of(tile: Value) -> _Window:
    strip = tile.code.load(_field(tile, "strip"), 32).resized(64)
    bands, lane_zero = (tile.code.load(_field(tile, name), 64) for name in ("bands", "lane_zero"))
    rotated = bands >> (lane_zero & 63) | bands << (lane_zero * -1 & 63)
    return _Window(tile, (strip * STRIP_WORDS + lane_zero) * _WORD_BYTES, rotated)


def _bit_a_lane(bits: Value) -> Value:
    return bits.resized(2 * bits.code.lanes).regrouped(1)


def _load(plane: Value, windows: list[_Window], strip: int, run: int) -> Value:
    """One run of the windows, end to end, or of a strip beside them."""
    code, start = plane.code, plane + (strip * STRIP_WORDS + run * RUN_WORDS) * _WORD_BYTES
    runs = [code.load(start + window.offset, 32, 2 * code.lanes) for window in windows]
    first_with_margins = windows[0].tile_lanes * 2 + 0b11
    return _bit_a_lane(first_with_margins).choose(*runs) if len(runs) == 2 else runs[0]


def _store(plane: Value, windows: list[_Window], runs: list[Value]) -> None:
    for run, rows in enumerate(runs):
        cells, start = rows & ROW_MASK, plane + run * RUN_WORDS * _WORD_BYTES
        for _, offset, tile_lanes in windows:
            if len(windows) == 2:
                plane.code.store_lanes(start + offset, cells, _bit_a_lane(tile_lanes))
            else:
                for lanes in _STORES:
                    plane.code.store(start + offset + lanes[0] * _WORD_BYTES, cells.shuffle(lanes))


def _generations(
    plane: Value, windows: list[_Window], circuits: Sequence[Circuit], count: int
) -> list[list[Value]]:
    """The windows' runs: now, and in each of the next generations."""
    history = [
        [
            _load(plane, windows, -1, run) >> TILE
            | _load(plane, windows, 0, run)
            | _load(plane, windows, 1, run) << TILE
            for run in range(BAND)
        ]
    ]
    for generation in range(count):
        history += next_generation(circuits[generation % len(circuits)], [history[-1]])
    return history


def _lanes_with(rows: Value, columns: int) -> Value:
    """A bit for each lane that has cells in these of its tile's columns."""
    return (rows & columns).compare("!=", 0)


def _end_to_end(first: Value, second: Value) -> Value:
    return first.shuffle(range(2 * (first.lanes or 1)), second)
