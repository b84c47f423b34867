"""Stepping a dask.array lazily: a board in chunks, or a batch of boards.

A chunk borrows a halo from its neighbours and runs alone for as many generations as the halo is
deep. What goes wrong at its cut edges spreads inward no further than the halo, which is dropped.
"""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.errors import InputError, LimitError
from lifeplane.rules import Rule, Topology

# An exchange copies and packs every cell, which costs as much as hundreds of generations, so a
# deep halo pays although its cells are computed twice.
CHUNK_SIDES_TO_A_HALO = 8
MAX_CHUNK_STEPS = 1_000_000


def step_dask_array(board: Any, generations: int, rule: Rule, threads: int | None) -> Any:
    """The lazy result of stepping the last two axes, on the finite board that `rule` has."""
    threads = threads or 1  # Dask already gives every core a chunk.
    meta = np.empty((0,) * board.ndim, board.dtype)
    cut_axes = [axis for axis in (board.ndim - 2, board.ndim - 1) if board.numblocks[axis] > 1]
    if not cut_axes:
        step = partial(_step_chunk, generations=generations, rule=rule, threads=threads)
        return board.map_blocks(step, meta=meta, token="lifeplane-step")
    if rule.topology.is_twisted:
        raise InputError(
            f"a board in chunks has dead edges or is a plain torus, which {rule} is not; "
            "keep each board in one chunk, with .rechunk({-2: -1, -1: -1})"
        )

    side = min(board.chunksize[axis] for axis in cut_axes)
    stride = max(1, side // (CHUNK_SIDES_TO_A_HALO * rule.reach))
    exchanges = max(1, -(-generations // stride))
    if exchanges * board.npartitions > MAX_CHUNK_STEPS:
        raise LimitError(
            f"one call is limited to {MAX_CHUNK_STEPS:,} steps of a chunk, and each of these "
            f"{board.npartitions:,} chunks takes one every {stride:,} generations; "
            "use larger chunks, or fewer generations at a time"
        )
    boundary = "periodic" if rule.topology.kind == "T" else "none"
    result = board
    for exchange in range(exchanges):
        share = (generations + exchange) // exchanges  # The shares add up to `generations`.
        result = result.map_overlap(
            partial(_step_chunk, generations=share, rule=rule, threads=threads),
            depth=dict.fromkeys(cut_axes, share * rule.reach),
            boundary=dict.fromkeys(cut_axes, boundary),
            meta=meta,
            token="lifeplane-step",
        )
    # Dask joins a chunk that is thinner than the halo to its neighbour.
    return result.rechunk(board.chunks)


def _step_chunk(chunk: NDArray[Any], generations: int, rule: Rule, threads: int) -> Any:
    from lifeplane.arrays import step

    if chunk.size == 0:
        return chunk
    if not rule.topology.is_twisted:
        height, width = chunk.shape[-2:]
        rule = rule.with_topology(Topology(rule.topology.kind, width, height))
    return step(chunk, generations, rule=rule, threads=threads)
