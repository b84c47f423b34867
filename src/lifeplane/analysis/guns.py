"""Tell a gun from other things that grow: all that it adds is spaceships."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple

from lifeplane.analysis.ash import find_ash
from lifeplane.analysis.growth import Law
from lifeplane.analysis.objects import objects_in_ash
from lifeplane.motion.cycles import least_period
from lifeplane.motion.history import Tick
from lifeplane.motion.moments import Moment
from lifeplane.storage import combine, same_cells

# A population can repeat before its cells do, and a stray ship can land where another was.
_LAPS_TO_TRY = (2, 3, 8, 10)
_SHIP_PERIODS = (16, 512)


class Gun(NamedTuple):
    """`output` counts the spaceships of one period, by apgcode."""

    period: int
    output: dict[str, int]


def as_gun(now: Moment, far: Moment, law: Law, tick: Tick) -> Gun | None:
    """The gun, if it is one, that obeys `law` from `now` until `far`."""
    if law.boost or now.rule.states > 2 or not now.rule.topology.is_plane:
        return None
    for laps in _LAPS_TO_TRY:
        span = laps * law.period
        later = now.after(span, tick)
        added = later._replace(cells=combine(later.cells, now.cells, "-"))
        change = added.after(span, tick).cells.population - added.cells.population
        if 2 * change > law.gained(laps):
            break  # What was added holds the engine, so the engine moves.
        if change or (gained := _spaceships(added, tick)) is None:
            continue
        lost = _spaceships(now._replace(cells=combine(now.cells, later.cells, "-")), tick)
        if lost is not None:
            period = _period(now, far, span, tick)
            output = {code: count * period // span for code, count in (gained - lost).items()}
            return Gun(period, output)
    return None


def _spaceships(moment: Moment, tick: Tick) -> Counter[str] | None:
    """The objects, if all are spaceships."""
    for window in _SHIP_PERIODS:
        if ash := find_ash(moment, window, tick):
            if ash.describes(moment) and all(orbit.moves for orbit, _ in ash.orbits):
                return objects_in_ash(ash, tick)
            break
    return None


def _period(now: Moment, far: Moment, multiple: int, tick: Tick) -> int:
    """The period of what is left in the pattern's box, once every stray ship has gone."""
    box = now.cells.bounding_box
    assert box is not None
    within_reach = far._replace(cells=far.cells.crop(box.grown(multiple * now.rule.reach)))
    inside, background = within_reach.cells.crop(box), now.rule.background

    def is_period(steps: int) -> bool:
        later = within_reach.after(steps, tick)
        same_background = background(later.generation) == background(far.generation)
        return same_background and same_cells(later.cells.crop(box), inside)

    return least_period(multiple, is_period)
