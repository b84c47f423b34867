"""Pictures, grids, pairs and rings in any style give the right cells or a refusal, never others."""

import json
import random
import re
from contextlib import suppress

import pytest
from formats.samples import cells_of

import lifeplane as lp
from lifeplane import formats
from lifeplane.cli.main import main
from lifeplane.errors import InputError
from lifeplane.formats.lines import Sheet

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
MARKS = [".O", ".*", ".#", ".X", ".o", "-*", "-X", "-#", "-O", "_*", "_#", "_X", ".0", ".+", ".1"]
MARKS += ["░█", "□■", "·●", "⬜⬛", "bo", "~@", "-+", ".A", " *", " #", " O", " █"]
NUMBERS = [("0", "1"), ("-1", "1"), ("0.0", "1.0"), ("False", "True"), ('"0"', '"1"')]
TITLES = ["My pattern", "Generation 10", "Board 1\n=======", "# drawn by me", "2024-01-05", "! a"]
ENDINGS = ["Enjoy!", "# the end", "It took 2 hours."]
RULES = ["Rule: B36/S23", "rule = 23/36", "# rule B36/S23", "B36/S23", "Rule HighLife"]
SIZES = ["{h} {w}", "{w} {h}", "{h}x{w}", "{h}\n{w}", "N = {h}, M = {w}", "width {w}\nheight {h}"]
# None makes another good file, as a mark, a sign, a digit, `!` or `$` may.
TYPOS = [*"?Q%é=&lKt`'\">/\\:<([{^"]
SEPARATORS = [*";,|)]}"]  # One of these in place of a digit leaves a good pair.


def shape_of(cells):
    left, top = (min((cell[axis] for cell in cells), default=0) for axis in (0, 1))
    return {(x - left, y - top) for x, y in cells}


def read(text):
    value = formats.read(text)
    return shape_of(cells_of(value)), value.rule.spelling


def random_rows(dice):
    """With both states in the first and last rows, so that neither can be taken for a ruler."""
    height, width, density = dice.randint(3, 7), dice.randint(4, 9), dice.choice([0.2, 0.5, 0.8])
    rows = [[int(dice.random() < density) for _ in range(width)] for _ in range(height)]
    for row in (rows[0], rows[-1]):
        dead, live = dice.sample(range(width - 1), 2)
        row[dead], row[live] = 0, 1
    return rows


def as_picture(dice, rows):
    marks = dice.choice(MARKS)
    separator = " " * (marks[0] != " " and dice.random() < 0.3)
    return [separator.join(marks[cell] for cell in row) for row in rows]


def as_grid(dice, rows):
    marks = dice.choice(NUMBERS)
    separator = dice.choice([" ", ",", ";", "\t", ", ", " | ", "", ""])
    marks = marks if separator else "01"
    return [separator.join(marks[cell] for cell in row) for row in rows]


def as_list(dice, rows):
    kind = dice.choice([int, bool, float, str])
    return [f"{[*map(kind, row)]}" for row in rows]


def as_json(dice, rows):
    return json.dumps(rows).replace("], ", "],\n").split("\n")


def as_pairs(dice, rows):
    layout = dice.choice(["{} {}", "{},{}", "{}\t{}", "({}, {})"])
    dx, dy = dice.randint(-20, 20), dice.randint(2, 20)
    return [layout.format(x + dx, y + dy) for x, y in sorted(live_cells(rows))]


def live_cells(rows):
    return {(x, y) for y, row in enumerate(rows) for x, cell in enumerate(row) if cell}


def in_a_random_style(dice):
    rows, draw = (
        random_rows(dice),
        dice.choice([as_picture, as_picture, as_grid, as_list, as_json, as_pairs]),
    )
    rule = dice.choice([None, None, *RULES])
    above = [dice.choice(TITLES)] * dice.randint(0, 1) + [rule] * bool(rule)
    if draw is not as_pairs and dice.random() < 0.4:
        above.append(dice.choice(SIZES).format(h=len(rows), w=len(rows[0])))
    below = [dice.choice(ENDINGS)] * dice.randint(0, 1)
    expected = shape_of(live_cells(rows)), "B36/S23" if rule else "B3/S23"
    return above, draw(dice, rows), below, expected


