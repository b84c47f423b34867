"""Periods, phases and matching, on storage."""

from lifeplane.periodic.find import Match, find, replace

__all__ = ["Match", "find", "replace"]
