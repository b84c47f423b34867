"""Predecessors, orphans and periodic patterns, found by a SAT solver."""

from lifeplane.search.oscillators import periodic
from lifeplane.search.predecessors import is_orphan, predecessor
from lifeplane.search.spaceships import ships
from lifeplane.search.verdicts import TimedOut

__all__ = ["TimedOut", "is_orphan", "periodic", "predecessor", "ships"]
