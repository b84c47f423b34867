"""What is written reads back the same, and what a format has no room for is never lost silently."""

import gzip
import itertools
import re
from dataclasses import replace

import numpy as np
import pytest
from formats.samples import CLEAN, cells_of, written

from lifeplane import formats
from lifeplane.errors import InputError, LossWarning
from lifeplane.formats import PatternValue, runs
from lifeplane.rules import LIFE, parse_rule
from lifeplane.storage import Blocks

FULL_FORMATS = ["rle", "mc", "cells", "life105", "life106"]
GRID_FORMATS = ["grid", "spaced", "csv", "tsv", "json", "npy"]
SAMPLE = formats.read(CLEAN["bare rle"])


def random_states(seed, states=2):
    """Of awkward sizes, from nearly empty to full, with long runs and wide gaps."""
    random = np.random.default_rng(seed)
    shape = random.choice([1, 2, 31, 32, 33, 70, 150], 2)
    array = random.integers(1, states, shape) * (
        random.random(shape) < random.choice([0.02, 0.5, 1])
    )
    array[0, 0] = states - 1
    array[:, 30:100] *= seed % 2
    return np.repeat(array, random.choice([1, 1, 40]), axis=1)[:, :300].astype(np.uint8)


def notes_of(value):
    return value.rule, value.generation, value.name, value.author, value.comments, value.format


def cells_in(array, x, y):
    return {(x + int(c), y + int(r)): int(array[r, c]) for r, c in np.argwhere(array)}


def plain_rle(array, letters):
    rows = []
    for row in array.tolist():
        found = [(state, len(list(run))) for state, run in itertools.groupby(row)]
        found = found if found[-1][0] else found[:-1]
        rows.append("".join(f"{n if n > 1 else ''}{letters[state]}" for state, n in found))
    return re.sub(r"\$\$+", lambda ends: f"{len(ends[0])}$", "$".join(rows).rstrip("$")) + "!"


