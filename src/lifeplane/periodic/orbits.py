"""Two-state cells as sorted integers, their generations, and the orbits of periodic objects.

Cell (x, y) is the point `y * ROW + x`. So sorted means reading order, and to move is to add a
constant. Coordinates stay within `MAX_EXTENT` of the origin, which keeps the rows apart.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.caching import cached_property
from lifeplane.jit import I64, U8, Span, compiled, inlined, kernel
from lifeplane.rules import Rule
from lifeplane.run import Runner
from lifeplane.runtime.context import Context
from lifeplane.storage import Blocks, Cells

_ROW_BITS = 32
ROW = 1 << _ROW_BITS
MAX_EXTENT = 1 << 29

Points: TypeAlias = NDArray[np.int64]
Integers: TypeAlias = NDArray[np.int64]

# The 3×3 neighbourhood in reading order, and each place's bit in the index of a rule's table.
SQUARE = np.array([dy * ROW + dx for dy in (-1, 0, 1) for dx in (-1, 0, 1)], np.int64)
SQUARE_BITS = 256 >> np.arange(9)

_AXES = np.array([1, ROW], np.int64)
_NO_POINTS = np.zeros(0, np.int64)
_FIRST_STRETCH = 32
_CELLS_IN_A_STRETCH = 1 << 19
_POINT_SECONDS = 6e-8  # To step a point and follow its group, on a metered clock.
_STRETCH_SECONDS = 2e-5

MAX_CELLS = 30_000_000
"""The most cells, summed over generations, that are followed one generation at a time."""

TABLE_SIZE = 512

_NOWHERE = 1 << 62
_NO_ROOM = -1
# Parts of a neighbourhood's nine bits, which are NW N NE W C E SW S SE from high to low.
_RIGHT_COLUMNS = 0b011_011_011
_NORTH_EAST = 0b001_000_000
_EAST = 0b000_001_000
_SOUTH_EAST = 0b000_000_001


def pack(xy: Integers) -> Points:
    """The points for an (n, 2) array of x and y, in the same order."""
    points: Points = xy.dot(_AXES)
    return points


def unpack(points: Points) -> Integers:
    """The (n, 2) array of x and y."""
    xy = np.empty((len(points), 2), np.int64)
    xy[:, 1] = (points + ROW // 2) >> _ROW_BITS
    xy[:, 0] = points - xy[:, 1] * ROW
    return xy


def points_of(cells: Cells) -> Points | None:
    """The cells, moved so that their box starts at (0, 0). None if it is empty or too large."""
    box = cells.bounding_box
    if box is None or max(box.width, box.height) > MAX_EXTENT:
        return None
    return pack(cells.coordinates(box.x, box.y)[0])


def distinct(points: Points) -> Points:
    """Sorted, and each once. `np.unique` hashes, which is many times slower on points."""
    points = np.sort(points, axis=None)
    return points.compress(np.diff(points, prepend=points[:1] - 1) != 0)


def positions(points: Points, wanted: Points) -> Integers:
    """The index of each wanted point in `points`, which isn't empty, or -1 where it is missing."""
    found = np.minimum(np.searchsorted(points, wanted), len(points) - 1)
    return np.where(points[found] == wanted, found, -1)


def shapes(points: Points, labels: NDArray[np.int32]) -> dict[bytes, list[int]]:
    """Split points by label. Maps each distinct shape to the first point of every copy of it.

    A shape is the bytes of its points, moved so that the first is 0; `from_shape` reads it back.
    """
    order = np.argsort(labels, kind="stable")
    points = points[order]
    starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    sizes = np.diff(starts, append=len(points))
    anchors = points[starts]
    raw = (points - np.repeat(anchors, sizes)).tobytes()
    copies: dict[bytes, list[int]] = {}
    for start, size, anchor in zip(starts.tolist(), sizes.tolist(), anchors.tolist(), strict=True):
        copies.setdefault(raw[8 * start : 8 * (start + size)], []).append(anchor)
    return copies


