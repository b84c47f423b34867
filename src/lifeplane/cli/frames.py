"""`lifeplane run --frames`: the generations as text, all in one rectangle."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from string import ascii_uppercase

from lifeplane.cli.output import note, safe_text
from lifeplane.core.files import check_file_size
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError, LimitError
from lifeplane.formats.rectangles import Drawing, strips
from lifeplane.run import Runner
from lifeplane.runtime.interrupts import Progress
from lifeplane.runtime.sampling import Stops
from lifeplane.storage.value import PatternValue

MAX_FRAMES = 10**6

_PICTURES = {"cells": ".O", "picture": ".#", "life105": ".*"}
_SEPARATORS = {"grid": "", "spaced": " ", "csv": ",", "tsv": "\t"}
_LETTERS = "." + ascii_uppercase[:24]  # As in RLE.


def frame_lines(
    value: PatternValue,
    start: Callable[[], Runner],
    stops: Stops,
    box: Box | None,
    format: str | None,
    progress: Progress,
) -> Iterator[bytes]:
    stops.limit(MAX_FRAMES, "frames")
    marks, separator = _marks_for(value, format)
    table = {state: safe_text(mark) + separator for state, mark in enumerate(marks)}
    box = box or value.rule.topology.box or _rectangle_of_run(value, start, stops, progress)
    _check_size(box, stops)
    runner, rule = start(), value.rule
    for done in stops.visit(runner.advance, progress):
        is_flipped = rule.background(runner.generation) != rule.background(0)
        for number, strip in enumerate(strips(runner.cells(), box)):
            rows = (row.tobytes().decode("latin-1").translate(table) for row in strip ^ is_flipped)
            text = "".join(f"{row.removesuffix(separator)}\n" for row in rows)
            yield f"\n{text}".encode() if done and not number else text.encode()


def _marks_for(value: PatternValue, format: str | None) -> tuple[list[str], str]:
    """The mark of each state, and what stands between cells."""
    states, digits = value.rule.states, [*map(str, range(value.rule.states))]
    if format and format not in _SEPARATORS and not (format in _PICTURES and states == 2):
        choices = [*_SEPARATORS, *(_PICTURES if states == 2 else ())]
        raise InputError(f"these frames can be written as {', '.join(choices)}, not {format!r:.40}")
    if isinstance(value, Drawing) and value.marks and not format:
        is_grid = value.format not in _PICTURES
        usual = digits if is_grid else [*(".O" if states == 2 else _LETTERS), *digits[25:]]
        marks = [value.marks.get(state, usual[state]) for state in range(states)]
        return marks, value.separator or " " * (max(map(len, marks)) > 1)
    format = format or value.format or ""
    if format in (*_SEPARATORS, "npy") or states > len(_LETTERS):
        return digits, _SEPARATORS.get(format) or " " * (states > 10)
    return [*(_PICTURES.get(format, ".O") if states == 2 else _LETTERS)], ""


def _rectangle_of_run(
    value: PatternValue, start: Callable[[], Runner], stops: Stops, progress: Progress
) -> Box:
    """The picture's rectangle, grown so that no frame loses a cell. It takes a run of its own."""
    board, runner = value.rule.topology, start()
    drawn = value.frame if isinstance(value, Drawing) and board.is_plane else None
    whole = drawn or board.spanning(value.cells.bounding_box or Box(0, 0, 1, 1))
    for _ in stops.visit(runner.advance, progress):
        whole = whole.union(runner.cells().bounding_box or whole)
        _check_size(whole, stops)
    if drawn and whole != drawn:
        note("cells leave the picture, so it has grown; --boundary dead or --box keeps its size")
    return whole


def _check_size(box: Box, stops: Stops) -> None:
    try:
        check_file_size((box.width + 1) * box.height * stops.total)
    except LimitError as error:
        raise LimitError(f"these frames are too large: {error}; use --box or --every") from None
