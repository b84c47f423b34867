"""What is known of each node. It is kept in the node, since a lookup has just fetched that.

A node's **result** is its centre half, a quarter of its side in generations on: as far as light
can't come in from outside. Its **partial** result is the same for the fewer generations that its
tag stands for. StreamLife uses the third field, for the node's **lanes**.

Within a stage, threads only read the memo, or only write it for nodes that each has to itself. The
flags are the exception, so they are atomic.
"""

from typing import NamedTuple

from lifeplane.backends.hashlife.nodes import EMPTY, UNKNOWN, Node, Store
from lifeplane.jit import atomic_compare_exchange, atomic_load, atomic_store, inlined

RESULT, PARTIAL, LANES = range(3)
MAX_TAG = 255

QUEUED = 0  # The node is waiting to be evaluated, so it must not be queued again.
REUSED = 1  # Its memo has been of use since the last collection, so the next one should keep it.


class Key(NamedTuple):
    """One entry of a node's memo."""

    field: int
    tag: int  # 0 unless it is a partial result.


@inlined
def recall(store: Store, number: int, key: Key) -> int:
    """The entry, or UNKNOWN. Empty space stays empty for any number of generations."""
    node = store.nodes[number]
    if key.tag and node.tag != key.tag and number != EMPTY:
        return UNKNOWN
    return node.memo[key.field]


@inlined
def remember(node: Node, key: Key, value: int) -> None:
    node.memo[key.field], node.flags[QUEUED] = value, False
    if key.tag:
        node.tag = key.tag


@inlined
def note_reuse(node: Node, is_reused: bool, is_sharing: int) -> None:
    if not is_sharing:
        node.flags[REUSED] |= is_reused  # A test would cost more, since it can't be predicted.
    elif is_reused > atomic_load(node.flags, REUSED):
        # Writing every time would take the cache line away from the other cores.
        atomic_store(node.flags, REUSED, True)


@inlined
def claim(node: Node, is_sharing: int) -> bool:
    """Mark a node as queued. Of all who try, this is true for the first alone."""
    if is_sharing:
        return not atomic_compare_exchange(node.flags, QUEUED, False, True)
    was_queued, node.flags[QUEUED] = node.flags[QUEUED], True
    return not was_queued
