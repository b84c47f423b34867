"""A rule as Boolean gates, from the bits of a neighbourhood to the bits of the next state."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple, Protocol, Self, TypeVar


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


_OPERATORS: dict[str, Callable[..., Any]] = {
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "~": operator.invert,
}


class Gate(NamedTuple):
    """A function of earlier steps: `&`, `|`, `^`, `~`, or the truth table of three inputs."""

    function: str | int
    inputs: tuple[int, ...]


def apply(function: str | int, *inputs: Any) -> Any:
    """A gate's output. Only values with a `ternary` method can take a truth table."""
    if isinstance(function, str):
        return _OPERATORS[function](*inputs)
    return inputs[0].ternary(*inputs[1:], function)


@dataclass(frozen=True)
class Circuit:
    """Steps in the order of evaluation, and the step that gives each plane of the next state."""

    steps: tuple[Input | Gate, ...]
    outputs: tuple[int, ...]
    ternary_twin: Circuit | None = None  # The same function in fewer gates, of three inputs.
    two_rows: Circuit | None = None  # Fewer still: its outputs are a cell and the one below it.
    # Far fewer gates, and right for most cells. One more output marks those where it may be wrong.
    shortcut: Circuit | None = None

    def fitted(self, has_ternary: bool) -> Circuit:
        """The form that suits a processor with, or without, three-input gates."""
        return self.ternary_twin if has_ternary and self.ternary_twin else self

    @property
    def planes(self) -> int:
        return len(self.outputs)

    def evaluate(self, read: Callable[[int, int, int], T]) -> list[T]:
        """The next state's planes, where `read(dx, dy, plane)` gives a neighbour's bits."""
        values: list[T] = []
        for step in self.steps:
            if isinstance(step, Input):
                values.append(read(*step))
            else:
                values.append(apply(step.function, *(values[i] for i in step.inputs)))
        return [values[output] for output in self.outputs]


class Wire:
    """A value that records the gates made from it. Equal gates are made once."""

    def __init__(self, steps: dict[Input | Gate, int], step: Input | Gate) -> None:
        self._steps = steps
        self.index = steps.setdefault(step, len(steps))

    def _gate(self, function: str | int, *others: Wire) -> Wire:
        return Wire(self._steps, Gate(function, (self.index, *(wire.index for wire in others))))

    def __and__(self, other: Wire) -> Wire:
        return self._gate("&", other)

    def __or__(self, other: Wire) -> Wire:
        return self._gate("|", other)

    def __xor__(self, other: Wire) -> Wire:
        return self._gate("^", other)

    def __invert__(self) -> Wire:
        return self._gate("~")

    def ternary(self, second: Wire, third: Wire, table: int) -> Wire:
        """Bit `4 * self + 2 * second + third` of the table."""
        return self._gate(table, second, third)


class _Constant(Wire):
    """A value that needs no gate. Python tries a subclass's reflected operators first."""

    def __init__(self, is_set: bool) -> None:
        self._is_set = is_set

    def __and__(self, other: Wire) -> Wire:
        return other if self._is_set else self

    def __or__(self, other: Wire) -> Wire:
        return self if self._is_set else other

    def __xor__(self, other: Wire) -> Wire:
        return ~other if self._is_set else other

    def __invert__(self) -> Wire:
        return _Constant(not self._is_set)

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__


FALSE: Wire = _Constant(False)


def one_of(bits: Sequence[Wire], wanted: Iterable[int], possible: Iterable[int]) -> Wire:
    """Whether the number with these bits, lowest first, is wanted. It must be `possible`."""
    ones = frozenset(wanted).intersection(possible)
    return _decision(ones, frozenset(possible) - ones, tuple(range(len(bits))))[1](bits)


@cache
def _decision(
    ones: frozenset[int], zeros: frozenset[int], planes: tuple[int, ...]
) -> tuple[int, Callable[[Sequence[Wire]], Wire]]:
    """The number of gates in the best way found to tell two sets apart, and that way."""
    if not (ones and zeros):
        return -1, lambda _: ~FALSE if ones else FALSE
    return min((_split(ones, zeros, planes, plane) for plane in planes), key=lambda way: way[0])


