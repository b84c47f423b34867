"""Words beside a picture, a grid, pairs or a ring are followed or refused, and never dropped."""

import json
from string import ascii_lowercase

import pytest
from formats.test_loose import GLIDER, PAIRS, read

import lifeplane as lp
from lifeplane import formats
from lifeplane.errors import InputError

GRID, PICTURE = "0 1 0\n0 0 1\n1 1 1\n", ".O..\n..O.\nOOO.\n"
ROW_FIRST = "0 1\n1 2\n2 0\n2 1\n2 2\n"


@pytest.mark.parametrize("cells", [GRID, PICTURE, PAIRS, f"```\n{GRID}```"])
@pytest.mark.parametrize(
    "line",
    [
        "# Replicator (B36/S23)",
        "The replicator pattern in HighLife (B36/S23):",
        "# seed=42 rule=B36/S23",
        "Also works in B36/S23.",
        "Also supports HighLife (B36/S23).",
        "Also supports HighLife (B36/S23)",
        "Not HighLife (B36/S23)",
        "# ruleset: HighLife",
        "Its rule is Seeds.",
    ],
)
def test_words_that_may_name_the_rule_need_one(line, cells):
    with pytest.raises(InputError, match=r"line 1: .* may or may not be the rule"):
        lp.parse(f"{line}\n{cells}")
    assert lp.parse(f"{line}\n{cells}", rule="B36/S23").rule.spelling == "B36/S23"
    assert read(f"{line}\nRule: B36/S23\n{cells}") == (GLIDER, "B36/S23")


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("# A glider in Life (B3/S23)", "B3/S23"),
        ("The rules are simple.", "B3/S23"),
        ("!Name: Glider\n!It flies in B36/S23 too.", "B3/S23"),
        ("# Rule: HighLife (B36/S23)", "B36/S23"),
        ("**Rule:** HighLife", "B36/S23"),
        ("- Rule: HighLife", "B36/S23"),
        ("Rules: HighLife", "B36/S23"),
        ("Rules: see below", "B3/S23"),
        ("3 4 # rule B36/S23", "B36/S23"),
    ],
)
def test_words_that_leave_no_doubt_about_the_rule(line, rule):
    assert read(f"{line}\n{PICTURE}") == (GLIDER, rule)


@pytest.mark.parametrize(
    "line",
    [
        "mode: wrap",
        "boundary_type: periodic",
        "is_torus = True",
        "cyclic: true",
        "The edges wrap.",
        "wrap,TRUE,",
        "Rule: B3/S23 (toroidal)",
        "3 3 # torus",
    ],
)
def test_words_that_may_ask_for_a_torus_need_a_boundary(line):
    with pytest.raises(InputError, match="line 1: this may ask for a torus"):
        lp.parse(f"{line}\n{GRID}")


@pytest.mark.parametrize("cells", [GRID, "01000\n00100\n11100", PICTURE, ".#.\n..#\n###"])
@pytest.mark.parametrize(
    "words",
    [
        *("# one row per line", "# Three in a row", "# Student ID 4432", "## Glider", "Fx77"),
        *("Use 1 for live cells and 0 for dead cells", "The origin (0,0) is top left", "p46"),
        *("input01.txt", "Generation 1 of 10", "World 1-1", "Diehard in B3/S23 dies at gen 130"),
        *("# No wrapping", "# The edges do not wrap", "# Non-toroidal board", "Blinker, periodic"),
        *("Rule: standard", "Neighbourhood: Moore (8 neighbours)", "Iterations: 10 (default)"),
        "# Birth: 3\n# Survival: 2,3",
    ],
)
def test_ordinary_words_change_nothing(words, cells):
    assert lp.parse(f"{words}\n{cells}") == lp.parse(cells)


