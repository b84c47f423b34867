"""`measure`: the heat, volatility, period map and other measures of a periodic pattern.

They are read from one table, of the state of each cell that ever lives, in each phase.
"""

from __future__ import annotations

import colorsys
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifeplane._pickles import pickled_as
from lifeplane.analysis.apgcodes import in_every_orientation
from lifeplane.analysis.ash import leaves_ash
from lifeplane.analysis.classifier import Settled
from lifeplane.analysis.identify import as_pattern, fate_of, in_brief, snapshot_of
from lifeplane.core.caching import cached_property
from lifeplane.errors import InputError, LimitError
from lifeplane.pattern import Pattern, from_value
from lifeplane.periodic.cycles import Cycle, Snapshot, Timeline, shape_key
from lifeplane.periodic.orbits import (
    MAX_CELLS,
    MAX_EXTENT,
    SQUARE,
    SQUARE_BITS,
    History,
    Points,
    distinct,
    evolve,
    has_points,
    joined,
    pack,
    positions,
    unpack,
)
from lifeplane.rules import Rule, truth
from lifeplane.rules.families.hensel import bounding_rules
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress
from lifeplane.storage import Blocks
from lifeplane.storage.value import PatternValue

MAX_TABLE = 1 << 28  # Phases times cells that ever live.
MAX_MAP_AREA = 1 << 24

_MAX_JSON_MAP_AREA = 1 << 20
_OFF_BOARD = -(1 << 62)
_CELLS_AT_ONCE = 1 << 14
_ENTRIES_AT_ONCE = 1 << 20  # Of the table.
_PICTURE_SIDE, _MAX_SCALE = 480, 24
_EMPTY_COLOUR, _STATOR_COLOUR = (255, 255, 255), (90, 90, 90)

Table = NDArray[np.uint8]


@dataclass(frozen=True, kw_only=True, eq=False)
class Measures:
    """Those that concern cells which stay in their places are None for a spaceship."""

    period: int
    mod: int
    heat: float
    temperature: float | None = None
    volatility: float | None = None
    strict_volatility: float | None = None
    min_population: int
    max_population: int
    min_rule: str | None
    max_rule: str | None
    rotor: Pattern | None = field(default=None, repr=False)
    stator: Pattern | None = field(default=None, repr=False)
    _periods: NDArray[np.int64] | None = field(default=None, repr=False)  # In reading order.

    @cached_property
    def period_map(self) -> NDArray[np.int64] | None:
        """Each cell's own period, or 0, laid out as `(rotor | stator).to_array()` is."""
        if self.rotor is None or self.stator is None or self._periods is None:
            return None
        if self._map_area > MAX_MAP_AREA:
            raise LimitError(f"a period map is limited to {MAX_MAP_AREA:,} cells in its box")
        periods = (self.rotor | self.stator).to_array().astype(np.int64)
        periods[periods > 0] = self._periods
        return periods

    @property
    def _map_area(self) -> int:
        assert self.rotor is not None and self.stator is not None
        box = self.rotor.rule.topology.box or (self.rotor | self.stator).bounding_box
        return box.area if box else 0

    def __reduce__(self) -> tuple[Any, ...]:
        kept = {each.name: getattr(self, each.name) for each in fields(self)}
        return pickled_as("Measures", **kept)

    def to_json(self) -> dict[str, Any]:
        """With the rotor and stator as numbers of cells, and a period map unless it is huge."""
        record = {key: value for key, value in vars(self).items() if not key.startswith("_")}
        if self.rotor is None or self.stator is None:
            return record | {"period_map": None}
        periods = self.period_map if self._map_area <= _MAX_JSON_MAP_AREA else None
        return record | {
            "rotor": self.rotor.population,
            "stator": self.stator.population,
            "period_map": None if periods is None else periods.tolist(),
        }

    def _repr_png_(self) -> bytes | None:
        is_shown = self.rotor is not None and self._map_area <= _MAX_JSON_MAP_AREA
        return period_map_png(self) if is_shown else None


