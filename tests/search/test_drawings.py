"""`solve`, against every board of a small size."""

import numpy as np
import pytest
from rules import definitions
from search.brute_force import every_board, histories

import lifeplane as lp
from lifeplane.rules import parse_rule
from lifeplane.search import solve

LIFE = definitions.totalistic([3], [2, 3])


def check_drawings(definition, text, width, height, drawn, period=None, moves=(0, 0), count=6):
    """Real histories with cells hidden, and some changed. Gives how many have a solution."""
    rule, rng = parse_rule(text), np.random.default_rng([width, drawn, period or 0])
    last = max(drawn - 1, period or 0)
    fitting = every = histories(definition, rule, every_board(width, height)[1:], last)
    if period:
        frames = np.pad(every, ((0, 0), (0, 0), (2, 2), (2, 2)))
        repeats = (np.roll(frames[:, 0], moves[::-1], (1, 2)) == frames[:, period]).all(axis=(1, 2))
        fitting = every[repeats & (rule.background(period) == rule.background(0))]
    box = rule.topology.box or (0, 0, width, height)
    solved = 0
    for trial in range(count):
        source = fitting if len(fitting) and trial % 3 else every
        drawing = np.zeros((drawn, height, width), int)
        if len(source):
            drawing += source[rng.integers(len(source)), :drawn]
        drawing ^= rng.random(drawing.shape) < 0.1 * (trial % 2)
        drawing[rng.random(drawing.shape) < rng.choice([0.3, 0.6, 0.9])] = -1
        agree = ((fitting[:, :drawn] == drawing) | (drawing < 0)).all(axis=(1, 2, 3))
        answers = fitting[agree, 0]
        solved += bool(len(answers))
        for minimal in False, True:
            found = solve(drawing, period, moves, text, minimal=minimal)
            assert (found is None) == (not len(answers))
            if found is not None:
                assert (answers == found.to_array(box)).all(axis=(1, 2)).any()
                assert found.population == found.to_array(box).sum()
                assert not minimal or found.population == answers.sum(axis=(1, 2)).min()
    return solved


def test_every_family(definition):
    shapes = [(1, None), (3, None), (1, 1), (2, 2), (4, 2)]
    assert sum(check_drawings(definition, definition.text, 4, 3, *s, count=3) for s in shapes)


@pytest.mark.parametrize(
    ("drawn", "period", "moves"),
    [(2, None, (0, 0)), (1, 1, (0, 0)), (3, 2, (0, 0)), (1, 4, (1, 1)), (5, 4, (-1, 1))],
)
def test_life_in_four_by_four(drawn, period, moves):
    assert 0 < check_drawings(LIFE, "B3/S23", 4, 4, drawn, period, moves, count=12) < 12


@pytest.mark.parametrize("board", ["T4,3", "P4,3", "K4*,3"])
def test_on_a_board(board):
    assert check_drawings(LIFE, f"B3/S23:{board}", 4, 3, 2, 2)


def test_the_empty_pattern_is_no_answer():
    assert solve("..\n..") is solve("??", 1) is None


def test_a_drawn_generation_that_is_not_the_first_again():
    blinker = "...\nOOO\n...\n\n.O.\n.O.\n.O."
    assert (solve(blinker, 1), solve(blinker, 2).population) == (None, 3)


def test_a_move_out_of_the_drawing():
    assert solve("???\n???", 1, (10**30, 0)) is None


BLINKER = [[[0, 0, 0, 0], [0, -1, -1, -1], [-1, 0, 0, 0]], [[0, 0, 1, 0]] * 3]


@pytest.mark.parametrize(
    "cells",
    [
        "....\n.???\n?...\n\n..O.\n..O.\n..O.",
        "\n  ....\n  .???\n  ?...\n  \n\n  ..O.\n  ..O.\n  ..O.\n  ",
        "! A row\r\n.... \r\n.???\r\n?...\r\n\r\n!A column\r\n..O.\r\n..O.\r\n..O.\r\n\r\n",
        BLINKER,
        np.array(BLINKER, float),
    ],
)
def test_the_ways_to_give_a_drawing(cells):
    assert solve(cells).cells().tolist() == [[1, 1], [2, 1], [3, 1]]


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        ("..?\n.x?", {}, "line 2: 'x' in column 2"),
        ("\n\n O\nO ", {}, "line 3: ' ' in column 1"),
        ("0 1\n1 0", {}, "line 1: '0' in column 1"),
        ("..?\n.O", {}, "line 2: this row is 2 wide, and the first is 3"),
        ("..\n..\n\n...\n...", {}, "line 4: this row is 3 wide"),
        ("..\n..\n\n..\n..\n\n..", {}, "line 7: generation 2.* is 1 high, and generation 0 is 2"),
        ("..\n\n..\n..", {}, "line 3: generation 1.* is 2 high"),
        ("\n! Nothing\n", {}, "no cells"),
        pytest.param("?" * 1_000_001, {}, "1,000,000 characters", id="long"),
        ([[0, 1], [2, 0]], {}, r"at \[1, 0\] is 2"),
        ([[0.5]], {}, "is 0.5"),
        (np.array([[255]], np.uint8), {}, "is 255"),
        ([[0, 1], [0]], {}, "differ in size"),
        ([0, 1], {}, r"shape \(2,\)"),
        ([[]], {}, "shape"),
        (["..", "O?"], {}, "a drawing is text"),
        (None, {}, "a drawing is text"),
        (lp.named("glider"), {}, "not a Pattern"),
        ("??", {"period": 0}, "1 or more"),
        ("??", {"period": 10**30}, "1,000 generations"),
        ("??", {"displacement": (1, 0)}, "needs a period"),
        ("??", {"period": 4, "displacement": (1, 0), "rule": "Life:T9"}, "on the plane"),
        ("?????", {"rule": "Life:T4"}, "doesn't fit"),
        ("??", {"rule": "WireWorld"}, "two states"),
        (np.ones((400, 400)), {}, "100,000 cells"),
        (np.ones((60, 60)), {"minimal": True}, "2,500 cells"),
    ],
)
def test_refusals(cells, options, message):
    with pytest.raises(ValueError, match=message) as caught:
        solve(cells, **options)
    assert isinstance(caught.value, lp.LifeError)
