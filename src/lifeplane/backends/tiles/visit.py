"""The tile engine's vector code: gather a window, advance it, and see what changed."""

from functools import reduce
from itertools import chain
from operator import add, or_

from lifeplane.backends.tiles.layout import (
    BORDER,
    DX,
    DY,
    INTERIOR,
    REPORT_BITS,
    TILE,
    WINDOW,
    Tile,
)
from lifeplane.backends.windows import Recipe, Window, advance_windows
from lifeplane.jit import Code, Value, routine

_MAX_GATES_TO_PAIR = 60
_LANES = 8
_VECTORS = WINDOW // _LANES
_INTERIOR_LANES = [0, *[INTERIOR] * (_LANES - 2), 0]
_WEST = (1 << BORDER) - 1 << BORDER
_EAST = _WEST << TILE - BORDER

_Around = dict[tuple[int, int], Value]  # The address of a tile and of each neighbour.


@routine
def visit(code: Code, recipe: Recipe, is_tallying: bool) -> None:
    """Advance a queue of tiles from one buffer into the other, and fill in their reports."""
    *arguments, tallies, gains = code.arguments(10)
    source, target, tiles, queue, count, generations, phase, context = arguments
    gained = code.variable(code.constant(0, 64, BORDER))
    size = 4 * WINDOW * recipe.planes

    # Rows spoil at a window's top and bottom anyway, so two can share a vector without a fence.
    abreast = code.lanes // 4 if recipe.circuits else 1

    def visit_together(first: Value, count: int) -> None:
        entries = [queue + 8 * (first + index) for index in range(count)]
        numbers = [code.load(entry, 64) >> REPORT_BITS for entry in entries]
        groups = [numbers[start : start + abreast] for start in range(0, count, abreast)]
        windows = [_window(code, source, tiles, group, recipe.planes) for group in groups]
        if is_tallying:
            windows, counts = _advance_counting(code, recipe, windows, generations, phase, context)
            for number, tally in zip(numbers, counts, strict=True):
                before = code.load(tallies + 8 * number, 16, BORDER)
                gained.value += (tally - before).resized(64, signed=True)
                code.store(tallies + 8 * number, tally)
        else:
            windows = advance_windows(code, recipe, windows, generations, phase, context)
        reports = chain.from_iterable(
            _keep(code, [target + number * size for number in group], window)
            for group, window in zip(groups, windows, strict=True)
        )
        for entry, number, report in zip(entries, numbers, reports, strict=True):
            code.store(entry, number << REPORT_BITS | report)

    # A small circuit leaves the processor waiting on itself, unless there are two windows to do.
    gates = sum(len(circuit.steps) for circuit in recipe.circuits)
    together = abreast * (2 if 0 < gates <= _MAX_GATES_TO_PAIR else 1)
    whole = count & -together
    for index in code.range(0, whole, together):
        visit_together(index, together)
    if together > 1:
        for index in code.range(whole, count):
            visit_together(index, 1)
    if is_tallying:
        code.store(gains, gained.value)


