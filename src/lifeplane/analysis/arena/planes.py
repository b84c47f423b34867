"""A large rectangle of cells, a bit each, and the boxes that are found in it.

A strip is 24 columns wide and has a word for each row, with column c in bit c + 4, which leaves
room for the stencil's margins. Its rows are dealt out into four runs, so that a vector read from
each run gives rows of which the row below is the same lane of the next vector. Four rows that
share a lane are a band, each 64 bands are a section, and a strip of one section is a panel.
"""

from __future__ import annotations

from typing import NamedTuple

from lifeplane.jit import (
    I64,
    U32,
    Record,
    Span,
    compiled,
    inlined,
    leading_zeros,
    popcount,
    trailing_zeros,
    vector_lanes,
)

TILE = 24
STRIDE = 4  # generations in a step, and so the width of a tile's margin
ROW_MASK = ((1 << TILE) - 1) << STRIDE
_BAND_BITS = 2
BAND = 1 << _BAND_BITS

# A word has a bit for each strip, or for each band of a section.
STRIPS = SECTION_BANDS = 64
SECTIONS = 9
WIDTH, HEIGHT = STRIPS * TILE, SECTIONS * SECTION_BANDS * BAND

RUN_WORDS = SECTIONS * SECTION_BANDS + 20  # The padding spreads the runs over the cache's sets.
STRIP_WORDS = BAND * RUN_WORDS
SPARE_STRIP = STRIPS + 2  # beyond the arena's reach, for running something alone
PLANE_WORDS = (SPARE_STRIP + 3) * STRIP_WORDS


class Tile(Record):
    """Some bands of one panel, no more than `tile_bands` from first to last."""

    strip: U32
    section: U32
    bands: I64  # a bit for each
    index: I64  # the `band_index` of the first
    change_mask: I64  # what became of it in a step


class Area(NamedTuple):
    """A rectangle; `right` and `bottom` lie just outside it."""

    left: int
    top: int
    right: int
    bottom: int


@inlined
def tile_bands() -> int:
    """The height of a tile. With its margins, each of its runs fills a vector."""
    return 2 * vector_lanes() - 2


@inlined
def grown(area: Area, margin: int) -> Area:
    return Area(area.left - margin, area.top - margin, area.right + margin, area.bottom + margin)


@inlined
def moved(area: Area, dx: int, dy: int) -> Area:
    return Area(area.left + dx, area.top + dy, area.right + dx, area.bottom + dy)


@inlined
def longer_side(area: Area) -> int:
    """Not positive if the area is empty."""
    return max(area.right - area.left, area.bottom - area.top)


@inlined
def area_of_band(strip: int, band: int) -> Area:
    return moved(Area(0, 0, TILE, BAND), strip * TILE, band * BAND)


@inlined
def band_index(strip: int, band: int) -> int:
    return strip * STRIP_WORDS + band


def run_offset(strip: int, run: int, band: int = 0) -> int:
    """For routines: the bytes from a word to one that many strips, runs and bands on."""
    return 4 * (band_index(strip, band) + run * RUN_WORDS)


@inlined
def first_band(tile: Tile) -> int:
    return tile.section * SECTION_BANDS + trailing_zeros(tile.bands)


@inlined
def word_index(strip: int, y: int) -> int:
    # Dividing a number that might be negative would cost several times as much as these.
    return band_index(strip, y >> _BAND_BITS) + (y & (BAND - 1)) * RUN_WORDS


@inlined
def strip_and_bit(x: int) -> tuple[int, int]:
    # Dividing a number that might be negative would cost several times as much.
    strip, column = divmod(x & 0xFFFF, TILE)
    return strip, column + STRIDE


@inlined
def read_row(plane: Span[U32], x: int, right: int, y: int) -> int:
    """The cells from x up to `right`, or the first 24 of them."""
    strip, bit = strip_and_bit(x)
    index = word_index(strip, y)
    both = plane[index] | plane[index + STRIP_WORDS] << TILE
    return (both >> bit) & ((1 << min(right - x, TILE)) - 1)


@inlined
def flip_row(plane: Span[U32], x: int, y: int, cells: int) -> None:
    """Invert up to 24 cells: this writes them where there are none, and erases them otherwise."""
    strip, bit = strip_and_bit(x)
    index, both = word_index(strip, y), cells << bit
    plane[index] ^= both & ROW_MASK
    plane[index + STRIP_WORDS] ^= (both >> TILE) & ROW_MASK


@inlined
def clear_tile(plane: Span[U32], index: int) -> None:
    for run in range(BAND):
        for band in range(tile_bands()):
            plane[index + band + run * RUN_WORDS] = 0


@inlined
def copy_tile(source: Span[U32], target: Span[U32], index: int) -> None:
    for run in range(BAND):
        for band in range(tile_bands()):
            target[index + band + run * RUN_WORDS] = source[index + band + run * RUN_WORDS]


@inlined
def population_of(plane: Span[U32], strip: int, top: int, bands: int) -> int:
    population = 0
    for run in range(BAND):
        for band in range(bands):
            population += popcount(plane[band_index(strip, top + band) + run * RUN_WORDS])
    return population


@compiled
def shrunk_to_cells(plane: Span[U32], area: Area) -> Area:
    """The bounding box of the cells in an area."""
    left, top, right, bottom = area.right, area.bottom, area.left, area.top
    for x in range(area.left, area.right, TILE):
        columns, first, last = 0, area.top, 0
        for y in range(area.top, area.bottom):
            cells = read_row(plane, x, area.right, y)
            columns |= cells
            first += columns == 0
            last = y if cells else last
        if columns:
            top, bottom = min(top, first), max(bottom, last + 1)
            left = min(left, x + trailing_zeros(columns))
            right = x + 64 - leading_zeros(columns)
    return Area(left, top, right, bottom)


@compiled
def first_cell(plane: Span[U32], area: Area) -> Area:
    """The box of one cell in an area, or an empty box if there is none."""
    for x in range(area.left, area.right, TILE):
        for y in range(area.top, area.bottom):
            cells = read_row(plane, x, area.right, y)
            if cells:
                return moved(Area(0, 0, 1, 1), x + trailing_zeros(cells), y)
    return Area(0, 0, 0, 0)


@compiled
def isolated(plane: Span[U32], area: Area, margin: int, max_side: int) -> Area:
    """Widen a box until no cell is within `margin` of it, or until it is larger than `max_side`."""
    while longer_side(area) <= max_side:
        wider = shrunk_to_cells(plane, grown(area, margin))
        if wider == area:
            break
        area = wider
    return area


@compiled
def erase(plane: Span[U32], area: Area) -> None:
    for x in range(area.left, area.right, TILE):
        for y in range(area.top, area.bottom):
            flip_row(plane, x, y, read_row(plane, x, area.right, y))
