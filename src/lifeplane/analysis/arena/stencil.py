"""Vector code that takes tiles through four generations, in registers.

A tile and a margin of four cells are a window: four vectors, with a row of 32 bits in each lane.
Each generation spoils one more ring of the margin, and the tile itself stays exact.
"""

from __future__ import annotations

import operator
from functools import reduce

from lifeplane.analysis.arena.planes import (
    BAND,
    ROW_MASK,
    STRIDE,
    TILE,
    Tile,
    run_offset,
)
from lifeplane.backends.windows import Window, next_generation
from lifeplane.jit import Code, Value, end_to_end, routine
from lifeplane.rules import Circuit

# A `change_mask` has four fields in this order, each with a bit for every lane: changed near the
# left edge, changed anywhere, changed near the right edge, and occupied.
LEFT_CHANGED, CHANGED, RIGHT_CHANGED, OCCUPIED = range(4)

_WORD_BYTES = 4
_LEFT_EDGE = ((1 << STRIDE) - 1) << STRIDE
_RIGHT_EDGE = _LEFT_EDGE << (TILE - STRIDE)


@routine
def step_tiles(code: Code, circuits: tuple[Circuit, ...]) -> None:
    """Write each tile's cells of one step later in another plane, and leave its `change_mask`.

    A window's gates wait on each other, so two windows in turns take only half as long again.
    """
    source, target, first, count = code.arguments(4)
    size = Tile.dtype().itemsize
    last = first + (count - 1) * size

    def step(*tiles: Value) -> None:
        offsets = [code.load(_field(tile, "index"), 64) * _WORD_BYTES for tile in tiles]
        start, *_, end = _generations([source + offset for offset in offsets], circuits, STRIDE)
        for tile, offset, [before], [after] in zip(tiles, offsets, start, end, strict=True):
            _store(target + offset, after)
            code.store(_field(tile, "change_mask"), _change_mask(before, after))

    for tile in code.range(first, last, 2 * size):
        step(tile, tile + size)
    with code.when((count & 1).compare("!=", 0)):
        step(last)


@routine
def envelope_tile(code: Code, circuits: tuple[Circuit, ...]) -> None:
    """Add to another plane each cell of a tile that is alive in one of the given generations."""
    source, target, generations = code.arguments(3)
    envelope = [_load(target, 0, run) for run in range(BAND)]
    for number, [[runs]] in enumerate(_generations([source], circuits, STRIDE)):
        chosen = ((generations >> number) & 1) * -1
        envelope = [old | rows & chosen for old, rows in zip(envelope, runs, strict=True)]
    _store(target, envelope)


def _generations(
    tiles: list[Value], circuits: tuple[Circuit, ...], count: int
) -> list[list[Window]]:
    """The windows of the tiles at some addresses: now, and in each of the next generations."""
    history = [[[[_with_margins(tile, run) for run in range(BAND)]] for tile in tiles]]
    for generation in range(count):
        circuit = circuits[generation % len(circuits)]
        history.append([next_generation(circuit, window) for window in history[-1]])
    return history


def _with_margins(tile: Value, run: int) -> Value:
    return _load(tile, -1, run) >> TILE | _load(tile, 0, run) | _load(tile, 1, run) << TILE


def _load(tile: Value, strip: int, run: int) -> Value:
    """One run of a tile and the bands above and below it, or of a strip beside them."""
    return tile.code.load(tile + run_offset(strip, run, -1), 32, 2 * tile.code.lanes)


def _store(tile: Value, runs: list[Value]) -> None:
    """All of a window but its margins."""
    code, height = tile.code, 2 * tile.code.lanes - 2
    for run, rows in enumerate(runs):
        cells, start = rows & ROW_MASK, tile + run_offset(0, run, -1)
        if code.target.has_ternary:
            code.store_lanes(start, cells, code.constant([0, *[1] * height, 0], 1))
        else:  # Two overlapping fours. Blending would have to wait for the tile above's store.
            for lane in (1, height - 3):
                code.store(start + lane * _WORD_BYTES, cells.shuffle(range(lane, lane + 4)))


def _change_mask(before: list[Value], after: list[Value]) -> Value:
    changes = reduce(operator.or_, map(operator.xor, before, after))
    occupied = reduce(operator.or_, after) & ROW_MASK
    fields = changes & _LEFT_EDGE, changes & ROW_MASK, changes & _RIGHT_EDGE, occupied
    return end_to_end([field.compare("!=", 0) for field in fields]).joined().resized(64)


def _field(tile: Value, name: str) -> Value:
    fields = Tile.dtype().fields
    assert fields is not None
    offset: int = fields[name][1]
    return tile + offset
