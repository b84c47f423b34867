import json

import pytest

from lifeplane.cli.main import main


@pytest.fixture
def identify(capsys):
    def run(*arguments):
        return main(["identify", *arguments]), *capsys.readouterr()

    return run


def test_json_has_every_key(identify):
    status, out, _ = identify("glider", "--json")
    assert status == 0
    assert json.loads(out) == {
        "kind": "spaceship",
        "period": 4,
        "displacement": [1, 1],
        "speed": "c/4 diagonal",
        "apgcode": "xq4_153",
        "name": "glider",
        "lifespan": 0,
        "ash": {"xq4_153": 1},
    }


def test_the_report_lists_the_ash_by_name(identify):
    rows = [line.split() for line in identify("r-pentomino")[1].splitlines()]
    assert ["lifespan", "1103"] in rows
    assert rows.index(["8", "block", "xs4_33"]) < rows.index(["1", "ship", "xs6_356"])


def test_a_grid_file_is_a_board_unless_told_otherwise(identify, tmp_path):
    path = tmp_path / "glider.txt"
    path.write_text("01000\n00100\n11100\n00000\n00000\n")

    def answer(*flags):
        found = json.loads(identify(str(path), "--json", *flags)[1])
        return found["kind"], found["period"]

    assert answer() == ("settles", 1)
    assert answer("--boundary", "torus") == ("oscillator", 20)
    assert answer("--boundary", "infinite") == ("spaceship", 4)
    assert answer("-r", "B/S") == ("dies", None)


@pytest.mark.parametrize("flags", [("--max-generations", "1e3"), ("--max-population", "100")])
def test_a_limit_gives_unknown_and_says_how_to_raise_it(identify, flags):
    status, out, err = identify("acorn", "--json", *flags)
    assert (status, json.loads(out)["kind"]) == (0, "unknown")
    assert flags[0] in err


@pytest.mark.parametrize("arguments", [("glidr",), ("glider", "--max-generations", "0")])
def test_bad_input_is_status_2(identify, arguments):
    status, out, err = identify(*arguments)
    assert (status, out) == (2, "")
    assert "Traceback" not in err
