"""Place a soup, and take its first steps while it fits in one window at the arena's centre.

With nothing outside it, the window needs no margins, and stays in registers from step to step.
A third of Life's soups settle in it.
"""

from __future__ import annotations

import operator
from functools import reduce

from lifeplane.analysis.arena.board import SoupBoard, cells_at, note_edit
from lifeplane.analysis.arena.planes import (
    BAND,
    HEIGHT,
    ROW_MASK,
    STRIDE,
    TILE,
    WIDTH,
    Area,
    band_index,
    flip_row,
    run_offset,
    shrunk_to_cells,
)
from lifeplane.backends.windows import Recipe, advance_windows
from lifeplane.jit import (
    U8,
    Code,
    Span,
    Value,
    address_of,
    call,
    compiled,
    end_to_end,
    inlined,
    leading_zeros,
    routine,
    scratch,
    trailing_zeros,
)
from lifeplane.rules import Circuit

_SIDE = 64
_INNER_SIDE = _SIDE - 2 * STRIDE  # What fits in this can't leave the window in one step.

_INNER = ((1 << _INNER_SIDE) - 1) << STRIDE
_BANDS = _SIDE // BAND
# Where bit 0 of a word falls in the window's rows, for each of the four strips under it.
_SHIFTS = [_SIDE // 2 + strip * TILE - STRIDE for strip in range(-2, 2)]


@compiled
def place(board: SoupBoard, soup: Span[U8], width: int, most_steps: int) -> None:
    """Put a soup at the arena's centre, and take it through its opening if it is small enough."""
    cells, height = cells_at(board, 0), len(soup) // width
    left, top = (WIDTH - width) // 2, (HEIGHT - height) // 2
    for y in range(height):
        for x in range(0, width, TILE):
            row = 0
            for column in range(min(TILE, width - x)):
                row |= soup[y * width + x + column] << column
            flip_row(cells, left + x, top + y, row)
    if most_steps and max(width, height) <= _INNER_SIDE:
        note_edit(board, _open(board, most_steps))
    else:
        note_edit(board, shrunk_to_cells(cells, Area(left, top, left + width, top + height)))


@inlined
def _open(board: SoupBoard, most_steps: int) -> Area:
    """The area that the soup then takes up."""
    left, top, used = (WIDTH - _SIDE) // 2, (HEIGHT - _SIDE) // 2, scratch(2)
    index = band_index(left // TILE, top // BAND)
    even, odd = address_of(cells_at(board, 0), index), address_of(cells_at(board, 1), index)
    board.steps = call(board.run_opening, even, odd, most_steps, address_of(used, 0))
    columns, bands = used[0], used[1]
    return Area(
        left + trailing_zeros(columns),
        top + BAND * trailing_zeros(bands),
        left + 64 - leading_zeros(columns),
        top + BAND * (64 - leading_zeros(bands)),
    )


@routine
def run_opening(code: Code, circuits: tuple[Circuit, ...]) -> None:
    """Take steps until the soup sleeps or leaves the inner square, and return how many.

    The planes are given at the window's first band. The cells end in the plane that their step
    belongs to. `used` gets a word with a bit for each column in use, and one for each band.
    """
    even, odd, most_steps, used = code.arguments(4)
    count = _SIDE // code.lanes
    dealt = [range(first, _SIDE, count) for first in range(count)]
    rows = _take(even)
    window = [code.variable(rows.shuffle(lanes)) for lanes in dealt]
    outside = code.constant([~_INNER if _INNER >> row & 1 else -1 for row in range(_SIDE)])
    steps, stop, zero = code.variable(0), code.variable(most_steps), code.constant(0)
    with code.repeated(lambda: steps.value.compare("<", stop.value)):
        before, stride = [each.value for each in window], code.constant(STRIDE)
        [[after]] = advance_windows(code, Recipe(1, circuits), [[before]], stride, zero, zero)
        for each, rows in zip(window, after, strict=True):
            each.value = rows
        changes = reduce(operator.or_, map(operator.xor, before, after))
        strays = reduce(operator.or_, map(operator.and_, after, map(outside.shuffle, dealt)))
        steps.value += 1
        stop.value = (_any(changes) & ~_any(strays)).choose(most_steps, 0)

    in_order = [row % count * code.lanes + row // count for row in range(_SIDE)]
    rows = end_to_end([each.value for each in window]).shuffle(in_order)
    runs = [rows.shuffle(range(run, _SIDE, BAND)) for run in range(BAND)]
    _put((steps.value & 1).compare("==", 0).choose(even, odd), runs)
    bands = reduce(operator.or_, runs)
    code.store(used, bands.reduce("or"))
    code.store(used + 8, bands.compare("!=", 0).joined().resized(64))
    code.returns(steps.value)


def _take(plane: Value) -> Value:
    """The window's rows in order, which are erased from the plane."""
    code, runs = plane.code, [plane.code.constant(0, 64, _BANDS)] * BAND
    for strip, shift in enumerate(_SHIFTS):
        for run in range(BAND):
            address = plane + run_offset(strip, run)
            runs[run] |= _shifted(code.load(address, 32, _BANDS).resized(64), shift)
            code.store(address, code.constant(0, 32, _BANDS))
    return end_to_end(runs).shuffle([row % BAND * _BANDS + row // BAND for row in range(_SIDE)])


def _put(plane: Value, runs: list[Value]) -> None:
    for strip, shift in enumerate(_SHIFTS):
        for run, rows in enumerate(runs):
            words = _shifted(rows, -shift).resized(32) & ROW_MASK
            plane.code.store(plane + run_offset(strip, run), words)


def _shifted(rows: Value, places: int) -> Value:
    return rows << places if places >= 0 else rows >> -places


def _any(rows: Value) -> Value:
    return rows.compare("!=", 0).joined().compare("!=", 0)
