"""Nodes of level 1 as 64 rows of 64 cells: advancing them, and seeing what in them is a ship."""

from lifeplane.backends.hashlife.nodes import Store, block_of
from lifeplane.backends.windows import Recipe, advance_windows
from lifeplane.jit import (
    Code,
    Span,
    address_of,
    call,
    compiled,
    inlined,
    routine,
    scratch,
    shift_right,
)

ROWS = 64
PERIOD = 4  # Of the glider and the standard spaceships.
AXES = 4
# How far a ship goes in a period: forward along each axis, and then backward along each.
DX = (1, -1, 2, 0, -1, 1, -2, 0)
DY = (1, 1, 0, 2, -1, -1, 0, -2)

_LOW_HALF = 0xFFFFFFFF


@routine
def advance_rows(code: Code, recipe: Recipe) -> None:
    source, target, generations = code.arguments(3)
    count, rows, zero = ROWS // code.lanes, code.load(source, 64, ROWS), code.constant(0)
    window = [[rows.shuffle(range(index, ROWS, count)) for index in range(count)]]
    ((pieces,),) = advance_windows(code, recipe, [window], generations, zero, zero)
    while len(pieces) > 1:
        both = range(2 * (pieces[0].lanes or 1))
        pieces = [a.shuffle(both, b) for a, b in zip(pieces[::2], pieces[1::2], strict=True)]
    order = [row % count * code.lanes + row // count for row in range(ROWS)]
    code.store(target, pieces[0].shuffle(order))


@inlined
def advance(stepper: int, source: Span[int], target: Span[int], generations: int) -> None:
    """`stepper` is the address of `advance_rows`. Each generation spoils a cell of each edge."""
    call(stepper, address_of(source, 0), address_of(target, 0), generations)


@inlined
def moved(row: int, dx: int) -> int:
    return row << dx if dx >= 0 else shift_right(row, -dx)


@compiled
def gather(store: Store, first: int, second: int, rows: Span[int]) -> None:
    """The cells of two nodes together."""
    for half in range(2):
        ours = store.nodes[first].children[2 * half :]
        theirs = store.nodes[second].children[2 * half :]
        wests = block_of(store, ours[0]), block_of(store, theirs[0])
        easts = block_of(store, ours[1]), block_of(store, theirs[1])
        for word in range(16):  # Each has two rows.
            west, east = wests[0][word] | wests[1][word], easts[0][word] | easts[1][word]
            rows[32 * half + 2 * word] = (west & _LOW_HALF) | (east << 32)
            rows[32 * half + 2 * word + 1] = shift_right(west, 32) | (east & ~_LOW_HALF)


@inlined
def _mark_ships(
    now: Span[int], later: Span[int], direction: int, periods: int, ships: Span[int]
) -> None:
    """Mark in the 32 middle rows where the cells that fly this way will be after some periods.

    A cell counts as flying if all within two cells of it has moved the same way in one period.
    """
    dx, dy, differs = DX[direction], DY[direction], scratch(36)
    first = 16 - periods * dy
    for index in range(36):
        y = first - 2 + index
        row = now[y] ^ moved(later[y + dy], -dx)
        row |= moved(row, 1) | moved(row, -1)
        differs[index] = row | moved(row, 1) | moved(row, -1)
    for index in range(32):
        near = differs[index:]
        flying = now[first + index] & ~(near[0] | near[1] | near[2] | near[3] | near[4])
        ships[index] |= flying << (periods * dx) if dx >= 0 else shift_right(flying, periods * -dx)


@inlined
def _middles(upper: int, lower: int) -> int:
    return (shift_right(upper, 16) & _LOW_HALF) | ((lower << 16) & ~_LOW_HALF)


@compiled
def advance_and_sort(
    stepper: int, now: Span[int], generations: int, forward: Span[int], backward: Span[int]
) -> None:
    """Write the centre some generations on as two blocks. Any way of dividing it would be exact."""
    later, last, ships = scratch(ROWS), scratch(ROWS), scratch(32)
    advance(stepper, now, later, PERIOD)
    if generations >= PERIOD:
        advance(stepper, later, last, generations - PERIOD)
    else:
        advance(stepper, now, last, generations)
    for y in range(32):
        ships[y] = 0
    for axis in (0, 1, 2, 3):
        _mark_ships(now, later, AXES + axis, generations // PERIOD, ships)
    for word in range(16):
        cells = _middles(last[16 + 2 * word], last[17 + 2 * word])
        marks = _middles(ships[2 * word], ships[2 * word + 1])
        forward[word], backward[word] = cells & ~marks, cells & marks
