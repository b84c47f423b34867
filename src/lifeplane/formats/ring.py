"""A ring's cells: one row of a picture or a grid, which may be wrapped, or one column."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.files import decompress
from lifeplane.core.text import decode_text
from lifeplane.errors import InputError, LimitError
from lifeplane.formats import marks
from lifeplane.formats.detect import NPY_MAGIC
from lifeplane.formats.keys import sheet_of
from lifeplane.formats.lines import Line, Sheet, size_in
from lifeplane.formats.marks import number_in
from lifeplane.formats.source import Source, quoted

MAX_CELLS = 10**9
MAX_RINGS = 10**6

_LONGEST_NUMBER = 200
_ONE_ROW = "a ring is one row or one column"
# A million short lines would take seconds to label one by one. The first three may be sizes.
_MANY_LINES = r"(?m)((?:^[01 ]++\n){3})([01 \n]{200,}\n)"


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
    text = decode_text(data, name)
    text = re.sub(_MANY_LINES, _as_one_line, text) if text.count("\n") > 100 else text
    sheet = sheet_of(Source(name, text))
    rows, stated = sheet.rows, sheet.settings.get("size") or sheet.settings.get("rows")
    if not stated and len(rows) > 1 and size_in(rows[0].text, 1) and not _is_cells(rows):
        stated = rows.pop(0)
    size, *asked = (size_in(stated.text, 1) or [stated.text]) if stated else [""]
    rows, rings = _rings_in_rows(sheet, asked)
    cells, first = np.concatenate([ring.cells for ring in rings]), rows[0]
    if stated and size != str(len(cells)):
        cause = f"the size given is {size}, but {len(cells)} cells follow"
        raise sheet.source.error(f"{cause}; if that line is cells too, put them all on one line")
    if len(rows) == 1:
        _check_groups(sheet.source, first)
    elif first.in_list and re.search(r"[\])}][\s,]*+[\[({]", text):
        raise sheet.source.error(f"this is a list of lists; {_ONE_ROW}", first.at)
    elif first.separator not in " " and not first.text.rstrip().endswith(","):
        raise sheet.source.error(f"this table has rows and columns; {_ONE_ROW}", first.at)
    elif not stated and len(cells) > len(rows) and _run_of(first)[0] not in "01":
        raise sheet.source.error(f"this picture has several rows; {_ONE_ROW}", first.at)
    elif len({_run_of(row)[0] in "01" for row in rows}) > 1:
        raise sheet.source.error("these rows mix digits with a drawing", rows[-1].at)
    return rings[0]._replace(cells=cells)


def read_each_line(data: bytes | str, name: str) -> list[RingInput]:
    """A ring from each line. A first line may count them."""
    text = decode_text(decompress(data, name) if isinstance(data, bytes) else data, name)
    if text.count("\n", 0, -1) >= MAX_RINGS:
        raise LimitError(f"{name}: a list of rings is limited to {MAX_RINGS:,} lines")
    sheet = sheet_of(Source(name, text))
    if len(rows := sheet.rows) > 1 and len(count := size_in(rows[0].text, 1)) == 1:
        is_odd_one_out, is_decimal = len(count[0]) != len(rows[1].cells), bool(count[0].strip("01"))
        if count[0] == str(len(rows) - 1) and (is_odd_one_out or is_decimal):
            del rows[0]
        elif is_odd_one_out and is_decimal:
            cause = f"this line counts {count[0]} rings, but {len(rows) - 1} follow"
            raise sheet.source.error(cause, rows[0].at)
    rows, rings = _rings_in_rows(sheet, [])
    for row in rows:
        _check_groups(sheet.source, row)
    return rings


def _as_one_line(lines: re.Match[str]) -> str:
    return lines[1] + lines[2].replace("\n", "").replace(" ", "") + "\n" * lines[2].count("\n")


def _is_cells(rows: list[Line]) -> bool:
    """Whether a first line such as `10` or `10 100` is cells, and not a right or wrong size.

    It is cells only if the size would be wrong, and the next line goes on in the same layout.
    """
    first, rest = rows[0], [row for row in rows[1:] if row.text.strip("# ")]
    size = sum(len(_run_of(row)) for row in rest or rows[1:])
    if _run_of(first).strip("01") or size_in(first.text, 1)[0] == str(size) != "1":
        return False
    if first.in_list or not rest or int(size_in(first.text, 1)[0]) > MAX_CELLS:
        return True
    above, below = (re.sub(r"\w", "0", row.text.strip()) for row in (first, rest[0]))
    return above.rstrip(",") == below.rstrip(",") or (len(rest) == 1 and above.startswith(below))


def _run_of(row: Line) -> str:
    """A row's cells, a character each. They may be spelt out, or stand in groups: `0110 1001`."""
    if isinstance(row.cells, str) and (row.separator or len(row.cells) > _LONGEST_NUMBER):
        return row.cells
    words = row.cells if row.separator else [str(row.cells)]
    digits = {word: str(number_in(word)) for word in set(words) if number_in(word) in (0, 1)}
    return "".join(digits.get(word, word) for word in words)


