"""Rewriting a caller's array through a few line buffers.

Rows are packed as they are read and go down a pipeline. Each stage holds the last three rows of
one generation and makes a row of the next; the last stage's rows are written back, over rows that
have been read already. So one trip through the array does `depth` generations. On a torus the trip
starts `depth` rows above the top and ends as far below the bottom, on saved copies of the top rows.
"""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.job import Job
from lifeplane.backends.programs import program_for
from lifeplane.backends.protocol import UNSUITED, Backend, Cost, Counts
from lifeplane.backends.row_code import SLACK, pack_row, step_row, unpack_row
from lifeplane.jit import I64, U64, Span, address_of, call, compiled, kernel, prepare, vector_lanes
from lifeplane.rules import Circuits
from lifeplane.runtime.slices import SliceSizer

# A stage costs four lines of a bit a cell, so this many cost as much as eight rows of bytes.
_MAX_STAGES = 15
_MAX_TRIP_CELLS = 4 * 10**9  # Times the stages. A longer trip would keep Ctrl-C waiting.
# Going along columns is far quicker if they are what lies together, and needs no more than a few
# times the memory unless the board is taller than this many widths.
_MAX_TALLNESS = 8
_LARGE_CELLS, _FEW_GENERATIONS = 2**23, 4


class View(NamedTuple):
    """The caller's array. Strides count bytes, and may be negative."""

    address: int
    length: int
    height: int
    width: int
    board_stride: int
    row_stride: int
    item_stride: int
    wraps: int


class Lines(NamedTuple):
    """Four lines a stage: three that take turns, and one saved top row."""

    words: Span[U64]
    planes: int
    plane_words: int
    pack: int
    step: int
    unpack: int
    parameters: Span[I64]


@compiled
def _line(lines: Lines, stage: int, slot: int) -> Span[U64]:
    """A line's planes. Each starts with the word that holds its left ghost."""
    size = lines.planes * lines.plane_words
    start = (4 * stage + slot) * size
    return lines.words[start : start + size]


@compiled
def _set_ghosts(boards: View, lines: Lines, line: Span[U64]) -> None:
    last, ghost = boards.width + 63, boards.width + 64
    for plane in range(lines.planes):
        words = line[plane * lines.plane_words :]
        words[0] = (words[last >> 6] >> (last & 63) & boards.wraps) << 63
        others = words[ghost >> 6] & ~(1 << (ghost & 63))
        words[ghost >> 6] = others | (words[1] & boards.wraps) << (ghost & 63)


@compiled
def _transfer(boards: View, lines: Lines, routine: int, row: int, line: Span[U64]) -> None:
    first = address_of(line, 1)
    call(routine, row, boards.item_stride, boards.width, first, 8 * lines.plane_words)


@compiled
def _rewrite_board(boards: View, lines: Lines, top: int, depth: int) -> None:
    height = boards.height
    for y in range(depth * boards.wraps):
        _transfer(
            boards, lines, lines.pack, top + y % height * boards.row_stride, _line(lines, y, 3)
        )
    for newest in range(-depth, height + depth):
        # Stage s makes row newest - s, once the stage before it has the three rows around that.
        for stage in range(min(depth, (newest + depth) >> 1) + 1):
            y = newest - stage
            line = _line(lines, stage, y % 3)
            if not (boards.wraps or 0 <= y < height):
                for word in range(len(line)):
                    line[word] = 0
            elif stage:
                call(
                    lines.step,
                    address_of(_line(lines, stage - 1, (y - 1) % 3), 1),
                    address_of(_line(lines, stage - 1, y % 3), 1),
                    address_of(_line(lines, stage - 1, (y + 1) % 3), 1),
                    address_of(line, 1),
                    (boards.width + 63) >> 6,
                    8 * lines.plane_words,
                    address_of(lines.parameters, 0),
                )
            elif y < height:
                _transfer(boards, lines, lines.pack, top + y % height * boards.row_stride, line)
            else:
                saved = _line(lines, y - height, 3)
                for word in range(len(line)):
                    line[word] = saved[word]
            _set_ghosts(boards, lines, line)
            if stage == depth:
                _transfer(boards, lines, lines.unpack, top + y * boards.row_stride, line)


@kernel
def _rewrite(boards: View, lines: Lines, depth: int, generations: int) -> None:
    for board in range(boards.length):
        top = boards.address + board * boards.board_stride
        for trip in range((generations + depth - 1) // depth):
            _rewrite_board(boards, lines, top, min(depth, generations - trip * depth))


def can_work_in(array: NDArray[Any]) -> bool:
    return array.dtype.kind in "biu" and array.dtype.isnative


class LineBuffers(Backend):
    """It works in the array that the result goes to, which may be the caller's own."""

    name = "line-buffers"
    takes_boards = True
    transitions = (Circuits,)

    @classmethod
    def takes(cls, job: Job) -> bool:
        return super().takes(job) and not job.rule.topology.is_twisted

    @classmethod
    def bytes_needed(cls, job: Job) -> int:
        count, height, width = job.boards.shape
        has_room = job.boards.out is not None and can_work_in(job.boards.out)
        return (_MAX_STAGES + 1) * max(width, height) // 2 + (
            0 if has_room else count * height * width
        )

    @classmethod
    def cost(cls, job: Job, active_blocks: float) -> Cost:
        """A generation takes longer than elsewhere, but a large board stays in cache."""
        out, is_brief = job.boards.out, 0 < job.generations <= _FEW_GENERATIONS
        suits = out is not None and can_work_in(out) and job.boards.area >= _LARGE_CELLS
        return Cost(0.0, spared=math.inf) if suits and is_brief else UNSUITED

    def load(self, job: Job) -> None:
        states, array = job.boards.states(), job.boards.out
        if array is None or not can_work_in(array):
            array = np.empty(states.shape, np.uint8)
        if array is not states:
            array[...] = states
        self._array = array
        _, height, width = array.shape
        between, down, across = array.strides
        transposed = abs(down) < abs(across) and height <= _MAX_TALLNESS * width
        if transposed:
            height, width = width, height
            down, across = across, down
        wraps = int(self.rule.topology.kind == "T")
        address = array.ctypes.data
        self._view = View(address, len(array), height, width, between, down, across, wraps)

        program = program_for(job)
        planes, plane_words = program.circuit.planes, 1 + -(-width // 64) + SLACK
        most_stages = min(_MAX_STAGES // planes, height // 4, _MAX_TRIP_CELLS // array.size)
        self._depth = max(1, min(most_stages, job.generations))
        self._lines = Lines(
            np.zeros(4 * (self._depth + 1) * planes * plane_words, np.uint64),
            planes,
            plane_words,
            pack_row(array.itemsize, planes).address,
            step_row(program.circuit, transposed).address,
            unpack_row(array.itemsize, planes).address,
            program.vectors(vector_lanes()),
        )
        self._sizer = SliceSizer(1)  # In trips.
        prepare(_rewrite)

    def run(self, generations: int, counts: Counts | None = None) -> int:
        done = min(generations, self._sizer.start() * self._depth)
        _rewrite(self._view, self._lines, self._depth, done)
        self._sizer.finish(done // self._depth)
        return done

    def write(self, out: NDArray[Any]) -> None:
        if not np.may_share_memory(out, self._array):
            out[...] = self._array
