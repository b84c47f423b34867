"""Rewriting the caller's own array."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.arrays import arguments
from lifeplane.arrays.functions import step
from lifeplane.counts import whole_number
from lifeplane.engines.cycles import WORTH_WATCHING
from lifeplane.engines.in_place import can_rewrite, rewrite
from lifeplane.engines.seams import seams_of
from lifeplane.errors import InputError
from lifeplane.interrupts import uninterrupted
from lifeplane.rules import Rule, Topology, parse_rule

_BAND_ROWS = 8
# No more than a few rows of a large board. Copying a board this small lets cycles be noticed.
_FEW_CELLS = 2**14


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
    if array.size <= _FEW_CELLS and generations >= WORTH_WATCHING:
        array[...] = step(array, generations, rule)
        return None

    boards = array if array.ndim == 3 else array[None]
    slices = (rewrite if can_rewrite(boards, rule) else _rewrite_in_bands)(
        boards, generations, rule
    )
    done = 0
    try:
        while done < generations:
            with uninterrupted():
                done = next(slices)
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(f"the array was advanced by {done} of {generations} generations")
        raise
    return None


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
    rows = grid if array.ndim == 2 else [row for board in grid for row in board]
    if not all(isinstance(row, list) for row in rows):
        raise InputError("the rows must be lists to be rewritten; step returns a new array instead")
    if len(set(map(id, rows))) < len(rows):
        raise InputError("two rows are the same list, so they can't change separately")
    result = step(array, generations, rule).reshape(len(rows), -1)
    with uninterrupted():
        for row, states in zip(rows, result, strict=True):
            row[:] = states.tolist()


def _rewrite_in_bands(boards: NDArray[Any], generations: int, rule: Rule) -> Iterator[int]:
    """For what the line buffers don't cover: the dense engine steps a band of rows at a time."""
    _step_band(np.zeros((2 * rule.reach + 1,) * 2, np.uint8), rule)  # This compiles it.

    def generation(number: int) -> int:
        for board in boards:
            _rewrite_board(board, rule)
        return number + 1

    return map(generation, range(generations))


def _step_band(band: NDArray[np.uint8], rule: Rule) -> NDArray[np.uint8]:
    """The next generation of all but a band's border, which is as deep as the rule sees."""
    from lifeplane.engines.dense import step_array

    alone = rule.with_topology(Topology("P", band.shape[1], band.shape[0]))
    return step_array(band, 1, alone, 1)[rule.reach : -rule.reach, rule.reach : -rule.reach]


def _rewrite_board(board: NDArray[Any], rule: Rule) -> None:
    (height, width), reach = board.shape, rule.reach
    wraps = rule.topology.kind == "T" and not rule.topology.is_twisted
    above, below = np.zeros((2, reach, width + 2 * reach), np.uint8)
    sides = np.zeros((height, 2), np.uint8) if rule.topology.is_twisted else None
    if wraps:
        above[:, reach:-reach], below[:, reach:-reach] = board[-reach:], board[:reach]
    elif sides is not None:
        _save_ghosts(board, rule.topology, above[0], below[0], sides)

    rows = max(_BAND_ROWS, 2 * reach, _FEW_CELLS // width)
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
        board[top:bottom] = _step_band(band, rule)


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
