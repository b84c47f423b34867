"""Compiled loops over sorted blocks, so that an operation on a small pattern takes microseconds.

`keys` holds each block's column and row in turn, and `words` its planes of 32 rows. A kernel that
makes blocks leaves out the empty ones. It returns how many there are, and stores those that fit.
"""

from typing import NamedTuple

from lifeplane.jit import (
    I64,
    U8,
    U32,
    Span,
    address_of,
    inlined,
    kernel,
    leading_zeros,
    popcount,
    scratch,
    span_at,
    trailing_zeros,
    wrapping_add,
)

SIDE = 32
SIDE_LOG = 5
ABSENT = -1

_PAST_THE_END = 2**62
# Each selects the lower half of every run of twice that many bits.
_HALVES = ((16, 0x0000FFFF), (8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555))


class BlockList(NamedTuple):
    keys: Span[I64]
    words: Span[U32]
    planes: int


@inlined
def _block(blocks: BlockList, index: int) -> Span[int]:
    size = blocks.planes * SIDE
    return span_at(address_of(blocks.words, index * size), size, blocks.words)


@inlined
def _word(blocks: BlockList, index: int, plane: int, row: int) -> int:
    if index == ABSENT:
        return 0
    return blocks.words[(index * blocks.planes + plane) * SIDE + row]


@inlined
def _occupied(blocks: BlockList, index: int, row: int) -> int:
    cells = 0
    for plane in range(blocks.planes):
        cells |= _word(blocks, index, plane, row)
    return cells


