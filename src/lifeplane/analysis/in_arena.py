"""What a small pattern settles into, found in the census's arena.

The arena reports ash as shapes, each of which is separated into objects only once.
"""

from __future__ import annotations

import math
import threading
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lifeplane.analysis.arena.runner import (
    MAX_GENERATIONS,
    MAX_POPULATION,
    MAX_SIDE,
    SoupArena,
    picture_of,
)
from lifeplane.analysis.objects import ash_of_points, count_objects
from lifeplane.core.geometry import TRANSFORMS
from lifeplane.periodic.cycles import Cycle, Snapshot
from lifeplane.rules import Circuits, Rule
from lifeplane.runtime.context import Context

_SHAPES_REMEMBERED = 1 << 15


class Part(NamedTuple):
    """The objects in one shape of the arena's ash."""

    apgcodes: list[str]
    period: int
    population: int
    has_ships: bool
    is_all_ships: bool


class Remains(NamedTuple):
    """The lifespan and ash of a pattern. `cycle` is that of the whole ash, if it has one."""

    lifespan: int
    objects: dict[str, int]
    cycle: Cycle | None
    population: int  # In some phase.


class _LatestArena(threading.local):
    """Making one takes as long as running ten soups."""

    rule: Rule | None = None
    arena: SoupArena | None = None


_latest = _LatestArena()


def arena_for(rule: Rule) -> SoupArena | None:
    """This thread's arena. None unless the rule is a circuit with two states, on the plane."""
    if rule is not _latest.rule and rule != _latest.rule:
        arena, on_the_plane = None, rule.topology.is_plane and not rule.fills_empty_space
        if rule.states == 2 and on_the_plane and isinstance(rule.transition, Circuits):
            arena = SoupArena(rule.transition.in_turn())
        _latest.rule, _latest.arena = rule, arena
    return _latest.arena


def remains_of(start: Snapshot, generations: int, max_population: int) -> Remains | None:
    """None unless it is small, and settles after a generation or more, not into ships alone."""
    cells, rule, generation = start
    box = cells.bounding_box
    # The arena starts at a rule's first turn, and has a limit of its own on the population.
    if generation % rule.period or max_population < MAX_POPULATION:
        return None
    if box is None or max(box.width, box.height) > MAX_SIDE or not (arena := arena_for(rule)):
        return None
    outcomes, shape_counts = arena.run(cells.to_array(box)[None], lifespans_over=0)
    lifespan = outcomes["lifespan"].item()
    if lifespan <= 0 or outcomes["age"].item() > generations:
        return None
    objects: dict[str, int] = {}
    period, population = 1, 0
    has_ships, is_all_ships = False, True
    for shape, times, _ in shape_counts:
        if (part := part_of(shape, rule)) is None:
            return None
        for apgcode in part.apgcodes:
            objects[apgcode] = objects.get(apgcode, 0) + times
        period = math.lcm(period, part.period)
        population += times * part.population
        has_ships |= part.has_ships
        is_all_ships &= part.is_all_ships
    if has_ships and is_all_ships:  # Their shapes don't tell whether they fly together.
        return None
    return Remains(lifespan, objects, None if has_ships else Cycle(period, (0, 0)), population)


@lru_cache(maxsize=_SHAPES_REMEMBERED)
def part_of(shape: bytes, rule: Rule) -> Part | None:
    """None if it is too large to separate."""
    # Separating is slow, so one orientation stands for all that the rule can't tell apart.
    picture = picture_of(shape)
    views = [TRANSFORMS[name].array(picture) for name in rule.symmetries]
    return _part_in_picture(*min((view.shape[1], view.tobytes()) for view in views), rule)


@lru_cache(maxsize=_SHAPES_REMEMBERED)
def _part_in_picture(width: int, cells: bytes, rule: Rule) -> Part | None:
    y, x = np.divmod(np.flatnonzero(np.frombuffer(cells, np.uint8)), width)
    context = Context(threads=1)
    if (ash := ash_of_points(np.column_stack((x, y)), rule, MAX_GENERATIONS, context)) is None:
        return None
    counts, moving = count_objects(ash, context), [orbit.moves for orbit, _ in ash.orbits]
    return Part(
        apgcodes=[apgcode for apgcode in sorted(counts) for _ in range(counts[apgcode])],
        period=math.lcm(*(orbit.period for orbit, _ in ash.orbits)),
        population=len(x),
        has_ships=any(moving),
        is_all_ships=all(moving),
    )
