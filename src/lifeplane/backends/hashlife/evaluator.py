"""The HashLife recursion, as stages for the scheduler.

To find a node's result: cut it into nine overlapping parts of half its side, and replace each by
its own result; join those into four parts, and replace them likewise; join the four. For a partial
result, either half of the time may be skipped, by taking the parts' centres instead.
"""

from typing import NamedTuple

from lifeplane.backends.hashlife.lookup import Worker, look_up_leaves, queue_lookup, resolve_lookups
from lifeplane.backends.hashlife.memo import (
    PARTIAL,
    RESULT,
    Key,
    claim,
    note_reuse,
    recall,
    remember,
)
from lifeplane.backends.hashlife.nodes import BRANCH, UNKNOWN, Store, fetch
from lifeplane.backends.hashlife.scheduler import DONE, Chunk
from lifeplane.jit import U32, Record, Span, address_of, call, compiled, inlined, kernel

SPLIT, JOIN_FOUR, JOIN_ONE, START, FINISH = range(DONE + 1, DONE + 6)

MAX_NEW_NODES = 5 + 9  # In one stage, for one node: its parts, and their centres.


class LevelPlan(Record):
    """What a partial result means at one level, in the present step."""

    tag: U32
    advance_first_half: U32  # Whether its nine parts go forward in full.
    advance_second_half: U32  # Whether anything is left for the four parts to do after that.


class Base(NamedTuple):
    """How a node of four leaves gives one."""

    routine: int
    context: int
    phase: int
    phase_mask: int  # 1 if the background flashes, and otherwise 0.
    generations: int  # For a result.
    partial_generations: int


class Step(NamedTuple):
    chunks: Span[Chunk]
    plans: Span[LevelPlan]  # By level.
    base: Base


@inlined
def key_for(step: Step, level: int, full: int) -> Key:
    return Key(RESULT, 0) if full else Key(PARTIAL, step.plans[level].tag)


@compiled
def fetch_children(store: Store, level: int, nodes: Span[int]) -> None:
    length = 0 if level > 1 else store.block_words
    for index in range(len(nodes)):
        children = store.nodes[nodes[index]].children
        for child in range(4):
            fetch(store, children[child], length)


@compiled
def split_into_nine(store: Store, worker: Worker, nodes: Span[int], parts: Span[int]) -> None:
    fetch_children(store, 2, nodes)
    for index in range(len(nodes)):
        has, at = store.nodes[nodes[index]].children, 9 * index
        nw, ne = store.nodes[has[0]].children, store.nodes[has[1]].children
        sw, se = store.nodes[has[2]].children, store.nodes[has[3]].children
        parts[at], parts[at + 2], parts[at + 6], parts[at + 8] = has[0], has[1], has[2], has[3]
        queue_lookup(store, worker, parts, at + 1, (nw[1], ne[0], nw[3], ne[2]))
        queue_lookup(store, worker, parts, at + 3, (nw[2], nw[3], sw[0], sw[1]))
        queue_lookup(store, worker, parts, at + 4, (nw[3], ne[2], sw[1], se[0]))
        queue_lookup(store, worker, parts, at + 5, (ne[2], ne[3], se[0], se[1]))
        queue_lookup(store, worker, parts, at + 7, (sw[1], se[0], sw[3], se[2]))
    resolve_lookups(store, worker, BRANCH, parts)


@inlined
def join_into_four(store: Store, worker: Worker, count: int, parts: Span[int]) -> None:
    """In place: a new part overwrites only what the later ones don't need."""
    for index in range(count):
        for child in range(4):
            at = parts[9 * index + child + (child >> 1) :]
            queue_lookup(store, worker, parts, 4 * index + child, (at[0], at[1], at[3], at[4]))
    resolve_lookups(store, worker, BRANCH, parts)


@compiled
def join_into_one(store: Store, worker: Worker, count: int, parts: Span[int]) -> None:
    for index in range(count):
        at = parts[4 * index :]
        queue_lookup(store, worker, parts, index, (at[0], at[1], at[2], at[3]))
    resolve_lookups(store, worker, BRANCH, parts)


@inlined
def _advance_leaves(
    store: Store, worker: Worker, base: Base, nodes: Span[int], generations: int, leaves: Span[int]
) -> None:
    fetch_children(store, 1, nodes)
    first, contents = address_of(nodes, 0), address_of(worker.contents, 0)
    start = address_of(store.nodes, 0)
    call(base.routine, start, first, len(nodes), contents, generations, base.phase, base.context)
    phase = (base.phase + generations) & base.phase_mask
    look_up_leaves(store, worker, phase, leaves[: len(nodes)])


