"""One soup's cells, and which of them need stepping.

A step is four generations, from one plane into the other. A band sleeps through a step if nothing
within four cells of it changed in the step before, so blinkers sleep as still lifes do. A sleeping
band is the same in both planes. Tiles are not on a grid: each step slides them along their strips
to cover the waking bands, which takes a fifth fewer of them. The outermost strips and sections
stay empty, and waking one ends the run.
"""

from __future__ import annotations

from typing import Annotated

from lifeplane.census.arena import bands
from lifeplane.census.arena.bands import Bands
from lifeplane.census.arena.planes import (
    BAND,
    PLANE_WORDS,
    RUN_WORDS,
    SECTION_BANDS,
    SECTIONS,
    STRIPS,
    TILE,
    TILE_BANDS,
    Area,
    Place,
    band_index,
    clear_tile,
    grown,
    population_of,
)
from lifeplane.census.arena.stencil import CHANGED, LEFT_CHANGED, OCCUPIED, RIGHT_CHANGED, STRIDE
from lifeplane.jit import (
    I64,
    U32,
    Record,
    Span,
    address_of,
    call,
    compiled,
    inlined,
    shift_right,
    signed,
    wrapping_multiply,
)

OUTERMOST = signed(1 | 1 << 63)  # of the strips, or of the bands in a panel

_WHOLE_TILE = (1 << TILE_BANDS) - 1
_MIXER = signed(0x9E3779B97F4A7C15)


class Board(Record):
    planes: Annotated[Span[U32], 2 * PLANE_WORDS]
    trace: Annotated[Span[U32], PLANE_WORDS]  # every cell that was alive while it was kept
    schedules: Annotated[Span[Bands], 2]  # those awake in even and in odd steps
    occupied: Bands
    touched: Bands  # all that this soup has woken
    places: Annotated[Span[Place], SECTIONS * STRIPS * SECTION_BANDS]  # room to list any set
    spare: Annotated[Span[Place], 1]  # for running something alone
    steps: I64
    tiles_stepped: I64
    step_tiles: I64  # the addresses of the rule's routines
    trace_tiles: I64


@inlined
def cells_at(board: Board, step: int) -> Span[U32]:
    start = (step & 1) * PLANE_WORDS
    return board.planes[start : start + PLANE_WORDS]


@inlined
def awake_at(board: Board, step: int) -> Bands:
    return board.schedules[step & 1]


@inlined
def awake_strips(board: Board) -> int:
    """The strips with anything awake in them; all of them if an outermost section is."""
    strips, in_any_section = awake_at(board, board.steps).strips, 0
    for section in range(SECTIONS):
        in_any_section |= strips[section]
    return -1 if strips[0] | strips[SECTIONS - 1] else in_any_section


@compiled
def step(board: Board) -> None:
    """No outermost strip may be among the `awake_strips`."""
    count = bands.move_and_cover(awake_at(board, board.steps), board.touched, board.places)
    source, target = cells_at(board, board.steps), cells_at(board, board.steps + 1)
    visit(board.step_tiles, source, target, board.places[0:count])
    board.steps += 1
    board.tiles_stepped += count
    waking = awake_at(board, board.steps)
    for number in range(count):
        _spread_news(board.places[number], board.occupied, waking)


@inlined
def visit(routine: int, source: Span[U32], target: Span[U32], tiles: Span[Place]) -> None:
    """Run one of the rule's routines on some tiles."""
    call(routine, address_of(source, 0), address_of(target, 0), address_of(tiles, 0), len(tiles))


@inlined
def _spread_news(tile: Place, occupied: Bands, waking: Bands) -> None:
    """Note which bands of a stepped tile are occupied, and wake those near its changes."""
    strip, section, top = tile.strip, tile.band // SECTION_BANDS, tile.band % SECTION_BANDS
    occupied.panels[section * STRIPS + strip] &= ~(_WHOLE_TILE << top)
    bands.add(occupied, section, strip, (tile.news >> OCCUPIED & _WHOLE_TILE) << top)
    left = (tile.news >> LEFT_CHANGED & _WHOLE_TILE) << top
    middle = (tile.news >> CHANGED & _WHOLE_TILE) << top
    right = (tile.news >> RIGHT_CHANGED & _WHOLE_TILE) << top
    bands.add_abreast(waking, section, strip, _near(left), _near(middle), _near(right))
    if middle & OUTERMOST:  # The first and last bands also wake one in the next section.
        last = SECTION_BANDS - 1
        bands.add_abreast(waking, section - 1, strip, left << last, middle << last, right << last)
        bands.add_abreast(waking, section + 1, strip, left < 0, middle < 0, right < 0)


@inlined
def _near(changes: int) -> int:
    return changes | changes << 1 | shift_right(changes, 1)


@compiled
def note_edit(board: Board, area: Area) -> None:
    """Wake the bands that can see an area, and find which of them are occupied."""
    cells, seen = cells_at(board, board.steps), grown(area, STRIDE)
    for strip in range(seen.left // TILE, (seen.right - 1) // TILE + 1):
        for band in range(seen.top // BAND, (seen.bottom - 1) // BAND + 1):
            section, bit = band // SECTION_BANDS, 1 << band % SECTION_BANDS
            bands.add(awake_at(board, board.steps), section, strip, bit)
            bands.add(board.touched, section, strip, bit)
            board.occupied.panels[section * STRIPS + strip] &= ~bit
            if population_of(cells, strip, band, 1):
                bands.add(board.occupied, section, strip, bit)


@inlined
def mixed(digest: int, word: int) -> int:
    """A running hash with one more word in it."""
    product = wrapping_multiply(digest ^ word, _MIXER)
    return product ^ shift_right(product, 32)


@compiled
def survey(board: Board) -> tuple[int, int]:
    """The population, and a hash of the cells where they lie."""
    cells = cells_at(board, board.steps)
    population = digest = 0
    for number in range(bands.cover(board.occupied, 1, board.places)):
        place = board.places[number]
        population += population_of(cells, place.strip, place.band, 1)
        index = band_index(place.strip, place.band)
        upper = cells[index] << 40 | cells[index + RUN_WORDS] << 16
        lower = cells[index + 2 * RUN_WORDS] << TILE | cells[index + 3 * RUN_WORDS]
        digest = mixed(digest, mixed(mixed(mixed(0, index), upper), lower))
    return population, digest


@compiled
def extend_trace(board: Board, where: Bands) -> None:
    """Add to the trace what these bands will hold during the next step."""
    tiles = board.places[0 : bands.cover(where, TILE_BANDS, board.places)]
    visit(board.trace_tiles, cells_at(board, board.steps), board.trace, tiles)


@compiled
def clear(board: Board) -> None:
    for number in range(bands.cover(board.touched, TILE_BANDS, board.places)):
        place = board.places[number]
        for plane in (cells_at(board, 0), cells_at(board, 1), board.trace):
            clear_tile(plane, place.strip, place.band)
    for each in (board.touched, board.occupied, awake_at(board, board.steps)):
        bands.remove_all(each)
    board.steps = board.tiles_stepped = 0