@pytest.mark.parametrize("seed", range(4))
def test_a_random_pattern_in_a_random_style_is_read(seed):
    dice, refused = random.Random(seed), []
    for _ in range(500):
        above, body, below, expected = in_a_random_style(dice)
        text = "\n".join([*above, *body, *below]) + "\n"
        try:
            assert read(text) == expected, text
        except InputError as error:
            refused.append(f"{text}{error}")
    assert len(refused) < 5, "\n\n".join(refused)


def damaged(dice, line):
    """With a typo, or with words beside it unless it has no live cell."""
    at = dice.choice([0, len(line), dice.randrange(len(line))])
    typo = dice.choice(TYPOS if re.search(r"\d\d", line) else TYPOS + SEPARATORS)
    lines = [line[:at] + typo + line[at + dice.randint(0, 1) :]]
    if len(set(line.replace(" ", ""))) > 1 or re.search("[*█O]", line):
        lines += f"{line} and so on", f"then {line}"
    return dice.choice(lines)


@pytest.mark.parametrize("seed", range(4))
def test_with_one_line_damaged_it_is_right_or_refused(seed):
    dice, refusals = random.Random(seed), 0
    for _ in range(500):
        above, body, below, expected = in_a_random_style(dice)
        index = dice.choice([0, -1, dice.randrange(len(body))])
        body[index] = damaged(dice, body[index])
        text = "\n".join([*above, *body, *below]) + "\n"
        try:
            assert read(text) == expected, text
        except InputError:
            refusals += 1
    assert refusals > 400


@pytest.mark.parametrize("typo", [*TYPOS, ";", "|"])
@pytest.mark.parametrize("picture", [" *\n  *\n***", "***\n*\n *", "O\nO\nO", ".O\nOO\nO"])
def test_a_typo_in_place_of_a_rows_only_mark_is_refused(picture, typo):
    for mark in re.finditer(r"(?m)^ *([*O])$", picture):
        with pytest.raises(InputError):
            read(picture[: mark.start(1)] + typo + picture[mark.end() :])


@pytest.mark.parametrize("seed", range(2))
def test_a_grid_under_its_size_is_refused_wherever_it_is_cut(seed):
    dice = random.Random(seed)
    for _ in range(200):
        rows = random_rows(dice)
        size = dice.choice(SIZES).format(h=len(rows), w=len(rows[0]))
        body = "\n".join(dice.choice([as_grid, as_list, as_json])(dice, rows))
        text = f"{size}\n{body[: dice.randrange(len(body) * 3 // 4)]}"
        with pytest.raises(InputError):
            pytest.fail(f"{text!r} gives {read(text)}")


@pytest.mark.parametrize("seed", range(2))
def test_a_ring_is_one_row_of_the_same_styles(seed):
    dice = random.Random(seed)
    for _ in range(300):
        row = random_rows(dice)[0]
        [line] = dice.choice([as_picture, as_grid, as_list])(dice, [row])
        if (
            "-1" in line
            or {*line} in ({*".0"}, {*".1"}, {*". 0"}, {*". 1"})
            or " " in line[0] + line[-1]
            or len(set(line) - {" "}) == 1
        ):
            continue  # A ring has no such cells.
        above = dice.choice(["", "Rule 30\n", f"rule = 30\n{len(row)}\n", "# Wolfram's rule 30\n"])
        assert lp.Ring(above + line) == lp.Ring(row, 30 if above else 90), above + line
        text = f"{above}{damaged(dice, line)}\n"
        with suppress(InputError):
            assert lp.Ring(text) == lp.Ring(row, 30 if above else 90), text


def test_a_first_cell_of_a_column_with_words_beside_it_is_refused():
    with pytest.raises(InputError, match=r"line 1: .* may be a row of cells"):
        lp.Ring("1 first\n0\n1")
    assert lp.Ring("V1\n1\n0\n1") == lp.Ring([1, 0, 1])


@pytest.mark.parametrize("marks", [".O", ".#", ".*", "01"])
def test_every_row_of_a_tall_sheet_is_read_or_refused(marks):
    dice = random.Random(marks)
    for _ in range(100):
        rows = [[int(dice.random() < 0.4) for _ in range(6)] for _ in range(60)]
        lines = ["".join(marks[cell] for cell in row) for row in rows]
        if marks != "01" and dice.random() < 0.5:
            lines = [line.rstrip(".") for line in lines]
        assert read("\n".join(lines)) == (shape_of(live_cells(rows)), "B3/S23")
        index = dice.randrange(10, 59)
        lines[index] = marks + dice.choice(["?", " and so on", "1" * 5])
        with pytest.raises(InputError, match=f"line {index + 1}:"):
            read("\n".join(lines))


