"""Which marks a sheet's rows are drawn in, and what state each stands for."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from lifeplane.formats.lines import RULER, Line, Sheet
from lifeplane.formats.source import DATE, quoted

# From the most dead to the most alive. Of two marks in one class, neither is known to be dead.
_BY_LOOKS = (".·∙⋅_-~░□◻▫▢⬜○◦", "0b", "O*#Xxo@+█■◼▪▓⬛●•1")
_LOOKS = {mark: rank for rank, marks in enumerate(_BY_LOOKS) for mark in marks}
_ORDER = {mark: place for place, mark in enumerate(_LOOKS)}
_LIVE = 2
_SURELY_A_ROW = 8  # Half as many cells among words are no title, which may hold 101.
_LONGEST = 10_000  # Of a line of prose, only this much is looked at.
DIGITS = {"0": 0, "1": 1}
_PLAINTEXT = dict.fromkeys(".·□", 0) | dict.fromkeys("Oo*Xx@█■●", 1)  # These may be mixed.
_USUAL = "01.O#*"
_WITHOUT_USUAL = str.maketrans("", "", _USUAL)
_COUNTED = "gen|step|iter|tick|time|board|case|frame|cell"
# Numbers that are no cells: a date, `Generation 100`, `10 steps`, or columns named `c0,c1`.
_TITLE = rf"""(?ix) {DATE} | (?:\b[^\W\d]++\d++(?:\W++|$)){{2,}} | ^\W?[^\W\d]\d\W?$
    | \b(?:{_COUNTED})\w*+\W{{1,3}}[1-9]\d*+(?!\W++\d) | ^\D*\b[1-9]\d*+[ ](?:{_COUNTED})"""
_TOKEN = r"\d++(?:\.\d++)?|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]++|\S"  # `OOend` is two.
_LEGEND = r"""(?ix) (?<![^\s(,'"])(\S)['"]?\s*+(?:[=:]|is|means)\s*+(dead|a?live)\b(?!\s*+[=:])
    | \b(dead|a?live)(?:\scells?)?\s*+[=:]\s*+['"]?(\S)(?![^\s),'"])(?!['"]?\s*+[=:])"""


@lru_cache(maxsize=1024)
def number_in(mark: str) -> int | None:
    """The value of 1, -1, 1.0, 1,0, 1.00e+00 or True. Digits run together, like 010, have none."""
    if mark.lower() in ("false", "true"):
        return int(mark.lower() == "true")
    if re.fullmatch(r"[-+]?(?:0|[1-9][0-9]{0,1999})", mark):
        return int(mark)
    if re.fullmatch(r"[-+]?(?:0|[1-9][0-9]{0,9})(?:[.,][0-9]{0,99})?(?:[eE][-+]?0*[0-9])?", mark):
        return int(value) if (value := float(mark.replace(",", "."))).is_integer() else None
    return None


def marks_in(cells: Sequence[str]) -> set[str]:
    if not isinstance(cells, str):
        return set(cells)
    # In a long row this is many times as fast as `set`.
    return {mark for mark in _USUAL if mark in cells} | set(cells.translate(_WITHOUT_USUAL))


def _commonest(rows: list[Line]) -> list[str]:
    """The marks, by how many rows have them. So a typo comes after the two that are meant."""
    counts = Counter(mark for row in rows for mark in marks_in(row.cells) - {" ", ""})
    return sorted(counts, key=lambda mark: (-counts[mark], _ORDER.get(mark, len(_ORDER)), mark))


def without_rulers(rows: list[Line]) -> list[Line]:
    """Less the rulers, and any line such as `# ...` where `#` is no cell."""
    may_be_ruler = re.compile(rf"\s*+(?:{RULER}|#\s.*)\s*+").fullmatch
    if not (doubtful := {row.text: row for row in rows if may_be_ruler(row.text)}):
        return rows
    firm = [row for row in rows if row.text not in doubtful]
    marks, widths = set(_commonest(firm)), {len(row.cells) for row in firm or rows}
    # A picture may have a mark only in whole rows, as in `...`, `###`, `...`.
    for mark in sorted({*_commonest([*doubtful.values()])} & {*_LOOKS}, key=_ORDER.__getitem__):
        is_missing = not any(_LOOKS.get(m) == _LOOKS[mark] or m in "01" for m in marks)
        fits = any(widths == {len(row.cells)} for row in doubtful.values() if mark in row.cells)
        if is_missing and len(marks) < 2 and (fits or _LOOKS[mark] or mark in ".·"):
            marks.add(mark)
    marks |= {" ", *(_PLAINTEXT if "." in marks else "")}
    foreign = {text for text, row in doubtful.items() if not marks_in(row.cells) <= marks}
    dropped = {text for text in foreign if "#" not in marks or re.fullmatch(RULER, text.strip())}
    if not marks & {"0", "1"}:  # In a picture, stars may be meant as live cells.
        dropped -= {text for text in dropped if not text.strip("*+ ")}
    return [row for row in rows if row.text not in dropped]


def states_of_marks(sheet: Sheet, rows: list[Line]) -> dict[str, int]:
    """The state of each mark that the rows are meant to have. Any other in them is a fault."""
    marks = _commonest(rows) or ["?"]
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


def encode(row: Line, states: dict[str, int], row_end: str = "") -> bytes:
    """A byte for each cell, with `row_end` before each of the rows `below`."""
    if not isinstance(row.cells, str):
        return bytes(map(states.__getitem__, row.cells))
    table = {ord(mark): state for mark, state in states.items() if len(mark) == 1}
    return (row.cells + row.below.replace("\n", row_end)).translate(table).encode("latin-1")


def check_prose(sheet: Sheet, rows: list[Line], states: dict[str, int]) -> None:
    """Words may stand above and below the rows, unless they are a row with words added to it.

    With no `states`, any number is a cell.
    """
    width = 1  # A picture's row may be a single mark.
    if None not in map(number_in, states):
        states, width = states and states | DIGITS, min(len(rows[0].cells), _SURELY_A_ROW)
    text, first, last = sheet.source.text, rows[0].at, rows[-1].at
    used, comment = {row.at for row in rows}, "" if "#" in states else "#"
    rulers = [r for r in sheet.rows if first < r.at < last and r.at not in used]
    rulers = [ruler for ruler in rulers if ruler.text.strip()[0] != comment]
    hashes = [line for line in sheet.comments if line.text[:1] == "#" != comment]
    dead_row = "0" * max(len(rows[0].cells), len("...") + 1)
    is_table = len(rulers) == len(rows) - 1 > 1
    for line in (*sheet.prose, *hashes, *([] if is_table else rulers)):
        if line.text and first < line.at < last:
            cause = "stands between two grids or pictures; a file can hold only one"
            raise sheet.source.error(f"{quoted(line.text.strip())} {cause}", line.at)
        start, end = (line.at, first) if line.at < first else (last, line.at)
        is_apart = text.count("\n", start, min(end, start + _LONGEST)) > 1
        cells = _cells_among(line.text[:_LONGEST], states)
        # A row at either end of the words is enough. Among them, so is half a row.
        ends = cells.partition(" ")[0], cells.rpartition(" ")[2]
        is_at_end = any(len(run) >= width and ("1" in run or run == dead_row) for run in ends)
        is_among = "1" in cells and len(cells.replace(" ", "")) >= max(2, width // 2) + is_apart
        is_half_a_pair = not states and cells.startswith("1")
        if is_at_end or is_among or is_half_a_pair:
            cause = f"{quoted(line.text)} has both cells and words; is it a row or a comment?"
            raise sheet.source.error(cause, line.at)
    for line in (*sheet.prose, *sheet.comments):
        for found in re.finditer(_LEGEND, line.text[:_LONGEST]):
            mark, word = found[1] or found[4], found[2] or found[3]
            if mark in states and bool(states[mark]) == (word.lower() == "dead"):
                cause = (
                    f"{mark!r} is called {word} here; draw dead cells as '.' and live ones as 'O'"
                )
                raise sheet.source.error(cause, line.at)


def _cells_among(text: str, states: dict[str, int]) -> str:
    """A space for each word, 0 for a dead mark such as prose has too, and 1 for any other cell."""
    cells, text = "", re.sub(_LEGEND, " words ", re.sub(r"^#(?: |\b)", "", text))
    for token in re.findall(_TOKEN, re.sub(_TITLE, " words ", text)):
        own = [mark for mark in token if mark in states]
        if token.isdigit() if not states else number_in(token) in (0, 1) and "1" in states:
            cells += "1"
        elif len(own) == len(token) or (token.isalpha() and len(own) > max(len(token) / 2, 2)):
            cells += "".join("0" if mark in _BY_LOOKS[0] else "1" for mark in own)
        elif token[0].isalnum():
            cells += " "
    return cells
