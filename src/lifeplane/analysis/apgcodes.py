"""Canonical apgcodes: the shortest encoding over all phases and orientations, then the lowest."""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lifeplane.core.geometry import TRANSFORMS
from lifeplane.formats import apgcode
from lifeplane.jit import I32, I64, U8, Span, compiled, inlined, kernel
from lifeplane.periodic.orbits import (
    SQUARE,
    SQUARE_BITS,
    History,
    Integers,
    Orbit,
    has_points,
    pack,
    unpack,
    x_and_y,
)
from lifeplane.rules import Rule
from lifeplane.runtime.context import Context
from lifeplane.storage import Blocks

_ROOMS = (1 << 9, 1 << 16, 1 << 23)  # Sizes of working space, each tried if the last was too small.
_CELLS_AT_ONCE = 1 << 16
_STRIP_HEIGHT, _LONGEST_GAP = 5, 39
_NO_ROOM = _NO_CELL = -1
_FAR = 1 << 62

# The kernels write each character as its place in the alphabet.
_ALPHABET = bytes.maketrans(bytes(range(36)), b"0123456789abcdefghijklmnopqrstuvwxyz")
_W, _Y, _Z = 32, 34, 35
_SIXTH_OF_A_TURN = np.array([[1, 1], [-1, 0]])  # On Golly's hexagonal grid.


class Size(NamedTuple):
    """The most that a code may describe: a box, with a cell's margin round it, and characters."""

    area: int
    length: int


CATAGOLUE = Size(area=40_000, length=1280)
READABLE = Size(area=1 << 28, length=apgcode.MAX_LENGTH - 20)  # The rest is for the prefix.


def canonical_code(orbit: Orbit, context: Context, most: Size = CATAGOLUE) -> str:
    """The orbit's apgcode, or the `ov_` form if every phase is too large."""
    # Where the background flashes, only the phases with a dead one can be read back.
    period, stride = orbit.period, orbit.rule.period
    steps = range(orbit.generation % stride, period, stride)
    body = canonical_body(orbit.history, steps, orbit.rule, context, most)
    kind = prefix(period, orbit.moves, orbit.history.starts.item(1))
    return f"x{kind}_{body}" if body else f"ov_{kind}"


def prefix(period: int, moves: bool, population: int) -> str:
    """What comes after an apgcode's `x` or `ov_`."""
    if moves:
        return f"q{period}"
    return f"p{period}" if period > 1 else f"s{population}"


def canonical_body(
    history: History, steps: range, rule: Rule, context: Context, most: Size
) -> str | None:
    """The best encoding of those of these phases that are not too large, if any."""
    turns, at_once = orientations(rule), _CELLS_AT_ONCE // history.starts.item(1) + 1
    for room in _ROOMS:
        text: Any = bytearray(3 * room)
        links, length = np.empty(2 * room, np.int32), min(room, most.length + 1)
        for start in range(0, len(steps), at_once):
            some = steps[start : start + at_once]
            phases = some.start, some.stop, some.step
            length = _encode_best(*history, *phases, turns, most.area, links, text, length)
            if length == _NO_ROOM:
                break
            context.poll()
        if length > most.length:
            break
        if 0 < length < room:
            return spelt(text[:length])
    return None


def spelt(text: bytearray) -> str:
    return str(text.translate(_ALPHABET), "ascii")


@lru_cache(maxsize=64)
def orientations(rule: Rule) -> Integers:
    """The matrices, to multiply rows of (x, y) by, under which the rule is unchanged."""
    transforms = [TRANSFORMS[name] for name in sorted(rule.symmetries)]
    turns = np.array([[turn.point(1, 0), turn.point(0, 1)] for turn in transforms], np.int64)
    if (
        rule.reach == 1
        and has_points(rule)
        and "rcw" not in rule.symmetries
        and _is_hexagonal(rule)
    ):
        sixths = [np.linalg.matrix_power(_SIXTH_OF_A_TURN, power) for power in range(6)]
        turns = np.unique([turn @ sixth for turn in turns for sixth in sixths], axis=0)
    return turns


def in_every_orientation(cells: Blocks, rule: Rule) -> list[Blocks]:
    """The cells in each orientation that the rule can't tell apart, though not in their places."""
    if len(turns := orientations(rule)) == len(rule.symmetries):
        return [cells.transform(name) for name in rule.symmetries]
    xy, _ = cells.coordinates(cells.x, cells.y)
    return [Blocks.from_coordinates(xy @ turn) for turn in turns]


