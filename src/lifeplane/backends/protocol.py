"""What every engine must do, and what it says of itself so that `auto` can choose."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from numpy.typing import NDArray

from lifeplane.rules import Rule
from lifeplane.runtime.context import Context
from lifeplane.runtime.memory import MemoryLimit
from lifeplane.storage import Cells

# A count that is as good as endless, and still fits a float.
ENDLESS_COUNT = 2**200


class Engine(ABC):
    """A container for cells that can advance them. It adds its work to `context.work`."""

    name: ClassVar[str]  # As callers choose it. Engines for different transitions may share one.
    transitions: ClassVar[tuple[type, ...]]  # The kinds of `rule.transition` that it takes.
    memoises: ClassVar[bool] = False  # If so, its cost can't be foretold and must be tried.

    def __init__(self, rule: Rule, context: Context) -> None:
        self.rule, self.context = rule, context

    @classmethod
    @abstractmethod
    def unsupported_reason(cls, rule: Rule, cells: Cells, memory: MemoryLimit) -> str | None:
        """Why it can't run these cells, under a rule whose transition it takes."""

    @abstractmethod
    def load(self, cells: Cells, generation: int) -> None: ...

    @abstractmethod
    def run(self, generations: int) -> int:
        """Work towards `generations` for one slice of time, and return how many were finished.

        Out of memory, it raises `ResourceError` with its cells as they were.
        """

    @abstractmethod
    def cells(self) -> Cells: ...

    @property
    def unfinished(self) -> float:
        """The share of the last `run`'s generations that is under way but not yet counted."""
        return 0.0

    @property
    def active_blocks(self) -> float | None:
        """The blocks' worth of cells that kept changing in the last `run`, if it knows."""
        return None

    @classmethod
    def seconds_per_generation(cls, rule: Rule, cells: Cells, active_blocks: float) -> float:
        """For an engine that steps: an estimate. Only its ratio to the others' must be right."""
        return 1e-6

    @classmethod
    def speedup(cls, rule: Rule, cells: Cells, generations: int) -> float:
        """For an engine that memoises: its expected speed, as a multiple of HashLife's."""
        return 1.0


class ArrayEngine(Engine):
    """An engine that can also hold a finite board for the array functions, in its true states."""

    @classmethod
    @abstractmethod
    def bytes_needed(cls, rule: Rule, width: int, height: int) -> int:
        """Near enough, for two generations of a board and the cells going in and out."""

    @abstractmethod
    def load_array(self, states: NDArray[Any]) -> None:
        """From a bool or integer array of the board's shape, whose values have been checked."""

    @abstractmethod
    def to_array(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """The states, in `out` or else a new uint8 array."""

    def state(self) -> NDArray[Any]:
        """A copy that equals another from this board just when their cells are equal."""
        return self.to_array()

    @property
    @abstractmethod
    def population(self) -> int: ...


def reason_for_a_finite_board(rule: Rule) -> str | None:
    if rule.fills_empty_space and not rule.topology.is_finite:
        return f"{rule} fills empty space, so it needs a finite board, as in '{rule}:T100,100'"
    return None


def reason_against_skipping_space(rule: Rule) -> str | None:
    """For the engines that hold only the occupied parts of a board."""
    if rule.fills_empty_space:
        return "the rule fills empty space; use the dense engine on a finite board"
    return None
