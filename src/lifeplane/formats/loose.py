"""Pictures, grids and lists of pairs, as people write them. Every row is used, or refused."""

from __future__ import annotations

import re
import textwrap
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lifeplane.core.geometry import Box
from lifeplane.formats import marks
from lifeplane.formats.lines import LONGEST_STATE, NO_ROW, SECOND_GRID, Line, Sheet, size_in
from lifeplane.formats.position import choose_rule, make_value
from lifeplane.formats.rectangles import Drawing, board_value
from lifeplane.formats.runs import Alphabet, decode_runs
from lifeplane.formats.source import Source
from lifeplane.storage.arguments import blocks_at
from lifeplane.storage.placement import missing_state
from lifeplane.storage.value import PatternValue

_ALPHABET = Alphabet({"\0": 0, "\1": 1}, row_end="\n", counted=False)
_EMPTY_LINE = re.compile(r"\n[ \t,;]*+(?=\n)")
_GRID_FORMATS = {"": "grid", " ": "spaced", "\t": "tsv"}
_SMALLEST_SQUARE = 9  # From here on, a flat list is more often a board than a row.
_COLUMN = r"""(?ix) (?<![a-z])
    (?: (?P<x>x|c|col|column) | (?P<y>y|r|row) | (?P<state>state|value|a?live) ) s? (?![a-z])"""
_SAYS_PAIRS = r"(?i)(?:live|living)[ _]?(?:cells)?\W*$|coord|points|positions"


def read(source: Source, start: int) -> PatternValue:
    source.check_one_pattern()
    board = _Board(Sheet(source, sides=2))
    value = board.read_pairs() or board.read_rows()
    if (generations := board.sheet.number("generations")) is None and not board.rows:
        return value
    return Drawing(
        **vars(value),
        frame=board.frame or value.cells.bounding_box or Box(0, 0, 1, 1),
        marks={state: mark for mark, state in reversed(board.states.items())},
        separator=board.rows[0].separator if board.rows else "",
        generations=generations,
    )


