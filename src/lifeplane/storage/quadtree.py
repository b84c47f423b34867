"""Cells as a quadtree whose equal squares are stored once, so repetition costs nothing.

`leaves` is a stack of blocks. `levels[k]` lists nodes as (NW, NE, SW, SE) indices into the level
below, or into the leaves. Index 0, and only that, is the empty square at every level. The root is
the last entry of the top; its corner is (x, y).

Every operation walks a whole level at a time, over its distinct squares, so it is all NumPy.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.caching import cached_property
from lifeplane.core.geometry import Box, transform_named
from lifeplane.storage import bits
from lifeplane.storage.bits import SIDE, SIDE_LOG, Bits
from lifeplane.storage.blocks import Blocks, group_keys
from lifeplane.storage.limits import (
    MAX_SPAN,
    check_array_size,
    check_block_count,
    check_listable,
    too_large,
)
from lifeplane.storage.rows import distinct_rows

Level = NDArray[np.int32]

QUADRANTS = np.array([(0, 0), (1, 0), (0, 1), (1, 1)])


def depth_for(side: int) -> int:
    """The fewest levels whose root is at least this wide."""
    return max((side - 1).bit_length() - SIDE_LOG, 0)


def fours_below(nodes: Level, fours: NDArray[Any], left: int = 0, top: int = 0) -> Level:
    """Each 2×2 of nodes has 4×4 children. Give the four 2×2s in the 3×3 of those at (left, top)."""
    sixteen = nodes[fours].reshape(-1, 2, 2, 2, 2).swapaxes(2, 3).reshape(-1, 4, 4)
    nine = sixteen[:, top:, left:]
    return np.stack([nine[:, j : j + 2, i : i + 2] for i, j in QUADRANTS], axis=1)


class Quadtree:
    def __init__(
        self, leaves: Bits, levels: Sequence[Level], x: int = 0, y: int = 0, tidy: bool = False
    ) -> None:
        """Unless promised `tidy`, equal squares are merged and empty ones become index 0."""
        if not tidy:
            leaves, levels = _tidied(leaves, levels)
        self.leaves, self.levels, self.x, self.y = leaves, tuple(levels), x, y

    @classmethod
    def of(cls, cells: Blocks | Quadtree) -> Quadtree:
        if isinstance(cells, Quadtree):
            return cells
        blocks = cells.to_blocks()
        leaves = np.concatenate([bits.blank(1, blocks.planes), blocks.bits])
        if not blocks.block_count:
            return cls(leaves, [], blocks.x, blocks.y)
        corner = blocks.keys.min(axis=0)
        keys, levels = blocks.keys - corner, []
        while keys.any():
            parents, places = group_keys(keys >> 1)
            nodes = np.zeros((len(parents) + 1, 4), np.int32)
            nodes[places + 1, (keys & 1) @ [1, 2]] = np.arange(1, len(keys) + 1)
            levels.append(nodes)
            keys = parents
        x, y = blocks.x + int(corner[0]) * SIDE, blocks.y + int(corner[1]) * SIDE
        return cls(leaves, levels, x, y)

    @property
    def planes(self) -> int:
        return int(self.leaves.shape[1])

    @property
    def depth(self) -> int:
        return len(self.levels)

    @property
    def root(self) -> int:
        return len(self.levels[-1] if self.levels else self.leaves) - 1

    @property
    def square(self) -> Box:
        return Box(self.x, self.y, SIDE << self.depth, SIDE << self.depth)

    @property
    def nbytes(self) -> int:
        return self.leaves.nbytes + sum(nodes.nbytes for nodes in self.levels)

    def _total(self, of_leaves: NDArray[np.int64]) -> int:
        totals: NDArray[Any] = of_leaves
        for nodes in self.levels:
            if totals.dtype != object and totals.max() >= 2**60:
                totals = totals.astype(object)
            totals = totals[nodes].sum(axis=1)
        return int(totals[-1])

    @cached_property
    def population(self) -> int:
        return self._total(bits.populations(self.leaves))

    @cached_property
    def block_count(self) -> int:
        return self._total(np.minimum(np.arange(len(self.leaves), dtype=np.int64), 1))

    @cached_property
    def highest_state(self) -> int:
        used = np.array([self.root])
        for nodes in reversed(self.levels):
            used = np.unique(nodes[used])
        return bits.highest_state(self.leaves[used])

    @cached_property
    def bounding_box(self) -> Box | None:
        if not self.root:
            return None
        left, right, top, bottom = (self._edge(axis, far) for axis in (0, 1) for far in (0, 1))
        return Box(self.x + left, self.y + top, right - left + 1, bottom - top + 1)

    def _edge(self, axis: int, far: int) -> int:
        """The first or last occupied column or row, by following the squares along that edge."""
        halves = ([0, 2], [1, 3]) if axis == 0 else ([0, 1], [2, 3])
        squares, place = np.array([self.root]), 0
        for nodes in reversed(self.levels):
            children = nodes[squares]
            half = far if children[:, halves[far]].any() else 1 - far
            squares, place = np.unique(children[:, halves[half]]), 2 * place + half
        return place * SIDE + bits.extent(self.leaves[squares], axis)[far]

    def translate(self, dx: int, dy: int) -> Quadtree:
        return Quadtree(self.leaves, self.levels, self.x + dx, self.y + dy, tidy=True)

    def transform(self, name: str) -> Quadtree:
        transform = transform_named(name)
        order = np.arange(4).reshape(2, 2)
        order = order.T if transform.swap else order
        order = order[:: -1 if transform.negate_y else 1, :: -1 if transform.negate_x else 1]
        levels = [np.ascontiguousarray(nodes[:, order.ravel()]) for nodes in self.levels]
        x, y, _, _ = transform.box(self.square)
        return Quadtree(bits.transformed(self.leaves, transform), levels, x, y, tidy=True)

    def window(self, x: int, y: int, depth: int) -> Quadtree:
        """The cells of the square at (x, y) with side `32 << depth`, under a root that is it."""
        tall = self._raised(max(depth, self.depth))
        dx, dy = x - self.x, y - self.y
        column, row = dx >> tall.depth + SIDE_LOG, dy >> tall.depth + SIDE_LOG
        # A new square overlaps four old ones of its size, at the same offset all along a level.
        overlaps = [(column + i, row + j) == (0, 0) for j in (0, 1) for i in (0, 1)]
        fours = np.array([overlaps], np.int32) * np.int32(tall.root)
        levels: list[Level] = []
        for level in reversed(range(tall.depth)):
            side = SIDE << level
            below = fours_below(tall.levels[level], fours, bool(dx & side), bool(dy & side))
            # Squares that are only touched, not overlapped, would make equal windows look unequal.
            below[..., :, 1] *= dx % side != 0
            below[..., 1, :] *= dy % side != 0
            if level >= depth:
                fours = below[:, 0].reshape(1, 4)
            else:
                fours, places = distinct_rows(below.reshape(-1, 4))
                levels.insert(0, places.reshape(-1, 4))
        nw, ne, sw, se = (tall.leaves[fours[:, quadrant]] for quadrant in range(4))
        return Quadtree(bits.shifted(nw, ne, sw, se, dx % SIDE, dy % SIDE), levels, x, y)

    def _raised(self, depth: int) -> Quadtree:
        """Deeper, with the old root in the north-west corner."""
        above = np.array([[0, 0, 0, 0], [self.root, 0, 0, 0]], np.int32)[: self.root + 1]
        levels = [*self.levels, *[above] * (depth - self.depth)]
        return Quadtree(self.leaves, levels, self.x, self.y, tidy=True)

    def around(self, box: Box) -> Quadtree:
        """A window that covers a box and stays on this tree's grid, so that nothing is recut."""
        grid = SIDE << max(depth_for(max(box.width, box.height)) - 1, 0)
        x, y = box.x - (box.x - self.x) % grid, box.y - (box.y - self.y) % grid
        return self.window(x, y, depth_for(max(box.right - x, box.bottom - y)))

    def combined(self, other: Quadtree, operation: bits.Operation) -> Quadtree:
        """`other` must have the same square."""
        pairs = np.array([[self.root, other.root]], np.int32)
        levels: list[Level] = []
        for ours, theirs in zip(reversed(self.levels), reversed(other.levels), strict=True):
            children = np.stack([ours[pairs[:, 0]], theirs[pairs[:, 1]]], axis=-1)
            pairs, places = distinct_rows(children.reshape(-1, 2))
            levels.insert(0, places.reshape(-1, 4))
        planes = max(self.planes, other.planes)
        leaves = operation.apply(
            bits.with_planes(self.leaves[pairs[:, 0]], planes),
            bits.with_planes(other.leaves[pairs[:, 1]], planes),
        )
        return Quadtree(leaves, levels, self.x, self.y)

    def crop(self, box: Box) -> Quadtree:
        bounds = self.bounding_box
        if bounds is None or (inside := bounds.overlap(box)) is None:
            return Quadtree(self.leaves[:1], [])
        if inside == bounds:
            return self
        near = self.around(inside)
        return near.combined(_filled(inside, near), bits.OPERATIONS["&"])

    def to_blocks(self) -> Blocks:
        bounds = self.bounding_box
        if bounds is None:
            return Blocks.empty(self.planes)
        check_block_count(self.block_count)
        if max(bounds.width, bounds.height) > MAX_SPAN:
            raise too_large("it is more than 2^62 cells across")
        tree = self if self.square.width <= MAX_SPAN else self.around(bounds)
        keys, squares = np.zeros((1, 2), np.int64), np.array([tree.root])
        for nodes in reversed(tree.levels):
            children = nodes[squares]
            parent, quadrant = np.nonzero(children)
            keys, squares = 2 * keys[parent] + QUADRANTS[quadrant], children[parent, quadrant]
        order = np.lexsort(keys.T)
        return Blocks(keys[order], tree.leaves[squares[order]], tree.x, tree.y)

    def state_at(self, x: int, y: int) -> int:
        return int(self.to_array(Box(x, y, 1, 1))[0, 0])

    def to_array(self, box: Box) -> NDArray[np.uint8]:
        check_array_size(box)
        return self.crop(box).to_blocks().to_array(box)

    def coordinates(self, x: int = 0, y: int = 0) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        check_listable(self.population, self.bounding_box, x, y)
        return self.to_blocks().coordinates(x, y)


