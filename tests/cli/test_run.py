"""`lifeplane run` and `lifeplane list`, called in this process."""

import errno
import gzip
import io
import json
import os
import re
import sys

import numpy as np
import pytest
from support import random_grid

import lifeplane as lp
from lifeplane.cli import play, sources
from lifeplane.cli.main import COMMANDS, main

GLIDER = "x = 3, y = 3, rule = B3/S23\nbo$2bo$3o!\n"


@pytest.fixture
def lifeplane(capsys, monkeypatch, tmp_path):
    """Run a command line in an empty folder; give its output, or its message if it must fail."""
    monkeypatch.chdir(tmp_path)

    def call(line, stdin="", status=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        ended_with = main(line.split() if isinstance(line, str) else line)
        out, call.notes = capsys.readouterr()
        assert ended_with == status, call.notes
        assert out == "" or not status
        return call.notes if status else out

    return call


def as_text(grid):
    return "".join("".join(map(str, row)) + "\n" for row in np.asarray(grid).tolist())


def test_the_r_pentomino(lifeplane):
    summary = lifeplane("run r-pentomino -g 1103")
    assert re.search(r"generation +1103\npopulation +116\nbounding box +501 x 525", summary)


def test_a_picture_is_shown_when_it_fits(lifeplane):
    assert lifeplane("run - -g 4", GLIDER).endswith("\n\n.O.\n..O\nOOO\n")
    assert lifeplane("run - -g 4 --box 1,3,9,9", GLIDER).endswith("\n\nOOO\n")


@pytest.mark.parametrize("count", ["1000", "1_000", "1,000", "1e3", "10^3", "10**3"])
def test_json_and_the_spellings_of_a_count(lifeplane, count):
    record = json.loads(lifeplane(f"run - -g {count} --json", GLIDER))
    assert record.pop("seconds") >= 0
    assert record.pop("engine") == "direct"
    assert record == {
        "rule": "B3/S23",
        "generation": 1000,
        "population": 5,
        "bounding_box": [250, 250, 3, 3],
    }


def test_huge_numbers_are_exact(lifeplane):
    far = 10**30 + 1
    record = json.loads(lifeplane(f"run - -g {4 * far} --json", GLIDER))
    assert (record["generation"], record["bounding_box"]) == (4 * far, [far, far, 3, 3])
    assert f"at ({far}, {far})" in lifeplane(f"run - -g {4 * far}", GLIDER)
    assert f"Pos={far},{far} Gen={4 * far}" in lifeplane(f"run - -g {4 * far} -o -", GLIDER)


def test_a_pattern_that_dies_has_no_box(lifeplane):
    assert json.loads(lifeplane("run diehard -g 130 --json"))["bounding_box"] is None
    assert re.search("population +0\nbounding box +none", lifeplane("run diehard -g 130"))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "0000000000/0001100000/0000100000/0000000000/0000000000",
            "0000000000/0001100000/0001100000/0000000000/0000000000",
        ),
        ("00000/01100/00010/00000", "00000/00100/00100/00000"),
    ],
)
@pytest.mark.parametrize("separator", ["", " ", ","])
@pytest.mark.parametrize("with_size", [False, True])
def test_a_grid_comes_back_as_a_grid(lifeplane, before, after, separator, with_size):
    rows = before.split("/")
    size = f"N = {len(rows)}, M = {len(rows[0])}\n" if with_size else ""
    text = size + "\n".join(map(separator.join, rows))
    assert lifeplane("run - -o -", text).splitlines() == [*map(separator.join, after.split("/"))]


def test_a_torus_from_the_command_line_and_a_note_that_the_grid_lacks_it(lifeplane):
    grid = random_grid(1, 7, 9)
    expected = lp.textbook.two_grids(grid.tolist(), "B36/S23", "torus")
    assert lifeplane("run - -r HighLife --boundary torus -o -", as_text(grid)) == as_text(expected)
    assert lifeplane.notes.count("read it back with the rule B36/S23:T9,7") == 1


@pytest.mark.parametrize("name", ["a.rle", "a.mc.gz", "a.cells", "a.lif"])
def test_a_saved_run_goes_on_where_it_stopped(lifeplane, name):
    assert f"saved         {name}" in lifeplane(f"run - -g 6 -o {name}", GLIDER)
    record = json.loads(lifeplane(f"run {name} -g 2 -o {name} --json"))
    assert (record["generation"], record["bounding_box"]) == (8, [2, 2, 3, 3])


