import itertools
import os
import signal
import threading

import numpy as np
import pytest
from array_reference import Reference, boards_for, random_states
from support import cell_set, python, random_grid

import lifeplane as lp
from lifeplane.backends import cycles
from lifeplane.errors import InputError, LimitError
from lifeplane.rules import parse_rule

EXAMPLES = [
    (
        "0000000000/0001100000/0000100000/0000000000/0000000000",
        "0000000000/0001100000/0001100000/0000000000/0000000000",
    ),
    ("00000/01100/00010/00000", "00000/00100/00100/00000"),
]


def grid_of(text):
    return [[int(cell) for cell in row] for row in text.split("/")]


@pytest.mark.parametrize(("before", "after"), EXAMPLES)
def test_the_example_boards(before, after, any_back_end):
    before, after = grid_of(before), grid_of(after)
    assert lp.step(before).tolist() == after
    assert lp.step([before] * 3).tolist() == [after] * 3
    assert [frame.tolist() for frame in lp.frames(before, 1)] == [before, after]
    assert lp.populations(before, 1).tolist() == [np.sum(before), np.sum(after)]
    for grid in (np.array(before), before):
        lp.step_in_place(grid)
        assert np.array_equal(grid, after)


@pytest.mark.parametrize("boundary", ["dead", "torus"])
def test_awkward_sizes_agree_with_the_textbook(boundary, any_back_end):
    for height, width in [(1, 1), (1, 2), (2, 1), (2, 2), (3, 5), (1, 33), (31, 1), (7, 65)]:
        expected = grid = random_grid(width, height, width, 0.6).tolist()
        for generations in range(7):
            assert lp.step(grid, generations, boundary=boundary).tolist() == expected
            expected = lp.textbook.two_grids(expected, boundary=boundary)


@pytest.mark.parametrize("is_twisted", [False, True], ids=["plain", "twisted"])
def test_every_family_on_every_board(any_rule, any_back_end, is_twisted):
    """Twisted boards are apart, so that a back end which refuses them still gets all the rest."""
    rules = [
        any_rule + suffix
        for shape in [(7, 7), (6, 10), (2, 3)]
        for suffix in boards_for(any_rule, *shape)
        if parse_rule(any_rule + suffix).topology.is_twisted == is_twisted
    ]
    if not rules:
        pytest.skip("not for Larger than Life, which has no twisted boards")
    for rule in rules:
        reference = Reference(rule)
        board = reference.rule.topology
        history = [random_states(board.width, (3, board.height, board.width), any_rule)]
        for _ in range(5):
            history.append(reference.step(history[-1]))
        assert np.array_equal(lp.step(history[0], 5, rule), history[5]), rule
        assert np.array_equal(list(lp.frames(history[0], 5, rule)), history), rule
        counts = np.count_nonzero(history, axis=(2, 3)).T
        assert np.array_equal(lp.populations(history[0], 5, rule), counts), rule


@pytest.mark.parametrize("boards", [0, 1, 31, 33, 256, 257, 513, 2500])
@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("any_back_end", ["bit-rows", "stacks"], indirect=True)
def test_batches_of_any_length(boards, threads, any_back_end):
    batch = random_states(boards, (boards, 5, 7), "Life")
    expected = Reference("B3/S23:T7,5").step(batch, 3) if boards else batch
    assert np.array_equal(lp.step(batch, 3, boundary="torus", threads=threads), expected)
    curves = lp.populations(batch, 3, boundary="torus", threads=threads)
    assert curves.shape == (boards, 4)
    assert np.array_equal(curves[:, 3], expected.sum(axis=(1, 2)))


def test_a_full_board_is_counted_without_overflow(any_back_end):
    assert (
        lp.populations(np.ones((2, 16, 16), bool), 1, "B/S8", "torus").tolist() == [[256] * 2] * 2
    )


