"""`identify_many`: `identify` on every core."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import closing
from functools import partial

from numpy.typing import ArrayLike

from lifeplane.analysis.identify import MAX_GENERATIONS, as_pattern, checked_limits, identify_within
from lifeplane.analysis.identity import Identity
from lifeplane.errors import InputError, memory_failures_named
from lifeplane.pattern import Pattern
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress, checked_progress
from lifeplane.soup_search.counting import prepare
from lifeplane.soup_search.workers import Task, ThreadWorkers, results_in_order


@memory_failures_named()
def identify_many(
    patterns: Iterable[Pattern | ArrayLike],
    workers: int | None = None,
    *,
    max_generations: int = MAX_GENERATIONS,
    max_population: int | None = None,
    progress: Progress | None = None,
) -> list[Identity]:
    """What `identify` says of each pattern, in order, and within the same limits.

    `workers` threads share the work, by default one a core. `progress` is called often with the
    share that is done; raise from it to cancel.
    """
    if isinstance(patterns, Pattern | str) or not isinstance(patterns, Iterable):
        raise InputError(f"identify_many needs a list of Patterns, not {type(patterns).__name__}")
    limits, progress = checked_limits(max_generations, max_population), checked_progress(progress)
    waiting = [
        as_pattern(pattern, f"item {index} of identify_many's list")
        for index, pattern in enumerate(patterns)
    ]
    found: list[Identity] = []

    def identify_each(numbers: range, context: Context) -> list[Identity]:
        identities = []
        for number in numbers:
            context.poll()
            identities.append(
                identify_within(waiting[number], *limits, context, is_one_of_many=True)
            )
        return identities

    def task_for(numbers: range) -> Task[list[Identity]]:
        return partial(identify_each, numbers)

    with closing(ThreadWorkers(workers)) as pool:
        if waiting:
            pool.prepare(partial(prepare, waiting[0].rule), lambda: None)
        for identities in results_in_order(pool, range(len(waiting)), task_for, first_size=1):
            found += identities or ()
            progress(len(found) / len(waiting))
    return found
