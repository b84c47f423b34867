"""Search a quadtree for shapes, and mark their copies, without ever expanding it.

Each shape lies in a frame. A copy belongs to the square of the tree that holds its frame's top-left
corner. If squares are at least as wide as frames, the copy lies within a *four*: that square and
those to its right and below. So only the distinct fours are searched.

Each cell is given a *signature*: its state, and which of its neighbours live. A shape has an
isolated copy just where all of its cells are present with their own signatures.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.errors import LimitError
from lifeplane.periodic.orbits import (
    ROW,
    SQUARE,
    SQUARE_BITS,
    Integers,
    Points,
    pack,
    positions,
    unpack,
)
from lifeplane.storage import SIDE, Blocks, Cells, Quadtree, bits
from lifeplane.storage.blocks import group_keys
from lifeplane.storage.quadtree import QUADRANTS, depth_for, fours_below
from lifeplane.storage.rows import distinct_rows

MAX_MATCHES = 5_000_000
MAX_MARKED_CELLS = 50_000_000
MAX_BLOCKS_IN_A_FOUR = 1 << 20

_BLOCKS_AT_ONCE = 2048
_STATE_SHIFT = len(SQUARE)
_LOOKUPS_AT_ONCE = 1 << 16

States = NDArray[np.uint8]


class Shape(NamedTuple):
    """Cells in a frame, of which those in state 0 must be dead.

    On a triangular grid, the x + y of the frame's corner must have this `parity`.
    """

    points: Points
    states: States
    parity: int | None


class Search:
    """The copies of some shapes whose frames are at most `side` across.

    If they must be `isolated`, each frame has a cell to spare all round the shape.
    """

    def __init__(self, cells: Cells, shapes: Sequence[Shape], side: int, isolated: bool) -> None:
        tree, self._height = Quadtree.of(cells), depth_for(side)
        if tree.depth < self._height:
            tree = tree.window(tree.x, tree.y, self._height)
        self._tree, self._square = tree, SIDE << self._height
        # A frame may start outside the root, so the root takes each place in a four.
        self._fours, self._top = distinct_rows(tree.root * np.eye(4, dtype=np.int32))
        self._descents = []  # From the top down: the four fours that start in each one's square.
        for nodes in reversed(tree.levels[self._height :]):
            self._fours, children = distinct_rows(fours_below(nodes, self._fours).reshape(-1, 4))
            self._descents.append(children.reshape(-1, 4))
        self._found = self._search(shapes, side, isolated)

    def copies(self) -> Iterator[tuple[int, int, int]]:
        """The corner of each copy's frame, and the index of its shape."""
        tree, square = self._tree, self._square
        counts = [np.bincount(self._found[:, 0], minlength=len(self._fours))]
        for children in reversed(self._descents):
            counts.append(np.minimum(counts[-1][children].sum(axis=1), MAX_MATCHES + 1))
        _check_matches(counts.pop()[self._top].sum())

        chosen, keys = self._top, -QUADRANTS.astype(np.int64 if tree.depth < 60 else object)
        for children in self._descents:
            parent, quadrant = np.nonzero(counts.pop()[children[chosen]])
            chosen = children[chosen[parent], quadrant]
            keys = 2 * keys[parent] + QUADRANTS[quadrant]
        within: dict[int, list[list[int]]] = {}
        for four, *copy in self._found.tolist():
            within.setdefault(four, []).append(copy)
        for four, (column, row) in zip(chosen.tolist(), keys.tolist(), strict=True):
            for x, y, shape in within.get(four, ()):
                yield tree.x + column * square + x, tree.y + row * square + y, shape

    def marks(self, stamps: Sequence[tuple[Points, States]]) -> tuple[Points, States]:
        """Each shape's stamp in the frame of each of its copies, one four below another."""
        four, x, y, shape = self._found.T
        sizes = np.array([len(points) for points, _ in stamps])
        if sizes[shape].sum() > MAX_MARKED_CELLS:
            raise LimitError(
                f"the copies that are in different surroundings have over {MAX_MARKED_CELLS:,} "
                "cells, which is the limit; crop the pattern to a smaller box first"
            )
        corners = (2 * self._square * four + y) * ROW + x
        order = np.argsort(shape, kind="stable")
        each = np.split(corners[order], np.bincount(shape, minlength=len(stamps)).cumsum()[:-1])
        pairs = list(zip(each, stamps, strict=True))
        return (
            np.concatenate([(at[:, None] + points).ravel() for at, (points, _) in pairs]),
            np.concatenate([np.tile(states, len(at)) for at, (_, states) in pairs]),
        )

    def layers(self, points: Points, states: States) -> Iterator[Quadtree]:
        """Some `marks` in every place that their fours have: a tree for each square of a four."""
        blocks = Blocks.from_coordinates(unpack(points), states)
        leaves = np.concatenate([bits.blank(1, blocks.planes), blocks.bits])
        keys, lower = blocks.keys, []
        for _ in range(self._height):
            parents, places = group_keys(keys >> 1)
            lower.append(np.zeros((len(parents) + 1, 4), np.int32))
            lower[-1][places + 1, (keys & 1) @ [1, 2]] = np.arange(1, len(keys) + 1)
            keys = parents
        squares = np.zeros((2 * len(self._fours), 2), np.int32)
        squares[keys[:, 1], keys[:, 0]] = np.arange(1, len(keys) + 1)
        lowest, *upper = *reversed(self._descents), self._top[None, ::-1]
        x, y, width, _ = self._tree.square
        for column, row in QUADRANTS.tolist():
            if (of_fours := squares[row::2, column]).any():
                corner = x - width + column * self._square, y - width + row * self._square
                yield Quadtree(leaves, [*lower, of_fours[lowest], *upper], *corner)

    def _search(self, shapes: Sequence[Shape], side: int, isolated: bool) -> Integers:
        """A row of (four, x, y, shape) for each copy that belongs to a four's first square."""
        signed = [_Signed.of(points, states, isolated) for points, states, _ in shapes]
        square, odd = self._square, (self._tree.x + self._tree.y) % 2
        found, total = [np.zeros((0, 4), np.int64)], 0
        at_once = max(_BLOCKS_AT_ONCE >> 2 * self._height, 1)
        for first in range(0, len(self._fours), at_once):
            points, states = self._spread_out(self._fours[first : first + at_once], square + side)
            if not len(points):
                continue
            haystack = _Haystack(_Signed.of(points, states, isolated))
            for index, shape in enumerate(shapes):
                if not len(moves := haystack.copies_of(signed[index])):
                    continue
                x, y = unpack(moves).T
                four, y = np.divmod(y, 4 * square)
                belongs = (x >= 0) & (x < square) & (y < square)
                if shape.parity is not None:
                    belongs &= (x + y + odd) % 2 == shape.parity
                found.append(np.stack([first + four, x, y, np.full_like(x, index)], 1)[belongs])
                total += len(found[-1])
            _check_matches(total)
        return np.concatenate(found)

    def _spread_out(self, fours: NDArray[Any], span: int) -> tuple[Points, States]:
        """The first `span` rows and columns of each four, one below another with gaps between."""
        keys = np.stack([np.zeros(len(fours), np.int64), 2 * np.arange(len(fours))], axis=1)
        children, squares = fours, fours[:, 0]
        for level in range(self._height, -1, -1):
            parent, quadrant = np.nonzero(children)
            if len(parent) > MAX_BLOCKS_IN_A_FOUR:
                raise LimitError(
                    f"what is sought is so wide that over {MAX_BLOCKS_IN_A_FOUR:,} squares of "
                    f"{SIDE}×{SIDE} would be searched at once, the limit; seek a part of it"
                )
            keys, squares = 2 * keys[parent] + QUADRANTS[quadrant], children[parent, quadrant]
            children = self._tree.levels[level - 1][squares] if level else children
        corners = keys * SIDE
        room = np.clip(span - corners % (4 * self._square), 0, SIDE)
        start = np.zeros(len(room), np.int64)
        within = bits.rectangle((start, room[:, 0]), (start, room[:, 1]))
        states = bits.to_states(self._tree.leaves[squares] & within)
        block, row, column = np.nonzero(states)
        return pack(corners)[block] + row * ROW + column, states[block, row, column]


