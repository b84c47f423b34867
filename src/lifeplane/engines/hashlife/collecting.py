"""Garbage collection: mark what is worth keeping, slide it down, and index it again.

Each kernel does a bounded piece of its phase, so that a huge collection can be interrupted. While
marking, the table is the stack of squares to visit; it has to be rebuilt afterwards anyway.
"""

from lifeplane.engines.hashlife.interning import home_slot, next_slot, node_hash
from lifeplane.engines.hashlife.layout import (
    KEPT,
    REUSED,
    UNKNOWN,
    UNMARKED,
    WORDS_A_NODE,
    Node,
    Store,
    leaf_size,
)
from lifeplane.jit import I64, U32, Record, Span, inlined, kernel, prefetch, scratch, shift_right

# What a sweep of the arena is to do.
UNMARK, GATHER_REUSED, NUMBER_KEPT, RELINK, SLIDE, INDEX = range(6)

_INDEXED_AT_ONCE = 128


class Tally(Record):
    waiting: I64  # Marked squares on the stack.
    squares: I64
    nodes: I64


@inlined
def _size(store: Store, node: Node) -> int:
    return 1 if node.height else leaf_size(store)


@inlined
def _keep(store: Store, tally: Tally, number: int) -> None:
    if number > UNKNOWN and store.nodes[number].mark != KEPT:
        store.nodes[number].mark = KEPT
        store.table[tally.waiting] = number
        tally.waiting += 1


@kernel
def mark(store: Store, tallies: Span[Tally], roots: Span[U32], results: bool, most: int) -> None:
    """Keep the roots and what they are made of, and with `results` what those become."""
    tally = tallies[0]
    for index in range(len(roots)):
        _keep(store, tally, roots[index])
    for _ in range(most):
        if not tally.waiting:
            break
        tally.waiting -= 1
        node = store.nodes[store.table[tally.waiting]]
        tally.squares += 1
        tally.nodes += _size(store, node)
        for quarter in range(4 if node.height else 0):
            _keep(store, tally, node.quarters[quarter])
        if results:
            _keep(store, tally, node.future)
            _keep(store, tally, node.partial)


@inlined
def _renumbered(store: Store, number: int) -> int:
    if number <= UNKNOWN:
        return number
    return store.nodes[number].mark if store.nodes[number].mark >= KEPT else UNKNOWN


@inlined
def _index(store: Store, start: int, stop: int) -> int:
    """Enter the squares from `start` up to `stop` in the table; return where the next one lies."""
    entries, number = scratch(_INDEXED_AT_ONCE), start
    while number < stop:
        count = 0
        while number < stop and count < len(entries):
            has = store.nodes[number].quarters
            digest = node_hash(has[0], has[1], has[2], has[3])
            prefetch(store.table, home_slot(store, digest))
            entries[count] = digest << 32 | number
            number, count = number + _size(store, store.nodes[number]), count + 1
        for index in range(count):
            slot = home_slot(store, shift_right(entries[index], 32))
            while store.table[slot]:
                slot = next_slot(store, slot)
            store.table[slot] = entries[index]
    return number


@kernel
def sweep(store: Store, tallies: Span[Tally], task: int, start: int, stop: int) -> int:
    """Do a task to the squares from `start` up to `stop`, and return where the next one lies."""
    if task == INDEX:
        return _index(store, start, stop)
    tally, number = tallies[0], start
    while number < stop:
        node = store.nodes[number]
        size = _size(store, node)
        if task == UNMARK:
            node.mark = UNMARKED
        elif task == GATHER_REUSED:
            if node.mark == REUSED:
                _keep(store, tally, number)
        elif node.mark >= KEPT:
            if task == NUMBER_KEPT:
                node.mark = tally.nodes
                tally.nodes += size
            elif task == RELINK:
                for quarter in range(4 if node.height else 0):
                    node.quarters[quarter] = _renumbered(store, node.quarters[quarter])
                node.future = _renumbered(store, node.future)
                node.partial = _renumbered(store, node.partial)
            else:
                target, node.mark = node.mark * WORDS_A_NODE, UNMARKED
                for word in range(size * WORDS_A_NODE):
                    store.words[target + word] = store.words[number * WORDS_A_NODE + word]
        number += size
    return number