@pytest.mark.parametrize("separator", [",", " ", ", ", "\t"])
def test_a_tall_table_is_read_in_bulk_or_refused(separator, monkeypatch):
    dice, labelled, take = random.Random(separator), [], Sheet._take_line
    monkeypatch.setattr(Sheet, "_take_line", lambda *a: labelled.append(a) or take(*a))
    rows = [[dice.randint(0, 1) for _ in range(6)] for _ in range(300)]
    lines = [separator.join(map(str, row)) for row in rows]
    assert read("\n".join(lines))[0] == shape_of(live_cells(rows))
    assert len(labelled) < 30
    for wrong in (lines[200][:-1], f"{lines[200]}1", lines[200].replace(separator, "0", 1)):
        with pytest.raises(InputError, match="line 201:"):
            read("\n".join([*lines[:200], wrong, *lines[201:]]))


def test_tall_boards_of_one_size_are_told_from_one_with_an_empty_row():
    board = ".O..\nO...\n" * 20
    with pytest.raises(InputError, match="line 42: a second grid"):
        read(f"{board}\n{board}")
    assert lp.parse(f"{board}\n{board}{board}").bounding_box == (0, 0, 2, 121)
    assert lp.parse("101\n" * 20, rule="/2/200").states().tolist() == [101] * 20


PAIRS = "1 0\n2 1\n0 2\n1 2\n2 2\n"
LISTED = "[[1, 0], [2, 1], [0, 2], [1, 2], [2, 2]]"
ROWS = "[[0, 1, 0], [0, 0, 1], [1, 1, 1]]"


@pytest.mark.parametrize(
    "text",
    [
        PAIRS,
        f"5\n{PAIRS}",
        f"10 10\n5\n{PAIRS}",
        f"# x y\n{PAIRS}",
        f"Live cells (x, y):\n{PAIRS}",
        "row,col\n0,1\n1,2\n2,0\n2,1\n2,2",
        "Y;X\n0;1\n1;2\n2;0\n2;1\n2;2",
        "[(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)]",
        "glider = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}",
        "(1,0) (2,1) (0,2) (1,2) (2,2)",
        LISTED,
        f'{{"name": "Glider", "cells": {LISTED}}}',
        '[{"x":1,"y":0},{"y":1,"x":2},{"x":0,"y":2},{"x":1,"y":2},{"x":2,"y":2}]',
        '{"height": 3, "grid": [".#.", "..#", "###"], "width": 3}',
        '{"cells": ".O.\\n..O\\nOOO"}',
        '{"width": 3, "height": 3, "data": [0, 1, 0, 0, 0, 1, 1, 1, 1]}',
        '[".#.", "..#", "###"]',
        '[[".", "#", "."], [".", ".", "#"], ["#", "#", "#"]]',
        "bob\nbbo\nooo",
        ".O.$\n..O$\nOOO$\n",
        "0X0\n00X\nXXX",
        "+---+\n|.*.|\n|..*|\n|***|\n+---+",
        "| a | b | c |\n|---|---|---|\n| 0 | 1 | 0 |\n| 0 | 0 | 1 |\n| 1 | 1 | 1 |",
        "!Name: a\n!p30 p46\n!The first row\n. O . \n. . O \nO O O ",
        "#C\n# - small\n.#.\n..#\n###",
        "Pattern #3\n.#.\n..#\n###",
        "size: (3, 3)\n010\n001\n111",
        "0 1 0  # the top row\n0 0 1\n1 1 1  // the last",
        "Glider\n------\n █\n  █\n███",
        "Found by J. O. Smith\n.O.\n..O\nOOO",
        "! Born: 2001\n.O.\n..O\nOOO",
        "Glider\n------\n.O.\n..O\nOOO\n------",
        "O = alive\n. = dead\n.O.\n..O\nOOO",
        "Legend: dead: '-', alive: '*'\n-*-\n--*\n***",
        "#Glider\n#C found in 1969\n.#.\n..#\n###",
        "Oscillators come later...\n.O.\n..O\nOOO",
        "A =\n\n   0   1   0\n   0   0   1\n   1   1   1",
        "# rows, then columns\n0 1\n1 2\n2 0\n2 1\n2 2",
        "⬜\ufe0f⬛\ufe0f⬜\ufe0f\n⬜\ufe0f⬜\ufe0f⬛\ufe0f\n⬛\ufe0f⬛\ufe0f⬛\ufe0f",
        "[[0, 1, 0],  # the top (row 1)\n # [1, 1, 1],\n [0, 0, 1],\n // [1, 1, 1],\n [1, 1, 1]]",
        "neighborhood: Moore\n.O.\n..O\nOOO",
        "#R\n0 -1\n1 0\n-1 1\n0 1\n1 1",
        "5, B3/S23, 1, 1, 4, bo$2bo$3o!",
        '{"rows": ["010", "001", "111"]}',
        '{"cells": ["0", "1", "0", "0", "0", "1", "1", "1", "1"], "size": 3}',
        '[{"row":0,"col":1},{"row":1,"col":2},{"row":2,"col":0},{"row":2,"col":1},{"row":2,"col":2}]',
        "[0,1,0; 0,0,1; 1,1,1]",
        f'{{"$schema": "../schema.json", "board": {ROWS}}}',
        "-1-\n--1\n111",
        "A:\n.O.\n..O\nOOO",
        "t0:\n0 1 0\n0 0 1\n1 1 1",
        "y = np.array([[0, 1, 0, 0], [0, 0, 1, 0], [1, 1, 1, 0]])",
        "(1,1)c/4 spaceship\n.O.\n..O\nOOO",
        "(1, 1)c/4, found in 1969\nbo$2bo$3o!",
        "4 5\n-----\n--1--\n---1-\n-111-",
        "[0 1 0\n 0 0 1\n 1 1 1]",
        "010\n001\n111\n***",
        "My grid\n0 0 1 0\n1 0 0 1\n2 1 1 1",
        "Hello, big, world\n0 1 0\n0 0 1\n1 1 1",
        "Seed 101\n0,1,0\n0,0,1\n1,1,1",
        "v1.0\n.O.\n..O\nOOO\n(c) 2024",
        "v2.1.0\n010\n001\n111\n(C) 2024",
        "Row by row\n0 1 0 0 0 0\n0 0 1 0 0 0\n1 1 1 0 0 0",
    ],
)
def test_a_glider_as_people_write_it(text):
    assert read(text) == (GLIDER, "B3/S23")


