"""The stack of a step: setting it up, running it for a slice of time, and reading it."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane import jit
from lifeplane.backends.hashlife import scheduler
from lifeplane.backends.hashlife.evaluator import Base, LevelPlan, Step
from lifeplane.backends.hashlife.memo import MAX_TAG, QUEUED
from lifeplane.backends.hashlife.roots import Root
from lifeplane.backends.hashlife.scheduler import (
    BOARD_WORDS,
    DISMISSED,
    MAX_CHUNK_NODES,
    NEEDS_CHUNKS,
    Chunk,
    Frame,
    Progress,
    Seat,
    Stack,
)
from lifeplane.backends.hashlife.store import NodeStore, Numbers
from lifeplane.backends.waiting import new_waiting
from lifeplane.runtime.threads import run_parallel
from lifeplane.storage import SIDE

_WIDTH_PER_THREAD = 1024
# A collection must keep every batch on the stack, so batches are narrower in a small store: each
# node in one has room for this many leaves.
_ROOM_PER_NODE = 64
# Threads join in while wide stages were this share of the last slice, and one for so many nodes.
_MIN_WIDE_SHARE, _NODES_PER_THREAD = 0.3, 24


class Evaluator(NamedTuple):
    """An algorithm, as the stack needs to know it."""

    run_stage: Any  # A kernel that takes a `Store`, a `Worker`, a `Step` and then `arguments`.
    arguments: tuple[int, ...]
    layers: int  # The nodes in a root.
    first_stage: int  # Of the frame whose part is the root.
    max_new_nodes: int  # In one stage, for one node.
    # For a frame that waits to enter a stage: the half of its time that it is in, and from where
    # to where in that half the wait takes it.
    shares: Mapping[int, tuple[int, float, float]]


class StepStack:
    def __init__(self, store: NodeStore, evaluator: Evaluator, threads: int) -> None:
        jit.prepare(scheduler.lead, evaluator.run_stage)
        self._store, self._evaluator, self._max_threads = store, evaluator, threads
        self._chunks, self._progress = Chunk.zeros(0), Progress.zeros(1)
        self._board, self._waiting = jit.aligned_zeros(BOARD_WORDS, np.int64), new_waiting()
        self._frames = Frame.zeros(0)
        self._tags: dict[int, dict[int, int]] = {}  # By level, and then by generations.
        self._arguments: dict[int, NDArray[np.int64]] = {}  # Packed, by thread.
        self._packed_for = 0  # The store's capacity: when that changes, its arrays have moved.
        self.generations = 0  # Of the step that is under way, if any.
        self.threads = 1  # For the next slice.

    def begin(self, root: Root, generations: int, phase: int, phases: int) -> None:
        leaves, top = self._store.leaves, root.level + 1
        full = SIDE // 2 >> leaves.depth
        self._plans = self._plan(root.level, full, generations)
        rest = generations % full
        self._base = Base(leaves.routine, leaves.context, phase, phases - 1, full, rest)
        room = self._store.max_capacity // self._store.leaf_size // (_ROOM_PER_NODE * (top + 1))
        self._max_width = max(room // self._evaluator.layers, 1)
        if len(self._chunks) < top:
            self._chunks = Chunk.zeros(top)
        self._chunks[:1].view(np.uint8)[:] = 0
        fields = ["level", "stage", "node_count", "part_count"]
        self._chunks[fields][0] = top, self._evaluator.first_stage, 1, len(root.numbers)
        self._chunks["parts"][0, : len(root.numbers)] = root.numbers
        self._frames = Frame.zeros(top + 1)
        self._frames[["chunk_count", "node_count"]][top] = 1, 1
        self._progress["level"], self.generations = top, generations
        self._arguments.clear()

    def _plan(self, top: int, leaf_generations: int, generations: int) -> NDArray[Any]:
        if any(len(tags) == MAX_TAG for tags in self._tags.values()):
            self._store.forget_partial_results()
            self._tags.clear()
        plans = [(0, False, False)]
        for level in range(1, top + 1):
            half, tags = leaf_generations << level >> 2, self._tags.setdefault(level, {})
            rest = generations % (2 * half)
            plans.append((tags.setdefault(rest, len(tags) + 1), rest >= half, rest % half > 0))
        return np.array([*plans, (0, False, True)], LevelPlan.dtype())

    def end(self) -> None:
        """Leave the step, whether or not it has finished."""
        if self.generations:
            for chunk in self._live_chunks():
                self._store.nodes["flags"][chunk["queue"][: chunk["queued_count"]], QUEUED] = False
            self.generations = 0

    @property
    def result(self) -> Root:
        """Of a step that has finished."""
        numbers = self._chunks["parts"][0, : self._evaluator.layers]
        return Root(numbers.copy(), len(self._frames) - 3)

    @property
    def room_wanted(self) -> int:
        return int(self._progress["room_wanted"][0])

    def run(self, max_effort: int) -> tuple[int, int]:
        """Why the work stopped, and the effort that it took."""
        if self._packed_for != self._store.capacity:
            self._packed_for = self._store.capacity
            self._arguments.clear()
        self._progress[["effort", "wide_effort", "wide_stages"]] = 0
        while (status := self._run_team(max_effort)) == NEEDS_CHUNKS:
            chunks, self._chunks = self._chunks, Chunk.zeros(2 * len(self._chunks))
            self._chunks.view(np.uint8)[: chunks.nbytes] = chunks.view(np.uint8)
            self._arguments.clear()
        _, effort, wide_effort, wide_stages, _ = self._progress.item()
        if effort >= max_effort:
            is_wide = wide_effort >= _MIN_WIDE_SHARE * effort > 0
            useful = max(wide_effort // wide_stages // _NODES_PER_THREAD, 2) if is_wide else 1
            self.threads = min(useful, self._max_threads)
        return status, effort

    def _run_team(self, max_effort: int) -> int:
        seats = [self._seat(thread) for thread in range(self.threads)]
        if len(seats) == 1:
            return self._work(seats, max_effort, 0)
        jit.prepare(scheduler.assist)
        self._board[DISMISSED] = False
        return run_parallel(partial(self._work, seats, max_effort), len(seats))[0]

    def _seat(self, thread: int) -> Seat:
        worker, kernel = self._store.worker(thread), self._evaluator.run_stage
        if thread not in self._arguments:
            step, more = Step(self._chunks, self._plans, self._base), self._evaluator.arguments
            self._arguments[thread] = kernel.pack(self._store.arrays, worker, step, *more)
        arguments = self._arguments[thread].ctypes.data
        return Seat(self._board, self._waiting, worker.state, kernel.address, arguments)

    def _work(self, seats: list[Seat], max_effort: int, thread: int) -> int:
        if thread:
            scheduler.assist(seats[thread])
            return 0
        try:
            width = min(_WIDTH_PER_THREAD * len(seats), self._max_width)
            sizes = MAX_CHUNK_NODES // self._evaluator.layers, self._evaluator.max_new_nodes
            stack = Stack(self._frames, self._chunks, self._progress, width, *sizes)
            return scheduler.lead(self._store.arrays, stack, seats[0], len(seats), max_effort)
        finally:
            self._board[DISMISSED] = True

    def _live_chunks(self) -> NDArray[Any]:
        lowest = self._frames[self._progress["level"][0] :][:1]
        return self._chunks[: (lowest["first_chunk"] + lowest["chunk_count"]).sum()]

    def gc_roots(self) -> list[Numbers]:
        """Views of all the nodes that the step still needs."""
        chunks, views = self._live_chunks(), list[Numbers]()
        queues = self._rows(chunks, "queue", "queued_count")
        views += self._rows(chunks, "nodes", "node_count")
        views += self._rows(chunks, "parts", "part_count")
        # What the queued nodes have become must last until their parents have read it.
        return [*views, *queues, self._store.nodes["memo"][np.concatenate(queues)].ravel()]

    @staticmethod
    def _rows(chunks: NDArray[Any], field: str, count: str) -> list[Numbers]:
        return [row[:used] for row, used in zip(chunks[field], chunks[count].tolist(), strict=True)]

    @property
    def share_done(self) -> float:
        """The nodes that a frame has queued count equally, and so do its two halves in time."""
        if not self.generations:
            return 0.0
        level = int(self._progress["level"][0])
        frames = self._frames[level:]
        chunks = self._chunks[["stage", "full"]][frames["first_chunk"]].tolist()
        counts = frames[["node_count", "queued", "started"]].tolist()
        share, unfinished = 0.0, 0.0  # The latter is in nodes, on the frame below.
        for (stage, full), (_, first, second), (nodes, queued, started) in zip(
            chunks, self._plans[level:].tolist(), counts, strict=True
        ):
            half, start, stop = self._evaluator.shares.get(stage, (0, 0, 0))
            within = start + (stop - start) * ((started - unfinished) / queued if queued else 1)
            middle = (0.5 if full or second else 1.0) * bool(full or first)
            share = middle + (1 - middle) * within if half else middle * within
            unfinished = (1 - share) * nodes
        return share
