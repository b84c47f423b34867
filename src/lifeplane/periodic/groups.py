"""Which cells belong together: those that touch, now or through their ancestors and offspring."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.geometry import Box
from lifeplane.errors import LimitError
from lifeplane.jit import I32, I64, Span, compiled, inlined, kernel
from lifeplane.periodic.cycles import Snapshot
from lifeplane.periodic.orbits import (
    MAX_CELLS,
    MAX_EXTENT,
    ROW,
    Integers,
    Orbit,
    Points,
    evolve,
    find_orbit,
    from_shape,
    pack,
    point_at,
    shapes,
    unpack,
)
from lifeplane.rules import Rule, Topology, truth
from lifeplane.runtime.context import Context
from lifeplane.storage import Blocks, Cells, combine

MAX_WIDTH = 2**48
"""Up to this width, floats place a group to a small part of a cell."""

Labels = NDArray[np.int32]

NO_LABEL = -1


class Copies(NamedTuple):
    """The groups of one shape: the shape's cells, first of all (0, 0), and each group's place."""

    shape: bytes
    places: Integers


class Groups(NamedTuple):
    """Cells in groups that ignore each other for a while. Places count from `origin`."""

    copies: list[Copies]
    origin: tuple[int, int]
    generation: int

    def cells(self) -> Blocks:
        each = [places[:, None] + unpack(from_shape(shape)) for shape, places in self.copies]
        return gathered(each, self.origin)


def gathered(pieces: Iterable[Integers], origin: tuple[int, int]) -> Blocks:
    """The cells of several arrays whose last axis is x and y."""
    xy = np.concatenate([np.zeros((0, 2), np.int64), *(each.reshape(-1, 2) for each in pieces)])
    return Blocks.from_coordinates(xy, None, *origin)


def union(parts: Sequence[Cells]) -> Cells:
    """By halves, so that many parts cost little more than their cells."""
    if len(parts) < 2:
        return parts[0] if parts else Blocks.empty()
    return combine(union(parts[::2]), union(parts[1::2]), "|")


def find_groups(start: Snapshot, window: int, context: Context) -> Groups | None:
    """The groups `window` generations on. None if the cells are too many or too far apart."""
    box, generation = start.cells.bounding_box, start.generation + window
    if box is None:
        return Groups([], (0, 0), generation)
    if start.cells.population * window > MAX_CELLS or max(box.width, box.height) > MAX_WIDTH:
        return None
    xy, _ = start.cells.coordinates(box.x, box.y)
    # No signal crosses a gap this wide in the two windows, so wider gaps can be narrowed to it.
    gap = start.rule.reach * (4 * window + 4)
    axes = [_CompressedAxis.of(values, gap) for values in xy.T]
    near = np.stack([axis.compressed(values) for axis, values in zip(axes, xy.T, strict=True)], 1)
    if near.max() >= MAX_EXTENT:
        return None
    found = independent_groups(pack(near), start.rule, start.generation, window, context)
    if found is None:
        return None
    copies = []
    for shape, anchors in shapes(*found).items():
        places = unpack(np.array(anchors))
        for axis, values in zip(axes, places.T, strict=True):
            values[:] = axis.restored(values)
        copies.append(Copies(shape, places))
    return Groups(copies, (box.x, box.y), generation)


def groups_without(
    start: Snapshot, window: int, unwanted: Callable[[Orbit], bool], context: Context
) -> Groups | None:
    """As `find_groups`, less those with a period of at most `window` that are unwanted."""

    def is_kept(copies: Copies) -> bool:
        shape, generation = from_shape(copies.shape), start.generation + window
        orbit = find_orbit(shape, start.rule, generation, window, context)
        return orbit is None or not unwanted(orbit)

    groups = find_groups(start, window, context)
    return groups and groups._replace(copies=list(filter(is_kept, groups.copies)))


class _CompressedAxis(NamedTuple):
    """One axis with its wide gaps narrowed: where each occupied run starts, before and after."""

    wide: Integers
    narrow: Integers
    gap: int

    @classmethod
    def of(cls, values: Integers, gap: int) -> _CompressedAxis:
        ordered = np.sort(values)
        excess = np.diff(ordered, prepend=ordered[0] - gap - 1) - gap
        starts = ordered[excess > 0]
        return cls(starts, starts - excess[excess > 0].cumsum() + 1, gap)

    def compressed(self, values: Integers) -> Integers:
        run = np.searchsorted(self.wide, values, "right") - 1
        return values - self.wide[run] + self.narrow[run]

    def restored(self, values: Integers) -> Integers:
        run = np.searchsorted(self.narrow - self.gap // 2, values, "right") - 1
        return values - self.narrow[run] + self.wide[run]


def components(cells: Cells, touch: int, board: Topology) -> list[Blocks]:
    """The groups of cells that come within `touch` of each other, or meet across a board's edge."""
    if (box := cells.bounding_box) is None:
        return []
    xy, states = cells.coordinates(box.x, box.y)
    near = np.stack([_CompressedAxis.of(axis, touch + 1).compressed(axis) for axis in xy.T], 1)
    if near.max() >= MAX_EXTENT:
        raise LimitError("this pattern has too many cells to take apart; crop it first")
    labels = np.arange(len(xy), dtype=np.int32)
    parents = labels.copy()
    _spread_labels(pack(near), np.array([0, len(xy)]), labels, parents, 0, touch, False)
    pairs = _pairs_across_edges(xy, box, board)
    merge_pairs(parents, pairs[0], pairs[1])
    return split(xy, states, parents, (box.x, box.y))


