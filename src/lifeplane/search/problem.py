"""What every SAT search asks: cells over time, under a rule, that are dead, live, unknown or tied.

Each cell is a literal: `FALSE`, `TRUE` or a variable. Cells that are tied share one.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifeplane.core.geometry import Box
from lifeplane.errors import InputError
from lifeplane.pattern import Pattern
from lifeplane.rules import Rule
from lifeplane.search import encoding
from lifeplane.search.formula import FALSE, TRUE, Literals, known
from lifeplane.search.region import Region, pattern_in
from lifeplane.search.solver import Solver
from lifeplane.search.verdicts import Deadline, TimedOut, confirm

UNKNOWN = -1  # In a drawing, beside 0 and 1.

# CaDiCaL's stable mode alone, trying dead cells first. It is measured to find predecessors sooner,
# but not periodic patterns.
OPTIONS = {"stabilizeonly": 1, "phase": 0}


def unknown(generations: int, box: Box) -> NDArray[np.int8]:
    """A drawing in which nothing is known yet."""
    return np.full((generations, box.height, box.width), UNKNOWN, np.int8)


def check_rule(rule: Rule) -> None:
    if rule.states != 2 or rule.reach != 1 or rule.is_triangular:
        raise InputError(
            f"{rule.spelling} can't be searched: that takes a rule of two states in which a cell "
            "sees only its eight neighbours, such as B36/S23, B2-a/S12, B2/S34H or a MAP rule"
        )
    if rule.fills_empty_space and not rule.topology.is_finite:
        raise InputError(
            f"empty space comes alive under {rule}, so it needs a finite board, "
            f"as in '{rule.spelling}:T20,20'"
        )


class Problem:
    """A drawing of a box, as `[generation, row, column]`, whose first generation is `start`.

    Nothing lives outside the box. But with a `window`, the rule is applied only there, and the box
    need only hold what the window sees.
    """

    def __init__(
        self,
        drawing: NDArray[np.int8],
        box: Box,
        rule: Rule,
        start: int = 0,
        window: Box | None = None,
    ) -> None:
        self.box = box
        self.rule = rule
        self._start = start
        self._window = window
        self._is_contradictory = False
        self.cells = known(drawing)
        is_unknown = drawing == UNKNOWN
        self.cells[is_unknown] = TRUE + 1 + np.arange(is_unknown.sum())

    def tie(self, first: ArrayLike, second: ArrayLike) -> None:
        """Make some of `cells` equal to others, or to constants, place by place."""
        pairs = np.stack(np.broadcast_arrays(first, second)).reshape(2, -1)
        while (pairs := pairs[:, pairs[0] != pairs[1]]).size:
            low, high = np.sort(pairs, axis=0)
            if (high == TRUE).any():  # Then `low` is FALSE.
                self._is_contradictory = True
                return
            renamed = np.array([*range(self.cells.max() + 1), FALSE], np.int32)  # FALSE is -1.
            renamed[high] = low
            self.cells = renamed[self.cells]
            pairs = renamed[pairs]

    def repeat(self, period: int, dx: int = 0, dy: int = 0) -> None:
        """Make generation `period` the first one again, moved."""
        # A background that flashes is the same again only after an even number of generations.
        self._is_contradictory |= period % self.rule.period != 0
        self.tie(self.cells[0], shifted(shifted(self.cells[0], dx, dy), -dx, -dy))
        self.tie(self.cells[period], shifted(self.cells[0], dx, dy))

    def encode(self, solver: Solver, *, mostly_still: bool = False) -> None:
        """Give the cells to a new solver, with the clauses of the rule.

        Where cells are tied through time, each generation would repeat the clauses of the last. So
        say if they are `mostly_still`: it is several times quicker.
        """
        solver.unknown(max(int(self.cells.max()) - TRUE, 0))
        if self._is_contradictory:
            solver.add([FALSE])
            return
        if self._window:
            region = Region(self.box, self.box, self.rule.topology)
        else:
            region = Region.of(self.box, self.rule)
        ruled = self._window or region.area
        seen = ruled.grown(1).slices(region.area.grown(1))
        inside = ruled.slices(region.area)
        before = np.array([region.framed(cells)[seen] for cells in self.cells[:-1]])
        after = np.array([region.spread(cells)[inside] for cells in self.cells[1:]])
        turns = self.rule.period
        for step in range(turns if mostly_still else len(after)):
            table = self.rule.tables[(self._start + step) % turns].tobytes()
            if mostly_still:
                encoding.add_distinct(solver, table, before[step::turns], after[step::turns])
            else:
                encoding.add_generation(solver, table, before[step], after[step])

    def solution(self, solver: Solver) -> tuple[Pattern, NDArray[np.bool_]]:
        """The first generation that the solver has found, and all of them, run on the engines."""
        history = solver.values(self.cells)
        first = phase = pattern_in(history[0], self.box, self.rule, self._start)
        for cells in history[1:]:
            phase = phase[1].crop(self._window) if self._window else phase[1]
            confirm(self.box.encloses(phase.bounding_box or self.box))
            confirm(np.array_equal(phase.to_array(self.box), cells))
        return first, history

    def solve(
        self, deadline: Deadline, *, minimal: bool = False, non_empty: bool = False
    ) -> Pattern | None:
        """The first generation of a solution, or None if there is none."""
        with Solver(deadline, **OPTIONS) as solver:
            self.encode(solver)
            if non_empty:
                solver.add(self.cells[0].ravel())
            if not solver.solve():
                return None
            found, _ = self.solution(solver)
            return self.fewest(solver, found) if minimal else found

    def fewest(self, solver: Solver, best: Pattern) -> Pattern:
        """Ask for fewer cells than the best solution so far has, until there is none."""
        first = self.cells[0]
        drawn = int((first == TRUE).sum())
        try:
            at_least = solver.population(
                np.where(first == TRUE, FALSE, first), best.population - drawn
            )
            while best.population > drawn:
                solver.add([-at_least[best.population - drawn - 1]])
                if not solver.solve():
                    break
                best, _ = self.solution(solver)
        except (TimedOut, KeyboardInterrupt) as stop:
            vars(stop)["best"] = best  # On a Ctrl-C too, for the command to print.
            raise
        return best


def shifted(cells: Literals, dx: int, dy: int) -> Literals:
    """The same box, with its cells moved; those that leave it are lost."""
    box = Box(0, 0, cells.shape[1], cells.shape[0])
    moved = np.full_like(cells, FALSE)
    if kept := box.overlap(box.moved(dx, dy)):
        moved[kept.slices(box)] = cells[kept.slices(box.moved(dx, dy))]
    return moved
