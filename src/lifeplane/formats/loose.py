"""Pictures, grids and lists of pairs, as people write them. Every row is used, or refused."""

from __future__ import annotations

import re
import textwrap
from dataclasses import replace
from itertools import pairwise

import numpy as np

from lifeplane.core.geometry import Box
from lifeplane.formats import marks, words
from lifeplane.formats.lines import NO_ROW, PADDING, RULER, Line, Sheet, size_in
from lifeplane.formats.lists import SECOND_GRID
from lifeplane.formats.pairs import read_pairs
from lifeplane.formats.position import choose_rule, make_value
from lifeplane.formats.rectangles import Drawing, board_value
from lifeplane.formats.runs import Alphabet, decode_runs
from lifeplane.formats.source import Source, quoted
from lifeplane.rules import Rule
from lifeplane.storage.placement import missing_state
from lifeplane.storage.value import PatternValue

_ALPHABET = Alphabet({"\0": 0, "\1": 1}, row_end="\n", counted=False)
_EMPTY_LINE = re.compile(r"\n[ \t,;]*+(?=\n)")
_GRID_FORMATS = {"": "grid", " ": "spaced", "\t": "tsv"}


def read(source: Source, start: int) -> Drawing:
    source.check_one_pattern()
    sheet = Sheet(source, sides=2)
    boundary = source.boundary or sheet.settings.get("boundary", Line(0, "")).text
    sheet.source = replace(sheet.source, boundary=boundary or None)
    board = _Board(sheet, choose_rule(sheet.source, sheet.notes))
    words.check_mentions(sheet)
    data = marks.without_rulers(sheet.rows)
    value = read_pairs(sheet, data, board.rule) or board.read_rows(data)
    return Drawing(
        **vars(value),
        frame=board.frame,
        marks={state: mark for mark, state in reversed(board.states.items())},
        separator=board.rows[0].separator if board.rows else "",
        generations=sheet.number("generations"),
    )