@pytest.mark.parametrize(
    "text",
    [
        " Glider\n0  1  0\n0  0  1\n1  1  1",
        f"Live cells are O, dead cells are .\n{PICTURE}",
        f"'O' is a live cell and '.' is a dead one\n{PICTURE}",
        "[code]x = 3, y = 3\nbo$2bo$3o![/code]\n_____\nB2/S",
        "**Glider**\n.*.\n..*\n***",
        *(f"!Name: a\n!{line}\n{PICTURE}" for line in ("Wrap: false", "Periodic: yes", "Rule 110")),
        *(f"It moves by\n{line}\n\n```\n{PICTURE}```" for line in ("(1,1) each period.", "c/4.")),
        f"```\nlife --wrap --rule B36/S23\n```\n```\n{PICTURE}```\n```\nwrap: true\n```",
        f"Glider\n```\n{PICTURE}```\nBlinker\n```\nOOO\n```",
        *(
            f"Glider (B3/S23)\n{line}\nx = 3, y = 3\nbo$2bo$3o!"
            for line in ("A small ship", "======", "Here's one", "#C Rule 110 (unit cell)")
        ),
        f"#Life 1.06\n#D\n#D Rule: B36/S23\n{PAIRS}",  # As release 3d51270 wrote a comment.
    ],
)
def test_a_glider_among_words_that_ask_for_nothing(text):
    assert read(text) == (GLIDER, "B3/S23")
    assert lp.parse(text).rule.topology.is_plane or "0  1" in text


def test_a_short_row_of_live_cells_is_no_ruler():
    assert lp.parse(".*..*\n*....\n*...*\n****").population == 9
    assert lp.parse("#\n.\n.\n#").population == 2


@pytest.mark.parametrize(
    "words",
    [
        "Problem code: 42",
        "# Rule 90 is totalistic",
        "Boundary: circular",
        "Edges: wrap around",
        "Topology: ring",
        "width = 7",
    ],
)
def test_ordinary_words_above_a_ring(words):
    assert lp.Ring(f"{words}\n0010110") == lp.Ring([0, 0, 1, 0, 1, 1, 0])


def test_what_a_browser_hides_asks_for_nothing():
    page = f"<html><style>p {{flex-wrap: wrap}}</style><script>wrap()</script><pre>{GRID}</pre>"
    assert read(page) == (GLIDER, "B3/S23")


@pytest.mark.parametrize("key", ["Number of generations:", "max_generations:", "gens =", "turns:"])
def test_other_names_for_the_generations(key):
    assert formats.read(f"{key} 4\n{GRID}").generations == 4


@pytest.mark.parametrize(
    "text",
    [
        *(f"{key}30\n0010110" for key in ("rule_number = ", "Rule No. ", "The rule is ", "rule_")),
        "ECA 30\n0010110",
        "Rule 30:\n```\n0010110\n```",
        "0010110 # rule 30",
        "# Advent of Code 12\nRule 30\n0010110",
        '{"name": "Rule 30", "cells": [0, 0, 1, 0, 1, 1, 0]}',
    ],
)
def test_a_rings_rule_in_words(text):
    assert lp.Ring(text) == lp.Ring([0, 0, 1, 0, 1, 1, 0], 30)


@pytest.mark.parametrize(
    "text",
    [
        f"# Grid: 10 rows, 10 columns\n{PAIRS}",
        f"rows: 10, cols: 10\n{PAIRS}",
        f"# x y\n# Its rows and columns count from the corner.\n{PAIRS}",
        f"# Each row is x y\n{PAIRS}",
        f"# row col (row 0 is the top)\n{ROW_FIRST}",
        f"# (row, col) on a 10x10 board\n{ROW_FIRST}",
        f"# R-pentomino (row, col)\n{ROW_FIRST}",
        f"# y x (y = row, x = column)\n{ROW_FIRST}",
        f"line column\n{ROW_FIRST}",
        f"# The row, from 0, and then the column\n{ROW_FIRST}",
        "[(0,1),(1,2),(2,0),(2,1),(2,2)]  # (row, col)",
    ],
)
def test_the_order_of_pairs_in_words(text):
    assert read(text)[0] == GLIDER


