"""What a search for ships asks for, and the way from a sequence of rows to a pattern."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from lifeplane.core.counts import whole_number
from lifeplane.errors import InputError, LimitError
from lifeplane.pattern import Pattern
from lifeplane.rules import Rule, parse_rule, truth
from lifeplane.search.spaceships.sequence import Speed

MAX_COLUMNS = 32

# Only the right half of a symmetric row is held, in columns from 0 up. These are the columns that
# columns -1 and -2 mirror, or None where they are dead. Cells are computed from the first of them
# that has one beyond it.
BEYOND_THE_AXIS: dict[str, tuple[int | None, ...]] = {
    "asymmetric": (None, None),
    "odd": (1,),
    "even": (0,),
    "gutter": (None, 0),
}
_SHARED_COLUMNS = {"odd": 1, "even": 0, "gutter": -1}  # Between the two halves.


class Rows(NamedTuple):
    """A sequence, and the columns of the strip in which it was found."""

    columns: int
    cells: list[int]


class Problem(NamedTuple):
    rule: Rule
    speed: Speed
    symmetry: str
    columns: int  # That are held: about half the width, unless it is asymmetric.

    @staticmethod
    def checked(speed: str, width: int, symmetry: str, rule: str | Rule) -> Problem:
        pace, width = Speed.parse(speed), whole_number(width, "the width", 1)
        if not isinstance(symmetry, str) or symmetry not in BEYOND_THE_AXIS:
            raise InputError(
                f"unknown symmetry {symmetry!r:.60}; choose from {', '.join(BEYOND_THE_AXIS)}"
            )
        if width > (MAX_COLUMNS if symmetry == "asymmetric" else 2 * MAX_COLUMNS):
            raise LimitError(
                f"a search for ships is limited to a width of {MAX_COLUMNS}, "
                f"or {2 * MAX_COLUMNS} with a symmetry"
            )
        columns = width if symmetry == "asymmetric" else (width + _SHARED_COLUMNS[symmetry]) // 2
        if columns == 0:
            least = 2 - _SHARED_COLUMNS[symmetry]
            raise InputError(f"the symmetry '{symmetry}' needs a width of {least} or more")
        return Problem(_checked_rule(parse_rule(rule)), pace, symmetry, columns)

    @property
    def table(self) -> int:
        """The rule, as in `truth`."""
        return self.rule.truth_tables[0]

    @property
    def width(self) -> int:
        if self.symmetry == "asymmetric":
            return self.columns
        return 2 * self.columns - _SHARED_COLUMNS[self.symmetry]

    def pattern(self, rows: Rows) -> Pattern:
        """Generation 0 of a sequence."""
        columns, sequence = rows
        heights = range(len(sequence) // self.speed.period + 1)
        indices = (self.speed.index(0, y) for y in heights)
        picked = [sequence[index] if index < len(sequence) else 0 for index in indices]
        held = np.array(picked, np.int64)[:, None] >> np.arange(columns) & 1
        cells = np.zeros((len(held), self._replace(columns=columns).width), np.uint8)
        cells[:, -columns:] = held
        if self.symmetry != "asymmetric":
            cells[:, :columns] = held[:, ::-1]
        return Pattern.from_array(cells, self.rule)


def _checked_rule(rule: Rule) -> Rule:
    if rule.states != 2 or rule.reach != 1 or rule.is_triangular:
        raise InputError(
            f"{rule.spelling} can't be searched: that takes a rule of two states in which a cell "
            "sees only its eight neighbours, here and in the search 'periodic'"
        )
    if not rule.topology.is_plane:
        raise InputError(
            f"spaceships are searched for on the plane; leave '{rule.topology}' off the rule "
            f"{rule}, or use the search 'periodic' for what repeats on that board"
        )
    if rule.fills_empty_space or rule.background(0) or rule.background(1):
        cause = "has B0"
    elif rule.period != 1:
        cause = "changes from one generation to the next"
    elif "flip_x" not in truth.symmetries(rule.truth_tables[0]):
        cause = "differs from its left-right mirror image"
    else:
        return rule
    raise InputError(
        f"{rule.spelling} {cause}, so it can't be searched row by row; use the search 'periodic'"
    )
