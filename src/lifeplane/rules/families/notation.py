"""The spellings of Life-like rules: B3/S23 and its variants, Generations, MAP and W."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import product

from lifeplane.errors import InputError
from lifeplane.rules import truth
from lifeplane.rules.families.lifelike import MAP_LENGTHS, LifelikeRule
from lifeplane.rules.rule import Rule, check_states

_COUNTS = r"(?:[0-9]-?[aceijkmnopqrtwyz]*)*"
_BIRTH = rf"b(?P<birth>{_COUNTS})"
_SURVIVAL = rf"s(?P<survival>{_COUNTS})"
_BARE_BIRTH = rf"(?P<birth>{_COUNTS})"
_BARE_SURVIVAL = rf"(?P<survival>{_COUNTS})"
_STATES = r"(?:/[cg]?(?P<states>[0-9]{1,9}))?"
_LAYOUTS = (
    rf"{_BIRTH}/?{_SURVIVAL}{_STATES}",
    rf"{_SURVIVAL}/?{_BIRTH}{_STATES}",
    rf"{_BIRTH}(?:/{_BARE_SURVIVAL}{_STATES})?",
    rf"{_SURVIVAL}(?:/{_BARE_BIRTH}{_STATES})?",
    rf"{_BARE_SURVIVAL}/b?{_BARE_BIRTH}{_STATES}",
    rf"{_BARE_BIRTH}/{_SURVIVAL}{_STATES}",
    rf"[cg](?P<states>[0-9]{{1,9}})/?{_BIRTH}/?{_SURVIVAL}",
)


def parse_lifelike(text: str) -> LifelikeRule | None:
    """The rule that `text` spells, or None if it is in none of these notations."""
    text = "".join(text.split())
    lower = text.lower()
    if lower.startswith("map"):
        return _parse_map(text[3:])
    if lower.startswith("w"):
        return _parse_wolfram(lower[1:])
    # The neighbourhood's letter comes last, or just before the number of states.
    letter = re.search("[hv](?=(/[cg]?[0-9]+)?$)", lower)
    neighbourhood = letter[0].upper() if letter else ""
    lists = lower.replace(neighbourhood.lower(), "", 1).replace("_", "/")
    for layout in _LAYOUTS:
        if match := re.fullmatch(layout, lists):
            return _from_lists(neighbourhood, **match.groupdict())
    return None


def _from_lists(
    neighbourhood: str, birth: str | None, survival: str | None, states: str | None
) -> LifelikeRule:
    born, birth = _parse_counts(birth or "", neighbourhood)
    survives, survival = _parse_counts(survival or "", neighbourhood)
    table = truth.birth_or_survival(born, survives)
    if states is None:
        return LifelikeRule(f"B{birth}/S{survival}{neighbourhood}", 2, table)
    return _generations(f"{survival}/{birth}/{int(states)}{neighbourhood}", int(states), table)


def _parse_counts(text: str, neighbourhood: str) -> tuple[int, str]:
    """Where a birth or survival list holds, and its canonical spelling."""
    exactly = truth.counts(neighbourhood)
    digits = sorted({int(character) for character in text if character.isdigit()})
    if digits and digits[-1] >= len(exactly):
        raise InputError(
            f"a cell has {len(exactly) - 1} neighbours here, so it can't have {digits[-1]}"
        )
    if text.isdigit() or not text:
        return sum(exactly[digit] for digit in digits), "".join(map(str, digits))
    if neighbourhood == "V":
        raise InputError("letters can't follow a count in a V rule; use a MAP rule")
    from lifeplane.rules.families.hensel import parse_conditions

    return parse_conditions(text, neighbourhood)


def _generations(spelling: str, states: int, table: int) -> LifelikeRule:
    if table & 1:
        raise InputError("a Generations rule can't have births on 0 neighbours")
    return LifelikeRule(spelling, check_states(states), table)


_BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

# The cells of a MAP's index, high bit first. Golly's two-state algorithms take the hexagon's rows
# from the bottom up; its others take every neighbourhood in reading order.
_TWO_STATE_MAPS = truth.NEIGHBOURHOODS | {
    "H": ((0, 1), (1, 1), (-1, 0), (0, 0), (1, 0), (-1, -1), (0, -1))
}


def _parse_map(text: str) -> LifelikeRule | None:
    # The digits include "/", so only their number tells where a count of states begins.
    for length, neighbourhood in MAP_LENGTHS.items():
        if match := re.fullmatch(rf"([A-Za-z0-9+/]{{{length}}})(?:==)?(?:/([0-9]{{1,3}}))?", text):
            return _from_map(match[1], neighbourhood, match[2])
    if len(text) > min(MAP_LENGTHS) * 3:
        raise InputError("MAP must be followed by 86, 22 or 6 base64 characters")
    return None


def _from_map(digits: str, neighbourhood: str, states: str | None) -> LifelikeRule:
    if states is None:
        return LifelikeRule(f"MAP{digits}", 2, _map_table(digits, _TWO_STATE_MAPS[neighbourhood]))
    table = _map_table(digits, truth.NEIGHBOURHOODS[neighbourhood])
    return _generations(f"MAP{digits}/{int(states)}", int(states), table)


def _map_table(digits: str, cells: Sequence[truth.Offset]) -> int:
    bits = "".join(f"{_BASE64.index(digit):06b}" for digit in digits)
    return truth.tabulate(lambda case: bits[truth.bits_at(case, cells)] == "1")


def _map_digits(table: int, cells: Sequence[truth.Offset]) -> str:
    cases = product(*((0, truth.WEIGHT[cell]) for cell in cells))
    bits = "".join(str(table >> sum(weights) & 1) for weights in cases)
    return "".join(_BASE64[int(six.ljust(6, "0"), 2)] for six in re.findall(".{1,6}", bits))


def rule_with_table(table: int, neighbourhood: str, states: int) -> LifelikeRule:
    """In the plainest spelling that Golly reads. `table` depends only on that neighbourhood."""
    from lifeplane.rules.families.hensel import bounding_rules

    birth, survival = (
        "".join(str(n) for n, cases in enumerate(truth.counts(neighbourhood)) if cases & lives)
        for lives in (truth.birth_or_survival(table, 0), truth.birth_or_survival(0, table))
    )
    of_states = str(states) if states > 2 else None
    rule = _from_lists(neighbourhood, birth, survival, of_states)
    if rule.table == table:
        return rule
    if not neighbourhood and (isotropic := bounding_rules(table, ~table)):
        birth, survival = isotropic[0].removeprefix("B").split("/S")
        return _from_lists("", birth, survival, of_states)
    cells = (truth.NEIGHBOURHOODS if of_states else _TWO_STATE_MAPS)[neighbourhood]
    return _from_map(_map_digits(table, cells), neighbourhood, of_states)


def is_hexagonal_map(rule: Rule) -> bool:
    return isinstance(rule, LifelikeRule) and rule.is_hexagonal and rule.spelling[:3] == "MAP"


def reread_map(rule: Rule, cells: Sequence[truth.Offset]) -> LifelikeRule:
    """The two-state rule that a hexagonal MAP's digits give if they list `cells` in this order."""
    table = _map_table(rule.spelling.removeprefix("MAP"), cells)
    return LifelikeRule(f"MAP{_map_digits(table, _TWO_STATE_MAPS['H'])}", 2, table)


def as_first_released(rule: Rule) -> Rule:
    """What releases up to 3d51270 ran for a two-state rule: they read a hexagonal MAP backwards."""
    return reread_map(rule, truth.NEIGHBOURHOODS["H"][::-1]) if is_hexagonal_map(rule) else rule


def _parse_wolfram(digits: str) -> LifelikeRule | None:
    if not re.fullmatch("[0-9]{1,9}", digits):
        return None
    number = int(digits)
    if number > 254 or number % 2:
        raise InputError("W takes an even number from 0 to 254; a ring runs the odd ones too")
    born = truth.tabulate(lambda case: number >> truth.bits_at(case, truth.SQUARE[:3]) & 1)
    return LifelikeRule(f"W{number}", 2, truth.birth_or_survival(born, truth.ALWAYS))
