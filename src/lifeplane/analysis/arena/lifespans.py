"""The exact generation from which a settled soup was never anything but its ash.

The soup is run again, and its last steps are examined a generation at a time. The hash of some
cells is the sum of their own hashes. So the change in the board's hash over four generations needs
only the bands that are awake, and the escaping ships' share can be subtracted, as if they had
always been flying. What remains repeats with the ash's period, from the lifespan on.
"""

from __future__ import annotations

from lifeplane.analysis.arena.board import (
    AFTER_STEP,
    OUTERMOST,
    SoupBoard,
    add_to_envelope,
    awake_strips,
    cells_at,
    cover,
    mixed,
    note_edit,
    step,
)
from lifeplane.analysis.arena.escapees import Escapees, Ship, run_alone
from lifeplane.analysis.arena.planes import (
    BAND,
    SECTION_BANDS,
    STRIDE,
    TILE,
    clear_tile,
    first_band,
    tile_bands,
    word_index,
)
from lifeplane.analysis.arena.sprites import area_of, copy_sprite, flip
from lifeplane.jit import (
    I64,
    Span,
    compiled,
    inlined,
    leading_zeros,
    popcount,
    wrapping_add,
    wrapping_multiply,
)


@compiled
def record_changes(board: SoupBoard, escapees: Escapees, first: int, changes: Span[I64]) -> bool:
    """Run a soup again, and fill `changes` with an item a generation, from step `first` on.

    `escapees` holds the ships that it ended with. False if the arena is too small.
    """
    stop = first + len(changes) // STRIDE
    for now in range(stop):
        if awake_strips(board) & OUTERMOST:
            return False
        for phase in range(STRIDE if now >= first else 0):
            changes[(now - first) * STRIDE + phase] = _difference(
                _hash_of_awake(board, now, phase), _hash_of_awake(board, now - 1, phase)
            )
        for index in range(escapees.count):
            ship = escapees.ships[index]
            if ship.since == now:
                _subtract_ship(board, escapees, ship, first, changes)
                flip(ship.start, cells_at(board, now), ship.start.x, ship.start.y)
                note_edit(board, area_of(ship.start))
        step(board)
    return True


@compiled
def lifespan_from(changes: Span[I64], first: int, period: int) -> int:
    """0 if the soup had already settled a step before `first`. `period` is in steps."""
    index = len(changes) - period * STRIDE - 1
    while index >= 0 and changes[index] == changes[index + period * STRIDE]:
        index -= 1
    return (first - 1) * STRIDE + index + 1 if index >= 0 else 0


@compiled
def _hash_of_awake(board: SoupBoard, when: int, phase: int) -> int:
    """Of the tiles that are awake now, `phase` generations after the start of step `when`."""
    cells, envelope, total = cells_at(board, when), board.envelope, 0
    tiles = cover(board.stirred, board.tiles, tile_bands(), 1)
    for number in range(len(tiles)):
        tile = tiles[number]
        add_to_envelope(board, 1 << phase, cells, envelope, tile.index)
        stop = (tile.section + 1) * SECTION_BANDS - leading_zeros(tile.bands)
        for y in range(first_band(tile) * BAND, stop * BAND):
            row = envelope[word_index(tile.strip, y)] >> STRIDE
            total = wrapping_add(total, _hash_of_row(tile.strip, y, row))
        clear_tile(envelope, tile.index)
    return total


@compiled
def _subtract_ship(
    board: SoupBoard, escapees: Escapees, ship: Ship, first: int, changes: Span[I64]
) -> None:
    for phase in range(STRIDE if ship.since >= first else 0):
        before = 0
        for now in range(first - 1, ship.since + 1):
            after = _hash_of_ship(board, escapees, ship, now, phase)
            if now >= first:
                index = (now - first) * STRIDE + phase
                changes[index] = _difference(changes[index], _difference(after, before))
            before = after


@inlined
def _hash_of_ship(board: SoupBoard, escapees: Escapees, ship: Ship, when: int, phase: int) -> int:
    sprite, (laps, steps) = escapees.trial, divmod(when - ship.since, ship.period)
    copy_sprite(ship.start, sprite)
    for _ in range(steps):
        run_alone(board, AFTER_STEP, sprite, sprite)
    run_alone(board, 1 << phase, sprite, sprite)
    strip, column = divmod(sprite.x + laps * ship.dx, TILE)
    total = 0
    for row in range(sprite.height):
        y, cells = sprite.y + laps * ship.dy + row, sprite.rows[row] << column
        total = wrapping_add(total, _hash_of_row(strip, y, cells % (1 << TILE)))
        total = wrapping_add(total, _hash_of_row(strip + 1, y, cells >> TILE))
    return total


@inlined
def _hash_of_row(strip: int, y: int, cells: int) -> int:
    """The population is included so that two cells in one place differ from one beside them."""
    return wrapping_multiply(cells << 8 | popcount(cells), mixed(mixed(strip << 32, y), 1) | 1)


@inlined
def _difference(a: int, b: int) -> int:
    return wrapping_add(a, wrapping_multiply(b, -1))
