"""One command on many sources: they run side by side, and their lines come in order."""

from __future__ import annotations

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple

from lifeplane.cli.output import note, print_json, progress_bar, safe_text
from lifeplane.errors import InputError, LifeError, memory_failures_named
from lifeplane.formats.listing import Entry, Listing
from lifeplane.runtime.interrupts import Progress, uninterrupted
from lifeplane.runtime.threads import thread_count

_POLL_SECONDS = 0.05
# More threads than cores keep work going while some wait for the disk, or run an endless pattern.
_EXTRA_THREADS = 4
_WIDEST_SOURCE = 100

Record = Mapping[str, Any]
Answer = Callable[[Entry, Progress], Record]


class Table(NamedTuple):
    """Each column's title and width, and the cells that a record has under them."""

    widths: Mapping[str, int]
    cells_of: Callable[[Record], Sequence[object]]


def jobs_at_once(listing: Listing, threads: int | None) -> int:
    most = thread_count(threads) + _EXTRA_THREADS * (threads is None)
    return max(1, min(most, len(listing.entries)))


def answer_each(
    listing: Listing,
    answer: Answer,
    table: Table | None,
    threads: int | None = None,
) -> None:
    """Print a line of the table for each source, or with no table a line of JSON."""
    entries = listing.entries
    if skipped := len(listing.passed_over):
        note(f"passed over {skipped:,} file{'s' * (skipped > 1)} with no pattern")
    if not entries:
        raise InputError("there is no pattern to work on")
    width = min(max(len(_one_line(entry.source)) for entry in entries), _WIDEST_SOURCE)
    widths = [max(width, len("source")), *(table.widths.values() if table else ())]
    if table:
        _print_row(["source", *table.widths], widths)

    def show(index: int) -> None:
        entry, record = entries[index], workers.records[index]
        if table is None:
            print_json({"source": entry.source, **record})
        elif "error" in record:
            _print_row([entry.source, f"error: {record['error']}"], widths)
        else:
            _print_row([entry.source, *table.cells_of(record)], widths)
        sys.stdout.flush()

    workers, shown = _Workers(entries, answer), 0
    try:
        with progress_bar(lambda: f"{len(workers.records):,} of {len(entries):,}") as progress:
            for _ in range(jobs_at_once(listing, threads)):
                workers.add_thread()
            while shown < len(entries):
                progress(len(workers.records) / len(entries))
                if shown in workers.records:
                    shown += 1
                    show(shown - 1)
                else:
                    workers.wait_a_moment()
    except KeyboardInterrupt:
        for index in sorted(workers.records.copy().keys() - range(shown)):
            show(index)  # These finished out of turn.
        raise
    finally:
        workers.stop()
    if failed := sum("error" in record for record in workers.records.values()):
        raise InputError(f"{failed:,} of {len(entries):,} sources failed")


class _Workers:
    """Threads that take the sources in order. `records` has the results so far, by index."""

    def __init__(self, entries: list[Entry], answer: Answer) -> None:
        self.records: dict[int, Record] = {}
        self.threads: dict[threading.Thread, str] = {}  # With the source that each is at.
        self._waiting = deque(enumerate(entries))
        self._answer = answer
        self._news: SimpleQueue[BaseException | None] = SimpleQueue()
        self._is_stopped = False

    def add_thread(self) -> None:
        thread = threading.Thread(target=self._serve, name="lifeplane-sources", daemon=True)
        with uninterrupted():
            self.threads[thread] = ""
            thread.start()

    def wait_a_moment(self) -> None:
        with suppress(Empty):
            if failure := self._news.get(timeout=_POLL_SECONDS):
                raise failure

    def stop(self) -> None:
        with uninterrupted():
            self._is_stopped = True
            self._waiting.clear()
            for thread, source in self.threads.copy().items():
                # A pipe may never give its data.
                if thread.is_alive() and (os.path.isfile(source) or not os.path.exists(source)):  # noqa: PTH110, PTH113
                    thread.join()

    def _serve(self) -> None:
        with suppress(_Stopped):
            while index_and_entry := self._next():
                index, entry = index_and_entry
                self.threads[threading.current_thread()] = entry.source
                try:
                    with memory_failures_named():
                        self.records[index] = self._answer(entry, self._check_stopped)
                except (LifeError, OSError) as error:
                    self.records[index] = {"error": str(error)}
                except Exception as error:
                    self._news.put(error)
                self._news.put(None)

    def _next(self) -> tuple[int, Entry] | None:
        with suppress(IndexError):
            return self._waiting.popleft()
        return None

    def _check_stopped(self, _fraction: float) -> None:
        if self._is_stopped:
            raise _Stopped


class _Stopped(BaseException):
    pass


def _one_line(cell: object) -> str:
    return "" if cell is None else safe_text(str(cell)).replace("\n", "\\n")


def _print_row(cells: Sequence[object], widths: list[int]) -> None:
    padded = (_one_line(cell).ljust(width) for cell, width in zip(cells, widths, strict=False))
    print("  ".join(padded).rstrip())
