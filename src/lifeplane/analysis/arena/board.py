"""One soup's cells, and which of them need stepping.

A step is four generations, from one plane into the other. A band sleeps through a step if nothing
within four cells of it changed in the step before, so blinkers sleep as still lifes do. A sleeping
band is the same in both planes. The board keeps the bands that are stirred, by a change in them or
close beside them; those and the bands above and below are awake.

Tiles are not on a grid: each step lays them afresh along the strips to cover the awake bands. The
outermost strips and sections stay empty, and waking one ends the run.
"""

from __future__ import annotations

from typing import Annotated

from lifeplane.analysis.arena.planes import (
    BAND,
    PLANE_WORDS,
    RUN_WORDS,
    SECTION_BANDS,
    SECTIONS,
    STRIDE,
    STRIPS,
    TILE,
    Area,
    Tile,
    band_index,
    clear_tile,
    grown,
    population_of,
    tile_bands,
)
from lifeplane.analysis.arena.sprites import Trial
from lifeplane.analysis.arena.stencil import CHANGED, LEFT_CHANGED, OCCUPIED, RIGHT_CHANGED
from lifeplane.jit import (
    I64,
    U32,
    Record,
    Span,
    address_of,
    call,
    compiled,
    inlined,
    leading_zeros,
    popcount,
    shift_right,
    signed,
    trailing_zeros,
    wrapping_add,
    wrapping_multiply,
)


class Bands(Record):
    """A set of bands. A panel has a bit for each."""

    panels: Annotated[Span[I64], SECTIONS * STRIPS]
    strips: Annotated[Span[I64], SECTIONS]  # in each section, at least the panels that have any
    sections: I64  # at least those that have any


@inlined
def _without_lowest(bits: int) -> int:
    return bits & wrapping_add(bits, -1)


@inlined
def _rotated(bits: int, places: int) -> int:
    return bits << places % 64 | shift_right(bits, -places % 64)


@inlined
def _near(bands: int) -> int:
    """Those of a panel that are among these, or next to one."""
    return bands | bands << 1 | shift_right(bands, 1)


@inlined
def _first_section(bands: Bands) -> int:
    return trailing_zeros(bands.sections)


@inlined
def _section_stop(bands: Bands) -> int:
    return 64 - leading_zeros(bands.sections)


@inlined
def add(bands: Bands, section: int, strip: int, bits: int) -> None:
    bands.panels[section * STRIPS + strip] |= bits
    bands.strips[section] |= (bits != 0) << strip
    bands.sections |= 1 << section


@inlined
def add_abreast(bands: Bands, section: int, strip: int, left: int, middle: int, right: int) -> None:
    """Add to a panel and to those on either side. The caller adds to `sections`."""
    panel = section * STRIPS + strip
    bands.panels[panel - 1] |= left
    bands.panels[panel] |= middle
    bands.panels[panel + 1] |= right
    abreast = (left != 0) | (middle != 0) << 1 | (right != 0) << 2
    bands.strips[section] |= _rotated(abreast, strip - 1)


@compiled
def remove_all(bands: Bands) -> None:
    for section in range(_first_section(bands), _section_stop(bands)):
        strips, bands.strips[section] = bands.strips[section], 0
        while strips:
            bands.panels[section * STRIPS + trailing_zeros(strips)] = 0
            strips = _without_lowest(strips)
    bands.sections = 0


@inlined
def cover(bands: Bands, tiles: Span[Tile], height: int, margin: int) -> Span[Tile]:
    """Lay tiles over a set of bands; with a `margin` of 1, over those above and below it too."""
    count = 0
    for section in range(_first_section(bands), _section_stop(bands)):
        strips = bands.strips[section]
        while strips:
            strip, strips = trailing_zeros(strips), _without_lowest(strips)
            wanted = bands.panels[section * STRIPS + strip]
            wanted = _near(wanted) if margin else wanted
            count = _cover_panel(section, strip, wanted, height, tiles, count)
    return tiles[0:count]


