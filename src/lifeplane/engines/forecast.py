"""What the two engines that go step by step cost, measured or else expected."""

import numpy as np

from lifeplane.engines.base import Job
from lifeplane.engines.choice import engine_class
from lifeplane.geometry import Box
from lifeplane.rules import Topology
from lifeplane.storage import SIDE, Blocks, Cells, Quadtree

# Seconds for one cell's generation, until measured. Only their ratio needs to be about right.
_FIRST_GUESS = {"dense": 6e-12, "tiles": 20e-12}
_SECONDS_A_BLOCK = 5e-7  # To move cells from one engine to another.
_SECONDS_A_SWITCH = 5e-4
_LEAST_MEASURE = 2**24  # Cell generations; less work is mostly overhead.

_PROBE = 8  # Generations; what is the same after these would sleep on tiles.
_PROBED_BANDS = 6

_SMALL_BOARD = 2**16
_SOUP_DENSITY = 0.08
_SOUP_BLOCKS = 64


def can_run(name: str, job: Job, cells: Cells) -> bool:
    return engine_class(name).objection(job.rule, cells, job.memory) is None


def switching_seconds(cells: Cells) -> float:
    blocks = len(cells.leaves) if isinstance(cells, Quadtree) else cells.block_count
    return _SECONDS_A_SWITCH + blocks * _SECONDS_A_BLOCK


def dense_area(job: Job, cells: Cells) -> int:
    from lifeplane.engines.dense.engine import frame_for

    return frame_for(job.rule, cells).area


def first_stepper(job: Job, cells: Cells) -> str | None:
    """Dense for a small board or a crowd of cells, which is likely to be active; else tiles."""
    board = job.rule.topology.box
    crowded = (
        cells.block_count >= _SOUP_BLOCKS
        and cells.population / max(dense_area(job, cells), cells.population) > _SOUP_DENSITY
    )
    dense_first = crowded or (board is not None and board.area <= _SMALL_BOARD)
    order = ("dense", "tiles") if dense_first else ("tiles", "dense")
    return next((name for name in order if can_run(name, job, cells)), None)


def active_blocks(job: Job, cells: Cells, generation: int) -> int:
    """About how many blocks would stay awake on tiles, from running a few bands ahead."""
    from lifeplane.engines.dense.arrays import advance_board
    from lifeplane.engines.dense.board import new_board

    box = cells.bounding_box
    if box is None:
        return 0
    # Each band is one row of blocks, with enough of its neighbours to be right for the probe.
    bands = min(-(-box.height // SIDE), _PROBED_BANDS)
    tops = [box.y + box.height * (2 * i + 1) // (2 * bands) - SIDE // 2 for i in range(bands)]
    blocks = cells.to_blocks()
    strips = [blocks.to_array(Box(box.x, top, box.width, SIDE).grown(_PROBE)) for top in tops]
    before = np.concatenate(strips)
    board = Topology("P", before.shape[1], before.shape[0])
    probe = new_board(job.rule.with_topology(board), 1, generation)
    probe.load_array(before)
    advance_board(probe, _PROBE)
    changed = (probe.to_array() != before).reshape(bands, -1, board.width)
    active = Blocks.from_array(changed[:, _PROBE:-_PROBE, _PROBE:-_PROBE].reshape(bands * SIDE, -1))
    return active.block_count * box.height // (bands * SIDE) + 1


class Rates:
    """Seconds for one cell's generation on each engine."""

    def __init__(self) -> None:
        self._measured: dict[str, float] = {}

    def record(self, name: str, cell_generations: int, seconds: float) -> None:
        if cell_generations >= _LEAST_MEASURE:
            self._measured[name] = seconds / cell_generations

    def of(self, name: str) -> float:
        if name in self._measured:
            return self._measured[name]
        scales = [rate / _FIRST_GUESS[other] for other, rate in self._measured.items()]
        return _FIRST_GUESS[name] * (scales[0] if scales else 1)

    def tiles_seconds(self, active_blocks: int) -> float:
        """For one generation, if this many blocks keep changing."""
        return self.of("tiles") * SIDE * SIDE * min(active_blocks, 2**64)
