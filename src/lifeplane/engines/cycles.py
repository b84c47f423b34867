"""Skipping ahead on a finite board once it repeats."""

import time
from collections.abc import Callable
from typing import Generic, TypeVar

from lifeplane.engines.base import SLICE_SECONDS

State = TypeVar("State")

# Even, for flashing backgrounds, and a multiple of the common periods.
STRIDE = 120
# A run shorter than this would spend more on looking than it could save.
WORTH_WATCHING = 20 * STRIDE


class CycleSkipper(Generic[State]):
    """Brent's method, on the states seen every `STRIDE` generations."""

    def __init__(
        self,
        run: Callable[[int], int],
        state: Callable[[], State],
        equal: Callable[[State, State], bool],
    ) -> None:
        self._run, self._state, self._equal = run, state, equal
        self._landmark: State | None = None
        self._since_landmark = 0
        self._patience = STRIDE
        self._cycle = 0  # A multiple of the period, once one is known.

    def run(self, generations: int) -> int:
        """Like an engine's `run`, but whole cycles take no time."""
        if self._cycle:
            skipped = generations - generations % self._cycle
            return skipped or self._run(generations)
        if generations < WORTH_WATCHING:
            self._landmark = None
            return self._run(generations)
        done, deadline = 0, time.perf_counter() + SLICE_SECONDS
        while generations - done >= STRIDE and not self._cycle and time.perf_counter() < deadline:
            if not (more := self._watch()):
                break  # The engine needs something seen to first.
            done += more
        return done

    def _watch(self) -> int:
        if self._landmark is None:
            self._landmark, self._since_landmark = self._state(), 0
        done = self._run(STRIDE - self._since_landmark % STRIDE)
        self._since_landmark += done
        if done and self._since_landmark % STRIDE == 0:
            if self._equal(self._state(), self._landmark):
                self._cycle, self._landmark = self._since_landmark, None
            elif self._since_landmark >= self._patience:
                self._landmark, self._patience = None, 2 * self._patience
        return done
