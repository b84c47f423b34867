"""Taking a pattern apart, and where it has been. These are `Pattern`'s methods."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import product

import numpy as np

from lifeplane.analysis.apgcodes import in_every_orientation
from lifeplane.analysis.ash import as_ash, leaves_ash
from lifeplane.analysis.classifier import Died, Settled
from lifeplane.analysis.identify import fate_of, final_ash, in_brief, snapshot_of
from lifeplane.analysis.objects import placed_objects
from lifeplane.core.counts import whole_number
from lifeplane.errors import InputError, LimitError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.periodic import groups
from lifeplane.periodic.cycles import Cycle, Timeline
from lifeplane.periodic.orbits import has_points
from lifeplane.rules import Rule
from lifeplane.runtime.context import Context
from lifeplane.storage import Blocks, Cells, combine, placement, same_cells
from lifeplane.storage.value import PatternValue

MAX_ENVELOPE_GENERATIONS = 1_000_000

_MOST_BANDS = 8  # Each one that ties for widest multiplies the work of `canonical`.
_COMMON_PERIOD = 64  # Ash with longer periods is found by the classifier, which takes longer.


def components(pattern: Pattern) -> list[Pattern]:
    return _as_patterns(
        groups.components(value_of(pattern).cells, 1, pattern.rule.topology), pattern
    )


def objects(pattern: Pattern) -> list[Pattern]:
    start, context = snapshot_of(pattern), Context()
    if not start.cells.population:
        return []
    if not has_points(start.rule):
        raise InputError(
            f"objects can't be told apart under {pattern.rule}, since that takes a two-state rule "
            "on a square grid; components() works under any rule"
        )
    ash = as_ash(start, _COMMON_PERIOD, context) if leaves_ash(start.rule) else None
    if ash is None:
        fate = fate_of(start, context)
        if not isinstance(fate, Settled) or fate.snapshot.generation > start.generation:
            raise InputError(
                f"only a settled pattern has objects, and {in_brief(fate, start)}; "
                "components() works on any pattern"
            )
        if (ash := final_ash(fate, context)) is None:
            raise InputError(
                "this pattern's objects can't be told apart: its board's edges play a part, or it "
                "has too many cells in all its phases; components() works on any pattern"
            )
    # Under a History rule, the live cells get their own states back.
    live = combine(value_of(pattern).cells, start.cells, "&")
    _, states = live.coordinates(*ash.origin)
    return _as_patterns(placed_objects(ash, start.generation, states, context), pattern)


def _as_patterns(parts: Iterable[Cells], whole: Pattern) -> list[Pattern]:
    """The parts don't keep the whole's name, author or comments."""
    nameless = PatternValue(Blocks.empty(), whole.rule, whole.generation)
    return [from_value(nameless.with_cells(part)) for part in parts]


def canonical(pattern: Pattern) -> Pattern:
    """The lowest orientation; of those, the one whose storage sorts first."""
    value, rule = value_of(pattern), pattern.rule
    board, ranked = rule.topology, []
    if not pattern:
        return pattern
    cells = value.cells.to_blocks()
    if rule.is_triangular:  # Which way up a cell is counts from the board's corner.
        cells = cells.translate(-board.left, -board.top)
    for turned in (t for c in _off_the_seams(cells, rule) for t in in_every_orientation(c, rule)):
        box = turned.bounding_box
        assert box is not None
        x, y = _start(box.width, board.width), _start(box.height, board.height)
        if rule.is_triangular and (x - board.left - box.x + y - board.top - box.y) % 2:
            x += -1 if board.width and x > board.left else 1
        if board.encloses(place := box.moved(x - box.x, y - box.y)):
            ranked.append(((place.height, place.width, x), turned.translate(x - box.x, y - box.y)))
    if not ranked:
        return pattern
    lowest = min(rank for rank, _ in ranked)
    best = min((cells for rank, cells in ranked if rank == lowest), key=lambda cells: cells.shape)
    return from_value(value.with_cells(best))


def _off_the_seams(cells: Blocks, rule: Rule) -> list[Blocks]:
    """The cells, moved round a torus in each way that puts its widest empty bands at the edges."""
    board, box = rule.topology, cells.bounding_box
    if not board.is_plain_torus or rule.is_triangular or box is None:
        return [cells]
    moves = []
    for axis, (side, edge) in enumerate(((board.width, board.left), (board.height, board.top))):
        lines = cells.filled_lines(axis)
        gaps = np.diff(lines, prepend=lines[-1] - side)
        starts = lines[gaps == gaps.max()].tolist()
        is_clear = side and len(starts) <= _MOST_BANDS
        moves.append([edge - box[axis] - start for start in starts] if is_clear else [0])
    return [placement.translated(cells, rule, *move).to_blocks() for move in product(*moves)]


def _start(length: int, side: int) -> int:
    """0, or as near to it as leaves room on a board's side."""
    return min(0, side - side // 2 - length) if side else 0


def envelope(pattern: Pattern, generations: int) -> Pattern:
    generations = whole_number(generations, "the number of generations")
    start, context = snapshot_of(pattern), Context()
    if generations > MAX_ENVELOPE_GENERATIONS and start.cells.population:
        match fate_of(start, context):
            case Died(last):
                generations = min(generations, last - start.generation)
            case Settled(entry, Cycle(period, (0, 0))):
                generations = min(generations, entry.generation - start.generation + period)
        if generations > MAX_ENVELOPE_GENERATIONS:
            raise LimitError(
                f"an envelope is limited to {MAX_ENVELOPE_GENERATIONS:,} generations, unless the "
                "pattern has died out or repeated in its place by then"
            )
    timeline, union = Timeline(start, context), start.cells
    recent, recent_blocks = list[Cells](), 0
    for generation in range(start.generation + 1, start.generation + generations + 1):
        cells = timeline.at(generation).cells
        recent.append(cells)
        recent_blocks += cells.block_count + 1
        # Joining costs as much as the union is large, so it waits until there is as much to add.
        if recent_blocks >= union.block_count:
            union = combine(union, groups.union(recent), "|")
            recent, recent_blocks = [], 0
        is_in_step = (generation - start.generation) % start.rule.period == 0
        if is_in_step and same_cells(cells, start.cells):
            break
    return _as_patterns([placement.all_alive(groups.union([union, *recent]))], pattern)[0]
