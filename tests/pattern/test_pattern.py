import contextlib
import copy
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import cell_set, random_grid

import lifeplane as lp
from lifeplane.core.geometry import TRANSFORMS

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}


def test_the_r_pentomino():
    settled = lp.named("R-pentomino")[1103]
    assert (settled.population, settled.generation, str(settled.rule)) == (116, 1103, "B3/S23")
    assert len(settled.find(lp.named("glider"))) == 6


def test_cells_come_in_reading_order():
    pattern = lp.Pattern.from_cells(iter([(5, 1), (-70, 1), (0, -40)]), "/2/4", states=[1, 2, 3])
    assert pattern.cells().tolist() == [[0, -40], [-70, 1], [5, 1]]
    assert pattern.states().tolist() == [3, 2, 1]
    assert (pattern.cells().dtype, pattern.states().dtype) == (np.int64, np.uint8)
    assert ((5, 1) in pattern, (5, 2) in pattern, (10**40, 0) in pattern) == (True, False, False)


def test_where_an_array_goes():
    grid = [[0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0]]
    assert lp.Pattern.from_array(grid).bounding_box == (1, 1, 1, 1)
    assert lp.Pattern.from_array(grid).to_array().tolist() == [[1]]
    board = lp.Pattern.from_array(grid, boundary="torus")
    assert (str(board.rule), board.bounding_box) == ("B3/S23:T4,3", (-1, 0, 1, 1))
    assert board.to_array().tolist() == grid
    assert board.to_array((-1, -1, 1, 3)).tolist() == [[0], [1], [0]]


def test_nothing():
    nothing = lp.Pattern.from_cells([])
    for engine in ("auto", "dense", "tiles", "hashlife"):
        later = nothing.advance(10**4, engine)
        assert (later.population, later.bounding_box, later.cells().shape) == (0, None, (0, 2))
    assert not nothing[10**30]
    assert nothing.to_array().shape == (0, 0)


def test_a_value_whatever_its_storage_or_history():
    glider = lp.Pattern.from_cells(GLIDER)
    same = [glider.advance(4, engine).translate(-1, -1) for engine in ("tiles", "hashlife")]
    assert {glider, lp.named("glider"), *same} == {glider}
    assert glider != glider.translate(1, 0)
    assert glider != glider.with_rule("HighLife")
    assert glider != "glider"


def test_the_background_counts_in_equality():
    even = lp.Pattern.from_cells([], "B0/S")
    assert (even.background, even[1].background) == (0, 1)
    assert even != even[1]
    assert even == even[2]
    with pytest.raises(lp.LifeError, match="opposite backgrounds"):
        even | even[1]
    with pytest.raises(lp.LifeError, match="opposite backgrounds"):
        even[1] | even.with_rule("B01/S")


def test_a_pickle_keeps_everything():
    pattern = lp.parse("#N Name\n#O Author\n#C Note\nbo$2bo$3o!")[8]
    for back in (pickle.loads(pickle.dumps(pattern)), copy.deepcopy(pattern)):
        assert back == pattern
        assert (back.generation, back.name, back.author) == (8, "Name", "Author")
        assert back.comments == ("Note",)


def test_operators_on_huge_patterns():
    stream = lp.named("gosper glider gun")[30 * 10**20]
    assert stream.population == 36 + 5 * 10**20
    assert (stream - lp.named("gosper glider gun")).population == 5 * 10**20
    assert stream.crop((0, 0, 36, 9)) == stream & lp.Pattern.from_array(np.ones((9, 36), bool))
    assert not stream ^ stream.transform("rcw").translate(3, 0).transform("rccw").translate(0, 3)
    assert hash(stream) == hash(stream.transform("flip").transform("flip"))
    for spell_out in (stream.cells, stream.to_array, stream.to_text):
        with pytest.raises(lp.LifeError, match=r"box.*\.mc"):
            spell_out()


@pytest.mark.parametrize("name", TRANSFORMS)
@pytest.mark.parametrize("board", ["P6,5", "T6,5", "T6+2,5", "T6,5-1", "K6*,5", "C6,5"])
def test_a_board_turns_whole(name, board):
    pattern = lp.Pattern.from_array(random_grid(3, 5, 6), f"B3/S23:{board}")
    assert pattern.transform(name)[3] == pattern[3].transform(name)


