"""A rule table on a finite board, a byte a cell inside a ring of ghost cells.

Two copies take turns, so the one being written holds the generation before last. A bit a cell
records which cells differ from two generations ago. Only their neighbours are looked up: for all
others the old copy is already right, so still and period-2 regions cost almost nothing.
"""

import time
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane import jit
from lifeplane.engines.base import SLICE_SECONDS
from lifeplane.engines.cellwise.walking import Walk, step_marked, walk_for
from lifeplane.engines.seams import seams_of
from lifeplane.geometry import Box
from lifeplane.jit import I64, U8, Span, compiled, kernel, popcount, shift_right
from lifeplane.rules import Topology
from lifeplane.rules.tables import TableRule

_WORK_IN_A_CALL = 2**21  # In cells looked up: about 10 ms.
_WORK_FOR_A_THREAD = 2**15


class Grid(NamedTuple):
    """`cells` and `changed` each hold both copies. `changed` has a blank word all round."""

    cells: Span[U8]
    changed: Span[I64]
    width: int
    height: int
    ghosts: Span[I64]
    ghost_sources: Span[I64]
    tallies: Span[I64]  # The work that each band's last generation took.


class TableBoard:
    def __init__(self, rule: TableRule, threads: int) -> None:
        width, height = rule.topology.width, rule.topology.height
        self._cells = np.zeros((2, height + 2, width + 2), np.uint8)
        self._changed = np.zeros((2, height + 2, -(-width // 64) + 2), np.int64)
        self._tallies = np.zeros(threads, np.int64)
        self._ghosts, self._sources = _ghost_places(rule.topology)
        self._grid = Grid(
            self._cells, self._changed, width, height, self._ghosts, self._sources, self._tallies
        )
        self._walk = walk_for(rule.diagram, width + 2)
        self._fills_empty_space = rule.fills_empty_space
        self._generation = 0

    @property
    def cells(self) -> NDArray[np.uint8]:
        return self._cells[self._generation % 2, 1:-1, 1:-1]

    @property
    def occupied(self) -> Box:
        return Box(0, 0, self._grid.width, self._grid.height)

    def start(self) -> None:
        """Take the generations before this one to have been empty."""
        first = self._cells[0].reshape(-1)
        first[self._ghosts] = first[self._sources]
        marks = self._changed[0, 1:-1, 1:-1].view(np.uint8)
        if self._fills_empty_space:
            marks[:] = 255
        else:
            packed = np.packbits(self.cells, axis=1, bitorder="little")
            marks[:, : packed.shape[1]] = packed
        self._tallies[0] = np.bitwise_count(marks).sum()

    def run(self, generations: int) -> int:
        if self._generation == 0:
            self._advance(1)
            # The first generation did not come from an empty one, so its cells are no guide yet.
            self._changed[1] |= self._changed[0]
            return 1
        done, deadline = 0, time.perf_counter() + SLICE_SECONDS
        while not done or (done < generations and time.perf_counter() < deadline):
            done += self._advance(generations - done)
        return done

    def _advance(self, generations: int) -> int:
        height, parity = self._grid.height, self._generation % 2
        work = int(self._tallies.sum())
        bands = max(1, min(len(self._tallies), work // _WORK_FOR_A_THREAD, height))
        most = min(generations, _WORK_IN_A_CALL) if bands == 1 else 1
        self._tallies[:] = 0
        done, *_ = jit.run_parallel(
            lambda band: _advance_band(self._grid, self._walk, parity, most, band, bands), bands
        )
        self._generation += done
        return done


def _ghost_places(topology: Topology) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Where the ghosts of joined edges lie in one copy, and the cells that they show."""
    stride = topology.width + 2

    def places(end: str) -> NDArray[np.int64]:
        runs = [
            (seam[f"{end}_y"] + 1) * stride
            + (seam[f"{end}_x"] + 1)
            + (seam[f"{end}_dy"] * stride + seam[f"{end}_dx"]) * np.arange(seam["length"])
            for seam in seams_of(topology)
        ]
        return np.concatenate([np.zeros(0, np.int64), *runs])

    return places("ghost"), places("source")


@kernel
def _advance_band(grid: Grid, walk: Walk, parity: int, most: int, band: int, bands: int) -> int:
    """Advance one band of rows, and say by how many generations. Only a lone band may do many."""
    top, bottom = grid.height * band // bands, grid.height * (band + 1) // bands
    size, stride = len(grid.cells) // 2, grid.width + 2
    done, work = 0, 0
    while done < most and work < _WORK_IN_A_CALL:
        old, new = (parity + done) & 1, (parity + done + 1) & 1
        grid.tallies[band] = _step_rows(grid, walk, old, new, top, bottom)
        target = grid.cells[new * size : (new + 1) * size]
        for index in range(len(grid.ghosts)):
            source = grid.ghost_sources[index]
            if (top + 1) * stride <= source < (bottom + 1) * stride:
                target[grid.ghosts[index]] = target[source]
        work += grid.tallies[band]
        done += 1
    return done


@compiled
def _step_rows(grid: Grid, walk: Walk, old: int, new: int, top: int, bottom: int) -> int:
    size, flags = len(grid.cells) // 2, len(grid.changed) // 2
    source, target = (
        grid.cells[old * size : (old + 1) * size],
        grid.cells[new * size : (new + 1) * size],
    )
    changed = grid.changed[old * flags : (old + 1) * flags]
    words = (grid.width + 63) >> 6
    last_column = (grid.width - 1) & 63
    # Nothing records a ghost's changes, so the cells along a joined edge are always looked up.
    joined = 1 if len(grid.ghosts) else 0
    work = (bottom - top) * words
    for y in range(top, bottom):
        row = (y + 1) * (words + 2) + 1
        edge = -joined if y == 0 or y == grid.height - 1 else 0
        left, near = 0, changed[row - words - 2] | changed[row] | changed[row + words + 2]
        for word in range(words):
            at = row + word + 1
            right = changed[at - words - 2] | changed[at] | changed[at + words + 2]
            marks = near | near << 1 | shift_right(near, 1) | shift_right(left, 63) | right << 63
            marks |= edge | (joined if word == 0 else 0)
            if word == words - 1:
                marks = (marks | joined << last_column) & shift_right(-1, 63 - last_column)
            start = (y + 1) * (grid.width + 2) + 1 + 64 * word
            found = step_marked(walk, source, target, target, start, marks)
            grid.changed[new * flags + row + word] = found
            work += popcount(marks)
            left, near = near, right
    return work
