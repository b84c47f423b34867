"""Which of a sheet's rows are cells, the marks that they are drawn in, and each mark's state."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from lifeplane.formats.lines import LONGEST_LINE, NO_ROW, RULER, Line, Sheet
from lifeplane.formats.source import DATE, Source, quoted

DIGITS = {"0": 0, "1": 1}
EMPTY_CELL = "this row has an empty cell; write 0 for a dead one"

# From the most dead to the most alive. Of two marks in one class, neither is known to be dead.
_BY_LOOKS = (".·∙⋅_-~░□◻▫▢⬜○◦", "0b", "O*#Xxo@+█■◼▪▓⬛●•1")
_LOOKS = {mark: rank for rank, marks in enumerate(_BY_LOOKS) for mark in marks}
_LIVE = 2
_PLAINTEXT = dict.fromkeys(".·□", 0) | dict.fromkeys("Oo*Xx@█■●", 1)  # These may be mixed.
_USUAL = dict.fromkeys(b"01.O#*")
# The name of an index; or an empty corner, as R and Markdown write it.
_INDEX = r'(?i)"?(?:id|index|row(?!\W++col)|unnamed: 0)"?[\t,;]|""|"V1" |\| *\|'
_SURELY_A_ROW = 8  # Half as many cells among words are no title, which may hold 101.
_COUNTED = "gen|step|iter|tick|time|board|case|frame|cell"
# No cells: a date, a rule, `Generation 100`, `10 steps`, columns named `c0,c1`, and initials.
_TITLE = rf"""(?ix) {DATE} | \b[bs]\d\S*+ | \d++/\d++ | (?:\b[^\W\d]++\d++(?:\W++|$)){{2,}}
    | \b(?:{_COUNTED})\w*+\W{{1,3}}[1-9]\d*+(?!\W++\d) | ^\D*\b[1-9]\d*+[ ](?:{_COUNTED})
    | ^\W?[^\W\d]\d\W?$ | (?-i: (?<!\S) (?:[A-Z]\.[ ]?)++ [A-Z][a-z] )"""
_TOKEN = r"\d++(?:\.\d++)?|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]++|\S"  # `OOend` is two.
_LEGEND = r"""(?ix) (?<![^\s(,'"])(\S)['"]?\s*+(?:[=:]|is|means)\s*+(dead|a?live)\b(?!\s*+[=:])
    | \b(dead|a?live)(?:\scells?)?\s*+[=:]\s*+['"]?(\S)(?![^\s),'"])(?!['"]?\s*+[=:])"""


@lru_cache(maxsize=1024)
def number_in(mark: str) -> int | None:
    """The value of 1, -1, 1.0, 1,0, 1.00e+00 or True. Digits run together, like 010, have none."""
    if re.fullmatch(r"[-+]?(?:0|[1-9][0-9]{0,1999})", mark):
        return int(mark)
    if re.fullmatch(r"[-+]?(?:0|[1-9][0-9]{0,9})(?:[.,][0-9]{0,99})?(?:[eE][-+]?0*[0-9])?", mark):
        return int(value) if (value := float(mark.replace(",", "."))).is_integer() else None
    return {"false": 0, "true": 1}.get(mark.lower())


def is_grid(states: dict[str, int]) -> bool:
    return None not in map(number_in, states)


def _marks_in(cells: Sequence[str]) -> set[str]:
    if isinstance(cells, str):  # In a long row this is many times as fast as `set`.
        return {mark for mark in map(chr, _USUAL) if mark in cells} | {*cells.translate(_USUAL)}
    return {*cells}


def without_rulers(rows: list[Line]) -> list[Line]:
    """Less the rulers, and lines such as `# ...`, unless they may be drawn in the rows' marks."""
    rulers = {row.text for row in rows if re.fullmatch(NO_ROW, row.text)}
    marks = {m for row in rows if rulers and row.text not in rulers for m in _marks_in(row.cells)}
    # A picture may have a mark only in whole rows, as in `...`, `###`, `...`.
    looks = {*_LOOKS} if len({len(row.text) for row in rows}) == 1 else {*_BY_LOOKS[_LIVE]}
    for text in [*rulers]:
        new = {*(text if re.fullmatch(RULER, text.strip()) else "#")} - marks - {*" \t"}
        may_be_marks = new <= {*"*+x"} or (new <= looks and len((marks | new) - {" "}) <= 2)
        if not new or (may_be_marks and not marks & {*DIGITS}):
            rulers.remove(text)
    return [row for row in rows if row.text not in rulers]


def without_labels(sheet: Sheet, rows: list[Line], states: float) -> list[Line]:
    """Less the numbers of the columns and of the rows, as pandas and R write them."""
    if not rows or not rows[-1].separator:
        return rows
    top, header = rows[0], ["", *(line.text for line in sheet.prose if line.at < rows[0].at)][-1]
    is_numbered = len(rows) > 1 and _counts_up(top.cells)
    if is_numbered and (_has_index(top.text, rows[1]) or int(top.cells[-1]) >= max(states, 3)):
        header, rows = top.text, rows[1:]
    index = [row.cells[0] for row in rows if row.cells]
    is_index = _has_index(header, rows[0]) and len({*index}) == len(rows)
    if is_index or (header and _counts_up(index) and int(index[-1]) >= states):
        return [r._replace(cells=r.cells[1:], text=r.separator.join(r.cells[1:])) for r in rows]
    return rows


def _has_index(header: str, row: Line) -> bool:
    """Whether the names of the columns start with an index's, or leave an empty corner above it."""
    header = header.removeprefix(re.split(r"[^\s,;]", row.text, maxsplit=1)[0])
    names = sum(bool(name.strip('" ')) for name in header.split(row.separator or None))
    is_printed = "  " in header and "  " in row.text.strip() and names < len(row.cells)
    has_corner = is_printed or header[:1] == row.separator in ("\t", ",", ";")
    return names >= len(row.cells) - 1 and bool(has_corner or re.match(_INDEX, header))


def _counts_up(cells: Sequence[str]) -> bool:
    return any(cells and all(c == str(n) for n, c in enumerate(cells, first)) for first in (0, 1))


def states_of_marks(sheet: Sheet, rows: list[Line]) -> dict[str, int]:
    """The state of each mark that the rows are meant to have. A typo is in fewer rows than they."""
    counts = Counter(mark for row in rows for mark in _marks_in(row.cells) - {" ", ""})
    marks = sorted(counts, key=lambda mark: (-counts[mark], mark not in _LOOKS, mark)) or ["?"]
    numbers = {mark: state for mark in marks if (state := number_in(mark)) is not None}
    dead, live = sorted((marks[0], marks[:2][-1]), key=lambda mark: _LOOKS.get(mark, _LIVE))
    if {*numbers.values()} in ({-1, 1}, {-1}):
        return {mark: max(state, 0) for mark, state in numbers.items()}
    is_typo = dead in numbers and live not in "*#Xx@█■●"  # Only these are drawn among zeros.
    if is_typo or len(dead + live) > 2:
        return {mark: state for mark, state in numbers.items() if state >= 0}
    if dead in ".·" and live in _PLAINTEXT:
        return {mark: _PLAINTEXT[mark] for mark in marks if mark in _PLAINTEXT}
    if dead not in _LOOKS or live in "[](){}<>?/\\:=,;23456789":
        cause = f"{quoted(rows[0].text.strip())} starts no pattern in a known format"
        raise sheet.source.no_pattern(cause, rows[0].at)
    if dead.lower() == live.lower():
        return dict.fromkeys((dead, live), int(_LOOKS[dead] == _LIVE))
    if _LOOKS[dead] == _LOOKS.get(live, _LIVE):
        cause = f"either {dead!r} or {live!r} could be the live cells; draw the dead ones as '.'"
        raise sheet.source.error(cause, rows[0].at)
    return {dead: 0, live: 1}


def encode(source: Source, row: Line, states: dict[str, int], row_end: str = "") -> bytes:
    """A byte for each cell, with `row_end` before each of the rows `below`."""
    if wrong := _marks_in(row.cells) - states.keys():
        place, mark = next(cell for cell in enumerate(row.cells, 1) if cell[1] in wrong)
        cause = f"a cell is 0 or 1, not {quoted(mark)} (cell {place})" if mark else EMPTY_CELL
        if not is_grid(states):
            drawn = {state: mark for mark, state in reversed(states.items())}
            both = f"{drawn.get(0, '.')!r} for dead cells and {drawn.get(1, 'O')!r} for live ones"
            cause = f"a row is made of {both}, but this is {quoted(row.text.strip())}"
        raise source.error(cause, row.at)
    if not isinstance(row.cells, str):
        return bytes(map(states.__getitem__, row.cells))
    table = {ord(mark): state for mark, state in states.items() if len(mark) == 1}
    return (row.cells + row.below.replace("\n", row_end)).translate(table).encode("latin-1")


def check_prose(sheet: Sheet, rows: list[Line], states: dict[str, int]) -> None:
    """Words may stand above and below the rows, unless they are a row with words added to it."""
    source, first, last, used = sheet.source, rows[0].at, rows[-1].at, {row.at for row in rows}
    rulers = [row for row in sheet.rows if first < row.at < last and row.at not in used]
    is_table = len(rulers) == len(rows) - 1 > 1
    for at, text, *_ in (*sheet.prose, *sheet.comments, *([] if is_table else rulers)):
        for found in re.finditer(_LEGEND, text := text[:LONGEST_LINE].strip(",; \t")):
            mark, word = found[1] or found[4], found[2] or found[3]
            if mark in states and bool(states[mark]) == (word.lower() == "dead"):
                raise source.error(f"{mark!r} is called {word} here; draw in '.' and 'O'", at)
        if not text.strip(',;"') or text[0] in "!/`" or (text[0] == "#" and "#" not in states):
            continue
        if first < at < last:
            raise source.error(f"{quoted(text)} stands between two grids or pictures; keep one", at)
        start, end = (at, first) if at < first else (last, at)
        is_apart = source.text.count("\n", start, min(end, start + LONGEST_LINE)) > 1
        if _holds_cells(text, states, len(rows[0].cells), is_apart):
            raise source.error(f"{quoted(text)} has both cells and words; is it a row?", at)


def _holds_cells(text: str, states: dict[str, int], width: int, is_apart: bool) -> bool:
    """A row at either end of the words is enough; among them, half. Pairs have no `states`."""
    least = min(width, _SURELY_A_ROW) if is_grid(states) else 1  # A picture's row may be one mark.
    states = states | DIGITS if states and is_grid(states) else states
    # A space for each word, 0 for a dead mark such as prose has too, and 1 for any other cell.
    cells, text = "", re.sub(_LEGEND, " words ", re.sub(r"^#(?: |\b(?!_))", "", text))
    for token in re.findall(_TOKEN, re.sub(_TITLE, " words ", text)):
        own = [mark for mark in token if mark in states]
        if token.isdigit() if not states else number_in(token) in (0, 1) and "1" in states:
            cells += "1"
        elif len(own) == len(token) or (token.isalpha() and len(own) > max(len(token) / 2, 2)):
            cells += "".join("0" if mark in _BY_LOOKS[0] else "1" for mark in own)
        elif token[0].isalnum():
            cells += " "
    ends, dead_row = (cells.partition(" ")[0], cells.rpartition(" ")[2]), "0" * max(width, 4)
    is_at_end = any(len(run) >= least and ("1" in run or run == dead_row) for run in ends)
    is_among = "1" in cells and len(cells.replace(" ", "")) >= max(2, least // 2) + is_apart
    return is_at_end or is_among or (not states and cells.startswith("1"))