@inlined
def _cover_panel(
    section: int, strip: int, wanted: int, height: int, tiles: Span[Tile], count: int
) -> int:
    """Add to `count` tiles, and return how many there are then."""
    while wanted:
        tile, top = tiles[count], trailing_zeros(wanted)
        bands = wanted & ((1 << height) - 1) << top
        tile.strip, tile.section, tile.bands = strip, section, bands
        tile.index = band_index(strip, section * SECTION_BANDS + top)
        wanted ^= bands
        count += 1
    return count


@compiled
def bounding_area(bands: Bands) -> Area:
    """In cells. It is inside out if the set is empty."""
    all_strips, top, bottom = 0, SECTIONS * SECTION_BANDS, 0
    for section in range(_first_section(bands), _section_stop(bands)):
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


OUTERMOST = signed(1 | 1 << 63)  # of the strips, or of the bands in a panel

# Sets of generations, counted from the start of a step, with a bit each.
BEFORE_STEP, DURING_STEP, AFTER_STEP = 1, (1 << STRIDE) - 1, 1 << STRIDE

_TRIALS_REMEMBERED = 512
_MIXER = signed(0x9E3779B97F4A7C15)


class SoupBoard(Record):
    planes: Annotated[Span[U32], 2 * PLANE_WORDS]
    envelope: Annotated[Span[U32], PLANE_WORDS]  # every cell that was alive while it was kept
    stirred: Bands
    occupied: Bands
    touched: Bands  # all that this soup has stirred
    tiles: Annotated[Span[Tile], SECTIONS * STRIPS * SECTION_BANDS]  # room to list any set
    trials: Annotated[Span[Trial], _TRIALS_REMEMBERED]  # by a hash of their start
    steps: I64
    period: I64  # in steps, once it has settled; 0 if all of it sleeps
    bands_stepped: I64
    step_tiles: I64  # the addresses of the routines
    envelope_tile: I64
    run_opening: I64
    take_piece: I64


@inlined
def cells_at(board: SoupBoard, step: int) -> Span[U32]:
    start = (step & 1) * PLANE_WORDS
    return board.planes[start : start + PLANE_WORDS]


@inlined
def awake_strips(board: SoupBoard) -> int:
    """The strips with anything awake in them; all of them if an outermost section is."""
    stirred, sections, strips = board.stirred, board.stirred.sections, 0
    while sections:
        strips |= stirred.strips[trailing_zeros(sections)]
        sections = _without_lowest(sections)
    return -1 if stirred.strips[0] | stirred.strips[SECTIONS - 1] else strips


@compiled
def step(board: SoupBoard) -> None:
    """No outermost strip may be among the `awake_strips`."""
    tiles = _take_awake_tiles(board)
    source, target = cells_at(board, board.steps), cells_at(board, board.steps + 1)
    before, after = address_of(source, 0), address_of(target, 0)
    call(board.step_tiles, before, after, address_of(tiles, 0), len(tiles))
    board.steps += 1
    for number in range(len(tiles)):
        _note_changes(tiles[number], board.occupied, board.stirred)


@inlined
def _take_awake_tiles(board: SoupBoard) -> Span[Tile]:
    """Empty the stirred bands into `touched`, and `cover` them on the way.

    What is awake leaves `occupied`, until the step shows what it holds.
    """
    stirred, sections = board.stirred, board.stirred.sections
    board.touched.sections |= sections
    board.occupied.sections |= sections
    count = 0
    while sections:
        section, sections = trailing_zeros(sections), _without_lowest(sections)
        strips, stirred.strips[section] = stirred.strips[section], 0
        board.touched.strips[section] |= strips
        board.occupied.strips[section] |= strips
        while strips:
            strip, strips = trailing_zeros(strips), _without_lowest(strips)
            panel = section * STRIPS + strip
            bands, stirred.panels[panel] = stirred.panels[panel], 0
            awake = _near(bands)
            board.touched.panels[panel] |= bands
            board.occupied.panels[panel] &= ~awake
            board.bands_stepped += popcount(awake)
            count = _cover_panel(section, strip, awake, tile_bands(), board.tiles, count)
    return board.tiles[0:count]


