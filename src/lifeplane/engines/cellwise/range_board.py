"""Larger than Life on a finite board, a byte a cell.

Two copies take turns. The box around the cells is known for each of the last generations, so only
that box and one range around it are worked on, however large the board is.
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane import jit
from lifeplane.engines.base import SLICE_SECONDS
from lifeplane.engines.cellwise.range_counts import (
    Counting,
    Extent,
    Field,
    Workspace,
    counting_for,
    step_rectangle,
    workspace_for,
)
from lifeplane.geometry import Box
from lifeplane.jit import U8, Span, compiled, kernel
from lifeplane.rules.larger import LargerRule

# Work is counted in cells, times the strokes of the neighbourhood's edge and a few more.
_WORK_IN_A_CALL = 2**25
_WORK_FOR_A_THREAD = 2**19
_OTHER_STROKES = 8

# A generation reads the boxes of the two before it while it writes its own.
_HISTORY = 3
_NOWHERE = 2**62


class Grid(NamedTuple):
    cells: Span[U8]  # Both copies.
    field: Field
    extents: Span[Extent]  # For each of the last generations, one for each band.
    strip: int  # The most columns in one rectangle, so that its running sums stay in cache.
    everywhere: int  # Whether cells appear from nothing.


class RangeBoard:
    def __init__(self, rule: LargerRule, threads: int) -> None:
        width, height = rule.topology.width, rule.topology.height
        self._cells = np.zeros((2, height, width), np.uint8)
        self._extents = Extent.zeros(_HISTORY * threads).reshape(_HISTORY, threads)
        self._extents[:] = _NOWHERE, _NOWHERE, 0, 0
        field = Field(width, height, rule.topology.kind == "T")
        strip = min(width, max(4096, 16 * rule.radius))
        self._grid = Grid(self._cells, field, self._extents, strip, rule.fills_empty_space)
        self._counting = counting_for(rule)
        self._kernels: list[Callable[..., int]] = []  # One a band, bound to its own workspace.
        self._threads, self._generation = threads, 0

    @property
    def cells(self) -> NDArray[np.uint8]:
        return self._cells[self._generation % 2, :, :]

    @property
    def occupied(self) -> Box:
        lefts, tops, rights, bottoms = zip(
            *self._extents[self._generation % _HISTORY].tolist(), strict=True
        )
        if not max(rights):
            return Box(0, 0, 0, 0)
        return Box(min(lefts), min(tops), max(rights) - min(lefts), max(bottoms) - min(tops))

    @property
    def is_tight(self) -> bool:
        return self._generation > 0

    def start(self, written: Box) -> None:
        self._extents[0, 0] = written.x, written.y, written.right, written.bottom

    def run(self, generations: int) -> int:
        done, deadline = 0, time.perf_counter() + SLICE_SECONDS
        while not done or (done < generations and time.perf_counter() < deadline):
            done += self._advance(generations - done)
        return done

    def _advance(self, generations: int) -> int:
        counting, phase = self._counting, self._generation % (2 * _HISTORY)
        area = self.cells.size if self._grid.everywhere else self.occupied.area
        work = area * (len(counting.strokes) + _OTHER_STROKES)
        bands = max(1, min(self._threads, work // _WORK_FOR_A_THREAD))
        while len(self._kernels) < bands:
            workspace = workspace_for(counting, self._grid.strip)
            self._kernels.append(_advance_band.bind(self._grid, counting, workspace))
        most = min(generations, _WORK_IN_A_CALL) if bands == 1 else 1
        done, *_ = jit.run_parallel(lambda i: self._kernels[i](phase, most, i, bands), bands)
        self._generation += done
        return done


@kernel
def _advance_band(
    grid: Grid, counting: Counting, work: Workspace, phase: int, most: int, band: int, bands: int
) -> int:
    """Advance one band of rows, and say by how many generations. Only a lone band may do many."""
    size, slots = len(grid.cells) // 2, len(grid.extents) // _HISTORY
    done, spent = 0, 0
    while done < most and spent < _WORK_IN_A_CALL:
        generation = phase + done
        old, new = (generation & 1) * size, (~generation & 1) * size
        source, target = grid.cells[old : old + size], grid.cells[new : new + size]
        left, top, right, bottom = _area(grid, counting.radius, generation)
        first_slot = (generation + 1) % _HISTORY * slots
        for slot in range(band, band + 1 if band + 1 < bands else slots):  # and those unused
            found = grid.extents[first_slot + slot]
            found.left, found.top, found.right, found.bottom = _NOWHERE, _NOWHERE, 0, 0
        rows = max(bottom - top, 0)
        upper, lower = top + rows * band // bands, top + rows * (band + 1) // bands
        for strip in range((right - left + grid.strip - 1) // grid.strip):
            x = left + strip * grid.strip
            area = x, upper, min(x + grid.strip, right), lower
            found = grid.extents[first_slot + band]
            step_rectangle(counting, work, grid.field, source, target, area, found)
        spent += (rows * max(right - left, 0) + 64) * (len(counting.strokes) + _OTHER_STROKES)
        done += 1
    return done


@compiled
def _area(grid: Grid, radius: int, generation: int) -> tuple[int, int, int, int]:
    """All that the cells can reach, and what must be erased of the generation before."""
    field, slots = grid.field, len(grid.extents) // _HISTORY
    if grid.everywhere:
        return 0, 0, field.width, field.height
    left, top, right, bottom = _NOWHERE, _NOWHERE, 0, 0
    for age in range(2):
        margin = 0 if age else radius
        for slot in range(slots):
            box = grid.extents[(generation - age + _HISTORY) % _HISTORY * slots + slot]
            if box.right:
                left, right = min(left, box.left - margin), max(right, box.right + margin)
                top, bottom = min(top, box.top - margin), max(bottom, box.bottom + margin)
    if field.wraps and (left < 0 or right > field.width):
        left, right = 0, field.width
    if field.wraps and (top < 0 or bottom > field.height):
        top, bottom = 0, field.height
    return max(left, 0), max(top, 0), min(right, field.width), min(bottom, field.height)
