"""The ways in which a cell's next state is computed. Each engine declares which it takes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from lifeplane.rules import truth
from lifeplane.rules.circuit import Circuit
from lifeplane.rules.diagram import StateTable

if TYPE_CHECKING:
    from lifeplane.rules.neighbourhoods import Neighbourhood

# Runs of counts, each from its first to its last, in order and apart.
Runs = tuple[tuple[int, int], ...]


class Circuits(NamedTuple):
    """Boolean gates on the bit planes of the nine nearest cells.

    They are built only when wanted, since finding a small circuit takes longer than a short job.
    """

    # The circuits that generations use in turn. They act on the cells that differ from the
    # background, so that empty space stays empty.
    turns: tuple[Callable[[], Circuit], ...]
    on_true_states: Callable[[], Circuit]  # If the rule has a background; else the first turn's.

    @staticmethod
    def always(circuit: Callable[[], Circuit]) -> "Circuits":
        """For a rule whose background is never alive."""
        return Circuits((circuit,), circuit)

    @property
    def period(self) -> int:
        return len(self.turns)

    def in_turn(self) -> tuple[Circuit, ...]:
        return tuple(turn() for turn in self.turns)

    def truth_tables(self) -> tuple[int, ...]:
        """For a rule of two states."""
        planes = (each.evaluate(lambda dx, dy, _: truth.ALIVE[dx, dy]) for each in self.in_turn())
        return tuple(lives & truth.ALWAYS for (lives,) in planes)


class Conditions(NamedTuple):
    """The counts at which a cell in state 0 is born, and at which one in state 1 survives."""

    births: Runs
    survivals: Runs

    @property
    def fills_empty_space(self) -> bool:
        return any(first <= 0 <= last for first, last in self.births)


class WeightedSum(NamedTuple):
    """A cell's count is the sum, over its neighbourhood, of each place's weight times its state's.

    With more than two states, a cell that dies decays as in a Generations rule.
    """

    neighbourhood: "Neighbourhood"
    state_weights: tuple[int, ...]  # That of state 0 is 0.
    counts: range  # All that can occur.
    in_turn: tuple[Conditions, ...]  # These two are as for `Circuits`.
    on_true_states: Conditions

    @property
    def period(self) -> int:
        return len(self.in_turn)

    def truth_table(self, conditions: Conditions) -> int:
        """For a range of 1, where only state 1 counts."""
        weights = (self.neighbourhood.weights * self.state_weights[1]).ravel().tolist()

        def lives(case: int) -> bool:
            cells = zip(weights, truth.WEIGHT.values(), strict=True)
            count = sum(weight for weight, bit in cells if case & bit)
            runs = conditions[bool(case & truth.WEIGHT[truth.CENTRE])]
            return any(first <= count <= last for first, last in runs)

        return truth.tabulate(lives)

    def truth_tables(self) -> tuple[int, ...]:
        return tuple(map(self.truth_table, self.in_turn))

    @property
    def weighted_states(self) -> tuple[tuple[int, int], ...]:
        """Each state that counts at all, and its weight."""
        return tuple((state, weight) for state, weight in enumerate(self.state_weights) if weight)


Transition: TypeAlias = Circuits | StateTable | WeightedSum