@pytest.mark.parametrize("any_back_end", ["bit-rows", "dense", "line-buffers"], indirect=True)
def test_a_few_large_boards(any_back_end, monkeypatch):
    monkeypatch.setattr("lifeplane.arrays.functions.step_at_once", lambda *_: None)
    batch = random_states(1, (3, 300, 290), "Life")
    assert np.array_equal(lp.step(batch, 2, threads=2), Reference("B3/S23:P290,300").step(batch, 2))


@pytest.mark.parametrize("rule", ["B3/S23:T4,4", "B017/S1:P4,3", "B36/S23:K4*,3"])
@pytest.mark.parametrize("generations", [2401, 10**30 + 7])
def test_every_tiny_board_at_a_far_generation(rule, generations):
    reference = Reference(rule)
    board = reference.rule.topology
    weights = 1 << np.arange(board.width * board.height)
    every = (np.arange(2 * weights[-1])[:, None] & weights > 0).astype(np.uint8)
    power, far = reference.step(every) @ weights, np.arange(len(every))
    for digit in bin(generations)[:1:-1]:
        far, power = power[far] if digit == "1" else far, power[power]
    result = lp.step(every.reshape(-1, board.height, board.width), generations, rule)
    assert np.array_equal(result.reshape(every.shape), every[far])


@pytest.mark.parametrize("generations", [2400, 3001])
@pytest.mark.parametrize("any_back_end", ["dense", "stacks"], indirect=True)
def test_boards_that_repeat_and_boards_that_do_not(generations, any_back_end):
    batch = random_states(3, (4, 9, 11), "Life") * np.uint8([[[1]], [[0]], [[1]], [[1]]])
    for rule in ("B3/S23:T11,9", "B2/S013V:T11,9"):
        assert np.array_equal(
            lp.step(np.tile(batch, (20, 1, 1)), generations, rule)[-4:],
            Reference(rule).step(batch, generations),
        )


def test_a_glider_circles_its_torus_for_ever(any_back_end):
    board = np.pad(grid_of("010/001/111"), ((0, 10), (0, 14)))
    laps = 10**40
    expected = np.roll(board, (laps % 13, laps % 17), (0, 1))
    assert np.array_equal(lp.step(board, 4 * laps, boundary="torus"), expected)


@pytest.mark.parametrize("dtype", [bool, "u1", "i1", "i2", ">i4", "u8", "i8", "f4", "f8"])
def test_any_type_and_layout(dtype, any_back_end):
    whole = random_grid(1, 24, 70).astype(dtype)
    whole.flags.writeable = False
    for view in (whole, whole.T, whole[::-2, 3::3], np.broadcast_to(whole[0], (5, 70))):
        expected = view.tolist()
        for generations in range(1, 6):
            result, expected = lp.step(view, generations), lp.textbook.two_grids(expected)
            assert result.dtype == view.dtype
            assert result.tolist() == expected


def test_bools_stored_as_255(any_back_end):
    grid = random_grid(1, 9, 40)
    assert np.array_equal(lp.step((grid * 255).view(bool)), lp.textbook.two_grids(grid.tolist()))


def test_a_type_too_narrow_for_the_rule_becomes_bytes():
    assert lp.step(np.ones((1, 1), bool), rule="/2/3").tolist() == [[2]]
    assert lp.step(np.full((1, 1), 127, np.int8), rule="/2/256").tolist() == [[128]]


@pytest.mark.parametrize(("states", "dtype"), [(128, np.int8), (129, np.uint8)])
def test_a_type_is_kept_just_while_the_last_state_fits(states, dtype):
    result = lp.step(np.full((1, 1), states - 2, np.int8), rule=f"/2/{states}")
    assert (result.tolist(), result.dtype) == ([[states - 1]], dtype)


