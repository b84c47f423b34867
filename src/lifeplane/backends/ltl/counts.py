"""Larger than Life on one rectangle, in vector code. `strokes` explains the method.

Only differences of the running sums are used, so they may start from anything and may overflow.
"""

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from lifeplane.backends.ltl.strokes import Scheme, Stroke, strokes_for
from lifeplane.jit import I64, Code, Record, Span, Value, routine, vector_lanes
from lifeplane.rules import WeightedSum

# A window's columns beyond the range on each side: a stroke starts one cell before its first, and
# the left edge lies one further out.
OVERHANG = 2
# Rows before the running sums of a window, which its first rows are added to.
HEADROOM = 2

# A stroke, once placed in a window: its ends as distances in bytes, and its weight.
WORDS_FOR_A_STROKE = 3


class StrokeEnds(Record):
    direction: I64
    last_x: I64
    last_y: I64
    before_x: I64
    before_y: I64
    weight: I64


class CountRun(Record):
    """The counts from `first` to `first + more`."""

    first: I64
    more: I64


class Counting(NamedTuple):
    """A rule as the kernel takes it, starting with the addresses of its routines."""

    overlay: int
    add_up: int
    step_window: int
    lanes: int  # The cells in a vector.
    radius: int
    states: int
    fills_empty_space: int
    directions: int
    strokes: Span[StrokeEnds]
    upright_strokes: int  # The rest are for the cells that are upside down.
    runs: Span[CountRun]
    # Where the runs start for births and survivals in even generations, then in odd, and their end.
    run_starts: Span[I64]


class Method(NamedTuple):
    """What the code for a window depends on."""

    step: int
    order: int
    count_bits: int
    multiplies: bool  # If not, all strokes have weight 1, and come in twos.
    is_triangular: bool


def counting_for(rule: WeightedSum, true_states: bool) -> Counting:
    scheme, upright, upside_down, largest = strokes_for(rule.neighbourhood)
    heaviest = max(map(abs, rule.state_weights))
    count_bits = 16 if len(rule.counts) <= 2**16 else 32
    # Repeating a stroke is as quick as multiplying it by 2, but then all is added in 16 bits.
    multiplies = sum(abs(stroke.weight) for stroke in upright) > 2 * len(upright) or (
        count_bits > 16 and largest * heaviest >= 2**15
    )
    if not multiplies:
        upright, upside_down = _of_weight_one(upright), _of_weight_one(upside_down)
    method = Method(*scheme[:2], count_bits, multiplies, rule.neighbourhood.is_triangular)

    even, odd = (2 * ((rule.on_true_states,) if true_states else rule.in_turn))[:2]
    runs = (*even, *odd)
    return Counting(
        overlay().address,
        add_up(scheme, rule.weighted_states).address,
        step_window(method).address,
        4 * vector_lanes(),
        rule.neighbourhood.reach,
        len(rule.state_weights),
        even.fills_empty_space,
        len(scheme.directions),
        np.array(
            [(s.direction, *s.last, *s.before, s.weight) for s in (*upright, *upside_down)],
            StrokeEnds.dtype(),
        ),
        len(upright),
        np.array(
            [(first, last - first) for some in runs for first, last in some], CountRun.dtype()
        ),
        np.array([0, *accumulate(map(len, runs))], np.int64),
    )


def _of_weight_one(strokes: list[Stroke]) -> list[Stroke]:
    """The same sum, in an even number of strokes."""
    repeated = [
        Stroke(direction, last, before, 1) if weight > 0 else Stroke(direction, before, last, 1)
        for direction, last, before, weight in strokes
        for _ in range(abs(weight))
    ]
    return repeated + [Stroke(0, (0, 0), (0, 0), 1)] * (len(repeated) % 2)


@routine
def add_up(code: Code, scheme: Scheme, weighted_states: tuple[tuple[int, int], ...]) -> None:
    """The running sums of a window's weights. Each direction's lie `apart` from the last's.

    They are laid out like the window, and start from whatever is in the rows before them.
    """
    window, size, stride, sums, apart = code.arguments(5)
    lanes = 4 * code.lanes
    for cell in code.range(0, size, lanes):
        states, weights = code.load(window + cell, 8, lanes), code.constant(0, 16, lanes)
        for state, weight in weighted_states:
            weights += states.compare("==", state).resized(16) * weight
        for direction, (dx, dy) in enumerate(scheme.directions):
            place = sums + 2 * (direction * apart + cell)
            total = code.load(place - 2 * (stride * dy + dx), 16, lanes) + weights
            code.store(place, total)
            if scheme.order == 2:
                weights = total


