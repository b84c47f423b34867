"""Whether a node is a stream, in which directions, and on which lanes.

A node is a stream in a direction if, one period on, all but its outer four cells hold what it had
before, moved that way. Then the same is true period after period, wherever light can't have come in
from outside. This is checked on nodes of level 1, and a larger node is a stream if its nine parts
are. Nothing is assumed about what the ships look like.

A lane is a line along an axis. A node's lanes are all that its cells touch in a period, so a stream
never leaves them. Two cells whose lanes are more than four apart have no neighbour in common, so
streams on such lanes evolve together just as they do alone.

A summary is a block: a header, and then the first and last lanes of a few intervals, in order. It
is stored as a leaf. Each axis has its own stretch of the numbers, so that one list serves them all.
"""

from lifeplane.backends.hashlife.memo import LANES
from lifeplane.backends.hashlife.nodes import UNKNOWN, Store, block_of
from lifeplane.backends.streamlife.windows import AXES, DX, DY, PERIOD, ROWS, advance, moved
from lifeplane.jit import (
    Span,
    compiled,
    inlined,
    leading_zeros,
    scratch,
    shift_right,
    trailing_zeros,
)

NO_STREAM = 2  # In the memo, in place of a summary.
MAX_LEVEL = 48  # Above this, the lanes of one axis would run into those of the next.
SUMMARY_WORDS = 16
ALL_DIRECTIONS = 0xFF  # The header's low bits rule directions out, and the rest counts intervals.

_AXIS_SHIFT = 58
# A cell's lane on each axis is x times the first, and y times the second.
_PER_X, _PER_Y = (1, 1, 0, 1), (-1, 1, 1, 0)
_REACH = 4
_MAX_INTERVALS = 7


@inlined
def ruled_out(store: Store, summary: int) -> int:
    """The directions in which the node is not a stream, as far as is known."""
    if summary in (UNKNOWN, NO_STREAM):
        return ALL_DIRECTIONS
    return block_of(store, summary)[0] & ALL_DIRECTIONS


@inlined
def _open_axes(closed: int) -> int:
    return ~(closed & (closed >> AXES)) & 0xF


@inlined
def _axis_of(lane: int) -> int:
    return (lane + (1 << (_AXIS_SHIFT - 1))) >> _AXIS_SHIFT


@inlined
def can_move_apart(store: Store, first: int, second: int) -> bool:
    """Whether one node is a stream forward and the other backward, on lanes that don't touch."""
    a, b = store.nodes[first].memo[LANES], store.nodes[second].memo[LANES]
    axes = ~(ruled_out(store, a) | (ruled_out(store, b) >> AXES)) & 0xF
    if not axes:
        return False
    ours, theirs, axis = block_of(store, a), block_of(store, b), trailing_zeros(axes)
    for i in range(1, 2 * (ours[0] >> 8), 2):
        for j in range(1, 2 * (theirs[0] >> 8), 2):
            touches = ours[i] <= theirs[j + 1] + _REACH and theirs[j] <= ours[i + 1] + _REACH
            if touches and _axis_of(ours[i]) == axis:
                return False
    return True


@inlined
def _join_with_next(lanes: Span[int], count: int, at: int) -> None:
    lanes[at + 1] = max(lanes[at + 1], lanes[at + 3])
    for word in range(at + 2, 2 * count - 2):
        lanes[word] = lanes[word + 2]


@compiled
def _add_interval(lanes: Span[int], count: int, first: int, last: int) -> int:
    """Add to a list of `count` intervals that has room for one too many; return the new count."""
    at = 2 * count
    while at and lanes[at - 2] > first:
        lanes[at], lanes[at + 1] = lanes[at - 2], lanes[at - 1]
        at -= 2
    lanes[at], lanes[at + 1] = first, last
    count += 1
    while count > 1:
        # Close the narrowest gap, if nothing could pass through it or the list is too long.
        at = 0
        for other in range(2, 2 * count - 2, 2):
            if lanes[other + 2] - lanes[other + 1] < lanes[at + 2] - lanes[at + 1]:
                at = other
        if count <= _MAX_INTERVALS and lanes[at + 2] - lanes[at + 1] > 2 * _REACH + 1:
            break
        _join_with_next(lanes, count, at)
        count -= 1
    return count


@inlined
def _write(summary: Span[int], closed: int, lanes: Span[int], count: int) -> None:
    for word in range(1, SUMMARY_WORDS):
        summary[word] = lanes[word - 1] if word <= 2 * count else 0
    summary[0] = closed | (count << 8) if closed != ALL_DIRECTIONS else 0


@compiled
def summarise_parts(store: Store, level: int, parts: Span[int], summary: Span[int]) -> None:
    """From the summaries of a node's nine parts. If it is no stream, the block is left blank."""
    lanes, count, closed = scratch(2 * _MAX_INTERVALS + 2), 0, 0
    for part in range(9):
        closed |= ruled_out(store, parts[part])
    for part in range(9 if closed != ALL_DIRECTIONS else 0):
        block = block_of(store, parts[part])
        for word in range(1, 2 * (block[0] >> 8), 2):
            axis = _axis_of(block[word])
            if (_open_axes(closed) >> axis) & 1:
                offset = (_PER_X[axis] * (part % 3) + _PER_Y[axis] * (part // 3)) * (8 << level)
                count = _add_interval(lanes, count, block[word] + offset, block[word + 1] + offset)
    _write(summary, closed, lanes, count)


@inlined
def _inside(margin: int) -> int:
    """The cells of a row that are at least this far from both ends."""
    return shift_right(-1 << (2 * margin), margin)


@compiled
def summarise_rows(stepper: int, rows: Span[int], summary: Span[int]) -> None:
    """The same for a node of level 1, from its rows, which are overwritten."""
    lanes, later, count, closed = scratch(2 * _MAX_INTERVALS + 2), scratch(ROWS), 0, 0
    advance(stepper, rows, later, PERIOD)
    for direction in (0, 1, 2, 3, 4, 5, 6, 7):
        differs = 0
        for y in range(PERIOD, ROWS - PERIOD):
            differs |= later[y] ^ moved(rows[y - DY[direction]], DX[direction])
        closed |= ((differs & _inside(PERIOD)) != 0) << direction
    if closed != ALL_DIRECTIONS:
        for generation in range(1, PERIOD):  # The rows become all that is touched.
            advance(stepper, rows if generation == 1 else later, later, 1)
            for y in range(generation, ROWS - generation):
                rows[y] |= later[y] & _inside(generation)
    for axis in range(AXES):
        for y in range(ROWS if (_open_axes(closed) >> axis) & 1 else 0):
            row, start = rows[y], (axis << _AXIS_SHIFT) + _PER_Y[axis] * y
            while row:
                # Cells that are near each other are taken together.
                left = trailing_zeros(row)
                group = row & moved((1 << (2 * _REACH)) - 1, left)
                first, last = _PER_X[axis] * left, _PER_X[axis] * (63 - leading_zeros(group))
                count = _add_interval(lanes, count, start + first, start + last)
                row ^= group
    _write(summary, closed, lanes, count)
