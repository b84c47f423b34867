"""`run` and `identify` on many sources, and `run --frames`."""

import json
import os
import threading
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pytest
from formats.test_zips import BAR, FALLS, GLIDER, zipped
from support import random_grid

import lifeplane as lp
from lifeplane.cli import many
from lifeplane.cli.main import main
from lifeplane.formats.listing import Entry, Listing


@pytest.fixture
def lifeplane(capsys, monkeypatch, tmp_path):
    """Run a command line in an empty folder, and give its lines."""
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        ended_with = main(line.split())
        out, call.notes = capsys.readouterr()
        assert ended_with == status, out + call.notes
        return out.splitlines()

    return call


def make(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def files_in(folder):
    return sorted(p.relative_to(folder).as_posix() for p in Path(folder).rglob("*") if p.is_file())


FOLDER = {
    "in/a/blinker.cells": "OOO\n",
    "in/b.txt": "0000\n0110\n0110\n0000\n",
    "in/glider.rle": GLIDER,
    "in/one.zip": zipped({"x.rle": GLIDER}),
    "in/two.zip": zipped({"p/bar.rle": BAR, "q.rle": GLIDER, "Fall.rule": FALLS}),
    "in/Fall.rule": FALLS,
    "in/draw.py": "board = [[1, 1], [1, 1]]\n",
    "in/notes.txt": "These are my patterns.\n",
    "in/package.json": '{"private": true}',
    "in/photo": b"\x89PNG\r\n",
    "in/.git/a.rle": GLIDER,
}


def test_a_folder_is_identified_in_order_of_name(lifeplane):
    make(FOLDER)
    records = [*map(json.loads, lifeplane("identify in pulsar --json"))]
    assert [(Path(r["source"]).as_posix(), r["kind"], r["period"]) for r in records] == [
        ("in/a/blinker.cells", "oscillator", 2),
        ("in/b.txt", "still life", 1),
        ("in/glider.rle", "spaceship", 4),
        ("in/one.zip", "spaceship", 4),
        ("in/two.zip/p/bar.rle", "spaceship", 1),
        ("in/two.zip/q.rle", "spaceship", 4),
        ("pulsar", "oscillator", 3),
    ]
    assert "passed over 7 files" in lifeplane.notes
    assert {"source": "pulsar"} | json.loads(*lifeplane("identify pulsar --json")) == records[-1]
    assert json.loads(*lifeplane("identify in/two.zip/p --json"))["source"].endswith("bar.rle")


def test_one_that_fails_has_its_line_and_the_rest_go_on(lifeplane):
    make({"in/a.rle": "", "in/b.txt": "010\n01\n", "in/c.rle": GLIDER, "in/d.zip": b"PK\3\4"})
    lines = lifeplane("identify in gone.rle block", status=2)
    assert lines[0].split() == ["source", "kind", "period", "summary"]
    kinds = ["error:", "error:", "spaceship", "error:", "error:", "still"]
    assert [line.split()[1] for line in lines[1:]] == kinds
    assert "4 of 6 sources failed" in lifeplane.notes
    records = [*map(json.loads, lifeplane("run in -o out/ --json", status=2))]
    assert "line 2: this row has 2 cells" in records[1]["error"]
    assert (records[2]["population"], files_in("out")) == (5, ["c.rle"])


@pytest.mark.skipif(os.name == "nt", reason="not for Windows, which has no such names")
def test_a_name_stays_text_on_its_own_line(lifeplane):
    make({"in/a\n\x1b[2J[red].rle": GLIDER, "in/b\udcff.rle": "?"})
    os.mkfifo("in/pipe.rle")
    Path("in/loop").symlink_to(".")
    _, first, second = lifeplane("identify in", status=2)
    assert first.startswith(r"in/a\n\x1b[2J[red].rle  ")
    assert second.startswith(r"in/b\udcff.rle")


def test_each_result_keeps_its_name_and_place(lifeplane):
    make(FOLDER)
    lifeplane("run in acorn -g 4 -o out/ --format mc")
    stems = ["a/blinker", "acorn", "b", "glider", "one", "two/p/bar", "two/q"]
    assert files_in("out") == [f"{stem}.mc" for stem in stems]
    assert lp.load("out/glider.mc") == lp.parse(GLIDER).translate(1, 1)
    assert lp.load("out/two/p/bar.mc")[1].bounding_box == (0, 5, 3, 1)


def test_a_file_may_be_advanced_in_place(lifeplane):
    make({"a.txt": "000\n111\n000\n"})
    lifeplane("run a.txt -o a.txt")
    assert Path("a.txt").read_text() == "010\n010\n010\n"


@pytest.mark.parametrize(
    "text",
    [
        "x = 3, y = 1\n3o!\n#N Block\nx = 2, y = 2\n2o$2o!\n",
        "3o!\n2o$2o!\n",
        "A blinker:\n```\nOOO\n```\nA block:\n```\nOO\nOO\n```\n",
    ],
)
def test_the_first_of_several_patterns_does_not_replace_them(lifeplane, text):
    make({"a.txt": text})
    lifeplane("run a.txt -o a.txt", status=2)
    assert "holds more than the one pattern" in lifeplane.notes
    assert Path("a.txt").read_text() == text


@pytest.mark.parametrize("name", ["a.rle", "a.rle.gz", "a.mc", "a.cells", "a.npy"])
def test_one_pattern_may_replace_itself_in_any_format(lifeplane, name):
    make({"beacon.txt": "OO\nO\n...O\n..OO"})
    lifeplane(f"run beacon.txt -g 0 -o {name}")
    lifeplane(f"run {name} -o {name}")
    assert lp.load(name).population == 8


def test_a_saved_apgcode_says_that_it_lacks_its_rule(lifeplane):
    lifeplane("run glider -r B36/S23 --format apgcode -o a.txt")
    assert "read it back with the rule B36/S23" in lifeplane.notes
    lifeplane("run glider --format apgcode -o a.txt")
    assert not lifeplane.notes


def test_with_no_format_each_keeps_its_own(lifeplane):
    make({"a.txt": "3 3 2\n...\n###\n...\n", "b.mcl": "#MCell 4\n#L 3A"})
    lifeplane("run a.txt b.mcl -o out/")
    assert Path("out/a.txt").read_text() == "...\n###\n...\n"
    assert Path("out/b.rle").read_text().endswith("o$o$o!\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run a b/ -o out/", "would both write"),
        ("run c -o out/ --format mc", "would both write"),
        ("run a -o a/", "would replace the source"),
        ("run a/x.rle -o b/../a/", "would replace the source"),
        ("run d -o d/ --format grid", "would replace the source"),
        ("run a/x.rle --frames -o a/x.rle", "would replace the source"),
        ("run a/x.rle --every 1 --format csv -o b/../a/x.rle", "would replace the source"),
        ("run up.zip/b.rle --format rle -o up.zip", "would replace the source"),
        ("run up.zip -o out/", "no place below"),
        ("run a b -o out.rle", "give -o FOLDER/"),
        ("run a b --format mc", "give -o FOLDER/"),
        ("run a -o up.zip/", "not a folder"),
        ("run a -o out/ --format doc", "can't write the format"),
        ("run a b --frames", "one source"),
        ("identify a b --period-map a.png", "one pattern"),
        ("identify e", "no pattern"),
        ("run a/x.rle --frames --json", "can't go with --json"),
        ("run a/x.rle --frames --format mc", "can be written as"),
        ("run a/x.rle --frames -g 1e9", "limit of 1,000,000 frames"),
        ("run a/x.rle --frames -g 1e9 --every 1e8", "too large"),
    ],
)
def test_what_is_refused_before_the_work(lifeplane, line, message):
    make(dict.fromkeys(["a/x.rle", "b/x.rle", "c/x.rle", "c/x.cells", "d/x.rle"], GLIDER))
    make(
        {"d/x.txt": "My notes", "e/a.png": "", "up.zip": zipped({"../a.rle": "o!", "b.rle": "o!"})}
    )
    before = files_in(".")
    assert lifeplane(line, status=2) == []
    assert message in lifeplane.notes
    assert files_in(".") == before