def _tidied(leaves: Bits, levels: Sequence[Level]) -> tuple[Bits, list[Level]]:
    leaves, places = distinct_rows(leaves if levels else leaves[-1:])
    merged = []
    for level, nodes in enumerate(levels, 1):
        nodes, places = distinct_rows(places[nodes if level < len(levels) else nodes[-1:]])
        merged.append(nodes)
    return leaves, merged


def _filled(box: Box, like: Quadtree) -> Quadtree:
    """A tree on the same square as `like`, with every cell of a box alive."""
    # A square is known by the part of it that the box covers: at most nine kinds at each level.
    parts: dict[Box | None, int] = {box.moved(-like.x, -like.y): 0}
    levels: list[Level] = []
    for level in reversed(range(like.depth)):
        side = SIDE << level
        below: dict[Box | None, int] = {None: 0}
        nodes = [
            below.setdefault(
                part and part.moved(-i * side, -j * side).overlap(Box(0, 0, side, side)), len(below)
            )
            for part in parts
            for j in (0, 1)
            for i in (0, 1)
        ]
        levels.insert(0, np.array(nodes, np.int32).reshape(-1, 4))
        parts = below
    x, y, width, height = np.array([part or (0, 0, 0, 0) for part in parts]).T
    return Quadtree(bits.rectangle((x, x + width), (y, y + height)), levels, like.x, like.y)
