"""The objects in ash, separated as Catagolue separates them.

An object is a smallest part that evolves alone as it did in the whole. Cells that ever touch form
an island. An island can need another only at a *crowded site*: an empty cell that stays empty,
though some of its neighbours alone would give birth there. A site is a row of ten numbers: the
labels of the islands in its 3×3 neighbourhood, and which of the rule's tables applies.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifeplane.analysis.apgcodes import canonical_code
from lifeplane.analysis.ash import Ash, as_ash
from lifeplane.errors import InputError
from lifeplane.jit import I32, I64, U8, Span, compiled, inlined, kernel
from lifeplane.periodic.cycles import Snapshot
from lifeplane.periodic.groups import NO_LABEL, Labels, islands, merge, merge_pairs, root, split
from lifeplane.periodic.orbits import (
    MAX_EXTENT,
    ROW,
    SQUARE_BITS,
    TABLE_SIZE,
    Integers,
    Orbit,
    find_orbit,
    from_shape,
    has_points,
    look_up,
    pack,
    point_at,
    shapes,
)
from lifeplane.rules import Rule
from lifeplane.rules.topology import PLANE
from lifeplane.runtime.context import Context
from lifeplane.storage import Blocks

Tables = NDArray[np.uint8]

_PLACES, SITE = 9, 10
_CENTRE = 16
_MAX_COLOURS = 4  # As on a map, this is enough for any still life.
_MAX_TRIES = 20_000


def separate_points(
    xy: ArrayLike,
    rule: Rule,
    max_period: int = 4096,
    generation: int = 0,
    context: Context | None = None,
) -> list[str] | None:
    """The sorted apgcodes of the objects in settled ash; None if the cells are anything else.

    `xy` is an (n, 2) array of distinct cells in any order.
    """
    if rule.states > 2:
        raise InputError(f"apgcodes are for rules with two states, and {rule} has {rule.states}")
    rule = rule if rule.topology.is_plane else rule.with_topology(PLANE)
    cells, context = np.asarray(xy, np.int64).reshape(-1, 2), context or Context()
    if not len(cells):
        return []
    if not has_points(rule):
        return None
    ash = ash_of_points(cells, rule, max_period, context, generation)
    return sorted(Counter(count_objects(ash, context)).elements()) if ash else None


def ash_of_points(
    xy: Integers, rule: Rule, max_period: int, context: Context, generation: int = 0
) -> Ash | None:
    """The ash that some cells on the plane are already, if they are."""
    xy = xy - xy.min(axis=0)
    if xy.max() < MAX_EXTENT and (
        orbit := find_orbit(np.sort(pack(xy)), rule, generation, max_period, context)
    ):
        return Ash.of(orbit, (0, 0))
    return as_ash(Snapshot(Blocks.from_coordinates(xy), rule, generation), max_period, context)


def count_objects(ash: Ash, context: Context) -> dict[str, int]:
    """By apgcode."""
    objects: dict[str, int] = defaultdict(int)
    for orbit, places in ash.orbits:
        labels = _object_labels(orbit, context)
        if not np.count_nonzero(labels):
            objects[canonical_code(orbit, context)] += len(places)
            continue
        phase = orbit.history.phase(0)
        for shape, copies in shapes(phase, labels[: len(phase)]).items():
            part = find_orbit(from_shape(shape), ash.rule, orbit.generation, orbit.period, context)
            assert part is not None, "a part that evolves as it did in the whole shares its period"
            objects[canonical_code(part, context)] += len(copies) * len(places)
    return objects


def placed_objects(
    ash: Ash, generation: int, states: NDArray[np.uint8], context: Context
) -> list[Blocks]:
    """The cells of each object at a generation, in the reading order of their first cells.

    `states` are those of all the cells, in reading order.
    """
    pieces, labels, used = [], [], 0
    for orbit, places in ash.orbits:
        steps, starts = generation - ash.generation, orbit.history.starts
        step = steps % orbit.period
        own = _object_labels(orbit, context)[starts[step] : starts[step + 1]]
        pieces.append((places[:, None] + orbit.after(steps)).reshape(-1, 2))
        labels.append((used + starts[1] * np.arange(len(places))[:, None] + own).ravel())
        used += starts[1] * len(places)
    xy = np.concatenate(pieces)
    order = np.lexsort(xy.T)
    _, firsts, which = np.unique(
        np.concatenate(labels)[order], return_index=True, return_inverse=True
    )
    return split(xy[order], states, firsts[which], ash.origin)


def _object_labels(orbit: Orbit, context: Context) -> Labels:
    """For each point of the orbit's history, the index of its object's first point."""
    reach = orbit.rule.reach
    labels = islands(orbit, touch=2 * reach if reach > 1 else 1)
    if reach > 1 or not np.count_nonzero(labels):
        return labels
    owners = np.arange(orbit.history.starts.item(1), dtype=np.int32)
    _separate(_crowded_sites(orbit, labels, context), orbit.rule.tables, owners, context)
    return owners.take(labels)


def _crowded_sites(orbit: Orbit, labels: Labels, context: Context) -> Labels:
    """Those at which an island needs another, or at which three meet."""
    history, in_turn, crowded = orbit.history, orbit.rule.tables, crowded_tables(orbit.rule)
    found = set()
    for step in range(orbit.period):
        phase, turn = history.phase(step), (orbit.generation + step) % len(in_turn)
        centres = look_up(phase, crowded, turn, 1).phase(1)
        sites = np.empty((len(centres), SITE), np.int32)
        count = _list_sites(
            phase, labels[history.starts.item(step) :], centres, in_turn, turn, sites
        )
        found.add(sites[:count].tobytes())
        context.poll()
    return np.frombuffer(b"".join(found), np.int32).reshape(-1, SITE)


@lru_cache(maxsize=64)
def crowded_tables(rule: Rule) -> Tables:
    in_turn = rule.tables
    neighbourhoods = np.arange(in_turn.shape[1])
    some_part_gives_birth = in_turn.copy()
    for bit in SQUARE_BITS:
        some_part_gives_birth |= some_part_gives_birth[:, neighbourhoods & ~bit]
    empty = (neighbourhoods & _CENTRE == 0) & (in_turn == 0)
    return np.ascontiguousarray(some_part_gives_birth & empty, np.uint8)


def _separate(sites: Labels, in_turn: Tables, owners: Labels, context: Context) -> None:
    """Give each island at these sites an owner: the first of those that it must stay with."""
    if not _bind_pairs(sites, in_turn, owners):
        return
    for cluster in _clusters(sites, len(owners)):
        context.poll()
        labels = cluster[:, :_PLACES]
        members = np.unique(labels[labels != NO_LABEL])
        shares = [_shares(site, in_turn, owners) for site in cluster.tolist()]
        if not any(table[bits] for table, by_owner in shares for bits in by_owner.values()):
            continue
        if (colours := _colouring(shares)) is None:
            owners[members] = members[0]
            continue
        colour_of = np.array([colours[owner] for owner in owners[members].tolist()])
        for colour in np.unique(colour_of):
            among = cluster.copy()
            among[:, :_PLACES][~np.isin(labels, members[colour_of == colour])] = NO_LABEL
            _separate(among, in_turn, owners, context)


def _clusters(sites: Labels, size: int) -> list[Labels]:
    """The distinct sites that have any island, in sets that share none."""
    sites = np.unique(sites[sites[:, :_PLACES].max(axis=1) != NO_LABEL], axis=0)
    labels, parents = sites[:, :_PLACES], np.arange(size, dtype=np.int32)
    last = labels.max(axis=1)
    others = np.where(labels == NO_LABEL, last[:, None], labels)
    merge_pairs(parents, last.repeat(_PLACES), np.ascontiguousarray(others))
    order = np.argsort(parents[last])
    return np.split(sites[order], np.flatnonzero(np.diff(parents[last][order])) + 1)


def _shares(site: list[int], in_turn: Tables, owners: Labels) -> tuple[bytes, dict[int, int]]:
    """A site's table, and the bits of its neighbourhood that each owner contributes."""
    bits: dict[int, int] = defaultdict(int)
    for place, island in enumerate(site[:_PLACES]):
        if island != NO_LABEL:
            bits[owners.item(island)] |= 256 >> place
    return in_turn[site[_PLACES]].tobytes(), bits


