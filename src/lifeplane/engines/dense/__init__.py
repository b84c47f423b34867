"""Every cell of a rectangle, every generation: the fastest way while most of it is active."""

from lifeplane.engines.dense.arrays import next_generation, open_array
from lifeplane.engines.dense.board import Board
from lifeplane.engines.dense.engine import DenseEngine

__all__ = ["Board", "DenseEngine", "next_generation", "open_array"]
