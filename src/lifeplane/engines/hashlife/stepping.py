"""The HashLife recursion, on a stack with one frame for each height.

To find a square's result: cut it into nine overlapping parts of half its side, and replace each
by its own result; join those into four parts, and replace them likewise; join the four.

Squares of one height never need each other's results, so a frame takes a whole batch through these
stages together, and their waits on memory overlap.
"""

from typing import NamedTuple

from lifeplane.engines.hashlife.interning import answer, ask, number_squares
from lifeplane.engines.hashlife.layout import (
    EMPTY,
    KEPT,
    REUSED,
    UNKNOWN,
    UNMARKED,
    WORDS_A_NODE,
    Node,
    Store,
    has_room,
    leaf_size,
)
from lifeplane.jit import (
    I64,
    U32,
    U64,
    Record,
    Span,
    address_of,
    call,
    compiled,
    inlined,
    kernel,
    prefetch,
)

# Why the kernel returned.
FINISHED, PAUSED, NEEDS_ROOM = range(3)

MOST_PARTS = 9
LEAVES_AT_ONCE = 32

_QUEUED = KEPT  # A mark that lasts only while a batch is being chosen.


class Frame(Record):
    """The work in hand at one height. Recursion would leave nowhere to pause or collect."""

    full: U32  # Whether futures are wanted, or partial futures.
    squares: U32
    parts_each: U32  # Nine, and then four; 0 before any are made.
    begun: U32  # Parts before this have been replaced by their results.
    seen: U32  # So have those before this, but for the ones waiting on the frame below.
    waiting: U32
    # What a partial future means at this height, in the present step:
    tag: U32
    leaps: U32  # Whether its nine parts go forward in full, or just give their centres.
    lingers: U32  # Whether anything is left for the four parts to do after that.


class Progress(Record):
    height: I64  # Of the frame being worked on.
    effort: I64


class Base(NamedTuple):
    """How a square of four leaves gives one."""

    routine: int
    context: int
    phase: int
    generations: int  # For a future.
    partial_generations: int
    results: Span[U64]


class Step(NamedTuple):
    frames: Span[Frame]  # By height. The last has one part, which is the root.
    width: int  # The most squares in a frame.
    squares: Span[U32]  # These three have a row for each frame.
    parts: Span[U32]
    waiting: Span[U32]  # Places in the row of parts.
    progress: Span[Progress]
    base: Base


@inlined
def _squares(step: Step, height: int) -> Span[int]:
    return step.squares[height * step.width :][: step.frames[height].squares]


@inlined
def _parts(step: Step, height: int) -> Span[int]:
    return step.parts[height * step.width * MOST_PARTS :]


@inlined
def _waiting(step: Step, height: int) -> Span[int]:
    return step.waiting[height * step.width * MOST_PARTS :]


@inlined
def _fetch_quarters(store: Store, squares: Span[int], size: int) -> None:
    for index in range(len(squares)):
        for quarter in range(4):
            start = store.nodes[squares[index]].quarters[quarter] * WORDS_A_NODE
            for word in range(start, start + size * WORDS_A_NODE, 2 * WORDS_A_NODE):
                prefetch(store.words, word)


@compiled
def _from_leaves(
    store: Store, base: Base, squares: Span[int], generations: int, results: Span[int]
) -> None:
    nodes, cells = address_of(store.nodes, 0), address_of(base.results, 0)
    for start in range(0, len(squares), LEAVES_AT_ONCE):
        some = squares[start : start + LEAVES_AT_ONCE]
        _fetch_quarters(store, some, leaf_size(store))
        first = address_of(some, 0)
        call(base.routine, nodes, first, len(some), cells, generations, base.phase, base.context)
        number_squares(store, 0, base.results, results[start : start + len(some)])


@inlined
def _cut_into_nine(store: Store, height: int, squares: Span[int], parts: Span[int]) -> None:
    _fetch_quarters(store, squares, 1)
    nodes, asked = store.nodes, 0
    for index in range(len(squares)):
        has, at = nodes[squares[index]].quarters, 9 * index
        nw, ne = nodes[has[0]].quarters, nodes[has[1]].quarters
        sw, se = nodes[has[2]].quarters, nodes[has[3]].quarters
        parts[at], parts[at + 1], parts[at + 2] = has[0], EMPTY, has[1]
        parts[at + 3], parts[at + 4], parts[at + 5] = EMPTY, EMPTY, EMPTY
        parts[at + 6], parts[at + 7], parts[at + 8] = has[2], EMPTY, has[3]
        asked = ask(store, asked, at + 1, (nw[1], ne[0], nw[3], ne[2]))
        asked = ask(store, asked, at + 3, (nw[2], nw[3], sw[0], sw[1]))
        asked = ask(store, asked, at + 4, (nw[3], ne[2], sw[1], se[0]))
        asked = ask(store, asked, at + 5, (ne[2], ne[3], se[0], se[1]))
        asked = ask(store, asked, at + 7, (sw[1], se[0], sw[3], se[2]))
    answer(store, height - 1, asked, parts)


