"""Sorting out the distinct rows of an integer table, faster than `np.unique(axis=0)`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def distinct_rows(table: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.int32]]:
    """The distinct rows with an all-zero one first, and where each given row went.

    A row must fill a whole number of 64-bit words.
    """
    table = np.concatenate([np.zeros((1, *table.shape[1:]), table.dtype), table])
    words = table.reshape(len(table), -1).view(np.uint64)
    digests = _digests(words)
    order = np.argsort(digests)
    is_new = _changes(words[order])
    if is_new.sum() != _changes(digests[order, None]).sum():  # Two rows share a digest.
        order = np.lexsort(words.T)
        is_new = _changes(words[order])
    places = np.empty(len(table), np.int32)
    places[order] = np.cumsum(is_new) - 1
    return table[order[is_new]], places[1:]


def _digests(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """A hash of each row, 0 for a row of zeros."""
    digests = np.zeros(len(words), np.uint64)
    for column in words.T:
        digests += column
        digests *= np.uint64(0x9E3779B97F4A7C15)
        digests ^= digests >> np.uint64(29)
    return digests


def _changes(rows: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Which rows differ from the one before."""
    changes = np.ones(len(rows), bool)
    changes[1:] = (rows[1:] != rows[:-1]).any(axis=1)
    return changes
