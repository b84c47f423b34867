"""The lines of a rule file's section, and errors that point at one of them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lifeplane.errors import InputError

_LINE = re.compile(r"#.*|([^\s#][^\n#]*+)")


@dataclass
class Section:
    """Iterating gives each line that says something. `line_number` is that of the latest one."""

    line_number: int
    text: str

    def __iter__(self) -> Iterator[str]:
        counted = 0
        for line in _LINE.finditer(self.text):
            if line[1]:
                self.line_number += self.text.count("\n", counted, line.start())
                counted = line.start()
                yield line[1].rstrip()


def is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10


def number(text: str, what: str) -> int:
    if not is_number(text):
        raise InputError(f"{what} must be a whole number below a billion, not {text[:40]!r}")
    return int(text)


def check_state(state: int, states: int) -> int:
    if state >= states:
        raise InputError(f"there is no state {state}: the rule's states are 0 to {states - 1}")
    return state
