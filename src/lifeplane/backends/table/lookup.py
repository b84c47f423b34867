"""Looking up the next states of marked cells in a rule's table.

Following one link for each neighbour is a long chain of loads. So levels of the diagram are merged
into a few stages, each indexed by several states at once, and the code is made for that grouping.
The marks are first turned into a list, so that the loop over cells has no branch to mispredict.
"""

import operator
from collections.abc import Iterator
from functools import lru_cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.jit import U8, U32, Code, Span, Value, address_of, call, inlined, routine
from lifeplane.rules import Diagram, StateTable
from lifeplane.rules.transition_list import BLOCK, MASK_BYTES, TransitionList

MAX_WORDS = 64  # Of marks, in one call.

_STAGE_LINKS = 2**17  # A stage grows until it would leave the second-level cache.

# Cells looked up before any is stored: some processors hold every load behind earlier stores.
_BATCH = 4

# The cells that each stage asks about.
Stages = tuple[tuple[tuple[int, int], ...], ...]


class TableLookup(NamedTuple):
    routine: int
    links: Span[U32]
    set_bits: Span[U8]  # For each byte, eight entries that begin with the numbers of its set bits.
    corners: int  # All ones if diagonal neighbours matter, and otherwise 0.


def lookup_for(table: StateTable) -> TableLookup:
    if isinstance(table, Diagram):
        (stages, links), blocks = _merge_levels(table), 0
    else:
        assert isinstance(table, TransitionList)
        stages, links, blocks = (
            (table.cells,),
            np.frombuffer(table.blocks, np.uint32),
            table.block_count,
        )
    bits = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
    set_bits = np.argsort(1 - bits, axis=1, kind="stable").astype(np.uint8)
    corners = -any(dx and dy for dx, dy in table.cells)
    return TableLookup(look_up(table.states, stages, blocks).address, links, set_bits, corners)


@lru_cache(maxsize=4)
def _merge_levels(diagram: Diagram) -> tuple[Stages, NDArray[np.uint32]]:
    """A merged node has a link for each combination of its stage's states. The root is first."""
    links, states = np.frombuffer(diagram.links, np.uint32), np.arange(diagram.states)
    stages: list[tuple[tuple[int, int], ...]] = []
    tables: list[NDArray[np.uint32]] = []
    nodes, ranks, cells = np.array([diagram.root], np.uint32), np.zeros(0, int), diagram.cells
    while cells:
        table, depth = nodes, 0
        while not depth or (depth < len(cells) and table.size * len(states) <= _STAGE_LINKS):
            table, depth = links[table[:, None] + states].ravel(), depth + 1
        if tables:
            tables[-1][:] = sum(map(len, tables)) + ranks * len(states) ** depth
        tables.append(table)
        stages.append(cells[:depth])
        if cells := cells[depth:]:
            nodes, ranks = np.unique(table, return_inverse=True)
    return tuple(stages), np.concatenate(tables)


@inlined
def step_marked(
    lookup: TableLookup, source: int, target: int, earlier: int, stride: int, marks: Span[int]
) -> int:
    """Advance cell i, counting from the given addresses, for each bit i of `marks`.

    The marks that remain are of the cells that now differ from `earlier`. Returns how many cells
    were looked up.
    """
    links, set_bits = address_of(lookup.links, 0), address_of(lookup.set_bits, 0)
    first, words = address_of(marks, 0), len(marks)
    return call(lookup.routine, links, set_bits, source, target, earlier, stride, first, words)


@routine
def look_up(code: Code, states: int, stages: Stages, blocks: int) -> None:
    """With `blocks`, the links are those of a `TransitionList`, and its cells are one stage."""
    links, set_bits, source, target, earlier, stride, marks, words = code.arguments(8)
    marked_words = code.scratch(MAX_WORDS)
    places, before = code.scratch(2 * (64 * MAX_WORDS + 8)), code.scratch(64 * MAX_WORDS)

    word_count = code.variable(0)
    for word in code.range(0, words & -8, 8):
        byte = code.load(marks + 8 * word, 64, 8).compare("!=", 0).joined().resized(64)
        code.store(marked_words + word_count.value, code.load(set_bits + 8 * byte, 8, 8) + word)
        word_count.value += byte.popcount()
    for word in code.range(words & -8, words):
        code.store(marked_words + word_count.value, word.resized(8))
        word_count.value += code.load(marks + 8 * word, 64).compare("!=", 0).resized(64)

    def each_marked_word() -> Iterator[Value]:
        for index in code.range(0, word_count.value):
            yield code.load(marked_words + index, 8).resized(64)

    count = code.variable(0)
    for word in each_marked_word():
        code.store(before + 64 * word, code.load(earlier + 64 * word, 8, 64))
        bits = code.load(marks + 8 * word, 64)
        for shift in range(0, 64, 8):
            byte = (bits >> shift) & 255
            numbers = code.load(set_bits + 8 * byte, 8, 8).resized(16) + 64 * word + shift
            code.store(places + 2 * count.value, numbers)
            count.value += byte.popcount()
    # The last batch is filled up with the first cell, which does no harm to repeat.
    code.store(places + 2 * count.value, code.load(places, 16).spread(_BATCH))

    def next_state(place: Value) -> Value:
        if blocks:
            around = [code.load(source + stride * dy + place + dx, 8) for dx, dy in stages[0]]
            return first_match(code, links, blocks, states, around)
        link = code.constant(0)
        for cells in stages:
            number = code.constant(0)
            for dx, dy in cells:
                state = code.load(source + stride * dy + place + dx, 8)
                number = number * states + state.resized(64)
            link = code.load(links + 4 * (link + number), 32).resized(64)
        return link.resized(8)

    for first in code.range(0, count.value, _BATCH):
        batch = [code.load(places + 2 * (first + i), 16).resized(64) for i in range(_BATCH)]
        for place, state in [(place, next_state(place)) for place in batch]:
            code.store(target + place, state)

    for word in each_marked_word():
        old, new = (code.load(cells + 64 * word, 8, 64) for cells in (before, target))
        changed = old.compare("!=", new).joined()
        code.store(marks + 8 * word, changed & code.load(marks + 8 * word, 64))
    code.returns(count.value)


def first_match(code: Code, address: Value, blocks: int, states: int, around: list[Value]) -> Value:
    """Write the code that finds the next state in a `TransitionList`, from its cells' states."""
    masks = [
        (state.resized(64) + place * states) * MASK_BYTES for place, state in enumerate(around)
    ]
    size = len(around) * states * MASK_BYTES + BLOCK
    result = code.variable(0)  # The address of the answer, once it is found.
    for block in code.range(address, address + blocks * size, size):
        with code.when(result.value.compare("==", 0)):
            allowed = (code.load(block + mask, 64, BLOCK // 64) for mask in masks)
            matches = reduce(operator.and_, allowed).joined()
            with code.when(matches.compare("!=", 0)):
                earlier = ((matches - 1) & ~matches).popcount().resized(64)
                result.value = block + (size - BLOCK) + earlier
    return code.load(result.value, 8)
