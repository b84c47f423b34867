"""A memoised recursion on an explicit stack, in batches, on any number of threads.

The stack has a frame for each level, so that a step can pause or be collected anywhere. Nodes of
one level never need each other's results, so a frame takes a whole batch through each stage of the
evaluator together, and their waits on memory overlap. A stage may queue nodes of the level below.
When those have all been evaluated, in batches of their own, the frame goes on to its next stage.

A batch is cut into chunks. The leading thread walks the stack, and offers the chunks of a wide
stage to the others, which take them one at a time. A thread that is slow or absent takes fewer, and
the leader waits only for chunks that have been taken. Taking a chunk acquires all that the leader
has seen, and finishing it releases all that was written.
"""

from typing import Annotated, NamedTuple

from lifeplane.backends.hashlife.lookup import MAX_LOOKUPS, WorkerState
from lifeplane.backends.hashlife.nodes import Store, leaf_size, room_needed
from lifeplane.backends.waiting import Waiting, wait
from lifeplane.jit import (
    I64,
    U16,
    U32,
    Record,
    Span,
    atomic_add,
    atomic_load,
    atomic_store,
    call,
    inlined,
    kernel,
)

# Why the leader returned.
FINISHED, PAUSED, NEEDS_ROOM, NEEDS_CHUNKS = range(4)

DONE = 0  # The stage after the last. An evaluator numbers the others.
MAX_PARTS = MAX_LOOKUPS
MAX_CHUNK_NODES = MAX_PARTS // 9

# Places in the board, a cache line or two apart.
OFFERED, FIRST_OFFERED, RETURNED, DISMISSED, BOARD_WORDS = 0, 1, 16, 32, 48

_CHUNKS_PER_THREAD = 4  # If a batch is wide enough: so that the threads finish close together.
_MAX_IDLE_SPINS = 2**17  # Some slices' worth. An exception may have kept the leader from starting.
_MIN_SHARED_NODES, _MIN_SHARED_AT_LEVEL_1 = 24, 4  # In a chunk, to repay moving it between cores.


class Chunk(Record):
    """Some nodes of a batch, on their way through the stages."""

    level: U32
    stage: U32  # The next one.
    full: U32  # Whether results are wanted, or partial results.
    node_count: U32
    part_count: U32
    waiting_count: U32
    queued_count: U32
    queued_stage: U32  # Where the queued nodes start, and what is wanted of them.
    queued_full: U32
    padding: Annotated[Span[U32], 7]
    nodes: Annotated[Span[U32], MAX_CHUNK_NODES]
    parts: Annotated[Span[U32], MAX_PARTS]  # Of the level below.
    waiting: Annotated[Span[U16], MAX_PARTS]  # The places of parts whose results are not known yet.
    queue: Annotated[Span[U32], MAX_PARTS]  # Those of them that no other chunk has queued.


class Frame(Record):
    first_chunk: I64
    chunk_count: I64
    node_count: I64
    queued: I64  # By its last stage.
    started: I64  # Of those, on the frame below.
    next_chunk: I64  # Where the first that has not been started lies.
    next_in_queue: I64


class Progress(Record):
    level: I64  # Of the frame being worked on.
    effort: I64  # Nodes taken through a stage.
    wide_effort: I64  # The part of it that threads could share.
    wide_stages: I64
    room_wanted: I64


class Stack(NamedTuple):
    frames: Span[Frame]  # By level. The last has the root as its part.
    chunks: Span[Chunk]
    progress: Span[Progress]
    width: int  # The most nodes in a batch.
    chunk_nodes: int  # The most in a chunk.
    new_nodes: int  # The most that a node adds to the store in one stage.


class Seat(NamedTuple):
    """One thread's place in the team."""

    board: Span[I64]  # Shared by all.
    waiting: Waiting
    state: Span[WorkerState]
    run_stage: int  # The evaluator's kernel, and this thread's arguments for it.
    arguments: int


@inlined
def _run_chunk(seat: Seat, chunk: int, is_sharing: bool) -> None:
    seat.state[0].chunk, seat.state[0].is_sharing = chunk, is_sharing
    call(seat.run_stage, seat.arguments)


