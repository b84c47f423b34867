"""Finding squares in the table, or adding them. Callers make sure that there is room.

A lookup waits on memory twice, for the slot and then for the square. So lookups are made many at a
time, and both are fetched ahead: first `ask` for each square, and then `answer` them all.
"""

from lifeplane.engines.hashlife.layout import (
    EMPTY,
    UNKNOWN,
    UNMARKED,
    WORDS_A_NODE,
    Request,
    Store,
    block_start,
    fetch,
)
from lifeplane.jit import (
    U32,
    U64,
    Span,
    compiled,
    inlined,
    kernel,
    prefetch,
    shift_right,
    signed,
    wrapping_add,
    wrapping_multiply,
)

Quarters = tuple[int, int, int, int]

_MIX_A, _MIX_B = signed(0x9E3779B97F4A7C15), signed(0xD6E8FEB86659FD93)
_LOW_HALF = 0xFFFFFFFF
_AHEAD = 24  # Requests between fetching a square and reading it.


@inlined
def _stir(state: int, word: int) -> int:
    product = wrapping_multiply(wrapping_add(state, word), _MIX_A)
    return product ^ shift_right(product, 32)


@inlined
def node_hash(nw: int, ne: int, sw: int, se: int) -> int:
    return shift_right(wrapping_multiply(_stir(ne << 32, nw) ^ (se << 32 | sw), _MIX_B), 32)


@inlined
def home_slot(store: Store, digest: int) -> int:
    return shift_right(wrapping_multiply(digest, len(store.table)), 32)


@inlined
def next_slot(store: Store, slot: int) -> int:
    return slot + 1 if slot + 1 < len(store.table) else 0


@inlined
def ask(store: Store, numbers: Span[int], place: int, quarters: Quarters) -> None:
    """Ask for a square's number to be put at a place. An empty square needs no request."""
    nw, ne, sw, se = quarters
    usage, digest = store.usage[0], node_hash(nw, ne, sw, se)
    request, slot = store.requests[usage.requests], home_slot(store, digest)
    usage.requests += nw | ne | sw | se != EMPTY
    has = request.quarters
    has[0], has[1], has[2], has[3] = nw, ne, sw, se
    request.digest, request.slot, request.place = digest, slot, place
    numbers[place] = EMPTY
    prefetch(store.table, slot)


@compiled
def answer(store: Store, height: int, blocks: Span[int], numbers: Span[int]) -> None:
    """Answer every request. Leaves that have blocks find them in `blocks`, by their places."""
    requests, length = store.requests[: store.usage[0].requests], 0 if height else store.block_words
    store.usage[0].requests = 0
    for index in range(len(requests) + _AHEAD):
        if index < len(requests):
            fetch(store, _candidate(store, requests[index]), length)
        if index >= _AHEAD:
            request = requests[index - _AHEAD]
            block = blocks[request.place * length :][:length]
            numbers[request.place] = _find_or_add(store, height, request, block)


@inlined
def _candidate(store: Store, request: Request) -> int:
    """Search on to a square with the right hash, or else to a free slot, which gives EMPTY."""
    slot = request.slot
    # One test for both, since which of them ends the search can't be predicted.
    while min(store.table[slot] & _LOW_HALF, shift_right(store.table[slot], 32) ^ request.digest):
        slot = next_slot(store, slot)
    request.slot = slot
    return store.table[slot] & _LOW_HALF


@inlined
def _find_or_add(store: Store, height: int, request: Request, block: Span[int]) -> int:
    wanted, slot = request.quarters, request.slot
    while store.table[slot]:
        if shift_right(store.table[slot], 32) == request.digest:
            number = store.table[slot] & _LOW_HALF
            node = store.nodes[number]
            difference = node.height ^ height
            for quarter in range(4):
                difference |= node.quarters[quarter] ^ wanted[quarter]
            if not difference:
                for word in range(len(block)):
                    difference |= store.words[block_start(number) + word] ^ block[word]
            if not difference:
                return number
        slot = next_slot(store, slot)

    usage = store.usage[0]
    number = usage.top
    usage.top += 1 + len(block) // WORDS_A_NODE
    usage.squares += 1
    store.table[slot] = request.digest << 32 | number
    node = store.nodes[number]
    for quarter in range(4):
        node.quarters[quarter] = wanted[quarter]
    node.future, node.partial, node.mark = UNKNOWN, UNKNOWN, UNMARKED
    node.height, node.tag = height, 0
    for word in range(len(block)):
        store.words[block_start(number) + word] = block[word]
    return number


@compiled
def ask_for_contents(store: Store, length: int, contents: Span[int], numbers: Span[int]) -> None:
    """`contents` has a block of `length` words for each square, or if that is 0 its quarters."""
    for index in range(len(numbers)):
        north, south = contents[2 * index], contents[2 * index + 1]
        if length:
            north, south = _block_hash(contents[index * length :][:length])
        nw, sw = north & _LOW_HALF, south & _LOW_HALF
        ask(store, numbers, index, (nw, shift_right(north, 32), sw, shift_right(south, 32)))


@inlined
def _block_hash(block: Span[int]) -> tuple[int, int]:
    """Zeros for an empty block, and for no other."""
    a = b = c = d = anything = 0
    for i in range(0, len(block), 4):  # Four chains, so that the multiplications overlap.
        a, b = _stir(a, block[i]), _stir(b, block[i + 1])
        c, d = _stir(c, block[i + 2]), _stir(d, block[i + 3])
        anything |= block[i] | block[i + 1] | block[i + 2] | block[i + 3]
    return a << 32 ^ b, c << 32 ^ d | (anything != 0)


@kernel
def intern_level(store: Store, height: int, contents: Span[U64], numbers: Span[U32]) -> None:
    """Number some squares, no more than there can be requests."""
    ask_for_contents(store, 0 if height else store.block_words, contents, numbers)
    answer(store, height, contents, numbers)
