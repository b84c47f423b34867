"""Finding nodes in the table, or adding them. Callers make sure that there is room.

A lookup waits on memory twice, for the slot and then for the node. So lookups are made many at a
time, and both are fetched ahead: first `queue_lookup` for each, and then resolve them all. A small
cache in front of the table only slows this down: the nodes that it would hold are the ones that the
processor's own cache has already.

Threads share the table without locks. A thread writes a new node in a run of its own, and then
publishes it by compare-and-swap on a free slot, which releases the node to whoever acquires the
slot. If it loses the slot, it compares with the winner and searches on. A slot never changes again.
"""

from typing import NamedTuple

from lifeplane.backends.hashlife.nodes import (
    EMPTY,
    GAP,
    LEAF,
    MEMO_FIELDS,
    UNKNOWN,
    WORDS_PER_NODE,
    Store,
    block_of,
    fetch,
)
from lifeplane.jit import (
    I64,
    U32,
    U64,
    Record,
    Span,
    atomic_add,
    atomic_compare_exchange,
    atomic_load,
    compiled,
    inlined,
    kernel,
    prefetch,
    shift_right,
    signed,
    wrapping_add,
    wrapping_multiply,
)

MAX_LOOKUPS = 576  # In the queue.

_MIX_A, _MIX_B = signed(0x9E3779B97F4A7C15), signed(0xD6E8FEB86659FD93)
_LOW_HALF = 0xFFFFFFFF
_FEW = 10  # The processor itself looks far enough ahead to fetch the nodes of this many lookups.


class Lookup(Record):
    north: I64  # The node's first two words.
    south: I64
    fingerprint: U32
    slot: U32  # Where the search has got to.
    place: I64  # Where its number is wanted.


class WorkerState(Record):
    lookups: I64  # In the queue.
    free: I64  # The next node of its run.
    run_end: I64
    is_sharing: I64  # Whether other threads are using the store now.
    chunk: I64  # What the scheduler has given it.


class Worker(NamedTuple):
    """What each thread has to itself."""

    state: Span[WorkerState]
    lookups: Span[Lookup]
    contents: Span[U64]  # Of leaves that are about to be looked up.


@inlined
def _stir(state: int, word: int) -> int:
    product = wrapping_multiply(wrapping_add(state, word), _MIX_A)
    return product ^ shift_right(product, 32)


@inlined
def hashed(store: Store, north: int, south: int) -> tuple[int, int]:
    """The first slot to try for a node, and its fingerprint."""
    digest = wrapping_multiply(_stir(0, north) ^ south, _MIX_B)
    slot = shift_right(wrapping_multiply(shift_right(digest, 32), len(store.table)), 32)
    return slot, digest & (_LOW_HALF ^ store.number_mask)


@inlined
def next_slot(store: Store, slot: int) -> int:
    return slot + 1 if slot + 1 < len(store.table) else 0


@inlined
def _queue(
    store: Store, worker: Worker, numbers: Span[int], place: int, north: int, south: int
) -> None:
    state = worker.state[0]
    lookup = worker.lookups[state.lookups]
    state.lookups += (north | south) != 0  # Empty space needs no lookup.
    slot, fingerprint = hashed(store, north, south)
    lookup.north, lookup.south, lookup.place = north, south, place
    lookup.fingerprint, lookup.slot = fingerprint, slot
    numbers[place] = EMPTY
    prefetch(store.table, slot)


@inlined
def queue_lookup(
    store: Store, worker: Worker, numbers: Span[int], place: int, children: tuple[int, ...]
) -> None:
    """Queue a lookup of the node with these children. Its number will be put at a place."""
    nw, ne, sw, se = children
    _queue(store, worker, numbers, place, ne << 32 | nw, se << 32 | sw)


@compiled
def resolve_lookups(store: Store, worker: Worker, kind: int, numbers: Span[int]) -> None:
    _resolve(store, worker, kind, 0, numbers)


@compiled
def look_up_leaves(store: Store, worker: Worker, phase: int, numbers: Span[int]) -> None:
    """Number the leaves in `worker.contents`: their blocks, or two words each if they have none.

    Under a flashing background the same cells have a different future in each phase. So leaves of
    the two phases are kept distinct, and with them all that is made of them.
    """
    length = store.block_words
    for index in range(len(numbers)):
        north, south = worker.contents[2 * index], worker.contents[2 * index + 1]
        if length:
            north, south = _block_hash(worker.contents[index * length :][:length], phase)
        _queue(store, worker, numbers, index, north, south)
    _resolve(store, worker, LEAF, length, numbers)


