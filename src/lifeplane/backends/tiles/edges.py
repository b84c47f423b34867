"""A board's edges among the tiles: each generation, clear outside it and write its ghosts."""

from lifeplane.backends.seams import Seam
from lifeplane.backends.tiles.directory import next_used, tile_at
from lifeplane.backends.tiles.layout import (
    BORDER,
    FINISHED,
    NEEDS_ROOM,
    TILE,
    WINDOW,
    Edges,
    Field,
    cells_start,
    word_of_row,
)
from lifeplane.jit import I64, Span, compiled, inlined, kernel, popcount

_VISITS_AN_EDGE_TILE = 4  # Clearing one and copying its seams take about as long as so many.


@inlined
def _clamp(offset: int) -> int:
    return min(max(offset, 0), TILE)


@compiled
def _clear_outside(field: Field, edges: Edges, number: int) -> None:
    x, y = field.tiles[number].x * TILE, field.tiles[number].y * TILE
    inside = (1 << _clamp(edges.right - x)) - (1 << _clamp(edges.left - x)) << BORDER
    start = cells_start(field, field.control[0].current, number)
    for row in range(TILE):
        kept = inside if edges.top <= y + row < edges.bottom else 0
        for plane in range(field.planes):
            field.cells[start + plane * WINDOW + word_of_row(row)] &= kept


@compiled
def _within_tile(start: int, step: int, length: int) -> tuple[int, int]:
    """The range of i for which `start + i * step` is from 0 to 23."""
    if step == 0:
        return 0, length if 0 <= start < TILE else 0
    first = -start if step > 0 else start - TILE + 1
    return max(first, 0), min(first + TILE, length)


@compiled
def _copy_seam(field: Field, seam: Seam, number: int) -> bool:
    """Write the ghosts whose sources lie in one tile. False if there is no room."""
    cells, buffer = field.cells, field.control[0].current
    x = seam.source_x - field.tiles[number].x * TILE
    y = seam.source_y - field.tiles[number].y * TILE
    first_across, stop_across = _within_tile(x, seam.source_dx, seam.length)
    first_down, stop_down = _within_tile(y, seam.source_dy, seam.length)
    for i in range(max(first_across, first_down), min(stop_across, stop_down)):
        source = cells_start(field, buffer, number) + word_of_row(y + i * seam.source_dy)
        for plane in range(field.planes):
            if cells[source + plane * WINDOW] >> BORDER + x + i * seam.source_dx & 1:
                tile_x, column = divmod(seam.ghost_x + i * seam.ghost_dx, TILE)
                tile_y, row = divmod(seam.ghost_y + i * seam.ghost_dy, TILE)
                ghost = tile_at(field, tile_x, tile_y, number)
                if not ghost:
                    return False
                word = cells_start(field, buffer, ghost) + plane * WINDOW + word_of_row(row)
                cells[word] |= 1 << BORDER + column
    return True


@inlined
def _is_near_edge(field: Field, edges: Edges, number: int) -> bool:
    x, y = field.tiles[number].x * TILE, field.tiles[number].y * TILE
    return not (edges.left < x < edges.right - TILE and edges.top < y < edges.bottom - TILE)


@inlined
def _population(field: Field) -> int:
    population, number = 0, next_used(field, 0)
    while number:
        cells = field.cells[cells_start(field, field.control[0].current, number) :]
        for word in range(WINDOW):
            occupied = 0
            for plane in range(field.planes):
                occupied |= cells[plane * WINDOW + word]
            population += popcount(occupied)
        number = next_used(field, number)
    return population


@kernel
def join_edges(field: Field, edges: Edges, counts: Span[I64]) -> int:
    """Any `counts` get the last round's population, while no ghosts stand among the cells."""
    number = next_used(field, 0)
    while number:
        if _is_near_edge(field, edges, number):
            _clear_outside(field, edges, number)
            field.control[0].visits_done += _VISITS_AN_EDGE_TILE
        number = next_used(field, number)
    if len(counts) and field.control[0].rounds_done:
        counts[field.control[0].rounds_done - 1] = _population(field)
    number = next_used(field, 0)
    while number:
        if _is_near_edge(field, edges, number):
            for index in range(len(edges.seams)):
                if not _copy_seam(field, edges.seams[index], number):
                    return NEEDS_ROOM
        number = next_used(field, number)
    return FINISHED
