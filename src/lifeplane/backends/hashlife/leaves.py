"""The leaves of the quadtree, and those of a rule with a circuit.

These are 32×32 blocks of bit planes. Four give their centre up to 16 generations on, in registers,
for less than looking up two more levels of smaller nodes would cost.
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.hashlife.nodes import NODE_BYTES
from lifeplane.backends.windows import Recipe, advance_square
from lifeplane.jit import Code, Value, routine
from lifeplane.rules import Circuits
from lifeplane.storage import SIDE
from lifeplane.storage.bits import Bits

_PLANE_BYTES = 4 * SIDE


class Leaves(Protocol):
    """The leaves that suit a rule, and the routine that advances them."""

    planes: int
    depth: int  # The level of a node as large as a quadtree's block.
    block_words: int
    routine: int  # Takes the arguments of `advance_leaves`.
    context: int

    def cut(self, blocks: Bits) -> NDArray[np.uint32]:
        """A row for each leaf of each block, in the order of a walk through the children."""

    def joined(self, leaves: NDArray[np.uint32]) -> Bits:
        """The reverse of `cut`."""


class CircuitLeaves:
    depth = context = 0

    def __init__(self, planes: int, circuits: Circuits) -> None:
        self.planes, self.block_words = planes, planes * _PLANE_BYTES // 8
        self.routine = advance_leaves(Recipe(planes, circuits.in_turn())).address

    def cut(self, blocks: Bits) -> NDArray[np.uint32]:
        return blocks.reshape(len(blocks), -1)

    def joined(self, leaves: NDArray[np.uint32]) -> Bits:
        return leaves.reshape(-1, self.planes, SIDE)


def children_of(code: Code, store: Value, place: Value) -> list[Value]:
    """The addresses of the children of the node whose number is stored at `place`."""
    node = store + code.load(place, 32).resized(64) * NODE_BYTES
    return [store + code.load(node + 4 * i, 32).resized(64) * NODE_BYTES for i in range(4)]


@routine
def advance_leaves(code: Code, recipe: Recipe) -> None:
    """For `count` nodes of four leaves, write the leaves at their centres to `results`."""
    store, nodes, count, results, generations, phase, context = code.arguments(7)
    for index in code.range(0, count):
        blocks = [leaf + NODE_BYTES for leaf in children_of(code, store, nodes + 4 * index)]
        result = results + index * recipe.planes * _PLANE_BYTES
        advance_square(code, recipe, blocks, result, generations, phase, context)
