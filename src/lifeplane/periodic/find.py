"""Find or replace the copies of one pattern in another, in every phase and orientation."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from lifeplane._pickles import pickled_as
from lifeplane.core.geometry import TRANSFORMS, Box
from lifeplane.errors import InputError, LimitError
from lifeplane.periodic.cycles import Snapshot, Timeline, own_cycle
from lifeplane.periodic.fours import Search, Shape, States
from lifeplane.periodic.orbits import Integers, Points, distinct, pack
from lifeplane.rules import Rule
from lifeplane.rules.topology import PLANE
from lifeplane.runtime.context import Context
from lifeplane.storage import Blocks, Cells, Quadtree, combine, placement, simplest
from lifeplane.storage.value import PatternValue

MAX_PERIOD = 96 * 96
MAX_SIDE = 1 << 20
MAX_CELLS = 10_000_000
"""The most cells in the pattern sought and its companion, over all phases and orientations."""


class Match(NamedTuple):
    """The cells of `sought.advance(phase).transform(transform)` lie in `box`, which they fill."""

    box: Box
    transform: str
    phase: int

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("Match", **self._asdict())


class _Variant(NamedTuple):
    """One phase and orientation of the pattern sought, in a frame that is `side` across at most.

    Its companion, which turns with it, is its replacement or the cells that must be clear.
    """

    shape: Shape
    companion: tuple[Points, States]
    side: int
    match: Match  # For a frame at (0, 0).
    look: bytes  # Equal for variants whose own cells are alike.


def find(haystack: PatternValue, needle: PatternValue, clear: Cells | None = None) -> list[Match]:
    """A match for each copy of `needle`, in reading order.

    The cells of `clear` must be dead; by default, all that touch the copy.
    """
    rule, board = haystack.rule, haystack.rule.topology
    if clear is None:
        variants = _variants(haystack, needle, Blocks.empty(), every_phase=True)
        shapes = [variant.shape for variant in variants]
    else:
        if cell := _first_cell(combine(needle.cells, clear, "&")):
            raise InputError(
                f"the cell {cell} is in the pattern sought and also in clear, so it can't be dead; "
                "take the pattern's own cells out of clear"
            )
        variants = _variants(haystack, needle, clear, every_phase=False)
        shapes = list(map(_with_clear, variants))
    if not (variants and haystack.cells.population):
        return []
    side, wraps = max(variant.side for variant in variants), _wraps(rule)
    search = Search(_unrolled(haystack, side), shapes, side, isolated=clear is None)
    # With a lopsided `clear`, a symmetric copy may be found twice. The earlier variant wins.
    matches: dict[tuple[Box, bytes], Match] = {}
    for x, y, index in sorted(search.copies(), key=lambda copy: copy[2]):
        box, transform, phase = variants[index].match
        box = box.moved(x, y)
        if not wraps or board.encloses(Box(box.x, box.y, 1, 1)):
            matches.setdefault((box, variants[index].look), Match(box, transform, phase))
    return sorted(matches.values(), key=lambda match: (match.box.y, match.box.x, match))


def replace(haystack: PatternValue, needle: PatternValue, new: PatternValue) -> Cells:
    """The cells, with `new` in place of each isolated copy of `needle`."""
    cells, rule = haystack.cells, haystack.rule
    if new.cells.highest_state >= rule.states:
        raise InputError(placement.missing_state(new.cells.highest_state, rule, False))
    if new.cells.population and (new.generation - needle.generation) % rule.period:
        raise InputError(
            f"under {rule.spelling}, the pattern sought and its replacement are out of step; "
            "advance one by 1 first"
        )
    variants = _variants(haystack, needle, new.cells, every_phase=True)
    if not (variants and cells.population):
        return cells
    side, shapes = max(each.side for each in variants), [each.shape for each in variants]
    # Where the unrolled torus is cut off there are false copies, which must not reach the board.
    search = Search(_unrolled(haystack, 2 * side), shapes, side, isolated=True)
    old, overlap = _marked(search, [shape[:2] for shape in shapes], rule)
    if cell := _first_cell(overlap):
        raise InputError(
            f"two copies of the pattern sought overlap at {cell}, so they can't both be replaced"
        )
    added, overlap = _marked(search, [variant.companion for variant in variants], rule)
    if added.planes > 1 and (cell := _first_cell(overlap)):
        raise InputError(f"two replacements overlap at {cell}, and their states might differ")
    result = placement.check_on_board(combine(combine(cells, old, "-"), added, "|"), rule)
    return simplest(result, 2 * cells.block_count) if isinstance(cells, Blocks) else result


def _variants(
    haystack: PatternValue, needle: PatternValue, companion: Cells, every_phase: bool
) -> list[_Variant]:
    """The variants that differ, earliest phase and simplest transform first."""
    if not needle.cells.population:
        raise InputError("can't search for an empty pattern")
    board, rule, context = haystack.rule.topology, haystack.rule.with_topology(PLANE), Context()
    # Which way up a triangle is counts from the board's corner.
    starts = [
        Snapshot(cells.translate(-board.left, -board.top), rule, needle.generation)
        for cells in (needle.cells, companion)
    ]
    _checked_frame(starts, 0)
    cycle = own_cycle(starts[0], MAX_PERIOD, context) if every_phase else None
    timelines = [Timeline(start, context) for start in starts]
    variants: dict[tuple[Any, ...], _Variant] = {}
    total = 0
    for phase in range(cycle.period if cycle else 1):
        if (needle.generation + phase - haystack.generation) % rule.period:
            continue
        now = [each.at(needle.generation + phase) for each in timelines] if phase else starts
        frame = _checked_frame(now, total)
        ours, theirs = (snapshot.cells.coordinates(frame.x, frame.y) for snapshot in now)
        odd = (frame.x + frame.y + board.left + board.top) % 2 if rule.is_triangular else None
        for name in filter(rule.symmetries.__contains__, TRANSFORMS):
            variant = _turned(ours, theirs, name, phase, odd)
            total += len(ours[0]) + len(theirs[0])
            box, parity = variant.match.box, variant.shape.parity
            way_up = parity is not None and (parity + box.x + box.y) % 2
            # A replacement goes with the first variant that has a look; `clear` is tried every way.
            variants.setdefault((variant.look, way_up, every_phase or name), variant)
    return list(variants.values())


def _checked_frame(pair: list[Snapshot], cells_so_far: int) -> Box:
    ours, theirs = (snapshot.cells for snapshot in pair)
    assert ours.bounding_box is not None
    frame = ours.bounding_box.union(theirs.bounding_box or ours.bounding_box)
    if max(frame.width, frame.height) > MAX_SIDE:
        raise LimitError(
            f"the pattern sought, with any replacement or clear cells, is limited to {MAX_SIDE:,} "
            "cells across"
        )
    if cells_so_far + len(TRANSFORMS) * (ours.population + theirs.population) > MAX_CELLS:
        raise LimitError(
            "the pattern sought, with any replacement or clear cells, is limited to "
            f"{MAX_CELLS:,} cells in all its phases and orientations; search for a part of it"
        )
    return frame


def _turned(
    ours: tuple[Integers, States],
    theirs: tuple[Integers, States],
    name: str,
    phase: int,
    parity: int | None,
) -> _Variant:
    """From the cells sought and their companion, counted from a place that has this `parity`."""
    turn = TRANSFORMS[name]
    matrix = np.array([turn.point(1, 0), turn.point(0, 1)])
    xy, other_xy, states = ours[0] @ matrix, theirs[0] @ matrix, ours[1]
    low, high = xy.min(axis=0), xy.max(axis=0)
    framed = np.concatenate([[low - 1, high + 1], other_xy])
    corner = framed.min(axis=0)
    if parity is not None:
        parity = (parity + int(corner.sum())) % 2
    own = pack(xy - low)
    order = own.argsort()
    return _Variant(
        Shape(pack(xy - corner), states, parity),
        (pack(other_xy - corner), theirs[1]),
        int((framed - corner).max()) + 1,
        Match(Box(*(low - corner).tolist(), *(high - low + 1).tolist()), name, phase),
        own[order].tobytes() + states[order].tobytes(),
    )


def _with_clear(variant: _Variant) -> Shape:
    (points, states, parity), (clear, _) = variant.shape, variant.companion
    return Shape(np.concatenate([points, clear]), np.pad(states, (0, len(clear))), parity)


def _wraps(rule: Rule) -> bool:
    """Whether a copy across a board's seam looks and acts as it would anywhere else."""
    return rule.topology.is_plain_torus and rule.respects_shift(2, 0)


