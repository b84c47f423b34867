"""Run-length text to blocks, compiled. RLE, MCell and plaintext differ only in their alphabet.

A chunk of text is first scanned into runs, and the runs are then painted, a plane at a time.
Neither loop branches on what a cell holds, since in a soup that can't be predicted.
"""

from __future__ import annotations

import re
import string
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.errors import InputError, LimitError
from lifeplane.formats.limits import MAX_SIDE
from lifeplane.formats.placing import state_fault
from lifeplane.formats.source import Source
from lifeplane.jit import I32, I64, U8, U32, Record, Span, compiled, kernel
from lifeplane.rules import Rule
from lifeplane.storage import Blocks

MAX_RUN = 10**15
MAX_BLOCKS = 1 << 23
"""Blocks of 32x32 cells, counted once for each bit of a state: 1 GiB."""

# What a character means. Below ROW_END it is a state; DIGIT and PREFIX have a value added.
ROW_END = 256
DIGIT = 512
SPACE = 1024
PREFIX = 2048
INVALID = 4096

TAG_BITS = 9  # A run is its length, above its state or ROW_END.
STATES_A_PREFIX = 24

_CHUNK = 1 << 18
_FIRST_CAPITAL = ord("A")
_FULL_ROW = 0xFFFFFFFF


class Alphabet(NamedTuple):
    """The characters of a format's cells."""

    states: Mapping[str, int]
    row_end: str = "$"
    prefixes: str = ""
    counted: bool = True

    @classmethod
    def with_capitals(cls, states: Mapping[str, int], prefixes: str) -> Alphabet:
        """States 1 to 24 are A to X, and each prefix in turn adds 24 more."""
        capitals = zip(string.ascii_uppercase, range(1, STATES_A_PREFIX + 1), strict=False)
        return cls({**dict(capitals), **states}, prefixes=prefixes)

    def meanings(self, states: int) -> NDArray[np.int32]:
        table = np.full(256, INVALID, np.int32)
        table[list(string.whitespace.encode())] = SPACE
        if self.counted:
            table[list(string.digits.encode())] = DIGIT + np.arange(10)
        for number, prefix in enumerate(self.prefixes, 1):
            table[ord(prefix)] = PREFIX + number * STATES_A_PREFIX
        for letter, state in self.states.items():
            table[ord(letter)] = state if state < states else INVALID
        table[ord(self.row_end)] = ROW_END
        return table


@kernel
def scan_runs(text: Span[U8], meanings: Span[I32], states: int, runs: Span[I64]) -> int:
    """Return how many runs the text holds, or ~index for a fault at that character."""
    found, count, length = 0, 0, 1
    index = 0
    while index < len(text):
        meaning = meanings[text[index]]
        if meaning < SPACE:
            is_digit = meaning >> TAG_BITS
            runs[found] = length << TAG_BITS | meaning  # A digit's is overwritten by the next.
            found += 1 - is_digit
            count = (10 * count + (meaning & 15)) & -is_digit
            if count > MAX_RUN or (length | is_digit) == 0:
                return ~index
            length = count + 1 - is_digit
        elif meaning == INVALID:
            return ~index
        elif meaning != SPACE:
            letter = index + 1
            while letter < len(text) and meanings[text[letter]] == SPACE:
                letter += 1
            rank = text[letter] - _FIRST_CAPITAL if letter < len(text) else -1
            state = meaning - PREFIX + rank + 1
            if not 0 <= rank < STATES_A_PREFIX or state >= states or length == 0:
                return ~index
            runs[found] = length << TAG_BITS | state
            found, count, length, index = found + 1, 0, 1, letter
        index += 1
    return found if count == 0 and length == 1 else ~len(text)


class Brush(Record):
    """Where the next run starts, the longest row so far, and the blocks asked for so far."""

    x: I64
    y: I64
    width: I64
    blocks: I64


class Slot(Record):
    """The latest block in a column. `band` is one more than its row of blocks, so 0 is unused."""

    column: I64
    band: I64
    block: I64


class Canvas(NamedTuple):
    """Blocks past the room in `keys` are counted but not painted.

    Columns that share a slot start the same block twice; `Blocks.assemble` merges those.
    """

    keys: Span[I64]
    bits: Span[U32]
    slots: Span[Slot]
    planes: int


@compiled
def _paint_word(canvas: Canvas, brush: Brush, x: int, y: int, plane: int, word: int) -> None:
    if word == 0:
        return
    column, band = x >> 5, (y >> 5) + 1
    slot = canvas.slots[column & (len(canvas.slots) - 1)]
    if slot.column != column or slot.band != band:
        slot.column, slot.band, slot.block = column, band, brush.blocks
        brush.blocks += 1
    block = slot.block
    if 2 * block < len(canvas.keys):
        canvas.keys[2 * block], canvas.keys[2 * block + 1] = column, band - 1
        canvas.bits[(block * canvas.planes + plane) * 32 + (y & 31)] |= word


