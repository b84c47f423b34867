"""The tile engine's vector code: gather a window, advance it, and see what changed."""

from functools import reduce
from itertools import chain
from operator import or_

from lifeplane.engines.tiles.layout import BORDER, DX, DY, INTERIOR, REPORT_BITS, TILE, WINDOW, Tile
from lifeplane.engines.windows import Recipe, Window, advance_windows
from lifeplane.jit import Code, Value, routine

_MOST_GATES_TO_PAIR = 60
_LANES = 8
_VECTORS = WINDOW // _LANES
_WEST = (1 << BORDER) - 1 << BORDER
_EAST = _WEST << TILE - BORDER


@routine
def visit(code: Code, recipe: Recipe) -> None:
    """Advance a queue of tiles from one buffer into the other, and fill in their reports."""
    source, target, tiles, queue, count, generations, phase, context = code.arguments(8)
    size = 4 * WINDOW * recipe.planes

    def visit_together(entries: list[Value]) -> None:
        numbers = [code.load(entry, 64) >> REPORT_BITS for entry in entries]
        windows = [_window(code, source, tiles, number, recipe.planes) for number in numbers]
        windows = advance_windows(code, recipe, windows, generations, phase, context)
        for entry, number, window in zip(entries, numbers, windows, strict=True):
            code.store(entry, number << REPORT_BITS | _keep(code, target + number * size, window))

    # A small circuit leaves the processor waiting on itself, unless there are two tiles to do.
    gates = sum(len(circuit.steps) for circuit in recipe.circuits)
    paired = code.constant(0)
    if 0 < gates <= _MOST_GATES_TO_PAIR:
        paired = count & -2
        for index in code.range(0, paired, 2):
            visit_together([queue + 8 * index, queue + 8 * index + 8])
    for index in code.range(paired, count):
        visit_together([queue + 8 * index])


def _window(code: Code, source: Value, tiles: Value, number: Value, planes: int) -> Window:
    size, neighbours = 4 * WINDOW * planes, tiles + number * Tile.dtype().itemsize
    around = {(0, 0): source + number * size}
    for direction, offset in enumerate(zip(DX, DY, strict=True)):
        around[offset] = source + code.load(neighbours + 4 * direction, 32).resized(64) * size
    return [
        [_gather(code, around, 4 * (plane * WINDOW + index * _LANES)) for index in range(_VECTORS)]
        for plane in range(planes)
    ]


def _keep(code: Code, tile: Value, window: Window) -> Value:
    """Store a window's interior, and report how it differs from what was there."""
    interior = code.constant([0, *[INTERIOR] * (_LANES - 2), 0], 32)
    changes = []
    for index, rows in enumerate(chain(*window)):
        address, kept = tile + 4 * _LANES * index, rows & interior
        changes.append(kept ^ code.load(address, 32, _LANES))
        code.store(address, kept)
    return _report(reduce(or_, changes))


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
