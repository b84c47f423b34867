"""One generation of a rule as clauses."""

from __future__ import annotations

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from lifeplane.rules import truth
from lifeplane.search.formula import Formula, Literals
from lifeplane.search.relations import Relation, relation

# A row of `Rule.tables`: for each neighbourhood, whether its centre lives next.
Table = bytes

# Every neighbourhood, as `[case, row, column]`.
_CASES = (np.arange(truth.CASES)[:, None] & list(truth.WEIGHT.values()) != 0).reshape(-1, 3, 3)


def add_generation(formula: Formula, table: Table, before: Literals, after: Literals) -> None:
    """Require that `before`, which has one more cell on every side, becomes `after`."""
    if (counting := by_rows(table)) is None:
        formula.relate(by_cells(table), *neighbours(before), after[..., None])
        return
    # Each row of three is counted once, for the cells above it and below it.
    cells = before[..., None]
    sides = formula.total(cells[:, :-2], cells[:, 2:], 2)
    rows = formula.total(sides, cells[:, 1:-1], 3)
    formula.relate(counting, rows[:-2], rows[2:], sides[1:-1], cells[1:-1, 1:-1], after[..., None])


def add_distinct(formula: Formula, table: Table, before: Literals, after: Literals) -> None:
    """As `add_generation` for stacks of generations, with each distinct neighbourhood only once."""
    cases = np.concatenate([*neighbours(before), after[..., None]], axis=-1)
    formula.relate(by_cells(table), np.unique(cases.reshape(-1, cases.shape[-1]), axis=0))


def neighbours(framed: Literals) -> list[Literals]:
    """The nine cells that each inner cell sees, in reading order, each as a count."""
    height, width = framed.shape[-2:]
    return [
        framed[..., 1 + dy : height - 1 + dy, 1 + dx : width - 1 + dx, None]
        for dx, dy in truth.SQUARE
    ]


@lru_cache(maxsize=64)
def by_rows(table: Table) -> Relation | None:
    """Between the counts above, below and beside a cell, the cell, and its next state.

    None if the rule needs to know more than that.
    """
    lives, counts = np.frombuffer(table, np.bool_), _CASES.sum(axis=2)
    centre = _CASES[:, 1, 1].astype(int)
    seen = counts[:, 0], counts[:, 2], counts[:, 1] - centre, centre
    outcomes = np.zeros((4, 4, 3, 2), np.bool_)
    outcomes[seen] = lives
    return _function(outcomes) if np.array_equal(outcomes[seen], lives) else None


@lru_cache(maxsize=64)
def by_cells(table: Table) -> Relation:
    """Between the nine cells and the next state."""
    return _function(np.frombuffer(table, np.bool_).reshape((2,) * 9))


def _function(outcomes: NDArray[np.bool_]) -> Relation:
    return relation(np.stack([~outcomes, outcomes], axis=-1), complete=False)
