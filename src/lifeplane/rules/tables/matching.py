"""From a list of transitions to a decision diagram.

A node is known by the transitions that can still match there, each reduced to what it asks of
the cells not yet seen. Paths that leave the same transitions share a node.
"""

from __future__ import annotations

from collections.abc import Sequence

from lifeplane.errors import LimitError
from lifeplane.rules.tables.diagram import Diagram, Nodes
from lifeplane.rules.truth import Offset

MAX_COMPARISONS = 20_000_000

# The states that each cell may have, as bit masks, and the centre's next state if they do.
Transition = tuple[tuple[int, ...], int]

# Transitions in order of priority. Neighbours in that order with the same result form one set
# of conditions, since it can't matter which of them matches.
Candidates = tuple[tuple[int, frozenset[int]], ...]

_UNCONDITIONAL = 0


def diagram_of(
    transitions: Sequence[Transition], states: int, cells: Sequence[Offset], *, any_order: bool
) -> Diagram:
    """`cells` starts with the centre, which stays as it is if nothing matches.

    With `any_order`, a transition matches however its neighbours are arranged.
    """
    matcher = _Matcher(states, any_order)
    by_centre: list[list[tuple[int, int]]] = [[] for _ in range(states)]
    for (centre, *neighbours), result in transitions:
        condition = matcher.condition(tuple(sorted(neighbours) if any_order else neighbours))
        for state in matcher.members(centre):
            by_centre[state].append((result, condition))
    links = [
        matcher.node(_merged([*listed, (centre, _UNCONDITIONAL)]), len(cells) - 1)
        for centre, listed in enumerate(by_centre)
    ]
    return matcher.nodes.finish(cells, matcher.nodes.add(links))


def _merged(listed: Sequence[tuple[int, int]]) -> Candidates:
    """Group (result, condition) pairs, without those that an earlier one hides."""
    groups: list[tuple[int, set[int]]] = []
    seen = set()
    for result, condition in listed:
        if condition in seen:
            continue
        seen.add(condition)
        if not groups or groups[-1][0] != result:
            groups.append((result, set()))
        if condition == _UNCONDITIONAL:
            groups[-1] = (result, {condition})
            break
        groups[-1][1].add(condition)
    return tuple((result, frozenset(conditions)) for result, conditions in groups)


class _Matcher:
    """Builds the nodes. A condition is the number given to a tuple of masks for the last cells."""

    def __init__(self, states: int, any_order: bool) -> None:
        self.states = states
        self.any_order = any_order
        self.nodes = Nodes(states)
        self._anything = (1 << states) - 1
        self._comparisons = 0
        self._members: dict[int, list[int]] = {}
        self._conditions: dict[tuple[int, ...], int] = {}
        # For each condition: a mask that the next cell may fit, and the condition that is left.
        self._choices = [[(self._anything, _UNCONDITIONAL)]]
        self._places: dict[tuple[Candidates, int], int] = {}

    def _spend(self, comparisons: int) -> None:
        self._comparisons += comparisons
        if self._comparisons > MAX_COMPARISONS:
            raise LimitError(
                f"this table is too intricate: the limit is {MAX_COMPARISONS:,} comparisons "
                "to turn it into a decision diagram"
            )

    def members(self, mask: int) -> list[int]:
        """The states in a mask, each of which is about to be compared."""
        if mask not in self._members:
            self._members[mask] = [state for state in range(self.states) if mask >> state & 1]
        self._spend(len(self._members[mask]) + 1)
        return self._members[mask]

    def condition(self, masks: tuple[int, ...]) -> int:
        if masks.count(self._anything) == len(masks):
            return _UNCONDITIONAL
        if masks not in self._conditions:
            places = map(masks.index, dict.fromkeys(masks)) if self.any_order else [0]
            choices = [(masks[i], self.condition(masks[:i] + masks[i + 1 :])) for i in places]
            self._spend(len(masks) * len(choices))
            self._conditions[masks] = len(self._choices)
            self._choices.append(choices)
        return self._conditions[masks]

    def node(self, candidates: Candidates, cells_left: int) -> int:
        if not cells_left:
            return candidates[0][0]
        if (candidates, cells_left) not in self._places:
            self._spend(self.states)
            by_state: list[list[tuple[int, int]]] = [[] for _ in range(self.states)]
            for result, conditions in candidates:
                for condition in conditions:
                    for mask, rest in self._choices[condition]:
                        pair = result, rest
                        for state in self.members(mask):
                            by_state[state].append(pair)
            outcomes = list(map(tuple, by_state))
            links = {
                listed: self.node(_merged(listed), cells_left - 1)
                for listed in dict.fromkeys(outcomes)
            }
            self._places[candidates, cells_left] = self.nodes.add([links[o] for o in outcomes])
        return self._places[candidates, cells_left]
