"""History, Super and Investigator, and converting a pattern from one family to another."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from rules import definitions
from rules.definitions import trimmed, with_family
from rules.golly import cells_in
from rules.test_circuits import run_circuit
from rules.test_evolution import check
from rules.test_golly5 import CORRECTED, SAMPLES, rule_in

import lifeplane as lp
from lifeplane.cli.main import main
from lifeplane.rules import parse_rule

LIFE = definitions.totalistic([3], [2, 3])
FAMILIES = ("History", "Super", "Investigator")


def mostly_empty(rng, states, shape):
    """Few states in each board, so that neighbours often agree."""
    palettes = rng.integers(0, states, (shape[0], 4))
    picks = rng.integers(0, 4, shape).reshape(shape[0], -1)
    cells = np.take_along_axis(palettes, picks, 1).reshape(shape)
    return (cells * (rng.random(shape) < 0.7)).astype(np.uint8)


def test_the_plain_definitions_agree_with_golly_5():
    samples = [s for s in SAMPLES + CORRECTED if rule_in(s["before"])[4:] in FAMILIES]
    assert len(samples) == 21
    for sample in samples:
        cells = np.pad(cells_in(sample["before"]), sample["steps"])
        for _ in range(sample["steps"]):
            cells = with_family(LIFE, rule_in(sample["before"])[4:]).step(np.pad(cells, 1))
        assert np.array_equal(trimmed(cells), cells_in(sample["after"]))


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("shape", ["", "H", "V"])
def test_circuits_follow_the_definition_whatever_the_highest_state(family, shape):
    rng = np.random.default_rng(len(family + shape))
    base = definitions.random_map(rng, shape, in_a_family=True) if shape else LIFE
    definition = with_family(base, family, shape)
    rule = parse_rule(definition.text)
    for highest in range(1, rule.states):
        padded = mostly_empty(rng, highest + 1, (400 if shape else 2000, 3, 3))
        narrowed = rule.narrowed(SimpleNamespace(highest_state=highest))
        (circuit,), expected = narrowed.transition.in_turn(), definition.step(padded)
        assert np.array_equal(run_circuit(circuit, padded), expected), highest
        assert expected.max() < narrowed.states


@pytest.mark.parametrize("shape", ["", "H", "V"])
@pytest.mark.parametrize("highest", [15, 25])
def test_the_shortcut_is_right_wherever_it_has_no_doubt(shape, highest):
    rng = np.random.default_rng(highest)
    base = definitions.random_map(rng, shape, in_a_family=True) if shape else LIFE
    definition = with_family(base, "Super", shape)
    narrowed = parse_rule(definition.text).narrowed(SimpleNamespace(highest_state=highest))
    (circuit,), padded = narrowed.transition.in_turn(), mostly_empty(rng, highest + 1, (9000, 3, 3))
    doubts, states = np.divmod(run_circuit(circuit.shortcut, padded), 2**circuit.planes)
    assert np.array_equal(states[doubts == 0], definition.step(padded)[doubts == 0])
    assert doubts.mean() < 0.5


def test_a_soup_with_a_few_cells_of_each_state():
    """So the dense engine takes the shortcut in some strips, and not in others."""
    rng, definition = np.random.default_rng(5), with_family(LIFE, "Super")
    cells = rng.integers(0, 2, (500, 8), np.uint8)
    cells[10::20, 4] = range(1, 26)
    pattern = lp.Pattern.from_array(cells, "LifeSuper", "dead")
    for generations in range(1, 7):
        cells = definition.step(np.pad(cells, 1))
        assert np.array_equal(pattern.advance(generations, "dense").to_array(), cells)


@pytest.mark.parametrize(("family", "suffix"), [("Super", ""), ("Investigator", ":K30*,21")])
def test_on_every_engine(family, suffix, tmp_path):
    check(with_family(LIFE, family), suffix, np.random.default_rng(1), tmp_path)


def test_a_base_rule_whose_background_lives_runs_on_its_holes():
    glider = lp.parse("bo$2bo$3o!", "AntiLifeHistory")
    assert glider[8].background == 0
    assert np.array_equal(glider[8].to_array(), glider.with_rule("LifeHistory")[8].to_array())


@pytest.mark.parametrize("engine", ["auto", "dense", "tiles", "hashlife"])
def test_a_higher_state_can_be_drawn_in_the_middle_of_a_run(engine):
    simulation = lp.Simulation(lp.parse("bo$2bo$3o!", "LifeSuper"), engine=engine)
    simulation.step(4)
    simulation.set_cells([(20, 0), (21, 0), (22, 0)], 25)
    simulation.step(1)
    assert simulation.pattern.to_array((21, -1, 1, 3)).ravel().tolist() == [25, 25, 25]
    assert set(simulation.pattern.states()) == {1, 2, 25}


def test_a_wall_that_acts_on_hexagons_is_not_square_symmetric():
    assert parse_rule("B/S0123456H").symmetries > parse_rule("B/S0123456HHistory").symmetries


def test_states_have_names_and_colours():
    for family in FAMILIES:
        rule = parse_rule(f"B36/S23{family}")
        assert len(set(rule.state_names.values())) == rule.states
        assert len(set(rule.colours.values())) == rule.states - 1
    assert parse_rule("LifeHistory").colours[4] == (255, 0, 0)


def row(states, rule):
    return lp.Pattern.from_array([list(states)], rule=rule)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("LifeHistory", "Life", [0, 1, 0, 1, 0, 1, 0]),
        ("LifeSuper", "LifeHistory", [0, 1] * 13),
        ("LifeInvestigator", "HighLife", [0, 1] + [0] * 19),
        ("345/2/6", "/2/4", [0, 1, 2, 3, 0, 0]),
        ("/2/3", "345/2/6", [0, 1, 2]),
        ("345/2/4", "LifeHistory", [0, 1, 0, 0]),
        ("WireWorld", "/2/3", [0, 1, 0, 0]),
    ],
)
@pytest.mark.parametrize("format", ["rle", "mc"])
def test_convert(old, new, expected, format):
    pattern = lp.parse(row(range(len(expected)), old).to_text(format))
    assert pattern.with_rule(new, convert=True) == row(expected, new)


def test_without_convert_the_refusal_names_it():
    pattern = row([1, 2, 3], "LifeHistory")
    with pytest.raises(lp.LifeError, match=r"no state 3.*convert"):
        pattern.with_rule("Life")
    for format in ("rle", "mc"):
        with pytest.raises(lp.LifeError, match="convert"):
            lp.parse(pattern.to_text(format), "Life")


def test_convert_on_the_command_line(tmp_path, capsys):
    row([1, 3, 5, 2, 4, 6], "LifeHistory").save(path := str(tmp_path / "marked.rle"))
    assert main(["run", path, "-r", "Life", "--convert", "-g", "0", "--json"]) == 0
    assert {"rule": "B3/S23", "population": 3}.items() <= json.loads(
        capsys.readouterr().out
    ).items()