class _Board:
    """A sheet being read. Only a picture or a grid gets `rows`, their `states` and a `frame`."""

    def __init__(self, sheet: Sheet) -> None:
        boundary = sheet.source.boundary or sheet.settings.get("boundary", Line(0, "")).text
        self.source = replace(sheet.source, boundary=boundary or None)
        self.sheet, self.rule = sheet, choose_rule(self.source, sheet.notes)
        self.rows, self.states = list[Line](), dict[str, int]()
        self.frame: Box | None = None

    def read_pairs(self) -> PatternValue | None:
        """None if the rows are, or may be, a grid."""
        source, sheet, rows = self.source, self.sheet, marks.without_rulers(self.sheet.rows)
        # Only a count, with or without a size before it, may stand above the pairs.
        first = next((n + 1 for n, row in enumerate(rows[:2]) if not row.separator), 0)
        above, rows = rows[:first], marks.without_labels(sheet, rows[first:], states=np.inf)
        if not (rows and rows[0].separator and (names := _columns(sheet, rows, self.rule.states))):
            return None
        listed = [dict(zip(names, map(marks.number_in, row.cells), strict=False)) for row in rows]
        for row, cell in zip(rows, listed, strict=True):
            if len(row.cells) != len(names) or not row.separator or None in cell.values():
                raise source.error("a line needs two integers, x and y", row.at)
        if above and (count := above.pop()).cells != str(len(rows)):
            raise source.error(f"this line is no count of the {len(rows)} pairs below", count.at)
        for line in above:
            sheet.set("rows", line.at, line.text)
        marks.check_prose(sheet, rows, {})
        states = [cell["state"] or 0 for cell in listed] if "state" in names else 1
        with source.blame():
            cells = blocks_at([(cell["x"], cell["y"]) for cell in listed], states, self.rule)
        size = None
        if source.boundary in ("dead", "torus") and (height := sheet.number("rows")):
            size = sheet.number("columns") or height, height
            if (frame := Box(0, 0, *size)).union(cells.bounding_box or frame) != frame:
                raise source.error(f"some cells are off the {size[0]}x{height} board; count from 0")
        return make_value(source, sheet.notes, self.rule, cells, "life106", size)

    def read_rows(self) -> PatternValue:
        sheet, most, has_size = self.sheet, self.rule.states, self._take_size()
        rows = marks.without_labels(sheet, _as_cells(marks.without_rulers(sheet.rows), most), most)
        states = marks.states_of_marks(sheet, rows) if rows else {}
        is_grid = marks.is_grid(states)
        # Among words, a lone digit or a row of dots is part of the text.
        is_slight = [len(row.cells) for row in rows] == [1] if is_grid else not any(states.values())
        if not rows or (is_slight and not has_size and any(line.text for line in sheet.prose)):
            raise self.source.no_pattern("there is no pattern here, in any known format")
        if not is_grid and all(states.values()):
            rows = _with_dead_blanks(rows, is_placed=has_size)
            states |= {" ": 0} if any(" " in row.cells for row in rows) else {}
        self.rows, self.states = rows, states
        return self._read_grid() if is_grid else self._read_picture()

    def _take_size(self) -> bool:
        """Move lines such as `5 10` to the settings. Return whether there is a size."""
        sheet, most = self.sheet, self.rule.states
        for row in [row for row in sheet.rows[:4] if not re.fullmatch(NO_ROW, row.text)]:
            missing = [name for name in sheet.size_names if name not in sheet.settings]
            numbers = [] if row.in_list else size_in(row.text, 2)
            first, last = _as_cells([row, sheet.rows[-1]], most)
            is_alike = (len(first.cells), first.separator) == (len(last.cells), last.separator)
            is_cells = is_alike and all(marks.number_in(c) in range(most) for c in first.cells)
            if is_cells or not 0 < len(numbers) <= len(missing):
                break
            sheet.set(missing[0], row.at, row.text.strip())
            sheet.rows.remove(row)
        return bool(sheet.settings.keys() & {"rows", "columns"})

    def _read_grid(self) -> PatternValue:
        source, rows, states = self.source, self.rows, self.states
        if missing := {mark for mark, state in states.items() if state >= self.rule.states}:
            at, mark = next((row.at, mark) for row in rows for mark in row.cells if mark in missing)
            cause = missing_state(states[mark], self.rule, source.rule is not None)
            raise source.error(f"{cause}; name a rule with more states", at)
        cells = b"".join(marks.encode(source, row, states) for row in rows)
        # A sheet that leaves its dead cells empty has no zeros, and its size can't be known.
        for row in rows if {*states.values()} == {1} and not rows[0].in_list else ():
            if row.margin or row.text.rstrip(" ") != rows[0].text.rstrip(",;\t "):
                raise source.error(marks.EMPTY_CELL, row.at)
        self._check_layout(is_padded=True, may_be_ragged=False)
        width, height = len(rows[0].cells), self.sheet.number("rows") or 0
        is_flat = len(rows) == 1 and rows[0].in_list and not re.search(r"\[\s*+\[", source.text)
        if len(rows) == 1 and width == height * (self.sheet.number("columns") or height):
            width //= height  # Programs often keep a whole board in one flat list.
        elif is_flat and width >= _SMALLEST_SQUARE and not height:
            raise source.error("these cells may be one row or several; give the size", rows[0].at)
        array = np.frombuffer(cells, np.uint8).reshape(-1, width)
        self._set_frame(width, len(array), may_grow=False)
        format = "json" if rows[0].in_list else _GRID_FORMATS.get(rows[0].separator, "csv")
        return board_value(source, self.sheet.notes, self.rule, array, format)

    def _read_picture(self) -> PatternValue:
        source, rows, states = self.source, self.rows, self.states
        lines = [marks.encode(source, row, states, "\n") for row in rows]
        if states.keys() & {*"█▓"} and all(line[::2] == line[1::2] for line in lines):
            raise source.error("a cell may be one block or two; draw it as one 'O'", rows[0].at)
        is_plaintext = bool(states.keys() & {*".·□"}) and rows[0].separator in " "
        is_padded = any(line.endswith(b"\0") for line in lines)
        is_whole = self._check_layout(is_padded, may_be_ragged=is_plaintext or not is_padded)
        top = self.sheet.settings.get("rows", rows[0]) if " " in states else rows[0]
        spans = pairwise(row.at for row in (top, *rows))
        gaps = (b"\n" * len(_EMPTY_LINE.findall(source.text, *span)) for span in spans)
        text = b"".join(gap + line + b"\n" for gap, line in zip(gaps, lines, strict=True)).decode()
        cells, drawn = decode_runs(source.with_text(text), 0, len(text), _ALPHABET, self.rule)
        # Whole rows that are too few were cut off, and a picture with digits may be a grid.
        is_cut = is_whole and {self.sheet.number("rows"), self.sheet.number("columns")} & {*drawn}
        size = self._set_frame(*drawn, not (states.keys() & {*"01"} or is_cut))
        format = "picture" if "#" in states and " " not in states else "cells"
        return make_value(source, self.sheet.notes, self.rule, cells, format, size)

    def _check_layout(self, is_padded: bool, may_be_ragged: bool) -> bool:
        """Refuse rows that are not those of one board. Return whether each is drawn in full."""
        source, rows, states = self.source, self.rows, self.states
        marks.check_prose(self.sheet, rows, states)
        for above, row in pairwise(rows):
            if (row.margin, row.in_list) != (above.margin, above.in_list):
                raise source.error("this row starts unlike the last; is a cell empty?", row.at)
            if len(row.cells) != len(above.cells) and not may_be_ragged:
                cause = f"this row has {len(row.cells)} cells, but the rows above have"
                raise source.error(f"{cause} {len(above.cells)}", row.at)
        # A wider space at the same place in each row may only align cells such as -1 and 1.
        texts = (row.text[:1000].strip(",; \t") for row in rows[:9] if not row.in_list)
        layouts = {tuple(map(len, re.findall(r"[\s,;]++(?:-(?=1))?", text))) for text in texts}
        slack = max(map(len, states)) - min(map(len, states))
        if len(layouts) == 1 and " " not in states and np.ptp(layouts.pop() or [0]) > slack:
            raise source.error("these rows may be two grids side by side; keep one", rows[0].at)
        is_whole = len({len(row.cells) for row in rows}) == 1 and " " not in states
        # Empty lines and comments must not divide whole rows into boards of one size.
        sizes = np.array([1 + row.below.count("\n") for row in rows])
        skips = [source.text.count("\n", a.at, b.at) for a, b in pairwise(rows)] - sizes[:-1]
        starts = [*np.flatnonzero(skips > max(0, min(skips, default=0))) + 1]
        is_divided = starts and len({*np.add.reduceat(sizes, [0, *starts])}) == 1
        is_settled = "rows" in self.sheet.settings or source.text[0] == "!"
        if is_divided and is_whole and is_padded and not is_settled:
            raise source.error(f"{SECOND_GRID}; draw a dead row in full", rows[starts[0]].at)
        return is_whole

    def _set_frame(self, width: int, height: int, may_grow: bool) -> tuple[int, int]:
        """The stated size must be right, either way round, unless the cells `may_grow` to it."""
        rows, columns = self.sheet.number("rows"), self.sheet.number("columns")
        rows, columns = rows or height, columns or (width if rows in (None, height) else rows)
        if may_grow and width > columns:
            rows, columns = columns, rows
        if may_grow and height <= rows and width <= columns:
            width, height = columns, rows
        elif {rows, columns} != {height, width}:
            line = self.sheet.settings.get("rows") or self.sheet.settings["columns"]
            promise = f"this line promises {rows} rows of {columns} cells"
            raise self.source.error(f"{promise}, but {height} rows of {width} follow", line.at)
        self.frame = Box(*self.sheet.notes.position or (0, 0), width, height)
        return width, height