def test_formats_on_standard_output(lifeplane):
    assert lifeplane("run - -g 0 -o -", GLIDER) == GLIDER
    assert lifeplane("run - -g 0 --format cells", GLIDER) == ".O.\n..O\nOOO\n"
    assert lifeplane("run - -g 0 -o -", ".O.\n..O\nOOO\n") == ".O.\n..O\nOOO\n"
    assert lifeplane("run xq4_153 -g 0 -o -").endswith("\n3o$2bo$bo!\n")
    assert lifeplane("run - -g 7 --format apgcode", GLIDER) == "xq4_153\n"


def test_an_object_too_large_for_an_apgcode_is_refused(lifeplane):
    two_blocks = "2o$2o100000$100000b2o$100000b2o!"
    assert "too large for an apgcode" in lifeplane("run - --format apgcode", two_blocks, status=2)


def test_a_puzzle_with_a_size_line_runs_on_its_board(lifeplane):
    puzzle = "Generation 1:\n3 4\n****\n....\n....\n"
    assert lifeplane("run - --boundary dead --format grid", puzzle) == "0110\n0110\n0000\n"


@pytest.mark.parametrize(
    "rows", ["000\n111\n000\n", "0 0 0\n1 1 1\n0 0 0\n", "[[0, 0, 0],\n [1, 1, 1],\n [0, 0, 0]]\n"]
)
def test_a_size_line_gives_the_generations_unless_the_flag_does(lifeplane, rows):
    assert lifeplane("run - -o -", f"3 3 10\n{rows}") == rows
    assert json.loads(lifeplane("run - --json", f"3 3 {10**20}\n{rows}"))["generation"] == 10**20
    assert json.loads(lifeplane("run - --json", f"3 3 0\n{rows}"))["generation"] == 0
    assert json.loads(lifeplane("run - -g 3 --json", f"3 3 10\n{rows}"))["generation"] == 3


def test_a_puzzles_picture_comes_back_as_one(lifeplane):
    assert lifeplane("run - -o -", "3 4 3\n.#..\n.#..\n.#..\n") == "....\n###.\n....\n"
    assert lifeplane("run - -o - --boundary dead", "2 3\n###\n...\n") == ".#.\n.#.\n"
    assert lifeplane("run - -o -", "2 3\n###\n...\n") == ".#.\n.#.\n.#.\n"
    assert lifeplane("run - -g 0 --format picture", GLIDER) == ".#.\n..#\n###\n"


def lock(monkeypatch, function, name):
    """As Windows does with a file that a spreadsheet has open."""
    real = getattr(os, function)

    def refusing(*arguments, **options):
        if any(str(argument).endswith(name) for argument in arguments):
            raise PermissionError(errno.EACCES, "Permission denied")
        return real(*arguments, **options)

    monkeypatch.setattr(os, function, refusing)


def test_a_file_in_use_is_refused_before_the_run(lifeplane, monkeypatch, tmp_path):
    (tmp_path / "a.csv").write_text("old")
    lock(monkeypatch, "open", "a.csv")
    assert "can't write a.csv: permission denied" in lifeplane("run - -o a.csv", "?", status=1)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("function", ["open", "replace"])
@pytest.mark.parametrize("command", ["run - -g 0", "ring - -g 0", "render - --ring"])
def test_a_file_that_is_opened_meanwhile_does_not_lose_the_result(
    lifeplane, monkeypatch, tmp_path, function, command
):
    name, read = "a.svg" if "render" in command else "a.txt", sources.read_stream
    lifeplane(f"{command} -o {name}", "0110\n")
    expected = (tmp_path / name).read_text()
    for old in (name, name.replace("a", "a-2")):
        (tmp_path / old).write_text("old")

    def read_and_lock(*arguments):
        lock(monkeypatch, "replace" if "render" in command else function, name)
        return read(*arguments)

    monkeypatch.setattr(sources, "read_stream", read_and_lock)
    spare = name.replace("a", "a-3")
    assert f"{spare} instead" in lifeplane(f"{command} -o {name}", "0110\n", status=1)
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == [expected, "old", "old"]
    assert (tmp_path / spare).read_text() == expected


