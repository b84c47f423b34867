"""Hand out ranges of numbered work to threads or a cluster, and take the results back in order."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from functools import partial
from queue import SimpleQueue
from typing import Any, Protocol, TypeVar

from lifeplane.core.counts import whole_number
from lifeplane.errors import ResourceError
from lifeplane.runtime.context import Context
from lifeplane.runtime.memory import check_room
from lifeplane.runtime.slices import working_clock
from lifeplane.runtime.threads import Job, start_job, thread_count

POLL_SECONDS = 0.05
# Enough that workers stay busy while the oldest task is held up by a slow soup.
TASKS_PER_WORKER = 4

_MAX_TASK_SIZE = 1 << 17
_ROOM_TO_START = 1 << 26  # bytes

T = TypeVar("T")
Task = Callable[[Context], T]


class Workers(Protocol):
    """A queue of tasks, each of which is run with a context of one thread."""

    @property
    def count(self) -> int: ...

    @property
    def task_seconds(self) -> float:
        """How long a task should take."""

    def prepare(self, task: Task[None], poll: Callable[[], object]) -> None:
        """Run a task that compiles, wherever the others will run."""

    def submit(self, task: Task[Any]) -> None: ...

    def take_oldest(self) -> Any:
        """What the task returned, or None if it is still running after a short wait."""

    def close(self) -> None:
        """Abandon the tasks that remain."""


class ThreadWorkers:
    """This machine's cores. Compiled code runs without the GIL."""

    task_seconds = 0.2

    def __init__(self, count: int | None) -> None:
        self.count = thread_count(
            count if count is None else whole_number(count, "workers", least=1)
        )
        # Python waits for ever for a thread that runs out of memory as it starts.
        check_room(_ROOM_TO_START, "starting the workers")
        self._jobs: list[Job] = []
        self._waiting: SimpleQueue[tuple[Task[Any], Future[Any]] | None] = SimpleQueue()
        self._tasks: deque[Future[Any]] = deque()
        self._closed = threading.Event()

    def prepare(self, task: Task[None], poll: Callable[[], object]) -> None:
        task(Context(threads=1))  # On the caller's thread, where Ctrl-C can reach it.

    def submit(self, task: Task[Any]) -> None:
        self._tasks.append(Future())
        self._waiting.put((task, self._tasks[-1]))
        if len(self._jobs) < self.count:
            if (job := start_job(self._serve)) is None:
                raise ResourceError("the system can't start a thread; ask for fewer workers")
            self._jobs.append(job)

    def take_oldest(self) -> Any:
        return self._tasks.popleft().result() if wait([self._tasks[0]], POLL_SECONDS).done else None

    def close(self) -> None:
        self._closed.set()
        self._waiting.put(None)
        for job in self._jobs:
            job.abandon()

    def _serve(self) -> None:
        while (waiting := self._waiting.get()) and not self._closed.is_set():
            task, future = waiting
            try:
                future.set_result(task(Context(threads=1, progress=self._stop_if_closed)))
            except BaseException as error:
                future.set_exception(error)
        self._waiting.put(None)  # It wakes the next thread.

    def _stop_if_closed(self, _fraction: float) -> None:
        if self._closed.is_set():
            raise CancelledError


def results_in_order(
    workers: Workers, numbers: range, task_for: Callable[[range], Task[T]], first_size: int
) -> Iterator[T | None]:
    """The results for one range of `numbers` after another; and None while waiting, often."""
    sizes, size = deque[int](), first_size
    while numbers or sizes:
        count = workers.count
        while numbers and len(sizes) < TASKS_PER_WORKER * count:
            # Tasks shrink toward the end, so that the workers finish together.
            share = numbers[: min(size, max(size // 8, len(numbers) // (2 * count), first_size))]
            workers.submit(partial(_timed, task_for(share)))
            numbers = numbers[len(share) :]
            sizes.append(len(share))
        if (done := workers.take_oldest()) is None:
            yield None
            continue
        result, seconds = done
        fitting = int(sizes.popleft() * workers.task_seconds / max(seconds, 1e-6))
        size = max(1, size // 2, min(fitting, 4 * size, _MAX_TASK_SIZE))
        yield result


def _timed(task: Task[T], context: Context) -> tuple[T, float]:
    started = working_clock()
    return task(context), working_clock() - started