@inlined
def _note_changes(tile: Tile, occupied: Bands, stirred: Bands) -> None:
    """Note which bands of a stepped tile are occupied, and stir those that its changes reach."""
    strip, section = tile.strip, tile.section
    left = _bands_that(tile, LEFT_CHANGED)
    middle = _bands_that(tile, CHANGED)
    right = _bands_that(tile, RIGHT_CHANGED)
    occupied.panels[section * STRIPS + strip] |= _bands_that(tile, OCCUPIED)
    add_abreast(stirred, section, strip, left, middle, right)
    if middle & OUTERMOST:  # The first and last bands also wake one in the next section.
        last = SECTION_BANDS - 1
        add_abreast(stirred, section - 1, strip, left << last, middle << last, right << last)
        add_abreast(stirred, section + 1, strip, left < 0, middle < 0, right < 0)
        stirred.sections |= (middle & 1) << (section - 1) | (middle < 0) << (section + 1)


@inlined
def _bands_that(tile: Tile, field: int) -> int:
    """One field of a tile's `change_mask`, with each lane's bit moved to its band."""
    mask = _rotated(tile.change_mask, trailing_zeros(tile.bands) - 1)
    return _rotated(mask, -field * (tile_bands() + 2)) & tile.bands


@inlined
def add_to_envelope(
    board: SoupBoard, generations: int, source: Span[U32], target: Span[U32], index: int
) -> None:
    """Add to a plane what the tile at a `band_index` holds in these generations."""
    call(board.envelope_tile, address_of(source, index), address_of(target, index), generations)


@compiled
def note_edit(board: SoupBoard, area: Area) -> None:
    """Stir the bands that can see an area, and find which of them are occupied."""
    cells, seen = cells_at(board, board.steps), grown(area, STRIDE)
    for strip in range(seen.left // TILE, (seen.right - 1) // TILE + 1):
        for band in range(seen.top // BAND, (seen.bottom - 1) // BAND + 1):
            section, bit = band // SECTION_BANDS, 1 << band % SECTION_BANDS
            add(board.stirred, section, strip, bit)
            add(board.touched, section, strip, bit)
            board.occupied.panels[section * STRIPS + strip] &= ~bit
            if population_of(cells, strip, band, 1):
                add(board.occupied, section, strip, bit)


@inlined
def mixed(digest: int, word: int) -> int:
    """A running hash with one more word in it."""
    product = wrapping_multiply(digest ^ word, _MIXER)
    return product ^ shift_right(product, 32)


@compiled
def population_and_hash(board: SoupBoard) -> tuple[int, int]:
    """The population, and a hash of the cells where they lie."""
    cells = cells_at(board, board.steps)
    population = digest = 0
    tiles = cover(board.occupied, board.tiles, tile_bands(), 0)
    for number in range(len(tiles)):
        first, bands = tiles[number].index, tiles[number].bands
        bands = shift_right(bands, trailing_zeros(bands))
        for band in range(tile_bands() + 2):  # A whole vector's worth, so that it runs as one.
            index, wanted = first + band, -(bands >> band & 1)
            upper = (cells[index] << 32 | cells[index + RUN_WORDS]) & wanted
            lower = (cells[index + 2 * RUN_WORDS] << 32 | cells[index + 3 * RUN_WORDS]) & wanted
            population += popcount(upper) + popcount(lower)
            digest ^= mixed(mixed(mixed(0, index), upper), lower)
    return population, digest


@compiled
def extend_envelope(board: SoupBoard, where: Bands) -> None:
    """Add to the envelope what these bands and the next ones will hold during the next step."""
    cells, tiles = cells_at(board, board.steps), cover(where, board.tiles, tile_bands(), 1)
    for number in range(len(tiles)):
        add_to_envelope(board, DURING_STEP, cells, board.envelope, tiles[number].index)


@compiled
def clear(board: SoupBoard) -> None:
    tiles = cover(board.touched, board.tiles, tile_bands(), 1)
    for number in range(len(tiles)):
        for plane in (cells_at(board, 0), cells_at(board, 1), board.envelope):
            clear_tile(plane, tiles[number].index)
    for each in (board.touched, board.occupied, board.stirred):
        remove_all(each)
    board.steps = board.bands_stepped = 0
