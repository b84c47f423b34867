"""Between the 32×32 blocks of storage and the 24×24 tiles. Both grids share an origin."""

from lifeplane.engines.tiles.directory import next_used, slot_for, tile_at
from lifeplane.engines.tiles.layout import (
    BORDER,
    FINISHED,
    INTERIOR,
    NEEDS_ROOM,
    TILE,
    WINDOW,
    Field,
    Tile,
    cells_start,
    word_of_row,
)
from lifeplane.jit import I64, U32, Span, inlined, kernel, scratch
from lifeplane.storage import SIDE

# Rows are copied between runs of blank ones, so that every loop is of one length and has no branch.
_PADDED = 3 * SIDE


@inlined
def _moved(word: int, places: int) -> int:
    """Shifted left, or right if `places` is negative."""
    return word << max(places, 0) >> max(-places, 0)


@inlined
def _clear(words: Span[int]) -> None:
    for index in range(len(words)):
        words[index] = 0


@inlined
def _columns(rows: Span[int]) -> int:
    merged = 0
    for row in range(len(rows)):
        merged |= rows[row]
    return merged


@kernel
def load_blocks(field: Field, keys: Span[I64], bits: Span[U32]) -> int:
    padded = scratch(_PADDED)
    _clear(padded)
    for index in range(len(bits) // SIDE):
        block, plane = divmod(index, field.planes)
        left, top = keys[2 * block] * SIDE, keys[2 * block + 1] * SIDE
        for row in range(SIDE):
            padded[SIDE + row] = bits[index * SIDE + row]
        for y in range(top // TILE, (top + SIDE - 1) // TILE + 1):
            rows = padded[SIDE + y * TILE - top :]
            columns = _columns(rows[:TILE])
            for x in range(left // TILE, (left + SIDE - 1) // TILE + 1):
                shift = left - x * TILE + BORDER
                if not _moved(columns, shift) & INTERIOR:
                    continue
                # Tiles go in at half density, so that later ones find room near their neighbours.
                number = tile_at(field, x, y, min(2 * field.control[0].used, len(field.tiles) - 1))
                if not number:
                    return NEEDS_ROOM
                cells = field.cells[cells_start(field, 0, number) + plane * WINDOW :]
                for row in range(TILE):
                    cells[word_of_row(row)] |= _moved(rows[row], shift) & INTERIOR
    return FINISHED


@kernel
def save_blocks(field: Field, index: Span[U32], places: Span[Tile], bits: Span[U32]) -> int:
    """Fill `places` and `bits` from entry 1 on, and return the last entry used."""
    padded, count, number = scratch(_PADDED), 0, next_used(field, 0)
    _clear(padded)
    while number:
        left, top = field.tiles[number].x * TILE, field.tiles[number].y * TILE
        cells = field.cells[cells_start(field, field.control[0].current, number) :]
        for plane in range(field.planes):
            for row in range(TILE):
                padded[SIDE + row] = cells[plane * WINDOW + word_of_row(row)]
            for y in range(top // SIDE, (top + TILE - 1) // SIDE + 1):
                rows = padded[SIDE + y * SIDE - top :]
                columns = _columns(rows[:SIDE])
                for x in range(left // SIDE, (left + TILE - 1) // SIDE + 1):
                    shift = left - x * SIDE - BORDER
                    if not _moved(columns, shift) & 0xFFFFFFFF:
                        continue
                    slot = slot_for(index, places, x, y)
                    if not index[slot]:
                        count += 1
                        index[slot], places[count].x, places[count].y = count, x, y
                    block = bits[(index[slot] * field.planes + plane) * SIDE :]
                    for row in range(SIDE):
                        block[row] |= _moved(rows[row], shift)
        number = next_used(field, number)
    return count
