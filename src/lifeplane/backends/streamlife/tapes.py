"""Whether a rule has Life's glider, and whether a pattern is mostly tapes that pass each other."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.streamlife.windows import AXES, DX, DY, PERIOD
from lifeplane.rules import Circuits, Rule
from lifeplane.rules.families.lifelike import LIFE_TABLE, LifelikeRule
from lifeplane.storage import SIDE, Cells, Quadtree

Rows = NDArray[Any]  # Along the last axis, with a bit for each cell.

_GLIDER = ((0, 1, 0), (0, 0, 1), (1, 1, 1))

# A tape's blocks hold a ship or two each, and its box is almost empty.
_MIN_BLOCKS, _MAX_BLOCKS = 256, 2**40
_MAX_BLOCK_POPULATION, _MIN_BOX_PER_BLOCK = 24, 2**15
# HashLife must redo each node that holds both streams, in a time that goes with its side. That
# outweighs a machine's other work if the run and their number are these multiples of the side.
_MIN_PASSING_TIME, _MIN_PASSING = 32, 0.1
_MIN_SHARE = 0.1  # Of the blocks, which hold ships that fly one way.
# A regular stream repeats itself, which suits HashLife. A tape has many distinct nodes this large.
_TAPE_DEPTH, _MIN_DISTINCT = 3, 24
_SAMPLE, _COMMON_BLOCKS = 128, 1024  # Blocks for a first look, and for a closer one.


def _moved(rows: Rows, dx: int, dy: int) -> Rows:
    return np.roll(rows << dx if dx >= 0 else rows >> -dx, dy, axis=-1)


def _directions(rule: Rule, rows: Rows) -> NDArray[np.bool_]:
    """For each direction, which of these squares, alone in space, are ships that fly that way."""
    assert isinstance(rule.transition, Circuits)
    (circuit,) = rule.transition.in_turn()
    later = start = np.pad(rows.astype(np.uint64) << PERIOD, [(0, 0), (PERIOD, PERIOD)])

    def neighbours(dx: int, dy: int, _plane: int) -> Rows:
        return _moved(later, -dx, -dy)

    for _ in range(PERIOD):
        (later,) = circuit.evaluate(neighbours)
    return np.array([(later == _moved(start, *by)).all(axis=1) for by in zip(DX, DY, strict=True)])


@lru_cache(maxsize=64)
def has_gliders(rule: Rule) -> bool:
    """Whether the rule has two states and a dead background, and the glider flies all four ways."""
    if rule.states != 2 or rule.background(1) or not isinstance(rule.transition, Circuits):
        return False
    if isinstance(rule, LifelikeRule) and rule.table == LIFE_TABLE:
        return True
    gliders = np.array([np.rot90(_GLIDER, turns) @ (1, 2, 4) for turns in range(4)])
    return bool(_directions(rule, gliders)[[0, 5, 4, 1], range(4)].all())


def is_mostly_tape(rule: Rule, cells: Cells, generations: int) -> bool:
    blocks, box = cells.block_count, cells.bounding_box
    if (
        box is None
        or not _MIN_BLOCKS <= blocks <= _MAX_BLOCKS
        or generations < _MIN_PASSING_TIME * 2 * SIDE
        or cells.population > _MAX_BLOCK_POPULATION * blocks
        or max(box.width, box.height) ** 2 < _MIN_BOX_PER_BLOCK * blocks
    ):
        return False
    tree = Quadtree.of(cells)
    if tree.depth < _TAPE_DEPTH or len(tree.levels[_TAPE_DEPTH - 1]) < _MIN_DISTINCT:
        return False
    counts = _counts(tree)
    sample = np.searchsorted(np.cumsum(counts[0]), (np.arange(_SAMPLE) + 0.5) * blocks / _SAMPLE)
    shares = _directions(rule, tree.leaves[sample, 0]).mean(axis=1)
    return bool(shares.max() >= _MIN_SHARE)


def has_passing_tapes(rule: Rule, tree: Quadtree, generations: int) -> bool:
    counts = _counts(tree)
    common = np.argsort(counts[0])[-_COMMON_BLOCKS:]
    flying: NDArray[Any] = np.zeros((len(tree.leaves), 2 * AXES), bool)
    flying[common] = _directions(rule, tree.leaves[common, 0]).T
    flying[0] = False  # Empty space goes every way.
    for depth, nodes in enumerate(tree.levels, 1):
        flying, side = np.logical_or.reduce(flying[nodes], axis=1), SIDE << depth
        passing = (counts[depth] @ (flying[:, :AXES] & flying[:, AXES:])).max()
        if generations >= _MIN_PASSING_TIME * side and passing >= _MIN_PASSING * side:
            return True
    return False


def _counts(tree: Quadtree) -> list[NDArray[np.float64]]:
    """From the leaves up: in how many places each distinct node stands, but for the empty one."""
    counts = [np.array([0.0, 1.0])]
    for nodes, below in zip(tree.levels[::-1], (tree.leaves, *tree.levels)[-2::-1], strict=True):
        counts.insert(0, np.bincount(nodes.ravel(), np.repeat(counts[0], 4), len(below)))
        counts[0][0] = 0
    return counts
