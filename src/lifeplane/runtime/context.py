"""One job's limits and meters, shared by every engine and search that works on it."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from lifeplane.core.caching import cached_property
from lifeplane.runtime.interrupts import Progress, checked_progress
from lifeplane.runtime.memory import MemoryLimit
from lifeplane.runtime.slices import working_clock
from lifeplane.runtime.threads import thread_count

_REPORT_SECONDS = 0.04


class _OverBudget(Exception):
    pass


class Context:
    """The threads and memory that a job may use, the work that it has done, and its cancelling.

    Work is counted in cell generations. A `metered` job has one thread, and a clock that only its
    work moves. So it makes the same choices on every machine, and a budget ends at the same point.
    Use a context from one thread at a time.
    """

    def __init__(
        self,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: Progress | None = None,
        *,
        metered: bool = False,
    ) -> None:
        if threads is not None:
            self.threads = thread_count(threads)
        if metered:
            self.threads = 1
        self.is_metered = metered
        self.memory = MemoryLimit(memory)
        self.progress = checked_progress(progress)
        self.fraction = 0.0  # Of the job that is done, as `progress` will be told.
        self.work = 0
        self.max_memo_bytes = sys.maxsize  # For one memoising engine, within `memory`.
        self._deadline = math.inf  # On the metered clock.
        self._metered_seconds = 0.0
        self._next_report = time.perf_counter() + _REPORT_SECONDS

    @cached_property
    def threads(self) -> int:
        """Every core, unless a number was given. Small jobs are spared asking the system."""
        return thread_count(None)

    def poll(self) -> None:
        """Let the job be stopped: by its budget, or by `progress` raising."""
        if self._metered_seconds > self._deadline:
            raise _OverBudget
        if time.perf_counter() >= self._next_report:
            self.progress(self.fraction)
            self._next_report = time.perf_counter() + _REPORT_SECONDS

    def spend(self, work: int, seconds: float) -> None:
        """Count some work, and the seconds that this usually takes."""
        self.work += work
        self._metered_seconds += seconds

    def clock(self) -> float:
        """Seconds, without those spent compiling."""
        return self._metered_seconds if self.is_metered else working_clock()

    @contextmanager
    def memo_limit(self, size: int) -> Iterator[None]:
        """Have the memoising engines made in a block collect garbage at this many bytes."""
        outer, self.max_memo_bytes = self.max_memo_bytes, size
        try:
            yield
        finally:
            self.max_memo_bytes = outer

    @contextmanager
    def budget(self, seconds: float) -> Iterator[None]:
        """Abandon the block at the first `poll` after work that usually takes this long."""
        assert self.is_metered
        outer = self._deadline
        self._deadline = min(outer, self._metered_seconds + seconds)
        try:
            yield
        except _OverBudget:
            if self._metered_seconds > outer:
                raise
        finally:
            self._deadline = outer
