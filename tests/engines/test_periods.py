"""A rule states its period, and a back end honours it or refuses the rule."""

from dataclasses import dataclass

import numpy as np
import pytest
from support import back_ends, cell_set, only_back_end, random_grid

import lifeplane as lp
from lifeplane.rules import Circuits, Rule, parse_rule

TURNS = ("B3/S23", "B36/S125", "B2/S3")
GRID = random_grid(1, 20, 24)


@dataclass(frozen=True, repr=False)
class Alternating(Rule):
    """The rules that its spelling lists take turns."""

    symmetries = frozenset({"identity"})

    @property
    def transition(self):
        turns = [parse_rule(each).transition.on_true_states for each in self.spelling.split("|")]
        return Circuits(tuple(turns), turns[0])


def alternating(period):
    return Alternating("|".join(TURNS[:period]), 2)


def outcome(run):
    try:
        return run()
    except lp.LifeError as refusal:
        assert "period" in str(refusal) or "glider" in str(refusal)
        return None


@pytest.mark.parametrize("period", [2, 3])
def test_patterns(period):
    start = lp.Pattern.from_array(GRID, alternating(period))
    expected = cell_set(start)
    for generation in range(38):
        expected = lp.textbook.live_cells(expected, TURNS[generation % period])
    results = {
        name: outcome(lambda name=name: cell_set(start.advance(7, name).advance(31, name)))
        for name in ("auto", *back_ends(takes_cells=True))
    }
    honouring = {name for name, cells in results.items() if cells is not None}
    assert honouring == ({"auto", "dense", "tiles", "hashlife", "direct"} if period == 2 else set())
    assert all(results[name] == expected for name in honouring)


@pytest.mark.parametrize("period", [2, 3])
@pytest.mark.parametrize("boards", [1, 600])
def test_arrays(period, boards):
    expected = GRID.tolist()
    for generation in range(9):
        expected = lp.textbook.two_grids(expected, TURNS[generation % period], "torus")
    batch = np.broadcast_to(GRID, (boards, *GRID.shape))
    result = outcome(lambda: lp.step(batch, 9, alternating(period), "torus")[-1].tolist())
    assert result == (expected if period == 2 else None)


@pytest.mark.parametrize("name", sorted(set(back_ends(takes_boards=True)) - {"dense"}))
def test_the_other_back_ends_for_boards_refuse(name):
    with only_back_end(name), pytest.raises(pytest.skip.Exception, match="period of 2"):
        lp.step(GRID, 9, alternating(2))


@pytest.mark.parametrize("options", [{"alpha": 0.5}, {"update": "sweep"}])
def test_no_schedule_takes_it(options):
    with pytest.raises(lp.LifeError, match="no engine can"):
        lp.step(GRID, 9, alternating(2), **options)


def test_bands_in_place_refuse():
    with pytest.raises(lp.LifeError, match="one generation to the next"):
        lp.step_in_place(random_grid(1, 200, 200), 2, alternating(2))
