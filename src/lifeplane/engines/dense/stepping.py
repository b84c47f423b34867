"""Advancing a bit board, many generations for each trip through memory.

Bit b of word w in a row is column b * words + w, so a cell's left and right neighbours are the
same bit of the adjacent words. A halo word stands on each side of a row and a ghost row above and
below the board. Bits past the last column hold rubbish, fenced off by the ghost cell before them.

Even generations live in one buffer and odd ones in the other. In a pass, each thread takes a band
and goes down it in strips, taking every strip through all the generations while it is in cache;
each generation lags a row behind the last, and gives up a row at both ends of the band. The
wedges left between the bands are filled in afterwards, so nothing is computed twice.
"""

from typing import NamedTuple

from lifeplane.engines.seams import Seam
from lifeplane.jit import I64, U64, Span, address_of, call, compiled, inlined, kernel, shift_right


class Place(NamedTuple):
    bit: int
    word: int


class Layout(NamedTuple):
    width: int
    height: int
    planes: int
    words: int  # In one plane of a row, without the halo.
    plane_stride: int
    buffer_stride: int
    origin: int  # The first word of row 0 in buffer 0.
    last_column: Place
    ghost_column: Place  # The one after it.


class Grid(NamedTuple):
    cells: Span[U64]
    layout: Layout
    wraps: int  # Whether it is a plain torus; other joins are in `seams`.
    seams: Span[Seam]
    strip_rows: int
    sweeps: Span[I64]  # For each parity, the routines for a strip and for one row.


@inlined
def row_start(layout: Layout, generation: int, row: int) -> int:
    buffer = layout.origin + (generation & 1) * layout.buffer_stride
    return buffer + row * layout.planes * layout.plane_stride


@compiled
def _fill_halos(grid: Grid, generation: int, top: int, bottom: int) -> None:
    """Give rows their ghost cells: the far end's on a plain torus, and otherwise dead ones."""
    cells, layout, words = grid.cells, grid.layout, grid.layout.words
    last_bit, last_word = layout.last_column
    ghost_bit, ghost_word = layout.ghost_column
    ghost = 1 << ghost_bit if ghost_bit < 64 else 0
    ghost_in_halo = -1 << 63 if ghost_bit == 64 else 0
    start, stop = row_start(layout, generation, top), row_start(layout, generation, bottom)
    while start < stop:
        west = cells[start + last_word] >> last_bit & grid.wraps
        east = -(cells[start] & grid.wraps)
        cells[start + ghost_word] = cells[start + ghost_word] & ~ghost | east & ghost
        cells[start - 1] = cells[start + words - 1] << 1 | west
        cells[start + words] = shift_right(cells[start], 1) | east & ghost_in_halo
        start += layout.plane_stride


@compiled
def _advance_rows(grid: Grid, generation: int, top: int, bottom: int) -> None:
    layout, row = grid.layout, top
    while row < bottom:
        single = bottom - row < grid.strip_rows
        call(
            grid.sweeps[2 * (generation & 1) + single],
            address_of(grid.cells, row_start(layout, generation, row)),
            address_of(grid.cells, row_start(layout, generation + 1, row)),
            8 * layout.plane_stride,
            8 * layout.words,
        )
        row += 1 if single else grid.strip_rows
    _fill_halos(grid, generation + 1, top, bottom)


@compiled
def _copy_seam(grid: Grid, generation: int, seam: Seam) -> None:
    cells, layout, words = grid.cells, grid.layout, grid.layout.words
    for i in range(seam.length):
        source_bit, source_word = divmod(seam.source_x + i * seam.source_dx, words)
        bit, word = divmod(seam.ghost_x + i * seam.ghost_dx, words)
        source = row_start(layout, generation, seam.source_y + i * seam.source_dy)
        ghost = row_start(layout, generation, seam.ghost_y + i * seam.ghost_dy)
        for _ in range(layout.planes):
            alive = cells[source + source_word] >> source_bit & 1
            if 0 <= bit < 64:
                cells[ghost + word] |= alive << bit
            if word == 0 and bit > 0:
                cells[ghost + words] |= alive << bit - 1
            if word == words - 1 and bit < 63:
                cells[ghost - 1] |= alive << bit + 1
            source += layout.plane_stride
            ghost += layout.plane_stride


@compiled
def _fill_ghost_rows(grid: Grid, generation: int) -> None:
    cells, layout = grid.cells, grid.layout
    above, first = row_start(layout, generation, -1), row_start(layout, generation, 0)
    last = row_start(layout, generation, layout.height - 1)
    below = row_start(layout, generation, layout.height)
    for word in range(-1, first - above - 1):
        cells[above + word] = cells[last + word] & -grid.wraps
        cells[below + word] = cells[first + word] & -grid.wraps
    for index in range(len(grid.seams)):
        _copy_seam(grid, generation, grid.seams[index])


@compiled
def _advance_band(grid: Grid, generation: int, depth: int, top: int, bottom: int) -> None:
    for strip in range(top, bottom, grid.strip_rows):
        for lag in range(depth):
            stop = min(strip + grid.strip_rows, bottom) - lag
            _advance_rows(grid, generation + lag, max(strip - lag, top + lag), stop)


@compiled
def _advance_wedge(grid: Grid, generation: int, depth: int, row: int) -> None:
    """Finish the rows around the start of a band. The wedge at row 0 takes in the last rows."""
    height = grid.layout.height
    for lag in range(depth):
        _advance_rows(grid, generation + lag, max(row - lag, 0), row + lag)
        if row == 0:
            _advance_rows(grid, generation + lag, height - lag, height)
            _fill_ghost_rows(grid, generation + lag + 1)


# What `advance` is to do.
PREPARE, BAND, WEDGE, PASSES = range(4)


@kernel
def advance(grid: Grid, task: int, generation: int, depth: int, start: int, stop: int) -> None:
    """One entry for all four tasks, so that the code they share is compiled once."""
    if task == PREPARE:
        _fill_halos(grid, generation, 0, grid.layout.height)
        _fill_ghost_rows(grid, generation)
    elif task == BAND:
        _advance_band(grid, generation, depth, start, stop)
    elif task == WEDGE:
        _advance_wedge(grid, generation, depth, start)
    else:
        for done in range(start, stop, depth):
            _advance_band(grid, generation + done, min(depth, stop - done), 0, grid.layout.height)
            _advance_wedge(grid, generation + done, min(depth, stop - done), 0)
