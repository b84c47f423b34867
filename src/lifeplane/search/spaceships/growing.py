"""The kernel that adds rows to many partial ships at once.

A partial is its last `window` rows, in a ring, and a tag. An array of them is `[word, partial]`:

    words 0, 1, ...   as many whole rows as fit; row i of the sequence is in slot i % window
    the last word     the tag: the number of its last checkpoint << FLAG_BITS | flags

All the partials of an array have the same number of rows, their depth. Children are kept in the
order of their parents. So neighbours mostly share their older rows, which alone decide the list of
rows to try, and one list serves a run of them.
"""

from __future__ import annotations

from typing import Annotated, NamedTuple

import numpy as np

from lifeplane.jit import (
    I64,
    Code,
    Record,
    Span,
    Value,
    address_of,
    call,
    compiled,
    inlined,
    kernel,
    routine,
    scratch,
    shift_right,
    trailing_zeros,
)
from lifeplane.search.spaceships.lookahead import MAX_QUESTION_WORDS, Plan, look_ahead
from lifeplane.search.spaceships.next_rows import (
    LONG_LIST,
    MAX_CHUNKS,
    MAX_LISTED,
    TABLE_SIZE,
    Result,
    allowed_chunks,
    list_rows,
)
from lifeplane.search.spaceships.problem import Problem

FLAG_BITS = 8
# A flag: an asymmetric partial is its own mirror image so far, so half its children can be left.
UNBROKEN = 1

QUESTIONS = 1024  # Asked at once: whole batches of `look_ahead`.

# In the lookahead. Each one more takes four times the work, and spares at most half the rows.
_UNKNOWN_ROWS = 3
_LEAST_ROOM = 2  # The lookahead needs two columns, even if only one can have cells.
_MAX_KNOWN_ROWS = 2 * MAX_QUESTION_WORDS
_PARENTS = 256  # Unpacked at once.
_AT_ONCE = 8  # Questions are written so many at a time, needed or not, to spare a branch.
_STRIDE = QUESTIONS + _AT_ONCE

# Unpacked parents are `[part, parent]`. Part 0 is the rows above and in the middle. The context is
# the words of a question, without the new row.
_RESULT, _CONTEXT = 1, 2
# Questions are `[part, question]`. Part 0 is the parent that asks, and its words follow.
_QUESTION = 1

_MAX_TRIED = 1_000_000  # Rows in one call: about 5 ms.


class Step(Record):
    """How the row for one slot is chosen. Rows are given by their `row_places`."""

    ask: I64  # The address of `_ask`.
    lookahead: I64
    table: I64  # Where its part of `Layout.allowed` starts.
    above: I64
    middle: I64
    result: I64
    known_count: I64
    known: Annotated[Span[I64], _MAX_KNOWN_ROWS]  # The first is the place of the new row.


class Layout(NamedTuple):
    columns: int
    room: int  # The bits that a row takes.
    words: int
    steps: Span[Step]
    allowed: Span[I64]


class Cursor(Record):
    """What `grow` is to do, and then where it stopped."""

    depth: I64  # Of the parents.
    side: I64  # Which of the two arrays they are in. Their children are in the other.
    parents: I64
    done: I64  # The parents before this one have had all their children.
    least: I64  # That one has had those whose new row is less than this.
    max_children: I64  # It may be passed by `QUESTIONS`.
    children: I64
    endings: I64  # How many children are all empty rows.
    tried: I64


