"""Life 1.05, pictures at `#P` positions; and Life 1.06, a line of `x y` for each live cell."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import pairwise
from operator import or_

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.files import check_file_size
from lifeplane.core.geometry import Box
from lifeplane.errors import LimitError
from lifeplane.formats.detect import XLIFE_STEPS
from lifeplane.formats.notes import Notes, encoded, labelled_lines, read_position, split_tag
from lifeplane.formats.position import choose_rule, make_value
from lifeplane.formats.rectangles import check_two_states, encode_rows, strips
from lifeplane.formats.runs import MAX_SIDE
from lifeplane.formats.source import Source
from lifeplane.rules import LIFE, Rule
from lifeplane.storage import Blocks, Cells, combine
from lifeplane.storage.bits import SIDE
from lifeplane.storage.limits import check_block_count
from lifeplane.storage.value import PatternValue

# Spaces stand between all the cells, or for the dots.
_PICTURE_ROW = r"[.*oOxX](?:[ \t]++[.*oOxX])++|[.*oOxX]++|[*oOxX][*oOxX \t]*+"
_DOTTED_ROW = r"(?m)^[ \t]*+(?=.*\.)[.*oOxX](?P<gap>[ \t]*+)[.*oOxX]"  # The first shows which.
_DRAWN_IN_HASHES = r"(?m)^[ \t]*+#[.#]++[ \t]*+$"
_PAIR = r"\(?[-+]?\d++(?:[ \t]*+[,;][ \t]*+|[ \t]++)[-+]?\d++\)?[,;]?"
_LINE_LENGTH = 80
_LINES_AT_ONCE = 1 << 16


def read(source: Source, start: int) -> PatternValue:
    source.check_one_pattern()
    first_line = source.text[start : source.line_end(start)]
    header = re.match(r"(?i)#\s*life\s*1\.0([56])", first_line)
    is_list = header is not None and header[1] == "6"
    start = source.signature_end(start) if header else start
    if not header and (steps := re.compile(XLIFE_STEPS).search(source.text, start)):
        cause = "after #D, Xlife lists steps from cell to cell; if these are x and y, remove it"
        raise source.error(cause, steps.start())
    # Some files carry the other version's header, so the first row decides the version.
    first_row = next((line for _, line in source.lines(start) if line[0] != "#"), "")
    if re.fullmatch(_PAIR if not is_list else _PICTURE_ROW, first_row):
        is_list = not is_list
    if not first_row and (drawn := re.compile(_DRAWN_IN_HASHES).search(source.text, start)):
        raise source.error("a row is made of '.' and '*', not of '#'", drawn.start())

    if is_list:
        stop = source.rows_end(start, _PAIR, "a line needs two integers, x and y")
    else:
        stop = source.rows_end(start, _PICTURE_ROW, "a row is made of '.' and '*'")
    notes = _read_notes(source, start, stop, is_list)
    rule = choose_rule(source, notes)
    cells = _joined(source, (_listed_pieces if is_list else _drawn_pieces)(source, start, stop))
    return make_value(source, notes, rule, cells, "life106" if is_list else "life105")


def _read_notes(source: Source, start: int, stop: int, is_list: bool) -> Notes:
    notes, places, is_normal = Notes(), list[int](), False
    for at, line in source.comments(start, stop):
        if _position_text(line):
            continue
        if line == "#N":
            is_normal = True
        elif (tagged := split_tag(line))[0] == "R":
            notes.rule, notes.rule_at = tagged[1], at
        else:
            notes.add_tagged(line)
            places += [at] * (len(notes.comments) - len(places))
    # Lists were written with no rule for Life. An empty comment kept the next from stating one.
    is_normal |= notes.take_labels(source, places) and is_list
    if is_normal and not notes.rule:
        notes.rule = str(LIFE)
    notes.find_rule(source, stop)
    return notes


def _position_text(line: str) -> str | None:
    """Where a section starts: `#P` of a picture, or Xlife's `#A` or `#R` of a list."""
    if re.match(r"#(?:[Pp](?![A-Za-z])|[AaRr]$|R(?:\s++-?\d++){2}$)", line):
        return line[2:].strip() or "0 0"
    return None


def _drawn_pieces(source: Source, start: int, stop: int) -> Iterator[Blocks]:
    x = y = margin = 0
    dotted = re.compile(_DOTTED_ROW).search(source.text, start, stop)
    blank = "" if dotted and dotted["gap"] else "."
    for span in source.pieces(start, stop):
        corners, rows = [], []
        for at, line in source.lines(*span):
            indent = 0 if dotted else at - 1 - source.text.rfind("\n", 0, at)
            if line[0] != "#":
                corners.append((x + max(indent - margin, 0), y))
                rows.append(line.replace(" ", blank).replace("\t", blank))
                y += 1
            elif position := _position_text(line):
                (x, y), margin = read_position(source, position, at), indent
        yield _cells_in_rows(source, corners, rows)


def _cells_in_rows(source: Source, corners: list[tuple[int, int]], rows: list[str]) -> Blocks:
    origin, offsets = _from_corner(source, corners)
    starts = np.cumsum([0, *map(len, rows)])
    live = np.flatnonzero(np.frombuffer("".join(rows).encode(), np.uint8) != ord("."))
    row = np.searchsorted(starts, live, side="right") - 1
    xy = offsets[row]
    xy[:, 0] += live - starts[row]
    return Blocks.from_coordinates(xy, None, *origin)


