"""Boards with 64 cells to a word: the quickest to pack, and able to take alpha and noise.

A plane is one long run of `row_code`'s rows, each after a word that holds its left ghost and
perhaps the right ghost of the row above. So one call proposes the next state of a whole board.
Under alpha, coins are flipped only for the words in which something would change.
"""

from __future__ import annotations

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane import jit
from lifeplane.backends.cycles import may_repeat
from lifeplane.backends.job import Job
from lifeplane.backends.programs import program_for
from lifeplane.backends.protocol import (
    UNSUITED,
    Backend,
    Cost,
    Counts,
    Shortcut,
    size_for_small_boards,
)
from lifeplane.backends.randomness import coins
from lifeplane.backends.row_code import SLACK, pack_row, step_row, unpack_row
from lifeplane.backends.schedule import DETERMINISTIC, Schedule, stream_of
from lifeplane.backends.seams import ghosts_of
from lifeplane.jit import (
    I64,
    U8,
    U64,
    Span,
    address_of,
    call,
    compiled,
    inlined,
    kernel,
    popcount,
    prepare,
    shift_right,
)
from lifeplane.rules import Circuits, Topology
from lifeplane.rules.parametric import Program
from lifeplane.runtime.slices import SliceSizer

_NOTHING = np.zeros(0, np.int64)
_SPARED_SECONDS = 1e-4  # The other layouts take at least this long to set up.


class RowLayout(NamedTuple):
    width: int
    height: int
    planes: int
    words: int  # In a row, without the one before it.
    plane_words: int
    is_plain_torus: int
    joins: Span[I64]  # On other boards, pairs of bit numbers: a ghost, and the cell that it shows.
    parameters: Span[I64]
    step: int
    pack: int
    unpack: int