@compiled
def take_centres(store: Store, worker: Worker, base: Base, level: int, parts: Span[int]) -> None:
    if level == 1:
        _advance_leaves(store, worker, base, parts, 0, parts)
        return
    fetch_children(store, level, parts)
    for place in range(len(parts)):
        has = store.nodes[parts[place]].children
        nw, ne = store.nodes[has[0]].children[3], store.nodes[has[1]].children[2]
        sw, se = store.nodes[has[2]].children[1], store.nodes[has[3]].children[0]
        queue_lookup(store, worker, parts, place, (nw, ne, sw, se))
    resolve_lookups(store, worker, BRANCH, parts)


@inlined
def queue_waiting(store: Store, worker: Worker, chunk: Chunk, waiting: int) -> None:
    """Have the frame below evaluate the parts at the first so many of `chunk.waiting`."""
    queued, is_sharing = 0, worker.state[0].is_sharing
    for index in range(waiting):
        chunk.queue[queued] = number = chunk.parts[chunk.waiting[index]]
        queued += claim(store.nodes[number], is_sharing)
    chunk.waiting_count, chunk.queued_count = waiting, queued


@inlined
def recall_or_queue(store: Store, worker: Worker, chunk: Chunk, key: Key) -> None:
    """Replace parts by what the memo has for them, and queue the others."""
    waiting, is_sharing = 0, worker.state[0].is_sharing
    for place in range(chunk.part_count):
        number = chunk.parts[place]
        value = recall(store, number, key)
        is_known = value != UNKNOWN
        # Without branches, since they can't be predicted.
        chunk.parts[place], chunk.waiting[waiting] = value if is_known else number, place
        waiting += not is_known
        note_reuse(store.nodes[number], is_known, is_sharing)
    queue_waiting(store, worker, chunk, waiting)


@inlined
def fill_waiting(store: Store, chunk: Chunk, field: int) -> None:
    """Replace the parts that were waiting, now that the memo has them."""
    for index in range(chunk.waiting_count):
        place = chunk.waiting[index]
        chunk.parts[place] = store.nodes[chunk.parts[place]].memo[field]
    chunk.waiting_count = chunk.queued_count = 0


@inlined
def remember_parts(store: Store, chunk: Chunk, key: Key) -> None:
    """The last stage: each node's part is its entry for the memo."""
    for index in range(chunk.node_count):
        remember(store.nodes[chunk.nodes[index]], key, chunk.parts[index])
    chunk.stage = DONE


@inlined
def evaluate(store: Store, worker: Worker, step: Step, chunk: Chunk) -> None:
    """Take a chunk through its next stage."""
    level, count, stage = chunk.level, chunk.node_count, chunk.stage
    plan, nodes, parts = step.plans[level], chunk.nodes[:count], chunk.parts
    fill_waiting(store, chunk, RESULT if chunk.queued_full else PARTIAL)
    if stage == FINISH:
        chunk.stage = DONE
        return
    if level == 1 or stage == JOIN_ONE:
        if level == 1:
            generations = step.base.generations if chunk.full else step.base.partial_generations
            _advance_leaves(store, worker, step.base, nodes, generations, parts)
        else:
            join_into_one(store, worker, count, parts)
        remember_parts(store, chunk, key_for(step, level, chunk.full))
        return
    full, advances = chunk.full, 1
    if stage == SPLIT:
        split_into_nine(store, worker, nodes, parts)
        chunk.part_count, advances, full = 9 * count, full | plan.advance_first_half, True
    elif stage == JOIN_FOUR:
        join_into_four(store, worker, count, parts)
        chunk.part_count, advances = 4 * count, full | plan.advance_second_half
    chunk.stage, chunk.queued_stage, chunk.queued_full = stage + 1, SPLIT, full
    if advances:
        recall_or_queue(store, worker, chunk, key_for(step, level - 1, full))
    else:
        take_centres(store, worker, step.base, level - 1, parts[: chunk.part_count])


@kernel
def run_stage(store: Store, worker: Worker, step: Step) -> None:
    evaluate(store, worker, step, step.chunks[worker.state[0].chunk])
