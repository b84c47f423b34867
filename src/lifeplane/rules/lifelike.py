"""Rules that ask only which of the nine nearest cells live: Life, and most of its relatives."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NamedTuple

from lifeplane.geometry import TRANSFORMS
from lifeplane.rules import truth
from lifeplane.rules.circuit import Circuit, Reader, Wire, trace
from lifeplane.rules.rule import Rule

_EXACTLY = truth.counts("")
LIFE_TABLE = truth.birth_or_survival(_EXACTLY[3], _EXACTLY[2] | _EXACTLY[3])


@dataclass(frozen=True, repr=False)
class LifelikeRule(Rule):
    """`table` says whether the centre lives next, as `truth` lays such functions out.

    With more than two states this is a Generations rule: a cell that dies passes through the
    states from 2 up, in which it is not counted and can't be born.
    """

    table: int

    @property
    def symmetries(self) -> frozenset[str]:
        return _symmetries(self.table)

    def background(self, generation: int) -> int:
        if not self.table & 1:
            return 0
        full_plane_survives = self.table >> (truth.CASES - 1)
        return 1 if full_plane_survives else generation % 2

    def circuits(self, true_states: bool = False) -> tuple[Circuit, ...]:
        if true_states or not self.table & 1:
            return (_circuit(self.table, self.states),)
        inverted = truth.with_inputs_inverted(self.table)
        if self.background(0):
            return (_circuit(inverted ^ truth.ALWAYS, 2),)
        return _circuit(self.table ^ truth.ALWAYS, 2), _circuit(inverted, 2)


@lru_cache(maxsize=256)
def _circuit(table: int, states: int) -> Circuit:
    if states == 2 and table == LIFE_TABLE:
        return trace(lambda read: [life(read)])
    from lifeplane.rules.synthesis import synthesise

    lives = _circuit(table, 2) if states > 2 else synthesise(table)
    if states == 2:
        return lives
    from lifeplane.rules.generations import with_decay

    return with_decay(lives, states)


def life(read: Reader) -> Wire:
    """B3/S23 in 18 gates: five that sum a row, shared by three rows of output, and 13 more.

    A search found this arrangement. It tests the sum of all nine cells for 3 or 4.
    """
    above, level, below = (row_sum(read, dy) for dy in (-1, 0, 1))
    odd_twos = above.twos ^ level.twos ^ below.twos
    above_differs, below_differs = above.ones ^ level.ones, below.ones ^ level.ones
    equal_ones = (odd_twos | level.mixed) & ~above_differs & ~below_differs
    odd_or_alive = (above_differs ^ below.ones) | read(0, 0, 0)
    return (equal_ones ^ odd_twos) & odd_or_alive & ~(above.twos & below.twos)


class RowSum(NamedTuple):
    """The two bits of the count of a row's three cells, and whether that count is 1 or 2."""

    ones: Wire
    twos: Wire
    mixed: Wire


def row_sum(read: Reader, dy: int) -> RowSum:
    left, middle, right = (read(dx, dy, 0) for dx in (-1, 0, 1))
    ones = left ^ middle ^ right
    mixed = (left ^ middle) | (middle ^ right)
    return RowSum(ones, mixed ^ ones, mixed)


@lru_cache(maxsize=256)
def _symmetries(table: int) -> frozenset[str]:
    return frozenset(
        name
        for name in TRANSFORMS
        if all(table >> case & 1 == table >> image & 1 for case, image in enumerate(images(name)))
    )


@cache
def images(transform: str) -> list[int]:
    """What each neighbourhood becomes under a transform."""
    cases = [0]
    for offset in reversed(truth.SQUARE):
        weight = truth.WEIGHT[TRANSFORMS[transform].point(*offset)]
        cases += [case + weight for case in cases]
    return cases
