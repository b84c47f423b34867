"""Every engine against the textbook, over rules, awkward sizes, generation counts and threads."""

import random

import numpy as np
import pytest
from support import cell_set, random_grid

import lifeplane as lp
from lifeplane import textbook
from lifeplane.backends.dense import conversions
from lifeplane.backends.dense import engine as dense
from lifeplane.backends.tiles import engine as tile_engine
from lifeplane.backends.tiles import thread_tuner as tuner

RULES = [
    "B3/S23",
    "B36/S23",
    "B2/S",
    "B3678/S34678",
    "B1357/S1357",
    "B35678/S5678",
    "B3/S012345678",
]
AWKWARD = [1, 2, 3, 23, 24, 25, 31, 32, 33, 63, 64, 65, 255, 256, 257, 511, 512, 513]


@pytest.fixture(autouse=True)
def threads_on_small_jobs(monkeypatch):
    monkeypatch.setattr(dense, "_WORDS_TO_WAKE_A_THREAD", 1)
    monkeypatch.setattr(dense, "_WORDS_BETWEEN_MEETINGS", 1)
    monkeypatch.setattr(conversions, "_ARRAY_PIECE", 1)
    monkeypatch.setattr(conversions, "_BLOCKS_PIECE", 1)
    monkeypatch.setattr(tile_engine, "_VISITS_TO_WAKE_THREADS", 0)
    monkeypatch.setattr(tuner.ThreadTuner, "visits_for_a_thread", 1)


def rolled(grid, rule, boundary, generations):
    """The textbook's sum of neighbours, in NumPy for boards too large for lists."""
    births, survivals = ([int(n) for n in part[1:]] for part in rule.split("/"))
    for _ in range(generations):
        padded = np.pad(grid, 1, "wrap" if boundary == "torus" else "constant")
        near = np.lib.stride_tricks.sliding_window_view(padded, grid.shape).sum((0, 1)) - grid
        grid = np.where(grid, np.isin(near, survivals), np.isin(near, births)).astype(np.uint8)
    return grid


@pytest.mark.parametrize("seed", range(60))
def test_boards(seed):
    rng = random.Random(seed)
    rule, boundary = rng.choice(RULES), rng.choice(["dead", "torus"])
    sides = [rng.choice(AWKWARD), rng.choice(AWKWARD[:9])]
    grid = random_grid(seed, *(sides if seed % 2 else sides[::-1]))
    generations, expected = rng.randint(1, 9), grid.tolist()
    for _ in range(generations):
        expected = textbook.two_grids(expected, rule, boundary)
    start = lp.Pattern.from_array(grid, rule, boundary)
    for engine in ("dense", "tiles", "auto"):
        after = start.advance(generations, engine, threads=rng.randint(1, 4))
        assert after.to_array().tolist() == expected, engine


@pytest.mark.parametrize("shape", [(700, 130), (210, 4100), (64, 9000), (1500, 1000)])
@pytest.mark.parametrize("boundary", ["dead", "torus"])
def test_boards_that_take_several_generations_a_pass(shape, boundary):
    grid = random_grid(1, *shape)
    expected = rolled(grid, "B3/S23", boundary, 37)
    start = lp.Pattern.from_array(grid, boundary=boundary)
    for threads in (1, 2, 3):
        assert np.array_equal(start.advance(37, "dense", threads).to_array(), expected)


@pytest.mark.parametrize("board", ["T", "P", "K", "C"])
@pytest.mark.parametrize("depth", [2, 7])
def test_threads_that_share_many_bands_and_passes(board, depth, monkeypatch):
    monkeypatch.setattr(dense, "_MAX_DEPTH", depth)
    start = lp.Pattern.from_array(random_grid(2, 900, 600), f"B3/S23:{board}600,900")
    expected = start.advance(101, "tiles", 1)
    for threads in (2, 3, 7):
        assert start.advance(101, "dense", threads) == expected


