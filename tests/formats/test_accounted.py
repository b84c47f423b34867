"""The formats with a header drop no rule and no cells. Xlife's tags mean what its manual says."""

import io
from contextlib import suppress

import numpy as np
import pytest
from formats.samples import cells_of

import lifeplane as lp
from lifeplane import formats
from lifeplane.errors import InputError

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
PAIRS, PICTURE = "1 0\n2 1\n0 2\n1 2\n2 2\n", ".*.\n..*\n***\n"

# Each has a gap for a comment among its own lines.
GLIDERS = {
    "rle": "x = 3, y = 3\n{}bo$2bo$3o!\n",
    "bare rle": "bo$2bo$\n{}3o!\n",
    "life105": "#Life 1.05\n{}#P 0 0\n" + PICTURE,
    "life106": "#Life 1.06\n{}" + PAIRS,
    "xlife picture": "#P\n{}" + PICTURE,
    "xlife list": "#A\n{}" + PAIRS,
    "macrocell": "[M2]\n{}.*$..*$***$\n4 0 0 0 1\n",
    "mcell": "#MCell 4.20\n{}#L .A$..A$3A\n",
    "dblife": "! a ship\n{}2k8h@!\n.O\n2.O\n3O\n",
    "apgcode": "xq4_456\n{}",
}
COMMENTS = ["#C rule B36/S23", "#D A ship\n#D\n#D Rule: HighLife", "# rule 23/36", "#U 23/36"]
COMMENTS += ["#R23/36", "#RB36/S23", "#R: 23/36", "#R HighLife"]
WORDS = ["Rule: B36/S23", "rule = 23/36", "Rule HighLife"]


def read(text):
    pattern = lp.parse(text)
    left, top, *_ = pattern.bounding_box
    return {(x - left, y - top) for x, y in pattern.cells().tolist()}, str(pattern.rule)


@pytest.mark.parametrize("glider", GLIDERS.values(), ids=GLIDERS)
def test_a_rule_line_counts_wherever_it_stands(glider):
    plain = glider.format("")
    assert read(plain) == (GLIDER, "B3/S23")
    for line in COMMENTS:
        assert read(glider.format(f"{line}\n")) == (GLIDER, "B36/S23"), line
    for line in [*COMMENTS, *WORDS, "! rule: B36/S23"]:
        assert read(f"{line}\n{plain}") == (GLIDER, "B36/S23"), line
        assert read(f"{plain}{line}\n") == (GLIDER, "B36/S23"), line


@pytest.mark.parametrize("glider", GLIDERS.values(), ids=GLIDERS)
def test_two_rule_lines_must_agree(glider):
    text = "Rule: B36/S23\n" + glider.format("") + "Rule: B2/S\n"
    with pytest.raises(InputError, match="the rule is given as 'B36/S23' and 'B2/S'"):
        lp.parse(text)
    assert str(lp.parse(text, "B3/S23").rule) == "B3/S23"


@pytest.mark.parametrize(
    "text",
    [
        "x = 3, y = 3, rule = Life\nbo$2bo$3o!\n#C Rule: B36/S23",
        f"#Life 1.05\n#D B36/S23\n#N\n#P 0 0\n{PICTURE}",
        "bo$2bo$3o!\nIt works in rule B36/S23 too.",
        "bo$2bo$3o!\n#C Rule: B36/S23\nx = 3, y = 1\n3o!",
        "bo$2bo$3o!\nB36/S23\n3o!",
    ],
)
def test_a_header_wins_and_other_patterns_keep_their_rules(text):
    assert read(text) == (GLIDER, "B3/S23")


@pytest.mark.parametrize("format", ["rle", "mc", "life105", "life106", "cells"])
def test_a_comment_that_looks_like_a_rule_is_saved_as_a_comment(format):
    start = lp.parse("#C Also:\n#C B36/S23\nx = 3, y = 3, rule = Life\nbo$2bo$3o!")
    again = lp.parse(start.to_text(format))
    assert (str(again.rule), again.comments) == ("B3/S23", ("Also:", "B36/S23"))


