"""A ring's cells: one row of a picture or a grid, which may be wrapped, or one column."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.files import decompress
from lifeplane.core.text import decode_text
from lifeplane.errors import InputError, LimitError
from lifeplane.formats import marks, words
from lifeplane.formats.detect import NPY_MAGIC
from lifeplane.formats.lines import Line, Sheet, size_in
from lifeplane.formats.notes import UNSURE_RULE
from lifeplane.formats.source import Source, quoted

MAX_CELLS = 10**9
MAX_RINGS = 10**6

_SHORT = 4096  # A longer text would be slow to label line by line.
_MANY_CELLS = r"(?m)^ *+(?=[01TF])(?:[01.e+, \n]|True|False){32}\S{0,99}"  # `0, 1, …`
_NESTED = r"[\])}][\s,]*+[\[({]"  # `], [`
_OPEN_END = r'(?:\d"?[,;\t] *[,;\t]|"")[,;\t ]*$'  # `1,,` or `""`. One separator may end a row.
_RULE_NUMBER = r"""(?ix)
    (?: \brule | \beca | (?:\bwolfram(?:\W\w?\W?code)?|^\W*+code) (?!\W++\d{4}) )  # Not a year.
    (?:[\W_]?(?:number|num|no|is))? [\W_]{0,3} w?(\d+)\b"""
_DOUBT = r"(?i)\b(?:not|unlike|than|compare)\b|n\Wt\b|rule [1-4]: \w"  # Or the first of some rules.
_SAYS = {
    ("boundary", "dead"): r"(?i)\b(?:dead|fixed|null|zero) (?:bound|edge|ends)",
    ("neighbourhood", "totalistic"): r"(?i)\btotalistic (?:code|rule)",
}


class RingInput(NamedTuple):
    """A ring's cells, and the generations and the rule that the lines above them ask for."""

    cells: NDArray[Any]
    generations: int | None = None
    rule: str | None = None


def check_size(size: int) -> None:
    if size == 0:
        raise InputError("a ring needs at least one cell")
    if size > MAX_CELLS:
        raise LimitError(f"a ring is limited to {MAX_CELLS:,} cells")


def read_ring(data: bytes | str, name: str) -> RingInput:
    """The ring in a text, or in a file of text or a .npy file, gzipped or not."""
    if isinstance(data, bytes) and (data := decompress(data, name)).startswith(NPY_MAGIC):
        from lifeplane.formats.npy import read_array

        return RingInput(read_array(Source(name), data))
    text, rest = _abridged(decode_text(data, name))
    sheet = Sheet(source := Source(name, text), sides=1)
    top = next((n for n, row in enumerate(sheet.rows) if re.match(r'[\s"]*+\d', row.text)), 0)
    if "rows" not in sheet.settings and _opens_with_size(sheet.rows[top:], len(rest)):
        sheet.set("rows", *sheet.rows.pop(top)[:2])
    rows, rings = _rings_in_rows(sheet)
    cells = np.concatenate([*(ring.cells for ring in rings), rest])
    if (size := sheet.number("rows")) not in (None, len(cells)):
        cause = f"the size given is {size}, but {len(cells)} cells follow"
        raise source.error(f"{cause}; if that line is cells too, put them all on one line")
    _check_one_ring(sheet, rows, len(cells))
    return rings[0]._replace(cells=cells)


def _check_one_ring(sheet: Sheet, rows: list[Line], count: int) -> None:
    """Several rows must be one ring's cells, wrapped over lines or in a column."""
    source, first, last, has_size = sheet.source, rows[0], rows[-1], "rows" in sheet.settings
    if any(row.in_list != first.in_list for row in rows):
        raise source.error("this row starts unlike the last; keep only the cells", last.at)
    if not has_size:
        words.check_headings(sheet, rows)
        is_short = len(rows) == 2 and len(last.cells) < len(first.cells) and not last.in_list
        if is_short and re.fullmatch("10*", last.text.strip()):
            cause = "may be cells, or a number; put the cells on one line"
            raise source.error(f"{quoted(last.text.strip())} {cause}", last.at)
    has_fields = first.separator not in " " and first.cells[1:] and first.text.rstrip()[-1] != ","
    is_nested = first.in_list and re.search(_NESTED, source.text[first.at : last.at])
    has_index = first.separator and count == 4 and [r.cells[0] for r in rows] == ["0", "1"]
    is_picture = _run_of(first.cells)[:1] not in "01" and not has_size and count > len(rows)
    if len(rows) > 1 and (has_fields or is_nested or has_index or is_picture):
        raise source.error("these are rows and columns; a ring is one row or one column", first.at)


