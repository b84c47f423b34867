"""Short runs with no engine, and their handing over to one, against the rules' definitions."""

import numpy as np
import pytest
from rules import definitions
from rules.test_evolution import install, reference, soup
from support import python, random_grid

import lifeplane as lp
from lifeplane.backends import direct
from lifeplane.pattern import from_value, value_of
from lifeplane.rules import parse_rule
from lifeplane.storage import Quadtree

KINDS = {
    "Life": lambda _: definitions.totalistic([3], [2, 3]),
    "totalistic": definitions.random_totalistic,
    "flashing": lambda _: definitions.totalistic([0, 1, 3], [2, 3]),
    "live plane": lambda _: definitions.totalistic([0, 2, 4], [1, 5, 8]),
    "Generations": definitions.random_generations,
    "hexagonal": lambda _: definitions.totalistic([2, 4, 5], [3], "H"),
    "tree": definitions.random_tree,
    "Larger than Life": lambda rng: definitions.random_larger(rng, radius=2),
}


@pytest.fixture(autouse=True)
def rules_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LIFEPLANE_RULES", str(tmp_path))
    direct._stepper_for.cache_clear()


def check(definition, start, cells, pattern):
    """`pattern` must be what becomes of `start`, which was made from `cells`."""
    steps, board = pattern.generation, start.rule.topology
    expected = reference(definition, start.rule, cells, steps)
    height, width = cells.shape
    x, y = (0, 0) if board.is_plane else (-(width // 2), -(height // 2))
    x, y = x - (expected.shape[1] - width) // 2, y - (expected.shape[0] - height) // 2
    assert np.array_equal(pattern.to_array((x, y, *expected.shape[::-1])), expected)
    assert pattern.population == np.count_nonzero(expected)


@pytest.mark.parametrize("board", ["", ":T{w},{h}", ":P{w},{h}", ":T{w},0", ":K{w}*,{h}"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_run_is_the_same_wherever_an_engine_takes_over(kind, board, tmp_path, monkeypatch):
    rng = np.random.default_rng(list(kind.encode()))
    definition = KINDS[kind](rng)
    install(definition, tmp_path)
    if definition.reach > 1 and (",0" in board or "K" in board):
        pytest.skip("not for Larger than Life, which has no such board")
    monkeypatch.setattr(direct, "_EDGE_WORK", 16)
    shares = set()
    for size, margin, allowance in [(5, 0, 10**9), (40, 0, 10**9), (9, 30, 10**9), (60, 3, 3000)]:
        rule = parse_rule(definition.text + board.format(w=size + 2 * margin, h=size + 2 * margin))
        cells = np.pad(soup(rng, rule.states, size, size), margin)
        start, generations = lp.Pattern.from_array(cells, rule), int(rng.integers(33, 50))
        value = value_of(start)
        blocks, done, _ = direct.advance(value.cells, rule, 0, generations, allowance)
        midway = from_value(value.with_cells(blocks, done))
        check(definition, start, cells, midway)
        check(definition, start, cells, midway[generations - done])
        check(definition, start, cells, start[1][generations - 1])
        shares.add(done / generations)
    if definition.reach == 1 and not rule.fills_empty_space and ",0" not in board:
        assert max(shares) == 1 or "K" in board


def test_an_explosion_outgrows_its_room_and_goes_on():
    start = lp.Pattern.from_cells([(0, 0)], "B1/S012345678")
    assert start[300] == start.advance(300, "dense")


@pytest.mark.parametrize(
    ("name", "period", "move"),
    [("glider", 4, (1, 1)), ("pulsar", 3, (0, 0)), ("pentadecathlon", 15, (0, 0))],
)
@pytest.mark.parametrize("generations", [241, 289, 10**30 + 7])
def test_a_small_periodic_pattern_needs_no_engine(name, period, move, generations):
    start = lp.named(name)
    cycles, rest = divmod(generations, period)
    expected = start.advance(rest, "dense").translate(cycles * move[0], cycles * move[1])
    blocks, done, _ = direct.advance(value_of(start).cells, start.rule, 0, generations)
    assert done == generations
    assert from_value(value_of(start).with_cells(blocks, done)) == expected


def test_cells_at_the_ends_of_a_grid_are_left_to_the_engines():
    far = 2**62 - 40
    ends = lp.Pattern.from_cells([(x + at, 0) for at in (-far, far) for x in range(3)])
    assert ends[1] == lp.Pattern.from_cells([(at + 1, y) for at in (-far, far) for y in (-1, 0, 1)])


@pytest.mark.parametrize("side", [10, 100, 1500])
def test_a_simulation_moves_to_an_engine_when_that_pays(side):
    start = lp.Pattern.from_array(random_grid(side, side, side))
    simulation = lp.Simulation(start)
    for _ in range(60):
        simulation.step()
    assert simulation.pattern == start.advance(60, "dense")
    assert (simulation.engine != "direct") == (side == 1500)


@pytest.mark.parametrize("gap", [0, 250, 257, 5000, 2**70])
def test_equal_patterns_hash_alike_in_every_form(gap):
    pattern = lp.named("acorn") | lp.named("pulsar").translate(gap, -gap // 2)
    moved = pattern.transform("rcw").translate(5, 9).transform("rccw").translate(-9, 5)
    tree = from_value(value_of(pattern).with_cells(Quadtree.of(value_of(pattern).cells)))
    assert pattern == moved == tree
    assert hash(pattern) == hash(moved) == hash(tree) != hash(pattern.transform("flip"))


def test_a_new_rule_compiles_nothing_on_a_short_run(tmp_path):
    code = """
import os, sys, lifeplane as lp
soup = lp.Pattern.from_array(lp.soup((20, 20), seed=1))
def run(rule):
    return [soup.with_rule(rule, board)[100].population for board in (None, "torus", "dead")]
run("B36/S23"), run("345/2/4")
before = set(os.listdir(os.environ["LIFEPLANE_CACHE"]))
run("B38/S12458"), run("B0137/S25"), run("12/346/3")
print(set(os.listdir(os.environ["LIFEPLANE_CACHE"])) - before)
print("lifeplane.rules.synthesis" in sys.modules)
"""
    done = python(code, LIFEPLANE_CACHE=tmp_path)
    assert done.stdout.split() == ["set()", "False"], done.stderr
