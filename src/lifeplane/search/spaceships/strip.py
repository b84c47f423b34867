"""The search of one width: the open partials, the order they are taken in, and the threads.

It goes breadth first, which finds the shortest ships, while the open partials are few. When they
are many it takes the deepest, a block at a time, until they are few again. So memory stays bounded
though no partial is ever given up, and nothing is searched twice.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.jit import prepare
from lifeplane.runtime.threads import run_parallel
from lifeplane.search.spaceships.checkpoints import KERNELS, MAX_CHECKPOINTS, Checkpoints, Partials
from lifeplane.search.spaceships.frontier import Block, Frontier
from lifeplane.search.spaceships.growing import FLAG_BITS, QUESTIONS, UNBROKEN, Cursor, Grower, grow
from lifeplane.search.spaceships.problem import Problem

_SLICE_SECONDS = 0.05  # At the end of each, threads wait for one another for about a millisecond.
_MAX_BLOCK_BYTES = 2**20  # Enough work to hide Python's part, and it stays in the cache.
_MIN_BLOCK = 128
_MIN_SHARED_BLOCK = 1024  # Fewer partials are not worth splitting between threads.
_DIVE_DEPTH = 256  # Each row of a dive may leave a block behind, so one takes this share of memory.
_MAX_BREADTH_BYTES = 2**24  # More would make saving slow, and a search no shorter.
_MAX_KEPT_BYTES = 2**26  # Until checkpoints take this much, they are all kept.
_MANY_REPEATS = 1 / 32  # With this share of partials seen before, they are kept while they fit.
_MAX_FOUND_ROWS = 10**6  # Of the ships that end at once. More would be slow to stop and to save.
_MAX_LOAD = 7 / 8  # With more of the checkpoints in use, collecting them would be all the work.


class Snapshot(NamedTuple):
    """All that is left to do."""

    checkpoints: NDArray[np.int64]
    blocks: Iterable[Block]


class Status(NamedTuple):
    width: int
    depth: int  # Of the shortest open partial.
    max_depth: int  # That any has reached.
    open: int
    tried: int  # Rows.


class Strip:
    def __init__(
        self, problem: Problem, threads: int, memory: int, resumed: Snapshot | None = None
    ) -> None:
        self.problem, self._memory = problem, memory
        self._tried = 0
        self.longest: list[int] = []
        self._grower = Grower(problem)
        self._bytes_each = 8 * self._grower.words
        self._frontier = Frontier()
        self._endings: list[Block] = []
        self._deepest = Block(0, np.zeros(self._grower.words, np.int64))
        self._repeats = 0
        self._busy = 0
        self._changed = threading.Condition()

        # Each thread has two arrays, and together they take a small part of the memory.
        room = memory // (32 * self._bytes_each)
        self._threads = max(1, min(threads, room // (_MIN_BLOCK + QUESTIONS)))
        most = min(room // self._threads - QUESTIONS, _MAX_BLOCK_BYTES // self._bytes_each)
        self._max_block = max(most, _MIN_BLOCK)
        shape = (2, self._grower.words, self._max_block + QUESTIONS)
        self._arrays = [np.empty(shape, np.int64) for _ in range(self._threads)]
        prepare(grow, *KERNELS)  # Now, while Ctrl-C can stop the compiling.
        self._reserve = self._threads * shape[2]  # The most checkpoints that can be on their way.

        snapshot = resumed or self._start()
        for block in snapshot.blocks:
            self._frontier.put(block)
        self._checkpoints = Checkpoints(problem, self._grower, snapshot.checkpoints)
        kept = min(_MAX_KEPT_BYTES, memory // 4) // self._checkpoints.bytes_each
        self._all_kept = _power_of_two(kept + 1) // 2  # Up to this capacity, none is forgotten.
        self._resize(_power_of_two(self._checkpoints.count + 2 * self._reserve))

    def _start(self) -> Snapshot:
        empty = np.zeros((self._grower.words, 1), np.int64)
        empty[-1] = UNBROKEN * (self.problem.symmetry == "asymmetric")
        return Snapshot(np.zeros_like(empty.T), [Block(0, empty)])

    @property
    def open(self) -> int:
        return self._frontier.count

    @property
    def status(self) -> Status:
        depth = self._frontier.depths[0] if self.open else len(self.longest)
        return Status(self.problem.width, depth, len(self.longest), self.open, self._tried)

    def snapshot(self) -> Snapshot:
        """Its partials are copied as they are asked for, so take them before the next `advance`."""
        blocks = list(self._frontier)
        checkpoints, copies = self._checkpoints.copied([block.partials for block in blocks])
        pairs = zip(blocks, copies, strict=True)
        return Snapshot(checkpoints, (block._replace(partials=copy) for block, copy in pairs))

    def advance(self) -> list[list[int]]:
        """Search for a slice of time, and give the sequence of each ship that it finds.

        It must not be interrupted, since the partials that threads have in hand would be lost.
        """
        stop_at = time.perf_counter() + _SLICE_SECONDS
        run_parallel(lambda thread: self._work(self._arrays[thread], stop_at), self._threads)
        rows = self._checkpoints.rows
        if self._deepest.depth > len(self.longest):
            self.longest = rows(self._deepest.partials, self._deepest.depth)
        endings, self._endings = self._endings, []
        return [rows(last, block.depth) for block in endings for last in block.partials.T]

    # What each thread does

    def _work(self, arrays: Partials, stop_at: float) -> None:
        cursors = Cursor.zeros(1)
        run = grow.bind(self._grower.layout, arrays, cursors)
        while self._take(arrays[0], cursors, stop_at):
            try:
                run()
                self._put_away(arrays, cursors[0])
            finally:
                with self._changed:
                    self._busy -= 1
                    if not self._busy and not self._frontier.depths:
                        self._changed.notify_all()

    def _take(self, parents: Partials, cursors: NDArray[Any], stop_at: float) -> bool:
        """Move open partials of one depth into an array, unless the slice is over."""
        with self._changed:
            while self._busy and not self._frontier.depths and time.perf_counter() < stop_at:
                self._changed.wait()
            is_over = self._endings or time.perf_counter() > stop_at or not self._has_room()
            if is_over or not self._frontier.depths:
                self._changed.notify_all()
                return False
            is_broad = self.open * self._bytes_each > min(_MAX_BREADTH_BYTES, self._memory // 16)
            depth = self._frontier.depths[-1 if is_broad else 0]
            share = self._spare() // (self._bytes_each * self._threads * _DIVE_DEPTH)
            max_children = max(min(share, self._max_block), _MIN_BLOCK)
            wanted = min(max_children // 2, max(self.open // self._threads, _MIN_SHARED_BLOCK))
            count, least = self._frontier.take(depth, parents[:, :wanted])
            cursors[0] = depth, 0, count, 0, least, max_children, 0, 0, 0
            self._busy += 1
            if self._frontier.depths:
                self._changed.notify()
            return True

    def _put_away(self, arrays: Partials, cursor: Any) -> None:
        """Keep the parents that `grow` did not get to, and the children that it made."""
        depth, side, count = int(cursor["depth"]), int(cursor["side"]), int(cursor["children"])
        parents, children = arrays[side], arrays[1 - side]
        rest = parents[:, cursor["done"] : cursor["parents"]].copy()
        deepest = Block(depth + 1, children[:, 0].copy())
        if not count:
            deepest = Block(depth, parents[:, 0].copy())
        if cursor["endings"]:
            count = self._take_out_endings(depth + 1, children[:, :count])
        made = count
        if count and (depth + 1) % self.problem.speed.window == 0:
            with self._changed:
                first = self._checkpoints.count
                self._checkpoints.count += count
            count = self._checkpoints.add(children, count, first)
        born = children[:, :count].copy()
        with self._changed:
            self._frontier.put(Block(depth, rest, int(cursor["least"])), first=True)
            self._frontier.put(Block(depth + 1, born))
            self._repeats += made - count
            self._tried += int(cursor["tried"])
            if deepest.depth > self._deepest.depth:
                self._deepest = deepest

    def _take_out_endings(self, depth: int, partials: Partials) -> int:
        """Keep those that end a ship of the full period. Close up the rest, and count them."""
        goes_on, full_period = partials[:-1].any(axis=0), self._checkpoints.full_period
        endings, rest = partials[:, ~goes_on], partials[:, goes_on]
        has_cells = endings[-1] >> FLAG_BITS > 0
        ships = endings[:, has_cells & (endings[-1] & full_period == full_period)]
        if ships.size:
            self._endings.append(Block(depth, ships[:, : 1 + _MAX_FOUND_ROWS // depth]))
        partials[:, : rest.shape[1]] = rest
        return int(rest.shape[1])

    # Memory

    def _spare(self) -> int:
        """Bytes, leaving out what the threads work in, and what they may yet put away."""
        checkpoints = len(self._checkpoints.entries) * self._checkpoints.bytes_each
        return self._memory - checkpoints - (self.open + 4 * self._reserve) * self._bytes_each

    def _has_room(self) -> bool:
        free = len(self._checkpoints.entries) - self._checkpoints.count
        return free >= self._reserve and self._spare() >= 0

    def _resize(self, capacity: int) -> None:
        self._checkpoints.resize(capacity, self._threads, self._all_kept)

    def make_room(self) -> bool:
        """Whether `advance` can go on. This must not be interrupted either."""
        if self._has_room():
            return True
        checkpoints = self._checkpoints
        capacity = len(checkpoints.entries)
        doubled = 2 * capacity * checkpoints.bytes_each
        can_double = doubled <= self._spare() and capacity < MAX_CHECKPOINTS
        is_useful = self._repeats > capacity * _MANY_REPEATS and doubled <= self._memory // 2
        if not (can_double and (capacity < self._all_kept or is_useful)):
            checkpoints.keep_only([block.partials for block in self._frontier])
        self._repeats = 0
        needed = checkpoints.count + self._reserve
        self._resize(2 * capacity if can_double and needed > capacity // 2 else capacity)
        return needed <= len(checkpoints.entries) * _MAX_LOAD and self._spare() >= 0


def _power_of_two(least: int) -> int:
    return 1 << (least - 1).bit_length()