def _check_matches(count: int) -> None:
    if count > MAX_MATCHES:
        raise LimitError(
            f"there are more than {MAX_MATCHES:,} matches, which is the limit; "
            "crop the pattern to a smaller box first"
        )


class _Signed(NamedTuple):
    """Sorted points and their signatures."""

    points: Points
    signatures: Integers

    @classmethod
    def of(cls, points: Points, states: States, with_neighbours: bool) -> _Signed:
        order = np.argsort(points, kind="stable")
        points, signatures = points[order], states[order].astype(np.int64) << _STATE_SHIFT
        # A cell is its neighbour's neighbour, so half of the directions are enough.
        for place in range(len(SQUARE) // 2 if with_neighbours else 0):
            found = positions(points, points + SQUARE[place])
            signatures[found >= 0] |= SQUARE_BITS[place]
            signatures[found[found >= 0]] |= SQUARE_BITS[-1 - place]
        return cls(points, signatures)


class _Haystack:
    """Some points, at least one, indexed by signature."""

    def __init__(self, cells: _Signed) -> None:
        self._points = cells.points
        self._order = np.argsort(cells.signatures, kind="stable")
        self._ordered = cells.signatures[self._order]
        # A dead cell has the position -1, which picks this last signature.
        self._signatures = np.append(cells.signatures, 0)

    def copies_of(self, shape: _Signed) -> Points:
        """How far the shape must move to land on each of its copies."""
        points = self._points
        starts = np.searchsorted(self._ordered, shape.signatures)
        ends = np.searchsorted(self._ordered, shape.signatures, "right")
        by_rarity = np.argsort(np.where(shape.signatures, ends - starts, len(points) + 1))
        rarest = by_rarity[0]
        moves: Points = points[self._order[starts[rarest] : ends[rarest]]] - shape.points[rarest]
        checked = 1
        while len(moves) and checked < len(by_rarity):
            some = by_rarity[checked : checked + _LOOKUPS_AT_ONCE // len(moves) + 1]
            found = self._signatures[positions(points, moves[:, None] + shape.points[some])]
            moves = moves[(found == shape.signatures[some]).all(axis=1)]
            checked += len(some)
        return moves