def measure(pattern: Pattern | ArrayLike, *, progress: Progress | None = None) -> Measures:
    """Measure a still life, an oscillator or a spaceship. Raise from `progress` to cancel."""
    pattern = as_pattern(pattern, "measure")
    start, context = snapshot_of(pattern), Context(progress=progress)
    problem = "this pattern has no cells"
    if start.cells.population:
        match fate := fate_of(start, context):
            case Settled(entry, Cycle() as cycle) if entry.generation == start.generation:
                return measure_cycle(pattern, cycle, context)
            case Settled(entry, None) if entry.generation > start.generation:
                age = entry.generation - start.generation
                problem = f"this pattern settles into several; take one of p[{age}].objects()"
            case _:
                problem = in_brief(fate, start)
    raise InputError(f"only a still life, an oscillator or a spaceship can be measured; {problem}")


def measure_cycle(pattern: Pattern, cycle: Cycle, context: Context) -> Measures:
    """For a pattern whose cycle is known."""
    start, period = snapshot_of(pattern), cycle.period
    box, board = start.cells.bounding_box, start.rule.topology
    assert box is not None
    if max(box.width, box.height, board.width, board.height) > MAX_EXTENT:
        raise LimitError(f"a pattern to be measured is limited to {MAX_EXTENT:,} cells across")
    _check_size(start.cells.population * period, MAX_CELLS)
    # Coordinates count from the board's corner, or else from that of the cells.
    origin = board.left if board.width else box.x, board.top if board.height else box.y
    history, states = _phases(start, period, origin, context)
    cells = distinct(history.points)
    _check_size(len(cells) * period, MAX_TABLE)
    populations = np.diff(history.starts)
    table = np.zeros((period + 1, len(cells)), np.uint8)
    for step, row in enumerate(table):
        context.poll()
        within = slice(*history.starts[step : step + 2])
        row[cells.searchsorted(history.points[within])] = states[within]

    heat = int(np.count_nonzero(table[1:] != table[:-1])) / period
    min_rule, max_rule = _bounding_rules(table, cells, start.rule, context)
    known: dict[str, Any] = {
        "period": period,
        "mod": _mod(table, cells, populations, start, context),
        "heat": heat,
        "min_population": int(populations.min()),
        "max_population": int(populations.max()),
        "min_rule": min_rule,
        "max_rule": max_rule,
    }
    if any(cycle.displacement):
        return Measures(**known)

    def part(chosen: NDArray[np.bool_], states: Table | None) -> Pattern:
        blocks = Blocks.from_coordinates(unpack(cells[chosen]), states, *origin)
        return from_value(PatternValue(blocks, pattern.rule, pattern.generation))

    periods = _own_periods(table, context)
    changes = periods > 1
    return Measures(
        **known,
        temperature=heat / len(cells),
        volatility=int(changes.sum()) / len(cells),
        strict_volatility=int((periods == period).sum()) / len(cells),
        rotor=part(changes, None),
        stator=part(~changes, table[0, ~changes]),
        _periods=periods,
    )


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(
            f"this pattern's period times its cells is past the limit of {limit:,} for measuring; "
            "measure each of its objects()"
        )


def _phases(
    start: Snapshot, period: int, origin: tuple[int, int], context: Context
) -> tuple[History, Table]:
    """From the first phase to its repeat, and the state of each point."""

    def listed(snapshot: Snapshot) -> tuple[Points, Table]:
        xy, states = snapshot.cells.coordinates(*origin)
        return pack(xy), states

    phases, total = [listed(start)], 0
    if leaves_ash(start.rule):
        stretches = []
        for stretch in evolve(phases[0][0], start.rule, start.generation, period, context):
            stretches.append(stretch)
            _check_size(total := total + len(stretch.points), 2 * MAX_CELLS)
        history = joined(stretches)
        return history, np.ones(len(history.points), np.uint8)
    timeline = Timeline(start, context)
    for step in range(1, period + 1):
        phases.append(listed(timeline.at(start.generation + step)))
        _check_size(total := total + len(phases[-1][0]), 2 * MAX_CELLS)
    points, states = zip(*phases, strict=True)
    starts = np.cumsum([0, *map(len, points)])
    return History(np.concatenate(points), starts), np.concatenate(states)


