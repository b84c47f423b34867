"""Vector code for stacks: many small boards at once, one to each bit of a vector.

A stack is as many boards as a vector has bits. One cell of a stack is a vector for each plane,
with board b in bit b, so neighbours are other vectors and nothing is ever shifted. The cells lie
column after column, inside a ring of ghosts.

There is no second buffer. A generation writes each column over its left neighbour, which is no
longer needed, and the next one goes the other way and writes it back; hence one spare column.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Generic, NamedTuple, TypeVar

from lifeplane.jit import Code, Value, routine
from lifeplane.rules import Circuit
from lifeplane.rules.circuit import Input, apply

_CELLS_AT_ONCE = 16  # In counting.
_BAND, _LONGEST_RUN = 32, 64  # In packing.

Number = TypeVar("Number", int, Value)


class StackLayout(NamedTuple, Generic[Number]):
    """Sizes are in bytes. A table is the address of 64-bit offsets from a stack's first ghost."""

    boards: Number
    stacks: Number
    stack_size: Number
    column_size: Number
    width: Number
    height: Number
    cells: Number
    places: Number  # A table of the cells, in reading order.
    joins: Number  # A table of pairs: a ghost, and the cell that it shows.
    join_count: Number
    dead_ghosts: Number  # A table.
    dead_ghost_count: Number
    parameters: Number  # The address of the circuit's, a vector each, stack after stack.
    parameters_size: Number  # For one stack.


def _load_layout(code: Code, address: Value) -> StackLayout[Value]:
    return StackLayout(*(_entry(code, address, index) for index in range(len(StackLayout._fields))))


def _entry(code: Code, table: Value, index: Value | int) -> Value:
    return code.load(table + index * 8, 64)


def _each_stack(
    code: Code, layout: StackLayout[Value], first: Value
) -> Iterator[tuple[Value, Value]]:
    """A loop over the stacks, giving each one's number and address."""
    for number in code.range(0, layout.stacks):
        yield number, first + number * layout.stack_size


def _load_cell(code: Code, address: Value, planes: int) -> list[Value]:
    return [code.load(address + 8 * code.lanes * plane, 64, code.lanes) for plane in range(planes)]


def _store_cell(code: Code, address: Value, cell: list[Value]) -> None:
    for plane, bits in enumerate(cell):
        code.store(address + 8 * code.lanes * plane, bits)


# Stepping


class _Past(NamedTuple):
    """A term as it was computed some rows ago."""

    term: int
    age: int


class _ColumnWalk:
    """A circuit rearranged for going down a column, so that each row's terms are computed once.

    Every term is computed as soon as the lowest row that it reads has been loaded. Terms that
    differ only in their row are then one term, kept in a register for a row or two.
    """

    def __init__(self, circuit: Circuit) -> None:
        numbers: dict[Input | tuple[str | int, tuple[_Past, ...]], int] = {}
        steps: list[_Past] = []
        for step in circuit.steps:
            if isinstance(step, Input):
                term = numbers.setdefault(step._replace(dy=1), len(numbers))
                steps.append(_Past(term, 1 - step.dy))
            else:
                age = min(steps[i].age for i in step.inputs)
                inputs = tuple(_Past(steps[i].term, steps[i].age - age) for i in step.inputs)
                term = numbers.setdefault((step.function, inputs), len(numbers))
                steps.append(_Past(term, age))
        self._terms = list(numbers)
        self._outputs = [steps[output] for output in circuit.outputs]
        gates = [term for term in self._terms if not isinstance(term, Input)]
        needed = [*self._outputs, *(past for _, inputs in gates for past in inputs)]
        self.kept = sorted({_Past(t, age) for t, oldest in needed for age in range(1, oldest + 1)})

    def next_row(
        self, read: Callable[[int, int], Value], kept: list[Value]
    ) -> tuple[list[Value], list[Value]]:
        """From `read(dx, plane)` of the row below a cell: its new planes, and what to keep."""
        known = dict(zip(self.kept, kept, strict=True))
        for number, term in enumerate(self._terms):
            if isinstance(term, Input):
                known[_Past(number, 0)] = read(term.dx, term.plane)
            else:
                known[_Past(number, 0)] = apply(term[0], *(known[past] for past in term[1]))
        older = [known[_Past(term, age - 1)] for term, age in self.kept]
        return [known[output] for output in self._outputs], older


