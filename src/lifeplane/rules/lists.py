"""A rule for each board of a batch, read quickly enough for lists of all Life-like rules."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from lifeplane.errors import InputError
from lifeplane.rules import parametric
from lifeplane.rules.families.lifelike import LifelikeRule
from lifeplane.rules.parsing import LIFE, parse_rule
from lifeplane.rules.rule import Rule

# The usual spellings of outer totalistic rules, which a list may hold by the hundred thousand.
_TOTALISTIC = re.compile(r"(?:B([0-8]*)/S([0-8]*)|([0-8]*)/([1-8]*)/([1-9][0-9]?))(:.*)?", re.I)


class RuleList:
    """`on_board` parses a rule, and gives it its board."""

    def __init__(self, given: list[Any], on_board: Callable[[Any], Rule]) -> None:
        self._rules = given  # Common spellings stay as text.
        self._on_board = on_board
        self._outcomes: list[int | None] = []
        self.states: list[int] = []
        self._read()
        self.with_most_states = (
            self[self.states.index(max(self.states))] if given else on_board(LIFE)
        )

    def _read(self) -> None:
        boards, suffixes, is_lifelike = set(), set(), True
        for number, text in enumerate(self._rules):
            try:
                match = _TOTALISTIC.fullmatch(text) if isinstance(text, str) else None
                if match and match[5] != "1" and match[6] in suffixes:
                    born, survives = match[1] or match[4], match[2] or match[3]
                    self._outcomes.append(_counts(born) | _counts(survives) << 1)
                    self.states.append(int(match[5] or 2))
                    continue
                rule = self._rules[number] = self._on_board(text)
            except InputError as error:
                raise type(error)(f"item {number} of the list of rules: {error}") from None
            boards.add(rule.topology)
            suffixes.update([match[6]] if match else [])
            is_lifelike &= isinstance(rule, LifelikeRule)
            self._outcomes.append(parametric.totalistic_outcomes(getattr(rule, "table", -1)))
            self.states.append(rule.states)
        self.share_a_circuit = is_lifelike and len(boards) == 1
        self._is_totalistic = None not in self._outcomes

    def __getitem__(self, number: int) -> Rule:
        return self._on_board(self._rules[number])

    def program(self, numbers: list[int]) -> parametric.Program:
        """For these of the rules, which must share a circuit."""
        tables: list[Any] = [
            self._outcomes[n] if self._is_totalistic else parse_rule(self._rules[n]).table  # type: ignore[attr-defined]
            for n in numbers
        ]
        states = [self.states[number] for number in numbers]
        planes = self.with_most_states.planes
        return parametric.of_outcomes(self._is_totalistic, planes, tables, states)


@lru_cache(maxsize=2048)
def _counts(digits: str | None) -> int:
    return sum(1 << 2 * int(digit) for digit in set(digits or ""))
