"""Skipping ahead once the cells repeat, where HashLife can't."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

from lifeplane.engines.base import SLICE_SECONDS
from lifeplane.errors import ResourceError

State = TypeVar("State")

# Even, for flashing backgrounds, and a multiple of the common periods.
STRIDE = 120
# A run shorter than this would spend more on looking than it could save.
WORTH_WATCHING = 20 * STRIDE
# The stride doubles until looking takes only these seconds, or this share of the time.
_CHEAP_LOOK, _LOOKING_SHARE = 5e-4, 0.05


class CycleSkipper(Generic[State]):
    """Brent's method, on the states seen every so many generations."""

    def __init__(
        self,
        run: Callable[[int], int],
        state: Callable[[], State],
        equal: Callable[[State, State], bool],
    ) -> None:
        self._run, self._state, self._equal = run, state, equal
        self._landmark: State | None = None
        self._since_landmark = 0
        self._stride = self._patience = STRIDE
        self._run_seconds = 0.0  # Since the last look.
        self._cycle = 0  # A multiple of the period, once one is known.

    def run(self, generations: int) -> int:
        """Like an engine's `run`, but whole cycles take no time."""
        if self._cycle:
            skipped = generations - generations % self._cycle
            return skipped or self._run(generations)
        if generations < max(WORTH_WATCHING, self._stride):
            self._landmark = None
            return self._run(generations)
        done, deadline = 0, time.perf_counter() + SLICE_SECONDS
        while (
            generations - done >= self._stride
            and not self._cycle
            and time.perf_counter() < deadline
        ):
            try:
                more = self._watch()
            except ResourceError:
                if not done:
                    raise
                break  # Count what was done; the next call will fail in the same way.
            if not more:
                break  # The engine needs something seen to first.
            done += more
        return done

    def _watch(self) -> int:
        if self._landmark is None:
            self._landmark, self._since_landmark = self._state(), 0
        started = time.perf_counter()
        done = self._run(self._stride - self._since_landmark % self._stride)
        self._run_seconds += time.perf_counter() - started
        self._since_landmark += done
        if done and self._since_landmark % self._stride == 0:
            self._look(self._landmark)
        return done

    def _look(self, landmark: State) -> None:
        started = time.perf_counter()
        if self._equal(self._state(), landmark):
            self._cycle, self._landmark = self._since_landmark, None
        elif time.perf_counter() - started > max(_CHEAP_LOOK, _LOOKING_SHARE * self._run_seconds):
            self._landmark, self._stride = None, 2 * self._stride
        elif self._since_landmark >= self._patience:
            self._landmark, self._patience = None, 2 * max(self._patience, self._stride)
        self._run_seconds = 0.0
