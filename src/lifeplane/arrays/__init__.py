"""Boards as NumPy arrays: one of shape (H, W), or a batch with any axes before those.

Unlike a `Pattern`, an array holds true states under a B0 rule, and past a dead edge is always dead.
This package checks a call's arguments and makes a job of them; `run` does the job.
"""

from lifeplane.arrays.functions import frames, populations, step
from lifeplane.arrays.in_place import step_in_place
from lifeplane.arrays.soups import soup

__all__ = ["frames", "populations", "soup", "step", "step_in_place"]
