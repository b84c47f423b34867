"""What a back end is asked to do: cells or a batch of boards, a rule and a schedule."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.rules import Rule
from lifeplane.runtime.memory import MemoryLimit
from lifeplane.storage import Blocks, Cells

if TYPE_CHECKING:
    from lifeplane.backends.schedule import Schedule
    from lifeplane.rules.lists import RuleList

# A count that is as good as endless, and still fits a float.
ENDLESS_COUNT = 2**200


@dataclass(slots=True)
class Boards:
    """Checked true states on a finite board. Unlike `Cells`, they have no background."""

    originals: NDArray[Any]  # As (B, H, W), of any type.
    batch_size: int  # Of the whole batch, of which these may be a part.
    sources: NDArray[np.intp] | None = None  # Each board's original, if some serve several.
    rules: RuleList | None = None
    rule_numbers: NDArray[np.intp] | None = None  # Each board's, among `rules`.
    out: NDArray[Any] | None = None  # Where the result will go. A back end may work in it.

    @staticmethod
    def of(cells: Cells, rule: Rule, generation: int) -> Boards:
        assert rule.topology.box
        states = cells.to_array(rule.topology.box) ^ np.uint8(rule.background(generation))
        return Boards(states[None], 1)

    def to_cells(self, rule: Rule, generation: int) -> Blocks:
        differing = self.originals[0] ^ np.uint8(rule.background(generation))
        return Blocks.from_array(differing, rule.topology.left, rule.topology.top)

    def __len__(self) -> int:
        return len(self.originals if self.sources is None else self.sources)

    @property
    def shape(self) -> tuple[int, int, int]:
        _, height, width = self.originals.shape
        return len(self), height, width

    @property
    def area(self) -> int:
        """Of one board."""
        return int(self.originals.shape[1] * self.originals.shape[2])

    @property
    def is_in_place(self) -> bool:
        return self.out is self.originals

    def states(self) -> NDArray[Any]:
        return self.originals if self.sources is None else self.originals[self.sources]

    def part(self, some: slice) -> Boards:
        return Boards(
            self.originals[some] if self.sources is None else self.originals,
            self.batch_size,
            None if self.sources is None else self.sources[some],
            self.rules,
            None if self.rule_numbers is None else self.rule_numbers[some],
            None if self.out is None else self.out[some],
        )


class Job(NamedTuple):
    """All that the choice of a back end depends on, until the job has begun to run."""

    start: Cells | Boards
    rule: Rule  # Of a list, the one with the most states.
    generation: int
    schedule: Schedule | None  # None if every cell follows the rule at once.
    generations: int  # That are expected.
    threads: int
    memory: MemoryLimit
    looks: int = 1  # How often the cells will be read in those generations.
    is_recording: bool = False  # Whether each generation's population is wanted.
    compiled: frozenset[str] = frozenset()  # The back ends whose code is loaded already.

    @property
    def is_batch(self) -> bool:
        return isinstance(self.start, Boards)

    @property
    def cells(self) -> Cells:
        assert not isinstance(self.start, Boards)
        return self.start

    @property
    def boards(self) -> Boards:
        assert isinstance(self.start, Boards)
        return self.start

    @property
    def horizon(self) -> int:
        return min(self.generations, ENDLESS_COUNT)

    @property
    def needs_true_states(self) -> bool:
        """Whether its cells differ from a pattern's, which are those unlike the background."""
        return self.is_batch and bool(self.rule.background(1))

    @property
    def period(self) -> int:
        """A background flashes by one unchanging rule, so true states don't share its period."""
        return 1 if self.needs_true_states else self.rule.period

    def part(self, some: slice) -> Job:
        """For some of a batch's boards."""
        if not some.start and some.stop >= len(self.boards):
            return self
        schedule = self.schedule and self.schedule.part(some)
        return self._replace(start=self.boards.part(some), schedule=schedule)

    def alone(self, number: int) -> Job:
        """For one board of a batch, under its own rule."""
        job, rule = self.part(slice(number, number + 1)), self.rule
        boards = job.boards
        if boards.rules and boards.rule_numbers is not None:
            rule = boards.rules[boards.rule_numbers[0]]
            boards = replace(boards, batch_size=1, rules=None, rule_numbers=None)
        return job._replace(start=boards, rule=rule)
