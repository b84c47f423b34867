"""Our own thread pool. Compiled code runs without the GIL, so plain threads use every core.

`ThreadPoolExecutor` is no quicker, hangs in a forked child, and refuses work once the main thread
has ended.
"""

import contextlib
import ctypes
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from queue import SimpleQueue
from typing import Any, TypeVar

from lifeplane.core.counts import whole_number
from lifeplane.runtime.containers import core_quotas
from lifeplane.runtime.interrupts import uninterrupted

Result = TypeVar("Result")

MAX_THREADS = 256

_idle: list["_Worker"] = []

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)  # Threads don't survive a fork.


def thread_count(threads: int | None) -> int:
    """Check a caller's `threads`; None means every core that this process may use."""
    if threads is not None:
        return min(whole_number(threads, "threads", least=1), MAX_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MAX_THREADS, *core_quotas())


@cache
def yield_address() -> int:
    """The system's call to let another thread run, for kernels that wait on one."""
    if sys.platform == "win32":
        function = ctypes.windll.kernel32.SwitchToThread
    else:
        function = ctypes.CDLL(None).sched_yield
    return ctypes.cast(function, ctypes.c_void_p).value or 0


class _Worker:
    def __init__(self) -> None:
        self.jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        with uninterrupted():  # `start` can turn a Ctrl-C into a RuntimeError.
            threading.Thread(target=self._serve, name="lifeplane", daemon=True).start()

    def _serve(self) -> None:
        while True:
            self.jobs.get()()


def _take_workers(count: int) -> list[_Worker]:
    """As many workers as the system will give, up to `count`."""
    workers: list[_Worker] = []
    with contextlib.suppress(RuntimeError):  # No more threads can be started.
        while len(workers) < count:
            try:
                workers.append(_idle.pop())
            except IndexError:
                workers.append(_Worker())
    return workers


class Job:
    """One task on a pooled thread."""

    def __init__(self, worker: _Worker, task: Callable[[int], Any], index: int) -> None:
        self._worker = worker
        self._task = task
        self._index = index
        self._has_begun = False
        self._is_abandoned = False
        self._unfinished = threading.Lock()  # Quicker to wait on than an Event.
        self._unfinished.acquire()
        self._result: Any = None
        self._error: BaseException | None = None

    def start(self) -> None:
        self._worker.jobs.put(self._run)

    def _run(self) -> None:
        # `abandon` sets and reads these two in the other order, so one side always sees the other.
        self._has_begun = True
        if not self._is_abandoned:
            try:
                self._result = self._task(self._index)
            except BaseException as error:
                self._error = error
        _idle.append(self._worker)
        self._unfinished.release()

    def result(self) -> Any:
        with self._unfinished:
            if self._error is not None:
                raise self._error
            return self._result

    def abandon(self) -> None:
        """Once this returns, the task is not running and never will be."""
        self._is_abandoned = True
        if self._has_begun:
            with self._unfinished:
                pass


def start_job(task: Callable[[], object]) -> Job | None:
    """Begin a task on a pooled thread, unless the system will give none. Abandon it when done."""
    for worker in _take_workers(1):
        job = Job(worker, lambda _: task(), 0)
        job.start()
        return job
    return None


def run_parallel(
    task: Callable[[int], Result], count: int, stop: Callable[[], object] | None = None
) -> list[Result]:
    """Run `task(0)` on this thread and `task(1)` to `task(count - 1)` beside it, or else after it.

    No task is still running when this returns or raises, wherever a Ctrl-C lands. So keep each task
    short, or give a `stop` that makes them all end soon.
    """
    if count <= 1:
        return [task(0)]
    jobs = [Job(worker, task, index) for index, worker in enumerate(_take_workers(count - 1), 1)]
    try:
        for job in jobs:
            job.start()
        first, *rest = map(task, [0, *range(len(jobs) + 1, count)])
        return [first, *map(Job.result, jobs), *rest]
    except BaseException:
        with uninterrupted():
            if stop is not None:
                stop()
            for job in jobs:
                job.abandon()
        raise