@pytest.mark.parametrize(("board", "turns"), [("S6", 4), ("K6*+1,6", 4), ("K6,6*+1", 4)])
def test_a_board_that_cannot_turn_whole_says_so(board, turns):
    pattern, turned = lp.Pattern.from_array(random_grid(3, 6, 6), f"B3/S23:{board}"), {}
    for name in TRANSFORMS:
        with contextlib.suppress(lp.LifeError):
            turned[name] = pattern.transform(name)
    assert len(turned) == turns
    assert all(turned[name][3] == pattern[3].transform(name) for name in turned)


def test_what_repeats_is_instant_where_hashlife_cannot_run():
    blinker = lp.named("blinker").with_rule("B3/S23:T0,1000")
    assert blinker[10**18 + 1] == blinker[1]
    assert not lp.parse("3o!", "R5,C0,M1,S34..58,B34..45,NM")[10**18]


def test_translating_wraps_only_on_a_torus():
    torus = lp.Pattern.from_array([[1, 1, 0], [0, 0, 0]], boundary="torus")
    assert torus.translate(2 + 3 * 10**20, -1).to_array().tolist() == [[0, 0, 0], [1, 0, 1]]
    with pytest.raises(ValueError, match="outside the board"):
        torus.with_rule(boundary="dead").translate(2, 0)


def test_cells_past_64_bits():
    far = lp.Pattern.from_cells((x + 10**30, y) for x, y in GLIDER)
    assert cell_set(far.advance(4, "tiles").translate(-(10**30) - 1, -1)) == GLIDER


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: lp.Pattern.from_array([[0, 2]]), r"\[0, 1\] is 2"),
        (lambda: lp.Pattern.from_array([[0.5]]), "is 0.5"),
        (lambda: lp.Pattern.from_array([[0, 1], [1]]), "same length"),
        (lambda: lp.Pattern.from_array([0, 1]), "2-D"),
        (lambda: lp.Pattern.from_array([["1"]]), "whole numbers"),
        (lambda: lp.Pattern.from_array([[1]], "B3/S23:T5,5", "dead"), "disagrees"),
        (lambda: lp.Pattern.from_cells([(0.5, 1)]), "pair of integers"),
        (lambda: lp.Pattern.from_cells([(9, 0)], "B3/S23:P4,4"), "outside the board"),
        (lambda: lp.named("glider").advance(-1), "0 or more"),
        (lambda: lp.named("glider")[1e6], "floats are not exact"),
        (lambda: lp.named("glider")[10**2000], "2,000 digits"),
        (lambda: lp.named("glider").advance(1, threads=0), "threads must be 1 or more"),
        (lambda: lp.named("glider").advance(1, memory="lots"), "amount of memory"),
        (lambda: lp.named("glider").transform("spin"), "unknown transform"),
        (lambda: lp.named("glider").crop((0, 0, -1, 1)), "negative"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(lp.LifeError, match=cause) as caught:
        make()
    assert isinstance(caught.value, ValueError)


def test_calling_the_class_says_how_to_make_a_pattern():
    with pytest.raises(TypeError, match="load, parse, named, from_array or from_cells"):
        lp.Pattern("3o!")


def test_a_pattern_is_not_iterable_or_changeable():
    glider = lp.named("glider")
    with pytest.raises(TypeError):
        list(glider)
    with pytest.raises(AttributeError):
        glider.population = 3
    glider.to_array()[:] = 0
    glider.cells()[:] = 0
    assert cell_set(glider) == GLIDER


def test_pickles_of_version_1_open():
    near, far, by_table = pickle.loads(Path(__file__).with_name("version_1.pickle").read_bytes())
    assert (
        cell_set(near.translate(-2, -2)) == cell_set(far.translate(-(10**30), -(10**30))) == GLIDER
    )
    assert (far.generation, far.name, far.comments) == (4 * 10**30, "Name", ("Note",))
    # Its rule file, which moves state 2 east, is long gone.
    assert (str(by_table.rule), by_table[4].cells().tolist()) == ("Drift:T5,5", [[-1, 0]])
