"""Golly's macrocell format: a quadtree, children first, with each distinct node once.

A node of level n is 2^n cells wide. Two-state files start from 8x8 pictures, and the others from
2x2 squares of states. The last node is the root, with its corner at (-2^(n-1), 1 - 2^(n-1)).
Only the levels up to a block's are ever turned into cells.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.errors import InputError, LimitError
from lifeplane.formats.notes import Notes, encoded, read_generation, split_tag, tagged_lines
from lifeplane.formats.position import choose_rule, make_value
from lifeplane.formats.runs import Alphabet, decode_runs
from lifeplane.formats.source import Source
from lifeplane.rules import LIFE, Rule
from lifeplane.rules.families.lifelike import LifelikeRule
from lifeplane.storage import Blocks, Cells, Quadtree
from lifeplane.storage.bits import SIDE, SIDE_LOG, Bits
from lifeplane.storage.placement import missing_state
from lifeplane.storage.rows import distinct_rows
from lifeplane.storage.value import PatternValue

MAX_LEVEL = 6650
"""Enough for the farthest that a pattern gets in the most generations that can be asked for."""
MAX_NODES = 1 << 25

_PICTURE_LEVEL = 3
_PICTURE = Alphabet({".": 0, "*": 1}, counted=False)
_NODE = r"[.*$]++|\d{1,12}(?:[ \t]++\d{1,12}){4}"
_NODES_AT_ONCE = 1 << 16


class _Nodes(NamedTuple):
    """A file's nodes by their numbers. Node 0 is the empty node, and has level 0."""

    levels: NDArray[np.int64]
    children: NDArray[np.int64]
    is_picture: NDArray[np.bool_]
    pictures: list[str]
    error: Callable[[int, str], InputError]


def read(source: Source, start: int) -> PatternValue:
    start = source.signature_end(start)
    if source.text.count("\n", start) > MAX_NODES:
        raise source.error(f"a macrocell file is limited to {MAX_NODES:,} lines", kind=LimitError)
    stop = source.rows_end(start, _NODE, "a node is a picture in '.', '*' and '$', or five numbers")
    notes = _read_notes(source, start, stop)
    rule = choose_rule(source, notes)
    nodes = _read_nodes(source, start, stop)
    if nodes.levels.max() > MAX_LEVEL:
        cause = f"a macrocell file is limited to {MAX_LEVEL:,} levels"
        raise source.error(cause, kind=LimitError)
    _check_tree(nodes, rule, source.rule is not None)
    return make_value(source, notes, rule, _tree_of(nodes), "mc")


def _read_notes(source: Source, start: int, stop: int) -> Notes:
    notes = Notes()
    for at, line in source.comments(start, stop):
        tag, text = split_tag(line)
        if tag == "R":
            notes.rule, notes.rule_at = text, at
        elif tag == "G":
            notes.generation = read_generation(source, text, at)
        elif line.startswith("#FRAMES"):
            raise source.error("this is a timeline; save one frame of it instead", at)
        else:
            notes.add_tagged(line)
    notes.find_rule(source, stop)
    return notes


def _read_nodes(source: Source, start: int, stop: int) -> _Nodes:
    def error(number: int, cause: str) -> InputError:
        places = (at for at, line in source.lines(start, stop) if line[0] != "#")
        return source.error(cause, next(islice(places, number - 1, None)))

    numbers, is_picture = [np.zeros((1, 5), np.int64)], [np.zeros(1, np.bool_)]
    pictures: list[str] = []
    for first, last in source.pieces(start, stop):
        stripped = map(str.strip, source.text[first:last].split("\n"))
        lines = [line for line in stripped if line and line[0] != "#"]
        drawn = np.array([line[0] in ".*$" for line in lines], np.bool_)
        listed = " ".join(line for line in lines if line[0] not in ".*$")
        table = np.zeros((len(lines), 5), np.int64)
        table[drawn, 0] = _PICTURE_LEVEL
        table[~drawn] = np.fromstring(listed, np.int64, sep=" ").reshape(-1, 5)
        numbers.append(table)
        is_picture.append(drawn)
        pictures += [line.rstrip(".$") for line in lines if line[0] in ".*$"]
    table = np.concatenate(numbers)
    return _Nodes(table[:, 0], table[:, 1:], np.concatenate(is_picture), pictures, error)


