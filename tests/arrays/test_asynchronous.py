import json

import numpy as np
import pytest
from array_reference import Reference, boards_for, draw, life_like, random_states

import lifeplane as lp
from lifeplane.cli.main import main
from lifeplane.errors import InputError

SCHEMES = [("synchronous", 0.3), ("sweep", 1), ("shuffle", 1), ("random", 1), ("shuffle", 0.6)]


def test_the_reference_generator_is_splitmix64():
    assert [draw(0, n) for n in range(2)] == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@pytest.mark.parametrize(("update", "alpha"), SCHEMES)
def test_every_family_on_every_board(any_rule, update, alpha):
    for height, width in [(6, 6), (1, 2)]:
        for suffix in boards_for(any_rule, height, width):
            rule, board = any_rule + suffix, random_states(width, (height, width), any_rule)
            expected = Reference(rule).step_asynchronously(board, 2, update, alpha, 7)
            options = {"update": update, "alpha": alpha, "seed": 7}
            assert np.array_equal(lp.step(board, 2, rule, **options), expected), rule
            assert lp.populations(board, 2, rule, **options)[2] == np.count_nonzero(expected)


@pytest.mark.parametrize("width", [63, 64, 65, 128, 300])
@pytest.mark.parametrize("alpha", [0, 0.01, 0.5, 0.85])
def test_alpha_across_words(width, alpha):
    rule, board = f"B3/S23:T{width},4", random_states(width, (4, width), "Life")
    expected = Reference(rule).step_asynchronously(board, 3, "synchronous", alpha, "text")
    assert np.array_equal(lp.step(board, 3, rule, alpha=alpha, seed="text"), expected)


@pytest.mark.parametrize(("update", "alpha"), [("synchronous", 1), *SCHEMES[:2], SCHEMES[-1]])
@pytest.mark.parametrize(
    ("rule", "height", "width"),
    [
        ("B3/S23:T64,3", 3, 64),
        ("B017/S1:K70*,3", 3, 70),
        ("R3,C0,M0,S6..12,B7..10,NN:P7,6", 6, 7),
    ],
)
def test_noise_flips_cells_after_each_generation(rule, height, width, update, alpha):
    batch, reference = random_states(1, (2, height, width), rule), Reference(rule)
    options = {"update": update, "alpha": alpha, "seed": 7, "noise": 0.1}
    expected = [
        reference.step_asynchronously(batch[n], 3, update, alpha, 7, n, noise=0.1) for n in (0, 1)
    ]
    assert np.array_equal(lp.step(batch, 3, rule, **options), expected)
    assert np.array_equal(lp.step(batch, 3, [rule, rule], **options), expected)
    assert np.array_equal(lp.populations(batch, 3, rule, **options)[:, 3], np.sum(expected, (1, 2)))
    after_one = lp.step(batch, 1, rule, **options)
    assert np.array_equal(lp.step(after_one, 2, rule, start=1, **options), expected)


@pytest.mark.parametrize("noise", [0.01, 0.5, 1])
def test_noise_on_an_empty_board_has_its_own_density(noise):
    assert lp.step(np.zeros((500, 500), bool), noise=noise, seed=1).mean() == pytest.approx(
        noise, rel=0.06
    )


def test_a_range_wider_than_a_vector():
    board = random_states(1, (44, 44), "Life")
    expected = board.copy()
    for y, x in np.ndindex(44, 44):
        count = np.roll(expected, (20 - y, 20 - x), (0, 1))[:41, :41].sum()
        expected[y, x] = 700 <= count <= 730
    rule = "R20,C0,M1,S700..730,B700..730,NM"
    assert np.array_equal(lp.step(board, 1, rule, "torus", update="sweep"), expected)


@pytest.mark.parametrize(("update", "alpha"), SCHEMES)
def test_each_board_of_a_batch_has_its_own_luck_on_any_threads(update, alpha):
    batch = np.stack([random_states(1, (5, 8), "Life")] * 7)
    reference = Reference("B3/S23:P8,5")
    expected = [reference.step_asynchronously(batch[n], 3, update, alpha, 1, n) for n in range(7)]
    for threads in (1, 2, 5):
        result = lp.step(batch, 3, threads=threads, update=update, alpha=alpha, seed=1)
        assert np.array_equal(result, expected)


@pytest.mark.parametrize(("update", "alpha"), SCHEMES)
def test_slices_equal_one_run(update, alpha):
    board = random_states(1, (150, 170), "Life")  # Large enough to be cut in mid-generation.
    options = {"boundary": "torus", "update": update, "alpha": alpha, "seed": 3}
    history = list(lp.frames(board, 90, **options))
    assert np.array_equal(lp.step(board, 90, **options), history[90])
    assert np.array_equal(lp.step(history[41], 49, start=41, **options), history[90])
    assert np.array_equal(lp.populations(board, 90, **options), np.sum(history, axis=(1, 2)))


