"""The node store's memory: an array of nodes, and a hash table that keeps them distinct.

A node of level 0 is a leaf, and each level doubles the side. A branch names its four children. A
leaf is followed by its block of cells, if they don't fit in place of the children. Node 0 is empty
space, at every level.

The table has two slots for each node that the array can hold. A slot has a node's number in its
low bits and a fingerprint of its hash in the rest, so that a miss seldom touches a node.
"""

from typing import Annotated, NamedTuple

from lifeplane.jit import I64, U8, U32, U64, Record, Span, inlined, prefetch

EMPTY = 0
UNKNOWN = 1  # In the memo, for what has not been computed.
RESERVED = 4  # Numbers below this are never given to a node.

WORDS_PER_NODE = 4
NODE_BYTES = 8 * WORDS_PER_NODE
SLOTS_PER_NODE = 2
MEMO_FIELDS = 3

# A node's kind. A PAIR has two children, and a GAP is space that a thread took and left unused.
BRANCH, LEAF, PAIR, GAP = range(4)


class Node(Record):
    children: Annotated[Span[U32], 4]  # NW, NE, SW, SE. A leaf has its rows, or its block's hash.
    memo: Annotated[Span[U32], MEMO_FIELDS]  # This and the flags belong to `memo.py`.
    flags: Annotated[Span[U8], 2]
    tag: U8
    kind: U8


class Store(NamedTuple):
    nodes: Span[Node]
    words: Span[U64]  # The same memory, for comparing nodes and for the leaves' blocks.
    table: Span[U32]
    top: Span[I64]  # The first node that no thread has taken.
    number_mask: int  # The bits of a slot that hold a number.
    block_words: int  # 0 if a leaf has no block.
    run: int  # The nodes that a thread takes at a time.


@inlined
def leaf_size(store: Store) -> int:
    """In nodes."""
    return 1 + store.block_words // WORDS_PER_NODE


@inlined
def block_of(store: Store, leaf: int) -> Span[int]:
    return store.words[(leaf + 1) * WORDS_PER_NODE :][: store.block_words]


@inlined
def fetch(store: Store, number: int, block_words: int) -> None:
    """Start to bring a node into the cache, with all of a block of one plane."""
    prefetch(store.nodes, number)
    if block_words:
        prefetch(store.words, number * WORDS_PER_NODE + (block_words >> 1))
        prefetch(store.words, number * WORDS_PER_NODE + block_words)


@inlined
def room_needed(store: Store, size: int, threads: int) -> int:
    """For new nodes of this size in all. A thread may waste a third of a run, and take one more."""
    return size + size // 2 + threads * store.run
