"""Seeded random boards."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifeplane.arrays.arguments import with_one_each
from lifeplane.backends.randomness import Seed, chances_of, flip_coins, key_for
from lifeplane.core.counts import whole_number
from lifeplane.errors import InputError, LimitError
from lifeplane.runtime.memory import new_array

MAX_CELLS = 10**11


def soup(
    shape: int | Sequence[int], density: float | ArrayLike = 0.5, seed: Seed = None
) -> NDArray[np.uint8]:
    """A random array of 0 and 1, in which each cell lives with probability `density`.

    `shape` is the side of a square or `(H, W)`, after any axes of a batch. A list of densities
    gives one to each board. The same seed gives the same cells on every machine, and a batch begins
    with the boards of any smaller one.
    """
    given = tuple(shape) if isinstance(shape, Iterable) else (shape, shape)
    if len(given) < 2:
        raise InputError(f"a soup's shape is a side, (H, W) or (B, H, W), not {shape!r:.60}")
    sides = tuple(whole_number(side, "a soup's size", least=1) for side in given)
    chances, key = chances_of(density, "density"), key_for(seed, "soup")
    if math.prod(sides) <= MAX_CELLS:  # NumPy can't broadcast just any size.
        sides = with_one_each(sides, chances.shape, "densities")
    if math.prod(sides) > MAX_CELLS:
        raise LimitError(f"a soup is limited to {MAX_CELLS:,} cells")
    cells = new_array(sides, np.uint8, "this soup")
    boards = cells.reshape(-1, *sides[-2:])
    if chances.size == 1:
        flip_coins(boards, key, chances.item())
    else:
        for number, chance in enumerate(np.broadcast_to(chances, sides[:-2]).flat):
            flip_coins(boards[number : number + 1], key, int(chance), number)
    return cells