def read_each_line(data: bytes | str, name: str) -> list[RingInput]:
    """A ring from each line. A first line may count them."""
    text = decode_text(decompress(data, name) if isinstance(data, bytes) else data, name)
    if text.count("\n", 0, -1) >= MAX_RINGS:
        raise LimitError(f"{name}: a list of rings is limited to {MAX_RINGS:,} lines")
    sheet = Sheet(Source(name, text), sides=1)
    if len(rows := sheet.rows) > 1 and len(count := size_in(rows[0].text, 1)) == 1:
        is_right = count[0] == str(len(rows) - 1) and (rows[2:] or rows[1].cells[1:])
        if is_right or count[0].strip("01"):
            sheet.set("rows", rows.pop(0).at, count[0])
    rings = _rings_in_rows(sheet)[1]
    if (size := sheet.number("rows")) not in (None, len(rings)):
        cause = f"this line counts {size} rings, but {len(rings)} follow"
        raise sheet.source.error(cause, sheet.settings["rows"].at)
    return rings


def _abridged(text: str) -> tuple[str, NDArray[np.uint8]]:
    """A long text up to its first cells, which show the layout; and the other cells, in bulk."""
    if len(text) > _SHORT and (first := re.search(_MANY_CELLS, text[:_SHORT])):
        remarks = re.split(r"(?=(?:\n(?:# .*)?)*+\Z)", text[-200:], maxsplit=1)[1]  # At the end.
        rest = text[first.end() : len(text) - len(remarks)]
        spelt = rest.replace(",\n", " ") if "," in first[0] else rest
        digits = _run_of(spelt.split()) if re.search("[,.e]", first[0]) else rest
        cells = np.frombuffer(digits.encode().translate(None, b" \n"), np.uint8) - ord("0")
        if cells.max(initial=0) <= 1 and not re.search(r"\d\d +\d|\d +\d\d", digits[-99:]):
            return text[: first.end()] + remarks, cells
    return text, np.empty(0, np.uint8)


def _opens_with_size(rows: list[Line], unseen: int) -> bool:
    """A line such as `10` is cells only if the size is wrong, and the next lines are like it."""
    if len(rows) < 2 or rows[0].in_list or not (numbers := size_in(rows[0].text, 1)):
        return False
    count = unseen + sum(len(_run_of(row.cells)) for row in rows[1:])
    *above, last = (row.text[:99].strip(", ").replace("1", "0") for row in rows[:4])
    is_alike = len({*above}) == 1 and above[0].startswith(last)
    return not is_alike or (count > 1 and numbers[0] == str(count))


def _run_of(cells: Sequence[str]) -> str:
    """A character for each cell, though they may be spelt as `1.0` or `True`."""
    if isinstance(cells, str):
        return cells if len(cells) > _SHORT else _run_of([cells])
    digits = {word: str(n) for word in {*cells} if (n := marks.number_in(word)) in (0, 1)}
    return "".join(map(digits.get, cells, cells))


def _rings_in_rows(sheet: Sheet) -> tuple[list[Line], list[RingInput]]:
    source, rows = sheet.source, marks.without_labels(sheet, marks.without_rulers(sheet.rows), 2)
    if not rows:
        raise source.error("there is no ring here; it needs at least one cell")
    runs = [Line(row.at, row.text, _run_of(row.cells)) for row in rows]
    is_drawn = not any(re.search(r"\d", str(run.cells[:99])) for run in runs)
    states = marks.states_of_marks(sheet, runs) if is_drawn else marks.DIGITS
    header = max((line.at for line in sheet.prose if line.at < rows[0].at), default=-1)
    for row in (*rows, *(line for line in sheet.comments if line.at > header)):
        has_blanks = all(states.values()) and " " in row.text.rstrip() and row.cells
        fields = {*row.cells} if isinstance(row.cells, list) else {str(row.cells[:1])}
        if row.margin or has_blanks or "" in fields or re.search(_OPEN_END, row.text[-9:]):
            raise source.error(marks.EMPTY_CELL, row.at)
        if row.separator and any(field.isdigit() and len(field) > 1 for field in fields):
            cause = "may be one ring, or a ring and a number; run its cells together"
            raise source.error(f"{quoted(row.text.strip())} {cause}", row.at)
    encoded = [marks.encode(source, run, states) for run in runs]
    words.check_prose(sheet, runs, states)
    for at, text, *_ in sheet.words:
        for number in re.findall(_RULE_NUMBER, text):
            if re.search(_DOUBT, text):
                raise source.error(UNSURE_RULE.format(quoted(number)), at)
            sheet.set("rule", at, number)
        for (name, value), phrase in _SAYS.items():
            if re.search(phrase, text):
                sheet.settings[name] = Line(at, value)
    for name, line in sheet.settings.items():
        if name not in ("rows", "generations", "time") and line.text != "torus":
            raise source.error(f"a ring has no {name} {quoted(line.text)}; remove it", line.at)
    asked = sheet.number("generations"), sheet.notes.rule
    return rows, [RingInput(np.frombuffer(cells, np.uint8), *asked) for cells in encoded]
