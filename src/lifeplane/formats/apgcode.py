"""apgcodes, Catagolue's names for objects, such as `xq4_153` for the glider.

After the prefix, the cells come in strips five rows high. Each of `0-9a-v` is one column with
its low bit on top, `w`, `x` and `y?` are runs of blank columns, and `z` starts the next strip.
"""

from __future__ import annotations

import re

import numpy as np

from lifeplane.errors import InputError, LimitError
from lifeplane.formats.detect import APGCODE, APGCODE_LINE
from lifeplane.formats.notes import Notes
from lifeplane.formats.position import choose_rule, make_value
from lifeplane.formats.source import Source
from lifeplane.storage import Blocks
from lifeplane.storage.value import PatternValue

MAX_LENGTH = 1_000_000

_DIGITS = "0123456789abcdefghijklmnopqrstuvwxyz"
_STRIP_HEIGHT = 5
_MAY_WRAP = 40  # Characters. A word under a shorter code is a title.
_GAP_LETTERS = ["", "0", "w", "x", *("y" + digit for digit in _DIGITS)]
_GAP_WIDTHS = {letters: width for width, letters in enumerate(_GAP_LETTERS)}


def read(source: Source, start: int) -> PatternValue:
    """One code, bare or as in Catagolue's addresses, where the rule follows it."""
    lines = source.lines(start)
    codes = [(at, found) for at, line in lines if (found := re.fullmatch(APGCODE_LINE, line))]
    if len(codes) > 1:
        raise source.error("a second apgcode starts here; a file can hold only one", codes[1][0])
    code, stated = codes[0][1].groups()
    rest = re.compile(r"\n[ \t]*+([a-z\d]++)\s*?(?!.)").match(source.text, source.line_end(start))
    if rest and (len(code) >= _MAY_WRAP or not rest[1].isalpha()):
        raise source.error("this may be the end of the apgcode; keep it on one line", rest.start(1))
    notes = Notes(rule=(stated or "").rstrip("/"), rule_at=start)
    notes.find_rule(source, start)
    with source.blame(start if "\n" in source.text else None):
        cells = decode(code)
    return make_value(source, notes, choose_rule(source, notes), cells, "apgcode")


def decode(code: str) -> Blocks:
    """The cells of an `xs`, `xp` or `xq` code, with its first column and row at (0, 0)."""
    if len(code) > MAX_LENGTH:
        raise LimitError(f"this apgcode is longer than the limit of {MAX_LENGTH:,} characters")
    if not re.fullmatch(APGCODE, code):
        raise InputError(f"{code[:40]!r} is not an apgcode")
    prefix, _, body = code.lower().partition("_")
    if not prefix.startswith("x"):
        kind = "an ov" if prefix == "ov" else f"a {prefix[:2]}"
        raise InputError(f"{kind} apgcode does not encode cells; only xs, xp and xq codes do")
    if "_" in body:
        raise InputError("this apgcode has several layers; only two-state apgcodes can be read")
    if not body:
        raise InputError("this apgcode has no cells after its prefix")

    cells = _cells_of(body)
    if prefix.startswith("xs") and prefix[2:] != str(len(cells)):
        raise InputError(
            f"this apgcode's prefix promises {prefix[2:22]} cells, but it holds {len(cells)}"
        )
    return Blocks.from_coordinates(np.array(cells, np.int64).reshape(-1, 2))


def _cells_of(body: str) -> list[tuple[int, int]]:
    cells: list[tuple[int, int]] = []
    x = top = 0
    for token in re.findall("y?.", body):
        if token in _GAP_WIDTHS:
            x += _GAP_WIDTHS[token]
        elif token == "z":
            x, top = 0, top + _STRIP_HEIGHT
        elif token == "y":
            raise InputError("this apgcode is cut off: its last 'y' needs a character after it")
        else:
            column = _DIGITS.index(token)
            cells += [(x, top + row) for row in range(_STRIP_HEIGHT) if (column >> row) & 1]
            x += 1
    return cells
