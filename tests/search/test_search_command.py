import json

import pytest
from support import random_grid

import lifeplane as lp
from lifeplane.cli.main import main
from lifeplane.search import TimedOut
from lifeplane.search.solver import Solver


@pytest.fixture
def search(capsys, monkeypatch, tmp_path):
    """Run `lifeplane search` in an empty folder, and give what it prints."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        ended_with = main(["search", *line.split()])
        out, call.notes = capsys.readouterr()
        assert ended_with == status, call.notes
        return json.loads(out) if "--json" in line else out

    return call


@pytest.mark.parametrize("rule", ["B3/S23", "B3/S23:T7,6", "B03/S23"])
def test_a_predecessor_reads_back_in_place(search, rule):
    p = lp.named("glider").with_rule(rule)[3]
    p.save("p.rle")
    assert lp.parse(search("predecessor p.rle -g 2 --margin 4"))[2] == p
    record = search("predecessor p.rle --json -o q.rle --minimal")
    assert record["status"] == "found"
    assert lp.parse(record["patterns"][0])[1] == lp.load("q.rle")[1] == p


def test_none_is_not_unknown(search, tmp_path):
    assert search("predecessor blinker --margin 0").startswith("none: ")
    assert search("periodic 4x4 --period 3 --json -o no.rle")["status"] == "none"
    record = search("periodic 20x20 --period 19 --timeout 0.1 --json -o no.rle", status=1)
    assert (record["status"], record["patterns"]) == ("unknown", [])
    assert "timed out" in search.notes
    assert not list(tmp_path.iterdir())


def test_an_orphan_has_anything_round_it(search, tmp_path):
    (tmp_path / "row.txt").write_text("0111\n")
    parent = lp.parse(search("orphan row.txt"))
    assert parent[1].to_array((-2, 0, 4, 1)).tolist() == [[0, 1, 1, 1]]
    assert search("orphan row.txt -r B3/S23:P4,1 --json")["status"] == "none"
    assert "3 x 3 cells have no parent" in search("orphan glider -r B/S")
    assert search("orphan glider -r B/S --box 5,5,2,2 --json")["status"] == "found"


def test_results_are_named_counted_and_saved_apart(search):
    record = search("periodic 3x3 --period 1 --json -o all.rle")
    assert sorted(record["names"]) == ["block", "boat", "ship", "tub"]
    assert [lp.parse(text).name for text in record["patterns"]] == record["names"]
    together = lp.load("all.rle")
    assert (together[1], together.population) == (together, 4 + 5 + 6 + 4)
    assert search("periodic 3x3 --period 1 --count 3").count("!") == 3
    assert "#N glider" in search("periodic 4x4 --period 4 --move -1,1")


def test_a_drawing_is_filled_in(search, tmp_path):
    (tmp_path / "a.txt").write_bytes("\ufeff! A ship\r\n????\r\n????\r\n????\r\n????\r\n".encode())
    ship = lp.parse(search("solve a.txt --period 4 --move 1,-1"))
    assert ship[4] == ship.translate(1, -1)
    assert lp.parse(search("solve a.txt -p 1 --minimal -r B3/S023")).population == 1
    assert search("solve a.txt -p 1 --move 1,0").startswith("none: ")
    (tmp_path / "a.txt").write_text("??\n??\n\n?*\n??\n")
    search("solve a.txt", status=2)
    assert "a.txt, line 4: '*' in column 2" in search.notes


def test_a_stator_is_cut_down(search):
    record = search("stator negentropy --json -o light.rle")
    light = lp.load("light.rle")
    assert (record["status"], lp.parse(record["patterns"][0])) == ("found", light)
    assert light ^ light[1] == lp.named("negentropy") ^ lp.named("negentropy")[1]
    assert light.population < lp.named("negentropy").population


@pytest.mark.parametrize(("stop", "status"), [(TimedOut, 1), (KeyboardInterrupt, 130)])
def test_the_fewest_cells_so_far_outlive_a_stop(search, monkeypatch, stop, status):
    solve = Solver.solve

    def only_once(solver):
        if vars(solver).setdefault("is_spent", False):
            raise stop
        solver.is_spent = True
        return solve(solver)

    monkeypatch.setattr(Solver, "solve", only_once)
    record = search("predecessor glider --minimal --json", status)
    assert (record["status"], record["patterns"]) == ("unknown", [])
    assert lp.parse(record["best"])[1] == lp.named("glider")
    text = search("stator negentropy", status)
    assert "there may be fewer" in text
    assert lp.parse(text).population < lp.named("negentropy").population


@pytest.mark.parametrize("stop", [TimedOut, KeyboardInterrupt])
def test_what_was_found_outlives_a_stop(search, monkeypatch, stop):
    p = lp.Pattern.from_array(random_grid(0, 4, 4))

    def stopped(*_, **__):
        yield p
        raise stop

    monkeypatch.setattr(lp.search, "periodic", stopped)
    status = 130 if stop is KeyboardInterrupt else 0
    record = search("periodic 4x4 --period 1 -o some.rle --json", status)
    assert lp.load("some.rle") == lp.parse(record["patterns"][0]) == p
    assert record["timed_out"]
    assert ("there may be more" in search.notes) == (stop is not KeyboardInterrupt)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("periodic 8 --period 1", "as in 8x6"),
        ("periodic 8x6", "--period"),
        ("periodic 8x6 --period 1 --move 2", "as in 2,0"),
        ("periodic 8x6 --period 1 --count 0", "1 or more"),
        ("periodic 4x4 --period 1 -r Life:T4 -o a.rle", "--count 1"),
        ("periodic 4x4 --period 1 -o a.gif", "render"),
        ("solve missing.txt", "no such file"),
        ("stator glider", "no oscillator"),
        ("predecessor glider -r WireWorld", "two states"),
        ("orphan glider -r Life:T4 --box 0,0,9,9", "doesn't fit"),
    ],
)
def test_bad_input(search, line, message):
    assert search(line, status=2) == ""
    assert message in search.notes
