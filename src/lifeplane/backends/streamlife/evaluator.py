"""The StreamLife recursion, as stages for HashLife's scheduler.

A batch holds one of three things:

- **Pairs** of nodes, one from each layer, to be advanced together. A pair is a node of the store,
  with its tag for a third child, and its memo has the result's two layers. Its parts are those of
  all the first layers, and then those of all the second. They go through HashLife's stages.
  Most have no tag and one layer empty. Then the other node stands for the pair, in the first layer.
- Nodes whose **lanes** are wanted.
- **Streams**, whose results are simply their centres, moved. Their memo has that as one layer.
"""

from lifeplane.backends.hashlife import evaluator as hashlife
from lifeplane.backends.hashlife.evaluator import Step
from lifeplane.backends.hashlife.lookup import Worker, look_up_leaves, queue_lookup, resolve_lookups
from lifeplane.backends.hashlife.memo import LANES, QUEUED, Key, note_reuse, remember
from lifeplane.backends.hashlife.nodes import BRANCH, EMPTY, PAIR, UNKNOWN, Node, Store
from lifeplane.backends.hashlife.scheduler import DONE, MAX_CHUNK_NODES, Chunk
from lifeplane.backends.streamlife import lanes, windows
from lifeplane.backends.streamlife.lanes import ALL_DIRECTIONS, NO_STREAM, SUMMARY_WORDS
from lifeplane.jit import (
    Span,
    address_of,
    compiled,
    inlined,
    kernel,
    scratch,
    span_at,
    trailing_zeros,
)

# Each half of a pair's time has three stages: one makes the parts and asks for their lanes, the
# next moves those that are streams, and the last advances the others together.
SPLIT, FIRST_STREAMS, FIRST_PAIRS = range(DONE + 1, DONE + 4)
JOIN_FOUR, SECOND_STREAMS, SECOND_PAIRS = range(DONE + 4, DONE + 7)
JOIN_ONE, FINISH, START = range(DONE + 7, DONE + 10)
LANES_OF_CHILDREN, LANES_OF_PARTS, JOIN_LANES, MOVE = range(DONE + 10, DONE + 14)

MAX_NEW_NODES = 2 * hashlife.MAX_NEW_NODES

# A stream moves by a whole number of sixteenths of its side, which from here up are nodes.
_MIN_STREAM_LEVEL = 4


# Lanes


@compiled
def _recall_or_queue_lanes(store: Store, worker: Worker, chunk: Chunk, stage: int) -> None:
    hashlife.recall_or_queue(store, worker, chunk, Key(LANES, 0))
    chunk.stage, chunk.queued_stage, chunk.queued_full = stage, LANES_OF_CHILDREN, True


@inlined
def _ask_children(store: Store, worker: Worker, chunk: Chunk) -> None:
    """Most nodes that are not streams show it in a child, which takes no lookups."""
    for index in range(chunk.node_count):
        children, witness = store.nodes[chunk.nodes[index]].children, EMPTY
        for child in range(4):
            if store.nodes[children[child]].memo[LANES] == NO_STREAM:
                witness = children[child]
        for child in range(4):
            chunk.parts[4 * index + child] = witness or children[child]
    chunk.part_count = 4 * chunk.node_count
    _recall_or_queue_lanes(store, worker, chunk, LANES_OF_PARTS)


@inlined
def _ask_parts(store: Store, worker: Worker, chunk: Chunk) -> None:
    """Nodes whose children leave no direction open are done with, and leave the chunk."""
    hopeful = 0
    for index in range(chunk.node_count):
        number, closed = chunk.nodes[index], 0
        for child in range(4):
            closed |= lanes.ruled_out(store, chunk.parts[4 * index + child])
        if closed == ALL_DIRECTIONS:
            remember(store.nodes[number], Key(LANES, 0), NO_STREAM)
        else:
            chunk.nodes[hopeful] = number
            hopeful += 1
    chunk.node_count, chunk.part_count = hopeful, 9 * hopeful
    hashlife.split_into_nine(store, worker, chunk.nodes[:hopeful], chunk.parts)
    _recall_or_queue_lanes(store, worker, chunk, JOIN_LANES)


@inlined
def _summarise(store: Store, worker: Worker, chunk: Chunk, stepper: int) -> None:
    rows, numbers = scratch(windows.ROWS), chunk.parts[: chunk.node_count]
    for index in range(len(numbers)):
        summary = worker.contents[SUMMARY_WORDS * index :]
        if chunk.level == 1:
            windows.gather(store, chunk.nodes[index], EMPTY, rows)
            lanes.summarise_rows(stepper, rows, summary)
        else:
            lanes.summarise_parts(store, chunk.level, chunk.parts[9 * index :], summary)
    look_up_leaves(store, worker, 0, numbers)
    for index in range(len(numbers)):
        numbers[index] = numbers[index] or NO_STREAM  # Empty space is never in a batch.
    hashlife.remember_parts(store, chunk, Key(LANES, 0))


# Streams