def _rings_in_rows(sheet: Sheet, asked: list[str]) -> tuple[list[Line], list[RingInput]]:
    source, rows = sheet.source, marks.without_rulers(sheet.rows)
    if not rows:
        raise source.error("there is no ring here; it needs at least one cell")
    _check_no_field_is_empty(sheet, rows)
    runs = [Line(row.at, row.text, _run_of(row)) for row in rows]
    drawn = [run for run in runs if not re.search(r"\d", str(run.cells))]
    looks = marks.states_of_marks(sheet, drawn) if drawn else {}
    states = marks.DIGITS | looks
    for run in drawn if all(looks.values()) else ():
        if " " in run.text.rstrip():
            raise source.error("these spaces may be dead cells; draw those as '.'", run.at)
    for run in runs:
        if not marks.marks_in(run.cells) <= states.keys():
            wrong = str(run.cells).lstrip("".join(states))[0]
            at = source.text.find(wrong, run.at)
            row, column = source.text.count("\n", 0, at) + 1, at - source.text.rfind("\n", 0, at)
            cause = f"a ring's cells are {' and '.join([*states][-2:])}, not {wrong!r}"
            raise InputError(f"{source.name}, line {row}, column {column}: {cause}")
    marks.check_prose(sheet, runs, looks or states)
    for line in (*sheet.prose, *sheet.comments):
        for number in re.findall(
            r"(?i)\b(?:rule|(?:wolfram|code)(?!\W++\d{4}))\W{0,3}w?(\d+)\b", line.text
        ):
            sheet.set("rule", line.at, number)
    generations = sheet.generations(asked)
    arrays = (np.frombuffer(marks.encode(run, states), np.uint8) for run in runs)
    return rows, [RingInput(cells, generations, sheet.notes.rule) for cells in arrays]


def _check_no_field_is_empty(sheet: Sheet, rows: list[Line]) -> None:
    """One separator may end a row. More are padding only if a line without cells has it too."""
    both_ends = sheet.source.text[:4096] + sheet.source.text[-99:]
    has_padding = re.search(r"(?m)^[^\d\n]*[,;\t]$", both_ends)
    header = sheet.prose[-1].text if sheet.prose else ""
    for row in (*rows, *sheet.comments):
        tail = row.text[len(row.text.rstrip(',;"\t ')) :].replace(" ", "")
        is_short = tail and row.separator and header.count(row.separator) == len(row.cells)
        is_open = row.cells and len(tail.strip('"')) > 1 and not has_padding
        has_hole = row.cells == "" or (not isinstance(row.cells, str) and "" in row.cells)
        if row.margin or has_hole or tail.endswith('""') or is_short or is_open:
            raise sheet.source.error("a field is empty; write 0 for a dead cell", row.at)
        if ";" in row.text and re.search("[0-9],[0-9]", row.text) and row.cells:
            raise sheet.source.error("commas and semicolons both separate the cells", row.at)


def _check_groups(source: Source, row: Line) -> None:
    """In `0110 10`, the second word may be more cells, or a number of generations."""
    sizes = [len(word) if word.isdigit() else 1 for word in row.cells[:1000]]
    is_two = len(sizes) == 2 and sizes[0] > 1 and row.cells[1][0] != "0"
    if is_two or len({*sizes[:-1]}) > 1 or sizes[-1] > sizes[0]:
        cause = "may be one ring, or a ring and a number; run its cells together"
        raise source.error(f"{quoted(row.text.strip())} {cause}", row.at)
