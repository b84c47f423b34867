"""A short cut for the texts that scripts parse by the million: small, clean, two-state RLE.

Judging a text's format and forgiving its faults takes many times as long as reading its cells.
Whatever is not plainly right is left to the full reader, which alone reports errors.
"""

import re

import numpy as np

from lifeplane.errors import InputError
from lifeplane.formats.notes import Notes, stated_rule
from lifeplane.jit import I64, U8, U32, Span, inlined, kernel, scratch
from lifeplane.rules import LIFE, parse_rule
from lifeplane.storage import SIDE, Blocks
from lifeplane.storage.kernels import BlockList, keep, slot_for
from lifeplane.storage.value import PatternValue

_MAX_CHARACTERS = 2**14
_MAX_COLUMNS = 32  # Of blocks.
_MAX_WIDTH = _MAX_COLUMNS * SIDE
_MAX_RUN = 2**20

_PLAIN = re.compile(
    r"""((?:\#[NOC]\ [ -%'-;=?A-Z\\-_a-}]*+(?<!\ )\r?\n)*+)  # Comments with no markup.
    (?:x\ ?=\ ?(\d{1,6}),\ ?y\ ?=\ ?\d{1,6}(?:,\ ?rule\ ?=\ ?([Bb]\d*+/[Ss]\d*+))?\r?\n
    | \A(?=\d*+[bo][^\n]*!))
    ([0-9bo$\r\n]*+)![\r\n]*+""",
    re.ASCII | re.VERBOSE,
)
_ZERO, _NINE, _DEAD, _ALIVE, _ROW_END = b"09bo$"


def read_plain_rle(text: str) -> PatternValue | None:
    found = _PLAIN.fullmatch(text) if len(text) <= _MAX_CHARACTERS else None
    if found is None:
        return None
    comments, width, spelling, runs = found.groups()
    try:
        rule = parse_rule(spelling, paths=False) if spelling and spelling != LIFE.spelling else LIFE
    except InputError:
        return None
    room = len(runs) // 8 + 4
    keys, words = np.empty((room + 1, 2), np.int64), np.empty((room + 1, 1, SIDE), np.uint32)
    # If the cells are wider than the header says, their first count may be the end of the rule.
    widest = min(int(width), _MAX_WIDTH) if spelling and runs[:1].isdigit() else _MAX_WIDTH
    count = _decode_plain(runs.encode(), keys, words, widest)  # type: ignore[arg-type]
    if not 0 < count <= room:
        return None
    cells = Blocks(keys[:count].copy(), words[:count].copy())
    if not comments:
        return PatternValue(cells, rule, format="rle")
    notes = Notes()
    for line in comments.splitlines():
        if not spelling and stated_rule(line):
            return None
        notes.add_tagged(line)
    return PatternValue(cells, rule, 0, notes.name, notes.author, tuple(notes.comments), "rle")


@kernel
def _decode_plain(text: Span[U8], keys: Span[I64], words: Span[U32], widest: int) -> int:
    """Make the blocks and count them; or return -1 if the pattern is too large or not plain."""
    result, band = BlockList(keys, words, 1), scratch(_MAX_WIDTH)
    x = y = length = columns = count = 0
    for index in range(len(text)):
        letter = text[index]
        if _ZERO <= letter <= _NINE:
            length = 10 * length + letter - _ZERO
            if not 0 < length <= _MAX_RUN:
                return -1
            continue
        if length and letter < _ROW_END:  # A line ends inside a run.
            return -1
        run, length = max(length, 1), 0
        if letter == _ROW_END:
            if (y + run) // SIDE > y // SIDE:
                count, columns = _keep_band(result, count, band, columns, y // SIDE), 0
            x, y = 0, y + run
        elif letter == _DEAD:
            x += run
        elif letter == _ALIVE:
            if x + run > widest:
                return -1
            while columns * SIDE < x + run:
                for row in range(SIDE):
                    band[columns * SIDE + row] = 0
                columns += 1
            for cell in range(x, x + run):
                band[(cell & -SIDE) + y % SIDE] |= 1 << (cell % SIDE)
            x += run
    return -1 if length else _keep_band(result, count, band, columns, y // SIDE)


@inlined
def _keep_band(result: BlockList, count: int, band: Span[int], columns: int, row: int) -> int:
    for column in range(columns):
        made = slot_for(result, count)
        for line in range(SIDE):
            made[line] = band[column * SIDE + line]
        count = keep(result, count, column, row)
    return count