@pytest.mark.parametrize("cells", [".O.\n..O\nOOO", "010\n001\n111", PAIRS, ROWS, "bo$2bo$3o!"])
@pytest.mark.parametrize(
    "line",
    [
        *RULES[:2],
        "B36/S23",
        "RULE: b36s23",
        "Rule: B36/S23 (HighLife)",
        "Rules: 23/36",
        "% rule: 23/36",
        "Glider (B36/S23)",
        "A small glider (B36/S23):",
    ],
)
def test_a_rule_above_the_cells_counts(line, cells):
    assert read(f"{line}\n{cells}") == (GLIDER, "B36/S23")


@pytest.mark.parametrize(
    "text",
    [
        f'{{"grid": {ROWS}, "Rule": "23/36"}}',
        f'{{"settings": {{"rule_string": "HighLife"}}, "alive": {LISTED}}}',
        f"{{'rule': 'B36/S23', 'grid': {ROWS}}}",
        "!Name: a\n!Found by chance.\n!Rule: B36/S23\n.O.\n..O\nOOO",
        "#R 23/36\n-*-\n--*\n***",
        "010\n001\n111\nrule: B36/S23",
        "Rule: B36/S23\nx = 3, y = 3\nbo$2bo$3o!",
        f"Rule: B36/S23\n#Life 1.06\n{PAIRS}",
        "#C Rule: B36/S23\nx = 3, y = 3\nbo$2bo$3o!",
        "# B36/S23\nbo$2bo$3o!",
        "#M x = 3, y = 3, r = 23/36\nbo$2bo$3o!",
        "#M glider x = 3, y = 3, r = 23/36\nbo$2bo$3o!",
        "#M x = 3, y = 3\nx = 3, y = 3, rule = B36/S23\nbo$2bo$3o!",
        "#r 23/36\n#M\nbo$2bo$3o!",
        "5,B36/S23,1,1,4,bo$2bo$3o!\n6, B3/S23, 0, 0, 1, 3o!",
    ],
)
def test_a_rule_stated_elsewhere_counts(text):
    assert read(text) == (GLIDER, "B36/S23")


def test_a_stated_boundary_counts():
    assert str(lp.parse(f'{{"wrap": true, "grid": {ROWS}}}').rule) == "B3/S23:T3,3"
    assert str(lp.parse("boundary: torus\n.O..\n..O.\nOOO.").rule) == "B3/S23:T4,3"


