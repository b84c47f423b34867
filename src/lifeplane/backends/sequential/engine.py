"""One cell at a time, each seeing the changes before it.

A board has a byte a cell, inside ghosts as deep as the rule sees. A cell near the edge heads a
chain of the ghosts that show it, and they change with it.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.job import Job
from lifeplane.backends.protocol import Backend, Counts, size_for_small_boards
from lifeplane.backends.randomness import CERTAIN, below, coins, draw
from lifeplane.backends.schedule import RANDOM, SHUFFLE, Schedule, stream_of
from lifeplane.backends.seams import ghosts_of
from lifeplane.backends.sequential.code import OVERREACH, next_state_code
from lifeplane.errors import LimitError
from lifeplane.jit import (
    I32,
    I64,
    U8,
    Span,
    address_of,
    call,
    compiled,
    inlined,
    kernel,
    prepare,
    shift_right,
    trailing_zeros,
)
from lifeplane.rules import Circuits, Rule, StateTable, WeightedSum
from lifeplane.runtime.slices import SliceSizer

MAX_CELLS = 10**9

_BYTES_A_CELL = 18
_NO_GHOST = -1


class CellLayout(NamedTuple):
    places: Span[I32]  # Of the cells, in reading order.
    next_ghost: Span[I32]  # For each place, the next ghost in its chain.
    width: int
    pitch: int
    next_state: int
    table: int


@inlined
def _set(layout: CellLayout, board: Span[U8], place: int, state: int) -> int:
    """Change a cell and its ghosts, and return the change in the population."""
    growth = min(state, 1) - min(board[place], 1)
    while place != _NO_GHOST:
        board[place] = state
        place = layout.next_ghost[place]
    return growth


@compiled
def _update(
    layout: CellLayout,
    board: Span[U8],
    waiting: Span[I32],
    order: int,
    chance: int,
    key: int,
    start: int,
    stop: int,
) -> int:
    """Do some of one generation's updates, and return the change in the population."""
    cells, growth = len(layout.places), 0
    if order == SHUFFLE and start == 0:
        for turn in range(cells):
            waiting[turn] = layout.places[turn]
    for turn in range(start, stop):
        if order == SHUFFLE:  # Fisher and Yates's shuffle, a draw at a time.
            pick = turn + below(draw(key, 2 * turn), cells - turn)
            place = waiting[pick]
            waiting[pick] = waiting[turn]
        elif order == RANDOM:
            place = layout.places[below(draw(key, 2 * turn), cells)]
        else:
            place = layout.places[turn]
        if chance < CERTAIN and shift_right(draw(key, 2 * turn + 1), 2) >= chance:
            continue
        state = call(layout.next_state, address_of(board, place), layout.pitch, layout.table)
        growth += _set(layout, board, place, state)
    return growth


