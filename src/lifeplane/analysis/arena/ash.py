"""Split settled ash into parts that each live on their own, and count them by shape.

The board's envelope must cover a whole period. It falls into connected pieces, and these are the
parts if each does the same alone as it did among the others. A piece that doesn't is kept with its
whole group: cells more than two apart have no neighbour in common, so a group with a margin of two
needs nothing else. Groups come in endless variety, and each new shape costs a call to Python.
"""

from __future__ import annotations

from typing import Annotated

from lifeplane.analysis.arena.board import (
    AFTER_STEP,
    BEFORE_STEP,
    DURING_STEP,
    SoupBoard,
    cells_at,
    cover,
    mixed,
)
from lifeplane.analysis.arena.escapees import Escapees, run_alone
from lifeplane.analysis.arena.pieces import SEED_COLUMN, WINDOW
from lifeplane.analysis.arena.planes import (
    BAND,
    HEIGHT,
    STRIDE,
    TILE,
    Area,
    band_index,
    copy_tile,
    erase,
    first_band,
    isolated,
    read_row,
    strip_and_bit,
    tile_bands,
    word_index,
)
from lifeplane.analysis.arena.sprites import Sprite, same_shape
from lifeplane.jit import (
    I64,
    U32,
    Record,
    Span,
    address_of,
    call,
    compiled,
    inlined,
    popcount,
    trailing_zeros,
)

ASH_WORDS = 1 << 16

_PIECES_REMEMBERED = 1024
_BORDER = 1 | 1 << (WINDOW - 1)


class AshParts(Record):
    """One soup's parts: each is a count of words, its height, and its rows 24 columns at a time."""

    words: Annotated[Span[U32], ASH_WORDS]
    size: I64  # more than there is room for, if some were left out
    found: Annotated[Span[U32], WINDOW]
    living_alone: Annotated[Span[I64], _PIECES_REMEMBERED]  # hashes of cells and envelope
    piece: Sprite
    envelope: Sprite
    alone: Sprite


@compiled
def split_ash(board: SoupBoard, escapees: Escapees, ash: AshParts) -> bool:
    """List the board's parts and its ships in `ash`, spoiling it. False if there are too many."""
    ash.size = 0
    for index in range(escapees.count):
        _add_sprite(ash, escapees.ships[index].start)
    is_split = False
    while not is_split:
        is_split = _add_pieces_or_groups(board, ash)
    return ash.size <= ASH_WORDS


@compiled
def _add_pieces_or_groups(board: SoupBoard, ash: AshParts) -> bool:
    """Add all the pieces if all live alone. Or else cut out the groups of those that don't."""
    cells, unseen = cells_at(board, board.steps), cells_at(board, board.steps + 1)
    tiles = cover(board.touched, board.tiles, tile_bands(), 1)
    for number in range(len(tiles)):
        copy_tile(board.envelope, unseen, tiles[number].index)
    size_before, all_live_alone = ash.size, True
    bands = cover(board.occupied, board.tiles, 1, 0)
    for number in range(len(bands)):
        strip, top = bands[number].strip, first_band(bands[number]) * BAND
        for y in range(top, top + BAND):
            while unseen[word_index(strip, y)]:
                x = strip * TILE + trailing_zeros(unseen[word_index(strip, y)]) - STRIDE
                if not _take_lone_piece(board, ash, x, y):
                    ash.size = size_before if all_live_alone else ash.size
                    all_live_alone = False
                    group = isolated(board.envelope, Area(x, y, x + 1, y + 1), 2, HEIGHT)
                    _add_area(ash, cells, group)
                    for plane in (cells, unseen, board.envelope):
                        erase(plane, group)
                elif all_live_alone:
                    _add_sprite(ash, ash.piece)
    return all_live_alone


@inlined
def _take_lone_piece(board: SoupBoard, ash: AshParts, x: int, y: int) -> bool:
    """Copy out the piece at a cell. False if it needs the others, or is too large to tell."""
    cells, unseen = cells_at(board, board.steps), cells_at(board, board.steps + 1)
    (strip, bit), band = strip_and_bit(x - SEED_COLUMN), y // BAND - 1
    index, found = band_index(strip, band), address_of(ash.found, 0)
    envelope_at, cells_from = address_of(unseen, index), address_of(cells, index)
    used = call(board.take_piece, envelope_at, cells_from, bit, y - band * BAND, found)
    rows, columns = used >> WINDOW, used % (1 << WINDOW)
    if (rows | columns) & _BORDER:
        return False
    piece, envelope, digest = ash.piece, ash.envelope, 0
    piece.height, piece.width = popcount(rows), popcount(columns)
    for row in range(piece.height):
        both = ash.found[trailing_zeros(rows) + row] >> trailing_zeros(columns)
        envelope.rows[row], piece.rows[row] = divmod(both, 1 << WINDOW)
        digest = mixed(digest, both)
    if ash.living_alone[digest % _PIECES_REMEMBERED] != digest:
        envelope.height = piece.height
        if not _lives_alone(board, piece, envelope, ash.alone):
            return False
        ash.living_alone[digest % _PIECES_REMEMBERED] = digest
    return True


@compiled
def _lives_alone(board: SoupBoard, piece: Sprite, envelope: Sprite, alone: Sprite) -> bool:
    """Whether alone it leaves the same envelope, which is then spoilt, and is back after a step.

    While it keeps within that envelope, each of its cells has the neighbours that it had before.
    """
    piece.x = piece.y = envelope.x = envelope.y = 0
    trimmed = envelope
    return (
        run_alone(board, DURING_STEP, piece, alone)
        and _coincide(alone, envelope)
        and run_alone(board, BEFORE_STEP, piece, trimmed)
        and run_alone(board, AFTER_STEP, piece, alone)
        and _coincide(alone, trimmed)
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
