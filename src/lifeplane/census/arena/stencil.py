"""Vector code that takes one tile through four generations, in registers.

The tile and a margin of four cells are 32 rows of 32 bits: four vectors of eight lanes. Each
generation spoils one more ring of the margin, and the tile itself stays exact.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce

from lifeplane.census.arena.planes import BAND, ROW_MASK, RUN_WORDS, STRIP_WORDS, TILE, TILE_BANDS
from lifeplane.engines.windows import next_generation
from lifeplane.jit import Code, Value, routine
from lifeplane.rules import Circuit

STRIDE = 4  # generations in a step, and so the width of the margin

# What `step_tile` returns: a byte each for the bands that changed near the left edge, anywhere,
# and near the right edge; and one for those that are occupied. Bit 0 of a byte is the top band.
LEFT_CHANGED, CHANGED, RIGHT_CHANGED, OCCUPIED = 0, 8, 16, 24

_LANES = TILE_BANDS + 2
_WORD_BYTES = 4


def _generations(
    code: Code, tile: Value, circuits: Sequence[Circuit], count: int
) -> list[list[Value]]:
    """The window around the tile at an address: now, and in each of the next generations."""

    def load(strip: int, run: int) -> Value:
        return code.load(
            tile + (strip * STRIP_WORDS + run * RUN_WORDS - 1) * _WORD_BYTES, 32, _LANES
        )

    history: list[list[Value]] = [
        [
            load(-1, run) >> TILE - STRIDE | load(0, run) << STRIDE | load(1, run) << TILE + STRIDE
            for run in range(BAND)
        ]
    ]
    for generation in range(count):
        history += next_generation(circuits[generation % len(circuits)], [history[-1]])
    return history


def _store(code: Code, tile: Value, run: int, cells: Value, *, adding: bool = False) -> None:
    """Write one run of a window, less its margin. One whole vector is the cheapest store."""
    address = tile + (run * RUN_WORDS - 1) * _WORD_BYTES
    old, new = code.load(address, 32, _LANES), cells >> STRIDE & ROW_MASK
    inner_lanes = range(_LANES + 1, 2 * _LANES - 1)
    code.store(address, old.shuffle([0, *inner_lanes, _LANES - 1], old | new if adding else new))


def _bands_with(cells: Value, columns: int) -> Value:
    """A bit for each band of the tile that has cells in these of its columns."""
    empty_lanes = (cells & columns << STRIDE).compare("==", 0).joined().resized(64)
    return ~empty_lanes >> 1 & (1 << TILE_BANDS) - 1


@routine
def step_tile(code: Code, circuits: tuple[Circuit, ...]) -> None:
    """Write a tile's cells of one step later at another address, and say what changed."""
    source, target = code.arguments(2)
    before, *_, after = _generations(code, source, circuits, STRIDE)
    for run, cells in enumerate(after):
        _store(code, target, run, cells)
    changes = reduce(operator.or_, map(operator.xor, before, after))
    edge = (1 << STRIDE) - 1
    code.returns(
        _bands_with(changes, edge) << LEFT_CHANGED
        | _bands_with(changes, ROW_MASK) << CHANGED
        | _bands_with(changes, edge << TILE - STRIDE) << RIGHT_CHANGED
        | _bands_with(reduce(operator.or_, after), ROW_MASK) << OCCUPIED
    )


@routine
def trace_tile(code: Code, circuits: tuple[Circuit, ...]) -> None:
    """Add, at another address, each cell of a tile that is alive at some time in the next step."""
    source, target = code.arguments(2)
    history = _generations(code, source, circuits, STRIDE - 1)
    for run, phases in enumerate(zip(*history, strict=True)):
        _store(code, target, run, reduce(operator.or_, phases), adding=True)
