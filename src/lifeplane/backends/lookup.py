"""Tiny boards: NumPy looks each neighbourhood up in the rule's table, so no code is loaded."""

from __future__ import annotations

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
    def shortcut(cls, job: Job) -> Shortcut:
        assert isinstance(job.rule, LifelikeRule)
        table, has_two_states = job.rule.next_states, job.rule.states == 2
        neighbours, weights = _neighbourhoods(job.rule.topology, len(job.boards))
        row_starts = truth.CASES * np.arange(job.rule.states)
        every_state = bytes(range(job.rule.states))

        def step(source: States, generations: int) -> States | None:
            if source.tobytes().translate(None, every_state):
                return None
            cells: States = source.ravel()
            for _ in range(generations):
                alive = cells if has_two_states else cells == 1
                cases = np.vecdot(alive.take(neighbours), weights)
                cells = table.take(cases if has_two_states else cases + row_starts.take(cells))
            return cells.reshape(source.shape)

        return step

    def load(self, job: Job) -> None:
        self._states = job.boards.states().astype(np.uint8)
        self._step = self.shortcut(job)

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
def _neighbourhoods(board: Topology, count: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The nine neighbours of each cell of a batch, and their weights: 0 past a dead edge."""
    seen = np.full((count, board.height + 2, board.width + 2), -1)
    seen[:, 1:-1, 1:-1] = np.arange(count * board.width * board.height).reshape(
        count, -1, board.width
    )
    x, y, source_x, source_y = ghosts_of(board).T + 1
    seen[:, y, x] = seen[:, source_y, source_x]
    neighbours = np.lib.stride_tricks.sliding_window_view(seen, (3, 3), (1, 2)).reshape(-1, 9)
    return neighbours.copy(), (neighbours >= 0) * list(truth.WEIGHT.values())