def _colouring(shares: list[tuple[bytes, dict[int, int]]]) -> dict[int, int] | None:
    """Give the owners at least two colours, and as few as can be, so that no colour gives birth."""
    order = sorted({owner for _, by_owner in shares for owner in by_owner})
    decided_by = defaultdict(list)
    for table, by_owner in shares:
        decided_by[max(by_owner)].append((table, by_owner))

    def gives_birth(table: bytes, by_owner: dict[int, int]) -> bool:
        by_colour = [0] * _MAX_COLOURS
        for owner, bits in by_owner.items():
            by_colour[colours[owner]] |= bits
        return any(table[bits] for bits in by_colour)

    for most in range(2, _MAX_COLOURS + 1):
        colours, depth = dict.fromkeys(order, -1), 0
        used = [0] * (len(order) + 1)  # How many colours the owners before each depth have taken.
        for _ in range(_MAX_TRIES):
            current = order[depth]
            colours[current] += 1
            if colours[current] > min(used[depth], most - 1):
                colours[current] = -1
                depth -= 1
                if depth < 0:
                    break
            elif not any(gives_birth(*site) for site in decided_by[current]):
                used[depth + 1] = max(used[depth], colours[current] + 1)
                if depth + 1 < len(order):
                    depth += 1
                elif used[-1] > 1:
                    return colours
    return None