@inlined
def slot_for(result: BlockList, count: int) -> Span[int]:
    """Where to make the next block. The last slot is spare, and takes those that don't fit."""
    return _block(result, min(count, len(result.keys) // 2 - 1))


@inlined
def keep(result: BlockList, count: int, column: int, row: int) -> int:
    """Count the block that was made in `slot_for`, unless it is empty."""
    made, cells = slot_for(result, count), 0
    for start in range(0, len(made), SIDE):
        row_pairs = span_at(address_of(made, start), SIDE // 2, result.keys)
        for index in range(SIDE // 2):
            cells |= row_pairs[index]
    slot = min(count, len(result.keys) // 2 - 1)
    result.keys[2 * slot], result.keys[2 * slot + 1] = column, row
    return count + (cells != 0)


@inlined
def _key(keys: Span[int], index: int, right: int, down: int) -> tuple[int, int]:
    if 2 * index >= len(keys):
        return _PAST_THE_END, _PAST_THE_END
    return keys[2 * index] + right, keys[2 * index + 1] + down


@inlined
def _is_before(a: tuple[int, int], b: tuple[int, int]) -> bool:
    return a[1] < b[1] or (a[1] == b[1] and a[0] < b[0])


@inlined
def _earlier(a: tuple[int, int], b: tuple[int, int]) -> tuple[int, int]:
    return a if _is_before(a, b) else b


@inlined
def _take(key: tuple[int, int], wanted: tuple[int, int], index: int) -> tuple[int, int]:
    """The block at `index` if it has the wanted key, and the index to look at next."""
    return (index, index + 1) if key[0] == wanted[0] and key[1] == wanted[1] else (ABSENT, index)


@inlined
def next_square(keys: Span[int], cursors: Span[int], found: Span[int]) -> tuple[int, int]:
    """The next square of 2×2 blocks with any cells, by the key of its south-east block.

    `found` receives its blocks, NW to SE. Each of the four `cursors` starts at 0 and walks the keys
    for one quarter; the north-west one ends last.
    """
    nw, ne, sw, se = cursors[0], cursors[1], cursors[2], cursors[3]
    # A block that was in the last square's east half is in the west half of this one.
    found[0], cursors[0] = nw if nw < ne else ABSENT, ne
    found[2], cursors[2] = sw if sw < se else ABSENT, se
    upper, lower = _key(keys, ne, 0, 1), _key(keys, se, 0, 0)
    if nw < ne:
        key = _key(keys, nw, 1, 1)
    elif sw < se:
        key = _key(keys, sw, 1, 0)
    else:
        key = _earlier(upper, lower)
    found[1], cursors[1] = _take(upper, key, ne)
    found[3], cursors[3] = _take(lower, key, se)
    return key


@inlined
def new_cursors(room: Span[int]) -> Span[int]:
    for quarter in range(4):
        room[quarter] = 0
    return room


# Measuring


@kernel
def count_cells(words: Span[U32], planes: int) -> int:
    total = 0
    if planes == 1:
        for index in range(len(words)):
            total += popcount(words[index])
        return total
    for start in range(0, len(words), planes * SIDE):
        for row in range(SIDE):
            cells = 0
            for plane in range(planes):
                cells |= words[start + plane * SIDE + row]
            total += popcount(cells)
    return total


@kernel
def find_edges(keys: Span[I64], words: Span[U32], planes: int, edges: Span[I64]) -> None:
    """The first column and row with a cell, and the last, counted from the grid's origin."""
    left, top, right, bottom = keys[0], keys[1], keys[0], keys[len(keys) - 1]
    for index in range(0, len(keys), 2):
        left, right = min(left, keys[index]), max(right, keys[index])
    in_left = in_top = in_right = in_bottom = 0  # Masks of the columns or rows in use there.
    for index in range(len(keys) // 2):
        column, row = keys[2 * index], keys[2 * index + 1]
        if not (left < column < right and top < row < bottom):
            columns = rows = 0
            for offset in range(planes * SIDE):
                word = words[index * planes * SIDE + offset]
                columns, rows = columns | word, rows | (word != 0) << (offset % SIDE)
            in_left |= columns * (column == left)
            in_right |= columns * (column == right)
            in_top |= rows * (row == top)
            in_bottom |= rows * (row == bottom)
    edges[0], edges[1] = SIDE * left + trailing_zeros(in_left), SIDE * top + trailing_zeros(in_top)
    edges[2] = SIDE * right + (63 - leading_zeros(in_right))
    edges[3] = SIDE * bottom + (63 - leading_zeros(in_bottom))


# Making blocks


@kernel
def shift(
    keys: Span[I64],
    words: Span[U32],
    planes: int,
    columns: int,
    rows: int,
    dx: int,
    dy: int,
    new_keys: Span[I64],
    new_words: Span[U32],
) -> int:
    """Move the cells by whole blocks, and then right and down by under 32 cells."""
    blocks, result = BlockList(keys, words, planes), BlockList(new_keys, new_words, planes)
    cursors, found, wide, count = new_cursors(scratch(4)), scratch(4), scratch(2 * SIDE), 0
    while 2 * cursors[0] < len(keys):
        column, row = next_square(keys, cursors, found)
        made = slot_for(result, count)
        for plane in range(planes):
            for half in range(2):
                west, east = found[2 * half], found[2 * half + 1]
                for y in range(SIDE):
                    pair = _word(blocks, west, plane, y) | _word(blocks, east, plane, y) << SIDE
                    wide[half * SIDE + y] = pair >> (SIDE - dx)
            for y in range(SIDE):
                made[plane * SIDE + y] = wide[SIDE - dy + y]
        count = keep(result, count, column + columns, row + rows)
    return count


@inlined
def _copy(blocks: BlockList, index: int, result: BlockList, count: int) -> int:
    old, made = _block(blocks, index), slot_for(result, count)
    for offset in range(len(old)):
        made[offset] = old[offset]
    return keep(result, count, blocks.keys[2 * index], blocks.keys[2 * index + 1])


@kernel
def combine(
    a_keys: Span[I64],
    a_words: Span[U32],
    b_keys: Span[I64],
    b_words: Span[U32],
    planes: int,
    a_alone: int,
    a_shared: int,
    b_alone: int,
    b_shared: int,
    new_keys: Span[I64],
    new_words: Span[U32],
) -> int:
    """Merge two lists on one grid. The four masks are those of a `bits.Operation`."""
    a, b = BlockList(a_keys, a_words, planes), BlockList(b_keys, b_words, planes)
    result, a_next, b_next, count = BlockList(new_keys, new_words, planes), 0, 0, 0
    while 2 * a_next < len(a_keys) or 2 * b_next < len(b_keys):
        a_key, b_key = _key(a_keys, a_next, 0, 0), _key(b_keys, b_next, 0, 0)
        key = _earlier(a_key, b_key)
        ours, a_next = _take(a_key, key, a_next)
        theirs, b_next = _take(b_key, key, b_next)
        if theirs == ABSENT:
            count = _copy(a, ours, result, count) if a_alone else count
            continue
        if ours == ABSENT:
            count = _copy(b, theirs, result, count) if b_alone else count
            continue
        made = slot_for(result, count)
        for row in range(SIDE):
            shared = _occupied(a, ours, row) & _occupied(b, theirs, row)
            from_a = (a_shared & shared) | (a_alone & ~shared)
            from_b = (b_shared & shared) | (b_alone & ~shared)
            for plane in range(planes):
                a_word, b_word = _word(a, ours, plane, row), _word(b, theirs, plane, row)
                made[plane * SIDE + row] = (a_word & from_a) ^ (b_word & from_b)
        count = keep(result, count, key[0], key[1])
    return count


@inlined
def _within(key: int, first: int, last: int) -> tuple[int, int]:
    """Where the cells from `first` to `last` start and stop, inside a block that they reach."""
    start = first % SIDE if key == first >> SIDE_LOG else 0
    return start, last % SIDE + 1 if key == last >> SIDE_LOG else SIDE


@inlined
def _seek(keys: Span[int], column: int, row: int) -> int:
    """By bisection, the first block that is not before this key in reading order."""
    low, high = 0, len(keys) // 2
    while low < high:
        middle = (low + high) // 2
        is_before = _is_before(_key(keys, middle, 0, 0), (column, row))
        low, high = (middle + 1, high) if is_before else (low, middle)
    return low


@kernel
def crop(
    keys: Span[I64],
    words: Span[U32],
    planes: int,
    left: int,
    top: int,
    right: int,
    bottom: int,
    new_keys: Span[I64],
    new_words: Span[U32],
) -> int:
    """Keep the cells between these edges, which are inclusive."""
    blocks, result = BlockList(keys, words, planes), BlockList(new_keys, new_words, planes)
    first_column, last_column = left >> SIDE_LOG, right >> SIDE_LOG
    index, count = _seek(keys, first_column, top >> SIDE_LOG), 0
    while 2 * index < len(keys) and keys[2 * index + 1] <= bottom >> SIDE_LOG:
        column, row = keys[2 * index], keys[2 * index + 1]
        if column < first_column:
            index = _seek(keys, first_column, row)
        elif column > last_column:
            index = _seek(keys, first_column, row + 1)
        else:
            (x0, x1), (y0, y1) = _within(column, left, right), _within(row, top, bottom)
            old, made = _block(blocks, index), slot_for(result, count)
            for offset in range(len(old)):
                is_inside = y0 <= offset % SIDE < y1
                made[offset] = old[offset] & ((1 << x1) - (1 << x0)) & -is_inside
            count = keep(result, count, column, row)
            index += 1
    return count


@kernel
def turn_blocks(words: Span[U32], swap: bool, negate_x: bool, negate_y: bool) -> None:
    """Turn or mirror each plane of each block in its own square, in place."""
    for start in range(0, len(words), SIDE):
        rows = span_at(address_of(words, start), SIDE, words)
        if swap:
            # Swap the off-diagonal quarters of ever smaller squares.
            for run, half in _HALVES:
                for pair in range(SIDE // 2):
                    upper = pair + (pair & -run)
                    difference = ((rows[upper] >> run) ^ rows[upper + run]) & half
                    rows[upper] ^= difference << run
                    rows[upper + run] ^= difference
        if negate_x:
            for row in range(SIDE):
                word = rows[row]
                for run, half in _HALVES:
                    word = (word & half) << run | (word >> run) & half
                rows[row] = word
        if negate_y:
            for row in range(SIDE // 2):
                rows[row], rows[SIDE - 1 - row] = rows[SIDE - 1 - row], rows[row]


@kernel
def turn_keys(keys: Span[I64], swap: bool, negate_x: bool, negate_y: bool) -> None:
    """In place. A negated key k becomes ~k, which can't overflow."""
    for index in range(0, len(keys), 2):
        column, row = keys[index + swap], keys[index + 1 - swap]
        keys[index], keys[index + 1] = column ^ -negate_x, row ^ -negate_y


@kernel
def gather(
    keys: Span[I64],
    words: Span[U32],
    planes: int,
    order: Span[I64],
    new_keys: Span[I64],
    new_words: Span[U32],
) -> int:
    """Take the blocks in an order that sorts them, joining those that share a key."""
    blocks, result = BlockList(keys, words, planes), BlockList(new_keys, new_words, planes)
    place = count = 0
    while place < len(order):
        made, key = slot_for(result, count), _key(keys, order[place], 0, 0)
        for offset in range(len(made)):
            made[offset] = 0
        while place < len(order) and _take(_key(keys, order[place], 0, 0), key, 0)[0] != ABSENT:
            old = _block(blocks, order[place])
            for offset in range(len(made)):
                made[offset] |= old[offset]
            place += 1
        count = keep(result, count, key[0], key[1])
    return count


# Spelling cells out


@kernel
def list_cells(
    keys: Span[I64], words: Span[U32], planes: int, x: int, y: int, xy: Span[I64], states: Span[U8]
) -> None:
    """Every cell in reading order. The sums fit in 64 bits even where the grid's origin doesn't."""
    blocks, first, count = BlockList(keys, words, planes), 0, 0
    while 2 * first < len(keys):
        stop = _seek(keys, _PAST_THE_END, keys[2 * first + 1])
        for row in range(SIDE):
            for index in range(first, stop):
                cells = _occupied(blocks, index, row)
                while cells:
                    column, state = trailing_zeros(cells), 0
                    for plane in range(planes):
                        state |= ((_word(blocks, index, plane, row) >> column) & 1) << plane
                    xy[2 * count] = wrapping_add(x, SIDE * keys[2 * index] + column)
                    xy[2 * count + 1] = wrapping_add(y, SIDE * keys[2 * index + 1] + row)
                    states[count] = state
                    cells, count = cells & (cells - 1), count + 1
        first = stop


@kernel
def paint(keys: Span[I64], words: Span[U32], planes: int, width: int, states: Span[U8]) -> None:
    """Write the cells into a cleared array whose corner is the grid's origin. All must fit."""
    for index in range(len(keys) // 2):
        x, y = SIDE * keys[2 * index], SIDE * keys[2 * index + 1]
        for offset in range(planes * SIDE):
            plane, row = divmod(offset, SIDE)
            word = words[index * planes * SIDE + offset]
            if word:
                line = states[(y + row) * width + x :]
                for column in range(min(width - x, SIDE)):
                    line[column] |= ((word >> column) & 1) << plane
