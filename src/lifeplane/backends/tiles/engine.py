"""The tile engine: owns the arrays, and gives the kernels more room when they ask."""

import numpy as np

from lifeplane import jit
from lifeplane.backends.job import Job
from lifeplane.backends.protocol import Backend, Cost, Counts, reason_against_skipping_space
from lifeplane.backends.seams import ENDLESS, seams_of
from lifeplane.backends.tiles import edges, rounds, transfer
from lifeplane.backends.tiles.layout import (
    BORDER,
    GROUP,
    NEEDS_ROOM,
    TILE,
    WINDOW,
    Control,
    Edges,
    Field,
    Share,
    Tile,
)
from lifeplane.backends.tiles.thread_tuner import ThreadTuner
from lifeplane.backends.tiles.visit import occupancy, visit
from lifeplane.backends.waiting import new_waiting
from lifeplane.backends.windows import WindowRule
from lifeplane.core.geometry import Box
from lifeplane.rules import Circuits, Rule, StateTable
from lifeplane.runtime.context import Context
from lifeplane.runtime.slices import SliceSizer
from lifeplane.runtime.threads import run_parallel
from lifeplane.storage import SIDE, Blocks, Cells
from lifeplane.storage.blocks import reading_order
from lifeplane.storage.limits import MAX_BLOCKS

_CELL_SECONDS, _TABLE_CELL_SECONDS = 2e-11, 1e-9
_ROUND_SECONDS, _EDGE_SECONDS = 3e-8, 1e-6  # For a generation, whatever its size.
_MAX_ROUNDS = 2**60
_VISITS_TO_WAKE_THREADS = 4000
_REVIEW_EDGES_AFTER = 1024
_CLEAR_OF_EDGES = 128  # With less room than this, step a generation at a time and join the edges.


def _bytes_for(rule: Rule, capacity: int) -> int:
    """For the tiles, and for those that they replace and the blocks in between."""
    return capacity * (8 * WINDOW * rule.planes + Tile.dtype().itemsize + 56) * 7 // 4


def _cell_seconds(rule: Rule) -> float:
    return _TABLE_CELL_SECONDS if isinstance(rule.transition, StateTable) else _CELL_SECONDS


def _first_capacity(cells: Cells) -> int:
    return 4 * cells.block_count + 2 * GROUP


