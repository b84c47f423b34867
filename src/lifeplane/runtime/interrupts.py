"""Stopping long work. Ctrl-C is held back until an engine is consistent, and is never lost."""

# `signal` wraps this with conversions to enums, which take far longer than the calls.
import _signal  # type: ignore[import-not-found]
import _thread
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from lifeplane.errors import InputError

# Called with the fraction done. Raising from it cancels the work.
Progress = Callable[[float], object]

# What `kill` and a closed terminal send. Windows has no SIGHUP.
_ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]

_received: list[int] = []  # The one of them that is ending the command, if any.


def checked_progress(progress: Progress | None) -> Progress:
    if progress is not None and not callable(progress):
        raise InputError(f"progress must be a function or None, not {progress!r:.60}")
    return progress or _ignore


def _ignore(_fraction: float) -> None:
    pass


def share(progress: Progress | None, done: int, size: int, whole: int) -> Progress:
    """Report for `size` units of a `whole` job, which come after `done`."""
    return lambda fraction: progress and progress(done / whole + fraction * (size / whole))


def _handlers(numbers: list[int]) -> dict[int, Any]:
    """Those that can be replaced: only the main thread gets signals, or may set handlers."""
    if threading.current_thread() is not threading.main_thread():
        return {}
    return {number: _signal.getsignal(number) for number in numbers}


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Deliver Ctrl-C, SIGTERM and SIGHUP after this block instead of inside it, so keep it short.

    A signal that has no handler in Python is left to the system.
    """
    usual = {n: each for n, each in _handlers([signal.SIGINT, *_ENDINGS]).items() if callable(each)}
    held: dict[int, FrameType | None] = {}
    is_holding = True

    def hold(number: int, frame: FrameType | None) -> None:
        if is_holding:
            held[number] = frame
        else:  # Another signal may raise before this handler has been taken away.
            usual[number](number, frame)

    try:
        for number in usual:
            _signal.signal(number, hold)
        yield
    finally:
        is_holding = False
        for number, handler in usual.items():
            _signal.signal(number, handler)
        for number, frame in held.items():
            usual[number](number, frame)


@contextmanager
def endings_as_ctrl_c() -> Iterator[list[int]]:
    """Treat SIGTERM and SIGHUP as Ctrl-C. The list that is given gets the one that came.

    One that is ignored, as under `nohup`, or that has a handler already, is left as it is.
    """
    taken = [n for n, handler in _handlers(_ENDINGS).items() if handler == signal.SIG_DFL]
    try:
        for number in taken:
            signal.signal(number, _press_ctrl_c)
        yield _received
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        _received.clear()


def _press_ctrl_c(number: int, _frame: FrameType | None) -> None:
    # `timeout` and a closing terminal send theirs twice, and the second would cut the saving short.
    if _received:
        return
    _received.append(number)
    if not callable(signal.getsignal(signal.SIGINT)):  # A script's background jobs ignore Ctrl-C.
        raise KeyboardInterrupt
    signal.raise_signal(signal.SIGINT)  # An event loop has its own way to stop.


@contextmanager
def no_lost_interrupts() -> Iterator[None]:
    """Python drops a Ctrl-C that lands in a destructor, or in a callback from LLVM: repeat it."""
    usual = sys.unraisablehook

    def repeat(dropped: "sys.UnraisableHookArgs") -> None:
        if dropped.exc_type is KeyboardInterrupt:
            number = _received.pop() if _received else signal.SIGINT
            threading.Timer(0.02, _thread.interrupt_main, [number]).start()
        else:
            usual(dropped)

    sys.unraisablehook = repeat
    try:
        yield
    finally:
        sys.unraisablehook = usual
