"""Asynchronous updating for a `Pattern`, whose board goes through an array."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lifeplane import jit
from lifeplane.arrays.plan import check_bounded
from lifeplane.counts import whole_number
from lifeplane.engines.asynchronous import open_asynchronous, schedule_for
from lifeplane.engines.choice import check_engine_name
from lifeplane.errors import InputError, LimitError
from lifeplane.interrupts import Progress
from lifeplane.pattern import Pattern, document_of, from_document
from lifeplane.randomness import Seed
from lifeplane.storage import Blocks
from lifeplane.storage.cells import MOST_ARRAY_CELLS


def advance_asynchronously(
    pattern: Pattern,
    generations: int,
    *,
    update: str = "synchronous",
    alpha: float = 1.0,
    seed: Seed = None,
    engine: str = "auto",
    threads: int | None = None,
    progress: Progress | None = None,
) -> Pattern:
    """What `step` does to the pattern's board, starting from the pattern's generation."""
    generations = whole_number(generations, "generations")
    schedule = schedule_for(update, alpha, seed, pattern.generation)
    if schedule is None:
        return pattern.advance(generations, engine, threads, progress=progress)
    jit.thread_count(threads)
    if check_engine_name(engine) not in ("auto", "dense"):
        name = "HashLife" if engine == "hashlife" else "the tiles engine"
        raise InputError(
            f"{name} relies on every cell changing at once, so it can't update asynchronously; "
            "use the engine 'auto' or 'dense'"
        )
    rule, board = pattern.rule, check_bounded(pattern.rule)
    if board.area > MOST_ARRAY_CELLS:
        raise LimitError(f"an asynchronous board is limited to {MOST_ARRAY_CELLS:,} cells")
    if not generations:
        return pattern

    states = pattern.to_array()[None] ^ np.uint8(pattern.background)
    group = open_asynchronous(states, rule, schedule)
    for done in group.advance(generations):
        if progress and done < generations:
            progress(done / generations)
    group.write(states)
    generation = pattern.generation + generations
    cells = Blocks.from_array(states[0] ^ np.uint8(rule.background(generation)), board.x, board.y)
    return from_document(replace(document_of(pattern), cells=cells, generation=generation))
