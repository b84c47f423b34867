"""Advancing a small square of cells in registers: the inner step of the tiles and of HashLife.

A window is, for each plane, n vectors whose lanes are whole rows. Lane l of vector j is row
n * l + j, so the rows above and below are simply the neighbouring vectors, and only the first and
last need a shuffle. Each generation spoils one more cell along every edge.
"""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.jit import Code, Value
from lifeplane.rules import Circuit, Circuits, Rule, StateTable
from lifeplane.rules.circuit import Input, apply, split_by_rows
from lifeplane.rules.families.lifelike import LIFE_TABLE, LifelikeRule
from lifeplane.storage import SIDE

Window = list[list[Value]]

_CONTEXT_WORDS = 32
# In a circuit's steps times its planes. Past this, unrolling it would take seconds to compile.
_MAX_UNROLLED = 1300


class Recipe(NamedTuple):
    """All that a window's machine code depends on. With no circuits it calls a kernel."""

    planes: int
    circuits: tuple[Circuit, ...]


class WindowRule(NamedTuple):
    """A rule's recipe, and the context that its routines take when they run."""

    recipe: Recipe
    context: NDArray[np.int64]
    kept_alive: tuple[Any, ...] = ()  # What the context points into.

    @staticmethod
    def of(rule: Rule, side: int) -> "WindowRule":
        transition, context = rule.transition, np.zeros(_CONTEXT_WORDS, np.int64)
        if isinstance(transition, Circuits):
            return WindowRule(Recipe(rule.planes, transition.in_turn()), context)
        from lifeplane.backends.table.window import window_call

        assert isinstance(transition, StateTable)
        kernel, arguments = window_call(transition, rule.planes, side)
        slots = kernel.pack(0, 0, *arguments)
        context[: len(slots)], context[-1] = slots, kernel.address
        return WindowRule(Recipe(rule.planes, ()), context, arguments)

    @staticmethod
    def as_data(rule: Rule) -> "WindowRule | None":
        """On the code that all outer totalistic rules share, if it is one of them and not Life.

        The context holds each parameter as a mask, for an even generation and then an odd one.
        """
        if not isinstance(rule, LifelikeRule) or (rule.table, rule.states) == (LIFE_TABLE, 2):
            return None
        from lifeplane.rules import parametric

        if parametric.totalistic_outcomes(rule.table) is None:
            return None  # Its circuit as data is too large to unroll over a window.
        circuit, parameters = parametric.of_tables((rule.truth_tables * 2)[:2], rule.states)
        return WindowRule(Recipe(rule.planes, (circuit,)), -parameters.astype(np.int64).ravel())


def advance_square(
    code: Code,
    recipe: Recipe,
    blocks: list[Value],
    result: Value,
    generations: Value,
    phase: Value,
    context: Value,
) -> None:
    """Write the code from the addresses of 2×2 blocks to their centre, up to 16 generations on."""
    offsets = [4 * SIDE * plane for plane in range(recipe.planes)]
    window = [_gather(code, [block + offset for block in blocks]) for offset in offsets]
    (window,) = advance_windows(code, recipe, [window], generations, phase, context)
    for offset, plane in zip(offsets, window, strict=True):
        code.store(result + offset, _centre(plane))


def _gather(code: Code, blocks: list[Value]) -> list[Value]:
    nw, ne, sw, se = (code.load(block, 32, SIDE) for block in blocks)
    side_by_side = [half * SIDE + row for row in range(SIDE) for half in (0, 1)]
    upper, lower = (
        west.shuffle(side_by_side, east).regrouped(64) for west, east in ((nw, ne), (sw, se))
    )
    count = 2 * SIDE // code.lanes
    return [upper.shuffle(range(index, 2 * SIDE, count), lower) for index in range(count)]


