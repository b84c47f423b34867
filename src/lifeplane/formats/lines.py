"""The lines of a picture, a grid, a list of pairs or a ring, each with one label.

A line is a comment, a setting such as a rule or a size, or prose, which has words in it. Every
other line is a row of data, which the reader must use or refuse.
"""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from lifeplane.core.counts import parse_count
from lifeplane.formats import keys
from lifeplane.formats.lists import JSON, LIST, SECOND_GRID, json_rows, list_at
from lifeplane.formats.notes import Notes, read_generation, stated_rule
from lifeplane.formats.source import SPELT_CELL, Source, is_prose, quoted

# `=====`, `+--+--+` or `|---|---|`. It is a row of cells only if it is drawn in their marks.
RULER = r"(?:#\s*+)?([-=_~#*+'])(?:\s*+\1)++|[#x]|[+|](?:[ :]*+[-=]++[ :]*+[+|])++|[─-╿]++"
NO_ROW = rf"\s*+(?:{RULER}|#\s.*)\s*+"
PADDING = ",;|│\t "  # Empty fields, or a frame.
COMMENT = ("!", "//", "```")
LONGEST_LINE = 10_000  # Only this much is looked at to label a line.

_NEXT_PART = re.compile(r"(?m)^[ \t]*+\S|[^\s,;)}]")  # A line, or what follows a list or setting.
_REMARK_AT_END = r"\s(?:#|//)(?=.{0,80}[^\W\d]{2})"  # ` # the top row`, but not ` # . #`
_HASH_COMMENT = r"#[A-Za-z](?:\s|$)|# .*?(?:[a-np-w]{2}|[\dbo]\$[\dbo]|[\d$bo]o!)"  # `#C`, `# 3o!`
_COUNT = r"(0|-?[1-9][\d_]*+(?:(?:,\d{3})+|(?:\.\d+)?e\+?\d+|(?:\^|\*\*)\d+)?)"  # 1,000, 1e3, 10^3
# The usual rows and pairs, which need no other test. None is a date.
_PLAIN_ROW = re.compile(r"[.O]++|[.#]++|-?\d++(?:[, \t]-?\d++)?|\d[\d,; \t]{11,}+")
_REMARKS = "description|comments?|notes?|id|type|kind|category|tags|url|source|version|format"
_REMARKS += "|date|year|created.*|period|population|speed|delay|fps|colou?rs?|cell_?size|.?schema"
_FOLDED = r"[#*]\.|\.[OXox@●]|01"  # Two marks, sorted, whose rows are taken in bulk.
_FEW_ROWS = 8  # These may be sizes or labels.
_WIDE_ROW = 500  # A longer one is split faster by itself.
_SPACES_ARE_CELLS = re.compile(r"(?i)(?=.*\S\S)[^\dtfn]*+$")  # As in `** *`.


class Line(NamedTuple):
    """`margin` is the empty fields or the frame on the left. `below` holds more rows like it."""

    at: int
    text: str
    cells: Sequence[str] = ()
    separator: str = ""
    margin: str = ""
    in_list: bool = False
    below: str = ""