def _check_tree(nodes: _Nodes, rule: Rule, is_replacement: bool) -> None:
    levels, children = nodes.levels, nodes.children

    def refuse_first(wrong: NDArray[Any], cause: Callable[[int, int], str]) -> None:
        if wrong.any():
            number, quadrant = map(int, np.argwhere(wrong)[0])
            raise nodes.error(number, cause(number, int(children[number, quadrant])))

    numbers, holds_states = np.arange(len(levels))[:, None], (levels == 1)[:, None]
    refuse_first((levels[:, None] == 0) & (numbers > 0), lambda *_: "a node's level can't be 0")
    refuse_first(
        holds_states & (children >= rule.states),
        lambda _, s: missing_state(s, rule, is_replacement),
    )
    links = np.where(holds_states, 0, children)
    refuse_first(
        (links >= numbers) & (links > 0),
        lambda _, child: f"this line uses node {child} before it is defined",
    )
    refuse_first(
        (links > 0) & (levels[links] != levels[:, None] - 1),
        lambda number, child: (
            f"a node of level {levels[number]} can't hold node {child}, of level {levels[child]}"
        ),
    )
    if len(levels) > 1 and levels[:-1].max() >= levels[-1]:
        raise nodes.error(
            len(levels) - 1, "the last node must be the one largest; is the file cut off?"
        )
    is_held = np.zeros(len(levels), np.bool_)
    is_held[links], is_held[[0, -1]] = True, True
    refuse_first(~is_held[:, None], lambda *_: "no other node holds this one; is the file cut off?")


def _tree_of(nodes: _Nodes) -> Cells:
    top = int(nodes.levels[-1])
    if top == 0:
        return Blocks.empty()
    by_level = np.argsort(nodes.levels, kind="stable")
    members = np.split(by_level, np.searchsorted(nodes.levels[by_level], np.arange(1, top + 1)))
    rank = np.zeros(len(by_level), np.int32)  # Of each node among those of its level, from 1.
    for numbers in members[1:]:
        rank[numbers] = np.arange(1, len(numbers) + 1)

    def children_at(level: int) -> NDArray[np.int32]:
        children = nodes.children[np.concatenate([[0], members[level]])]
        return np.asarray(children if level == 1 else rank[children], np.int32)

    # A square of level 0 is one cell, and its index is its state.
    planes = max(1, int(children_at(1).max()).bit_length())
    squares = _cell_squares(planes)
    for level in range(1, min(top, SIDE_LOG) + 1):
        squares = _joined(squares, children_at(level))
        if level == _PICTURE_LEVEL:
            squares[rank[nodes.is_picture], 0] = _picture_rows(nodes)
    leaves = np.pad(squares, [(0, 0), (0, 0), (0, SIDE - squares.shape[2])])
    half = 1 << (top - 1)
    return Quadtree(leaves, [*map(children_at, range(SIDE_LOG + 1, top + 1))], -half, 1 - half)


def _cell_squares(planes: int) -> Bits:
    states, bit_numbers = np.ogrid[: 1 << planes, :planes]
    return ((states >> bit_numbers) & 1).astype(np.uint32)[:, :, None]


def _joined(squares: Bits, children: NDArray[np.int32]) -> Bits:
    nw, ne, sw, se = (squares[children[:, quadrant]] for quadrant in range(4))
    side = squares.shape[2]
    return np.concatenate([nw | (ne << side), sw | (se << side)], axis=2)


