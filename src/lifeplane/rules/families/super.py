"""History, Super and Investigator: a Life-like rule with more states, as Golly 5 has them.

History and Super keep trails, marks and labels beside the live cells, which are the odd states.
History is the first seven states of Super. Investigator adds fixed cells that act on their
neighbours.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial, reduce

from lifeplane.errors import InputError
from lifeplane.rules import truth
from lifeplane.rules.circuit import FALSE, Circuit, Reader, Wire, one_of, trace
from lifeplane.rules.families.lifelike import LifelikeRule
from lifeplane.rules.families.notation import is_hexagonal_map, reread_map
from lifeplane.rules.rule import Colour, HasStates, Rule
from lifeplane.rules.transition import Circuits


class _Cells:
    """Questions about a neighbourhood in which no state is as high as `states`."""

    def __init__(self, read: Reader, states: int, base: Circuit, shape: str) -> None:
        self._read, self.states, self._base = read, states, base
        self._offsets = truth.NEIGHBOURHOODS[shape]
        self.planes = range((states - 1).bit_length())

    def bits(self, dx: int, dy: int) -> list[Wire]:
        return [self._read(dx, dy, plane) for plane in self.planes]

    def among(self, states: Iterable[int], dx: int = 0, dy: int = 0) -> Wire:
        return one_of(self.bits(dx, dy), states, range(self.states))

    def near(self, states: Iterable[int]) -> Wire:
        return self.anywhere(lambda dx, dy: [self.among(states, dx, dy)])[0]

    def anywhere(self, tests: Callable[[int, int], Sequence[Wire]]) -> list[Wire]:
        """Whether each holds of any cell. With the centre, neighbouring rows share the work."""

        def of_any(answers: Iterable[Sequence[Wire]]) -> list[Wire]:
            return [_any(each) for each in zip(*answers, strict=True)]

        rows = ([tests(dx, dy) for dx, dy in self._offsets if dy == row] for row in (-1, 0, 1))
        return of_any(map(of_any, rows))

    def lives(self, counted: Iterable[int]) -> Wire:
        """What the base rule says, if these states are alive."""
        return self._base.evaluate(lambda dx, dy, _: self.among(counted, dx, dy))[0]

    def changed(self, changes: Mapping[int, int]) -> list[Wire]:
        """The planes of the centre's state, with these replaced."""
        after = [changes.get(state, state) for state in range(self.states)]
        return [
            self.among([state for state, new in enumerate(after) if new >> plane & 1])
            for plane in self.planes
        ]


def _any(wires: Iterable[Wire]) -> Wire:
    return reduce(operator.or_, wires, FALSE)


# History and Super

_ODD = range(1, 26, 2)
_WALL = 6
_TRAILLESS = range(13, 26, 2)
_ON_DEATH = {1: 2, 3: 4, 5: 4, 7: 8, 9: 10, 11: 12, 14: 0} | dict.fromkeys(_TRAILLESS, 0)
_MARKS = {4: 3, 8: 7}  # These dead states are born as their own live ones.
_UNMARKED = (0, 2, *range(10, 26, 2))
_ERASED_BY_WALLS = (7, 8, *range(13, 26))


def _super(cells: _Cells) -> list[Wire]:
    by_a_wall = cells.near([_WALL])
    erased = by_a_wall & cells.among(_ERASED_BY_WALLS)
    lives = cells.lives(_ODD) & ~(by_a_wall & cells.among([*_ODD, _WALL, *_ERASED_BY_WALLS]))

    if_dead = cells.changed(_ON_DEATH)
    if_alive = cells.changed(dict.fromkeys(_UNMARKED, 1) | _MARKS)
    if cells.states > len(_HISTORY_STATES):
        is_unmarked = cells.among(_UNMARKED)
        newborn, by_a_live_cell = _inherited(cells)
        for plane, bit in enumerate(newborn, 1):
            if_alive[plane] |= is_unmarked & bit
        for label, is_touched, becomes in _label_changes(cells, by_a_live_cell):
            for plane in cells.planes:
                if (label ^ becomes) >> plane & 1:
                    if_dead[plane] ^= cells.among([label]) & is_touched
    upper_planes = [
        (lives & alive) | (dead & ~(lives | erased))
        for alive, dead in zip(if_alive[1:], if_dead[1:], strict=True)
    ]
    return [lives, *upper_planes]


# What each of nine neighbours is asked is written out in its bits, so that the gates are shared.


