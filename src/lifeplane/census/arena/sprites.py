"""Small patterns copied off the board, and run alone in a spare tile."""

from __future__ import annotations

from typing import Annotated

from lifeplane.census.arena.board import Board, cells_at, visit
from lifeplane.census.arena.planes import (
    BAND,
    SPARE_STRIP,
    TILE,
    Area,
    clear_tile,
    flip_row,
    grown,
    longer_side,
    read_row,
    shrunk_to_cells,
)
from lifeplane.census.arena.stencil import STRIDE
from lifeplane.jit import I64, U32, Record, Span, compiled, inlined

SPRITE_SIDE = TILE - 2 * STRIDE  # What fits in this can't leave a tile in one step.

_SPARE_BAND = 2
_SPARE_X, _SPARE_Y = SPARE_STRIP * TILE + STRIDE, _SPARE_BAND * BAND + STRIDE


class Sprite(Record):
    """A few cells, and a box around them on the board."""

    rows: Annotated[Span[U32], SPRITE_SIDE]
    x: I64
    y: I64
    width: I64
    height: I64


@inlined
def area_of(sprite: Sprite) -> Area:
    return Area(sprite.x, sprite.y, sprite.x + sprite.width, sprite.y + sprite.height)


@compiled
def take(sprite: Sprite, plane: Span[U32], area: Area) -> None:
    """Copy an area, no larger than `SPRITE_SIDE`, into a sprite."""
    sprite.x, sprite.y = area.left, area.top
    sprite.width, sprite.height = area.right - area.left, area.bottom - area.top
    for row in range(sprite.height):
        sprite.rows[row] = read_row(plane, area.left, area.right, area.top + row)


@compiled
def flip(sprite: Sprite, plane: Span[U32], x: int, y: int) -> None:
    for row in range(sprite.height):
        flip_row(plane, x, y + row, sprite.rows[row])


@compiled
def same_shape(a: Sprite, b: Sprite) -> bool:
    differences = a.height ^ b.height
    for row in range(a.height):
        differences |= a.rows[row] ^ b.rows[row]
    return differences == 0


@compiled
def copy_sprite(source: Sprite, copy: Sprite) -> None:
    copy.x, copy.y, copy.width, copy.height = source.x, source.y, source.width, source.height
    for row in range(SPRITE_SIDE):
        copy.rows[row] = source.rows[row]


@compiled
def run_alone(board: Board, routine: int, sprite: Sprite, result: Sprite) -> bool:
    """Run one of the board's routines on a sprite. False if the result is empty or too large."""
    source, target = cells_at(board, 0), cells_at(board, 1)
    clear_tile(source, SPARE_STRIP, _SPARE_BAND)
    clear_tile(target, SPARE_STRIP, _SPARE_BAND)
    flip(sprite, source, _SPARE_X, _SPARE_Y)
    board.spare[0].strip, board.spare[0].band = SPARE_STRIP, _SPARE_BAND
    visit(routine, source, target, board.spare)
    start = Area(_SPARE_X, _SPARE_Y, _SPARE_X + sprite.width, _SPARE_Y + sprite.height)
    area = shrunk_to_cells(target, grown(start, STRIDE))
    if not 0 < longer_side(area) <= SPRITE_SIDE:
        return False
    x, y = sprite.x + area.left - _SPARE_X, sprite.y + area.top - _SPARE_Y
    take(result, target, area)
    result.x, result.y = x, y
    return True
