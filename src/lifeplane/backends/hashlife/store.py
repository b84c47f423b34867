"""The node store's arrays: their sizes, their growth and their collection."""

import contextlib
import mmap
import sys
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane import jit
from lifeplane.backends.hashlife import collection, lookup
from lifeplane.backends.hashlife.collection import Marks, Tally
from lifeplane.backends.hashlife.leaves import Leaves
from lifeplane.backends.hashlife.lookup import MAX_LOOKUPS, Lookup, Worker, WorkerState
from lifeplane.backends.hashlife.nodes import (
    BRANCH,
    GAP,
    LEAF,
    NODE_BYTES,
    RESERVED,
    SLOTS_PER_NODE,
    WORDS_PER_NODE,
    Node,
    Store,
    room_needed,
)
from lifeplane.runtime.context import Context
from lifeplane.runtime.threads import run_parallel

Numbers = NDArray[np.uint32]

_BYTES_PER_NODE = NODE_BYTES + 4 * SLOTS_PER_NODE + 0.25  # With the table and a collection's marks.
_FIRST_CAPACITY, _MAX_CAPACITY = 2**14, 2**31  # Nodes and slots are numbered in 32 bits.
_SMALL_CAPACITY = 2**21  # Below this, it is more important to grow seldom than to grow little.
_MIN_BYTES = 2**14
_MAX_RUN = 512
_PIECE = 2**19  # Nodes or slots handled between pauses.
_HUGE_PAGE = 2**21

# The most of the capacity that a collection may leave in use, as it keeps less and less.
_WITH_REUSED, _WITH_MEMO, _BARE = 0.6, 0.75, 0.9


def finish(work: Iterator[None]) -> None:
    for _ in work:
        pass