def test_no_seed_is_a_fresh_one():
    board = random_states(1, (40, 40), "Life")
    assert not np.array_equal(lp.step(board, alpha=0.5), lp.step(board, alpha=0.5))


@pytest.mark.parametrize(
    ("update", "alpha", "generations", "density", "within"),
    [
        ("sweep", 1, 500, 0.400, 0.01),
        ("shuffle", 1, 500, 0.423, 0.01),
        ("random", 1, 500, 0.431, 0.01),
        ("synchronous", 0.5, 2000, 0.387, 0.01),
        ("synchronous", 0.85, 2000, 0.15, 0.03),
        ("synchronous", 0.95, 2000, 0.03, 0.01),
    ],
)
def test_known_densities(update, alpha, generations, density, within):
    options = {"boundary": "torus", "update": update, "alpha": alpha, "seed": 1}
    result = lp.step(lp.soup(256, seed=1), generations, **options)
    assert result.mean() == pytest.approx(density, abs=within)


@pytest.mark.parametrize("rule", ["B3/S23", "B017/S1"])
def test_a_pattern_carries_on_from_its_generation(rule):
    board = random_states(1, (7, 8), rule)
    expected = Reference(f"{rule}:T8,7").step_asynchronously(board, 3, "random", 1, 5)
    pattern = lp.Pattern.from_array(board, rule, "torus")
    for generations in (1, 2):
        *_, pattern = lp.frames(pattern, generations, update="random", seed=5)
    assert pattern.generation == 3
    assert np.array_equal(pattern.to_array() ^ pattern.background, expected)


def test_the_command_line_agrees(tmp_path, capsys):
    board = random_states(1, (7, 8), "Life")
    np.save(tmp_path / "board.npy", board)
    flags = ["-g", "4", "--update", "shuffle", "--alpha", "0.6", "--seed", "5", "--json"]
    assert main(["run", str(tmp_path / "board.npy"), "--boundary", "torus", *flags]) == 0
    expected = Reference("B3/S23:T8,7").step_asynchronously(board, 4, "shuffle", 0.6, 5)
    assert json.loads(capsys.readouterr().out)["population"] == expected.sum()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 1.5}, "from 0 to 1"),
        ({"alpha": float("nan")}, "from 0 to 1"),
        ({"alpha": 10**400}, "from 0 to 1"),
        ({"alpha": "half"}, "from 0 to 1"),
        ({"noise": -0.1}, "noise must be a number from 0 to 1"),
        ({"noise": 0.1, "rule": "/2/3"}, "between states 0 and 1"),
        ({"noise": 0.1, "boundary": "infinite"}, "noise needs a bounded board"),
        ({"seed": 1.5}, "whole number or text"),
        ({"update": "async"}, "sweep, shuffle, random"),
        ({"alpha": 0.5, "seed": 1.5}, "whole number or text"),
        ({"alpha": 0.5, "boundary": "infinite"}, "bounded board"),
        ({"update": "sweep", "rule": "B3/S23:T1,0"}, "bounded board"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(InputError, match=message):
        lp.step([[1]], **options)


def test_the_plane_and_hashlife_are_refused():
    with pytest.raises(InputError, match="bounded board"):
        lp.populations(lp.named("glider"), 1, alpha=0.5)


def test_hashlife_is_refused(capsys):
    arguments = ["glider", "-r", "B3/S23:T8,8", "--update", "sweep", "--engine", "hashlife"]
    assert main(["run", *arguments]) == 2
    assert "asynchronously; use the dense engine" in capsys.readouterr().err


@pytest.mark.parametrize("listed", [{"alpha": [1, 0.5]}, {"noise": [0, 0.5]}])
def test_a_pattern_runs_as_usual_where_its_list_leaves_nothing_to_chance(listed):
    """Outside a pattern's board the background flashes, though it is dead in a random run."""
    cells = lp.soup(8, seed=1)
    flashed = life_like([0, 3], [2, 3])
    expected = cells
    for outside in 0, 1, 0, 1:
        framed = np.pad(expected, 1, constant_values=outside)
        expected = flashed(np.lib.stride_tricks.sliding_window_view(framed, (3, 3)))

    pattern = lp.Pattern.from_array(cells, "B03/S23", "dead")
    *_, (usual, _) = lp.frames(pattern, 4, **listed)
    assert np.array_equal(usual.to_array(), expected)
    assert lp.populations(pattern, 4, **listed)[0, -1] == expected.sum()
