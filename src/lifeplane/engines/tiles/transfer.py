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
from lifeplane.jit import I64, U32, Span, compiled, inlined, kernel
from lifeplane.storage import SIDE


@inlined
def _moved(word: int, places: int) -> int:
    """Shifted left, or right if `places` is negative."""
    return word << max(places, 0) >> max(-places, 0)


@compiled
def _block_to_tile(field: Field, block: Span[U32], x: int, y: int, dx: int, dy: int) -> bool:
    """Add what tile (x, y) sees of a block whose corner is (dx, dy) from its own."""
    number = 0
    for plane in range(field.planes):
        for row in range(max(dy, 0), min(dy + SIDE, TILE)):
            word = _moved(block[plane * SIDE + row - dy], dx + BORDER) & INTERIOR
            if word and not number:
                # Tiles go in at half density, so that later ones find room near their neighbours.
                near = min(2 * field.control[0].used, len(field.tiles) - 1)
                number = tile_at(field, x, y, near)
                if not number:
                    return False
            field.cells[cells_start(field, 0, number) + plane * WINDOW + word_of_row(row)] |= word
    return True


@kernel
def load_blocks(field: Field, keys: Span[I64], bits: Span[U32]) -> int:
    for block in range(len(keys) // 2):
        left, top = keys[2 * block] * SIDE, keys[2 * block + 1] * SIDE
        rows = bits[block * field.planes * SIDE :]
        for y in range(top // TILE, (top + SIDE - 1) // TILE + 1):
            for x in range(left // TILE, (left + SIDE - 1) // TILE + 1):
                if not _block_to_tile(field, rows, x, y, left - x * TILE, top - y * TILE):
                    return NEEDS_ROOM
    return FINISHED


@kernel
def save_blocks(field: Field, index: Span[U32], places: Span[Tile], bits: Span[U32]) -> int:
    """Fill `places` and `bits` from entry 1 on, and return the last entry used."""
    count, number = 0, next_used(field, 0)
    while number:
        left, top = field.tiles[number].x * TILE, field.tiles[number].y * TILE
        rows = field.cells[cells_start(field, field.control[0].current, number) :]
        for corner in range(4):
            x, y = left // SIDE + (corner & 1), top // SIDE + (corner >> 1)
            dx, dy, block = left - x * SIDE, top - y * SIDE, 0
            for plane in range(field.planes if dx > -TILE else 0):
                for row in range(max(-dy, 0), min(SIDE - dy, TILE)):
                    word = _moved(rows[plane * WINDOW + word_of_row(row)], dx - BORDER) & 0xFFFFFFFF
                    if word and not block:
                        slot = slot_for(index, places, x, y)
                        if not index[slot]:
                            count += 1
                            index[slot], places[count].x, places[count].y = count, x, y
                        block = index[slot]
                    bits[(block * field.planes + plane) * SIDE + row + dy] |= word
        number = next_used(field, number)
    return count
