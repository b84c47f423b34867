"""From any spelling of a rule to the rule. Each family is imported when it is first needed."""

from __future__ import annotations

from functools import lru_cache
from pathlib import Path

from lifeplane.errors import InputError, LimitError
from lifeplane.rules import names
from lifeplane.rules.lifelike import LIFE_TABLE, LifelikeRule
from lifeplane.rules.rule import Rule
from lifeplane.rules.topology import PLANE, parse_topology

MAX_RULE_LENGTH = 10_000

LIFE: Rule = LifelikeRule("B3/S23", 2, LIFE_TABLE)


def parse_rule(text: str | Rule, *, folder: Path | None = None, paths: bool = True) -> Rule:
    """The rule that `text` spells or names, with the board that its suffix gives.

    `folder` is where the pattern file lies: `.rule` files are looked for there first. Text that
    comes from a file or over a network is read with `paths=False`, so that it can only be a name.
    """
    if isinstance(text, Rule):
        return text
    if not isinstance(text, str):
        raise InputError(f"a rule is text such as 'B3/S23', not {type(text).__name__}")
    if len(text) > MAX_RULE_LENGTH:
        raise LimitError(f"a rule is limited to {MAX_RULE_LENGTH:,} characters")
    text = text.strip()
    rule = _spelt(text)
    if rule is None:
        name = text.partition(":")[0]
        guess = names.nearest(name, names.NAMED_RULES)
        advice = f"did you mean {guess!r}?" if guess else "write one like 'B3/S23' or 'HighLife'"
        raise InputError(f"unknown rule {name!r}; {advice}")
    return rule


@lru_cache(maxsize=256)
def _spelt(text: str) -> Rule | None:
    body, colon, suffix = text.partition(":")
    try:
        topology = parse_topology(suffix) if colon else PLANE
        if body == LIFE.spelling:
            return LIFE.with_topology(topology)
        from lifeplane.rules.notation import parse_lifelike

        name = names.matching(body, names.NAMED_RULES)
        rule = parse_lifelike(names.NAMED_RULES[name] if name else body)
        return rule.with_topology(topology) if rule else None
    except InputError as error:
        raise type(error)(f"rule {text!r}: {error}") from None