def _picture_rows(nodes: _Nodes) -> NDArray[np.uint32]:
    """The eight rows of every picture, read as if the pictures were one tall column."""
    rows = np.zeros((len(nodes.pictures) // 4 + 1, SIDE), np.uint32)
    text = "".join(picture + "$" * (8 - picture.count("$")) for picture in nodes.pictures)
    if text:
        cells, (width, height) = decode_runs(Source("", text), 0, len(text), _PICTURE, LIFE)
        if width > 8 or height > 8 * len(nodes.pictures):
            _refuse_large_picture(nodes)
        rows[cells.keys[:, 1]] = cells.bits[:, 0]
    return rows.reshape(-1, 8)[: len(nodes.pictures)]


def _refuse_large_picture(nodes: _Nodes) -> None:
    for number, picture in zip(np.flatnonzero(nodes.is_picture), nodes.pictures, strict=True):
        rows = picture.split("$")
        if max(len(rows), *map(len, rows)) > 8:
            raise nodes.error(int(number), "this picture is larger than 8x8")


def write(value: PatternValue) -> Iterator[bytes]:
    lines = ["[M2] (lifeplane)", f"#R {value.rule}"]
    if value.generation:
        lines.append(f"#G {value.generation}")
    header = encoded([*lines, *tagged_lines(value)])
    box = value.cells.bounding_box
    if box is None:
        yield header
        return

    reach = max(-box.x, box.right, 1 - box.y, box.bottom - 1)
    top = max(SIDE_LOG, (reach - 1).bit_length() + 1)
    if top > MAX_LEVEL:
        raise LimitError(f"a file is limited to {MAX_LEVEL:,} levels")
    half = 1 << (top - 1)
    tree = Quadtree.of(value.cells).window(-half, 1 - half, top - SIDE_LOG)

    lowest = _PICTURE_LEVEL if _has_pictures(value.rule) else 1
    squares, levels = tree.leaves, list(tree.levels)
    for _ in range(SIDE_LOG - lowest):
        squares, places = distinct_rows(_children_of(squares))
        levels.insert(0, places.reshape(-1, 4))
    if len(squares) + sum(map(len, levels)) + header.count(b"\n") > MAX_NODES:
        raise LimitError(f"a file is limited to {MAX_NODES:,} lines")

    yield header
    if lowest == _PICTURE_LEVEL:
        yield from _picture_lines(squares[1:, 0])
    else:
        bits = _children_of(squares[1:]).reshape(-1, 4, tree.planes)
        yield from _node_lines(1, bits @ (1 << np.arange(tree.planes)))
    before, written = 0, len(squares) - 1
    for level, nodes in enumerate(levels, lowest + 1):
        yield from _node_lines(level, np.where(nodes[1:] > 0, nodes[1:] + before, 0))
        before, written = written, written + len(nodes) - 1


def _has_pictures(rule: Rule) -> bool:
    """Golly reads 8x8 pictures only under the rules that its two-state algorithms run."""
    is_generations = re.search("/.*/2[VH]?$", rule.spelling)
    return isinstance(rule, LifelikeRule) and rule.states == 2 and not is_generations


def _children_of(squares: Bits) -> Bits:
    half = squares.shape[2] // 2
    halves = (squares[:, :, :half], squares[:, :, half:])
    children = [part for rows in halves for part in (rows & ((1 << half) - 1), rows >> half)]
    return np.stack(children, axis=1).reshape(-1, squares.shape[1], half)


def _picture_lines(pictures: NDArray[np.uint32]) -> Iterator[bytes]:
    letters = str.maketrans("01", ".*")
    drawn_rows = [f"{row:b}"[::-1].translate(letters).rstrip(".") + "$" for row in range(256)]
    for start in range(0, len(pictures), _NODES_AT_ONCE):
        some = np.array(drawn_rows, object)[pictures[start : start + _NODES_AT_ONCE]].tolist()
        yield encoded("".join(rows).rstrip("$") + "$" for rows in some)


def _node_lines(level: int, children: NDArray[Any]) -> Iterator[bytes]:
    for start in range(0, len(children), _NODES_AT_ONCE):
        some = children[start : start + _NODES_AT_ONCE]
        yield (b"%d %%d %%d %%d %%d\n" % level) * len(some) % tuple(some.ravel().tolist())