@inlined
def _block_hash(block: Span[int], phase: int) -> tuple[int, int]:
    """Zeros for an empty block, and for no other."""
    a = b = c = d = anything = 0
    for i in range(0, len(block), 4):  # Four chains, so that the multiplications overlap.
        a, b = _stir(a, block[i]), _stir(b, block[i + 1])
        c, d = _stir(c, block[i + 2]), _stir(d, block[i + 3])
        anything |= block[i] | block[i + 1] | block[i + 2] | block[i + 3]
    is_occupied = anything != 0
    return (a << 32) ^ b ^ (phase & is_occupied), ((c << 32) ^ d) | is_occupied


@inlined
def _resolve(store: Store, worker: Worker, kind: int, length: int, numbers: Span[int]) -> None:
    lookups = worker.lookups[: worker.state[0].lookups]
    worker.state[0].lookups = 0
    if len(lookups) > _FEW:
        for index in range(len(lookups)):
            fetch(store, _candidate(store, lookups[index]), length)
    for index in range(len(lookups)):
        lookup = lookups[index]
        block = worker.contents[lookup.place * length :][:length]
        numbers[lookup.place] = _find_or_add(store, worker.state[0], kind, lookup, block)


@inlined
def _candidate(store: Store, lookup: Lookup) -> int:
    """Search on to a node with the right fingerprint, or else to a free slot, which gives EMPTY."""
    slot, fingerprint = lookup.slot, lookup.fingerprint
    entry = atomic_load(store.table, slot)
    # One test for both, since which of them ends the search can't be predicted.
    while min(entry, (entry ^ fingerprint) & ~store.number_mask):
        slot = next_slot(store, slot)
        entry = atomic_load(store.table, slot)
    lookup.slot = slot
    return entry & store.number_mask


@inlined
def _find_or_add(
    store: Store, state: WorkerState, kind: int, lookup: Lookup, block: Span[int]
) -> int:
    slot, north, south, fingerprint = lookup.slot, lookup.north, lookup.south, lookup.fingerprint
    while True:
        entry = atomic_load(store.table, slot)
        if not entry:
            size = 1 + len(block) // WORDS_PER_NODE
            if state.free + size > state.run_end:
                _take_run(store, state)
            number = state.free
            _write(store, number, kind, north, south, block)
            if state.is_sharing:
                entry = atomic_compare_exchange(store.table, slot, 0, fingerprint | number)
            else:
                store.table[slot] = fingerprint | number
            if not entry:
                state.free = number + size
                return number
        number = entry ^ fingerprint
        if number <= store.number_mask:
            words = store.words[number * WORDS_PER_NODE :]
            difference = (words[0] ^ north) | (words[1] ^ south) | (store.nodes[number].kind ^ kind)
            if not difference:
                for word in range(len(block)):
                    difference |= words[WORDS_PER_NODE + word] ^ block[word]
            if not difference:
                return number
        slot = next_slot(store, slot)


@inlined
def _write(store: Store, number: int, kind: int, north: int, south: int, block: Span[int]) -> None:
    node, words = store.nodes[number], store.words[number * WORDS_PER_NODE :]
    words[0], words[1] = north, south
    for field in range(MEMO_FIELDS):
        node.memo[field] = UNKNOWN
    node.flags[0], node.flags[1], node.tag, node.kind = 0, 0, 0, kind
    for word in range(len(block)):
        block_of(store, number)[word] = block[word]


@inlined
def _take_run(store: Store, state: WorkerState) -> None:
    for number in range(state.free, state.run_end):
        store.nodes[number].kind = GAP
    state.free = atomic_add(store.top, 0, store.run)
    state.run_end = state.free + store.run


@kernel
def intern(store: Store, worker: Worker, kind: int, phase: int, numbers: Span[U32]) -> None:
    """Number the leaves or the rows of children that are in `worker.contents`."""
    if kind == LEAF:
        look_up_leaves(store, worker, phase, numbers)
        return
    for index in range(len(numbers)):
        north, south = worker.contents[2 * index], worker.contents[2 * index + 1]
        _queue(store, worker, numbers, index, north, south)
    resolve_lookups(store, worker, kind, numbers)
