"""Jobs that take less time than planning them would, or than loading any compiled code."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.arrays import arguments, bit_rows
from lifeplane.arrays.protocol import Curves, States, program_for
from lifeplane.backends.seams import ghosts_of
from lifeplane.rules import Rule, Topology, parse_rule, truth
from lifeplane.rules.families.lifelike import LifelikeRule

MAX_TINY_CELLS = 512
MAX_NANOSECONDS = 10**6  # For a job that is done in one call.


class TinyBoards:
    """NumPy looks each neighbourhood up in the rule's table, so no code is compiled or loaded."""

    # Once this many generations have been run so, loading compiled code would have been quicker.
    generations_left = 3000

    @classmethod
    def takes(cls, cells: int, rule: Rule, generations: int) -> bool:
        is_small = cells <= MAX_TINY_CELLS and generations < cls.generations_left
        return is_small and isinstance(rule, LifelikeRule) and rule.topology.is_finite

    def __init__(self, states: NDArray[Any], rule: Rule) -> None:
        self._cells = states.astype(np.uint8, order="C").reshape(len(states), -1)
        self._look_up = _look_up_for(rule)

    def advance(self, generations: int, curves: Curves | None = None) -> Iterator[int]:
        for done in range(generations):
            self._cells = self._look_up(self._cells)
            if curves is not None:
                curves[:, done] = np.count_nonzero(self._cells, axis=1)
            yield done + 1

    def write(self, states: NDArray[Any]) -> None:
        states[...] = self._cells.reshape(states.shape)


@lru_cache(maxsize=16)
def _look_up_for(rule: LifelikeRule) -> Callable[[States], States]:
    """A function that gives the next generation of boards with the shape (B, cells)."""
    neighbours, weights = _neighbourhoods(rule.topology)
    table = rule.next_states

    def look_up(cells: States) -> States:
        TinyBoards.generations_left -= 1
        alive = cells if rule.states == 2 else cells == 1
        cases: NDArray[np.intp] = np.vecdot(alive.take(neighbours, axis=1), weights)
        return table.take(cases) if rule.states == 2 else table[cells, cases]

    return look_up


@lru_cache(maxsize=16)
def _neighbourhoods(board: Topology) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Each cell's nine neighbours, and their weights, which are 0 past a dead edge."""
    seen = np.full((board.height + 2, board.width + 2), -1)
    seen[1:-1, 1:-1] = np.arange(board.width * board.height).reshape(-1, board.width)
    x, y, source_x, source_y = ghosts_of(board).T + 1
    seen[y, x] = seen[source_y, source_x]
    neighbours = np.lib.stride_tricks.sliding_window_view(seen, (3, 3)).reshape(-1, 9)
    return neighbours.copy(), (neighbours >= 0) * list(truth.WEIGHT.values())


class _Shortcut:
    """`step` for arrays of one shape under one rule, with all that can be worked out beforehand."""

    def __init__(self, shape: tuple[int, ...], rule: LifelikeRule) -> None:
        self.rule, self._shape, self._cells = rule, shape, math.prod(shape)
        self._program = program_for(rule, shape, 0)
        fixed, with_one = (bit_rows.nanoseconds(shape, self._program, n) for n in (0, 1))
        self.max_generations = (MAX_NANOSECONDS - fixed) // (with_one - fixed)
        self._call: Callable[..., int] | None = None

    def step(self, source: States, generations: int) -> States | None:
        """None if a cell is not a state."""
        if self._call is None:
            if TinyBoards.takes(self._cells, self.rule, generations):
                return self._without_compiling(source, generations)
            layout = bit_rows.layout_for(self.rule.topology, self._program)
            self._room = 3 * 8 * layout.planes * layout.plane_words
            self._call = bit_rows.step_bytes.bind(layout, self.rule.states)
        target = np.empty(self._shape, np.uint8)
        return target if self._call(source, target, bytearray(self._room), generations) else None

    def _without_compiling(self, source: States, generations: int) -> States | None:
        if source.max() >= self.rule.states:
            return None
        look_up = _look_up_for(self.rule)
        cells = source.reshape(-1, self._shape[-2] * self._shape[-1])
        for _ in range(generations):
            cells = look_up(cells)
        return cells.reshape(self._shape)


@lru_cache(maxsize=256)
def _shortcut(shape: tuple[int, ...], rule: str | Rule, boundary: str | None) -> _Shortcut | None:
    chosen = arguments.rule_on_board(shape, rule, boundary)
    if isinstance(chosen, LifelikeRule) and chosen.topology.is_finite and all(shape):
        return _Shortcut(shape, chosen)
    return None


def step_at_once(
    a: NDArray[Any], generations: int, rule: Any, boundary: Any
) -> NDArray[Any] | None:
    """The result of a small synchronous job. None for any other, and for a bad array."""
    if type(rule) is not str or "/" not in rule:  # What a name means depends on the rule files.
        rule = None if arguments.is_rule_list(rule) else parse_rule(rule)
        if not isinstance(rule, LifelikeRule):
            return None
    if not (boundary is None or type(boundary) is str):
        return None
    shortcut = _shortcut(a.shape, rule, boundary)
    if shortcut is None or not 0 < generations <= shortcut.max_generations:
        return None
    if a.dtype.char == "B":
        return shortcut.step(np.ascontiguousarray(a), generations)
    if not (
        arguments.can_hold(a.dtype, shortcut.rule) and arguments.holds_states(a, shortcut.rule)
    ):
        return None
    result = shortcut.step(a.astype(np.uint8, order="C"), generations)
    return None if result is None else result.astype(a.dtype)
