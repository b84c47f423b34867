"""Predecessors, orphans, periodic patterns, spaceships, and what fits a drawing or a rotor."""

from lifeplane.search.drawings import solve
from lifeplane.search.oscillators import periodic
from lifeplane.search.predecessors import is_orphan, predecessor
from lifeplane.search.spaceships import ships
from lifeplane.search.stators import stator
from lifeplane.search.verdicts import TimedOut

__all__ = ["TimedOut", "is_orphan", "periodic", "predecessor", "ships", "solve", "stator"]
