"""Going backwards: a pattern's predecessors, and rectangles that have none."""

from __future__ import annotations

from numpy.typing import ArrayLike

from lifeplane.core.counts import whole_number
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.rules import Rule, parse_rule
from lifeplane.runtime.interrupts import Progress
from lifeplane.search.problem import Problem, check_rule, unknown
from lifeplane.search.region import check_on_board, check_size, pattern_in, with_neighbours
from lifeplane.search.verdicts import Deadline
from lifeplane.storage import Blocks, arguments
from lifeplane.storage.value import PatternValue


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
    check_rule(rule)
    start = _earlier(p, generations)
    if not generations:
        return p
    if not p and not rule.fills_empty_space:
        return from_value(PatternValue(Blocks.empty(), rule, start))
    box = rule.topology.spanning((p.bounding_box or Box(0, 0, 0, 0)).grown(margin))
    check_size(box, generations, counted=minimal)
    drawing = unknown(generations + 1, box)
    drawing[-1] = p.to_array(box)
    return Problem(drawing, box, rule, start).solve(deadline, minimal=minimal)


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
    check_rule(chosen)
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
    deadline = Deadline(timeout, progress)
    check_rule(p.rule)
    check_on_board(box, p.rule)
    around = with_neighbours(box, p.rule.topology)
    check_size(around, 1)
    drawing = unknown(2, around)
    drawing[-1] = p.crop(box).to_array(around)
    return Problem(drawing, around, p.rule, _earlier(p, 1), window=box).solve(deadline)


def _earlier(p: Pattern, generations: int) -> int:
    """The generation that far before p's; if that is negative, the first in step with it."""
    return max(p.generation - generations, (p.generation - generations) % p.rule.period)
