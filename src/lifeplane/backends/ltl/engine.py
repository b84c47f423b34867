"""Larger than Life on a board or on the plane. `layout` says how the cells are held."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from lifeplane import jit
from lifeplane.backends.job import Job
from lifeplane.backends.ltl.counts import counting_for
from lifeplane.backends.ltl.layout import (
    NEEDS_LINKS,
    PLANNED,
    Tiling,
    new_sheet,
    sheet_bytes,
)
from lifeplane.backends.ltl.stepping import (
    WORK_IN_A_CALL,
    Sheets,
    advance,
    new_workspace,
    work_for,
)
from lifeplane.backends.protocol import (
    Backend,
    Counts,
    fill_recorded_slice,
    reason_for_a_finite_board,
)
from lifeplane.core.geometry import Box
from lifeplane.rules import Rule, WeightedSum
from lifeplane.runtime.context import Context
from lifeplane.runtime.threads import run_parallel
from lifeplane.storage import SIDE, Blocks, bits
from lifeplane.storage.limits import MAX_SPAN

_CELL_SECONDS = 3e-10
_MIN_CHUNK = 256
# A patch is counted from two ranges to its left, but rows beyond it only join the running sums.
_RANGES_ACROSS_A_CHUNK, _RANGES_DOWN_A_CHUNK = 8, 2
_WORK_FOR_A_THREAD = 2**22
_NO_COUNTS = np.zeros(0, np.int64)
_MIN_LINKS, _MIN_CELLS = 32, 2**14
_BLOCKS_AT_ONCE = 1024  # Conversions go in pieces, to need little memory of their own.


class LtlEngine(Backend):
    name, family = "ltl", "dense"
    takes_cells = takes_boards = True
    transitions = (WeightedSum,)
    max_period = max_space_period = 2
    records = True

    def __init__(self, rule: Rule, context: Context) -> None:
        super().__init__(rule, context)
        assert isinstance(rule.transition, WeightedSum)
        board = rule.topology
        chunk_logs = (
            (max(_MIN_CHUNK, ranges * rule.reach) - 1).bit_length()
            for ranges in (_RANGES_ACROSS_A_CHUNK, _RANGES_DOWN_A_CHUNK)
        )
        self._tiling = Tiling(board.width, board.height, board.kind == "T", *chunk_logs)
        self._sum = rule.transition
        self._counting = counting_for(self._sum, true_states=False)
        self._planes, self._threads, self._memory = rule.planes, context.threads, context.memory
        self._sheets = [new_sheet(_MIN_LINKS, _MIN_CELLS) for _ in range(2)]
        self._begun = np.zeros(1, np.int64)
        self._workspaces = [new_workspace(self._tiling, self._counting)]
        self._workspace_bytes = sum(np.asarray(part).nbytes for part in self._workspaces[0])
        self._kernels: list[Callable[..., int]] = []  # One bound to each workspace.
        self._parity = 0
        self._x = self._y = 0  # Where the patches' coordinates count from.

    @classmethod
    def bytes_needed(cls, job: Job) -> int:
        board, reach = job.rule.topology, job.rule.reach
        return 4 * (board.height + 2 * reach) * (board.width + 2 * reach)

    @classmethod
    def refusal(cls, job: Job) -> str | None:
        if job.is_batch or job.rule.fills_empty_space:
            too_large = job.memory.shortfall(cls.bytes_needed(job), "this board")
            return reason_for_a_finite_board(job.rule) or too_large
        box = job.cells.bounding_box
        if box and max(box.width, box.height) > MAX_SPAN:
            return f"under Larger than Life, cells are limited to {MAX_SPAN:,} apart"
        # That is only to start with; `_enlarge` keeps to the limit as the cells spread.
        return job.memory.shortfall(SIDE**2 * job.cells.block_count, "the occupied area")

    def run(self, generations: int, counts: Counts | None = None) -> int:
        return fill_recorded_slice(self._advance, generations, counts, self.context.clock)

    def _advance(self, generations: int, counts: Counts | None) -> int:
        """Do at least one generation: small ones on this thread, or a large one on several."""
        worth_sharing = 2 * _WORK_FOR_A_THREAD if self._threads > 1 else 2**62
        made, done = _NO_COUNTS if counts is None else counts[0], 0
        while not done:
            self._prepare_threads(1)
            most = min(generations, WORK_IN_A_CALL)
            done = self._kernels[0](self._parity, most, worth_sharing, made)
            self._parity = (self._parity + done) % 2
            patches, _, _, cells, status = jit.only_record(
                self._sheets[1 - self._parity].usage
            ).item()
            if status == PLANNED:
                work = work_for(self._counting, patches, cells)
                self._share(min(patches, work // _WORK_FOR_A_THREAD))
                if len(made):
                    made[done] = np.count_nonzero(self._cells[: self._usage["cells"]])
                done += 1
            elif not done:
                links = max(len(self._sheets[1 - self._parity].links), len(self._patches))
                links *= 2 if status == NEEDS_LINKS else 1
                self._enlarge(1 - self._parity, links, cells + cells // 4)
        work = done * int(self._usage["area"])
        self.context.spend(work, _CELL_SECONDS * work)
        return done

    def _share(self, threads: int) -> None:
        """Step the patches that are planned."""
        threads = self._prepare_threads(max(threads, 1))
        run_parallel(lambda thread: self._kernels[thread](self._parity, 0, 0, _NO_COUNTS), threads)
        self._parity = 1 - self._parity

    @property
    def _bytes(self) -> int:
        sheets = sum(sheet_bytes(len(sheet.links), len(sheet.cells)) for sheet in self._sheets)
        return sheets + len(self._workspaces) * self._workspace_bytes

    def _prepare_threads(self, wanted: int) -> int:
        """Prepare as many of these threads as there is memory for, and say how many."""
        while len(self._workspaces) < min(wanted, self._threads) and self._memory.allows(
            self._bytes + self._workspace_bytes
        ):
            self._workspaces.append(new_workspace(self._tiling, self._counting))
        for space in self._workspaces[len(self._kernels) :]:
            sheets = Sheets(self._sheets[0], self._sheets[1], self._begun)
            self._kernels.append(advance.bind(self._tiling, self._counting, sheets, space))
        return min(wanted, len(self._kernels))

    def _enlarge(self, parity: int, links: int, cells: int) -> None:
        """Replace a sheet with an empty one that has this much room."""
        links, cells = max(links, _MIN_LINKS), max(cells, _MIN_CELLS)
        self._kernels.clear()
        self._sheets[parity] = new_sheet(0, 0)  # The old one's memory goes first.
        self._memory.require(self._bytes + sheet_bytes(links, cells), "the occupied area")
        self._sheets[parity] = new_sheet(links, cells)

    # Conversions

    @property
    def _usage(self) -> Any:
        return jit.only_record(self._sheets[self._parity].usage)

    @property
    def _patches(self) -> NDArray[Any]:
        return np.asarray(self._sheets[self._parity].patches)[: self._usage["patches"]]

    @property
    def _cells(self) -> NDArray[np.uint8]:
        return np.asarray(self._sheets[self._parity].cells)

    def _load(self, corners: NDArray[np.int64], width: int, height: int) -> NDArray[np.uint8]:
        """Start with a patch of this size at each corner. Returns their cells, to be filled in."""
        count, area = len(corners), width * height
        self._sheets = [new_sheet(_MIN_LINKS, _MIN_CELLS) for _ in range(2)]
        self._kernels.clear()
        if count > _MIN_LINKS or count * area > _MIN_CELLS:
            self._enlarge(self._parity, count, count * area)
        self._usage["patches"], self._usage["cells"] = count, count * area
        patches, (x, y) = self._patches, corners.T
        patches["left"], patches["right"] = x, x + width
        patches["top"], patches["bottom"] = y, y + height
        patches["start"], patches["stride"] = area * np.arange(count), width
        return self._cells[: count * area].reshape(count, height, width)

    def _load_whole(self, states: NDArray[Any]) -> None:
        self._load(np.zeros((1, 2), np.int64), *states.shape[::-1])[0] = states

    def load(self, job: Job) -> None:
        tiling, board = self._tiling, self.rule.topology
        self._parity = job.generation % 2
        if job.is_batch:
            self._counting = counting_for(self._sum, true_states=job.needs_true_states)
            self._load_whole(job.boards.states()[0])
            return
        blocks = job.cells.to_blocks().with_planes(self._planes).translate(-board.left, -board.top)
        if self.rule.fills_empty_space:
            self._load_whole(blocks.to_array(Box(0, 0, tiling.width, tiling.height)))
            return
        blocks = blocks.aligned(blocks.x % SIDE, blocks.y % SIDE)
        if not tiling.width:
            # A small pattern is quickest in the middle of one chunk.
            self._x = blocks.x - 2**tiling.chunk_width_log // 2
            self._y = blocks.y - 2**tiling.chunk_height_log // 2
            self._x += (self._x + self._y) % 2  # On a triangular grid, x + y must keep its parity.
        corners = SIDE * blocks.keys + np.array([blocks.x - self._x, blocks.y - self._y])
        states = self._load(corners, SIDE, SIDE)
        for start in range(0, len(states), _BLOCKS_AT_ONCE):
            some = np.s_[start : start + _BLOCKS_AT_ONCE]
            states[some] = bits.to_states(blocks.bits[some])

    def write(self, out: NDArray[Any]) -> None:
        (states,) = out
        states[:] = 0
        for left, top, right, bottom, start, stride, *_ in self._patches.tolist():
            if left < right:
                shape, strides = (bottom - top, right - left), (stride, 1)
                states[top:bottom, left:right] = np.ndarray(
                    shape, "u1", self._cells, start, strides
                )

    def cells(self) -> Blocks:
        board = self.rule.topology
        patches = self._patches[self._patches["left"] < self._patches["right"]]
        left, top = patches["left"] // SIDE, patches["top"] // SIDE
        across, down = -(-patches["right"] // SIDE) - left, -(-patches["bottom"] // SIDE) - top
        # One block for each that a patch touches.
        owners = np.repeat(np.arange(len(patches)), across * down)
        rows, columns = np.divmod(
            np.arange(len(owners)) - np.searchsorted(owners, owners), across[owners]
        )
        keys = np.stack([left[owners] + columns, top[owners] + rows], axis=1)
        stack = bits.blank(len(keys), self._planes)
        for start in range(0, len(keys), _BLOCKS_AT_ONCE):
            some = np.s_[start : start + _BLOCKS_AT_ONCE]
            self._cut(patches[owners[some]], SIDE * keys[some], stack[some])
        return Blocks.assemble(keys, stack, self._x + board.left, self._y + board.top)

    def _cut(self, patches: NDArray[Any], corners: NDArray[np.int64], stack: bits.Bits) -> None:
        """Fill the block at each corner with the cells that its patch has there."""
        x, y = corners.T
        left, right = np.maximum(patches["left"] - x, 0), np.minimum(patches["right"] - x, SIDE)
        top, bottom = patches["top"] - y, patches["bottom"] - y
        first = patches["start"] + x + left - patches["left"] - top * patches["stride"]
        starts = first[:, None] + np.arange(SIDE) * patches["stride"][:, None]
        # Rows outside the patch may be read from anywhere, since they are masked.
        rows = sliding_window_view(self._cells, SIDE)
        states = rows[starts % len(rows)]
        for plane in range(self._planes):
            words = np.packbits(states & (1 << plane), bitorder="little").view("<u4")
            stack[:, plane] = words.reshape(-1, SIDE) << left[:, None]
        stack &= bits.rectangle((left, right), (top, bottom))
