"""Which boxes of one set ever overlap those of another, as the sets slide past each other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.runtime.context import Context

Boxes = NDArray[np.float64]
"""`[box, corner, axis]`, with the least corner first."""

_PAIRS_AT_ONCE = 1 << 13


class Encounter(NamedTuple):
    """Two boxes, by index, and when they first and last overlap."""

    ours: int
    theirs: int
    begin: float
    end: float


def encounters(
    ours: Boxes, theirs: Boxes, velocity: Sequence[float], since: float, context: Context
) -> Iterator[Encounter]:
    """The overlaps that last until `since` or later, while `ours` move at `velocity`.

    Large sets are halved, and a half keeps only the boxes that meet the other set's hull. So the
    cost follows the boxes and the encounters, and not the pairs.
    """
    if any(velocity) and len(ours) * len(theirs) > _PAIRS_AT_ONCE:
        ours, theirs = _with_lanes(ours, velocity), _with_lanes(theirs, velocity)
        velocity = *velocity, 0

    def meet(some: Boxes, others: Boxes) -> tuple[NDArray[np.bool_], Boxes, Boxes]:
        begin, end = _overlaps(some, others, velocity)
        return (begin <= end) & (end >= since), begin, end

    waiting = [(np.arange(len(ours)), np.arange(len(theirs)))]
    while waiting:
        context.poll()
        i, j = waiting.pop()
        if len(i) * len(j) <= _PAIRS_AT_ONCE:
            meets, begin, end = meet(ours[i], theirs[j])
            for row, column in np.argwhere(meets).tolist():
                times = begin.item(row, column), end.item(row, column)
                yield Encounter(i.item(row), j.item(column), *times)
            continue
        i, j = (
            i[meet(ours[i], _hull(theirs[j]))[0].ravel()],
            j[meet(_hull(ours[i]), theirs[j])[0].ravel()],
        )
        if len(i) > len(j):
            waiting += [(half, j) for half in _halves(ours, i)]
        elif len(i):
            waiting += [(i, half) for half in _halves(theirs, j)]


def _with_lanes(boxes: Boxes, velocity: Sequence[float]) -> Boxes:
    """Add an axis across the motion, on which two diagonal streams are apart though close."""
    lanes = np.sort(boxes * [velocity[1], -velocity[0]], axis=1).sum(axis=2, keepdims=True)
    return np.concatenate([boxes, lanes], axis=2)


def _hull(boxes: Boxes) -> Boxes:
    return np.array([[boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)]])


def _halves(boxes: Boxes, chosen: NDArray[np.intp]) -> list[NDArray[np.intp]]:
    """Cut across the longest axis."""
    corners = boxes[chosen, 0]
    along = corners[:, np.ptp(corners, axis=0).argmax()]
    return np.array_split(chosen[along.argpartition(len(chosen) // 2)], 2)


def _overlaps(ours: Boxes, theirs: Boxes, velocity: Sequence[float]) -> tuple[Boxes, Boxes]:
    """When each of our boxes first and last overlaps each of theirs."""
    begin = np.full((len(ours), len(theirs)), -np.inf)
    end = -begin
    for axis, speed in enumerate(velocity):
        least = theirs[:, 0, axis] - ours[:, 1, axis, None]
        most = theirs[:, 1, axis] - ours[:, 0, axis, None]
        if speed:
            arrives, leaves = (least, most) if speed > 0 else (most, least)
            begin, end = np.maximum(begin, arrives / speed), np.minimum(end, leaves / speed)
        else:
            never = (least > 0) | (most < 0)
            begin[never], end[never] = np.inf, -np.inf
    return begin, end
