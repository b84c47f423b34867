import gzip
import io
import json

import numpy as np
import pytest

from lifeplane.cli.main import main

CELLS = "0010110100"


@pytest.fixture
def ring(capsys):
    def run(*arguments):
        status = main(["ring", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


def test_json(ring):
    status, out, _ = ring("00010000", "-g", "2", "--json")
    assert status == 0
    assert json.loads(out) == {
        "rule": 90,
        "generation": 2,
        "cells": "01000100",
        "stabilises": True,
        "first_stable_generation": 4,
    }


@pytest.mark.parametrize(
    ("arguments", "stabilises"),
    [(["00100"], False), (["1" + "0" * 200, "-r", "30", "--limit", "500"], None)],
)
def test_never_and_undecided_differ(ring, arguments, stabilises):
    answer = json.loads(ring(*arguments, "--json")[1])
    assert answer["stabilises"] is stabilises
    assert answer["first_stable_generation"] is None


def test_the_diagram_of_rule_30(ring):
    _, out, _ = ring("000010000", "-r", "30", "-g", "3")
    assert out.startswith("....#....\n...###...\n..##..#..\n.##.####.\n\n")
    assert "cells       011011110" in out


def test_a_cut_diagram_says_so(ring):
    _, out, _ = ring("01" * 500, "-g", "1e100", "--rows", "3")
    assert "(showing generations 0 to 2 and cells " in out


def test_standard_input_to_a_file(ring, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"00100\n")))
    assert ring("-", "-o", tmp_path / "out.txt")[0] == 0
    assert (tmp_path / "out.txt").read_text() == "01010\n"


@pytest.mark.parametrize(
    "content",
    [
        f"{CELLS}\r\n".encode("utf-8-sig"),
        f"{CELLS}\r\n".encode("utf-16"),
        gzip.compress(CELLS.encode(), mtime=0),
        f"# my ring 0101\n\n{CELLS[:6]}\n{CELLS[6:]}  # the rest\n",
        " ".join(CELLS),
        "\t".join(CELLS) + "\t\n\t\t\n",
        "," + ",".join(map(str, range(10))) + "\n0," + ",".join(CELLS),
        "\n".join(["state", *CELLS]),
        'Title\n""\n' + ",\n".join(["state", *CELLS]) + ",\n",
        "sep=;\n" + ";".join(f"c{n}" for n in range(10)) + "\n" + ";".join(CELLS) + "\n;;;\n",
        ",".join(f'"{cell}"' for cell in CELLS),
        ",".join(CELLS[:5]) + ",\n" + ",".join(CELLS[5:]),
        "".join(f"{cell},\n" for cell in CELLS),
        f"{CELLS}\t\n",
        str([int(cell) for cell in CELLS]),
        str([cell == "1" for cell in CELLS]),
        str(np.array(list(CELLS), float)),
        "\n".join(f"{int(cell):.18e}" for cell in CELLS),
        ",".join(f"{cell}E+00" for cell in CELLS),
        f"```\n{CELLS}\n```\n",
        f"My first ring\nN = 10\n{CELLS}\n",
        f"10\n{' '.join(CELLS)}\n",
        "10\n00\n10\n11\n01\n00\n",
        f"10 100\n{CELLS}\n",
        "10 1\n" + "\n".join(CELLS),
        f"N = 10, T = 5\n{CELLS}\n####\n",
        "..#.##.#..\n",
        "# drawn\n10 100\n. . # . # # . # . .\n",
        "10\n··█·█\n█·█··\n",
    ],
)
def test_files_as_people_save_them(ring, tmp_path, content):
    path = tmp_path / "ring.txt"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    assert ring(path, "-g", "0", "-o", "-")[:2] == (0, f"{CELLS}\n")


