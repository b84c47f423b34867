"""The catalogue's names for objects and patterns."""

from __future__ import annotations

from collections import defaultdict
from functools import cache, lru_cache

import numpy as np

from lifeplane import catalogue, formats
from lifeplane.analysis.apgcodes import READABLE, canonical_body
from lifeplane.analysis.ash import leaves_ash
from lifeplane.periodic.cycles import Snapshot, Timeline
from lifeplane.periodic.groups import groups_without
from lifeplane.periodic.orbits import History, find_orbit, has_points, pack, points_of
from lifeplane.rules import LIFE, Rule
from lifeplane.rules.topology import PLANE
from lifeplane.runtime.context import Context
from lifeplane.storage import Cells

_GROUPING_WINDOW = 8  # Twice the period of everything that the catalogue's guns fire.
_WARM_UP_LAPS = 8


@lru_cache(maxsize=4096)
def name_of(apgcode: str, rule: Rule = LIFE) -> str | None:
    """An object's name. In another rule it keeps the name only if it does as it does in Life."""
    entry = _by_apgcode().get(apgcode)
    return entry.name if entry and _acts_as_in_life(entry, rule.with_topology(PLANE)) else None


def name_of_shape(cells: Cells, rule: Rule) -> str | None:
    """The name of an entry that is not periodic, and has just these cells, in any orientation."""
    if not _is_life(rule):
        return None
    for entry in _by_size().get(_size(cells), ()):
        if _encoding(_cells(entry)) == _encoding(cells):
            return entry.name
    return None


def name_of_gun(running: Snapshot, period: int, context: Context) -> str | None:
    """The name of a gun in any phase, whatever it has fired so far."""
    guns = [entry for entry in catalogue.entries() if (entry.kind, entry.period) == ("gun", period)]
    if not guns or not _is_life(running.rule) or not (ours := _without_ships(running, context)):
        return None
    for entry in guns:
        timeline = Timeline(Snapshot(_cells(entry), LIFE, 0), context)
        phases = map(timeline.at, range(_WARM_UP_LAPS * period, (_WARM_UP_LAPS + 1) * period))
        if any(_without_ships(phase, context) == ours for phase in phases):
            return entry.name
    return None


def _without_ships(snapshot: Snapshot, context: Context) -> str | None:
    groups = groups_without(snapshot, _GROUPING_WINDOW, lambda orbit: orbit.moves, context)
    return groups and _encoding(groups.cells())


def _encoding(cells: Cells) -> str | None:
    """Text that is the same for a shape in any place and orientation."""
    points = points_of(cells)
    if points is None:
        return None
    history = History(points, np.array([0, len(points)]))
    return canonical_body(history, range(1), LIFE, Context(), READABLE)


@cache
def _by_apgcode() -> dict[str, catalogue.Entry]:
    return {entry.apgcode: entry for entry in catalogue.entries() if entry.apgcode}


@cache
def _by_size() -> dict[tuple[int, ...], list[catalogue.Entry]]:
    """The entries that have no apgcode."""
    entries = defaultdict(list)
    for entry in catalogue.entries():
        if entry.apgcode is None:
            entries[_size(_cells(entry))].append(entry)
    return entries


def _size(cells: Cells) -> tuple[int, ...]:
    return cells.population, *sorted((cells.bounding_box or ())[2:])


@cache
def _cells(entry: catalogue.Entry) -> Cells:
    return formats.read(entry.rle).cells


@lru_cache(maxsize=64)
def _is_life(rule: Rule) -> bool:
    return leaves_ash(rule) and rule.reach == 1 and np.array_equal(rule.tables, LIFE.tables)


def _acts_as_in_life(entry: catalogue.Entry, rule: Rule) -> bool:
    if _is_life(rule):
        return True
    if not has_points(rule) or entry.period is None:
        return False
    points = pack(_cells(entry).coordinates()[0])
    ours, lifes = (find_orbit(points, each, 0, entry.period, Context(1)) for each in (rule, LIFE))
    return bool(ours and lifes and np.array_equal(ours.history.points, lifes.history.points))
