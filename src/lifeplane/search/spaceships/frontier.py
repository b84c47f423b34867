"""The open partials, in blocks by depth."""

from __future__ import annotations

from bisect import bisect_left, insort
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

from lifeplane.search.spaceships.checkpoints import Partials


class Block(NamedTuple):
    depth: int
    partials: Partials
    least: int = 0  # The first partial has had the children whose new row is less than this.


class Frontier:
    def __init__(self) -> None:
        self.count = 0
        self.depths: list[int] = []  # In order.
        self._levels: dict[int, deque[Block]] = {}

    def __iter__(self) -> Iterator[Block]:
        return (block for depth in self.depths for block in self._levels[depth])

    def put(self, block: Block, *, first: bool = False) -> None:
        """Its array must be its own and not a view, or more memory is held than is counted."""
        if not block.partials.size:
            return
        if block.depth not in self._levels:
            self._levels[block.depth] = deque()
            insort(self.depths, block.depth)
        level = self._levels[block.depth]
        level.insert(0 if first else len(level), block)
        self.count += block.partials.shape[1]

    def take(self, depth: int, target: Partials) -> tuple[int, int]:
        """Move as many of one depth as fit into an array. Give their count, and their `least`."""
        level, room, count = self._levels[depth], target.shape[1], 0
        least = level[0].least
        while level and count < room and not (count and level[0].least):
            partials = level.popleft().partials
            taken = min(partials.shape[1], room - count)
            target[:, count : count + taken] = partials[:, :taken]
            count += taken
            if taken < partials.shape[1]:
                level.appendleft(Block(depth, partials[:, taken:].copy()))
        if not level:
            del self._levels[depth], self.depths[bisect_left(self.depths, depth)]
        self.count -= count
        return count, least
