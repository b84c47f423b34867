"""From any spelling of a rule to the rule. Each family is imported when it is first needed."""

from __future__ import annotations

import os
import re
from contextlib import AbstractContextManager
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from lifeplane.core.text import errors_at, shortened
from lifeplane.errors import InputError, LimitError
from lifeplane.rules import truth
from lifeplane.rules.families.lifelike import LIFE_TABLE, LifelikeRule
from lifeplane.rules.rule import Rule
from lifeplane.rules.topology import PLANE, parse_topology

MAX_RULE_LENGTH = 10_000
_LONGEST_QUOTE = 120

LIFE: Rule = LifelikeRule("B3/S23", 2, LIFE_TABLE)

_PATH = r"(.*\.(?:rule|table|tree))(?::([^/\\]*))?"

# Rule libraries often hold tables of these names. Ours are faster, so those are not looked for.
_BUILT_IN_NAMES = (
    "Life",
    "LifeHistory",
    "LifeSuper",
    "LifeInvestigator",
    "WireWorld",
    "JvN29",
    "Nobili32",
    "Hutton32",
)

_DIGITS = "(0?1?2?3?4?5?6?7?8?)"
_CANONICAL_LIFELIKE = re.compile(f"B{_DIGITS}/S{_DIGITS}")
_WITH_FAMILY = r"(?is)(.+?)\s*(History|Super|Investigator)"


def parse_rule(
    text: str | os.PathLike[str] | Rule,
    *,
    folder: Path | None = None,
    paths: bool = True,
    known: Rule | None = None,
) -> Rule:
    """The rule that `text` spells or names, with the board that its suffix gives.

    `folder` is where the pattern file lies: `.rule` files are looked for there first. Text that
    comes from a file or over a network is read with `paths=False`, so that it can only be a name.
    A rule that is `known` answers to its own name, wherever its file may be.
    """
    if isinstance(text, Rule):
        return text
    if isinstance(text, str) and (lists := _CANONICAL_LIFELIKE.fullmatch(text)):
        # This fast path matters to small jobs, and to a sweep over every Life-like rule.
        if text == LIFE.spelling:
            return LIFE
        return LifelikeRule(text, 2, _table_where(lists[1], 0) | _table_where(lists[2], 1))
    if isinstance(text, os.PathLike):
        text = os.fspath(text)
    if not isinstance(text, str):
        raise InputError(f"a rule is text such as 'B3/S23', not {type(text).__name__}")
    if len(text) > MAX_RULE_LENGTH:
        raise LimitError(f"a rule is limited to {MAX_RULE_LENGTH:,} characters")
    text = text.strip()
    if paths and (path := re.fullmatch(_PATH, text, re.IGNORECASE)):
        rule, suffix = _from_path(Path(os.path.expanduser(path[1]))), path[2]  # noqa: PTH111
    else:
        body, _, suffix = text.partition(":")
        if known and known.spelling == body.strip():
            rule = known.with_topology(PLANE)
        else:
            rule = _from_spelling_or_name(body.strip(), folder)
    if not suffix:
        return rule
    with _quoting(text):
        return rule.with_suffix(parse_topology(suffix))


@cache
def _table_where(digits: str, centre: int) -> int:
    cases = sum(truth.counts("")[int(digit)] for digit in digits)
    return truth.birth_or_survival(0, cases) if centre else truth.birth_or_survival(cases, 0)


def rule_from_state(state: str | dict[str, Any]) -> Rule:
    """The rule that gave this `to_state()`."""
    if isinstance(state, str):
        return parse_rule(state, paths=False)
    from lifeplane.rules.tables import table_from_state

    name, _, suffix = state["name"].partition(":")
    return table_from_state(name, state).with_topology(parse_topology(suffix) if suffix else PLANE)


def _quoting(text: str) -> AbstractContextManager[None]:
    return errors_at(f"rule {shortened(text, _LONGEST_QUOTE)!r}")


def _from_spelling_or_name(text: str, folder: Path | None) -> Rule:
    if text == LIFE.spelling:
        return LIFE
    try:
        rule = _from_spelling(text)
    except InputError:
        # A file's name may look like a faulty spelling, as 'W31' and 'B9_S' do.
        if (rule := _from_file_named(text, folder)) is None:
            raise
    rule = rule or _from_file_named(text, folder) or _from_name(text)
    if rule is None:
        raise _unknown(text, folder)
    return rule


@lru_cache(maxsize=256)
def _from_spelling(text: str) -> Rule | None:
    with _quoting(text):
        if re.fullmatch(_WITH_FAMILY, text):
            return None  # This counts as a name, so that a file can define it.
        if "," in text or re.match(r"(?i)(?:g\d+)?r\d+b\d+t", text):
            from lifeplane.rules.families.ltl import parse_larger

            return parse_larger(text)
        from lifeplane.rules.families.notation import parse_lifelike

        return parse_lifelike(text)


def _from_name(text: str) -> Rule | None:
    from lifeplane.rules import names

    if spelling := names.spelling_of(text):
        return _from_spelling(spelling)
    if names.simplify(text) == "wireworld":
        from lifeplane.rules.families.wireworld import WIREWORLD

        return WIREWORLD
    if parts := re.fullmatch(_WITH_FAMILY, text):
        from lifeplane.rules.families.super import with_family

        spelling = re.sub("(?i)^Life(?=[HV]$)", "B3/S23", parts[1])
        base = _from_spelling(names.spelling_of(spelling) or spelling)
        with _quoting(text):
            return base and with_family(base, parts[2])
    from lifeplane.rules.families.jvn import JVN_RULES

    return JVN_RULES.get(names.simplify(text))


def _from_file_named(name: str, folder: Path | None) -> Rule | None:
    from lifeplane.rules import search

    folders = [] if folder is None else [folder]
    if name not in _BUILT_IN_NAMES:
        folders += search.library_folders(folder)
    path = search.find_rule_file(name, folders)
    return _from_path(path) if path else None


def _from_path(path: Path) -> Rule:
    from lifeplane.rules import search, tables

    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file can raise)
        raise InputError(f"{shortened(str(path), _LONGEST_QUOTE)}: there is no such rule file")
    if not search.is_file_name(path.stem):
        raise InputError(f"{path}: name the file with letters, digits, '-' and '_'")
    return tables.read_rule_file(path, keep_text=_means_another_rule(path.stem))


def _means_another_rule(name: str) -> bool:
    """Whether a table's name, such as W30 or Seeds, is also a rule without any file."""
    try:
        return bool(_from_spelling(name) or _from_name(name))
    except InputError:
        return False


def _unknown(name: str, folder: Path | None) -> InputError:
    from lifeplane.rules import names, search

    folders = [*([] if folder is None else [folder]), *search.library_folders(folder)]
    if guess := names.nearest(
        name, [*search.names_in(folders), *names.NAMED_RULES, *_BUILT_IN_NAMES]
    ):
        advice = f"did you mean {guess!r}?"
    elif name.lower().endswith(".rule"):
        advice = "here a rule file is given by its name alone, never by a path"
    else:
        advice = "write one like 'B3/S23' or 'HighLife'"
    if search.is_file_name(name) and not name.lower().endswith(".rule"):
        beside = "" if folder is None else "beside the pattern, above it or "
        advice += f" (there is no {name}.rule {beside}in LIFEPLANE_RULES)"
    return InputError(f"unknown rule {shortened(name, _LONGEST_QUOTE)!r}; {advice}")
