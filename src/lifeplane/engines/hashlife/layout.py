"""HashLife's memory: one arena of squares, and a hash table that keeps them distinct.

A square of height h has side 32 << h. Height 0 is a leaf: a header, followed by a 32×32 block in
the space of four nodes a plane. Any other square is one node, which names its quarters. Square 0
is empty space, at every height, and a square always lies after its quarters.

A square's future is its centre half, 8 << h generations on: as far as light can't come in from
outside. Its partial future is the same for the fewer generations that its tag stands for.

A slot of the table holds a square's 32-bit hash above its number, so a miss touches no square.
"""

from typing import Annotated, NamedTuple

from lifeplane.jit import I64, U16, U32, U64, Record, Span, inlined

EMPTY = 0
UNKNOWN = 1  # Inside the empty leaf's block, so it is never a square.

NODES_A_PLANE = 4
WORDS_A_NODE = 4
MOST_TAGS = 2**16 - 1

# A square's `mark`. During a collection it then becomes the square's new number.
UNMARKED, REUSED, KEPT = range(3)

# Why a kernel returned.
FINISHED, PAUSED, NEEDS_ROOM = range(3)


class Node(Record):
    quarters: Annotated[Span[U32], 4]  # NW, NE, SW, SE. A leaf keeps its hash in the first.
    future: U32
    partial: U32
    mark: U32
    height: U16
    tag: U16


class Usage(Record):
    top: I64  # The first free node of the arena.
    squares: I64
    most_squares: I64  # Before the table is too full.


class Store(NamedTuple):
    nodes: Span[Node]
    words: Span[U64]  # The same arena, for the leaves' blocks.
    table: Span[U64]
    usage: Span[Usage]
    planes: int


class Frame(Record):
    """The work in hand at one height. Recursion would leave nowhere to pause or collect."""

    square: U32
    full: U32  # Whether its future is wanted, or its partial future.
    count: U32  # Parts: nine overlapping ones, and then four; 0 before any are made.
    done: U32  # How many of them have been replaced by their results.
    parts: Annotated[Span[U32], 9]
    # What a partial future means at this height, in the present step:
    tag: U32
    leaps: U32  # Whether its nine parts go forward in full, or just give their centres.
    lingers: U32  # Whether anything is left for the four parts to do after that.


@inlined
def leaf_size(planes: int) -> int:
    return 1 + NODES_A_PLANE * planes


@inlined
def block_start(leaf: int) -> int:
    return (leaf + 1) * WORDS_A_NODE
