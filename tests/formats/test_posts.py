"""A pattern in a post, a mail or a web page: the words around its code block still count."""

import pytest

import lifeplane as lp
from lifeplane.errors import InputError

GLIDER = [[1, 0], [2, 1], [0, 2], [1, 2], [2, 2]]
GRID, PICTURE = "010\n001\n111", ".O.\n..O\nOOO"
CELLS = [GRID, PICTURE, "[[0,1,0],[0,0,1],[1,1,1]]", "bo$2bo$3o!", "x = 3, y = 3\nbo$2bo$3o!"]
POSTS = [
    "{above}\n```\n{cells}\n```\n{below}",
    "{above} [code]{cells}[/code] {below}",
    "<html><p>{above}</p><pre><code>{cells}</code></pre><p>{below}</p></html>",
    "> {above}\n\n~~~text\n{cells}\n~~~\n{below}\n```\nlifeplane run glider\n```",
]


def read(post, cells, above="", below="", **options):
    pattern = lp.parse(post.format(above=above, cells=cells, below=below), **options)
    assert (pattern.cells() - pattern.cells().min(0)).tolist() == GLIDER
    return str(pattern.rule)


@pytest.mark.parametrize("cells", CELLS)
@pytest.mark.parametrize("post", POSTS)
def test_a_rule_outside_the_block_counts(post, cells):
    for line in ("Rule: B36/S23", "Rule: `B36/S23`", "**Rule:** B36/S23"):
        assert read(post, cells, above=line).startswith("B36/S23"), line
    assert read(post, cells, below="Rule: HighLife").startswith("B36/S23")


@pytest.mark.parametrize("cells", CELLS)
@pytest.mark.parametrize("post", POSTS)
@pytest.mark.parametrize("code", ["1000", "0 1 0", "(10, 10)", "....", "O", "#Life 1.06"])
def test_code_in_a_sentence_is_not_the_pattern(post, cells, code):
    for words in (f"Start with `{code}` here:", f"Start with <code>{code}</code> here:"):
        assert read(post, cells, above=words).startswith("B3/S23")


@pytest.mark.parametrize("post", POSTS)
def test_a_boundary_and_the_names_of_pairs_count(post):
    assert read(post, GRID, above="boundary: torus") == "B3/S23:T3,3"
    assert read(post, GRID, above="On a torus:", boundary="torus") == "B3/S23:T3,3"
    assert read(post, "0 1\n1 2\n2 0\n2 1\n2 2", above="Each is (row, col):") == "B3/S23"


def test_the_block_and_other_patterns_keep_their_own_rules():
    assert read(POSTS[0], "x = 3, y = 3, rule = Life\nbo$2bo$3o!", "Rule: B36/S23") == "B3/S23"
    assert read(POSTS[0], PICTURE, below="Rule: B36/S23\n```\n3o!\n```") == "B3/S23"
    assert read(POSTS[1], "bo$2bo$3o!", below="It works in rule B36/S23 too.") == "B3/S23"


@pytest.mark.parametrize("cells", CELLS[:-1])
@pytest.mark.parametrize(
    "code", ["DIRS = [(-1, -1), (-1, 0), (0, 1)]", "int kernel[3][3] = {{1,1,1},{1,0,1},{1,1,1}};"]
)
def test_a_programs_list_does_not_hide_the_pattern(code, cells):
    with pytest.raises(InputError, match="line 2: this list may be the pattern"):
        lp.parse(f"```\n{code}\n```\nThe board:\n```\n{cells}\n```")


def test_a_programs_list_is_read_if_it_is_alone_or_called_a_board():
    assert read(POSTS[3], f"g = {CELLS[2]}") == "B3/S23:P3,3"
    assert read(POSTS[0], f"start_board = {CELLS[2]}", below="```\n3o!\n```") == "B3/S23:P3,3"


def test_code_in_a_sentence_is_read_if_nothing_else_is_there():
    assert lp.parse("Run `3o!` for `1000` steps") == lp.parse("3o!")
    assert lp.parse("For `1000` steps, run `xs4_33`") == lp.parse("2o$2o!")
    assert read("This is `xq4_153`:\n{cells}", PICTURE) == "B3/S23"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"On a torus:\n```\n{GRID}\n```", "line 1: this may ask for a torus"),
        (f"```\n{GRID}\n```\n\n0 = alive", "line 7: '0' is called alive"),
        (f"Rule: B2/S\n```\n{GRID}\n```\nRule: B36/S23", "line 7: the rule is given as"),
        ("[code].O.\n..O[/code]\nOOO", "line 3: 'OOO' may be a row"),
        ("It runs under rule B36/S23: [code]3o![/code]", "line 1: .* may or may not be the rule"),
        ("Rows like `0110` are cells\n0110\n1001", "line 1: .* may be a row"),
        ("Run it for `1000` steps.", "no pattern"),
        ("Set it up:\n```\n#include <life.h>\n...\n#define SIZE 40\n```", "no pattern"),
        ("0110`\n10010\n11111", "line 1: "),
        ("`OO\nO.O\n.O.", "line 1: "),
        (">O.\n..O\nOOO", "line 1: "),
        (".O.\n>.O\nOOO", "line 2: "),
    ],
)
def test_what_would_be_lost_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        lp.parse(text)
