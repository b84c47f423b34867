"""Random boards and what Golly 5.1b1 made of them. `compare_golly5.py` draws more."""

import json
from pathlib import Path

import numpy as np
import pytest
from rules.definitions import CLOCKWISE, trimmed, weighted
from rules.golly import cells_in

import lifeplane as lp
from lifeplane.rules import parse_rule

SAMPLES, CORRECTED, RANDOM = (
    json.loads(Path(__file__).with_name(f"golly5{ending}.json").read_text())
    for ending in ("", "_corrected", "_random")
)
FILLING = next(sample for sample in CORRECTED if sample["family"] == "a weight on state 0")
CORRECTED.remove(FILLING)


def rule_in(rle):
    return rle.partition("\n")[0].partition("rule = ")[2]


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: rule_in(sample["before"]))
def test_evolves_as_in_golly_5(sample):
    start = lp.parse(sample["before"])
    end = start[sample["steps"]]
    assert np.array_equal(trimmed(end.to_array()), cells_in(sample["after"]))
    assert end.population == sample["population"]
    assert lp.parse(end.to_text()) == end
    if sample["family"] != "B0":  # Those keep the spelling that every Golly reads.
        assert str(end.rule) == rule_in(sample["after"])


@pytest.mark.parametrize("sample", CORRECTED + RANDOM, ids=lambda sample: sample["family"])
def test_every_family_in_all_its_states(sample):
    end, golly = lp.parse(sample["before"])[sample["steps"]], cells_in(sample["after"])
    assert np.array_equal(trimmed(end.to_array()), golly)
    assert end.population == sample["population"]
    assert lp.parse(end.to_text()) == end
    assert parse_rule(rule_in(sample["after"])) == end.rule


def test_empty_space_that_weighs_something_fills_the_whole_board():
    """Golly updates only the cells near the bounding box, and so leaves a column of this one."""
    definition = weighted("", dict.fromkeys(CLOCKWISE, 1), [8, 10], [15], (1, 2))
    start = lp.parse(FILLING["before"])
    cells = gollys = start.to_array()
    for generation in range(1, FILLING["steps"] + 1):
        cells, following = (definition.step(np.pad(each, 1, "wrap")) for each in (cells, gollys))
        assert np.array_equal(start[generation].to_array(), cells)
        gollys = following * (np.arange(6) > 0 if generation == 1 else 1)
    assert np.array_equal(trimmed(gollys), cells_in(FILLING["after"]))
    with pytest.raises(lp.LifeError, match="needs a finite board"):
        start.with_rule(boundary="infinite").advance()


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("R1,C0,M1,S0..3,B3..3,NM", "R1,C0,M1,S1..3,B3..3,NM"),
        ("1,3,9,0,0", "R1,C2,S,B3-8"),
        ("R1,C0,S2-99,B3,40,NW121202129", "R1,C0,S2-11,B3,NW121202129"),
        ("R1,C3,S2-99,B3,NW111101111,013", "R1,C3,S2-24,B3,NW111101111,013"),
        ("R1,C0,S2-99,B3,NG", "R1,C0,S2-16,B3,NG"),
    ],
)
def test_counts_that_cannot_occur_are_not_written(text, written):
    """Golly 5 refuses each text, and reads what is written for it."""
    assert str(parse_rule(text)) == written
    assert parse_rule(written) == parse_rule(text)
