"""Stepping a dask.array lazily: a board in chunks, or a batch of boards.

A chunk borrows a halo from its neighbours and runs alone for as many generations as the halo is
deep. What goes wrong at its cut edges spreads inward no further than the halo, which is dropped.

Dask's `map_overlap` would do that with ten tasks a chunk, and hold the chunks that wait for an
exchange at a byte a cell or more. So where Dask allows, it is one task and they wait as bits.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lifeplane.arrays import arguments
from lifeplane.errors import InputError, LimitError
from lifeplane.rules import Rule, Topology
from lifeplane.runtime.context import Context
from lifeplane.storage.arguments import state_array

# An exchange copies and packs every cell, which costs as much as hundreds of generations, so a
# deep halo pays although its cells are computed twice.
CHUNK_SIDES_TO_A_HALO = 8
MAX_CHUNK_STEPS = 1_000_000
MAX_PLANNED_EXCHANGES = 40  # Dask's planner recurses through them all.

_ROWS, _COLUMNS = -2, -1

_Limits = tuple[int, int | str | None]  # The threads and the memory for each chunk.


def step_dask_array(
    board: Any,
    generations: int,
    given: str | Rule,
    boundary: str | None,
    threads: int | None,
    memory: int | str | None,
) -> Any:
    """The lazy result of stepping the last two axes."""
    if np.isnan(board.shape).any():
        raise InputError("this dask array's shape is not known; call .compute_chunk_sizes() first")
    rule = arguments.rule_on_board(board.shape, given, boundary)
    if not rule.topology.is_finite:
        raise InputError("a dask array needs a bounded board; call .compute() on it first")
    if board.dtype.kind not in "biuf":
        raise InputError(f"cells must be bools or whole numbers, not {board.dtype.name} values")
    if not arguments.can_hold(board.dtype, rule):
        board = board.astype(np.int16 if board.dtype.kind == "i" else np.uint8)
    limits = threads or 1, memory  # Dask gives every core a chunk.
    sides = [max(board.chunks[axis]) for axis in (_ROWS, _COLUMNS) if board.numblocks[axis] > 1]
    if not sides:
        step = partial(_step, generations=generations, rule=rule, limits=limits)
        return board.map_blocks(step, meta=_nothing_like(board))
    if rule.topology.is_twisted or rule.is_triangular:
        needs = "has square cells" if rule.is_triangular else "has dead edges or is a plain torus"
        raise InputError(
            f"a board in chunks {needs}, unlike that of {rule}; "
            "keep each board in one chunk, with .rechunk({-2: -1, -1: -1})"
        )

    stride = max(1, min(sides) // (CHUNK_SIDES_TO_A_HALO * rule.reach))
    exchanges = max(1, -(-generations // stride))
    chunks = math.prod(board.numblocks)
    if exchanges * chunks > MAX_CHUNK_STEPS:
        raise LimitError(
            f"one call is limited to {MAX_CHUNK_STEPS:,} steps of a chunk, and each of these "
            f"{chunks:,} chunks takes one every {stride:,} generations; "
            "use larger chunks, or fewer generations at a time"
        )
    if hasattr(board, "expr") and exchanges > MAX_PLANNED_EXCHANGES:
        raise LimitError(
            f"under Dask's query planning one call is limited to {MAX_PLANNED_EXCHANGES} exchanges "
            f"of halos, and these chunks need one every {stride:,} generations; use larger chunks, "
            "or set array.query-planning to False in Dask's configuration"
        )
    shares = [(generations + exchange) // exchanges for exchange in range(exchanges)]
    thick = _no_thinner_than(board, max(shares[-1], 1) * rule.reach)
    method = _overlapping if hasattr(board, "expr") else _exchanging_halos
    return method(thick, shares, rule, limits).rechunk(board.chunks)


def _nothing_like(board: Any) -> NDArray[Any]:
    return np.empty((0,) * board.ndim, board.dtype)


def _no_thinner_than(board: Any, depth: int) -> Any:
    """Join each chunk that is too thin to lend a halo to its neighbour."""
    chunks = list(board.chunks)
    for axis in (_ROWS, _COLUMNS):
        sizes: list[int] = []
        for size in chunks[axis]:
            if sizes and min(size, sizes[-1]) < depth:
                sizes[-1] += size
            else:
                sizes.append(size)
        chunks[axis] = tuple(sizes)
    return board.rechunk(tuple(chunks))


def _overlapping(board: Any, shares: list[int], rule: Rule, limits: _Limits) -> Any:
    """Under query planning an array can't be made from tasks, so Dask exchanges the halos."""
    boundary = "periodic" if rule.topology.is_plain_torus else "none"
    cut = [axis for axis in (board.ndim - 2, board.ndim - 1) if board.numblocks[axis] > 1]
    for share in shares:
        step = partial(_step, generations=share, rule=rule, limits=limits)
        depth = {axis: share * rule.reach * (axis in cut) for axis in range(board.ndim)}
        board = board.map_overlap(step, depth=depth, boundary=boundary, meta=_nothing_like(board))
    return board


