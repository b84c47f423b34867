"""Random numbers that depend on the seed and on what they are for, and on nothing else.

A stream is a 64-bit key, and `draw(key, n)` is output n of SplitMix64 started there. Any draw can
be the key of a stream of its own: a seed has one for each board, and a board one for each
generation. So no result depends on threads, vector width, NumPy's version or how a run is cut up.
"""

from __future__ import annotations

import hashlib
import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.arrays import to_numpy
from lifeplane.core.counts import fresh_seed, whole_number
from lifeplane.errors import InputError
from lifeplane.jit import (
    U8,
    Span,
    inlined,
    kernel,
    shift_right,
    signed,
    wrapping_add,
    wrapping_multiply,
)

Seed = int | str | None

CERTAIN = 1 << 62
"""A chance is a whole number of parts in this."""

_GOLDEN_GAMMA = signed(0x9E3779B97F4A7C15)
_FIRST_MIX = signed(0xBF58476D1CE4E5B9)
_SECOND_MIX = signed(0x94D049BB133111EB)
_CELLS_A_CALL = 1 << 24


def key_for(seed: Seed, purpose: str) -> int:
    """The key of a caller's seed. A number and its decimal text are the same seed."""
    if seed is None:
        seed = fresh_seed()
    if not isinstance(seed, str | numbers.Integral):
        raise InputError(f"a seed is a whole number or text, not {seed!r:.60}")
    text = seed if isinstance(seed, str) else whole_number(seed, "the seed", least=None)
    digest = hashlib.sha256(f"{purpose}:{text}".encode(errors="surrogatepass")).digest()
    return int.from_bytes(digest[:8], "little", signed=True)


def chances_of(probabilities: Any, what: str) -> NDArray[np.int64]:
    """Check a caller's probability, or list of them, which may be nested."""
    if type(probabilities) is float and 0 <= probabilities <= 1:
        return np.array(int(probabilities * CERTAIN))
    listed = to_numpy(probabilities, f"the lists for {what} differ in length", object)
    for each in listed.flat:
        if not isinstance(each, numbers.Real) or each < 0 or not each <= 1:
            raise InputError(f"{what} must be a number from 0 to 1, not {each!r:.60}")
    return np.array(listed.astype(float) * CERTAIN, np.int64)


@inlined
def draw(key: int, index: int) -> int:
    word = wrapping_add(key, wrapping_multiply(wrapping_add(index, 1), _GOLDEN_GAMMA))
    word = wrapping_multiply(word ^ shift_right(word, 30), _FIRST_MIX)
    word = wrapping_multiply(word ^ shift_right(word, 27), _SECOND_MIX)
    return word ^ shift_right(word, 31)


@inlined
def below(word: int, bound: int) -> int:
    """A draw scaled to the range 0 to `bound` - 1, for a bound under 2^31."""
    return (shift_right(word, 32) * bound + ((word & 0xFFFFFFFF) * bound >> 32)) >> 32


@inlined
def coins(key: int, index: int, chance: int, wanted: int) -> int:
    """Those of the `wanted` bits of word number `index` that come up, each with this chance.

    Each bit compares a random fraction with the chance, a binary digit at a time. Half of the
    undecided bits settle at each digit, so about seven draws serve all 64.
    """
    if chance == CERTAIN:
        return wanted
    heads, digits, counter = 0, chance << 2, index << 6
    while wanted and digits:
        digit, random_digits = digits >> 63, draw(key, counter)
        heads |= wanted & digit & ~random_digits
        wanted &= ~(digit ^ random_digits)
        digits <<= 1
        counter += 1
    return heads


@kernel
def _flip_rows(
    cells: Span[U8], width: int, height: int, first_row: int, key: int, chance: int, generation: int
) -> None:
    words = (width + 63) >> 6
    for row in range(len(cells) // width):
        board, y = divmod(first_row + row, height)
        stream = draw(draw(key, board), generation)
        for word in range(words):
            count = min(64, width - 64 * word)
            heads = coins(stream, y * words + word, chance, shift_right(-1, 64 - count))
            for bit in range(count):
                cells[row * width + 64 * word + bit] = heads >> bit & 1


def flip_coins(
    cells: NDArray[np.uint8], key: int, chance: int, first_board: int = 0, generation: int = 0
) -> None:
    """Fill (B, H, W) with 0 and 1. Word w of row y has the index `y * words in a row + w`."""
    _, height, width = cells.shape
    rows, stride = cells.reshape(-1, width), max(1, _CELLS_A_CALL // width)
    for row in range(0, len(rows), stride):
        first_row = first_board * height + row
        _flip_rows(rows[row : row + stride], width, height, first_row, key, chance, generation)
