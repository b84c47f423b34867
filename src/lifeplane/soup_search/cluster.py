"""A dask.distributed cluster as the workers of a census.

A task is a search and a range of numbers, so each worker makes its own soups and compiles for its
own processor. Dask runs a task again if its worker dies, and a tally is only ever taken once.
"""

from __future__ import annotations

import logging
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from lifeplane.errors import InputError, LifeError, ResourceError, missing_extra
from lifeplane.runtime.context import Context
from lifeplane.soup_search.workers import POLL_SECONDS, Task

_CONNECT_SECONDS = 10
_RECOUNT_SECONDS = 2.0  # Workers come and go.
_MIN_TASK_SECONDS = 0.5
_MAX_TASKS_PER_SECOND = 50  # The client fetches each tally in turn.


def _distributed() -> Any:
    try:
        import distributed
    except ImportError:
        raise missing_extra("cluster", "a census on a Dask cluster") from None
    return distributed


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at an address, for the command line."""
    distributed = _distributed()
    if not address.strip():  # Dask would take this as a wish for a new cluster.
        raise InputError("a scheduler's address looks like tcp://HOST:8786, but this one is empty")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except OSError:
        raise ResourceError(f"no Dask scheduler answers at {address}") from None
    except (ValueError, TypeError) as error:
        raise InputError(
            f"{address!r} is not a scheduler's address, such as tcp://HOST:8786 ({error})"
        ) from None
    # Dask logs tracebacks of its own when a scheduler goes away; the census says so in one line.
    silenced = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with client:
            yield client
    finally:
        logging.disable(silenced)


def _on_one_thread(task: Task[Any]) -> Any:
    return task(Context(threads=1))


class DaskWorkers:
    def __init__(self, client: Any) -> None:
        if not isinstance(client, _distributed().Client) or client.asynchronous:
            raise InputError(f"client must be a blocking dask.distributed.Client, not {client!r}")
        self._client = client
        self._tasks: deque[Any] = deque()
        self._count, self._recount_at = 1, time.monotonic()

    @property
    def count(self) -> int:
        """At least 1, so that a cluster that starts workers on demand sees a demand."""
        if time.monotonic() >= self._recount_at:
            with self._explaining_errors():
                self._count = max(1, sum(self._client.nthreads().values()))
            self._recount_at = time.monotonic() + _RECOUNT_SECONDS
        return self._count

    @property
    def task_seconds(self) -> float:
        return max(_MIN_TASK_SECONDS, self._count / _MAX_TASKS_PER_SECOND)

    def prepare(self, task: Task[None], poll: Callable[[], object]) -> None:
        for _ in range(self.count):
            self.submit(task)
        while self._tasks:
            self.take_oldest()
            poll()

    def submit(self, task: Task[Any]) -> None:
        with self._explaining_errors():
            key = f"lifeplane-census-{uuid.uuid4().hex}"
            self._tasks.append(self._client.submit(partial(_on_one_thread, task), key=key))

    def take_oldest(self) -> Any:
        if not self._tasks[0].done():
            time.sleep(POLL_SECONDS / 5)
            return None
        with self._explaining_errors():
            return self._tasks.popleft().result()

    def close(self) -> None:
        # Dask drops a task once nobody holds its future, and this needs no answer from it.
        while self._tasks:
            self._tasks.pop().release()

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except LifeError:
            raise
        except _distributed().KilledWorker:
            raise ResourceError(
                "Dask gave up on some soups after several workers died while running them"
            ) from None
        except Exception as error:
            if self._client.status != "running" or isinstance(error, OSError | CancelledError):
                raise ResourceError(
                    "the Dask cluster stopped or cancelled the census; its scheduler and "
                    "workers must keep running, and have this version of lifeplane"
                ) from None
            if isinstance(error, ImportError) or "deserialization" in str(error):
                raise ResourceError(
                    "the Dask scheduler and each of its workers need this version of lifeplane"
                ) from error
            raise
