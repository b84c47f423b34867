"""Cutting a batch into groups, choosing what runs them, and sharing them among threads."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from numpy.typing import NDArray

from lifeplane.arrays import bit_rows
from lifeplane.arrays.arguments import Batch, as_batch
from lifeplane.arrays.bit_rows import BitRows
from lifeplane.arrays.line_buffers import can_rewrite, rewrite
from lifeplane.arrays.protocol import Group, program_for
from lifeplane.arrays.schedule import Schedule, check_schedule
from lifeplane.arrays.sequential import SequentialBoards
from lifeplane.arrays.single import ByteBoards, DenseBoard, Window
from lifeplane.arrays.small import TinyBoards
from lifeplane.arrays.stacks import Stacks, boards_in_a_stack
from lifeplane.backends.cycles import WORTH_WATCHING
from lifeplane.errors import InputError
from lifeplane.rules import Circuits, Rule
from lifeplane.rules.parametric import Program
from lifeplane.runtime.threads import run_parallel

# Cells in a group, counting a whole stack as one board: enough to outweigh Python's share.
_STACKED_CELLS = 2**12
_GROUPED_CELLS = 2**20
# A stack of larger boards would not stay in any cache.
_MAX_STACKED_CELLS = 2**18
_LARGE_CELLS, _FEW_GENERATIONS = 2**23, 4


class Plan:
    """How to run a batch. `parts` are the boards of each group."""

    def __init__(
        self, batch: Batch, schedule: Schedule | None, threads: int, calls: int, generations: int
    ) -> None:
        """`calls` is how often the groups will be looked at in the course of `generations`."""
        self._batch, self._schedule = batch, schedule
        self._calls, self._generations = calls, generations
        count, cells, rules = batch.count, batch.shape[-2] * batch.shape[-1], batch.rules
        self._kind: type | None = None  # None if each board's rule chooses for itself.
        self._program: Program | None = None
        if rules is None:
            self._kind, self._program = self._choose(batch.rule, count, threads)
        elif rules.share_a_circuit and batch.rule.topology.is_finite and count and not schedule:
            costs = self._costs(rules.program(slice(1)), count, threads)
            costs[BitRows] += count * 150_000  # Python makes a group of each board.
            self._kind = Stacks if cheapest(costs) is Stacks else None

        if self._kind is Stacks:
            stacks = min(_STACKED_CELLS // cells, count // boards_in_a_stack() // threads)
            size = max(1, stacks) * boards_in_a_stack()
        elif self._kind is TinyBoards:
            size = max(1, count)
        elif self._kind in (BitRows, SequentialBoards, ByteBoards):
            is_worth_sharing = count * cells * generations >= _GROUPED_CELLS
            size = max(
                1, min(_GROUPED_CELLS // cells, count // threads if is_worth_sharing else count)
            )
        else:
            size = 1
        self.parts = [slice(start, min(start + size, count)) for start in range(0, count, size)]
        # Each engine on the plane may take half of the free memory, so they take turns.
        workers = threads if batch.rule.topology.is_finite else 1
        self._workers = max(1, min(workers, len(self.parts)))
        self._threads_each = threads // self._workers

    def _choose(self, rule: Rule, count: int, threads: int) -> tuple[type, Program | None]:
        shape, schedule = (count, *self._batch.shape[-2:]), self._schedule
        if schedule:
            check_schedule(schedule, rule)
            if schedule.order:
                return SequentialBoards, None
        elif not rule.topology.is_finite:
            if rule.fills_empty_space or rule.background(1):
                raise InputError(f"{rule} fills empty space, so an array needs a bounded board")
            return Window, None
        elif TinyBoards.takes(count * shape[1] * shape[2], rule, self._generations):
            return TinyBoards, None
        if not isinstance(rule.transition, Circuits):
            return (ByteBoards if schedule else DenseBoard), None
        program = program_for(rule, shape, self._generations)
        return (BitRows if schedule else cheapest(self._costs(program, count, threads))), program

    def _costs(self, program: Program, count: int, threads: int) -> dict[type, int]:
        """Rough nanoseconds for each kind of group that could run these boards."""
        height, width = self._batch.shape[-2:]
        generations, gates = self._generations, len(program.circuit.steps)
        rows = bit_rows.nanoseconds((count, height, width), program, generations)
        costs: dict[type, int] = {BitRows: rows // max(1, min(threads, count))}
        if height * width <= _MAX_STACKED_CELLS:  # A stack costs the same however few it holds.
            turns = -(-count // (boards_in_a_stack() * threads))
            costs[Stacks] = 100_000 + turns * height * width * (50 + generations * gates // 14)
        if not len(program.parameters):
            # The dense engine spends time in Python on each board, which threads can't share.
            stepping = height * (4 + width // 128) * generations * gates // (32 * threads)
            packing = height * width // 12
            costs[DenseBoard] = count * (500_000 + 30_000 * self._calls + packing + stepping)
            if generations >= WORTH_WATCHING * self._calls:  # The others skip cycles.
                del costs[BitRows]
        return costs

    def open(self, part: slice) -> Group:
        boards, rule, rules = self._batch.boards(part), self._batch.rule, self._batch.rules
        kind, program = self._kind, self._program
        if rules and kind:
            program = rules.program(part)
        elif rules:
            rule = rules[part.start]
            kind, program = self._choose(rule, 1, self._threads_each)
        schedule = self._schedule and self._schedule.for_board(part.start)
        if program and kind is BitRows:
            return BitRows(boards, rule.topology, program, schedule)
        if program and kind is Stacks:
            return Stacks(boards, rule.topology, program)
        if schedule:
            return (ByteBoards if kind is ByteBoards else SequentialBoards)(boards, rule, schedule)
        if kind is TinyBoards:
            return TinyBoards(boards, rule)
        return (Window if kind is Window else DenseBoard)(boards, rule, self._threads_each)

    def run(self, work: Callable[[slice], Iterable[object]]) -> None:
        """Go through `work(part)` for each part. An error or Ctrl-C stops all at the next item."""
        waiting, stopped = iter(self.parts), threading.Event()

        def serve(_: int) -> None:
            try:
                for part in waiting:
                    for _item in work(part):
                        if stopped.is_set():
                            return
                    if stopped.is_set():
                        return
            except BaseException:
                stopped.set()
                raise

        try:
            run_parallel(serve, self._workers)
        finally:
            stopped.set()


def cheapest(costs: dict[type, int]) -> type:
    return min(costs, key=costs.__getitem__)


def step_batch(
    batch: Batch, generations: int, schedule: Schedule | None, threads: int
) -> NDArray[Any]:
    result, plan = batch.new_result(), Plan(batch, schedule, threads, 1, generations)

    def work(part: slice) -> Iterator[int]:
        group = plan.open(part)
        yield from group.advance(generations)
        group.write(as_batch(result)[part])

    def work_on_a_copy(part: slice) -> Iterator[int]:
        copy = as_batch(result)[part]
        copy[...] = batch.boards(part)
        return rewrite(copy, generations, batch.rule)

    # Line buffers take longer over a generation, but a large board stays in cache in them.
    is_large = batch.shape[-2] * batch.shape[-1] >= _LARGE_CELLS
    is_brief = 0 < generations <= _FEW_GENERATIONS and not (schedule or batch.rules)
    plan.run(work_on_a_copy if is_large and is_brief and can_rewrite(result, batch.rule) else work)
    return result
