"""How to get a weighted count from a few running sums, whatever the range.

A cell's count differs from its left neighbour's only along the neighbourhood's edges. Each edge is
a few straight strokes, upright or diagonal, and the sum along a stroke is the difference of two
running sums in that direction. So a square, a cross or a hexagon costs the same at any range, a
circle costs in proportion to its range, and a mask to its area.

A checkerboard is all edges, unless it is compared with the cell two to the left and summed down
every other row. Gaussian weights rise by even steps, so they need differences of differences, and
running sums of running sums.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lifeplane.rules.neighbourhoods import CHECKERBOARDS, GAUSSIAN, Neighbourhood, Weights
from lifeplane.rules.truth import Offset

_DOWN, _DIAGONALS = (0, 1), ((1, 1), (-1, 1))
_STROKES_FOR_A_SUM = 2  # What it costs to keep a running sum, against using one.


class Scheme(NamedTuple):
    """Which differences the strokes give, and which running sums they are taken from."""

    step: int  # A count is compared with the one this far to the left.
    order: int  # 2 for differences of differences. Then the last running sum is of the first.
    directions: tuple[Offset, ...]


class Stroke(NamedTuple):
    """`weight` times a running sum at `last`, less the same at `before`."""

    direction: int  # Its place in the scheme.
    last: Offset
    before: Offset
    weight: int


class Strokes(NamedTuple):
    scheme: Scheme
    upright: list[Stroke]
    upside_down: list[Stroke]  # On a triangular grid only.
    largest: int  # No difference is further from 0, if each state's weight is 0 or 1.


@lru_cache(maxsize=16)
def strokes_for(neighbourhood: Neighbourhood) -> Strokes:
    if neighbourhood.shape in CHECKERBOARDS:
        schemes = [Scheme(2, 1, ((0, 2),))]
    elif neighbourhood.shape == GAUSSIAN:
        schemes = [Scheme(1, 2, (_DOWN, _DOWN))]
    else:
        schemes = [Scheme(1, 1, (_DOWN,)), Scheme(1, 1, (_DOWN, *_DIAGONALS))]
    return min((_by_scheme(neighbourhood, scheme) for scheme in schemes), key=_cost)


def _cost(strokes: Strokes) -> int:
    sums = len(strokes.scheme.directions)
    return len(strokes.upright) + len(strokes.upside_down) + _STROKES_FOR_A_SUM * sums


def _by_scheme(neighbourhood: Neighbourhood, scheme: Scheme) -> Strokes:
    weights = neighbourhood.weights
    upright = _differences(weights, scheme)
    upside_down = _differences(weights[::-1], scheme) if neighbourhood.is_triangular else None
    return Strokes(
        scheme,
        _cover(upright, scheme),
        [] if upside_down is None else _cover(upside_down, scheme),
        int(np.abs(upright).sum()) // 2,
    )


def _differences(weights: Weights, scheme: Scheme) -> Weights:
    """The weights that give the scheme's differences, in a square two cells larger all round."""
    weights = np.pad(weights, 2)
    for _ in range(scheme.order):
        weights = weights - np.roll(weights, -scheme.step, axis=1)
    return weights


def _cover(weights: Weights, scheme: Scheme) -> list[Stroke]:
    """From each cell that is left, in reading order, take the longest stroke of one weight."""
    directions = range(len(scheme.directions))
    if scheme.order == 2:
        weights, directions = weights - np.roll(weights, -1, axis=0), directions[1:]
    middle = len(weights) // 2
    left = {(x - middle, y - middle): int(weights[y, x]) for y, x in np.argwhere(weights).tolist()}

    def along(start: Offset, direction: int, steps: int) -> Offset:
        dx, dy = scheme.directions[direction]
        return start[0] + steps * dx, start[1] + steps * dy

    def length(start: Offset, direction: int) -> int:
        steps = 1
        while left.get(along(start, direction, steps)) == left[start]:
            steps += 1
        return steps

    strokes = []
    for start in list(left):
        if start in left:
            direction = max(directions, key=lambda direction: length(start, direction))
            steps, weight = length(start, direction), left[start]
            ends = along(start, direction, steps - 1), along(start, direction, -1)
            strokes.append(Stroke(direction, *ends, weight))
            for step in range(steps):
                del left[along(start, direction, step)]
    return strokes
