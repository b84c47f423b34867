"""Sets of bands. A panel is one strip of one section, and has a word with a bit for each band."""

from __future__ import annotations

from typing import Annotated

from lifeplane.census.arena.planes import (
    BAND,
    SECTION_BANDS,
    SECTIONS,
    STRIPS,
    TILE,
    TILE_BANDS,
    Area,
    Place,
)
from lifeplane.jit import (
    I64,
    Record,
    Span,
    compiled,
    inlined,
    leading_zeros,
    trailing_zeros,
    wrapping_add,
)

_STACKS_AT_ONCE = 3


class Bands(Record):
    panels: Annotated[Span[I64], SECTIONS * STRIPS]
    strips: Annotated[Span[I64], SECTIONS]  # in each section, at least the panels that have any


@inlined
def _without_lowest(bits: int) -> int:
    return bits & wrapping_add(bits, -1)


@inlined
def add(bands: Bands, section: int, strip: int, bits: int) -> None:
    bands.panels[section * STRIPS + strip] |= bits
    bands.strips[section] |= (bits != 0) << strip


@inlined
def add_abreast(bands: Bands, section: int, strip: int, left: int, middle: int, right: int) -> None:
    """Add to a panel and to those on either side. One update of `strips` is quicker than three."""
    panel = section * STRIPS + strip
    bands.panels[panel - 1] |= left
    bands.panels[panel] |= middle
    bands.panels[panel + 1] |= right
    bands.strips[section] |= ((left != 0) | (middle != 0) << 1 | (right != 0) << 2) << strip - 1


@compiled
def remove_all(bands: Bands) -> None:
    for section in range(SECTIONS):
        strips, bands.strips[section] = bands.strips[section], 0
        while strips:
            bands.panels[section * STRIPS + trailing_zeros(strips)] = 0
            strips = _without_lowest(strips)


@compiled
def cover(bands: Bands, height: int, places: Span[Place]) -> int:
    """List the tops of stacks of `height` bands that cover a set, and return how many."""
    count = 0
    for section in range(SECTIONS):
        strips = bands.strips[section]
        while strips:
            strip, strips = trailing_zeros(strips), _without_lowest(strips)
            count = _cover_panel(bands, section, strip, height, places, count)
    return count


@inlined
def move_and_cover(source: Bands, target: Bands, tiles: Span[Place]) -> int:
    """Move all of one set into another, and `cover` it with tiles on the way."""
    count = 0
    for section in range(SECTIONS):
        strips = source.strips[section]
        if strips:
            source.strips[section] = 0
            target.strips[section] |= strips
        while strips:
            strip, strips = trailing_zeros(strips), _without_lowest(strips)
            count = _cover_panel(source, section, strip, TILE_BANDS, tiles, count)
            panel = section * STRIPS + strip
            target.panels[panel] |= source.panels[panel]
            source.panels[panel] = 0
    return count


@inlined
def _cover_panel(
    bands: Bands, section: int, strip: int, height: int, places: Span[Place], count: int
) -> int:
    """Add to the first `count` places, and return the new count. No stack leaves its section."""
    bits = bands.panels[section * STRIPS + strip]
    while bits:
        # A few at a time, keeping only the real ones, makes this loop easier to predict.
        for _ in range(_STACKS_AT_ONCE):
            top = min(trailing_zeros(bits), SECTION_BANDS - height)
            places[count].strip, places[count].band = strip, section * SECTION_BANDS + top
            count += bits != 0
            bits &= ~((1 << height) - 1 << top)
    return count


@compiled
def bounding_area(bands: Bands) -> Area:
    """In cells. It is inside out if the set is empty."""
    all_strips, top, bottom = 0, SECTIONS * SECTION_BANDS, 0
    for section in range(SECTIONS):
        strips, bands.strips[section], rows = bands.strips[section], 0, 0
        while strips:
            strip, strips = trailing_zeros(strips), _without_lowest(strips)
            bits = bands.panels[section * STRIPS + strip]
            bands.strips[section] |= (bits != 0) << strip
            rows |= bits
        if rows:
            all_strips |= bands.strips[section]
            top = min(top, section * SECTION_BANDS + trailing_zeros(rows))
            bottom = (section + 1) * SECTION_BANDS - leading_zeros(rows)
    left, right = trailing_zeros(all_strips), STRIPS - leading_zeros(all_strips)
    return Area(left * TILE, top * BAND, right * TILE, bottom * BAND)
