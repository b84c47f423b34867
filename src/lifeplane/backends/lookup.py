"""Tiny boards: NumPy looks each neighbourhood up in the rule's table, so no code is loaded."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.job import Job
from lifeplane.backends.protocol import UNSUITED, Backend, Cost, Counts, Shortcut
from lifeplane.backends.seams import ghosts_of
from lifeplane.rules import Circuits, Topology, truth
from lifeplane.rules.families.lifelike import LifelikeRule

States = NDArray[np.uint8]

_MAX_CELLS = 512
_MATRIX_CELLS = 36  # Up to here, weighing every cell is quicker than picking out the neighbours.
_GENERATION_SECONDS, _CELL_SECONDS = 3e-6, 2e-8
_LOADING_SECONDS = 0.03  # For LLVM and any compiled code, if that is in the cache.
_CELLS_IN_A_SLICE = 2**16


class LookUp(Backend):
    name = "lookup"
    takes_boards = True
    transitions = (Circuits,)
    records = True

    @classmethod
    def takes(cls, job: Job) -> bool:
        return super().takes(job) and isinstance(job.rule, LifelikeRule)

    @classmethod
    def bytes_needed(cls, job: Job) -> int:
        return 256 * len(job.boards) * job.boards.area

    @classmethod
    def cost(cls, job: Job, active_blocks: float) -> Cost:
        cells = len(job.boards) * job.boards.area
        if cells > _MAX_CELLS or job.compiled - {cls.name}:
            return UNSUITED
        return Cost(_GENERATION_SECONDS + _CELL_SECONDS * cells, spared=_LOADING_SECONDS)

    @classmethod
    def group_size(cls, job: Job) -> int:
        return len(job.boards)

    @classmethod
    def shortcut(cls, job: Job, shape: tuple[int, ...]) -> Shortcut:
        assert isinstance(job.rule, LifelikeRule)
        table, decays = job.rule.next_states, job.rule.decays
        every_state = bytes(range(job.rule.states))
        cases_of = _case_finder(job.rule.topology, shape)

        def step(states: States, generations: int) -> States | None:
            if states.tobytes().translate(None, every_state):
                return None
            while generations:
                cases = cases_of((states == 1 if decays else states).ravel())
                states = table[states, cases] if decays else table.take(cases)
                generations -= 1
            return states

        return step

    def load(self, job: Job) -> None:
        self._states = job.boards.states().astype(np.uint8)
        self._step = self.shortcut(job, job.boards.shape)

    def run(self, generations: int, counts: Counts | None = None) -> int:
        done = min(generations, _CELLS_IN_A_SLICE // self._states.size + 1)
        for generation in range(done):
            states = self._step(self._states, 1)
            assert states is not None
            self._states = states
            if counts is not None:
                counts[:, generation] = np.count_nonzero(states, axis=(1, 2))
        return done

    def write(self, out: NDArray[Any]) -> None:
        out[...] = self._states


@lru_cache(maxsize=16)
def _case_finder(
    board: Topology, shape: tuple[int, ...]
) -> Callable[[NDArray[Any]], NDArray[np.intp]]:
    """A function from whether each cell of a batch lives to the number of its neighbourhood."""
    count = math.prod(shape[:-2])
    seen = np.full((count, board.height + 2, board.width + 2), -1)
    seen[:, 1:-1, 1:-1] = np.arange(count * board.width * board.height).reshape(
        count, -1, board.width
    )
    x, y, source_x, source_y = ghosts_of(board).T + 1
    seen[:, y, x] = seen[:, source_y, source_x]
    neighbours = np.lib.stride_tricks.sliding_window_view(seen, (3, 3), (1, 2)).reshape(-1, 9)
    weights = (neighbours >= 0) * list(truth.WEIGHT.values())  # They are 0 past a dead edge.
    cells = len(neighbours)
    if cells <= _MATRIX_CELLS:
        matrix = np.zeros((cells, cells), np.intp)
        np.add.at(matrix, (np.arange(cells)[:, None], neighbours), weights)
        return matrix.reshape(*shape, cells).dot
    neighbours, weights = neighbours.reshape(*shape, 9).copy(), weights.reshape(*shape, 9)
    return lambda alive: np.vecdot(alive.take(neighbours), weights)
