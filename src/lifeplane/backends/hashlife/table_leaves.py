"""Leaves of 4×4 cells for rule tables: a byte a cell, with a row in each of the node's children.

A table costs a lookup for every cell, so the smaller the nodes that are shared, the better. Four
leaves are 64 cells, which is one word of marks, and give their centre up to two generations on.
"""

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.hashlife.leaves import children_of
from lifeplane.backends.table.lookup import MAX_WORDS, lookup_for
from lifeplane.jit import Code, Value, routine
from lifeplane.rules import StateTable
from lifeplane.storage import SIDE
from lifeplane.storage.bits import Bits, to_states

# A block's axes are three halvings and a row, then three halvings and a column.
_BLOCK_SHAPE, _LEAVES_SHAPE = (-1, 2, 2, 2, 4, 2, 2, 2, 4), (-1, 2, 2, 2, 2, 2, 2, 4, 4)
_BY_CHILDREN = (0, 1, 5, 2, 6, 3, 7, 4, 8)

_INNER_SIX, _INNER_FOUR = 0x007E_7E7E_7E7E_7E00, 0x0000_3C3C_3C3C_0000


class TableLeaves:
    depth, block_words = 3, 0

    def __init__(self, planes: int, table: StateTable) -> None:
        self.planes, self._lookup = planes, lookup_for(table)
        look_up, links, set_bits, corners = self._lookup
        tables = (np.asarray(table).ctypes.data for table in (links, set_bits))
        self._context = np.array([look_up, *tables, corners], np.int64)
        self.routine, self.context = advance_table_leaves().address, self._context.ctypes.data

    def cut(self, blocks: Bits) -> NDArray[np.uint32]:
        cells = to_states(blocks).reshape(_BLOCK_SHAPE).transpose(_BY_CHILDREN)
        return cells.reshape(-1, 16).view(np.uint32)

    def joined(self, leaves: NDArray[np.uint32]) -> Bits:
        cells = leaves.view(np.uint8).reshape(_LEAVES_SHAPE).transpose(np.argsort(_BY_CHILDREN))
        cells = cells.reshape(-1, SIDE * SIDE)
        planes = [np.packbits(cells & 1 << plane, 1, "little") for plane in range(self.planes)]
        return np.stack(planes, axis=1).view("<u4").astype(np.uint32, copy=False)


@routine
def advance_table_leaves(code: Code) -> None:
    """For `count` nodes of four leaves, write the leaves at their centres to `results`."""
    store, nodes, count, results, generations, _, context = code.arguments(7)
    for start in code.range(0, count, MAX_WORDS):
        some = (count - start).compare("<", MAX_WORDS).choose(count - start, MAX_WORDS)
        _advance(code, store, nodes + 4 * start, some, results + 16 * start, generations, context)


def _advance(
    code: Code,
    store: Value,
    nodes: Value,
    count: Value,
    results: Value,
    generations: Value,
    context: Value,
) -> None:
    look_up, links, set_bits, corners = (code.load(context + 8 * i, 64) for i in range(4))
    first, second = code.scratch(64 * MAX_WORDS), code.scratch(64 * MAX_WORDS)
    marks = code.scratch(8 * MAX_WORDS)

    for index in code.range(0, count):
        cells = _gather(code, children_of(code, store, nodes + 4 * index))
        code.store(first + 64 * index, cells)
        code.store(second + 64 * index, cells)
        code.store(marks + 8 * index, cells.compare("!=", 0).joined())

    # Only a cell beside a change is looked up; every other one is right in both copies.
    for done, (old, new, inside) in enumerate(
        [(first, second, _INNER_SIX), (second, first, _INNER_FOUR)]
    ):
        with code.when(generations.compare(">", done)):
            for index in code.range(0, count):
                changed = code.load(marks + 8 * index, 64)
                upright = changed | changed << 8 | changed >> 8
                beside = changed | upright & corners
                code.store(marks + 8 * index, (upright | beside << 1 | beside >> 1) & inside)
            code.call(look_up, links, set_bits, old, new, old, 8, marks, count)

    last = generations.compare("==", 1).choose(second, first)
    centre = [8 * y + x for y in range(2, 6) for x in range(2, 6)]
    for index in code.range(0, count):
        code.store(results + 16 * index, code.load(last + 64 * index, 8, 64).shuffle(centre))


def _gather(code: Code, leaves: list[Value]) -> Value:
    nw, ne, sw, se = (code.load(leaf, 32, 4) for leaf in leaves)
    side_by_side = [0, 4, 1, 5, 2, 6, 3, 7]
    upper, lower = nw.shuffle(side_by_side, ne), sw.shuffle(side_by_side, se)
    return upper.shuffle(range(16), lower).regrouped(8)