@inlined
def _take_chunks(seat: Seat) -> int:
    """Run chunks for as long as any are on offer, and count them."""
    taken = 0
    while atomic_load(seat.board, OFFERED) > 0:
        left = atomic_add(seat.board, OFFERED, -1)
        if left > 0:
            _run_chunk(seat, seat.board[FIRST_OFFERED] + left - 1, True)
            taken += 1
    if taken:
        atomic_add(seat.board, RETURNED, taken)
    return taken


@kernel
def assist(seat: Seat) -> None:
    """Help the leader until it has returned."""
    spins = 0
    while not atomic_load(seat.board, DISMISSED) and spins < _MAX_IDLE_SPINS:
        spins = 0 if _take_chunks(seat) else wait(seat.waiting, spins)


@inlined
def _run_stage(seat: Seat, frame: Frame, is_shared: bool) -> None:
    if not is_shared:
        for index in range(frame.chunk_count):
            _run_chunk(seat, frame.first_chunk + index, False)
        return
    seat.board[FIRST_OFFERED] = frame.first_chunk
    atomic_store(seat.board, RETURNED, 0)
    atomic_store(seat.board, OFFERED, frame.chunk_count)
    _take_chunks(seat)
    spins = 0
    while atomic_load(seat.board, RETURNED) < frame.chunk_count:
        spins = wait(seat.waiting, spins)


@inlined
def _min_shared(level: int) -> int:
    return _MIN_SHARED_AT_LEVEL_1 if level == 1 else _MIN_SHARED_NODES


@inlined
def _push_batch(stack: Stack, level: int, threads: int) -> bool:
    """Fill the frame below with the next of the queued nodes, if there are enough chunks."""
    frame, below = stack.frames[level], stack.frames[level - 1]
    count, chunks = frame.queued - frame.started, 1
    if count > min(stack.width, _min_shared(level - 1)):
        count //= (count + stack.width - 1) // stack.width  # Batches of about one size.
        chunks = (count + stack.chunk_nodes - 1) // stack.chunk_nodes
        if threads > 1:
            chunks = max(chunks, min(count // _min_shared(level - 1), _CHUNKS_PER_THREAD * threads))
    below.first_chunk = frame.first_chunk + frame.chunk_count
    if below.first_chunk + chunks > len(stack.chunks):
        return False
    below.chunk_count, below.node_count, below.queued, below.started = chunks, count, 0, 0
    frame.started += count
    source, place = stack.chunks[frame.next_chunk], frame.next_in_queue
    for index in range(chunks):
        chunk = stack.chunks[below.first_chunk + index]
        size = count if index == chunks - 1 else count // (chunks - index)
        chunk.level, chunk.stage, chunk.full = level - 1, source.queued_stage, source.queued_full
        chunk.node_count, chunk.part_count, chunk.waiting_count, chunk.queued_count = size, 0, 0, 0
        count -= size
        for node in range(size):
            while place == source.queued_count:
                frame.next_chunk += 1
                source, place = stack.chunks[frame.next_chunk], 0
            chunk.nodes[node] = source.queue[place]
            place += 1
    frame.next_in_queue = place
    return True


@kernel
def lead(store: Store, stack: Stack, seat: Seat, threads: int, max_effort: int) -> int:
    """Carry on until the root has its result, the effort is spent, or something runs out."""
    progress = stack.progress[0]
    while progress.level < len(stack.frames):
        level = progress.level
        frame = stack.frames[level]
        if frame.started < frame.queued:
            if not _push_batch(stack, level, threads):
                return NEEDS_CHUNKS
            progress.level -= 1
            continue
        if progress.effort >= max_effort:
            return PAUSED
        is_wide = frame.node_count >= 2 * _min_shared(level)
        is_shared = is_wide and threads > 1
        size = frame.node_count * stack.new_nodes * (leaf_size(store) if level <= 2 else 1)
        progress.room_wanted = room_needed(store, size, min(threads, frame.chunk_count))
        if store.top[0] + progress.room_wanted > len(store.nodes):
            return NEEDS_ROOM
        _run_stage(seat, frame, is_shared)
        progress.effort += frame.node_count
        progress.wide_effort += frame.node_count * is_wide
        progress.wide_stages += is_wide
        frame.queued = frame.started = frame.next_in_queue = 0
        frame.next_chunk = frame.first_chunk
        for index in range(frame.chunk_count):
            frame.queued += stack.chunks[frame.first_chunk + index].queued_count
        progress.level += stack.chunks[frame.first_chunk].stage == DONE
    return FINISHED