def _advance_counting(
    code: Code,
    recipe: Recipe,
    windows: list[Window],
    generations: Value,
    phase: Value,
    context: Value,
) -> tuple[list[Window], list[Value]]:
    """`advance_windows`, and for each tile a vector of its population in each generation."""
    lanes = windows[0][0][0].lanes or 1
    interior = code.constant(_INTERIOR_LANES * (lanes // _LANES), 32)
    # A lane has at most 96 cells, so a byte of it holds a generation's count.
    sums = [code.variable(code.constant(0, 32, lanes)) for _ in windows]

    def count(number: int, window: Window, generation: Value) -> None:
        occupied = (reduce(or_, planes) & interior for planes in zip(*window, strict=True))
        sums[number].value |= reduce(add, (rows.popcount() for rows in occupied)) << 8 * generation

    windows = advance_windows(code, recipe, windows, generations, phase, context, count)
    parts = (_part(each.value, tile) for each in sums for tile in range(lanes // _LANES))
    words = (part.regrouped(8).resized(16).regrouped(64) for part in parts)
    return windows, [each.reduce("add").regrouped(16) for each in words]


def _window(code: Code, source: Value, tiles: Value, numbers: list[Value], planes: int) -> Window:
    """The windows of one tile or two, in the lanes of one."""
    size = 4 * WINDOW * planes

    def around(number: Value) -> _Around:
        neighbours = tiles + number * Tile.dtype().itemsize
        addresses = {(0, 0): source + number * size}
        for direction, offset in enumerate(zip(DX, DY, strict=True)):
            neighbour = code.load(neighbours + 4 * direction, 32).resized(64)
            addresses[offset] = source + neighbour * size
        return addresses

    arounds = [around(number) for number in numbers]
    gather = _gather_by_rows if code.lanes == 8 else _gather_by_columns
    return [
        _abreast([gather(code, each, 4 * WINDOW * plane) for each in arounds])
        for plane in range(planes)
    ]


def _keep(code: Code, tiles: list[Value], window: Window) -> list[Value]:
    """Store the tiles' interiors, and report how each differs from what was there."""
    interior = code.constant(_INTERIOR_LANES * _VECTORS, 32)
    reports = []
    for place, tile in enumerate(tiles):
        changes = []
        for plane, vectors in enumerate(window):
            address, kept = tile + 4 * WINDOW * plane, _one_of(vectors, place) & interior
            changes.append(kept ^ code.load(address, 32, WINDOW))
            code.store(address, kept)
        reports.append(_report(changes))
    return reports


@routine
def occupancy(code: Code, planes: int) -> None:
    """Report where the tile at an address has cells, in the same form as a visit."""
    (tile,) = code.arguments(1)
    code.returns(_report([code.load(tile + 4 * WINDOW * i, 32, WINDOW) for i in range(planes)]))


def _gather_by_rows(code: Code, around: _Around, place: int) -> Value:
    """One plane of a window, as it is stored. This takes fewest steps with wide vectors."""

    def row(dy: int) -> Value:
        west, middle, east = (code.load(around[dx, dy] + place, 32, WINDOW) for dx in (-1, 0, 1))
        return west >> TILE | middle | east << TILE

    def borrowing(lane: int, lent: int) -> list[int]:
        return [WINDOW + i - lane + lent if i % _LANES == lane else i for i in range(WINDOW)]

    rows = row(0).shuffle(borrowing(0, _LANES - 2), row(-1))
    return rows.shuffle(borrowing(_LANES - 1, 1), row(1))


def _gather_by_columns(code: Code, around: _Around, place: int) -> Value:
    """The same, loading only the words that it needs from above and below."""

    def column(dx: int, place: int) -> Value:
        above = code.load(around[dx, -1] + place + 4 * (_LANES - 2), 32).spread(_LANES)
        below = code.load(around[dx, 1] + place + 4, 32).spread(_LANES)
        rows = code.load(around[dx, 0] + place, 32, _LANES)
        rows = rows.shuffle([_LANES, *range(1, _LANES)], above)
        return rows.shuffle([*range(_LANES - 1), 2 * _LANES - 1], below)

    places = range(place, place + 4 * WINDOW, 4 * _LANES)
    return _chained(
        [column(-1, at) >> TILE | column(0, at) | column(1, at) << TILE for at in places]
    )


def _chained(vectors: list[Value]) -> Value:
    if len(vectors) == 1:
        return vectors[0]
    first, second = _chained(vectors[: len(vectors) // 2]), _chained(vectors[len(vectors) // 2 :])
    return first.shuffle(range(2 * (first.lanes or 1)), second)


def _part(vector: Value, index: int) -> Value:
    return vector.shuffle(range(index * _LANES, (index + 1) * _LANES))


def _abreast(planes: list[Value]) -> list[Value]:
    """From a stored plane of each tile, to vectors with the lanes of one tile after another."""
    return [_chained([_part(plane, index) for plane in planes]) for index in range(_VECTORS)]


def _one_of(vectors: list[Value], place: int) -> Value:
    return _chained([_part(vector, place) for vector in vectors])


def _report(planes: list[Value]) -> Value:
    merged = reduce(or_, planes)
    halves = merged.shuffle(range(WINDOW // 2)) | merged.shuffle(range(WINDOW // 2, WINDOW))
    rows = _part(halves, 0) | _part(halves, 1)

    def lanes(columns: int) -> Value:
        return (rows & columns).compare("!=", 0).joined().resized(64)

    return lanes(-1) | lanes(_WEST) << 8 | lanes(_EAST) << 16
