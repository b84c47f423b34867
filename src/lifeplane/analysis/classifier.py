"""Run a pattern until it shows what it becomes.

One pass through time feeds the watchers: for a repeat of the whole or of a part, for ash, and for
a model of growth. Each has a way to confirm what it sees, so how often they look affects only how
soon the answer comes.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from lifeplane.analysis.ash import Ash, find_ash, leaves_ash
from lifeplane.analysis.growth import (
    GrowthModel,
    always_expands,
    check_growth,
    fit_growth,
    grows_quadratically,
)
from lifeplane.analysis.identity import Limit
from lifeplane.core.geometry import Box
from lifeplane.periodic.cycles import (
    Cycle,
    Epoch,
    RepeatFinder,
    Snapshot,
    Timeline,
    cycle_entry,
    cycle_from,
    epochs,
    first_snapshot,
)
from lifeplane.periodic.groups import MAX_WIDTH
from lifeplane.periodic.orbits import MAX_CELLS, find_orbit, points_of
from lifeplane.runtime.context import Context

_MAX_SHORT_POPULATION, _MAX_SHORT_PERIOD = 1000, 144  # The first epoch finds such a period too.
_SHORT_WINDOW = 32  # Enough for the oscillators of nearly all ash, and for pairs of them.
_LONG_WINDOW_SHARE, _CONFINED_WINDOW_SHARE = 128, 16  # The run's length over the window's.
# A longer window is tried when it is this many times the last; sooner once it can rise only slowly.
_WINDOW_RISE, _RISE_AT_THE_LONGEST = 3, 1.25
_FEW_CELLS = 1 << 18  # Summed over a window's generations.
_MIN_REVIEW_GAP = 128
_CELLS_A_GENERATION_WAITED = 8  # Looking for ash is slow, so large patterns do it less often.
_LAPS_BETWEEN_FITS = (2, 4, 2, 4, 4, 7)  # Two show a steady population, and six a linear model.
_MAX_WATCHED_GROWTH = 100_000  # Cells; past this, only the population is followed closely.
_BREEDER_GROWTH = 20_000  # Cells gained before the first test for a breeder.
_BREEDER_RETRY = 8  # The factor by which that rises after each test.
_LIMIT_WHEN_TOO_WIDE = 720  # No ash can be told there, and every look is slow.
MAX_GENERATIONS = 1_000_000
MAX_GROWTH = 1_000_000  # Cells.

# Seconds are on a metered clock, which counts work. Irregular growth takes from half to twice that.
_BUDGET_SECONDS = 8.0  # For a pattern that keeps growing, unless it or its limits are large.
_LARGE_POPULATION = 100_000
_FOLLOW_UP_SHARE = 0.6  # Of the budget.
_FOLLOW_UP_SECONDS_A_CELL = 5e-9  # For each cell generation that low limits allow.
_MIN_FOLLOW_UP_SECONDS = 0.1
_MIN_LAP_SECONDS = 2.0  # For all the laps together.
_LOOK_SECONDS = 1e-4  # For the watchers to see a small snapshot.
_RECENT = 4  # A record population counts as growth until the pattern is this many times as old.
# On irregular growth HashLife would fill any memory with results that it never uses again.
_MEMO_BYTES, _MEMO_BYTES_A_CELL = 2**27, 128

_START = (0, 0)


class Settled(NamedTuple):
    """From `snapshot` on, only periodic objects. One of `cycle` and `ash` is known, or both."""

    snapshot: Snapshot
    cycle: Cycle | None
    ash: Ash | None


class Died(NamedTuple):
    generation: int


class Growing(NamedTuple):
    """`model` was seen to hold from `now` to `far`."""

    model: GrowthModel
    now: Snapshot
    far: Snapshot


class Breeding:
    """It grows quadratically, though by no exact model that was found."""


class Expanding:
    """The rule lets no pattern do anything else."""


class Undecided(NamedTuple):
    """A limit was reached at this snapshot. `seems_to_grow` if they cut a test of growth short.

    With `is_out_of_work`, the limits allowed more generations but no more work.
    """

    snapshot: Snapshot
    limit: Limit
    seems_to_grow: bool = False
    is_out_of_work: bool = False


Fate = Settled | Died | Growing | Breeding | Expanding | Undecided


def classify(start: Snapshot, generations: int, max_population: int, context: Context) -> Fate:
    if always_expands(start.rule):
        return Expanding()
    return (
        _short_orbit(start, generations, max_population, context)
        or _Classifier(start, generations, max_population, context).fate()
    )


def _short_orbit(
    start: Snapshot, generations: int, max_population: int, context: Context
) -> Settled | None:
    """A small pattern that is periodic already, which needs no engine and no watchers."""
    cells, rule, generation = start
    most = min(max_population, _MAX_SHORT_POPULATION)
    if cells.population > most or rule.reach > 1 or not leaves_ash(rule):
        return None
    if (box := cells.bounding_box) is None or (points := points_of(cells)) is None:
        return None
    orbit = find_orbit(points, rule, generation, min(generations, _MAX_SHORT_PERIOD), context)
    # With so many cells in all, one phase might be over the limit. The watchers will see to that.
    if orbit is None or len(orbit.history.points) > max_population:
        return None
    return Settled(start, Cycle(orbit.period, orbit.displacement), Ash.of(orbit, box[:2]))


class _Classifier:
    """One run, within limits on its generations and its population, and a budget of work.

    Following up signs of growth takes it past both limits, and has a share of the budget. The
    budget ends only a run that is growing. The caller's `fraction` tells how much of any is used.
    """

    def __init__(
        self, start: Snapshot, generations: int, max_population: int, caller: Context
    ) -> None:
        self._start, self._caller = start, caller
        self._can_grow = not start.rule.topology.is_finite
        # Work that no budget counts is left to the caller's context, which may have more threads.
        self._context = (
            Context(memory=caller.memory.asked, progress=self._report, metered=True)
            if self._can_grow
            else caller
        )
        self._start_box = start.cells.bounding_box or Box(0, 0, 0, 0)
        self._is_too_wide = max(self._start_box.width, self._start_box.height) > MAX_WIDTH
        if self._is_too_wide:
            generations = min(generations, _LIMIT_WHEN_TOO_WIDE)
        self._end, self._max_population = start.generation + generations, max_population
        self._generations = generations
        self._budget = _budget_seconds(start.cells.population, generations, max_population)
        within_limits = _FOLLOW_UP_SECONDS_A_CELL * min(generations * max_population, 2**63)
        self._allowance = min(
            max(within_limits, _MIN_FOLLOW_UP_SECONDS), _FOLLOW_UP_SHARE * self._budget
        )
        self._spent = 0.0  # On following up.
        self._peak_age = 0
        self._repeats = RepeatFinder()
        self._next_review = self._next_ash = start.generation
        self._peak = self._reviewed_peak = 0
        self._last_population = start.cells.population
        self._long_window, self._next_breeder_test = _SHORT_WINDOW, _BREEDER_GROWTH
        self._models_fail_until = start.generation

    def fate(self) -> Fate:
        if self._start.cells.population > self._max_population:
            return self._undecided(self._start)
        with self._context.memo_limit(_MEMO_BYTES + _MEMO_BYTES_A_CELL * self._max_population):
            timeline = Timeline(self._start, self._context)
            for epoch in epochs(self._start.generation, self._end):
                if (fate := self._watch(epoch, timeline)) is not None:
                    return fate
            return self._undecided(timeline.at(self._end))

    def _undecided(self, last: Snapshot) -> Undecided:
        limit: Limit = "width" if self._is_too_wide else "max_generations"
        if last.cells.population > self._max_population:
            limit = "max_population"
        return Undecided(last, limit, self._spent > self._allowance)

    def _report(self, _: float) -> None:
        self._caller.progress(self._caller.fraction)

    def _note_used(self, share: float) -> None:
        self._caller.fraction = min(max(self._caller.fraction, share), 1)

    def _follow_up(self, look: Callable[[], Fate | None]) -> Fate | None:
        """Look ahead of the run, with the work that is left for that."""
        context, fate = self._context, None
        if self._spent <= self._allowance:
            started = context.clock()
            with context.budget(self._allowance - self._spent):
                fate = look()
            self._spent += context.clock() - started
        return fate

    def _is_out_of_work(self, snapshot: Snapshot) -> bool:
        """Note the look at a snapshot, and tell whether it should be the last."""
        age, population = snapshot.generation - self._start.generation, snapshot.cells.population
        self._note_used(age / self._generations)
        self._context.spend(0, _LOOK_SECONDS)
        if population > self._peak:
            self._peak, self._peak_age = population, age
        if not self._can_grow or age > _RECENT * self._peak_age or self._is_confined(snapshot):
            return False
        self._note_used(used := self._context.clock() / self._budget)
        return used > 1

    def _is_confined(self, snapshot: Snapshot) -> bool:
        box = snapshot.cells.bounding_box
        return box is None or self._start_box.grown(_SHORT_WINDOW).encloses(box)

    def _watch(self, epoch: Epoch, timeline: Timeline) -> Fate | None:
        first = timeline.at(epoch.start)
        if (box := first.cells.bounding_box) is None:
            return self._death(first)
        # A pattern that has just doubled is unlikely to repeat, and a cycle would show next epoch.
        is_doubling = first.cells.population > 2 * self._last_population
        self._last_population = first.cells.population
        growth = first.cells.population - self._start.cells.population
        watch_parts = self._can_grow and growth <= _MAX_WATCHED_GROWTH
        parts = PartWatcher(self._start_box, box, epoch.stride) if watch_parts else None
        # Single steps get an engine of their own: HashLife is slow at them, and their overheads
        # would make it look better than it is at the strides.
        close_up = Timeline(first.unfolded(), self._context)
        populations: list[int] = []  # A stride apart.
        for generation in epoch.generations():
            early = epoch.in_first_stride(generation)
            on_stride = (generation - epoch.start) % epoch.stride == 0
            if parts and parts.is_done:
                parts = None
            if (
                is_doubling
                and self._can_grow
                and not (parts or on_stride or generation == epoch.end)
            ):
                continue
            snapshot = (close_up if early else timeline).at(generation)
            population = snapshot.cells.population
            if self._is_out_of_work(snapshot):
                return self._undecided(snapshot)._replace(is_out_of_work=True)
            if not population:
                return self._death(snapshot)
            if parts:
                snapshot = snapshot.unfolded()
            if lag := self._repeats.lag(snapshot, early and not is_doubling):
                return self._on_cycle(snapshot, lag)
            for lag in parts.new_lags(snapshot, early) if parts else ():
                look = partial(self._review_period, snapshot, lag)
                if lag > _SHORT_WINDOW and (fate := self._follow_up(look)):
                    return fate
            if on_stride:
                populations.append(population)
            last = population > self._max_population or generation == self._end
            if last or (not early and generation >= self._next_review):
                fate = self._review(snapshot, fit_growth(populations, epoch.stride), last)
                if fate or last:
                    return fate or self._undecided(snapshot)
        return None

    def _review(self, snapshot: Snapshot, model: GrowthModel | None, last: bool) -> Fate | None:
        age, population = snapshot.generation - self._start.generation, snapshot.cells.population
        self._next_review = snapshot.generation + max(age // 3, _MIN_REVIEW_GAP)
        # A population above every earlier one means that the pattern is still active. The first
        # review compares it with the snapshots so far.
        growing, self._reviewed_peak = population > (self._reviewed_peak or self._peak), self._peak
        if model is not None:
            return self._follow_up(partial(self._growth, snapshot, model))
        if (growth := population - self._start.cells.population) > self._next_breeder_test:
            self._next_breeder_test = growth * _BREEDER_RETRY
            if fate := self._follow_up(partial(self._breeding, snapshot)):
                return fate
        if not last and (growing or snapshot.generation < self._next_ash):
            return None
        self._next_ash = snapshot.generation + population // _CELLS_A_GENERATION_WAITED
        return self._ash(snapshot, _SHORT_WINDOW) or self._long_ash(snapshot, age, last)

    def _long_ash(self, snapshot: Snapshot, age: int, last: bool) -> Fate | None:
        """Look for ash with longer periods, whenever the run's length allows a much longer window.

        A pattern that keeps to its box may be a collection of oscillators. It gets longer windows,
        and each group is followed alone for as many cell generations as the whole has had.
        """
        population, is_confined = snapshot.cells.population, self._is_confined(snapshot)
        share = _CONFINED_WINDOW_SHARE if is_confined else _LONG_WINDOW_SHARE
        longest = MAX_CELLS * 7 // (8 * population)  # The population may rise within the window.
        window = min(max(age // share, min(age // 4, _FEW_CELLS // population)), longest)
        rise = 1 if last else _RISE_AT_THE_LONGEST if window == longest else _WINDOW_RISE
        if window < self._long_window * rise:
            return None
        self._long_window = window
        return self._ash(snapshot, window, min(age * population, MAX_CELLS) if is_confined else 0)

    def _review_period(self, snapshot: Snapshot, period: int) -> Fate | None:
        """Follow up a long period that a part of the pattern has shown.

        Parts of an irregular pattern repeat by chance, and their laps could take thousands of times
        the run's work. So the laps get only as much as the run has had, and a true period that
        needs more is found in a later epoch.
        """
        context, stride = self._context, math.lcm(period, 4)
        timeline, populations = Timeline(snapshot, context), [snapshot.cells.population]
        model, is_steady = None, False
        with context.budget(max(context.clock() - self._spent, _MIN_LAP_SECONDS)):
            for laps in _LAPS_BETWEEN_FITS:
                for population in timeline.populations(laps, stride):
                    if population > self._max_population:
                        return None
                    populations.append(population)
                snapshot = timeline.at(snapshot.generation + laps * stride)
                model, is_steady = fit_growth(populations, stride), len(set(populations)) == 1
                if model or is_steady:
                    break
        if model:
            return self._growth(snapshot, model)
        return self._ash(snapshot, stride) if is_steady else None

    def _death(self, snapshot: Snapshot) -> Died:
        def is_dead(snapshot: Snapshot) -> bool:
            return not snapshot.cells.population

        return Died(
            first_snapshot(self._start, snapshot.generation, is_dead, self._caller).generation
        )

    def _on_cycle(self, snapshot: Snapshot, lag: int) -> Settled:
        cycle = cycle_from(snapshot, lag, self._caller)
        entry = cycle_entry(self._start, snapshot.generation - lag, cycle.period, self._caller)
        return Settled(entry, cycle, None)

    def _ash(self, snapshot: Snapshot, window: int, max_cells: int = 0) -> Fate | None:
        if not leaves_ash(snapshot.rule):
            return None
        ash = find_ash(snapshot, window, self._context, max_cells)
        if ash is None or not ash.is_final(self._context):
            return None
        if not ash.orbits:
            return self._death(ash.at(ash.generation))
        return Settled(ash.first_snapshot(self._start, self._caller), ash.cycle(), ash)

    def _breeding(self, snapshot: Snapshot) -> Breeding | None:
        is_plane = snapshot.rule.topology.is_plane
        return Breeding() if is_plane and grows_quadratically(snapshot, self._context) else None

    def _growth(self, snapshot: Snapshot, model: GrowthModel) -> Growing | None:
        if not self._can_grow or snapshot.generation < self._models_fail_until:
            return None
        holds, far = check_growth(snapshot, model, self._context)
        self._models_fail_until = far.generation
        return Growing(model, snapshot, far) if holds else None


def _budget_seconds(population: int, generations: int, max_population: int) -> float:
    """It rises in proportion to a large pattern, and to each limit that is above its default."""
    factors = (
        (population, _LARGE_POPULATION),
        (generations, MAX_GENERATIONS),
        (max_population - population, MAX_GROWTH),
    )
    return _BUDGET_SECONDS * math.prod(
        min(max(size, usual), 2**63) / usual for size, usual in factors
    )


class PartWatcher:
    """Watches the parts that repeat when the whole never does, until each has repeated once.

    A gun repeats in the starting box, and so does ash. A puffer repeats behind an edge or corner of
    the pattern's box, which is known by the signs of its direction: (1, 0) is the right edge.
    """

    def __init__(self, start_box: Box, spread: Box, margin: int) -> None:
        """`spread` is the pattern's box now; only its edges far from the start count."""
        self._start_box = start_box.grown(margin)
        away = start_box.grown(max(self._start_box.width, self._start_box.height))
        across = [0] + [-1] * (spread.x < away.x) + [1] * (spread.right > away.right)
        down = [0] + [-1] * (spread.y < away.y) + [1] * (spread.bottom > away.bottom)
        self._finders = {part: RepeatFinder() for part in itertools.product(across, down)}
        self._lags: set[int] = set()

    @property
    def is_done(self) -> bool:
        return not self._finders

    def new_lags(self, snapshot: Snapshot, always_remember: bool) -> list[int]:
        """How long ago each part that repeats now was the same, unless another part told that."""
        cells, lags = snapshot.cells, set()
        box = cells.bounding_box
        assert box is not None
        for part, finder in list(self._finders.items()):
            within = snapshot._replace(cells=cells.crop(self._place(part, box)))
            if lag := finder.lag(within, always_remember):
                del self._finders[part]
                lags.add(lag)
        lags -= self._lags
        self._lags |= lags
        return sorted(lags)

    def _place(self, part: tuple[int, int], box: Box) -> Box:
        """An edge or corner is as deep as the starting box is large."""
        if part == _START:
            return self._start_box
        x, width = _span(part[0], box.x, box.width, self._start_box.width)
        y, height = _span(part[1], box.y, box.height, self._start_box.height)
        return Box(x, y, width, height)


def _span(sign: int, start: int, length: int, depth: int) -> tuple[int, int]:
    if not sign:
        return start, length
    return (start if sign < 0 else start + length - depth), depth
