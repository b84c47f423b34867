"""Cells at rest: a sparse list of blocks, or a quadtree over the same blocks."""

from lifeplane.storage.bits import SIDE
from lifeplane.storage.blocks import Blocks
from lifeplane.storage.cells import Cells, combine, same_cells, simplest
from lifeplane.storage.digests import digest
from lifeplane.storage.quadtree import Quadtree

__all__ = ["SIDE", "Blocks", "Cells", "Quadtree", "combine", "digest", "same_cells", "simplest"]
