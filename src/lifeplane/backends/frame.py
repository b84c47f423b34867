"""What the engines that hold one whole rectangle share.

A finite board is held whole, unless the cells fill little of it. Otherwise the rectangle is a frame
around the cells, with a margin that nothing can cross unseen; it is redrawn when that runs out.
"""

import math
from abc import abstractmethod
from typing import ClassVar

from lifeplane.backends.job import Job
from lifeplane.backends.protocol import Backend, Counts, reason_for_a_finite_board
from lifeplane.core.geometry import Box
from lifeplane.errors import ResourceError
from lifeplane.rules import Rule, Topology
from lifeplane.rules.topology import MAX_SIDE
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


class FramedEngine(Backend):
    """A subclass holds the rectangle, in which coordinates count from the top-left cell."""

    family = "dense"
    takes_cells = takes_boards = True
    records = True
    cell_seconds: ClassVar[float]  # For a generation of one cell of the rectangle.
    row_cells: ClassVar[int]  # What a row costs besides, in cells.

    @classmethod
    @abstractmethod
    def _bytes_for(cls, rule: Rule, width: int, height: int) -> int:
        """Near enough, for two generations of a rectangle and the cells going in and out."""

    @abstractmethod
    def _load_blocks(self, blocks: Blocks, topology: Topology, generation: int) -> None: ...

    @abstractmethod
    def _load_board(self, job: Job) -> None: ...

    @abstractmethod
    def _step(self, generations: int, counts: Counts | None) -> int:
        """Do at least one and at most `generations`, in about a slice of time; say how many."""

    @abstractmethod
    def _blocks(self) -> Blocks: ...

    @abstractmethod
    def _bounding_box(self) -> Box | None: ...

    @classmethod
    def bytes_needed(cls, job: Job) -> int:
        return cls._bytes_for(job.rule, job.rule.topology.width, job.rule.topology.height)

    @classmethod
    def refusal(cls, job: Job) -> str | None:
        if job.is_batch:
            return super().refusal(job)
        _, _, width, height = frame_for(job.rule, job.cells)
        if max(width, height) > MAX_SIDE:
            return "the cells are too far apart to hold everything between them"
        return reason_for_a_finite_board(job.rule) or job.memory.shortfall(
            cls._bytes_for(job.rule, width, height), f"a board of {width:,}×{height:,}"
        )

    def load(self, job: Job) -> None:
        rule, topology = self.rule, self.rule.topology
        if job.is_batch:
            assert topology.box
            self._load_board(job)
            self._frame = topology.box
            self._safe: int | None = None
            self._generation = job.generation
            return
        if reason := self.refusal(job):
            raise ResourceError(f"out of memory: {reason}")
        frame = frame_for(rule, job.cells)
        if frame != topology.box:
            # Joining the edges of a margin does no harm, since nothing reaches them.
            topology = Topology("T" if topology.kind == "T" else "P", frame.width, frame.height)
        blocks = job.cells.to_blocks().with_planes(rule.planes).translate(-frame.x, -frame.y)
        self._load_blocks(blocks, topology, job.generation)
        self._job = job._replace(start=Blocks.empty())  # So that the cells can be freed.
        self._generation = job.generation
        self._frame = frame
        self._safe = self._clearance(job.cells.bounding_box)

    def _clearance(self, box: Box | None) -> int | None:
        """Generations before anything could cross the frame; None if nothing ever can."""
        frame, board = self._frame, self.rule.topology
        across, down = frame.width != board.width, frame.height != board.height
        return box.gap_within(frame, across=across, down=down) if box else None

    def run(self, generations: int, counts: Counts | None = None) -> int:
        if self._safe == 0:
            box = self._bounding_box()
            self._safe = self._clearance(box and box.moved(self._frame.x, self._frame.y))
            if self._safe is not None and self._safe < _MIN_GAP:
                self._safe = 0  # In case there is no room for a larger frame.
                self.load(self._job._replace(start=self.cells(), generation=self._generation))
        done = self._step(min(generations, self._safe or generations), counts)
        self._generation += done
        if self._safe is not None:
            self._safe -= done
        return done

    def _spend(self, generations: int) -> None:
        _, _, width, height = self._frame
        seconds = generations * height * (width + self.row_cells) * self.cell_seconds
        self.context.spend(generations * width * height, seconds)

    def cells(self) -> Blocks:
        return self._blocks().translate(self._frame.x, self._frame.y)
