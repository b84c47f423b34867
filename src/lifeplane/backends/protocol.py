"""What every back end says of itself, so that the planner can choose, and what it must do."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.job import Job
from lifeplane.rules import Rule
from lifeplane.runtime.context import Context
from lifeplane.runtime.slices import Clock, fill_slice
from lifeplane.storage import Cells

Counts = NDArray[np.int64]  # Populations, as `[board, generation]`.
# From a board or a batch and a count of generations to a new one, or None if a cell is no state.
Shortcut = Callable[[NDArray[np.uint8], int], NDArray[np.uint8] | None]

# With fewer cells than this in a group of boards, much of its time would be Python's.
_GROUPED_CELLS = 2**20


class Cost(NamedTuple):
    """An estimate, in seconds."""

    per_generation: float
    set_up: float = 0.0
    spared: float = 0.0  # What any other back end would spend on starting, and this one doesn't.

    def total(self, generations: int) -> float:
        return self.set_up + self.per_generation * generations


UNSUITED = Cost(0.0, math.inf)  # It runs the job only by name, or if no other can.


class Backend(ABC):
    """A way to compute generations. It tells its context of the work that it does on cells."""

    name: ClassVar[str]
    family: ClassVar[str] = ""  # Another name that asks for it, and for its like.

    # What it takes
    takes_cells: ClassVar[bool] = False
    takes_boards: ClassVar[bool] = False
    takes_rule_lists: ClassVar[bool] = False
    transitions: ClassVar[tuple[type, ...]]  # The kinds of `rule.transition`.
    updates: ClassVar[tuple[str | None, ...]] = (
        None,
    )  # Of a schedule; None stands for no schedule.
    max_period: ClassVar[int] = 1
    max_space_period: ClassVar[int] = 1

    # What it can do
    records: ClassVar[bool] = False  # If so, `run` takes `counts`.
    memoises: ClassVar[bool] = False  # If so, its cost can't be foretold and must be tried.
    skips_cycles: ClassVar[bool] = False

    def __init__(self, rule: Rule, context: Context) -> None:
        self.rule, self.context = rule, context

    # Before a job

    @classmethod
    def takes(cls, job: Job) -> bool:
        """Whether it is for this kind of job."""
        return (
            (cls.takes_boards if job.is_batch else cls.takes_cells)
            and (cls.takes_rule_lists or not (job.is_batch and job.boards.rules))
            and (job.schedule and job.schedule.update) in cls.updates
            and isinstance(job.rule.transition, cls.transitions)
            and job.period <= cls.max_period
            and job.rule.space_period <= cls.max_space_period
        )

    @classmethod
    def refusal(cls, job: Job) -> str | None:
        """Why it can't run a job of a kind that it takes."""
        return job.memory.shortfall(cls.bytes_needed(job.part(slice(1))), "this board")

    @classmethod
    def bytes_needed(cls, job: Job) -> int:
        """Near enough, to hold all of a batch at once."""
        return 0

    @classmethod
    def cost(cls, job: Job, active_blocks: float) -> Cost:
        """For one that steps. `active_blocks` is how many of the cells' blocks keep changing."""
        return Cost(1e-6)

    @classmethod
    def speedup(cls, job: Job) -> float:
        """For one that memoises: its expected speed, as a multiple of HashLife's."""
        return 1.0

    @classmethod
    def group_size(cls, job: Job) -> int:
        """How many of a batch's boards it should be given at a time."""
        return 1

    @classmethod
    def shortcut(cls, job: Job, shape: tuple[int, ...]) -> Shortcut | None:
        """A way to do small jobs like this one, on arrays of this shape, in one call."""
        return None

    # During a job

    @abstractmethod
    def load(self, job: Job) -> None:
        """Take a copy of the job's cells or boards. It may be given other cells later."""

    @abstractmethod
    def run(self, generations: int, counts: Counts | None = None) -> int:
        """Work towards `generations` for one slice of time, and return how many were finished.

        `counts[board, n]` receives the population after n + 1 of them. Out of memory, it raises
        `ResourceError` with its cells as they were.
        """

    def cells(self) -> Cells:
        """For a job of cells."""
        raise NotImplementedError

    def write(self, out: NDArray[Any]) -> None:
        """For a batch: fill a C-contiguous (B, H, W) array, of any type, with the boards."""
        raise NotImplementedError

    @property
    def unfinished(self) -> float:
        """The share of the last `run`'s generations that is under way but not yet counted."""
        return 0.0

    @property
    def active_blocks(self) -> float | None:
        """The blocks' worth of cells that kept changing in the last `run`, if it knows."""
        return None


def size_for_small_boards(job: Job) -> int:
    """A `group_size` that outweighs Python's share, but leaves a group for each thread."""
    count, area = len(job.boards), job.boards.area
    is_worth_sharing = count * area * job.generations >= _GROUPED_CELLS
    return max(1, min(_GROUPED_CELLS // area, count // job.threads if is_worth_sharing else count))


def fill_recorded_slice(
    step: Callable[[int, Counts | None], int], total: int, counts: Counts | None, clock: Clock
) -> int:
    """`fill_slice`, giving each step the counts that are still to be filled in."""
    return fill_slice(
        lambda left: step(left, None if counts is None else counts[:, total - left :]), total, clock
    )


def reason_for_a_finite_board(rule: Rule) -> str | None:
    if rule.fills_empty_space and not rule.topology.is_finite:
        return f"{rule} fills empty space, so it needs a finite board, as in '{rule}:T100,100'"
    return None


def reason_against_skipping_space(rule: Rule) -> str | None:
    """For the back ends that hold only the occupied parts of a board."""
    if rule.fills_empty_space:
        return "the rule fills empty space; use the dense engine on a finite board"
    return None
