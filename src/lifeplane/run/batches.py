"""A batch of boards: cut into groups, each with a runner, and shared among threads."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.job import Job
from lifeplane.backends.protocol import Backend
from lifeplane.backends.schedule import check_schedule
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError
from lifeplane.run import planner, registry
from lifeplane.run.runner import Runner
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress
from lifeplane.runtime.slices import SLICE_SECONDS
from lifeplane.runtime.threads import run_parallel
from lifeplane.storage import Blocks
from lifeplane.storage.placement import centred

_GROUP_SECONDS = 1.5e-4  # What Python spends on each.


class _Abandoned(Exception):
    """Another thread has failed, or has been cancelled."""


class Batch:
    def __init__(self, job: Job, context: Context, *, is_kept: bool = False) -> None:
        """If it `is_kept` for several calls, all its groups take their copies now."""
        if job.schedule:
            check_schedule(job.schedule, job.rule)
        self._job, self._context = job, context
        count = len(job.boards)
        self._kind = _shared_backend(job) if count else None
        size = self._kind.group_size(job) if self._kind else 1
        # A back end on the plane may take half of the free memory, so those take turns.
        workers = job.threads if job.rule.topology.is_finite else 1

        def fits(groups: int) -> bool:
            needed = self._kind.bytes_needed(job.part(slice(size))) if self._kind else 0
            return job.memory.allows(groups * needed)

        workers = max(1, min(workers, -(-count // size)))
        while size > 1 and not fits(min(workers, -(-count // size))):
            size //= 2
        while workers > 1 and not fits(workers):
            workers -= 1
        self._parts = [slice(start, min(start + size, count)) for start in range(0, count, size)]
        self._workers = max(1, min(workers, len(self._parts)))
        self._kept: dict[int, Runner] = {}
        if is_kept:
            if self._kind:
                job.memory.require(self._kind.bytes_needed(job), "this batch")
            self._kept = {part.start: self._open(part, len(self._parts)) for part in self._parts}

    def advance(self, generations: int, out: NDArray[Any]) -> None:
        def work(runner: Runner, part: slice, progress: Progress) -> None:
            runner.advance(generations, progress)
            if not self._kind and (window := _window(self._job.alone(part.start))):
                out[part] = runner.cells().to_array(window)
            else:
                runner.write(out[part])

        self._share(work)

    def record(self, curves: NDArray[np.int64]) -> None:
        """Fill `[board, generation]`, from generation 0."""

        def work(runner: Runner, part: slice, progress: Progress) -> None:
            states = self._job.boards.part(part).states()
            if states[0].size < 1000:  # On larger boards, counting along axes is slower.
                curves[part, 0] = np.count_nonzero(states, axis=(1, 2))
            else:
                curves[part, 0] = [np.count_nonzero(board) for board in states]
            fill_curves(curves[part, 1:], runner, progress)

        self._share(work)

    def _open(self, part: slice, sharers: int) -> Runner:
        job = self._job.part(part) if self._kind else self._job.alone(part.start)
        asked = job.memory.asked
        # The groups of a shared back end have been cut to fit already.
        memory = asked if asked is None or self._kind else max(asked // sharers, 1)
        context = Context(job.threads // self._workers, memory)
        if not self._kind and (window := _window(job)):
            cells = Blocks.from_array(job.boards.states()[0].astype(np.uint8), window.x, window.y)
            return Runner(cells, job.rule, 0, context)
        job = job._replace(threads=context.threads, memory=context.memory)
        runner = Runner(job.boards, job.rule, 0, context, schedule=job.schedule)
        runner.open(self._kind or planner.choose(job), job)
        return runner

    def _share(self, work: Callable[[Runner, slice, Progress], None]) -> None:
        """The calling thread reports progress. Whatever it or another raises stops them all."""
        waiting, context = iter(self._parts), self._context
        if len(self._parts) == 1:
            (part,) = self._parts
            work(self._kept.get(0) or self._open(part, 1), part, context.progress)
            return
        finished, under_way = [0] * self._workers, [0.0] * self._workers  # Groups, by thread.
        is_over = threading.Event()

        def serve(thread: int) -> None:
            def report(fraction: float) -> None:
                under_way[thread] = fraction
                if is_over.is_set():
                    raise _Abandoned
                if thread == 0:
                    context.fraction = (sum(finished) + sum(under_way)) / len(self._parts)
                    context.poll()

            try:
                for part in waiting:
                    report(0.0)
                    work(
                        self._kept.get(part.start) or self._open(part, self._workers), part, report
                    )
                    under_way[thread] = 0.0
                    finished[thread] += 1
                while thread == 0 and sum(finished) < len(self._parts):
                    is_over.wait(SLICE_SECONDS)
                    report(0.0)
                if sum(finished) == len(self._parts):
                    is_over.set()
            except _Abandoned:
                pass
            except BaseException:
                is_over.set()
                raise

        run_parallel(serve, self._workers, stop=is_over.set)


def fill_curves(curves: NDArray[np.int64], runner: Runner, progress: Progress | None) -> None:
    """Advance by a generation for each column of `[board, generation]`."""
    done = 0
    for counts in runner.record(curves.shape[1], 1, progress):
        curves[:, done : done + counts.shape[1]] = counts
        done += counts.shape[1]


def _shared_backend(job: Job) -> type[Backend] | None:
    """The back end for all of a batch's boards, or None if each is to be planned by itself."""
    rules = job.boards.rules
    if not job.rule.topology.is_finite or (rules and not rules.share_a_circuit):
        return None
    if not rules:
        return planner.choose(job)
    first = job.alone(0)._replace(threads=1)
    together, alone = (planner.plan(each, registry.candidates(each)) for each in (job, first))
    count = len(job.boards)
    one_by_one = count * (_GROUP_SECONDS + alone.cost.total(job.horizon) / min(job.threads, count))
    return together.backend if together.cost.total(job.horizon) < one_by_one else None


def _window(job: Job) -> Box | None:
    """Where an array lies on a board with an infinite side. Cells that leave it live on."""
    rule, (_, height, width) = job.rule, job.boards.shape
    if rule.topology.is_finite:
        return None
    if job.schedule:
        check_schedule(job.schedule, rule)
    if rule.fills_empty_space or rule.background(1):
        raise InputError(f"{rule} fills empty space, so an array needs a bounded board")
    x, y = (0, 0) if rule.topology.is_plane else centred(width, height)
    return Box(x, y, width, height)
