"""Population curves from every back end, against the rules' definitions."""

import json
import random

import numpy as np
import pytest
from engines.test_against_textbook import threads_on_small_jobs  # noqa: F401
from rules import definitions
from rules.test_evolution import install, reference, soup
from support import back_ends, on_back_end

import lifeplane as lp
from lifeplane.cli.main import main
from lifeplane.rules import parse_rule
from lifeplane.simulation import step_recording

KINDS = {
    "Life": lambda _: definitions.totalistic([3], [2, 3]),
    "flashing": lambda _: definitions.totalistic([0, 1, 3], [2, 3]),
    "Generations": definitions.random_generations,
    "tree": definitions.random_tree,
    "Larger than Life": lambda rng: definitions.random_larger(rng, radius=2),
}


def textbook_curve(pattern, generations):
    cells, curve = set(map(tuple, pattern.cells().tolist())), []
    for _ in range(generations + 1):
        curve.append(len(cells))
        cells = lp.textbook.live_cells(cells)
    return curve


@pytest.mark.parametrize("name", ["auto", *back_ends(takes_cells=True)])
@pytest.mark.parametrize("board", ["", ":T70,40", ":P70,40"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_back_end_records(kind, board, name, tmp_path, monkeypatch):
    monkeypatch.setenv("LIFEPLANE_RULES", str(tmp_path))
    rng = np.random.default_rng(list(kind.encode()))
    definition = KINDS[kind](rng)
    install(definition, tmp_path)
    rule = parse_rule(definition.text + board)
    cells = soup(rng, rule.states, 40, 70)
    simulation, curve = on_back_end(name, lp.Pattern.from_array(cells, rule)), []
    step_recording(simulation, 13, 1, curve)
    simulation.step(3)
    step_recording(simulation, 10, 4, curve)
    stops = [*range(1, 14), 20, 24, 26]
    assert curve == [np.count_nonzero(reference(definition, rule, cells, n)) for n in stops]
    family = "dense" if simulation.engine in back_ends(family="dense") else None
    assert name in ("auto", family, simulation.engine)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("name", ["auto", "tiles", "dense"])
def test_tiles_that_sleep_wake_and_are_freed_still_count(name, threads):
    """Some blinkers reach into a tile only on odd generations, until a glider comes by."""
    start = lp.named("r-pentomino")
    for step in range(1, 13):
        start |= lp.parse("3o!").translate(31 * step - 200, 25 * step - 150)
    expected, rng = textbook_curve(start, 1500), random.Random(threads)
    simulation = lp.Simulation(start, name, threads)
    while simulation.generation < 1200:
        now, count, every = simulation.generation, rng.randint(1, 300), rng.choice([1, 1, 7, 280])
        step_recording(simulation, count, every, curve := [])
        assert curve == [expected[now + n] for n in (*range(every, count, every), count)]
        simulation.step(rng.randrange(2))
    assert lp.populations(start, 1500, threads=threads).tolist() == expected


def test_run_prints_the_curve_and_its_last_generation(capsys):
    assert main(["run", "r-pentomino", "-g", "1000", "--every", "7", "--json"]) == 0
    expected = textbook_curve(lp.named("r-pentomino"), 1000)
    rows = [tuple(json.loads(line).values()) for line in capsys.readouterr().out.splitlines()]
    assert rows == [(n, expected[n]) for n in (*range(0, 1000, 7), 1000)]


def test_a_population_past_64_bits_is_exact_or_refused(capsys):
    """The gun has 36 cells, and adds five in each 30 generations."""
    assert main(["run", "gosper-gun", "-g", "6e21", "--every", "3e21"]) == 0
    assert capsys.readouterr().out.split()[-1] == f"{6 * 10**21},{36 + 10**21}"
    with pytest.raises(lp.LifeError, match=r"below 2\^63"):
        lp.populations(lp.named("gosper-gun")[6 * 10**21], 2)


@pytest.mark.parametrize("rule", ["B3/S23", "B017/S1", "B0123478/S34678"])
def test_under_a_schedule_a_pattern_counts_its_own_cells(rule):
    start = lp.Pattern.from_array(lp.soup((9, 12), seed=1), rule, "torus")
    options = {"update": "shuffle", "seed": 1}
    frames = lp.frames(start.to_array() ^ start.background, 5, rule, "torus", **options)
    expected = [(a != start.rule.background(n)).sum() for n, a in enumerate(frames)]
    assert lp.populations(start, 5, **options).tolist() == expected
