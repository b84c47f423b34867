"""Every neighbourhood of Larger than Life, with weights and B0, against the plain sums."""

import itertools

import numpy as np
import pytest
from rules import definitions
from rules.definitions import trimmed, weights_within
from rules.test_evolution import soup, stepped

import lifeplane as lp
from lifeplane.core.geometry import TRANSFORMS
from lifeplane.rules import parse_rule

SHAPES = "MNC2BD+X*#HA3LG"


def lively(rng, radius, name, weights, state_weights, is_triangular=False, b0=False):
    """A rule whose counts are scattered round the mean of a soup, so that any miscount shows."""
    spread = max(int(np.hypot.reduce(list(weights.values())) * max(state_weights)), 150)
    mean = int(sum(weights.values()) * (state_weights[0] * 0.55 + state_weights[1] * 0.45))
    top = sum(max(weight, 0) for weight in weights.values()) * max(state_weights)
    empty = sum(weights.values()) * state_weights[0]
    usual = [n for n in range(max(mean - spread, 0), min(mean + spread, top) + 1) if n != empty]
    births, survivals = (rng.permutation(usual)[: min(len(usual) // 2, 150)].tolist() for _ in "bs")
    births += [empty] * b0
    lists = f"S{','.join(map(str, survivals))},B{','.join(map(str, births))}"
    text = f"R{radius},C{len(state_weights)},{lists},N{name}"
    return definitions.weighted(text, weights, births, survivals, state_weights, is_triangular)


def shaped(rng, radius, shape, states=2, b0=False):
    weights = weights_within(radius, shape) | ({} if shape == "G" else {(0, 0): 0})
    return lively(rng, radius, shape, weights, (0, 1, *[0] * (states - 2)), shape == "L", b0)


def square(radius):
    return [(dx, dy) for dy, dx in itertools.product(range(-radius, radius + 1), repeat=2)]


def with_weights(rng, radius, most, state_weights, grid="", b0=False):
    weights = {cell: int(rng.integers(-most // 2, most + 1)) for cell in square(radius)}
    width, sign = (1, 8) if most < 8 else (2, 128)
    digits = "".join(f"{abs(w) + sign * (w < 0):0{width}x}" for w in weights.values())
    name = f"W{digits},{''.join(f'{w:x}' for w in state_weights)}{grid}"
    return lively(rng, radius, name, weights, state_weights, grid == "L", b0)


def with_mask(rng, radius, grid=""):
    weights = {cell: int(rng.integers(2)) for cell in square(radius) if cell != (0, 0)}
    digits = f"{int(''.join(map(str, weights.values())), 2):0{len(weights) // 4}x}"
    return lively(rng, radius, f"@{digits}{grid}", weights, (0, 1), grid == "L")


def check(definition, rng, generations=3):
    """On each kind of board as an array, and then on the plane, from an odd place."""
    side = 2 * definition.reach + 20
    cells = soup(rng, definition.states, side + 1, 2 * side + 13)
    for boundary in ("dead", "torus"):
        expected = stepped(definition, cells, boundary, generations)
        assert np.array_equal(lp.step(cells, generations, definition.text, boundary), expected)
        assert stepped(definition, cells, boundary, 1).any()

    rule, margin = parse_rule(definition.text), definition.reach * generations
    if rule.fills_empty_space:
        return
    pattern = lp.Pattern.from_array(cells, rule=rule).translate(-1001, 300)
    expected = np.pad(cells, [(margin, margin), (margin + 1, margin)])
    for generation in range(generations):
        padded = np.pad(expected, definition.reach) ^ rule.background(generation)
        expected = definition.step(padded) ^ rule.background(generation + 1)
    assert np.array_equal(pattern[1][generations - 1].to_array(), trimmed(expected))


@pytest.mark.parametrize("shape", SHAPES)
def test_shapes(shape):
    rng = np.random.default_rng(ord(shape))
    for radius, states in ((2, 2), (3, 4), (8, 2)):
        check(shaped(rng, radius, shape, states), rng)


@pytest.mark.parametrize("shape", "3BLG")
def test_shapes_of_range_one(shape):
    rng = np.random.default_rng(ord(shape))
    check(shaped(rng, 1, shape), rng)


def test_gaussian_counts_past_16_bits():
    rng = np.random.default_rng(0)
    text = "R23,C2,S140000-156000,B148000-170000,NG"
    check(
        definitions.larger(text, 23, "G", range(148_000, 170_001), range(140_000, 156_001)), rng, 1
    )


@pytest.mark.parametrize(
    ("radius", "most", "state_weights", "grid"),
    [
        (1, 7, (0, 1), "H"),
        (1, 7, (0, 3), "L"),
        (2, 1, (0, 1, 0), ""),
        (1, 127, (0, 2, 15, 1), ""),
        (2, 7, (2, 5, 0), ""),
        (3, 7, (4, 1), "L"),
        (5, 127, (0, 15, 9), ""),  # Its counts pass 16 bits.
    ],
)
def test_weights(radius, most, state_weights, grid):
    rng = np.random.default_rng(radius)
    check(with_weights(rng, radius, most, state_weights, grid), rng, 2)


@pytest.mark.parametrize(("radius", "grid"), [(1, "L"), (2, ""), (6, "L")])
def test_masks(radius, grid):
    rng = np.random.default_rng(radius)
    check(with_mask(rng, radius, grid), rng)


def test_b0():
    rng = np.random.default_rng(0)
    for shape in "MBLG":
        check(shaped(rng, 2, shape, b0=True), rng)
    check(shaped(rng, 1, "M", b0=True), rng)
    check(shaped(rng, 2, "M", states=3, b0=True), rng)
    check(with_weights(rng, 2, 7, (1, 3), b0=True), rng)
    steady = definitions.larger(
        "R2,C0,S14-24,B0-3,17-24", 2, "M", [*range(4), *range(17, 25)], range(14, 25)
    )
    check(steady, rng)
    assert [parse_rule(steady.text).background(generation) for generation in range(2)] == [1, 1]
    assert [parse_rule("R2,C0,S14-23,B0").background(generation) for generation in (0, 1)] == [0, 1]


def test_symmetries_are_just_the_transforms_that_commute_with_a_step():
    rng = np.random.default_rng(1)
    for definition in (*(shaped(rng, 3, shape) for shape in SHAPES), with_mask(rng, 2)):
        start = lp.Pattern.from_array(soup(rng, 2, 30, 30), rule=definition.text)
        commuting = {
            name for name in TRANSFORMS if start.transform(name)[1] == start[1].transform(name)
        }
        assert start.rule.symmetries == commuting, definition.text


@pytest.mark.parametrize("board", ["", ":T30,30", ":T31,30"])
def test_a_triangular_grid_respects_just_the_shifts_that_commute_with_a_step(board):
    rng = np.random.default_rng(2)
    text = shaped(rng, 1, "L").text + board
    start = lp.Pattern.from_array(soup(rng, 2, 30, 30), rule=text)
    for dx, dy in ((0, 0), (1, 0), (0, -1), (1, 1), (2, 0), (3, 2)):
        commutes = start.translate(dx, dy)[1] == start[1].translate(dx, dy)
        assert start.rule.respects_shift(dx, dy) == commutes


# A cell is born below a live one if it points down, or above one if it points up. No cell survives.
HOPPING = "R1,C0,S,B1,N@40L"


def test_a_long_run_takes_no_odd_shift_for_a_period(monkeypatch):
    """A lone cell hops up and down. With an odd stride, it seems to have moved by one cell."""
    monkeypatch.setattr("lifeplane.backends.cycles.STRIDE", 1)
    cell = lp.Pattern.from_cells([(0, 0)], rule="R1,C0,S,B1,N@40L").translate(1, 0)
    assert cell[1] != cell == cell[2]
    assert cell[10**9] == cell


def test_in_place_on_a_triangular_grid():
    rng = np.random.default_rng(3)
    definition = shaped(rng, 1, "L")
    cells = soup(rng, 2, 1500, 1001)
    expected = stepped(definition, cells, "torus", 2)
    lp.step_in_place(cells, 2, definition.text, "torus")
    assert np.array_equal(cells, expected)


def test_what_cuts_up_a_triangular_grid_refuses_it():
    import dask.array

    cells = np.zeros((40, 40), np.uint8)
    with pytest.raises(lp.LifeError, match="on its triangular grid asynchronously"):
        lp.step(cells, 1, HOPPING, update="sweep")
    with pytest.raises(lp.LifeError, match="has square cells"):
        lp.step(dask.array.from_array(cells, chunks=13), 1, HOPPING)


@pytest.mark.parametrize("kind", ["B", "G", "weights", "B0"])
def test_sweeping_a_cell_at_a_time(kind):
    rng = np.random.default_rng(4)
    if kind == "weights":
        definition = with_weights(rng, 2, 7, (1, 5, 0))
    else:
        definition = shaped(rng, 2, "3" if kind == "B0" else kind, b0=kind == "B0")
    cells = soup(rng, definition.states, 9, 11)
    padded = np.pad(cells, 2)
    for y, x in np.ndindex(cells.shape):
        padded[y + 2, x + 2] = definition.step(padded[y : y + 5, x : x + 5]).item()
    swept = lp.step(cells, 1, definition.text, "dead", update="sweep")
    assert np.array_equal(swept, padded[2:-2, 2:-2])
