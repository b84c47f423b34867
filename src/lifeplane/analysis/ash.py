"""A pattern as periodic groups of cells, each on a known course for all time."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from lifeplane.analysis.encounters import Boxes, encounters
from lifeplane.periodic.cycles import (
    Cycle,
    Snapshot,
    Timeline,
    first_snapshot,
    least_period,
    shift_between,
)
from lifeplane.periodic.groups import Copies, find_groups, gathered
from lifeplane.periodic.orbits import (
    MAX_EXTENT,
    ROW,
    Integers,
    Orbit,
    find_orbit,
    from_shape,
    has_points,
    pack,
    unpack,
)
from lifeplane.rules import Rule
from lifeplane.runtime.context import Context
from lifeplane.storage import same_cells

_SLACK = 0.25  # Of a cell; up to `groups.MAX_WIDTH`, floats err by far less.
_FIRST_WINDOW = 8
_MAX_ACTIVE = 5  # Groups of a collection that are not periodic alone.
_NEIGHBOURHOOD = 32  # Cells round such a group that are followed with it.
_MARGIN_FOR_GROWTH = 4  # The factor by which their population may rise meanwhile.
_ORIGIN = np.zeros((1, 2), np.int64)
_OUTWARD = np.array([[-1], [1]])  # Times a margin, it grows boxes.


class Ash(NamedTuple):
    """Periodic groups, seen to ignore each other from `generation` for `window` more."""

    rule: Rule
    generation: int
    window: int
    orbits: list[tuple[Orbit, Integers]]
    origin: tuple[int, int]

    @classmethod
    def of(cls, orbit: Orbit, origin: tuple[int, int]) -> Ash:
        """One group."""
        return cls(orbit.rule, orbit.generation, orbit.period, [(orbit, _ORIGIN)], origin)

    def at(self, generation: int) -> Snapshot:
        """Where the groups would be if each had the plane to itself, in the past or future."""
        return Snapshot(gathered(self._pieces(generation), self.origin), self.rule, generation)

    def describes(self, snapshot: Snapshot) -> bool:
        pieces = self._pieces(snapshot.generation)
        if sum(xy.size // 2 for xy in pieces) != snapshot.cells.population:
            return False
        return same_cells(gathered(pieces, self.origin), snapshot.cells)

    def is_final(self, context: Context) -> bool:
        """Whether no two groups will ever come near enough to react."""
        return next(self._meetings(self.generation, context), None) is None

    def first_snapshot(self, start: Snapshot, context: Context) -> Snapshot:
        """The snapshot, from `start` on, after which the pattern is never anything but this ash."""
        while True:
            start = first_snapshot(start, self.generation, self.describes, context)
            interaction = self._first_interaction(start, context)
            if interaction is None:
                return start
            start = interaction

    def cycle(self) -> Cycle | None:
        """The period and displacement of the whole, if its groups keep together."""
        velocities = {_exact_velocity(orbit) for orbit, _ in self.orbits}
        if len(velocities) != 1:
            return None
        period = math.lcm(*(orbit.period for orbit, _ in self.orbits))
        if period < MAX_EXTENT:  # Groups may trade places, so the whole can repeat before they do.
            now = self.at(self.generation)
            period = least_period(
                period, lambda steps: bool(shift_between(now, self.at(now.generation + steps)))
            )
        dx, dy = (int(speed * period) for speed in velocities.pop())
        return Cycle(period, (dx, dy))

    def _pieces(self, generation: int) -> list[Integers]:
        steps = generation - self.generation
        return [places[:, None] + orbit.after(steps) for orbit, places in self.orbits]

    def _first_interaction(self, start: Snapshot, context: Context) -> Snapshot | None:
        """Look for a passing spark: a ship can brush past an object and leave both as they were."""
        last = self.generation
        doubtful: set[int] = set()
        for begin, end in self._meetings(start.generation, context):
            since, until = max(last + int(begin) - 1, start.generation), last + int(end) + 2
            doubtful.update(range(since, min(until, last)))
        timeline = Timeline(start, context)
        snapshots = map(timeline.at, sorted(doubtful))
        return next((snapshot for snapshot in snapshots if not self.describes(snapshot)), None)

    def _meetings(self, since: int, context: Context) -> Iterator[tuple[float, float]]:
        """The spans of time, counted from `generation`, in which two groups may be close."""
        by_course = defaultdict(list)
        for orbit, places in self.orbits:
            by_course[_exact_velocity(orbit), orbit.period].append((orbit, places))
        courses = [_Course.of(*course, groups) for course, groups in by_course.items()]
        margin = 2 * self.rule.reach + _SLACK
        for ours, theirs in itertools.combinations_with_replacement(courses, 2):
            closing = [float(a - b) for a, b in zip(ours.velocity, theirs.velocity, strict=True)]
            keep_together = ours.velocity == theirs.velocity
            if keep_together and math.lcm(ours.period, theirs.period) <= self.window:
                continue  # Every way in which these can meet has been seen.
            are_still = keep_together and not any(ours.velocity)
            near, earliest = ours.boxes + margin * _OUTWARD, since - self.generation
            for i, j, begin, end in encounters(near, theirs.boxes, closing, earliest, context):
                if ours is theirs and i <= j:
                    continue
                if not are_still or self._envelopes_meet(ours, i, theirs, j):
                    yield begin, end

    def _envelopes_meet(self, ours: _Course, i: int, theirs: _Course, j: int) -> bool:
        """Boxes may overlap where cells never come close, as in a tightly packed collection."""
        points, others = ours.orbits[i].envelope, theirs.orbits[j].envelope
        if len(points) > len(others):
            return self._envelopes_meet(theirs, j, ours, i)
        points = points + pack((ours.places[i] - theirs.places[j])[None])
        near = range(-2 * self.rule.reach, 2 * self.rule.reach + 1)
        rows = (points + dy * ROW for dy in near)
        return any(
            (others.searchsorted(row + near.start) != others.searchsorted(row + near.stop)).any()
            for row in rows
        )


class _Course(NamedTuple):
    """The groups that have one velocity and period: the orbit, place and box of each."""

    velocity: tuple[Fraction, ...]
    period: int
    orbits: list[Orbit]
    places: Integers
    boxes: Boxes

    @classmethod
    def of(
        cls, velocity: tuple[Fraction, ...], period: int, groups: list[tuple[Orbit, Integers]]
    ) -> _Course:
        orbits = [orbit for orbit, places in groups for _ in range(len(places))]
        boxes = np.concatenate([places[:, None] + orbit.bounds for orbit, places in groups])
        return cls(
            velocity, period, orbits, np.concatenate([places for _, places in groups]), boxes
        )


def leaves_ash(rule: Rule) -> bool:
    """Whether groups of cells can be followed each on its own, wherever they lie."""
    return rule.topology.is_plane and has_points(rule)


def find_ash(start: Snapshot, window: int, context: Context, max_cells: int = 0) -> Ash | None:
    """The ash `window` generations on, if every group then has a period of at most `window`.

    A longer period will do if the group's cells in all its phases are at most `max_cells`.
    """
    groups = find_groups(start, window, context)
    if groups is None:
        return None
    orbits, active = [], list[Copies]()
    # The largest groups are the likeliest to be still active.
    for copies in sorted(groups.copies, key=lambda copies: -len(copies.shape)):
        points = from_shape(copies.shape)
        max_period = max(window, max_cells // len(points))
        if orbit := find_orbit(points, start.rule, groups.generation, max_period, context):
            orbits.append((orbit, copies.places))
        elif max_cells and len(active) < min(_MAX_ACTIVE, len(groups.copies) // 2):
            active.append(copies)
        else:
            return None
    ash = Ash(start.rule, groups.generation, window, orbits, groups.origin)
    return _completed(ash, active, max_cells, context) if active else ash


def _completed(ash: Ash, active: list[Copies], max_cells: int, context: Context) -> Ash | None:
    """Add groups that need a neighbour at long intervals, by watching just those for longer."""
    pieces = [places[:, None] + unpack(from_shape(shape)) for shape, places in active]
    around = np.concatenate([np.stack([xy.min(axis=1), xy.max(axis=1)], 1) for xy in pieces])
    around = around + float(_NEIGHBOURHOOD) * _OUTWARD
    orbits = []
    for orbit, places in ash.orbits:
        boxes = places[:, None] + orbit.bounds
        is_near = np.zeros(len(places), bool)
        is_near[[each.ours for each in encounters(boxes, around, (0, 0), 0, context)]] = True
        pieces.append(places[is_near, None] + orbit.after(0))
        orbits += [] if is_near.all() else [(orbit, places[~is_near])]
    start = Snapshot(gathered(pieces, ash.origin), ash.rule, ash.generation)
    window = max_cells // (_MARGIN_FOR_GROWTH * start.cells.population)
    groups = find_groups(start, window, context) if window > 2 * ash.window else None
    if groups is None:
        return None
    corner = np.array(
        [ours - theirs for ours, theirs in zip(groups.origin, ash.origin, strict=True)]
    )
    for shape, places in groups.copies:
        points = from_shape(shape)
        later = find_orbit(points, ash.rule, groups.generation, max_cells // len(points), context)
        if later is None or later.moves:
            return None
        earlier = pack(later.after(-window))
        rewound = find_orbit(earlier, ash.rule, ash.generation, later.period, context)
        assert rewound is not None, "it is another phase of the same orbit"
        orbits.append((rewound, places + corner))
    # What was seen in the first window holds for these groups only if they were periodic by then.
    found = ash._replace(orbits=orbits[len(orbits) - len(groups.copies) :])
    return ash._replace(orbits=orbits) if found.describes(start) else None


def as_ash(start: Snapshot, max_period: int, context: Context) -> Ash | None:
    """The ash that a pattern is already, if it is, with no period past `max_period`."""
    window = _FIRST_WINDOW
    while (ash := find_ash(start, min(window, max_period), context)) is None:
        if window >= max_period:
            return None
        window *= 8
    return ash if ash.describes(start) and ash.is_final(context) else None


def _exact_velocity(orbit: Orbit) -> tuple[Fraction, ...]:
    return tuple(Fraction(distance, orbit.period) for distance in orbit.displacement)
