"""The store's arrays: their sizes, their growth and collection, and quadtrees in and out."""

from collections.abc import Generator, Iterator

import numpy as np
from numpy.typing import NDArray

from lifeplane import jit
from lifeplane.engines.hashlife import collecting
from lifeplane.engines.hashlife.collecting import Tally
from lifeplane.engines.hashlife.interning import intern_level
from lifeplane.engines.hashlife.layout import NODES_A_PLANE, UNKNOWN, Node, Store, Usage, leaf_size
from lifeplane.engines.memory import MemoryLimit
from lifeplane.storage import SIDE, Quadtree
from lifeplane.storage.bits import with_planes

Numbers = NDArray[np.uint32]

_NODE_BYTES = 32
_TABLE_SHARE = 0.28  # Of the memory: about what fills the table and the arena together.
_TABLE_LOAD, _LAST_TABLE_LOAD = 0.4, 0.7
_FIRST_SLOTS = 2**14
_MOST_BYTES = 2**36  # Squares and slots are numbered in 32 bits.
_LEAST_BYTES = 2**14
_PIECE = 2**19  # Nodes or slots handled between pauses.

# The most of the room that a collection may leave in use, as it keeps less and less.
_WITH_REUSED, _WITH_RESULTS, _BARE = 0.6, 0.75, 0.9


class Arena:
    def __init__(self, planes: int, memory: MemoryLimit) -> None:
        jit.prepare(intern_level, collecting.sweep, collecting.mark)
        memory.require(_LEAST_BYTES * planes, "HashLife")
        self._memory, size = memory, min(memory.bytes, _MOST_BYTES)
        # Pages cost nothing until they are touched, but some systems won't promise so many.
        while True:
            try:
                self.nodes = Node.zeros(int(size * (1 - _TABLE_SHARE)) // _NODE_BYTES)
                break
            except MemoryError:
                if (size := size // 2) < _LEAST_BYTES * planes:
                    raise
        self._most_slots = int(size * _TABLE_SHARE) // 8
        self._first = leaf_size(planes)
        self.store = Store(
            self.nodes, self.nodes.view(np.uint64), np.zeros(0), Usage.zeros(1), planes
        )
        self._usage = jit.only_record(self.store.usage)
        self.clear()

    def clear(self) -> None:
        self._usage["top"], self._usage["squares"] = self._first, 0
        self._new_table(_FIRST_SLOTS)

    def _new_table(self, slots: int) -> None:
        # The old one goes first: there may not be memory for both.
        self.store = self.store._replace(table=np.zeros(0, np.uint64))
        self.store = self.store._replace(table=np.zeros(min(slots, self._most_slots), np.uint64))
        load = _LAST_TABLE_LOAD if slots >= self._most_slots else _TABLE_LOAD
        self._usage["most_squares"] = len(self.store.table) * load

    # Making room

    @property
    def can_grow(self) -> bool:
        """Whether it is the table that is full, and a larger one is allowed."""
        spare_nodes = len(self.nodes) - self._usage["top"]
        return bool(len(self.store.table) < self._most_slots and spare_nodes > 32 * self._first)

    def grow(self) -> Iterator[None]:
        self._new_table(4 * len(self.store.table))
        yield from self._sweep(collecting.INDEX, Tally.zeros(1))

    def collect(self, roots: Numbers) -> Iterator[None]:
        """Free what the roots don't need, and renumber them."""
        tally = Tally.zeros(1)
        yield from self._sweep(collecting.GATHER_REUSED, tally)
        fits = yield from self._mark(tally, roots, True, _WITH_REUSED)
        for results, share in () if fits else ((True, _WITH_RESULTS), (False, _BARE)):
            tally = Tally.zeros(1)
            yield from self._sweep(collecting.UNMARK, tally)
            if fits := (yield from self._mark(tally, roots, results, share)):
                break
        if not fits:
            yield from self._sweep(collecting.UNMARK, tally)
            yield from self._index_again()
            raise self.too_small()
        tally["nodes"] = self._first
        yield from self._sweep(collecting.NUMBER_KEPT, tally)
        yield from self._sweep(collecting.RELINK, tally)
        roots[:] = np.where(roots > UNKNOWN, self.nodes["mark"][roots], roots)
        yield from self._sweep(collecting.SLIDE, tally)
        self._usage["top"], self._usage["squares"] = tally["nodes"][0], tally["squares"][0]
        yield from self._index_again()

    def too_small(self) -> Exception:
        return self._memory.exceeded("HashLife can't hold this pattern and the work in hand")

    def _mark(
        self, tally: NDArray[np.void], roots: Numbers, results: bool, share: float
    ) -> Generator[None, None, bool]:
        most_squares = share * self._most_slots * _LAST_TABLE_LOAD
        while True:
            collecting.mark(self.store, tally, roots, results, _PIECE // 4)
            if tally["nodes"] > share * len(self.nodes) or tally["squares"] > most_squares:
                return False
            if not tally["waiting"]:
                return True
            yield

    def _index_again(self) -> Iterator[None]:
        table = np.asarray(self.store.table)
        for start in range(0, len(table), 16 * _PIECE):
            table[start : start + 16 * _PIECE] = 0
            yield
        yield from self._sweep(collecting.INDEX, Tally.zeros(1))

    def _sweep(self, task: int, tally: NDArray[np.void]) -> Iterator[None]:
        number, top = self._first, int(self._usage["top"])
        while number < top:
            number = collecting.sweep(self.store, tally, task, number, min(number + _PIECE, top))
            yield

    # Squares in and out

    def intern(self, height: int, squares: NDArray[np.uint32]) -> Numbers | None:
        """Number a stack of blocks (height 0) or rows of quarters. None if the arena is full."""
        numbers, done = np.zeros(len(squares), np.uint32), 0
        while True:
            rest = squares[done:].reshape(-1)
            done += intern_level(self.store, height, rest.view(np.uint64), rest, numbers[done:])
            if done == len(squares):
                return numbers
            if not self.can_grow:
                return None
            for _ in self.grow():
                pass

    def add_tree(self, tree: Quadtree) -> int | None:
        numbers = self.intern(0, np.ascontiguousarray(with_planes(tree.leaves, self.store.planes)))
        for height, nodes in enumerate(tree.levels, 1):
            numbers = None if numbers is None else self.intern(height, numbers[nodes])
        return None if numbers is None else int(numbers[-1])

    def tree(self, root: int, height: int, x: int, y: int) -> Quadtree:
        numbers, levels = np.unique([0, root]), []
        for _ in range(height):
            numbers, places = np.unique(self.nodes["quarters"][numbers], return_inverse=True)
            levels.append(places.reshape(-1, 4).astype(np.int32))
        parts = numbers[:, None] + np.arange(1, 1 + NODES_A_PLANE * self.store.planes)
        leaves = self.nodes.view(np.uint32).reshape(len(self.nodes), -1)[parts]
        return Quadtree(leaves.reshape(len(numbers), -1, SIDE), levels[::-1], x, y, tidy=True)