@pytest.mark.parametrize(("platform", "stream"), [("win32", "stderr"), ("linux", "stdout")])
def test_play_needs_a_terminal_on_the_stream_that_it_draws_on(monkeypatch, platform, stream):
    with monkeypatch.context() as patch, pytest.raises(lp.LifeError, match="needs a terminal"):
        patch.setattr(sys, "stdout", io.StringIO())
        patch.setattr(sys, "stderr", io.StringIO())
        patch.setattr(getattr(sys, stream), "isatty", lambda: True)
        patch.setattr(os, "isatty", lambda _: True)
        patch.setattr(sys, "platform", platform)
        play._attach_terminal()


def test_an_array_is_not_printed_to_a_terminal(lifeplane, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert ".npy is binary" in lifeplane("run glider --format npy", status=2)


def test_a_box_crops_what_is_written(lifeplane):
    assert lifeplane("run - -g 0 --box -1,1,3,3 --format grid", GLIDER) == "000\n011\n000\n"
    assert lifeplane("run - -g 4e20 --box 1e20,1e20,3,2 -o -", GLIDER).endswith("\no$bo!\n")


def test_a_file_wins_over_a_name_and_a_folder_does_not(lifeplane, tmp_path):
    (tmp_path / "acorn").write_text(GLIDER)
    (tmp_path / "block").mkdir()
    assert json.loads(lifeplane("run acorn --json"))["population"] == 5
    assert json.loads(lifeplane("run block --json"))["population"] == 4
    assert "for the folder, write block/" in lifeplane.notes


def test_a_name_takes_a_rule_and_a_board(lifeplane):
    record = json.loads(lifeplane("run glider -r B3/S23:T8,8 -g 1e18 --json"))
    assert (record["rule"], record["population"]) == ("B3/S23:T8,8", 5)


def test_a_name_in_a_file_cannot_drive_the_terminal(lifeplane):
    assert "\\x1b[2Jgone\\u202e" in lifeplane("run -", "#N \x1b[2Jgone\u202e\n3o!")
    assert "\x1b" not in lifeplane(["run", "\x1b[2J.rle"], status=2)
    assert "\x1b" not in lifeplane(["list", "glider", "\x1b[2J"], status=2)


def r_pentomino_curve(generations):
    cells, curve = {(1, 0), (2, 0), (0, 1), (1, 1), (1, 2)}, []
    for generation in range(max(generations) + 1):
        curve += [(generation, len(cells))] * (generation in generations)
        cells = lp.textbook.live_cells(cells)
    return curve


def test_the_population_curve(lifeplane, tmp_path):
    curve = r_pentomino_curve([0, 10, 20, 25])
    table = "generation,population\n" + "".join(f"{g},{p}\n" for g, p in curve)
    records = [{"generation": g, "population": p} for g, p in curve]
    run = "run r-pentomino -g 25 --every 10"

    assert lifeplane(run) == lifeplane(f"{run} -o -") == table
    for flags in ("--json", "--format jsonl"):
        assert [*map(json.loads, lifeplane(f"{run} {flags}").splitlines())] == records

    assert json.loads(lifeplane(f"{run} -o curve.csv --json"))["generation"] == 25
    assert (tmp_path / "curve.csv").read_text() == table
    lifeplane(f"{run} -o curve.jsonl.gz")
    lines = gzip.decompress((tmp_path / "curve.jsonl.gz").read_bytes()).splitlines()
    assert [*map(json.loads, lines)] == records

    assert lifeplane(f"{run} -o last.rle") == table
    assert lp.load(tmp_path / "last.rle").population == curve[-1][1]


def test_a_sweep_updates_cells_in_reading_order(lifeplane):
    grid = random_grid(2, 6, 7)
    padded = np.pad(grid, 1)
    for y, x in np.ndindex(grid.shape):
        nine = padded[y : y + 3, x : x + 3].sum()
        padded[y + 1, x + 1] = nine == 3 or (nine == 4 and padded[y + 1, x + 1])
    assert lifeplane("run - --update sweep -o -", as_text(grid)) == as_text(padded[1:-1, 1:-1])


@pytest.mark.parametrize("flags", ["--alpha 0.5", "--update shuffle", "--update random"])
def test_a_random_run_can_be_repeated_and_cut_into_steps(lifeplane, flags):
    board, run = as_text(random_grid(3, 20, 20)), f"run - -g 9 {flags}"
    first = lifeplane(f"{run} -o -", board)
    seed = int(re.search(r"--seed (\d+)", lifeplane.notes)[1])
    assert lifeplane(f"{run} --seed {seed} -o -", board) == first
    assert lifeplane(f"{run} --seed {seed + 1} -o -", board) != first
    assert lifeplane(f"{run} --seed {seed} --every 2", board).endswith(f"9,{first.count('1')}\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run", "Missing argument 'SOURCE"),
        ("rnu glider", "No such command"),
        ("run gone.rle", "gone.rle: no such file"),
        ("run glidr", "no file 'glidr'.*did you mean 'glider'"),
        ("run .", "no pattern"),
        ("run -", "standard input: .* empty"),
        ("run yl144_1_16_abc", "does not encode cells"),
        ("run glider -g -1", "not a count"),
        ("run glider -g 1.5", "not a count"),
        ("run glider -g 10^9999", "limit"),
        ("run glider -r Lfie", "did you mean 'Life'"),
        ("run glider --boundary round", "unknown boundary"),
        ("run glider -r B3/S23:T9,9 --boundary dead", "disagrees"),
        ("run glider --engine quick", "engine"),
        ("run glider --threads 0", "threads"),
        ("run glider --memory lots", "memory"),
        ("run glider --format doc", "can't write the format"),
        ("run glider -o a.doc", "can't tell a format"),
        ("run glider -o a.PNG", "'lifeplane render' draws pictures"),
        ("run glider --format gif", "'lifeplane render' draws pictures"),
        ("run bo$2bo$3o!", "give - as SOURCE"),
        ("run 010/010/010", "give - as SOURCE"),
        ("run https://example.org/a.rle", "download the file first"),
        ("run glider -o no/a.rle", "no folder"),
        ("run glider -r /2/3 -g 1e99 -o a.cells", "only two states"),
        ("run acorn --format apgcode", "has an apgcode"),
        ("run glider -o - --json", "can't share standard output"),
        ("run glider --every 0", "--every must be 1 or more"),
        ("run glider --every 1 --format rle", "standard output is the curve"),
        ("run glider --box 1,2,3", "four whole numbers"),
        ("run glider --box 0,0,0,3", "1 or more"),
        ("run glider --alpha 0.5 --every 1", "bounded|board"),
        ("run glider -r B3/S23:T9,9 --alpha 2", "alpha"),
        ("run glider -r B3/S23:T9,9 --update sweep --engine hashlife", "(?i)hashlife"),
        ("run glider -r B3/S23:T9,9 --update often", "update"),
        ("run gosper-gun -g 1e12 -o a.rle", r"too large for rle: .*box, or save it as \.mc"),
    ],
)
def test_bad_input_is_one_message_and_status_2(lifeplane, tmp_path, line, message):
    assert re.search(message, lifeplane(line, status=2))
    assert not list(tmp_path.iterdir())


