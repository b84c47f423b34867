"""Whether the rows that a new row forces can exist: one question in each bit of a vector.

A question is a few known rows, packed into words. They are transposed, so that a vector holds one
cell of every question. Then an automaton walks from the outer edge to the axis. Its state is the
last two cells of each unknown row, and for each state a vector says which questions can reach it.
The rule and the relations are compiled in, so it needs no table, and its cost is linear in the
width.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce
from itertools import product
from operator import or_
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.jit import Code, Value, routine
from lifeplane.rules import truth
from lifeplane.search.spaceships.problem import BEYOND_THE_AXIS
from lifeplane.search.spaceships.sequence import Relation

MAX_QUESTION_WORDS = 6

# A row's three cells in a state. The outer one is dropped once no relation needs it.
_OUTER, _CENTRE, _INNER = 4, 2, 1
# What the next cell of an unknown row may be, given its two before.
_Choices = Callable[[int], Sequence[int]]
# A cell, or a truth about cells, that is the same for every question or differs among them.
_Bit = bool | Value
_Reached = dict[tuple[int, ...], _Bit]
_CELLS: list[list[_Bit]] = [list(cells) for cells in product((False, True), repeat=3)]


class Plan(NamedTuple):
    """Relations among rows numbered from 0: first those of a question, then the unknown ones."""

    known: int
    unknown: int
    relations: tuple[Relation, ...]

    @staticmethod
    def of(relations: Sequence[Relation], newest: int) -> tuple[Plan, list[int]]:
        """The plan, and the rows that make its question, of which the newest is the first."""
        rows = [newest, *(row for relation in relations for row in relation)]
        known = [row for row in dict.fromkeys(rows) if row <= newest]
        order = [*known, *(row for row in dict.fromkeys(rows) if row > newest)]
        renumbered = tuple(Relation(*map(order.index, relation)) for relation in relations)
        return Plan(len(known), len(order) - len(known), renumbered), known


@routine
def look_ahead(code: Code, table: int, plan: Plan, symmetry: str) -> None:
    """Answer `count` questions, a bit each. Both arrays must have room for whole batches.

    Word w of question n is at `questions + w * stride + 8 * n`, and holds `64 // columns` rows.
    """
    questions, stride, count, columns, answers = code.arguments(5)
    lanes, vector = code.lanes, 8 * code.lanes
    planes = code.scratch(MAX_QUESTION_WORDS * 64 * vector)
    per_word = code.constant(64) // columns
    rows = [code.constant(row) for row in range(plan.known)]
    starts = [row // per_word * 64 + (row - row // per_word * per_word) * columns for row in rows]
    automaton = _Automaton(code, table, plan, [planes + start * vector for start in starts])
    for first in code.range(0, count, 64 * lanes):
        bits = starts[-1] + columns
        for word in code.range(0, (bits + 63) >> 6):
            source = questions + word * stride + first * 8
            _transpose(code, source, planes + word * (64 * vector), bits - word * 64)
        possible = automaton.run(columns, BEYOND_THE_AXIS[symmetry])
        for bit in range(0, 64, 8 // lanes):  # Question `bit * lanes + lane` is in that bit.
            signs = [(possible << 63 - each).compare("<", 0) for each in (bit, (bit + 1) % 64)]
            byte = signs[0].shuffle(range(8), signs[1]).joined()
            code.store(answers + (first >> 3) + bit * lanes // 8, byte)


def _transpose(code: Code, source: Value, target: Value, bits: Value) -> None:
    """In each lane, turn 64 words into their planes. Only the first `bits` are finished."""
    vector = 8 * code.lanes

    def eight_by_eight(source: Value, target: Value, unit: int) -> None:
        words = [code.load(source + n * unit * vector, 64, code.lanes) for n in range(8)]
        for apart, low in product((4, 2, 1), range(8)):
            if not low & apart:
                places = apart * unit
                differ = (words[low] >> places ^ words[low + apart]) & (2**64 - 1) // (
                    2**places + 1
                )
                words[low] ^= differ << places
                words[low + apart] ^= differ
        for n, word in enumerate(words):
            code.store(target + n * unit * vector, word)

    for offset in code.range(0, 8 * vector, vector):
        eight_by_eight(source + offset, target + offset, 8)
    for plane in code.range(0, bits.compare("<", 64).choose(bits, 64), 8):
        eight_by_eight(target + plane * vector, target + plane * vector, 1)


class _Automaton:
    """Writes the walk across the columns."""

    def __init__(self, code: Code, table: int, plan: Plan, rows: Sequence[Value]) -> None:
        self._code, self._plan, self._rows = code, plan, rows
        self._vector = 8 * code.lanes
        lives = truth.unpacked([table])[0].astype(np.bool_).reshape((2,) * 9)
        self._holds = np.stack([~lives, lives])  # By the result, then the nine cells.

    def run(self, columns: Value, beyond: Sequence[int | None]) -> Value:
        """Which questions have an answer. There must be two columns or more."""
        code, size = self._code, 4**self._plan.unknown * self._vector
        reached: _Reached = {(0,) * self._plan.unknown: True}
        for window in ((None, None, columns - 1), (None, columns - 1, columns - 2)):
            reached = self._step(reached, window, _either)

        here, there = code.variable(code.scratch(size)), code.variable(code.scratch(size))
        self._store(reached, here.value)
        for done in code.range(2, columns):
            outer = columns - done + 1
            stepped = self._step(self._load(here.value), (outer, outer - 1, outer - 2), _either)
            self._store(stepped, there.value)
            here.value, there.value = there.value, here.value

        reached, seen = self._load(here.value), [1, 0, *beyond]
        for outer_column, centre, inner in zip(seen, seen[1:], seen[2:], strict=False):
            choices = _dead if inner is None else _as_centre if inner == centre else _as_outer
            reached = self._step(reached, (outer_column, centre, inner), choices)
        return self._vector_of(_any(list(reached.values())))

    def _states(self, address: Value) -> dict[tuple[int, ...], Value]:
        states = product(range(4), repeat=self._plan.unknown)
        return {state: address + number * self._vector for number, state in enumerate(states)}

    def _load(self, address: Value) -> _Reached:
        places = self._states(address).items()
        return {state: self._code.load(place, 64, self._code.lanes) for state, place in places}

    def _store(self, reached: _Reached, address: Value) -> None:
        for state, place in self._states(address).items():
            self._code.store(place, self._vector_of(reached.get(state, False)))

    def _vector_of(self, bit: _Bit) -> Value:
        return self._code.constant(-bit, 64, self._code.lanes) if isinstance(bit, bool) else bit

    def _step(
        self, reached: _Reached, window: Sequence[Value | int | None], choices: _Choices
    ) -> _Reached:
        """Give each unknown row one more cell, and check the column before it."""
        code, known = self._code, self._plan.known

        def cell(row: Value, column: Value | int | None) -> _Bit:
            return column is not None and code.load(row + column * self._vector, 64, code.lanes)

        tests = _Tests(self._holds, [[cell(row, x) for x in window] for row in self._rows])
        reached = {tuple(2 * cells for cells in state): bit for state, bit in reached.items()}
        waiting = list(self._plan.relations)
        for row in range(self._plan.unknown):
            ready = [relation for relation in waiting if max(relation[:3]) <= known + row]
            waiting = [relation for relation in waiting if relation not in ready]
            needed = {used - known for relation in waiting for used in relation[:3]}
            kept = [
                ~_OUTER if other <= row and other not in needed else ~0
                for other in range(self._plan.unknown)
            ]
            ways: dict[tuple[int, ...], list[tuple[_Bit, tuple[int, ...]]]] = {}
            for state, bit in reached.items():
                for inner in choices(state[row]):
                    longer = (*state[:row], state[row] | inner, *state[row + 1 :])
                    after = tuple(cells & mask for cells, mask in zip(longer, kept, strict=True))
                    ways.setdefault(after, []).append((bit, longer))
            reached = {}
            for after, arrivals in ways.items():
                passing = [
                    reduce(_both, [tests.of(relation, state) for relation in ready], bit)
                    for bit, state in arrivals
                ]
                if (arrived := _any(passing)) is not False:
                    reached[after] = arrived
        return reached


class _Tests:
    """Whether relations hold in one column, as decision diagrams that share their parts."""

    def __init__(self, holds: NDArray[np.bool_], known: list[list[_Bit]]) -> None:
        self._holds, self._known = holds, known
        self._made: dict[tuple[tuple[Value, ...], bytes], _Bit] = {}

    def of(self, relation: Relation, state: tuple[int, ...]) -> _Bit:
        rows = self._known + [_CELLS[cells] for cells in state]
        above, middle, below, result = (rows[row] for row in relation)
        cells = [result[1], *above, *middle, *below]
        fixed = tuple(int(cell) if isinstance(cell, bool) else slice(None) for cell in cells)
        free = tuple(cell for cell in cells if isinstance(cell, Value))
        return self._decide(free, self._holds[fixed])

    def _decide(self, cells: tuple[Value, ...], holds: NDArray[np.bool_]) -> _Bit:
        if (key := (cells, holds.tobytes())) not in self._made:
            self._made[key] = self._split(cells, holds)
        return self._made[key]

    def _split(self, cells: tuple[Value, ...], holds: NDArray[np.bool_]) -> _Bit:
        if holds.all() or not holds.any():
            return bool(holds.all())
        cell, if_dead = cells[0], self._decide(cells[1:], holds[0])
        if isinstance(if_dead, Value) and (holds[0] != holds[1]).all():
            return cell ^ if_dead
        if_live = self._decide(cells[1:], holds[1])
        if if_dead is if_live:
            return if_dead
        if (holds[0] <= holds[1]).all():
            return _any([if_dead, _both(cell, if_live)])
        if (holds[1] <= holds[0]).all():
            return _any([if_live, _both(~cell, if_dead)])
        return _any([_both(cell, if_live), _both(~cell, if_dead)])


def _either(_cells: int) -> Sequence[int]:
    return 0, 1


def _dead(_cells: int) -> Sequence[int]:
    return (0,)


def _as_centre(cells: int) -> Sequence[int]:
    return (int(bool(cells & _CENTRE)),)


def _as_outer(cells: int) -> Sequence[int]:
    return (int(bool(cells & _OUTER)),)


def _both(first: _Bit, second: _Bit) -> _Bit:
    if isinstance(first, bool):
        return second if first else False
    if isinstance(second, bool):
        return first if second else False
    return first & second


def _any(bits: Sequence[_Bit]) -> _Bit:
    if any(bit is True for bit in bits):
        return True
    vectors = [bit for bit in bits if isinstance(bit, Value)]
    return reduce(or_, vectors) if vectors else False
