"""All the rows of all a ship's phases as one sequence (Eppstein, "Searching for Spaceships").

A ship that flies up k cells in p generations has the same row at generation t, height y as at
t + p, y - k. Rows are ordered by y * p + t * k, so that row i - p + k is what rows i - 2p, i - p
and i become. If k and p have a common factor, that many rows tie. They form a group, within which
the order goes round, and so the distances differ a little from one row of a group to the next.
"""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import NamedTuple

from lifeplane.core.caching import cached_property
from lifeplane.errors import InputError, LimitError

MAX_PERIOD = 100


class Relation(NamedTuple):
    """Three rows, one over another, and the row that the middle one becomes."""

    above: int
    middle: int
    below: int
    result: int


@dataclass(frozen=True)
class Speed:
    """So many cells up in a period, and the order of rows that follows from it."""

    cells: int
    period: int

    @staticmethod
    def parse(text: str) -> Speed:
        plain = "".join(text.lower().split()) if isinstance(text, str) else ""
        match = re.fullmatch(r"([0-9]{0,9})c(?:/([0-9]{1,9}))?(?:o|orthogonal)?", plain)
        if not match:
            raise InputError(
                f"{text!r:.60} is not an orthogonal speed, such as c/10 or 2c/5; "
                "for diagonal and oblique ships, use the search 'periodic'"
            )
        speed = Speed(int(match[1] or 1), int(match[2] or 1))
        if speed.cells == 0:
            raise InputError(
                f"at {speed} nothing moves; for oscillators, use the search 'periodic'"
            )
        if speed.cells > speed.period:
            raise InputError(f"{speed} is faster than light, which goes one cell a generation")
        if speed.period > MAX_PERIOD:
            raise LimitError(f"a search for ships is limited to a period of {MAX_PERIOD}")
        return speed

    def __str__(self) -> str:
        return f"{'' if self.cells == 1 else self.cells}c/{self.period}"

    @cached_property
    def group(self) -> int:
        return math.gcd(self.cells, self.period)

    @cached_property
    def repeats(self) -> tuple[int, ...]:
        """The primes n for which a ship of this speed might repeat n times in the period."""
        factors = [n for n in range(2, self.group + 1) if self.group % n == 0]
        return tuple(n for n in factors if all(n % smaller for smaller in range(2, n)))

    @cached_property
    def window(self) -> int:
        """How many rows, in whole groups, decide all that can follow them."""
        reach = max(max(rows) - min(rows) for rows in map(self.relation, range(self.group)))
        return -(-reach // self.group) * self.group

    @cached_property
    def _lowest_terms(self) -> tuple[int, int, int]:
        """Cells, generations, and the generations from one group's first row to the next's."""
        cells, period = self.cells // self.group, self.period // self.group
        return cells, period, pow(cells, -1, period)

    def index(self, generation: int, y: int) -> int:
        """Where a row stands in the sequence."""
        cells, period, stride = self._lowest_terms
        group = y * period + generation * cells
        return group * self.group + (group * stride - generation) // period % self.group

    def place(self, index: int) -> tuple[int, int]:
        """A generation and a height at which that row is seen."""
        cells, period, stride = self._lowest_terms
        group, within = divmod(index, self.group)
        generation = group * stride - within * period
        return generation, (group - generation * cells) // period

    def relation(self, below: int) -> Relation:
        generation, y = self.place(below)
        above, middle = self.index(generation, y - 2), self.index(generation, y - 1)
        return Relation(above, middle, below, self.index(generation + 1, y - 1))

    def lookahead(self, newest: int, unknown: int) -> list[Relation]:
        """The relations that bear most on the newest row, and hold `unknown` later rows in all.

        It must come from some row of the generation before, and so must that row.
        """
        generation, y = self.place(newest)
        forced = [self.index(generation - back, y + down) for back, down in _FORCED]
        wanted = dict.fromkeys([*forced, *range(newest + 1, newest + 1 + unknown)])
        later = [index for index in wanted if index > newest][:unknown]
        relations = map(self.relation, [*later, *range(newest - self.group + 1, newest + 1)])
        return [
            rows
            for rows in relations
            if max(rows) >= newest
            and all(row <= newest or row in later for row in rows)
            and not rows.below == max(rows) == newest  # The row was chosen to satisfy this one.
        ]


# Generations back and rows down from the newest row. For a fast ship some of these are known rows.
_FORCED = ((1, 1), (2, 1), (2, 2), (3, 1), (3, 2), (3, 3))
