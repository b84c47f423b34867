"""Larger than Life on one rectangle, by running sums.

A cell's count differs from its left neighbour's by the live cells along the neighbourhood's right
edge, less those just past its left edge. Each edge is a few straight strokes, upright or diagonal,
and the sum along a stroke is the difference of two running sums in that direction. So a square
or a diamond costs the same at any range, and a circle costs in proportion to its range.

Only differences of the running sums are used, so they may start from anything and may overflow.
They are kept for the last 2 * radius + 2 rows, in a ring.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.jit import I16, I64, U8, U16, Record, Span, compiled
from lifeplane.rules.larger import SQUARE, LargerRule, half_widths

_BORN, _SURVIVES = 1, 2

# Columns that a stroke moves to the right for each row down. Each has its own running sums.
_SLOPES = (0, 1, -1)


class Stroke(Record):
    """Part of the right edge: the cells after (from_x, from_y), up to and with (to_x, to_y)."""

    from_x: I64
    from_y: I64
    to_x: I64
    to_y: I64
    direction: I64  # The place of its slope in _SLOPES,
    mirrored: I64  # and that of its image on the left edge.


class Counting(NamedTuple):
    radius: int
    directions: int
    strokes: Span[Stroke]
    verdicts: Span[U8]  # For each count: _BORN, _SURVIVES, both or neither.
    outcomes: Span[U8]  # The next state, by verdict and then by the present state.


class Workspace(NamedTuple):
    """One thread's rows. All but `sums` are one row long."""

    sums: Span[U16]
    alive: Span[U8]
    differences: Span[I16]
    occupied: Span[U8]


class Extent(Record):
    """The box around some cells; empty if `right` is 0."""

    left: I64
    top: I64
    right: I64
    bottom: I64


class Field(NamedTuple):
    """A board's size, and whether it is a torus."""

    width: int
    height: int
    wraps: int


def counting_for(rule: LargerRule) -> Counting:
    widths = half_widths(rule.shape, rule.radius)
    verdicts = np.zeros(sum(2 * width + 1 for width in widths) + 1, np.uint8)
    for runs, verdict in ((rule.births, _BORN), (rule.survivals, _SURVIVES)):
        for first, last in runs:
            verdicts[first : last + 1] |= verdict
    outcomes = np.zeros((4, 256), np.uint8)
    outcomes[:, 1 : rule.states - 1] = np.arange(2, rule.states)
    outcomes[[_BORN, _BORN | _SURVIVES], 0] = outcomes[[_SURVIVES, _BORN | _SURVIVES], 1] = 1
    directions = 1 if rule.shape == SQUARE else len(_SLOPES)
    return Counting(rule.radius, directions, _strokes(widths), verdicts, outcomes)


def _strokes(widths: list[int]) -> NDArray[Any]:
    def length(row: int, slope: int) -> int:
        rows = 1
        while row + rows < len(widths) and widths[row + rows] == widths[row] + slope * rows:
            rows += 1
        return rows

    strokes, row = [], 0
    while row < len(widths):
        slope = max(_SLOPES, key=lambda slope: length(row, slope))
        rows, x, y = length(row, slope), widths[row] - slope, row - 1 - len(widths) // 2
        directions = _SLOPES.index(slope), _SLOPES.index(-slope)
        strokes.append((x, y, x + slope * rows, y + rows, *directions))
        row += rows
    return np.array(strokes, Stroke.dtype())


def workspace_for(counting: Counting, columns: int) -> Workspace:
    """Room for rectangles up to `columns` wide."""
    length = row_length(counting.radius, columns)
    return Workspace(
        np.zeros(counting.directions * (2 * counting.radius + 2) * length, np.uint16),
        np.zeros(length, np.uint8),
        np.zeros(length, np.int16),
        np.zeros(length, np.uint8),
    )


@compiled
def row_length(radius: int, columns: int) -> int:
    """Counting starts 2 * radius columns early, where the neighbourhood holds nothing yet."""
    return columns + 4 * radius + 6


