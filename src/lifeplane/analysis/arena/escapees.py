"""Escaping spaceships, lifted off the board so that they cost nothing while they fly.

A ship stays lifted only while it is clear of the box around the board's cells, and of every other
lifted ship, on a side from which it is not approaching. If the soup catches up with it, it is put
back where it would be by then. So lifting never changes what a soup becomes, in any rule.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

from lifeplane.analysis.arena.board import (
    AFTER_STEP,
    DURING_STEP,
    SoupBoard,
    add_to_envelope,
    bounding_area,
    cells_at,
    mixed,
    note_edit,
)
from lifeplane.analysis.arena.planes import (
    BAND,
    HEIGHT,
    SECTION_BANDS,
    SPARE_STRIP,
    STRIDE,
    STRIPS,
    TILE,
    WIDTH,
    Area,
    area_of_band,
    band_index,
    clear_tile,
    first_cell,
    grown,
    isolated,
    longer_side,
    moved,
    population_of,
    shrunk_to_cells,
)
from lifeplane.analysis.arena.sprites import (
    SPRITE_SIDE,
    Sprite,
    Trial,
    area_of,
    copy_sprite,
    flip,
    same_shape,
    take,
)
from lifeplane.jit import I64, Record, Span, compiled, inlined, trailing_zeros

_SPARE_BAND = 2
_SPARE_X, _SPARE_Y = SPARE_STRIP * TILE + STRIDE, _SPARE_BAND * BAND + STRIDE


@compiled
def run_alone(board: SoupBoard, generations: int, sprite: Sprite, result: Sprite) -> bool:
    """A sprite's envelope over some generations of a step. False if that is empty or too large.

    Nearly all are the same few ships and still lifes, so the answers are kept.
    """
    digest = generations
    for row in range(sprite.height):
        digest = mixed(digest, sprite.rows[row])
    trial, x, y = board.trials[digest % len(board.trials)], sprite.x, sprite.y
    if trial.generations != generations or not same_shape(trial.start, sprite):
        copy_sprite(sprite, trial.start)
        trial.generations = generations
        _run_in_spare_tile(board, trial)
    copy_sprite(trial.result, result)
    result.x += x
    result.y += y
    return result.height > 0


@compiled
def _run_in_spare_tile(board: SoupBoard, trial: Trial) -> None:
    source, target, sprite = cells_at(board, 0), cells_at(board, 1), trial.start
    index = band_index(SPARE_STRIP, _SPARE_BAND)
    clear_tile(source, index)
    clear_tile(target, index)
    flip(sprite, source, _SPARE_X, _SPARE_Y)
    add_to_envelope(board, trial.generations, source, target, index)
    start = Area(_SPARE_X, _SPARE_Y, _SPARE_X + sprite.width, _SPARE_Y + sprite.height)
    area = shrunk_to_cells(target, grown(start, STRIDE))
    if not 0 < longer_side(area) <= SPRITE_SIDE:
        area = Area(0, 0, 0, 0)
    take(trial.result, target, area)
    trial.result.x -= _SPARE_X
    trial.result.y -= _SPARE_Y


MAX_SHIPS = 1024
LIFT_STEPS = 24  # how often ships are looked for

_THOROUGH_STEPS = 4 * LIFT_STEPS
_FAR = 200  # cells across
_LONGEST_PERIOD = 48  # in steps
_MAX_CELLS_IN_QUICK_SEARCH = 20
# Ships closer than this are lifted as one, since their paths would not show them to be apart.
_MARGIN = 4


class Ship(Record):
    start: Sprite
    since: I64  # the step at which it was lifted
    period: I64  # in steps
    dx: I64
    dy: I64
    # All that it covers during its first period.
    left: I64
    top: I64
    right: I64
    bottom: I64


class Escapees(Record):
    """The first `count` ships are lifted."""

    ships: Annotated[Span[Ship], MAX_SHIPS]
    count: I64
    moves: I64  # how often any has been lifted or put back
    safe_until: I64  # the last step that can be taken without `restore_ships`
    trial: Sprite
    envelope: Sprite


class _Path(NamedTuple):
    """Something that covers `area` now, and moves by `dx` and `dy` in `period` steps."""

    area: Area
    dx: int
    dy: int
    period: int


@compiled
def lift_ships(board: SoupBoard, escapees: Escapees) -> None:
    """Lift whatever is a ship among the outermost cells. `restore_ships` must follow.

    Small ships of period 1, 2 or 4 are quick to tell. Others are looked for only now and then,
    once something has got far away.
    """
    area, side = bounding_area(board.occupied), 0
    thorough = board.steps % _THOROUGH_STEPS == 0 and longer_side(area) > _FAR
    while side < 4 and escapees.count < MAX_SHIPS and longer_side(area) > 0:
        strip, band = _moving_band(board, _edge_of(area, side))
        if strip and _lift(board, escapees, strip, band, thorough):
            area = bounding_area(board.occupied)
        else:
            side += 1


@compiled
def restore_ships(board: SoupBoard, escapees: Escapees, first_new: int) -> bool:
    """Put back each ship that is not escaping. False if one no longer fits in the arena."""
    area, index = bounding_area(board.occupied), 0
    escapees.safe_until = board.steps + HEIGHT
    while index < escapees.count:
        path = _path_of(escapees.ships[index], board.steps)
        # Cells spread at most one place a generation.
        clearance = _clearance(path, _Path(grown(area, STRIDE - 1), 0, 0, 1))
        if longer_side(area) <= 0:
            clearance = HEIGHT
        if clearance >= 0 and (
            index < first_new or _misses_the_others(escapees, index, board.steps)
        ):
            escapees.safe_until = min(escapees.safe_until, board.steps + clearance // STRIDE)
            index += 1
            continue
        if not _put_back(board, escapees.ships[index]):
            return False
        escapees.count -= 1
        escapees.moves += 1
        _copy_ship(escapees.ships[escapees.count], escapees.ships[index])
        # The board has grown, and the ship that moved into this place may be a new one.
        area, first_new, index = bounding_area(board.occupied), min(first_new, index), 0
    return True


@inlined
def _edge_of(area: Area, side: int) -> Area:
    return Area(
        area.right - 1 if side == 0 else area.left,
        area.bottom - 1 if side == 1 else area.top,
        area.left + 1 if side == 2 else area.right,
        area.top + 1 if side == 3 else area.bottom,
    )


@compiled
def _moving_band(board: SoupBoard, line: Area) -> tuple[int, int]:
    """An occupied band on a line of cells; (0, 0) if one there is not stirred, as ships are."""
    found = 0, 0
    top, bottom = line.top // BAND, (line.bottom - 1) // BAND
    on_line = 1 << top % SECTION_BANDS if top == bottom else -1
    for section in range(top // SECTION_BANDS, bottom // SECTION_BANDS + 1):
        for strip in range(line.left // TILE, (line.right - 1) // TILE + 1):
            bands = board.occupied.panels[section * STRIPS + strip] & on_line
            if bands & ~board.stirred.panels[section * STRIPS + strip]:
                return 0, 0
            if bands:
                found = strip, section * SECTION_BANDS + trailing_zeros(bands)
    return found


@compiled
def _lift(board: SoupBoard, escapees: Escapees, strip: int, band: int, thorough: bool) -> bool:
    cells, ship = cells_at(board, board.steps), escapees.ships[escapees.count]
    if not thorough and population_of(cells, strip, band - 2, 5) > _MAX_CELLS_IN_QUICK_SEARCH:
        return False
    area = isolated(cells, first_cell(cells, area_of_band(strip, band)), _MARGIN, SPRITE_SIDE)
    if longer_side(area) > SPRITE_SIDE:
        return False
    take(ship.start, cells, area)
    if not _find_motion(board, ship, escapees, _LONGEST_PERIOD if thorough else 1):
        return False
    flip(ship.start, cells, area.left, area.top)
    note_edit(board, area)
    ship.since = board.steps
    escapees.count += 1
    escapees.moves += 1
    return True


@compiled
def _find_motion(board: SoupBoard, ship: Ship, escapees: Escapees, longest_period: int) -> bool:
    """Run a would-be ship alone, and say whether it comes back somewhere else."""
    start, trial = ship.start, escapees.trial
    copy_sprite(start, trial)
    for period in range(1, longest_period + 1):
        if not run_alone(board, AFTER_STEP, trial, trial):
            return False
        if same_shape(trial, start):
            ship.period, ship.dx, ship.dy = period, trial.x - start.x, trial.y - start.y
            return (ship.dx | ship.dy) != 0 and _find_envelope(board, ship, escapees)
    return False


@compiled
def _find_envelope(board: SoupBoard, ship: Ship, escapees: Escapees) -> bool:
    trial, envelope = escapees.trial, escapees.envelope
    copy_sprite(ship.start, trial)
    ship.left, ship.top, ship.right, ship.bottom = area_of(trial)
    for _ in range(ship.period):
        if not run_alone(board, DURING_STEP, trial, envelope):
            return False
        area = area_of(envelope)
        ship.left, ship.top = min(ship.left, area.left), min(ship.top, area.top)
        ship.right, ship.bottom = max(ship.right, area.right), max(ship.bottom, area.bottom)
        run_alone(board, AFTER_STEP, trial, trial)
    return True


@compiled
def _misses_the_others(escapees: Escapees, index: int, step: int) -> bool:
    path = _path_of(escapees.ships[index], step)
    for other in range(escapees.count):
        if other != index and _clearance(path, _path_of(escapees.ships[other], step)) < 0:
            return False
    return True


@inlined
def _path_of(ship: Ship, step: int) -> _Path:
    laps = (step - ship.since) // ship.period
    area = moved(Area(ship.left, ship.top, ship.right, ship.bottom), laps * ship.dx, laps * ship.dy)
    return _Path(area, ship.dx, ship.dy, ship.period)


@inlined
def _clearance(a: _Path, b: _Path) -> int:
    """The dead lines that will always lie between them, beyond the two that keep them apart."""
    needed = 2
    if a.dx | a.dy and b.dx | b.dy and a.period * b.period > 1:
        # Each area moves in jumps, a period at a time, and they need not jump together.
        needed += max(abs(a.dx), abs(a.dy)) + max(abs(b.dx), abs(b.dy))
    dx, dy = a.dx * b.period - b.dx * a.period, a.dy * b.period - b.dy * a.period
    gap = max(
        a.area.left - b.area.right if dx >= 0 else 0,
        b.area.left - a.area.right if dx <= 0 else 0,
        a.area.top - b.area.bottom if dy >= 0 else 0,
        b.area.top - a.area.bottom if dy <= 0 else 0,
    )
    return gap - needed


@compiled
def _put_back(board: SoupBoard, ship: Ship) -> bool:
    sprite, age = ship.start, board.steps - ship.since
    for _ in range(age % ship.period):
        run_alone(board, AFTER_STEP, sprite, sprite)
    area = moved(area_of(sprite), age // ship.period * ship.dx, age // ship.period * ship.dy)
    if min(area.left, area.top, WIDTH - area.right, HEIGHT - area.bottom) < 2 * TILE:
        return False
    flip(sprite, cells_at(board, board.steps), area.left, area.top)
    note_edit(board, area)
    return True


@inlined
def _copy_ship(source: Ship, target: Ship) -> None:
    copy_sprite(source.start, target.start)
    target.since, target.period = source.since, source.period
    target.dx, target.dy = source.dx, source.dy
    target.left, target.top = source.left, source.top
    target.right, target.bottom = source.right, source.bottom