def test_json_may_call_its_rule_rules():
    assert read('{"rules": "23/36", "grid": [".O.", "..O", "OOO"]}') == (GLIDER, "B36/S23")


@pytest.mark.parametrize("size", ["4 2", "4x2", "4\n2"])
def test_a_size_makes_a_blocks_pairs_a_grid(size):
    assert str(lp.parse(f"Block?\n{size}\n0 0\n0 1\n1 0\n1 1").rule) == "B3/S23:P2,4"


def test_json_records_keep_their_columns_in_order():
    text = json.dumps([{f"V{x}": int(x == live) for x in range(12)} for live in (2, 11)])
    assert lp.parse(text, boundary="infinite").cells().tolist() == [[2, 0], [11, 1]]


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ('["* *", "   ", "* *"]', {(0, 0), (2, 0), (0, 2), (2, 2)}),
        ('{"grid": ["OO", "", "O"]}', {(0, 0), (1, 0), (0, 2)}),
        ('{"grid": ".O\\n\\nO"}', {(1, 0), (0, 2)}),
        ("<div>.O<br></div><div>..O<br></div><div>OOO<br></div>", GLIDER),
        ("<p>.O<br/> \n..O<br/> \nOOO</p>", GLIDER),
        ("P1\n5 3\n010000010011100", GLIDER),  # A PBM image gives its width first.
        ("___\n111\n___\n111", {(x, y) for x in range(3) for y in (0, 2)}),
        ("000\n000\n***", {(0, 0), (1, 0), (2, 0)}),
        ("<p>O<br><br>O</p>", {(0, 0), (0, 2)}),
    ],
)
def test_empty_rows_are_kept_and_none_is_added(text, cells):
    assert read(text)[0] == cells


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps({"name": "B36/S23", "grid": [[1, 1]]}), "may or may not be the rule"),
        (f"Each row holds a column and a row.\n{PAIRS}", "either order"),
        (f"Edges: wrap (left and right only)\n{GRID}", "unknown boundary"),
        (f"Neighbourhood: Moore (range 2)\n{GRID}", "give this as one rule"),
        ("5 bo$2bo$3o!", "line 1: '5' may be a label"),
        ("Ships\n1755681 2o$\n2o! 1760440", "line 2: '1755681' may be a label"),
        (f"radius = 2\n{GRID}", "line 1: give this as one rule"),
        (f"# states: 3\n{GRID}", "line 1: give this as one rule"),
        ("P1\n4 3\n010\n000\n101\n110", "line 1: .* image"),
        ("P2\n4 3\n255\n0 1 0 0\n0 0 1 0\n1 1 1 0", "line 1: .* image"),
        ("P2\n4 3\n1\n0 1 0 0 0 0 1 0 1 1 1 0", "line 1: .* image"),
        (f"Dead cells are O\n{PICTURE}", "'O' is called Dead"),
        ("<li>HighLife (B36/S23)</li><pre>bo$2bo$3o!</pre>", "may or may not be the rule"),
        ("We support:\n- B36/S23\nx = 3, y = 1\n3o!", "may or may not be the rule"),
        ("int g[9][9] = {{0,1,0}, {0,0,1}, {1,1,1}};", "promises 9 rows of 9 cells"),
        (f"# x y\n# row col\n{PAIRS}", "either order"),
        (f"# Block\n0 1 1\n0 1 1\n\n# Glider\n{GRID}", "line 5: a second grid"),
        ("!Name: Block\nOO\nOO\n!Name: Blinker\nOOO", "line 4: a second grid"),
        ("# gen 0\n1 2\n2 2\n3 2\n# gen 1\n2 1\n2 2\n2 3", "line 5: a second grid"),
        ('{"name": "Block", "cells": [[0,0], [1,0], [0,1], [1,1]]}', "a block, or a grid"),
        ("4\n0 0\n0 1\n1 0\n1 1", "a block, or a grid"),
        ("5 5\n3 4\n4 4\n5 4", "line 1: .* a cell, or the size"),
        ("3 10\n-1 0\n0 0\n1 0", "line 1: .* a cell, or the size"),
        (f"*******\n{PICTURE}", "line 1: .* cells or a ruler"),
        (f"{PICTURE}\n****\n\nThanks", "line 5: .* cells or a ruler"),
        ("# Glider\n#\n.#..\n..#.\n###.", "line 2: .* cells or a ruler"),
        ("Glider\n******\n *\n  *\n***", "line 2: .* cells or a ruler"),
        (PICTURE.replace("\n", "\n\n"), "line 3: .* empty lines may be dead rows"),
        (" □ \n  □\n□□□", "the dead cells may be spaces"),
        (
            "<table><tr><td></td><td>X</td></tr><tr><td>X</td><td>X</td></tr></table>",
            "line 1: a row is made of",
        ),
    ],
)
def test_a_board_with_two_readings_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        lp.parse(text)


