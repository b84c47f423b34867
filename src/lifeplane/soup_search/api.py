"""Take a census from start to finish, saving it on the way if asked."""

from __future__ import annotations

import copy
import os
from contextlib import ExitStack, closing
from functools import partial
from typing import Any

from lifeplane.core.counts import fresh_seed, whole_number
from lifeplane.core.files import as_path
from lifeplane.errors import InputError, LimitError, memory_failures_named
from lifeplane.pattern import Pattern
from lifeplane.rules import Rule
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress, checked_progress
from lifeplane.runtime.slices import working_clock
from lifeplane.soup_search.cluster import DaskWorkers
from lifeplane.soup_search.counting import count_soups, find_lifespans, prepare
from lifeplane.soup_search.results import Census, SoupTally, census_from
from lifeplane.soup_search.soups import SoupSearch, checked_search
from lifeplane.soup_search.state_file import StateFile
from lifeplane.soup_search.workers import Task, ThreadWorkers, Workers, results_in_order

MAX_SOUPS = 10**18  # SQLite's integers have 64 bits.

_SAVE_SECONDS = 1.0
_FIRST_TASK_SOUPS = 32


@memory_failures_named()
def census(
    soups: int,
    seed: str | int | None = None,
    rule: str | Rule = "B3/S23",
    symmetry: str = "C1",
    workers: int | None = None,
    client: Any = None,
    *,
    state: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> Census:
    """Run the first `soups` soups of a seed until they settle, and count the objects left.

    With no `seed`, it is the one in `state`, or else a new one. `workers` threads share the work,
    by default one a core; or the workers of `client`, a `dask.distributed.Client`. `state` names
    a file in which to save the census, and from which to resume it.
    """
    soups = whole_number(soups, "soups")
    if soups > MAX_SOUPS:
        raise LimitError("a census is limited to 10^18 soups")
    search = checked_search(fresh_seed() if seed is None else seed, rule, symmetry)
    progress = checked_progress(progress)
    if workers is not None:
        workers = whole_number(workers, "workers", least=1)
        if client is not None:
            raise InputError(
                "a cluster has workers of its own; give workers or a cluster, not both"
            )

    with ExitStack() as stack:
        tally, state_file = SoupTally(), None
        if state is not None:
            state_file = stack.enter_context(closing(StateFile(as_path(state))))
            search, tally = state_file.resume(search, soups, adopt_seed=seed is None)
        if tally.soups < soups:
            pool = ThreadWorkers(workers) if client is None else DaskWorkers(client)
            stack.enter_context(closing(pool))
            _extend(search, tally, soups, pool, state_file, progress)
    # The last lifespans would take longer than a small census, so they wait until they are wanted.
    return census_from(search, tally, partial(_longest_lived, search, tally))


def census_soup(
    number: int, seed: str | int, rule: str | Rule = "B3/S23", symmetry: str = "C1"
) -> Pattern:
    """The soup with this number, counted from 0, in a census with this seed and symmetry."""
    return checked_search(seed, rule, symmetry).pattern(whole_number(number, "a soup's number"))


@memory_failures_named()
def _longest_lived(search: SoupSearch, tally: SoupTally) -> list[tuple[int, int]]:
    tally = copy.copy(tally)  # So that it can be asked again after an interruption.
    find_lifespans(search, tally, Context(threads=1))
    return tally.longest_lived


def _extend(
    search: SoupSearch,
    tally: SoupTally,
    soups: int,
    pool: Workers,
    state_file: StateFile | None,
    progress: Progress,
) -> None:
    """Bring a tally up to this many soups. At every moment it is that of the first so many."""

    def task_for(numbers: range) -> Task[SoupTally]:
        return partial(count_soups, search, numbers, lifespans_over=tally.lifespan_to_beat)

    def report(_: float = 0) -> None:
        progress(tally.soups / soups)

    pool.prepare(partial(prepare, search.rule), report)
    origin, saved_at = working_clock() - tally.seconds, tally.seconds
    for part in results_in_order(pool, range(tally.soups, soups), task_for, _FIRST_TASK_SOUPS):
        if part is not None:
            # Saving only here means that an interruption can't save a half-added tally.
            tally.add(part)
            tally.seconds = max(tally.seconds, working_clock() - origin)
            if tally.seconds >= saved_at + _SAVE_SECONDS or (state_file and tally.soups == soups):
                find_lifespans(search, tally, Context(threads=1, progress=report))
                saved_at = tally.seconds
                if state_file:
                    state_file.save(tally)
        report()
