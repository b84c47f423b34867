"""What the engines that hold one whole rectangle share.

A finite board is held whole, unless the cells fill little of it. Otherwise the rectangle is a frame
around the cells, with a margin that nothing can cross unseen; it is redrawn when that runs out.
"""

import math
from abc import abstractmethod
from typing import Any

from numpy.typing import NDArray

from lifeplane.backends.protocol import ArrayEngine, reason_for_a_finite_board
from lifeplane.core.geometry import Box
from lifeplane.errors import ResourceError
from lifeplane.rules import Rule, Topology
from lifeplane.rules.topology import MAX_SIDE
from lifeplane.runtime.memory import MemoryLimit
from lifeplane.storage import SIDE, Blocks, Cells

_SMALL_BOARD = 2**18
_MIN_GAP = 12  # A narrower margin lasts too few generations to be worth keeping.


def frame_for(rule: Rule, cells: Cells) -> Box:
    """The part of the plane that the rectangle covers."""
    topology, whole = rule.topology, rule.topology.box
    if whole and (whole.area <= _SMALL_BOARD or rule.fills_empty_space):
        return whole
    box = cells.bounding_box or Box(0, 0, 1, 1)
    x, width = _cover(box.x, box.width, cells.x, topology.left, topology.width)
    y, height = _cover(box.y, box.height, cells.y, topology.top, topology.height)
    if whole and topology.is_twisted and (width == whole.width or height == whole.height):
        return whole
    return Box(x, y, width, height)


def _cover(start: int, size: int, grid: int, edge: int, side: int) -> tuple[int, int]:
    """Along one axis: the cells and a margin, starting on their grid; or the board's whole side."""
    # The root balances the work on a wide margin against redrawing a narrow one.
    margin = max(3 * math.isqrt(size), 4 * _MIN_GAP)
    low, high = start - margin, start + size + margin
    low -= (low - grid) % SIDE
    if side and (low <= edge or high >= edge + side or 2 * (high - low) > side):
        return edge, side
    return low, high - low


class FramedEngine(ArrayEngine):
    """A subclass holds the rectangle, in which coordinates count from the top-left cell."""

    name = "dense"

    @abstractmethod
    def _load_blocks(self, blocks: Blocks, topology: Topology, generation: int) -> None: ...

    @abstractmethod
    def _load_array(self, states: NDArray[Any]) -> None: ...

    @abstractmethod
    def _step(self, generations: int) -> int:
        """Do at least one and at most `generations`, in about a slice of time; say how many."""

    @abstractmethod
    def _blocks(self) -> Blocks: ...

    @abstractmethod
    def _bounding_box(self) -> Box | None: ...

    @classmethod
    def unsupported_reason(cls, rule: Rule, cells: Cells, memory: MemoryLimit) -> str | None:
        _, _, width, height = frame_for(rule, cells)
        if max(width, height) > MAX_SIDE:
            return "the cells are too far apart to hold everything between them"
        return reason_for_a_finite_board(rule) or memory.shortfall(
            cls.bytes_needed(rule, width, height), f"a board of {width:,}×{height:,}"
        )

    def load(self, cells: Cells, generation: int) -> None:
        rule = self.rule
        if reason := self.unsupported_reason(rule, cells, self.context.memory):
            raise ResourceError(f"out of memory: {reason}")
        frame, topology = frame_for(rule, cells), rule.topology
        if frame != topology.box:
            # Joining the edges of a margin does no harm, since nothing reaches them.
            topology = Topology("T" if topology.kind == "T" else "P", frame.width, frame.height)
        blocks = cells.to_blocks().with_planes(rule.planes).translate(-frame.x, -frame.y)
        self._load_blocks(blocks, topology, generation)
        self._frame, self._generation = frame, generation
        self._safe = self._clearance(cells.bounding_box)

    def load_array(self, states: NDArray[Any]) -> None:
        self._load_array(states)
        board = self.rule.topology
        self._frame, self._generation = Box(board.left, board.top, board.width, board.height), 0
        self._safe = None

    def _clearance(self, box: Box | None) -> int | None:
        """Generations before anything could cross the frame; None if nothing ever can."""
        frame, board = self._frame, self.rule.topology
        across, down = frame.width != board.width, frame.height != board.height
        return box.gap_within(frame, across=across, down=down) if box else None

    def run(self, generations: int) -> int:
        if self._safe == 0:
            box = self._bounding_box()
            self._safe = self._clearance(box and box.moved(self._frame.x, self._frame.y))
            if self._safe is not None and self._safe < _MIN_GAP:
                self._safe = 0  # In case there is no room for a larger frame.
                self.load(self.cells(), self._generation)
        done = self._step(generations if self._safe is None else min(generations, self._safe))
        self._generation += done
        self.context.work += done * self._frame.area
        if self._safe is not None:
            self._safe -= done
        return done

    def cells(self) -> Blocks:
        return self._blocks().translate(self._frame.x, self._frame.y)