@pytest.mark.parametrize("title", ["My glider", "My glider\n=========", "#C a\nMy glider\n#C b"])
@pytest.mark.parametrize("cells", [f"#A\n{PAIRS}", f"#R\n{PAIRS}", f"#P 0 0\n{PICTURE}"])
def test_a_title_above_xlifes_tags(title, cells):
    assert read(f"{title}\n{cells}") == (GLIDER, "B3/S23")


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("#N a\n#R -1 -2\n0 0\n1 0", {(-1, -2), (0, -2)}),
        ("#R 5 5\n1 0\n#R 10 20\n1 0\n#A\n1 0\n#R\n2 0", {(6, 5), (11, 20), (1, 0), (2, 0)}),
        (f"#R {10**30} 0\n1 0", {(10**30 + 1, 0)}),
        ("#P 0 0\n *\n  *\n***", GLIDER),
        ("  #P 1 1\n  * *\n  #P 0 5\n   *", {(1, 1), (3, 1), (1, 5)}),
        ("#Life 1.05\n#P 0 0\n  . * .\n  . . *\n  * * *", GLIDER),
        ("#P 0 0\n.*.\n* *", {(1, 0), (0, 1), (2, 1)}),
        ("#U https://example.org/a\n#P 0 0\n*", {(0, 0)}),
        ("#B a\n#P\n***\n#E", {(0, 0), (1, 0), (2, 0)}),
    ],
)
def test_xlifes_sections(text, cells):
    assert {*cells_of(formats.read(text))} == cells


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#N a\n#D\n1 0\n1 1\n-2 1", "line 2: .* steps from cell to cell"),
        ("#B a\n#P\n***\n#E\n#P 0 5\n**", "line 1: this is a library"),
        ("#P 0 5\n**\n#B a\n#P\n***\n#E", "line 3: this is a library"),
        ("#P 0 0\n..* *\n.*", "line 2: a row is made of"),
        (f"#Life 1.05\nMy glider\n{PAIRS}", "line 2: .* but this is 'My glider'"),
        (f"#Life 1.06\nMy glider\n{PICTURE}", "line 2: .* but this is 'My glider'"),
        ("#Life 1.06\nMy glider\nbo$2bo$3o!", "line 2: .* but this is 'My glider'"),
        ("#P 0 0\n***\nand one more\n#A\n5 5", "line 3: .* but this is 'and one more'"),
        ("x = 3, y = 3\n! a ship\nbo$2bo$3o!", "line 2: this '!' ends the pattern before"),
        ("[M2]\nnodes follow\n4 1 0 0", "line 2: .* but this is 'nodes follow'"),
        ("[M2]\n.*$..*$\n***$\n4 1 0 0 0", "line 3: no other node holds this one"),
        ("[M2] (golly 3.3) .*$..*$***$ 4 1 0 0 0", "line 1: .* line breaks been lost"),
        ("[M2] (golly 3.3) #G 5\n*$\n4 1 0 0 0", "line 1: .* line breaks been lost"),
        ("#Life 1.05 #P 0 0 .* ..* ***", "line 1: .* line breaks been lost"),
        ("#Life 1.06 2 0\n0 1", "line 1: .* line breaks been lost"),
        ("#Life 1.06\\n0 -1\\n", "line 1: .* line breaks been lost"),
        ("#Life 1.05\n#P 0 0\n##\n##", "line 3: a row is made of"),
        ("#N Glider x = 3, y = 3, rule = B36/S23\nbo$2bo$3o!", "line 1: .* a damaged header"),
        ("x =3D 3, y =3D 3, rule =3D B36/S23\nbo$2bo$3o!", "line 1: .* a damaged header"),
        ("x = 3, y 3, rule = HighLife\nbo$2bo$3o!", "line 1: .* a damaged header"),
        ("# bo$2bo$\n# 3o$o!", "no pattern"),
        ("My gun: 2o3bo2b\n2o$3o!", "line 1: .* not RLE's"),
        ("x = 3, y = 3\nbo$2bo$30!", "line 2: .* may be a typo for 'o'"),
        ("xp3_co9nas0san9oczgoldlo0oldl\nogz1047210127401", "line 2: .* end of the apgcode"),
        ("Unlike B36/S23, Life has this:\nbo$2bo$3o!", "line 1: .* may or may not be"),
        ("Also works in B36/S23.\nx = 3, y = 3\nbo$2bo$3o!", "line 1: .* may or may not be"),
        (f"It doesn't work in rule B36/S23\n{PICTURE}", "line 1: .* may or may not be"),
        (f"It fails in rule B36/S23:\n```\n{PICTURE}```", "line 1: .* may or may not be"),
    ],
)
def test_cells_that_would_be_lost_or_misplaced_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        lp.parse(text)


