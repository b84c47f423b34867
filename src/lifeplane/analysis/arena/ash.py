"""Split settled ash into parts that each live on their own, and count them by shape.

The board's envelope must cover a whole period. Cells of it that are more than two apart have no
neighbour in common, so a group with a margin of two needs nothing else. Such groups come in endless
variety, though, and each new one costs a call to Python. So a group is cut again wherever its
envelope falls apart, provided that every piece does the same alone as it did among the others.
"""

from __future__ import annotations

from typing import Annotated

from lifeplane.analysis.arena.board import (
    AFTER_STEP,
    DURING_STEP,
    SoupBoard,
    cells_at,
    list_bands,
    mixed,
)
from lifeplane.analysis.arena.escapees import Escapees, run_alone
from lifeplane.analysis.arena.planes import (
    BAND,
    HEIGHT,
    STRIDE,
    TILE,
    Area,
    erase,
    first_band,
    first_cell,
    isolated,
    longer_side,
    read_row,
    shrunk_to_cells,
    word_index,
)
from lifeplane.analysis.arena.sprites import SPRITE_SIDE, Sprite, same_shape, take
from lifeplane.jit import I64, U32, Record, Span, compiled, inlined, trailing_zeros

ASH_WORDS = 1 << 16

_SMALL_SIDE = 4  # There are too few groups this small for cutting them to pay.


class AshParts(Record):
    """One soup's parts: each is a count of words, its height, and its rows 24 columns at a time."""

    words: Annotated[Span[U32], ASH_WORDS]
    size: I64  # more than there is room for, if some were left out
    piece: Sprite
    envelope: Sprite
    alone: Sprite


@compiled
def split_ash(board: SoupBoard, escapees: Escapees, ash: AshParts) -> bool:
    """Move the board's cells and its ships into `ash`. False if there are too many."""
    ash.size = 0
    for index in range(escapees.count):
        _add_sprite(ash, escapees.ships[index].start)
    bands = list_bands(board.occupied, board.tiles)
    for number in range(len(bands)):
        strip, top = bands[number].strip, first_band(bands[number]) * BAND
        for y in range(top, top + BAND):
            while board.envelope[word_index(strip, y)]:
                x = strip * TILE + trailing_zeros(board.envelope[word_index(strip, y)]) - STRIDE
                _cut_out_group(board, ash, Area(x, y, x + 1, y + 1))
    return ash.size <= ASH_WORDS


@compiled
def _cut_out_group(board: SoupBoard, ash: AshParts, cell: Area) -> None:
    cells = cells_at(board, board.steps)
    group = isolated(board.envelope, cell, 2, HEIGHT)
    size_before = ash.size
    if longer_side(group) <= _SMALL_SIDE or not _cut_out_pieces(board, ash, group):
        ash.size = size_before
        _add_area(ash, cells, group)
        erase(board.envelope, group)
    erase(cells, group)


@compiled
def _cut_out_pieces(board: SoupBoard, ash: AshParts, group: Area) -> bool:
    """False if one of them needs the others, or is too large or slow for that to be tested."""
    while True:
        cell = first_cell(board.envelope, group)
        if not longer_side(cell):
            return True
        piece = isolated(board.envelope, cell, 1, SPRITE_SIDE)
        if longer_side(piece) > SPRITE_SIDE:
            return False
        if not _lives_alone(board, ash, piece):
            return False
        _add_sprite(ash, ash.piece)
        erase(board.envelope, piece)


@compiled
def _lives_alone(board: SoupBoard, ash: AshParts, area: Area) -> bool:
    """Copy out a piece, and see if alone it leaves the same envelope and is back after a step.

    While it keeps within that envelope, each of its cells has the neighbours that it had before.
    """
    cells, piece, alone = cells_at(board, board.steps), ash.piece, ash.alone
    take(piece, cells, shrunk_to_cells(cells, area))
    take(ash.envelope, board.envelope, area)
    return (
        piece.height > 0
        and run_alone(board, DURING_STEP, piece, alone)
        and _coincide(alone, ash.envelope)
        and run_alone(board, AFTER_STEP, piece, alone)
        and _coincide(alone, piece)
    )


@compiled
def _coincide(a: Sprite, b: Sprite) -> bool:
    return a.x == b.x and a.y == b.y and same_shape(a, b)


@compiled
def _add_area(ash: AshParts, cells: Span[U32], area: Area) -> None:
    height, across = area.bottom - area.top, (area.right - area.left + TILE - 1) // TILE
    index = _make_room(ash, height, across)
    if index:
        for x in range(area.left, area.right, TILE):
            for y in range(area.top, area.bottom):
                ash.words[index] = read_row(cells, x, area.right, y)
                index += 1


@compiled
def _add_sprite(ash: AshParts, sprite: Sprite) -> None:
    index = _make_room(ash, sprite.height, 1)
    if index:
        for row in range(sprite.height):
            ash.words[index + row] = sprite.rows[row]


@compiled
def _make_room(ash: AshParts, height: int, across: int) -> int:
    """Begin a part, and return where its rows go; 0 if they don't fit."""
    start = ash.size
    ash.size += 2 + height * across
    if ash.size > ASH_WORDS:
        return 0
    ash.words[start], ash.words[start + 1] = 1 + height * across, height
    return start + 2


_POOL_WORDS = 2 * ASH_WORDS
_MAX_SHAPES = _POOL_WORDS // 2  # A shape takes at least two words.
_SLOTS = 2 * _MAX_SHAPES


class ShapeEntry(Record):
    start: U32  # in the pool
    size: U32
    slot: U32
    first_soup: U32
    count: I64


class ShapeTable(Record):
    """The different shapes seen so far, in a hash table."""

    found: Annotated[Span[ShapeEntry], _MAX_SHAPES]
    slots: Annotated[Span[U32], _SLOTS]  # one more than an index into `found`, or 0
    pool: Annotated[Span[U32], _POOL_WORDS]
    count: I64
    pool_size: I64


@compiled
def forget_shapes(shapes: ShapeTable) -> None:
    for index in range(shapes.count):
        shapes.slots[shapes.found[index].slot] = 0
    shapes.count = shapes.pool_size = 0


@inlined
def has_room_for_a_soup(shapes: ShapeTable) -> bool:
    return shapes.pool_size + ASH_WORDS <= _POOL_WORDS


@compiled
def count_shapes(shapes: ShapeTable, ash: AshParts, soup: int) -> None:
    start = 0
    while start < ash.size:
        end = start + 1 + ash.words[start]
        _count_shape(shapes, ash.words[start + 1 : end], soup)
        start = end


@compiled
def _count_shape(shapes: ShapeTable, words: Span[U32], soup: int) -> None:
    digest = 0
    for index in range(len(words)):
        digest = mixed(digest, words[index])
    slot = digest % _SLOTS
    while shapes.slots[slot]:
        shape = shapes.found[shapes.slots[slot] - 1]
        if _equal(shapes.pool[shape.start : shape.start + shape.size], words):
            shape.count += 1
            return
        slot = (slot + 1) % _SLOTS
    shape = shapes.found[shapes.count]
    shape.start, shape.size, shape.slot = shapes.pool_size, len(words), slot
    shape.first_soup, shape.count = soup, 1
    for index in range(len(words)):
        shapes.pool[shape.start + index] = words[index]
    shapes.pool_size += len(words)
    shapes.count += 1
    shapes.slots[slot] = shapes.count


@inlined
def _equal(a: Span[U32], b: Span[U32]) -> bool:
    differences = len(a) ^ len(b)
    for index in range(min(len(a), len(b))):
        differences |= a[index] ^ b[index]
    return differences == 0
