"""Taking a pattern apart, and running its parts backwards. These are `Pattern`'s methods."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from lifeplane.analysis.apgcodes import in_every_orientation
from lifeplane.analysis.ash import as_ash, leaves_ash
from lifeplane.analysis.classifier import Died, Settled
from lifeplane.analysis.identify import fate_of, final_ash, in_brief, snapshot_of
from lifeplane.analysis.objects import placed_objects
from lifeplane.core.counts import whole_number
from lifeplane.errors import InputError, LimitError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.periodic import groups
from lifeplane.periodic.cycles import Cycle, Snapshot, Timeline, own_cycle, shape_key
from lifeplane.periodic.orbits import find_orbit, has_points, points_of
from lifeplane.rules.topology import PLANE
from lifeplane.runtime.context import Context
from lifeplane.storage import Blocks, Cells, combine, placement, same_cells
from lifeplane.storage.value import PatternValue

MAX_ENVELOPE_GENERATIONS = 1_000_000

_COMMON_PERIOD = 64  # Ash with longer periods is found by the classifier, which takes longer.
_SHIP_PERIOD, _PART_PERIOD = 144, 1024
_WIDEST_GAP = 32  # Between the pieces of one object that is rewound apart from others.


def components(pattern: Pattern) -> list[Pattern]:
    return _as_patterns(
        groups.components(value_of(pattern).cells, 1, pattern.rule.topology), pattern
    )


def objects(pattern: Pattern) -> list[Pattern]:
    start, context = snapshot_of(pattern, "objects"), Context()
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
    for turned in in_every_orientation(cells, rule):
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


def _start(length: int, side: int) -> int:
    """0, or as near to it as leaves room on a board's side."""
    return min(0, side - side // 2 - length) if side else 0


def envelope(pattern: Pattern, generations: int) -> Pattern:
    generations = whole_number(generations, "the number of generations")
    start, context = snapshot_of(pattern, "envelope"), Context()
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
            union = combine(union, _union(recent), "|")
            recent, recent_blocks = [], 0
        is_in_step = start.rule.background(generation) == pattern.background
        if is_in_step and same_cells(cells, start.cells):
            break
    return _as_patterns([placement.all_alive(_union([union, *recent]))], pattern)[0]


def rewind(pattern: Pattern, generations: int) -> Pattern:
    generations = whole_number(generations, "the number of generations")
    value, context = value_of(pattern), Context()
    now = Snapshot(value.cells, value.rule, value.generation)
    earlier = whole_number(now.generation - generations, "the generation", least=None)
    if not generations:
        return pattern
    for cells in _guesses(now, generations, context):
        box = cells.bounding_box
        if box is None or now.rule.topology.encloses(box):
            past = from_value(value.with_cells(cells, earlier))
            if past.advance(generations) == pattern:
                return past
    raise InputError(
        f"this pattern can't be rewound by {generations:,}: that takes still lifes, oscillators "
        "and spaceships that have not met in that time; search.predecessor finds other parents"
    )


def _guesses(now: Snapshot, steps: int, context: Context) -> Iterator[Cells]:
    """What the cells may have been so many generations ago, the quickest guess first."""
    rewinder = _Rewinder(now, context)
    for parts in rewinder.partitions():
        if parts is not None:
            yield _union([_earlier(part, cycle, steps, context) for part, cycle in parts])
    match fate_of(now, context):
        case Settled(entry, cycle, ash) if entry.generation == now.generation:
            if cycle:
                yield _earlier(now, cycle, steps, context)
            elif ash and steps < groups.MAX_WIDTH:
                yield ash.at(now.generation - steps).cells


def _earlier(now: Snapshot, cycle: Cycle, steps: int, context: Context) -> Cells:
    laps, rest = divmod(-steps, cycle.period)
    dx, dy = cycle.displacement
    return now.after(rest, context).cells.translate(laps * dx, laps * dy)


def _union(parts: list[Cells]) -> Cells:
    """By halves, so that many parts cost little more than their cells."""
    if len(parts) < 2:
        return parts[0] if parts else Blocks.empty()
    return combine(_union(parts[::2]), _union(parts[1::2]), "|")


_Periodic = list[tuple[Snapshot, Cycle]]


class _Rewinder:
    """Splits cells into parts that would each be periodic if it had the plane to itself."""

    def __init__(self, now: Snapshot, context: Context) -> None:
        self._now = now._replace(rule=now.rule.with_topology(PLANE))
        self._context = context
        self._cycles: dict[tuple[bytes, int, int], Cycle | None] = {}

    def partitions(self) -> Iterator[_Periodic | None]:
        """First with the ships taken out: one can be nearer to an object than its own parts are."""
        ships, rest = [], [self._now.cells]
        for touch in 2 * self._now.rule.reach, 1:
            pieces = [piece for cells in rest for piece in groups.components(cells, touch, PLANE)]
            rest = []
            for piece in pieces:
                if (cycle := self._cycle(piece, _SHIP_PERIOD)) and any(cycle.displacement):
                    ships.append((self._now._replace(cells=piece), cycle))
                else:
                    rest.append(piece)
        others = self._split(_union(rest), _WIDEST_GAP)
        yield None if others is None else ships + others
        if ships:
            yield self._split(self._now.cells, _WIDEST_GAP)

    def _split(self, cells: Cells, touch: int) -> _Periodic | None:
        """Whatever is not periodic as a whole is split again, at narrower gaps."""
        parts: _Periodic = []
        for piece in groups.components(cells, touch, PLANE):
            if cycle := self._cycle(piece, _PART_PERIOD):
                parts.append((self._now._replace(cells=piece), cycle))
            elif touch > 1 and (smaller := self._split(piece, touch // 2)) is not None:
                parts += smaller
            else:
                return None
        return parts

    def _cycle(self, cells: Blocks, max_period: int) -> Cycle | None:
        _, rule, generation = self._now
        key = *shape_key(cells, rule), max_period
        if key not in self._cycles:
            if has_points(rule) and (points := points_of(cells)) is not None:
                orbit = find_orbit(points, rule, generation, max_period, self._context)
                self._cycles[key] = Cycle(orbit.period, orbit.displacement) if orbit else None
            else:
                snapshot = Snapshot(cells, rule, generation)
                self._cycles[key] = own_cycle(snapshot, max_period, self._context)
        return self._cycles[key]
