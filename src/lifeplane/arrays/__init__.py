"""Boards as NumPy arrays: one of shape (H, W), or a batch of shape (B, H, W).

Unlike a `Pattern`, an array holds true states under a B0 rule, and past a dead edge is always dead.
"""

from lifeplane.arrays.functions import frames, populations, step
from lifeplane.arrays.in_place import step_in_place
from lifeplane.arrays.patterns import advance_asynchronously

__all__ = ["advance_asynchronously", "frames", "populations", "step", "step_in_place"]
