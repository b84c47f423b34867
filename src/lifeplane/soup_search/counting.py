"""Count what a range of soups leaves. This is the work that a thread or a cluster's worker does.

The compiled arena settles nearly every soup and reports its ash as shapes, each of which is
separated into objects only once. The rest are run one by one on the general engines.
"""

from __future__ import annotations

import numpy as np

from lifeplane.analysis.arena.runner import (
    EXPLODED,
    MAX_GENERATIONS,
    OUTGROWN,
    SETTLED,
    SoupArena,
)
from lifeplane.analysis.identify import identify_within
from lifeplane.analysis.in_arena import arena_for, part_of
from lifeplane.analysis.objects import separate_points
from lifeplane.rules import Rule
from lifeplane.runtime.context import Context
from lifeplane.soup_search.fallback import identify_if_settled
from lifeplane.soup_search.results import SoupTally
from lifeplane.soup_search.soups import Soups, SoupSearch

_SOUPS_MADE_AT_ONCE = 2048
_AGE_WITH_NO_ARENA = 2000


def prepare(rule: Rule, context: Context) -> None:
    """Compile what nearly every soup needs."""
    if arena_for(rule):
        separate_points([(0, 0), (1, 0), (2, 0)], rule, max_period=2, context=context)


def count_soups(
    search: SoupSearch, numbers: range, context: Context, lifespans_over: int = -1
) -> SoupTally:
    """Soups that live no longer than `lifespans_over` may be left out of the longest-lived.

    With no such bound, every task would find ten lifespans of its own, nearly all in vain. So then
    the tally keeps its `ages`, for `find_lifespans` to be called on many tasks' together.
    """
    counter = _SoupCounter(search, context, lifespans_over)
    if arena := arena_for(search.rule):
        for start in range(0, len(numbers), _SOUPS_MADE_AT_ONCE):
            waiting = numbers[start : start + _SOUPS_MADE_AT_ONCE]
            soups = np.ascontiguousarray(search.soups(waiting))
            while waiting:
                done = counter.run_some(arena, soups, waiting)
                soups, waiting = soups[done:], waiting[done:]
        if lifespans_over >= 0:
            find_lifespans(search, counter.tally, context, lifespans_over)
    else:
        for number in numbers:
            counter.run_on_engines(number, _AGE_WITH_NO_ARENA)
    counter.tally.soups = len(numbers)
    return counter.tally


def find_lifespans(search: SoupSearch, tally: SoupTally, context: Context, over: int = -1) -> None:
    """Turn a tally's `ages` into lifespans. None is more than its age, so few are needed."""
    ages, tally.ages = tally.ages, {}
    if not (arena := ages and arena_for(search.rule)):
        return
    for number in sorted(ages, key=ages.__getitem__, reverse=True):
        least = max(over, tally.lifespan_to_beat - 1)  # One less, since an earlier soup wins a tie.
        if ages[number] <= least:
            break
        context.poll()
        [outcome], _ = arena.run(search.soups(range(number, number + 1)), least)
        lifespan = int(outcome["lifespan"])
        if lifespan < 0:
            identity = identify_within(search.pattern(number), MAX_GENERATIONS, None, context)
            lifespan = identity.lifespan or 0
        if lifespan > least:
            tally.add_lifespans([(number, lifespan)])


class _SoupCounter:
    def __init__(self, search: SoupSearch, context: Context, lifespans_over: int) -> None:
        self._search, self._context, self._lifespans_over = search, context, lifespans_over
        self.tally = SoupTally()

    def run_some(self, arena: SoupArena, soups: Soups, numbers: range) -> int:
        """Add the first few soups to the tally, and return how many."""
        outcomes, shape_counts = arena.run(soups)
        found = []
        for shape, times, first_soup in shape_counts:
            self._context.poll()
            part = part_of(shape, self._search.rule)
            if part is None:
                return self._run_up_to(first_soup, arena, soups, numbers)
            found += [(apgcode, times, numbers[first_soup]) for apgcode in part.apgcodes]
        self._context.poll()

        for apgcode, times, number in found:
            self.tally.add_objects(apgcode, times, number)
        fates, ages = outcomes["fate"], outcomes["lifespan"]
        exploded = [numbers[index] for index in np.flatnonzero(fates == EXPLODED)]
        self.tally.add_unsettled(len(exploded), exploded)
        for index in np.flatnonzero(fates == OUTGROWN):
            self.run_on_engines(numbers[index], int(outcomes["age"][index]))
        old = np.flatnonzero((fates == SETTLED) & (ages > self._lifespans_over))
        self.tally.ages |= zip((old + numbers.start).tolist(), ages[old].tolist(), strict=True)
        return len(outcomes)

    def run_on_engines(self, number: int, age: int) -> None:
        identity = identify_if_settled(self._search.pattern(number), age, self._context)
        if identity is None or identity.ash is None:
            self.tally.add_unsettled(1, [number])
            return
        for apgcode, count in identity.ash.items():
            self.tally.add_objects(apgcode, count, number)
        self.tally.add_lifespans([(number, identity.lifespan or 0)])

    def _run_up_to(self, index: int, arena: SoupArena, soups: Soups, numbers: range) -> int:
        """Keep a soup whose ash is too large to separate out of the counts of the others."""
        if index:
            return self.run_some(arena, soups[:index], numbers)
        self.tally.add_unsettled(1, numbers[:1])
        return 1
