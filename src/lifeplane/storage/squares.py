"""The squares of a quadtree: tables of distinct ones, and those that edits have made since.

`leaves` is a stack of blocks. `levels[k]` lists nodes as (NW, NE, SW, SE) indices into the level
below, or into the leaves. Index 0, and only that, is the empty square at every level.

An edit leaves the tables alone. It rebuilds the squares on the way down to the cells that it
touches, as Python objects whose other children are still indices. So its cost doesn't depend on the
tables' size, and what it replaces is freed with the last tree that uses it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.caching import cached_property
from lifeplane.core.geometry import Box
from lifeplane.storage import bits
from lifeplane.storage.bits import SIDE, Bits
from lifeplane.storage.rows import distinct_rows

Level = NDArray[np.int32]

EMPTY = 0
QUARTERS = ((0, 0), (1, 0), (0, 1), (1, 1))  # Where each child lies.

_ONLY_EMPTY = np.zeros((1, 4), np.int32)  # Any level above the tables' top.
_PLANE_BYTES = 4 * SIDE
_REBUILT_BYTES = 256  # With its list and its numbers, or its block.


class Tables:
    def __init__(self, leaves: Bits, levels: Sequence[Level]) -> None:
        self.leaves, self.levels = leaves, tuple(levels)
        self.nbytes = leaves.nbytes + sum(nodes.nbytes for nodes in levels)

    @classmethod
    def tidied(cls, leaves: Bits, levels: Sequence[Level]) -> Tables:
        """Merge equal squares. Of the top level only the last is kept, which is the root."""
        leaves, places = distinct_rows(leaves if levels else leaves[-1:])
        merged = []
        for level, nodes in enumerate(levels, 1):
            nodes, places = distinct_rows(places[nodes if level < len(levels) else nodes[-1:]])
            merged.append(nodes)
        return cls(leaves, merged)

    @cached_property
    def populations(self) -> list[NDArray[Any]]:
        """Of each square, from the leaves up."""
        return self._totals(bits.populations(self.leaves))

    @cached_property
    def block_counts(self) -> list[NDArray[Any]]:
        return self._totals(np.minimum(np.arange(len(self.leaves), dtype=np.int64), 1))

    def _totals(self, of_leaves: NDArray[np.int64]) -> list[NDArray[Any]]:
        totals: list[NDArray[Any]] = [of_leaves]
        for nodes in self.levels:
            below = totals[-1]
            if below.dtype != object and below.max() >= 2**60:
                below = below.astype(object)
            nw, ne, sw, se = below.take(nodes).T
            totals.append(nw + ne + sw + se)
        return totals


class Rebuilt:
    """A square with cells that is not in the tables. It has four children, or a block's bytes."""

    __slots__ = ("block_count", "content", "population")

    def __init__(self, content: Any, population: int, block_count: int) -> None:
        self.content, self.population, self.block_count = content, population, block_count


Square: TypeAlias = int | Rebuilt


def rebuilt_leaves(stack: Bits) -> list[Square]:
    counted = zip(stack, bits.populations(stack).tolist(), strict=True)
    return [Rebuilt(block.tobytes(), count, 1) if count else EMPTY for block, count in counted]


