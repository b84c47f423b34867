"""The lines of a picture, a grid, a list of pairs or a ring, each with one label.

A line is a comment, a setting such as a rule or a size, or prose, which has words in it. Every
other line is a row of data, which the reader must use or refuse.
"""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lifeplane.core.counts import parse_count
from lifeplane.formats.notes import Notes, stated_rule
from lifeplane.formats.source import SPELT_CELL, Source, is_prose, quoted

_SETTINGS = {
    "rows": "n|h|height|rows",
    "columns": "m|w|width|cols|columns",
    "size": "size|length|shape|dimensions",
    "generations": "t|g|k|generations|steps|iterations",
    "boundary": "boundary|edges|topology|wrap(?:s|around)?|torus|toroidal",
    "neighbourhood": "neighbou?rhood",
    "birth": "birth|born",
    "survival": "survival|survives?",
    "rule": "rule|rulestring",
}
SECOND_GRID = "a second grid starts here; a file can hold only one"
# An underline or a table's border. It is a row of cells only if it is drawn in their marks.
RULER = r"(?:#\s*+)?([-=_~#*+'])(?:\s*+\1)++|[#x]|[+|](?:[ :]*+[-=]++[ :]*+[+|])++|[─-╿]++"
LIST = r"""(?ix) (?: (?=[^\W\d]|["'{]) .{0,200}? (?:[=:]\s*+(?!\([-\d]) | \w\( | [ ](?=\[\[)) )??
    (?! [\[(]\d++[\])][ ]*+[^\W\d] )  # Not a footnote or a numbered step.
    ([\[{(]) [\[{(\s]{0,200}+ (?: ["']?(?:-?\d|true|false|null|none|nan) | ["'][\W_ox]++ )"""

# A bracket, or a comment or a string, in which brackets don't count.
_IN_LIST = r"""\[|\]|\{|\}|\(|\)|#.*|//.*|"[^"\n]*+"|'[^'\n]*+'"""
_SEPARATORS = (";", ",", "|", "\t", " ")
_NEXT_KEY = r"""[,;]?\s++["']?[a-z_]++["']?\s*+[=:]|[,;][a-z_]++\s*+="""
_SETTING = rf"""(?ix) [{{"']*+ ([a-z_]{{1,20}}+) ["']?
    (?: \s*+[=:]\s*+ (.+?) (?={_NEXT_KEY}|\s\#|\s//|$) | \s++ (\S++) (?=$|\s++[a-z]++\s++\d) )"""
_SIDE = r"([1-9][0-9]{0,9})"
_COUNT = r"(0|-?[1-9][0-9_]*+(?:(?:,[0-9]{3})+|(?:\.[0-9]+)?e\+?[0-9]+|(?:\^|\*\*)[0-9]+)?)"
_PLAIN_ROW = re.compile(
    r"[.O]++|[.#]++|\d++|\d[\d,; \t]{11,}+"
)  # The usual rows, and never a date.
_LONGEST_SETTING = 10_000
_FEW_ROWS = 8  # These may be sizes or labels.
_FOLDED = r"[#*]\.|\.[OXox@█■●]|01"
LONGEST_STATE = 3


class Line(NamedTuple):
    """`gap` counts the empty lines above a row, and `margin` the empty fields on its left.

    `below` holds the next rows of a tall sheet, which are so like this one that they need no check.
    """

    at: int
    text: str
    cells: Sequence[str] = ()
    separator: str = ""
    margin: int = 0
    gap: int = 0
    in_list: bool = False
    below: str = ""


class Sheet:
    """A text's lines by their labels. The key of a setting is kept among the `prose`."""

    def __init__(self, source: Source) -> None:
        self.source, self.notes = source, Notes()
        self.rows, self.prose, self.comments = list[Line](), list[Line](), list[Line]()
        self.settings: dict[str, Line] = {}

    def set(self, name: str, at: int, value: str) -> None:
        if name == "rule":
            self.notes.state_rule(self.source, stated_rule(f"rule = {value}") or value, at)
        elif self.settings.setdefault(name, Line(at, value)).text != value:
            raise self.source.error(f"this line gives the {name} again, differently", at)

    def sides(self) -> list[str]:
        """The rows and the columns that settings give, with "0" for one that is missing."""
        given = self.settings
        if "rows" in given or "columns" in given:
            return [given[side].text if side in given else "0" for side in ("rows", "columns")]
        return size_in(given["size"].text) if "size" in given else []

    def generations(self, asked: list[str], at: int = 0) -> int | None:
        """As a setting gives them, or else as the size line `at` has `asked`."""
        if line := self.settings.get("generations"):
            return self.count(line.text, line.at)
        return self.count(asked[-1], at) if asked else None

    def count(self, text: str, at: int) -> int:
        with self.source.blame(at):
            return parse_count(text)