@pytest.mark.parametrize("seed", range(40))
def test_the_plane_in_uneven_steps(seed):
    rng = random.Random(seed)
    rule = rng.choice(RULES)
    cells = set()
    for patch in range(rng.randint(1, 3)):
        x, y = rng.randint(-90, 90), rng.randint(-90, 90)
        grid = random_grid(seed * 3 + patch, rng.randint(1, 20), rng.randint(1, 20))
        cells |= {(x + column, y + row) for row, column in np.argwhere(grid).tolist()}
    start = lp.Pattern.from_cells(cells, rule)
    simulations = [
        lp.Simulation(start, engine, threads=rng.randint(1, 4))
        for engine in ("dense", "tiles", "hashlife", "auto")
    ]
    steps = rng.choices([1, 1, 2, 3, 4, 5, 16, 17], k=5)
    for step in steps + ([97, 3, 3, 3, 3, 64] if rule in RULES[:2] else []):
        for _ in range(step):
            cells = textbook.live_cells(cells, rule)
        for simulation in simulations:
            simulation.step(step)
            assert cell_set(simulation.pattern) == cells, simulation.engine


@pytest.mark.parametrize("stride", [1, 2, 3, 4, 400])
def test_a_glider_wakes_sleeping_tiles_from_every_side(stride):
    targets = lp.named("block") | lp.named("blinker").translate(5, 1)
    for number, turn in enumerate(["identity", "rcw", "flip", "rccw"] * 2):
        start = targets | lp.named("glider").translate(-50 - number, -51).transform(turn)
        cells = cell_set(start)
        for _ in range(400):
            cells = textbook.live_cells(cells)
        simulation = lp.Simulation(start, "tiles")
        while simulation.generation < 400:
            simulation.step(min(stride, 400 - simulation.generation))
        assert cell_set(simulation.pattern) == cells


@pytest.mark.parametrize("board", ["T5000,4000", "T0,700", "P3000,0", "K2000*,2000", "S1500"])
def test_a_glider_crosses_a_large_board_the_same_on_both_engines(board):
    start = lp.named("glider").with_rule(f"B3/S23:{board}")
    assert start.advance(12_001, "tiles") == start.advance(12_001, "dense")


def test_a_glider_comes_home_on_a_torus_of_any_size():
    glider = lp.named("glider")
    small = glider.with_rule("B3/S23:T20,30")
    assert small[10**18] == small.translate(10**18 // 4, 10**18 // 4)
    huge = glider.with_rule("B3/S23:T2000000000,2000000000").translate(10**9 - 50, 10**9 - 70)
    assert huge.advance(4000, memory="20MB") == huge.translate(1000, 1000)


def test_memory_follows_the_occupied_area():
    blinker = lp.named("blinker")
    pair = blinker | blinker.translate(10**12, 10**12)
    assert pair.advance(10**6, "tiles", memory="1MB") == pair
    # The tiles that a glider leaves behind would not fit.
    glider = lp.named("glider")
    assert glider.advance(10**6, "tiles", memory="200kB") == glider.translate(250_000, 250_000)


def test_an_engine_that_cannot_do_the_job_says_why():
    blinker = lp.named("blinker")
    with pytest.raises(lp.LifeError, match=r"dense engine.*far apart"):
        (blinker | blinker.translate(10**12, 0)).advance(1, "dense")
    with pytest.raises(lp.LifeError, match=r"tiles engine.*HashLife"):
        (blinker | blinker.translate(10**30, 0)).advance(1, "tiles")
    with pytest.raises(lp.LifeError, match=r"hashlife engine.*infinite plane"):
        blinker.with_rule("B3/S23:T9,9").advance(1, "hashlife")
    with pytest.raises(lp.LifeError, match="unknown engine 'quick'"):
        blinker.advance(1, "quick")
    for engine in ("dense", "tiles"):
        with pytest.raises(lp.LifeError, match=r"out of memory.*limit is 1 MB"):
            lp.parse("2o$2o!", "B12/S").advance(10**5, engine, memory="1MB")
