"""Small tiles wherever there are cells, of which only those that can change are visited."""

from lifeplane.backends.tiles.engine import TileEngine

__all__ = ["TileEngine"]