@compiled
def list_sites(
    points: Span[I64],
    labels: Span[I32],
    centres: Span[I64],
    in_turn: Span[U8],
    turn: int,
    sites: Span[I32],
) -> int:
    """Fill in a site for each sorted centre, and keep those that matter. Returns how many."""
    for index in range(len(sites)):
        sites[index] = turn if index % SITE == _PLACES else NO_LABEL
    for row in range(3):
        first = 0
        for index in range(len(centres)):
            left = centres[index] + (row - 1) * ROW - 1
            while point_at(points, first) < left:
                first += 1
            near = first
            while point_at(points, near) < left + 3:
                sites[SITE * index + 3 * row + points[near] - left] = labels[near]
                near += 1
    kept = 0
    for index in range(len(centres)):
        for place in range(SITE):
            sites[SITE * kept + place] = sites[SITE * index + place]
        count, births = _meeting(sites[SITE * kept :], in_turn, labels[:0])
        kept += births or count > 2
    return kept


@compiled
def bind_pairs(sites: Span[I32], in_turn: Span[U8], owners: Span[I32]) -> int:
    """Start each island alone, and merge wherever only two meet and one needs the other.

    Returns whether some owner would still give birth, where three or more meet.
    """
    for index in range(len(sites)):
        if index % SITE != _PLACES and sites[index] != NO_LABEL:
            owners[sites[index]] = sites[index]
    has_merged, needs_colouring = True, False
    while has_merged:
        has_merged = needs_colouring = False
        for start in range(0, len(sites), SITE):
            count, births = _meeting(sites[start:], in_turn, owners)
            needs_colouring = needs_colouring or (births > 0 and count > 2)
            if births and count == 2:
                has_merged, other = True, NO_LABEL
                for place in range(start, start + _PLACES):
                    if sites[place] != NO_LABEL:
                        other = sites[place] if other == NO_LABEL else other
                        merge(owners, other, sites[place])
    for index in range(len(sites)):
        if index % SITE != _PLACES and sites[index] != NO_LABEL:
            owners[sites[index]] = root(owners, sites[index])
    return needs_colouring


_list_sites, _bind_pairs = kernel(list_sites), kernel(bind_pairs)


@inlined
def _meeting(site: Span[I32], in_turn: Span[U8], owners: Span[I32]) -> tuple[int, int]:
    """How many owners meet at a site, and whether one alone would give birth there.

    With no `owners`, each island is its own.
    """
    count = births = seen = 0
    for place in range(_PLACES):
        if site[place] != NO_LABEL and not seen & (256 >> place):
            owner, bits = _owner(owners, site[place]), 0
            for other in range(place, _PLACES):
                if site[other] != NO_LABEL and _owner(owners, site[other]) == owner:
                    bits |= 256 >> other
            count, seen = count + 1, seen | bits
            births |= in_turn[site[_PLACES] * TABLE_SIZE + bits]
    return count, births


@inlined
def _owner(owners: Span[I32], island: int) -> int:
    return root(owners, island) if len(owners) else island