def _unrolled(haystack: PatternValue, margin: int) -> Cells:
    """A torus with what lies beyond each edge, so that copies are found across its seams."""
    cells, torus = haystack.cells, haystack.rule.topology
    if not _wraps(haystack.rule):
        return cells
    assert cells.bounding_box is not None
    wanted = torus.spanning(cells.bounding_box).grown(margin)
    for dx, dy in (torus.width, 0), (0, torus.height):
        covered = 0
        while (dx or dy) and covered < margin:
            if covered:  # A small torus under a wide frame repeats many times, as a tree can.
                cells = Quadtree.of(cells)
            beside = (cells.translate(way * dx, way * dy).crop(wanted) for way in (-1, 1))
            cells, _ = _joined([cells, *beside])
            covered += dx + dy
            dx, dy = 3 * dx, 3 * dy
    return cells


def _marked(search: Search, stamps: list[tuple[Points, States]], rule: Rule) -> tuple[Cells, Cells]:
    """The cells that the copies' stamps cover; and some that they cover twice, if there are any."""
    points, states = search.marks(stamps)
    order = points.argsort()
    points, states = points[order], states[order]
    is_repeat = np.diff(points, prepend=-1) == 0
    once, twice = _joined(search.layers(points[~is_repeat], states[~is_repeat]))
    repeats = distinct(points[is_repeat])
    twice, _ = _joined([twice, *search.layers(repeats, np.ones(len(repeats), np.uint8))])
    if _wraps(rule) and (box := once.bounding_box):
        return once.crop(rule.topology.spanning(box)), twice.crop(rule.topology.spanning(box))
    return once, twice


def _joined(layers: Iterable[Cells]) -> tuple[Cells, Cells]:
    """The cells of any layer, and those of more than one."""
    once: Cells = Blocks.empty()
    twice: Cells = Blocks.empty()
    for layer in layers:
        twice = combine(twice, combine(once, layer, "&"), "|")
        once = combine(once, layer, "|")
    return once, twice


def _first_cell(cells: Cells) -> tuple[int, int] | None:
    """In reading order."""
    box = cells.bounding_box
    top_row = box and cells.crop(Box(box.x, box.y, box.width, 1)).bounding_box
    return (top_row.x, top_row.y) if top_row else None
