"""Each partial as it was whenever its ring of rows came full circle.

A checkpoint has the words of a partial, side by side, and its tag names the checkpoint before.
So a chain of them is a whole sequence. They are also where a partial that was seen before is
dropped: that is rare, and is done only so that a search ends though a strip can repeat for ever.
The hash table only says where to look. A partial is dropped if every word is the same.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.jit import (
    I64,
    U32,
    Span,
    atomic_compare_exchange,
    atomic_load,
    inlined,
    kernel,
    prefetch,
    scratch,
    shift_right,
    signed,
    wrapping_multiply,
)
from lifeplane.runtime.threads import run_parallel
from lifeplane.search.spaceships.growing import FLAG_BITS, UNBROKEN, Grower
from lifeplane.search.spaceships.problem import Problem

Partials = NDArray[np.int64]

MAX_CHECKPOINTS = 2**30

_FLAGS = (1 << FLAG_BITS) - 1
_GOLDEN = signed(0x9E37_79B9_7F4A_7C15)
_AT_ONCE = 32  # Look-ups whose cache misses overlap.
_MIN_SHARED = 10_000  # Fewer are not worth another thread.


class _Store(NamedTuple):
    words: int
    entries: Span[I64]
    table: Span[U32]  # A checkpoint's number, under as many bits of its hash as fit; or 0.


class Checkpoints:
    """Number 0 is the empty space ahead of every ship."""

    def __init__(self, problem: Problem, grower: Grower, entries: NDArray[np.int64]) -> None:
        self.entries, self.count = entries, len(entries)
        self._room = entries  # What is never written takes no memory.
        self._table = np.zeros(0, np.uint32)
        self._places, self._mask = np.array(grower.places), (1 << problem.columns) - 1
        # A ship that repeats n times in the period has groups that repeat n times. A flag for each
        # n says that some group did not, and keeps the partial apart from those of shorter period.
        speed, places = problem.speed, grower.places
        flags = {repeats: 2 * UNBROKEN << bit for bit, repeats in enumerate(speed.repeats)}
        self.full_period = sum(flags.values())
        comparisons = [
            (places[slot], places[slot - speed.group // repeats], flag)
            for repeats, flag in flags.items()
            for slot in range(speed.window)
            if slot % speed.group >= speed.group // repeats
        ]
        self._comparisons = np.array(comparisons, np.int64)

    @property
    def bytes_each(self) -> int:
        """With its share of the table, and of the numbers that `keep_only` works with."""
        return 8 * int(self.entries.shape[1]) + 12

    @property
    def _store(self) -> _Store:
        return _Store(self.entries.shape[1], self.entries, self._table)

    def resize(self, capacity: int, threads: int, expected: int) -> None:
        """The capacity is a power of two. Growing to the `expected` one will copy nothing."""
        if capacity > len(self._room):
            self._room = np.empty((max(capacity, expected), self.entries.shape[1]), np.int64)
            self._room[: self.count] = self.entries[: self.count]
        self.entries = self._room[:capacity]
        self._table = np.zeros(2 * capacity, np.uint32)
        parts = min(threads, 1 + self.count // _MIN_SHARED)
        cuts = [1 + (self.count - 1) * part // parts for part in range(parts + 1)]
        nowhere = np.empty(0, np.int64)
        run_parallel(lambda part: _index(self._store, cuts[part], cuts[part + 1], nowhere), parts)

    def add(self, partials: Partials, count: int, first: int) -> int:
        """Record partials, numbered from `first`. Move the new ones to the front, and count them.

        Threads may do so at once, each with numbers of its own.
        """
        _record(self._store, partials, count, first, self._comparisons, self._mask)
        return _index(self._store, first, first + count, partials)

    def keep_only(self, blocks: Sequence[Partials]) -> None:
        """Forget those that lead to none of these partials. `resize` must follow."""
        numbers = self._needed(blocks)
        self.count = _close_up(self._store, numbers, self.entries)
        for partials in blocks:
            _renumber(partials[-1], numbers)

    def copied(self, blocks: Sequence[Partials]) -> tuple[NDArray[np.int64], Iterator[Partials]]:
        """The checkpoints and the partials that `keep_only` would leave."""
        numbers = self._needed(blocks)
        entries = np.zeros((np.count_nonzero(numbers), self.entries.shape[1]), np.int64)
        _close_up(self._store, numbers, entries)

        def renumbered(partials: Partials) -> Partials:
            partials = partials.copy()
            _renumber(partials[-1], numbers)
            return partials

        return entries, map(renumbered, blocks)

    def _needed(self, blocks: Sequence[Partials]) -> NDArray[np.uint32]:
        marks = np.zeros(self.count, np.uint32)
        for partials in blocks:
            _mark(partials[-1], marks)
        _mark_earlier(self._store, marks)
        return marks

    def rows(self, partial: Partials, depth: int) -> list[int]:
        """The whole sequence."""
        chain = [partial]
        while number := chain[-1][-1] >> FLAG_BITS:
            chain.append(self.entries[number])
        words = np.array(chain[::-1])[:, self._places >> 6]
        rows: list[int] = (words >> (self._places & 63) & self._mask).ravel()[:depth].tolist()
        return rows


@kernel
def _record(
    store: _Store, partials: Span[I64], count: int, first: int, comparisons: Span[I64], mask: int
) -> None:
    capacity, words = len(partials) // store.words, store.words
    for partial in range(count):
        entry = store.entries[(first + partial) * words : (first + partial + 1) * words]
        for word in range(words):
            entry[word] = partials[word * capacity + partial]
        for start in range(0, len(comparisons), 3):
            one, other = comparisons[start], comparisons[start + 1]
            if (entry[one >> 6] >> (one & 63) ^ entry[other >> 6] >> (other & 63)) & mask:
                entry[words - 1] |= comparisons[start + 2]


@kernel
def _index(store: _Store, first: int, stop: int, partials: Span[I64]) -> int:
    """Put checkpoints in the table. Count the new ones, and copy them to `partials` if given."""
    capacity, words = len(partials) // store.words, store.words
    hashes, count = scratch(_AT_ONCE), 0
    for start in range(first, stop, _AT_ONCE):
        end = min(start + _AT_ONCE, stop)
        for number in range(start, end):
            hashes[number - start] = _hash(store, number)
            prefetch(store.table, hashes[number - start] & len(store.table) - 1)
        for number in range(start, end):
            if _insert(store, number, hashes[number - start]) and capacity:
                for word in range(words - 1):
                    partials[word * capacity + count] = store.entries[number * words + word]
                flags = store.entries[(number + 1) * words - 1] & _FLAGS
                partials[(words - 1) * capacity + count] = number << FLAG_BITS | flags
                count += 1
    return count


@inlined
def _hash(store: _Store, number: int) -> int:
    mixed = 0
    for word in range(number * store.words, (number + 1) * store.words - 1):
        mixed = wrapping_multiply(mixed ^ store.entries[word], _GOLDEN)
        mixed ^= shift_right(mixed, 32)
    return shift_right(wrapping_multiply(mixed, _GOLDEN), 32)


@inlined
def _insert(store: _Store, number: int, hashed: int) -> int:
    """Whether it is new."""
    low = len(store.table) - 1
    slot, entry = hashed & low, hashed & ~low | number
    while True:
        held = atomic_load(store.table, slot)
        if held == 0:
            held = atomic_compare_exchange(store.table, slot, 0, entry)
            if held == 0:
                return 1
        if (held ^ entry) <= low and _are_equal(store, held & low, number):
            return 0
        slot = slot + 1 & low


@inlined
def _are_equal(store: _Store, one: int, other: int) -> int:
    words, entries = store.words, store.entries
    differ = (entries[(one + 1) * words - 1] ^ entries[(other + 1) * words - 1]) & _FLAGS
    for word in range(words - 1):
        differ |= entries[one * words + word] ^ entries[other * words + word]
    return int(differ == 0)


@kernel
def _mark(tags: Span[I64], marks: Span[U32]) -> None:
    for index in range(len(tags)):
        marks[tags[index] >> FLAG_BITS] = 1


@kernel
def _mark_earlier(store: _Store, marks: Span[U32]) -> None:
    marks[0] = 1
    for number in range(len(marks) - 1, 0, -1):
        if marks[number]:
            marks[store.entries[(number + 1) * store.words - 1] >> FLAG_BITS] = 1


@kernel
def _close_up(store: _Store, numbers: Span[U32], kept: Span[I64]) -> int:
    """Copy the marked checkpoints, turn each mark into the new number, and count them."""
    words, entries = store.words, store.entries
    numbers[0] = 0
    count = 1
    for number in range(1, len(numbers)):
        if numbers[number]:
            for word in range(words - 1):
                kept[count * words + word] = entries[number * words + word]
            kept[(count + 1) * words - 1] = _renumbered(entries[(number + 1) * words - 1], numbers)
            numbers[number] = count
            count += 1
    return count


@kernel
def _renumber(tags: Span[I64], numbers: Span[U32]) -> None:
    for index in range(len(tags)):
        tags[index] = _renumbered(tags[index], numbers)


@inlined
def _renumbered(tag: int, numbers: Span[U32]) -> int:
    return numbers[tag >> FLAG_BITS] << FLAG_BITS | tag & _FLAGS


KERNELS = (_record, _index)
