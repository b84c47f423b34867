"""Short runs straight on blocks, for which setting up an engine would cost more than the work.

A pass takes every square of 2×2 blocks that has cells up to 16 generations on. Their centres are
the new blocks, so the grid's origin moves up and left by half a block with each pass.
"""

from functools import lru_cache

import numpy as np

from lifeplane.backends.job import Job
from lifeplane.backends.protocol import (
    UNSUITED,
    Backend,
    Cost,
    Counts,
    reason_against_skipping_space,
)
from lifeplane.backends.windows import Recipe, WindowRule, advance_square
from lifeplane.errors import LimitError
from lifeplane.jit import I64, U32, Code, Span, address_of, call, inlined, kernel, routine, scratch
from lifeplane.rules import Circuits, Rule, StateTable
from lifeplane.runtime.memory import NoLimit
from lifeplane.runtime.slices import as_compiling
from lifeplane.storage import SIDE, Blocks
from lifeplane.storage.bits import OPERATIONS
from lifeplane.storage.kernels import ABSENT, BlockList, keep, new_cursors, next_square, slot_for

# Work is counted in generations of one square under Life.
SET_UP_WORK = 2**14  # What setting up an engine costs,
_LOADING_WORK = 8  # and what it adds for each block.
# Finding and compiling a rule's own circuit costs about 16 times this. A job that long is seldom
# the only one under its rule.
_COMPILING_WORK = 2**17
WORK_SECONDS = 4e-8
_GATHERING_WORK = 2  # For a square, in each pass.
_EDGE_WORK = 2**10  # For Python to join a board's edges once.
_DATA_COST, _TABLE_COST = 3, 16  # A square under a rule that is data, or a table.

_PASS = SIDE // 2
_MAX_BLOCKS = 2**13
_BLOCK_BYTES = 1400  # In a plane, with the room for two passes.
_MAX_KEY = 2**56  # Keys drift with the passes, and must stay clear of their limit.
_BLANK_WORDS = 8 * SIDE // 2  # 64-bit words in a block of the most planes.

# A small pattern on a long run is compared with its start, at multiples of the common periods.
_FEW_BLOCKS, _LOOK_STRIDE, _LAST_LOOK = 8, 48, 240

# The cells, the generations that they have gone on, and the work that this took.
Advanced = tuple[Blocks, int, int]


class Direct(Backend):
    """The planner's first answer is `advance`. This class is for a caller who names it."""

    name = "direct"
    takes_cells = True
    transitions = (Circuits, StateTable)
    max_period = 2

    @classmethod
    def refusal(cls, job: Job) -> str | None:
        board, box = job.rule.topology, job.cells.bounding_box
        if not board.is_plane and (board.is_twisted or not board.is_finite):
            return "it runs on the plane, a plain torus or a finite board with dead edges"
        if job.cells.block_count > _MAX_BLOCKS or (box and max(box[2:]) > _MAX_KEY):
            return "the cells cover too much ground; use the tiles engine"
        too_large = job.memory.shortfall(
            _BLOCK_BYTES * job.rule.planes * job.cells.block_count, "this"
        )
        return reason_against_skipping_space(job.rule) or too_large

    @classmethod
    def cost(cls, job: Job, active_blocks: float) -> Cost:
        return UNSUITED

    def load(self, job: Job) -> None:
        self._cells, self._generation = job.cells.to_blocks(), job.generation

    def run(self, generations: int, counts: Counts | None = None) -> int:
        stride = min(generations, _PASS)
        self._cells, done, work = advance(self._cells, self.rule, self._generation, stride, 2**40)
        if not done:
            raise LimitError("the cells have outgrown the direct engine; use the tiles engine")
        self._generation += done
        self.context.spend(work * SIDE**2, work * WORK_SECONDS)
        return done

    def cells(self) -> Blocks:
        return self._cells


def advance(
    cells: Blocks, rule: Rule, generation: int, generations: int, allowance: int = SET_UP_WORK
) -> Advanced:
    """Do as many of the generations as are quicker here than on an engine: perhaps none."""
    stepper = _stepper_for(rule)
    if stepper is None or len(cells.keys) > _MAX_BLOCKS:
        return cells, 0, 0
    allowance += _LOADING_WORK * len(cells.keys) + stepper.credit
    start, is_plane, done, work = cells, rule.topology.is_plane, 0, 0
    while (left := generations - done) and (blocks := len(cells.keys)):
        is_looking = left > _LAST_LOOK > done and is_plane and blocks <= _FEW_BLOCKS
        stride = _LOOK_STRIDE if is_looking else left
        if stepper.cost * (blocks + 3) * stride > allowance - work:
            return cells, done, work
        step = stepper.on_plane if is_plane else stepper.on_board
        cells, more, spent = step(cells, generation + done, stride, allowance - work)
        done, work = done + more, work + spent
        if not more:
            return cells, done, work
        if is_looking and (moved := _displacement(start, cells)):
            cycles = (generations - done) // done
            cells = cells.translate(cycles * moved[0], cycles * moved[1])
            done += cycles * done
    return cells, generations, work


def _displacement(before: Blocks, after: Blocks) -> tuple[int, int] | None:
    old, new = before.bounding_box, after.bounding_box
    if old and new and old[2:] == new[2:] and before.shape == after.shape:
        return new.x - old.x, new.y - old.y
    return None


