"""A saved pattern that is read back evolves as it would have, or saving it is refused."""

import pickle
import re

import numpy as np
import pytest
from formats.test_zips import DRIFTS, FALLS

import lifeplane as lp
from lifeplane.cli.main import main

SOUP = [(0, -1), (1, 0), (-1, 1), (0, 1), (1, 1), (2, 2), (-2, 0)]


@pytest.fixture
def falling(tmp_path):
    for folder, table in (("a", FALLS), ("b", DRIFTS)):
        (tmp_path / folder / "below").mkdir(parents=True)
        (tmp_path / folder / "Fall.rule").write_text(table)
    (tmp_path / "a/p.rle").write_text("x = 3, y = 1, rule = Fall:T9,9\n3o!")
    return lp.load(tmp_path / "a/p.rle")


@pytest.mark.parametrize("format", ["rle", "mc", "cells", "life105", "life106"])
@pytest.mark.parametrize("folder", ["b", "b/below", "."])
def test_a_table_is_saved_too_where_its_name_would_not_find_it(falling, tmp_path, format, folder):
    pickle.loads(pickle.dumps(falling)).save(tmp_path / folder / "q", format)
    assert lp.load(tmp_path / folder / "q")[2].cells().tolist() == [[-1, 2], [0, 2], [1, 2]]


def test_beside_its_own_file_a_table_is_only_named(falling, tmp_path):
    falling.save(tmp_path / "a/below/q.rle")
    assert "@" not in (tmp_path / "a/below/q.rle").read_text()


def test_the_command_saves_the_table_too(falling, tmp_path, capsys):
    assert main(["run", str(tmp_path / "a/p.rle"), "-o", "-"]) == 0
    (tmp_path / "b/piped.rle").write_text(capsys.readouterr().out)
    assert main(["run", str(tmp_path / "a/p.rle"), "-o", str(tmp_path / "b/q.rle")]) == 0
    for name in ("piped.rle", "q.rle"):
        assert lp.load(tmp_path / "b" / name)[1].bounding_box == (-1, 2, 3, 1)


def test_a_rule_file_does_not_stand_in_for_a_built_in_rule(tmp_path):
    for name in ("LifeHistory", "WireWorld"):
        (tmp_path / f"{name}.rule").write_text(FALLS)
    history = lp.parse("3A!", "LifeHistory")
    history.save(tmp_path / "a.rle")
    assert lp.load(tmp_path / "a.rle") == history
    with pytest.raises(lp.LifeError, match="would be read in place of this pattern's rule"):
        lp.parse("3A!", "WireWorld").save(tmp_path / "b.rle")
    assert not (tmp_path / "b.rle").exists()


def true_states(pattern):
    return np.asarray(pattern) ^ pattern.background


@pytest.mark.parametrize("format", ["csv", "npy", "json", "grid", "picture"])
@pytest.mark.parametrize(
    "rule",
    [
        *(f"B03/S23:{board}" for board in ("T10,10", "K10*,9", "C10,9", "S9", "T9+2,10")),
        "B0123478/S01234678:T10,10",
        "R2,C2,S4-9,B0,5-6:T12,12",
        *(f"R2,C2,S2-5,B3-4,NL{board}" for board in ("", ":T20,0", ":P0,20")),
        "B3/S23:P0,6",
    ],
)
@pytest.mark.parametrize("generation", [1, 2, 3])
def test_a_grid_read_back_as_advised_evolves_alike(tmp_path, format, rule, generation):
    pattern = lp.Pattern.from_cells(SOUP, rule)[generation]
    with pytest.warns(lp.LossWarning) as caught:
        pattern.save(tmp_path / "a", format)
    advice = re.search(r"with the rule (\S+)( and an infinite)?", str(caught[0].message))
    copy = lp.load(tmp_path / "a", advice[1], advice[2] and "infinite")
    for later in range(5):
        assert np.array_equal(true_states(copy[later]), true_states(pattern[later]))


@pytest.mark.parametrize("board", ["", ":P10,10", ":T0,10"])
@pytest.mark.parametrize("name", ["a.csv", "a.npy"])
def test_a_live_outside_has_no_room_in_a_grid(tmp_path, board, name):
    with pytest.raises(lp.LifeError, match="no room for the generation"):
        lp.Pattern.from_cells(SOUP, f"B03/S23{board}")[1].save(tmp_path / name)
    assert not list(tmp_path.iterdir())
