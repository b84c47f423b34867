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
    has_room,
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

_MIX_A, _MIX_B = signed(0x9E3779B97F4A7C15), signed(0xD6E8FEB86659FD93)
_LOW_HALF = 0xFFFFFFFF
_AHEAD = 24  # Requests between fetching a square and reading it.


@inlined
def _stir(state: int, word: int) -> int:
    product = wrapping_multiply(wrapping_add(state, word), _MIX_A)
    return product ^ shift_right(product, 32)


@inlined
def node_hash(nw: int, ne: int, sw: int, se: int) -> int:
    return shift_right(wrapping_multiply(_stir(0, ne << 32 | nw) ^ (se << 32 | sw), _MIX_B), 32)


@inlined
def home_slot(store: Store, digest: int) -> int:
    return shift_right(wrapping_multiply(digest, len(store.table)), 32)


@inlined
def next_slot(store: Store, slot: int) -> int:
    return slot + 1 if slot + 1 < len(store.table) else 0


@inlined
def ask(store: Store, asked: int, place: int, quarters: tuple[int, int, int, int]) -> int:
    """Add a request to those `asked`, unless the square is empty; return how many there are."""
    nw, ne, sw, se = quarters
    request, digest = store.requests[asked], node_hash(nw, ne, sw, se)
    has, slot = request.quarters, home_slot(store, digest)
    has[0], has[1], has[2], has[3] = nw, ne, sw, se
    request.digest, request.slot, request.place = digest, slot, place
    prefetch(store.table, slot)
    return asked + (nw | ne | sw | se != EMPTY)


@compiled
def answer(store: Store, height: int, asked: int, numbers: Span[int]) -> None:
    """Write the number of each square asked for at its place."""
    for index in range(min(_AHEAD, asked)):
        prefetch(store.nodes, _candidate(store, store.requests[index]))
    for index in range(asked):
        if index + _AHEAD < asked:
            prefetch(store.nodes, _candidate(store, store.requests[index + _AHEAD]))
        request = store.requests[index]
        numbers[request.place] = _find_or_add(store, height, request, store.words[:0])


@inlined
def _candidate(store: Store, request: Request) -> int:
    """Search on to a square with the right hash, or else to a free slot, which gives EMPTY."""
    slot = request.slot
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


@inlined
def _block_hash(block: Span[int]) -> tuple[int, int, int, int]:
    """All zero for an empty block, and for no other."""
    a = b = c = d = anything = 0
    for i in range(0, len(block), 4):  # Four chains, so that the multiplications overlap.
        a, b = _stir(a, block[i]), _stir(b, block[i + 1])
        c, d = _stir(c, block[i + 2]), _stir(d, block[i + 3])
        anything |= block[i] | block[i + 1] | block[i + 2] | block[i + 3]
    return a & _LOW_HALF | (anything != 0), b & _LOW_HALF, c & _LOW_HALF, d & _LOW_HALF


@compiled
def number_squares(store: Store, height: int, contents: Span[int], numbers: Span[int]) -> None:
    """`contents` has each square's block if it has one, and otherwise two words of quarters."""
    asked, length = 0, 0 if height else store.block_words
    for index in range(len(numbers)):
        if length:
            quarters = _block_hash(contents[index * length : (index + 1) * length])
        else:
            north, south = contents[2 * index], contents[2 * index + 1]
            nw, sw = north & _LOW_HALF, south & _LOW_HALF
            quarters = nw, shift_right(north, 32), sw, shift_right(south, 32)
        numbers[index] = EMPTY
        asked = ask(store, asked, index, quarters)
    for index in range(asked):
        number = _candidate(store, store.requests[index])
        for word in range(0, WORDS_A_NODE + length, WORDS_A_NODE):
            prefetch(store.words, number * WORDS_A_NODE + word)
    for index in range(asked):
        request = store.requests[index]
        block = contents[request.place * length : (request.place + 1) * length]
        numbers[request.place] = _find_or_add(store, height, request, block)


@kernel
def intern_level(store: Store, height: int, contents: Span[U64], numbers: Span[U32]) -> int:
    """Number squares as `number_squares` does, for as long as they fit; return how many did."""
    length, done = len(contents) // max(len(numbers), 1), 0
    while done < len(numbers) and has_room(store, 1):
        count = min(len(numbers) - done, _AHEAD if has_room(store, _AHEAD) else 1)
        number_squares(store, height, contents[done * length :], numbers[done : done + count])
        done += count
    return done
