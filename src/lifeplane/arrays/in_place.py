"""Rewriting the caller's own array."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.arrays import arguments
from lifeplane.arrays.functions import step
from lifeplane.backends.job import Boards, Job
from lifeplane.backends.line_buffers import LineBuffers, can_work_in
from lifeplane.backends.seams import seams_of
from lifeplane.core.counts import whole_number
from lifeplane.errors import InputError
from lifeplane.rules import Rule, Topology, parse_rule
from lifeplane.run import Runner
from lifeplane.runtime.interrupts import uninterrupted
from lifeplane.runtime.memory import NoLimit

FEW_CELLS = 2**14
"""No more than a few rows of a large board, so this many may be copied."""

_BAND_ROWS = 8


def step_in_place(
    a: NDArray[Any] | list[Any],
    generations: int = 1,
    rule: str | Rule = "B3/S23",
    boundary: str | None = None,
) -> None:
    """Rewrite a board, a batch or a view of either, with extra memory for a few rows only.

    An error leaves the array untouched. Ctrl-C leaves all of it at one generation.
    """
    generations = whole_number(generations, "generations")
    rule = parse_rule(rule)
    array = arguments.as_array(a, rule)
    rule = arguments.rule_on_board(array.shape, rule, boundary)
    if not rule.topology.is_finite:
        raise InputError("an array has no room for cells that leave it; use step for that board")
    if not isinstance(a, np.ndarray):
        return _rewrite_lists(a, array, generations, rule)
    _check_writable(array, rule)
    arguments.check_values(array, rule)
    if array.size == 0 or generations == 0:
        return None
    if array.size <= FEW_CELLS:
        array[...] = step(array, generations, rule)
        return None

    if rule.period > 1 and not rule.background(1):
        raise InputError(f"{rule} changes from one generation to the next; use step for it")
    parts = list(_as_batches(array))
    if len(parts) == 1 and _has_line_buffers(parts[0], rule):
        runner = _in_line_buffers(parts[0], generations, rule)
        with _noting_progress(lambda: runner.generation, generations):
            return runner.advance(generations)

    # Compiling must not happen while Ctrl-C is held back, so these do it now.
    steppers, done = [_stepper(boards, rule) for boards in parts], 0
    with _noting_progress(lambda: done, generations):
        while done < generations:
            with uninterrupted():
                for step_once in steppers:
                    step_once()
                done += 1
    return None


@contextmanager
def _noting_progress(done: Callable[[], int], generations: int) -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"the array was advanced by {done()} of {generations} generations")
        raise


def _as_batches(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    """Views of shape (B, H, W): as few as can be had without a copy."""
    if array.ndim <= 3:
        yield array if array.ndim == 3 else array[None]
    elif array.strides[0] == array.shape[1] * array.strides[1]:
        yield from _as_batches(array.reshape(-1, *array.shape[2:]))
    else:
        for part in array:
            yield from _as_batches(part)


def _job_in_place(boards: NDArray[Any], generations: int, rule: Rule) -> Job:
    return Job(Boards(boards, len(boards), out=boards), rule, 0, None, generations, 1, NoLimit())


def _has_line_buffers(boards: NDArray[Any], rule: Rule) -> bool:
    return can_work_in(boards) and LineBuffers.takes(_job_in_place(boards, 1, rule))


def _in_line_buffers(boards: NDArray[Any], generations: int, rule: Rule) -> Runner:
    job = _job_in_place(boards, generations, rule)
    runner = Runner(job.boards, rule)
    runner.open(LineBuffers, job)
    return runner


def _stepper(boards: NDArray[Any], rule: Rule) -> Callable[[], None]:
    """A function that does one generation. Without line buffers, it copies a band at a time."""
    if _has_line_buffers(boards, rule):
        _in_line_buffers(boards, 1, rule)  # For the code that it loads.
        return lambda: _in_line_buffers(boards, 1, rule).advance(1)
    together = FEW_CELLS // boards[0].size  # So many small boards make one band.
    sample = boards[:together] if together else boards[0, : max(_BAND_ROWS, 2 * rule.reach)]
    _step_alone(sample, rule)  # For the code that it loads.

    def step_once() -> None:
        for first in range(0, len(boards), together or 1):
            if together:
                some = boards[first : first + together]
                some[...] = step(some, 1, rule)
            else:
                _rewrite_board(boards[first], rule)

    return step_once


def _check_writable(array: NDArray[Any], rule: Rule) -> None:
    extent = array.itemsize
    for stride, length in sorted(zip(map(abs, array.strides), array.shape, strict=True)):
        if length > 1 and stride < extent and array.size:
            raise InputError("cells of this view share memory, so they can't change separately")
        extent += stride * (length - 1)
    if not array.flags.writeable:
        raise InputError("this array is read-only; step returns a new one instead")
    if not arguments.can_hold(array.dtype, rule):
        raise InputError(
            f"an array of {array.dtype} can't hold the {rule.states} states of {rule.spelling}"
        )


def _rewrite_lists(grid: Any, array: NDArray[Any], generations: int, rule: Rule) -> None:
    if not isinstance(grid, list):
        raise InputError(f"only an array or lists can be rewritten, not {type(grid).__name__}")
    rows = grid
    for _ in range(array.ndim - 2):
        rows = [inner for outer in rows for inner in outer]
    if not all(isinstance(row, list) for row in rows):
        raise InputError("the rows must be lists to be rewritten; step returns a new array instead")
    if len(set(map(id, rows))) < len(rows):
        raise InputError("two rows are the same list, so they can't change separately")
    result = step(array, generations, rule).reshape(len(rows), -1)
    with uninterrupted():
        for row, states in zip(rows, result, strict=True):
            row[:] = states.tolist()


def _step_alone(cells: NDArray[Any], rule: Rule) -> NDArray[Any]:
    """The next generation of some cells, as if all round them were dead."""
    height, width = cells.shape[-2:]
    return step(cells, 1, rule.with_topology(Topology("P", width, height)), threads=1)


def _rewrite_board(board: NDArray[Any], rule: Rule) -> None:
    (height, width), reach = board.shape, rule.reach
    wraps = rule.topology.is_plain_torus
    above, below = np.zeros((2, reach, width + 2 * reach), np.uint8)
    sides = np.zeros((height, 2), np.uint8) if rule.topology.is_twisted else None
    if wraps:
        above[:, reach:-reach], below[:, reach:-reach] = board[-reach:], board[:reach]
    elif sides is not None:
        _save_ghosts(board, rule.topology, above[0], below[0], sides)

    rows = max(_BAND_ROWS, 2 * reach, FEW_CELLS // width) & -2  # Even, for triangular grids.
    for top in range(0, height, rows):
        bottom = min(top + rows, height)
        end = min(bottom + reach, height)
        fresh = np.zeros((end - top, width + 2 * reach), np.uint8)
        fresh[:, reach:-reach] = board[top:end]
        if sides is not None:
            fresh[:, [0, -1]] = sides[top:end]
        band = np.concatenate([above, fresh, below[: bottom + reach - end]])
        if wraps:
            band[:, :reach], band[:, -reach:] = band[:, width:-reach], band[:, reach : 2 * reach]
        above = band[-2 * reach : -reach].copy()
        board[top:bottom] = _step_alone(band, rule)[reach:-reach, reach:-reach]


def _save_ghosts(
    board: NDArray[Any],
    topology: Topology,
    above: NDArray[np.uint8],
    below: NDArray[np.uint8],
    sides: NDArray[np.uint8],
) -> None:
    for x, y, _, _, source_x, source_y, dx, dy, length in seams_of(topology).tolist():
        line = board[source_y::dy, source_x] if dy else board[source_y, source_x::dx]
        if 0 <= y < topology.height:
            sides[y : y + length, int(x >= 0)] = line[:length]
        else:
            (above if y < 0 else below)[x + 1 : x + 1 + length] = line[:length]
