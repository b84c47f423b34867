"""Pictures, grids and lists of pairs, as people write them. Every row is used, or refused."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise, takewhile
from math import isqrt

import numpy as np

from lifeplane.core.geometry import Box
from lifeplane.formats import marks
from lifeplane.formats.keys import sheet_of
from lifeplane.formats.lines import (
    LONGEST_STATE,
    RULER,
    SECOND_GRID,
    Line,
    Sheet,
    setting_named,
    size_in,
)
from lifeplane.formats.marks import marks_in, number_in
from lifeplane.formats.notes import stated_rule
from lifeplane.formats.pairs import read_pairs
from lifeplane.formats.position import choose_rule, make_value
from lifeplane.formats.rectangles import Drawing, board_value
from lifeplane.formats.runs import Alphabet, decode_runs
from lifeplane.formats.source import Source, quoted
from lifeplane.rules import Rule
from lifeplane.storage.placement import missing_state
from lifeplane.storage.value import PatternValue

_ALPHABET = Alphabet({"\0": 0, "\1": 1}, row_end="\n", counted=False)
_GRID_FORMATS = {"": "grid", " ": "spaced", "\t": "tsv"}
_BOUNDARIES = dict.fromkeys(("true", "yes", "1", "wrap", "toroidal", "periodic"), "torus")
_BOUNDARIES |= dict.fromkeys(("false", "no", "0", "fixed", "bounded"), "dead")
# Not behind `!`, which is how we write a pattern's own comments.
_HASH_BOUNDARY = rf"(?i)#\s*+(\w++)\s*+[=:]\s*+(torus|dead|{'|'.join(_BOUNDARIES)})"
_NESTED = r"\[\s*+\[|\{\s*+\{"
_EMPTY_CELL = "this row has an empty cell; write 0 for a dead one"


def read(source: Source, start: int) -> PatternValue:
    source.check_one_pattern()
    sheet = _with_notes(sheet_of(source, folds=True))
    source, notes = sheet.source, sheet.notes
    rule = choose_rule(source, notes)
    if listed := read_pairs(sheet, rule):
        if (generations := sheet.generations([])) is None:
            return listed
        frame = listed.cells.bounding_box or Box(0, 0, 1, 1)
        return Drawing(**vars(listed), frame=frame, marks={}, separator="", generations=generations)
    stated, generations, size_at = _take_size(sheet, rule.states)
    rows = _as_cells(marks.without_rulers(sheet.rows), rule.states)
    rows = _without_labels(sheet, rows, rule.states)
    states = marks.states_of_marks(sheet, rows) if rows else {}
    is_grid = all(number_in(mark) is not None for mark in states)
    # Among words, a lone digit or a row of dots is part of the text.
    is_slight = [len(row.cells) for row in rows] == [1] if is_grid else not any(states.values())
    if not rows or (is_slight and not any(stated) and any(line.text for line in sheet.prose)):
        raise source.no_pattern("there is no pattern here, in any known format")
    if not is_grid and all(states.values()):
        rows, states = _with_dead_blanks(rows, is_placed=any(stated)), states | {" ": 0}
    _check_marks(source, rows, states, rule, is_grid)
    is_whole = _check_layout(sheet, rows, states, is_grid, has_size=any(stated))
    marks.check_prose(sheet, rows, states)
    shown = {state: mark for mark, state in reversed(states.items())}
    if shown.get(0) == " " and not any(" " in row.cells for row in rows):
        del shown[0]  # The picture has no dead cell, so it says nothing of how they look.

    if is_grid:
        array = np.frombuffer(b"".join(marks.encode(row, states) for row in rows), np.uint8)
        array = array.reshape(-1, _grid_width(source, rows, stated))
        height, width = _sized(source, stated, size_at, array.shape, is_whole=True, may_grow=False)
        format = "json" if rows[0].in_list else _GRID_FORMATS.get(rows[0].separator, "csv")
        value = board_value(source, notes, rule, array, format)
    else:
        rows[0] = rows[0]._replace(gap=rows[0].gap if any(stated) and " " in states else 0)
        lines = (b"\n" * row.gap + marks.encode(row, states, "\n") + b"\n" for row in rows)
        text = b"".join(lines).decode()
        cells, drawn = decode_runs(source.with_text(text), 0, len(text), _ALPHABET, rule)
        may_grow = "0" not in states  # Such a picture may be a grid that was cut off.
        height, width = _sized(source, stated, size_at, drawn[::-1], is_whole, may_grow)
        format = "picture" if "#" in states and shown.get(0) != " " else "cells"
        value = make_value(source, notes, rule, cells, format, (width, height))
    return Drawing(
        **vars(value),
        frame=Box(*notes.position or (0, 0), width, height),
        marks=shown,
        separator=rows[0].separator,
        generations=generations,
    )


def _grid_width(source: Source, rows: list[Line], stated: tuple[int, int]) -> int:
    """Programs often keep a whole board in one flat list."""
    count, (height, width) = len(rows[0].cells), stated
    if len(rows) == 1 and count == height * (width or height):
        return count // height
    is_flat = rows[-1].in_list and len(rows) == 1 and not re.search(_NESTED, source.text)
    if is_flat and not height and any(count % side == 0 for side in range(3, isqrt(count) + 1)):
        cause = f"these {count} cells may be one row or several; give the rows and columns above"
        raise source.error(cause, rows[0].at)
    return count


def _with_notes(sheet: Sheet) -> Sheet:
    notes, given = sheet.notes, sheet.settings
    comments = [line for line in sheet.comments if line.text.startswith(("#", "!"))]
    notes.comments[:0] = [c.text[1:] if c.text[0] == "!" else c.text[1:].lstrip() for c in comments]
    notes.take_labels(sheet.source, [line.at for line in comments])
    for line in takewhile(lambda line: line.text != "!", comments):  # That ends the labels.
        if rule := stated_rule(line.text):
            sheet.set("rule", line.at, rule)
        elif (found := re.fullmatch(_HASH_BOUNDARY, line.text)) and (
            setting_named(found[1]) == "boundary"
        ):
            sheet.set("boundary", line.at, found[2])
    if lists := [given[name] for name in ("birth", "survival") if name in given]:
        born, *kept = (re.sub(r"\W", "", line.text) for line in lists)
        sheet.set("rule", lists[0].at, f"B{born}/S{kept[0] if kept else '?'}")
    if (near := given.get("neighbourhood")) and near.text.lower() not in ("moore", "8"):
        raise sheet.source.error("give the neighbourhood in a rule, as in B2/S013V", near.at)
    if (edges := given.get("boundary")) and not sheet.source.boundary:
        boundary = _BOUNDARIES.get(edges.text.lower(), edges.text.lower())
        sheet.source = replace(sheet.source, boundary=boundary)
    return sheet


def _take_size(sheet: Sheet, states: int) -> tuple[tuple[int, int], int | None, int]:
    """The rows and columns, or 0; the generations; and where they are given."""
    rows, given = sheet.rows, sheet.settings
    at = min(line.at for line in (*given.values(), *rows[:1], Line(len(sheet.source.text), "")))
    numbers = sheet.sides()
    for underline, row in pairwise(rows[:3]):
        if size_in(row.text) and re.fullmatch(RULER, underline.text.strip()):
            rows.remove(underline)
    while rows and not rows[0].in_list and (found := size_in(rows[0].text)):
        if len(rows) == 1 and len(found) > 1 and int(found[0]) >= states:
            raise sheet.source.error("this line gives a size, but no rows follow it", rows[0].at)
        if (
            len(rows) == 1
            or len(numbers + found) > 3
            or (numbers + found)[1:] == ["0"]
            or _could_be_cells(rows, states)
        ):
            break
        numbers += found
        del rows[0]
    sides = [sheet.count(number, at) for number in numbers[:2]] or [0]
    return (sides[0], sides[-1]), sheet.generations(numbers[2:], at), at


def _could_be_cells(rows: list[Line], states: int) -> bool:
    first, last = _as_cells([rows[0], rows[-1]], states)
    if None in map(number_in, marks_in(last.cells)):
        drawn = [marks_in(row.cells) for row in rows[1:9] if not size_in(row.text)]
        return marks_in(first.cells) <= set().union(*drawn)
    is_alike = (len(first.cells), not first.separator) == (len(last.cells), not last.separator)
    return is_alike and all(number_in(mark) in range(states) for mark in first.cells)


def _sized(
    source: Source,
    stated: tuple[int, int],
    at: int,
    found: Sequence[int],
    is_whole: bool,
    may_grow: bool,
) -> tuple[int, int]:
    """A picture may fill only part of its board, but whole rows that are too few were cut off."""
    rows, columns = (side or actual for side, actual in zip(stated, found, strict=True))
    if sorted((rows, columns)) == sorted(found):
        return found[0], found[1]
    if may_grow and found[1] > columns:
        rows, columns = columns, rows
    if not may_grow or (is_whole and {*stated} & {*found}) or found[0] > rows or found[1] > columns:
        promise = f"this line promises {rows} rows of {columns} cells"
        raise source.error(f"{promise}, but {found[0]} rows of {found[1]} follow", at)
    return rows, columns


def _as_cells(rows: list[Line], states: int) -> list[Line]:
    """Rows such as `1.0`, and `12` under a rule with many states, are one cell each."""
    if not any(row.separator or str(row.cells).strip("0.") for row in rows):
        return rows
    longest = LONGEST_STATE if states > 10 else 1
    for word in (str(row.cells) for row in rows if not row.separator):
        if number_in(word[:200]) is None or (word.isdigit() and len(word) > longest):
            return rows
    return [row if row.separator else row._replace(cells=[str(row.cells)]) for row in rows]


def _without_labels(sheet: Sheet, rows: list[Line], states: int) -> list[Line]:
    """Less the numbers of the columns and of the rows, as pandas and R write them."""
    if not rows or not rows[-1].separator:
        return rows
    above = [line.text for line in sheet.prose if line.at < rows[0].at]
    has_corner, numbers = (
        bool(above and re.match(r'(?i)(?:""|id|index|row)?[,;]', above[-1])),
        rows[0].cells,
    )
    if len(rows) > 1 and len(rows[1].cells) - len(numbers) in (0, 1) and _counts_up(numbers):
        is_corner = rows[0].margin > rows[1].margin
        if is_corner or (len(numbers) > 3 and int(numbers[-1]) >= states):
            above, rows, has_corner = [rows[0].text], rows[1:], is_corner
    numbers = [row.cells[0] for row in rows if row.cells]
    if above and _counts_up(numbers) and (has_corner or int(numbers[-1]) >= states):
        return [row._replace(cells=row.cells[1:]) for row in rows]
    return rows


def _counts_up(cells: Sequence[str]) -> bool:
    first = 1 if cells and cells[0] == "1" else 0
    return bool(cells) and all(each == str(count) for count, each in enumerate(cells, first))


def _with_dead_blanks(rows: list[Line], is_placed: bool) -> list[Line]:
    """In a picture with one mark, spaces and empty fields are the dead cells."""
    text = "\n".join(_without_separators(row.text).rstrip() for row in rows)
    lines = (text if is_placed else textwrap.dedent(text)).split("\n")
    return [row._replace(cells=line, separator="") for row, line in zip(rows, lines, strict=True)]


def _without_separators(text: str) -> str:
    fields = re.split("[,;|]", re.sub(r"^\s*+\|", "", text))  # A first bar is a border.
    return "".join(field.strip() or " " for field in fields) if len(fields) > 1 else text


def _check_marks(
    source: Source, rows: list[Line], states: dict[str, int], rule: Rule, is_grid: bool
) -> None:
    valid = {mark for mark, state in states.items() if state < rule.states}
    for row in rows:
        if not row.in_list and (rows[0].in_list or rows[-1].in_list):
            raise source.error("this line is neither a row of the list nor its size", row.at)
        if not (wrong := marks_in(row.cells) - valid) and row.cells:
            continue
        mark = next((mark for mark in row.cells if mark in wrong), "")
        if not is_grid:
            drawn = {state: mark for mark, state in reversed(states.items())}
            both = f"{drawn.get(0, '.')!r} for dead cells and {drawn.get(1, 'O')!r} for live ones"
            cause = f"a row is made of {both}, but this is {quoted(row.text.strip())}"
        elif mark in states:
            cause = missing_state(states[mark], rule, source.rule is not None)
            cause += "; name a rule with more states"
        else:
            cause = f"a cell is 0 or 1, not {quoted(mark)}" if mark else _EMPTY_CELL
        raise source.error(cause, row.at)


def _check_layout(
    sheet: Sheet, rows: list[Line], states: dict[str, int], is_grid: bool, has_size: bool
) -> bool:
    """Return whether each row is drawn in full. A picture may leave out the dead ends of rows."""
    source = sheet.source
    is_padded = is_grid or any(row.cells[-1:] != " " and not states[row.cells[-1]] for row in rows)
    may_be_ragged = not is_padded or (states.keys() & {*".·□"} and rows[0].separator in " ")
    for above, row in pairwise(rows):
        if row.margin != above.margin and " " not in states:
            raise source.error(_EMPTY_CELL, max(row, above, key=lambda each: each.margin).at)
        if len(row.cells) != len(above.cells) and not may_be_ragged:
            cause = f"this row has {len(row.cells)} cells, but the rows above have"
            raise source.error(f"{cause} {len(above.cells)}", row.at)
    # A sheet that leaves its dead cells empty has no zeros, and its size can't be known.
    for row in rows if is_grid and all(states.values()) else ():
        is_shifted = (
            not row.separator and row.text.find("1") != rows[0].text.find("1") and len(states) == 1
        )
        if not row.in_list and (is_shifted or row.text.strip(" ") != row.text.strip(",;\t ")):
            raise source.error(_EMPTY_CELL, row.at)
    is_whole = len({len(row.cells) for row in rows}) == 1 and " " not in states
    # Empty lines must not divide the rows into boards of one size.
    usual = min((row.gap for row in rows[1:]), default=0) * is_grid
    starts = [index for index, row in enumerate(rows) if index and row.gap > usual]
    boards = (rows[top:bottom] for top, bottom in pairwise([0, *starts, len(rows)]))
    heights = {sum(1 + row.below.count("\n") for row in board) for board in boards}
    is_doubtful = is_whole and is_padded and not has_size and len(rows) > 2
    if is_doubtful and starts and len(heights) == 1 and source.text[0] != "!":
        raise source.error(f"{SECOND_GRID}; draw a dead row in full", rows[starts[0]].at)
    return is_whole
