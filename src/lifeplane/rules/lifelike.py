"""Rules that ask only which of the nine nearest cells live: Life, and most of its relatives."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, lru_cache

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
    """B3/S23 in 19 gates: five that sum a row, shared by three rows of output, and 14 more."""
    above_ones, above_twos = row_sum(read, -1)
    below_ones, below_twos = row_sum(read, 1)
    beside_ones, beside_twos = side_sum(read, 0)
    outer_ones = above_ones ^ below_ones
    odd = outer_ones ^ beside_ones
    carry = (above_ones & below_ones) | (outer_ones & beside_ones)
    odd_twos = (above_twos ^ below_twos) ^ (carry ^ beside_twos)
    not_three_twos = (above_twos | below_twos) ^ (carry | beside_twos)
    return odd_twos & not_three_twos & (odd | read(0, 0, 0))


def side_sum(read: Reader, dy: int) -> tuple[Wire, Wire]:
    """The low and high bits of the count of a row's left and right cells."""
    left, right = read(-1, dy, 0), read(1, dy, 0)
    return left ^ right, left & right


def row_sum(read: Reader, dy: int) -> tuple[Wire, Wire]:
    """The low and high bits of the count of a row's three cells."""
    ones, twos = side_sum(read, dy)
    middle = read(0, dy, 0)
    return ones ^ middle, twos | (ones & middle)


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
