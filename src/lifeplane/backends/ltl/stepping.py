"""The kernel that takes Larger than Life from one sheet of patches to the next."""

from typing import NamedTuple

import numpy as np

from lifeplane.backends.ltl.counts import HEADROOM, OVERHANG, WORDS_FOR_A_STROKE, Counting
from lifeplane.backends.ltl.layout import (
    NO_LINK,
    PLANNED,
    SLACK,
    UNPLANNED,
    Link,
    Patch,
    Sheet,
    Tiling,
    plan,
    whole_vectors,
)
from lifeplane.jit import (
    I64,
    U8,
    U16,
    Span,
    address_of,
    aligned_zeros,
    atomic_add,
    call,
    compiled,
    inlined,
    kernel,
)

# Work is counted in cells, times the ends of the rule's strokes and runs, and a few more.
WORK_IN_A_CALL = 2**30
_OTHER_WORK, _CELLS_FOR_A_PATCH = 16, 512


class Sheets(NamedTuple):
    """Even generations lie on the first sheet."""

    even: Sheet
    odd: Sheet
    begun: Span[I64]  # How many of the planned patches the threads have taken.


class Workspace(NamedTuple):
    """One thread's room for stepping a patch."""

    window: Span[U8]
    sums: Span[U16]
    strokes: Span[I64]
    used_columns: Span[U8]  # All 0 between patches, if they shrink.
    used_rows: Span[U8]


def new_workspace(tiling: Tiling, counting: Counting) -> Workspace:
    radius, columns, rows = counting.radius, 2**tiling.chunk_width_log, 2**tiling.chunk_height_log
    columns, rows = min(tiling.width or columns, columns), min(tiling.height or rows, rows)
    stride = columns + 4 * radius + 2 * (OVERHANG + counting.lanes)
    height = rows + 2 * radius + 1
    return Workspace(
        aligned_zeros(height * stride + SLACK, np.uint8),
        aligned_zeros(counting.directions * (height + HEADROOM) * stride + 2 * SLACK, np.uint16),
        np.zeros(WORDS_FOR_A_STROKE * len(counting.strokes), np.int64),
        np.zeros(stride, np.uint8),
        np.zeros(rows, np.uint8),
    )


@compiled
def work_for(counting: Counting, patches: int, cells: int) -> int:
    each = 2 * len(counting.strokes) + len(counting.runs) + _OTHER_WORK
    return (cells + _CELLS_FOR_A_PATCH * (patches + 1)) * each


@kernel
def advance(
    tiling: Tiling,
    counting: Counting,
    sheets: Sheets,
    space: Workspace,
    parity: int,
    most: int,
    worth_sharing: int,
    counts: Span[I64],
) -> int:
    """Do up to `most` generations, and say how many. Any `counts` get their populations.

    It stops after planning one that needs more room, or whose work is worth sharing. With a `most`
    of 0, it joins other threads in stepping the patches that are planned.
    """
    old, new = (sheets.odd, sheets.even) if parity else (sheets.even, sheets.odd)
    done, spent = 0, 0
    while not done or (done < most and spent < WORK_IN_A_CALL):
        usage = new.usage[0]
        if most:
            usage.status, sheets.begun[0] = (
                plan(tiling, counting.radius, counting.lanes, old, new),
                0,
            )
            work = work_for(counting, usage.patches, usage.area)
            if usage.status != PLANNED or work >= worth_sharing:
                return done
            spent += work
        number = atomic_add(sheets.begun, 0, 1)
        while number < usage.patches:
            _step_patch(counting, space, old, new, new.patches[number], (parity + done) & 1)
            number = atomic_add(sheets.begun, 0, 1)
        if len(counts):
            population = 0
            for place in range(usage.cells):
                population += new.cells[place] != 0
            counts[done] = population
        old, new = new, old
        done += 1
    new.usage[0].status = UNPLANNED
    return done


