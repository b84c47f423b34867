"""Periods, phases and matching, on storage."""

from lifeplane.motion.search import Match, find

__all__ = ["Match", "find"]
