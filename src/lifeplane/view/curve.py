"""The populations of a run, as far as they are known. A jump that wasn't recorded leaves a gap."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

MAX_GENERATIONS = 1 << 16  # The latest are kept.
_MAX_STRETCHES = 200


class Stretch(NamedTuple):
    """The population at every generation from `first` on."""

    first: int
    populations: NDArray[Any]

    @property
    def end(self) -> int:
        return self.first + len(self.populations)


class Curve(NamedTuple):
    stretches: tuple[Stretch, ...] = ()

    def extended(self, first: int, populations: Sequence[int]) -> Curve:
        """With these in place of all that was known from the generation `first` on."""
        kind = np.int64 if max(populations) < 2**63 else object
        latest = Stretch(first, np.array(populations, kind))
        earlier = [stretch for stretch in self.stretches if stretch.first < first]
        if earlier and earlier[-1].end >= first:
            start, known = earlier.pop()
            latest = Stretch(start, np.concatenate([known[: first - start], latest.populations]))
        kept: list[Stretch] = []
        room = MAX_GENERATIONS
        for stretch in [latest, *reversed(earlier)][:_MAX_STRETCHES]:
            if room > 0:
                part = stretch.populations[-room:]
                kept.append(Stretch(stretch.end - len(part), part))
                room -= len(part)
        return Curve(tuple(reversed(kept)))
