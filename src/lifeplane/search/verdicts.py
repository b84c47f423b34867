"""How any search ends: with results that were checked, with a proof of none, or unfinished."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from numbers import Real

from lifeplane.errors import InputError, LifeError
from lifeplane.pattern import Pattern
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress


class TimedOut(LifeError):
    """A search ran out of time, which proves nothing."""

    best: Pattern | None = None  # If it sought the fewest cells, the solution with fewest so far.


class Deadline:
    """Ends a search when `timeout` seconds have passed, or when `progress` raises."""

    def __init__(self, timeout: float | None, progress: Progress | None) -> None:
        if timeout is not None and not (isinstance(timeout, Real) and float(timeout) >= 0):
            raise InputError(f"a timeout is a number of seconds from 0 up, not {timeout!r:.60}")
        self._seconds = math.inf if timeout is None else float(timeout)
        self._started = time.monotonic()
        self.context = Context(progress=progress)

    def poll(self) -> None:
        elapsed = time.monotonic() - self._started
        if elapsed >= self._seconds:
            raise TimedOut(
                f"the search timed out after {self._seconds:g} s, so the answer is unknown"
            )
        self.context.fraction = elapsed / self._seconds
        self.context.poll()


class Results(Iterator[Pattern]):
    """A search's results, whose end proves that there are no more.

    A generator that has raised seems to have ended. This raises the same error again instead.
    """

    def __init__(self, found: Iterator[Pattern]) -> None:
        self._found = found
        self._error: BaseException | None = None

    def __next__(self) -> Pattern:
        if self._error is not None:
            raise self._error
        try:
            return next(self._found)
        except BaseException as error:
            self._error = error
            raise


def confirm(agrees: bool) -> None:
    """Every solution is run on the engines before it is returned."""
    if not agrees:
        raise RuntimeError("the engines contradict the search; this is a fault in lifeplane")
