"""The formats that list every cell of a rectangle: what they share, and writing them as text."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.files import check_file_size
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError, LossWarning
from lifeplane.formats.notes import Notes, encoded, labelled_lines
from lifeplane.formats.position import make_value
from lifeplane.formats.source import Source
from lifeplane.rules import LIFE, Rule, Topology
from lifeplane.storage import Blocks, Cells
from lifeplane.storage.placement import centred
from lifeplane.storage.value import PatternValue

_STRIP_CELLS = 1 << 24


@dataclass(frozen=True, kw_only=True)
class Drawing(PatternValue):
    """A loose file as it was read. Only a picture or a grid has a `frame` and `marks`."""

    frame: Box | None
    marks: Mapping[int, str]
    separator: str
    generations: int | None  # How far its size line asks for it to be run.


def board_value(
    source: Source, notes: Notes, rule: Rule, states: NDArray[np.uint8], format: str
) -> PatternValue:
    """An array is a whole board, with dead edges."""
    height, width = states.shape
    if notes.board.is_plane and source.boundary != "infinite":
        notes.board = Topology("P", width, height)
    return make_value(source, notes, rule, Blocks.from_array(states), format, (width, height))


def board_to_write(
    value: PatternValue, bytes_a_cell: int, *, is_board: bool = True
) -> tuple[Box, Iterator[NDArray[np.uint8]]]:
    """The rectangle and its strips, such that it evolves alike when it is read as generation 0.

    A grid `is_board`, with dead edges; a picture reads back on the plane. Another rule warns.
    """
    rule, board = value.rule, value.rule.topology
    box = value.window or _whole_rectangle(value)
    check_file_size((box.width + 1) * box.height * bytes_a_cell)
    is_flipped = rule.background(value.generation) != rule.background(0)
    if value.generation % rule.period and not (is_flipped and board.box and board.kind != "P"):
        cause = f"has no room for the generation, and {rule} acts differently on odd ones"
        raise InputError(f"this format {cause}; save it as .rle, or at an even generation")
    if rule != (LIFE.with_topology(Topology("P", box.width, box.height)) if is_board else LIFE):
        advice = f"the rule {rule}" if board.kind else f"the rule {rule} and an infinite boundary"
        advice += ", from its own rule file" if rule.with_definition().definition else ""
        loss = "this format has no room for a rule or a position"
        loss += ", and its 1s are holes in a live plane" if rule.background(0) else ""
        warnings.warn(f"{loss}; read it back with {advice}", LossWarning, stacklevel=2)
    return box, (strip ^ np.uint8(1) if is_flipped else strip for strip in strips(value.cells, box))


def _whole_rectangle(value: PatternValue) -> Box:
    """From edge to edge of the board. A triangular grid's cells keep the way that they point."""
    board = value.rule.topology
    box = board.spanning(value.cells.bounding_box or Box(0, 0, 1, 1))
    while True:
        x, y = (0, 0) if board.is_plane else centred(box.width, box.height)
        if (box.x - x + box.y - y) % value.rule.space_period == 0:
            return box
        dx, dy = (0, 1) if board.width else (1, 0)  # Grow along an endless side.
        box = Box(box.x - dx, box.y - dy, box.width + dx, box.height + dy)


def check_two_states(value: PatternValue) -> None:
    if value.rule.states > 2:
        cause = f"has only two states, but the rule {value.rule} has {value.rule.states}"
        raise InputError(f"this format {cause}; write .rle or .mc instead")


def strips(cells: Cells, box: Box) -> Iterator[NDArray[np.uint8]]:
    """The states in `box`, some whole rows at a time."""
    rows = max(1, _STRIP_CELLS // box.width)
    for top in range(box.y, box.bottom, rows):
        yield cells.to_array(Box(box.x, top, box.width, min(rows, box.bottom - top)))


def encode_rows(
    rows: Iterable[NDArray[np.uint8]], letters: bytes, separator: bytes = b""
) -> Iterator[bytes]:
    """A line for each row of some strips, with `letters[state]` for each cell."""
    table, step = letters.ljust(256), 1 + len(separator)
    for strip in rows:
        lines = np.full((len(strip), step * (strip.shape[1] - 1) + 2), ord(separator or b" "), "u1")
        text = np.frombuffer(strip.tobytes().translate(table), np.uint8)
        lines[:, :-1:step], lines[:, -1] = text.reshape(strip.shape), ord("\n")
        yield lines.tobytes()


def write_table(value: PatternValue, separator: str) -> Iterator[bytes]:
    _, rows = board_to_write(value, bytes_a_cell=1 + len(separator))
    if value.rule.states <= 10:
        return encode_rows(rows, b"0123456789", separator.encode())
    lines = ((separator or " ").join(map(str, row.tolist())) for strip in rows for row in strip)
    return (f"{line}\n".encode() for line in lines)


def write_json(value: PatternValue) -> Iterator[bytes]:
    for index, row in enumerate(chain.from_iterable(board_to_write(value, bytes_a_cell=3)[1])):
        yield (b",\n " if index else b"[") + str(row.tolist()).encode()
    yield b"]\n"


def write_plaintext(value: PatternValue) -> Iterator[bytes]:
    check_two_states(value)
    box = value.cells.bounding_box or Box(0, 0, 1, 1)
    check_file_size((box.width + 1) * box.height)
    placed = box.x or box.y or not value.rule.topology.is_plane
    position = placed and f"{box.x} {box.y}"
    labels = labelled_lines(value, rule=value.rule != LIFE and value.rule, position=position)
    yield encoded(f"!{line}" for line in labels)
    yield from encode_rows(strips(value.cells, box), b".O")


def write_picture(value: PatternValue) -> Iterator[bytes]:
    check_two_states(value)
    yield from encode_rows(board_to_write(value, 1, is_board=False)[1], b".#")