def test_list(lifeplane):
    everything = lifeplane("list")
    for name in ("block", "pulsar", "R-pentomino", "acorn", "diehard", "Gosper glider gun", "LWSS"):
        assert name in everything
    assert re.search(r"(?m)^pulsar +oscillator p3 ", lifeplane("list PULSAR"))
    assert "acorn" not in lifeplane("list spaceship")
    assert json.loads(lifeplane("list diehard --json"))["patterns"][0]["lifespan"] == 130
    assert lifeplane("list pulsr") == ""
    assert "did you mean 'pulsar'" in lifeplane.notes


def test_help_and_version(lifeplane):
    assert re.findall(r"(?m)^  ([a-z]+)  ", lifeplane("")) == sorted(COMMANDS)
    assert "..." not in lifeplane("--help").partition("Commands:")[2]
    assert lifeplane("--version") == f"lifeplane {lp.__version__}\n"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help(lifeplane, name):
    assert lifeplane(f"{name} -h").startswith(f"Usage: lifeplane {name}")


@pytest.mark.parametrize(
    ("count", "about"),
    [(166_666_666, "1.67e8"), (99_960_000, "1.00e8"), (10**2000 - 1, "1.00e2000")],
    ids=["up", "carried", "longest"],
)
def test_a_magnitude_is_rounded(lifeplane, count, about):
    assert f"{count} (about {about})\n" in lifeplane(f"run block -g {count}")