def test_an_infinite_boundary_is_a_window_on_the_plane():
    grid = np.array(grid_of("011/110/010"))
    cells = {(x, y) for y, x in np.argwhere(grid).tolist()}
    counts = []
    for frame in lp.frames(grid, 30, boundary="infinite"):
        assert frame.tolist() == [[int((x, y) in cells) for x in range(3)] for y in range(3)]
        counts.append(len(cells))
        cells = lp.textbook.live_cells(cells)
    assert lp.populations(grid, 30, boundary="infinite").tolist() == counts
    assert np.array_equal(lp.step(grid, 30, boundary="infinite"), frame)


def test_a_tube_wraps_one_way():
    grid = random_grid(2, 5, 6)
    expected = Reference("B3/S23:T6,25").step(np.pad(grid, ((10, 10), (0, 0))), 6)[10:-10]
    assert np.array_equal(lp.step(grid, 6, "B3/S23:T6,0"), expected)


def test_frames_are_lazy_separate_and_taken_from_a_copy(any_back_end):
    grid = random_grid(4, 8, 8)
    expected = [Reference("B3/S23:P8,8").step(grid.copy(), n) for n in (0, 3, 6)]
    endless, bounded = lp.frames(grid, every=3), lp.frames(grid, 8, every=3)
    grid[...] = 0
    assert np.array_equal(list(itertools.islice(endless, 3)), expected)
    assert np.array_equal(list(bounded), expected)


@pytest.mark.parametrize("function", [lp.step, lp.populations, lp.frames, lp.step_in_place])
@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        (np.array([[0, 1], [1, 2]]), {}, r"\[1, 1\] is 2"),
        (np.array([[0, 256]]), {}, "is 256"),
        (np.array([[0, -1]], np.int8), {"rule": "/2/256"}, "is -1|can't hold"),
        (np.array([[0, 3]]), {"rule": "/2/3"}, "from 0 to 2"),
        (np.array([[0, 0.5]]), {}, "is 0.5"),
        (np.array([[0, np.nan]]), {}, "is nan"),
        (np.array([["0", "1"]]), {}, "bools or whole numbers"),
        (np.ma.masked_equal([[0, 1]], 1), {}, "masked"),
        (np.zeros(4), {}, r"\(H, W\)"),
        (np.zeros(()), {}, r"\(H, W\)"),
        (np.array([[0, 1], [1, 2]], np.uint8), {}, r"\[1, 1\] is 2"),
        (np.full((40, 40), 2, np.uint8), {}, r"\[0, 0\] is 2"),
        (np.zeros((3, 0)), {}, "at least one row"),
        ([[0, 1], [0]], {}, "same length"),
        (None, {}, "not NoneType"),
        (np.zeros((3, 4)), {"rule": "B3/S23:T3,4"}, "4 columns and 3 rows"),
        (np.zeros((3, 4)), {"rule": "B3/S23:T4,3", "boundary": "dead"}, "disagrees"),
        (np.zeros((3, 4)), {"boundary": "wrap"}, "unknown boundary"),
        (np.zeros((3, 4)), {"rule": "B0/S8", "boundary": "infinite"}, "fills empty|no room"),
        (np.zeros((3, 4)), {"generations": -1}, "0 or more"),
    ],
)
def test_bad_arguments(function, a, options, message):
    before = repr(a)
    with pytest.raises(InputError, match=message):
        function(a, **{"generations": 1} | options)
    assert repr(a) == before


def test_a_result_too_large_for_memory_is_refused():
    with pytest.raises(lp.LifeError, match="out of memory"):
        lp.step(np.broadcast_to(False, (10**7, 10**7)))


def test_a_curve_too_long_is_refused():
    with pytest.raises(LimitError, match="limited"):
        lp.populations([[1]], 10**30)


@pytest.mark.parametrize(("shape", "generations"), [((1, 1), 11), ((3, 1, 1), 3)])
def test_curves_may_have_just_as_many_points_as_the_limit(shape, generations, monkeypatch):
    monkeypatch.setattr("lifeplane.arrays.functions.MAX_CURVE_POINTS", 12)
    assert lp.populations(np.ones(shape), generations).size == 12
    with pytest.raises(LimitError, match="limited to 12 points"):
        lp.populations(np.ones(shape), generations + 1)


