"""How much memory a job may use."""

import ctypes
import math
import sys
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lifeplane.core.caching import cached_property
from lifeplane.core.counts import parse_memory
from lifeplane.errors import ResourceError
from lifeplane.runtime import containers

# The rest is for results, conversions and other programs.
_DEFAULT_SHARE = 0.5
_FRESH_SECONDS = 0.25  # How long a figure for the free memory is reused.
_ALWAYS_THERE = 2**24  # An engine may have this much without asking the system.
_ALWAYS_FITS = 2**26  # An array smaller than this is not worth asking the system about.


class MemoryLimit:
    """The caller's `memory`, or a share of what is free when that first matters."""

    def __init__(self, memory: int | str | None = None) -> None:
        self.asked = None if memory is None else parse_memory(memory)

    @cached_property
    def bytes(self) -> int:
        if self.asked is None:
            return int(_lately_available(int(time.monotonic() / _FRESH_SECONDS)) * _DEFAULT_SHARE)
        return self.asked if self.asked <= _ALWAYS_THERE else min(self.asked, available_memory())

    def allows(self, size: int) -> bool:
        return (self.asked is None and size <= _ALWAYS_THERE) or size <= self.bytes

    def shortfall(self, size: int, what: str) -> str | None:
        """Why something of this size is not allowed, if it is not."""
        if self.allows(size):
            return None
        return f"{what} needs {megabytes(size)}, and the memory limit is {megabytes(self.bytes)}"

    def require(self, size: int, what: str) -> None:
        if not self.allows(size):
            raise self.exceeded(f"{what} needs {megabytes(size)}")

    def exceeded(self, cause: str) -> ResourceError:
        if self.asked is not None and self.bytes < self.asked:
            limit = f"only {megabytes(self.bytes)} was free; close other programs"
        else:
            limit = f"the limit is {megabytes(self.bytes)}; allow more memory"
        return ResourceError(f"out of memory: {cause}, and {limit}, or ask for fewer generations")


class NoLimit(MemoryLimit):
    def allows(self, size: int) -> bool:
        return True


def check_room(size: int, what: str) -> None:
    """The system may promise memory that it lacks, and end the process when it is used."""
    if size >= _ALWAYS_FITS and size > (free := available_memory()):
        raise ResourceError(
            f"out of memory: {what} needs {megabytes(size)}, and {megabytes(free)} is free"
        )


def new_array(shape: Sequence[int], dtype: DTypeLike, what: str) -> NDArray[Any]:
    check_room(math.prod(shape) * np.dtype(dtype).itemsize, what)
    return np.empty(shape, dtype)


def megabytes(size: int) -> str:
    return f"{size / 1e6:.3g} MB" if size < 10**8 else f"{size // 10**6:,} MB"


def available_memory() -> int:
    """The least that the system, a container and the process's own limits leave free."""
    import psutil  # Small jobs never ask, and so start sooner.

    free: int = psutil.virtual_memory().available
    return max(min(free, *containers.memory_room(), *_process_room(), sys.maxsize), 0)


@lru_cache(maxsize=1)
def _lately_available(_interval: int) -> int:
    """Asking takes a millisecond or two, which is longer than many jobs."""
    return available_memory()


def _process_room() -> Iterator[int]:
    """What the process may yet reserve, whether or not it touches it."""
    import psutil

    if sys.platform == "win32":
        # psutil doesn't report the commit limit. This is MEMORYSTATUSEX, whose size comes first.
        status = (ctypes.c_uint64 * 8)(64)
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        yield status[4]
        return
    import resource

    for kind, figure in ((resource.RLIMIT_AS, "vms"), (resource.RLIMIT_DATA, "data")):
        limit, _ = resource.getrlimit(kind)
        if limit != resource.RLIM_INFINITY:
            yield limit - getattr(psutil.Process().memory_info(), figure, 0)
