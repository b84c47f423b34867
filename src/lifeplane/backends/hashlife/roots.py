"""The node that holds a whole pattern: to and from a quadtree, and with more or less margin."""

from typing import NamedTuple

import numpy as np

from lifeplane.backends.hashlife.nodes import EMPTY
from lifeplane.backends.hashlife.store import NodeStore, Numbers
from lifeplane.storage import Quadtree
from lifeplane.storage.bits import Bits, with_planes

# Small leaves take a byte a cell on their way, which must stay small beside the memory limit.
_BLOCKS_AT_ONCE = 256
MIN_DEPTH = 2


class Root(NamedTuple):
    numbers: Numbers  # One for each layer of cells: HashLife has one, and StreamLife two.
    level: int


def from_quadtree(store: NodeStore, tree: Quadtree, phase: int, layers: int) -> Root:
    """All the cells go into the first layer."""
    leaves, pieces = store.leaves, []
    for start in range(0, len(tree.leaves), _BLOCKS_AT_ONCE):
        blocks = with_planes(tree.leaves[start : start + _BLOCKS_AT_ONCE], leaves.planes)
        numbers = store.intern_leaves(leaves.cut(blocks), phase)
        for _ in range(leaves.depth):
            numbers = store.intern(numbers.reshape(-1, 4))
        pieces.append(numbers)
    numbers = np.concatenate(pieces)
    for nodes in tree.levels:
        numbers = store.intern(numbers[nodes])
    layered = np.array([numbers[-1]] + [EMPTY] * (layers - 1), np.uint32)
    return Root(layered, leaves.depth + tree.depth)


def to_quadtree(store: NodeStore, number: int, level: int, x: int, y: int) -> Quadtree:
    numbers, levels = np.unique([EMPTY, number]), []
    for _ in range(level - store.leaves.depth):
        numbers, places = np.unique(store.children[numbers], return_inverse=True)
        levels.append(places.reshape(-1, 4).astype(np.int32))
    starts = range(0, len(numbers), _BLOCKS_AT_ONCE)
    blocks = [_blocks(store, numbers[start : start + _BLOCKS_AT_ONCE]) for start in starts]
    return Quadtree(np.concatenate(blocks), levels[::-1], x, y, tidy=True)


def _blocks(store: NodeStore, numbers: Numbers) -> Bits:
    for _ in range(store.leaves.depth):
        numbers = store.children[numbers].reshape(-1)
    if not store.leaves.block_words:
        return store.leaves.joined(store.children[numbers])
    rows = store.nodes.view(np.uint32).reshape(len(store.nodes), -1)
    return store.leaves.joined(rows[numbers[:, None] + np.arange(1, store.leaf_size)])


def trimmed(store: NodeStore, root: Root) -> Root:
    """Drop the empty margin, for as long as all the cells are in the centre."""
    children, level = store.children[root.numbers], root.level
    while level > store.leaves.depth + MIN_DEPTH:
        grandchildren = store.children[children]
        inner = grandchildren[..., ::-1].diagonal(axis1=1, axis2=2)
        if np.count_nonzero(grandchildren) > np.count_nonzero(inner):
            break
        children, level = inner, level - 1
    return root if level == root.level else Root(store.intern(children), level)


def padded(store: NodeStore, root: Root, doublings: int) -> Root:
    """Add an empty margin, keeping the centre."""
    children, inner_corner = store.children[root.numbers], np.eye(4, dtype=np.uint32)[::-1]
    for _ in range(doublings):
        larger = children[..., None] * inner_corner
        children = store.intern(larger.reshape(-1, 4)).reshape(-1, 4)
    return Root(store.intern(children), root.level + doublings)
