"""Advancing a bit board, many generations for each trip through memory.

Bit b of word w in a row is column b * words + w, so a cell's left and right neighbours are the
same bit of the adjacent words. A halo word stands on each side of a row and a ghost row above and
below the board. Bits past the last column hold rubbish, fenced off by the ghost cell before them.

Even generations live in one buffer and odd ones in the other. A pass goes down each band of the
board in slabs, taking every slab through all the generations while it is in cache; each generation
lags a row behind the last, and gives up a row at both ends of the band. The wedge left between two
bands is filled in by the thread that finishes the second, so nothing is computed twice.
"""

from typing import NamedTuple

from lifeplane.backends.seams import Seam
from lifeplane.backends.waiting import Waiting, wait
from lifeplane.jit import (
    I64,
    U64,
    Span,
    address_of,
    atomic_add,
    atomic_load,
    call,
    compiled,
    inlined,
    kernel,
    prefetch,
    shift_right,
)

# Sweeping a strip straight after its last generation would wait for those stores to finish.
_STRIPS_IN_A_SLAB = 2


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


class Tally(NamedTuple):
    counter: Span[I64]  # One number: the routine that counts rows, or 0 if nothing is recorded.
    on_board: Span[U64]  # For each word of a row, the bits that are cells.
    counts: Span[I64]  # The population of each generation.


class Grid(NamedTuple):
    cells: Span[U64]
    layout: Layout
    wraps: int  # Whether it is a plain torus; other joins are in `seams`.
    seams: Span[Seam]
    strip_rows: int
    sweeps: Span[I64]  # For each parity, the routines for a strip and for one row.
    tickets: Span[I64]  # One number: how many bands the threads have taken, in all passes.
    arrivals: Span[I64]  # For each wedge, how often it and the bands beside it have been finished.
    waiting: Waiting
    tally: Tally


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
        if ghost:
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
        done = row + (1 if single else grid.strip_rows)
        _fill_halos(grid, generation + 1, row, done)
        row = done
    if grid.tally.counter[0] and top < bottom:
        first = address_of(grid.cells, row_start(layout, generation + 1, top))
        sizes = bottom - top, 8 * layout.plane_stride, 8 * layout.words
        count = call(grid.tally.counter[0], first, *sizes, address_of(grid.tally.on_board, 0))
        atomic_add(grid.tally.counts, generation + 1, count)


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
    layout, slab_rows = grid.layout, _STRIPS_IN_A_SLAB * grid.strip_rows
    portion = slab_rows * layout.planes * layout.plane_stride // depth if depth > 1 else 0
    for slab in range(top, bottom, slab_rows):
        stop = min(slab + slab_rows, bottom)
        for lag in range(depth):
            # The next slab is fetched a little at a time, while this one is worked on.
            first = row_start(layout, 0, stop) + lag * portion
            for word in range(first, min(first + portion, row_start(layout, 0, bottom)), 8):
                prefetch(grid.cells, word)
                prefetch(grid.cells, word + layout.buffer_stride)
            _advance_rows(grid, generation + lag, max(slab - lag, top + lag), stop - lag)


@compiled
def _advance_wedge(grid: Grid, generation: int, depth: int, row: int) -> None:
    """Finish the rows around the start of a band. The wedge at row 0 takes in the last rows."""
    height = grid.layout.height
    for lag in range(depth):
        _advance_rows(grid, generation + lag, max(row - lag, 0), row + lag)
        if row == 0:
            _advance_rows(grid, generation + lag, height - lag, height)
            _fill_ghost_rows(grid, generation + lag + 1)


@inlined
def _share_passes(grid: Grid, generation: int, generations: int, passes: int, bands: int) -> None:
    """Take bands until none is left, waiting only for the two wedges beside each."""
    height = grid.layout.height
    # A twisted edge joins every band to the others, so they all meet at wedge 0.
    wedges = 1 if len(grid.seams) else bands
    quorum = 2 * bands // wedges
    while True:
        ticket = atomic_add(grid.tickets, 0, 1)
        if ticket >= passes * bands:
            break
        # Each pass starts a band further on, where the last one finished long ago.
        number = ticket // bands
        band, done = (ticket + number) % bands, generations * number // passes
        depth, spins = generations * (number + 1) // passes - done, 0
        for edge in range(band, band + 2):
            while atomic_load(grid.arrivals, edge % wedges) < number * (quorum + 1):
                spins = wait(grid.waiting, spins)
        top, bottom = height * band // bands, height * (band + 1) // bands
        _advance_band(grid, generation + done, depth, top, bottom)
        for edge in range(band, band + 2):
            wedge = edge % wedges
            if atomic_add(grid.arrivals, wedge, 1) % (quorum + 1) == quorum - 1:
                _advance_wedge(grid, generation + done, depth, height * wedge // bands)
                atomic_add(grid.arrivals, wedge, 1)


@kernel
def advance(grid: Grid, generation: int, generations: int, depth: int, bands: int) -> None:
    """With no generations, fill the ghosts of a board that has just been loaded.

    Any number of threads may share several bands, once the counters have been cleared.
    """
    if not generations:
        _fill_halos(grid, generation, 0, grid.layout.height)
        _fill_ghost_rows(grid, generation)
    elif bands > 1:
        _share_passes(grid, generation, generations, (generations + depth - 1) // depth, bands)
    else:
        for done in range(0, generations, depth):
            rest = min(depth, generations - done)
            _advance_band(grid, generation + done, rest, 0, grid.layout.height)
            _advance_wedge(grid, generation + done, rest, 0)
