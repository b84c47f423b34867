"""One soup's cells, and which of them need stepping.

A step is four generations, from one plane into the other. A band sleeps through a step if nothing
within four cells of it changed in the step before, so blinkers sleep as still lifes do. A sleeping
band is the same in both planes. Tiles are not on a grid: each step slides them along their strips
to cover the waking bands, which takes a fifth fewer of them. The outermost strips and sections
stay empty, and waking one ends the run.
"""

from __future__ import annotations

from typing import Annotated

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
    shift_right,
    signed,
    trailing_zeros,
    wrapping_add,
    wrapping_multiply,
)
from lifeplane.soup_search.arena.planes import (
    BAND,
    PLANE_WORDS,
    RUN_WORDS,
    SECTION_BANDS,
    SECTIONS,
    STRIDE,
    STRIPS,
    TILE,
    TILE_BANDS,
    Area,
    BandRef,
    band_index,
    clear_tile,
    grown,
    population_of,
)
from lifeplane.soup_search.arena.stencil import CHANGED, LEFT_CHANGED, OCCUPIED, RIGHT_CHANGED

_STACKS_AT_ONCE = 3


class Bands(Record):
    """A set of bands. A panel is one strip of one section, and has a bit for each band."""

    panels: Annotated[Span[I64], SECTIONS * STRIPS]
    strips: Annotated[Span[I64], SECTIONS]  # in each section, at least the panels that have any
    sections: I64  # at least those that have any


@inlined
def _without_lowest(bits: int) -> int:
    return bits & wrapping_add(bits, -1)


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
    bands.strips[section] |= ((left != 0) | (middle != 0) << 1 | (right != 0) << 2) << (strip - 1)


@compiled
def remove_all(bands: Bands) -> None:
    for section in range(_first_section(bands), _section_stop(bands)):
        strips, bands.strips[section] = bands.strips[section], 0
        while strips:
            bands.panels[section * STRIPS + trailing_zeros(strips)] = 0
            strips = _without_lowest(strips)
    bands.sections = 0


@compiled
def cover(bands: Bands, height: int, places: Span[BandRef]) -> int:
    """List the tops of stacks of `height` bands that cover a set, and return how many."""
    count = 0
    for section in range(_first_section(bands), _section_stop(bands)):
        strips = bands.strips[section]
        while strips:
            strip, strips = trailing_zeros(strips), _without_lowest(strips)
            count = _cover_panel(bands, section, strip, height, places, count)
    return count


@inlined
def _cover_panel(
    bands: Bands, section: int, strip: int, height: int, places: Span[BandRef], count: int
) -> int:
    """Add to the first `count` places, and return the new count. No stack leaves its section."""
    bits = bands.panels[section * STRIPS + strip]
    while bits:
        # A few at a time, keeping only the real ones, makes this loop easier to predict.
        for _ in range(_STACKS_AT_ONCE):
            top = min(trailing_zeros(bits), SECTION_BANDS - height)
            places[count].strip, places[count].band = strip, section * SECTION_BANDS + top
            count += bits != 0
            bits &= ~(((1 << height) - 1) << top)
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
DURING_STEP, AFTER_STEP = (1 << STRIDE) - 1, 1 << STRIDE

_WHOLE_TILE = (1 << TILE_BANDS) - 1
_MIXER = signed(0x9E3779B97F4A7C15)


class SoupBoard(Record):
    planes: Annotated[Span[U32], 2 * PLANE_WORDS]
    envelope: Annotated[Span[U32], PLANE_WORDS]  # every cell that was alive while it was kept
    schedules: Annotated[Span[Bands], 2]  # those awake in even and in odd steps
    occupied: Bands
    touched: Bands  # all that this soup has woken
    places: Annotated[Span[BandRef], SECTIONS * STRIPS * SECTION_BANDS]  # room to list any set
    spare: Annotated[Span[BandRef], 1]  # for running something alone
    steps: I64
    period: I64  # in steps, once it has settled; 0 if all of it sleeps
    tiles_stepped: I64
    step_tiles: I64  # the addresses of the rule's routines
    envelope_tiles: I64


@inlined
def cells_at(board: SoupBoard, step: int) -> Span[U32]:
    start = (step & 1) * PLANE_WORDS
    return board.planes[start : start + PLANE_WORDS]


@inlined
def awake_at(board: SoupBoard, step: int) -> Bands:
    return board.schedules[step & 1]


@inlined
def awake_strips(board: SoupBoard) -> int:
    """The strips with anything awake in them; all of them if an outermost section is."""
    awake, in_any_section = awake_at(board, board.steps), 0
    for section in range(_first_section(awake), _section_stop(awake)):
        in_any_section |= awake.strips[section]
    return -1 if awake.strips[0] | awake.strips[SECTIONS - 1] else in_any_section


