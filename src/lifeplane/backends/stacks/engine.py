"""A group of boards held as stacks. `code` has the picture."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane import jit
from lifeplane.backends.cycles import STRIDE, WORTH_WATCHING
from lifeplane.backends.job import Job
from lifeplane.backends.programs import program_for
from lifeplane.backends.protocol import UNSUITED, Backend, Cost, Counts
from lifeplane.backends.seams import ghosts_of
from lifeplane.backends.stacks.code import (
    StackLayout,
    differences,
    evolve,
    pack,
    run_length,
    unpack,
)
from lifeplane.core.brent import Brent
from lifeplane.rules import Circuits, Topology
from lifeplane.runtime.slices import SliceSizer

_COUNTS_AT_ONCE = 2**17
_MAX_BOARD_CELLS = 2**18  # A stack of larger boards would not stay in any cache.
_GROUPED_CELLS = 2**12  # Counting a whole stack as one board: enough to outweigh Python's share.
_SET_UP_SECONDS = 1e-4
_GATE_SECONDS, _PACKING_SECONDS = 7e-11, 5e-8  # For a cell of a stack.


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


class Stacks(Backend):
    name = "stacks"
    takes_boards = takes_rule_lists = True
    transitions = (Circuits,)
    records = skips_cycles = True

    @classmethod
    def bytes_needed(cls, job: Job) -> int:
        """The stacks, two copies for skipping cycles, and a byte a cell on the way in or out."""
        count, height, width = job.boards.shape
        slots = -(-count // boards_in_a_stack()) * boards_in_a_stack()
        return (
            3 * slots * job.rule.planes * (height + 2) * (width + 3) // 8 + count * height * width
        )

    @classmethod
    def cost(cls, job: Job, active_blocks: float) -> Cost:
        """A stack costs the same however few boards it holds."""
        if job.boards.area > _MAX_BOARD_CELLS:
            return UNSUITED
        gates = len(program_for(job.part(slice(1))).circuit.steps)
        cells = job.boards.area * -(-len(job.boards) // (boards_in_a_stack() * job.threads))
        return Cost(_GATE_SECONDS * gates * cells, _SET_UP_SECONDS + _PACKING_SECONDS * cells)

    @classmethod
    def group_size(cls, job: Job) -> int:
        for_each_thread = len(job.boards) // boards_in_a_stack() // job.threads
        return max(1, min(_GROUPED_CELLS // job.boards.area, for_each_thread)) * boards_in_a_stack()

    def load(self, job: Job) -> None:
        states, board, program = job.boards.states(), self.rule.topology, program_for(job)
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
        self._skipping: Iterator[int] | None = None
        self._share_skipped = 0.0
        self._sizer = SliceSizer(max(1, 2**24 // self._words.size))
        octets = np.ascontiguousarray(states, np.uint8)
        pack(self._planes, run_length(self._cells))(
            octets, self._start_in(self._words), self._layout
        )

    def _start_in(self, words: NDArray[np.uint64]) -> int:
        """The address of the first stack's first ghost."""
        return words.ctypes.data + (1 - self._phase) * self._column_size

    def write(self, out: NDArray[Any]) -> None:
        octets = out if out.itemsize == 1 else np.empty(out.shape, np.uint8)
        routine = unpack(self._planes, run_length(self._cells))
        routine(octets, self._start_in(self._words), self._layout)
        if octets is not out:
            out[...] = octets

    def run(self, generations: int, counts: Counts | None = None) -> int:
        """A run that skips cycles is all or nothing; asking for it again carries on with it."""
        if counts is not None or generations < WORTH_WATCHING:
            return self._step(generations, counts)
        self._skipping = self._skipping or self._skip_cycles(generations)
        if (done := next(self._skipping, None)) is not None:
            self._share_skipped = done / generations
            return 0
        self._skipping, self._share_skipped = None, 0.0
        return generations

    @property
    def unfinished(self) -> float:
        return self._share_skipped

    def _step(self, generations: int, counts: Counts | None = None) -> int:
        done = min(generations, self._sizer.start())
        if counts is None:
            evolve(self._circuit, 0)(self._words, self._layout, self._phase, done, 0)
        else:
            slots = len(self._words) * boards_in_a_stack()
            done = min(done, _COUNTS_AT_ONCE // slots + 1)
            made = np.empty((done, slots), np.int64)
            routine = evolve(self._circuit, self._cells.bit_length())
            routine(self._words, self._layout, self._phase, done, made)
            counts[:, :done] = made[:, : self._boards].T
        self._phase = (self._phase + done) % 2
        self._sizer.finish(done)
        return done

    def _slices(self, generations: int) -> Iterator[int]:
        done = 0
        while done < generations:
            done += self._step(generations - done)
            yield done

    def _skip_cycles(self, generations: int) -> Iterator[int]:
        """Brent's method for each board, since the period of a whole stack can be vast.

        A board that repeats is due at the next stride that equals the last one, modulo its
        period, and is copied out then. `STRIDE` is even, so every stride ends in the same phase.
        """
        strides, lead = divmod(generations, STRIDE)
        yield from self._slices(lead)
        brent = Brent(self._words.copy(), 1)
        finished = self._words.copy()
        in_use = np.arange(len(self._words) * boards_in_a_stack()) < self._boards
        searching = (
            np.packbits(in_use, bitorder="little").view(np.uint64).reshape(len(finished), -1)
        )
        due: dict[int, NDArray[np.uint64]] = {}
        for stride in range(1, strides + 1):
            for done in self._slices(STRIDE):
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

    def _differences(self, other: NDArray[np.uint64]) -> NDArray[np.uint64]:
        found = np.empty((len(self._words), jit.vector_lanes()), np.uint64)
        starts = self._start_in(self._words), self._start_in(other)
        differences(self._planes)(*starts, self._layout, found)
        return found