def test_json_may_state_the_generation():
    assert lp.parse(f'{{"generation": 7, "grid": {ROWS}}}').generation == 7


@pytest.mark.parametrize(
    ("text", "box"),
    [
        ("---\n***\n---", (0, 1, 3, 1)),
        ("4 4\n\n *\n**", (0, 1, 2, 2)),
        ("4 2\n.O.O\nO", (0, 0, 4, 2)),
        (".O..\n" * 12 + "! a remark\n" + "O...\n" * 3, (0, 0, 2, 15)),
        ("-3 0\n1 2\n-1 -1", (-3, -1, 5, 4)),
        ("3 1\n1,1,1", (-1, 0, 3, 1)),
        ("3 1\n[[1, 1, 1]]", (-1, 0, 3, 1)),
        ("3\n2\n1 0\n0 0\n0 1", (-1, -1, 2, 3)),
        ("3 3\n O\nO O\n O", (0, 0, 3, 3)),
        ("1111111111\n1111111110\n---", (-5, -1, 10, 2)),
        ("10 x 10 board\n0110\n1001", (-2, -1, 4, 2)),
        ("Generation 0:\n1\n0\n1", (0, -1, 1, 3)),
        ("3 1\nTrue\nFalse\nTrue", (0, -1, 1, 3)),
        ("3 1\n0.0\n1.0\n1.0", (0, 0, 1, 2)),
        ("Column\n======\n1\n-1\n1", (0, -1, 1, 3)),
        # Each has an empty line that is a dead row, and does not part two boards.
        ("5 3\n.O.\nOO.\n\n.O.\nOO.", (0, 0, 2, 5)),
        ("!Two\n.O.\nOO.\n\n.O.\nOO.", (0, 0, 2, 5)),
        ("OO\nOO\n\nOO\nOO", (0, 0, 2, 5)),
        (".O.\nO\n\n.O.\nO", (0, 0, 2, 5)),
    ],
)
def test_every_row_keeps_its_place(text, box):
    assert lp.parse(text).bounding_box == box


def test_pairs_go_on_a_board_of_the_stated_size():
    on_torus = lp.parse(f'{{"width": 6, "height": 4, "edges": "wrap", "cells": {LISTED}}}')
    assert (str(on_torus.rule), on_torus.bounding_box) == ("B3/S23:T6,4", (-3, -2, 3, 3))
    assert str(lp.parse(f"4 6\n5\n{PAIRS}", boundary="dead").rule) == "B3/S23:P6,4"


def test_pairs_may_ask_for_generations():
    assert formats.read(f"generations: 7\n{PAIRS}").generations == 7


def test_the_frames_of_pairs_are_pictures_whoever_gives_the_generations(tmp_path, capsys):
    for above, flags in (("", ["-g", "1"]), ("generations: 1\n", [])):
        (path := tmp_path / "blinker.txt").write_text(f"{above}5 5\n6 5\n7 5\n")
        assert main(["run", str(path), "--frames", *flags]) == 0
        assert capsys.readouterr() == ("...\nOOO\n...\n\n.O.\n.O.\n.O.\n", "")


def test_a_picture_with_no_dead_cell_comes_back_with_dots(tmp_path, capsys):
    (path := tmp_path / "full.txt").write_text("3 3\n###\n###\n###\n")
    for flags in (["--frames"], ["-o", "-"]):
        assert main(["run", str(path), "-g", "1", "--boundary", "dead", *flags]) == 0
        assert capsys.readouterr().out.endswith("#.#\n...\n#.#\n")


def test_an_index_of_two_rows_is_known_by_its_name():
    assert read("id,a,b,c\n0,0,1,0\n1,0,0,1")[0] == {(0, 0), (1, 1)}


def test_a_ring_loses_neither_blank_cells_nor_its_rule():
    with pytest.raises(InputError, match="has an empty cell"):
        lp.Ring("  * *  ")
    assert [lp.Ring(f"Wolfram {n}\n010").rule for n in (30, 1983)] == [30, 90]


@pytest.mark.parametrize("layout", ["{} {}", "{},{}", "({}, {})"])
def test_a_pair_is_never_taken_for_the_count_of_the_others(layout):
    square = [(x, y) for y in range(6) for x in range(1, 7)]
    for count in range(12, len(square)):
        text = "\n".join(layout.format(*cell) for cell in square[:count])
        assert {*cells_of(formats.read(text))} == {*square[:count]}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("name", ["Try 3o$o! now", "x = 3, y = 3", "a <b> c", "`it`", "B3/S23"])
