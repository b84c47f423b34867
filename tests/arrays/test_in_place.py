import os
import re
import signal
import threading
import tracemalloc

import numpy as np
import pytest
from array_reference import LARGER, LOPSIDED, Reference, boards_for, random_states

import lifeplane as lp
from lifeplane.errors import InputError


@pytest.fixture
def no_copies(monkeypatch):
    """Even a small board goes through the line buffers, or is cut into several bands."""
    monkeypatch.setattr("lifeplane.arrays.in_place.FEW_CELLS", 0)


@pytest.mark.parametrize("worth_compiling", [0, 10**30])
def test_every_family_on_every_board(any_rule, no_copies, monkeypatch, worth_compiling):
    monkeypatch.setattr("lifeplane.backends.programs.GATES_WORTH_COMPILING", worth_compiling)
    for height, width in [(17, 17), (9, 70), (2, 3), (1, 1)]:
        for suffix in boards_for(any_rule, height, width):
            batch = random_states(width, (2, height, width), any_rule)
            expected = Reference(any_rule + suffix).step(batch, 5)
            lp.step_in_place(batch, 5, any_rule + suffix)
            assert np.array_equal(batch, expected), suffix


@pytest.mark.parametrize("kind", "PT")
@pytest.mark.parametrize("width", [1, 63, 64, 65, 128, 256, 257, 520])
def test_many_generations_to_a_trip(kind, width, no_copies, monkeypatch):
    monkeypatch.delattr("lifeplane.arrays.in_place._stepper")  # Only line buffers make trips.
    rule = f"{LOPSIDED}:{kind}{width},66"
    board, reference = random_states(width, (66, width), LOPSIDED), Reference(rule)
    for generations in (2, 15, 17):
        expected = reference.step(board, generations)
        lp.step_in_place(board, generations, rule)
        assert np.array_equal(board, expected)


@pytest.mark.parametrize("dtype", [bool, "u1", "i1", "u2", "i4", ">i4", "i8", "f8"])
@pytest.mark.parametrize(
    "view",
    [
        lambda a: a[1:-1, 3:-2],
        lambda a: a[::-1, ::-1],
        lambda a: a[1::2, ::3],
        lambda a: a.T[2:, 1:],
        lambda a: a[:, 5:6],
        lambda a: a.reshape(20, 50, 3).transpose(2, 0, 1),
        lambda a: a.reshape(2, 5, 2, 150)[..., :70],
        lambda a: a.reshape(2, 5, 3, 10, 10)[:, :4, 1:],
    ],
)
def test_a_view_is_rewritten_and_nothing_around_it(dtype, view, no_copies):
    whole = random_states(1, (20, 150), LOPSIDED).astype(dtype)
    expected = whole.copy()
    height, width = view(whole).shape[-2:]
    rule = f"{LOPSIDED}:T{width},{height}"
    view(expected)[...] = Reference(rule).step(view(whole).astype(np.uint8), 3)
    lp.step_in_place(view(whole), 3, rule)
    assert np.array_equal(whole, expected)


@pytest.mark.parametrize(
    ("rule", "rows"), [("B3/S23:T4096,1500", 16), ("B3/S23:K4096*,1500", 100), (LARGER, 150)]
)
def test_memory_is_a_few_rows(rule, rows):
    board = random_states(1, (1500, 4096), rule)
    generations = 20 if rows == 16 else 1
    lp.step_in_place(board, generations, rule)
    tracemalloc.start()
    lp.step_in_place(board, generations, rule)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows * board[0].nbytes


def test_a_small_board_at_a_far_generation():
    blinker = np.array([[0, 0, 0], [1, 1, 1], [0, 0, 0]])
    lp.step_in_place(blinker, 10**30 + 1)
    assert blinker.tolist() == [[0, 1, 0]] * 3


def read_only():
    array = np.ones((3, 3), int)
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    ("a", "rule", "message"),
    [
        (read_only(), "Life", "read-only"),
        (np.lib.stride_tricks.as_strided(np.ones(9, "u1"), (3, 3), (1, 1)), "Life", "share memory"),
        (np.ones((3, 3), bool), "/2/3", "can't hold the 3 states"),
        ([[1, 1, 1]] * 3, "Life", "same list"),
        ([[1, 1], (1, 0)], "Life", "must be lists"),
        (((1, 1), (1, 0)), "Life", "not tuple"),
    ],
)
def test_what_cannot_be_rewritten_is_left_untouched(a, rule, message):
    before = repr(a)
    with pytest.raises(InputError, match=message):
        lp.step_in_place(a, rule=rule)
    assert repr(a) == before


@pytest.mark.parametrize("rule", ["B2/S:T200,200", "B2/S:K200*,200"])
def test_ctrl_c_leaves_a_whole_generation(rule, monkeypatch):
    monkeypatch.setattr("lifeplane.backends.programs.GATES_WORTH_COMPILING", 0)
    start = random_states(1, (200, 200), rule)
    lp.step_in_place(start, 1, rule)
    board = start.copy()
    threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt) as caught:
        lp.step_in_place(board, 10**15, rule)
    done = int(re.search(r"by (\d+) of", caught.value.__notes__[0])[1])
    assert np.array_equal(board, lp.step(start, done, rule))


@pytest.mark.parametrize(("rule", "dtype"), [("B3/S23:T9,8", float), ("B3/S23:K9*,8", np.uint8)])
def test_many_small_boards_that_the_line_buffers_do_not_cover(rule, dtype):
    batch = random_states(1, (500, 8, 9), rule)
    expected, batch = Reference(rule).step(batch, 3), batch.astype(dtype)
    lp.step_in_place(batch, 3, rule)
    assert np.array_equal(batch, expected)