def _label_changes(cells: _Cells, by_a_live_cell: Wire) -> list[tuple[int, Wire, int]]:
    """A label, whether a neighbour changes it, and what it becomes."""

    def labels(dx: int, dy: int) -> list[Wire]:
        odd, two, four, eight, sixteen = [*cells.bits(dx, dy), FALSE][:5]
        six, from_16 = two & four, sixteen & ~odd
        return [six & eight & ~odd, from_16 & (two ^ six), from_16 & (four ^ six), from_16 & six]

    by_14, by_18, by_20, by_22 = cells.anywhere(labels)
    return [
        (16, by_a_live_cell | by_14, 14),
        (18, by_22, 22),
        (20, by_18, 18),
        (22, by_20, 20),
        (24, by_a_live_cell | by_14 | by_18, 18),
    ]


def _inherited(cells: _Cells) -> tuple[list[Wire], Wire]:
    """A newborn cell's planes after the first, and whether it has any live neighbour.

    It takes the state of its live neighbours, if they agree on one from 9 up. A neighbour in state
    3 is ignored beside the states without a trail, and one in state 7 beside those with a trail.
    Failing that, it is 13 if no neighbour leaves a trail, and otherwise 1.
    """

    def colours(dx: int, dy: int) -> list[Wire]:
        odd, two, four, eight, sixteen = [*cells.bits(dx, dy), FALSE][:5]
        from_9 = odd & (eight | sixteen)
        below_9, six = odd ^ from_9, two & four
        ones = [from_9 & bit for bit in (two, four, eight, sixteen)]
        zeros = [from_9 ^ one for one in ones]
        return [zeros[1] & ~sixteen, below_9 & ~six, below_9 & ~(two ^ six), *ones, *zeros]

    is_9_or_11, is_1_3_or_5, is_1_5_or_7, *bits = cells.anywhere(colours)
    ones, zeros = bits[:4], bits[4:]
    disagree = _any(one & zero for one, zero in zip(ones, zeros, strict=True))
    inherits = ~(disagree | (is_9_or_11 & is_1_3_or_5) | (~is_9_or_11 & is_1_5_or_7))
    is_13 = ~(inherits | is_9_or_11 | is_1_3_or_5)
    newborn = [
        (inherits & ones[plane - 1]) | (is_13 if 13 >> plane & 1 else FALSE)
        for plane in cells.planes[1:]
    ]
    return newborn, is_1_3_or_5 | is_1_5_or_7 | ones[0] | zeros[0]


# Investigator

_ALWAYS_ON = (1, 2, 4, 6, 8, 10, 12)
_CATALYSTS = (15, 16)
_ON_FOR_BIRTHS, _ON_FOR_SURVIVAL = (17, 19), (18, 20)
_KILLERS, _EGGS = (2, 3, 6, 7, 14, 16), (8, 9, 12, 13, 14)
_TOGGLES = {6: 7, 7: 6, 10: 11, 11: 10, 12: 13, 13: 12, 19: 20, 20: 19}


def _investigator(cells: _Cells) -> list[Wire]:
    born = cells.lives((*_ALWAYS_ON, *_CATALYSTS, *_ON_FOR_BIRTHS))
    born = (born & (cells.near([1]) | ~cells.near(_CATALYSTS))) | cells.near(_EGGS)
    survives = cells.lives((*_ALWAYS_ON, *_CATALYSTS, *_ON_FOR_SURVIVAL)) & ~cells.near(_KILLERS)
    lowest, *upper_planes = cells.changed(_TOGGLES | {1: 0})
    return [lowest | (cells.among([0]) & born) | (cells.among([1]) & survives), *upper_planes]


# The rules

_HISTORY_STATES: list[tuple[str, Colour]] = [
    ("off", (48, 48, 48)),
    ("on", (0, 255, 0)),
    ("trail", (0, 0, 128)),
    ("marked on", (216, 255, 216)),
    ("marked off", (255, 0, 0)),
    ("on from the start", (255, 255, 0)),
    ("boundary", (96, 96, 96)),
]
_SUPER_STATES: list[tuple[str, Colour]] = [
    *_HISTORY_STATES[:2],
    ("trail", (0, 0, 160)),
    ("marked on", (255, 216, 255)),
    *_HISTORY_STATES[4:],
    ("no-trail boundary on", (255, 105, 180)),
    ("no-trail boundary off", (128, 0, 128)),
    ("on, trail 2", (0, 191, 255)),
    ("trail 2", (0, 64, 128)),
    ("on, trail 3", (64, 224, 208)),
    ("trail 3", (0, 128, 64)),
    ("on, no trail 1", (255, 255, 255)),
    ("vanishing label", (255, 99, 71)),
    ("on, no trail 2", (250, 128, 114)),
    ("removable label", (219, 112, 147)),
    ("on, no trail 3", (255, 165, 0)),
    ("cycling label 1", (245, 222, 179)),
    ("on, no trail 4", (0, 255, 255)),
    ("cycling label 2", (192, 192, 192)),
    ("on, no trail 5", (192, 255, 128)),
    ("cycling label 3", (255, 182, 193)),
    ("on, no trail 6", (0, 255, 127)),
    ("hidden label", (1, 1, 1)),
    ("on, no trail 7", (255, 0, 127)),
]
_INVESTIGATOR_STATES: list[tuple[str, Colour]] = [
    ("off", (0, 0, 0)),
    ("on", (0, 236, 91)),
    ("killer on", (0, 192, 254)),
    ("killer off", (254, 0, 0)),
    ("eternal on", (254, 254, 254)),
    ("eternal off", (75, 75, 75)),
    ("p2 killer on", (233, 41, 254)),
    ("p2 killer off", (64, 0, 128)),
    ("egg on", (254, 230, 0)),
    ("egg off", (150, 128, 0)),
    ("p2 on", (130, 200, 0)),
    ("p2 off", (0, 120, 40)),
    ("p2 egg on", (254, 140, 0)),
    ("p2 egg off", (140, 70, 0)),
    ("inverter", (0, 0, 254)),
    ("catalyst", (192, 192, 192)),
    ("catalyst killer", (128, 128, 128)),
    ("on for births", (254, 112, 140)),
    ("on for survival", (174, 0, 168)),
    ("p2 on for births", (0, 152, 127)),
    ("p2 on for survival", (0, 73, 59)),
]


