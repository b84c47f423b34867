"""0/1 grids as they are typed, printed and exported; and arrays."""

import io
import json

import numpy as np
import pytest
from formats.samples import CLEAN, PICTURE, picture_of, written

import lifeplane as lp
from lifeplane import formats
from lifeplane.errors import InputError

BOARD = np.array([[mark == "O" for mark in row] for row in PICTURE], np.uint8)
CSV, SPACED, DIGITS = CLEAN["csv"], CLEAN["spaced"], CLEAN["grid"]


def saved(save, array, **options):
    file = io.BytesIO()
    save(file, array, **options)
    return file.getvalue()


def with_index(text, first=0):
    return "".join(f"{n},{row}\n" for n, row in enumerate(text.splitlines(), first))


@pytest.mark.parametrize(
    "data",
    [
        CSV.replace(",", ";"),
        CSV.replace(",", ", "),
        CSV.replace(",", " | "),
        CSV.replace("\n", ",\n"),
        CSV.replace("\n", ",,\n") + ",,,,,,,\n",
        "sep=;\n" + CSV.replace(",", ";"),
        CSV.replace("0", '"0"').replace("1", '"1"'),
        CSV.replace("0", "FALSE").replace("1", "TRUE"),
        CSV.replace(",", ";").replace("0", "0,0").replace("1", "1,0"),
        CSV.replace("0", '"0;0"').replace("1", '"1;0"').replace(";", ","),
        "".join(f'"{row}",,\n' for row in CSV.splitlines()),
        "a,b,c,d,e,f\n" + CSV,
        "c0,c1,c2,c3,c4,c5\n" + CSV,
        "My board,,,,,\n,,,,,\n" + CSV,
        "0,1,2,3,4,5\n" + CSV,
        ",0,1,2,3,4,5\n" + with_index(CSV),
        '"","V1","V2","V3","V4","V5","V6"\n' + with_index(CSV, 1),
        "row,a,b,c,d,e,f\n" + with_index(CSV, 1),
        "".join(f",,{row}\n" for row in CSV.splitlines()),
        CSV.replace("\n", "\n\n"),
        CSV.replace("\n", "\n\n", 1),
        "4 6\n" + DIGITS,
        "4x6\n" + SPACED,
        "4 6 100\n" + DIGITS,
        f"N = 4, M = 6, T = {10**20}\n" + SPACED,
        "2024 01 15\n" + SPACED,
        "4,6\n" + CSV,
        '"4","6"\n' + CSV,
        "rows = 4\ncolumns = 6\n" + SPACED,
        "N = 4, M = 6\n" + DIGITS,
        "Generation 0\n4 6\n" + SPACED,
        "Board 1\n=======\n" + SPACED,
        "2024-01-05\n" + SPACED,
        "Gen 101\n" + DIGITS,
        "4 6\n" + SPACED.replace("\n", " "),
        "4 6\n" + CLEAN["json"],
        "n,cell 1,cell 2,cell 3,cell 4,cell 5,cell 6\n" + with_index(CSV),
        "My board, found by chance\n" + CSV,
        "".join(f'"{row}"\n' for row in DIGITS.split()),
        str(BOARD),
        str(BOARD.astype(float)),
        str(BOARD.astype(bool)),
        repr(BOARD),
        f"board = {BOARD.tolist()}",
        f"Input: board = {BOARD.tolist()}",
        f"m = 4, n = 6, board = {BOARD.tolist()}",
        f"board = {BOARD.tolist()}\nsize = [4, 6]",
        json.dumps(BOARD.astype(bool).tolist(), indent=2),
        json.dumps({"board": BOARD.tolist()}),
        json.dumps(DIGITS.split()),
        "\n".join(map(str, BOARD.tolist())),
        "int board[4][6] = " + CLEAN["json"].replace("[", "{").replace("]", "}") + ";",
        "[" + SPACED.strip().replace("\n", "; ") + "]",
        saved(np.savetxt, BOARD, header="my board"),
        saved(np.save, BOARD),
        saved(np.save, BOARD.astype(bool)),
        saved(np.save, np.asfortranarray(BOARD.astype(">i4"))),
        saved(np.save, BOARD.astype(np.float32)),
    ],
)
def test_a_grid_is_a_board_with_dead_edges(data):
    value = formats.read(data)
    assert (picture_of(value), str(value.rule)) == (PICTURE, "B3/S23:P6,4")
    assert value.cells.bounding_box == (-3, -2, 6, 4)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("1", [[1]]),
        ("1\n1", [[1], [1]]),
        ("-1\n1", [[0], [1]]),
        ("1.0\n0.0", [[1], [0]]),
        ("1 1\n1", [[1]]),
        ("1 1\n1 1", [[1, 1], [1, 1]]),
        ("1 2\n0 1", [[0, 1]]),
        ("2 2\n1 0\n0 1", [[1, 0], [0, 1]]),
        ("2\n10\n01", [[1, 0], [0, 1]]),
        ("10\n01", [[1, 0], [0, 1]]),
        ("0,1\n1,1", [[0, 1], [1, 1]]),
        (",0,1\n0,1,0\n1,1,1", [[1, 0], [1, 1]]),
        ("00\n00", [[0, 0], [0, 0]]),
        ("[[0, 1, 1]]", [[0, 1, 1]]),
        ("10 2\n" + "0 1\n" * 10, [[0, 1]] * 10),
    ],
)
def test_tiny_grids_are_told_from_their_size_lines(text, rows):
    value = formats.read(text)
    assert value.cells.to_array(value.rule.topology.box).tolist() == rows


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("0110\n011\n0110", "line 2: this row has 3 cells"),
        ("011\n0110\n0110", "line 2: this row has 4 cells"),
        ("0 1 1\n0 2 0", "line 2: .* no state 2"),
        ("0 1 2 0\n0 1 0 0", "line 1: .* no state 2"),
        ("0 1 2\n0 1 0\n1 1 0", "line 1: .* no state 2"),
        ("011\n[[0, 1, 1]]", "line 2: this row starts unlike"),
        ("0 1 1\n0 -1 0", "line 2: a cell is 0 or 1, not '-1'"),
        ("0 1 1\n0 0.5 0", "line 2: a cell is 0 or 1, not '0.5'"),
        ("O110\n0110\n0110", "line 1: a cell is 0 or 1"),
        ("0l10\n0110\n0110", "line 1: a cell is 0 or 1"),
        ("0 1 1\n0 1 0\n1 l 0", "line 3: a cell is 0 or 1, not 'l'"),
        ("0,1,1\n0,1,0\n1,NaN,0", "line 3: a cell is 0 or 1, not 'NaN'"),
        ("0,1,1\n0,1,0\n0,1,0 and so on", "line 3: a cell is 0 or 1"),
        ("#DIV/0!,1,1\n0,1,0", "line 1: a cell is 0 or 1, not '#DIV/0!'"),
        ("0,1,1\n#N/A,1,1\n0,1,0", "line 2: a cell is 0 or 1, not '#N/A'"),
        ("0,1,1,checked\n0,1,0,checked", "line 1: a cell is 0 or 1, not 'checked'"),
        ("[[null, 1], [0, 1]]", "line 1: a cell is 0 or 1, not 'null'"),
        (",a,b,c\n0,1,1,\n1,0,1,", "line 1: a column that is named here"),
        (",c0,c1,c2\n0,0,1,\n1,1,0,\n2,1,0,", "line 1: a column that is named here"),
        (",0,1\n0,1,\n1,0,\n2,0,", "line 1: a column that is named here"),
        (",0,1\n1,1\n2,1\n3,0", "line 2: a line needs two integers"),
        (",a,b,c\n0,1,,\n1,0,,\n2,1,,", "x and y, or something else"),
        ("   a\n0  1\n1  0\n2  1", "x and y, or something else"),
        ("0    1\n1    0\n2    1\ndtype: int64", "x and y, or something else"),
        ("0,1,1\n0,,1", "line 2: this row has an empty cell"),
        (",1,0\n1,0,", "line 2: .* is a cell empty"),
        ("\t1\t0\n1\t0\t", "line 2: .* is a cell empty"),
        ("1\t\t1\n1\t1\t", "line .: this row has an empty cell"),
        ("5 4\n0110\n0110", "line 1: this line promises 5 rows of 4 cells, but 2 rows of 4"),
        ("5 4 10\n0110\n0110", "line 1: this line promises 5 rows of 4"),
        ("4 3 1\n0 1 1\n0 1 1", "line 1: this line promises 4 rows of 3"),
        ("N = 3, M = 4\n0110\n0110", "line 1: this line promises 3 rows"),
        ("Before\n0110\n0110\nAfter\n0110\n0110", "line 4: 'After' stands between two grids"),
        ("0110\n0110\n\n0110\n0110", "line 4: a second grid"),
        ("# gen 0\n010\n010\n# gen 1\n000\n111", "line 4: a second grid"),
        ("[[0,1],[1,0]]\n[[0,1],[1,0]]", "a second grid"),
        ("Input: board = [[1,1],[1,0]]\nOutput: [[1,1],[1,1]]", "line 2: a second grid"),
        ("Input: board = [[1,1],[1,0]] Output: [[1,1],[1,1]]", "line 1: a second grid"),
        ('{"before": [[1,1],[1,0]],\n"after": [[1,1],[1,1]]}', "line 2: a second grid"),
        ("3 4\n.**.\n.**.", "line 1: this line promises 3 rows of 4 cells, but 2 rows of 4"),
        ("N = 2, M = 5\n.**.\n.**.", "line 1: this line promises 2 rows of 5"),
        ("3 3\n_#_\n#__", "line 1: this line promises 3 rows"),
        ("2 3 10\n", "there is no pattern here"),
        ("2 3 -5\n010\n011", "line 1: '-5' is not a count"),
        ("N = 2, M = 3, T = 1.000\n.#.\n.##", "line 1: '1.000' is not a count"),
        pytest.param(f"2 3 {10**2000}\n010\n011", "line 1: .* 2,000 digits", id="long count"),
        ("...\n#.O\n...", "line 2: a row is made of"),
        (".#.\n..#\n##x", "line 3: a row is made of"),
        ("#,#\n..#\n.#.", "line 2: this row has 3 cells"),
        (". # .\n# . x\n. # .", "line 2: a row is made of"),
        ("[[0,1],\n[1,0],", "line 2: .* is the file cut off"),
        ("[[0,1],\n[1]]", "line 2: this row has 1 cells"),
        ("[[0,1],[]]", "line 1: a row of cells, or the end of the list"),
        ("[[[0,1]]]", "line 1: a row of cells, or the end of the list"),
        (str(np.zeros((99, 99), int)), "line 4: a row of cells, or the end of the list"),
        (saved(np.save, np.zeros((2, 2, 2))), r"shape is \(2, 2, 2\)"),
        (saved(np.save, np.zeros((0, 2))), r"shape is \(0, 2\)"),
        (saved(np.save, np.array([[0, 256]])), "row 0, column 1 holds 256"),
        (saved(np.save, np.array([[np.nan]])), "holds nan"),
        (saved(np.save, np.array([[None]])), "this array holds object"),
        (saved(np.save, BOARD).replace(b"(4, 6)", b"(-4,6)"), "damaged"),
        (saved(np.save, BOARD)[:-1], "cut off"),
        (saved(np.save, BOARD)[:30], "header of this .npy file is damaged"),
    ],
)
def test_a_doubtful_grid_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        formats.read(data)


