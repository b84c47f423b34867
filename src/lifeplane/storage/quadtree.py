"""Cells as a quadtree whose equal squares are stored once, so repetition costs nothing.

`squares` has the layout of `leaves` and `levels`. The root is the last entry of the top level; its
corner is (x, y).

Small edits and crops rebuild only the squares that they touch, and share the rest. Every other
operation walks a whole level at a time, over its distinct squares, so it is all NumPy. For those,
rebuilt squares are put into new tables when `leaves` or `levels` is first read.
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
from lifeplane.storage.squares import QUARTERS, Level, Rebuilt, Root, Tables, rebuilt_leaves

QUADRANTS = np.array(QUARTERS)
FEW_BLOCKS = 256  # Up to this, a list of blocks is quicker than a tree for everything.

# Rebuilt squares are tabled once they outweigh the tables and this, so its cost is spread thin.
_MIN_TABLED_BYTES = 2**18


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
        tables = Tables(leaves, levels) if tidy else Tables.tidied(leaves, levels)
        self._place(Root.of(tables), x, y)

    def _place(self, root: Root, x: int, y: int) -> None:
        self._root, self.x, self.y = root, x, y
        self.depth, self.planes = root.depth, root.planes
        # Even shared tables count, since this tree alone would keep them alive.
        self.nbytes = root.tables.nbytes + root.rebuilt_bytes

    @classmethod
    def _under(cls, root: Root, x: int, y: int) -> Quadtree:
        if not root.square:
            return cls(bits.blank(1, root.planes), [], x, y, tidy=True)
        if root.rebuilt_bytes > max(root.tables.nbytes, _MIN_TABLED_BYTES):
            root = Root.of(root.tabled())
        tree = object.__new__(cls)
        tree._place(root, x, y)
        return tree

    def __reduce__(self) -> tuple[Any, ...]:
        return Quadtree, (self.leaves, self.levels, self.x, self.y, True)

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

    def _tabled(self) -> Root:
        root = self._root  # It is read once, since another thread may be replacing it too.
        if isinstance(root.square, Rebuilt):
            root = self._root = Root.of(root.tabled())
        return root

    @property
    def leaves(self) -> Bits:
        return self._tabled().tables.leaves

    @property
    def levels(self) -> tuple[Level, ...]:
        return self._tabled().tables.levels

    @property
    def root(self) -> int:
        return len(self.levels[-1] if self.depth else self.leaves) - 1

    @property
    def square(self) -> Box:
        return Box(self.x, self.y, SIDE << self.depth, SIDE << self.depth)

    @property
    def population(self) -> int:
        root = self._root
        return root.population_of(root.square, root.depth)

    @property
    def block_count(self) -> int:
        root = self._root
        return root.block_count_of(root.square, root.depth)

    @cached_property
    def highest_state(self) -> int:
        if self.planes == 1:
            return int(bool(self._root.square))
        used = np.array([self.root])
        for nodes in reversed(self.levels):
            used = np.unique(nodes[used])
        return bits.highest_state(self.leaves[used])

    @cached_property
    def bounding_box(self) -> Box | None:
        root = self._root
        if not root.square:
            return None
        left, right, top, bottom = (root.edge(axis, far) for axis in (0, 1) for far in (0, 1))
        return Box(self.x + left, self.y + top, right - left + 1, bottom - top + 1)

    def translate(self, dx: int, dy: int) -> Quadtree:
        moved = Quadtree._under(self._root, self.x + dx, self.y + dy)
        if box := vars(self).get("bounding_box"):
            vars(moved)["bounding_box"] = box.moved(dx, dy)
        return moved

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

    def edited(self, few: Blocks, operation: bits.Operation) -> Blocks | Quadtree:
        """As `combined`, but visiting only the places of these blocks, which span at most 2^62."""
        root, x, y = self._root, self.x, self.y
        box = few.bounding_box or Box(x, y, 0, 0)
        if few.planes > root.planes:
            root = root._replace(planes=few.planes)
        left, top = (box.x - x) // SIDE, (box.y - y) // SIDE
        few = few.aligned(x + SIDE * left, y + SIDE * top)
        places = [(left + column, top + row) for column, row in few.keys.tolist()]
        old = root.stack([root.leaf_at(*place) for place in places])
        new = operation.apply(old, bits.with_planes(few.bits, root.planes))
        if not operation.a_alone:
            return Blocks.assemble(few.keys, new, few.x, few.y)
        if old.tobytes() == new.tobytes():
            return self
        root, west, north = root.with_leaves(zip(places, rebuilt_leaves(new), strict=True))
        tree = Quadtree._under(root, x - SIDE * west, y - SIDE * north)
        # Pass on what is known to hold still, since finding it again would visit many squares.
        bounds, highest = map(vars(self).get, ("bounding_box", "highest_state"))
        if bounds and operation == bits.OPERATIONS["|"]:
            vars(tree)["bounding_box"] = bounds.union(box)
        elif bounds and bounds.encloses(box.grown(1)):
            vars(tree)["bounding_box"] = bounds
        if highest and root.planes > 1:
            written = bits.highest_state(new)
            if written >= highest or bits.highest_state(old) < highest:
                vars(tree)["highest_state"] = max(highest, written)
        return tree

    def crop(self, box: Box) -> Blocks | Quadtree:
        """A small part comes as blocks, so that it doesn't keep the whole tree's tables alive."""
        bounds = self.bounding_box
        if bounds is None or (inside := bounds.overlap(box)) is None:
            return Blocks.empty(self.planes)
        if inside == bounds:
            return self
        inside = inside.moved(-self.x, -self.y)
        root = self._root.cropped(inside)
        is_narrow = max(inside.width, inside.height) <= MAX_SPAN
        if not is_narrow or root.block_count_of(root.square, root.depth) > FEW_BLOCKS:
            return Quadtree._under(root, self.x, self.y)
        left, top, found = inside.x // SIDE, inside.y // SIDE, root.listed()
        keys = np.array([(column - left, row - top) for column, row, _ in found], np.int64)
        stack = root.stack(leaf for _, _, leaf in found)
        corner = self.x + SIDE * left, self.y + SIDE * top
        return Blocks.assemble(keys.reshape(-1, 2), stack, *corner)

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
        (column, dx), (row, dy) = divmod(x - self.x, SIDE), divmod(y - self.y, SIDE)
        root = self._root
        words = root.stack([root.leaf_at(column, row)])[0, :, dy].tolist()
        return sum((word >> dx & 1) << plane for plane, word in enumerate(words))

    def to_array(self, box: Box) -> NDArray[np.uint8]:
        check_array_size(box)
        return self.crop(box).to_blocks().to_array(box)

    def coordinates(self, x: int = 0, y: int = 0) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        check_listable(self.population, self.bounding_box, x, y)
        return self.to_blocks().coordinates(x, y)
