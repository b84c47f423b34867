"""A rule as Boolean gates, from the bits of a neighbourhood to the bits of the next state."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self, TypeVar


class Bits(Protocol):
    """Anything with Boolean operators: an integer, an array, or a value in a compiler."""

    def __and__(self, other: Self, /) -> Self: ...
    def __or__(self, other: Self, /) -> Self: ...
    def __xor__(self, other: Self, /) -> Self: ...
    def __invert__(self) -> Self: ...


T = TypeVar("T", bound=Bits)


class Input(NamedTuple):
    """One bit of one neighbour's state."""

    dx: int
    dy: int
    plane: int


class Gate(NamedTuple):
    """`&`, `|` or `^` of two earlier steps, or `~` of one (given twice)."""

    operator: str
    left: int
    right: int


@dataclass(frozen=True)
class Circuit:
    """Steps in the order of evaluation, and the step that gives each plane of the next state."""

    steps: tuple[Input | Gate, ...]
    outputs: tuple[int, ...]

    @property
    def planes(self) -> int:
        return len(self.outputs)

    def evaluate(self, read: Callable[[int, int, int], T]) -> list[T]:
        """The next state's planes, where `read(dx, dy, plane)` gives a neighbour's bits."""
        values: list[T] = []
        for step in self.steps:
            if isinstance(step, Input):
                values.append(read(*step))
            elif step.operator == "&":
                values.append(values[step.left] & values[step.right])
            elif step.operator == "|":
                values.append(values[step.left] | values[step.right])
            elif step.operator == "^":
                values.append(values[step.left] ^ values[step.right])
            else:
                values.append(~values[step.left])
        return [values[output] for output in self.outputs]


class Wire:
    """A value that records the gates made from it. Equal gates are made once."""

    def __init__(self, steps: dict[Input | Gate, int], step: Input | Gate) -> None:
        self._steps = steps
        self.index = steps.setdefault(step, len(steps))

    def __and__(self, other: Wire) -> Wire:
        return Wire(self._steps, Gate("&", self.index, other.index))

    def __or__(self, other: Wire) -> Wire:
        return Wire(self._steps, Gate("|", self.index, other.index))

    def __xor__(self, other: Wire) -> Wire:
        return Wire(self._steps, Gate("^", self.index, other.index))

    def __invert__(self) -> Wire:
        return Wire(self._steps, Gate("~", self.index, self.index))


Reader = Callable[[int, int, int], Wire]


def trace(formula: Callable[[Reader], Sequence[Wire]]) -> Circuit:
    """The circuit that computes `formula`, without the gates that no output needs."""
    recorded: dict[Input | Gate, int] = {}
    wires = formula(lambda dx, dy, plane: Wire(recorded, Input(dx, dy, plane)))
    needed = {wire.index for wire in wires}
    for step, index in reversed(recorded.items()):
        if index in needed and isinstance(step, Gate):
            needed.update((step.left, step.right))
    place = {index: position for position, index in enumerate(sorted(needed))}
    steps = tuple(
        Gate(step.operator, place[step.left], place[step.right]) if isinstance(step, Gate) else step
        for step, index in recorded.items()
        if index in needed
    )
    return Circuit(steps, tuple(place[wire.index] for wire in wires))