def _own_periods(table: Table, context: Context) -> NDArray[np.int64]:
    period = len(table) - 1
    periods = np.full(table.shape[1], period)
    for shorter in range(period // 2, 0, -1):
        if period % shorter == 0:
            context.poll()
            periods[(table[shorter:] == table[:-shorter]).all(axis=0)] = shorter
    return periods


def _mod(
    table: Table, cells: Points, populations: NDArray[Any], start: Snapshot, context: Context
) -> int:
    rule, period = start.rule, len(table) - 1

    def phase(step: int) -> Blocks:
        alive = np.flatnonzero(table[step])
        return Blocks.from_coordinates(unpack(cells[alive]), table[step, alive])

    turned = {shape_key(each, rule) for each in in_every_orientation(phase(0), rule)}
    for step in (np.flatnonzero(populations[1:-1] == populations[0]) + 1).tolist():
        is_in_step = step % rule.period == 0
        # On the plane the mod divides the period, since the same turn repeats.
        is_possible = period % step == 0 or not rule.topology.is_plane
        if is_in_step and is_possible and shape_key(phase(step), rule) in turned:
            return step
        context.poll()
    return period


def _bounding_rules(
    table: Table, cells: Points, rule: Rule, context: Context
) -> tuple[str, str] | tuple[None, None]:
    """From the neighbourhoods that occur, and what becomes of their centres."""
    if not has_points(rule) or rule.reach > 1 or rule.background(0) or rule.period > 1:
        return None, None
    # A cell that never lives has the position -1, which picks this last column of zeros.
    table = np.pad(table, ((0, 0), (0, 1)))
    seen = np.zeros((2, truth.CASES), bool)
    seen[0, 0] = True
    for start in range(0, len(cells), _CELLS_AT_ONCE):
        around = distinct(cells[start : start + _CELLS_AT_ONCE, None] + SQUARE)
        sites = _on_board(around, rule)
        sites = sites[sites != _OFF_BOARD]
        columns = [positions(cells, _on_board(sites + offset, rule)) for offset in SQUARE]
        at_once = _ENTRIES_AT_ONCE // len(sites) + 1
        for first in range(0, len(table) - 1, at_once):
            rows = table[first : first + at_once + 1]
            cases = sum(
                rows[:-1, each] * np.int16(bit)
                for each, bit in zip(columns, SQUARE_BITS, strict=True)
            )
            seen[rows[1:, columns[len(SQUARE) // 2]], cases] = True
            context.poll()
    dies, lives = (int.from_bytes(np.packbits(row, bitorder="little"), "little") for row in seen)
    return bounding_rules(lives, dies) or (None, None)


def _on_board(points: Points, rule: Rule) -> Points:
    """The cell that is seen at each point, across any edges. Bounded axes count from 0."""
    board = rule.topology
    if board.is_plane:
        return points
    xy, corner = unpack(points), (board.left, board.top)
    sides = np.array([board.width, board.height])
    points = points.copy()
    for index in np.flatnonzero((((xy < 0) | (xy >= sides)) & (sides > 0)).any(axis=1)):
        source = board.source(*(xy[index] + corner).tolist())
        points[index] = pack(np.array([source]) - corner)[0] if source else _OFF_BOARD
    return points


def period_map_png(measures: Measures) -> bytes:
    """The stator is grey. Other periods run from blue for the shortest to red for the longest."""
    from lifeplane.raster.painter import Picture

    if (periods := measures.period_map) is None:
        raise InputError("a spaceship has no period map, since its cells don't stay in place")
    levels = np.union1d(periods, [0, 1])
    hues = np.linspace(0, 2 / 3, min(len(levels) - 2, 253))[::-1]
    rotor = [[round(255 * part) for part in colorsys.hsv_to_rgb(hue, 0.85, 0.95)] for hue in hues]
    colours = np.array([_EMPTY_COLOUR, _STATOR_COLOUR, *rotor], np.uint8)
    pixels = np.pad(np.searchsorted(levels, periods).clip(max=len(colours) - 1), 1).astype(np.uint8)
    scale = min(max(_PICTURE_SIDE // max(pixels.shape), 1), _MAX_SCALE)
    pixels = pixels.repeat(scale, axis=0).repeat(scale, axis=1)
    if scale > 4:
        pixels[::scale] = pixels[:, ::scale] = 0
    return Picture(pixels, colours).to_png()
