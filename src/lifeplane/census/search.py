"""What a census is of: a seed, a rule and a symmetry."""

from __future__ import annotations

from numbers import Integral
from typing import NamedTuple

from lifeplane.census.soups import Squares, make_soups, symmetry_named
from lifeplane.errors import InputError, LimitError
from lifeplane.pattern import Pattern
from lifeplane.rules import Rule, parse_rule

MAX_SEED_LENGTH = 1000


class Search(NamedTuple):
    """An endless series of numbered soups, and the rule that they run in."""

    seed: str
    rule: Rule
    symmetry: str

    def soups(self, numbers: range) -> Squares:
        return make_soups(self.seed, self.symmetry, numbers)

    def pattern(self, number: int) -> Pattern:
        return Pattern.from_array(self.soups(range(number, number + 1))[0], self.rule)


def checked_search(seed: str | int, rule: str | Rule, symmetry: str) -> Search:
    """A search from a caller's arguments."""
    return Search(_checked_seed(seed), _checked_rule(rule), symmetry_named(symmetry))


def _checked_seed(seed: str | int) -> str:
    if isinstance(seed, bool) or not isinstance(seed, str | Integral):
        raise InputError(f"a seed is text or a whole number, not {seed!r}")
    if len(seed) > MAX_SEED_LENGTH if isinstance(seed, str) else abs(seed) >= 10**MAX_SEED_LENGTH:
        raise LimitError(f"a census seed is limited to {MAX_SEED_LENGTH:,} characters")
    try:
        str(seed).encode()
    except UnicodeEncodeError:
        raise InputError(f"the seed {seed!r} is not valid Unicode text") from None
    return str(seed)


def _checked_rule(text: str | Rule) -> Rule:
    rule = parse_rule(text)
    if rule.states != 2:
        raise InputError(f"a census needs a two-state rule, but {rule} has {rule.states} states")
    if not rule.topology.is_plane:
        raise InputError(
            f"a census runs on the infinite plane; leave '{rule.topology}' off the rule {rule}"
        )
    return rule
