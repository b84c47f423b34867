"""Which of a sheet's rows are cells, the marks that they are drawn in, and each mark's state."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from string import ascii_lowercase

from lifeplane.formats.lines import NO_ROW, PADDING, RULER, Line, Sheet
from lifeplane.formats.source import Source, quoted

DIGITS = {"0": 0, "1": 1}
EMPTY_CELL = "this row has an empty cell; write 0 for a dead one"

# From the most dead to the most alive. Of two marks in one class, neither is known to be dead.
_BY_LOOKS = (".·∙⋅_-~░□◻▫▢⬜○◦", "0b", "O*#Xxo@+█■◼▪▓⬛●•1")
_LOOKS = {mark: rank for rank, marks in enumerate(_BY_LOOKS) for mark in marks}
_LIVE = 2
_PLAINTEXT = dict.fromkeys(".·□", 0) | dict.fromkeys("Oo*Xx@█■●", 1)  # These may be mixed.
_USUAL = dict.fromkeys(b"01.O#*")
_ASSIGNMENT = r"=\s*+(?:[\w.]++\()?$"  # `y = np.array(` names a list, and no column.
_INDEX_NAMES = {"id", "idx", "index", "row", "y", "unnamed: 0"}  # Titles seldom have these.


@lru_cache(maxsize=1024)
def number_in(mark: str) -> int | None:
    """The value of 1, -1, 1.0, 1,0, 1.00e+00 or True. Digits run together, like 010, have none."""
    if re.fullmatch(r"(?a)[-+]?(?:0|[1-9]\d{0,1999})(?:[.,]\d{0,99})?(?:[eE][-+]?0{,9}\d)?", mark):
        return int(value) if (value := Decimal(mark.replace(",", "."))) == int(value) else None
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
    widths = {len(row.text) for row in rows}
    looks = {*_LOOKS} if len(widths) == 1 else {*_BY_LOOKS[_LIVE]}
    has_one_mark = len(marks) == len(widths) == 1 and widths != {1}  # As `0` may be beside `*`.
    is_picture = has_one_mark or all(number_in(mark) is None for mark in marks)
    for text in [*rulers]:
        drawn = text.lstrip("# \t") if re.fullmatch(RULER, text.strip()) else ""
        own = {*"".join(drawn.split())} or {"#"}
        # The rows' marks may include a space and a typo.
        is_second = own <= looks and len(marks) <= 3 and len((marks | own) & {*_LOOKS}) <= 2
        if own & marks or (is_picture and (is_second or own <= {*"*+x"})):
            rulers.remove(text)
    return [row for row in rows if row.text not in rulers]


def without_labels(sheet: Sheet, rows: list[Line], states: int) -> list[Line]:
    """Less the numbers that pandas and R give to rows and columns. Each named column is cells."""
    if not rows or not re.search(r'[\deE]"?(?:[,;]|[\s|]++\S)', rows[-1].text[:99]):
        return rows  # Only numbers with separators, or `True` and `False`, stand in such columns.
    above = [w for w in sheet.words if w.at < rows[0].at and not re.search(_ASSIGNMENT, w.text)]
    is_numbered = len(rows) > 1 and rows[-1].separator and _counts_up(rows[0].cells)
    if is_numbered and (_has_corner(*rows[:2]) or int(rows[0].cells[-1]) >= max(states, 3)):
        above, rows = rows[:1], rows[1:]
    at, names = max(((h.at, n) for h in above if (n := _names_in(h, rows[0]))), default=(0, []))
    if all(row.separator for row in rows) and _counts_up([row.cells[0] for row in rows]):
        is_too_high = (names or sheet.prose) and int(rows[-1].cells[0]) >= states
        is_printed = len(rows[0].cells) == 2 and any("dtype: " in p.text for p in sheet.prose)
        if is_too_high or is_printed or names[:1] == [""]:
            rows = [r._replace(cells=r.cells[1:], text=r.separator.join(r.cells[1:])) for r in rows]
            names = names[1:]
    # Names such as `x,y,color` give a place, and `a,b,checked` adds something to a series.
    is_odd = {*names} & {"x", "col", *_INDEX_NAMES} or (names[2:] and _is_series(names[:-1]))
    if (is_odd and not _is_series(names)) or not all(names) or 0 < len(names) != len(rows[0].cells):
        cause = "a column that is named here has an empty cell, or may hold something else"
        raise sheet.source.error(f"{cause}; keep only the cells, without names", at)
    return rows


def _names_in(line: Line, row: Line) -> list[str]:
    """What a line calls the columns of this row, with "" for an index. A title has no names."""
    separator = next((mark for mark in ";,|\t" if mark in line.text), None)
    names = [name for field in line.text.lower().split(separator) if (name := field.strip('#" '))]
    is_series = len(names) > 1 and _is_series(names) and names[0][0].isalpha()
    is_cornered = _has_corner(line, row) and (len(names) != 1 or len(row.cells) == 2)
    if is_cornered or (is_series and len(names) == len(row.cells) - 1):
        return ["", *names] if names else []
    is_like_row = separator and separator in row.text and all(n.count(" ") < 2 for n in names)
    short = sum(bool(re.fullmatch(r"[a-z]\d*|col\w*", name)) for name in names)
    indexes = _INDEX_NAMES & {*(names if short > 1 else names[:1])}  # Not `Three in a row`.
    is_suspect = indexes and abs(len(names) - len(row.cells)) <= 1
    if line.cells or is_series or is_suspect or (is_like_row and len(names) >= len(row.cells)):
        return ["", *names[1:]] if names[0] in _INDEX_NAMES else names
    return []


def _has_corner(header: Line, row: Line) -> bool:
    """Whether the header starts with an empty field. Spaces make one only in aligned columns."""
    top, below = (re.split(r'[^\s,;|"]', line.text, maxsplit=1)[0] for line in (header, row))
    is_indented = top.count(row.separator) > below.count(row.separator)
    return is_indented and (row.separator != " " or "  " in row.text.strip())


def _is_series(names: Sequence[str]) -> bool:
    """Like `V1,V2,V3` or `a,b,c`."""
    stems = {re.sub(r"\d+", "", name) for name in names}
    return len(stems) == 1 or ascii_lowercase.startswith("".join(names[:26]))


def _counts_up(cells: Sequence[str]) -> bool:
    return any(cells and all(c == str(n) for n, c in enumerate(cells, first)) for first in (0, 1))


def states_of_marks(sheet: Sheet, rows: list[Line]) -> dict[str, int]:
    """The state of each mark that the rows are meant to have. A typo is in fewer rows than they."""
    counts = Counter(mark for row in rows for mark in _marks_in(row.cells) - {" ", ""})
    marks = sorted(counts, key=lambda mark: (-counts[mark], mark not in _LOOKS, mark)) or ["?"]
    numbers = {mark: state for mark in marks if (state := number_in(mark)) is not None}
    commonest = marks[:2] if len(marks) > 1 else [marks[0], marks[0]]
    dead, live = sorted(commonest, key=lambda mark: _LOOKS.get(mark, _LIVE))
    if {*numbers.values()} in ({-1, 1}, {-1}):
        return {mark: max(state, 0) for mark, state in numbers.items()}
    is_typo = dead in numbers and live not in "*#Xx@█■●"  # Only these are drawn among zeros.
    if is_typo or len(dead + live) > 2:  # A grid, whose cells may be spelt out.
        return {mark: state for mark, state in numbers.items() if state >= 0}
    if dead in ".·" and live in _PLAINTEXT:
        return {mark: _PLAINTEXT[mark] for mark in marks if mark in _PLAINTEXT}
    has_signs = dead + live == "-1" and _may_be_signed(rows)
    if dead not in _LOOKS or live in "[](){}<>?/\\:=,;23456789" or has_signs:
        cause = f"{quoted(rows[0].text.strip())} starts no pattern in a known format"
        raise sheet.source.no_pattern(cause, rows[0].at)
    if dead.lower() == live.lower():  # There is one mark alone.
        return dict.fromkeys((dead, live), int(_LOOKS[dead] == _LIVE))
    if _LOOKS[dead] == _LOOKS.get(live, _LIVE):
        cause = f"either {dead!r} or {live!r} could be the live cells; draw the dead ones as '.'"
        raise sheet.source.error(cause, rows[0].at)
    return {dead: 0, live: 1}


def _may_be_signed(rows: list[Line]) -> bool:
    """Whether rows in `-` and `1` may be cells of -1 and 1, in a column or run together."""
    return any(len(row.cells) <= 2 for row in rows) or not any("--" in row.text for row in rows)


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
    below = row.below and row.below.translate(str.maketrans("", "", f'"{PADDING}'))
    return (row.cells + below.replace("\n", row_end)).translate(table).encode("latin-1")