@inlined
def _sixteenth(store: Store, number: int, x: int, y: int) -> int:
    for bit in (3, 2, 1, 0):
        number = store.nodes[number].children[2 * ((y >> bit) & 1) + ((x >> bit) & 1)]
    return number


@inlined
def _direction(store: Store, stream: int) -> int:
    return trailing_zeros(~lanes.ruled_out(store, store.nodes[stream].memo[LANES]))


@compiled
def _move(store: Store, worker: Worker, chunk: Chunk) -> None:
    count = chunk.node_count
    for index in range(count):
        number = chunk.nodes[index]
        direction = _direction(store, number)
        for place in range(16):  # The result's grandchildren, a child at a time.
            x = 4 - windows.DX[direction] + (place & 4) + 2 * (place & 1)
            y = 4 - windows.DY[direction] + ((place >> 1) & 4) + (place & 2)
            nw, ne = _sixteenth(store, number, x, y), _sixteenth(store, number, x + 1, y)
            sw, se = _sixteenth(store, number, x, y + 1), _sixteenth(store, number, x + 1, y + 1)
            queue_lookup(store, worker, chunk.parts, 16 * index + place, (nw, ne, sw, se))
    resolve_lookups(store, worker, BRANCH, chunk.parts)
    hashlife.join_into_one(store, worker, 4 * count, chunk.parts)
    hashlife.join_into_one(store, worker, count, chunk.parts)
    for index in range(count):
        layer = _direction(store, chunk.nodes[index]) >= windows.AXES
        moved, chunk.parts[index] = chunk.parts[index], EMPTY
        chunk.parts[count + index] = EMPTY
        chunk.parts[layer * count + index] = moved
    _remember_pairs(store, chunk)


@inlined
def _queue_unknown_lanes(store: Store, worker: Worker, chunk: Chunk) -> None:
    waiting = 0
    for place in range(chunk.part_count):
        chunk.waiting[waiting] = place
        waiting += store.nodes[chunk.parts[place]].memo[LANES] == UNKNOWN
    hashlife.queue_waiting(store, worker, chunk, waiting)
    chunk.waiting_count = 0  # The parts stay as they are.
    chunk.queued_stage, chunk.queued_full = LANES_OF_CHILDREN, True


@inlined
def _move_streams(store: Store, worker: Worker, chunk: Chunk) -> None:
    """Replace the pairs of streams by their results, or queue them, and look up the others."""
    parts, half, waiting = chunk.parts, chunk.part_count // 2, 0
    for first in range(half):
        if not (parts[first] | parts[half + first]):
            continue
        if not lanes.can_move_apart(store, parts[first], parts[half + first]):
            _queue_pair_lookup(store, worker, chunk, first, 0)
            continue
        for place in (first, half + first):
            node = store.nodes[parts[place]]
            # If it was ever advanced as a pair, its result may lie in both layers.
            if _has_result(node) and EMPTY in (node.memo[0], node.memo[1]):
                parts[place] = node.memo[0] | node.memo[1]
                note_reuse(node, True, worker.state[0].is_sharing)
            else:
                chunk.waiting[waiting] = place
                waiting += 1
    resolve_lookups(store, worker, PAIR, parts)
    hashlife.queue_waiting(store, worker, chunk, waiting)
    chunk.queued_stage = MOVE


@inlined
def _fill_waiting_streams(store: Store, chunk: Chunk) -> None:
    for index in range(chunk.waiting_count):
        memo = store.nodes[chunk.parts[chunk.waiting[index]]].memo
        chunk.parts[chunk.waiting[index]] = memo[0] | memo[1]


# Pairs


@inlined
def _has_result(pair: Node) -> bool:
    """A collection may have kept only one layer of the result."""
    return (pair.memo[0] != UNKNOWN) & (pair.memo[1] != UNKNOWN)


@inlined
def _queue_pair_lookup(store: Store, worker: Worker, chunk: Chunk, place: int, tag: int) -> None:
    """The pair takes the first layer's place, and UNKNOWN the second's."""
    parts, second = chunk.parts, chunk.part_count // 2 + place
    if min(parts[place], parts[second]) | tag:
        queue_lookup(store, worker, parts, place, (parts[place], parts[second], tag, 0))
    else:
        parts[place] |= parts[second]
    parts[second] = UNKNOWN


@inlined
def _recall_or_queue_pairs(store: Store, worker: Worker, chunk: Chunk, full: int) -> None:
    parts, half, waiting = chunk.parts, chunk.part_count // 2, 0
    for place in range(half):
        if parts[half + place] == UNKNOWN:
            number = parts[place]
            pair = store.nodes[number]
            first, second, is_known = pair.memo[0], pair.memo[1], _has_result(pair)
            # Without branches, since they can't be predicted.
            parts[place], parts[half + place] = first if is_known else number, second
            chunk.waiting[waiting] = place
            waiting += not is_known
            note_reuse(pair, is_known, worker.state[0].is_sharing)
    hashlife.queue_waiting(store, worker, chunk, waiting)
    chunk.queued_stage, chunk.queued_full = SPLIT, full


