"""The HashLife recursion, on a stack with one frame for each height.

To find a square's result: cut it into nine overlapping parts of half its side, and replace each
by its own result; join those into four parts, and replace them likewise; join the four.
"""

from typing import NamedTuple

from lifeplane.engines.hashlife.interning import (
    NUMBER,
    adopt_leaf,
    has_room,
    home_slot,
    join,
    node_hash,
)
from lifeplane.engines.hashlife.layout import (
    EMPTY,
    FINISHED,
    NEEDS_ROOM,
    PAUSED,
    REUSED,
    UNKNOWN,
    Frame,
    Node,
    Store,
    block_start,
)
from lifeplane.jit import (
    I64,
    Record,
    Span,
    address_of,
    call,
    compiled,
    inlined,
    kernel,
    prefetch,
    scratch,
)

LEAF_GENERATIONS = 16
_MOST_NEW_SQUARES = 19  # In one turn of the main loop: nine parts, their centres, and a result.
_LEAF_EFFORT = 4


class Progress(Record):
    height: I64  # Of the frame being worked on.
    effort: I64


class Step(NamedTuple):
    frames: Span[Frame]  # By height. The last is only a place for the answer.
    progress: Span[Progress]
    advance_leaves: int
    context: int
    phase: int
    last_generations: int  # What a partial future means at height 1.


@compiled
def _from_leaves(store: Store, step: Step, node: Node, generations: int) -> int:
    blocks = address_of(store.words, block_start(EMPTY))
    result = address_of(store.words, block_start(store.usage[0].top))
    quarters = address_of(node.quarters, 0)
    call(step.advance_leaves, blocks, quarters, result, generations, step.phase, step.context)
    step.progress[0].effort += _LEAF_EFFORT
    return adopt_leaf(store)


@compiled
def _centre(store: Store, step: Step, node: Node) -> int:
    if node.height == 1:
        return _from_leaves(store, step, node, 0)
    nodes, has = store.nodes, node.quarters
    nw, ne = nodes[has[0]].quarters[3], nodes[has[1]].quarters[2]
    sw, se = nodes[has[2]].quarters[1], nodes[has[3]].quarters[0]
    return join(store, node.height - 1, nw, ne, sw, se)


@inlined
def _join_overlapping(
    store: Store, height: int, grid: Span[int], width: int, corners: tuple[int, ...], out: Span[int]
) -> None:
    """Join the 2×2 squares that start at `corners` of a grid, fetching for all of them at once."""
    slots = scratch(5)
    for index in range(len(corners)):
        at = grid[corners[index] :]
        slots[index] = home_slot(store, node_hash(at[0], at[1], at[width], at[width + 1]))
        prefetch(store.table, slots[index])
    for index in range(len(corners)):
        prefetch(store.nodes, store.table[slots[index]] & NUMBER)
    for index in range(len(corners)):
        at = grid[corners[index] :]
        out[index] = join(store, height, at[0], at[1], at[width], at[width + 1])


@compiled
def _cut_into_nine(store: Store, frame: Frame, height: int) -> None:
    grid, middles = scratch(16), scratch(5)
    quarters = store.nodes[frame.square].quarters
    for quarter in range(4):
        inner, corner = store.nodes[quarters[quarter]].quarters, (0, 2, 8, 10)[quarter]
        grid[corner], grid[corner + 1] = inner[0], inner[1]
        grid[corner + 4], grid[corner + 5] = inner[2], inner[3]
        frame.parts[(0, 2, 6, 8)[quarter]] = quarters[quarter]
    _join_overlapping(store, height - 1, grid, 4, (1, 4, 5, 6, 9), middles)
    for index in range(5):
        frame.parts[(1, 3, 4, 5, 7)[index]] = middles[index]
    frame.count, frame.done = 9, 0


@compiled
def _join_into_four(store: Store, frame: Frame, height: int) -> None:
    # In place: each square overwrites only a part that the later ones don't need.
    _join_overlapping(store, height - 1, frame.parts, 3, (0, 1, 3, 4), frame.parts)
    frame.count, frame.done = 4, 0


@inlined
def _remember(node: Node, full: int, tag: int, result: int) -> None:
    if full:
        node.future = result
    else:
        node.partial, node.tag = result, tag


@compiled
def _resolve_parts(store: Store, step: Step, height: int) -> bool:
    """Replace parts by their results. False if one needs a frame, which is then set up."""
    frame, below = step.frames[height], step.frames[height - 1]
    full = frame.full or (frame.count == 9 and frame.leaps)
    moves = full or (frame.count == 4 and frame.lingers)
    for index in range(frame.done, frame.count):
        part = frame.parts[index]
        if part == EMPTY:
            continue
        node = store.nodes[part]
        if not moves:
            frame.parts[index] = _centre(store, step, node)
            continue
        result = node.future if full else node.partial if node.tag == below.tag else UNKNOWN
        if result != UNKNOWN:
            node.mark = REUSED
        elif height == 2:
            generations = LEAF_GENERATIONS if full else step.last_generations
            result = _from_leaves(store, step, node, generations)
            _remember(node, full, below.tag, result)
        else:
            frame.done, below.square, below.full, below.count = index, part, full, 0
            return False
        frame.parts[index] = result
    frame.done = frame.count
    return True


@kernel
def advance(store: Store, step: Step, most_effort: int) -> int:
    """Carry on until the top frame has its answer, the effort is spent, or room runs out."""
    progress = step.progress[0]
    while progress.effort < most_effort:
        if not has_room(store, _MOST_NEW_SQUARES):
            return NEEDS_ROOM
        progress.effort += 1
        height = progress.height
        frame = step.frames[height]
        if frame.count == 0:
            _cut_into_nine(store, frame, height)
        if not _resolve_parts(store, step, height):
            progress.height -= 1
        elif frame.count == 9:
            _join_into_four(store, frame, height)
        else:
            parts, above = frame.parts, step.frames[height + 1]
            result = join(store, height - 1, parts[0], parts[1], parts[2], parts[3])
            _remember(store.nodes[frame.square], frame.full, frame.tag, result)
            above.parts[above.done] = result
            above.done += 1
            progress.height += 1
            if height + 2 == len(step.frames):
                return FINISHED
    return PAUSED