def test_a_numpy_file(ring, tmp_path):
    np.save(tmp_path / "ring.npy", np.array(list(CELLS), int))
    assert ring(tmp_path / "ring.npy", "-g", "0", "-o", "-")[:2] == (0, f"{CELLS}\n")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("title\n0101\n01O1\n", "ring.txt, line 3: a cell is 0 or 1, not 'O' (cell 3)"),
        ("O1011\n0101\n", "line 1: a cell is 0 or 1, not 'O' (cell 1)"),
        ("0 1 0.5", "not '.'"),
        ("0 1 -1", "not '-'"),
        ("7\n010\n", "size given is 7, but 3 cells"),
        ("10\n001011010\n", "size given is 10, but 9 cells"),
        ("10 100\n0 0 1 0 1\n", "size given is 10, but 5 cells"),
        ("10\n0\n1\n1\n", "size given is 10, but 3 cells"),
        ("10\n#########\n", "size given is 10, but 9 cells"),
        ("10\n#..#.#..#\n", "size given is 10, but 9 cells"),
        ("N = 3, T = -5\n010\n", "'-5' is not a count"),
        ("10\n#..#.\n#.x#.\n#..#.\n", "line 3: a row is made of '.' for dead cells and '#'"),
        ("..#..\n.#.#.\n", "rows and columns"),
        ("0101\n..#.\n", "line 2: a cell is 0 or 1, not '.'"),
        ("cell\n-\n0\n1\n", "line 2: a cell is 0 or 1, not '-'"),
        ("0,1\n1,0\n", "rows and columns"),
        ("[[0, 1], [1, 0]]", "rows and columns"),
        ("0 1\n1 0\n", "rows and columns"),
        ("boundary: dead\n010", "line 1: a ring has no boundary 'dead'"),
        ("# wrap = false\n010", "line 1: a ring has no boundary 'dead'"),
        ("Rule 30 with fixed edges\n010", "line 1: a ring has no boundary 'dead'"),
        ('{"edges": "mirror", "cells": [0, 1, 0]}', "a ring has no boundary 'mirror'"),
        ("N = 3, M = 4\n010", "line 1: this line gives the rows again"),
        ("neighborhood: Moore\n010", "line 1: a ring has no neighbourhood"),
        ("0,1,2,3\n1,0,1,\n", "an empty cell"),
        ("a\tb\tc\n1\t0\t\n", "an empty cell"),
        ("a,b\n1,\n", "an empty cell"),
        ("a,b,index\n1,0,0\n", "may hold something else"),
        ('cell\n""\n1\n0\n', "line 2: this row has an empty cell"),
        ("1,,0,1", "an empty cell"),
        (",0,1", "an empty cell"),
        ("a;b;c\n1;0;\n", "an empty cell"),
        ("1\t0\t\t\n", "an empty cell"),
        ('"1","0",""', "an empty cell"),
        ('cell\n1\n0\n""\n', "an empty cell"),
        ("cell\nNaN\n0\n1", "line 2"),
        ("0\n#DIV/0!\n1", "line 2"),
        ("1,0;0,1;1,0", "not ','"),
        ("# nothing\n", "at least one cell"),
    ],
)
def test_files_that_would_be_misread_are_refused(ring, tmp_path, content, message):
    (tmp_path / "ring.txt").write_text(content)
    status, out, error = ring(tmp_path / "ring.txt")
    assert (status, out) == (2, "")
    assert message in error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["0120"], "not '2'"),
        ([""], "at least one cell"),
        (["missing.txt"], "no such file"),
        (["01", "-r", "300"], "0 to 255"),
        (["01", "-o", "-", "--json"], "both want standard output"),
        (["01", "-g", "-1"], "not a count"),
    ],
)
def test_bad_arguments(ring, arguments, message):
    status, _, error = ring(*arguments)
    assert status == 2
    assert message in error


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("10\n01\n1", "10011"),
        ("1 0\n1 1\n0", "10110"),
        ("1\n0\n1", "101"),
        ("0    1\n1    1\ndtype: int64", "11"),
        ("0     True\n1    False\n2     True\nName: cell, dtype: bool", "101"),
        (",0\n0,1\n1,1", "11"),
        ("   cell\n0     1\n1     1", "11"),
        ("boundary: periodic\n011", "011"),
        ("[1, 0,\n1, 1, 0]", "10110"),
        ("1,0;0,0;1,0", "101"),
        ("0110\n####", "0110"),
        ("#..#", "1001"),
        ("###", "111"),
        (".\n#\n.", "010"),
        ("Ring 1\n0\n1\n1", "011"),
        ("N = 4\n10\n11", "1011"),
        ("1\n#", "1"),
    ],
)
def test_short_lines_that_are_cells(ring, text, cells):
    assert ring(text, "-g", "0", "-o", "-")[:2] == (0, f"{cells}\n")


@pytest.mark.parametrize("separator", ["", " ", "\n"])
def test_two_numbers_above_a_ring_are_not_taken_for_wrapped_cells(ring, separator):
    status, _, error = ring(f"10\n10\n{separator.join(CELLS)}")
    assert status == 2
    assert "the size given is 10, but 12 cells follow" in error


