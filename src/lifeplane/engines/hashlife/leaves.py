"""HashLife's vector code: four leaves, advanced up to 16 generations, give one."""

from lifeplane.engines.windows import Recipe, advance_windows
from lifeplane.jit import Code, Value, routine
from lifeplane.storage import SIDE

WINDOW = 2 * SIDE
_PLANE_BYTES = 4 * SIDE


@routine
def advance_leaves(code: Code, recipe: Recipe) -> None:
    """Write the centre block of a square of four leaves at `result`."""
    blocks, quarters, result, generations, phase, context = code.arguments(6)
    # `blocks` is where leaf 0's block starts, and a node takes 32 bytes.
    leaves = [blocks + code.load(quarters + 4 * i, 32).resized(64) * 32 for i in range(4)]
    offsets = [plane * _PLANE_BYTES for plane in range(recipe.planes)]
    window = [_gather(code, [leaf + offset for leaf in leaves]) for offset in offsets]
    (window,) = advance_windows(code, recipe, [window], generations, phase, context)
    for offset, plane in zip(offsets, window, strict=True):
        code.store(result + offset, _centre(plane))


def _gather(code: Code, leaves: list[Value]) -> list[Value]:
    nw, ne, sw, se = (code.load(leaf, 32, SIDE) for leaf in leaves)
    side_by_side = [half * SIDE + row for row in range(SIDE) for half in (0, 1)]
    upper, lower = (
        west.shuffle(side_by_side, east).regrouped(64) for west, east in ((nw, ne), (sw, se))
    )
    count = WINDOW // code.lanes
    return [upper.shuffle(range(index, WINDOW, count), lower) for index in range(count)]


def _centre(vectors: list[Value]) -> Value:
    count, lanes = len(vectors), vectors[0].lanes or 1
    middle = range(lanes // 4, 3 * lanes // 4)
    pieces = [(rows >> SIDE // 2).shuffle(middle).resized(32) for rows in vectors]
    while len(pieces) > 1:
        both = range(2 * (pieces[0].lanes or 1))
        pieces = [a.shuffle(both, b) for a, b in zip(pieces[::2], pieces[1::2], strict=True)]
    return pieces[0].shuffle([row % count * len(middle) + row // count for row in range(SIDE)])
