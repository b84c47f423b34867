"""CI excuses a test that its back end refuses, so what each must take is stated here."""

import pytest
from array_reference import LARGER, write_tabled
from support import back_ends, on_back_end, only_back_end, random_grid

import lifeplane as lp

GRID = random_grid(1, 9, 9)


def rule_for(name, folder):
    return write_tabled(folder) if name == "table" else LARGER if name == "ltl" else "B3/S23"


def must_not_skip(run):
    try:
        run()
    except pytest.skip.Exception as skip:
        pytest.fail(str(skip))


@pytest.mark.parametrize("name", back_ends(takes_cells=True))
def test_each_takes_a_pattern_of_its_own_kind(name, tmp_path):
    start = lp.Pattern.from_array(GRID, rule_for(name, tmp_path))
    must_not_skip(lambda: on_back_end(name, start))


@pytest.mark.parametrize("boundary", ["dead", "torus"])
@pytest.mark.parametrize("name", sorted(set(back_ends(takes_boards=True)) - {"coins"}))
def test_each_takes_a_batch_of_its_own_kind(name, boundary, tmp_path):
    """That for coins is built on the others, so it can't run alone."""
    rule, update = rule_for(name, tmp_path), "sweep" if name == "sequential" else "synchronous"
    with only_back_end(name):
        must_not_skip(lambda: lp.step([GRID, GRID], 1, rule, boundary, update=update))