def _split(
    ones: frozenset[int], zeros: frozenset[int], planes: tuple[int, ...], plane: int
) -> tuple[int, Callable[[Sequence[Wire]], Wire]]:
    """Decide by one plane first."""
    rest = tuple(other for other in planes if other != plane)
    ones_0, ones_1, zeros_0, zeros_1 = (
        frozenset(number & ~(1 << plane) for number in numbers if number >> plane & 1 == bit)
        for numbers in (ones, zeros)
        for bit in (0, 1)
    )
    if not (ones_0 & zeros_1 or ones_1 & zeros_0):
        return _decision(ones_0 | ones_1, zeros_0 | zeros_1, rest)
    gates_0, if_0 = _decision(ones_0, zeros_0, rest)
    gates_1, if_1 = _decision(ones_1, zeros_1, rest)
    gates = gates_0 + gates_1 + 2
    if not zeros_1:
        return gates, lambda bits: bits[plane] | if_0(bits)
    if not zeros_0:
        return gates, lambda bits: ~bits[plane] | if_1(bits)
    gates += bool(ones_0 and ones_1)
    return gates, lambda bits: (bits[plane] & if_1(bits)) | (~bits[plane] & if_0(bits))


Reader = Callable[[int, int, int], Wire]


def trace(formula: Callable[[Reader], Sequence[Wire]]) -> Circuit:
    """The circuit that computes `formula`, without the gates that no output needs."""
    recorded: dict[Input | Gate, int] = {}
    wires = formula(lambda dx, dy, plane: Wire(recorded, Input(dx, dy, plane)))
    needed = {wire.index for wire in wires}
    for step, index in reversed(recorded.items()):
        if index in needed and isinstance(step, Gate):
            needed.update(step.inputs)
    place = {index: position for position, index in enumerate(sorted(needed))}
    steps = tuple(
        Gate(step.function, tuple(place[i] for i in step.inputs))
        if isinstance(step, Gate)
        else step
        for step, index in recorded.items()
        if index in needed
    )
    return Circuit(steps, tuple(place[wire.index] for wire in wires))


def split_by_rows(circuit: Circuit) -> tuple[Circuit, Circuit]:
    """The terms that depend on one row alone, and the rest, which reads those as its planes."""
    rows: list[int | None] = []  # The one row that each step reads, if there is only one.
    for step in circuit.steps:
        found = {step.dy} if isinstance(step, Input) else {rows[i] for i in step.inputs}
        rows.append(found.pop() if len(found) == 1 else None)
    # With every row read as the cell's own, the same term of different rows is one wire.
    flat: list[Wire] = []
    places: dict[int, int] = {}  # Among the first circuit's outputs, by the wire's index.

    def row_terms(read: Reader) -> list[Wire]:
        every_step = Circuit(circuit.steps, tuple(range(len(rows))))
        flat.extend(every_step.evaluate(lambda dx, _, plane: read(dx, 0, plane)))
        joining = (step for step, row in zip(circuit.steps, rows, strict=True) if row is None)
        used = [i for step in joining if isinstance(step, Gate) for i in step.inputs]
        terms = {flat[i].index: flat[i] for i in (*used, *circuit.outputs) if rows[i] is not None}
        places.update({index: place for place, index in enumerate(terms)})
        return list(terms.values())

    def combining(read: Reader) -> list[Wire]:
        wires: dict[int, Wire] = {}
        for index, (step, row) in enumerate(zip(circuit.steps, rows, strict=True)):
            if row is None:
                assert isinstance(step, Gate)
                wires[index] = apply(step.function, *(wires[i] for i in step.inputs))
            elif flat[index].index in places:
                wires[index] = read(0, row, places[flat[index].index])
        return [wires[output] for output in circuit.outputs]

    return trace(row_terms), trace(combining)
