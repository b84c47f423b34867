"""CaDiCaL, in a process of its own so that it can be stopped at any moment.

None of python-sat's CaDiCaLs has `interrupt`. They take a budget of conflicts, but that doesn't
bound the time spent simplifying a large formula; they hold the GIL; and their own Ctrl-C handler
jumps out of the solver and leaves it unusable.
"""

from __future__ import annotations

import atexit
import os
import pickle
import subprocess
import sys
import time
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from queue import Empty, SimpleQueue
from subprocess import DEVNULL, PIPE
from threading import Thread
from typing import Self
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from lifeplane.errors import ResourceError, missing_extra
from lifeplane.runtime.interrupts import uninterrupted
from lifeplane.search import worker
from lifeplane.search.formula import Formula, Literals
from lifeplane.search.verdicts import Deadline

_POLL_SECONDS = 0.02
_LITERALS_IN_A_REQUEST = 100_000
_MAX_WAITING_REQUESTS = 16  # Clauses are made far faster than the solver takes them.
# Starting a process takes longer than a small search, so one is kept, unless it has grown large.
_MAX_KEPT_LITERALS = 2_000_000

Request = tuple[str, object]


def solver_folder() -> Path:
    """The folder that python-sat is installed in."""
    package = find_spec("pysat")
    if package is None or package.origin is None:
        raise missing_extra("search", "searching")
    return Path(package.origin).parents[1]


class _Process:
    """A running `worker.py`, and its guard. A thread does the talking, which can block."""

    def __init__(self) -> None:
        paths = [os.environ.get("PYTHONPATH"), str(solver_folder())]
        self._child = subprocess.Popen(
            [sys.executable, "-P", worker.__file__],
            stdin=PIPE,
            stdout=PIPE,
            stderr=DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, paths))},
        )
        self._guard = subprocess.Popen(
            [sys.executable, "-I", "-S", worker.__file__, str(self._child.pid)],
            bufsize=0,
            stdin=PIPE,
            stdout=DEVNULL,
            stderr=DEVNULL,
        )
        _started.add(self)
        self.requests: SimpleQueue[Request | None] = SimpleQueue()
        self.answers: SimpleQueue[bytes | Exception | None] = SimpleQueue()
        Thread(target=self._relay, daemon=True).start()

    def _relay(self) -> None:
        assert self._child.stdin and self._child.stdout
        try:
            with self._child.stdin as outgoing, self._child.stdout as incoming:
                while request := self.requests.get():
                    pickle.dump(request, outgoing)
                    outgoing.flush()
                    if request[0] == "solve":
                        self.answers.put(pickle.load(incoming))
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.answers.put(error)

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    @property
    def is_guarded(self) -> bool:
        return self._guard.poll() is None

    def release_guard(self) -> None:
        assert self._guard.stdin
        self._guard.stdin.close()

    def kill(self) -> int:
        """End it if it hasn't ended, and give its exit status."""
        self._child.kill()
        self.requests.put(None)
        self._guard.kill()  # Before the solver is waited for, after which its id may be another's.
        self._guard.wait()
        self.release_guard()
        return self._child.wait()


_started: WeakSet[_Process] = WeakSet()
_idle: list[_Process] = []


def _disown() -> None:
    """A forked child must not use its parent's solvers, nor keep them alive after the parent."""
    for process in _started:
        process.release_guard()
    _idle.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_disown)


@atexit.register
def _kill_idle() -> None:
    while _idle:
        _idle.pop().kill()


def _idle_or_new_process() -> _Process:
    with suppress(IndexError):
        if (process := _idle.pop()).is_alive and process.is_guarded:
            return process
        process.kill()
    with uninterrupted():
        return _Process()


class Solver(Formula):
    """A formula whose clauses go to the solver as they are made. Use it in a `with` block."""

    def __init__(self, deadline: Deadline, **options: int) -> None:
        self._deadline = deadline
        self._process = _idle_or_new_process()
        self._process.requests.put(("start", options))
        self._unsent: list[tuple[int, bytes]] = []
        self._literals = self._literals_sent = 0
        self._is_busy = False
        self._values = np.zeros(0, np.bool_)
        super().__init__()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        is_small = self._literals <= _MAX_KEPT_LITERALS
        if is_small and not self._is_busy and not _idle and not sys.is_finalizing():
            self._process.requests.put(("forget", None))
            _idle.append(self._process)
        else:
            self._process.kill()

    def _store(self, clauses: Literals) -> None:
        self._unsent.append((clauses.shape[1], clauses.tobytes()))
        self._literals += clauses.size
        if self._literals - self._literals_sent > _LITERALS_IN_A_REQUEST:
            self._send("add")

    def _send(self, word: str) -> None:
        self._is_busy = True
        self._deadline.poll()
        while self._process.requests.qsize() > _MAX_WAITING_REQUESTS and self._process.is_alive:
            time.sleep(_POLL_SECONDS)
            self._deadline.poll()
        self._process.requests.put((word, self._unsent))
        self._unsent, self._literals_sent = [], self._literals

    def solve(self) -> bool:
        """Whether the clauses so far can be satisfied. It raises if it can't find out."""
        self._send("solve")
        while True:
            self._deadline.poll()
            with suppress(Empty):
                answer = self._process.answers.get(timeout=_POLL_SECONDS)
                break
        if isinstance(answer, Exception):
            raise ResourceError(
                f"the solver's process ended with status {self._process.kill()} and no answer; "
                "it may have run out of memory"
            )
        self._is_busy = False
        if answer is not None:
            # The solver lists no variable past the last that a clause has; those are free.
            self._values = np.frombuffer(b"\0" + answer.ljust(self.variables, b"\0"), np.bool_)
        return answer is not None

    def values(self, literals: Literals) -> NDArray[np.bool_]:
        """What the last solution makes of these literals."""
        values: NDArray[np.bool_] = self._values[abs(literals)] ^ (literals < 0)
        return values