def test_endless_sources_do_not_hold_up_the_rest(monkeypatch, capsys):
    monkeypatch.setattr(many, "thread_count", lambda _: 2)
    last_is_done, pause = threading.Event(), threading.Event()

    def answer(entry, progress):
        while entry.source == "endless":
            progress(0)
            pause.wait(0.01)
        if entry.source == "last":
            last_is_done.set()
        return {}

    def ctrl_c_once_it_is(*_):
        if last_is_done.is_set() and not pause.wait(0.2):
            raise KeyboardInterrupt

    entries = [Entry(name, (), None) for name in ("first", "endless", "endless", "last")]
    monkeypatch.setattr(many, "progress_bar", lambda _: nullcontext(ctrl_c_once_it_is))
    with pytest.raises(KeyboardInterrupt):
        many.answer_each(Listing(entries, []), answer, None)
    assert capsys.readouterr().out == '{"source": "first"}\n{"source": "last"}\n'
    assert "lifeplane-sources" not in [thread.name for thread in threading.enumerate()]


def drawn(grid, marks, separator=""):
    return [separator.join(marks[cell] for cell in row) for row in np.asarray(grid).tolist()]


@pytest.mark.parametrize("size", ["", "6 7\n", "6 7 99\n"])
@pytest.mark.parametrize(
    ("marks", "separator"),
    [(".#", ""), ("-*", " "), ("01", ""), ("01", ","), (("-1", "1"), " "), ("░█", "")],
)
def test_frames_are_in_the_marks_of_the_source(lifeplane, size, marks, separator):
    grids = [random_grid(1, 6, 7).tolist()]
    for _ in range(5):
        grids.append(lp.textbook.two_grids(grids[-1], "B3/S23", "dead"))
    make({"a.txt": size + "\n".join(drawn(grids[0], marks, separator))})
    for flags, shown in (("", range(6)), ("--every 2", (0, 2, 4, 5))):
        expected = [line for n in shown for line in ("", *drawn(grids[n], marks, separator))]
        assert lifeplane(f"run a.txt -g 5 --frames --boundary dead {flags}") == expected[1:]


