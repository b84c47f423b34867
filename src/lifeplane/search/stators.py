"""Making an oscillator lighter: the same rotor, held by the fewest cells that never change."""

from __future__ import annotations

import numpy as np

from lifeplane.core.counts import whole_number
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError
from lifeplane.pattern import Pattern, value_of
from lifeplane.runtime.interrupts import Progress
from lifeplane.search.problem import OPTIONS, UNKNOWN, Problem, check_rule
from lifeplane.search.region import MAX_COUNTED_CELLS, MAX_GENERATIONS, check_size
from lifeplane.search.solver import Solver
from lifeplane.search.verdicts import Deadline


def stator(
    p: Pattern, margin: int = 2, *, timeout: float | None = None, progress: Progress | None = None
) -> Pattern:
    """An oscillator with p's rotor, evolving the same way, and the fewest stator cells.

    They lie within `margin` of p's box. It is p itself if none has fewer. `timeout` and `progress`
    are as for `predecessor`.
    """
    deadline, rule = Deadline(timeout, progress), value_of(p).rule
    margin = whole_number(margin, "the margin")
    check_rule(rule)
    phases = _phases(p, deadline)
    allowed = _box_of(p).grown(margin)
    allowed = allowed.overlap(rule.topology.spanning(allowed)) or allowed
    box = allowed
    for phase in phases:
        box = box.union(phase.bounding_box or box)
    check_size(box, len(phases), rule, counted=True)

    drawing = np.array([phase.to_array(box) for phase in [*phases, p]], np.int8)
    is_rotor = (drawing != drawing[0]).any(axis=0)
    if not is_rotor.any():
        raise InputError("this is a still life, so it has no rotor to keep")
    is_free = np.zeros_like(is_rotor)
    is_free[allowed.slices(box)] = True
    is_free &= ~is_rotor
    drawing[:, is_free] = UNKNOWN

    problem = Problem(drawing, box, rule, p.generation)
    problem.tie(problem.cells[:, is_free], problem.cells[0, is_free])
    with Solver(deadline, **OPTIONS) as solver:
        problem.encode(solver, mostly_still=True)
        return problem.fewest(solver, p)


def _phases(p: Pattern, deadline: Deadline) -> list[Pattern]:
    """One period of p, which must come back in place."""
    check_size(_box_of(p), 1, p.rule, counted=True)
    phases = [p]
    while (following := phases[-1][1]) != p or len(phases) % p.rule.period:
        deadline.poll()
        phases.append(following)
        reached = following.bounding_box or Box(0, 0, 0, 0)
        if len(phases) > MAX_GENERATIONS or reached.area > MAX_COUNTED_CELLS:
            raise InputError(
                f"this is no oscillator of a period up to {MAX_GENERATIONS:,} and a box of up to "
                f"{MAX_COUNTED_CELLS:,} cells; 'identify' says what it is"
            )
    return phases


def _box_of(p: Pattern) -> Box:
    if p.bounding_box is None:
        raise InputError("this pattern is empty, so it has no rotor to keep")
    return p.bounding_box