@kernel
def paint_runs(runs: Span[I64], plane: int, canvas: Canvas, brushes: Span[Brush]) -> None:
    """Paint one bit of each run's state. Stops early once past MAX_SIDE or MAX_BLOCKS."""
    brush = brushes[0]
    x, y, word = brush.x, brush.y, 0
    for index in range(len(runs)):
        run = runs[index]
        length, bit, column = run >> TAG_BITS, run >> plane & 1, x & 31
        if column + length + (run & ROW_END) < 32:
            word |= ((bit << length) - bit) << column
            x += length
            continue
        if run & ROW_END:
            _paint_word(canvas, brush, x, y, plane, word)
            brush.width = max(brush.width, x)
            x, y, word = 0, y + length, 0
        else:
            end = x + length
            _paint_word(canvas, brush, x, y, plane, word | (-bit << column) & _FULL_ROW)
            x = (x | 31) + 1
            while bit and x + 32 <= end and brush.blocks <= MAX_BLOCKS:
                _paint_word(canvas, brush, x, y, plane, _FULL_ROW)
                x += 32
            x, word = end, (bit << (end & 31)) - bit
        if max(x, y) > MAX_SIDE or brush.blocks > MAX_BLOCKS:
            break
    _paint_word(canvas, brush, x, y, plane, word)
    brush.x, brush.y, brush.width = x, y, max(brush.width, x)


class _Painting:
    """A canvas that grows as runs are added."""

    def __init__(self, planes: int, characters: int) -> None:
        self.keys = np.zeros((0, 2), np.int64)
        self.bits = np.zeros((0, planes, 32), np.uint32)
        self.slots = Slot.zeros(1 << min(16, 6 + characters.bit_length()))
        self.brush = Brush.zeros(1)
        self._make_room(characters // 512 + 16)  # Enough for a soup.

    def add(self, runs: NDArray[np.int64]) -> None:
        planes, before = self.bits.shape[1], self.brush.copy()
        for plane in range(planes):
            self.brush[["x", "y"]] = before[["x", "y"]]
            paint_runs(runs, plane, Canvas(self.keys, self.bits, self.slots, planes), self.brush)
            x, y, _, needed = self.brush.item()
            if max(x, y) > MAX_SIDE:
                raise LimitError(f"a side of an RLE pattern is limited to {MAX_SIDE:,} cells")
            if needed * planes > MAX_BLOCKS:
                raise LimitError(
                    f"the cells of a file are limited to {MAX_BLOCKS // planes:,} occupied "
                    "squares of 32x32; a macrocell file can hold more"
                )
        if needed > len(self.keys):
            # Forget the blocks that this attempt started, and go over the runs again.
            kept = int(before["blocks"][0])
            self.slots["band"][self.slots["block"] >= kept] = 0
            self.bits[kept:] = 0
            self.brush = before
            self._make_room(min(2 * needed, MAX_BLOCKS + 1))
            self.add(runs)

    def _make_room(self, blocks: int) -> None:
        keys = np.zeros((blocks, 2), np.int64)
        bits = np.zeros((blocks, *self.bits.shape[1:]), np.uint32)
        keys[: len(self.keys)], bits[: len(self.bits)] = self.keys, self.bits
        self.keys, self.bits = keys, bits


def read_runs(
    source: Source, start: int, stop: int, alphabet: Alphabet, rule: Rule
) -> tuple[Blocks, tuple[int, int]]:
    """The cells in `source.text[start:stop]`, from (0, 0), and the width and height drawn."""
    meanings = alphabet.meanings(rule.states)
    run_end = re.compile(f"[{re.escape(''.join(alphabet.states) + alphabet.row_end)}]")
    painting = _Painting(rule.planes, stop - start)
    runs = np.empty(min(stop - start, _CHUNK) + 2, np.int64)
    while start < stop:
        source.reached(start)
        boundary = run_end.search(source.text, min(start + _CHUNK, stop), stop)
        end = boundary.end() if boundary else stop
        text = np.frombuffer(source.text[start:end].encode("ascii", "replace"), np.uint8)
        found = scan_runs(text, meanings, rule.states, runs)
        if found < 0:
            raise _fault(source, start + ~found, stop, alphabet, rule)
        try:
            painting.add(runs[:found])
        except LimitError as error:
            raise source.error(str(error), start, LimitError) from None
        start = end
    x, y, width, blocks = painting.brush.item()
    cells = Blocks.assemble(painting.keys[:blocks], painting.bits[:blocks])
    return cells, (width, y + (x > 0))


def _fault(source: Source, at: int, stop: int, alphabet: Alphabet, rule: Rule) -> InputError:
    """Work out why the scan stopped where it did."""
    if at == stop:
        at = len(source.text[:stop].rstrip())
        return source.error("the last run count has no cell after it; is the file cut off?", at)
    letter = source.text[at]
    if letter in string.digits and alphabet.counted:
        return source.error(
            f"this run count is too large; the limit is {MAX_RUN:,}", at, LimitError
        )
    state = 0 if letter == alphabet.row_end else alphabet.states.get(letter)
    capital = source.text[at + 1 : min(stop, at + 1000)].lstrip()[:1]
    if letter in alphabet.prefixes and "A" <= capital <= "X":
        state = (alphabet.prefixes.index(letter) + 1) * STATES_A_PREFIX + alphabet.states[capital]
        letter += capital
    if state is None:
        return source.error(f"{letter!r} is not a cell, a run count or the end of a row", at)
    if state >= rule.states:
        return source.error(f"{letter!r} can't be here: {state_fault(state, rule)}", at)
    return source.error(f"the run count before {letter!r} is 0; it must be 1 or more", at)
