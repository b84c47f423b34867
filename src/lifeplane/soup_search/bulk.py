"""`identify_many`: the fates of many small patterns, found in the census's arena."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from functools import lru_cache, partial

from lifeplane.analysis.identify import (
    MAX_GENERATIONS,
    identify_within,
    identity_of_ash,
    snapshot_of,
)
from lifeplane.analysis.identity import Identity
from lifeplane.errors import InputError, memory_failures_named
from lifeplane.pattern import Pattern
from lifeplane.periodic.cycles import Cycle
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress, checked_progress
from lifeplane.soup_search.arena.runner import MAX_SIDE, SoupArena
from lifeplane.soup_search.counting import arena_for, objects_in, prepare
from lifeplane.soup_search.workers import Task, ThreadWorkers, results_in_order


@memory_failures_named()
def identify_many(
    patterns: Iterable[Pattern], workers: int | None = None, *, progress: Progress | None = None
) -> list[Identity]:
    """What `identify` says of each pattern, in order. Small ones that settle are far quicker.

    `workers` threads share the work, by default one a core. `progress` is called often with the
    share that is done; raise from it to cancel.
    """
    if isinstance(patterns, Pattern | str) or not isinstance(patterns, Iterable):
        raise InputError(f"identify_many needs a list of Patterns, not {type(patterns).__name__}")
    progress, waiting, found = checked_progress(progress), list(patterns), list[Identity]()
    for index, pattern in enumerate(waiting):
        snapshot_of(pattern, f"item {index} of identify_many's list")

    def task_for(numbers: range) -> Task[list[Identity]]:
        return partial(_identify_each, waiting[numbers.start : numbers.stop])

    with closing(ThreadWorkers(workers)) as pool:
        if waiting:
            pool.prepare(partial(prepare, waiting[0].rule), lambda: None)
        for identities in results_in_order(pool, range(len(waiting)), task_for, first_size=1):
            found += identities or ()
            progress(len(found) / len(waiting))
    return found


def _identify_each(patterns: list[Pattern], context: Context) -> list[Identity]:
    found = []
    for pattern in patterns:
        context.poll()
        arena = arena_for(pattern.rule) if _fits_an_arena(pattern) else None
        identity = arena and _identify_in_arena(pattern, arena)
        found.append(identity or identify_within(pattern, MAX_GENERATIONS, None, context))
    return found


def _fits_an_arena(pattern: Pattern) -> bool:
    box = pattern.bounding_box
    # The arena starts with a dead background.
    return box is not None and max(box.width, box.height) <= MAX_SIDE and not pattern.background


def _identify_in_arena(pattern: Pattern, arena: SoupArena) -> Identity | None:
    """None unless it settles after a generation or more, and not into spaceships alone."""
    outcomes, shape_counts = arena.run(pattern.to_array()[None], lifespans_over=0)
    lifespan, objects = int(outcomes["lifespan"][0]), Counter[str]()
    if lifespan <= 0:
        return None
    for shape, times, _ in shape_counts:
        if (apgcodes := objects_in(shape, pattern.rule)) is None:
            return None
        for apgcode in apgcodes:
            objects[apgcode] += times
    prefixes = {apgcode: _split_prefix(apgcode) for apgcode in objects}
    kinds = {kind for kind, _ in prefixes.values()}
    if kinds == {"q"}:
        return None
    period = math.lcm(*(number for kind, number in prefixes.values() if kind == "p"))
    still_cells = sum(n * objects[code] for code, (kind, n) in prefixes.items() if kind == "s")
    cycle = None if "q" in kinds else Cycle(period, (0, 0))
    return identity_of_ash(pattern, lifespan, objects, cycle, still_cells)


@lru_cache(maxsize=4096)
def _split_prefix(apgcode: str) -> tuple[str, int]:
    """An object's kind, which is s, p or q, and then its population or its period."""
    prefix = apgcode.removeprefix("ov_").removeprefix("x").partition("_")[0]
    return prefix[0], int(prefix[1:])
