"""`lp.rule`: a Python function of a cell's neighbourhood, tabulated once into an ordinary rule."""

from __future__ import annotations

import hashlib
import os
import re
import reprlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.counts import whole_number
from lifeplane.errors import InputError, LimitError
from lifeplane.rules import truth
from lifeplane.rules.diagram import MAX_CASES
from lifeplane.rules.families.notation import parse_lifelike, rule_with_table
from lifeplane.rules.families.wireworld import WIREWORLD
from lifeplane.rules.names import simplify
from lifeplane.rules.parsing import parse_rule
from lifeplane.rules.rule import Rule, check_states
from lifeplane.rules.search import is_file_name
from lifeplane.rules.tables import read_embedded_rule
from lifeplane.rules.tables.tree import tree_text

Function = Callable[[NDArray[np.int64]], Any]
# The next state, with an axis for each cell of the neighbourhood in reading order.
Table = NDArray[np.uint8]

_SHAPES = {"moore": "", "vonneumann": "V", "hexagonal": "H"}
_NAME = "[A-Za-z][A-Za-z0-9_-]{0,99}"
_CASES_AT_ONCE = 1 << 14


def rule(
    function: Function | str | os.PathLike[str] | Rule,
    states: int = 2,
    neighbourhood: str = "moore",
    name: str | None = None,
) -> Rule:
    """The rule that a function defines, or that text spells.

    `function` takes the 3×3 array of states round a cell, and returns the cell's next state. Cells
    outside a "von neumann" or "hexagonal" neighbourhood are 0. It is called once for each case.
    `name` is for a rule that no notation can spell.
    """
    states = check_states(whole_number(states, "states"))
    shape = _SHAPES.get(simplify(neighbourhood)) if isinstance(neighbourhood, str) else None
    if shape is None:
        choices = "'moore', 'von neumann' or 'hexagonal'"
        raise InputError(f"a neighbourhood is {choices}, not {reprlib.repr(neighbourhood)}")
    if not callable(function):
        if (states, shape, name) != (2, "", None):
            raise InputError("states, neighbourhood and name go with a function, not with text")
        return parse_rule(function)
    if name is not None:
        _check_name(name)
    cells = truth.NEIGHBOURHOODS[shape]
    if states ** len(cells) > MAX_CASES:
        raise LimitError(
            f"a rule's function is limited to {MAX_CASES:,} cases, but {len(cells)} cells "
            f"in {states} states make {states ** len(cells):,}"
        )

    table = _tabulate(function, states, cells)
    if fast := _as_circuit(table, shape):
        return fast
    tree = tree_text(table, cells)
    name = name or _name_for(function, tree)
    return read_embedded_rule(tree, name, name, 1)


def _check_name(name: object) -> None:
    if not (isinstance(name, str) and re.fullmatch(_NAME, name) and is_file_name(name)):
        raise InputError(
            f"a rule can't be named {reprlib.repr(name)}: Golly makes a file of the name, so "
            "start with a letter, and use up to 100 letters, digits, '-' and '_'"
        )
    if spelt := parse_lifelike(name):
        raise InputError(f"a rule can't be named {name!r}, which Golly reads as {spelt}")


def _name_for(function: Function, tree: str) -> str:
    """With a hash, since Golly and a pattern's header know a rule by its name alone."""
    own = re.search(_NAME, str(getattr(function, "__name__", "")))
    return f"{own[0] if own else 'rule'}-{hashlib.sha256(tree.encode()).hexdigest()[:8]}"


def _tabulate(function: Function, states: int, cells: Sequence[truth.Offset]) -> Table:
    table = np.empty((states,) * len(cells), np.uint8)
    columns, rows = np.add(cells, 1).T
    state_of: dict[Any, int] = {n: n for n in range(states)}  # True and 1.0 find the key 1 too.

    def neighbourhoods(first: int, count: int) -> NDArray[np.int64]:
        arrays = np.zeros((count, 3, 3), np.int64)
        arrays[:, rows, columns] = np.transpose(
            np.unravel_index(np.arange(first, first + count), table.shape)
        )
        return arrays

    def fault(case: int, what: str) -> InputError:
        # The array is made again, since the function may have written in its own.
        shown = neighbourhoods(case, 1)[0]
        return InputError(f"the rule's function {what}, for this neighbourhood:\n{shown}")

    answers = table.reshape(-1).data
    for first in range(0, table.size, _CASES_AT_ONCE):
        count = min(_CASES_AT_ONCE, table.size - first)
        for case, around in enumerate(neighbourhoods(first, count), first):
            try:
                answer = function(around)
            except Exception as error:
                raise fault(case, f"raised {type(error).__name__} ({error})") from error
            try:
                answers[case] = state_of[answer[()] if isinstance(answer, np.ndarray) else answer]
            except (KeyError, TypeError):
                what = f"gave {reprlib.repr(answer)}, which is no state from 0 to {states - 1}"
                raise fault(case, what) from None
    return table


def _as_circuit(table: Table, shape: str) -> Rule | None:
    """The Life-like rule, Generations rule or WireWorld that has this table, if any has."""
    states, cells = len(table), truth.NEIGHBOURHOODS[shape]
    axes: Sequence[Table] = np.indices(table.shape, np.uint8, sparse=True)
    state_at = dict(zip(cells, axes, strict=True))

    if states == WIREWORLD.states and not shape:
        circuit = WIREWORLD.transition.on_true_states()
        low, high = circuit.evaluate(lambda dx, dy, plane: state_at[dx, dy] & (1 << plane) > 0)
        if np.array_equal(table, low + 2 * high):
            return WIREWORLD

    among_0_and_1 = table[(slice(2),) * table.ndim].ravel()
    lives = truth.tabulate(lambda case: among_0_and_1[truth.bits_at(case, cells)] == 1)
    if states > 2 and lives & 1:
        return None  # A Generations rule can't have B0.
    lifelike = rule_with_table(lives, shape, states)
    cases = sum((state_at[cell] == 1) * truth.WEIGHT[cell] for cell in cells)
    fits = np.array_equal(table, lifelike.next_states[state_at[truth.CENTRE], cases])
    return lifelike if fits else None
