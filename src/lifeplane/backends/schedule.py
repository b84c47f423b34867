"""Which cells are updated and when, and which are flipped by noise."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from lifeplane.backends.randomness import CERTAIN, Seed, chances_of, draw, key_for
from lifeplane.core.counts import whole_number
from lifeplane.errors import InputError, LimitError
from lifeplane.jit import I64, Span, inlined, signed, wrapping_add
from lifeplane.rules import Rule
from lifeplane.storage.limits import MAX_ARRAY_CELLS

UPDATES = ("synchronous", "sweep", "shuffle", "random")
SYNCHRONOUS, SWEEP, SHUFFLE, RANDOM = range(len(UPDATES))


class Schedule(NamedTuple):
    order: int  # An index into UPDATES.
    chances: Span[I64]  # For each board, that an update takes effect.
    key: int
    noises: Span[I64]  # For each board, the chance that a cell flips after a generation.
    noise_key: int
    first_board: int  # Where these boards stand in their batch.
    generation: int  # Modulo 2^64.

    @property
    def update(self) -> str:
        return UPDATES[self.order]

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the caller's lists, until it is `spread`."""
        return np.asarray(self.chances).shape

    @property
    def is_usual(self) -> bool:
        """Whether every cell of every board follows the rule at once."""
        is_certain = np.all(np.asarray(self.chances) == CERTAIN)
        return bool(self.order == SYNCHRONOUS and is_certain and not np.asarray(self.noises).any())

    def spread(self, shape: tuple[int, ...]) -> Schedule:
        """With a chance and a noise for each board of a batch of this shape, in one row."""
        chances, noises = np.empty(shape, np.int64), np.empty(shape, np.int64)
        chances[...], noises[...] = np.asarray(self.chances), np.asarray(self.noises)
        return self._replace(chances=chances.ravel(), noises=noises.ravel())

    def part(self, some: slice) -> Schedule:
        chances, noises = self.chances[some], self.noises[some]
        first_board = self.first_board + (some.start or 0)
        return self._replace(chances=chances, noises=noises, first_board=first_board)

    def later(self, generations: int) -> Schedule:
        return Schedule(*self[:-1], signed(self.generation + generations))


# For kernels, in place of None.
DETERMINISTIC = Schedule(SYNCHRONOUS, np.zeros(0, np.int64), 0, np.zeros(0, np.int64), 0, 0, 0)


@inlined
def stream_of(schedule: Schedule, key: int, board: int, generation: int) -> int:
    """The stream under one of the schedule's keys, for a board some generations from now."""
    board_key = draw(key, schedule.first_board + board)
    return draw(board_key, wrapping_add(schedule.generation, generation))


def schedule_for(
    update: str, alpha: Any, noise: Any, seed: Seed, generation: int
) -> Schedule | None:
    """Check a caller's arguments. None means that every cell follows the rule at once, as usual."""
    if not isinstance(update, str) or update not in UPDATES:
        raise InputError(f"unknown update {update!r:.60}; choose from {', '.join(UPDATES)}")
    is_usual = type(alpha) is type(noise) is float and alpha == 1 and not noise
    if is_usual and update == "synchronous" and seed is None and type(generation) is int:
        return None  # The checks below take longer than a small job does.
    chances, noises = chances_of(alpha, "alpha"), chances_of(noise, "noise")
    try:
        if chances.shape != noises.shape:
            chances, noises = np.broadcast_arrays(chances, noises)
    except ValueError:
        raise InputError(
            f"the list for alpha has the shape {chances.shape}, but that for noise {noises.shape}"
        ) from None
    generation = signed(whole_number(generation, "start", least=None))
    key, noise_key = key_for(seed, "updates"), key_for(seed, "noise")
    schedule = Schedule(UPDATES.index(update), chances, key, noises, noise_key, 0, generation)
    return None if schedule.is_usual and not schedule.shape else schedule


def check_schedule(schedule: Schedule, rule: Rule) -> None:
    has_noise = np.count_nonzero(np.asarray(schedule.noises))
    if has_noise and rule.states > 2:
        raise InputError(
            f"noise flips a cell between states 0 and 1, but {rule.spelling} has {rule.states}"
        )
    if rule.topology.box is None:
        raise InputError(
            f"{'noise' if has_noise else 'asynchronous updating'} needs a bounded board, but "
            f"{rule} runs on an infinite one; give the boundary 'dead' or 'torus', or a rule with "
            "a suffix such as ':T256,256'"
        )
    if rule.topology.box.area > MAX_ARRAY_CELLS:
        raise LimitError(f"an asynchronous board is limited to {MAX_ARRAY_CELLS:,} cells")