@compiled
def step(board: SoupBoard) -> None:
    """No outermost strip may be among the `awake_strips`."""
    count = _take_awake_tiles(board)
    source, target = cells_at(board, board.steps), cells_at(board, board.steps + 1)
    visit(board, AFTER_STEP, source, target, board.places[0:count])
    board.steps += 1
    board.tiles_stepped += count
    waking = awake_at(board, board.steps)
    for number in range(count):
        _wake_neighbours(board.places[number], board.occupied, waking)


@inlined
def _take_awake_tiles(board: SoupBoard) -> int:
    """Empty the set of awake bands into `touched`, and `cover` it with tiles on the way."""
    awake, count = awake_at(board, board.steps), 0
    for section in range(_first_section(awake), _section_stop(awake)):
        strips, awake.strips[section] = awake.strips[section], 0
        board.touched.strips[section] |= strips
        board.occupied.strips[section] |= strips
        while strips:
            strip, strips = trailing_zeros(strips), _without_lowest(strips)
            count = _cover_panel(awake, section, strip, TILE_BANDS, board.places, count)
            panel = section * STRIPS + strip
            board.touched.panels[panel] |= awake.panels[panel]
            awake.panels[panel] = 0
    for each in (board.touched, board.occupied, awake_at(board, board.steps + 1)):
        each.sections |= awake.sections
    return count


@inlined
def visit(
    board: SoupBoard, generations: int, source: Span[U32], target: Span[U32], tiles: Span[BandRef]
) -> None:
    """Write some tiles as they are `AFTER_STEP`, or add their cells of earlier generations."""
    routine = board.step_tiles if generations == AFTER_STEP else board.envelope_tiles
    before, after = address_of(source, 0), address_of(target, 0)
    call(routine, before, after, address_of(tiles, 0), len(tiles), generations)


@inlined
def _wake_neighbours(tile: BandRef, occupied: Bands, waking: Bands) -> None:
    """Note which bands of a stepped tile are occupied, and wake those near its changes."""
    strip, section, top = tile.strip, tile.band // SECTION_BANDS, tile.band % SECTION_BANDS
    mask, panel = tile.change_mask, section * STRIPS + strip
    others = occupied.panels[panel] & ~(_WHOLE_TILE << top)
    occupied.panels[panel] = others | ((mask >> OCCUPIED) & _WHOLE_TILE) << top
    left = ((mask >> LEFT_CHANGED) & _WHOLE_TILE) << top
    middle = ((mask >> CHANGED) & _WHOLE_TILE) << top
    right = ((mask >> RIGHT_CHANGED) & _WHOLE_TILE) << top
    add_abreast(waking, section, strip, _near(left), _near(middle), _near(right))
    if middle & OUTERMOST:  # The first and last bands also wake one in the next section.
        last = SECTION_BANDS - 1
        add_abreast(waking, section - 1, strip, left << last, middle << last, right << last)
        add_abreast(waking, section + 1, strip, left < 0, middle < 0, right < 0)
        waking.sections |= (middle & 1) << (section - 1) | (middle < 0) << (section + 1)


@inlined
def _near(changes: int) -> int:
    return changes | changes << 1 | shift_right(changes, 1)


@compiled
def note_edit(board: SoupBoard, area: Area) -> None:
    """Wake the bands that can see an area, and find which of them are occupied."""
    cells, seen = cells_at(board, board.steps), grown(area, STRIDE)
    for strip in range(seen.left // TILE, (seen.right - 1) // TILE + 1):
        for band in range(seen.top // BAND, (seen.bottom - 1) // BAND + 1):
            section, bit = band // SECTION_BANDS, 1 << band % SECTION_BANDS
            add(awake_at(board, board.steps), section, strip, bit)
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
    for number in range(cover(board.occupied, 1, board.places)):
        place = board.places[number]
        population += population_of(cells, place.strip, place.band, 1)
        index = band_index(place.strip, place.band)
        upper = cells[index] << 32 | cells[index + RUN_WORDS]
        lower = cells[index + 2 * RUN_WORDS] << 32 | cells[index + 3 * RUN_WORDS]
        digest = mixed(digest, mixed(mixed(mixed(0, index), upper), lower))
    return population, digest


@compiled
def extend_envelope(board: SoupBoard, where: Bands) -> None:
    """Add to the envelope what these bands will hold during the next step."""
    tiles = board.places[0 : cover(where, TILE_BANDS, board.places)]
    visit(board, DURING_STEP, cells_at(board, board.steps), board.envelope, tiles)


@compiled
def clear(board: SoupBoard) -> None:
    for number in range(cover(board.touched, TILE_BANDS, board.places)):
        place = board.places[number]
        for plane in (cells_at(board, 0), cells_at(board, 1), board.envelope):
            clear_tile(plane, place.strip, place.band)
    for each in (board.touched, board.occupied, awake_at(board, 0), awake_at(board, 1)):
        remove_all(each)
    board.steps = board.tiles_stepped = 0
