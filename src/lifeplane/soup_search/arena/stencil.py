"""Vector code that takes a list of tiles through four generations, in registers.

A tile and a margin of four cells are a window of 32 rows of 32 bits: four vectors of eight lanes.
Each generation spoils one more ring of the margin, and the tile itself stays exact. A vector of
512 bits holds two windows end to end, where each spoils only the margin of the other.
"""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import NamedTuple

from lifeplane.backends.windows import next_generation
from lifeplane.jit import Code, Value, routine
from lifeplane.rules import Circuit
from lifeplane.soup_search.arena.planes import (
    BAND,
    ROW_MASK,
    RUN_WORDS,
    STRIDE,
    STRIP_WORDS,
    TILE,
    TILE_BANDS,
    BandRef,
)

# A `change_mask` has four fields, which start at these bits and have a bit for each band of the
# tile: changed near the left edge, changed anywhere, changed near the right edge, and occupied.
LEFT_CHANGED, CHANGED, RIGHT_CHANGED, OCCUPIED = 0, 16, 32, 48

_LANES = TILE_BANDS + 2
_WORD_BYTES = 4
# A tile's lanes are stored as two overlapping fours. Blending them into a whole vector would need
# a load, which has to wait for the store of the tile above.
_STORED_LANES = 4
_STORES = (0, TILE_BANDS - _STORED_LANES)


@routine
def step_tiles(code: Code, circuits: tuple[Circuit, ...]) -> None:
    """Write each tile's cells of one step later in another plane, and leave its `change_mask`."""
    *arguments, _ = code.arguments(5)
    for group in _tile_groups(*arguments):
        before, *_, after = _generations(group, circuits, STRIDE)
        group.store(after)
        changes = reduce(operator.or_, map(operator.xor, before, after))
        left_edge = ((1 << STRIDE) - 1) << STRIDE
        change_mask = (
            _lanes_with(changes, left_edge) << LEFT_CHANGED
            | _lanes_with(changes, ROW_MASK) << CHANGED
            | _lanes_with(changes, left_edge << (TILE - STRIDE)) << RIGHT_CHANGED
            | _lanes_with(reduce(operator.or_, after), ROW_MASK) << OCCUPIED
        )
        for number, place in enumerate(group.places):
            code.store(_field(place, "change_mask"), change_mask >> (number * _LANES + 1))


@routine
def envelope_tiles(code: Code, circuits: tuple[Circuit, ...]) -> None:
    """Add to another plane each cell of the tiles that is alive in one of the given generations."""
    *arguments, generations = code.arguments(5)
    chosen = [((generations >> number) & 1) * -1 for number in range(STRIDE)]
    for group in _tile_groups(*arguments):
        windows = zip(_generations(group, circuits, STRIDE - 1), chosen, strict=True)
        history = [[rows & mask for rows in window] for window, mask in windows]
        history.append([_load(group.targets, 0, run) for run in range(BAND)])
        group.store([reduce(operator.or_, phases) for phases in zip(*history, strict=True)])


class _TileGroup(NamedTuple):
    """The tiles that share a vector: the addresses of their places, and of their cells."""

    places: list[Value]
    sources: list[Value]
    targets: list[Value]

    def store(self, window: list[Value]) -> None:
        picks = [
            number * _LANES + 1 + band + lane
            for number in range(len(self.targets))
            for band in _STORES
            for lane in range(_STORED_LANES)
        ]
        for run, rows in enumerate(window):
            cells = (rows & ROW_MASK).shuffle(picks)
            addresses = (
                tile + (run * RUN_WORDS + band) * _WORD_BYTES
                for tile in self.targets
                for band in _STORES
            )
            for first, address in zip(range(0, len(picks), _STORED_LANES), addresses, strict=True):
                cells.code.store(address, cells.shuffle(range(first, first + _STORED_LANES)))


def _tile_groups(source: Value, target: Value, places: Value, count: Value) -> Iterator[_TileGroup]:
    """The loop of both routines, over `count` tiles of two planes."""
    code = source.code
    at_once = 2 * code.lanes // _LANES
    for first in code.range(0, count, at_once):
        # A short group repeats its first tile, which just writes the same cells twice.
        others = (first + number for number in range(1, at_once))
        numbers = [first, *(other.compare("<", count).choose(other, first) for other in others)]
        chosen = [places + number * BandRef.dtype().itemsize for number in numbers]
        offsets = [_index_of(place) * _WORD_BYTES for place in chosen]
        yield _TileGroup(chosen, [source + at for at in offsets], [target + at for at in offsets])


def _field(place: Value, name: str) -> Value:
    fields = BandRef.dtype().fields
    assert fields is not None
    offset: int = fields[name][1]
    return place + offset


def _index_of(place: Value) -> Value:
    strip, band = (place.code.load(_field(place, name), 32) for name in ("strip", "band"))
    return (strip * STRIP_WORDS + band).resized(64)


def _load(tiles: list[Value], strip: int, run: int) -> Value:
    """One run beside each tile, with the bands above and below it, end to end."""
    offset = (strip * STRIP_WORDS + run * RUN_WORDS - 1) * _WORD_BYTES
    runs = [tile.code.load(tile + offset, 32, _LANES) for tile in tiles]
    return runs[0].shuffle(range(2 * _LANES), runs[1]) if len(runs) == 2 else runs[0]


def _generations(group: _TileGroup, circuits: Sequence[Circuit], count: int) -> list[list[Value]]:
    """The windows around the tiles: now, and in each of the next generations."""
    history = [
        [
            _load(group.sources, -1, run) >> TILE
            | _load(group.sources, 0, run)
            | _load(group.sources, 1, run) << TILE
            for run in range(BAND)
        ]
    ]
    for generation in range(count):
        history += next_generation(circuits[generation % len(circuits)], [history[-1]])
    return history


def _lanes_with(rows: Value, columns: int) -> Value:
    """A bit for each lane that has cells in these of its tile's columns."""
    return (rows & columns).compare("!=", 0).joined().resized(64)
