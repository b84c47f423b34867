"""A few cells, copied off a plane."""

from __future__ import annotations

from typing import Annotated

from lifeplane.analysis.arena.planes import STRIDE, TILE, Area, flip_row, read_row
from lifeplane.jit import I64, U32, Record, Span, compiled, inlined

SPRITE_SIDE = TILE - 2 * STRIDE  # What fits in this can't leave a tile in one step.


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


class Trial(Record):
    """What became of a sprite alone. The result is placed as if the start were at the origin."""

    start: Sprite
    generations: I64
    result: Sprite