@pytest.mark.parametrize("rows", [[[0, 1, 1]], [[0, 1, 0], [1, 0, 1]], [[1, 1, 0], [1, 0, 0]]])
@pytest.mark.parametrize("names", ["012", "abc"])
@pytest.mark.parametrize(("corner", "separator"), [(" ", "  "), ("", ","), ("", "\t"), ("", ";")])
def test_a_short_frame_from_pandas_loses_its_index(corner, separator, names, rows):
    """The first layout is that of `print`, and the others those of `to_csv`."""
    table = [[corner, *names], *([index, *row] for index, row in enumerate(rows))]
    value = formats.read("\n".join(separator.join(map(str, line)) for line in table))
    assert value.cells.to_array(value.rule.topology.box).tolist() == rows


@pytest.mark.parametrize("header", ["Unnamed: 0,a,b,c", ",a,b,c", "a,b,c"])
def test_an_index_is_known_by_its_name_or_its_corner(header):
    assert picture_of(formats.read(f"{header}\n0,0,1,0\n1,1,1,1")) == [".O.", "OOO"]


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize(
    "table",
    [
        "a,b,index/1,1,0/1,0,1",
        "a,id,b/1,0,0/1,1,1",
        "index,a,b/1,1,0/1,0,1",
        "x,y,color/0,0,1/1,0,1/1,1,0",
        "# x,y,alive/0,0,1/1,0,1/1,1,0",
        "row,col,value/0,0,1/1,0,1",
        ",x,y/0,0,1/1,1,1",
        "a,b,c,d/0,1,1,/1,0,1,",
        "c0,c1,c2,c3/0,1,1,/1,0,1,",
        "0,1,2,3/0,1,1,/1,0,1,",
        "id,a,b,c/0,1,1,/1,0,1,",
    ],
)
def test_a_named_column_must_hold_cells(table, separator):
    with pytest.raises(InputError, match="line 1: a column that is named here"):
        formats.read(table.replace(",", separator).replace("/", "\n"))