@pytest.mark.parametrize("name", [*ascii_lowercase, "M", "rows", "shape", "steps", "row", "id"])
@pytest.mark.parametrize(
    "cells",
    [
        "[[0,1,0],[0,0,1],[1,1,1]]",
        "[[1, 1, 1],\n [0, 0, 1],\n [0, 1, 0]]",
        "[1 1 1; 0 0 1; 0 1 0]",
    ],
)
def test_a_list_may_have_any_name(name, cells):
    digits = [int(mark) for mark in cells if mark in "01"]
    assert lp.parse(f"{name} = {cells}").to_array().ravel().tolist() == digits


@pytest.mark.parametrize("line", ["radius = 1", "states: 2", "# range: 0 to 1", "P1", "P2\n3 3"])
def test_what_agrees_with_life_passes(line):
    assert read(f"{line}\n{GRID}") == (GLIDER, "B3/S23")


@pytest.mark.parametrize("parts", ["birth: 3, 6\nsurvival: 2, 3", "states = 3\nradius = 2"])
def test_a_given_rule_replaces_the_parts_of_one(parts):
    assert lp.parse(f"{parts}\n{GRID}", rule="B2/S").rule.spelling == "B2/S"


@pytest.mark.parametrize("cells", [GRID, PICTURE, PAIRS, "bo$2bo$3o!", "b o $ 2 b o $ 3 o !"])
@pytest.mark.parametrize("line", ["# 2o$2o!", "# 12 2o$2o! 13"])
def test_runs_in_a_comment_are_not_the_pattern(line, cells):
    assert read(f"{line}\n{cells}") == (GLIDER, "B3/S23")


def test_a_plaintext_files_comments_may_describe_its_rule():
    rule = "R2,C0,M1,S5..9,B6..7,NM"
    comments = "!Range: 2\n!Birth: 6, 7"
    assert read(f"!Rule: {rule}\n{comments}\n{PICTURE}") == (GLIDER, rule)
    with pytest.raises(InputError, match="line 1: give this as one rule"):
        lp.parse(f"{comments}\n{PICTURE}")


def test_comments_may_name_the_parts_of_one_list():
    assert lp.parse(f"# glider\n{PAIRS}# blinker\n7 7\n8 7\n9 7").population == 8


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# Gen 0\n00100\n# Gen 1\n01010", "line 3: a second grid"),
        ("# rule table\n00011110\n# initial state\n0001000", "line 3: a second grid"),
        ("# Unlike rule 30, this is additive\n0010110", "line 1: '30' may or may not be"),
        ("# Rule 1: a cell becomes the XOR\n0010110", "line 1: '1' may or may not be"),
        ("[1] 0 0 1 0 1", "line 1: this row starts unlike"),
        ("0010110\n100", "line 2: '100' may be cells, or a number"),
        ("radius = 2\n0010110", "line 1: give this as one rule"),
        ("Rule 30\ncolors: 3\n0010110", "line 2: give this as one rule"),
        ("Totalistic code 20\n0010110", "line 1: a ring has no neighbourhood"),
    ],
)
def test_a_ring_with_two_readings_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        lp.Ring(text)