def _centre(vectors: list[Value]) -> Value:
    count, lanes = len(vectors), vectors[0].lanes or 1
    middle = range(lanes // 4, 3 * lanes // 4)
    pieces = [(rows >> SIDE // 2).shuffle(middle).resized(32) for rows in vectors]
    while len(pieces) > 1:
        both = range(2 * (pieces[0].lanes or 1))
        pieces = [a.shuffle(both, b) for a, b in zip(pieces[::2], pieces[1::2], strict=True)]
    return pieces[0].shuffle([row % count * len(middle) + row // count for row in range(SIDE)])


def advance_windows(
    code: Code,
    recipe: Recipe,
    windows: list[Window],
    generations: Value,
    phase: Value,
    context: Value,
    after_each: Callable[[int, Window, Value], None] | None = None,
) -> list[Window]:
    """Write the code for some generations. `phase` picks the circuit that goes first.

    `after_each` writes more code, from a window's number, its cells and the generation's number.
    """
    if not (recipe.circuits or after_each):
        return [_call_kernel(code, window, generations, context) for window in windows]
    held = [[[code.variable(rows) for rows in plane] for plane in window] for window in windows]

    def present(number: int) -> Window:
        return [[rows.value for rows in plane] for plane in held[number]]

    def step(following: Callable[[Window], Window]) -> None:
        for number, window in enumerate(held):
            after = following(present(number))
            for variable, rows in zip(chain(*window), chain(*after), strict=True):
                variable.value = rows

    for generation in code.range(0, generations):
        parity = (generation + phase) & 1
        parameters = context + 8 * parity
        if not recipe.circuits:
            step(partial(_call_kernel, code, generations=code.constant(1), context=context))
        for turn, circuit in enumerate(recipe.circuits):
            is_alone = len(recipe.circuits) == 1
            with nullcontext() if is_alone else code.when(parity.compare("==", turn)):
                step(partial(next_generation, circuit, parameters=parameters))
        if after_each:
            for number in range(len(held)):
                after_each(number, present(number), generation)
    return [present(number) for number in range(len(held))]


def next_generation(circuit: Circuit, window: Window, parameters: Value | None = None) -> Window:
    """Write the code for one generation. A circuit's `parameters` lie two words apart."""
    count, lanes = len(window[0]), window[0][0].lanes or 1
    # Each generation waits on the last, so fewer gates are quicker even if each costs more.
    circuit = circuit.fitted(window[0][0].code.target.has_ternary)
    is_paired = circuit.two_rows is not None
    circuit = circuit.two_rows or circuit

    @cache
    def turned(vector: Value, turn: int) -> Value:
        return vector.shuffle([(lane + turn) % lanes for lane in range(lanes)]) if turn else vector

    has_parameters = any(isinstance(s, Input) and s.plane >= len(window) for s in circuit.steps)
    if len(circuit.steps) * len(window) > _MAX_UNROLLED and not has_parameters:
        return _in_loops(circuit, window, turned)

    @cache
    def term(step: int, row: int) -> Value:
        """A step's value for the cells of one vector; `row` may be one past either end."""
        node, own_row = circuit.steps[step], rows_read[step]
        if parameters is not None and isinstance(node, Input) and node.plane >= len(window):
            address = parameters + 16 * (node.plane - len(window))
            return parameters.code.load(address, window[0][0].bits).spread(lanes)
        if own_row is not None and not 0 <= row + own_row < count:
            # What depends on one row is known already for that row, a lane along.
            turn = (row + own_row) // count
            return turned(term(step, row - turn * count), turn)
        if isinstance(node, Input):
            rows = window[node.plane][row + node.dy]
            return {-1: rows << 1, 0: rows, 1: rows >> 1}[node.dx]
        value: Value = apply(node.function, *(term(each, row) for each in node.inputs))
        return value

    rows_read: list[int | None] = []  # The one row that each step reads, if there is only one.
    for node in circuit.steps:
        found = {node.dy} if isinstance(node, Input) else {rows_read[i] for i in node.inputs}
        rows_read.append(found.pop() if len(found) == 1 else None)

    def next_rows(row: int) -> list[Value]:
        terms = [term(step, row) for step in range(len(circuit.steps))]
        return [terms[output] for output in circuit.outputs]

    if is_paired:
        return [[rows for row in range(0, count, 2) for rows in next_rows(row)]]
    return [list(plane) for plane in zip(*map(next_rows, range(count)), strict=True)]


def _in_loops(circuit: Circuit, window: Window, turned: Callable[[Value, int], Value]) -> Window:
    """One loop stores what depends on a single row, and a second combines three rows of that."""
    code, count, first = window[0][0].code, len(window[0]), window[0][0]
    size = first.bits * (first.lanes or 1) // 8
    row_terms, combining = split_by_rows(circuit)
    terms = len(row_terms.outputs)
    cells, shared = (
        code.scratch(size * count * len(window)),
        code.scratch(size * (count + 2) * terms),
    )

    def at(array: Value, width: int, row: Value | int, item: int) -> Value:
        return array + (row * width + item) * size

    def load(address: Value) -> Value:
        return code.load(address, first.bits, first.lanes)

    def own_row(row: Value, dx: int, _dy: int, plane: int) -> Value:
        rows = load(at(cells, len(window), row, plane))
        return rows << 1 if dx < 0 else rows >> 1 if dx else rows

    def three_rows(row: Value, _dx: int, dy: int, term: int) -> Value:
        return load(at(shared, terms, row + (dy + 1), term))

    for plane, vectors in enumerate(window):
        for index, vector in enumerate(vectors):
            code.store(at(cells, len(window), index, plane), vector)
    for row in code.range(0, count):
        for term, value in enumerate(row_terms.evaluate(partial(own_row, row))):
            code.store(at(shared, terms, row + 1, term), value)
    for term in range(terms):
        code.store(at(shared, terms, 0, term), turned(load(at(shared, terms, count, term)), -1))
        code.store(at(shared, terms, count + 1, term), turned(load(at(shared, terms, 1, term)), 1))
    for row in code.range(0, count):
        for plane, value in enumerate(combining.evaluate(partial(three_rows, row))):
            code.store(at(cells, len(window), row, plane), value)
    return [
        [load(at(cells, len(window), index, plane)) for index in range(count)]
        for plane in range(len(window))
    ]


def _call_kernel(code: Code, window: Window, generations: Value, context: Value) -> Window:
    """Lay the window out in memory, a word a row, for a kernel that takes a cell at a time."""
    count, lanes, bits = len(window[0]), window[0][0].lanes or 1, window[0][0].bits
    side = count * lanes
    words, slots = code.scratch(8 * side * len(window)), code.scratch(8 * _CONTEXT_WORDS)
    for number, plane in enumerate(window):
        for row in range(side):
            word = plane[row % count][row // count].resized(64)
            code.store(words + 8 * (number * side + row), word)
    code.store(slots, code.load(context, 64, _CONTEXT_WORDS))
    code.store(slots, words)
    code.store(slots + 8, generations)
    code.call(code.load(context + 8 * (_CONTEXT_WORDS - 1), 64), slots)
    planes = (code.load(words + 8 * side * number, 64, side) for number in range(len(window)))
    return [
        [plane.shuffle(range(index, side, count)).resized(bits) for index in range(count)]
        for plane in planes
    ]