def _pairs_across_edges(xy: Integers, box: Box, board: Topology) -> Labels:
    """Two rows of indices, of the cells that are neighbours because edges are joined."""
    at_an_edge = np.zeros(len(xy), bool)
    for axis, first, side in (
        (0, board.left - box.x, board.width),
        (1, board.top - box.y, board.height),
    ):
        if side and board.kind != "P":
            at_an_edge |= (xy[:, axis] == first) | (xy[:, axis] == first + side - 1)
    rim = {
        (box.x + xy.item(index, 0), box.y + xy.item(index, 1)): index
        for index in np.flatnonzero(at_an_edge)
    }
    pairs = [
        (index, rim[other])
        for (x, y), index in rim.items()
        for dx, dy in truth.SQUARE
        if (other := board.source(x + dx, y + dy)) and other in rim
    ]
    return np.array(pairs, np.int32).reshape(-1, 2).T.copy()


def split(
    xy: Integers, states: NDArray[np.uint8], labels: NDArray[Any], origin: tuple[int, int]
) -> list[Blocks]:
    """The cells of each label, in the order of the labels. Copies share their storage."""
    order = np.argsort(labels, kind="stable")
    xy, states = xy[order], states[order]
    starts = np.flatnonzero(np.diff(labels[order], prepend=-1))
    sizes, anchors = np.diff(starts, append=len(xy)), xy[starts]
    xy -= anchors.repeat(sizes, axis=0)
    made: dict[bytes, Blocks] = {}
    parts = []
    for start, size, (x, y) in zip(starts.tolist(), sizes.tolist(), anchors.tolist(), strict=True):
        part = xy[start : start + size], states[start : start + size]
        if (shape := part[0].tobytes() + part[1].tobytes()) not in made:
            made[shape] = Blocks.from_coordinates(*part)
        parts.append(made[shape].translate(origin[0] + x, origin[1] + y))
    return parts


def islands(orbit: Orbit, touch: int) -> Labels:
    """A label for each point of an orbit's history, shared by those that are ever in touch.

    It is the index of the island's first point.
    """
    points, starts = orbit.history
    labels, parents = np.empty(len(points), np.int32), np.empty(starts.item(1), np.int32)
    _spread_labels(points, starts, labels, parents, orbit.rule.reach, touch, True)
    return labels


