"""Boards as NumPy arrays: one of shape (H, W), or a batch with any axes before those.

Unlike a `Pattern`, an array holds true states under a B0 rule, and past a dead edge is always dead.

`arguments` checks a call, and `plan` cuts its boards into groups and chooses what runs them:
`bit_rows`, `stacks`, `sequential`, or an engine through `single`. `small` answers jobs that take
less time than planning would. Each `_code` module holds the vector code for one layout.
"""

from lifeplane.arrays.functions import frames, populations, step
from lifeplane.arrays.in_place import step_in_place
from lifeplane.arrays.soups import soup

__all__ = ["frames", "populations", "soup", "step", "step_in_place"]