class Root(NamedTuple):
    """The square that holds a whole tree. Places are counted from its corner."""

    tables: Tables
    square: Square
    depth: int
    planes: int  # The tables, and any rebuilt leaf, may have fewer.
    rebuilt_bytes: int = 0  # At most.

    @classmethod
    def of(cls, tables: Tables) -> Root:
        top = tables.levels[-1] if tables.levels else tables.leaves
        return cls(tables, len(top) - 1, len(tables.levels), tables.leaves.shape[1])

    def population_of(self, square: Square, level: int) -> int:
        if isinstance(square, Rebuilt):
            return square.population
        return square and self.tables.populations[level].item(square)

    def block_count_of(self, square: Square, level: int) -> int:
        if isinstance(square, Rebuilt):
            return square.block_count
        return square and self.tables.block_counts[level].item(square)

    def _children(self, square: Square, level: int) -> list[Square]:
        """A new list."""
        if isinstance(square, Rebuilt):
            return list(square.content)
        return self.tables.levels[level - 1][square].tolist() if square else [EMPTY] * 4

    def stack(self, leaves: Iterable[Square]) -> Bits:
        table, size = self.tables.leaves, self.planes * _PLANE_BYTES
        blocks = (
            leaf.content if isinstance(leaf, Rebuilt) else table[leaf].tobytes() for leaf in leaves
        )
        joined = bytearray().join([block.ljust(size, b"\0") for block in blocks])
        return np.frombuffer(joined, np.uint32).reshape(-1, self.planes, SIDE)

    # Reading

    def _holds(self, column: int, row: int) -> bool:
        """Whether that block's place lies in the square."""
        return not (column | row) >> self.depth

    def leaf_at(self, column: int, row: int) -> Square:
        square = self.square if self._holds(column, row) else EMPTY
        levels, level = self.tables.levels, self.depth
        while square and level:
            level -= 1
            quarter = (column >> level & 1) + 2 * (row >> level & 1)
            if isinstance(square, Rebuilt):
                square = square.content[quarter]
            else:
                square = levels[level].item(square, quarter)
        return square

    def listed(self) -> list[tuple[int, int, Square]]:
        """Each block's column, row and leaf."""
        found = [(0, 0, self.square)] if self.square else []
        for level in range(self.depth, 0, -1):
            found = [
                (2 * column + i, 2 * row + j, child)
                for column, row, square in found
                for (i, j), child in zip(QUARTERS, self._children(square, level), strict=True)
                if child
            ]
        return found

    def edge(self, axis: int, far: int) -> int:
        """The first or last occupied column or row, by following the squares along that edge."""
        halves = ((0, 2), (1, 3)) if axis == 0 else ((0, 1), (2, 3))
        squares, place = {self.square}, 0
        for level in range(self.depth, 0, -1):
            families = [self._children(square, level) for square in squares]
            for half in (far, 1 - far):
                squares = {children[i] for children in families for i in halves[half]} - {EMPTY}
                if squares:
                    break
            place = 2 * place + half
        return place * SIDE + bits.extent(self.stack(squares), axis)[far]

    # Editing

    def with_leaves(
        self, leaves: Iterable[tuple[tuple[int, int], Square]]
    ) -> tuple[Root, int, int]:
        """Replace blocks anywhere. Also gives how many blocks west and north the corner went."""
        root, west, north = self, 0, 0
        for (column, row), leaf in leaves:
            while leaf and not root._holds(west + column, north + row):
                goes_west, goes_north = west + column < 0, north + row < 0
                west += goes_west << root.depth
                north += goes_north << root.depth
                root = root._doubled(goes_west + 2 * goes_north)
            if root._holds(west + column, north + row):
                root = root._with_leaf(west + column, north + row, leaf)
        return root, west, north

    def _doubled(self, quarter: int) -> Root:
        """One level deeper, with this root as that child."""
        children: list[Square] = [EMPTY] * 4
        children[quarter] = self.square
        return self._replace(
            square=self._joined(children, self.depth),
            depth=self.depth + 1,
            rebuilt_bytes=self.rebuilt_bytes + _REBUILT_BYTES,
        )

    def _joined(self, children: list[Square], level: int) -> Square:
        """The square whose children, of this level, these are."""
        population = sum([self.population_of(child, level) for child in children])
        block_count = sum([self.block_count_of(child, level) for child in children])
        return Rebuilt(children, population, block_count) if population else EMPTY

    def _with_leaf(self, column: int, row: int, leaf: Square) -> Root:
        """Replace a block that it holds."""
        tables, square, depth, planes, rebuilt_bytes = self
        path = []
        for level in range(depth, 0, -1):
            quarter = (column >> level - 1 & 1) + 2 * (row >> level - 1 & 1)
            children = self._children(square, level)
            totals = self.population_of(square, level), self.block_count_of(square, level)
            path.append((children, quarter, totals))
            rebuilt_bytes += 0 if isinstance(square, Rebuilt) else _REBUILT_BYTES
            square = children[quarter]
        rebuilt_bytes += 0 if isinstance(square, Rebuilt) else _REBUILT_BYTES * planes
        more_cells = self.population_of(leaf, 0) - self.population_of(square, 0)
        more_blocks = bool(leaf) - bool(square)
        square = leaf
        for children, quarter, (population, block_count) in reversed(path):
            children[quarter] = square
            population += more_cells
            square = (
                Rebuilt(children, population, block_count + more_blocks) if population else EMPTY
            )
        return Root(tables, square, depth, planes, rebuilt_bytes)

    def cropped(self, box: Box) -> Root:
        """Rebuild the squares that the box's edges cut. The box must lie in the square."""
        # From the top down, find each distinct square and the part of it that is kept.
        cut: list[tuple[Square, Box]] = [(self.square, box)]
        plans = []
        for level in range(self.depth, 0, -1):
            side = SIDE << level - 1
            whole = Box(0, 0, side, side)
            below: dict[tuple[Square, Box], int] = {}
            plan = []
            for square, part in cut:
                children, pending = self._children(square, level), []
                for quarter, (i, j) in enumerate(QUARTERS):
                    child = children[quarter]
                    kept = part.moved(-i * side, -j * side).overlap(whole) if child else None
                    if kept is None:
                        children[quarter] = EMPTY
                    elif kept != whole:
                        pending.append((quarter, below.setdefault((child, kept), len(below))))
                plan.append((children, pending))
            plans.append(plan)
            cut = list(below)
        # Then build them from the bottom up.
        x, y, width, height = np.array([part for _, part in cut], np.int64).reshape(-1, 4).T
        masks = bits.rectangle((x, x + width), (y, y + height))
        made = rebuilt_leaves(self.stack(leaf for leaf, _ in cut) & masks)
        rebuilt_count = len(made) * self.planes + sum(map(len, plans))
        for level, plan in enumerate(reversed(plans)):
            for children, pending in plan:
                for quarter, place in pending:
                    children[quarter] = made[place]
            made = [self._joined(children, level) for children, _ in plan]
        rebuilt_bytes = self.rebuilt_bytes + rebuilt_count * _REBUILT_BYTES
        return self._replace(square=made[0], rebuilt_bytes=rebuilt_bytes)

    def tabled(self) -> Tables:
        """New tables with just the squares under this root, which must be a rebuilt one."""
        tables, levels = self.tables, list[Level]()
        old: list[NDArray[Any]] = [tables.leaves, *tables.levels, *[_ONLY_EMPTY] * self.depth]
        kept = np.zeros(0, np.intp)  # The indices that are in use at a level.
        rebuilt: list[Any] = [self.square]  # In the new table these follow them.
        for level in reversed(range(self.depth)):
            old_count = len(old[level])
            below: dict[Rebuilt, int] = {}
            children = [
                below.setdefault(child, old_count + len(below)) if type(child) is Rebuilt else child
                for square in rebuilt
                for child in square.content
            ]
            nodes = np.array(children, np.int32).reshape(-1, 4)
            nodes = np.concatenate([old[level + 1].take(kept, 0), nodes])
            used = np.zeros(old_count + len(below), bool)
            used[nodes] = True
            levels.append((used.cumsum(dtype=np.int32) - 1).take(nodes))
            kept, rebuilt = np.flatnonzero(used[:old_count]), list(below)
        leaves = bits.with_planes(tables.leaves[kept], self.planes), self.stack(rebuilt)
        return Tables.tidied(np.concatenate(leaves), levels[::-1])