def from_shape(shape: bytes) -> Points:
    return np.frombuffer(shape, np.int64)


class History(NamedTuple):
    """Consecutive generations, end to end. `steps` counts those after the first."""

    points: Points
    starts: Integers

    @property
    def steps(self) -> int:
        return len(self.starts) - 2

    def phase(self, step: int) -> Points:
        return self.points[self.starts.item(step) : self.starts.item(step + 1)]


def joined(stretches: list[History]) -> History:
    """One history from those that `evolve` gives."""
    first, *rest = stretches
    if not rest:
        return first
    points = [first.points, *(later.points[later.starts[1] :] for later in rest)]
    sizes = [np.diff(first.starts, prepend=0), *(np.diff(later.starts)[1:] for later in rest)]
    return History(np.concatenate(points), np.concatenate(sizes).cumsum())


def evolve(
    points: Points,
    rule: Rule,
    generation: int,
    count: int,
    context: Context,
    stop_at: Points = _NO_POINTS,
) -> Iterator[History]:
    """The next `count` generations in stretches, each of which starts with the last one's end.

    A stretch ends early at a generation that is a moved copy of `stop_at`.
    """
    longest = _FIRST_STRETCH
    while count:
        steps = min(count, longest, _CELLS_IN_A_STRETCH // (len(points) + 1) + 1)
        if rule.reach == 1:
            stretch = look_up(points, rule.tables, generation, steps, stop_at)
        else:
            stretch = _run_on_engine(points, rule, generation, steps, context, stop_at)
        yield stretch
        context.spend(len(stretch.points), _STRETCH_SECONDS + _POINT_SECONDS * len(stretch.points))
        context.poll()
        points = stretch.phase(stretch.steps)
        generation, count, longest = generation + stretch.steps, count - stretch.steps, 2 * longest


def look_up(
    points: Points,
    in_turn: NDArray[np.uint8],
    generation: int,
    steps: int,
    stop_at: Points = _NO_POINTS,
) -> History:
    """Apply tables of neighbourhoods for at least one step, and at most `steps`."""
    size = len(points)
    room = np.empty(size * (2 * steps + len(SQUARE)) + 1, np.int64)
    room[:size] = points
    starts = np.zeros(steps + 2, np.int64)
    starts[1] = size
    done = _run_generations(room, starts, in_turn, generation % len(in_turn), stop_at)
    return History(room[: starts.item(done + 1)], starts[: done + 2])


def has_points(rule: Rule) -> bool:
    """Whether a set of points is all of a pattern's state, and evolves alike wherever it lies."""
    return rule.states == 2 and not (rule.is_triangular or rule.fills_empty_space)


def _run_on_engine(
    points: Points, rule: Rule, generation: int, steps: int, context: Context, stop_at: Points
) -> History:
    runner = Runner(Blocks.from_coordinates(unpack(points)), rule, generation, context)
    phases, total = [points], 0
    while len(phases) <= steps and total < _CELLS_IN_A_STRETCH:
        runner.advance(1)
        phases.append(pack(runner.cells().coordinates()[0]))
        total += len(phases[-1])
        if _are_copies(phases[-1], stop_at):
            break
    return History(np.concatenate(phases), np.cumsum([0, *map(len, phases)]))


@dataclass(frozen=True, eq=False)
class Orbit:
    """One period, from `generation` on. The history's last phase repeats its first."""

    history: History
    rule: Rule
    generation: int

    @property
    def period(self) -> int:
        return self.history.steps

    @property
    def displacement(self) -> tuple[int, int]:
        points, starts = self.history
        dy, dx = divmod(points.item(starts.item(-2)) - points.item(0) + ROW // 2, ROW)
        return dx - ROW // 2, dy

    @property
    def moves(self) -> bool:
        points, starts = self.history
        return points.item(starts.item(-2)) != points.item(0)

    def after(self, steps: int) -> Integers:
        """The x and y of the cells so many generations on, or back if that is negative."""
        laps, step = divmod(steps, self.period)
        dx, dy = self.displacement
        xy = unpack(self.history.phase(step))
        xy += laps * dx, laps * dy
        return xy

    @cached_property
    def velocity(self) -> NDArray[np.float64]:
        return np.array([distance / self.period for distance in self.displacement])

    @cached_property
    def envelope(self) -> Points:
        return distinct(self.history.points)

    @cached_property
    def bounds(self) -> NDArray[np.float64]:
        """The least and greatest (x, y) of any phase, to someone who travels with the object."""
        xy, starts = unpack(self.history.points), self.history.starts[:-1]
        drift = np.arange(len(starts))[:, None] * self.velocity
        least, greatest = np.minimum.reduceat(xy, starts), np.maximum.reduceat(xy, starts)
        return np.array([(least - drift).min(axis=0), (greatest - drift).max(axis=0)])


def find_orbit(
    points: Points, rule: Rule, generation: int, max_period: int, context: Context
) -> Orbit | None:
    """The orbit of some points, if they recur within `max_period` generations and `MAX_CELLS`."""
    stretches: list[History] = []
    elapsed = cells = 0
    for stretch in evolve(points, rule, generation, max_period, context, stop_at=points):
        stretches.append(stretch)
        elapsed, last = elapsed + stretch.steps, stretch.phase(stretch.steps)
        if _are_copies(last, points) and elapsed % rule.period == 0:
            return Orbit(joined(stretches), rule, generation)
        cells += len(stretch.points) - len(last)
        if not len(last) or cells > MAX_CELLS:
            break
    return None


@compiled
def run_generations(
    points: Span[I64], starts: Span[I64], tables: Span[U8], turn: int, stop_at: Span[I64]
) -> int:
    """Append generations to the first, using the tables in turn. Returns how many were done."""
    for done in range(len(starts) - 2):
        table = (turn + done) * TABLE_SIZE % len(tables)
        end = starts[done + 1]
        count = step(points[starts[done] : end], tables[table : table + TABLE_SIZE], points[end:])
        if count == _NO_ROOM:
            return done
        starts[done + 2] = end + count
        if is_copy(points[end : end + count], stop_at):
            return done + 1
    return len(starts) - 2


@inlined
def is_copy(points: Span[I64], others: Span[I64]) -> int:
    if len(points) != len(others):
        return False
    for index in range(len(points)):
        if points[index] - points[0] != others[index] - others[0]:
            return False
    return len(points) > 0


@compiled
def step(points: Span[I64], table: Span[U8], result: Span[I64]) -> int:
    """Slide a 3×3 window along every row that has a cell near it, jumping over empty space."""
    above = level = below = count = window = right_edge = 0
    while True:
        next_above = point_at(points, above) + ROW
        next_level = point_at(points, level)
        next_below = point_at(points, below) - ROW
        window &= _RIGHT_COLUMNS
        if window:
            right_edge += 1
        elif above == len(points):
            return count
        else:
            right_edge = min(next_above, next_level, next_below)
        north, east = int(next_above == right_edge), int(next_level == right_edge)
        south = int(next_below == right_edge)
        window = window << 1 | north * _NORTH_EAST | east * _EAST | south * _SOUTH_EAST
        above, level, below = above + north, level + east, below + south
        if count == len(result):
            return _NO_ROOM
        # Writing every candidate, and keeping only some, avoids a branch that is hard to predict.
        result[count] = right_edge - 1
        count += table[window]


@inlined
def point_at(points: Span[I64], index: int) -> int:
    return points[index] if index < len(points) else _NOWHERE


@inlined
def x_and_y(point: int) -> tuple[int, int]:
    y = (point + ROW // 2) >> _ROW_BITS
    return point - y * ROW, y


_run_generations, _are_copies = kernel(run_generations), kernel(is_copy)
