"""The dense engine for rule tables: a byte a cell inside a ring of ghost cells.

Two copies take turns, so the one being written holds the generation before last. A bit a cell
records which cells differ from two generations ago. Only their neighbours are looked up: for all
others the old copy is already right, so still and period-2 regions cost almost nothing.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.frame import FramedEngine, frame_for
from lifeplane.backends.job import ENDLESS_COUNT, Job
from lifeplane.backends.protocol import Cost, Counts, fill_recorded_slice
from lifeplane.backends.seams import ghosts_of
from lifeplane.backends.table.lookup import MAX_WORDS, TableLookup, lookup_for, step_marked
from lifeplane.core.geometry import Box
from lifeplane.jit import I64, U8, Span, address_of, atomic_add, inlined, kernel, shift_right
from lifeplane.rules import Rule, StateTable, Topology
from lifeplane.rules.transition_list import TransitionList
from lifeplane.runtime.threads import run_parallel
from lifeplane.storage import SIDE, Blocks

_LOOKUP_SECONDS = 4e-10  # For each cell near a change.
_WORK_IN_A_CALL = 2**22  # In cells looked up: about 10 ms.
_WORK_FOR_A_THREAD = 2**16
_STRIP_WORDS = 512  # Rows are marked several at a time, as one long row.


class ByteGrid(NamedTuple):
    """`cells` and `changed` each hold both copies. Rows are padded to a multiple of 64 cells.

    Bit i of a copy's `changed` is for its cell i, after one blank word. Another ends the copy.
    """

    cells: Span[U8]
    changed: Span[I64]
    height: int
    width: int
    words: int  # Of `changed`, for a row.
    on_board: Span[I64]  # For a strip of rows, the bits that are neither ghosts nor padding.
    joined_sides: Span[I64]
    ghosts: Span[I64]
    ghost_sources: Span[I64]
    band_work: Span[I64]  # The work that each band's last generation took.


class TableEngine(FramedEngine):
    name = "table"
    transitions = (StateTable,)
    cell_seconds, row_cells = 4e-11, 64

    @classmethod
    def _bytes_for(cls, rule: Rule, width: int, height: int) -> int:
        return 4 * (height + 2) * (width + 2)

    @classmethod
    def cost(cls, job: Job, active_blocks: float) -> Cost:
        area = job.boards.area if job.is_batch else frame_for(job.rule, job.cells).area
        scanning = cls.cell_seconds * min(area, ENDLESS_COUNT)
        return Cost(scanning + _LOOKUP_SECONDS * SIDE**2 * active_blocks)

    def _allocate(self, topology: Topology) -> None:
        width, height = topology.width, topology.height
        words = -(-(width + 2) // 64)
        self._cells = np.zeros((2, height + 2, 64 * words), np.uint8)
        self._changed = np.zeros((2, (height + 2) * words + 2), np.int64)
        self._band_work = np.zeros(self.context.threads, np.int64)
        x, y, source_x, source_y = ghosts_of(topology).T + 1
        self._ghosts, self._sources = 64 * words * y + x, 64 * words * source_y + source_x
        on_board, joined_sides = np.zeros((2, 64 * words), np.bool_)
        on_board[1 : width + 1] = True
        joined_sides[[1, width]] = len(self._ghosts) > 0
        strip_rows = max(_STRIP_WORDS // words, 1)
        grid = ByteGrid(
            self._cells,
            self._changed,
            height,
            width,
            words,
            np.tile(_packed(on_board), strip_rows),
            np.tile(_packed(joined_sides), strip_rows),
            self._ghosts,
            self._sources,
            self._band_work,
        )
        assert isinstance(self.rule.transition, StateTable)
        self._kernel = _advance_band.bind(grid, lookup_for(self.rule.transition))
        self._topology, self._age = topology, 0

    def _step(self, generations: int, counts: Counts | None) -> int:
        if self._age == 0:
            self._advance(1, counts)
            # The first generation did not come from an empty one, so its cells are no guide yet.
            self._changed[1] |= self._changed[0]
            return 1
        return fill_recorded_slice(self._advance, generations, counts, self.context.clock)

    def _advance(self, generations: int, counts: Counts | None) -> int:
        height, parity = self._topology.height, self._age % 2
        work = int(self._band_work.sum())
        bands = max(1, min(len(self._band_work), work // _WORK_FOR_A_THREAD, height))
        most = min(generations, _WORK_IN_A_CALL) if bands == 1 else 1
        if isinstance(table := self.rule.transition, TransitionList):
            most = min(most, _WORK_IN_A_CALL // (table.block_count * (work + 1)) + 1)
        self._band_work[:] = 0
        made = np.zeros(0, np.int64) if counts is None else counts[0, :most]
        made[:] = 0
        done, *_ = run_parallel(lambda band: self._kernel(parity, most, band, bands, made), bands)
        self._age += done
        self._spend(done)
        return done

    # Conversions

    @property
    def _present(self) -> NDArray[np.uint8]:
        return self._cells[self._age % 2, 1:-1, 1 : self._topology.width + 1]

    def _load_board(self, job: Job) -> None:
        (states,) = job.boards.states()
        self._allocate(self.rule.topology)
        self._load(states, Box(0, 0, states.shape[1], states.shape[0]))

    def _load_blocks(self, blocks: Blocks, topology: Topology, generation: int) -> None:
        self._allocate(topology)
        box = blocks.bounding_box or Box(0, 0, 1, 1)
        self._load(blocks.to_array(box), box)

    def _load(self, states: NDArray[Any], box: Box) -> None:
        """Take the generations before this one to have been empty."""
        written = self._present[box.y : box.bottom, box.x : box.right]
        written[:] = states
        assert written.max() < self.rule.states, "a state indexes the rule's table"
        first = self._cells[0].reshape(-1)
        self._changed[0, 1:-1] = -1 if self.rule.fills_empty_space else _packed(first)
        self._band_work[0] = np.bitwise_count(self._changed.view(np.uint64)).sum()
        first[self._ghosts] = first[self._sources]

    def write(self, out: NDArray[Any]) -> None:
        out[0] = self._present

    def _blocks(self) -> Blocks:
        return Blocks.from_array(self._present)

    def _bounding_box(self) -> Box | None:
        rows, columns = (np.flatnonzero(self._present.max(axis=axis)) for axis in (1, 0))
        if not len(rows):
            return None
        left, top, right, bottom = int(columns[0]), int(rows[0]), int(columns[-1]), int(rows[-1])
        return Box(left, top, right - left + 1, bottom - top + 1)


def _packed(cells: NDArray[np.bool_ | np.uint8]) -> NDArray[np.int64]:
    return np.packbits(cells, bitorder="little").view(np.int64)


@kernel
def _advance_band(
    grid: ByteGrid,
    lookup: TableLookup,
    parity: int,
    most: int,
    band: int,
    bands: int,
    counts: Span[I64],
) -> int:
    """Advance one band of rows, and say by how many generations. Only a lone band may do many."""
    top, bottom = 1 + grid.height * band // bands, 1 + grid.height * (band + 1) // bands
    words, strip = grid.words, len(grid.on_board)
    stride, size, flags = 64 * words, len(grid.cells) // 2, len(grid.changed) // 2
    done, work = 0, 0
    while done < most and work < _WORK_IN_A_CALL:
        old, new = (parity + done) & 1, (parity + done + 1) & 1
        source, target = grid.cells[old * size :], grid.cells[new * size :]
        changed, marks = grid.changed[old * flags :], grid.changed[new * flags + 1 :]
        first, last = top * words, bottom * words
        for start in range(first, last, strip):
            rows = marks[start : min(start + strip, last)]
            _mark_rows(grid, lookup.corners, changed[start - words :], rows)
        for y in (1, grid.height):
            if len(grid.ghosts) and top <= y < bottom:
                for word in range(words):
                    marks[y * words + word] = grid.on_board[word]
        spent = last - first
        while first < last:
            piece = marks[first : min(first + MAX_WORDS, last)]
            reading, writing = address_of(source, 64 * first), address_of(target, 64 * first)
            spent += step_marked(lookup, reading, writing, writing, stride, piece)
            first += MAX_WORDS
        for index in range(len(grid.ghosts)):
            if top * stride <= grid.ghost_sources[index] < bottom * stride:
                target[grid.ghosts[index]] = target[grid.ghost_sources[index]]
        if len(counts):
            atomic_add(counts, done, _population(target[top * stride : bottom * stride], grid))
        grid.band_work[band] = spent
        work += spent
        done += 1
    return done


@inlined
def _population(rows: Span[U8], grid: ByteGrid) -> int:
    population = 0
    for start in range(1, len(rows), 64 * grid.words):
        for place in range(start, start + grid.width):
            population += rows[place] != 0
    return population


@inlined
def _mark_rows(grid: ByteGrid, corners: int, above: Span[int], marks: Span[int]) -> None:
    """Mark the cells next to a change. Nothing records a ghost's, so mark joined edges too."""
    # Each of the three starts one word to the left of its row.
    own, below = above[grid.words :], above[2 * grid.words :]
    for word in range(len(marks)):
        upright = above[word + 1] | own[word + 1] | below[word + 1]
        left = own[word] | ((above[word] | below[word]) & corners)
        middle = own[word + 1] | (upright & corners)
        right = own[word + 2] | ((above[word + 2] | below[word + 2]) & corners)
        near = upright | shift_right(left, 63) | middle << 1 | shift_right(middle, 1) | right << 63
        marks[word] = (near | grid.joined_sides[word]) & grid.on_board[word]