@routine
def step_window(code: Code, method: Method) -> None:
    """Write the next states of `columns` by `rows` cells, padding rows to whole vectors with 0.

    `cells` and `sums` are those of the first, which is upside down if `corner` is odd. Counting
    starts `early` columns further left, a whole number of vectors, where it is still 0. The bytes
    of `used_columns` and `used_rows` become nonzero where there are cells.
    """
    states, births, survivals, runs_end, strokes, upside_down, strokes_end, *rest = code.arguments(
        17
    )
    cells, sums, stride, corner, early, columns, rows, target, used_columns, used_rows = rest
    lanes = 4 * code.lanes
    target_stride = (columns + (lanes - 1)) & -lanes
    for y in code.range(0, rows):
        upright_row, flipped_row = (_RowCounter(code, method) for _ in range(2))
        is_flipped = ((code.constant(range(lanes), 8) + (corner + y)) & 1).compare("!=", 0)
        anything = code.variable(0)
        for x in code.range(code.constant(0) - early, columns, lanes):
            here = sums + 2 * (y * stride + x)
            counts = upright_row.next_counts(here, strokes, upside_down)
            if method.is_triangular:
                flipped = flipped_row.next_counts(here, upside_down, strokes_end)
                counts = is_flipped.choose(flipped, counts)
            with code.when(x.compare(">=", 0)):
                state = code.load(cells + y * stride + x, 8, lanes)
                born = state.compare("==", 0) & _within(code, counts, births, survivals)
                stays = state.compare("==", 1) & _within(code, counts, survivals, runs_end)
                following = (born | stays).choose(code.constant(1, 8, lanes), aged(state, states))
                following = _first_lanes(code, following, columns - x)
                code.store(target + y * target_stride + x, following)
                code.store(used_columns + x, code.load(used_columns + x, 8, lanes) | following)
                anything.value |= following.compare("!=", 0).joined().resized(64)
        code.store(used_rows + y, anything.value.compare("!=", 0).resized(8))


def aged(state: Value, states: Value | int) -> Value:
    """The next state of a cell that is neither born nor survives."""
    ages = state.compare("!=", 0) & (state + 1).compare("!=", states)
    return ages.choose(state + 1, 0)


class _RowCounter:
    """Writes the code that turns differences into counts, a vector at a time from the left."""

    def __init__(self, code: Code, method: Method) -> None:
        self._code, self._method, self._lanes = code, method, 4 * code.lanes
        zeros = code.constant(0, method.count_bits, self._lanes)
        self._carried = [code.variable(zeros) for _ in range(method.order)]

    def next_counts(self, sums: Value, strokes: Value, strokes_end: Value) -> Value:
        lanes, step = self._lanes, self._method.step
        values = self._differences(sums, strokes, strokes_end)
        for carried in self._carried:
            for power in range(step - 1, lanes.bit_length() - 1):
                values += values.shuffle([*[lanes] * 2**power, *range(lanes - 2**power)])
            last = values.shuffle([lanes - step + lane % step for lane in range(lanes)])
            values, carried.value = values + carried.value, carried.value + last
        return values

    def _differences(self, sums: Value, strokes: Value, strokes_end: Value) -> Value:
        code, lanes, bits = self._code, self._lanes, self._method.count_bits
        size = 8 * WORDS_FOR_A_STROKE

        def along(stroke: Value) -> Value:
            last, before = (code.load(sums + code.load(stroke + i, 64), 16, lanes) for i in (0, 8))
            return last - before

        if self._method.multiplies:
            total = code.variable(code.constant(0, bits, lanes))
            for stroke in code.range(strokes, strokes_end, size):
                total.value += along(stroke).resized(bits, signed=True) * code.load(stroke + 16, 64)
            return total.value
        total = code.variable(code.constant(0, 16, lanes))
        for stroke in code.range(strokes, strokes_end, 2 * size):
            total.value += along(stroke) + along(stroke + size)
        return total.value.resized(bits, signed=True)


def _within(code: Code, counts: Value, runs: Value, runs_end: Value) -> Value:
    """Whether each count is in any of the runs. A count below a run wraps round to far above it."""
    found = code.variable(code.constant(0, 1, counts.lanes))
    for run in code.range(runs, runs_end, CountRun.dtype().itemsize):
        found.value |= (counts - code.load(run, 64)).compare("<=", code.load(run + 8, 64))
    return found.value


def _first_lanes(code: Code, states: Value, count: Value) -> Value:
    """The rest become 0."""
    lanes = 4 * code.lanes
    count = count.compare("<", lanes).choose(count, lanes)
    return code.constant(range(lanes), 8).compare("<", count).choose(states, 0)


@routine
def overlay(code: Code) -> None:
    """Lay a rectangle of states over zeros. It touches up to a vector past the end of each row."""
    source, source_stride, target, target_stride, columns, rows = code.arguments(6)
    lanes = 4 * code.lanes
    for x in code.range(0, columns, lanes):
        for y in code.range(0, rows):
            states = code.load(source + y * source_stride + x, 8, lanes)
            place = target + y * target_stride + x
            code.store(place, code.load(place, 8, lanes) | _first_lanes(code, states, columns - x))
