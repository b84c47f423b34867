"""Alpha and noise for the rules that have no circuit, with the coins that `bit_rows` flips."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.job import Boards, Job
from lifeplane.backends.ltl.engine import LtlEngine
from lifeplane.backends.protocol import Backend, Counts
from lifeplane.backends.randomness import flip_coins
from lifeplane.backends.table.engine import TableEngine
from lifeplane.rules import StateTable, WeightedSum


class Coins(Backend):
    """Another back end proposes each generation, and each cell takes its proposal by chance."""

    name, family = "coins", "dense"
    takes_boards = True
    transitions = (StateTable, WeightedSum)
    updates = ("synchronous",)
    max_space_period = 2

    @classmethod
    def bytes_needed(cls, job: Job) -> int:
        return 8 * len(job.boards) * job.boards.area

    def load(self, job: Job) -> None:
        assert job.schedule
        self._states = job.boards.states().astype(np.uint8, order="C")
        self._schedule = job.schedule
        self._proposal = job._replace(start=Boards(self._states, 1), schedule=None)
        kind = TableEngine if TableEngine.takes(self._proposal) else LtlEngine
        self._proposer = kind(self.rule, self.context)

    def _coins(self, key: int, chance: int) -> NDArray[np.uint8]:
        heads = np.empty_like(self._states)
        flip_coins(heads, key, int(chance), self._schedule.first_board, self._schedule.generation)
        return heads

    def run(self, generations: int, counts: Counts | None = None) -> int:
        schedule, proposed = self._schedule, np.empty_like(self._states)
        self._proposer.load(self._proposal)
        self._proposer.run(1)
        self._proposer.write(proposed)
        self._states ^= (self._states ^ proposed) * self._coins(schedule.key, schedule.chances[0])
        if schedule.noises[0]:
            self._states ^= self._coins(schedule.noise_key, schedule.noises[0])
        self._schedule = schedule.later(1)
        return 1

    def write(self, out: NDArray[Any]) -> None:
        out[...] = self._states