def _columns(sheet: Sheet, rows: list[Line], states: int) -> list[str]:
    """As a line above names them, such as `# (row, col)`; or x and y, if they can't be a grid."""
    width, middle = len(rows[0].cells), rows[len(rows) // 2]
    above = sorted(line for line in (*sheet.prose, *sheet.comments) if line.at < rows[0].at)
    for line in reversed(above):
        names = [found.lastgroup or "" for found in re.finditer(_COLUMN, line.text)]
        names = [name for name in names if name != "state" or width > 2]
        if len(names) == width and sorted(names) in (["x", "y"], ["state", "x", "y"]):
            return names
    if not (middle.separator and width == len(middle.cells) == 2):
        return []
    pairs = [tuple(marks.number_in(mark) or 0 for mark in row.cells) for row in rows]
    first, *others = pairs
    header, is_distinct = above[-1].text.strip() if above else "", len({*pairs}) == len(pairs)
    is_tuple = rows[0].in_list and sheet.source.text[rows[0].at - 1] == "("
    if is_distinct and (is_tuple or any(re.search(_SAYS_PAIRS, line.text) for line in above)):
        return ["x", "y"]
    values, grid = {number for pair in others for number in pair}, {*range(states)}
    may_be_size = 2 in first and max(first) >= len(others) and min(first) > 0
    if values <= grid and (may_be_size or {*first} <= grid or not others):
        return []
    if not is_distinct and sum(not {*pair} <= {-1, 0, 1} for pair in pairs) <= 1:
        return []  # Such rows recur in a grid with a typo, but not in a list of cells.
    if values | {*first} == {-1, 1}:
        doubt = "these rows may be pairs, or a grid of -1 and 1"
    elif re.fullmatch(r"\w \w|\w*+[,;\t] ?\w++", header):
        doubt = "the columns from here on may be x and y, or something else"
    elif others and all(0 <= p[0] < first[0] and 0 <= p[-1] < first[1] for p in others if p):
        doubt = "this line may be a cell, or the size of the board"
    elif others[-1:] == [(-1, -1)] and min(n for pair in pairs[:-1] for n in pair) >= 0:
        doubt = "the last of these lines, -1 -1, may be a cell, or mark the end"
    else:
        return ["x", "y"]
    raise sheet.source.error(f"{doubt}; if they are all cells, put 'x y' above them", rows[0].at)


def _as_cells(rows: list[Line], states: int) -> list[Line]:
    """Rows such as `1.0`, and `12` under a rule with many states, are one cell each."""
    longest = LONGEST_STATE if states > 10 else 1
    words = [str(row.cells) for row in rows if not row.separator]
    runs = (marks.number_in(w[:200]) is None or (w.isdigit() and len(w) > longest) for w in words)
    if any(runs) or not any(word.strip("0.") for word in words):
        return rows
    return [row if row.separator else row._replace(cells=[str(row.cells)]) for row in rows]


def _with_dead_blanks(rows: list[Line], is_placed: bool) -> list[Line]:
    """In a picture with one mark, spaces and empty fields are the dead cells."""
    text = "\n".join(re.sub(r"^\s*+[|│]|[|│]\s*+$", "", row.text) for row in rows)  # The borders.
    if re.search("[,;|]", text):
        text = re.sub(r"(?m)([^,;|\n]*+)(?:[,;|]|$)", lambda f: f[1].strip("\"' ") or " ", text)
    lines = (text if is_placed else textwrap.dedent(text)).split("\n")
    return [Line(r.at, r.text, line.rstrip()) for r, line in zip(rows, lines, strict=True)]
