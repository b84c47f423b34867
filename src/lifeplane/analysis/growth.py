"""Endless growth: a model of the population, its test far into the future, guns and puffers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lifeplane.analysis.ash import find_ash, leaves_ash
from lifeplane.analysis.objects import count_objects
from lifeplane.core.geometry import Box
from lifeplane.errors import ResourceError
from lifeplane.periodic.cycles import Cycle, Snapshot, Timeline, cycle_within, least_period
from lifeplane.periodic.groups import Groups, groups_without
from lifeplane.periodic.orbits import SQUARE_BITS
from lifeplane.rules import Rule
from lifeplane.run.planner import can_run
from lifeplane.runtime.context import Context
from lifeplane.storage import Cells, combine, same_cells

_MIN_LAPS = 2**30  # With HashLife, a model is tested for at least this many of its periods.
_MIN_CONFIRMATIONS = 5
_MAX_LEAP_SECONDS = 4.0  # On the metered clock, for one leap of that test.
_CELL_SECONDS = 1e-9  # The least that it takes to step a live cell, with the space round it.

_FIRST_DOUBLING, _MIN_DOUBLINGS, _STEADY_DOUBLINGS = 8, 48, 10
_MAX_DOUBLING_SECONDS = 0.2  # Several times what the breeders among Golly's patterns need.
_TOLERANCE = Fraction(1001, 1000)

# A population can repeat before its cells do, and a stray ship can land where another was.
_GUN_LAPS = (2, 3, 8, 10)
_ENGINE_LAPS = (2, 6, 8, 10)
_SHIP_PERIODS = (16, 512)
_PHASES_TO_TRY = 7  # An engine can look like debris for much of its period.
_DEBRIS_PERIOD = 16


class GrowthModel(NamedTuple):
    """The differences between populations that lie `period` generations apart."""

    period: int
    first_difference: int
    second_difference: int

    def gained(self, laps: int) -> int:
        return self.first_difference * laps + self.second_difference * laps * (laps + 1) // 2

    @property
    def rate(self) -> Fraction:
        """The cells gained in a generation."""
        return Fraction(self.first_difference, self.period)


@lru_cache(maxsize=64)
def always_expands(rule: Rule) -> bool:
    """Whether a lone diagonal neighbour gives birth, so that every pattern's box must grow."""
    if rule.reach > 1 or not leaves_ash(rule):
        return False
    return bool(rule.tables[:, SQUARE_BITS[[0, 2, 6, 8]]].all())


