"""Vector code between 32×32 blocks and the bit board's interleaved rows.

Cut a plain row into 64 pieces of `words` bits and stack them: the board's row is that matrix,
transposed. It is done for many rows at once, one in each lane, as they lie in a block.
"""

from collections.abc import Callable
from typing import TypeVar

from lifeplane.jit import Code, Value, routine
from lifeplane.storage import SIDE

Number = TypeVar("Number", int, Value)

_PIECES = 64
_PLANE_BYTES = 4 * SIDE


def table_length(words: Number) -> Number:
    """How many blocks `transfer` may touch, counting those that lie past the last column."""
    return words * (_PIECES // SIDE) + 2


@routine
def transfer(code: Code, inward: bool) -> None:
    """Copy one plane of some rows. Going outward, the blocks must start empty.

    `table` has a row of `table_length` addresses for each row of blocks.
    """
    table, plane, board, rows, words, row_bytes = code.arguments(6)
    lanes, vector = 2 * code.lanes, 8 * code.lanes
    pieces = code.scratch(_PIECES * vector)
    # The halves of a word come from pieces 0 to 31 and 32 to 63.
    places = [(half * SIDE + word) * vector for word in range(code.lanes) for half in (0, 1)]

    def move_pieces(top: Value, first: Value) -> None:
        band = table + 8 * (top >> 5) * table_length(words)
        within_block = plane * _PLANE_BYTES + 4 * (top & SIDE - 1)
        for piece in code.range(0, _PIECES):
            column = piece * words + first
            shift, entry = column & SIDE - 1, band + 8 * (column >> 5)
            west, east = (code.load(entry + offset, 64) + within_block for offset in (0, 8))
            left, right = (code.load(block, 32, lanes) for block in (west, east))
            if inward:
                code.store(pieces + piece * vector, left >> shift | right << 1 << (shift ^ 31))
            else:
                cells = code.load(pieces + piece * vector, 32, lanes)
                code.store(west, left | cells << shift)
                code.store(east, right | cells >> 1 >> (shift ^ 31))

    def move_words(top: Value, first: Value) -> None:
        for word in code.range(0, SIDE, code.lanes):
            held = [pieces + word * vector + place for place in places]
            # What lies off the board goes to, or comes from, a vector of zeros.
            within = (first + word).compare("<", words)
            row_addresses = [
                (within & (top + row).compare("<", rows)).choose(
                    board + (top + row) * row_bytes + 8 * (first + word), nowhere
                )
                for row in range(lanes)
            ]
            sources, targets = (held, row_addresses) if inward else (row_addresses, held)
            vectors = _transposed([code.load(at, 32, lanes) for at in sources], _swap_lanes)
            for target, moved in zip(targets, vectors, strict=True):
                code.store(target, moved)

    def transpose_pieces() -> None:
        for half in code.range(pieces, pieces + _PIECES * vector, SIDE * vector):
            square = [code.load(half + index * vector, 32, lanes) for index in range(SIDE)]
            for index, moved in enumerate(_transposed(square, _swap_bits)):
                code.store(half + index * vector, moved)

    nowhere = code.scratch(vector)
    code.store(nowhere, code.constant(0, 32, lanes))
    before, after = (move_pieces, move_words) if inward else (move_words, move_pieces)
    for top in code.range(0, rows, lanes):
        for first in code.range(0, words, SIDE):
            before(top, first)
            transpose_pieces()
            after(top, first)


_Swap = Callable[[Value, Value, int], tuple[Value, Value]]


def _transposed(square: list[Value], swap: _Swap) -> list[Value]:
    """Swap the off-diagonal quarters of ever larger squares, the top half finishing first."""
    half = len(square) // 2
    if not half:
        return square
    pairs = zip(_transposed(square[:half], swap), _transposed(square[half:], swap), strict=True)
    uppers, lowers = zip(*(swap(upper, lower, half) for upper, lower in pairs), strict=True)
    return [*uppers, *lowers]


def _swap_bits(upper: Value, lower: Value, run: int) -> tuple[Value, Value]:
    difference = (upper >> run ^ lower) & sum(1 << bit for bit in range(SIDE) if not bit & run)
    return upper ^ difference << run, lower ^ difference


def _swap_lanes(upper: Value, lower: Value, run: int) -> tuple[Value, Value]:
    count = upper.lanes or 1
    picks = [lane - run + count if lane & run else lane for lane in range(count)]
    return upper.shuffle(picks, lower), upper.shuffle([pick + run for pick in picks], lower)


@routine
def count_cells(code: Code, planes: int) -> None:
    """Write the population of each of some blocks, which lie side by side, as 16 bits."""
    blocks, count, populations = code.arguments(3)
    for index in code.range(0, count):
        block = blocks + index * (planes * _PLANE_BYTES)
        occupied = code.load(block, 64, SIDE // 2)
        for plane in range(1, planes):
            occupied |= code.load(block + plane * _PLANE_BYTES, 64, SIDE // 2)
        code.store(populations + 2 * index, occupied.popcount().reduce("add").resized(16))
