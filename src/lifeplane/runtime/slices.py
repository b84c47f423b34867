"""Compiled code can't be interrupted, so long work is cut into slices of about 20 ms."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lifeplane.errors import ResourceError

SLICE_SECONDS = 0.02

Clock = Callable[[], float]


class _Compiling(threading.local):
    seconds = 0.0


_compiling = _Compiling()


def working_clock() -> float:
    """Seconds on a clock that stands still while this thread compiles."""
    return time.perf_counter() - _compiling.seconds


@contextmanager
def as_compiling() -> Iterator[None]:
    """Stop `working_clock` for a block."""
    offset = _compiling.seconds - time.perf_counter()
    try:
        yield
    finally:
        _compiling.seconds = offset + time.perf_counter()


class SliceSizer:
    """How much work fits in a slice, in the caller's own unit, learned by timing it."""

    def __init__(self, quota: int, clock: Clock = working_clock) -> None:
        self.quota = quota
        self._clock = clock
        self._started = 0.0

    def start(self) -> int:
        """Start timing a slice, and give its quota."""
        self._started = self._clock()
        return self.quota

    def finish(self, work: int) -> float:
        """Learn from the work that was done since `start`, and give its seconds."""
        seconds = self._clock() - self._started
        if work >= self.quota or seconds > SLICE_SECONDS:
            fitting = int(work * SLICE_SECONDS / max(seconds, 1e-9))
            self.quota = max(1, min(fitting, 4 * self.quota))
        return seconds


def fill_slice(step: Callable[[int], int], total: int, clock: Clock) -> int:
    """Repeat a short `step(left)` for one slice, or until it does nothing, and add up its work."""
    done, deadline = step(total), clock() + SLICE_SECONDS
    while 0 < done < total and clock() < deadline:
        try:
            more = step(total - done)
        except ResourceError:
            break  # What was done must be counted; the next slice fails in the same way.
        if not more:
            break
        done += more
    return done
