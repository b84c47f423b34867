"""A rule file: its sections, its colours and names, and the rule that it defines."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from lifeplane.core.text import decode_text
from lifeplane.errors import InputError, LimitError
from lifeplane.rules.diagram import Diagram, StateTable, symmetries_of
from lifeplane.rules.rule import Colour, Rule
from lifeplane.rules.tables.lines import Section, is_number
from lifeplane.rules.tables.table import read_table
from lifeplane.rules.tables.tree import read_tree
from lifeplane.rules.transition_list import TransitionList
from lifeplane.rules.truth import NEIGHBOURHOODS

MAX_FILE_BYTES = 32 << 20
MAX_STATE_NAME = 200

_TITLE = re.compile(r"^[^\S\n]*+(@[A-Za-z]+).*", re.MULTILINE)
_READERS = {"@TABLE": read_table, "@TREE": read_tree}

_symmetries = lru_cache(maxsize=8)(symmetries_of)


@dataclass(frozen=True, repr=False)
class TableRule(Rule):
    """A rule from a file. It holds all that it needs, so it can be sent where the file is not."""

    diagram: StateTable
    palette: tuple[tuple[int, Colour], ...] = field(compare=False)
    names: tuple[tuple[int, str], ...] = field(default=(), compare=False)
    text: str = field(default="", compare=False)
    file_text: str = field(default="", compare=False)

    @property
    def state_names(self) -> Mapping[int, str]:
        return dict(self.names)

    @property
    def definition(self) -> str:
        return self.text

    def with_definition(self) -> TableRule:
        return _with_text(self, self.file_text) if self.file_text and not self.text else self

    def to_state(self) -> dict[str, Any]:
        """The whole table, since its file may not be there when it is wanted."""
        return {
            "name": str(self),
            "diagram": asdict(self.diagram),
            "palette": self.palette,
            "names": self.names,
            "text": self.text,
            "file_text": self.file_text,
        }

    @property
    def transition(self) -> StateTable:
        return self.diagram

    @property
    def colours(self) -> Mapping[int, Colour]:
        return dict(self.palette)

    @property
    def symmetries(self) -> frozenset[str]:
        if isinstance(self.diagram, Diagram):
            return _symmetries(self.diagram)
        return frozenset({"identity"})  # No other can be proved.

    @property
    def is_hexagonal(self) -> bool:
        return set(self.diagram.cells) == set(NEIGHBOURHOODS["H"])

    @property
    def fills_empty_space(self) -> bool:
        return self.diagram.next_state([0] * len(self.diagram.cells)) != 0


def table_from_state(name: str, state: dict[str, Any]) -> TableRule:
    diagram = (Diagram if "links" in state["diagram"] else TransitionList)(**state["diagram"])
    names, text = state.get("names", ()), state.get("text", "")
    file_text = state.get("file_text", "")
    return TableRule(name, diagram.states, diagram, state["palette"], names, text, file_text)


def read_rule_file(path: Path, *, keep_text: bool = False) -> TableRule:
    """The rule is named after the file, as that is the name by which it will be found again."""
    text, first_line = _read_text(path), 1
    if path.suffix.lower() != ".rule" and not _TITLE.search(text):
        # Before Golly 2.5, a table or a tree was a file of its own.
        text, first_line = f"@{path.suffix[1:].upper()}\n{text}", 0
    rule = _rule_in(text, path.stem, str(path), first_line)
    rule = _with_text(rule, text) if keep_text else replace(rule, file_text=text)
    family, hyphen, _ = path.stem.rpartition("-")
    shared = path.with_name(f"{family}-shared.rule")
    if hyphen and not rule.palette and os.path.isfile(shared):  # noqa: PTH113 (it can't raise)
        return replace(rule, palette=_palette(_sections(_read_text(shared)), rule.states))
    return rule


def read_embedded_rule(text: str, name: str, source: str, first_line: int) -> TableRule:
    """The rule in a pattern file's `@RULE` text."""
    if len(text) > MAX_FILE_BYTES:
        raise _too_large(f"{source}, line {first_line}")
    return _with_text(_rule_in(text, name, source, first_line), text)


def _with_text(rule: TableRule, text: str) -> TableRule:
    untitled = re.sub(r"(?im)^[^\S\n]*+@RULE\b.*\n?", "", text)
    return replace(rule, text=f"@RULE {rule.spelling}\n{untitled}".rstrip())


def _too_large(source: object) -> LimitError:
    return LimitError(f"{source}: a rule file is limited to {MAX_FILE_BYTES >> 20} MiB")


def _read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(data) > MAX_FILE_BYTES:
        raise _too_large(path)
    return decode_text(data, str(path))


@lru_cache(maxsize=8)
def _rule_in(text: str, name: str, source: str, first_line: int) -> TableRule:
    sections = _sections(text, first_line)
    title = next((title for title in sections if title in _READERS), None)
    if title is None:
        raise InputError(f"{source}: there is no @TABLE or @TREE section")
    try:
        diagram = _READERS[title](sections[title])
    except InputError as error:
        line = max(sections[title].line_number, 1)  # A bare table's title has no line.
        raise type(error)(f"{source}, line {line}: {error}") from None
    states = diagram.states
    return TableRule(name, states, diagram, _palette(sections, states), _names(sections, states))


def _sections(text: str, first_line: int = 1) -> dict[str, Section]:
    """Of two sections with one title, the first counts."""
    sections: dict[str, Section] = {}
    before, *parts = _TITLE.split(text)
    number = first_line + before.count("\n")
    for title, body in zip(parts[::2], parts[1::2], strict=True):
        sections.setdefault(title.upper(), Section(number, body))
        number += body.count("\n")
    return sections


def _names(sections: dict[str, Section], states: int) -> tuple[tuple[int, str], ...]:
    """A line is a state and its name. Others are ignored."""
    lines = (line.split(maxsplit=1) for line in sections.get("@NAMES", ()))
    names = {int(words[0]): words[1] for words in lines if len(words) == 2 and is_number(words[0])}
    return tuple(
        (state, names[state][:MAX_STATE_NAME]) for state in sorted(names) if state < states
    )


def _palette(sections: dict[str, Section], states: int) -> tuple[tuple[int, Colour], ...]:
    """A line is a state and its colour, or the two ends of a gradient. Others are ignored."""
    colours: dict[int, Colour] = {}
    gradient: list[int] = []
    for line in sections.get("@COLORS", ()):
        words = itertools.takewhile(is_number, line.replace(",", " ").split())
        match [int(word) for word in words]:
            case [state, red, green, blue] | [state, red, green, blue, _] if state < states:
                colours[state] = (red & 255, green & 255, blue & 255)
            case [_, _, _, _, _, _, *_] as ends:
                # It replaces the colour of every live state.
                gradient, colours = ends, {0: colours[0]} if 0 in colours else {}
    for state in range(1, states) if gradient else ():
        red, green, blue = (
            first + round((last - first) * (state - 1) / max(states - 2, 1))
            for first, last in zip(gradient[:3], gradient[3:6], strict=True)
        )
        colours.setdefault(state, (red & 255, green & 255, blue & 255))
    return tuple(sorted(colours.items()))
