"""Rules that ask only which of the nine nearest cells live: Life, and most of its relatives."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.caching import cached_property
from lifeplane.rules import truth
from lifeplane.rules.circuit import Circuit, Reader, Wire, trace
from lifeplane.rules.rule import Rule
from lifeplane.rules.transition import Circuits

MAP_LENGTHS = {86: "", 22: "H", 6: "V"}  # The digits for each neighbourhood.

_EXACTLY = truth.counts("")
LIFE_TABLE = truth.birth_or_survival(_EXACTLY[3], _EXACTLY[2] | _EXACTLY[3])


@dataclass(frozen=True, repr=False)
class LifelikeRule(Rule):
    """`table` says whether the centre lives next, as `truth` lays such functions out.

    With more than two states this is a Generations rule: a cell that dies passes through the
    states from 2 up, in which it is not counted and can't be born.
    """

    table: int = field(hash=False)

    @property
    def symmetries(self) -> frozenset[str]:
        return truth.symmetries(self.table)

    @property
    def shape(self) -> str:
        """The key in `truth.NEIGHBOURHOODS` of the cells that its spelling is about."""
        if self.spelling.startswith("MAP"):
            return MAP_LENGTHS[max(n for n in MAP_LENGTHS if len("MAP") + n <= len(self.spelling))]
        return self.spelling[-1] if self.spelling[-1] in truth.NEIGHBOURHOODS else ""

    @property
    def is_hexagonal(self) -> bool:
        return self.shape == "H"

    @property
    def decays(self) -> bool:
        return self.states > 2

    @property
    def only_grows(self) -> bool:
        return (
            self.states == 2 and not self.table & 1 and not truth.ALIVE[truth.CENTRE] & ~self.table
        )

    def background(self, generation: int) -> int:
        if not self.table & 1:
            return 0
        full_plane_survives = self.table >> (truth.CASES - 1)
        return 1 if full_plane_survives else generation % 2

    @cached_property
    def transition(self) -> Circuits:
        turns = tuple(partial(_circuit, table, self.states) for table in self.truth_tables)
        return Circuits(turns, partial(_circuit, self.table, self.states))

    @cached_property
    def next_states(self) -> NDArray[np.uint8]:
        """A cell's next true state, as `[state, case]`. Only state 1 is alive in a case."""
        aged = np.array([0, *range(2, self.states), 0], np.uint8)
        states = np.repeat(aged[:, None], truth.CASES, axis=1)
        states[:2, truth.unpacked([self.table])[0] > 0] = 1
        return states

    @property
    def truth_tables(self) -> tuple[int, ...]:
        if not self.table & 1:
            return (self.table,)
        inverted = truth.with_inputs_inverted(self.table)
        if self.background(0):
            return (inverted ^ truth.ALWAYS,)
        return self.table ^ truth.ALWAYS, inverted


@lru_cache(maxsize=256)
def _circuit(table: int, states: int) -> Circuit:
    if states == 2 and table == LIFE_TABLE:
        twin = trace(lambda read: [_ternary_life(read)])
        twin = replace(twin, two_rows=trace(_two_rows_of_life))
        return replace(trace(lambda read: [life(read)]), ternary_twin=twin)
    from lifeplane.rules.synthesis import synthesise

    lives = _circuit(table, 2) if states > 2 else synthesise(table)
    if states == 2:
        return lives
    from lifeplane.rules.families.generations import with_decay

    return with_decay(lives, states)


def life(read: Reader) -> Wire:
    """B3/S23 in 18 gates: five that sum a row, shared by three rows of output, and 13 more.

    A search found this arrangement. It tests the sum of all nine cells for 3 or 4.
    """
    above, middle, below = (row_sum(read, dy) for dy in (-1, 0, 1))
    odd_twos = above.twos ^ middle.twos ^ below.twos
    above_differs, below_differs = above.ones ^ middle.ones, below.ones ^ middle.ones
    equal_ones = (odd_twos | middle.mixed) & ~above_differs & ~below_differs
    odd_or_alive = (above_differs ^ below.ones) | read(0, 0, 0)
    return (equal_ones ^ odd_twos) & odd_or_alive & ~(above.twos & below.twos)


# Truth tables of three inputs.
_ODD, _MAJORITY, _MIXED = 0x96, 0xE8, 0x7E


def _ternary_life(read: Reader) -> Wire:
    """B3/S23 in nine gates: two that sum a row, shared by three rows of output, and seven more.

    The nine cells add up to `odd + 2 * (carry + the rows' twos)`. A search found the last three.
    """
    rows = [[read(dx, dy, 0) for dx in (-1, 0, 1)] for dy in (-1, 0, 1)]
    ones, twos = ([a.ternary(b, c, table) for a, b, c in rows] for table in (_ODD, _MAJORITY))
    odd, carry = (ones[0].ternary(ones[1], ones[2], table) for table in (_ODD, _MAJORITY))
    odd_twos, mixed_twos = (twos[0].ternary(twos[1], twos[2], table) for table in (_ODD, _MIXED))
    # Of the carry and the twos together:
    one_or_four = carry.ternary(mixed_twos, odd_twos, 0x38)
    alive_and_even = read(0, 0, 0).ternary(carry, odd_twos, 0x90)
    return one_or_four.ternary(odd, alive_and_even, 0x42)  # 3 cells; or 4, with the centre.


def _two_rows_of_life(read: Reader) -> list[Wire]:
    """B3/S23 in eight gates a cell: two for its row, half of four shared, and four of its own."""
    rows = [[read(dx, dy, 0) for dx in (-1, 0, 1)] for dy in (-1, 0, 1, 2)]
    ones, twos = ([a.ternary(b, c, table) for a, b, c in rows] for table in (_ODD, _MAJORITY))
    # The middle rows add up to `odd + 2 * two + 4 * four`.
    odd, carry = ones[1] ^ ones[2], ones[1] & ones[2]
    two, four = (carry.ternary(twos[1], twos[2], table) for table in (_ODD, _MAJORITY))

    def cell(alive: Wire, outer: int) -> Wire:
        """A search found these four."""
        alive_and_even_twos = two.ternary(twos[outer], alive, 0x82)
        units_suit = odd.ternary(ones[outer], alive, 0xBC)
        twos_suit = two.ternary(four, twos[outer], 0x92)
        return alive_and_even_twos.ternary(units_suit, twos_suit, 0x18)

    return [cell(read(0, 0, 0), 0), cell(read(0, 1, 0), 3)]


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