def test_the_text_of_a_json_key_is_only_text(name, indent):
    pattern = lp.parse(json.dumps({"name": name, "cells": [*GLIDER]}, indent=indent))
    assert (pattern.name, pattern) == (name, lp.parse("bo$2bo$3o!"))


def test_pairs_keep_their_place():
    assert cells_of(formats.read("-2 5\n7 -3\n")) == {(-2, 5): 1, (7, -3): 1}
    assert cells_of(formats.read("x,y\n0,1\n1,1\n")) == {(0, 1): 1, (1, 1): 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f'{{"grid": {ROWS},\n"neighbours": 4}}', "line 2: the key 'neighbours'"),
        (f'{{"dead": {LISTED}}}', "the key 'dead'"),
        (f'{{"grid": {ROWS}', "line 1: this JSON is broken"),
        (f'{{"rows": 4, "grid": {ROWS}}}', "promises 4 rows"),
        ("Rule: B36/S23\nRule: B3/S23\n010", "line 2: the rule is given as 'B36/S23' and"),
        ("-O-\n--O\n***", "line 3: a row is made of"),
        ("O*O\nOO*", "either '\\*' or 'O' could be"),
        ("-.-\n..-", "either .* could be"),
        (f"10 10\n{PAIRS}", "line 1: .* a cell, or the size"),
        (f"|,5\n{PAIRS}", "line 1: a line needs two integers"),
        (f"6\n{PAIRS}", "line 1: a line needs two integers"),
        ("-1 1\n1 1\n1 -1", "pairs, or a grid of -1 and 1"),
        ("generation,population\n0,5\n1,6", "x and y, or something else"),
        ("0 1\n1 0\n0 2\n0 1", "line 3: .* no state 2"),
        ("5 2\n0 1\n1 1", "line 1: this line promises 5 rows"),
        ("O and so on\n..O\nOOO", "line 1: .* may be a row of cells"),
        ("-*-\n***\n\nthen *", "line 4: .* may be a row of cells"),
        ("OO\nOOend", "line 2: .* may be a row of cells"),
        (".O......\nOOO.....\n.O end", "line 3: .* may be a row of cells"),
        (".....\n.OOO.\n..... bottom", "line 3: .* may be a row of cells"),
        ("0\n1\n1 last", "line 3: .* may be a row of cells"),
        (f"{PAIRS}4 4 cells", "line 6: .* may be a row of cells"),
        (f"Board 4 4\n{PAIRS}", "line 1: .* may be a row of cells"),
        ("# 0 = alive, 1 = dead\n101\n110\n000", "line 1: '0' is called alive"),
        ("alive: -\ndead: #\n#-#\n##-\n---", "line 1: '-' is called alive"),
        (f"{PAIRS}-1 -1", "may be a cell, or mark the end"),
        (f"i j\n{PAIRS}", "x and y, or something else"),
        (" 11\n11 \n 11", "line 2: this row has an empty cell"),
        ("neighborhood: von Neumann\n.O.\nOOO", "line 1: give this as one rule"),
        ("# neighborhood: hexagonal\n.O.\nOOO", "line 1: give this as one rule"),
        (f'{{"birth": [3, 6], "survival": [2, 3], "board": {ROWS}}}', "give this as one rule"),
        ("# edges: reflecting\n010\n011", "unknown boundary 'reflecting'"),
        (f"width = 2\n{PAIRS}", "off the 2x2 board"),
        ("+---+\n| * |\n|  *|\n|***|\n+---+", "line 2: a row is made of ' ' for dead cells"),
        (",X,\n,,X\nX,X,X", "line 1: a row is made of '.' for dead cells"),
        ("+-+-+\n|.|X|\n+-+-+\n|X|X|\n+-+-+", "line 3: .* stands between"),
        ("-+--+\n--+-+\n+--=+", "line 3: a row is made of"),
        ("Q . . .\n# # # #\n# . . #", "line 1: a row is made of"),
        (".O.\n;.O\nOOO", "line 2: this row starts unlike the last"),
        (".O.\n..,\nOOO", "line 2: this row has 2 cells"),
        ("   O\n.   O\n  OOO", "line 2: the dead cells may be spaces"),
        (f'{PAIRS}"4 4', "line 6: a line needs two"),
        (f"{PAIRS}K 4", "line 6: a line needs two"),
        ("/rue True True\nTrue False True", "line 1: .* may be a row of cells"),
        ("v1.0\n0.0\n1.0", "line 1: .* may be a row of cells"),
        ('1""1\n1""1\n1', "line 1: this line promises 11 rows"),
        ("[['*', '*'],\n['*',\n'*']]", "line 1: a row is made of"),
        ("010/001/111", "line 1: a cell is 0 or 1, not '/'"),
        ("int g[9] = {\n0,1,0,\n0,0,1,\n1,1,1};", "these cells may be one row or several"),
        ('[{"x": 0, "y": 1}, {"x": 1, "y": 1, "alive": 0}]', "line 1: "),
        ('{"grid": [[10, 11]]}', "no state 10"),
        ("boundary: mirror\n010\n011", "unknown boundary 'mirror'"),
        (f"width 2\nheight 3\nwrap: yes\n{PAIRS}", "off the 2x3 board"),
        (f"{PAIRS}3 last", "line 6: .* may be a row of cells"),
        (f"{PAIRS}3", "line 6: a line needs two"),
        (f"{PAIRS}34", "line 6: a line needs two"),
        ("3 2\n-1\n1\n1", "line 1: this line promises 3 rows of 2"),
        ("-1-11\n1-1-1", "line 1: '-1-11' starts no pattern"),
        ("-1\n--1\n1", "line 1: '-1' starts no pattern"),
        ("3 2\n1 1\n-1 1\n1 -1", "pairs, or a grid of -1 and 1"),
        ("pattern 101\n011\n110", "line 1: .* may be a row of cells"),
        ("# . . . and so on\n# . # #\n. # . .", "line 1: .* may be a row of cells"),
        ("QA...\n..A.\n.A..", "line 1: .* may be a row of cells"),
        ("QA . . .\n. A . .\n. . . A", "line 1: .* may be a row of cells"),
        ("#Q\n##\n  #", "line 1: .* may be a row of cells"),
        ("width 5\n010\n011", "line 1: this line promises 2 rows of 5"),
        (",1,1\n,1,1", "line 1: this row has an empty cell"),
        ("0 0 1 0\n1 0 0 1\n2 1 1 1", "line 3: .* no state 2"),
        ("-*--\n---\n****", "line 2: this row has 3 cells"),
        (".#.\n.#.\n...\n\n...\n###\n...", "line 5: a second grid"),
        ("010\n001\n...", "line 3: "),
        ("010\n-----\n001", "line 2: '-----' stands between"),
        ("x = 0, y = 0, rule = R2,C2,S5-9,B6,\n8bo$2bo$3o!", "line 2: '8' may be the end"),
        ("x = 3, y = 3, rule = R2,C2,S5-9,B6,\n8bo$2bo$3o!", "line 2: '8' may be the end"),
        ("x = 3, y = 3, rule = B3/S2\n3bo$2bo$3o!", "line 2: '3' may be the end"),
        ("rule = B3/S2\n3, x = 3, y = 3\nbo$2bo$3o!", "line 2: "),
    ],
)
def test_what_has_two_readings_or_none_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("# boundary: torus", "B3/S23:T4,3"),
        ("#wrap = True", "B3/S23:T4,3"),
        ("# Edges: dead", "B3/S23:P4,3"),
        ("! wrap: true", "B3/S23:T4,3"),
        ("!Name: a\n// seed: 4, wrap = yes", "B3/S23:T4,3"),
        ("Boundary conditions: periodic", "B3/S23:T4,3"),
        ("# edges: jagged", "B3/S23"),
        ("# found: yes", "B3/S23"),
    ],
)
def test_a_boundary_counts_in_a_title_or_a_comment(line, rule):
    assert str(lp.parse(f"{line}\n.O..\n..O.\nOOO.").rule) == rule
    on_board = rule if ":" in rule else "B3/S23:P4,3"  # A grid has dead edges unless it says.
    assert str(lp.parse(f"{line}\n0,1,0,0\n0,0,1,0\n1,1,1,0").rule) == on_board