def row_places(problem: Problem) -> list[int]:
    """For each slot, 64 times the number of its word, plus that of its first bit."""
    room = max(problem.columns, _LEAST_ROOM)
    slots = (divmod(slot, 64 // room) for slot in range(problem.speed.window))
    return [64 * word + room * position for word, position in slots]


def word_count(places: list[int]) -> int:
    return places[-1] // 64 + 2


class Grower:
    """The kernel's arguments for one problem."""

    def __init__(self, problem: Problem) -> None:
        speed, room = problem.speed, max(problem.columns, _LEAST_ROOM)
        self.places = row_places(problem)
        self._routines = []  # An address in an array doesn't keep its code loaded.
        steps = Step.zeros(speed.window)
        for phase in range(speed.group):
            plan, known = Plan.of(speed.lookahead(phase, _UNKNOWN_ROWS), phase)
            ask = _ask(-(-plan.known // (64 // room)))
            lookahead = look_ahead(problem.table, plan, problem.symmetry)
            self._routines += [lookahead, ask]
            above, middle, _, result = speed.relation(phase)
            kind = Result(int(np.sign(result - phase)) + 1)
            for shift in range(0, speed.window, speed.group):
                rows = (above, middle, result, *known)
                places = [self.places[(row + shift) % speed.window] for row in rows]
                asked = places[3:] + [0] * (_MAX_KNOWN_ROWS - len(known))
                listing = kind * TABLE_SIZE, *places[:3]
                steps[phase + shift] = ask.address, lookahead.address, *listing, len(known), asked
        self.words = word_count(self.places)
        allowed = allowed_chunks(problem.table, problem.symmetry)
        self.layout = Layout(problem.columns, room, self.words, steps, allowed)


@kernel
def grow(layout: Layout, arrays: Span[I64], cursors: Span[Cursor]) -> None:
    """Add row after row, going between two arrays, until there is something else to be done."""
    cursor, size = cursors[0], len(arrays) // 2
    while True:
        slot, start = cursor.depth % len(layout.steps), cursor.side * size
        parents, children = arrays[start : start + size], arrays[size - start : 2 * size - start]
        _add_row(layout, layout.steps[slot], parents, children, cursor)
        if cursor.done < cursor.parents or cursor.children == 0 or cursor.endings:
            return
        if slot == len(layout.steps) - 1 or cursor.tried > _MAX_TRIED:
            return
        cursor.depth += 1
        cursor.side ^= 1
        cursor.parents = cursor.children


@inlined
def _add_row(
    layout: Layout, step: Step, parents: Span[I64], children: Span[I64], cursor: Cursor
) -> None:
    """Make the children of the parents, or of as many as there is room and time for."""
    unpacked = scratch((_CONTEXT + MAX_QUESTION_WORDS) * _PARENTS)
    questions = scratch((_QUESTION + MAX_QUESTION_WORDS) * _STRIDE)
    rows, chunks = scratch(MAX_LISTED + _AT_ONCE), scratch(2 * MAX_CHUNKS)
    allowed = layout.allowed[step.table : step.table + TABLE_SIZE]
    least = cursor.least
    asked = 0
    cursor.children = 0
    for start in range(0, cursor.parents, _PARENTS):
        count = min(cursor.parents - start, _PARENTS)
        _unpack(layout, step, parents, start, count, unpacked)
        index = 0
        while index < count:
            above, middle = unpacked[index] & 0xFFFF_FFFF, shift_right(unpacked[index], 32)
            result = unpacked[_RESULT * _PARENTS + index]
            listed = list_rows(allowed, layout.columns, above, middle, result, least, rows, chunks)
            if asked + listed > QUESTIONS:
                _keep_possible(layout, step, questions, asked, parents, children, cursor)
                asked = 0
                if cursor.children > cursor.max_children or cursor.tried > _MAX_TRIED:
                    cursor.done, cursor.least = start + index, least
                    return
            is_whole = least == 0 and listed < LONG_LIST
            served = call(
                step.ask,
                address_of(unpacked, index),
                start + index,
                count - index if is_whole else 1,
                address_of(rows, 0),
                listed,
                address_of(questions, asked),
                QUESTIONS - asked,
            )
            asked += served * listed
            if listed < LONG_LIST:
                index += served
                least = 0
            else:
                least = rows[listed - 1] + 1
    _keep_possible(layout, step, questions, asked, parents, children, cursor)
    cursor.done, cursor.least = cursor.parents, 0


@compiled
def _unpack(
    layout: Layout, step: Step, parents: Span[I64], start: int, count: int, unpacked: Span[I64]
) -> None:
    """Gather the rows that decide each parent's list, and those that its questions share."""
    capacity, mask = len(parents) // layout.words, (1 << layout.columns) - 1
    above, middle, result = step.above, step.middle, step.result
    for index in range(count):
        parent = start + index
        pair = _row(parents, capacity, parent, middle, mask) << 32
        unpacked[index] = pair | _row(parents, capacity, parent, above, mask)
        unpacked[_RESULT * _PARENTS + index] = _row(parents, capacity, parent, result, mask)
        unpacked[_CONTEXT * _PARENTS + index] = 0
    word, shift = _CONTEXT, 0
    for number in range(1, step.known_count):
        shift += layout.room
        if shift + layout.room > 64:
            word, shift = word + 1, 0
        place, kept = step.known[number], -1 if shift else 0
        context = unpacked[word * _PARENTS : word * _PARENTS + count]
        for index in range(count):
            row = _row(parents, capacity, start + index, place, mask)
            context[index] = context[index] & kept | row << shift


@inlined
def _row(partials: Span[I64], capacity: int, partial: int, place: int, mask: int) -> int:
    return shift_right(partials[(place >> 6) * capacity + partial], place & 63) & mask


@routine
def _ask(code: Code, words: int) -> None:
    """Write a question for each listed row, for a run of parents that share the list. Count them.

    The run ends after `most` parents, or before one whose questions don't fit in `room`.
    """
    unpacked, first, most, rows, listed, questions, room = code.arguments(7)

    def part(number: int, parent: Value | int) -> Value:
        return code.load(unpacked + parent * 8 + number * _PARENTS * 8, 64)

    pair, result, asked = part(0, 0), part(_RESULT, 0), code.variable(0)
    for parent in code.range(0, most):
        differs = (part(0, parent) ^ pair) | (part(_RESULT, parent) ^ result)
        with code.when(differs.compare("!=", 0) | (asked.value + listed).compare(">", room)):
            code.returns(parent)
        asker = (first + parent).spread(_AT_ONCE)
        context = [part(_CONTEXT + word, parent).spread(_AT_ONCE) for word in range(words)]
        for row in code.range(0, listed, _AT_ONCE):
            with_row = context[0] | code.load(rows + row * 8, 64, _AT_ONCE)
            for number, vector in enumerate([asker, with_row, *context[1:]]):
                code.store(questions + (asked.value + row + number * _STRIDE) * 8, vector)
        asked.value += listed
    code.returns(most)


@compiled
def _keep_possible(
    layout: Layout,
    step: Step,
    questions: Span[I64],
    asked: int,
    parents: Span[I64],
    children: Span[I64],
    cursor: Cursor,
) -> None:
    """Make a child of each row that passes the lookahead."""
    answers = scratch(QUESTIONS // 64)
    first = address_of(questions, _QUESTION * _STRIDE)
    call(step.lookahead, first, 8 * _STRIDE, asked, layout.room, address_of(answers, 0))
    cursor.tried += asked

    capacity, mask = len(parents) // layout.words, (1 << layout.columns) - 1
    changed, shift = (step.known[0] >> 6) * capacity, step.known[0] & 63
    tags = (layout.words - 1) * capacity
    child = cursor.children
    for start in range(0, asked, 64):
        passed = answers[start >> 6] & shift_right(-1, max(start + 64 - asked, 0))
        while passed:
            question = start + trailing_zeros(passed)
            passed &= passed - 1
            parent, row = questions[question], questions[_QUESTION * _STRIDE + question] & mask
            word = 0
            while word < tags:
                children[word + child] = parents[word + parent]
                word += capacity
            rows = parents[changed + parent] & ~(mask << shift) | row << shift
            children[changed + child] = rows
            tag = parents[tags + parent]
            if tag & UNBROKEN:
                mirrored = _mirrored(row, layout.columns)
                if mirrored < row:
                    continue
                tag ^= UNBROKEN * (mirrored != row)
            if rows == 0:
                cursor.endings += _is_empty(children[child:tags], capacity)
            children[tags + child] = tag
            child += 1
    cursor.children = child


@compiled
def _mirrored(row: int, columns: int) -> int:
    mirrored = 0
    for column in range(columns):
        mirrored = 2 * mirrored + (row >> column & 1)
    return mirrored


@compiled
def _is_empty(words: Span[I64], apart: int) -> int:
    cells = 0
    for word in range(0, len(words), apart):
        cells |= words[word]
    return int(cells == 0)