class TileEngine(Backend):
    name = "tiles"
    takes_cells = True
    transitions = (Circuits, StateTable)
    max_period = 2
    records = True

    def __init__(self, rule: Rule, context: Context) -> None:
        super().__init__(rule, context)
        self._threads, self._active_blocks = min(context.threads, rounds.MAX_THREADS), 0.0
        self._window = WindowRule.of(rule, WINDOW)
        self._routines = rounds.Routines(
            visit(self._window.recipe, False).address,
            occupancy(rule.planes).address,
            self._window.context.ctypes.data,
            0,
            0,
        )
        self._splitter = transfer.split(rule.planes).address
        self._joiner = transfer.join(rule.planes).address
        jit.prepare(transfer.load_blocks, transfer.save_blocks, rounds.work)
        board = rule.topology
        if not board.is_plane:
            jit.prepare(edges.join_edges)
        left, right = (0, board.width) if board.width else (-ENDLESS, ENDLESS)
        top, bottom = (0, board.height) if board.height else (-ENDLESS, ENDLESS)
        self._edges = Edges(left, top, right, bottom, seams_of(board))
        self._tuner = ThreadTuner()
        self._sizer = SliceSizer(2**14 if self._window.recipe.circuits else 2**9, context.clock)

    @classmethod
    def cost(cls, job: Job, active_blocks: float) -> Cost:
        seconds = _ROUND_SECONDS + _cell_seconds(job.rule) * SIDE**2 * active_blocks
        clearance = job.rule.topology.clearance(job.cells.bounding_box)
        if clearance is not None and clearance < _CLEAR_OF_EDGES:
            return Cost(BORDER * seconds + _EDGE_SECONDS)
        return Cost(seconds)

    @property
    def active_blocks(self) -> float:
        return self._active_blocks

    @classmethod
    def refusal(cls, job: Job) -> str | None:
        rule, cells = job.rule, job.cells
        if why := reason_against_skipping_space(rule):
            return why
        box = cells.bounding_box
        if box and max(box.width, box.height) > ENDLESS // 2:
            return "the cells are more than 2^60 apart; use HashLife"
        needed = _bytes_for(rule, _first_capacity(cells))
        if cells.block_count > MAX_BLOCKS or not job.memory.allows(needed):
            return "the cells cover too much ground for the memory allowed; use HashLife"
        return None

    def load(self, job: Job) -> None:
        self._load(job.cells, job.generation, 0)

    def _load(self, cells: Cells, generation: int, capacity: int) -> None:
        rule, blocks = self.rule, cells.to_blocks()
        box, board = blocks.bounding_box or Box(0, 0, 1, 1), rule.topology
        x = board.left if board.width else box.x - (box.x - blocks.x) % SIDE
        y = board.top if board.height else box.y - (box.y - blocks.y) % SIDE
        blocks = blocks.with_planes(rule.planes).aligned(x, y)
        capacity = max(capacity, _first_capacity(blocks))
        while True:
            field = self._new_field(capacity)
            status = transfer.load_blocks(field, blocks.keys, blocks.bits, self._splitter)
            if status != NEEDS_ROOM and 8 * jit.only_record(field.control)["used"] < 5 * capacity:
                break
            capacity *= 2
        self._field, self._queues = field, self._new_queues(field)
        self._control, self._status = jit.only_record(field.control), status
        self._control["phase"], self._control["writers"] = generation % 2, 1
        self._origin, self._visits_a_round = (x, y), int(self._control["used"])
        clearance = rule.topology.clearance(blocks.bounding_box)
        self._at_edges = clearance is not None and clearance < _CLEAR_OF_EDGES
        self._until_review = _REVIEW_EDGES_AFTER if self._at_edges else clearance

    def _new_field(self, capacity: int) -> Field:
        capacity, planes = -(-capacity // GROUP) * GROUP, self.rule.planes
        self.context.memory.require(_bytes_for(self.rule, capacity), "the occupied area")
        vacant = np.full(capacity // GROUP, 2**64 - 1, np.uint64)
        vacant[0] -= 1
        return Field(
            Control.zeros(1),
            Tile.zeros(capacity),
            jit.aligned_zeros((2, capacity, planes, WINDOW), np.uint32),
            planes,
            np.zeros(2 << capacity.bit_length(), np.uint32),
            vacant,
            jit.aligned_zeros((2, self._threads, capacity), np.uint8),
            self._threads,
            np.zeros((2, capacity), np.uint64),
        )

    def _new_queues(self, field: Field) -> rounds.WorkQueues:
        return rounds.WorkQueues(
            Share.zeros(self._threads),
            jit.aligned_zeros(self._threads * rounds.SIGNALS, np.int64),
            np.zeros(len(field.tiles), np.int64),
            np.zeros(len(field.tiles), np.int64),
            np.asarray(field.awake).view(np.uint64),
            new_waiting(),
        )

    def run(self, generations: int, counts: Counts | None = None) -> int:
        capacity = len(self._field.tiles)
        if self._status == NEEDS_ROOM:
            self._reload(2 * capacity)
        elif self._until_review == 0 or capacity > 16 * (self._control["used"] + GROUP):
            self._reload(0)
        if self._until_review is None:
            return self._run_rounds(generations, counts)
        done = self._run_rounds(min(generations, self._until_review), counts)
        self._until_review -= done
        return done

    def _run_rounds(self, generations: int, counts: Counts | None) -> int:
        control, routines = self._control, self._routines
        stride = 1 if self._at_edges else min(generations, BORDER)
        made = np.zeros(0, np.int64) if counts is None else counts[0]
        if self._at_edges:
            arguments = edges.join_edges.pack(self._field, self._edges, made)
            routines = routines._replace(
                join_edges=edges.join_edges.address, join_arguments=arguments.ctypes.data
            )
        is_tallying = counts is not None and not self._at_edges
        if is_tallying:
            routines = routines._replace(visit=visit(self._window.recipe, True).address)
        if is_tallying != control["is_tallying"]:
            control["is_tallying"], control["must_wake_all"] = is_tallying, True
            np.asarray(self._field.tallies)[...] = control["totals"] = 0
        if control["generations"] != stride:
            control["generations"], control["must_wake_all"] = stride, True
        control["rounds_done"] = control["visits_done"] = 0
        count = min(generations // stride, _MAX_ROUNDS)
        threads = self._threads_for(count)
        # A little less, so that a round which is barely worth sharing doesn't end every slice.
        control["min_share"] = self._tuner.visits_for_a_thread * 3 // 4
        work, quota = rounds.work.bind(self._field, self._queues, routines), self._sizer.start()
        signals = self._queues.signals

        def take_part(thread: int) -> int:
            try:
                return work(thread, threads, count, quota, made)
            finally:
                if thread == 0:
                    signals[rounds.OPEN] = 0

        signals[rounds.OPEN] = 1
        self._status, *_ = run_parallel(take_part, threads)
        done, visits = int(control["rounds_done"]), int(control["visits_done"])
        # A visit takes about as long for one generation as for a full stride.
        seconds = visits * BORDER * TILE**2 * _cell_seconds(self.rule)
        self.context.spend(visits * stride * TILE**2, seconds)
        self._tuner.learn(threads, done, visits, self._sizer.finish(visits))
        self._visits_a_round = int(np.asarray(self._queues.shares)["visits"][:threads].sum())
        self._active_blocks = visits / max(done, 1) * (TILE / SIDE) ** 2
        if counts is not None and self._at_edges and done:
            made[done - 1] = self.cells().population  # The others were counted a round later.
        return done * stride

    def _threads_for(self, count: int) -> int:
        """For so many rounds. One thread is timed first, unless the rounds are vast."""
        visits, tuner = self._visits_a_round, self._tuner
        if count * visits < _VISITS_TO_WAKE_THREADS:
            return 1
        if not tuner.has_timed_one_thread and visits < _VISITS_TO_WAKE_THREADS:
            return 1
        return max(1, min(self._threads, visits // tuner.visits_for_a_thread))

    def _reload(self, capacity: int) -> None:
        self._load(self.cells(), int(self._control["phase"]), capacity)

    def cells(self) -> Blocks:
        room, planes = 4 * int(self._control["used"]) + 1, self.rule.planes
        keys, stack = np.empty((room, 2), np.int64), np.empty((room, planes, SIDE), np.uint32)
        order = reading_order(keys[: transfer.save_blocks(self._field, keys, stack, self._joiner)])
        population = int(self._control["population"])
        blocks = Blocks(keys.take(order, 0), stack.take(order, 0), *self._origin, population)
        if self.rule.topology.is_plane:
            return blocks
        left, top, right, bottom, _ = self._edges
        return blocks.crop(Box(left, top, right - left, bottom - top).moved(*self._origin))