def _is_hexagonal(rule: Rule) -> bool:
    """Whether the rule ignores NE and SW, and is unchanged by a sixth of a turn."""
    turned = pack(unpack(SQUARE) @ _SIXTH_OF_A_TURN)
    new_bits = (turned[:, None] == SQUARE) @ SQUARE_BITS
    table = rule.tables
    images = ((np.arange(table.shape[1])[:, None] & SQUARE_BITS) != 0) @ new_bits
    return np.array_equal(table, table[:, images])


@compiled
def encode_best(
    points: Span[I64],
    starts: Span[I64],
    first: int,
    stop: int,
    stride: int,
    turns: Span[I64],
    max_area: int,
    links: Span[I32],
    text: Span[U8],
    length: int,
) -> int:
    """Improve on the encoding of `length` at the start of `text`. Returns the best one's length.

    The other two thirds of `text` are working space, of which the last must be zero.
    """
    room = len(text) // 3
    best, trial, columns = text[:room], text[room : 2 * room], text[2 * room :]
    for step in range(first, stop, stride):
        phase = points[starts[step] : starts[step + 1]]
        left, top, right, bottom = _edges(phase, 1, 0, 0, 1)
        if (right - left + 3) * (bottom - top + 3) > max_area:
            continue
        for turn in range(0, len(turns), 4):
            found = _encode(phase, turns[turn : turn + 4], links, columns, trial[:length])
            if found == _NO_ROOM:
                return _NO_ROOM
            same = 0
            while found == length and same < length - 1 and trial[same] == best[same]:
                same += 1
            if found < length or (found == length and trial[same] < best[same]):
                length = found
                for index in range(length):
                    best[index] = trial[index]
    return length


_encode_best = kernel(encode_best)


@compiled
def _encode(
    points: Span[I64], turn: Span[I64], links: Span[I32], columns: Span[U8], text: Span[U8]
) -> int:
    """Returns the length, or some larger number than `text` holds as soon as that is clear."""
    left, top, right, bottom = _edges(points, turn[0], turn[1], turn[2], turn[3])
    width, height, room = right - left + 1, bottom - top + 1, len(columns)
    if max(width, height, len(points)) > room:
        return _NO_ROOM

    # The cells of each strip form a linked list.
    heads, following = links[: (height - 1) // _STRIP_HEIGHT + 1], links[room:]
    for strip in range(len(heads)):
        heads[strip] = _NO_CELL
    for index in range(len(points)):
        strip = (_turned(points[index], turn)[1] - top) // _STRIP_HEIGHT
        following[index], heads[strip] = heads[strip], index

    length = 0
    for strip in range(len(heads)):
        if strip:
            length = _append(text, length, _Z)
        index, end = heads[strip], 0
        while index != _NO_CELL:
            x, y = _turned(points[index], turn)
            columns[x - left] |= 1 << (y - top - strip * _STRIP_HEIGHT)
            index, end = following[index], max(end, x - left + 1)
        gap = 0
        for x in range(end):
            if columns[x]:
                length = _append(text, _append_gap(text, length, gap), columns[x])
                columns[x], gap = 0, -1
            gap += 1
        if length > len(text):
            break
    return length


@inlined
def _edges(points: Span[I64], xx: int, xy: int, yx: int, yy: int) -> tuple[int, int, int, int]:
    """The first column and row, and the last, of some points times a matrix."""
    left, top, right, bottom = _FAR, _FAR, -_FAR, -_FAR
    for index in range(len(points)):
        x, y = x_and_y(points[index])
        x, y = x * xx + y * yx, x * xy + y * yy
        left, right = min(left, x), max(right, x)
        top, bottom = min(top, y), max(bottom, y)
    return left, top, right, bottom


@inlined
def _turned(point: int, turn: Span[I64]) -> tuple[int, int]:
    x, y = x_and_y(point)
    return x * turn[0] + y * turn[2], x * turn[1] + y * turn[3]


@inlined
def _append_gap(text: Span[U8], length: int, gap: int) -> int:
    while gap >= 4:
        run = min(gap, _LONGEST_GAP)
        length, gap = _append(text, _append(text, length, _Y), run - 4), gap - run
    return _append(text, length, 0 if gap == 1 else _W + gap - 2) if gap else length


@inlined
def _append(text: Span[U8], length: int, character: int) -> int:
    if length < len(text):
        text[length] = character
    return length + 1