MANY_LETTERS = [".", *(p + c for p in ["", *"pqrstuvwxy"] for c in "ABCDEFGHIJKLMNOPQRSTUVWX")]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize(("rule", "letters"), [("Life", "bo"), ("/2/256", MANY_LETTERS)])
def test_rle_agrees_with_a_plain_encoder(seed, rule, letters, monkeypatch):
    rule = parse_rule(rule)
    array = random_states(seed, rule.states)
    body = plain_rle(array, letters)
    _, *lines = written(PatternValue(Blocks.from_array(array), rule), "rle").decode().splitlines()
    assert "".join(lines) == body
    assert max(map(len, lines)) <= 70

    monkeypatch.setattr(runs, "_CHUNK", 97)
    wrapped_anywhere = re.sub("(.{7})", "\\1\n", body)
    value = formats.read(f"x = 0, y = 0, rule = {rule}\n{wrapped_anywhere}")
    assert cells_of(value) == cells_in(array, 0, 0)


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("format", FULL_FORMATS)
def test_everything_comes_back(format, seed):
    array = random_states(seed)
    x, y = [(0, 0), (-17, 5), (10**30, -(10**40)), (-(2**63), 2**63)][seed % 4]
    rule = parse_rule(["Life", "B36/S23", "B2-a/S12", "R2,C0,M1,S5..9,B6..8,NM"][seed // 2])
    original = PatternValue(
        Blocks.from_array(array, x, y), rule, 10**seed - 1, "Né", "A. N.", ("a", "", " b")
    )
    copy = formats.read(written(original, format))
    assert cells_of(copy) == cells_in(array, x, y)
    assert notes_of(copy) == notes_of(replace(original, format=format))


@pytest.mark.parametrize("states", [3, 10, 11, 256])
@pytest.mark.parametrize("format", ["rle", "mc", *GRID_FORMATS])
def test_states_come_back(format, states):
    for array in (random_states(states, states), np.full((2, 1), states - 1, np.uint8)):
        height, width = array.shape
        x, y, rule = -(width // 2), -(height // 2), f"/2/{states}:P{width},{height}"
        data = written(PatternValue(Blocks.from_array(array, x, y), parse_rule(rule)), format)
        assert cells_of(formats.read(data, rule=rule)) == cells_in(array, x, y)


@pytest.mark.parametrize("suffix", [":T20,10", ":K20*,9", ":P0,12"])
@pytest.mark.parametrize("format", FULL_FORMATS)
def test_a_board_and_the_place_on_it_come_back(format, suffix):
    original = replace(SAMPLE, rule=parse_rule(f"B3/S23{suffix}"))
    copy = formats.read(written(original, format))
    assert (copy.rule, cells_of(copy)) == (original.rule, cells_of(original))


@pytest.mark.parametrize("format", formats.FORMATS)
def test_an_empty_pattern_comes_back(format):
    rule = parse_rule("B3/S23:P3,2")
    text = written(PatternValue(Blocks.empty(), rule, name="Nothing"), format)
    copy = formats.read(text, boundary="dead" if format == "picture" else None)
    assert (copy.cells.population, copy.rule) == (0, rule)


@pytest.mark.parametrize("format", ["rle", "mc", "life105", "life106"])
def test_cells_far_apart_cost_nothing(format):
    cells = {(0, 0): 1, (10**12, 0): 1, (2**21, 1): 1, (2**22, 1): 1, (5, -(10**14)): 1}
    data = written(PatternValue(Blocks.from_coordinates(np.array(list(cells))), LIFE), format)
    assert len(data) < 5000
    assert cells_of(formats.read(data)) == cells


def test_a_macrocell_file_is_never_expanded():
    doublings = "".join(f"{level} {level - 3} 0 0 {level - 3}\n" for level in range(4, 201))
    value = formats.read("[M2]\n*$\n" + doublings)
    copy = formats.read(written(value, "mc"))
    assert copy.cells.population == 2**197
    assert copy.cells.bounding_box == (-(2**199), 1 - 2**199, 2**200 - 7, 2**200 - 7)


@pytest.mark.parametrize(
    "comment",
    [
        "x = 1, y = 1, rule = B2/S",
        "XRLE Pos=5,5 Gen=9",
        "#CXRLE Pos=5,5",
        "Rule: B2/S",
        "Position: 5 5",
        "Generation: 9",
        "Name: Another",
        "[M2]",
        "#Life 1.06",
        "[code]3o![/code] <pre>OO</pre> `o$o!`",
        "#P 5 5",
        "3o! \x85 \u2028 \x0c OOO",
        "..#",
        "",
    ],
)
@pytest.mark.parametrize("format", FULL_FORMATS)
def test_a_comment_keeps_its_text_and_stays_a_comment(format, comment):
    copy = formats.read(written(replace(SAMPLE, comments=(comment,)), format))
    assert notes_of(copy) == notes_of(replace(SAMPLE, comments=(comment,), format=format))
    assert cells_of(copy) == cells_of(SAMPLE)


@pytest.mark.parametrize("format", FULL_FORMATS)
def test_line_breaks_cannot_break_out(format):
    text = "one\n3o!\rOOO\r\n5 5\0"
    copy = formats.read(written(replace(SAMPLE, name=text, author=text, comments=(text,)), format))
    assert cells_of(copy) == cells_of(SAMPLE)
    assert copy.name == copy.author == "one 3o! OOO 5 5"
    assert copy.comments == ("one", "3o!", "OOO", "5 5")


@pytest.mark.parametrize("rule", ["B3/S23", "B3/S23:T20,20", "B36/S23:P20,20"])
@pytest.mark.parametrize("format", GRID_FORMATS)
def test_a_grid_warns_of_the_rule_that_it_loses(format, rule):
    with pytest.warns(LossWarning, match=f"read it back with the rule {rule}"):
        b"".join(formats.write(replace(SAMPLE, rule=parse_rule(rule)), format))


@pytest.mark.filterwarnings("error")
def test_a_grid_that_loses_nothing_says_nothing():
    assert b"".join(formats.write(formats.read(CLEAN["grid"]), "grid")).decode() == CLEAN["grid"]


@pytest.mark.parametrize("format", ["cells", "life105", "life106"])
def test_a_two_state_format_refuses_more(format):
    with pytest.raises(InputError, match="only two states"):
        written(formats.read("AB!", rule="/2/3"), format)


@pytest.mark.parametrize(
    ("name", "start"),
    [("a.RLE", b"x = "), ("a.mc.gz", b"[M2]"), ("a.b.lif", b"#Life 1.05"), ("a.cells.GZ", b".OO")],
)
def test_the_name_chooses_the_format(tmp_path, name, start):
    formats.write_file(SAMPLE, tmp_path / name)
    data = (tmp_path / name).read_bytes()
    assert (gzip.decompress(data) if name.lower().endswith("gz") else data).startswith(start)


@pytest.mark.parametrize(("name", "format"), [("a.doc", None), ("rle", None), ("a.rle", "mcl")])
def test_an_unknown_format_is_refused(tmp_path, name, format):
    with pytest.raises(InputError, match="format"):
        formats.write_file(SAMPLE, tmp_path / name, format)
    assert not list(tmp_path.iterdir())