@compiled
def step_rectangle(
    counting: Counting,
    work: Workspace,
    field: Field,
    source: Span[U8],
    target: Span[U8],
    area: tuple[int, int, int, int],
    found: Extent,
) -> None:
    """Write the next states within (left, top, right, bottom), and widen `found` to hold them."""
    left, top, right, bottom = area
    radius, columns = counting.radius, right - left
    length, ring = row_length(radius, columns), 2 * radius + 2
    first_cell = 3 * radius + 4  # The place of column `left` in a row of the workspace.
    for index in range(length):
        work.alive[index] = 0
        work.occupied[index] = 0
    newest = 0
    for y in range(top - 2 * radius, bottom):
        seen = work.alive[first_cell - radius : first_cell + columns + radius]
        _read_row(field, source, left - radius, y + radius, seen)
        previous, newest = newest, newest + 1 if newest + 1 < ring else 0
        _extend_sums(counting, work, length, previous, newest)
        if y >= top:
            _find_differences(counting, work, length, newest, columns + 2 * radius)
            start = y * field.width + left
            row, following = source[start : start + columns], target[start : start + columns]
            if _decide(counting, work, row, following):
                found.top, found.bottom = min(found.top, y), max(found.bottom, y + 1)
    for index in range(columns):
        if work.occupied[index]:
            found.left = min(found.left, left + index)
            found.right = max(found.right, left + index + 1)


@compiled
def _read_row(field: Field, cells: Span[U8], x: int, y: int, alive: Span[U8]) -> None:
    """Mark the live cells from (x, y) rightwards, going round a torus or past a dead edge."""
    if field.wraps and not 0 <= y < field.height:
        y %= field.height
    done = 0
    while done < len(alive):
        column = x + done
        if field.wraps and not 0 <= column < field.width:
            column %= field.width
        end = 0 if column < 0 else field.width if column < field.width else column + len(alive)
        piece = alive[done : min(done + end - column, len(alive))]
        if 0 <= column < field.width and 0 <= y < field.height:
            states = cells[y * field.width + column : y * field.width + column + len(piece)]
            for index in range(len(piece)):
                piece[index] = states[index] == 1
        else:
            for index in range(len(piece)):
                piece[index] = 0
        done += len(piece)


@compiled
def _extend_sums(
    counting: Counting, work: Workspace, length: int, previous: int, newest: int
) -> None:
    alive = work.alive[1 : length - 1]
    for direction, slope in enumerate(_SLOPES):
        if direction == counting.directions:
            break
        first_row = direction * (2 * counting.radius + 2)
        old = (first_row + previous) * length + 1 - slope
        new = (first_row + newest) * length + 1
        before, after = work.sums[old : old + len(alive)], work.sums[new : new + len(alive)]
        for index in range(len(alive)):
            after[index] = before[index] + alive[index]


@compiled
def _find_differences(
    counting: Counting, work: Workspace, length: int, newest: int, count: int
) -> None:
    """Each count less the one to its left, starting 2 * radius columns early."""
    radius, ring = counting.radius, 2 * counting.radius + 2
    differences = work.differences[0:count]
    for index in range(count):
        differences[index] = 0
    for number in range(len(counting.strokes)):
        stroke = counting.strokes[number]
        upper, lower = newest - radius + stroke.from_y, newest - radius + stroke.to_y
        upper = (upper + ring if upper < 0 else upper) * length + radius + 4
        lower = (lower + ring if lower < 0 else lower) * length + radius + 4
        right, left = stroke.direction * ring * length, stroke.mirrored * ring * length - 1
        right_from = _run(work.sums, right + upper + stroke.from_x, count)
        right_to = _run(work.sums, right + lower + stroke.to_x, count)
        left_from = _run(work.sums, left + upper - stroke.from_x, count)
        left_to = _run(work.sums, left + lower - stroke.to_x, count)
        for i in range(count):
            differences[i] += (right_to[i] - right_from[i]) - (left_to[i] - left_from[i])


@compiled
def _run(sums: Span[U16], start: int, count: int) -> Span[U16]:
    return sums[start : start + count]


@compiled
def _decide(counting: Counting, work: Workspace, row: Span[U8], following: Span[U8]) -> int:
    """Add up the differences and write a row's next states. The result is 0 if all are 0."""
    early, count = 2 * counting.radius, 0
    for index in range(early):
        count += work.differences[index]
    for index in range(len(row)):
        count += work.differences[early + index]
        following[index] = counting.outcomes[counting.verdicts[count] << 8 | row[index]]
    anything = 0
    for index in range(len(row)):
        work.occupied[index] |= following[index]
        anything |= following[index]
    return anything & 255
