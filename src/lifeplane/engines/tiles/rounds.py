"""Rounds of visits, on one thread or several.

The leader opens a share of each round for every helper. Whoever claims a share does it, and the
leader claims those still open when its own is done, so a helper that the system has paused holds
nobody up. Between rounds the leader alone adds and frees tiles.
"""

from typing import NamedTuple

from lifeplane.engines.tiles.directory import contents, free_empty_tiles, next_used, tile_at
from lifeplane.engines.tiles.layout import (
    DX,
    DY,
    FINISHED,
    GROUP,
    NEEDS_ROOM,
    SEEN_FROM,
    Field,
    Share,
    cells_start,
    flags_start,
)
from lifeplane.jit import (
    I64,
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
    popcount,
    shift_right,
    trailing_zeros,
    wrapping_multiply,
)

# Each share has a cache line of signals. The leader's `OPEN` tells helpers that it is still there.
SIGNALS = 8
OPEN, DONE = range(2)

VISITS_FOR_A_THREAD = 48
_ROUNDS_BETWEEN_BALANCING = 16
_SPINS_BEFORE_YIELDING = 2000


class Crew(NamedTuple):
    shares: Span[Share]
    signals: Span[I64]
    requests: Span[I64]  # A tile's number, above its report; each share writes at its own tiles.
    loads: Span[I64]  # Each group's visits in the last round.
    flag_words: Span[U64]  # `field.awake`, eight at a time.
    give_way: int


class Routines(NamedTuple):
    visit: int
    survey: int
    context: int
    join_edges: int  # A kernel, or 0 away from any edge.
    join_arguments: int


@inlined
def _take_flags(field: Field, crew: Crew, group: int) -> int:
    """A bit for each tile of the group that is awake. Their flags are cleared."""
    control, awake = field.control[0], 0
    for share in range(control.writers):
        words = crew.flag_words[(flags_start(field, control.current, share) + group * GROUP) >> 3 :]
        merged = 0
        for word in range(8):
            merged |= words[word]
        if merged:
            for word in range(8):
                # The product gathers the low bits of eight bytes in its top byte.
                awake |= (
                    shift_right(wrapping_multiply(words[word], 0x0102040810204080), 56) << 8 * word
                )
                words[word] = 0
    return awake


@compiled
def _do_share(field: Field, crew: Crew, routines: Routines, number: int) -> None:
    control, share = field.control[0], crew.shares[number]
    source = address_of(field.cells, cells_start(field, control.current, 0))
    target = address_of(field.cells, cells_start(field, 1 - control.current, 0))
    flags = field.awake[flags_start(field, 1 - control.current, number) :]
    requests = crew.requests[share.first_group * GROUP :]
    schedule = 2 * control.generations + control.phase
    visits = requested = 0
    for group in range(share.first_group, share.stop_group):
        awake = _take_flags(field, crew, group)
        crew.loads[group] = popcount(awake)
        visits += popcount(awake)
        while awake:
            tile = group * GROUP + trailing_zeros(awake)
            awake &= awake - 1
            neighbours = field.tiles[tile].neighbours
            links = address_of(neighbours, 0)
            changes = call(routines.visit, source, target, tile, links, schedule, routines.context)
            if changes:
                flags[tile] = 1
                # No branches: which sides changed can't be predicted. Tile 0 takes the misses.
                for direction in range(8):
                    seen = -((changes & SEEN_FROM[direction]) != 0)
                    flags[neighbours[direction] & seen | tile & ~seen] = 1
            if flags[0]:
                flags[0] = 0
                requests[requested] = tile << 24 | changes
                requested += 1
    share.visits, share.requests = visits, requested


@compiled
def _wake_around(field: Field, tile: int, report: int) -> bool:
    """Wake the neighbours that see what is reported, adding any missing. False if out of room."""
    flags = field.awake[flags_start(field, field.control[0].current, 0) :]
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
def _wake_all(field: Field, survey: int) -> bool:
    """Wake every tile with cells in either buffer, and all that see cells in the current one."""
    current, tile = field.control[0].current, next_used(field, 0)
    while tile:
        report = contents(field, survey, current, tile)
        if report or contents(field, survey, 1 - current, tile):
            field.awake[flags_start(field, current, 0) + tile] = 1
        if not _wake_around(field, tile, report):
            return False
        tile = next_used(field, tile)
    return True


