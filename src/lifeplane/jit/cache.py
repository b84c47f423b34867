"""Object files on disk. The cache only ever saves time: any fault in it means compiling again.

A file is the SHA-256 of its key and code, and then the code. It appears by renaming, so
processes that start together never see half of one. Its time is that of its last use.

Anyone can compute that checksum, so code is taken only from where no other user could have put it.
"""

import contextlib
import hashlib
import os
import re
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from lifeplane.jit import target
from lifeplane.runtime.interrupts import no_lost_interrupts, uninterrupted
from lifeplane.runtime.slices import as_compiling
from lifeplane.version import __version__

_DIGEST_BYTES = 32
MAX_FILES = 4000  # Of kernels, and as many again of routines.
KERNEL = "kernel-"  # How the names of kernels' files begin.
_UNNOTICED_SECONDS = 1.0

_lock = threading.RLock()
_listeners: list[Callable[[], None]] = []
_seconds_building = 0.0


# A child forked in the middle of a compilation would inherit LLVM's locks, held for ever.
if hasattr(os, "register_at_fork"):

    def _renew_lock() -> None:
        global _lock
        _lock = threading.RLock()

    os.register_at_fork(
        before=lambda: _lock.__enter__(),
        after_in_parent=lambda: _lock.release(),
        after_in_child=_renew_lock,
    )


def on_compile(listener: Callable[[], None]) -> None:
    """Have `listener` called once, from any thread, when the wait for compiling can be felt."""
    _listeners.append(listener)


def folder() -> Path | None:
    """Where the cache belongs, unless that is in a home folder and there is none."""
    with contextlib.suppress(RuntimeError):
        if chosen := os.environ.get("LIFEPLANE_CACHE"):
            return Path(chosen).expanduser()
        import platformdirs

        usual = Path(platformdirs.user_cache_dir("lifeplane", appauthor=False))
        # With no home folder it may still begin with "~", or with a name such as /nonexistent.
        home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path's raises, though XDG's may serve)
        if usual.is_absolute() and (home.is_dir() or not usual.is_relative_to(home)):
            return usual
    return None


def private_folder() -> Path | None:
    """The cache's folder, made if need be, unless another user could write to it."""
    if place := folder():
        with contextlib.suppress(OSError):
            place.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _is_private(place.stat()):
                return place
    return None


def _is_private(status: os.stat_result) -> bool:
    if sys.platform == "win32":  # Its `stat` tells neither the owner nor who may write.
        return True
    return status.st_uid == os.geteuid() and not status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)


@contextlib.contextmanager
def using_llvm() -> Iterator[None]:
    with _lock, as_compiling(), no_lost_interrupts():
        yield


def address_for(name: str, description: str, build: Callable[[], bytes]) -> int:
    """Load the code that the description identifies, building it first if the cache lacks it."""
    with using_llvm():
        import llvmlite

        key = f"{description} {target.host()} {llvmlite.__version__} {__version__}".encode()
        file_name = f"{name}-{hashlib.sha256(key).hexdigest()[:24]}.o"
        place = private_folder()
        code = _read(place / file_name, key) if place else None
        if code is None:
            with _announced_if_slow():
                code = build()
            if place:
                _write(place / file_name, hashlib.sha256(key + code).digest() + code)
        return target.load(code)


@contextlib.contextmanager
def _announced_if_slow() -> Iterator[None]:
    global _seconds_building
    started = time.perf_counter()
    timer = threading.Timer(_UNNOTICED_SECONDS - _seconds_building, _announce)
    if _listeners:
        with uninterrupted(), contextlib.suppress(RuntimeError):  # No more threads can be started.
            timer.start()
    try:
        yield
    finally:
        timer.cancel()
        _seconds_building += time.perf_counter() - started
    if _seconds_building >= _UNNOTICED_SECONDS:
        _announce()


def _announce() -> None:
    with contextlib.suppress(IndexError):
        while True:
            _listeners.pop()()


def _read(path: Path, key: bytes) -> bytes | None:
    try:
        with path.open("rb") as file:
            # The folder may have been open to others once, or been swapped since it was checked.
            if not _is_private(os.fstat(file.fileno())):
                return None
            digest, code = file.read(_DIGEST_BYTES), file.read()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return code if hashlib.sha256(key + code).digest() == digest else None


def _write(path: Path, content: bytes) -> None:
    with contextlib.suppress(OSError):
        draft = path.with_name(f"{path.name}.{os.urandom(6).hex()}.draft")
        try:
            draft.touch(mode=0o600, exist_ok=False)
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        _prune(path.parent, path.name.startswith(KERNEL))


def _prune(place: Path, kernels: bool) -> None:
    """Every rule leaves its own routines, so a search of rule space would fill the disk.

    Kernels are counted apart: a long search loads them only once, and they are slow to make again.
    """
    names = [entry.name for entry in os.scandir(place) if entry.name.startswith(KERNEL) == kernels]
    if len(names) > MAX_FILES:
        ours = [place / name for name in names if re.fullmatch(r".*-[0-9a-f]{24}\.o", name)]
        for path in sorted(ours, key=lambda path: path.stat().st_mtime)[: -MAX_FILES // 2]:
            path.unlink(missing_ok=True)
