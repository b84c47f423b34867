"""The array functions that leave their argument as it is."""

from __future__ import annotations

import math
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifeplane.arrays.arguments import (
    Call,
    Rules,
    as_batch,
    is_dask_array,
    is_rule_list,
    with_one_each,
)
from lifeplane.arrays.quick import step_at_once
from lifeplane.backends.randomness import Seed
from lifeplane.backends.schedule import Schedule, schedule_for
from lifeplane.core.counts import whole_number
from lifeplane.errors import InputError, LimitError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.rules import LIFE
from lifeplane.run import Runner
from lifeplane.run.batches import Batch, fill_curves
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress, share
from lifeplane.runtime.memory import new_array

MAX_CURVE_POINTS = 10**10

_PLANNED_FRAMES = 1000  # When the frames have no end.


def step(
    a: ArrayLike,
    generations: int = 1,
    rule: Rules = "B3/S23",
    boundary: str | None = None,
    threads: int | None = None,
    update: str = "synchronous",
    alpha: ArrayLike = 1.0,
    seed: Seed = None,
    *,
    start: int = 0,
    noise: ArrayLike = 0.0,
    progress: Progress | None = None,
    memory: int | str | None = None,
) -> NDArray[Any]:
    """A new array, of the same shape and type, with each board some generations later.

    A list of rules gives one to each board of a batch, or runs one board under each of them.
    `boundary` is "dead" (the default), "torus", or "infinite" for a window on the plane; a suffix
    on the rule gives the other boards. `update` is "synchronous", "sweep", "shuffle" or "random",
    and each update takes effect with probability `alpha`. After each generation, each cell flips
    with probability `noise`. Those two may be lists, as `rule` may. Random numbers depend on `seed`
    and the generation, so to carry on a seeded run, pass the generation reached as `start`.
    `progress` and `memory` are as for `Pattern.advance`.
    """
    schedule = schedule_for(update, alpha, noise, seed, start)
    is_plain = threads is None and progress is None and memory is None
    context = None if is_plain else Context(threads, memory, progress)
    may_be_quick = type(a) is np.ndarray and schedule is None and memory is None
    if may_be_quick and (result := step_at_once(a, generations, rule, boundary)) is not None:
        return result
    generations = whole_number(generations, "generations")
    if is_dask_array(a):
        from lifeplane.arrays.distributed import step_dask_array

        if schedule or is_rule_list(rule) or progress:
            raise InputError(
                "a dask array is updated lazily and synchronously under one rule, without noise or "
                "progress; for anything else, call .compute() on it first"
            )
        return step_dask_array(a, generations, rule, boundary, threads, memory)  # type: ignore[arg-type, no-any-return]
    return Call(a, rule, boundary, schedule).step(generations, context or Context())


def populations(
    a: ArrayLike | Pattern,
    generations: int,
    rule: Rules | None = None,
    boundary: str | None = None,
    threads: int | None = None,
    update: str = "synchronous",
    alpha: ArrayLike = 1.0,
    seed: Seed = None,
    *,
    start: int = 0,
    noise: ArrayLike = 0.0,
    progress: Progress | None = None,
    memory: int | str | None = None,
) -> NDArray[np.int64]:
    """How many cells are not in state 0, at each generation from 0 to `generations`.

    The arguments are `step`'s. With no `rule`, a Pattern keeps its own, and an array has Life.
    The result has the batch's axes, and then one of length `generations + 1`.
    """
    generations = whole_number(generations, "generations")
    schedule = schedule_for(update, alpha, noise, seed, start)
    context = Context(threads, memory, progress)
    if not isinstance(a, Pattern):
        call = Call(a, LIFE if rule is None else rule, boundary, schedule)
        result = _new_curves(call.shape[:-2], generations)
        job = call.job(generations, context)._replace(is_recording=True)
        Batch(job, context).record(result.reshape(-1, generations + 1))
        return result

    result = _new_curves(_shape_of_runs(rule, schedule), generations)
    curves = result.reshape(-1, 1, generations + 1)
    for number, (pattern, runner) in enumerate(_runs_of(a, rule, boundary, schedule, context)):
        try:
            curves[number, 0, 0] = pattern.population
            fill_curves(curves[number, :, 1:], runner, share(progress, number, 1, len(curves)))
        except OverflowError:
            raise LimitError("these curves are limited to populations below 2^63") from None
        context.progress((number + 1) / len(curves))
    return result