@pytest.mark.parametrize("text", ["0;1;1\n1;0;0", "[[0 1 1]\n [1 0 0]]", "[1]\n[0]"])
def test_several_rows_are_not_joined_into_one_ring(ring, text):
    status, _, error = ring(text)
    assert status == 2
    assert "a ring is one row or one column" in error


@pytest.mark.parametrize("title", ["Rule 30", "rule=30", "# W30, or rule 30", "T = 1, rule: 30"])
@pytest.mark.parametrize("mode", [[], ["--each-line"]])
def test_a_rule_above_the_cells_counts_unless_the_flag_gives_one(ring, title, mode):
    assert ring(f"{title}\n00100", *mode, "-o", "-")[1] == "01110\n"
    assert ring(f"{title}\n00100", *mode, "-r", "90", "-o", "-")[1] == "01010\n"


def test_a_long_column_is_one_ring(ring):
    cells = f"{3**2000:b}"
    assert ring("\n".join(cells), "-g", "0", "-o", "-")[1] == f"{cells}\n"


def test_a_first_line_gives_the_generations_unless_the_flag_does(ring):
    assert ring("8 2\n00010000", "-o", "-")[1] == "01000100\n"
    assert ring("8 0\n00010000", "-o", "-")[1] == "00010000\n"
    assert ring("8 2\n00010000", "-g", "1", "-o", "-")[1] == "00101000\n"
    assert json.loads(ring(f"3 {10**30}\n010", "--json")[1])["generation"] == 10**30


@pytest.mark.parametrize("size", ["3 1e3", "3 1,000", "N = 3, T = 10^3", "N = 3\nT = 1000"])
def test_the_generations_of_a_first_line_are_a_count(ring, size):
    assert json.loads(ring(f"{size}\n010", "--json")[1])["generation"] == 1000


@pytest.mark.parametrize("heading", ["", "3\n", '"3",\n', "My rings\n# three\n\n"])
def test_a_ring_on_each_line(ring, tmp_path, heading):
    path = tmp_path / "rings.txt"
    path.write_text(f"{heading}0 0 1 0 0\n1000\n\n11\n")
    assert ring(path, "--each-line", "-o", "-")[1] == "01010\n0101\n00\n"
    assert ring(path, "--each-line")[1].splitlines() == [
        "01010  stabilises: never",
        "0101  stabilises: at generation 2",
        "00  stabilises: at generation 1",
    ]
    records = map(json.loads, ring(path, "--each-line", "--json")[1].splitlines())
    assert [record["first_stable_generation"] for record in records] == [None, 2, 1]


@pytest.mark.parametrize(
    ("first", "others", "is_count"),
    [
        ("1", ["0110"], True),
        ("10", ["01", *["0110"] * 9], True),
        ("100", ["011"] * 100, True),
        ("10", ["011", "101"], False),
        ("1", ["0"], False),
    ],
)
def test_a_first_line_in_ones_and_zeros_is_a_count_if_it_is_right(ring, first, others, is_count):
    out = ring("\n".join([first, *others]), "--each-line", "-g", "0", "-o", "-")[1]
    assert out.split() == (others if is_count else [first, *others])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("010\n\n012\n", "line 3: a cell is 0 or 1, not '2' (cell 3)"),
        ("3\n010\n011\n", "line 1: this line counts 3 rings, but 2 follow"),
        ("N = 4\n010\n011\n", "line 1: this line counts 4 rings, but 2 follow"),
        ("010\n#..\n", "line 2: a cell is 0 or 1, not '#'"),
        ("#..#\n#.x#\n.##.\n", "line 2: a row is made of '.' for dead cells and '#'"),
        ("010\n1,,0\n", "line 2: this row has an empty cell"),
        ("#..#\n|\n", "line 2: this row has an empty cell"),
        ("# none\n", "no ring"),
        ("0110 10\n", "line 1: '0110 10' may be one ring, or a ring and a number"),
        ("010\n110 0110100\n", "line 2: '110 0110100' may be one ring"),
        ("1\n" * (10**6 + 1), "1,000,000 lines"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_stops_all_the_answers(ring, tmp_path, content, message):
    (tmp_path / "rings.txt").write_text(content)
    status, out, error = ring(tmp_path / "rings.txt", "--each-line")
    assert (status, out) == (2, "")
    assert message in error
