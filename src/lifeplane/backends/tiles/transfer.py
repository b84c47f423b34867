"""Between the 32×32 blocks of storage and the 24×24 tiles.

Both grids share an origin, so a block lies in just four tiles, and starts 0, 8 or 16 cells into
the first. The routines take those four in reading order.
"""

from collections.abc import Callable

from lifeplane.backends.tiles.directory import next_used, tile_at
from lifeplane.backends.tiles.layout import (
    BORDER,
    FINISHED,
    INTERIOR,
    NEEDS_ROOM,
    TILE,
    WINDOW,
    Field,
    cells_start,
    word_of_row,
)
from lifeplane.jit import (
    I64,
    U32,
    Code,
    Span,
    Value,
    address_of,
    call,
    inlined,
    kernel,
    routine,
    scratch,
)
from lifeplane.storage import SIDE

_OFFSETS = range(0, TILE, SIDE - TILE)
_PLANE_BYTES = 4 * SIDE


def _by_offset(offset: Value, vector_for: Callable[[int], Value]) -> Value:
    chosen = vector_for(0)
    for each in _OFFSETS[1:]:
        chosen = offset.compare("==", each).choose(vector_for(each), chosen)
    return chosen


@routine
def split(code: Code, planes: int) -> None:
    """Add a block to its tiles, and return a bit for each of them that gets any cells."""
    block, dx, dy, *tiles = code.arguments(7)
    row_of_word, gaining = {word_of_row(row): row for row in range(TILE)}, code.constant(0)

    def rows_in_tile(rows: Value, top: int) -> Value:
        wanted = [row_of_word[word] + top if word in row_of_word else -1 for word in range(WINDOW)]
        return rows.shuffle([row if 0 <= row < SIDE else SIDE for row in wanted])

    for plane in range(planes):
        rows = code.load(block + plane * _PLANE_BYTES, 32, SIDE)
        for south in (0, 1):
            half = _by_offset(dy, lambda at: rows_in_tile(rows, south * TILE - at))  # noqa: B023
            parts = half << dx + BORDER, half >> code.constant(TILE - BORDER) - dx
            for corner, part in enumerate(parts, 2 * south):
                address, cells = tiles[corner] + plane * _PLANE_BYTES, part & INTERIOR
                code.store(address, code.load(address, 32, WINDOW) | cells)
                gaining |= cells.reduce("or").compare("!=", 0).resized(64) << corner
    code.returns(gaining)


@routine
def join(code: Code, planes: int) -> None:
    """Write a block from its tiles, and return its population."""
    block, dx, dy, *tiles = code.arguments(7)
    occupied = code.constant(0, 32, SIDE)

    def rows_in_block(north: Value, south: Value, top: int) -> Value:
        rows = (divmod(row, TILE) for row in range(top, top + SIDE))
        return north.shuffle([tile * WINDOW + word_of_row(row) for tile, row in rows], south)

    for plane in range(planes):
        nw, ne, sw, se = (code.load(tile + plane * _PLANE_BYTES, 32, WINDOW) for tile in tiles)
        north, south = (
            west >> dx + BORDER | east << code.constant(TILE - BORDER) - dx
            for west, east in ((nw, ne), (sw, se))
        )
        rows = _by_offset(dy, lambda at: rows_in_block(north, south, at))  # noqa: B023
        code.store(block + plane * _PLANE_BYTES, rows)
        occupied |= rows
    code.returns(occupied.regrouped(64).popcount().reduce("add"))


@inlined
def _convert(field: Field, code: int, block: int, x: int, y: int, four: Span[int]) -> int:
    """Run `split` or `join` on the block at an address, whose key is (x, y)."""
    buffer, size = field.control[0].current, 4 * WINDOW * field.planes
    start = address_of(field.cells, cells_start(field, buffer, 0))
    north = start + four[0] * size, start + four[1] * size
    south = start + four[2] * size, start + four[3] * size
    return call(code, block, x * SIDE % TILE, y * SIDE % TILE, *north, *south)


@kernel
def load_blocks(field: Field, keys: Span[I64], bits: Span[U32], splitter: int) -> int:
    four = scratch(4)
    for block in range(len(keys) // 2):
        x, y = keys[2 * block], keys[2 * block + 1]
        rows = address_of(bits, block * field.planes * SIDE)
        # A trial into tile 0 shows which tiles are needed.
        four[0] = four[1] = four[2] = four[3] = 0
        gaining = _convert(field, splitter, rows, x, y, four)
        for corner in range(4):
            if gaining >> corner & 1:
                left, top = x * SIDE // TILE + (corner & 1), y * SIDE // TILE + (corner >> 1)
                # Tiles go in at half density, so that later ones find room near their neighbours.
                near = min(2 * field.control[0].used, len(field.tiles) - 1)
                four[corner] = tile_at(field, left, top, near)
                if not four[corner]:
                    return NEEDS_ROOM
        _convert(field, splitter, rows, x, y, four)
    for word in range(field.planes * WINDOW):
        field.cells[word] = 0
    field.control[0].added = 0  # None of these is empty.
    return FINISHED


@kernel
def save_blocks(field: Field, keys: Span[I64], bits: Span[U32], joiner: int) -> int:
    """Write the blocks that have cells, in no order, and return how many there are."""
    four, count, number = scratch(4), 0, next_used(field, 0)
    field.control[0].population = 0
    while number:
        tile = field.tiles[number]
        for y in range(tile.y * TILE // SIDE, (tile.y * TILE + TILE - 1) // SIDE + 1):
            for x in range(tile.x * TILE // SIDE, (tile.x * TILE + TILE - 1) // SIDE + 1):
                dx, dy, first = x * SIDE // TILE - tile.x, y * SIDE // TILE - tile.y, 0
                for corner in range(3, -1, -1):
                    place = 3 * (dy + (corner >> 1)) + dx + (corner & 1) + 4  # In a 3×3 square.
                    four[corner] = number if place == 4 else tile.neighbours[place - (place > 4)]
                    first = four[corner] or first
                if first == number:  # Only the first of its tiles writes a block.
                    keys[2 * count], keys[2 * count + 1] = x, y
                    block = address_of(bits, count * field.planes * SIDE)
                    population = _convert(field, joiner, block, x, y, four)
                    field.control[0].population += population
                    count += population > 0
        number = next_used(field, number)
    return count
