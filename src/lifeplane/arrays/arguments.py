"""Checking a caller's boards and rules against each other, without copying the boards."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.job import Boards, Job
from lifeplane.backends.schedule import Schedule
from lifeplane.core.arrays import to_numpy
from lifeplane.errors import InputError
from lifeplane.pattern import Pattern
from lifeplane.rules import LIFE, Rule, apply_boundary, parse_rule
from lifeplane.rules.lists import RuleList
from lifeplane.rules.rule import MAX_STATES
from lifeplane.run import registry
from lifeplane.run.batches import Batch
from lifeplane.runtime.context import Context
from lifeplane.runtime.memory import new_array
from lifeplane.storage.arguments import state_array

Rules: TypeAlias = str | Rule | Sequence[Any] | NDArray[Any]


class Call:
    """The boards of a call, in one row however many axes they came in, each with its rule."""

    def __init__(
        self, a: Any, rule: Rules, boundary: str | None, schedule: Schedule | None
    ) -> None:
        listed = np.array(rule, object) if is_rule_list(rule) else None
        parsed = parse_rule(rule) if listed is None else None  # type: ignore[arg-type]
        array = as_array(a, parsed)
        on_board = partial(rule_on_board, array.shape, boundary=boundary)
        self.rule, self.shape = on_board(parsed or LIFE), array.shape
        rules = rule_numbers = sources = None
        if schedule and schedule.shape:
            self.shape = with_one_each(self.shape, schedule.shape, "chances for alpha and noise")
        if listed is not None:
            self.shape = with_one_each(self.shape, listed.shape, "rules")
            rules, rule_numbers = (
                RuleList(listed.ravel().tolist(), on_board),
                self._spread(listed.shape),
            )
            self.rule = rules.with_most_states
        if self.shape != array.shape:
            sources = self._spread(array.shape[:-2])
        check_values(array, self.rule)
        self._dtype = array.dtype if can_hold(array.dtype, self.rule) else np.uint8
        self._schedule = schedule and schedule.spread(self.shape[:-2])
        count = math.prod(self.shape[:-2])
        self._boards = Boards(as_batch(array), count, sources, rules, rule_numbers)
        _check_each(self._boards)

    def _spread(self, shape: tuple[int, ...]) -> NDArray[np.intp]:
        """For each board, its number among things of this shape."""
        return np.broadcast_to(np.arange(math.prod(shape)).reshape(shape), self.shape[:-2]).ravel()

    def job(self, generations: int, context: Context, out: NDArray[Any] | None = None) -> Job:
        boards = self._boards if out is None else replace(self._boards, out=out)
        limits = context.threads, context.memory
        job = Job(boards, self.rule, 0, self._schedule, generations, *limits)
        return job._replace(compiled=registry.compiled)

    def new_result(self) -> NDArray[Any]:
        return new_array(self.shape, self._dtype, "the result")

    def step(self, generations: int, context: Context) -> NDArray[Any]:
        result = self.new_result()
        job = self.job(generations, context, as_batch(result))
        Batch(job, context).advance(generations, as_batch(result))
        return result


def _check_each(boards: Boards) -> None:
    """Under a list of rules, some may have fewer states than the rest."""
    rules, numbers = boards.rules, boards.rule_numbers
    if rules and numbers is not None and len(boards) and len(set(rules.states)) > 1:
        sources = np.arange(len(boards)) if boards.sources is None else boards.sources
        highest = boards.originals.max(axis=(1, 2))[sources]
        for number in np.flatnonzero(highest >= np.array(rules.states)[numbers]).tolist():
            state_array(boards.originals[sources[number]], rules[numbers[number]])  # It raises.


def with_one_each(shape: tuple[int, ...], listed: tuple[int, ...], what: str) -> tuple[int, ...]:
    """The shape of some boards, once their batch and a list are broadcast against each other."""
    try:
        return (*np.broadcast_shapes(shape[:-2], listed), *shape[-2:])
    except ValueError:
        raise InputError(
            f"the batch has the shape {shape[:-2]}, but the list of {what} has {listed}; "
            "give one for each board, or one board for them all"
        ) from None


def is_rule_list(rule: object) -> bool:
    return isinstance(rule, list | tuple | np.ndarray)


def is_dask_array(a: object) -> bool:
    return hasattr(a, "__dask_graph__") and hasattr(a, "numblocks")


def as_array(a: Any, rule: Rule | None) -> NDArray[Any]:
    """An array as it is; nested lists and the like as a new one, of bytes."""
    if is_dask_array(a):
        raise InputError("only step takes a dask array; for this, call .compute() on it first")
    if isinstance(a, Pattern):
        raise InputError(
            "a board is an array or a list of rows, not Pattern; "
            "a Pattern has .advance() and .to_array()"
        )
    if not hasattr(a, "__array__"):
        if not hasattr(a, "__len__") or isinstance(a, str | bytes | set | dict):
            raise InputError(f"a board is an array or a list of rows, not {type(a).__name__}")
        return state_array(a, rule or replace(LIFE, spelling="any rule", states=MAX_STATES))
    return to_numpy(a)


def as_batch(array: NDArray[Any]) -> NDArray[Any]:
    """With the shape (B, H, W). It is a view, unless the batch's axes can't be joined."""
    return array.reshape(-1, *array.shape[-2:])


def rule_on_board(shape: tuple[int, ...], rule: str | Rule, boundary: str | None) -> Rule:
    """The rule with the topology that its suffix or `boundary` gives to boards of this shape."""
    if len(shape) < 2:
        hint = "; for one dimension, see Ring" if len(shape) == 1 and shape[0] else ""
        raise InputError(
            f"a board has the shape (H, W) and a batch (B, H, W), but this is {shape}{hint}"
        )
    height, width = shape[-2:]
    if not (height >= 1 and width >= 1):
        raise InputError(f"a board needs at least one row and one column, but this is {shape}")
    chosen = apply_boundary(parse_rule(rule), boundary, (width, height), default="dead")
    board = chosen.topology
    if board.width not in (0, width) or board.height not in (0, height):
        raise InputError(
            f"the board of {chosen} is {board.width} wide and {board.height} high, but the array "
            f"has {width} columns and {height} rows; without a suffix, `boundary` fits the array"
        )
    return chosen


def check_values(array: NDArray[Any], rule: Rule) -> None:
    if not holds_states(array, rule):
        state_array(array, rule)  # It finds the cell at fault, for the message.


def holds_states(array: NDArray[Any], rule: Rule) -> bool:
    kind, states = array.dtype.kind, rule.states
    if kind == "b" or array.size == 0:
        return True
    if kind in "iu":
        # Seen as unsigned, a negative number is large, so one pass finds both faults.
        limit = states if kind == "u" or array.itemsize > 1 else min(states, 128)
        return bool(array.view(array.dtype.str.replace("i", "u")).max() < limit)
    if kind != "f" or not 0 <= array.min() <= array.max() < states:
        return False
    pieces = np.nditer(array, ["external_loop", "buffered"])
    return all(np.array_equal(piece, np.floor(piece)) for piece in pieces)


def can_hold(dtype: np.dtype[Any], rule: Rule) -> bool:
    """Whether every state of the rule fits this type."""
    if dtype.kind == "b":
        return rule.states == 2
    return dtype.kind != "i" or rule.states - 1 <= np.iinfo(dtype).max
