"""A list of live cells with no header: telling it from a grid, and which number is x."""

from __future__ import annotations

import re

from lifeplane.core.geometry import Box
from lifeplane.formats import words
from lifeplane.formats.lines import Line, Sheet
from lifeplane.formats.marks import number_in
from lifeplane.formats.position import make_value
from lifeplane.rules import Rule
from lifeplane.storage.arguments import blocks_at
from lifeplane.storage.value import PatternValue

_AXES = dict.fromkeys(("x", "c", "col", "column"), "x") | dict.fromkeys(("y", "r", "row"), "y")
_NO_AXIS = r"\d ?(?:x|rows|col\w*+)|(?:rows|cols|columns)\W++\d|\b[rc][-/]"  # `5 rows`, `c/4`
_SAYS_PAIRS = r"(?i)(?:live|living)[ _]?(?:cells)?\W*$|coord|points|positions"  # `Live cells:`
_SAYS_TABLE = r' *(?:\w \w|[\w"]*+(?:[,;\t] ?[\w"]++)++|(?<=  )\w++|.*dtype: .*)\s*'  # `i j`, `t,n`
_BLOCK = [(0, 0), (0, 1), (1, 0), (1, 1)]


def read_pairs(sheet: Sheet, data: list[Line], rule: Rule) -> PatternValue | None:
    """None if the rows are, or may be, a grid."""
    source = sheet.source
    # Only a count, with or without a size before it, may stand above the pairs.
    counts = ((n, row) for n, row in enumerate(data[:-1][:2], 1) if row.margin == data[-1].margin)
    first = next((n for n, r in counts if not r.separator and r.cells == str(len(data) - n)), 0)
    rows = data[first:]
    middle = rows[len(rows) // 2] if rows else Line(0, "")
    if not (middle.separator and len(middle.cells) == 2 and re.search(r"\d\W++\d", middle.text)):
        return None
    pairs = [tuple(number_in(mark) or 0 for mark in row.cells) for row in rows if row.separator]
    order = _order_in(sheet, rows[0])
    if not (order or _are_cells(sheet, rows, pairs, rule.states)):
        is_named = first == 1 or any(line.text for line in sheet.words)
        if len(rows) == 4 and sorted(pairs) == _BLOCK and is_named and "rows" not in sheet.settings:
            cause = "these rows may be a block, or a grid; put 'x y' or '4 2' above them"
            raise source.error(cause, rows[0].at)
        return None
    if first == 2:
        sheet.set("rows", data[0].at, data[0].text)
    for row in rows:
        is_pair = row.separator and len(row.cells) == 2 and None not in map(number_in, row.cells)
        if not is_pair or row.margin != rows[0].margin:
            raise source.error("a line needs two integers, x and y", row.at)
    words.check_prose(sheet, rows, {})
    words.check_headings(sheet, rows, may_have_parts=True)
    with source.blame():
        cells = blocks_at([(x, y) for y, x in pairs] if order == "yx" else pairs, 1, rule)
    height = sheet.number("rows") or sheet.number("columns")
    size = (sheet.number("columns") or height, height) if height else None
    if size and (frame := Box(0, 0, *size)).union(cells.bounding_box or frame) != frame:
        raise source.error(f"some cells are off the {size[0]}x{height} board; count from 0")
    return make_value(source, sheet.notes, rule, cells, "life106", size)


def _order_in(sheet: Sheet, first: Line) -> str | None:
    """`yx` for words such as `# (row, col)`. Names side by side outweigh those in a sentence."""
    named, mentioned = dict[str, int](), dict[str, int]()
    for at, text, *_ in sheet.words:
        text = re.sub(r"\bline(?=\W++col)", "row", re.sub(_NO_AXIS, " ", text.lower()))
        axes = "".join(_AXES.get(w.removesuffix("s"), " ") for w in re.findall("[a-z]+", text))
        named |= dict.fromkeys(re.findall("xy|yx", axes)[:1], at)
        if at <= first.at:
            mentioned |= dict.fromkeys(re.findall("(?=(xy|yx))", axes.replace(" ", "")), at)
    if len(orders := named or mentioned) > 1:
        cause = "the pairs may be in either order; put 'x y' or 'y x' alone above them"
        raise sheet.source.error(cause, max(orders.values()))
    return next(iter(orders), None)


def _are_cells(sheet: Sheet, rows: list[Line], pairs: list[tuple[int, ...]], states: int) -> bool:
    """Whether rows with no names are cells, and not a grid. Any doubt is refused."""
    first, *others = pairs
    is_distinct = len({*pairs}) == len(pairs)
    above = [line for line in sheet.words if line.at <= rows[0].at]
    is_tuple = rows[0].in_list and sheet.source.text[rows[0].at - 1] == "("
    if is_distinct and (is_tuple or any(re.search(_SAYS_PAIRS, line.text) for line in above)):
        return True
    values, grid = {number for pair in others for number in pair}, {*range(states)}
    may_be_size = 2 in first and max(first) >= len(others) and min(first) > 0
    if values <= grid and (may_be_size or {*first} <= grid or not others):
        return False
    if not is_distinct and sum(not {*pair} <= {-1, 0, 1} for pair in pairs) <= 1:
        return False  # Such rows recur in a grid with a typo, but not in a list of cells.
    origin = min(values, default=0)  # A list that counts from 1 may reach its board's size.
    beyond = [all(p[n] < first[n] + (origin > 0) for p in others) for n in (0, -1)]
    is_count = first[0] == len(others) > 1 and any(beyond)
    if any(re.fullmatch(_SAYS_TABLE, line.text) for line in (*above[-1:], *sheet.words[-1:])):
        doubt = "the columns from here on may be x and y, or something else"
    elif (values if may_be_size else values | {*first}) == {-1, 1}:
        doubt = "these rows may be pairs, or a grid of -1 and 1"
    elif len(first) == 2 and (is_count or (origin >= 0 and all(beyond))):
        doubt = "this line may be a cell, or the size of the board or of the list"
    elif others[-1:] == [(-1, -1)] and min(n for pair in pairs[:-1] for n in pair) >= 0:
        doubt = "the last of these lines, -1 -1, may be a cell, or mark the end"
    else:
        return True
    raise sheet.source.error(f"{doubt}; if they are all cells, put 'x y' above them", rows[0].at)
