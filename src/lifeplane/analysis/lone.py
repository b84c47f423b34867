"""The period and apgcode of a small, lone object, in one call to compiled code.

It takes the same steps as `find_orbit`, `count_objects` and `canonical_code`, with their kernels.
For a block or a glider, the Python between those would be most of the time.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from functools import lru_cache
from typing import Annotated, Any

import numpy as np

from lifeplane.analysis.apgcodes import (
    CATAGOLUE,
    encode_best,
    orientations,
    prefix,
    spelt,
)
from lifeplane.analysis.ash import leaves_ash
from lifeplane.analysis.objects import SITE, bind_pairs, crowded_tables, list_sites
from lifeplane.jit import I32, I64, U8, U32, Record, Span, compiled, kernel, trailing_zeros
from lifeplane.periodic.cycles import Cycle, Snapshot
from lifeplane.periodic.groups import root, spread_labels
from lifeplane.periodic.orbits import ROW, TABLE_SIZE, is_copy, run_generations, step, x_and_y
from lifeplane.rules import Rule
from lifeplane.storage import SIDE, Blocks

# In all phases together. A pattern that turns out not to be periodic loses the time that they take.
_MAX_POINTS = 1536
_MAX_PERIOD = 64
_MAX_SITES = 512
_MAX_BLOCKS_APART = 8
_TEXT_ROOM = 256  # For a code, and for a side of its box.
_MAX_AREA = CATAGOLUE.area


class _Room(Record):
    points: Annotated[Span[I64], _MAX_POINTS]
    starts: Annotated[Span[I64], _MAX_PERIOD + 2]
    centres: Annotated[Span[I64], _MAX_SITES]
    labels: Annotated[Span[I32], _MAX_POINTS]
    owners: Annotated[Span[I32], _MAX_POINTS]
    sites: Annotated[Span[I32], _MAX_SITES * SITE]
    links: Annotated[Span[I32], 2 * _TEXT_ROOM]


_ROOM = _Room.dtype()
_FOUND = struct.Struct("3q")  # dx, dy, and the length of the code or else 0


def quick_repeat(
    start: Snapshot, generations: int, max_population: int
) -> tuple[Cycle, str | None] | None:
    """The cycle of a small pattern that soon repeats, and its apgcode if it is one object."""
    cells, rule, generation = start
    if not isinstance(cells, Blocks) or cells.planes > 1 or not (examine := _examiner(rule)):
        return None
    found, text = bytearray(_FOUND.size), bytearray(3 * _TEXT_ROOM)
    period = examine(
        cells.keys,
        cells.bits,
        generation % rule.period,
        min(generations, _MAX_PERIOD),
        min(max_population, _MAX_POINTS),
        np.empty(1, _ROOM),
        found,
        text,
    )
    if not period:
        return None
    dx, dy, length = _FOUND.unpack(found)
    kind = prefix(period, bool(dx or dy), cells.population)
    return Cycle(period, (dx, dy)), f"x{kind}_{spelt(text[:length])}" if length else None


@lru_cache(maxsize=64)
def _examiner(rule: Rule) -> Callable[..., int] | None:
    if rule.reach > 1 or not leaves_ash(rule):
        return None
    tables: tuple[Any, ...] = rule.tables, crowded_tables(rule), orientations(rule)
    return _examine.bind(*tables)


@kernel
def _examine(
    tables: Span[U8],
    crowded: Span[U8],
    turns: Span[I64],
    keys: Span[I64],
    rows: Span[U32],
    turn: int,
    max_period: int,
    max_points: int,
    rooms: Span[_Room],
    found: Span[I64],
    text: Span[U8],
) -> int:
    """Returns the period, or 0."""
    room, rule_period = rooms[0], len(tables) // TABLE_SIZE
    points, starts = room.points[:max_points], room.starts[: max_period + 2]
    population = _list_points(keys, rows, points)
    if not population:
        return 0
    starts[0], starts[1] = 0, population
    first = points[:population]
    period = run_generations(points, starts, tables, turn, first)
    last = points[starts[period] : starts[period + 1]]
    if period % rule_period or not is_copy(last, first):
        return 0
    found[0], found[1] = x_and_y(last[0] - first[0])
    if period and population < _TEXT_ROOM and _is_one_object(room, period, tables, crowded, turn):
        length = encode_best(
            points,
            starts,
            turn,
            period,
            rule_period,
            turns,
            _MAX_AREA,
            room.links,
            text,
            _TEXT_ROOM,
        )
        found[2] = length if 0 < length < _TEXT_ROOM else 0
    return period


@compiled
def _list_points(keys: Span[I64], rows: Span[U32], points: Span[I64]) -> int:
    """Returns how many cells some blocks have, or 0 if they are too many or too far apart."""
    blocks, first, count = len(keys) // 2, 0, 0
    while first < blocks:
        stop = first
        while stop < blocks and keys[2 * stop + 1] == keys[2 * first + 1]:
            apart = max(abs(keys[2 * stop] - keys[0]), keys[2 * stop + 1] - keys[1])
            if apart > _MAX_BLOCKS_APART:
                return 0
            stop += 1
        for row in range(SIDE):
            y = SIDE * (keys[2 * first + 1] - keys[1]) + row
            for block in range(first, stop):
                cells, left = rows[SIDE * block + row], SIDE * (keys[2 * block] - keys[0])
                while cells:
                    if count == len(points):
                        return 0
                    points[count] = y * ROW + left + trailing_zeros(cells)
                    cells &= cells - 1
                    count += 1
        first = stop
    return count


@compiled
def _is_one_object(
    room: _Room, period: int, tables: Span[U8], crowded: Span[U8], turn: int
) -> bool:
    """Whether the islands are all bound together by pairs, of which one needs the other."""
    starts = room.starts[: period + 2]
    points, labels = room.points[: starts[period + 1]], room.labels[: starts[period + 1]]
    owners = room.owners[: starts[1]]
    spread_labels(points, starts, labels, owners, 1, 1, True)
    if _have_one_root(owners):
        return True
    sites = 0
    for phase in range(period):
        now, table = points[starts[phase] : starts[phase + 1]], turn + phase
        table %= len(tables) // TABLE_SIZE
        count = step(now, crowded[table * TABLE_SIZE :], room.centres[sites:])
        if count < 0:
            return False
        centres, listed = room.centres[sites : sites + count], room.sites[sites * SITE :]
        sites += list_sites(
            now, labels[starts[phase] :], centres, tables, table, listed[: count * SITE]
        )
    bind_pairs(room.sites[: sites * SITE], tables, owners)
    return _have_one_root(owners)


@compiled
def _have_one_root(parents: Span[I32]) -> bool:
    roots = 0
    for index in range(len(parents)):
        roots += root(parents, index) == index
    return roots == 1
