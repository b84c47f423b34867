"""The rows of a list in brackets, as programming languages and JSON write it."""

from __future__ import annotations

import re
from typing import Any

from lifeplane.formats.source import Source

LIST = r"""(?ix)  # Brackets and a first cell, such as `[[0` or `[".#`, after any label.
    (?: (?=[^\W\d]|["'{]) .{0,200}? (?:[=:]\s*+(?!\([-\d]) | \w\( | [ ](?=\[\[)) )??  # `board = `
    (?! [\[(]\d++[\])][ ]*+[^\W\d] | \([ \d,]++\)c/ )  # Not `[1] See`, `(2) Run` or `(2,1)c/6`.
    ([\[{(]) [\[{(\s]{0,200}+ (?: ["']?(?:-?\d|true|false|null|none|nan) | ["'][\W_ox]++ )"""
JSON = r'[\s\[]*+\{\s*+"[^"\n]*+"\s*+:'  # An object's first key.
SECOND_GRID = "a second grid starts here; a file can hold only one"

_BETWEEN_ROWS = r"(?:[\s,;]++|(?:#|//).*+)*+"  # Separators and comments.
_FLAT_LIST = r"[\[{(]\s*+([^\[\]{}()]++)[\]})]"  # `[0, 1, 1]`


def json_rows(rows: list[Any]) -> tuple[str, list[str]]:
    """The names of the columns, if the rows are such as {"x": 1, "y": 2}, and each row's text."""
    names = dict(rows[0]).keys() if rows and isinstance(rows[0], tuple) else {}.keys()
    if names and all(isinstance(row, tuple) and dict(row).keys() == names for row in rows):
        rows = [[*map(dict(row).get, names)] for row in rows]
    elif rows and all(not isinstance(row, list | str) or row in ("0", "1") for row in rows):
        rows = [rows]
    return ",".join(names), [",".join(map(str, r)) if isinstance(r, list) else str(r) for r in rows]


def list_at(source: Source, start: int) -> tuple[list[tuple[int, str]], int]:
    """The rows of a list from Python, NumPy, JSON, C or MATLAB, and where it ends."""
    text, rows = source.text, list[tuple[int, str]]()
    if flat := re.compile(_FLAT_LIST).match(text, start):
        is_pair = text[start] == "(" and flat[1].count(",") == 1
        if not is_pair and re.compile(r"[^,;\n\[{(]*+[\[{(]\W?\d").match(text, flat.end()):
            raise source.error(SECOND_GRID, start)
        row = r"[^;\s][^;\n]*+" if ";" in flat[1] or "," not in flat[1] else "(?s).+"  # MATLAB's.
        if re.match(r"""["'](?:[^"'\w]|[\d_oOxX]){2}""", flat[1]):  # `".#.", "..#"`
            row = r""""[^"]*+"|'[^']*+'|[^\s,]++"""
        matches = re.compile(row).finditer(text, *flat.span(1))
        return [(found.start(), found[0]) for found in matches], flat.end()
    for found in re.compile(rf"{_BETWEEN_ROWS}(?:{_FLAT_LIST}|(.?))").finditer(text, start + 1):
        if found[2] in ("]", "}", ")"):
            return rows, found.end()
        if not found[1]:
            break
        rows.append((found.start(1), found[1]))
    cause = "a row of cells, or the end of the list, must come here; is the file cut off?"
    raise source.error(cause, min(found.end(), len(text.rstrip())))