class Sheet:
    """A text's lines by their labels. A board has two `sides`, and a ring has one."""

    def __init__(self, source: Source, sides: int) -> None:
        if "$" in source.text and not re.search(r"\$.|[^$\n]\n", source.text):
            source = source.with_text(source.text.replace("$", " "))  # As `cat -e` shows line ends.
        self.source, self.sides, self.notes = source, sides, Notes()
        self.rows, self.prose, self.comments = list[Line](), list[Line](), list[Line]()
        self.settings: dict[str, Line] = {}
        self.size_names = [*("rows", "columns")[:sides], "generations"]
        at = self._take_json() if re.match(JSON, source.text) else 0
        while part := _NEXT_PART.search(source.text, at):
            source.reached(part.start())
            at = self._take_line(part.start(), part.end() - 1)
        marks = {*source.text} if source.around.strip() else set()
        for at, text in source.lines_around():  # Only a line in the block's marks may be a row.
            is_like_row = {*text} <= marks and not is_prose(text)
            self.comments.append(Line(at, text if is_like_row else f"// {text}"))
        self.words = sorted((*self.prose, *self.comments))
        self._read_words()

    def set(self, name: str, at: int, text: str) -> None:
        text = keys.BOUNDARIES.get(text.lower(), text.lower()) if name == "boundary" else text
        name = "rows" if name == "columns" and self.sides == 1 else name
        numbers = size_in(text.strip("()"), self.sides) if name in self.size_names[:-1] else []
        if name == "rule":
            self.notes.state_rule(self.source, text, at)
        elif name in ("counts", "range", "neighbourhood") and text.lower() != "moore":
            if not self.source.rule:
                example = "B36/S23 or B2/S013V" if self.sides == 2 else "30, or remove it"
                raise self.source.error(f"give this as one rule, such as {example}", at)
        elif numbers and numbers != [text]:  # The sides may be followed by the generations.
            names = self.size_names[self.size_names.index(name) :]
            for side, number in zip(names, numbers, strict=False):
                self.set(side, at, number)
        elif self.settings.setdefault(name, Line(at, text)).text != text:
            raise self.source.error(f"this line gives the {name} again, differently", at)

    def number(self, name: str) -> int | None:
        if name == "generations" and name not in self.settings and "rows" in self.settings:
            name = "time"  # Without a size, `t = 5` is a title.
        at, text, *_ = self.settings.get(name) or Line(0, "")
        with self.source.blame(at):
            return parse_count(text) if text else None

    def _take_line(self, at: int, start: int) -> int:
        """Label a line, or the first of its parts, whose text has this `start`. Return its end."""
        end = self.source.line_end(start)
        line = self.source.text[at:end]
        if line[start - at] in '"0123456789' and ("#" in line or "/" in line):
            line, *remarks = re.split(_REMARK_AT_END, line, maxsplit=1)
            self.comments += [Line(at, f"//{remark}") for remark in remarks]
        text = line[start - at : start - at + LONGEST_LINE].rstrip()
        if _PLAIN_ROW.fullmatch(text, 0, 200):
            self.rows.append(_split_row(at, line))
        elif is_comment(text) or not text.strip(',;"\t '):
            self.comments.append(Line(at, line.strip()))
        elif settings := keys.settings_in(text):
            for name, value, _ in settings:
                self.set(name, at, value)
            self.prose.append(Line(at, "a setting"))  # It may not stand between two rows.
            self.comments.append(Line(at, f"// {text[: settings[-1][2]]}"))  # It may say more.
            return start + settings[-1][2]
        elif opening := re.compile(LIST).match(self.source.text, start):
            rows, end = list_at(self.source, opening.start(1))
            self._take_list(Line(start, self.source.text[start : opening.start(1)]), rows)
        elif is_prose(text) or stated_rule(text):
            self.prose.append(Line(at, line[:LONGEST_LINE]))
        else:
            self.rows.append(_split_row(at, line))
        is_tall = self.sides > 1 and len(self.rows) > _FEW_ROWS and self.rows[-1].at == at
        return self._fold(end) if is_tall else end

    def _fold(self, at: int) -> int:
        """Give the last row those under it that are like it, but for the last of them."""
        row = self.rows[-1]
        if len(row.cells) < 4:  # `101` may be one cell's state, and `0 1` a pair.
            return at
        marks = "".join(sorted({*row.cells[:200]})) if isinstance(row.cells, str) else ""
        if re.fullmatch(_FOLDED, marks) and row.cells == row.text:
            shape = f"[{marks}]++" if marks != "01" else f"[01]{{{len(row.text)}}}"
        elif marks == "01" and len(row.text) < _WIDE_ROW:
            shape = re.sub("[01]", "[01]", re.escape(row.text))
        else:
            return at
        below = re.compile(rf"(?:\n{shape}(?=\n[ {marks}]))*+").match(self.source.text, at)
        self.rows[-1] = row._replace(below=below[0] if below else "")
        return at + len(self.rows[-1].below)

    def _take_list(self, title: Line, rows: list[tuple[int, str]]) -> None:
        if len(rows) > 1 and self.rows and self.rows[-1].in_list:
            raise self.source.error(SECOND_GRID, title.at)
        if sides := re.search(r"\[([1-9]\d*+)\]\[([1-9]\d*+)\]", title.text):  # C's `g[9][9]`
            self.set("rows", title.at, " ".join(sides.groups()))
        self.prose.append(title)
        self.rows += [_split_row(at, row, in_list=True) for at, row in rows]

    def _take_json(self) -> int:
        try:
            content = json.loads(self.source.text, object_pairs_hook=tuple, parse_int=str)
            self._take_keys(content if isinstance(content, tuple) else (("cells", content),), 0)
        except json.JSONDecodeError as error:
            raise self.source.error(f"this JSON is broken: {error.msg}", error.pos) from None
        except RecursionError:
            raise self.source.error("this JSON is nested too deeply") from None
        return len(self.source.text)

    def _take_keys(self, pairs: tuple[tuple[str, Any], ...], at: int) -> None:
        """Each key is read or refused, so that none can change the answer unseen."""
        for key, value in pairs:
            at, word = max(at, self.source.text.find(f'"{key}"', at, at + 1000)), key.lower()
            is_list = isinstance(value, list)
            text = " ".join(map(str, value[:10])) if is_list else str(value)
            if word in ("name", "title", "author"):
                setattr(self.notes, word.replace("title", "name"), text)
                self.comments.append(Line(at, f"// {key}: {text}"))
            elif word == "generation":
                self.notes.generation = read_generation(self.source, text, at)
            elif re.fullmatch(_REMARKS, word):
                self.notes.comments.append(f"{key}: {text}")
                self.comments.append(Line(at, f"// {key}: {text}"))
            elif isinstance(value, tuple):
                self._take_keys(value, at)
            elif (name := keys.setting_named(key, text)) and not (is_list and word == "rows"):
                self.set(name, at, text)
            elif re.fullmatch(keys.CELLS, word) or (is_list and "dead" not in word):
                names, rows = json_rows(value if is_list else text.split("\n"))
                self._take_list(Line(at, names or key), [(at + 1, row) for row in rows])
            else:
                has_cells = re.search(rf'(?i)\[\s*+[\[{{\d]|"(?:{keys.CELLS})"', self.source.text)
                refusal = self.source.error if has_cells else self.source.no_pattern
                raise refusal(f"the key {quoted(key)} has no meaning here; remove it", at)

    def _read_words(self) -> None:
        own = [line for line in self.comments if line.text[0] in "#!"]
        self.notes.comments[:0] = [re.sub(r"^(?:!|#\s*)", "", line.text) for line in own]
        self.notes.take_labels(self.source, [line.at for line in own])
        counted = takewhile(lambda line: line.text != "!", self.comments)  # That ends the settings.
        for at, text, *_ in (*self.prose, *counted):
            self.notes.take_rule(self.source, text, at)
            is_description = text[:1] == "!" and self.notes.rule
            for name, value in keys.settings_among_words(text[:LONGEST_LINE]):
                if not (is_description and name in ("counts", "range")):
                    self.set(name, at, value)


