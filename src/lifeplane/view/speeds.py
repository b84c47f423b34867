"""The ladder of playing speeds: slow rates first, then powers of two a frame."""

from __future__ import annotations

from typing import NamedTuple

# Frames a second at the levels up to 0. Level n above that is 2**n generations a frame.
_RATES = (1, 2, 5, 10, 20, 30, 60)

SLOWEST = 1 - len(_RATES)
FASTEST = 64


class Speed(NamedTuple):
    """One rung of the ladder."""

    level: int = -2

    @property
    def generations(self) -> int:
        """How far one frame goes."""
        return 1 << max(self.level, 0)

    @property
    def frames_a_second(self) -> int:
        return _RATES[min(self.level, 0) - SLOWEST]

    @property
    def label(self) -> str:
        if self.level <= 0:
            return f"{self.frames_a_second} gen/s"
        count = self.generations if self.level < 10 else f"2^{self.level}"
        return f"{count} gen/frame"


def nearest_speed(level: int) -> Speed:
    return Speed(max(SLOWEST, min(level, FASTEST)))
