"""Moving cells in and out of a bit board, in small pieces that threads share."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.dense import packing
from lifeplane.runtime.threads import run_parallel
from lifeplane.storage import SIDE, Blocks, bits
from lifeplane.storage.bits import Bits

_ARRAY_PIECE, _BLOCKS_PIECE = 2**21, 2**22  # Cells.


class Rows(NamedTuple):
    """One generation of a board, whose `words` are `[row, plane, word]`."""

    words: NDArray[np.uint64]
    width: int
    threads: int

    def load_array(self, states: NDArray[Any]) -> None:
        def convert(rows: slice) -> None:
            self._transfer(rows, bits.grid_of(states[rows], self._planes), inward=True)

        self._in_pieces(convert, _ARRAY_PIECE)

    def load_blocks(self, blocks: Blocks) -> None:
        blocks = blocks.aligned(0, 0)
        columns, block_rows = blocks.keys[:, 0], np.ascontiguousarray(blocks.keys[:, 1])

        def convert(rows: slice) -> None:
            band = _band_of(rows)
            within = slice(*np.searchsorted(block_rows, [band.start, band.stop]))
            if within.stop > within.start:
                places = block_rows[within] - band.start, columns[within]
                self._transfer(rows, np.ascontiguousarray(blocks.bits[within]), places, inward=True)

        self._in_pieces(convert, _BLOCKS_PIECE)

    def copy_to(self, states: NDArray[Any]) -> None:
        def convert(rows: slice) -> None:
            grid = self._blank_grid(rows.stop - rows.start)
            self._transfer(rows, grid, inward=False)
            states[rows] = bits.states_of(grid)[: rows.stop - rows.start, : self.width]

        self._in_pieces(convert, _ARRAY_PIECE)

    def to_blocks(self) -> Blocks:
        grid = self._blank_grid(len(self.words))
        populations = np.zeros(grid.shape[:2], np.uint16)

        def convert(rows: slice) -> None:
            band, counts = grid[_band_of(rows)], populations[_band_of(rows)]
            self._transfer(rows, band, inward=False)
            if spare_columns := -self.width % SIDE:
                band[:, -1] &= 2**32 - 1 >> spare_columns
            packing.count_cells(self._planes)(band, counts.size, counts)

        self._in_pieces(convert, _BLOCKS_PIECE)
        return Blocks.from_grid(grid, populations=populations)

    @property
    def _planes(self) -> int:
        return int(self.words.shape[1])

    def _blank_grid(self, rows: int) -> Bits:
        return np.zeros((-(-rows // SIDE), -(-self.width // SIDE), self._planes, SIDE), np.uint32)

    def _in_pieces(self, convert: Callable[[slice], None], cells: int) -> None:
        height, rows = len(self.words), max(cells // self.width // SIDE, 1) * SIDE
        tops = range(0, height, rows)
        pieces = iter([slice(top, min(top + rows, height)) for top in tops])  # Shared by all.
        run_parallel(lambda _: list(map(convert, pieces)), min(self.threads, len(tops)))

    def _transfer(self, rows: slice, stack: Bits, places: Any = None, *, inward: bool) -> None:
        """`stack` is a grid of blocks, or else a list of them with their rows and columns."""
        assert stack.flags.c_contiguous
        assert stack.shape[-2:] == (self._planes, SIDE)
        spare, board = bits.blank(1, self._planes), self.words[rows]
        height, _, words = board.shape
        table = np.full((-(-height // SIDE), packing.table_length(words)), spare.ctypes.data)
        addresses = stack.ctypes.data + spare.nbytes * np.arange(stack.size // spare.size)
        table[places or np.s_[:, : stack.shape[1]]] = addresses.reshape(stack.shape[:-2])
        for plane in range(self._planes):
            packing.transfer(inward)(table, plane, board[:, plane], height, words, board.strides[0])


def _band_of(rows: slice) -> slice:
    """The rows of blocks that hold these rows of cells."""
    return slice(rows.start // SIDE, -(-rows.stop // SIDE))