@lru_cache(maxsize=64)
def _stepper_for(rule: Rule) -> "_Stepper | None":
    job = Job(Blocks.empty(), rule, 0, None, 1, 1, NoLimit())
    return _Stepper(rule) if Direct.takes(job) and not rule.fills_empty_space else None


class _Stepper:
    """A rule's code. A Life-like rule is data, and has credit for the compiling that this saves."""

    def __init__(self, rule: Rule) -> None:
        self._rule, self._window = rule, WindowRule.as_data(rule)
        self._address = 0  # Nothing is compiled until a run is found to be short enough.
        self.credit = _COMPILING_WORK if self._window else 0
        own_cost = _TABLE_COST if isinstance(rule.transition, StateTable) else rule.planes
        self.cost = _DATA_COST * own_cost if self._window else own_cost

    def on_plane(self, cells: Blocks, generation: int, generations: int, limit: int) -> Advanced:
        window = self._window
        if window is None or not self._address:
            with as_compiling():
                window = self._window = window or WindowRule.of(self._rule, 2 * SIDE)
                self._address = step_square(window.recipe).address
        planes, room = window.recipe.planes, 4 * len(cells.keys) + 64
        keys, words = np.empty((2, room, 2), np.int64), np.empty((2, room, planes, SIDE), np.uint32)
        old, outcome = cells.with_planes(planes), np.empty(4, np.int64)
        job = self._address, window.context, generation % 2, generations, 2 * limit // self.cost
        _run_passes(old.keys, old.bits, planes, *job, keys, words, outcome)
        passes, done, squares, count = outcome.tolist()
        if passes:
            last, drift = (passes - 1) % 2, passes * _PASS
            made = keys[last, :count].copy(), words[last, :count].copy()
            cells = Blocks(*made, cells.x - drift, cells.y - drift)
        return cells, done, self.cost * squares

    def on_board(self, cells: Blocks, generation: int, generations: int, limit: int) -> Advanced:
        """As on the plane, for as long as nothing can reach an edge; then with edges joined."""
        board, box = self._rule.topology, self._rule.topology.box
        if clearance := board.clearance(cells.bounding_box):
            return self.on_plane(cells, generation, min(generations, clearance), limit)
        if box is None or board.is_twisted:
            return cells, 0, 0
        stride, padded = 1, cells
        if board.is_plain_torus:
            stride = min(generations, _PASS, box.width, box.height)
            for dx, dy in ((box.width, 0), (0, box.height)):
                copies = padded.translate(dx, dy), padded.translate(-dx, -dy)
                for copy in copies:
                    padded = padded.combined(copy.crop(box.grown(stride)), OPERATIONS["|"])
        if _EDGE_WORK * (generations // stride) > limit:
            return cells, 0, 0
        after, done, work = self.on_plane(padded, generation, stride, limit)
        return after.crop(box), done, work + _EDGE_WORK


@routine
def step_square(code: Code, recipe: Recipe) -> None:
    *blocks, result, generations, phase, context = code.arguments(8)
    advance_square(code, recipe, blocks, result, generations, phase, context)


@kernel
def _run_passes(
    keys: Span[I64],
    words: Span[U32],
    planes: int,
    step: int,
    context: Span[I64],
    phase: int,
    generations: int,
    max_work: int,
    new_keys: Span[I64],
    new_words: Span[U32],
    outcome: Span[I64],
) -> None:
    """The two halves of the new arrays take turns. It stops early if a pass overflows its half.

    `outcome` receives the passes, the generations, the work, and the last pass's count of blocks.
    """
    blank, cursors, found = scratch(_BLANK_WORDS), scratch(4), scratch(4)
    for index in range(planes * SIDE // 2):
        blank[index] = 0
    old, room = BlockList(keys, words, planes), len(new_keys) // 4
    passes = done = work = 0
    for index in range(len(keys)):
        work += max_work * (abs(keys[index]) > _MAX_KEY)
    while done < generations and work < max_work:
        half, stride, count = passes % 2, min(generations - done, _PASS), 0
        half_keys = new_keys[2 * room * half : 2 * room * (half + 1)]
        new = BlockList(half_keys, new_words[room * planes * SIDE * half :], planes)
        new_cursors(cursors)
        while 2 * cursors[0] < len(old.keys):
            column, row = next_square(old.keys, cursors, found)
            nw, ne = _address(old, found[0], blank), _address(old, found[1], blank)
            sw, se = _address(old, found[2], blank), _address(old, found[3], blank)
            result = address_of(slot_for(new, count), 0)
            call(step, nw, ne, sw, se, result, stride, phase + done, address_of(context, 0))
            count, work = keep(new, count, column, row), work + stride + _GATHERING_WORK
        if count >= room:
            break
        old = BlockList(new.keys[: 2 * count], new.words, planes)
        passes, done = passes + 1, done + stride
    outcome[0], outcome[1], outcome[2], outcome[3] = passes, done, work, len(old.keys) // 2


@inlined
def _address(blocks: BlockList, index: int, blank: Span[int]) -> int:
    if index == ABSENT:
        return address_of(blank, 0)
    return address_of(blocks.words, index * blocks.planes * SIDE)
