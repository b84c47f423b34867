"""Finding, adding and freeing tiles."""

from lifeplane.backends.tiles.layout import (
    DX,
    DY,
    GROUP,
    WINDOW,
    Field,
    Tile,
    cells_start,
    flags_start,
)
from lifeplane.jit import (
    U32,
    Span,
    address_of,
    call,
    compiled,
    inlined,
    popcount,
    prefetch,
    shift_right,
    signed,
    trailing_zeros,
    wrapping_add,
    wrapping_multiply,
)

_DISTRICT_LOG = 4  # Tiles in one district of 16×16 stay together.
_SCATTER_X, _SCATTER_Y = signed(0x9E3779B97F4A7C15), signed(0xC2B2AE3D27D4EB4F)


@inlined
def _scatter(x: int, y: int) -> int:
    mixed = wrapping_add(wrapping_multiply(x, _SCATTER_X), wrapping_multiply(y, _SCATTER_Y))
    return shift_right(wrapping_multiply(mixed ^ shift_right(mixed, 32), _SCATTER_X), 32)


@inlined
def _home_slot(index: Span[U32], x: int, y: int) -> int:
    """Tiles side by side share a cache line, with gaps between them for any that collide."""
    return _scatter(x >> 3, y) + 2 * (x & 7) & len(index) - 1


@inlined
def expect_tiles_near(field: Field, tile: int) -> None:
    """Start fetching the slots that adding this tile's neighbours will look at."""
    record = field.tiles[tile]
    for y in range(record.y - 2, record.y + 3):
        prefetch(field.slots, _home_slot(field.slots, record.x - 2, y))
        prefetch(field.slots, _home_slot(field.slots, record.x + 2, y))


@inlined
def _slot_for(index: Span[U32], tiles: Span[Tile], x: int, y: int) -> int:
    """The slot that names the tile at (x, y), or the free one where it would be."""
    slot = _home_slot(index, x, y)
    while index[slot] and (tiles[index[slot]].x != x or tiles[index[slot]].y != y):
        slot = slot + 1 & len(index) - 1
    return slot


@compiled
def tile_at(field: Field, x: int, y: int, near: int) -> int:
    """The tile at (x, y). A new one goes beside `near` if it can; 0 means there is no room."""
    tiles, index, control = field.tiles, field.slots, field.control[0]
    slot = _slot_for(index, tiles, x, y)
    if index[slot] or control.used == len(tiles) - 1:
        return index[slot]
    group = near // GROUP
    if popcount(field.vacant[group]) < GROUP // 4:
        # Spilling into the next group would put all that moves in one thread's share.
        group = _scatter(x >> _DISTRICT_LOG, y >> _DISTRICT_LOG) * len(field.vacant) >> 32
    while not field.vacant[group]:
        group = group + 1 if group + 1 < len(field.vacant) else 0
    number = group * GROUP + trailing_zeros(field.vacant[group])
    field.vacant[group] ^= 1 << number % GROUP
    control.used += 1
    control.added += 1
    for buffer in range(2):
        prefetch(field.cells, cells_start(field, buffer, number))
        prefetch(field.cells, cells_start(field, buffer, number) + WINDOW // 2)
    index[slot] = number
    tile = tiles[number]
    tile.x, tile.y = x, y
    for direction in range(8):
        other = index[_slot_for(index, tiles, x + DX[direction], y + DY[direction])]
        tile.neighbours[direction] = other
        if other:
            tiles[other].neighbours[7 - direction] = number
    return number


@inlined
def next_used(field: Field, after: int) -> int:
    """The first tile in use past this one, or 0."""
    number = after + 1
    while number < len(field.tiles):
        used = shift_right(~field.vacant[number // GROUP], number % GROUP)
        if used:
            return number + trailing_zeros(used)
        number += GROUP - number % GROUP
    return 0


@inlined
def contents(field: Field, occupancy: int, buffer: int, tile: int) -> int:
    """Where a tile has cells, as `SEEN_FROM` reads."""
    return call(occupancy, address_of(field.cells, cells_start(field, buffer, tile)))


@compiled
def free_empty_tiles(field: Field, occupancy: int) -> None:
    """Drop the tiles that are asleep and empty in both buffers."""
    tiles, number = field.tiles, next_used(field, 0)
    control = field.control[0]
    while number:
        # A tile may have cells only in the middle of a round.
        tile, needed = tiles[number], field.tallies[number] | field.tallies[len(tiles) + number]
        for share in range(control.writers):
            needed |= field.awake[flags_start(field, control.current, share) + number]
        if not (
            needed or contents(field, occupancy, 0, number) or contents(field, occupancy, 1, number)
        ):
            for direction in range(8):
                tiles[tile.neighbours[direction]].neighbours[7 - direction] = 0
            _remove_from_index(field.slots, tiles, _slot_for(field.slots, tiles, tile.x, tile.y))
            field.vacant[number // GROUP] |= 1 << number % GROUP
            control.used -= 1
        number = next_used(field, number)
    control.added = 0


@inlined
def _remove_from_index(index: Span[U32], tiles: Span[Tile], slot: int) -> None:
    """Those just after it may have been pushed past it, so they are put in again."""
    index[slot] = 0
    slot = slot + 1 & len(index) - 1
    while index[slot]:
        number, index[slot] = index[slot], 0
        index[_slot_for(index, tiles, tiles[number].x, tiles[number].y)] = number
        slot = slot + 1 & len(index) - 1