@inlined
def _step_patch(
    counting: Counting, space: Workspace, old: Sheet, new: Sheet, patch: Patch, parity: int
) -> None:
    """Its window has a range all round, and further left the columns where counting starts."""
    radius, columns, rows = counting.radius, patch.right - patch.left, patch.bottom - patch.top
    early = whole_vectors(min(patch.left - patch.first_reached, 2 * radius), counting.lanes)
    stride = whole_vectors(early + columns + 2 * (radius + OVERHANG), counting.lanes)
    window = space.window[0 : (rows + 2 * radius + 1) * stride]
    for index in range(len(window)):
        window[index] = 0
    number = patch.last_link
    while number != NO_LINK:
        _copy_linked(
            counting, old, new.links[number], patch, window[stride + early + OVERHANG :], stride
        )
        number = new.links[number].earlier

    apart = len(window) + HEADROOM * stride
    sums = space.sums[SLACK : SLACK + counting.directions * apart][HEADROOM * stride :]
    call(counting.add_up, address_of(window, 0), len(window), stride, address_of(sums, 0), apart)
    for index in range(len(counting.strokes)):
        stroke, words = counting.strokes[index], space.strokes[WORDS_FOR_A_STROKE * index :]
        words[0] = 2 * (stroke.direction * apart + stroke.last_y * stride + stroke.last_x)
        words[1] = 2 * (stroke.direction * apart + stroke.before_y * stride + stroke.before_x)
        words[2] = stroke.weight

    first = (radius + 1) * stride + early + OVERHANG + radius
    call(
        counting.step_window,
        counting.states,
        address_of(counting.runs, counting.run_starts[2 * parity]),
        address_of(counting.runs, counting.run_starts[2 * parity + 1]),
        address_of(counting.runs, counting.run_starts[2 * parity + 2]),
        address_of(space.strokes, 0),
        address_of(space.strokes, WORDS_FOR_A_STROKE * counting.upright_strokes),
        address_of(space.strokes, len(space.strokes)),
        address_of(window, first),
        address_of(sums, first),
        stride,
        (patch.left + patch.top) & 1,
        early,
        columns,
        rows,
        address_of(new.cells[patch.start : patch.start + rows * patch.stride], 0),
        address_of(space.used_columns[0 : patch.stride], 0),
        address_of(space.used_rows[0:rows], 0),
    )
    if not counting.fills_empty_space:
        _shrink(patch, space.used_columns[0:columns], space.used_rows[0:rows])


@inlined
def _copy_linked(
    counting: Counting, old: Sheet, link: Link, patch: Patch, window: Span[U8], stride: int
) -> None:
    """Copy the linked cells that are within range of a patch. `window` starts where those do."""
    source, radius = old.patches[link.patch], counting.radius
    x, y = patch.left - radius - link.dx, patch.top - radius - link.dy
    left, right = max(source.left, x), min(source.right, patch.right + radius - link.dx)
    top, bottom = max(source.top, y), min(source.bottom, patch.bottom + radius - link.dy)
    first = source.start + (top - source.top) * source.stride + left - source.left
    reading = address_of(old.cells, first)
    writing = address_of(window, (top - y) * stride + left - x)
    call(counting.overlay, reading, source.stride, writing, stride, right - left, bottom - top)


@inlined
def _shrink(patch: Patch, used_columns: Span[U8], used_rows: Span[U8]) -> None:
    left, right = _without_blank_ends(used_columns)
    top, bottom = _without_blank_ends(used_rows)
    for index in range(left, right):
        used_columns[index] = 0
    patch.start += top * patch.stride + left
    patch.left, patch.right = patch.left + left, patch.left + right
    patch.top, patch.bottom = patch.top + top, patch.top + bottom


@compiled
def _without_blank_ends(used: Span[U8]) -> tuple[int, int]:
    start, stop = 0, len(used)
    while start < stop and not used[start]:
        start += 1
    while start < stop and not used[stop - 1]:
        stop -= 1
    return start, stop
