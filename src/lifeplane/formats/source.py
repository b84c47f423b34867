"""The text being read, and errors that say where in it they arose."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

from lifeplane.core.counts import MAX_DIGITS
from lifeplane.core.text import NoPattern, shortened
from lifeplane.errors import InputError, LimitError
from lifeplane.rules import LIFE, Rule
from lifeplane.runtime.interrupts import Progress

DATE = r"(?:19|20)\d\d[-/. ]\d\d[-/. ]\d\d\b|\d\d?[-/.]\d\d?[-/.](?:19|20)\d\d\b"
# These are cells, though some are broken ones such as `#DIV/0!`, and not words or comments.
SPELT_CELL = r"(?i:\b(?:true|false|null|none|nan|n/?a|inf)\b|#[A-Z/0]++[!?]|#N/A|(?<=\d)e[-+]?\d)"


@dataclass(frozen=True)
class Source:
    """A file's text, with the rule and boundary that the caller wants in place of its own.

    A place in the text is an offset. It becomes a line number only when an error needs one.
    `whole_text` has any markup too, and `around` holds the lines outside the pattern's code block.
    The pattern begins at `start`. `find_rule` looks among the other files of its zip.
    """

    name: str
    text: str = ""
    folder: Path | None = None
    rule: str | Rule | None = None
    boundary: str | None = None
    known_rule: Rule | None = None
    progress: Progress | None = None
    default_rule: Rule = LIFE
    whole_text: str = ""
    around: str = ""
    start: int = 0
    find_rule: Callable[[str], Rule | None] = lambda _name: None

    def with_text(self, text: str) -> Source:
        return replace(self, text=text)

    def no_pattern(self, cause: str, at: int | None = None) -> InputError:
        return self.error(cause, at, NoPattern)

    def reached(self, at: int) -> None:
        """Report progress, which lets the caller cancel. It restarts with each pass."""
        if self.progress:
            self.progress(at / len(self.text))

    def error(
        self, cause: str, at: int | None = None, kind: type[InputError] = InputError
    ) -> InputError:
        if at is None:
            return kind(f"{self.name}: {cause}")
        line = self.text.count("\n", 0, at) + 1
        return kind(f"{self.name}, line {line}: {cause}")

    @contextmanager
    def blame(self, at: int | None = None) -> Iterator[None]:
        """Put the file's name and line on errors from code that knows neither."""
        try:
            yield
        except InputError as error:
            raise self.error(str(error), at, type(error)) from None

    def integer(self, digits: str, at: int) -> int:
        if len(digits) > MAX_DIGITS + 1:
            raise self.error(f"a number is limited to {MAX_DIGITS:,} digits", at, LimitError)
        return int(digits)

    def lines(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[int, str]]:
        """The offset and text of each line, without its indentation. Blank ones are left out."""
        for line in _LINE.finditer(self.text, start, len(self.text) if stop is None else stop):
            self.reached(line.start())
            yield line.start(), line[0].rstrip()

    def lines_around(self) -> Iterator[tuple[int, str]]:
        """Each has the offset of the line with its number in `text`."""
        lines = zip(self.around.split("\n"), re.finditer("(?m)^", self.text), strict=False)
        return ((start.start(), line.strip()) for line, start in lines if line.strip())

    def lines_above(self) -> Iterator[tuple[int, str]]:
        """Those above the pattern: first in its code block, and then outside that."""
        yield from self.lines(0, self.start)
        yield from ((at, line) for at, line in self.lines_around() if at <= self.start)

    def comments(self, start: int, stop: int) -> Iterator[tuple[int, str]]:
        """Those that start with `#`, found without a look at each line."""
        found = re.compile("#.*").finditer(self.text, start, stop)
        return ((comment.start(), comment[0].rstrip()) for comment in found)

    def pieces(self, start: int, stop: int) -> Iterator[tuple[int, int]]:
        """Spans of whole lines, of about a megabyte, so that Ctrl-C is handled between them."""
        while start < stop:
            end = min(self.line_end(start + _PIECE), stop)
            self.reached(start)
            yield start, end
            start = end

    def line_end(self, at: int) -> int:
        end = self.text.find("\n", at)
        return len(self.text) if end < 0 else end

    def signature_end(self, start: int) -> int:
        """The end of a line such as `[M2] (golly 3.3)`, which may hold no tag and no cells."""
        end = self.line_end(start)
        if re.compile(r"#[A-Z]\b|[.*][*$]|\s-?\d++\s++-?\d|\\n").search(self.text, start + 1, end):
            raise self.error("more follows this header; have the line breaks been lost?", start)
        return end

    def check_one_pattern(self) -> None:
        """Refuse a file of several patterns, whose cells would be read on top of each other."""
        last_tag_ends = self.line_end(self.text.rfind("#")) if "#" in self.text else 0
        tags = list(re.compile(_SEVERAL_PATTERNS).finditer(self.text, 0, last_tag_ends))
        blocks, headers = ([tag for tag in tags if tag[kind]] for kind in ("block", "header"))
        if blocks and (end := next((tag for tag in tags if tag["end"]), None)):
            outside = self.text[: blocks[0].start()] + self.text[end.end() :]
            if blocks[1:] or re.search(_LIKE_CELLS, outside):
                cause = "this is a library of patterns, each from #B to #E; save one to a file"
                raise self.error(cause, blocks[:2][-1].start())
        if included := next((tag for tag in tags if tag["include"]), None):
            cause = "#I includes another pattern, which is not supported; save it whole from Xlife"
            raise self.error(cause, included.start())
        for first, second in pairwise(headers):
            if any(
                line[0] != "#" or line[:3] == "#L "
                for _, line in self.lines(first.start(), second.start())
            ):
                raise self.error(
                    "a second pattern starts here; a file can hold only one", second.start()
                )

    def rows_end(self, start: int, row: str, expected: str) -> int:
        """Where the lines that match `row` stop. Only prose may follow them.

        Blank lines and `#` comments may stand among the rows. `expected` describes a row.
        """
        padded = rf"[ \t]*+(?:{row})[ \t]*+$"
        other = re.compile(rf"(?am)^(?!{padded}|[ \t]*+(?:#|$))").search(self.text, start)
        end = other.start() if other else len(self.text)
        for at, line in self.lines(end):
            another_row = re.compile(f"{_LIKE_CELLS}|^{padded}")
            if is_remark(line) and not (opens_with(row, line) or another_row.search(self.text, at)):
                break
            raise self.error(f"{expected}, but this is {quoted(line)}", at)
        return end