class _Board:
    """A picture or a grid. Reading it finds its `rows`, their `states` and its `frame`."""

    def __init__(self, sheet: Sheet, rule: Rule) -> None:
        self.sheet, self.source, self.rule = sheet, sheet.source, rule
        self.rows, self.states = list[Line](), dict[str, int]()
        self.frame: Box | None = None

    def read_rows(self, data: list[Line]) -> PatternValue:
        sheet, most = self.sheet, self.rule.states
        one_cell = r"0|[1-9]\d?\d?" if most > 10 else r"(?i)-?1|[01]\.0++(?:e\+00)?|true|false"
        if all(re.fullmatch(one_cell, row.text) or size_in(row.text, 2) for row in data):
            sheet.rows = [
                row._replace(cells=[row.text]) if re.fullmatch(one_cell, row.text) else row
                for row in sheet.rows
            ]
        has_size = self._take_size()
        rows = marks.without_labels(sheet, marks.without_rulers(sheet.rows), most)
        states = marks.states_of_marks(sheet, rows) if rows else {}
        is_grid = marks.is_grid(states)
        # Among words, a lone digit or a row of dots is part of the text.
        is_slight = [len(row.cells) for row in rows] == [1] if is_grid else not any(states.values())
        has_words = self.source.around.strip() or any(line.text for line in sheet.prose)
        if not rows or (is_slight and has_words and not has_size):
            raise self.source.no_pattern("there is no pattern here, in any known format")
        if not is_grid and all(states.values()):  # With one mark, spaces are the dead cells.
            text = "\n".join(row.text.rstrip().replace("\n", " ") for row in rows)
            lines = (text if has_size else textwrap.dedent(text)).split("\n")
            rows = [Line(row.at, row.text, line) for row, line in zip(rows, lines, strict=True)]
            states |= {" ": 0} if " " in "".join(lines) else {}
        self.rows, self.states = rows, states
        return self._read_grid() if is_grid else self._read_picture()

    def _take_size(self) -> bool:
        """Move lines such as `5 10` to the settings. Return whether there is a size."""
        sheet, most = self.sheet, self.rule.states
        rows = [row for row in sheet.rows if not re.fullmatch(NO_ROW, row.text)]
        for row in rows[:4]:
            missing = [name for name in sheet.size_names if name not in sheet.settings]
            numbers = [] if row.in_list else size_in(row.text, 2)
            is_alike = (len(row.cells), row.separator) == (len(rows[-1].cells), rows[-1].separator)
            is_cells = is_alike and all(marks.number_in(c) in range(most) for c in row.cells)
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
        if {*states.values()} == {1} and not rows[0].in_list:  # The dead cells may be left empty.
            for row in rows:
                if row.margin or row.text.rstrip(" ") != rows[0].text.rstrip(",;\t "):
                    raise source.error(marks.EMPTY_CELL, row.at)
        self._check_layout(is_padded=True, may_be_ragged=False)
        width, height = len(rows[0].cells), self.sheet.number("rows") or 0
        is_flat = len(rows) == 1 and rows[0].in_list and not re.search(r"\[\s*+\[", source.text)
        if len(rows) == 1 and height < width == height * (self.sheet.number("columns") or height):
            # Programs often keep a whole board in one flat list. A PBM image gives its width first.
            width = height if re.match(r"P1\s", source.text) else width // height
        elif is_flat and not height:
            raise source.error("these cells may be one row or several; give the size", rows[0].at)
        # An image's lines need not be its rows, and PGM's third number is the value of white.
        is_misfit = height not in (0, width) or "generations" in self.sheet.settings
        if is_misfit and re.match(r"P[12]\s", source.text):
            raise source.error("this may be an image; if it is a grid, remove this line", 0)
        array = np.frombuffer(cells, np.uint8).reshape(-1, width)
        self._set_frame(width, len(array), may_grow=False)
        format = "json" if rows[0].in_list else _GRID_FORMATS.get(rows[0].separator, "csv")
        return board_value(source, self.sheet.notes, self.rule, array, format)

    def _read_picture(self) -> PatternValue:
        source, rows, states = self.source, self.rows, self.states
        lines = [marks.encode(source, row, states, "\n") for row in rows]
        is_plaintext = bool(states.keys() & {*".·□"}) and rows[0].separator in " "
        is_padded = any(line.endswith(b"\0") for line in lines)
        self._check_marks(lines)
        has_one_frame = len({row.text.rstrip().endswith((*PADDING,)) for row in rows}) == 1
        is_whole = self._check_layout(is_padded, has_one_frame and (is_plaintext or not is_padded))
        top = self.sheet.settings.get("rows", rows[0]) if " " in states else rows[0]
        spans = pairwise(row.at for row in (top, *rows))
        gaps = [b"\n" * len(_EMPTY_LINE.findall(source.text, *span)) for span in spans]
        if is_whole and is_padded and rows[2:] and all(gaps[1:]) and not rows[0].in_list:
            cause = "the empty lines may be dead rows or only spacing; draw them, or remove them"
            raise source.error(cause, rows[1].at)
        text = b"".join(gap + line + b"\n" for gap, line in zip(gaps, lines, strict=True)).decode()
        cells, drawn = decode_runs(source.with_text(text), 0, len(text), _ALPHABET, self.rule)
        # Whole rows that are too few were cut off, and a picture with digits may be a grid.
        is_cut = is_whole and {self.sheet.number("rows"), self.sheet.number("columns")} & {*drawn}
        size = self._set_frame(*drawn, not (states.keys() & {*"01"} or is_cut))
        format = "picture" if "#" in states and " " not in states else "cells"
        return make_value(source, self.sheet.notes, self.rule, cells, format, size)

    def _check_marks(self, lines: list[bytes]) -> None:
        """Refuse a picture whose marks may not be one to a cell."""
        source, rows, states = self.source, self.rows, self.states
        # A terminal's cell is often two characters wide, but never in our own `.` and `#`.
        may_be_wide = states.keys() & {*"█▓■#"} and not states.keys() <= {*".#"}
        is_doubled = may_be_wide and all(line[::2] == line[1::2] for line in lines)
        if is_doubled and lines != [b"\1\1", b"\1\1"]:  # But for a plain block.
            raise source.error("a cell may be one mark or two; draw it as one 'O'", rows[0].at)
        dotted = [row for row, line in zip(rows, lines, strict=True) if 0 in line]
        if " " not in states and (len(dotted) == 1 or not any(states.values())):
            shapes = [re.sub(r"\S", "O", row.text.rstrip()) for row in rows]
            if not all(map(max(shapes, key=len).startswith, shapes)):
                cause = "the dead cells may be spaces or this row's mark; draw them all as '.'"
                raise source.error(cause, dotted[0].at)
        for row in (rows[0], rows[-1]):
            if len(dotted) > 1 and self._may_be_ruler(row, dotted):
                cause = "may be cells or a ruler; draw it like the other rows, or remove it"
                raise source.error(f"{quoted(row.text.strip())} {cause}", row.at)

    def _may_be_ruler(self, row: Line, dotted: list[Line]) -> bool:
        """Whether a row such as `*****` underlines a title, or is unlike those with dead cells."""
        states, text = self.states, row.text.strip()
        if not (re.fullmatch(RULER, text) and states.get(text[0])):
            return False
        title_at = row.at - len(text) - 1
        is_underline = any((p.at, len(p.text)) == (title_at, len(text)) for p in self.sheet.prose)
        is_foreign = sum(states.values()) > 1 and all(text[0] not in r.cells for r in dotted)
        widths = {len(r.cells) for r in dotted}
        are_whole = len(widths) == 1 and any(not states[r.cells[-1]] for r in dotted)
        is_misfit = are_whole and (len(row.cells) > max(widths) or (text == "#" and widths != {1}))
        return is_underline or is_foreign or is_misfit

    def _check_layout(self, is_padded: bool, may_be_ragged: bool) -> bool:
        """Refuse rows that are not those of one board. Return whether each is drawn in full."""
        source, rows, states = self.source, self.rows, self.states
        words.check_prose(self.sheet, rows, states)
        if "rows" not in self.sheet.settings:
            words.check_headings(self.sheet, rows)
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