def _enlarged(memory: Any, size: int) -> Any:
    """A buffer that begins with `memory`. Linux can move the pages, and so needs no second copy."""
    if sys.platform != "linux":
        larger: Any = jit.aligned_zeros(size, np.uint8)
    else:
        # Only a whole number of huge pages is aligned to them.
        size = size if size < _HUGE_PAGE else -(-size // _HUGE_PAGE) * _HUGE_PAGE
        try:
            memory.resize(size)
            return memory
        except (AttributeError, BufferError):  # There is none yet, or an array still looks at it.
            larger = mmap.mmap(-1, size, mmap.MAP_PRIVATE)
        with contextlib.suppress(OSError):
            larger.madvise(mmap.MADV_HUGEPAGE)
    memoryview(larger)[: len(memory)] = memory
    return larger


def _empty_table(capacity: int) -> Numbers:
    """NumPy's allocator is quicker, but may keep the memory of a large table that is outgrown."""
    slots = capacity * SLOTS_PER_NODE
    if 4 * slots < _HUGE_PAGE:
        return np.zeros(slots, np.uint32)
    return np.frombuffer(_enlarged(b"", 4 * slots), np.uint32, slots)


class NodeStore:
    """It starts small, and grows up to the memory limit. Growing moves the arrays."""

    def __init__(self, leaves: Leaves, context: Context) -> None:
        jit.prepare(lookup.intern, collection.index)
        self.leaves, self._limit, self._threads = leaves, context.memory, context.threads
        self._limit.require(_MIN_BYTES * leaves.planes, "HashLife")
        self.leaf_size = 1 + leaves.block_words // WORDS_PER_NODE
        max_bytes = min(self._limit.bytes, context.max_memo_bytes)
        self.max_capacity = min(int(max_bytes / _BYTES_PER_NODE), _MAX_CAPACITY)
        self._run = max(4 * self.leaf_size, min(self.max_capacity // 4096, _MAX_RUN))
        self._first = max(self.leaf_size, RESERVED)  # Empty space has a block too.
        self._top = jit.aligned_zeros(1, np.int64)
        self._workers: list[Worker] = []
        self._memory: Any = b""
        self._top[0] = self._first
        capacity = min(_FIRST_CAPACITY, self.max_capacity)
        self._memory = _enlarged(self._memory, capacity * NODE_BYTES)
        self._set_arrays(_empty_table(capacity))

    def _set_arrays(self, table: Numbers) -> None:
        self._table, self.capacity = table, len(table) // SLOTS_PER_NODE
        self.nodes = np.frombuffer(self._memory, Node.dtype(), self.capacity)
        mask = (1 << (self.capacity - 1).bit_length()) - 1
        words = self.nodes.view(np.uint64)
        self.arrays = Store(
            self.nodes, words, table, self._top, mask, self.leaves.block_words, self._run
        )

    @property
    def children(self) -> Numbers:
        return self.nodes["children"]

    def worker(self, thread: int) -> Worker:
        while len(self._workers) <= thread:
            contents = np.empty(MAX_LOOKUPS * max(self.leaves.block_words, 2), np.uint64)
            lookups = np.empty(MAX_LOOKUPS, Lookup.dtype())
            self._workers.append(Worker(WorkerState.zeros(1), lookups, contents))
        return self._workers[thread]

    def intern_leaves(self, rows: Numbers, phase: int) -> Numbers:
        return self._intern(LEAF, rows, phase)

    def intern(self, children: Numbers) -> Numbers:
        """Number some branches. The store may grow, but is never collected."""
        return self._intern(BRANCH, children, 0)

    def _intern(self, kind: int, rows: Numbers, phase: int) -> Numbers:
        numbers, done, worker = np.zeros(len(rows), np.uint32), 0, self.worker(0)
        contents = np.ascontiguousarray(rows).view(np.uint64)
        each = room_needed(self.arrays, 2 * self.leaf_size if kind == LEAF else 2, 0) / 2
        while done < len(rows):
            stop = done + min(int((self._free - self._run) / each), MAX_LOOKUPS)
            if stop > done:
                given = worker._replace(contents=contents[done:stop])
                lookup.intern(self.arrays, given, kind, phase, numbers[done:stop])
                done = stop
            elif self.can_grow:
                finish(self.grow())
            else:
                raise self._too_small()
        return numbers

    @property
    def _free(self) -> int:
        return self.capacity - int(self._top[0])

    def clear(self) -> None:
        self._close_runs()
        self._top[0] = self._first
        self._table[:] = 0

    def forget_partial_results(self) -> None:
        self._close_runs()
        finish(self._sweep(self._new_marks(), collection.FORGET_PARTIAL_RESULTS))

    # Making room. What may take long is a generator, which pauses now and then.

    @property
    def can_grow(self) -> bool:
        return self.capacity < self.max_capacity

    def grow(self) -> Iterator[None]:
        self._close_runs()
        factor = 4 if self.capacity < _SMALL_CAPACITY else 2
        capacity, table = min(factor * self.capacity, self.max_capacity), self._table
        del self.nodes, self.arrays  # Memory that an array looks at can't be moved.
        try:
            larger = _empty_table(capacity)
            self._memory = _enlarged(self._memory, capacity * NODE_BYTES)
            table = larger
        except (MemoryError, OSError):  # The system gives less than the limit allows.
            self.max_capacity = self.capacity
            return
        finally:
            self._set_arrays(table)
        # A store that grows has never been compacted, so each run still begins with a node.
        top, piece = int(self._top[0]), _PIECE // 4 // self._run * self._run + self._run
        starts = range(self._first, top, piece)
        for first in range(0, len(starts), self._threads):
            some = starts[first : first + self._threads]
            run_parallel(partial(self._index_piece, some, top), len(some))
            yield

    def _index_piece(self, starts: range, top: int, thread: int) -> None:
        start = starts[thread]
        collection.index(self.arrays, start, min(start + starts.step, top), len(starts) > 1)

    def collect(self, gc_roots: list[Numbers], wanted: int) -> Iterator[None]:
        """Free what the roots don't need, to make room for `wanted`, and renumber them in place."""
        self._close_runs()
        roots, marks = np.concatenate(gc_roots), self._new_marks()
        yield from self._sweep(marks, collection.MARK_REUSED)
        for share in (_WITH_REUSED, _WITH_MEMO, _BARE):
            most = min(share * self.capacity, self.capacity - self._first - wanted)
            if (yield from self._mark(marks, roots, share != _BARE, most)):
                break
            marks = self._new_marks()
        else:
            yield from self._index_again()
            raise self._too_small()
        size, start = collection.count_marks(marks, roots), 0
        for numbers in gc_roots:
            numbers[:] = roots[start : (start := start + len(numbers))]
        yield from self._sweep(marks, collection.COMPACT)
        self._top[0] = size
        yield from self._index_again()

    def _too_small(self) -> Exception:
        return self._limit.exceeded("HashLife can't hold this pattern and the step under way")

    def _close_runs(self) -> None:
        """So that the nodes can be read in order."""
        for worker in self._workers:
            state = jit.only_record(worker.state)
            self.nodes["kind"][state["free"] : state["run_end"]] = GAP
            state["free"] = state["run_end"] = 0

    def _new_marks(self) -> Marks:
        bits = np.zeros(int(self._top[0]) // 64 + 1, np.uint64)
        first = np.packbits(np.ones(self._first, bool), bitorder="little")
        bits.view(np.uint8)[: len(first)] = first  # These keep their numbers.
        return Marks(bits, np.empty(len(bits), np.uint32), Tally.zeros(1))

    def _mark(
        self, marks: Marks, roots: Numbers, with_memo: bool, most: float
    ) -> Generator[None, None, bool]:
        tally = jit.only_record(marks.tally)
        while True:
            collection.mark(self.arrays, marks, roots, with_memo, _PIECE // 4)
            if tally["size"] > most or not tally["waiting"]:
                return bool(tally["size"] <= most)
            yield

    def _index_again(self) -> Iterator[None]:
        for start in range(0, len(self._table), 8 * _PIECE):
            self._table[start : start + 8 * _PIECE] = 0
            yield
        yield from self._in_pieces(lambda store, a, b: collection.index(store, a, b, False))

    def _sweep(self, marks: Marks, task: int) -> Iterator[None]:
        return self._in_pieces(lambda store, *ends: collection.sweep(store, marks, task, *ends))

    def _in_pieces(self, work: Callable[[Store, int, int], int]) -> Iterator[None]:
        number, top = self._first, int(self._top[0])
        while (number := work(self.arrays, number, min(number + _PIECE, top))) < top:
            yield