def sort_lines(source: Source, folds: bool) -> Sheet:
    """If it `folds`, most rows of a tall picture or grid go into `Line.below`."""
    if "$" in source.text and not re.search(r"\$.|[^$\n]\n", source.text):
        source = source.with_text(source.text.replace("$", " "))  # As `cat -e` shows line ends.
    sheet, at, gap = Sheet(source), 0, 0
    next_line = re.compile(rf"(?m)^[ \t]*+\S.*|\S.{{0,{_LONGEST_SETTING}}}").search
    while found := next_line(source.text, at):
        source.reached(found.start())
        gap += max(source.text.count("\n", at, found.start()) - 1, 0)
        rows_before = len(sheet.rows)
        end = _sort_line(sheet, Line(found.start(), found[0], gap=gap))
        if folds and not end and len(sheet.rows) > rows_before > _FEW_ROWS:
            end = _fold(sheet, found.end())
        rest = source.text[end : end + 80] if end else ""
        at = end + len(rest) - len(rest.lstrip(",;)} \t")) if end else found.end()
        gap = gap + (not found[0].strip(",; \t")) if len(sheet.rows) == rows_before > 0 else 0
    return sheet


def _sort_line(sheet: Sheet, line: Line) -> int | None:
    """Label a line. If it has several parts, label the first, and return where that ends."""
    source, text = sheet.source, line.text.strip()
    start = line.at + len(line.text) - len(line.text.lstrip())
    if text[0] in '"0123456789' and " " in text and ("#" in text or "//" in text):
        text = re.sub(r"\s(?:#|//)(?=.{0,80}[^\W\d]{2}).*", "", text)
        line = line._replace(text=text)
    if _PLAIN_ROW.fullmatch(text, 0, _LONGEST_SETTING):
        sheet.rows.append(split_row(source, line))
    elif is_comment(text) or not text.strip(',;"\t '):
        sheet.comments.append(line._replace(text=text))
    elif length := _take_setting(sheet, start, text[:_LONGEST_SETTING]):
        return start + length
    elif opening := re.compile(LIST).match(source.text, start):
        sheet.prose.append(Line(start, source.text[start : opening.start(1)]))
        return _take_list(sheet, opening.start(1), line.gap)
    elif rule := stated_rule(text):
        sheet.set("rule", start, rule)
        sheet.prose.append(Line(line.at, text.replace(rule, "")))
    elif is_prose(text):
        sheet.prose.append(line._replace(text=text))
    elif re.fullmatch("[01]++(?:/[01]++)++", text):
        sheet.rows += [Line(start, row, row) for row in text.split("/")]
    else:
        sheet.rows.append(split_row(source, line))
    return None


def _fold(sheet: Sheet, at: int) -> int:
    """Give the last row those under it in the same marks, but for the last. Return their end."""
    above, row = sheet.rows[-2:]
    marks, width = "".join(sorted({*row.text[:200]})), len(row.cells)
    is_state = marks == "01" and width <= LONGEST_STATE  # Such as 101, in a single column.
    if row.cells != row.text or not re.fullmatch(_FOLDED, marks) or is_state:
        return at
    # Rows of any width may follow only those that are ragged already.
    cells = f"[{marks}]{{{width if width == len(above.cells) else '1,'}}}+"
    below = re.compile(rf"(?:\n{cells}(?=\n[{marks}]))*+").match(sheet.source.text, at)
    sheet.rows[-1] = row._replace(below=below[0] if below else "")
    return at + len(sheet.rows[-1].below)


def is_comment(line: str) -> bool:
    """`#` may also be a live cell, so it opens a comment only with a tag or words."""
    if line[0] != "#" or re.match(SPELT_CELL, line):
        return line.startswith(("!", "//", "```"))
    has_words = is_prose(line[1:]) and len(line[1:].strip()) > 1
    return has_words or bool(re.match(r"#[A-Za-z](?:\s|$)|# .*?[a-np-w]{2}", line))


def setting_named(key: str) -> str | None:
    key = re.sub(r"[\W_]|^(?:grid|board|num|n(?=_?(?:rows|cols)))", "", key.lower())
    return next((name for name, keys in _SETTINGS.items() if re.fullmatch(keys, key)), None)