def fit_growth(populations: Sequence[int], stride: int) -> GrowthModel | None:
    """A model of linear or quadratic growth that the last of these populations obey exactly."""
    series = np.array(populations, np.int64)
    for lag in range(1, len(series) // 3 + 1):
        firsts = series[lag:] - series[:-lag]
        seconds = firsts[lag:] - firsts[:-lag]
        confirmations = max(lag, _MIN_CONFIRMATIONS)
        for errors in seconds, seconds[lag:] - seconds[:-lag]:
            if len(errors) >= confirmations and not errors[-confirmations:].any():
                model = GrowthModel(lag * stride, int(firsts[-1]), int(seconds[-1]))
                if model.second_difference >= 0 and model.first_difference > 0:
                    return model
                if model.first_difference == model.second_difference == 0:
                    return None
    return None


def check_growth(now: Snapshot, model: GrowthModel, context: Context) -> tuple[bool, Snapshot]:
    """Whether the model holds at ever greater distances, and the last snapshot where it did.

    Whatever moves in step with the model moves at least a cell a lap, so after as many laps as the
    pattern is wide, anything that was on course to collide has done so. HashLife goes much further.
    A pattern that spreads toward a board's edge is as wide as the board.
    """
    cells, rule, generation = now
    box, board = cells.bounding_box, rule.topology
    assert box is not None
    width = box.width + box.height
    uses_hashlife = _suits_hashlife(now, context)
    horizon = max(width**2, _MIN_LAPS) if uses_hashlife else 2 * width
    laps, confirmed = 0, now
    # What takes too much work or memory to reach is not as regular as the model.
    with suppress(ResourceError):
        timeline = Timeline(now, context, "hashlife" if uses_hashlife else "auto")
        while laps < horizon:
            # Odd and even laps take turns, so that a longer period shows.
            laps += 1 + 3 * laps if laps % 2 == 0 else 3 * laps
            later = _leap(timeline, generation + laps * model.period, _MAX_LEAP_SECONDS, context)
            if later is None or later.cells.population != cells.population + model.gained(laps):
                return False, confirmed
            confirmed = later
            if _spreads_to_an_edge(box, later):
                horizon = max(horizon, 2 * (width + board.width + board.height))
                stepped = horizon * model.period * model.gained(horizon) // 2
                if stepped > _MAX_LEAP_SECONDS / _CELL_SECONDS:
                    return False, confirmed  # The edge is too far to reach.
        return True, confirmed
    return False, confirmed


def _spreads_to_an_edge(box: Box, later: Snapshot) -> bool:
    """Whether cells have left a box along an axis on which the board is bounded."""
    board, spread = later.rule.topology, box.union(later.cells.bounding_box or box)
    return bool(
        (board.width and spread.width > box.width) or (board.height and spread.height > box.height)
    )


def grows_quadratically(now: Snapshot, context: Context) -> bool:
    """Whether the population over the square of the time converges, far into the future.

    This finds the breeders whose parts have so many periods that no exact model shows in time.
    """
    box = now.cells.bounding_box
    if box is None or not _suits_hashlife(now, context):
        return False
    last = max(2 * (box.width + box.height).bit_length() + _STEADY_DOUBLINGS, _MIN_DOUBLINGS)
    # The last is no power of 2, at which a replicator's population can look regular.
    ages = [2**doublings for doublings in range(_FIRST_DOUBLING, last + 1)] + [3 * 2 ** (last - 1)]
    timeline, ratios = Timeline(now, context, "hashlife"), []
    with suppress(ResourceError):
        for age in ages:
            if not (later := _leap(timeline, now.generation + age, _MAX_DOUBLING_SECONDS, context)):
                return False
            ratios.append(Fraction(later.cells.population, age * age))
        steady = ratios[-_STEADY_DOUBLINGS:]
        return max(steady) < min(steady) * _TOLERANCE
    return False


def _suits_hashlife(now: Snapshot, context: Context) -> bool:
    return can_run("hashlife", now.cells, now.rule)


def _leap(timeline: Timeline, generation: int, seconds: float, context: Context) -> Snapshot | None:
    with context.budget(seconds):
        return timeline.at(generation)
    return None


class Gun(NamedTuple):
    """`output` counts the spaceships fired in each `interval`, the period of the streams alone."""

    period: int
    interval: int
    output: dict[str, int]


def as_gun(now: Snapshot, far: Snapshot, model: GrowthModel, context: Context) -> Gun | None:
    """The gun, if it is one, that obeys `model` from `now` until `far`."""
    box = now.cells.bounding_box
    if box is None or model.second_difference or not leaves_ash(now.rule):
        return None
    for laps in _GUN_LAPS:
        span = laps * model.period
        later = now.after(span, context)
        added = later._replace(cells=combine(later.cells, now.cells, "-"))
        change = added.after(span, context).cells.population - added.cells.population
        if 2 * change > model.gained(laps):
            break  # What was added holds the engine, so the engine moves.
        if change or (gained := _spaceships(added, context)) is None:
            continue
        lost = _spaceships(now._replace(cells=combine(now.cells, later.cells, "-")), context)
        # By `far`, every stray ship has left the pattern's box.
        if lost is not None and (cycle := cycle_within(far, box, Cycle(span, (0, 0)), context)):
            interval = _interval(far, box, cycle.period, context)
            output = {code: count * interval // span for code, count in (gained - lost).items()}
            return Gun(cycle.period, interval, output)
    return None


def _spaceships(snapshot: Snapshot, context: Context) -> Counter[str] | None:
    """The objects, if all are spaceships."""
    for window in _SHIP_PERIODS:
        if ash := find_ash(snapshot, window, context):
            if ash.describes(snapshot) and all(orbit.moves for orbit, _ in ash.orbits):
                return Counter(count_objects(ash, context))
            break
    return None


def _interval(far: Snapshot, box: Box, period: int, context: Context) -> int:
    """The period of a belt beyond the gun's reach, wide enough for all that one period fires."""
    width = period * far.rule.reach
    nearby = far._replace(cells=far.cells.crop(box.grown(3 * width))).unfolded()

    def belt(cells: Cells) -> Cells:
        return combine(cells.crop(box.grown(2 * width)), cells.crop(box.grown(width)), "-")

    def is_period(steps: int) -> bool:
        if steps % far.rule.period:
            return False
        return same_cells(belt(nearby.after(steps, context).cells), belt(nearby.cells))

    return least_period(period, is_period)


def engine_cycle(
    now: Snapshot, far: Snapshot, model: GrowthModel, context: Context
) -> Cycle | None:
    """The cycle of all that is not debris, if that travels as one from `now` until `far`."""
    if not leaves_ash(now.rule):
        return None
    for _ in range(_PHASES_TO_TRY):
        if (before := _active_groups(now, context)) is None or before.copies:
            break
        now = now.after(model.period // _PHASES_TO_TRY + 1, context)
    if before is None or not before.copies or (box := now.cells.bounding_box) is None:
        return None
    for laps in _ENGINE_LAPS:
        span = laps * model.period
        after = _active_groups(now.after(span, context), context)
        if after is None or not (shift := _shift(before, after)):
            continue
        # By `far`, the old end of the trail has left a box that keeps up with the engine.
        travelled = (distance * (far.generation - now.generation) // span for distance in shift)
        if cycle := cycle_within(far, box.moved(*travelled), Cycle(span, shift), context):
            return cycle
    return None


def _active_groups(snapshot: Snapshot, context: Context) -> Groups | None:
    return groups_without(snapshot, _DEBRIS_PERIOD, lambda _: True, context)


def _shift(before: Groups, after: Groups) -> tuple[int, int] | None:
    """How far the groups have moved together, or one end of a lone wick has, if at all."""
    old, new = before.cells().bounding_box, after.cells().bounding_box
    if old is None or new is None:
        return None
    corner = new.x - old.x, new.y - old.y
    opposite = new.right - old.right, new.bottom - old.bottom
    if corner == opposite:
        return corner if any(corner) else None
    is_lone = sum(len(places) for _, places in before.copies) == 1
    if is_lone and corner[0] * opposite[0] == corner[1] * opposite[1] == 0:
        return corner[0] + opposite[0], corner[1] + opposite[1]
    return None
