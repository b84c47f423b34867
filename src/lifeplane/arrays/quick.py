"""`step` for jobs that take less time than checking and planning them would."""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.arrays import arguments
from lifeplane.backends.job import Boards, Job
from lifeplane.backends.protocol import Shortcut
from lifeplane.rules import Rule, parse_rule
from lifeplane.rules.families.lifelike import LifelikeRule
from lifeplane.run import planner, registry
from lifeplane.runtime.memory import NoLimit

_BYTES = np.dtype(np.uint8)
_NO_ANSWER: Any = None, None, 0


@lru_cache(maxsize=256)
def _first_answer(
    shape: tuple[int, ...], rule: str | Rule, boundary: str | None, compiled: frozenset[str]
) -> tuple[Rule, Shortcut, int]:
    """The planner's, for any array of this shape, and the most generations that it is for."""
    chosen = arguments.rule_on_board(shape, rule, boundary)
    if not (isinstance(chosen, LifelikeRule) and chosen.topology.is_finite and all(shape)):
        return _NO_ANSWER  # type: ignore[no-any-return]
    count = math.prod(shape[:-2])
    boards = Boards(np.ndarray((count, *shape[-2:]), np.uint8, b"\0", strides=(0, 0, 0)), count)
    job = Job(boards, chosen, 0, None, 1, 1, NoLimit(), compiled=compiled)
    answer = planner.first_answer(job, shape)
    return (chosen, *answer) if answer else _NO_ANSWER


def step_at_once(a: Any, generations: int, rule: Any, boundary: Any) -> NDArray[Any] | None:
    """The result of a small synchronous job. None for any other, and for a bad array."""
    if type(rule) is not str or "/" not in rule:  # What a name means depends on the rule files.
        rule = None if arguments.is_rule_list(rule) else parse_rule(rule)
        if not isinstance(rule, LifelikeRule):
            return None
    if type(generations) is not int or not (boundary is None or type(boundary) is str):
        return None
    rule, shortcut, max_generations = _first_answer(a.shape, rule, boundary, registry.compiled)
    if not 0 < generations <= max_generations:
        return None
    if a.dtype is _BYTES:
        return shortcut(a, generations)
    if not (arguments.can_hold(a.dtype, rule) and arguments.holds_states(a, rule)):
        return None
    result = shortcut(a.astype(np.uint8), generations)
    return None if result is None else result.astype(a.dtype)
