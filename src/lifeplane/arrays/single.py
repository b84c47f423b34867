"""Groups whose boards run one at a time, on the engines that patterns use."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.arrays.protocol import Curves
from lifeplane.arrays.randomness import flip_coins
from lifeplane.arrays.schedule import Schedule
from lifeplane.backends.cycles import CycleSkipper
from lifeplane.core.geometry import Box
from lifeplane.rules import Rule
from lifeplane.run import Runner
from lifeplane.run.registry import open_array
from lifeplane.runtime.context import Context
from lifeplane.storage import Blocks
from lifeplane.storage.placement import centred


class DenseBoard:
    def __init__(self, states: NDArray[Any], rule: Rule, threads: int) -> None:
        board = states[0].astype(np.uint8) if states.dtype.kind == "f" else states[0]
        self._board = open_array(board, rule, Context(threads))

    def advance(self, generations: int, curves: Curves | None = None) -> Iterator[int]:
        board, done = self._board, 0
        skipper = CycleSkipper(board.run, board.state, np.array_equal)
        while done < generations:
            if curves is None:
                done += skipper.run(generations - done)
            else:
                done += board.run(1)
                curves[0, done - 1] = board.population
            yield done

    def write(self, states: NDArray[Any]) -> None:
        self._board.to_array(states[0])


class Window:
    """An array's view of a board with an infinite side. Cells that leave it live on."""

    def __init__(self, states: NDArray[Any], rule: Rule, threads: int) -> None:
        _, height, width = states.shape
        x, y = (0, 0) if rule.topology.is_plane else centred(width, height)
        self._box = Box(x, y, width, height)
        cells = Blocks.from_array(states[0].astype(np.uint8), x, y)
        self._runner = Runner(cells, rule, 0, Context(threads))

    def advance(self, generations: int, curves: Curves | None = None) -> Iterator[int]:
        if curves is None:
            self._runner.advance(generations)
            return
        for done in range(generations):
            self._runner.advance(1)
            curves[0, done] = self._runner.cells().population
            yield done + 1

    def write(self, states: NDArray[Any]) -> None:
        states[0] = self._runner.cells().to_array(self._box)


class ByteBoards:
    """Alpha and noise for the rules that have no circuit, with the coins that `BitRows` flips."""

    def __init__(self, states: NDArray[Any], rule: Rule, schedule: Schedule) -> None:
        self._states, self._rule = np.array(states, np.uint8, order="C"), rule
        self._schedule = schedule

    def _coins(self, key: int, chance: int) -> NDArray[np.uint8]:
        heads = np.empty_like(self._states)
        flip_coins(heads, key, chance, self._schedule.first_board, self._schedule.generation)
        return heads

    def advance(self, generations: int, curves: Curves | None = None) -> Iterator[int]:
        for done in range(generations):
            schedule = self._schedule
            heads = self._coins(schedule.key, schedule.chance)
            for board, taken in zip(self._states, heads, strict=True):
                engine = open_array(board, self._rule, Context(1))
                engine.run(1)
                board ^= (board ^ engine.to_array()) * taken
                yield done
            if schedule.noise:
                self._states ^= self._coins(schedule.noise_key, schedule.noise)
            self._schedule = schedule.later(1)
            if curves is not None:
                curves[:, done] = np.count_nonzero(self._states, axis=(1, 2))

    def write(self, states: NDArray[Any]) -> None:
        states[...] = self._states
