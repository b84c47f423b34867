"""Run a pattern until it shows what it becomes.

One pass through time feeds three watchers: for a repeat of the whole, for ash, and for a law of
growth. Each has a way to confirm what it sees, so how often they look affects only the speed.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from lifeplane.analysis.ash import WIDEST, Ash, find_ash
from lifeplane.analysis.growth import Law, always_expands, check_law, fit_law
from lifeplane.geometry import Box
from lifeplane.motion.cycles import Cycle, RepeatFinder, cycle_entry, cycle_from
from lifeplane.motion.history import Tick
from lifeplane.motion.moments import Epoch, Moment, Timeline, epochs, first_moment
from lifeplane.motion.orbits import MAX_CELLS

_SHORT_WINDOW = 32  # Enough for the oscillators of nearly all ash, and for pairs of them.
_LONG_WINDOW_SHARE = 128
_LEAST_REVIEW_GAP = 128
_LAPS_FOR_A_LAW = 24
_LIMIT_WHEN_TOO_WIDE = 720  # No ash can be told there, and every look is slow.


class Settled(NamedTuple):
    """From `moment` on, only periodic objects. One of `cycle` and `ash` is known, or both."""

    moment: Moment
    cycle: Cycle | None
    ash: Ash | None


class Died(NamedTuple):
    generation: int


class Growing(NamedTuple):
    """`law` was seen to hold from `now` to `far`."""

    law: Law
    now: Moment
    far: Moment


class Expanding:
    """The rule lets no pattern do anything else."""


class Undecided(NamedTuple):
    """A limit was reached at this moment."""

    moment: Moment


Fate = Settled | Died | Growing | Expanding | Undecided


class Survey:
    """`reached` is the generation that the run has got to."""

    def __init__(self, start: Moment, generations: int, max_population: int, tick: Tick) -> None:
        self.reached = start.generation
        self._start, self._tick = start, tick
        self._home = start.cells.bounding_box or Box(0, 0, 0, 0)
        if max(self._home.width, self._home.height) > WIDEST:
            generations = min(generations, _LIMIT_WHEN_TOO_WIDE)
        self._end, self._max_population = start.generation + generations, max_population
        self._repeats = RepeatFinder()
        self._next_review = start.generation
        self._last_population = start.cells.population
        self._long_window = _SHORT_WINDOW
        self._laws_fail_until = start.generation
        board = start.rule.topology
        self._can_grow = not board.is_finite
        self._leaves_ash = board.is_plane and start.rule.states == 2

    def fate(self) -> Fate:
        if always_expands(self._start.rule):
            return Expanding()
        if self._start.cells.population > self._max_population:
            return Undecided(self._start)
        timeline = Timeline(self._start, self._tick)
        for epoch in epochs(self._start.generation, self._end):
            if (fate := self._watch(epoch, timeline)) is not None:
                return fate
        return Undecided(timeline.at(self._end))

    def _watch(self, epoch: Epoch, timeline: Timeline) -> Fate | None:
        populations: list[int] = []  # A stride apart.
        seen: set[int] = set()
        home = RepeatFinder() if self._can_grow else None
        for moment in map(timeline.at, epoch.generations()):
            self.reached, population = moment.generation, moment.cells.population
            early = epoch.in_first_stride(moment.generation)
            if not population:
                return self._death(moment)
            if moment.generation == epoch.start:
                # Digests are wasted on what is plainly growing; a cycle would show next epoch.
                swelling, self._last_population = population > 2 * self._last_population, population
            if lag := self._repeats.lag(moment, early and not swelling):
                return self._on_cycle(moment, lag)
            if (moment.generation - epoch.start) % epoch.stride == 0:
                populations.append(population)
            too_many = population > self._max_population
            steady = not seen or min(seen) <= population <= max(seen)
            seen.add(population)

            fate = None
            if home and (lag := home.lag(self._near_home(moment, epoch.stride), early)):
                home = None
                fate = self._review_period(moment, lag) if lag > _SHORT_WINDOW else None
            last = too_many or moment.generation == self._end
            if fate is None and (last or (not early and moment.generation >= self._next_review)):
                fate = self._review(moment, steady or last, fit_law(populations, epoch.stride))
            if fate is not None or too_many:
                return fate or Undecided(moment)
        return None

    def _near_home(self, moment: Moment, margin: int) -> Moment:
        """What lies where the pattern began. A gun repeats there, and so does ash."""
        return moment._replace(cells=moment.cells.crop(self._home.grown(margin)))

    def _review(self, moment: Moment, steady: bool, law: Law | None) -> Fate | None:
        age = moment.generation - self._start.generation
        self._next_review = moment.generation + max(age // 3, _LEAST_REVIEW_GAP)
        if law is not None:
            return self._growth(moment, law)
        if not steady:
            return None
        fate = self._ash(moment, _SHORT_WINDOW)
        window = min(age // _LONG_WINDOW_SHARE, MAX_CELLS // moment.cells.population)
        if fate is None and window >= self._long_window * (
            1 if moment.generation == self._end else 4
        ):
            self._long_window = window
            return self._ash(moment, window)
        return fate

    def _review_period(self, moment: Moment, period: int) -> Fate | None:
        """Follow up a long period that a part of the pattern has shown."""
        stride = math.lcm(period, 4)
        timeline = Timeline(moment, self._tick)
        populations = []
        for lap in range(_LAPS_FOR_A_LAW):
            moment = timeline.at(moment.generation + stride * (lap > 0))
            populations.append(moment.cells.population)
            if populations[-1] > self._max_population:
                break
            if law := fit_law(populations, stride):
                return self._growth(moment, law)
            if lap == 2 and len(set(populations)) == 1:
                return self._ash(moment, stride)
        return None

    def _death(self, moment: Moment) -> Died:
        def is_dead(moment: Moment) -> bool:
            return not moment.cells.population

        return Died(first_moment(self._start, moment.generation, is_dead, self._tick).generation)

    def _on_cycle(self, moment: Moment, lag: int) -> Settled:
        cycle = cycle_from(moment, lag, self._tick)
        entry = cycle_entry(self._start, moment.generation - lag, cycle.period, self._tick)
        return Settled(entry, cycle, None)

    def _ash(self, moment: Moment, window: int) -> Fate | None:
        ash = find_ash(moment, window, self._tick) if self._leaves_ash else None
        if ash is None or not ash.is_final(self._tick):
            return None
        if not ash.orbits:
            return self._death(ash.at(ash.generation))
        return Settled(ash.first_moment(self._start, self._tick), ash.cycle(), ash)

    def _growth(self, moment: Moment, law: Law) -> Growing | None:
        if not self._can_grow or moment.generation < self._laws_fail_until:
            return None
        holds, far = check_law(moment, law, self._tick)
        self._laws_fail_until = far.generation
        return Growing(law, moment, far) if holds else None
