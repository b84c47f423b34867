"""History, Super and Investigator: a Life-like rule with more states, as Golly 5 has them.

History and Super keep trails, marks and labels beside the live cells, which are the odd states.
History is the first seven states of Super. Investigator adds fixed cells that act on their
neighbours.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from copy import copy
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
    """Questions about a neighbourhood in which only `states` occur."""

    def __init__(self, read: Reader, states: Sequence[int], base: Circuit, shape: str) -> None:
        self._read, self.states, self._base = read, states, base
        self._offsets = truth.NEIGHBOURHOODS[shape]
        self.planes = range(max(states).bit_length())

    def bits(self, dx: int, dy: int) -> list[Wire]:
        return [self._read(dx, dy, plane) for plane in self.planes]

    def among(self, states: Iterable[int], dx: int = 0, dy: int = 0) -> Wire:
        return one_of(self.bits(dx, dy), states, self.states)

    def given(self, states: Container[int]) -> _Cells:
        """For answers that will be used only where the cells asked about are in these states."""
        fewer = copy(self)
        fewer.states = [state for state in self.states if state in states]
        return fewer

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
        return [
            self.among([state for state in self.states if changes.get(state, state) >> plane & 1])
            for plane in self.planes
        ]


def _any(wires: Iterable[Wire]) -> Wire:
    return reduce(operator.or_, wires, FALSE)


# History and Super

_ODD, _EVEN = range(1, 26, 2), range(0, 26, 2)
_WALL = 6
_LABELS = range(14, 26, 2)
_TRAILLESS = range(13, 26, 2)
_ON_DEATH = {1: 2, 3: 4, 5: 4, 7: 8, 9: 10, 11: 12} | dict.fromkeys(_TRAILLESS, 0)
_MARKS = {4: 3, 8: 7}  # These dead states are born as their own live ones.
_ERASED_BY_WALLS = (7, 8, *range(13, 26))


def _super(cells: _Cells) -> list[Wire]:
    return _next_planes(cells, *_inherited(cells))


def _super_shortcut(cells: _Cells) -> list[Wire]:
    """Most of the gates are for walls, labels and inheritance, which seldom play any part.

    This leaves them out: a newborn is in state 1 if it has both kinds of `_plain_parents`.
    """

    def kinds(dx: int, dy: int) -> list[Wire]:
        odd, two, four, _, _ = bits = _five(cells.bits(dx, dy))
        return [two & four & ~odd, *_plain_parents(bits)]

    by_6_14_or_22, is_1_3_or_5, is_1_5_or_7 = cells.anywhere(kinds)
    usual = cells.given(set(cells.states) - {_WALL, *_LABELS})
    lives, *upper_planes = _next_planes(usual, [FALSE for _ in cells.planes[1:]], FALSE)
    odd, *_, sixteen = _five(cells.bits(0, 0))
    may_inherit = ~odd & lives & ~(is_1_3_or_5 & is_1_5_or_7)
    is_a_label_from_16 = ~odd & sixteen
    return [lives, *upper_planes, may_inherit | by_6_14_or_22 | is_a_label_from_16]


def _next_planes(cells: _Cells, newborn: list[Wire], by_a_live_cell: Wire) -> list[Wire]:
    by_a_wall = cells.near([_WALL])
    erased = by_a_wall & cells.among(_ERASED_BY_WALLS)
    lives = cells.lives(_ODD) & ~(by_a_wall & cells.among([*_ODD, _WALL, *_ERASED_BY_WALLS]))
    odd, *upper_planes = cells.bits(0, 0)
    is_born, dies, stays = lives & ~odd, odd & ~(lives | erased), ~((lives ^ odd) | erased)

    is_marked = cells.given(set(_EVEN) - {_WALL}).among(_MARKS)
    after = [
        (stays & bit) | (dies & dead) | (is_born & is_marked & mark) | (is_born & ~is_marked & new)
        for bit, dead, mark, new in zip(
            upper_planes,
            cells.given(_ODD).changed(_ON_DEATH)[1:],
            cells.given(_MARKS).changed(_MARKS)[1:],
            newborn,
            strict=True,
        )
    ]
    for label, is_touched, becomes in _label_changes(cells, by_a_live_cell):
        changes = cells.among([label]) & is_touched & stays
        for plane in cells.planes[1:]:
            if (label ^ becomes) >> plane & 1:
                after[plane - 1] ^= changes
    return [lives, *after]


# What each of nine neighbours is asked is written out in its bits, so that the gates are shared.


def _five(bits: list[Wire]) -> list[Wire]:
    return bits + [FALSE] * (5 - len(bits))


def _plain_parents(bits: list[Wire]) -> list[Wire]:
    """Whether a state is 1, 3 or 5, and whether it is 1, 5 or 7."""
    odd, two, four, eight, sixteen = bits
    below_9 = odd & ~(eight | sixteen)
    return [below_9 & ~(two & four), below_9 & (four | ~two)]


def _label_changes(cells: _Cells, by_a_live_cell: Wire) -> list[tuple[int, Wire, int]]:
    """A label, whether a neighbour changes it, and what it becomes."""

    def labels(dx: int, dy: int) -> list[Wire]:
        odd, two, four, eight, sixteen = _five(cells.bits(dx, dy))
        six, from_16 = two & four, sixteen & ~odd
        return [six & eight & ~odd, from_16 & (two ^ six), from_16 & (four ^ six), from_16 & six]

    by_14, by_18, by_20, by_22 = cells.anywhere(labels)
    return [
        (14, ~FALSE, 0),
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
    if max(cells.states) < len(_HISTORY_STATES):
        return [FALSE for _ in cells.planes[1:]], FALSE

    def colours(dx: int, dy: int) -> list[Wire]:
        odd, two, four, eight, sixteen = bits = _five(cells.bits(dx, dy))
        from_9 = odd & (eight | sixteen)
        from_17 = cells.among(range(17, 26, 2), dx, dy)
        kinds = [odd & eight & ~(four | sixteen), *_plain_parents(bits)]
        ones = [from_9 & two, from_9 & four, odd & eight, from_17]
        return [*kinds, *ones, from_9 & ~two, from_9 & ~four, from_17 & ~eight]

    is_9_or_11, is_1_3_or_5, is_1_5_or_7, *bits = cells.anywhere(colours)
    # The lower planes tell 13 and 15 from every state past 16, so only 9 and 11 need the top one.
    ones, zeros = bits[:4], [*bits[4:], is_9_or_11]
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
        return Circuits.always(partial(_circuit, self.family, self.states, self.lifelike))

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
def _circuit(family: str, states: int, lifelike: LifelikeRule) -> Circuit:
    def traced(formula: Callable[[_Cells], list[Wire]], base: Circuit) -> Circuit:
        return trace(lambda read: formula(_Cells(read, range(states), base, lifelike.shape)))

    def around(base: Circuit) -> Circuit:
        has_colours = family == "Super" and states > len(_HISTORY_STATES)
        shortcut = traced(_super_shortcut, base) if has_colours else None
        return replace(traced(_FAMILIES[family].formula, base), shortcut=shortcut)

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
