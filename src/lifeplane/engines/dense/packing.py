"""Between plain rows of bits and the bit board's interleaved ones.

Cut a plain row into 64 pieces of `words` bits and stack them: the board's row is that matrix,
transposed.
"""

from typing import NamedTuple

from lifeplane.engines.dense.stepping import Layout, row_start
from lifeplane.jit import (
    U32,
    U64,
    Code,
    Span,
    address_of,
    call,
    compiled,
    inlined,
    kernel,
    routine,
    scratch,
    shift_right,
)


class PlainRows(NamedTuple):
    """Rows of 32-bit words, low bit first, in bands of 32 rows; the strides count words."""

    words: Span[U32]
    band_stride: int
    row_stride: int
    word_stride: int


@routine
def transpose(code: Code) -> None:
    """Transpose 64 words of 64 bits, by swapping off-diagonal quarters of ever smaller squares."""
    (address,) = code.arguments(1)
    rows = code.load(address, 64, 64)
    for run in (32, 16, 8, 4, 2, 1):
        low_bits = sum(1 << bit for bit in range(64) if not bit & run)
        upper_rows = [row for row in range(64) if not row & run]
        upper, lower = rows.shuffle(upper_rows), rows.shuffle([row + run for row in upper_rows])
        difference = (upper >> run ^ lower) & low_bits
        order = [upper_rows.index(row & ~run) + 32 * bool(row & run) for row in range(64)]
        rows = (upper ^ difference << run).shuffle(order, lower ^ difference)
    code.store(address, rows)


@inlined
def _low_bits(count: int) -> int:
    return shift_right(-1, 64 - count)


@compiled
def _pack_row(line: Span[U64], row: Span[U64], words: int, transposer: int) -> None:
    square = scratch(64)
    for first in range(0, words, 64):
        for piece in range(64):
            word, bit = (piece * words + first) >> 6, (piece * words + first) & 63
            square[piece] = shift_right(line[word], bit) | line[word + 1] << 1 << 63 - bit
        call(transposer, address_of(square, 0))
        for index in range(min(64, words - first)):
            row[first + index] = square[index]


@compiled
def _unpack_row(line: Span[U64], row: Span[U64], words: int, transposer: int) -> None:
    square = scratch(64)
    for word in range(words + 1):
        line[word] = 0
    for first in range(0, words, 64):
        for index in range(64):
            square[index] = row[first + index] if first + index < words else 0
        call(transposer, address_of(square, 0))
        for piece in range(64):
            word, bit = (piece * words + first) >> 6, (piece * words + first) & 63
            line[word] |= square[piece] << bit
            line[word + 1] |= shift_right(shift_right(square[piece], 1), 63 - bit)


@kernel
def transfer(
    cells: Span[U64],
    layout: Layout,
    start: int,
    rows: int,
    plain: PlainRows,
    inward: bool,
    line: Span[U64],
    halves: Span[U32],
    transposer: int,
) -> None:
    """Copy one plane of some rows, whose first word is `start`. `halves` is a view of `line`."""
    count = (layout.width + 31) >> 5
    for number in range(rows):
        row = cells[start + row_start(layout, 0, number) - layout.origin :]
        words = plain.words[(number >> 5) * plain.band_stride + (number & 31) * plain.row_stride :]
        if inward:
            for index in range(count):
                halves[index] = words[index * plain.word_stride]
            _pack_row(line, row, layout.words, transposer)
        else:
            _unpack_row(line, row, layout.words, transposer)
            halves[count - 1] &= _low_bits(layout.width - 32 * (count - 1))
            for index in range(count):
                words[index * plain.word_stride] = halves[index]