def _take_setting(sheet: Sheet, at: int, text: str) -> int:
    """Take in `rule = B36/S23` or `width 5` at the start of a line, and return its length."""
    if not (found := re.match(_SETTING, text)) or not (name := setting_named(found[1])):
        return 0
    value = (found[2] or found[3]).strip("\"',;}[] \t")
    value = value.strip("()") if name == "size" else value
    is_number = size_in(value) if name in ("rows", "columns", "size") else re.match(r"-?\d", value)
    if not (is_number or name in ("rule", "boundary", "neighbourhood")) or text.lower() == "t = 0":
        return 0
    sheet.set(name, at, value)
    sheet.prose.append(Line(at, found[1]))
    return found.end()


def size_in(text: str, sides: int = 2) -> list[str]:
    """The sides in a line such as `5 10`, `5x10` or `5 10 100`, and then the generations."""
    others = rf"(?:[\s,;x×]+{_SIDE})?" * (sides - 1)
    line = text[:_LONGEST_SETTING].replace('"', "").strip(",; \t")
    found = re.fullmatch(rf"(?i){_SIDE}{others}(?:[\s,;]+{_COUNT})?", line)
    return [number for number in found.groups() if number] if found else []


def split_row(source: Source, line: Line) -> Line:
    text = line.text.strip()
    separator, digits = text[1:2], text[::2]
    is_regular = separator in _SEPARATORS and text[1::2] == separator * (len(digits) - 1)
    if is_regular and digits.isdigit():
        return line._replace(cells=digits, separator=separator)
    if len(text) > 2 and text[0] == text[-1] and text[0] in "\"'|│" and text.count(text[0]) == 2:
        return split_row(source, line._replace(text=text[1:-1]))
    separator = next((mark for mark in _SEPARATORS if mark in text.rstrip(";")), "")
    if not separator or (separator == " " and re.match(r"(?i)(?=.*\S\S)[^\dtfn]*+$", text)):
        return line._replace(cells=text.rstrip(";"))  # Any spaces in it are cells.
    try:
        fields = next(csv.reader([text.rstrip(";")], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise source.error(f"this row can't be read: {error}", line.at) from None
    fields = [each.strip("\"' \t") for each in fields]
    used = [index for index, each in enumerate(fields) if each] or [0]
    if len(used) == 1 and '"' in text:  # A spreadsheet may have the whole row in one column.
        return split_row(source, line._replace(text=fields[used[0]].replace('"', "") or "?"))
    cells = fields[used[0] : used[-1] + 1] if len(used) > 1 else fields[used[0]]
    return line._replace(cells=cells, separator=separator * (len(used) > 1), margin=used[0])


def _take_list(sheet: Sheet, start: int, gap: int) -> int:
    """Take the rows of a list from Python, NumPy, JSON, C or MATLAB, and return where it ends."""
    source, rows, depth, last = sheet.source, list[Line](), 0, start
    tokens = re.compile(_IN_LIST).finditer(source.text, start)
    for bracket in (token for token in tokens if token[0] in "[]{}()"):
        between = source.text[last : bracket.start()]
        if bracket[0] in "]})" and source.text[last - 1] in "[{(":
            rows += _rows_in_list(source, last, between, is_matrix=depth == 1)
        elif stray := re.sub(r"(?:#|//).*", "", between).strip(" \t\n,;"):
            raise source.error(f"{quoted(stray)} stands outside every row", last)
        depth += 1 if bracket[0] in "[{(" else -1
        last = bracket.end()
        if depth > 2:
            raise source.error("a grid is a list of rows, but these lists go deeper", last)
        if depth == 0:
            if len(rows) > 1 and sheet.rows and sheet.rows[-1].in_list:
                raise source.error(SECOND_GRID, start)
            sheet.rows += [rows[0]._replace(gap=gap), *rows[1:]]
            return last
    raise source.error("the list is never closed; is the file cut off?", len(source.text.rstrip()))


def _rows_in_list(source: Source, at: int, text: str, is_matrix: bool) -> Iterator[Line]:
    if not text.strip():
        raise source.error("this row has no cells", at)
    row = "(?s).+"
    if is_matrix and re.match(r"""\s*+["'](?:[^"'\w]|[\d_oOxX]){2}""", text):
        row = r""""[^"]*+"|'[^']*+'|[^\s,]++"""  # A list of strings, one a row.
    elif is_matrix and (";" in text or "," not in text):
        row = "[^;\n]++"
    for found in re.finditer(row, text):
        if cells := found[0].replace("\n", " ").replace(", ", ",").strip():
            start = at + found.end() - len(found[0].lstrip())
            yield split_row(source, Line(start, cells, in_list=True))
