"""One cell at a time, each seeing the changes before it.

A board has a byte a cell, inside ghosts as deep as the rule sees. A cell near the edge heads a
chain of the ghosts that show it, and they change with it.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.arrays.cell_code import OVERREACH, next_state_code
from lifeplane.arrays.protocol import Curves
from lifeplane.arrays.randomness import CERTAIN, below, coins, draw
from lifeplane.arrays.schedule import RANDOM, SHUFFLE, Schedule, stream_of
from lifeplane.backends.seams import ghosts_of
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
    shift_right,
    trailing_zeros,
)
from lifeplane.rules import Rule
from lifeplane.runtime.memory import check_room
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
    schedule: Schedule,
    key: int,
    start: int,
    stop: int,
) -> int:
    """Do some of one generation's updates, and return the change in the population."""
    cells, growth = len(layout.places), 0
    if schedule.order == SHUFFLE and start == 0:
        for turn in range(cells):
            waiting[turn] = layout.places[turn]
    for turn in range(start, stop):
        if schedule.order == SHUFFLE:  # Fisher and Yates's shuffle, a draw at a time.
            pick = turn + below(draw(key, 2 * turn), cells - turn)
            place = waiting[pick]
            waiting[pick] = waiting[turn]
        elif schedule.order == RANDOM:
            place = layout.places[below(draw(key, 2 * turn), cells)]
        else:
            place = layout.places[turn]
        if schedule.chance < CERTAIN and shift_right(draw(key, 2 * turn + 1), 2) >= schedule.chance:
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
        for generation in range((stop + cells - 1) // cells):
            key, passed = stream_of(schedule, schedule.key, number, generation), generation * cells
            first, last = max(start - passed, 0), min(stop - passed, cells)
            populations[number] += _update(layout, board, queue, schedule, key, first, last)
            if generation < finished:
                if schedule.noise:
                    key = stream_of(schedule, schedule.noise_key, number, generation)
                    populations[number] += _add_noise(layout, board, key, schedule.noise)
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


class SequentialBoards:
    def __init__(self, states: NDArray[Any], rule: Rule, schedule: Schedule) -> None:
        boards, height, width = states.shape
        reach = rule.reach
        if (height + 2 * reach) * (width + 2 * reach) > MAX_CELLS:
            raise LimitError(f"updating a cell at a time is limited to {MAX_CELLS:,} cells a board")
        check_room(_BYTES_A_CELL * states.size, "updating a cell at a time")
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
        self._schedule = schedule
        self._sizer = SliceSizer(max(1, 2**20 // (boards * reach * reach)))

    def advance(self, generations: int, curves: Curves | None = None) -> Iterator[int]:
        cells = len(self._layout.places)
        shuffled = self._schedule.order == SHUFFLE
        waiting = np.empty((len(self._boards), cells * shuffled), np.int32)

        def work(start: int, stop: int) -> None:
            done, turn = divmod(start, cells)
            finished = stop // cells - done
            counts = np.empty((len(self._boards), finished), np.int64)
            _advance(
                self._boards,
                waiting,
                self._populations,
                self._layout,
                self._schedule,
                turn,
                turn + stop - start,
                counts,
            )
            self._schedule = self._schedule.later(finished)
            if curves is not None:
                curves[:, done : done + finished] = counts

        return (updates // cells for updates in self._sizer.slices(generations * cells, work))

    def write(self, states: NDArray[Any]) -> None:
        states[...] = self._states