def _layout_for(board: Topology, program: Program) -> RowLayout:
    words, planes = -(-board.width // 64), program.circuit.planes
    return RowLayout(
        board.width,
        board.height,
        planes,
        words,
        (board.height + 2) * (words + 1) + SLACK,
        board.is_plain_torus,
        _joins(board) if board.is_twisted else _NOTHING,
        program.vectors(jit.vector_lanes()),
        step_row(program.circuit, False).address,
        pack_row(1, planes).address,
        unpack_row(1, planes).address,
    )


@lru_cache(maxsize=16)
def _joins(board: Topology) -> NDArray[np.int64]:
    x, y = ghosts_of(board).reshape(-1, 2).T
    joins: NDArray[np.int64] = 64 * (-(-board.width // 64) + 1) * (y + 1) + 64 + x
    return joins


@inlined
def _row(layout: RowLayout, y: int) -> int:
    """The number of a row's first word."""
    return (y + 1) * (layout.words + 1) + 1


@inlined
def _on_board(layout: RowLayout, word: int) -> int:
    return ~(-1 << (layout.width - 64 * word))


@inlined
def _convert_flat(layout: RowLayout, routine: int, cells: Span[U8], flat: Span[U64]) -> None:
    """Whole words are quicker, so this runs on into the next board, whose turn comes later."""
    count = min((layout.width * layout.height + 63) & -64, len(cells))
    call(routine, address_of(cells, 0), 1, count, address_of(flat, 0), 8 * layout.plane_words)


@compiled
def _pack(layout: RowLayout, cells: Span[U8], board: Span[U64], flat: Span[U64]) -> None:
    """Cells go through `flat`, which has no gaps, so that narrow rows still fill whole vectors."""
    _convert_flat(layout, layout.pack, cells, flat)
    for start in range(0, len(flat), layout.plane_words):
        for y in range(layout.height):
            at, shift = divmod(y * layout.width, 64)
            source, row = flat[start + at :], board[start + _row(layout, y) :]
            for word in range(layout.words):
                row[word] = shift_right(source[word], shift) | source[word + 1] << (64 - shift)
            row[layout.words - 1] &= _on_board(layout, layout.words - 1)


@compiled
def _unpack(layout: RowLayout, cells: Span[U8], board: Span[U64], flat: Span[U64]) -> None:
    for start in range(0, len(flat), layout.plane_words):
        for y in range(layout.height):
            at, shift = divmod(y * layout.width, 64)
            target, row = flat[start + at :], board[start + _row(layout, y) :]
            carried = target[0] & ~(-1 << shift)
            for word in range(layout.words):
                target[word] = carried | row[word] << shift
                carried = shift_right(shift_right(row[word], 1), 63 - shift)
            target[layout.words] = carried
    _convert_flat(layout, layout.unpack, cells, flat)


@inlined
def _copy_bit(words: Span[U64], ghost: int, source: int) -> None:
    wrong = (words[source >> 6] >> (source & 63)) ^ (words[ghost >> 6] >> (ghost & 63))
    words[ghost >> 6] ^= (wrong & 1) << (ghost & 63)


@compiled
def _wrap(layout: RowLayout, words: Span[U64]) -> None:
    """Fill the ghosts of a plain torus: the rows above and below, and then each row's ends."""
    for word in range(layout.words):
        words[_row(layout, -1) + word] = words[_row(layout, layout.height - 1) + word]
        words[_row(layout, layout.height) + word] = words[_row(layout, 0) + word]
    for y in range(-1, layout.height + 1):
        first = 64 * _row(layout, y)
        _copy_bit(words, first - 1, first + layout.width - 1)
        _copy_bit(words, first + layout.width, first)


@compiled
def _propose(layout: RowLayout, board: Span[U64], proposed: Span[U64]) -> None:
    for plane in range(layout.planes):
        words = board[plane * layout.plane_words :]
        if layout.is_plain_torus:
            _wrap(layout, words)
        for join in range(0, len(layout.joins), 2):
            _copy_bit(words, layout.joins[join], layout.joins[join + 1])
    call(
        layout.step,
        address_of(board, _row(layout, -1)),
        address_of(board, _row(layout, 0)),
        address_of(board, _row(layout, 1)),
        address_of(proposed, _row(layout, 0)),
        layout.height * (layout.words + 1),
        8 * layout.plane_words,
        address_of(layout.parameters, 0),
    )


@compiled
def _clear_ghosts(layout: RowLayout, board: Span[U64]) -> None:
    """Make a proposal a board: its ghosts have been computed as if they were cells."""
    last = _on_board(layout, layout.words - 1)
    for plane in range(layout.planes):
        words = board[plane * layout.plane_words :]
        for y in range(1, layout.height + 1):
            words[_row(layout, y) - 2] &= last
            words[_row(layout, y) - 1] = 0
        for word in range(min(layout.words, SLACK)):  # The last vector ran past the board.
            words[_row(layout, layout.height) + word] = 0
        words[_row(layout, layout.height) + layout.words] = 0


@compiled
def _accept(
    layout: RowLayout,
    board: Span[U64],
    proposed: Span[U64],
    schedule: Schedule,
    number: int,
    generation: int,
) -> None:
    """Let each cell take its proposed state by chance, and then flip by chance."""
    chance, noise = schedule.chances[number], schedule.noises[number]
    key = stream_of(schedule, schedule.key, number, generation)
    noise_key = stream_of(schedule, schedule.noise_key, number, generation)
    for y in range(layout.height):
        for word in range(layout.words):
            at, index = _row(layout, y) + word, y * layout.words + word
            changing, on_board = 0, _on_board(layout, word)
            for plane in range(layout.planes):
                place = at + plane * layout.plane_words
                changing |= board[place] ^ proposed[place]
            taken = coins(key, index, chance, changing & on_board)
            for plane in range(layout.planes):
                place = at + plane * layout.plane_words
                board[place] ^= (board[place] ^ proposed[place]) & taken
            board[at] ^= coins(noise_key, index, noise, on_board)


@compiled
def _population(layout: RowLayout, board: Span[U64]) -> int:
    population = 0
    for y in range(layout.height):
        for word in range(layout.words):
            occupied = 0
            for plane in range(layout.planes):
                occupied |= board[_row(layout, y) + word + plane * layout.plane_words]
            population += popcount(occupied & _on_board(layout, word))
    return population


@kernel
def _step_bytes(
    layout: RowLayout,
    states: int,
    source: Span[U8],
    target: Span[U8],
    room: Span[U64],
    generations: int,
) -> int:
    """A whole small job. `room` is three boards of zeros. Returns 0 if a cell is not a state."""
    highest = 0
    for index in range(len(source)):
        highest = max(highest, source[index])
    if highest >= states:
        return 0
    size = layout.planes * layout.plane_words
    board, spare, flat = room[:size], room[size : 2 * size], room[2 * size :]
    for start in range(0, len(source), layout.width * layout.height):
        _pack(layout, source[start:], board, flat)
        for _ in range(generations):
            _propose(layout, board, spare)
            _clear_ghosts(layout, spare)
            board, spare = spare, board
        _unpack(layout, target[start:], board, flat)
    return 1


@kernel
def _convert(
    layout: RowLayout, cells: Span[U8], boards: Span[U64], flat: Span[U64], inward: bool
) -> None:
    area = layout.width * layout.height
    for number in range(len(cells) // area):
        if inward:
            _pack(layout, cells[number * area :], boards[number * len(flat) :], flat)
        else:
            _unpack(layout, cells[number * area :], boards[number * len(flat) :], flat)


@kernel
def _advance(
    layout: RowLayout,
    boards: Span[U64],
    spare: Span[U64],
    schedule: Schedule,
    generations: int,
    counts: Span[I64],
) -> None:
    size = len(spare)
    by_chance = len(schedule.chances) > 0
    for number in range(len(boards) // size):
        home = boards[number * size : (number + 1) * size]
        board, proposed = home, spare
        for generation in range(generations):
            _propose(layout, board, proposed)
            if by_chance:
                _accept(layout, board, proposed, schedule, number, generation)
            else:
                _clear_ghosts(layout, proposed)
                board, proposed = proposed, board
            if len(counts):
                counts[number * generations + generation] = _population(layout, board)
        if generations & 1 and not by_chance:
            for word in range(size):
                home[word] = spare[word]


class BitRows(Backend):
    name, family = "bit-rows", "dense"
    takes_boards = True
    transitions = (Circuits,)
    updates = (None, "synchronous")
    records = True

    @classmethod
    def bytes_needed(cls, job: Job) -> int:
        """The words, and a byte a cell on the way in or out."""
        count, height, width = job.boards.shape
        return (count + 2) * job.rule.planes * height * (width // 8 + 16) + count * height * width

    @classmethod
    def cost(cls, job: Job, active_blocks: float) -> Cost:
        count, height, width = job.boards.shape
        program = program_for(job)
        if count > 1 and may_repeat(job):  # A whole group would hardly ever repeat at once.
            return UNSUITED
        planes, words = program.circuit.planes, height * (width // 64 + 2)
        converting = planes * (40 + 6 * height + height * width / 8)
        stepping = words * len(program.circuit.steps) / 24 + 4 * planes * height + 30
        nanosecond = 1e-9 * count / min(job.threads, count)
        return Cost(stepping * nanosecond, converting * nanosecond, _SPARED_SECONDS)

    @classmethod
    def group_size(cls, job: Job) -> int:
        return size_for_small_boards(job)

    @classmethod
    def shortcut(cls, job: Job, shape: tuple[int, ...]) -> Shortcut:
        layout = _layout_for(job.rule.topology, program_for(job))
        room = 3 * 8 * layout.planes * layout.plane_words
        compiled_step = _step_bytes.bind(layout, job.rule.states)

        def step(source: NDArray[np.uint8], generations: int) -> NDArray[np.uint8] | None:
            source, target = np.ascontiguousarray(source), np.empty(shape, np.uint8)
            return target if compiled_step(source, target, bytearray(room), generations) else None

        return step

    def load(self, job: Job) -> None:
        layout = self._layout = _layout_for(self.rule.topology, program_for(job))
        states = job.boards.states()
        self._schedule = job.schedule or DETERMINISTIC
        self._words = np.zeros((len(states), layout.planes * layout.plane_words), np.uint64)
        self._spare = np.zeros(self._words.shape[1], np.uint64)
        self._sizer = SliceSizer(max(1, 2**18 // self._words.size))
        octets = states.view(np.uint8) if states.itemsize == 1 and layout.planes == 1 else states
        self._convert(np.ascontiguousarray(octets, np.uint8), inward=True)
        prepare(_advance)

    def _convert(self, cells: NDArray[np.uint8], *, inward: bool) -> None:
        _convert(self._layout, cells, self._words, np.empty_like(self._spare), inward)

    def run(self, generations: int, counts: Counts | None = None) -> int:
        done = min(generations, self._sizer.start())
        made = _NOTHING if counts is None else np.empty((len(counts), done), np.int64)
        _advance(self._layout, self._words, self._spare, self._schedule, done, made)
        self._sizer.finish(done)
        self._schedule = self._schedule.later(done)
        if counts is not None:
            counts[:, :done] = made
        return done

    def write(self, out: NDArray[Any]) -> None:
        octets = out if out.itemsize == 1 else np.empty(out.shape, np.uint8)
        self._convert(octets.view(np.uint8), inward=False)
        if octets is not out:
            out[...] = octets