def test_a_picture_keeps_its_rectangle_unless_cells_leave_it(lifeplane):
    make({"a.txt": "....\n###.\n....\n....\n", "b.txt": "###.\n"})
    first, second = ["....", "###.", "....", "...."], [".#..", ".#..", ".#..", "...."]
    assert lifeplane("run a.txt --frames") == [*first, "", *second]
    assert (lifeplane("run a.txt -o -"), lifeplane.notes) == (second, "")
    assert lifeplane("run b.txt --frames") == [*first[:3], "", *second[:3]]
    assert "it has grown" in lifeplane.notes
    assert lifeplane("run b.txt --frames --box 0,0,4,1") == ["###.", "", ".#.."]


def test_frames_of_other_formats_span_the_whole_run(lifeplane):
    lifeplane("run glider -g 4 --every 4 --frames -o a.txt")
    assert Path("a.txt").read_text() == ".O..\n..O.\nOOO.\n....\n\n....\n..O.\n...O\n.OOO\n"
    make({"b.rle": "x = 2, y = 1, rule = /2/3\nAB!"})
    assert lifeplane("run b.rle --frames") == ["AB", "", "B."]
    assert lifeplane("run b.rle --frames --format csv") == ["1,2", "", "2,0"]


def test_frames_under_a_flashing_background_are_true_states(lifeplane):
    grid = random_grid(2, 5, 5).tolist()
    make({"a.txt": "\n".join(drawn(grid, "01"))})
    later = lp.textbook.two_grids(grid, "B03/S23", "torus")
    assert lifeplane("run a.txt -r B03/S23 --boundary torus --frames")[6:] == drawn(later, "01")
