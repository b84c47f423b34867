"""Watch the parts of a pattern that repeat when the whole never does.

A gun repeats where the pattern began, and so does ash. A puffer repeats behind a leading edge.
"""

from __future__ import annotations

from collections.abc import Callable

from lifeplane.geometry import Box
from lifeplane.motion.cycles import RepeatFinder
from lifeplane.motion.moments import Moment

_Part = Callable[[Box], Box]
"""Where a part lies, given the whole pattern's box."""


class PartWatcher:
    """Each part is watched until it has repeated once."""

    def __init__(self, home: Box, spread: Box, margin: int) -> None:
        """`spread` is the pattern's box now; only its edges that are well away from home count."""
        across, down = home.width + 2 * margin, home.height + 2 * margin
        edges: list[tuple[bool, _Part]] = [
            (spread.x + across < home.x, lambda box: box._replace(width=across)),
            (spread.y + down < home.y, lambda box: box._replace(height=down)),
            (
                spread.right - across > home.right,
                lambda box: box._replace(x=box.right - across, width=across),
            ),
            (
                spread.bottom - down > home.bottom,
                lambda box: box._replace(y=box.bottom - down, height=down),
            ),
        ]
        parts: list[_Part] = [lambda _: home.grown(margin), *(part for away, part in edges if away)]
        self._finders = {part: RepeatFinder() for part in parts}
        self._lags: set[int] = set()

    @property
    def is_done(self) -> bool:
        return not self._finders

    def new_lags(self, moment: Moment, always_remember: bool) -> list[int]:
        """How long ago each part that repeats now was the same, unless another part told that."""
        if self.is_done:
            return []
        cells, lags = moment.cells, set()
        box = cells.bounding_box
        assert box is not None
        for part, finder in list(self._finders.items()):
            if lag := finder.lag(moment._replace(cells=cells.crop(part(box))), always_remember):
                del self._finders[part]
                lags.add(lag)
        lags -= self._lags
        self._lags |= lags
        return sorted(lags)
