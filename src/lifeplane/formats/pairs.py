"""Lists of cells as pairs of numbers. They are x and y, as in Life 1.06, unless they are named."""

from __future__ import annotations

import re

from lifeplane.core.geometry import Box
from lifeplane.formats.lines import Line, Sheet, size_in
from lifeplane.formats.marks import check_prose, number_in, without_rulers
from lifeplane.formats.position import make_value
from lifeplane.rules import Rule
from lifeplane.storage.arguments import blocks_at
from lifeplane.storage.value import PatternValue

_COLUMNS = dict.fromkeys(("x", "col", "column", "c"), "x") | dict.fromkeys(("y", "row", "r"), "y")
_COLUMNS |= dict.fromkeys(("state", "value", "alive", "live"), "state") | {"id": "", "index": ""}
_MOST_COLUMNS = 4  # An index, x, y and a state.
_SAYS_PAIRS = r"(?i)(?:live|living)[ _]?(?:cells)?\W*$|coord|points|positions"


def read_pairs(sheet: Sheet, rule: Rule) -> PatternValue | None:
    """None if the rows are, or may be, a grid."""
    source, last = sheet.source, next((r for r in reversed(sheet.rows) if r.separator), None)
    if last is None or (width := len(last.cells)) > _MOST_COLUMNS:
        return None
    rows = without_rulers(sheet.rows)
    # Only a count, with or without a size before it, may stand above the pairs.
    first = next((n + 1 for n, row in enumerate(rows[:2]) if not row.separator), 0)
    first += len(rows) > 1 and not first and len(rows[0].cells) != width
    above, rows = rows[:first], rows[first:]
    names = rows and (_column_names(sheet, rows) or _unnamed(sheet, rows, rule.states))
    if not names:
        return None
    listed = [dict(zip(names, map(number_in, row.cells), strict=False)) for row in rows]
    for row, cell in zip(rows, listed, strict=True):
        if len(row.cells) != width or not row.separator or None in cell.values():
            raise source.error("a line needs two integers, x and y", row.at)
    if above and re.split(r"[\s,;]", above[-1].text.strip())[-1] != str(len(rows)):
        raise source.error(f"this line is no count of the {len(rows)} pairs below", above[-1].at)
    check_prose(sheet, rows, {})
    states = [cell["state"] or 0 for cell in listed] if "state" in names else 1
    with source.blame():
        cells = blocks_at([(cell["x"], cell["y"]) for cell in listed], states, rule)
    sides = sheet.sides() or (size_in(above[0].text) if len(above) > 1 else [])
    size = None
    if sides and source.boundary in ("dead", "torus"):
        size = sheet.count(sides[:2][-1], 0), sheet.count(sides[0], 0)
        if (frame := Box(0, 0, *size)).union(cells.bounding_box or frame) != frame:
            raise source.error(f"some cells are off the {size[0]}x{size[1]} board; count from 0")
    return make_value(source, sheet.notes, rule, cells, "life106", size)


def _column_names(sheet: Sheet, rows: list[Line]) -> list[str]:
    """From a line above, such as `x,y`, `# (row, col)` or `x y state`."""
    for line in sorted((*sheet.prose, *sheet.comments), key=lambda line: -line.at):
        words = (
            re.findall(r"([^\W\d_]+?)s?(?![^\W\d_])", line.text.lower())
            if line.at < rows[0].at
            else []
        )
        names = [""] * bool(re.match(r'(?:"")?[,;]', line.text))  # An index, from pandas.
        names += [_COLUMNS[word] for word in words if word in _COLUMNS]
        names = [name for name in names if name != "state" or len(rows[0].cells) > 2]
        if len(names) == len(rows[0].cells) and names.count("x") == names.count("y") == 1:
            return names
    return []


def _unnamed(sheet: Sheet, rows: list[Line], states: int) -> list[str]:
    """The names x and y, if the rows are pairs that can't be a grid."""
    pairs = [[n for n in map(number_in, row.cells) if n is not None] for row in rows]
    (first, *others), above = pairs, [line.text for line in sheet.prose if line.at < rows[0].at]
    middle = rows[len(rows) // 2]
    if not (rows[0].separator and middle.separator and len(first) == len(middle.cells) == 2):
        return []
    is_distinct = len({*map(tuple, pairs)}) == len(pairs)
    is_tuple = sheet.source.text[rows[0].at - 1] == "("
    if is_distinct and (is_tuple or any(re.search(_SAYS_PAIRS, text) for text in above)):
        return ["x", "y"]
    values, grid = {number for pair in others for number in pair}, {*range(states)}
    may_be_size = 2 in first and max(first) >= len(others) and min(first) > 0
    if values <= grid and (may_be_size or {*first} <= grid or not others):
        return []
    if not is_distinct and sum(not {*pair} <= {-1, 0, 1} for pair in pairs) <= 1:
        return []  # Such rows recur in a grid with a typo, but not in a list of cells.
    if values | {*first} == {-1, 1}:
        doubt = "these rows may be pairs, or a grid of -1 and 1"
    elif above and re.fullmatch(r"\w \w|\w*+[,;\t] ?\w++", above[-1]):
        doubt = "the columns from here on may be x and y, or something else"
    elif others and all(0 <= p[0] < first[0] and 0 <= p[-1] < first[1] for p in others if p):
        doubt = "this line may be a cell, or the size of the board"
    elif others[-1:] == [[-1, -1]] and min(n for pair in pairs[:-1] for n in pair) >= 0:
        doubt = "the last of these lines, -1 -1, may be a cell, or mark the end"
    else:
        return ["x", "y"]
    raise sheet.source.error(f"{doubt}; if they are all cells, put 'x y' above them", rows[0].at)