@routine
def evolve(code: Code, circuit: Circuit, count_digits: int) -> None:
    """Advance every stack, from where it lies after `phase` generations.

    With `count_digits`, also fill `counts[generation, board]`, whose numbers have so many bits.
    """
    first, layout_address, phase, generations, counts = code.arguments(5)
    layout = _load_layout(code, layout_address)
    for number, stack in _each_stack(code, layout, first):
        parameters = layout.parameters + number * layout.parameters_size
        for generation in code.range(0, generations):
            odd = (phase + generation) & 1
            before = stack + (odd ^ 1) * layout.column_size
            after = stack + odd * layout.column_size
            _fill_ghosts(code, layout, before, circuit.planes)
            for index in code.range(0, layout.width):
                x = odd.compare("!=", 0).choose(layout.width - index, index + 1)
                column = x * layout.column_size
                _step_column(code, circuit, layout, parameters, before + column, after + column)
            if count_digits:
                row = counts + (generation * layout.stacks + number) * (8 * 64 * code.lanes)
                _count_stack(code, layout, after, circuit.planes, count_digits, row)


def _fill_ghosts(code: Code, layout: StackLayout[Value], stack: Value, planes: int) -> None:
    for join in code.range(0, layout.join_count * 2, 2):
        source = _load_cell(code, stack + _entry(code, layout.joins, join + 1), planes)
        _store_cell(code, stack + _entry(code, layout.joins, join), source)
    dead = [code.constant(0, 64, code.lanes)] * planes
    for ghost in code.range(0, layout.dead_ghost_count):
        _store_cell(code, stack + _entry(code, layout.dead_ghosts, ghost), dead)


def _step_column(
    code: Code,
    circuit: Circuit,
    layout: StackLayout[Value],
    parameters: Value,
    old: Value,
    new: Value,
) -> None:
    """`old` and `new` are the addresses of the ghosts above the column."""
    walk = _ColumnWalk(circuit.fitted(code.target.has_cheap_ternary))
    vector = 8 * code.lanes
    cell = vector * circuit.planes
    columns = {dx: old + layout.column_size * dx for dx in (-1, 0, 1)}

    def row(offset: Value | int) -> Callable[[int, int], Value]:
        def read(dx: int, plane: int) -> Value:
            start = columns[dx] + offset if plane < circuit.planes else parameters - cell
            return code.load(start + vector * plane, 64, code.lanes)

        return read

    kept = [code.constant(0, 64, code.lanes)] * len(walk.kept)
    for y in (0, 1):
        _, kept = walk.next_row(row(y * cell), kept)
    registers = [code.variable(value) for value in kept]
    # Two rows a turn let the kept values swap roles without being moved.
    paired = (layout.height & ~1) * cell
    for offset in code.range(0, paired, 2 * cell):
        kept = [register.value for register in registers]
        for y in (1, 2):
            planes, kept = walk.next_row(row(offset + (y + 1) * cell), kept)
            _store_cell(code, new + offset + y * cell, planes)
        for register, value in zip(registers, kept, strict=True):
            register.value = value
    with code.when((layout.height & 1).compare("!=", 0)):
        kept = [register.value for register in registers]
        _store_cell(code, new + paired + cell, walk.next_row(row(paired + 2 * cell), kept)[0])


# Measuring each board


def _count_stack(
    code: Code, layout: StackLayout[Value], stack: Value, planes: int, digits: int, counts: Value
) -> None:
    """Store each board's population. The sum is kept as a vector for each binary digit."""
    total = [code.variable(code.constant(0, 64, code.lanes)) for _ in range(digits)]

    def add(first: Value, cells: int) -> None:
        places = (_entry(code, layout.places, first + cell) for cell in range(cells))
        carries = [reduce(operator.or_, _load_cell(code, stack + at, planes)) for at in places]
        for digit in total:
            digit.value, carries = _add_bits(digit.value, carries)

    in_bulk = layout.cells & -_CELLS_AT_ONCE
    for first in code.range(0, in_bulk, _CELLS_AT_ONCE):
        add(first, _CELLS_AT_ONCE)
    for first in code.range(in_bulk, layout.cells):
        add(first, 1)

    vector = 8 * code.lanes
    stored = code.scratch(vector * digits)
    for place, digit in enumerate(total):
        code.store(stored + vector * place, digit.value)
    for octet in code.range(0, vector):
        terms = (
            code.load(stored + vector * place + octet, 8).regrouped(1).resized(32) << place
            for place in range(digits)
        )
        code.store(counts + octet * 64, reduce(operator.or_, terms).resized(64))


