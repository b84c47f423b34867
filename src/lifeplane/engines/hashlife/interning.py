"""Finding a square in the table, or adding it. Callers make sure that there is room."""

from lifeplane.engines.hashlife.layout import (
    EMPTY,
    NODES_A_PLANE,
    UNKNOWN,
    UNMARKED,
    WORDS_A_NODE,
    Store,
    block_start,
    leaf_size,
)
from lifeplane.jit import (
    U32,
    U64,
    Span,
    compiled,
    inlined,
    kernel,
    shift_right,
    signed,
    wrapping_add,
    wrapping_multiply,
)

_MIX_A, _MIX_B = signed(0x9E3779B97F4A7C15), signed(0xD6E8FEB86659FD93)
NUMBER = 0xFFFFFFFF  # The part of a slot that names its square.


@inlined
def _stir(state: int, word: int) -> int:
    product = wrapping_multiply(wrapping_add(state, word), _MIX_A)
    return product ^ shift_right(product, 32)


@inlined
def node_hash(nw: int, ne: int, sw: int, se: int) -> int:
    return shift_right(wrapping_multiply(_stir(0, nw << 32 | ne) ^ (sw << 32 | se), _MIX_B), 32)


@inlined
def home_slot(store: Store, digest: int) -> int:
    return shift_right(wrapping_multiply(digest, len(store.table)), 32)


@inlined
def next_slot(store: Store, slot: int) -> int:
    return slot + 1 if slot + 1 < len(store.table) else 0


@inlined
def _add(store: Store, slot: int, digest: int, height: int, size: int) -> int:
    usage = store.usage[0]
    number = usage.top
    usage.top += size
    usage.squares += 1
    store.table[slot] = digest << 32 | number
    node = store.nodes[number]
    node.future, node.partial, node.mark = UNKNOWN, UNKNOWN, UNMARKED
    node.height, node.tag = height, 0
    return number


@inlined
def join(store: Store, height: int, nw: int, ne: int, sw: int, se: int) -> int:
    """The square with these quarters."""
    if nw | ne | sw | se == EMPTY:
        return EMPTY
    digest = node_hash(nw, ne, sw, se)
    slot = home_slot(store, digest)
    while store.table[slot]:
        if shift_right(store.table[slot], 32) == digest:
            node = store.nodes[store.table[slot] & NUMBER]
            has = node.quarters
            if (has[0] ^ nw | has[1] ^ ne | has[2] ^ sw | has[3] ^ se | node.height ^ height) == 0:
                return store.table[slot] & NUMBER
        slot = next_slot(store, slot)
    number = _add(store, slot, digest, height, 1)
    has = store.nodes[number].quarters
    has[0], has[1], has[2], has[3] = nw, ne, sw, se
    return number


@compiled
def adopt_leaf(store: Store) -> int:
    """The leaf whose block has just been written where the next leaf's would go."""
    block = store.words[block_start(store.usage[0].top) :]
    length = store.planes * NODES_A_PLANE * WORDS_A_NODE
    a = b = c = d = anything = 0
    for i in range(0, length, 4):  # Four chains, so that the multiplications overlap.
        a, b = _stir(a, block[i]), _stir(b, block[i + 1])
        c, d = _stir(c, block[i + 2]), _stir(d, block[i + 3])
        anything |= block[i] | block[i + 1] | block[i + 2] | block[i + 3]
    if not anything:
        return EMPTY
    digest = _stir(_stir(_stir(_stir(0, a), b), c), d) & NUMBER
    slot = home_slot(store, digest)
    while store.table[slot]:
        number = store.table[slot] & NUMBER
        if shift_right(store.table[slot], 32) == digest and store.nodes[number].height == 0:
            other, difference = store.words[block_start(number) :], 0
            for i in range(length):
                difference |= block[i] ^ other[i]
            if not difference:
                return number
        slot = next_slot(store, slot)
    number = _add(store, slot, digest, 0, leaf_size(store.planes))
    store.nodes[number].quarters[0] = digest
    return number


@inlined
def has_room(store: Store, squares: int) -> bool:
    """Whether this many more squares fit, even if all are leaves."""
    usage = store.usage[0]
    return usage.squares + squares <= usage.most_squares and usage.top + squares * leaf_size(
        store.planes
    ) <= len(store.nodes)


@kernel
def intern_level(
    store: Store, height: int, blocks: Span[U64], quarters: Span[U32], numbers: Span[U32]
) -> int:
    """Number some leaves (from `blocks`) or nodes (from `quarters`); return how many fitted."""
    length = store.planes * NODES_A_PLANE * WORDS_A_NODE
    for index in range(len(numbers)):
        if not has_room(store, 1):
            return index
        if height:
            has = quarters[4 * index :]
            numbers[index] = join(store, height, has[0], has[1], has[2], has[3])
        else:
            for word in range(length):
                store.words[block_start(store.usage[0].top) + word] = blocks[index * length + word]
            numbers[index] = adopt_leaf(store)
    return len(numbers)
