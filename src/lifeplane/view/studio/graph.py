"""The population graph. No line is drawn across generations that weren't recorded."""

from __future__ import annotations

import numpy as np

from lifeplane.view.curve import Stretch
from lifeplane.view.player import Status

_COLUMNS = 200
_SCALE = 1000


def graph(status: Status) -> dict[str, object]:
    """A line for each stretch, in thousandths of their range, which is given exactly."""
    pattern = status.pattern
    stretches = status.curve.extended(pattern.generation, [pattern.population]).stretches
    if len(stretches[-1].populations) > 1:
        stretches = stretches[-1:]  # Beside a long gap, what is happening now would be a speck.
    first, last = stretches[0].first, pattern.generation
    lines = [_outline(stretch, (last - first) // _COLUMNS + 1) for stretch in stretches]
    populations = [population for line in lines for _, population in line]
    least, most = min(populations), max(populations)
    scaled = [
        [(_scaled(x, first, last), _scaled(y, least, most)) for x, y in line] for line in lines
    ]
    ends = {"first": first, "last": last, "least": least, "most": most}
    return {"lines": scaled} | {name: str(number) for name, number in ends.items()}


def _outline(stretch: Stretch, column: int) -> list[tuple[int, int]]:
    """Its ends, and the lowest and highest point of each column, so that no peak is lost."""
    first, populations = stretch
    count = len(populations)
    places = {0, count - 1}
    if count > 2:
        column = min(column, count)
        columns = np.pad(populations, (0, -count % column), "edge").reshape(-1, column)
        for found in (columns.argmin(axis=1), columns.argmax(axis=1)):
            places.update((found + np.arange(0, count, column)).tolist())
    return [(first + place, populations.item(place)) for place in sorted(places)]


def _scaled(number: int, low: int, high: int) -> int:
    return (number - low) * _SCALE // (high - low) if low < high else _SCALE // 2
