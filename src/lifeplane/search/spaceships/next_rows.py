"""The rows that can lie below two others, given what the middle one becomes.

A row is chosen four cells at a time. Each such chunk is seen with the two cells beyond it, so it
has 64 values, and a set of them is one word. A table gives the set that each column allows. Sets
are narrowed from the axis outward to the values that can be completed, so listing meets no dead
end. The table is a few kilobytes, whatever the width.
"""

from enum import IntEnum
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lifeplane.jit import I64, Span, inlined, trailing_zeros, wrapping_multiply
from lifeplane.rules import truth
from lifeplane.search.spaceships.problem import BEYOND_THE_AXIS, MAX_COLUMNS

LONG_LIST = 128  # Listing stops once it has this many rows.
MAX_LISTED = LONG_LIST + 15
MAX_CHUNKS = MAX_COLUMNS // 4

_CASES = 128  # Three cells above, three in the middle, and one of the result.
TABLE_SIZE = 5 * _CASES  # For the four columns of a chunk, and then for those by the axis.
_EVERY_FOURTH_BIT = 0x1111_1111_1111_1111


class Result(IntEnum):
    """Where the result stands in the sequence. Only at the speed of light is it not earlier."""

    EARLIER = 0
    SAME = 1
    LATER = 2


@lru_cache(maxsize=1)  # One search asks for it at each width.
def allowed_chunks(table: int, symmetry: str) -> NDArray[np.int64]:
    """As `[Result, column, case]`."""
    lives = truth.unpacked([table])[0]
    case, below = np.arange(_CASES)[:, None], np.arange(64)[None, :]
    above, middle = case >> 4, case >> 1 & 7

    def holds(kind: Result, columns: list[int | None], first: int = 0) -> NDArray[np.bool_]:
        """For three columns of a case, which starts at column `first` of the chunk."""
        number = np.zeros((_CASES, 64), np.int64)
        for row in (above, middle, below >> first):
            for column in columns:
                number = 2 * number + (0 if column is None else row >> column & 1)
        if columns[1] is None:
            wanted = np.zeros_like(number)
        else:
            wanted = case & 1 if kind == Result.EARLIER else below >> first + columns[1] & 1
        allowed: NDArray[np.bool_] = (lives[number] == wanted) | (kind == Result.LATER)
        return allowed

    seen = [1, 0, *BEYOND_THE_AXIS[symmetry]]
    sets = [
        [
            *(holds(kind, [2, 1, 0], first) for first in range(4)),
            np.all([holds(kind, seen[n : n + 3]) for n in range(len(seen) - 2)], axis=0),
        ]
        for kind in Result
    ]
    return np.packbits(sets, axis=-1, bitorder="little").view(np.int64).ravel()


@inlined
def list_rows(
    allowed: Span[I64],
    columns: int,
    above: int,
    middle: int,
    result: int,
    least: int,
    rows: Span[I64],
    chunks: Span[I64],
) -> int:
    """Put the rows from `least` up in `rows`, and count them. `chunks` is room for two a chunk."""
    last = (columns - 1) >> 2
    possible = allowed[4 * _CASES + _case(above, middle, result)]
    for chunk in range(last + 1):
        for column in (0, 1, 2, 3):
            possible &= allowed[column * _CASES + _case(above, middle, result >> 1)]
            above, middle, result = above >> 1, middle >> 1, result >> 1
        chunks[chunk] = possible
        pairs = 0
        for pair in (0, 1, 2, 3):
            pairs |= int(possible >> 16 * pair & 0xFFFF != 0) << pair
        possible = wrapping_multiply(pairs, _EVERY_FOURTH_BIT)

    chunk, outer, count = last, 0, 0
    choices = _choices(chunks[last], 0, least >> 4 * last) & (1 << (1 << columns - 4 * last)) - 1
    while True:
        if chunk == 0:
            while choices:
                rows[count] = outer << 4 | trailing_zeros(choices)
                count += 1
                choices &= choices - 1
            if count >= LONG_LIST:
                return count
        while choices == 0:
            if chunk == last:
                return count
            chunk += 1
            outer >>= 4
            choices = chunks[MAX_CHUNKS + chunk]
        chunks[MAX_CHUNKS + chunk] = choices & choices - 1
        outer = outer << 4 | trailing_zeros(choices)
        chunk -= 1
        choices = _choices(chunks[chunk], outer, least >> 4 * chunk)


@inlined
def _case(above: int, middle: int, result: int) -> int:
    return (above & 7) << 4 | (middle & 7) << 1 | result & 1


@inlined
def _choices(possible: int, outer: int, least: int) -> int:
    """The values of a chunk that go with the cells beyond it, and make at least `least`."""
    return possible >> 16 * (outer & 3) & 0xFFFF & -1 << max(least - (outer << 4), 0)
