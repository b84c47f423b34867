"""Still lifes, oscillators and spaceships of one period and displacement in a box."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.counts import whole_number
from lifeplane.core.geometry import TRANSFORMS, Box
from lifeplane.core.symmetries import SYMMETRIES, Symmetry, symmetry_named
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.rules import Rule, parse_rule
from lifeplane.runtime.interrupts import Progress
from lifeplane.search.formula import Literals
from lifeplane.search.problem import Problem, check_rule, shifted, unknown
from lifeplane.search.region import Region, check_on_plane, check_size, checked_displacement, placed
from lifeplane.search.solver import Solver, solver_folder
from lifeplane.search.verdicts import Deadline, Results, confirm

# Generations of a box, as `[generation, row, column]`.
History = NDArray[np.bool_]


def periodic(
    width: int,
    height: int,
    period: int,
    displacement: Iterable[int] = (0, 0),
    rule: str | Rule = "B3/S23",
    symmetry: str = "C1",
    max_population: int | None = None,
    timeout: float | None = None,
    *,
    progress: Progress | None = None,
) -> Iterator[Pattern]:
    """Every pattern of just this least period and displacement that fits in the box, as found.

    Generations 0 to `period` must all fit. Each pattern comes once, whatever its phase, place or
    orientation, in a phase with at most `max_population` cells. `timeout` counts from this call;
    it and `progress` are as for `predecessor`.
    """
    deadline, chosen = Deadline(timeout, progress), parse_rule(rule)
    check_rule(chosen)
    orientations = SYMMETRIES[symmetry_named(symmetry, SYMMETRIES)].orientations
    if orientations[0].transforms:
        check_on_plane("symmetries", chosen)
    width, height = whole_number(width, "the width", 1), whole_number(height, "the height", 1)
    period = whole_number(period, "the period", 1)
    moves = checked_displacement(displacement, chosen)
    if max_population is not None:
        max_population = whole_number(max_population, "max_population")
    box = placed(width, height, chosen)
    check_size(box, period, chosen, counted=max_population is not None)
    solver_folder()  # A missing extra is reported now, and not at the first result.

    searches = [
        _Search(chosen, Box(box.x, box.y, *sides), period, moves, each, max_population)
        for each in orientations
        if min(sides := each.largest_in(width, height)) > 0 and each.keeps(moves)
    ]
    if width == height and "rcw" in chosen.symmetries and not any(moves):
        del searches[1:]  # It would find the same patterns, turned.
    return Results(_distinct(searches, deadline))


def _distinct(searches: list[_Search], deadline: Deadline) -> Iterator[Pattern]:
    from lifeplane.analysis.identify import identify

    def poll(_fraction: float) -> None:
        deadline.poll()

    seen = set()
    for search in searches:
        for pattern, history in search.solutions(deadline):
            if (key := search.canonical_form(history, deadline)) not in seen:
                seen.add(key)
                yield from_value(
                    replace(value_of(pattern), name=identify(pattern, progress=poll).name)
                )


@dataclass(frozen=True)
class _Search:
    rule: Rule
    box: Box
    period: int
    displacement: tuple[int, int]
    symmetry: Symmetry
    max_population: int | None

    def solutions(self, deadline: Deadline) -> Iterator[tuple[Pattern, History]]:
        problem = Problem(unknown(self.period + 1, self.box), self.box, self.rule)
        for name in self.symmetry.transforms:
            problem.tie(problem.cells, TRANSFORMS[name].array(problem.cells))
        problem.repeat(self.period, *self.displacement)
        with Solver(deadline) as solver:
            problem.encode(solver)
            self._narrow(solver, problem.cells)
            while solver.solve():
                pattern, history = problem.solution(solver)
                self._confirm(pattern)
                yield pattern, history
                solver.exclude(problem.cells[0], np.array([history[0], *self._copies(history)]))

    def _narrow(self, solver: Solver, history: Literals) -> None:
        """Rule out the empty pattern, shorter periods, too many cells and translations."""
        solver.add(history[0].ravel())
        for shorter, *moved in self._shorter_periods():
            solver.differ(history[shorter], shifted(history[0], *moved))
        if self.max_population is not None:
            too_many = solver.population(history[0], self.max_population + 1)[self.max_population :]
            solver.add(-too_many[:, None])
        if self.rule.topology.is_plane:  # It must touch the box's edges.
            for axis, alignment in zip((2, 1), self.symmetry.alignment, strict=True):
                if alignment != 1:
                    solver.add(history.take(-1 if alignment else 0, axis).ravel())

    def _shorter_periods(self) -> Iterator[tuple[int, int, int]]:
        """Each period, dx and dy that would repeat to make the one that is wanted."""
        dx, dy = self.displacement
        common = math.gcd(self.period // self.rule.period, dx, dy)
        for repeats in range(2, common + 1):
            if common % repeats == 0 and all(repeats % factor for factor in range(2, repeats)):
                yield self.period // repeats, dx // repeats, dy // repeats

    def _confirm(self, pattern: Pattern) -> None:
        confirm(bool(pattern) and pattern[self.period] == pattern.translate(*self.displacement))
        for shorter, dx, dy in self._shorter_periods():
            confirm(pattern[shorter] != pattern.translate(dx, dy))
        confirm(self.max_population is None or pattern.population <= self.max_population)

    def _copies(self, history: History) -> Iterator[NDArray[np.bool_]]:
        """The other phases and orientations, where the solver would put them."""
        starts = range(0, self.period, self.rule.period)
        if not self.rule.topology.is_plane:
            yield from history[starts[1:]]
            return
        (dx, dy), (across, down) = self.displacement, self.symmetry.alignment
        one_period = np.pad(history, ((0, 0), (abs(dy),) * 2, (abs(dx),) * 2))
        two_periods = np.concatenate([one_period[:-1], np.roll(one_period, (dy, dx), axis=(1, 2))])
        for start in starts:
            phase = _cropped(two_periods[start : start + self.period + 1])[0]
            for name in sorted(self.rule.symmetries):
                cells = TRANSFORMS[name].array(phase)
                spare_x, spare_y = self.box.width - cells.shape[1], self.box.height - len(cells)
                if min(spare_x, spare_y) >= 0:
                    left, top = spare_x * across // 2, spare_y * down // 2
                    copy = np.zeros_like(history[0])
                    copy[top : top + len(cells), left : left + cells.shape[1]] = cells
                    yield copy

    def canonical_form(self, history: History, deadline: Deadline) -> tuple[Any, ...]:
        """What is the same for a pattern in every phase, place and orientation."""
        forms = []
        for opened in self._wrapped(history[:-1]):
            deadline.poll()
            phases = [_cropped(phase[None])[0] for phase in opened[:: self.rule.period]]
            for name in self.rule.symmetries:
                images = map(TRANSFORMS[name].array, phases)
                forms.append(tuple(sorted((image.shape, image.tobytes()) for image in images)))
            forms = [min(forms)]
        return forms[0]

    def _wrapped(self, history: History) -> Iterator[History]:
        """On a torus, every way to cut it open before a row and a column that have cells."""
        board, area = self.rule.topology, Region.of(self.box, self.rule).area
        if not board.is_plain_torus:
            yield history
            return
        whole = np.zeros((len(history), area.height, area.width), np.bool_)
        whole[:, *self.box.slices(area)] = history
        rows = np.flatnonzero(whole.any(axis=(0, 2))) if area.height == board.height else [0]
        columns = np.flatnonzero(whole.any(axis=(0, 1))) if area.width == board.width else [0]
        for row, column in product(map(int, rows), map(int, columns)):
            yield np.roll(whole, (-row, -column), axis=(1, 2))


def _cropped(history: History) -> History:
    """Without the rows and columns at the edges where nothing ever lives."""
    rows, columns = (np.flatnonzero(history.any(axis=axes)) for axes in ((0, 2), (0, 1)))
    if not len(rows):
        return history[:, :0, :0]
    return history[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