@compiled
def _balance(crew: Crew, count: int) -> None:
    """Cut the groups into shares of equal work, going by the last round."""
    total = 0
    for group in range(len(crew.loads)):
        total += crew.loads[group]
    group = so_far = 0
    for number in range(count):
        crew.shares[number].first_group = group
        while group < len(crew.loads) and (
            (2 * so_far + crew.loads[group]) * count <= 2 * total * (number + 1)
        ):
            so_far += crew.loads[group]
            group += 1
        crew.shares[number].stop_group = group


@compiled
def _try_share(field: Field, crew: Crew, routines: Routines, number: int) -> bool:
    signals = crew.signals[number * SIGNALS :]
    if atomic_load(signals, OPEN) <= 0 or atomic_add(signals, OPEN, -1) != 1:
        return False
    _do_share(field, crew, routines, number)
    atomic_store(signals, DONE, 1)
    return True


@inlined
def _wait(crew: Crew, spins: int) -> int:
    if spins >= _SPINS_BEFORE_YIELDING:
        call(crew.give_way)
    return spins + 1


@compiled
def _round(field: Field, crew: Crew, routines: Routines, count: int) -> int:
    """Do one round in `count` shares, and return the visits made."""
    for number in range(1, count):
        crew.signals[number * SIGNALS + DONE] = 0
        atomic_store(crew.signals, number * SIGNALS + OPEN, 1)
    _do_share(field, crew, routines, 0)
    visits = crew.shares[0].visits
    for number in range(1, count):
        _try_share(field, crew, routines, number)
    for number in range(1, count):
        spins = 0
        while not atomic_load(crew.signals, number * SIGNALS + DONE):
            spins = _wait(crew, spins)
        visits += crew.shares[number].visits
    control = field.control[0]
    control.current ^= 1
    control.phase ^= control.generations & 1
    control.writers = count
    control.rounds_done += 1
    control.visits_done += visits + 1 + len(crew.loads) // 32
    return visits


@compiled
def _lead(
    field: Field, crew: Crew, routines: Routines, threads: int, rounds: int, most_visits: int
) -> int:
    control = field.control[0]
    while control.rounds_done < rounds and control.visits_done < most_visits:
        if routines.join_edges:
            control.restless_rounds = 2
            if call(routines.join_edges, routines.join_arguments) == NEEDS_ROOM:
                return NEEDS_ROOM
        if control.restless_rounds:
            control.restless_rounds -= 1
            if not _wake_all(field, routines.survey):
                return NEEDS_ROOM
        if control.added > control.used // 4 + 8:
            free_empty_tiles(field, routines.survey)
        if 8 * control.used > 7 * len(field.tiles):
            return NEEDS_ROOM
        if control.rounds_done < 2 or control.rounds_done % _ROUNDS_BETWEEN_BALANCING == 0:
            _balance(crew, threads)
        if not _round(field, crew, routines, threads) and not routines.join_edges:
            # All asleep: the two buffers alternate for ever.
            control.rounds_done += (rounds - control.rounds_done) & ~1
        for number in range(threads):
            share = crew.shares[number]
            for place in range(share.requests):
                request = crew.requests[share.first_group * GROUP + place]
                if not _wake_around(field, request >> 24, request & 0xFFFFFF):
                    return NEEDS_ROOM
    return FINISHED


@kernel
def work(
    field: Field,
    crew: Crew,
    routines: Routines,
    thread: int,
    threads: int,
    rounds: int,
    most_visits: int,
) -> int:
    """Thread 0 leads until the rounds or the visits are used up; the others help until then."""
    if thread == 0:
        status = _lead(field, crew, routines, threads, rounds, most_visits)
        atomic_store(crew.signals, OPEN, 0)
        return status
    spins = 0
    while atomic_load(crew.signals, OPEN):
        spins = 0 if _try_share(field, crew, routines, thread) else _wait(crew, spins)
    return FINISHED