@dataclass(frozen=True)
class _Family:
    formula: Callable[[_Cells], list[Wire]]
    states: list[tuple[str, Colour]]
    closed_below: tuple[int, ...]  # The states below each of these never lead to a higher one.


_FAMILIES = {
    "History": _Family(_super, _HISTORY_STATES, (3, 7)),
    "Super": _Family(_super, _SUPER_STATES, (3, 7, 16, 26)),
    "Investigator": _Family(_investigator, _INVESTIGATOR_STATES, (2, 4, 8, 16, 21)),
}


@dataclass(frozen=True, repr=False)
class SuperRule(Rule):
    """Its special states act on just the cells of the Life-like rule's neighbourhood."""

    family: str
    lifelike: LifelikeRule

    @property
    def transition(self) -> Circuits:
        formula = _FAMILIES[self.family].formula
        return Circuits.always(partial(_circuit, formula, self.states, self.lifelike))

    def narrowed(self, cells: HasStates) -> Rule:
        highest_state = cells.highest_state
        states = min(n for n in _FAMILIES[self.family].closed_below if n > highest_state)
        if states == 2 and not self.lifelike.background(0):
            return self.base
        return replace(self, states=states)

    @property
    def base(self) -> Rule:
        return self.lifelike.with_topology(self.topology)

    @property
    def live_states(self) -> Sequence[int]:
        return (1,) if self.family == "Investigator" else range(1, self.states, 2)

    @property
    def special_states(self) -> Sequence[int]:
        return range(2, self.states) if self.family == "Investigator" else (_WALL,)

    @property
    def is_hexagonal(self) -> bool:
        return self.lifelike.is_hexagonal

    @property
    def colours(self) -> Mapping[int, Colour]:
        """State 0 is left to the viewer's theme, as under the base rule."""
        looks = _FAMILIES[self.family].states
        return {state: colour for state, (_, colour) in enumerate(looks) if state}

    @property
    def state_names(self) -> Mapping[int, str]:
        return {state: name for state, (name, _) in enumerate(_FAMILIES[self.family].states)}

    @property
    def symmetries(self) -> frozenset[str]:
        return self.lifelike.symmetries & truth.symmetries(truth.counts(self.lifelike.shape)[0])


@lru_cache(maxsize=64)
def _circuit(
    formula: Callable[[_Cells], list[Wire]], states: int, lifelike: LifelikeRule
) -> Circuit:
    def around(base: Circuit) -> Circuit:
        return trace(lambda read: formula(_Cells(read, states, base, lifelike.shape)))

    (base,) = lifelike.transition.in_turn()
    twin = base.ternary_twin
    return replace(around(base), ternary_twin=twin and around(twin))


def with_family(base: Rule, family: str) -> SuperRule:
    """The rule that `family`, in any letter case, makes of `base`."""
    family = family.capitalize()
    if not isinstance(base, LifelikeRule) or base.states > 2 or base.spelling.startswith("W"):
        raise InputError(f"{family} can follow only a two-state B/S or MAP rule")
    if base.period > 1:
        raise InputError(f"{family} can't follow a rule whose background flashes")
    spelling = ("Life" if base.spelling == "B3/S23" else base.spelling) + family
    if is_hexagonal_map(base):
        base = reread_map(base, truth.NEIGHBOURHOODS["H"])
    return SuperRule(spelling, len(_FAMILIES[family].states), family, base)
