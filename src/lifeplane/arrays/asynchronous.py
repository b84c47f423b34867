"""Asynchronous updating and noise for a `Pattern`, whose board goes through an array."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from lifeplane.arrays.arguments import Batch
from lifeplane.arrays.plan import Plan
from lifeplane.arrays.schedule import Schedule, check_schedule
from lifeplane.core.counts import whole_number
from lifeplane.errors import InputError, LimitError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.run.registry import check_engine_name
from lifeplane.runtime.interrupts import Progress
from lifeplane.runtime.slices import working_clock
from lifeplane.storage import Blocks
from lifeplane.storage.limits import MAX_ARRAY_CELLS


class AsynchronousRun:
    """Steps like a `Simulation`, doing what `step` does to the pattern's board.

    Random numbers are drawn by the pattern's generation, so many short steps equal one long one.
    """

    engine = "dense"

    def __init__(self, pattern: Pattern, schedule: Schedule, engine: str = "auto") -> None:
        if check_engine_name(engine) not in ("auto", "dense"):
            name = "HashLife" if engine == "hashlife" else f"the {engine} engine"
            raise InputError(
                f"{name} relies on every cell changing at once, so it can't update "
                "asynchronously; use the engine 'auto' or 'dense'"
            )
        self._board = check_schedule(schedule, pattern.rule)
        if self._board.area > MAX_ARRAY_CELLS:
            raise LimitError(f"an asynchronous board is limited to {MAX_ARRAY_CELLS:,} cells")
        self.pattern, self.seconds, self._schedule = pattern, 0.0, schedule

    @property
    def generation(self) -> int:
        return self.pattern.generation

    @property
    def population(self) -> int:
        return self.pattern.population

    def step(self, generations: int = 1, progress: Progress | None = None) -> None:
        """If it is stopped, the pattern stays as it was."""
        if not whole_number(generations, "generations"):
            return
        started, pattern, rule = working_clock(), self.pattern, self.pattern.rule
        states = pattern.to_array()[None] ^ np.uint8(pattern.background)
        schedule = self._schedule.later(pattern.generation)
        group = Plan(Batch(states, rule, None), schedule, 1, 1, generations).open(slice(0, 1))
        for done in group.advance(generations):
            if progress and done < generations:
                progress(done / generations)
        group.write(states)
        generation = pattern.generation + generations
        differing = states[0] ^ np.uint8(rule.background(generation))
        cells = Blocks.from_array(differing, self._board.x, self._board.y)
        self.pattern = from_value(replace(value_of(pattern), cells=cells, generation=generation))
        self.seconds += working_clock() - started
