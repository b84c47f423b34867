"""bgolly opens our files with the same cells at the same position, and we read as it does."""

import re
import zipfile

import numpy as np
import pytest
from formats.samples import cells_of
from support import bgolly, golly_file, needs_golly

import lifeplane as lp
from lifeplane import formats
from lifeplane.formats import PatternValue
from lifeplane.pattern import value_of
from lifeplane.rules import parse_rule
from lifeplane.storage import Blocks

pytestmark = needs_golly


def as_golly_sees(path, algorithm, folder, generation=0, extra=()):
    """`{(x, y): state}` and the rule, from bgolly's macrocell output by a plain reader."""
    bgolly(path, generation, algorithm, folder / "golly.mc", extra)
    text = (folder / "golly.mc").read_text(encoding="latin-1")
    nodes, half = [{}], 0
    for line in re.findall(r"(?m)^[.*$\d].*", text):
        if not line[0].isdigit():
            rows = enumerate(line.split("$"))
            nodes.append({(x, y): 1 for y, row in rows for x, c in enumerate(row) if c == "*"})
            continue
        level, *children = map(int, line.split())
        half = 1 << level - 1
        parts = [{(0, 0): n} if level == 1 and n else nodes[n] for n in children]
        nodes.append(
            {
                (x + index % 2 * half, y + index // 2 * half): state
                for index, part in enumerate(parts)
                for (x, y), state in part.items()
            }
        )
    cells = {(x - half, y + 1 - half): state for (x, y), state in nodes[-1].items()}
    return cells, re.search(r"(?m)^#R (\S+)", text)[1]


@pytest.mark.parametrize(
    ("format", "rule", "algorithm"),
    [
        *((format, "B36/S23", "HashLife") for format in ("rle", "mc", "life105", "life106")),
        *((format, "B3/S23:T300,301", "HashLife") for format in ("rle", "mc", "life105")),
        *((format, "/2/200", "Generations") for format in ("rle", "mc")),
        ("mc", "23/3/2", "Generations"),
        ("mc", "WireWorld", "RuleLoader"),
    ],
)
@pytest.mark.parametrize(
    ("side", "x", "y"), [(1, 0, 0), (32, -16, -15), (33, -16, -16), (90, 7, -99)]
)
def test_golly_opens_our_files(tmp_path, format, rule, algorithm, side, x, y):
    rule = parse_rule(rule)
    states = np.random.default_rng(side).integers(0, rule.states, (side, side), np.uint8)
    states[0, 0] = 1
    comments = ("x = 1, y = 1", "R B2/S", "o" * 30_000)
    value = PatternValue(Blocks.from_array(states, x, y), rule, 0, "Name", "Author", comments)
    formats.write_file(value, tmp_path / "ours", format)
    expected = {(x + c, y + r): states[r, c] for r, c in np.argwhere(states).tolist()}
    assert as_golly_sees(tmp_path / "ours", algorithm, tmp_path) == (expected, str(rule))


@pytest.mark.parametrize("name", ["far.mc.gz", "far.rle.gz"])
def test_golly_keeps_our_generation_and_a_far_position(tmp_path, name):
    x = 10**30 if "mc" in name else 10**9
    formats.write_file(formats.read(f"#CXRLE Pos={x},-{x} Gen=41\n3o!"), tmp_path / name)
    cells, _ = as_golly_sees(tmp_path / name, "HashLife", tmp_path, generation=42)
    assert cells == {(x + 1, y - x): 1 for y in (-1, 0, 1)}


@pytest.mark.parametrize(
    "text",
    [
        *(
            f"x = {x}, y = {y}, rule = /2/3{board}\n$.A$2.B$3A!\n"
            for x, y in [(3, 4), (4, 7), (0, 0), (30, 4)]
            for board in ["", ":T8,9", ":P9,8", ":T0,8"]
        ),
        *(
            f"#MCell 4.00\n#GAME Generations\n#RULE /2/60\n{board}#L {cells}\n"
            for board in ["", "#BOARD 10x12\n#WRAP 1\n", "#BOARD 11x13\n#WRAP 0\n"]
            for cells in ["A", "AB$aA", "2$..A.A$..bC2$..A"]
        ),
        "#Life 1.05\n#R /2/3\n#P -5 3\n*.*\n\n.*\n#P 9 -9\n.\n**\n",
    ],
)
def test_we_place_cells_as_golly_does(tmp_path, text):
    (tmp_path / "given").write_text(text)
    value = formats.read(text)
    expected = as_golly_sees(tmp_path / "given", "Generations", tmp_path)
    assert (cells_of(value), str(value.rule)) == expected


@pytest.mark.parametrize(
    ("name", "algorithm"),
    [
        ("breeder.lif", "HashLife"),
        ("persian-rugs.lif", "HashLife"),
        ("metacatacryst.mc", "HashLife"),
        ("line-puffer-unstable.rle", "HashLife"),
        ("Lines.mcl", "Generations"),
        ("clocks.mcl", "RuleLoader"),
    ],
)
def test_files_from_gollys_collection(tmp_path, name, algorithm):
    value = formats.read_file(golly_file(name))
    expected = as_golly_sees(golly_file(name), algorithm, tmp_path)
    assert (cells_of(value), str(value.rule)) == expected


HISTORICAL = "1,0,1,0,0,0,1,0,0,0,0,0,0,2,2,1,1,2,2,2,2,2,0,2,2,2,1,2,2,2,2,2"


@pytest.mark.parametrize(
    ("table", "cells", "rule"),
    [
        (HISTORICAL, "B2A$2AB$.A", "LifeHistory"),
        (f"{HISTORICAL},0,\n#RULE 8,8,3,3", "C2A$EAH$BA", "LifeHistory"),
        ("1,0,0,0,0,0,1,0,0,0,0,0,0,0,0,1,1", ".2A$2A$.A", "B3/S23"),
    ],
)
def test_mcells_tables_that_golly_knows(tmp_path, table, cells, rule):
    path, output = tmp_path / "a.mcl", tmp_path / "golly.rle"
    path.write_text(f"#MCell 4.20\n#GAME Rules table\n#RULE {table}\n#L {cells}\n")
    ours = lp.load(path)
    assert str(ours.rule) == rule
    for later in (0, 3):
        bgolly(path, later, "RuleLoader" if rule == "LifeHistory" else "QuickLife", output)
        assert ours[later].to_array().tolist() == lp.load(output).to_array().tolist()


@pytest.mark.parametrize(
    "text",
    [
        '! "a" (cells 5)\n2k8h@!\n.2O\n\n! between\n40.O\nOO\n',
        "! no cursor\n3.2O\n.\n20.O\n",
        "x = -12, y = -7, rule = B3/S23:T40,30\nb3o$o$24bo2!\n",
    ],
)
def test_old_files_lie_where_golly_puts_them(tmp_path, text):
    (tmp_path / "old.rle").write_text(text)
    assert (
        cells_of(formats.read(text)) == as_golly_sees(tmp_path / "old.rle", "HashLife", tmp_path)[0]
    )


@pytest.mark.parametrize(
    ("name", "member", "is_alone"),
    [
        ("factorize-84.zip", "factorize 84.rle", True),
        ("dragon-curve-generator.zip", "dragon_curve.rle", True),
        ("NoTimeAtAll-demo.zip", "NTAA-demo.rle", True),
        ("Calcyman-primer.zip", "Calcyman-primer.rle", True),
        ("Flow6.zip", "Flow6/Demo/unarySub.mc", False),
    ],
)
def test_gollys_zips_run_as_their_unpacked_files_do_there(tmp_path, name, member, is_alone):
    path = golly_file(name)
    with zipfile.ZipFile(path) as archive:
        for rule in [each for each in archive.namelist() if re.fullmatch(r"\w+\.rule", each)]:
            (tmp_path / rule).write_bytes(archive.read(rule))
        (tmp_path / "unpacked").write_bytes(archive.read(member))
    expected, _ = as_golly_sees(
        tmp_path / "unpacked", "RuleLoader", tmp_path, 40, ["-s", f"{tmp_path}/"]
    )
    assert cells_of(value_of(lp.load(path if is_alone else path / member)[40])) == expected
