"""A group of boards held as stacks. `stack_code` has the picture."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane import jit
from lifeplane.arrays.protocol import Curves
from lifeplane.arrays.stack_code import StackLayout, differences, evolve, pack, run_length, unpack
from lifeplane.backends.cycles import STRIDE, WORTH_WATCHING
from lifeplane.backends.seams import ghosts_of
from lifeplane.core.brent import Brent
from lifeplane.rules import Topology
from lifeplane.rules.parametric import Program
from lifeplane.runtime.slices import SliceSizer

_COUNTS_AT_ONCE = 2**17


@cache
def boards_in_a_stack() -> int:
    return 64 * jit.vector_lanes()


@lru_cache(maxsize=4)
def _tables(board: Topology, cell_size: int) -> tuple[NDArray[np.int64], ...]:
    """The places, joins and dead ghosts of `StackLayout`."""
    padded = np.arange((board.width + 2) * (board.height + 2), dtype=np.int64) * cell_size
    offsets = padded.reshape(board.width + 2, board.height + 2).T
    x, y, source_x, source_y = ghosts_of(board).T + 1
    joins = np.stack([offsets[y, x], offsets[source_y, source_x]], axis=1)
    dead = np.ones(offsets.shape, bool)
    dead[1:-1, 1:-1] = dead[y, x] = False
    return offsets[1:-1, 1:-1].flatten(), joins, offsets[dead]


def _sliced(parameters: NDArray[np.uint8], stacks: int) -> NDArray[np.uint8]:
    """For each stack, a vector for each parameter, with a bit for each board."""
    count, rules = parameters.shape
    stacks = stacks if rules > 1 else 1
    bits = np.zeros((count, stacks * boards_in_a_stack()), np.uint8)
    bits[:, : rules if rules > 1 else None] = parameters
    vectors = np.packbits(bits.reshape(count, stacks, boards_in_a_stack()), -1, bitorder="little")
    sliced = jit.aligned_zeros((stacks, count, vectors.shape[-1]), np.uint8)
    sliced[...] = vectors.swapaxes(0, 1)
    return sliced


class Stacks:
    def __init__(self, states: NDArray[Any], board: Topology, program: Program) -> None:
        self._circuit = program.circuit
        self._boards, height, width = states.shape
        self._cells, self._planes = width * height, self._circuit.planes
        stacks, lanes = -(-self._boards // boards_in_a_stack()), jit.vector_lanes()
        shape = (stacks, width + 3, height + 2, self._planes, lanes)
        self._words: NDArray[np.uint64] = jit.aligned_zeros(shape, np.uint64)
        stack_size, self._column_size, cell_size = self._words.strides[:3]
        places, joins, dead_ghosts = self._tables = _tables(board, cell_size)
        # Where all boards share the rule, one stack's parameters serve every stack.
        self._parameters = _sliced(program.parameters, stacks)
        layout = StackLayout(
            boards=self._boards,
            stacks=stacks,
            stack_size=stack_size,
            column_size=self._column_size,
            width=width,
            height=height,
            cells=self._cells,
            places=places.ctypes.data,
            joins=joins.ctypes.data,
            join_count=len(joins),
            dead_ghosts=dead_ghosts.ctypes.data,
            dead_ghost_count=len(dead_ghosts),
            parameters=self._parameters.ctypes.data,
            parameters_size=self._parameters[0].nbytes * (len(self._parameters) > 1),
        )
        self._layout = np.array(layout, np.int64)
        self._phase = 0
        self._sizer = SliceSizer(max(1, 2**24 // self._words.size))
        octets = np.ascontiguousarray(states, np.uint8)
        pack(self._planes, run_length(self._cells))(
            octets, self._start_in(self._words), self._layout
        )

    def _start_in(self, words: NDArray[np.uint64]) -> int:
        """The address of the first stack's first ghost."""
        return words.ctypes.data + (1 - self._phase) * self._column_size

    def write(self, states: NDArray[Any]) -> None:
        octets = states if states.itemsize == 1 else np.empty(states.shape, np.uint8)
        routine = unpack(self._planes, run_length(self._cells))
        routine(octets, self._start_in(self._words), self._layout)
        if octets is not states:
            states[...] = octets

    def advance(self, generations: int, curves: Curves | None = None) -> Iterator[int]:
        if curves is not None:
            return self._sizer.slices(generations, lambda a, b: self._record(curves[:, a:b]))
        if generations >= WORTH_WATCHING:
            return self._skip_cycles(generations)
        return self._step(generations)

    def _step(self, generations: int) -> Iterator[int]:
        return self._sizer.slices(generations, lambda start, stop: self._evolve(stop - start))

    def _evolve(self, generations: int, counts: Curves | None = None) -> None:
        digits = 0 if counts is None else self._cells.bit_length()
        evolve(self._circuit, digits)(
            self._words, self._layout, self._phase, generations, 0 if counts is None else counts
        )
        self._phase = (self._phase + generations) % 2

    def _record(self, curves: Curves) -> None:
        slots = len(self._words) * boards_in_a_stack()
        stride = max(1, _COUNTS_AT_ONCE // slots)
        for start in range(0, curves.shape[1], stride):
            part = curves[:, start : start + stride]
            counts = np.empty((part.shape[1], slots), np.int64)
            self._evolve(len(counts), counts)
            part[:] = counts[:, : self._boards].T

    def _skip_cycles(self, generations: int) -> Iterator[int]:
        """Brent's method for each board, since the period of a whole stack can be vast.

        A board that repeats is due at the next stride that equals the last one, modulo its
        period, and is copied out then. `STRIDE` is even, so every stride ends in the same phase.
        """
        strides, lead = divmod(generations, STRIDE)
        yield from self._step(lead)
        brent = Brent(self._words.copy(), 1)
        finished = self._words.copy()
        in_use = np.arange(len(self._words) * boards_in_a_stack()) < self._boards
        searching = (
            np.packbits(in_use, bitorder="little").view(np.uint64).reshape(len(finished), -1)
        )
        due: dict[int, NDArray[np.uint64]] = {}
        for stride in range(1, strides + 1):
            for done in self._step(STRIDE):
                yield lead + (stride - 1) * STRIDE + done
            brent.age += 1
            if (repeating := searching & ~self._differences(brent.saved)).any():
                searching ^= repeating
                when = stride + (strides - stride) % brent.age
                due[when] = due.get(when, np.uint64(0)) | repeating
            if stride == strides:
                due[stride] = due.get(stride, np.uint64(0)) | searching
            if stride in due:
                finished ^= (finished ^ self._words) & due.pop(stride)[:, None, None, None]
                if not due and not searching.any():
                    break
            if brent.is_due:
                brent.saved[...] = self._words  # In place, to need no third copy.
                brent.save(brent.saved)
        self._words[...] = finished
        yield generations

    def _differences(self, other: NDArray[np.uint64]) -> NDArray[np.uint64]:
        found = np.empty((len(self._words), jit.vector_lanes()), np.uint64)
        starts = self._start_in(self._words), self._start_in(other)
        differences(self._planes)(*starts, self._layout, found)
        return found
