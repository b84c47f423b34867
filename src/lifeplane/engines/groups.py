"""Boards of one shape that advance together: what the array functions run."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator, Sequence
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


def check_room(size: int, what: str) -> None:
    """The system may promise memory that it lacks, and end the process when it is used."""
    if size >= _ALWAYS_FITS and size > (free := available_memory()):
        raise ResourceError(
            f"out of memory: {what} needs {megabytes(size)}, and {megabytes(free)} is free"
        )


def new_array(shape: Sequence[int], dtype: DTypeLike, what: str) -> NDArray[Any]:
    check_room(math.prod(shape) * np.dtype(dtype).itemsize, what)
    return np.empty(shape, dtype)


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
