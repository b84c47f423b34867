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
from lifeplane.formats import marks
from lifeplane.formats.detect import NPY_MAGIC
from lifeplane.formats.lines import Line, Sheet, size_in
from lifeplane.formats.source import Source, quoted

MAX_CELLS = 10**9
MAX_RINGS = 10**6

_SHORT = 4096  # A longer text would be slow to label line by line.
_MANY_CELLS = r"(?m)^ *+(?=[01TF])(?:[01.e+, \n]|True|False){32}\S{0,99}"
_OPEN_END = r'(?:\d"?[,;\t] *[,;\t]|"")[,;\t ]*$'  # One separator may end a row.
_RULE_NUMBER = r"(?i)\b(?:rule|(?:wolfram|code)(?!\W++\d{4}))\W{0,3}w?(\d+)\b"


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
    rows, rings = _rings_in_rows(sheet, wraps=True)
    cells, first = np.concatenate([*(ring.cells for ring in rings), rest]), rows[0]
    if (size := sheet.number("rows")) not in (None, len(cells)):
        cause = f"the size given is {size}, but {len(cells)} cells follow"
        raise source.error(f"{cause}; if that line is cells too, put them all on one line")
    is_table = first.separator not in " " and not first.text.rstrip().endswith(",")
    is_table |= first.in_list and len(rows) > 1 and bool(re.search(r"[\])}][\s,]*+[\[({]", text))
    is_drawn = _run_of(first.cells)[:1] not in "01"
    if len(rows) > 1 and (is_table or (is_drawn and not size and len(cells) > len(rows))):
        raise source.error("these are rows and columns; a ring is one row or one column", first.at)
    return rings[0]._replace(cells=cells)


def read_each_line(data: bytes | str, name: str) -> list[RingInput]:
    """A ring from each line. A first line may count them."""
    text = decode_text(decompress(data, name) if isinstance(data, bytes) else data, name)
    if text.count("\n", 0, -1) >= MAX_RINGS:
        raise LimitError(f"{name}: a list of rings is limited to {MAX_RINGS:,} lines")
    sheet = Sheet(Source(name, text), sides=1)
    if len(rows := sheet.rows) > 1 and len(count := size_in(rows[0].text, 1)) == 1:
        is_odd_one_out, is_decimal = len(count[0]) != len(rows[1].cells), bool(count[0].strip("01"))
        if count[0] == str(len(rows) - 1) and (is_odd_one_out or is_decimal):
            del rows[0]
        elif is_odd_one_out and is_decimal:
            cause = f"this line counts {count[0]} rings, but {len(rows) - 1} follow"
            raise sheet.source.error(cause, rows[0].at)
    return _rings_in_rows(sheet, wraps=False)[1]


def _abridged(text: str) -> tuple[str, NDArray[np.uint8]]:
    """A long text up to its first cells, which show the layout; and the other cells, in bulk."""
    if len(text) > _SHORT and (first := re.search(_MANY_CELLS, text[:_SHORT])):
        remarks = re.split(r"(?=(?:\n(?:# .*)?)*+\Z)", text[-200:], maxsplit=1)[1]
        rest = text[first.end() : len(text) - len(remarks)]
        words = rest.replace(",\n", " ") if "," in first[0] else rest
        digits = _run_of(words.split()) if re.search("[,.e]", first[0]) else rest
        cells = np.frombuffer(digits.encode().translate(None, b" \n"), np.uint8) - ord("0")
        if cells.max(initial=0) <= 1 and not re.search(r"\d{50} +\d", rest[-99:]):  # No count.
            return text[: first.end()] + remarks, cells
    return text, np.empty(0, np.uint8)


def _opens_with_size(rows: list[Line], unseen: int) -> bool:
    """A line such as `10` is cells only if the size is wrong, and the next line is like it."""
    if len(rows) < 2 or rows[0].in_list or not (numbers := size_in(rows[0].text, 1)):
        return False
    is_right = numbers[0] == str(unseen + sum(len(_run_of(row.cells)) for row in rows[1:])) != "1"
    above, below = (re.sub("[01]", "0", row.text[:99].strip(", ")) for row in rows[:2])
    return is_right or not (above.startswith(below) if len(rows) == 2 else above == below)


def _run_of(cells: Sequence[str]) -> str:
    """A character for each cell. They may be spelt out, or stand in groups: `0110 1001`."""
    if isinstance(cells, str):
        return cells if len(cells) > _SHORT else _run_of([cells])
    digits = {word: str(n) for word in {*cells} if (n := marks.number_in(word)) in (0, 1)}
    return "".join(map(digits.get, cells, cells))


def _rings_in_rows(sheet: Sheet, wraps: bool) -> tuple[list[Line], list[RingInput]]:
    source, rows = sheet.source, marks.without_labels(sheet, marks.without_rulers(sheet.rows), 2)
    if not rows:
        raise source.error("there is no ring here; it needs at least one cell")
    runs = [Line(row.at, row.text, _run_of(row.cells)) for row in rows]
    drawn = {run.at: run for run in runs if not re.search(r"\d", str(run.cells[:99]))}
    drawn = {} if wraps and len(drawn) < len(runs) else drawn  # One ring has one kind of mark.
    looks = marks.states_of_marks(sheet, [*drawn.values()]) if drawn else marks.DIGITS
    header = [Line(-1, ""), *(line for line in sheet.prose if line.at < rows[0].at)][-1]
    for row in (*rows, *(line for line in sheet.comments if line.at > header.at)):
        has_blanks = row.at in drawn and all(looks.values()) and " " in row.text.rstrip()
        names = header.text.strip(",;\t").split(row.separator or ",")
        is_short = row.text.endswith((",", ";", "\t")) and len(names) > len(row.cells) > 0
        is_open = row.margin or is_short or re.search(_OPEN_END, row.text[-9:])
        if is_open or has_blanks or "" in (row.cells if type(row.cells) is list else [row.cells]):
            raise source.error(marks.EMPTY_CELL, row.at)
        # Groups have one length, but for the last. In `0110 10`, that may be the generations.
        sizes = [len(word) if word.isdigit() else 1 for word in row.cells[:99]]
        is_two = len(sizes) == 2 and sizes[0] > 1 and row.cells[1][:1] != "0"
        is_uneven = len({*sizes[:-1]}) > 1 or sizes[-1:] > sizes[:1]
        if is_uneven or (is_two and not (wraps and len(rows) > 1)):
            cause = "may be one ring, or a ring and a number; run its cells together"
            raise source.error(f"{quoted(row.text.strip())} {cause}", row.at)
    states = [marks.encode(source, run, looks if run.at in drawn else marks.DIGITS) for run in runs]
    marks.check_prose(sheet, runs, looks)
    for line in (*sheet.prose, *sheet.comments):
        for number in re.findall(_RULE_NUMBER, line.text):
            sheet.set("rule", line.at, number)
    asked = sheet.number("generations"), sheet.notes.rule
    return rows, [RingInput(np.frombuffer(cells, np.uint8), *asked) for cells in states]