_SEVERAL_PATTERNS = r"""(?mx) ^[ \t]*+\#(?:
    (?P<block>B[ \t]++\S.*+) | (?P<end>E\b.*+)
    | (?P<include>I[ \t]++\S++(?:[ \t]++-?\d++){2,5}[ \t]*+)
    | (?P<header>(?i:Life[ \t]*+1\.0[56]|MCell)\b.*+)
)$"""
# A row in any format, such as `3 -4`, `.**` or `bo$3o!`; but not a lone number or a date.
_LIKE_CELLS = (
    r"(?am)^[ \t(]*+(?:[-+]?\d++[ \t,;]++[-+]?\d[-+\d \t,;)]*+|(?=.*[*oO])[\d.*bOo$! ]++)$"
)
# `v1.0`, `(c) 2024`, `A:` or `Fx77`. Each has too few letters to count as words.
_NAME = r"(?i:v\d++(?:\.\d++)++|\(c\) \d{4}|[ac-np-w]\d?:)|(?![bo])[A-Za-z]x?(?=\d*[2-9])\d\d++"
_LINE = re.compile(r"\S.*")
_PIECE = 1 << 20


def is_prose(line: str) -> bool:
    """Whether a line is words, a date, a version or names of columns, and not cells with a typo."""
    line = re.sub(SPELT_CELL, "0", line[:500])
    letters = len(re.findall(r"(?i)[^\W\d_oxb]", line))
    if re.fullmatch(_NAME, line):
        return True
    if not letters or re.match(r"(?:[01][\s,;]++){3}", line):
        return bool(re.match(rf"{DATE}|x\s*+=", line))
    names = re.findall(r"""[^\s,;|"'()=]++""", line)
    if len({*names}) == len(names) and all(re.fullmatch(r"[^\W\dlIO]\d?", name) for name in names):
        return True
    has_word = letters > 1 and re.search(r"[^\W\d_]{3}", line)
    is_one_mark = len({*filter(str.isalpha, line)}) == 1 and not re.search(r"\w\d", line)
    return not is_one_mark and bool(has_word or letters >= max(2, sum(map(line.count, ".*#")) / 4))


def is_remark(line: str) -> bool:
    return is_prose(line) or bool(re.fullmatch(r"[-=_~]{2,}", line))


def opens_with(row: str, line: str) -> bool:
    """Whether a line is a row of cells with words after it."""
    found = re.match(row, line, re.ASCII)
    return bool(found and re.search(r"\s", line[found.end() - 1 : found.end() + 1]))


def quoted(text: str) -> str:
    """A short, printable piece of a user's text, for a message."""
    return repr(shortened(text, 40))