@pytest.mark.parametrize("header", ["left,middle,right", "one;two;three", "p\tq\tr"])
def test_columns_may_have_any_other_names(header):
    separator = next(mark for mark in ",;\t" if mark in header)
    text = f"{header}\n0,1,0\n1,1,1".replace(",", separator)
    assert picture_of(formats.read(text)) == [".O.", "OOO"]


def test_a_column_named_unlike_the_others_is_refused():
    with pytest.raises(InputError, match="line 2: a column that is named here"):
        formats.read("My board\nc0,c1,checked\n# a remark\n0,1,1\n1,0,1")


@pytest.mark.parametrize(
    "title", ["My board", "\tMy board", '"My board"', "My  board", "; my board", "| a | b | c |"]
)
def test_a_title_does_not_make_the_first_column_an_index(title):
    assert picture_of(formats.read(f"{title}\n0 1 0\n1 1 1")) == [".O.", "OOO"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Before  After\n0 1 0   0 0 0\n0 1 0   1 1 1", "side by side"),
        ("0,1,0,  0,0,0\n0,1,0,  1,1,1", "side by side"),
        (". O .  . . .\n. O .  O O O", "side by side"),
        ("-1  1    1 -1\n 1 -1   -1  1", "side by side"),
        ("[0, 1, 0]  [0, 0, 0]\n[0, 1, 0]  [1, 1, 1]", "a second grid"),
        ("(0, 1, 0) -> (0, 0, 0)\n(0, 1, 0) -> (1, 1, 1)", "a second grid"),
    ],
)
def test_grids_side_by_side_are_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        formats.read(text)