def _add_bits(digit: Value, bits: list[Value]) -> tuple[Value, list[Value]]:
    """Add one bit, or an even number of them, to a digit: the new digit and its carries."""
    if len(bits) == 1:
        return digit ^ bits[0], [digit & bits[0]]
    carries = []
    for one, other in zip(bits[::2], bits[1::2], strict=True):
        either = one ^ other
        carries.append((one & other) | (either & digit))
        digit ^= either
    return digit, carries


@routine
def differences(code: Code, planes: int) -> None:
    """Store a vector for each stack, of the boards that differ from the other copy."""
    first, other_first, layout_address, results = code.arguments(4)
    layout = _load_layout(code, layout_address)
    for number, stack in _each_stack(code, layout, first):
        found = code.variable(code.constant(0, 64, code.lanes))
        for cell in code.range(0, layout.cells):
            place = stack + _entry(code, layout.places, cell)
            ours, theirs = (
                _load_cell(code, at, planes) for at in (place, place - first + other_first)
            )
            found.value = reduce(operator.or_, map(operator.xor, ours, theirs), found.value)
        code.store(results + number * (8 * code.lanes), found.value)


# Packing from a byte a cell, and unpacking. A band of boards is read side by side, a run of cells
# at a time, and becomes one small word of each of those cells' vectors. Where the boards or the
# cells run out, the last are used again.


def run_length(cells: int) -> int:
    return min(_LONGEST_RUN, 1 << (cells.bit_length() - 1))


class _Piece(NamedTuple):
    sources: list[Value]  # For each board of the band, the address of the run's bytes.
    band: Value  # The address of the band's word in the stack's first ghost.
    places: Value  # The run's part of the table.


def _each_piece(code: Code, run: int) -> Iterator[_Piece]:
    states, first, layout_address = code.arguments(3)
    layout = _load_layout(code, layout_address)
    in_a_stack = 64 * code.lanes
    for board in code.range(0, layout.boards, _BAND):
        stack = first + (board // in_a_stack) * layout.stack_size
        band = stack + ((board & (in_a_stack - 1)) >> 3)
        numbers = (_smaller(board + offset, layout.boards - 1) for offset in range(_BAND))
        starts = [states + number * layout.cells for number in numbers]
        for position in code.range(0, layout.cells, run):
            cell = _smaller(position, layout.cells - run)
            yield _Piece([start + cell for start in starts], band, layout.places + cell * 8)


def _smaller(one: Value, other: Value) -> Value:
    return one.compare("<", other).choose(one, other)


@routine
def pack(code: Code, planes: int, run: int) -> None:
    for sources, band, places in _each_piece(code, run):
        words = code.scratch(run * _BAND // 8)
        for plane in range(planes):
            bits = [code.load(source, 8, run) for source in sources]
            if planes > 1:
                bits = [states >> plane & 1 for states in bits]
            octets = (_stacked(bits[start : start + 8]) for start in range(0, _BAND, 8))
            parts = (octet.resized(_BAND) << 8 * index for index, octet in enumerate(octets))
            code.store(words, reduce(operator.or_, parts))
            for cell in code.range(0, run):
                word = code.load(words + cell * (_BAND // 8), _BAND)
                code.store(band + _entry(code, places, cell) + 8 * code.lanes * plane, word)


def _stacked(bits: list[Value]) -> Value:
    """Bytes whose bit k comes from `bits[k]`."""
    return reduce(lambda higher, bit: higher + higher + bit, reversed(bits))


@routine
def unpack(code: Code, planes: int, run: int) -> None:
    for targets, band, places in _each_piece(code, run):
        words = code.scratch(run * _BAND // 8)
        states = [code.constant(0, 8, run)] * _BAND
        for plane in range(planes):
            for cell in code.range(0, run):
                word = code.load(band + _entry(code, places, cell) + 8 * code.lanes * plane, _BAND)
                code.store(words + cell * (_BAND // 8), word)
            gathered = code.load(words, _BAND, run)
            for board in range(_BAND):
                octets = (gathered >> (board & ~7)).resized(8)
                states[board] |= (octets >> board % 8 & 1) << plane
        for board in reversed(range(_BAND)):  # So the real last board overwrites its copies.
            code.store(targets[board], states[board])
