"""The tile engine's vector code: gather a window, advance it, and see what changed."""

from functools import reduce
from operator import or_

from lifeplane.engines.tiles.layout import BORDER, DX, DY, INTERIOR, TILE, WINDOW
from lifeplane.engines.windows import Recipe, advance_window
from lifeplane.jit import Code, Value, routine

_LANES = 8
_VECTORS = WINDOW // _LANES
_WEST = (1 << BORDER) - 1 << BORDER
_EAST = _WEST << TILE - BORDER


@routine
def visit(code: Code, recipe: Recipe) -> None:
    """Advance one tile from the source buffer into the target, and report as `SEEN_FROM` reads."""
    source, target, tile, neighbours, schedule, context = code.arguments(6)
    generations, phase = schedule >> 1, schedule & 1
    size = 4 * WINDOW * recipe.planes
    around = {(0, 0): source + tile * size}
    for direction, offset in enumerate(zip(DX, DY, strict=True)):
        around[offset] = source + code.load(neighbours + 4 * direction, 32).resized(64) * size
    places = [
        [4 * (plane * WINDOW + vector * _LANES) for vector in range(_VECTORS)]
        for plane in range(recipe.planes)
    ]
    window = [[_gather(code, around, place) for place in plane] for plane in places]
    window = advance_window(code, recipe, window, generations, phase, context)
    interior = code.constant([0, *[INTERIOR] * (_LANES - 2), 0], 32)
    changes = []
    for plane, vectors in zip(places, window, strict=True):
        for place, rows in zip(plane, vectors, strict=True):
            address, kept = target + tile * size + place, rows & interior
            changes.append(kept ^ code.load(address, 32, _LANES))
            code.store(address, kept)
    code.returns(_report(reduce(or_, changes)))


@routine
def survey(code: Code, planes: int) -> None:
    """Report where the tile at an address has cells, in the same form as a visit."""
    (tile,) = code.arguments(1)
    vectors = (code.load(tile + 4 * _LANES * i, 32, _LANES) for i in range(planes * _VECTORS))
    code.returns(_report(reduce(or_, vectors)))


def _gather(code: Code, around: dict[tuple[int, int], Value], place: int) -> Value:
    def column(dx: int) -> Value:
        above = code.load(around[dx, -1] + place + 4 * (_LANES - 2), 32).spread(_LANES)
        below = code.load(around[dx, 1] + place + 4, 32).spread(_LANES)
        rows = code.load(around[dx, 0] + place, 32, _LANES)
        rows = rows.shuffle([_LANES, *range(1, _LANES)], above)
        return rows.shuffle([*range(_LANES - 1), 2 * _LANES - 1], below)

    return column(-1) >> TILE | column(0) | column(1) << TILE


def _report(rows: Value) -> Value:
    def lanes(columns: int) -> Value:
        return (rows & columns).compare("!=", 0).joined().resized(64)

    return lanes(-1) | lanes(_WEST) << 8 | lanes(_EAST) << 16
