"""The next state of one cell on a board with a byte a cell, for each family of rules.

Every routine takes the cell's address, the bytes from one row to the next, and the rule's table.
"""

from __future__ import annotations

import operator
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.ltl.counts import aged
from lifeplane.backends.table.lookup import first_match
from lifeplane.jit import Code, Routine, Value, routine
from lifeplane.rules import Circuit, Circuits, Diagram, Rule, WeightedSum
from lifeplane.rules.families.lifelike import LifelikeRule
from lifeplane.rules.transition import Conditions
from lifeplane.rules.transition_list import TransitionList
from lifeplane.rules.truth import CASES, WEIGHT

_RUN = 32
OVERREACH = _RUN
"""Bytes that may be read past a board's end."""


def next_state_code(rule: Rule) -> tuple[Routine, NDArray[Any]]:
    if isinstance(rule, LifelikeRule):
        return _by_table(rule.states > 2), rule.next_states
    match rule.transition:
        case Circuits() as circuits:
            return _by_circuit(circuits.on_true_states()), np.zeros(0, np.uint8)
        case WeightedSum() as weighted_sum:
            stretches = _stretches(weighted_sum.neighbourhood.weights)
            conditions, weighted_states = weighted_sum.on_true_states, weighted_sum.weighted_states
            return _by_count(len(stretches), rule.states, weighted_states, conditions), stretches
        case Diagram(cells=cells, root=root, links=links):
            return _by_diagram(cells, root), np.frombuffer(links, np.uint32)
        case table:
            assert isinstance(table, TransitionList)
            by_list = _by_list(table.cells, table.states, table.block_count)
            return by_list, np.frombuffer(table.blocks, np.uint8)


@routine
def _by_table(code: Code, decays: bool) -> None:
    """The table is the rule's `next_states`."""
    cell, pitch, table = code.arguments(3)

    def alive(dx: int, dy: int) -> Value:
        state = code.load(cell + pitch * dy + dx, 8)
        return (state.compare("==", 1) if decays else state).resized(64)

    case = reduce(operator.add, (alive(*offset) * weight for offset, weight in WEIGHT.items()))
    row = code.load(cell, 8).resized(64) * CASES if decays else 0
    code.returns(code.load(table + row + case, 8))


@routine
def _by_circuit(code: Code, circuit: Circuit) -> None:
    cell, pitch, _ = code.arguments(3)
    bits = circuit.evaluate(lambda dx, dy, plane: code.load(cell + pitch * dy + dx, 8) >> plane)
    code.returns(reduce(operator.or_, ((bit & 1) << plane for plane, bit in enumerate(bits))))


@routine
def _by_diagram(code: Code, cells: tuple[tuple[int, int], ...], root: int) -> None:
    cell, pitch, links = code.arguments(3)
    place = code.constant(root)
    for dx, dy in cells:
        state = code.load(cell + pitch * dy + dx, 8).resized(64)
        place = code.load(links + (place + state) * 4, 32).resized(64)
    code.returns(place)


@routine
def _by_list(code: Code, cells: tuple[tuple[int, int], ...], states: int, blocks: int) -> None:
    cell, pitch, address = code.arguments(3)
    around = [code.load(cell + pitch * dy + dx, 8) for dx, dy in cells]
    code.returns(first_match(code, address, blocks, states, around))


def _stretches(weights: NDArray[np.int32]) -> NDArray[np.int64]:
    """The dx, dy, length and weight of each horizontal stretch of cells with one weight."""
    reach, found = len(weights) // 2, []
    for y, row in enumerate(weights):
        ends = np.flatnonzero(np.diff(row, prepend=0, append=0)).tolist()
        found += [(x - reach, y - reach, stop - x, row[x]) for x, stop in pairwise(ends) if row[x]]
    return np.array(found, np.int64)


@routine
def _by_count(
    code: Code,
    stretches: int,
    states: int,
    weighted_states: tuple[tuple[int, int], ...],
    conditions: Conditions,
) -> None:
    cell, pitch, table = code.arguments(3)
    count = code.variable(0)
    for stretch in code.range(0, stretches):
        dx, dy, length, weight = (code.load(table + 32 * stretch + 8 * i, 64) for i in range(4))
        for x in code.range(0, length, _RUN):
            cells, rest = code.load(cell + dy * pitch + dx + x, 8, _RUN), length - x
            inside = (code.constant(1) << rest.compare("<", _RUN).choose(rest, _RUN)) - 1
            for counted, its_weight in weighted_states:
                found = cells.compare("==", counted).joined().resized(64) & inside
                count.value += found.popcount() * weight * its_weight

    state = code.load(cell, 8).resized(64)
    result = aged(state, states)
    for before, runs in enumerate(conditions):
        for first, last in runs:
            in_run = count.value.compare(">=", first) & count.value.compare("<=", last)
            result = (in_run & state.compare("==", before)).choose(code.constant(1), result)
    code.returns(result)
