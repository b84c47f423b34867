"""Searching from a drawing: generations of dead, live and unknown cells."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifeplane.core.arrays import to_numpy
from lifeplane.core.counts import whole_number
from lifeplane.core.text import decode_text
from lifeplane.errors import InputError, LimitError
from lifeplane.pattern import Pattern
from lifeplane.rules import Rule, parse_rule
from lifeplane.runtime.interrupts import Progress
from lifeplane.search.problem import UNKNOWN, Problem, check_rule, unknown
from lifeplane.search.region import check_size, checked_displacement, placed
from lifeplane.search.verdicts import Deadline

MAX_CHARACTERS = 1_000_000

_MARKS = {".": 0, "O": 1, "?": UNKNOWN}


def solve(
    cells: str | ArrayLike,
    period: int | None = None,
    displacement: Iterable[int] = (0, 0),
    rule: str | Rule = "B3/S23",
    *,
    minimal: bool = False,
    timeout: float | None = None,
    progress: Progress | None = None,
) -> Pattern | None:
    """Generation 0 of a pattern that agrees with a drawing, or None if there is none but the empty.

    The drawing is an (H, W) or (T, H, W) array of 0, 1 and -1 for unknown, or text in `.`, `O` and
    `?` with an empty line between generations. Nothing lives outside it. With `period`, that
    generation is generation 0 moved by `displacement`. `minimal`, `timeout` and `progress` are as
    for `predecessor`.
    """
    deadline, chosen = Deadline(timeout, progress), parse_rule(rule)
    check_rule(chosen)
    drawn = read_drawing(cells, "the drawing") if isinstance(cells, str) else _from_array(cells)
    moves = checked_displacement(displacement, chosen)
    if period is not None:
        period = whole_number(period, "the period", 1)
    elif any(moves):
        raise InputError("a displacement needs a period")
    count, height, width = drawn.shape
    last = max(count - 1, period or 0)
    box = placed(width, height, chosen)
    check_size(box, max(last, 1), chosen, counted=minimal)

    drawing = unknown(last + 1, box)
    drawing[:count] = drawn
    problem = Problem(drawing, box, chosen)
    if period is not None:
        problem.repeat(period, *moves)
    return problem.solve(deadline, minimal=minimal, non_empty=True)


def read_drawing(data: bytes | str, source: str) -> NDArray[np.int8]:
    """Text as `[generation, row, column]`. A line that begins with `!` is a comment."""
    if len(data) > MAX_CHARACTERS:
        raise LimitError(f"{source}: a drawing is limited to {MAX_CHARACTERS:,} characters")
    lines = textwrap.dedent(decode_text(data, source)).split("\n")
    rows = [(n, line.rstrip()) for n, line in enumerate(lines, 1) if not line.startswith("!")]
    generations = [list(run) for has_cells, run in groupby(rows, _has_cells) if has_cells]
    if not generations:
        raise InputError(f"{source}: there are no cells; draw them in '.', 'O' and '?'")

    height, width = len(generations[0]), len(generations[0][0][1])
    for generation, numbered in enumerate(generations):
        for number, row in numbered:
            if stray := re.search(r"[^.O?]", row):
                raise InputError(
                    f"{source}, line {number}: {stray[0]!r} in column {stray.start() + 1} is no "
                    "cell; draw dead ones as '.', live ones as 'O' and unknown ones as '?'"
                )
            if len(row) != width:
                raise InputError(
                    f"{source}, line {number}: this row is {len(row):,} wide, "
                    f"and the first is {width:,} wide"
                )
        if len(numbered) != height:
            raise InputError(
                f"{source}, line {numbered[0][0]}: generation {generation}, which starts here, is "
                f"{len(numbered):,} high, and generation 0 is {height:,} high"
            )
    marks = [[[_MARKS[mark] for mark in row] for _, row in numbered] for numbered in generations]
    return np.array(marks, np.int8)


def _has_cells(numbered_row: tuple[int, str]) -> bool:
    return bool(numbered_row[1])


def _from_array(cells: ArrayLike) -> NDArray[np.int8]:
    expected = "a drawing is text, or an (H, W) or (T, H, W) array of 0, 1 and -1 for unknown"
    if isinstance(cells, Pattern):
        raise InputError(f"{expected}, not a Pattern; start from its to_array().astype(int)")
    array = to_numpy(cells, f"{expected}; these rows or generations differ in size")
    if array.dtype.kind not in "biuf" or array.ndim not in (2, 3) or not array.size:
        raise InputError(f"{expected}, not {array.dtype} of shape {array.shape}")
    if (is_stray := ~np.isin(array, list(_MARKS.values()))).any():
        place = np.unravel_index(is_stray.argmax(), array.shape)
        raise InputError(f"{expected}; the cell at {[*map(int, place)]} is {array[place]}")
    return array.astype(np.int8).reshape(-1, *array.shape[-2:])