@pytest.mark.parametrize(
    "text",
    [
        "Glider on a torus\n010\n001\n111",
        "! Toroidal\n0,1,0\n0,0,1\n1,1,1",
        "# it wraps around\n.#.\n..#\n###",
        f"{ROWS}\nRun it with periodic boundaries.",
        f'{{"name": "Glider on a torus", "grid": {ROWS}}}',
        f'{{"description": "A toroidal world", "cells": {LISTED}}}',
    ],
)
def test_words_about_a_torus_need_a_boundary(text):
    with pytest.raises(InputError, match="may ask for a torus; give the boundary"):
        lp.parse(text)
    for options in ({"boundary": "torus"}, {"rule": "B3/S23:T3,3"}):
        pattern = lp.parse(text, **options)
        assert (str(pattern.rule), pattern.population) == ("B3/S23:T3,3", 5)


def test_words_about_a_torus_may_stand_beside_a_board_or_in_plaintext():
    assert str(lp.parse("On a torus\nRule: B3/S23:T5,5\n010").rule) == "B3/S23:T5,5"
    assert str(lp.parse("!Name: a\n!Found on a torus.\n.O.").rule) == "B3/S23"


@pytest.mark.parametrize("marks", [" █", "░█", " #", "-#", "□■", " ■", ".■"])
@pytest.mark.parametrize("rows", ["010 001 111", "111", "11 11", "1100 1100 0011 0011"])
def test_cells_that_may_be_two_marks_wide_are_refused(marks, rows):
    text = "\n".join("".join(2 * marks[int(cell)] for cell in row) for row in rows.split())
    if {*text} <= {*"#\n"}:  # As we write a picture with no dead cell.
        assert lp.parse(text).population == text.count("#")
    else:
        with pytest.raises(InputError, match="line 1: a cell may be one mark or two"):
            lp.parse(text)


