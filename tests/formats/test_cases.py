"""Small files as people really save them; the right answers are in cases/expected.json."""

import json
from pathlib import Path

import pytest

import lifeplane as lp
from lifeplane.cli.main import main

CASES = Path(__file__).with_name("cases")
EXPECTED = json.loads((CASES / "expected.json").read_text())

MESSAGES = {
    "bad_grid_ragged.txt": "line 2: this row has 3 cells, but the rows above have 4",
    "bad_unknown_rule.rle": "line 1: unknown rule 'Lfie'",
    "bad_state_for_rule.rle": "line 2: .*'C'.* no state 3",
    "bad_larger_than_torus.rle": "line 1: the 6x4 pattern does not fit the 4x3 board",
    "bad_huge_run.rle": "line 2: this run count is too large",
    "bad_mc_forward_ref.mc": "line 3: .* node 3 before it is defined",
    "bad_truncated.rle.gz": "gzip data ends early",
    "bad_life106_line.lif": "line 4: .*two integers",
    "bad_xlife_library.lif": "line 7: this is a library of patterns",
    "bad_rle_cut_in_last_row.rle": "line 2: the file ends inside a row",
    "bad_apg_no_cells.txt": "a yl apgcode does not encode cells",
    "bad_xlife_I_only.l": "line 1: #I includes",
    "picture_O_and_X.txt": "line 1: either 'O' or 'X' could be the live cells",
    "rle_ltl_wrapped_rule_first.rle": "line 2: .* may be the end of the rule",
}


def assert_holds(pattern, expected):
    cells = (pattern.cells() - pattern.bounding_box[:2]).tolist()
    states = expected.get("states", [1] * len(cells))
    found = sorted(zip(cells, pattern.states().tolist(), strict=True))
    assert found == list(zip(expected["cells"], states, strict=True))


def cases_with(key):
    return [name for name in EXPECTED if key in EXPECTED[name] and name not in MESSAGES]


@pytest.mark.parametrize("name", cases_with("cells"))
def test_a_file_is_read(name):
    expected, pattern = EXPECTED[name], lp.load(CASES / name)
    x, y, _, _ = pattern.bounding_box
    assert_holds(pattern, expected)
    assert str(pattern.rule) == expected["rule"]
    assert pattern.generation == expected.get("generation", 0)
    if "origin" in expected:
        assert [x, y] == expected["origin"]
    if after := expected.get("after"):
        later = pattern.advance(after["steps"])
        assert_holds(later, after)
        assert [later.bounding_box[0] - x, later.bounding_box[1] - y] == after["shift"]
        assert later.background == after.get("background", 0)


@pytest.mark.parametrize("name", cases_with("ring"))
def test_a_ring_is_read(name, capsys):
    ring = EXPECTED[name]["ring"]
    status = main(["ring", *(str(CASES / name) if a == "FILE" else a for a in ring["args"])])
    out, error = capsys.readouterr()
    if EXPECTED[name].get("or_refuse"):
        assert (status, out) == (2, "")
        assert "or a ring and a number" in error
    else:
        assert ring["stdout_has"] in out


def test_every_file_that_must_be_refused_is_and_no_other():
    must, may = ({n for n in EXPECTED if key in EXPECTED[n]} for key in ("refuse", "or_refuse"))
    assert must <= MESSAGES.keys() <= must | may


@pytest.mark.parametrize("name", MESSAGES)
def test_a_file_is_refused_with_its_name_and_the_cause(name):
    with pytest.raises(lp.LifeError, match=f"{name}.*{MESSAGES[name]}") as refusal:
        lp.load(CASES / name)
    assert isinstance(refusal.value, ValueError)