@compiled
def _add_noise(layout: CellLayout, board: Span[U8], key: int, chance: int) -> int:
    """Flip the cells that `flip_coins` would pick, and return the change in the population."""
    words, growth = (layout.width + 63) >> 6, 0
    for index in range(len(layout.places) // layout.width * words):
        y, word = divmod(index, words)
        flips = coins(key, index, chance, ~(-1 << (layout.width - 64 * word)))
        while flips:
            place = layout.places[y * layout.width + 64 * word + trailing_zeros(flips)]
            growth += _set(layout, board, place, 1 - board[place])
            flips ^= flips & -flips
    return growth


@kernel
def _advance(
    boards: Span[U8],
    waiting: Span[I32],
    populations: Span[I64],
    layout: CellLayout,
    schedule: Schedule,
    start: int,
    stop: int,
    counts: Span[I64],
) -> None:
    """Do updates `start` to `stop`, counted from the start of the schedule's generation."""
    cells, size = len(layout.places), len(boards) // len(populations)
    own_waiting, finished = len(waiting) // len(populations), stop // cells
    for number in range(len(populations)):
        board, queue = boards[number * size :], waiting[number * own_waiting :]
        chance, noise = schedule.chances[number], schedule.noises[number]
        for generation in range((stop + cells - 1) // cells):
            key, passed = stream_of(schedule, schedule.key, number, generation), generation * cells
            first, last = max(start - passed, 0), min(stop - passed, cells)
            growth = _update(layout, board, queue, schedule.order, chance, key, first, last)
            populations[number] += growth
            if generation < finished:
                if noise:
                    key = stream_of(schedule, schedule.noise_key, number, generation)
                    populations[number] += _add_noise(layout, board, key, noise)
                counts[number * finished + generation] = populations[number]


def _sources(rule: Rule) -> NDArray[np.int32]:
    """The padded board, with the place of the cell that each position shows, or `_NO_GHOST`."""
    board, reach = rule.topology, rule.reach
    shape = (board.height + 2 * reach, board.width + 2 * reach)
    places = np.arange(shape[0] * shape[1], dtype=np.int32).reshape(shape)
    inner = places[reach:-reach, reach:-reach]
    if board.is_plain_torus:
        return np.pad(inner, reach, "wrap")
    sources = np.pad(inner, reach, constant_values=_NO_GHOST)
    x, y, source_x, source_y = ghosts_of(board).T + reach
    sources[y, x] = places[source_y, source_x]
    return sources


def _chains(sources: NDArray[np.int32], ghosts: NDArray[np.intp]) -> NDArray[np.int32]:
    ghosts = ghosts[np.argsort(sources[ghosts])]
    shown = sources[ghosts]
    heads_a_chain = np.diff(shown, prepend=_NO_GHOST) != 0
    next_ghost = np.full_like(sources, _NO_GHOST)
    next_ghost[np.where(heads_a_chain, shown, np.roll(ghosts, 1))] = ghosts
    return next_ghost


class Sequential(Backend):
    """A slice may end inside a generation, so a job that is stopped can't be read."""

    name, family = "sequential", "dense"
    takes_boards = True
    transitions = (Circuits, StateTable, WeightedSum)
    updates = ("sweep", "shuffle", "random")
    records = True

    @classmethod
    def bytes_needed(cls, job: Job) -> int:
        return _BYTES_A_CELL * len(job.boards) * job.boards.area

    @classmethod
    def group_size(cls, job: Job) -> int:
        return size_for_small_boards(job)

    def load(self, job: Job) -> None:
        assert job.schedule
        rule, reach = self.rule, self.rule.reach
        boards, height, width = job.boards.shape
        if (height + 2 * reach) * (width + 2 * reach) > MAX_CELLS:
            raise LimitError(f"updating a cell at a time is limited to {MAX_CELLS:,} cells a board")
        states = job.boards.states()
        sources = _sources(rule)
        inner = np.s_[..., reach:-reach, reach:-reach]
        is_ghost = sources != _NO_GHOST
        is_ghost[inner] = False
        ghosts = np.flatnonzero(is_ghost)

        self._boards = np.zeros((boards, sources.size + OVERREACH), np.uint8)
        self._states = self._boards[:, : sources.size].reshape(boards, *sources.shape)[inner]
        self._states[...] = states
        self._boards[:, ghosts] = self._boards[:, sources.ravel()[ghosts]]
        self._populations = np.count_nonzero(states, axis=(1, 2)).astype(np.int64)
        next_state, self._table = next_state_code(rule)
        self._layout = CellLayout(
            sources[inner].flatten(),
            _chains(sources.ravel(), ghosts),
            width,
            sources.shape[1],
            next_state.address,
            self._table.ctypes.data,
        )
        self._schedule = job.schedule
        self._waiting = np.empty(
            (boards, height * width * (job.schedule.order == SHUFFLE)), np.int32
        )
        self._turn = 0  # The updates that are done, of the present generation.
        self._sizer = SliceSizer(max(1, 2**20 // (boards * reach * reach)))
        prepare(_advance)

    def run(self, generations: int, counts: Counts | None = None) -> int:
        cells, start = len(self._layout.places), self._turn
        stop = min(start + self._sizer.start(), generations * cells)
        done, self._turn = divmod(stop, cells)
        made = np.empty((len(self._boards), done), np.int64)
        state = self._boards, self._waiting, self._populations
        _advance(*state, self._layout, self._schedule, start, stop, made)
        self._sizer.finish(stop - start)
        self._schedule = self._schedule.later(done)
        if counts is not None:
            counts[:, :done] = made
        return done

    def write(self, out: NDArray[Any]) -> None:
        out[...] = self._states
