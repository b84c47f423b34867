"""Every cell of a rectangle, every generation: the fastest way while most of it is active."""

from lifeplane.engines.dense.arrays import advance_board, open_array, step_array
from lifeplane.engines.dense.board import Board
from lifeplane.engines.dense.engine import DenseEngine

__all__ = ["Board", "DenseEngine", "advance_board", "open_array", "step_array"]
