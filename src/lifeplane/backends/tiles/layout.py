"""The tile engine's memory.

A tile is 24×24 cells. With 4 cells of each neighbour it makes a 32×32 window, enough for up to 4
generations a visit. It is stored as that window with the border cleared: for each plane, 32 words,
of which word 8 * j + l is row 4 * l + j.

A round visits the tiles that are awake, reading one buffer and writing the other. A tile whose
window is as it was two rounds ago sleeps: what it would write is there already. That covers
empty space, still lifes and periods 2, 4 and 8. Tile 0 is always empty, and stands for every
missing neighbour.

To record populations, a visit tallies its tile's cells in each generation. A sleeping tile's
tallies stand, just as its cells do, so the totals change only by what the visited tiles gain.
"""

from typing import Annotated, NamedTuple

from lifeplane.backends.seams import Seam
from lifeplane.jit import I64, U8, U32, U64, Record, Span, inlined

WINDOW = 32
BORDER = 4
TILE = WINDOW - 2 * BORDER
INTERIOR = (1 << TILE) - 1 << BORDER

GROUP = 64  # Tiles whose flags fill a cache line.

# Neighbours in reading order, so direction d is opposite to 7 - d.
DX = (-1, 0, 1, -1, 1, -1, 0, 1)
DY = (-1, -1, -1, 0, 0, 1, 1, 1)

# A visit reports three bytes: the lanes that changed anywhere, in the west, and in the east.
_TOP, _BOTTOM, _ANY = 0x02, 0x40, 0x7E
SEEN_FROM = (
    _TOP << 8,
    _TOP,
    _TOP << 16,
    _ANY << 8,
    _ANY << 16,
    _BOTTOM << 8,
    _BOTTOM,
    _BOTTOM << 16,
)

REPORT_BITS = 24  # An entry of a queue is a tile's number above its report.

# Why a kernel returned.
FINISHED, NEEDS_ROOM = range(2)


class Tile(Record):
    neighbours: Annotated[Span[U32], 8]
    x: I64
    y: I64


class Share(Record):
    """One thread's part of a round. It fills a cache line."""

    first: I64  # Its tiles, from a multiple of 8 up to another.
    stop: I64
    visits: I64
    requests: I64  # How many of its tiles want a neighbour that is missing.
    gains: Annotated[Span[I64], BORDER]  # What its tiles have added to each total.


class Control(Record):
    current: I64  # The buffer with the present generation.
    generations: I64  # In each round.
    phase: I64
    writers: I64  # How many shares set flags in the last round.
    must_wake_all: I64  # For two rounds, because the other buffer is stale.
    min_share: I64  # Visits in a round that make a thread worth having.
    used: I64
    added: I64  # Since empty tiles were last freed.
    population: I64  # When the tiles were last saved.
    rounds_done: I64
    visits_done: I64
    is_tallying: I64
    totals: Annotated[Span[I64], 2 * BORDER]  # [buffer, generation]: the sums of the tallies.


class Edges(NamedTuple):
    """The board, in the tiles' own coordinates."""

    left: int
    top: int
    right: int
    bottom: int
    seams: Span[Seam]


class Field(NamedTuple):
    """All the tiles, and how to find them."""

    control: Span[Control]
    tiles: Span[Tile]
    cells: Span[U32]  # [buffer, tile, plane, word]
    planes: int
    slots: Span[U32]  # Open addressing, by position.
    vacant: Span[U64]  # A bit a tile.
    awake: Span[U8]  # [buffer, share, tile]: each share writes only its own flags.
    shares: int
    tallies: Span[U64]  # [buffer, tile]: 16 bits for each generation of the round that wrote it.


@inlined
def cells_start(field: Field, buffer: int, tile: int) -> int:
    return (buffer * len(field.tiles) + tile) * field.planes * WINDOW


@inlined
def flags_start(field: Field, buffer: int, share: int) -> int:
    return (buffer * field.shares + share) * len(field.tiles)


@inlined
def word_of_row(row: int) -> int:
    """Where one of a tile's own rows, from 0 to 23, is stored."""
    return (row & 3) * 8 + (row >> 2) + 1