@pytest.mark.parametrize("text", ["##\n##", "■■\n■■", "██\n██", "##..\n##..\n..##\n..##"])
def test_a_block_and_our_own_pictures_have_one_mark_to_a_cell(text):
    assert lp.parse(text).population == len(re.sub(r"[.\n]", "", text))


@pytest.mark.parametrize("words", ["wrap: true", "Toroidal", "a: 1, birth: 36", "a, rule: 23/36"])
def test_a_patterns_own_words_are_not_read_back_as_settings(words):
    pattern = lp.parse(f"#N {words}\n#C first\n#C {words}\nx = 3, y = 1, rule = Life\n3o!")
    copy = lp.parse(pattern.to_text("cells"))
    assert (str(copy.rule), copy.name, copy.comments) == ("B3/S23", words, ("first", words))


LONG_RINGS = {
    "line": "".join,
    "spaced": " ".join,
    "column": "\n".join,
    "commas": ",".join,
    "column with commas": ",\n".join,
    "floats": lambda cells: "\n".join(f"{int(cell):.18e}" for cell in cells),
    "booleans": lambda cells: "\n".join(str(cell == "1") for cell in cells),
    "wrapped": lambda cells: "\n".join(re.findall(".{1,70}", cells)),
    "list": lambda cells: json.dumps([*map(int, cells)], indent=1),
}


@pytest.mark.parametrize("layout", LONG_RINGS)
def test_every_cell_of_a_long_ring_is_read_or_refused(layout):
    cells = f"{3**2700:b}"
    body = LONG_RINGS[layout](cells)
    for text in (body, f"# {cells}\nRule 90\n{len(cells)}\n{body}\n\n# the end, 101\n"):
        assert str(lp.Ring(text)) == cells
    at = body.index("\n" if layout == "booleans" else "1", len(body) - 500)
    line = 2 if layout == "list" else body.count("\n", 0, at) + 1  # A list's row starts there.
    with pytest.raises(InputError, match=f"line {line}:"):
        lp.Ring(f"{body[:at]}?{body[at:]}")
    with pytest.raises(InputError, match=f"but {len(cells)} cells follow"):
        lp.Ring(f"{len(cells) + 1}\n{body}")


def test_a_long_ring_is_not_labelled_line_by_line(monkeypatch):
    labelled, take = [], Sheet._take_line
    monkeypatch.setattr(Sheet, "_take_line", lambda *a: labelled.append(a) or take(*a))
    for cell in ("1", "1.0", "True", "1,"):
        assert lp.Ring(f"{cell}\n" * 5000).population == 5000
    assert len(labelled) < 200


@pytest.mark.parametrize("cells", ["01" * 5000, "0 1 " * 5000, "0110 1001"], ids=len)
def test_a_number_after_a_ring_is_refused(cells):
    with pytest.raises(InputError, match="or a ring and a number"):
        lp.Ring(f"{cells} 10")
