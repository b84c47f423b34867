"""`stator`, against every stator of a small box."""

from collections import defaultdict

import numpy as np
import pytest
from rules import definitions
from search.brute_force import every_board, histories
from support import cell_set

import lifeplane as lp
from lifeplane.rules import parse_rule
from lifeplane.search import stator


def rotor_of(history):
    """Which cells change, and how."""
    changes = (history != history[0]).any(axis=0)
    return (history * changes).tobytes() if changes.any() else None


def check(definition, text, width, height, count=5):
    """The heaviest oscillators of period 2 on a board. Gives how many were made lighter."""
    rule = parse_rule(text)
    every = histories(definition, rule, every_board(width, height), 2)
    by_rotor = defaultdict(list)
    for history in every[(every[:, 0] == every[:, 2]).all(axis=(1, 2))]:
        by_rotor[rotor_of(history)].append(history[0])
    by_rotor.pop(None, None)
    lighter = 0
    for rotor, boards in sorted(by_rotor.items(), key=lambda item: -len(item[1]))[:count]:
        heavy = lp.Pattern.from_array(max(boards, key=np.sum), rule)
        for p in heavy, heavy[1]:
            q = stator(p, margin=9)
            assert q.generation == p.generation
            phases = [q[p.generation + n] for n in range(3)]  # From an even generation.
            assert rotor_of(np.array([each.to_array() for each in phases])) == rotor
            assert phases[0] == phases[2]
            assert phases[0].population == min(map(np.sum, boards))
            lighter += q.population < p.population
    return lighter


@pytest.mark.parametrize("board", ["T4,3", "P4,3"])
def test_every_family(definition, board):
    check(definition, f"{definition.text}:{board}", 4, 3, count=3)


@pytest.mark.parametrize(
    ("births", "survivals"),
    [([3], [0, 1, 3, 4]), ([0, 1, 3, 4, 5, 7], [0]), ([0, 1, 2, 4, 6, 7], [2, 3, 4])],
)
def test_some_are_made_lighter(births, survivals):
    definition = definitions.totalistic(births, survivals)
    assert check(definition, f"{definition.text}:P4,3", 4, 3)


def test_the_great_on_off_has_the_rotor_of_a_beacon():
    p = lp.named("great on-off").translate(10**20, -5)[6]
    q = stator(p)
    cells = cell_set(q.translate(-(10**20), 0))
    assert lp.textbook.live_cells(lp.textbook.live_cells(cells)) == cells
    assert (q ^ q[1], q.generation, lp.identify(q).name) == (p ^ p[1], 6, "beacon")


def test_a_lighter_stator_may_need_the_margin():
    p = lp.parse("b2obo$bob2o2$2b3o$bo3bo$bo3bo$2bobo$obobobo$2o3b2o!")  # The light bulb.
    tight, loose = stator(p, margin=0), stator(p, margin=1)
    assert p.bounding_box.encloses(tight.bounding_box)
    assert p.bounding_box.grown(1).encloses(loose.bounding_box)
    assert loose.population < tight.population
    assert loose[2] == loose
    assert loose ^ loose[1] == p ^ p[1]


@pytest.mark.parametrize("name", ["blinker", "pentadecathlon", "phoenix 1", "queen bee shuttle"])
def test_one_that_is_as_light_as_can_be_comes_back(name):
    """Their rotors reach outside the box of the phase that is given."""
    assert stator(lp.named(name), margin=0) == lp.named(name)


@pytest.mark.parametrize(
    ("p", "margin", "message"),
    [
        (lp.named("block"), 2, "still life"),
        (lp.named("block") - lp.named("block"), 2, "empty"),
        (lp.named("glider"), 2, "no oscillator"),
        (lp.named("r-pentomino"), 2, "no oscillator"),
        (lp.parse("o!"), 2, "no oscillator"),
        (lp.named("blinker"), -1, "0 or more"),
        (lp.named("blinker"), 10**30, "limited to"),
        (lp.named("blinker") | lp.named("block").translate(10**9, 0), 2, "limited to"),
        (lp.named("blinker").with_rule("Brian's Brain"), 2, "two states"),
        ([[1, 1, 1]], 2, "expected a Pattern"),
    ],
)
def test_refusals(p, margin, message):
    with pytest.raises(ValueError, match=message) as caught:
        stator(p, margin)
    assert isinstance(caught.value, lp.LifeError)
