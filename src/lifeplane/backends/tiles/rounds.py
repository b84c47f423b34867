"""Rounds of visits, on one thread or several.

The leader opens a share of each round for every helper. Whoever claims a share does it, and the
leader claims those still open when its own is done, so a helper that the system has paused holds
nobody up. Between rounds the leader alone adds and frees tiles.
"""

from typing import NamedTuple

from lifeplane.backends.tiles.directory import (
    contents,
    expect_tiles_near,
    free_empty_tiles,
    next_used,
    tile_at,
)
from lifeplane.backends.tiles.layout import (
    BORDER,
    DX,
    DY,
    FINISHED,
    GROUP,
    NEEDS_ROOM,
    REPORT_BITS,
    SEEN_FROM,
    Field,
    Share,
    cells_start,
    flags_start,
)
from lifeplane.backends.waiting import Waiting, wait
from lifeplane.jit import (
    I64,
    U8,
    U64,
    Span,
    address_of,
    atomic_add,
    atomic_load,
    atomic_store,
    call,
    compiled,
    inlined,
    kernel,
    scratch,
    shift_right,
    trailing_zeros,
    wrapping_multiply,
)

# Each share has a cache line of signals. The leader's `OPEN` tells helpers that it is still there.
SIGNALS = 8
OPEN, DONE = range(2)

_REPORT = (1 << REPORT_BITS) - 1
_GATHER_BYTES = 0x0102040810204080  # A product with it has eight bytes' low bits in its top byte.
_FLAGS_A_VISIT = 2048  # Reading this many takes about as long as one visit.

MAX_THREADS = 16  # Each reads the flags of all the others.
_MAX_CUTS = MAX_THREADS + 1
_ROUNDS_BETWEEN_BALANCING = 8


class WorkQueues(NamedTuple):
    shares: Span[Share]
    signals: Span[I64]
    queue: Span[I64]  # Each share's part starts at the number of its first tile.
    requests: Span[I64]  # Likewise.
    flag_words: Span[U64]  # `field.awake`, eight at a time.
    waiting: Waiting


class Routines(NamedTuple):
    visit: int
    occupancy: int
    context: int
    join_edges: int  # A kernel, or 0 away from any edge.
    join_arguments: int


@inlined
def _take_flags(field: Field, queues: WorkQueues, first: int, words: int) -> int:
    """A bit for each awake tile, of eight a word from `first` on. Their flags are cleared."""
    control, awake = field.control[0], 0
    for share in range(control.writers):
        flags = queues.flag_words[(flags_start(field, control.current, share) + first) >> 3 :]
        merged = 0
        for word in range(words):
            merged |= flags[word]
        if merged:
            for word in range(words):
                awake |= shift_right(wrapping_multiply(flags[word], _GATHER_BYTES), 56) << 8 * word
                flags[word] = 0
    return awake


