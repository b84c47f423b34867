"""Empty space costs nothing: cells far apart, huge boards, and spaceships that fly for ever."""

import weakref

import numpy as np
import pytest
from rules import definitions
from rules.golly import golly_corner
from rules.test_evolution import BOARDS, install, reference, soup
from support import golly_file, needs_golly

import lifeplane as lp
from lifeplane.rules import parse_rule

BOSCO = definitions.larger("Bosco", 5, "M", range(34, 46), range(34, 59), counts_centre=True)
HUGE = 2_000_000_000


def listed(cells, x=0, y=0):
    """The x, y and state of each cell of an array whose top-left cell is at (x, y)."""
    return {(x + int(i), y + int(j), int(cells[j, i])) for j, i in np.argwhere(cells)}


def pattern_of(cells, rule):
    simulation = lp.Simulation(lp.Pattern.from_cells([], rule=rule))
    simulation.set_cells([cell[:2] for cell in cells], [cell[2] for cell in cells])
    return simulation.pattern


def cells_of(pattern):
    return set(map(tuple, np.column_stack([pattern.cells(), pattern.states()]).tolist()))


def on_the_plane(definition, cells, generations):
    margin = definition.reach * generations
    after = reference(definition, parse_rule(definition.text), cells, generations)
    assert after.any()
    return listed(after, -margin, -margin)


def blob(seed):
    return (np.random.default_rng(seed).random((24, 24)) < 0.5).astype(np.uint8)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(("count", "spread"), [(2, 10**6), (3, 2**60), (2000, 10**9)])
def test_far_apart_groups_evolve_as_they_do_alone(count, spread, threads):
    before = listed(blob(1)[:12, :12] | blob(2)[:12, :12])
    after = on_the_plane(BOSCO, blob(1)[:12, :12] | blob(2)[:12, :12], 6)
    places = np.random.default_rng(count).integers(-spread, spread, (count, 1, 2))

    def scattered(cells):
        xy = (places + np.array(sorted(cells))[:, :2]).reshape(-1, 2)
        return lp.Pattern.from_cells(xy, rule="Bosco")

    assert scattered(before).advance(6, threads=threads, memory="32MB") == scattered(after)


@pytest.mark.parametrize("side", [1_000_000, 1025, HUGE])
def test_a_long_range_crosses_the_corner_of_a_huge_torus(side):
    def wrapped(cells):
        return {((x - 9) % side - side // 2, (y - 14) % side - side // 2, s) for x, y, s in cells}

    start = pattern_of(wrapped(listed(blob(1))), f"Bosco:T{side},{side}")
    assert cells_of(start.advance(9, memory="2MB")) == wrapped(on_the_plane(BOSCO, blob(1), 9))


@pytest.mark.parametrize("kind", ["P", "T"])
@pytest.mark.parametrize("seed", range(4))
def test_long_ranges_meet_and_part_anywhere_on_a_board(seed, kind):
    """The board's last rows and columns are fewer than a range past a multiple of 256."""
    rng = np.random.default_rng(seed)
    definition = definitions.random_larger(rng, radius=3)
    width, height = 512 + seed, 259 - seed
    cells = soup(rng, definition.states, height, width)
    cells *= np.kron(rng.random((13, 26)) < 0.3, np.ones((20, 20), bool))[:height, :width]
    rule = parse_rule(f"{definition.text}:{kind}{width},{height}")
    expected = reference(definition, rule, cells, 7)
    assert expected.any()
    assert np.array_equal(lp.Pattern.from_array(cells, rule=rule)[7].to_array(), expected)


def test_a_long_range_out_of_memory_stays_at_a_true_generation():
    start = lp.Pattern.from_cells([(0, 0)], rule="R9,C0,M1,S1..361,B1..361,NM")
    simulation = lp.Simulation(start, memory="2MB")
    with pytest.raises(lp.LifeError, match="out of memory: the occupied area"):
        simulation.step(1000)
    assert simulation.generation > 10
    assert simulation.population == (18 * simulation.generation + 1) ** 2


def test_a_long_range_names_the_limit_on_distance():
    cell = lp.Pattern.from_cells([(0, 0)], rule="Bosco")
    with pytest.raises(lp.LifeError, match="limited to 4,611,686,018,427,387,904 apart"):
        (cell | cell.translate(2**62, 0)).advance(1)


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("family", ["B0", "Generations", "table"])
def test_every_huge_board_acts_at_its_corners_like_a_small_one(
    family, board, tmp_path, monkeypatch
):
    monkeypatch.setenv("LIFEPLANE_RULES", str(tmp_path))
    rng = np.random.default_rng(7)
    definition = {
        "B0": lambda: definitions.totalistic([0, 1, 3], [2, 3]),
        "Generations": lambda: definitions.random_generations(rng),
        "table": lambda: definitions.random_tree(rng),
    }[family]()
    install(definition, tmp_path)
    small, huge = (
        parse_rule(f"{definition.text}:{board.format(w=side, h=side)}") for side in (60, HUGE)
    )
    cells = soup(rng, small.states, 60, 60)
    cells[8:-8] = cells[:, 8:-8] = 0

    def stretched(cells, margin):
        """From the small board to the huge one. Infinite sides stay, but for a margin."""

        def along(place, side):
            return (
                place - margin if not side else place + (HUGE - 60) // 2 * (1 if place > 0 else -1)
            )

        sides = small.topology
        return {
            (along(x, sides.width), along(y, sides.height), s)
            for x, y, s in listed(cells, -30, -30)
        }

    end = pattern_of(stretched(cells, 0), huge).advance(8, memory="16MB")
    assert cells_of(end) == stretched(reference(definition, small, cells, 8), 8)


@needs_golly
@pytest.mark.parametrize("board", ["", ":T1000003,999"])
def test_a_bug_flies_for_ever(board, tmp_path):
    """Golly shows that it is itself again after 20,000 generations, and where."""
    path = golly_file("Jitterbug.rle")
    bug = lp.load(path)
    (x, y), (x0, y0) = (golly_corner(path, "Larger than Life", n, tmp_path) for n in (20_000, 0))
    bug, trips = bug.with_rule(f"{bug.rule}{board}"), 5 * 10**13
    assert bug[20_000 * trips + 7] == bug[7].translate((x - x0) * trips, (y - y0) * trips)


@pytest.mark.parametrize("engine", ["auto", "dense", "tiles"])
@pytest.mark.parametrize("board", ["T0,50", "T1000003,999983"])
def test_a_glider_circles_a_torus_for_ever(board, engine):
    glider = lp.parse("bo$2bo$3o!", f"Life:{board}")
    simulation = lp.Simulation(glider, engine=engine)
    for trips in (1, 2):
        simulation.step(4 * 10**18)
        assert simulation.pattern == glider.translate(trips * 10**18, trips * 10**18)


def test_a_ship_flies_for_ever_along_a_strip_but_not_across_it():
    ship = lp.parse("bo2bo$o$o3bo$4o!", "Life:P0,30")
    assert ship[4 * 10**18] == ship.translate(-2 * 10**18, 0)
    glider = lp.parse("bo$2bo$3o!", "Life:P0,3000")
    assert glider[10**18].to_array().tolist() == [[1, 1], [1, 1]]


@pytest.mark.parametrize("rule", ["Bosco", "Life:T50,50"])
def test_an_engine_is_freed_without_waiting_for_the_collector(rule):
    simulation = lp.Simulation(lp.parse("bo$2bo$3o!", rule), engine="dense")
    simulation.step(10**6)
    engine = weakref.ref(simulation._runner._keeper.loaded)
    del simulation
    assert engine() is None
