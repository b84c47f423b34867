"""Checking the arrays and coordinates that callers pass in."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifeplane.core.arrays import to_numpy
from lifeplane.errors import InputError, LimitError
from lifeplane.rules import Rule
from lifeplane.storage import Blocks


def state_array(values: ArrayLike, rule: Rule) -> NDArray[np.uint8]:
    """An array of any shape whose every value is a state of the rule."""
    array = to_numpy(values)
    if array.size and array.dtype.kind not in "biuf":
        raise InputError(f"cells must be bools or whole numbers, not {array.dtype.name} values")
    if array.dtype.kind == "f" or array.min(initial=0) < 0 or array.max(initial=0) >= rule.states:
        wrong = np.argwhere(~np.isin(array, range(rule.states)))
        if len(wrong):
            states = "0 or 1" if rule.states == 2 else f"from 0 to {rule.states - 1}"
            raise InputError(
                f"the cell at {wrong[0].tolist()} is {array[tuple(wrong[0])]}, "
                f"but under {rule.spelling} a cell is {states}"
            )
    return array.astype(np.uint8, copy=False)


def point(value: Any) -> tuple[int, int]:
    try:
        x, y = value
        return operator.index(x), operator.index(y)
    except (TypeError, ValueError):
        raise InputError(f"a cell is a pair of integers (x, y), not {value!r:.60}") from None


def blocks_at(cells: Iterable[Any], states: ArrayLike, rule: Rule) -> Blocks:
    """Cells listed as (x, y), with one state for all or one each. The last mention of one wins."""
    x = y = 0
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "i" and cells.shape[1:] == (2,):
        xy = cells.astype(np.int64)
    else:
        try:
            points = [point(cell) for cell in cells]
        except TypeError:
            raise InputError(f"cells are a list of (x, y), not {cells!r:.60}") from None
        if points and max(map(abs, points[0])) >= 2**62:
            x, y = points[0]
        try:
            xy = np.array([(px - x, py - y) for px, py in points], np.int64).reshape(-1, 2)
        except OverflowError:
            raise LimitError(
                "these cells are too far apart to list together; join two patterns with |"
            ) from None
    chosen = state_array(states, rule)
    if chosen.ndim == 0:
        return Blocks.from_coordinates(xy, chosen.repeat(len(xy)), x, y)
    if chosen.shape != (len(xy),):
        raise InputError(f"there are {len(xy)} cells, but the states have the shape {chosen.shape}")
    last = len(xy) - 1 - np.unique(xy[::-1], axis=0, return_index=True)[1]
    return Blocks.from_coordinates(xy[last], chosen[last], x, y)