@inlined
def _fill_queue(field: Field, queues: WorkQueues, share: Share) -> int:
    queue, count, first = queues.queue[share.first :], 0, share.first
    while first < share.stop:
        stop = min((first | GROUP - 1) + 1, share.stop)
        if stop - first == GROUP:  # A separate call, so that the usual case is unrolled.
            awake = _take_flags(field, queues, first, GROUP // 8)
        else:
            awake = _take_flags(field, queues, first, (stop - first) // 8)
        while awake:
            queue[count] = first + trailing_zeros(awake) << REPORT_BITS
            count += 1
            awake &= awake - 1
        first = stop
    return count


@inlined
def _pass_on(field: Field, flags: Span[U8], queue: Span[I64], wanting: Span[I64]) -> int:
    """Wake whoever sees a change. Copy, and count, the entries that want a missing neighbour."""
    requests = 0
    for index in range(len(queue)):
        entry = queue[index]
        tile, report = entry >> REPORT_BITS, entry & _REPORT
        if report:
            neighbours = field.tiles[tile].neighbours
            flags[tile] = 1
            # No branches: which sides changed can't be predicted. A missing neighbour is tile 0.
            for direction in range(8):
                seen = -((report & SEEN_FROM[direction]) != 0)
                flags[neighbours[direction] & seen | tile & ~seen] = 1
            wanting[requests] = entry
            requests += flags[0]
            flags[0] = 0
    return requests


@compiled
def _do_share(field: Field, queues: WorkQueues, routines: Routines, number: int) -> None:
    control, share = field.control[0], queues.shares[number]
    queue, count = queues.queue[share.first :], _fill_queue(field, queues, share)
    call(
        routines.visit,
        address_of(field.cells, cells_start(field, control.current, 0)),
        address_of(field.cells, cells_start(field, 1 - control.current, 0)),
        address_of(field.tiles, 0),
        address_of(queue, 0),
        count,
        control.generations,
        control.phase,
        routines.context,
        address_of(field.tallies, (1 - control.current) * len(field.tiles)),
        address_of(share.gains, 0),
    )
    flags = field.awake[flags_start(field, 1 - control.current, number) :]
    share.requests = _pass_on(field, flags, queue[:count], queues.requests[share.first :])
    share.visits = count


@inlined
def _wake_around(field: Field, flags: Span[U8], tile: int, report: int) -> bool:
    """Wake the neighbours that see what is reported, adding any missing. False if out of room."""
    record = field.tiles[tile]
    for direction in range(8):
        if report & SEEN_FROM[direction]:
            other = record.neighbours[direction]
            other = other or tile_at(
                field, record.x + DX[direction], record.y + DY[direction], tile
            )
            if not other:
                return False
            flags[other] = 1
    return True


@compiled
def _wake_all(field: Field, occupancy: int) -> bool:
    """Wake every tile that has or sees cells in either buffer, for this round and the next."""
    current, tile = field.control[0].current, next_used(field, 0)
    now = field.awake[flags_start(field, current, 0) :]
    following = field.awake[flags_start(field, 1 - current, 0) :]
    while tile:
        report = contents(field, occupancy, 0, tile) | contents(field, occupancy, 1, tile)
        following[tile] |= report != 0
        if not _wake_around(field, following, tile, report):
            return False
        tile = next_used(field, tile)
    for tile in range(len(field.tiles)):
        now[tile] |= following[tile]
    return True


@compiled
def _balance(field: Field, queues: WorkQueues, count: int) -> None:
    """Cut the tiles into shares of equal work, going by the last round's queues."""
    shares, cuts, total = queues.shares, scratch(_MAX_CUTS), 0
    for old in range(field.control[0].writers):
        total += shares[old].visits
    cuts[0], cuts[count] = 0, len(field.tiles)
    old = before = 0
    for number in range(1, count):
        place = total * number // count
        while total and place >= before + shares[old].visits:
            before += shares[old].visits
            old += 1
        tile = queues.queue[shares[old].first + place - before] >> REPORT_BITS
        cuts[number] = (tile if total else len(field.tiles) * number // count) & ~7
    for number in range(count):
        shares[number].first, shares[number].stop = cuts[number], cuts[number + 1]


@compiled
def _try_share(field: Field, queues: WorkQueues, routines: Routines, number: int) -> bool:
    signals = queues.signals[number * SIGNALS :]
    if atomic_load(signals, OPEN) <= 0 or atomic_add(signals, OPEN, -1) != 1:
        return False
    _do_share(field, queues, routines, number)
    atomic_store(signals, DONE, 1)
    return True


@compiled
def _round(field: Field, queues: WorkQueues, routines: Routines, count: int) -> int:
    """Do one round in `count` shares, and return the visits made."""
    for number in range(1, count):
        queues.signals[number * SIGNALS + DONE] = 0
        atomic_store(queues.signals, number * SIGNALS + OPEN, 1)
    _do_share(field, queues, routines, 0)
    visits = queues.shares[0].visits
    for number in range(1, count):
        _try_share(field, queues, routines, number)
    for number in range(1, count):
        spins = 0
        while not atomic_load(queues.signals, number * SIGNALS + DONE):
            spins = wait(queues.waiting, spins)
        visits += queues.shares[number].visits
    control = field.control[0]
    control.current ^= 1
    control.phase ^= control.generations & 1
    control.writers = count
    control.rounds_done += 1
    control.visits_done += visits + 1 + len(field.tiles) // _FLAGS_A_VISIT
    return visits


@inlined
def _record(field: Field, queues: WorkQueues, shares: int, counts: Span[I64]) -> None:
    """Give the populations of the round that has just been done."""
    control = field.control[0]
    totals = control.totals[BORDER * control.current :]
    for number in range(shares):
        for generation in range(BORDER):
            totals[generation] += queues.shares[number].gains[generation]
    for generation in range(control.generations):
        counts[(control.rounds_done - 1) * control.generations + generation] = totals[generation]


@compiled
def _lead(
    field: Field,
    queues: WorkQueues,
    routines: Routines,
    threads: int,
    rounds: int,
    max_visits: int,
    counts: Span[I64],
) -> int:
    control, visits = field.control[0], 0
    while control.rounds_done < rounds and control.visits_done < max_visits:
        if routines.join_edges:
            control.must_wake_all = True
            if call(routines.join_edges, routines.join_arguments) == NEEDS_ROOM:
                return NEEDS_ROOM
        if control.must_wake_all:
            control.must_wake_all = False
            if not _wake_all(field, routines.occupancy):
                return NEEDS_ROOM
        is_tight = 4 * control.used > 3 * len(field.tiles)
        if control.added > control.used // (8 if is_tight else 2) + 8:
            free_empty_tiles(field, routines.occupancy)
        if 8 * control.used > 7 * len(field.tiles):
            return NEEDS_ROOM
        if control.rounds_done < 2 or control.rounds_done % _ROUNDS_BETWEEN_BALANCING == 0:
            if control.rounds_done > 2 and threads > 1 and visits < threads * control.min_share:
                return FINISHED  # Fewer threads would be faster now.
            _balance(field, queues, threads)
        visits = _round(field, queues, routines, threads)
        if control.is_tallying:
            _record(field, queues, threads, counts)
        elif not visits and not routines.join_edges:
            # All asleep: the two buffers alternate for ever.
            control.rounds_done += (rounds - control.rounds_done) & ~1
        flags = field.awake[flags_start(field, control.current, 0) :]
        for number in range(threads):
            share = queues.shares[number]
            for place in range(share.requests):
                expect_tiles_near(field, queues.requests[share.first + place] >> REPORT_BITS)
            for place in range(share.requests):
                request = queues.requests[share.first + place]
                if not _wake_around(field, flags, request >> REPORT_BITS, request & _REPORT):
                    return NEEDS_ROOM
    return FINISHED


@kernel
def work(
    field: Field,
    queues: WorkQueues,
    routines: Routines,
    thread: int,
    threads: int,
    rounds: int,
    max_visits: int,
    counts: Span[I64],
) -> int:
    """Thread 0 leads until the rounds or the visits are used up; the others help until told."""
    if thread == 0:
        return _lead(field, queues, routines, threads, rounds, max_visits, counts)
    spins = 0
    while atomic_load(queues.signals, OPEN):
        spins = 0 if _try_share(field, queues, routines, thread) else wait(queues.waiting, spins)
    return FINISHED