def is_comment(line: str) -> bool:
    """`#` may also be a live cell, so it opens a comment only with a tag, words or RLE."""
    if line[0] != "#" or re.match(SPELT_CELL, line):
        return line.startswith(COMMENT)
    has_words = is_prose(line[1:]) and len(line[1:].strip()) > 1
    return has_words or bool(re.match(_HASH_COMMENT, line))


def size_in(text: str, sides: int) -> list[str]:
    """The sides in a line such as `5 10`, `5x10` or `5 10 100`, and then the generations."""
    others = r"(?:[\s,;x×]+([1-9]\d{0,9}))?" if sides == 2 else ""
    line = text[:LONGEST_LINE].replace('"', "").strip(",; \t")
    found = re.fullmatch(rf"(?ai)([1-9]\d{{0,9}}){others}(?:[\s,;]+{_COUNT})?", line)
    return [number for number in found.groups() if number] if found else []


def _split_row(at: int, line: str, in_list: bool = False) -> Line:
    padded = line.replace('""', "").replace("\n", " ")
    text = padded.strip(PADDING)
    if (field := _unquoted(text)) != text:  # A whole row may be in one field.
        return _split_row(at, field, in_list)
    separator = next((mark for mark in ";,|\t " if mark in text), "")
    margin = padded[: padded.find(text[:1])].replace(" ", "").strip("\t" * (separator != "\t"))
    if not separator or (separator == " " and _SPACES_ARE_CELLS.match(text)):
        return Line(at, line, text, "", margin, in_list)
    step = 3 if text[1:3] == ", " and text[2::3].isspace() else 2  # `0, 1, 1` or `0,1,1`
    cells: Sequence[str] = text[::step]  # Most rows have one character to a cell.
    if text[1::step] != separator * (len(cells) - 1) or separator in cells:
        fields = re.findall(rf'(?:^|[{separator}]) *+((?:"[^"]*+"|[^{separator}])*+)', text)
        marks = {field: _unquoted(field.strip()).strip() for field in {*fields}}
        cells = [*map(marks.__getitem__, fields)]
    return Line(at, line, cells, separator, margin, in_list)


def _unquoted(text: str) -> str:
    is_quoted = text.startswith(('"', "'")) and text.find(text[0], 1) == len(text) - 1
    return text[1:-1] if is_quoted else text
