"""When a whole pattern repeats: in any rule, on any board, and at any period."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from numpy.typing import NDArray

from lifeplane.core.geometry import Box
from lifeplane.rules import Rule
from lifeplane.rules.topology import PLANE
from lifeplane.run import Runner
from lifeplane.runtime.context import Context
from lifeplane.storage import Blocks, Cells, Quadtree, same_cells, simplest
from lifeplane.storage.limits import MAX_SPAN
from lifeplane.storage.quadtree import depth_for

_FIRST_STRIDE = 12  # Its multiples share a factor with most periods that occur.
_MIN_CLEARANCE = 2048  # In fewer generations, HashLife seldom repays a change of engine.
_MAX_SWELLING = 100  # What grows by this factor is taken not to be periodic.
_MAX_UNFOLDED = 1 << 19  # Blocks.
# On a metered clock: to stop and look at a tree, and to unfold, crop and digest a block.
_TREE_SECONDS, _BLOCK_SECONDS = 1e-3, 4e-7


class Snapshot(NamedTuple):
    cells: Cells
    rule: Rule
    generation: int

    def after(self, steps: int, context: Context) -> Snapshot:
        return Timeline(self, context).at(self.generation + steps) if steps else self

    def unfolded(self) -> Snapshot:
        """As blocks if they are few enough, since a quadtree is slow to crop and to compare."""
        return self._replace(cells=simplest(self.cells, _MAX_UNFOLDED))


class Timeline:
    """The future of a snapshot, to be visited in order.

    Cells that are far from a board's edges are run on the plane, where HashLife can run them.
    """

    def __init__(self, start: Snapshot, context: Context, engine: str = "auto") -> None:
        self._rule, self._context = start.rule, context
        self._on_plane_until = _clear_until(start)
        rule = start.rule if self._on_plane_until is None else start.rule.with_topology(PLANE)
        self._runner = Runner(start.cells, rule, start.generation, context, engine)

    def at(self, generation: int) -> Snapshot:
        while self._on_plane_until is not None and self._on_plane_until < generation:
            self._on_plane_until = _clear_until(self.at(self._on_plane_until))
            if self._on_plane_until is None:
                self._return_to_board()
        self._runner.advance(generation - self._runner.generation)
        cells = self._runner.cells()
        blocks = cells.block_count if cells.block_count <= _MAX_UNFOLDED else 0
        is_tree = isinstance(cells, Quadtree)
        self._context.spend(0, _TREE_SECONDS * is_tree + _BLOCK_SECONDS * blocks)
        self._context.poll()
        return Snapshot(cells, self._rule, generation)

    def populations(self, laps: int, period: int) -> Iterator[int]:
        """Run some laps on, and give the population after each."""
        if self._on_plane_until is not None:
            self._return_to_board()
        for curve in self._runner.record(laps * period, period):
            yield from curve[0].tolist()

    def _return_to_board(self) -> None:
        cells, generation = self._runner.cells(), self._runner.generation
        self._runner = Runner(cells, self._rule, generation, self._context)
        self._on_plane_until = None


def _clear_until(now: Snapshot) -> int | None:
    """The generation until which no cell can feel an edge of its board, if that is long."""
    cells, rule, generation = now
    if rule.topology.is_plane or rule.reach > 1 or rule.is_triangular or rule.fills_empty_space:
        return None
    clearance = rule.topology.clearance(cells.bounding_box) or 0
    return generation + clearance - 1 if clearance >= _MIN_CLEARANCE else None


class Epoch(NamedTuple):
    """A stretch of time, to be seen at every generation of its first stride and then once a stride.

    Some two of those generations lie any chosen distance apart, so a period of up to `stride`
    squared shows itself in about twice `stride` looks.
    """

    start: int
    stride: int
    end: int

    def generations(self) -> Iterator[int]:
        yield from range(self.start, min(self.start + self.stride, self.end))
        yield from range(self.start + self.stride, self.end, self.stride)
        yield self.end

    def in_first_stride(self, generation: int) -> bool:
        return generation < self.start + self.stride


def epochs(start: int, end: int) -> Iterator[Epoch]:
    """Ever longer epochs, which cover the generations from `start` to `end` inclusive."""
    stride = _FIRST_STRIDE
    while start <= end:
        yield (epoch := Epoch(start, stride, min(start + stride * stride, end)))
        start, stride = epoch.end + 1, 2 * stride


def first_snapshot(
    start: Snapshot, last: int, holds: Callable[[Snapshot], bool], context: Context
) -> Snapshot:
    """By bisection, a snapshot at which something starts to hold. It must hold at `last`."""
    if holds(start):
        return start
    while last - start.generation > 1:
        middle = start.after((last - start.generation) // 2, context)
        if holds(middle):
            last = middle.generation
        else:
            start = middle
    return start.after(1, context)


class Cycle(NamedTuple):
    period: int
    displacement: tuple[int, int]


class RepeatFinder:
    """Remembers snapshots by a digest of their cells."""

    def __init__(self) -> None:
        self._generations: dict[tuple[int, bytes], int] = {}
        self._populations: set[int] = set()

    def lag(self, snapshot: Snapshot, always_remember: bool) -> int | None:
        """How long ago the same cells were seen, wherever they then lay on an infinite axis.

        A snapshot with a new population can't be a repeat, so it is passed over if that is allowed.
        """
        population = snapshot.cells.population
        familiar = population in self._populations
        self._populations.add(population)
        if not (familiar or always_remember):
            return None
        key = snapshot.generation % snapshot.rule.period, _digest(snapshot)
        return snapshot.generation - self._generations.setdefault(key, snapshot.generation) or None


def shift_between(earlier: Snapshot, later: Snapshot) -> tuple[int, int] | None:
    """How far the cells have moved, if that is all that has happened to them."""
    (x0, y0), (x1, y1) = _anchor(earlier), _anchor(later)
    if (later.generation - earlier.generation) % earlier.rule.period:
        return None
    same = same_cells(earlier.cells.translate(x1 - x0, y1 - y0), later.cells)
    return (x1 - x0, y1 - y0) if same else None


def shape_key(cells: Blocks, rule: Rule) -> tuple[bytes, int]:
    """Equal for moved copies. On a triangular grid, they must also be the same way up."""
    box = cells.bounding_box
    return cells.shape, (box.x + box.y) % 2 if box and rule.is_triangular else 0


def least_period(multiple: int, is_period: Callable[[int], bool]) -> int:
    """The least period, from a multiple of it that has no huge prime factor."""
    period, rest, factor = multiple, multiple, 2
    while rest > 1:
        if factor * factor > rest:
            factor = rest
        if rest % factor:
            factor += 1
            continue
        rest //= factor
        if is_period(period // factor):
            period //= factor
    return period


def cycle_within(snapshot: Snapshot, box: Box, guess: Cycle, context: Context) -> Cycle | None:
    """The least cycle of what a travelling box holds, if `guess` is a multiple of it."""
    cells, rule, _ = snapshot
    margin = 2 * guess.period * rule.reach  # For the box's travel, and for light to reach it.
    within_reach = snapshot._replace(cells=cells.crop(box.grown(margin))).unfolded()
    inside = within_reach.cells.crop(box)

    def shift_in(steps: int) -> tuple[int, int]:
        dx, dy = guess.displacement
        return dx * steps // guess.period, dy * steps // guess.period

    def is_period(steps: int) -> bool:
        if any(distance * steps % guess.period for distance in guess.displacement):
            return False
        if steps % rule.period:
            return False
        later, shift = within_reach.after(steps, context).unfolded().cells, shift_in(steps)
        return same_cells(later.crop(box.moved(*shift)), inside.translate(*shift))

    if not (inside.population and is_period(guess.period)):
        return None
    period = least_period(guess.period, is_period)
    return Cycle(period, shift_in(period))


def cycle_from(snapshot: Snapshot, lag: int, context: Context) -> Cycle:
    """The cycle of a snapshot that is known to recur after `lag` generations."""
    period = least_period(lag, lambda steps: _recurs(snapshot, steps, context))
    return Cycle(period, shift_between(snapshot, snapshot.after(period, context)) or (0, 0))


def own_cycle(start: Snapshot, max_period: int, context: Context) -> Cycle | None:
    """The cycle of cells on the plane, if they recur within `max_period` generations."""
    cells, rule, generation = start
    if rule.fills_empty_space:
        return None
    epoch = Epoch(generation, math.isqrt(max_period), generation + max_period)
    finder, timeline = RepeatFinder(), Timeline(start, context)
    for snapshot in map(timeline.at, epoch.generations()):
        if snapshot.cells.population > _MAX_SWELLING * (cells.population + _MAX_SWELLING):
            break
        if lag := finder.lag(snapshot, epoch.in_first_stride(snapshot.generation)):
            return cycle_from(start, lag, context) if _recurs(start, lag, context) else None
    return None


def cycle_entry(start: Snapshot, last: int, period: int, context: Context) -> Snapshot:
    """The first snapshot on a cycle that has been reached by generation `last`."""
    return first_snapshot(start, last, lambda snapshot: _recurs(snapshot, period, context), context)


def _recurs(snapshot: Snapshot, steps: int, context: Context) -> bool:
    return shift_between(snapshot, snapshot.after(steps, context)) is not None


def _anchor(snapshot: Snapshot) -> tuple[int, int]:
    """A place that moves with the cells, but only along the board's infinite axes."""
    box, board = snapshot.cells.bounding_box, snapshot.rule.topology
    if box is None:
        return 0, 0
    x, y = board.left if board.width else box.x, board.top if board.height else box.y
    # On a triangular grid, only a shift with an even sum keeps each cell the same way up.
    return x - ((x + y) % 2 if snapshot.rule.is_triangular and board.is_plane else 0), y


def _digest(snapshot: Snapshot) -> bytes:
    snapshot = snapshot.unfolded()
    cells, (x, y) = snapshot.cells, _anchor(snapshot)
    box = cells.bounding_box
    if box is not None and max(box.width, box.height) > MAX_SPAN:
        tree = Quadtree.of(cells).window(x, y, depth_for(max(box.right - x, box.bottom - y)))
        arrays: list[NDArray[Any]] = [tree.leaves, *tree.levels]
    else:
        blocks = cells.to_blocks().aligned(x, y).with_planes(snapshot.rule.planes)
        arrays = [blocks.keys, blocks.bits]
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays)).digest()