def _new_curves(shape: tuple[int, ...], generations: int) -> NDArray[np.int64]:
    if max(math.prod(shape), 1) * (generations + 1) > MAX_CURVE_POINTS:
        raise LimitError(
            f"population curves are limited to {MAX_CURVE_POINTS:,} points; "
            "to sample a long run, use frames with `every`"
        )
    return new_array((*shape, generations + 1), np.int64, "the population curve")


def frames(
    a: ArrayLike | Pattern,
    generations: int | None = None,
    rule: Rules | None = None,
    boundary: str | None = None,
    threads: int | None = None,
    update: str = "synchronous",
    alpha: ArrayLike = 1.0,
    seed: Seed = None,
    *,
    start: int = 0,
    every: int = 1,
    noise: ArrayLike = 0.0,
    progress: Progress | None = None,
    memory: int | str | None = None,
) -> Iterator[Any]:
    """Generations 0, `every`, 2 * `every` and so on up to `generations`, or without end.

    The other arguments are those of `populations`. Each frame is a new array, computed when it is
    asked for. A Pattern's frames are Patterns, or lists of them if any argument is a list. With no
    end, `progress` is told the fraction of each frame.
    """
    every = whole_number(every, "every", least=1)
    last = None if generations is None else whole_number(generations, "generations") // every
    schedule = schedule_for(update, alpha, noise, seed, start)
    context = Context(threads, memory, progress)
    if isinstance(a, Pattern):
        runs = list(_runs_of(a, rule, boundary, schedule, context))
        is_list = bool(_shape_of_runs(rule, schedule))

        def frame(stride: int) -> Any:
            patterns = []
            for number, (pattern, runner) in enumerate(runs):
                runner.advance(stride, progress and share(context.progress, number, 1, len(runs)))
                patterns.append(from_value(value_of(pattern).with_cells(*runner.present())))
            return patterns if is_list else patterns[0]

    else:
        call = Call(a, LIFE if rule is None else rule, boundary, schedule)
        planned = _PLANNED_FRAMES if last is None else last
        job = call.job(planned * every, context)._replace(looks=max(planned, 1))
        batch = Batch(job, context, is_kept=True)

        def frame(stride: int) -> Any:
            result = call.new_result()
            batch.advance(stride, as_batch(result))
            return result

    def each_frame() -> Iterator[Any]:
        yield frame(0)
        for number in count() if last is None else range(last):
            context.progress = share(progress, number if last else 0, 1, last or 1)
            result = frame(every)
            context.progress(1.0)
            yield result

    return each_frame()


def _shape_of_runs(rule: Rules | None, schedule: Schedule | None) -> tuple[int, ...]:
    """That of the lists, broadcast against each other."""
    one_board_each = (*(schedule.shape if schedule else ()), 1, 1)
    return with_one_each(one_board_each, np.shape(np.array(rule, object)), "rules")[:-2]


def _runs_of(
    pattern: Pattern,
    rule: Rules | None,
    boundary: str | None,
    schedule: Schedule | None,
    context: Context,
) -> Iterator[tuple[Pattern, Runner]]:
    """The pattern under each rule, ready to step."""
    shape = _shape_of_runs(rule, schedule)
    schedule = schedule and schedule.spread(shape)
    for number, each in enumerate(np.broadcast_to(np.array(rule, object), shape).flat):
        start = pattern if each is boundary is None else pattern.with_rule(each, boundary)
        value, own = value_of(start), schedule and schedule.part(slice(number, number + 1))
        if own and own.is_usual:  # Under B0, only then does the outside follow the background.
            own = None
        limits = Context(context.threads, context.memory.asked)
        yield start, Runner(value.cells, value.rule, value.generation, limits, "auto", own)
