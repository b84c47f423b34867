"""Vector code that takes one connected piece out of an envelope.

It looks through a window of 16×16 cells, which is one vector with a row in each lane.
"""

from __future__ import annotations

from lifeplane.analysis.arena.planes import BAND, ROW_MASK, STRIDE, TILE, run_offset
from lifeplane.jit import Code, Value, end_to_end, routine

WINDOW = 16
SEED_COLUMN = WINDOW // 2 - 1

_BANDS = WINDOW // BAND
# From rows in order to the four runs end to end. With four bands it is its own inverse.
_DEALT = [row % BAND * _BANDS + row // BAND for row in range(WINDOW)]


@routine
def take_piece(code: Code) -> None:
    """Erase the piece at `SEED_COLUMN` of a row, and write the window's rows of it to `found`.

    The planes are given at the window's first band, and `bit` is that of its first column. Each
    row found has the envelope above the cells. The result has the rows used above the columns.
    """
    envelope, cells, bit, seed_row, found = code.arguments(5)
    left, right = (_load(envelope, strip) for strip in (0, 1))
    within = _window(left, right, bit)
    seed = code.constant(range(WINDOW), WINDOW).compare("==", seed_row).resized(WINDOW)
    last = code.variable(seed << SEED_COLUMN)
    piece = code.variable(_spread(_spread(last.value, within), within))
    with code.repeated(lambda: (piece.value ^ last.value).joined().compare("!=", 0)):
        last.value = _spread(piece.value, within)
        piece.value = _spread(last.value, within)

    dealt = piece.value.shuffle(_DEALT).resized(32)
    _store(envelope, 0, left ^ (dealt << bit & ROW_MASK))
    _store(envelope, 1, right ^ (dealt >> _places_left(bit) << STRIDE))
    alive = _window(_load(cells, 0), _load(cells, 1), bit) & piece.value
    code.store(found, piece.value.resized(32) << WINDOW | alive.resized(32))
    rows = piece.value.compare("!=", 0).joined().resized(64)
    code.returns(rows << WINDOW | piece.value.reduce("or").resized(64))


def _spread(piece: Value, within: Value) -> Value:
    wide = piece << 1 | piece | piece >> 1
    above, below = wide.shuffle([WINDOW, *range(WINDOW - 1)]), wide.shuffle(range(1, WINDOW + 1))
    return (above | wide | below) & within


def _places_left(bit: Value) -> Value:
    """The columns of a strip from this bit on."""
    return bit * -1 + (TILE + STRIDE)


def _window(left: Value, right: Value, bit: Value) -> Value:
    return (left >> bit | right >> STRIDE << _places_left(bit)).resized(WINDOW).shuffle(_DEALT)


def _load(plane: Value, strip: int) -> Value:
    starts = (plane + run_offset(strip, run) for run in range(BAND))
    return end_to_end([plane.code.load(start, 32, _BANDS) for start in starts])


def _store(plane: Value, strip: int, runs: Value) -> None:
    for run in range(BAND):
        lanes = range(run * _BANDS, (run + 1) * _BANDS)
        plane.code.store(plane + run_offset(strip, run), runs.shuffle(lanes))