@inlined
def _join_into_four(store: Store, height: int, squares: int, parts: Span[int]) -> None:
    """In place: a new part overwrites only what the later ones don't need."""
    asked = 0
    for index in range(squares):
        for quarter in range(4):
            at, place = parts[9 * index + quarter + (quarter >> 1) :], 4 * index + quarter
            asked = ask(store, asked, place, (at[0], at[1], at[3], at[4]))
            parts[place] = EMPTY
    answer(store, height - 1, asked, parts)


@inlined
def _join_into_one(store: Store, height: int, squares: int, parts: Span[int]) -> None:
    asked = 0
    for index in range(squares):
        at = parts[4 * index :]
        asked = ask(store, asked, index, (at[0], at[1], at[2], at[3]))
        parts[index] = EMPTY
    answer(store, height - 1, asked, parts)


@inlined
def _take_centres(store: Store, base: Base, height: int, parts: Span[int]) -> None:
    if height == 2:
        _from_leaves(store, base, parts, 0, parts)
        return
    _fetch_quarters(store, parts, 1)
    nodes, asked = store.nodes, 0
    for place in range(len(parts)):
        has = nodes[parts[place]].quarters
        nw, ne = nodes[has[0]].quarters[3], nodes[has[1]].quarters[2]
        sw, se = nodes[has[2]].quarters[1], nodes[has[3]].quarters[0]
        asked, parts[place] = ask(store, asked, place, (nw, ne, sw, se)), EMPTY
    answer(store, height - 2, asked, parts)


@inlined
def _recalled(node: Node, full: int, tag: int) -> int:
    return node.future if full else node.partial if node.tag == tag else UNKNOWN


@inlined
def _recall_or_queue(store: Store, step: Step, height: int, full: int) -> None:
    """Replace parts by their known results, and fill the frame below with the other parts."""
    frame, below = step.frames[height], step.frames[height - 1]
    parts, waiting = _parts(step, height), _waiting(step, height)
    queue, tag = step.squares[(height - 1) * step.width :], below.tag
    place, stop = frame.seen, frame.squares * frame.parts_each
    store.nodes[EMPTY].tag = tag
    queued = waits = 0
    while place < stop and queued < step.width:
        # Whether a result is known can't be predicted, so nothing here branches on it.
        part = parts[place]
        node = store.nodes[part]
        result = _recalled(node, full, tag)
        unknown = result == UNKNOWN
        parts[place], waiting[waits], queue[queued] = part if unknown else result, place, part
        waits += unknown
        queued += unknown & (node.mark != _QUEUED)
        node.mark = _QUEUED if unknown else REUSED
        place += 1
    for index in range(queued):
        store.nodes[queue[index]].mark = UNMARKED
    frame.begun, frame.seen, frame.waiting = frame.seen, place, waits
    below.full, below.squares, below.parts_each, below.seen = full, queued, 0, 0


@inlined
def _hand_up(store: Store, step: Step, height: int) -> None:
    """Remember the results, which are a frame's first parts, and give them to those waiting."""
    full, tag = step.frames[height].full, step.frames[height].tag
    squares, results = _squares(step, height), _parts(step, height)
    for index in range(len(squares)):
        node = store.nodes[squares[index]]
        if full:
            node.future = results[index]
        else:
            node.partial, node.tag = results[index], tag
    parts, waiting = _parts(step, height + 1), _waiting(step, height + 1)
    for index in range(step.frames[height + 1].waiting):
        parts[waiting[index]] = _recalled(store.nodes[parts[waiting[index]]], full, tag)


@inlined
def _take_a_turn(store: Store, step: Step, height: int) -> int:
    """Do a frame's next stage, and return the height to work at next."""
    frame, base = step.frames[height], step.base
    squares, parts = _squares(step, height), _parts(step, height)
    count = len(squares) * frame.parts_each
    if height == 1:
        generations = base.generations if frame.full else base.partial_generations
        _from_leaves(store, base, squares, generations, parts)
    elif frame.seen < count:
        full = frame.full | (frame.leaps & (frame.parts_each == 9))
        if full or (frame.lingers and frame.parts_each != 9):
            _recall_or_queue(store, step, height, full)
            return height - (frame.waiting > 0)
        _take_centres(store, base, height, parts[:count])
        frame.seen = count
        return height
    elif frame.parts_each == 0:
        _cut_into_nine(store, height, squares, parts)
        frame.parts_each = 9
        return height
    elif frame.parts_each == 9:
        _join_into_four(store, height, len(squares), parts)
        frame.parts_each, frame.seen = 4, 0
        return height
    else:
        _join_into_one(store, height, len(squares), parts)
    _hand_up(store, step, height)
    return height + 1


@kernel
def advance(store: Store, step: Step, most_effort: int) -> int:
    """Carry on until the root has its result, the effort is spent, or room runs out."""
    progress, top = step.progress[0], len(step.frames) - 1
    while progress.height < top or not step.frames[top].seen:
        if progress.effort >= most_effort:
            return PAUSED
        if not has_room(store, MOST_PARTS * step.width):
            return NEEDS_ROOM
        progress.effort += step.frames[progress.height].squares
        progress.height = _take_a_turn(store, step, progress.height)
    return FINISHED
