"""How long searches give their callers a turn."""

from collections.abc import Callable

from lifeplane.errors import InputError
from lifeplane.interrupts import Progress

Tick = Callable[[], object]
"""Called often during long work, so that a caller can show progress or cancel by raising."""


def no_tick() -> None:
    """The `Tick` of a caller who wants none."""


def checked_progress(progress: Progress | None) -> Progress:
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function or None, not {progress!r:.60}")
    return progress or (lambda _: None)