@pytest.mark.parametrize("options", [{}, {"alpha": 0.5}, {"update": "random"}])
def test_ctrl_c_stops_every_thread(options):
    batch = random_states(1, (600, 40, 40), "Life")
    lp.step(batch, 1, "B2/S", "torus", **options)
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        lp.step(batch, 10**15, "B2/S", "torus", threads=2, **options)


@pytest.mark.parametrize("width", [63, 64, 65, 128, 700])
@pytest.mark.parametrize("kind", "PT")
def test_rows_of_several_words(width, kind, any_back_end):
    rule, batch = f"B017/S1:{kind}{width},3", random_states(width, (2, 3, width), "Life")
    for generations in (3, 4):
        expected = Reference(rule).step(batch, generations)
        assert np.array_equal(lp.step(batch, generations, rule), expected)


def test_any_leading_axes_are_a_batch(any_back_end):
    boards = random_states(1, (3, 2, 2, 5, 6), "Life").swapaxes(0, 1)
    expected = Reference("B3/S23:P6,5").step(boards, 2)
    assert np.array_equal(lp.step(boards, 2), expected)
    assert np.array_equal(list(lp.frames(boards, 2))[2], expected)
    assert np.array_equal(lp.populations(boards, 2)[..., 2], expected.sum(axis=(-2, -1)))
    lists = boards.tolist()
    lp.step_in_place(lists, 2)
    assert lists == expected.tolist()


@pytest.mark.parametrize(("own", "given"), [("B36/S23", {}), ("B2/S", {"rule": "HighLife"})])
def test_a_pattern_runs_on_its_own_board_under_its_own_rule_or_another(own, given):
    cells = {(x, y) for y, x in np.argwhere(random_grid(3, 12, 12, 0.6)).tolist()}
    pattern, history = lp.Pattern.from_cells(cells, own), [cells]
    for _ in range(20):
        history.append(lp.textbook.live_cells(history[-1], "B36/S23"))
    assert lp.populations(pattern, 20, **given).tolist() == list(map(len, history))
    assert list(map(cell_set, lp.frames(pattern, 20, every=6, **given))) == history[::6]
    under_life = len(lp.textbook.live_cells(cells))
    assert under_life != len(history[1])
    assert lp.populations(pattern, 1, "B3/S23")[1] == under_life
    assert lp.populations(pattern, 1, ["Life", "B36/S23"])[:, 1].tolist() == [
        under_life,
        len(history[1]),
    ]
    with pytest.raises(InputError, match=r"\.advance"):
        lp.step(pattern)


def test_homework_loads_no_compiler():
    done = python("""
import sys, lifeplane as lp, numpy as np
board = [[0, 0, 0, 0, 0], [0, 1, 1, 0, 0], [0, 0, 0, 1, 0], [0, 0, 0, 0, 0]]
lp.step(board), lp.step(np.array(board), 9, "B36/S23", "torus"), lp.populations(board, 20)
list(lp.frames(board, 5)), lp.step_in_place(board)
print(board[1], "llvmlite" in sys.modules)
lp.populations(board, 20_000)
print("llvmlite" in sys.modules)
""")
    assert done.stdout == "[0, 0, 1, 0, 0] False\nTrue\n", done.stderr


def test_a_repeat_is_found_though_the_machine_keeps_pausing():
    ticks = itertools.accumulate(0.01 if n % 23 == 0 else 1e-6 for n in itertools.count())
    phase = [0]

    def run(generations):
        assert generations < 10**9
        phase[0] = (phase[0] + generations) % 221
        return generations

    skipper, left = cycles.CycleSkipper(run, lambda: phase[0], int.__eq__, ticks.__next__), 10**40
    for _ in range(1000):
        left -= skipper.run(left)
    assert (left, phase[0]) == (0, 10**40 % 221)
