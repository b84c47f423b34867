"""Going backwards: a pattern's predecessors, and rectangles that have none."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifeplane.core.counts import whole_number
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.rules import Rule, parse_rule
from lifeplane.runtime.interrupts import Progress
from lifeplane.search import encoding
from lifeplane.search.formula import Literals, known
from lifeplane.search.region import Region, check_on_board, check_size, pattern_in, with_neighbours
from lifeplane.search.solver import Solver
from lifeplane.search.verdicts import Deadline, confirm
from lifeplane.storage import Blocks, arguments
from lifeplane.storage.value import PatternValue

# CaDiCaL's stable mode alone, trying dead cells first. It is measured to find predecessors sooner,
# but not periodic patterns.
OPTIONS = {"stabilizeonly": 1, "phase": 0}


def predecessor(
    p: Pattern,
    generations: int = 1,
    margin: int = 2,
    minimal: bool = False,
    timeout: float | None = None,
    *,
    progress: Progress | None = None,
) -> Pattern | None:
    """A pattern q for which `q[generations] == p`, or None when it is proved that there is none.

    On the plane, q and the generations after it lie within `margin` of p's box; on a finite board
    they may be anywhere. With `minimal`, q has the fewest cells. After `timeout` seconds this
    raises `TimedOut`. `progress` is called as it works, and raising from that cancels it.
    """
    deadline, rule = Deadline(timeout, progress), value_of(p).rule
    generations = whole_number(generations, "the number of generations")
    margin = whole_number(margin, "the margin")
    tables = encoding.tables_of(rule)
    start = _earlier(p, generations, len(tables))
    if not generations:
        return p
    if not p and not rule.fills_empty_space:
        return from_value(PatternValue(Blocks.empty(), rule, start))
    box = rule.topology.spanning((p.bounding_box or Box(0, 0, 0, 0)).grown(margin))
    check_size(box, generations, counted=minimal)
    region = Region.of(box, rule)

    with Solver(deadline, **OPTIONS) as solver:
        history = [*solver.unknown(generations, box.height, box.width), known(p.to_array(box))]
        for generation, (before, after) in enumerate(pairwise(history), start):
            table = tables[generation % len(tables)]
            encoding.add_generation(solver, table, region.framed(before), region.spread(after))
        if not solver.solve():
            return None
        cells = _fewest(solver, history[0]) if minimal else solver.values(history[0])
    found = pattern_in(cells, box, rule, start)
    confirm(found[generations] == p)
    return found


def _fewest(solver: Solver, cells: Literals) -> NDArray[np.bool_]:
    """Ask for fewer cells than the last solution has, until there is none."""
    best = solver.values(cells)
    at_least = solver.population(cells, int(best.sum()))
    while best.any():
        solver.add([-at_least[best.sum() - 1]])
        if not solver.solve():
            break
        best = solver.values(cells)
    return best


def is_orphan(
    array: ArrayLike,
    rule: str | Rule = "B3/S23",
    timeout: float | None = None,
    *,
    progress: Progress | None = None,
) -> bool:
    """Whether this rectangle of live and dead cells can never be born, whatever lies round it.

    If the rule has a board, the rectangle lies in its middle. `timeout` and `progress` are as for
    `predecessor`.
    """
    chosen = parse_rule(rule)
    encoding.tables_of(chosen)
    states = arguments.state_array(array, chosen)
    if states.ndim != 2 or not states.size:
        raise InputError(f"an orphan is a 2-D array of cells, not one of shape {states.shape}")
    height, width = states.shape
    box = Box(-(width // 2), -(height // 2), width, height)
    p = pattern_in(states != chosen.background(0), box, chosen, 0)
    return parent_of_rectangle(p, box, timeout, progress) is None


def parent_of_rectangle(
    p: Pattern, box: Box, timeout: float | None, progress: Progress | None
) -> Pattern | None:
    """A pattern whose next generation agrees with p throughout the box, if there is one."""
    deadline, tables = Deadline(timeout, progress), encoding.tables_of(p.rule)
    check_on_board(box, p.rule)
    start = _earlier(p, 1, len(tables))
    around = with_neighbours(box, p.rule.topology)
    check_size(around, 1)
    region = Region(around, around, p.rule.topology)
    with Solver(deadline, **OPTIONS) as solver:
        parent = solver.unknown(around.height, around.width)
        before = region.framed(parent)[box.grown(1).slices(around.grown(1))]
        encoding.add_generation(solver, tables[start % len(tables)], before, known(p.to_array(box)))
        if not solver.solve():
            return None
        found = pattern_in(solver.values(parent), around, p.rule, start)
    confirm(found[1].crop(box) == p.crop(box))
    return found


def _earlier(p: Pattern, generations: int, turns: int) -> int:
    """The generation that far before p's; if that is negative, the first with its background."""
    return max(p.generation - generations, (p.generation - generations) % turns)