def independent_groups(
    points: Points, rule: Rule, generation: int, window: int, context: Context
) -> tuple[Points, Labels] | None:
    """The points `window` generations on, in groups that then ignore each other for as long again.

    The first window joins each spark to the object that threw it. None if the points are too many
    to follow.
    """
    labels = np.arange(len(points), dtype=np.int32)
    parents = labels.copy()
    ends, cells = [], 0
    for start in (generation, generation + window):
        for stretch in evolve(points, rule, start, window, context):
            points = stretch.phase(stretch.steps)
            inherited = np.empty(len(stretch.points), np.int32)
            inherited[: len(labels)] = labels
            _spread_labels(*stretch, inherited, parents, rule.reach, 2 * rule.reach, False)
            labels = inherited[stretch.starts[-2] :]
            cells += len(stretch.points) - int(stretch.starts[1])
            if cells > 2 * MAX_CELLS:
                return None
        ends.append((points, labels))
    merge_pairs(parents, labels[:0], labels[:0])  # With no pairs, it only finds the roots.
    points, labels = ends[0]
    return points, parents[labels]


@compiled
def spread_labels(
    points: Span[I64],
    starts: Span[I64],
    labels: Span[I32],
    parents: Span[I32],
    reach: int,
    touch: int,
    is_orbit: bool,
) -> None:
    """Pass labels on from the first generation, merging them in the union-find `parents`.

    A cell joins those within `reach` one generation earlier, and those within `touch` in its own.
    An orbit's first points start with a label each, and all its points end with their roots.
    """
    for index in range(starts[1], len(labels)):
        labels[index] = NO_LABEL
    if is_orbit:
        for index in range(len(parents)):
            labels[index] = parents[index] = index
    for generation in range(len(starts) - 1):
        start, end = starts[generation], starts[generation + 1]
        now, now_labels = points[start:end], labels[start:end]
        if generation:
            earlier = starts[generation - 1]
            before, before_labels = points[earlier:start], labels[earlier:start]
            for dy in range(-reach, reach + 1):
                _join_row(now, now_labels, before, before_labels, parents, dy, reach)
        for dy in range(touch + 1):
            _join_row(now, now_labels, now, now_labels, parents, dy, touch)
    if is_orbit:
        for index in range(len(parents)):  # The last phase is the first one again.
            merge(parents, index, labels[len(labels) - len(parents) + index])
        for index in range(len(labels)):
            labels[index] = root(parents, labels[index])


_spread_labels = kernel(spread_labels)


@compiled
def _join_row(
    points: Span[I64],
    labels: Span[I32],
    others: Span[I64],
    other_labels: Span[I32],
    parents: Span[I32],
    dy: int,
    width: int,
) -> None:
    """Join each point to the others that lie `dy` rows down and at most `width` to either side."""
    first = 0
    for index in range(len(points)):
        middle = points[index] + dy * ROW
        while point_at(others, first) < middle - width:
            first += 1
        other = first
        while point_at(others, other) <= middle + width:
            if labels[index] == NO_LABEL:
                labels[index] = other_labels[other]
            elif labels[index] != other_labels[other]:
                labels[index] = merge(parents, labels[index], other_labels[other])
            other += 1


@compiled
def merge(parents: Span[I32], first: int, second: int) -> int:
    first, second = root(parents, first), root(parents, second)
    parents[max(first, second)] = min(first, second)
    return min(first, second)


@inlined
def root(parents: Span[I32], label: int) -> int:
    while parents[label] != label:
        parents[label] = parents[parents[label]]
        label = parents[label]
    return label


@kernel
def merge_pairs(parents: Span[I32], first: Span[I32], second: Span[I32]) -> None:
    """Merge labels in pairs, then point every label straight at its root."""
    for index in range(len(first)):
        merge(parents, first[index], second[index])
    for label in range(len(parents)):
        parents[label] = parents[parents[label]]