def _exchanging_halos(board: Any, shares: list[int], rule: Rule, limits: _Limits) -> Any:
    """Advance by each share of the generations in turn."""
    from dask.base import tokenize
    from dask.highlevelgraph import HighLevelGraph
    from dask.task_spec import List, Task, TaskRef

    token = tokenize(board.name, shares, rule, limits)
    places = list(product(*map(range, board.numblocks)))
    tasks: dict[Any, Task] = {}

    def add(key: tuple[Any, ...], function: Callable[[Any], object], argument: object) -> None:
        tasks[key] = Task(key, function, argument)

    before = f"lifeplane-pack-{token}"
    for place in places:
        add((before, *place), partial(_Packed.of, rule=rule), TaskRef((board.name, *place)))
    for exchange, share in enumerate(shares):
        after = f"lifeplane-step-{token}-{exchange}"
        for *boards, row, column in places:
            rows = _neighbours(row, board.numblocks[_ROWS], rule)
            columns = _neighbours(column, board.numblocks[_COLUMNS], rule)
            step = partial(_step_among, tuple(rows), tuple(columns), share, rule, limits)
            around = product(rows.values(), columns.values())
            chunks = List(*(TaskRef((before, *boards, y, x)) for y, x in around))
            add((after, *boards, row, column), step, chunks)
        before = after
    name = f"lifeplane-unpack-{token}"
    for place in places:
        add((name, *place), partial(_unpack, dtype=board.dtype), TaskRef((before, *place)))

    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[board])
    return type(board)(graph, name, board.chunks, meta=_nothing_like(board))


def _neighbours(index: int, count: int, rule: Rule) -> dict[int, int]:
    """The chunks that one needs along an axis, by their offset from it."""
    wraps = rule.topology.kind == "T" and count > 1
    return {
        offset: (index + offset) % count
        for offset in (-1, 0, 1)
        if wraps or 0 <= index + offset < count
    }


@dataclass(frozen=True)
class _Packed:
    """A chunk's bit planes, eight columns to a byte."""

    planes: NDArray[np.uint8]
    width: int

    @classmethod
    def of(cls, chunk: NDArray[Any], rule: Rule) -> _Packed:
        states = state_array(chunk, rule)
        planes = [np.packbits(states & (1 << plane), axis=-1) for plane in range(rule.planes)]
        return cls(np.stack(planes), states.shape[_COLUMNS])

    def halo(self, dy: int, dx: int, depth: int) -> NDArray[np.uint8]:
        """The cells that are lent by a chunk at this offset from the borrower; all, if none."""
        top, bottom = _lent(self.planes.shape[_ROWS], dy, depth)
        left, right = _lent(self.width, dx, depth)
        packed = self.planes[..., top:bottom, left // 8 : right // 8 + 1]
        states, *higher = np.unpackbits(packed, axis=-1)[..., left % 8 :][..., : right - left]
        for plane, bits in enumerate(higher, 1):
            states |= bits << plane
        return cast("NDArray[np.uint8]", states)

    def __sizeof__(self) -> int:
        """Dask's workers go by this to decide what to spill to disk."""
        return self.planes.nbytes


def _lent(size: int, offset: int, depth: int) -> tuple[int, int]:
    return (size - depth if offset < 0 else 0), (depth if offset > 0 else size)


def _unpack(chunk: _Packed, dtype: DTypeLike) -> NDArray[Any]:
    return chunk.halo(0, 0, 0).astype(dtype)


def _step_among(
    rows: tuple[int, ...],
    columns: tuple[int, ...],
    generations: int,
    rule: Rule,
    limits: _Limits,
    chunks: list[_Packed],
) -> _Packed:
    """Advance the middle one of some chunks, given in reading order, at these offsets from it."""
    depth = max(generations, 1) * rule.reach
    lying_at = dict(zip(product(rows, columns), chunks, strict=True))
    pieces = [[lying_at[dy, dx].halo(dy, dx, depth) for dx in columns] for dy in rows]
    height, width = pieces[rows.index(0)][columns.index(0)].shape[_ROWS:]
    top, left = depth * rows.index(0), depth * columns.index(0)
    after = _step(np.block(pieces), generations, rule, limits)
    return _Packed.of(after[..., top : top + height, left : left + width], rule)


def _step(chunk: NDArray[Any], generations: int, rule: Rule, limits: _Limits) -> Any:
    """An axis that is not cut keeps its true edges: on a torus, the chunk wraps onto itself."""
    if chunk.size == 0:
        return chunk
    if not rule.topology.is_twisted:
        height, width = chunk.shape[_ROWS:]
        rule = rule.with_topology(Topology(rule.topology.kind, width, height))
    return arguments.Call(chunk, rule, None, None).step(generations, Context(*limits))