@inlined
def _fill_waiting_pairs(store: Store, chunk: Chunk) -> None:
    for index in range(chunk.waiting_count):
        place = chunk.waiting[index]
        memo = store.nodes[chunk.parts[place]].memo
        chunk.parts[place], chunk.parts[chunk.part_count // 2 + place] = memo[0], memo[1]
    chunk.waiting_count = chunk.queued_count = 0


@inlined
def _remember_pairs(store: Store, chunk: Chunk) -> None:
    for index in range(chunk.node_count):
        pair = store.nodes[chunk.nodes[index]]
        pair.memo[0], pair.memo[1] = chunk.parts[index], chunk.parts[chunk.node_count + index]
        pair.flags[QUEUED] = False
    chunk.stage = DONE


@inlined
def _layers_of(store: Store, chunk: Chunk, room: Span[int]) -> Span[int]:
    layers = span_at(address_of(room, 0), 2 * chunk.node_count, chunk.nodes)
    for index in range(chunk.node_count):
        pair = store.nodes[chunk.nodes[index]]
        first, second, is_lone = pair.children[0], pair.children[1], pair.kind != PAIR
        layers[index] = chunk.nodes[index] if is_lone else first
        layers[chunk.node_count + index] = EMPTY if is_lone else second
    return layers


@inlined
def _advance_windows(store: Store, worker: Worker, step: Step, chunk: Chunk, stepper: int) -> None:
    count, rows = chunk.node_count, scratch(windows.ROWS)
    layers = _layers_of(store, chunk, scratch(MAX_CHUNK_NODES))
    generations = step.base.generations if chunk.full else step.base.partial_generations
    hashlife.fetch_children(store, 1, layers)
    for index in range(count):
        windows.gather(store, layers[index], layers[count + index], rows)
        forward = worker.contents[store.block_words * index :]
        backward = worker.contents[store.block_words * (count + index) :]
        windows.advance_and_sort(stepper, rows, generations, forward, backward)
    look_up_leaves(store, worker, 0, chunk.parts[: 2 * count])


@inlined
def _begin_half(store: Store, worker: Worker, step: Step, chunk: Chunk) -> None:
    level, stage, count, parts = chunk.level, chunk.stage, 2 * chunk.node_count, chunk.parts
    plan, full, advances = step.plans[level], chunk.full, 1
    chunk.stage = FINISH if stage == START else stage + 3
    if stage == SPLIT:
        layers = _layers_of(store, chunk, scratch(MAX_CHUNK_NODES))
        hashlife.split_into_nine(store, worker, layers, parts)
        chunk.part_count, advances, full = 9 * count, full | plan.advance_first_half, True
    elif stage == JOIN_FOUR:
        hashlife.join_into_four(store, worker, count, parts)
        chunk.part_count, advances = 4 * count, full | plan.advance_second_half
    if not advances:
        hashlife.take_centres(store, worker, step.base, level - 1, parts[: chunk.part_count])
    elif full and _MIN_STREAM_LEVEL < level <= lanes.MAX_LEVEL:
        _queue_unknown_lanes(store, worker, chunk)
        chunk.stage = stage + 1
    else:
        half, tag = chunk.part_count // 2, hashlife.key_for(step, level - 1, full).tag
        for place in range(half):
            is_occupied = parts[place] | parts[half + place]
            _queue_pair_lookup(store, worker, chunk, place, tag if is_occupied else 0)
        resolve_lookups(store, worker, PAIR, parts)
        _recall_or_queue_pairs(store, worker, chunk, full)


@kernel
def run_stage(store: Store, worker: Worker, step: Step, stepper: int) -> None:
    """`stepper` is the address of `windows.advance_rows`."""
    chunk = step.chunks[worker.state[0].chunk]
    stage = chunk.stage
    if stage == MOVE:
        _move(store, worker, chunk)
    elif stage >= LANES_OF_CHILDREN:
        hashlife.fill_waiting(store, chunk, LANES)
        if stage == JOIN_LANES or chunk.level == 1:
            _summarise(store, worker, chunk, stepper)
        elif stage == LANES_OF_CHILDREN:
            _ask_children(store, worker, chunk)
        else:
            _ask_parts(store, worker, chunk)
    elif stage in (FIRST_STREAMS, SECOND_STREAMS):
        _move_streams(store, worker, chunk)
        chunk.stage += 1
    elif stage in (FIRST_PAIRS, SECOND_PAIRS):
        _fill_waiting_streams(store, chunk)
        _recall_or_queue_pairs(store, worker, chunk, True)
        chunk.stage += 1
    else:
        _fill_waiting_pairs(store, chunk)
        if stage == FINISH:
            chunk.stage = DONE
        elif chunk.level == 1:
            _advance_windows(store, worker, step, chunk, stepper)
            _remember_pairs(store, chunk)
        elif stage == JOIN_ONE:
            hashlife.join_into_one(store, worker, 2 * chunk.node_count, chunk.parts)
            _remember_pairs(store, chunk)
        else:
            _begin_half(store, worker, step, chunk)