def _listed_pieces(source: Source, start: int, stop: int) -> Iterator[Blocks]:
    sections = [(start, (0, 0))]
    for at, line in source.comments(start, stop):
        if position := _position_text(line):
            if line[1] in "Pp" and line[2:]:
                raise source.error("#P has no meaning in a list of cells", at)
            sections.append((at, read_position(source, position, at)))
    for (first, corner), (last, _) in pairwise([*sections, (stop, (0, 0))]):
        for span in source.pieces(first, last):
            yield _cells_in_list(source, *span).translate(*corner)


def _cells_in_list(source: Source, start: int, stop: int) -> Blocks:
    text = re.sub("#.*", "", source.text[start:stop])
    text = text.translate(str.maketrans("(),;", 4 * " ")).strip()
    if not re.search("[0-9]{18}", text):
        return Blocks.from_coordinates(np.fromstring(text, np.int64, sep=" ").reshape(-1, 2))
    numbers = [source.integer(word, start) for word in text.split()]
    origin, xy = _from_corner(source, list(zip(numbers[::2], numbers[1::2], strict=True)))
    return Blocks.from_coordinates(xy, None, *origin)


def _from_corner(
    source: Source, points: list[tuple[int, int]]
) -> tuple[tuple[int, int], NDArray[np.int64]]:
    """A corner of the blocks round points that may lie anywhere, and their offsets from it."""
    left = min((x for x, _ in points), default=0)
    top = min((y for _, y in points), default=0)
    _check_spread(source, max((max(x - left, y - top) for x, y in points), default=0))
    left, top = left - left % SIDE, top - top % SIDE  # Pieces on one grid are quick to join.
    return (left, top), np.array([(x - left, y - top) for x, y in points], np.int64).reshape(-1, 2)


def _joined(source: Source, pieces: Iterable[Blocks]) -> Cells:
    """Only groups of a similar size are merged, so that no block is copied often."""
    groups: list[Cells] = []
    extent: Box | None = None
    for piece in pieces:
        if box := piece.bounding_box:
            extent = box.union(extent or box)
            _check_spread(source, max(extent.width, extent.height) - 1)
            groups.append(piece)
        while len(groups) > 1 and 2 * groups[-1].block_count >= groups[-2].block_count:
            groups[-2:] = [_union(*groups[-2:])]
    return reduce(_union, reversed(groups)) if groups else Blocks.empty()


def _union(some: Cells, others: Cells) -> Cells:
    cells = combine(some, others, "|")
    check_block_count(cells.block_count)
    return cells


def _check_spread(source: Source, spread: int) -> None:
    if spread > MAX_SIDE:
        cause = f"the cells of a Life file are limited to {MAX_SIDE:,} apart"
        raise source.error(cause, kind=LimitError)


def write_pictures(value: PatternValue) -> Iterator[bytes]:
    box = _checked_box(value, bytes_a_cell=1)
    cells = value.cells.to_blocks()
    yield _header(value, "1.05")
    if box and box.width <= _LINE_LENGTH and box.height <= 1000:
        yield _picture(box.x, box.y, b"".join(encode_rows(strips(cells, box), b".*")).split())
        return
    letters = bytes.maketrans(b"01", b".*")
    for (column, row), block in zip(cells.keys.tolist(), cells.bits[:, 0], strict=True):
        used = np.flatnonzero(block)
        words = block[used[0] : used[-1] + 1].tolist()
        columns = reduce(or_, words)
        # Without its dead margin, a block's corner stays within the limit on a side.
        margin = (columns & -columns).bit_length() - 1
        rows = [f"{word >> margin:b}"[::-1].encode().translate(letters) for word in words]
        yield _picture(cells.x + SIDE * column + margin, cells.y + SIDE * row + int(used[0]), rows)


def _picture(x: int, y: int, rows: list[bytes]) -> bytes:
    return b"#P %d %d\n" % (x, y) + b"".join((row.rstrip(b".") or b".") + b"\n" for row in rows)


def write_list(value: PatternValue) -> Iterator[bytes]:
    box = _checked_box(value, bytes_a_cell=8) or Box(0, 0, 0, 0)
    xy, _ = value.cells.coordinates(box.x, box.y)
    yield _header(value, "1.06")
    for start in range(0, len(xy), _LINES_AT_ONCE):
        cells = xy[start : start + _LINES_AT_ONCE].astype(object) + np.array(box[:2], object)
        yield b"%d %d\n" * len(cells) % tuple(cells.ravel())


def _checked_box(value: PatternValue, bytes_a_cell: int) -> Box | None:
    check_two_states(value)
    box = value.cells.bounding_box
    if box and max(box.width, box.height) > MAX_SIDE:
        raise LimitError(f"a side is limited to {MAX_SIDE:,} cells")
    check_file_size(value.cells.population * bytes_a_cell)
    return box


def _header(value: PatternValue, version: str) -> bytes:
    lines = [f"#Life {version}", *(f"#D {line}".rstrip() for line in labelled_lines(value))]
    if value.rule != LIFE:
        lines.append(f"#R {_survival_first(value.rule)}")
    elif version == "1.05" or value.comments:  # A comment must not pass for the rule.
        lines.append("#N")
    return encoded(lines)


def _survival_first(rule: Rule) -> str:
    """These formats are older than the B/S notation."""
    return re.sub(r"^B(\d*)/S(\d*)$", r"\2/\1", str(rule))
