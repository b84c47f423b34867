"""Sets of bands. A panel is one strip of one section, and has a word with a bit for each band."""

from __future__ import annotations

from typing import Annotated

from lifeplane.census.arena.planes import BAND, SECTION_BANDS, SECTIONS, STRIPS, TILE, Area
from lifeplane.jit import (
    I32,
    I64,
    Record,
    Span,
    compiled,
    inlined,
    leading_zeros,
    trailing_zeros,
    wrapping_add,
)


class Bands(Record):
    panels: Annotated[Span[I64], SECTIONS * STRIPS]
    strips: Annotated[Span[I64], SECTIONS]  # in each section, at least the panels that have any


class Place(Record):
    strip: I32
    band: I32


@inlined
def without_lowest(bits: int) -> int:
    return bits & wrapping_add(bits, -1)


@inlined
def add(bands: Bands, section: int, strip: int, bits: int) -> None:
    bands.panels[section * STRIPS + strip] |= bits
    bands.strips[section] |= (bits != 0) << strip


@compiled
def remove_all(bands: Bands) -> None:
    for section in range(SECTIONS):
        strips, bands.strips[section] = bands.strips[section], 0
        while strips:
            bands.panels[section * STRIPS + trailing_zeros(strips)] = 0
            strips = without_lowest(strips)


@compiled
def cover(bands: Bands, height: int, places: Span[Place]) -> int:
    """List the tops of stacks of `height` bands that cover a set, and return how many."""
    count = 0
    for section in range(SECTIONS):
        strips = bands.strips[section]
        while strips:
            strip, strips = trailing_zeros(strips), without_lowest(strips)
            bits = bands.panels[section * STRIPS + strip]
            while bits:
                top = trailing_zeros(bits)
                bits &= ~((1 << height) - 1 << top)
                places[count].strip, places[count].band = strip, section * SECTION_BANDS + top
                count += 1
    return count


@compiled
def bounding_area(bands: Bands) -> Area:
    """In cells. It is inside out if the set is empty."""
    all_strips, top, bottom = 0, SECTIONS * SECTION_BANDS, 0
    for section in range(SECTIONS):
        strips, bands.strips[section], rows = bands.strips[section], 0, 0
        while strips:
            strip, strips = trailing_zeros(strips), without_lowest(strips)
            bits = bands.panels[section * STRIPS + strip]
            bands.strips[section] |= (bits != 0) << strip
            rows |= bits
        if rows:
            all_strips |= bands.strips[section]
            top = min(top, section * SECTION_BANDS + trailing_zeros(rows))
            bottom = (section + 1) * SECTION_BANDS - leading_zeros(rows)
    left, right = trailing_zeros(all_strips), STRIPS - leading_zeros(all_strips)
    return Area(left * TILE, top * BAND, right * TILE, bottom * BAND)