@pytest.mark.parametrize("text", ["0 1  0\n1 0 1", "-1  1 -1\n 1 -1  1", "0  1  0\n1  0  1"])
def test_spaces_that_align_cells_or_stray_do_not_divide_a_grid(text):
    assert picture_of(formats.read(text)) == [".O.", "O.O"]


@pytest.mark.parametrize("size", ["3 4", "Generation 1:\n3 4", "N = 3, M = 4"])
@pytest.mark.parametrize("live", "*#O")
def test_a_picture_may_have_a_size_line(size, live):
    value = formats.read(f"{size}\nOOOO\n.O..\n....\n".replace("O", live), boundary="dead")
    assert (picture_of(value), str(value.rule)) == (["OOOO", ".O.."], "B3/S23:P4,3")


@pytest.mark.parametrize(
    "size",
    [
        "3 3 1e6",
        "3 3 10^6",
        "3 3 1,000,000",
        '"3","3","1000000"',
        "3 3 1000000  # rows, columns, generations",
        "N = 3, T = 1e6",
        "N = 3\nM = 3\nT = 1_000_000",
    ],
)
@pytest.mark.parametrize("rows", ["010\n001\n111", ".#.\n..#\n###", "[[0,1,0],[0,0,1],[1,1,1]]"])
def test_the_generations_of_a_size_line_are_a_count(size, rows):
    value = formats.read(f"{size}\n{rows}")
    assert (picture_of(value), value.generations) == ([".O.", "..O", "OOO"], 10**6)


def test_generations_called_t_count_only_beside_a_size():
    assert formats.read("N = 2\nT = 0\n01\n10").generations == 0
    assert formats.read("t = 5\n01\n10").generations is None


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("...\n###\n...", ["OOO"]),
        ("2 3\n###\n...", ["OOO"]),
        ("2 2\n##\n##", ["OO", "OO"]),
        ("###\n.O.\n...", ["O"]),
        (". . .\n# # #\n. . .", ["OOO"]),
        ("# . #\n. . .", ["O.O"]),
        ("2 3\n. # .\n# . #", [".O.", "O.O"]),
        ("#··\n#··\n···", ["O", "O"]),
        ("# A pair.\n#.#\n# ---\n", ["O.O"]),
        ("# . . .\n# .O.\n.O.\n...", ["O"]),
    ],
)
def test_whole_rows_of_hashes_are_cells_unless_another_mark_is(text, rows):
    assert picture_of(formats.read(text)) == rows


def test_a_rule_with_more_states_allows_them():
    assert picture_of(formats.read("012\n210", rule="/2/3")) == [".O2", "2O."]


@pytest.mark.parametrize("format", ["grid", "spaced", "csv", "json"])
def test_a_grid_is_written_as_it_came(format):
    value = formats.read(CLEAN[format])
    text = written(value, value.format).decode()
    assert json.loads(text) == BOARD.tolist() if format == "json" else text == CLEAN[format]


def test_numpy_reads_our_arrays():
    array = np.load(io.BytesIO(written(formats.read(DIGITS), "npy")))
    assert (array.dtype, array.tolist()) == (np.uint8, BOARD.tolist())


@pytest.mark.parametrize("keys", [("rule", "cells"), ("cells", "rule")])
def test_json_without_spaces_may_state_its_rule(keys):
    values = {"rule": '"B36/S23"', "cells": "[[0,0],[1,5]]"}
    pattern = lp.parse("{" + ",".join(f'"{key}":{values[key]}' for key in keys) + "}")
    assert (str(pattern.rule), pattern.cells().tolist()) == ("B36/S23", [[0, 0], [1, 5]])