def test_a_macrocell_file_of_ours_is_refused_wherever_a_line_ends():
    lines = lp.named("gosper-gun").to_text("mc").splitlines()
    first_node = next(n for n, line in enumerate(lines) if line[0] in ".*$")
    for end in range(first_node + 2, len(lines)):  # One node alone is a whole file.
        with pytest.raises(InputError, match="cut off"):
            lp.parse("\n".join(lines[:end]))


@pytest.mark.parametrize("glider", GLIDERS.values(), ids=GLIDERS)
@pytest.mark.parametrize("post", ["boundary: torus\n{}", "wrap = true\n```\n{}```"])
def test_a_boundary_line_is_not_dropped(glider, post):
    text = post.format(glider.format(""))
    with pytest.raises(InputError, match="line 1: this format takes its board from its rule"):
        lp.parse(text)
    assert str(lp.parse(text, boundary="torus").rule).startswith("B3/S23:T")
    assert read(f"wrap: false\n{glider.format('')}") == (GLIDER, "B3/S23")


def test_a_second_array_in_a_file_is_refused():
    np.save(file := io.BytesIO(), np.eye(3))
    with pytest.raises(InputError, match="a second array"):
        formats.read(2 * file.getvalue())


@pytest.mark.parametrize(
    "text",
    [
        'rle = """#CXRLE Pos=7,8 Gen=40\nx = 3, y = 3\nbo$2bo$3o!"""',
        "CXRLE Pos=7,8 Gen=40\nx = 3, y = 3\nbo$2bo$3o!",
        "#CXRLE Pos=7,8 Gen=40\n[code]x = 3, y = 3\nbo$2bo$3o![/code]",
        "#CXRLE Pos=7,8 Gen=40\nbo$2bo$3o!\nSee also\n#CXRLE Pos=9,9 Gen=5\n2o$2o!",
        "#CXRLE Gen=40\n#P7 8\nx = 3, y = 3\nbo$2bo$3o!",
        'text = """#Life 1.06\n#D Generation: 40\n8 8\n9 9\n7 10\n8 10\n9 10\n',
        "`#Life 1.06`\n`#D Generation: 40`\n`8 8`\n`9 9`\n`7 10`\n`8 10`\n`9 10`",
    ],
)
def test_a_pasted_pattern_keeps_its_place_and_generation(text):
    pattern = lp.parse(text)
    assert (read(text)[0], pattern.bounding_box, pattern.generation) == (GLIDER, (7, 8, 3, 3), 40)


def test_a_macrocell_files_generation_needs_no_space():
    assert lp.parse("[M2]\n#G5\n*$\n4 1 0 0 0").generation == 5


def test_words_below_the_cells_may_have_numbers():
    assert read(f"#Life 1.06\n{PAIRS}Found in\n1969\n1970-10-01\n(1)") == (GLIDER, "B3/S23")


@pytest.mark.parametrize("glider", GLIDERS.values(), ids=GLIDERS)
@pytest.mark.parametrize(
    "words", ["My glider", "see above!", "Page 2", "-----", "// note", "2024-05-06"]
)
def test_stray_words_anywhere_give_the_cells_or_a_refusal(glider, words):
    lines = glider.format("").splitlines()
    texts = [[*lines[:n], words, *lines[n:]] for n in range(len(lines) + 1)]
    texts += [[*lines[:n], f"{line} {words}", *lines[n + 1 :]] for n, line in enumerate(lines)]
    for text in map("\n".join, texts):
        with suppress(InputError):
            assert (lp.parse(text).population, read(text)[0]) == (5, GLIDER), text
