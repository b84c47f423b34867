"""The catalogue's names for objects and patterns."""

from __future__ import annotations

from functools import cache, lru_cache

import numpy as np

from lifeplane import catalogue, formats
from lifeplane.analysis.ash import find_groups
from lifeplane.analysis.codes import canonical_body
from lifeplane.motion.history import History, Tick, no_tick, tables
from lifeplane.motion.moments import Moment, Timeline
from lifeplane.motion.orbits import find_orbit
from lifeplane.motion.points import MAX_EXTENT, Integers, from_shape, pack, unpack
from lifeplane.rules import LIFE, Rule
from lifeplane.rules.topology import PLANE
from lifeplane.storage import Cells

_SHIP_PERIOD = 4  # Of everything that the catalogue's guns fire.
_GROUPING_WINDOW = 8
_WARM_UP_LAPS = 8


def name_of(apgcode: str, rule: Rule = LIFE) -> str | None:
    """An object's name. In another rule it keeps the name only if it does as it does in Life."""
    entry = _by_apgcode().get(apgcode)
    return entry.name if entry and _acts_as_in_life(entry, rule.with_topology(PLANE)) else None


def name_of_shape(moment: Moment) -> str | None:
    """The name of a methuselah, gun or puffer that has just these cells, in any orientation."""
    if not _is_life(moment.rule):
        return None
    for entry in catalogue.entries():
        if entry.apgcode is None and _cells(entry).population == moment.cells.population:
            theirs = _cells(entry).coordinates()[0]
            if _spelling(theirs) == _spelling_of_cells(moment.cells):
                return entry.name
    return None


def name_of_gun(running: Moment, period: int, tick: Tick) -> str | None:
    """The name of a gun in any phase, whatever it has fired so far."""
    guns = [entry for entry in catalogue.entries() if (entry.kind, entry.period) == ("gun", period)]
    if not guns or not _is_life(running.rule) or not (ours := _without_ships(running, tick)):
        return None
    for entry in guns:
        timeline = Timeline(Moment(_cells(entry), LIFE, 0), tick)
        phases = map(timeline.at, range(_WARM_UP_LAPS * period, (_WARM_UP_LAPS + 1) * period))
        if any(_without_ships(phase, tick) == ours for phase in phases):
            return entry.name
    return None


def _without_ships(moment: Moment, tick: Tick) -> str | None:
    groups = find_groups(moment, _GROUPING_WINDOW, tick)
    kept = []
    for shape, places in groups.copies if groups else ():
        orbit = find_orbit(from_shape(shape), LIFE, 0, _SHIP_PERIOD, no_tick)
        if orbit is None or not orbit.moves:
            kept.append((places[:, None] + unpack(from_shape(shape))).reshape(-1, 2))
    return _spelling(np.concatenate(kept)) if kept else None


def _spelling_of_cells(cells: Cells) -> str | None:
    box = cells.bounding_box
    if box is None or max(box.width, box.height) > MAX_EXTENT:
        return None
    return _spelling(cells.translate(-box.x, -box.y).coordinates()[0])


def _spelling(xy: Integers) -> str | None:
    """Text that is the same for a shape in any place and orientation."""
    xy = xy - xy.min(axis=0)
    if xy.max() > MAX_EXTENT:
        return None
    return canonical_body(History(np.sort(pack(xy)), np.array([0, len(xy)])), range(1), LIFE)


@cache
def _by_apgcode() -> dict[str, catalogue.Entry]:
    return {entry.apgcode: entry for entry in catalogue.entries() if entry.apgcode}


@cache
def _cells(entry: catalogue.Entry) -> Cells:
    return formats.read(entry.rle).cells


def _is_life(rule: Rule) -> bool:
    return (
        rule.states == 2
        and rule.reach == 1
        and rule.topology.is_plane
        and np.array_equal(tables(rule), tables(LIFE))
    )


@lru_cache(maxsize=1024)
def _acts_as_in_life(entry: catalogue.Entry, rule: Rule) -> bool:
    if _is_life(rule):
        return True
    if rule.states > 2 or entry.period is None:
        return False
    points = pack(_cells(entry).coordinates()[0])
    ours, lifes = (find_orbit(points, each, 0, entry.period) for each in (rule, LIFE))
    return bool(ours and lifes and np.array_equal(ours.history.points, lifes.history.points))
