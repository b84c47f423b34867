"""Life-like and Generations rules as data, for jobs too short to repay a circuit of their own.

One circuit serves every such rule: its inputs past the state's planes are the rule's parameters.
Where each bit of a word is another board, each board can have parameters of its own.

A rule's outcomes are a table of bits. For an outer totalistic rule, bit `alive + 2 * neighbours`
says whether the cell lives next; for any other it is the table that `truth` describes. The
parameters are that table as a polynomial modulo 2, which takes two gates an entry to evaluate,
and then, for Generations, the bits of the number of states.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.rules import truth
from lifeplane.rules.circuit import Circuit, Reader, Wire, trace
from lifeplane.rules.families.generations import decaying
from lifeplane.rules.families.lifelike import row_sum

_TOTALISTIC_CASES = [
    truth.birth_or_survival(*kinds)
    for exactly in truth.counts("")
    for kinds in ((exactly, 0), (0, exactly))
]


class Program(NamedTuple):
    """A circuit, and its parameters as zeros and ones: a row for each, and a column for each rule.

    Parameter n is read as plane `circuit.planes + n` of the cell below.
    """

    circuit: Circuit
    parameters: NDArray[np.uint8]

    def vectors(self, lanes: int, rule: int = 0) -> NDArray[np.int64]:
        """Each parameter of one rule, in every bit of a vector."""
        return np.repeat(-self.parameters[:, rule, None].astype(np.int64), lanes, axis=1)


def of_tables(tables: Sequence[int], states: int) -> Program:
    """For truth tables, such as a rule's `truth_tables`."""
    totalistic = [found for found in map(totalistic_outcomes, tables) if found is not None]
    is_totalistic, planes = len(totalistic) == len(tables), (states - 1).bit_length()
    outcomes = totalistic if is_totalistic else tables
    return of_outcomes(is_totalistic, planes, outcomes, [states] * len(tables))


@lru_cache(maxsize=256)
def of_rule(table: int, states: int) -> Program:
    return of_tables([table], states)


def totalistic_outcomes(table: int) -> int | None:
    """None unless only the cell and the number of its eight neighbours matter."""
    outcomes = covered = 0
    for bit, cases in enumerate(_TOTALISTIC_CASES):
        if table & cases:
            outcomes |= 1 << bit
            covered |= cases
    return outcomes if covered == table else None


def _cases(is_totalistic: bool) -> int:
    return len(_TOTALISTIC_CASES) if is_totalistic else truth.CASES


def of_outcomes(
    is_totalistic: bool, planes: int, outcomes: Sequence[int], states: Sequence[int]
) -> Program:
    cases = _cases(is_totalistic)
    terms = np.zeros((1 << (cases - 1).bit_length(), len(outcomes)), np.uint8)
    terms[:cases] = truth.unpacked(outcomes, cases).T
    for variable in range((cases - 1).bit_length()):  # The Möbius transform.
        halves = terms.reshape(-1, 2, len(outcomes) << variable)
        halves[:, 1] ^= halves[:, 0]
    parameters = terms[:cases]
    if planes > 1:
        states_bits = np.array(states) >> np.arange(planes)[:, None] & 1
        parameters = np.concatenate([parameters, states_bits.astype(np.uint8)])
    return Program(_circuit(is_totalistic, planes), parameters)


@cache
def _circuit(is_totalistic: bool, planes: int) -> Circuit:
    cases = _cases(is_totalistic)

    def formula(read: Reader) -> list[Wire]:
        given = [read(0, 1, planes + number) for number in range(cases + planes * (planes > 1))]

        def lives(alive: Reader) -> Wire:
            if is_totalistic:
                variables = [alive(0, 0, 0), *_neighbour_count(alive)]
            else:
                variables = [alive(*offset, 0) for offset in reversed(truth.SQUARE)]
            return _polynomial(variables, given[:cases])

        return [lives(read)] if planes == 1 else decaying(read, lives, given[cases:])

    return trace(formula)


def _neighbour_count(alive: Reader) -> list[Wire]:
    """Its four bits, lowest first."""
    above, below = row_sum(alive, -1), row_sum(alive, 1)
    left, right = alive(-1, 0, 0), alive(1, 0, 0)
    ones, carry = _add(above.ones, below.ones, left ^ right)
    twos, fours = _add(above.twos, below.twos, left & right)
    return [ones, twos ^ carry, fours ^ (twos & carry), fours & (twos & carry)]


def _add(a: Wire, b: Wire, c: Wire) -> tuple[Wire, Wire]:
    return a ^ b ^ c, (a & b) | ((a ^ b) & c)


def _polynomial(variables: list[Wire], terms: list[Wire]) -> Wire:
    """Term n multiplies the variables that are picked by the bits of n."""
    if len(terms) == 1:
        return terms[0]
    highest = (len(terms) - 1).bit_length() - 1
    without, within = terms[: 1 << highest], terms[1 << highest :]
    return _polynomial(variables, without) ^ (variables[highest] & _polynomial(variables, within))
