"""Running periodic objects backwards, and saying which are at fault where that can't be done."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lifeplane.analysis.classifier import Settled
from lifeplane.analysis.identify import fate_of, identify
from lifeplane.analysis.identity import counted
from lifeplane.analysis.names import name_of_shape
from lifeplane.core.counts import whole_number
from lifeplane.errors import InputError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.periodic import groups
from lifeplane.periodic.cycles import Cycle, Snapshot, own_cycle, shape_key
from lifeplane.periodic.orbits import find_orbit, has_points, points_of
from lifeplane.rules.topology import PLANE
from lifeplane.runtime.context import Context
from lifeplane.storage import Blocks, Cells, combine
from lifeplane.storage.value import PatternValue

_SHIP_PERIOD, _PART_PERIOD = 144, 1024
_WIDEST_GAP = 32  # Between the pieces of one object that is rewound apart from others.


class _Part(NamedTuple):
    """Cells that would be periodic if they had the plane to themselves."""

    now: Snapshot
    cycle: Cycle

    def earlier(self, steps: int, context: Context) -> Cells:
        laps, rest = divmod(-steps, self.cycle.period)
        dx, dy = self.cycle.displacement
        return self.now.after(rest, context).cells.translate(laps * dx, laps * dy)


def rewind(pattern: Pattern, generations: int) -> Pattern:
    generations = whole_number(generations, "the number of generations")
    value, context = value_of(pattern), Context()
    whole_number(value.generation - generations, "the generation", least=None)
    if not generations:
        return pattern
    now = Snapshot(value.cells, value.rule, value.generation)
    splitter = _Splitter(now, context)
    for cells in _guesses(now, generations, splitter, context):
        if (past := _as_past(cells, generations, pattern)) is not None:
            return past
    if splitter.parts is None:
        fault = f"{splitter.misfit()} is not a still life, an oscillator or a spaceship"
    else:
        fault = _meeting(splitter.parts, generations, pattern, context)
    raise InputError(
        f"this pattern can't be rewound by {generations:,}: {fault}; "
        "search.predecessor finds other parents"
    )


def _guesses(now: Snapshot, steps: int, splitter: _Splitter, context: Context) -> Iterator[Cells]:
    """What the cells may have been so many generations ago, the quickest guess first."""
    for parts in splitter.partitions():
        yield groups.union([part.earlier(steps, context) for part in parts])
    match fate_of(now, context):
        case Settled(entry, cycle, ash) if entry.generation == now.generation:
            if cycle:
                yield _Part(now, cycle).earlier(steps, context)
            elif ash and steps < groups.MAX_WIDTH:
                yield ash.at(now.generation - steps).cells


def _as_past(cells: Cells, steps: int, pattern: Pattern) -> Pattern | None:
    """The cells as a pattern so many generations ago, if they do lead to this one."""
    if (box := cells.bounding_box) and not pattern.rule.topology.encloses(box):
        return None
    past = from_value(value_of(pattern).with_cells(cells, pattern.generation - steps))
    return past if past.advance(steps) == pattern else None


def _meeting(parts: list[_Part], most: int, pattern: Pattern, context: Context) -> str:
    """Which parts would have met, or met an edge, and when. That is at most so long ago."""

    def earlier(steps: int) -> Cells:
        return groups.union([part.earlier(steps, context) for part in parts])

    good, bad = 0, most
    while bad - good > 1:
        steps = min(2 * good + 1, (good + bad) // 2)
        if _as_past(earlier(steps), steps, pattern) is None:
            bad = steps
        else:
            good = steps
    rule, ago = pattern.rule, f"{counted(bad, 'generation')} ago"
    places = [part.earlier(bad, context) for part in parts]
    for part, place in zip(parts, places, strict=True):
        if (box := place.bounding_box) and not rule.topology.encloses(box):
            return f"{_described(part)} would have been past the board's edge {ago}"
    # One generation on from there, the cells are not what the parts alone would make.
    after = Snapshot(groups.union(places), rule, pattern.generation - bad).after(1, context)
    wrong = groups.components(combine(after.cells, earlier(good), "!="), 1, PLANE)[0].bounding_box
    assert wrong is not None
    near = wrong.grown(rule.reach)
    met = [part for part, place in zip(parts, places, strict=True) if place.crop(near).population]
    if len(met) > 1:
        return f"{_described(met[0])} and {_described(met[1])} would have met {ago}"
    culprit = _described(met[0]) if met else "an object"
    return f"{culprit} would have been disturbed at the board's edge {ago}"


def _described(part: _Part) -> str:
    found = identify(from_value(PatternValue(*part.now)))
    return f"the {found.name or found.kind} {_place(part.now.cells)}"


def _place(cells: Cells) -> str:
    x, y, _, _ = cells.bounding_box or (0, 0, 0, 0)
    return f"at ({x}, {y})"


class _Splitter:
    """Splits cells into periodic parts, and keeps the first such `parts`."""

    def __init__(self, now: Snapshot, context: Context) -> None:
        self._now = now._replace(rule=now.rule.with_topology(PLANE))
        self._context = context
        self._cycles: dict[tuple[bytes, int, int], Cycle | None] = {}
        self._misfit = Blocks.empty()
        self.parts: list[_Part] | None = None

    def partitions(self) -> Iterator[list[_Part]]:
        """First with the ships taken out: one can be nearer to an object than its own parts are."""
        ships, rest = [], [self._now.cells]
        for touch in 2 * self._now.rule.reach, 1:
            pieces = [piece for cells in rest for piece in groups.components(cells, touch, PLANE)]
            rest = []
            for piece in pieces:
                if (cycle := self._cycle(piece, _SHIP_PERIOD)) and any(cycle.displacement):
                    ships.append(_Part(self._now._replace(cells=piece), cycle))
                else:
                    rest.append(piece)
        if (others := self._split(groups.union(rest), _WIDEST_GAP)) is not None:
            self.parts = ships + others
            yield self.parts
        if ships and (parts := self._split(self._now.cells, _WIDEST_GAP)) is not None:
            self.parts = self.parts or parts
            yield parts

    def misfit(self) -> str:
        """What was last found not to be periodic."""
        name = name_of_shape(self._misfit, self._now.rule)
        group = f"group of {counted(self._misfit.population, 'cell')}"
        return f"the {name or group} {_place(self._misfit)}"

    def _split(self, cells: Cells, touch: int) -> list[_Part] | None:
        """Whatever is not periodic as a whole is split again, at narrower gaps."""
        parts = []
        for piece in groups.components(cells, touch, PLANE):
            if cycle := self._cycle(piece, _PART_PERIOD):
                parts.append(_Part(self._now._replace(cells=piece), cycle))
                continue
            if touch > 1:  # Cells two apart share a neighbour, so they are named together.
                self._misfit = piece
            if touch == 1 or (smaller := self._split(piece, touch // 2)) is None:
                return None
            parts += smaller
        return parts

    def _cycle(self, cells: Blocks, max_period: int) -> Cycle | None:
        _, rule, generation = self._now
        key = *shape_key(cells, rule), max_period
        if key not in self._cycles:
            if has_points(rule) and (points := points_of(cells)) is not None:
                orbit = find_orbit(points, rule, generation, max_period, self._context)
                self._cycles[key] = Cycle(orbit.period, orbit.displacement) if orbit else None
            else:
                snapshot = Snapshot(cells, rule, generation)
                self._cycles[key] = own_cycle(snapshot, max_period, self._context)
        return self._cycles[key]
