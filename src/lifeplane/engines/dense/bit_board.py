"""A finite board with a bit a cell in each plane. `stepping` explains the layout."""

import time
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane import jit
from lifeplane.engines.base import Pace
from lifeplane.engines.dense import packing, stepping
from lifeplane.engines.dense.packing import PlainRows
from lifeplane.engines.dense.stepping import Grid, Layout, Place, advance
from lifeplane.engines.dense.sweep import sweep
from lifeplane.engines.seams import Seam, seams_of
from lifeplane.geometry import Box
from lifeplane.rules import Circuit, Topology
from lifeplane.storage import SIDE, Blocks, bits

_CACHE_BYTES = 2**18  # What a pass may keep in use: half of a modest second-level cache.
_MOST_DEPTH = 64
_WORDS_FOR_A_THREAD = 2**17  # Less work than this takes no longer than waking one.
_CELLS_AT_ONCE = 2**21  # Conversions go in pieces, to need little memory of their own.


def strip_rows(circuits: tuple[Circuit, ...]) -> int:
    """Taller strips share more work, but their code must stay in the instruction cache."""
    return max(2, min(12, 600 // max(len(circuit.steps) for circuit in circuits)))


def sweep_addresses(circuits: tuple[Circuit, ...]) -> list[int]:
    heights = strip_rows(circuits), 1
    return [
        sweep(circuits[odd % len(circuits)], rows).address for odd in (0, 1) for rows in heights
    ]


class BitBoard:
    def __init__(
        self, topology: Topology, circuits: tuple[Circuit, ...], threads: int, generation: int
    ) -> None:
        width, height, planes = topology.width, topology.height, circuits[0].planes
        lanes = jit.vector_lanes()
        words = -(-width // (64 * lanes)) * lanes
        # An odd number of vectors a row spreads a column over all of the cache's sets.
        stride = ((words // lanes + 1) | 1) * lanes
        buffer_stride = (height + 2) * planes * stride
        cells = jit.aligned_zeros(lanes + 2 * buffer_stride, np.uint64)
        origin = lanes + planes * stride
        ends = (Place(*divmod(column, words)) for column in (width - 1, width))
        self._layout = Layout(width, height, planes, words, stride, buffer_stride, origin, *ends)
        self._buffers = cells[lanes:].reshape(2, height + 2, planes, stride)[:, 1:-1, :, :words]
        self._grid = Grid(
            cells,
            self._layout,
            int(topology.kind == "T" and not topology.is_twisted),
            seams_of(topology) if topology.is_twisted else Seam.zeros(0),
            strip_rows(circuits),
            np.array(sweep_addresses(circuits)),
        )
        self._advance = advance.bind(self._grid)
        self._is_joined = topology.kind != "P"
        self._threads, self._parity = threads, generation % 2
        self._pace = Pace(max(2**24 // buffer_stride, 8))

    def run(self, generations: int) -> int:
        generations = min(generations, self._pace.quota)
        started = time.perf_counter()
        height = self._layout.height
        size = self._layout.buffer_stride * self._depth(1, generations)
        bands = min(self._threads, size // _WORDS_FOR_A_THREAD, height // 16)
        if bands <= 1:
            in_cache = 16 * self._layout.buffer_stride <= _CACHE_BYTES
            depth = 1 if in_cache else self._depth(1, generations)
            self._advance(stepping.PASSES, self._parity, depth, 0, generations)
            self._parity = (self._parity + generations) % 2
        else:
            passes = -(-generations // self._depth(bands, generations))
            for number in range(passes):
                self._pass(bands, (generations + number) // passes)
        self._pace.learn(generations, time.perf_counter() - started)
        return generations

    def _depth(self, bands: int, generations: int) -> int:
        """Generations in one pass: as many as fit in cache and keep the wedges thin."""
        if len(self._grid.seams):
            return 1
        rows_in_cache = _CACHE_BYTES // (16 * self._layout.planes * self._layout.plane_stride)
        fitting = min(max(rows_in_cache - self._grid.strip_rows, 8), _MOST_DEPTH)
        return max(1, min(fitting, self._layout.height // bands // 8, generations))

    def _pass(self, bands: int, depth: int) -> None:
        edges = [self._layout.height * band // bands for band in range(bands + 1)]

        def task(kind: int) -> Callable[[int], None]:
            return lambda i: self._advance(kind, self._parity, depth, edges[i], edges[i + 1])

        jit.run_parallel(task(stepping.BAND), bands)
        wedge_words = depth * depth * self._layout.planes * self._layout.words
        self._each(task(stepping.WEDGE), bands, wedge_words)
        self._parity = (self._parity + depth) % 2

    def _each(self, task: Callable[[int], None], count: int, words_each: int) -> None:
        """Run numbered tasks, on as many threads as the work is worth."""
        threads = max(1, min(self._threads, count, count * words_each // _WORDS_FOR_A_THREAD))
        jit.run_parallel(lambda first: list(map(task, range(first, count, threads))), threads)

    # Conversions

    def _in_pieces(self, convert: Callable[[slice], None]) -> None:
        width, height = self._layout.width, self._layout.height
        rows = max(_CELLS_AT_ONCE // width // SIDE, 1) * SIDE
        pieces = [slice(top, min(top + rows, height)) for top in range(0, height, rows)]
        self._each(lambda i: convert(pieces[i]), len(pieces), _WORDS_FOR_A_THREAD)

    def _transfer(self, rows: slice, plane: int, plain: PlainRows, *, inward: bool) -> None:
        layout = self._layout
        start = stepping.row_start(layout, self._parity, rows.start) + plane * layout.plane_stride
        line = np.zeros(layout.words + 2, np.uint64)
        packing.transfer(
            self._grid.cells,
            layout,
            start,
            rows.stop - rows.start,
            plain,
            inward,
            line,
            line.view(np.uint32),
            packing.transpose().address,
        )

    def _transfer_blocks(self, rows: slice, grid: NDArray[np.uint32], *, inward: bool) -> None:
        """`grid` is `[block row, block column, plane, 32]`."""
        for plane in range(self._layout.planes):
            plain = PlainRows(grid.reshape(-1)[plane * SIDE :], grid[0].size, 1, grid[0, 0].size)
            self._transfer(rows, plane, plain, inward=inward)

    def _blank_grid(self, rows: int) -> NDArray[np.uint32]:
        columns = -(-self._layout.width // SIDE)
        return np.zeros((-(-rows // SIDE), columns, self._layout.planes, SIDE), np.uint32)

    def _blank_rows(self, rows: slice) -> tuple[NDArray[np.uint8], PlainRows]:
        count = -(-self._layout.width // 32)
        words = np.zeros((rows.stop - rows.start, count), np.uint32)
        return words.view(np.uint8), PlainRows(words, 32 * count, count, 1)

    def load_array(self, states: NDArray[Any]) -> None:
        def convert(rows: slice) -> None:
            octets, plain = self._blank_rows(rows)
            for plane in range(self._layout.planes):
                chosen = states[rows]
                if self._layout.planes > 1:
                    chosen = chosen.astype(np.uint8, copy=False) & (1 << plane)
                packed = np.packbits(chosen, axis=1, bitorder="little")
                octets[:, : packed.shape[1]] = packed
                self._transfer(rows, plane, plain, inward=True)

        self._in_pieces(convert)
        self._advance(stepping.PREPARE, self._parity, 0, 0, 0)

    def load_blocks(self, blocks: Blocks) -> None:
        blocks = blocks.aligned(0, 0)
        block_rows = np.ascontiguousarray(blocks.keys[:, 1])

        def convert(rows: slice) -> None:
            grid, top = self._blank_grid(rows.stop - rows.start), rows.start // SIDE
            band = slice(*np.searchsorted(block_rows, [top, top + len(grid)]))
            if band.stop > band.start:
                grid[block_rows[band] - top, blocks.keys[band, 0]] = blocks.bits[band]
                self._transfer_blocks(rows, grid, inward=True)

        self._in_pieces(convert)
        self._advance(stepping.PREPARE, self._parity, 0, 0, 0)

    def to_array(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        shape = self._layout.height, self._layout.width
        states = np.zeros(shape, np.uint8) if out is None else out

        def convert(rows: slice) -> None:
            octets, plain = self._blank_rows(rows)
            for plane in range(self._layout.planes):
                self._transfer(rows, plane, plain, inward=False)
                found = np.unpackbits(octets, axis=1, count=shape[1], bitorder="little")
                states[rows] = states[rows] + (found << plane) if plane else found

        self._in_pieces(convert)
        return states

    def to_blocks(self) -> Blocks:
        grid = self._blank_grid(self._layout.height)
        self._in_pieces(
            lambda rows: self._transfer_blocks(rows, grid[rows.start // SIDE :], inward=False)
        )
        return Blocks.from_grid(grid)

    # Measurements

    @cached_property
    def _on_board(self) -> NDArray[np.uint64]:
        """For each word of a row, the bits that are cells."""
        whole, longer = self._layout.ghost_column
        mask = np.full(self._layout.words, 2**whole - 1, np.uint64)
        mask[:longer] = 2 ** min(whole + 1, 64) - 1
        return mask

    def state(self) -> NDArray[Any]:
        state: NDArray[Any] = self._buffers[self._parity] & self._on_board
        return state

    @property
    def population(self) -> int:
        return int(np.bitwise_count(bits.occupied(self.state())).sum(dtype=np.int64))

    @property
    def bounding_box(self) -> Box | None:
        # Past the last column there is rubbish only if the edges are joined.
        cells = self.state() if self._is_joined else self._buffers[self._parity]
        rows = np.flatnonzero(np.bitwise_or.reduce(cells, axis=(1, 2)))
        if not len(rows):
            return None
        merged = np.bitwise_or.reduce(cells, axis=(0, 1))
        columns = np.flatnonzero(merged >> np.arange(64, dtype=np.uint64)[:, None] & 1)
        left, top = int(columns[0]), int(rows[0])
        return Box(left, top, int(columns[-1]) - left + 1, int(rows[-1]) - top + 1)
