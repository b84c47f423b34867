"""What a container allows this process, as Linux's control groups state it."""

import contextlib
import math
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_MEMBERSHIP = Path("/proc/self/cgroup")
_ROOT = Path("/sys/fs/cgroup")

# By version of control groups: the files of the limit and the usage, and the idle cache's figure.
_MEMORY_NAMES = {
    1: ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
    2: ("memory.max", "memory.current", "inactive_file"),
}
# The files that hold the processor time allowed in each period, and then the period.
_QUOTA_FILES = {1: ("cpu.cfs_quota_us", "cpu.cfs_period_us"), 2: ("cpu.max",)}


def memory_room() -> Iterator[int]:
    """The bytes that each group has left; idle file cache counts as free."""
    for version, folder in _groups("memory"):
        limit, usage, idle_cache = _MEMORY_NAMES[version]
        with contextlib.suppress(OSError, ValueError):  # No limit is written "max".
            room = int((folder / limit).read_text()) - int((folder / usage).read_text())
            figures = dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))
            yield room + int(figures.get(idle_cache, 0))


@cache  # Every job asks, and reading the files takes longer than a small one.
def core_quotas() -> tuple[int, ...]:
    """The cores that each group with a quota can keep busy, rounded up."""
    quotas = []
    for version, folder in _groups("cpu"):
        with contextlib.suppress(OSError, ValueError):  # No limit is written "max", or -1.
            text = " ".join((folder / name).read_text() for name in _QUOTA_FILES[version])
            allowed, period = map(int, text.split())
            if allowed > 0:
                quotas.append(math.ceil(allowed / period))
    return tuple(quotas)


def _groups(controller: str) -> Iterator[tuple[int, Path]]:
    """The version and folder of this process's group, and of each group above it."""
    try:
        lines = _MEMBERSHIP.read_text().splitlines()
    except OSError:
        return
    for _, controllers, group in (line.split(":", 2) for line in lines):
        own = Path(group.lstrip("/"))
        for part in own, *own.parents:
            if not controllers:
                yield 2, _ROOT / part
            elif controller in controllers.split(","):
                yield 1, _ROOT / controller / part
