"""Count what a range of soups leaves. This is the work that a thread or a cluster's worker does.

The compiled arena settles nearly every soup and reports its ash as shapes, each of which is
separated into objects once. The rare soup that outgrows the arena goes to `identify`.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lifeplane.analysis import identify
from lifeplane.analysis.objects import separate_points
from lifeplane.census.arena.running import EXPLODED, OUTGROWN, Arena, cells_of, pack_soups
from lifeplane.census.limits import MAX_GENERATIONS, MAX_POPULATION
from lifeplane.census.search import Search
from lifeplane.census.tally import Tally
from lifeplane.rules import Rule

Tick = Callable[[], None]

_SOUPS_MADE_AT_ONCE = 2048


def prepare(search: Search) -> None:
    """Compile what nearly every soup needs."""
    if circuits := search.rule.circuits():
        Arena(circuits)
    separate_points(np.array([[0, 0], [1, 0], [2, 0]]), search.rule, max_period=2)


def count_soups(search: Search, numbers: range, tick: Tick = lambda: None) -> Tally:
    """`tick` is called several times a second, and raises to give up."""
    tally = Tally(len(numbers))
    circuits = search.rule.circuits()
    if not circuits:
        for number in numbers:
            _follow_soup(search, number, tally, tick)
        return tally
    arena = Arena(circuits)
    for start in range(0, len(numbers), _SOUPS_MADE_AT_ONCE):
        waiting = numbers[start : start + _SOUPS_MADE_AT_ONCE]
        soups = pack_soups(search.soups(waiting))
        while waiting:
            done = _run_some(search, arena, soups, waiting, tally, tick)
            soups, waiting = soups[done:], waiting[done:]
    return tally


def _run_some(
    search: Search,
    arena: Arena,
    soups: NDArray[np.uint32],
    numbers: range,
    tally: Tally,
    tick: Tick,
) -> int:
    """Add the first few soups to the tally, and return how many."""
    tick()
    fates, sightings = arena.run(soups)
    objects = []
    for sighting in sightings:
        tick()
        objects.append(_objects_in(sighting.shape, search.rule))
    if None in objects:
        # Some ash is past what can be separated. Only alone can a soup be told to be its source.
        if len(fates) == 1:
            _follow_soup(search, numbers[0], tally, tick)
        else:
            for index in range(len(fates)):
                _run_some(search, arena, soups[index : index + 1], numbers[index:], tally, tick)
        return len(fates)

    for sighting, apgcodes in zip(sightings, objects, strict=True):
        for apgcode in apgcodes or ():
            tally.add_objects(apgcode, sighting.times, numbers[sighting.first_soup])
    exploded = [numbers[index] for index in np.flatnonzero(fates == EXPLODED)]
    tally.add_unsettled(len(exploded), exploded)
    for index in np.flatnonzero(fates == OUTGROWN):
        _follow_soup(search, numbers[index], tally, tick)
    return len(fates)


@lru_cache(maxsize=1 << 16)
def _objects_in(shape: bytes, rule: Rule) -> list[str] | None:
    return separate_points(cells_of(shape), rule, max_period=MAX_GENERATIONS)


def _follow_soup(search: Search, number: int, tally: Tally, tick: Tick) -> None:
    """Add one soup to the tally the slow and general way."""
    tick()
    identity = identify(
        search.pattern(number),
        max_generations=MAX_GENERATIONS,
        max_population=MAX_POPULATION,
        progress=lambda _: tick(),
    )
    if identity.ash is None:
        tally.add_unsettled(1, [number])
        return
    for apgcode, count in identity.ash.items():
        tally.add_objects(apgcode, count, number)
