"""Boards of one shape that advance together: what the array functions run."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, Protocol

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lifeplane.engines.base import Pace
from lifeplane.engines.memory import available_memory, megabytes
from lifeplane.engines.seams import seams_of
from lifeplane.errors import ResourceError
from lifeplane.rules import Topology

States = NDArray[np.uint8]
Curves = NDArray[np.int64]

_ALWAYS_FITS = 2**26


class Group(Protocol):
    """It is made from a C-contiguous (B, H, W) of checked true states, which it copies."""

    def advance(self, generations: int, curves: Curves | None = None) -> Iterator[int]:
        """Work a slice of time for each item taken, which is the generations finished so far.

        `curves[board, n]` receives the population after n + 1 generations.
        """

    def write(self, states: NDArray[Any]) -> None:
        """Fill a C-contiguous array, of any type, with the boards as they stand."""


def new_array(shape: Sequence[int], dtype: DTypeLike, what: str) -> NDArray[Any]:
    """Room for a result. The system may promise memory that it lacks, so ask what is free."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < _ALWAYS_FITS or size <= available_memory():
        with suppress(MemoryError):
            return np.empty(shape, dtype)
    raise ResourceError(f"out of memory: {what} needs {megabytes(size)}, which is not free")


def paced(pace: Pace, total: int, work: Callable[[int, int], None]) -> Iterator[int]:
    """Call `work(start, stop)` on one slice of `total` after another, and yield each stop."""
    done = 0
    while done < total:
        share, started = min(total - done, pace.quota), time.perf_counter()
        work(done, done + share)
        pace.learn(share, time.perf_counter() - started)
        done += share
        yield done


def ghosts_of(board: Topology) -> NDArray[Any]:
    """Each cell just outside the board that shows one on it: rows of x, y, source x, source y."""
    runs = [np.zeros((0, 4), np.int64)]
    for x, y, dx, dy, source_x, source_y, source_dx, source_dy, length in seams_of(board).tolist():
        steps = np.outer(np.arange(length), (dx, dy, source_dx, source_dy))
        runs.append(steps + np.array([x, y, source_x, source_y]))
    return np.concatenate(runs)
