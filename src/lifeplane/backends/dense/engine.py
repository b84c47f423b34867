"""The dense engine for circuits: a bit a cell in each plane. `stepping` explains the layout."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane import jit
from lifeplane.backends.dense.conversions import Rows
from lifeplane.backends.dense.stepping import Grid, Layout, Place, Tally, advance
from lifeplane.backends.dense.sweep import count_rows, padding_between, strip_rows, sweep
from lifeplane.backends.frame import FramedEngine, frame_for
from lifeplane.backends.job import ENDLESS_COUNT, Job
from lifeplane.backends.programs import as_data, program_for
from lifeplane.backends.protocol import UNSUITED, Cost, Counts
from lifeplane.backends.seams import Seam, seams_of
from lifeplane.backends.waiting import new_waiting
from lifeplane.core.geometry import Box
from lifeplane.rules import Circuit, Circuits, Rule, Topology
from lifeplane.runtime.slices import SliceSizer, as_compiling
from lifeplane.runtime.threads import run_parallel
from lifeplane.storage import Blocks

_BOARD_SECONDS, _LOOK_SECONDS = 5e-4, 3e-5  # To open a board of a batch, and to read it.
_GATE_SECONDS = 3e-11  # For 128 cells of a row.
_PACKING_SECONDS = 8e-11  # For a cell, in and out.
_MAX_COUNTS = 2**12  # Generations recorded in one slice.
_FRAME_UPKEEP = 1500  # Cells' worth of work a generation, for each cell along a frame's side.
_NEAREST_CACHE_BYTES = 2**15
_CACHE_BYTES = 2**18  # What a pass may keep in use: half of a modest second-level cache.
_MIN_DEPTH, _MAX_DEPTH = 16, 64
_FIRST_SLICE_GATES = 2**31  # Each on a word: about ten milliseconds.
_OVERRUN = 4
# On a metered clock, loading blocks and reading them back take as long as so many generations.
_LOADING_GENERATIONS, _READING_GENERATIONS = 40, 16
_BANDS_A_THREAD = 16  # So that a slower core can take fewer.
# A thread is worth using only for this much work in all, and this much in each pass.
_WORDS_TO_WAKE_A_THREAD, _WORDS_BETWEEN_MEETINGS = 2**18, 2**14


def _sweep_addresses(circuits: tuple[Circuit, ...], row_words: int) -> list[int]:
    rows = strip_rows(circuits)
    # Prefetching takes room in the loop, and pays only when a strip overflows the nearest cache.
    prefetching = jit.vector_lanes() == 8 and 16 * rows * row_words > _NEAREST_CACHE_BYTES
    return [
        sweep(circuits[odd % len(circuits)], *shape).address
        for odd in (0, 1)
        for shape in ((rows, prefetching), (1, False))
    ]


class DenseEngine(FramedEngine):
    name = "dense"
    transitions = (Circuits,)
    max_period = 2
    cell_seconds, row_cells = 6e-12, 600

    @classmethod
    def _bytes_for(cls, rule: Rule, width: int, height: int) -> int:
        return rule.planes * (height + 2) * (5 * width // 8 + 256)

    @classmethod
    def cost(cls, job: Job, active_blocks: float) -> Cost:
        if job.is_batch:
            return cls._cost_of_boards(job)
        frame = frame_for(job.rule, job.cells)
        area = min(frame.area, ENDLESS_COUNT)
        upkeep = 0 if frame == job.rule.topology.box else _FRAME_UPKEEP * math.sqrt(area)
        return Cost(cls.cell_seconds * (area + upkeep))

    @staticmethod
    def _cost_of_boards(job: Job) -> Cost:
        """Each board takes time in Python, which threads can't share."""
        if as_data(job):  # It would need the rule's own circuit.
            return UNSUITED
        count, height, width = job.boards.shape
        gates = len(program_for(job).circuit.steps)
        stepping = _GATE_SECONDS * gates * height * (4 + width // 128) / job.threads
        set_up = _BOARD_SECONDS + _LOOK_SECONDS * job.looks + _PACKING_SECONDS * height * width
        return Cost(count * stepping, count * set_up)

    def _allocate(self, topology: Topology, circuits: tuple[Circuit, ...], generation: int) -> None:
        threads = self.context.threads
        width, height, planes = topology.width, topology.height, circuits[0].planes
        lanes = jit.vector_lanes()
        words = -(-width // (64 * lanes)) * lanes
        # An odd number of vectors a row spreads a column over all of the cache's sets.
        stride = ((words // lanes + 1) | 1) * lanes
        size = (height + 2) * planes * stride
        buffer_stride = size + padding_between(size, stride, planes * strip_rows(circuits))
        cells = jit.aligned_zeros(lanes + 2 * buffer_stride, np.uint64)
        origin = lanes + planes * stride
        ends = (Place(*divmod(column, words)) for column in (width - 1, width))
        self._layout = Layout(width, height, planes, words, stride, buffer_stride, origin, *ends)
        buffers = cells[lanes:].reshape(2, -1)[:, :size].reshape(2, height + 2, planes, stride)
        self._buffers = buffers[:, 1:-1, :, :words]
        self._counters = np.zeros(1 + _BANDS_A_THREAD * threads, np.int64)
        self._sweeps = _sweep_addresses(circuits, planes * stride)  # These keep the code loaded.
        self._counter, self._counts = np.zeros(1, np.int64), np.empty(_MAX_COUNTS + 2, np.int64)
        self._grid = Grid(
            cells,
            self._layout,
            int(topology.is_plain_torus),
            seams_of(topology) if topology.is_twisted else Seam.zeros(0),
            strip_rows(circuits),
            np.array(self._sweeps),
            self._counters[:1],
            self._counters[1:],
            new_waiting(),
            Tally(self._counter, self._on_board, self._counts),
        )
        self._advance = advance.bind(self._grid)
        self._is_joined = topology.kind != "P"
        self._threads, self._parity = threads, generation % 2
        gates = len(circuits[0].steps) * planes * height * (width // 64 + 16)
        self._sizer = SliceSizer(_FIRST_SLICE_GATES // gates, self.context.clock)

    def _step(self, generations: int, counts: Counts | None) -> int:
        # A slice may overrun by some way to make a deep pass, as each is a trip through memory.
        quota = self._sizer.start()
        generations = min(generations, max(quota, min(_MAX_DEPTH, _OVERRUN * quota), _MIN_DEPTH))
        self._counter[0] = 0
        if counts is not None:
            generations = min(generations, _MAX_COUNTS)
            counter = count_rows(self._layout.planes).address  # This keeps the code loaded.
            self._counter[0], self._counts[: generations + 2] = counter, 0
        threads = self._threads_for(generations)
        depth, bands = self._depth(threads), 1
        if threads > 1:
            bands = min(max(self._layout.height // (8 * depth), threads), _BANDS_A_THREAD * threads)
        self._counters[:] = 0
        run_parallel(lambda _: self._advance(self._parity, generations, depth, bands), threads)
        if counts is not None:
            counts[0, :generations] = self._counts[self._parity + 1 :][:generations]
        self._parity = (self._parity + generations) % 2
        self._spend(generations)
        self._sizer.finish(generations)
        return generations

    def _spend(self, generations: int) -> None:
        area = self._layout.width * self._layout.height
        self.context.spend(generations * area, generations * self._generation_seconds)

    @property
    def _generation_seconds(self) -> float:
        """On a metered clock."""
        width, height, planes, *_ = self._layout
        return planes * height * (width + self.row_cells) * self.cell_seconds

    def _threads_for(self, generations: int) -> int:
        size = self._layout.buffer_stride
        woken = size * generations // _WORDS_TO_WAKE_A_THREAD
        busy = size * self._depth(1) // _WORDS_BETWEEN_MEETINGS
        return max(1, min(self._threads, woken, busy, self._layout.height // 16))

    def _depth(self, threads: int) -> int:
        """Generations in one pass: as many as fit in cache and keep the wedges thin."""
        if len(self._grid.seams) or 16 * self._layout.buffer_stride <= _NEAREST_CACHE_BYTES:
            return 1
        rows_in_cache = _CACHE_BYTES // (16 * self._layout.planes * self._layout.plane_stride)
        fitting = max(rows_in_cache - self._grid.strip_rows, _MIN_DEPTH)
        return max(1, min(fitting, _MAX_DEPTH, self._layout.height // threads // 8))

    # Conversions

    @property
    def _rows(self) -> Rows:
        return Rows(self._buffers[self._parity], self._layout.width, self._threads)

    @property
    def _circuits(self) -> Circuits:
        assert isinstance(self.rule.transition, Circuits)
        return self.rule.transition

    def _load_board(self, job: Job) -> None:
        rule = self._circuits
        with as_compiling():
            circuits = (rule.on_true_states(),) if job.needs_true_states else rule.in_turn()
        self._allocate(self.rule.topology, circuits, job.generation)
        (states,) = job.boards.states()
        self._rows.load_array(states.astype(np.uint8) if states.dtype.kind == "f" else states)
        self._fill_ghosts()

    def _load_blocks(self, blocks: Blocks, topology: Topology, generation: int) -> None:
        with as_compiling():
            circuits = self._circuits.in_turn()
        self._allocate(topology, circuits, generation)
        self._rows.load_blocks(blocks)
        self._fill_ghosts()
        self.context.spend(0, _LOADING_GENERATIONS * self._generation_seconds)

    def _fill_ghosts(self) -> None:
        self._advance(self._parity, 0, 0, 0)

    def write(self, out: NDArray[Any]) -> None:
        self._rows.copy_to(out[0])

    def _blocks(self) -> Blocks:
        self.context.spend(0, _READING_GENERATIONS * self._generation_seconds)
        return self._rows.to_blocks()

    # Measurements

    @property
    def _on_board(self) -> NDArray[np.uint64]:
        """For each word of a row, the bits that are cells."""
        whole, longer = self._layout.ghost_column
        mask = np.full(self._layout.words, 2**whole - 1, np.uint64)
        mask[:longer] = 2 ** min(whole + 1, 64) - 1
        return mask

    def _bounding_box(self) -> Box | None:
        # Past the last column there is rubbish only if the edges are joined.
        cells = self._buffers[self._parity]
        cells = cells & self._on_board if self._is_joined else cells
        rows = np.flatnonzero(np.bitwise_or.reduce(cells, axis=(1, 2)))
        if not len(rows):
            return None
        merged = np.bitwise_or.reduce(cells, axis=(0, 1))
        columns = np.flatnonzero(merged >> np.arange(64, dtype=np.uint64)[:, None] & 1)
        left, top = int(columns[0]), int(rows[0])
        return Box(left, top, int(columns[-1]) - left + 1, int(rows[-1]) - top + 1)
