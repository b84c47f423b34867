"""Garbage collection: mark what is worth keeping, slide it down, and index it again.

Each kernel does a bounded piece of its phase, so that a huge collection can be interrupted. The
marks are a bit for each node's worth of memory, so a node's new number is the count of the marks
before it. While marking, the table is the stack of nodes to visit: it must be rebuilt anyway.
"""

from typing import NamedTuple

from lifeplane.backends.hashlife.lookup import hashed, next_slot
from lifeplane.backends.hashlife.memo import PARTIAL, REUSED
from lifeplane.backends.hashlife.nodes import (
    GAP,
    LEAF,
    MEMO_FIELDS,
    RESERVED,
    UNKNOWN,
    WORDS_PER_NODE,
    Node,
    Store,
    leaf_size,
)
from lifeplane.jit import (
    I64,
    U32,
    U64,
    Record,
    Span,
    atomic_compare_exchange,
    inlined,
    kernel,
    popcount,
    prefetch,
    scratch,
)

# What a sweep is to do.
MARK_REUSED, COMPACT, FORGET_PARTIAL_RESULTS = range(3)

_CHILD_COUNTS = (4, 0, 2, 0)  # By kind.
_INDEXED_AT_ONCE = 128


class Tally(Record):
    waiting: I64  # Marked nodes on the stack.
    size: I64  # Of those that have been visited, in nodes.


class Marks(NamedTuple):
    bits: Span[U64]
    before: Span[U32]  # How many bits are set before each word, once marking is over.
    tally: Span[Tally]


@inlined
def _size(store: Store, node: Node) -> int:
    return leaf_size(store) if node.kind == LEAF else 1


@inlined
def _is_marked(marks: Marks, number: int) -> int:
    return (marks.bits[number >> 6] >> (number & 63)) & 1


@inlined
def _set_mark(marks: Marks, number: int) -> None:
    marks.bits[number >> 6] |= 1 << (number & 63)


@inlined
def _keep(store: Store, marks: Marks, number: int) -> None:
    if number >= RESERVED and not _is_marked(marks, number):
        _set_mark(marks, number)
        store.table[marks.tally[0].waiting] = number
        marks.tally[0].waiting += 1
        prefetch(store.nodes, number)


@kernel
def mark(store: Store, marks: Marks, roots: Span[U32], with_memo: bool, max_nodes: int) -> None:
    """Keep the roots and what they are made of, and if asked, what the memo has for those."""
    tally = marks.tally[0]
    for index in range(len(roots)):
        _keep(store, marks, roots[index])
    for _ in range(max_nodes):
        if not tally.waiting:
            break
        tally.waiting -= 1
        number = store.table[tally.waiting]
        node = store.nodes[number]
        tally.size += _size(store, node)
        for offset in range(1, _size(store, node)):
            _set_mark(marks, number + offset)
        for child in range(_CHILD_COUNTS[node.kind]):
            _keep(store, marks, node.children[child])
        for field in range(MEMO_FIELDS if with_memo else 0):
            _keep(store, marks, node.memo[field])


@inlined
def _renumbered(marks: Marks, number: int) -> int:
    if not _is_marked(marks, number):
        return UNKNOWN
    earlier = marks.bits[number >> 6] & ~(-1 << (number & 63))
    return marks.before[number >> 6] + popcount(earlier)


@kernel
def count_marks(marks: Marks, roots: Span[U32]) -> int:
    """Fill in `marks.before`, renumber the roots, and return the total."""
    total = 0
    for word in range(len(marks.bits)):
        marks.before[word] = total
        total += popcount(marks.bits[word])
    for index in range(len(roots)):
        roots[index] = _renumbered(marks, roots[index])
    return total


@inlined
def _compact(store: Store, marks: Marks, number: int, size: int) -> None:
    node = store.nodes[number]
    for child in range(_CHILD_COUNTS[node.kind]):
        node.children[child] = _renumbered(marks, node.children[child])
    for field in range(MEMO_FIELDS):
        node.memo[field] = _renumbered(marks, node.memo[field])
    node.flags[REUSED] = False
    source, target = number * WORDS_PER_NODE, _renumbered(marks, number) * WORDS_PER_NODE
    for word in range(size * WORDS_PER_NODE):
        store.words[target + word] = store.words[source + word]


@kernel
def sweep(store: Store, marks: Marks, task: int, number: int, stop: int) -> int:
    """Do a task to the nodes from `number` up to `stop`, and return where the next one lies."""
    while number < stop:
        node = store.nodes[number]
        size = _size(store, node)
        if task == FORGET_PARTIAL_RESULTS:
            node.memo[PARTIAL] = UNKNOWN
        elif task == MARK_REUSED:
            if node.kind != GAP and node.flags[REUSED]:
                _keep(store, marks, number)
        elif _is_marked(marks, number):
            _compact(store, marks, number, size)
        number += size
    return number


@inlined
def _takes_slot(store: Store, slot: int, entry: int, is_sharing: bool) -> bool:
    if is_sharing:
        return not atomic_compare_exchange(store.table, slot, 0, entry)
    if store.table[slot]:
        return False
    store.table[slot] = entry
    return True


@kernel
def index(store: Store, number: int, stop: int, is_sharing: bool) -> int:
    """Enter the nodes from `number` up to `stop` in the table; return where the next one lies."""
    slots, entries = scratch(_INDEXED_AT_ONCE), scratch(_INDEXED_AT_ONCE)
    while number < stop:
        count = 0
        while number < stop and count < len(entries):
            node, words = store.nodes[number], store.words[number * WORDS_PER_NODE :]
            slot, fingerprint = hashed(store, words[0], words[1])
            prefetch(store.table, slot)
            slots[count], entries[count] = slot, fingerprint | number
            count += node.kind != GAP
            number += 1
            if node.kind == LEAF:
                number += leaf_size(store) - 1
        for each in range(count):
            slot = slots[each]
            while not _takes_slot(store, slot, entries[each], is_sharing):
                slot = next_slot(store, slot)
    return number
