import os
import pickle

import numpy as np
import pytest
from rules import definitions
from rules.definitions import trimmed
from rules.golly import golly_step

from lifeplane.core.geometry import TRANSFORMS
from lifeplane.errors import InputError, LimitError
from lifeplane.rules import diagram, parse_rule
from lifeplane.rules.tables import listing, matching

SPREAD = """\
@RULE Spread
Fire (1) spreads to its neighbours and leaves ash (2).
@TABLE
n_states:3
neighborhood:vonNeumann
symmetries:rotate4
var a={0,1,2}
var b={a}
var c={a}
var d={a}
0,1,a,b,c,1  # catches
1,a,b,c,d,2
@COLORS
1 255 0 0 red
2 9 9 9
7 1 1 1
"""

TREE = """\
@RULE Tree
@TREE
num_states=2
num_neighbors=4
num_nodes=5
1 0 1
2 0 0
3 1 1
4 2 2
5 3 3
"""


@pytest.fixture(autouse=True)
def no_library(monkeypatch):
    monkeypatch.delenv("LIFEPLANE_RULES", raising=False)


def write(folder, text, name="Spread", encoding="utf-8"):
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{name}.rule"
    path.write_bytes(text.encode(encoding))
    return path


def walk(diagram, padded):
    links, place = np.frombuffer(diagram.links, np.uint32), diagram.root
    for cell in diagram.cells:
        place = links[place + definitions.neighbour(padded, *cell).astype(int)]
    return place


@pytest.mark.parametrize("symmetry", definitions.TABLE_SYMMETRIES, ids=lambda s: "-".join(s[:2]))
def test_tables_match_their_definition_and_golly(symmetry, tmp_path):
    rng = np.random.default_rng(5)
    for _ in range(3):
        table = definitions.random_table(rng, symmetry)
        rule = parse_rule(write(tmp_path, table.rule_file, "Random"))
        cells = rng.integers(0, table.states, (40, 40), np.uint8)
        ours = walk(rule.diagram, np.pad(cells, 2))
        assert np.array_equal(ours, table.step(np.pad(cells, 2)))
        assert np.array_equal(trimmed(ours), golly_step(cells, "Random", "RuleLoader", 1, tmp_path))


def test_beside_the_pattern_comes_before_the_library(tmp_path, monkeypatch):
    write(tmp_path / "library", TREE)
    write(tmp_path / "patterns", SPREAD)
    folders = [tmp_path / "missing", tmp_path / "library"]
    monkeypatch.setenv("LIFEPLANE_RULES", os.pathsep.join(map(str, folders)))
    assert parse_rule("Spread", folder=tmp_path / "patterns").states == 3
    assert parse_rule("Spread", folder=tmp_path).states == 2
    with pytest.raises(InputError, match="did you mean 'Spread'"):
        parse_rule("Spraed")


def test_gollys_patterns_find_gollys_rules(tmp_path):
    write(tmp_path / "Rules", SPREAD)
    assert parse_rule("Spread", folder=tmp_path / "Patterns" / "Loops").states == 3


def test_files_hide_common_names_but_not_spellings(tmp_path, monkeypatch):
    for name in ("Maze", "WireWorld", "B3_S23", "W31"):
        write(tmp_path, SPREAD, name)
    monkeypatch.setenv("LIFEPLANE_RULES", str(tmp_path))
    assert [parse_rule(name).states for name in ("Maze", "WireWorld", "B3_S23", "W31")] == [
        3,
        4,
        2,
        3,
    ]
    assert parse_rule("WireWorld", folder=tmp_path).states == 3


def test_a_path_is_for_users_and_never_for_files(tmp_path):
    path = write(tmp_path, SPREAD)
    (tmp_path / "inner").mkdir()
    assert str(parse_rule(f"{path}:T8")) == "Spread:T8,8"
    for text in (str(path), str(path.with_suffix("")), "../Spread", "../Spread.rule"):
        with pytest.raises(InputError, match="unknown rule"):
            parse_rule(text, folder=tmp_path / "inner", paths=False)
    with pytest.raises(InputError, match="no such rule file"):
        parse_rule(tmp_path / "Missing.rule")


def test_a_rule_outlives_its_file_and_an_edit_is_seen(tmp_path):
    path = write(tmp_path, SPREAD)
    rule = parse_rule(path)
    saved = pickle.dumps(rule)
    write(tmp_path, SPREAD.replace("d,2", "d,0"))
    assert parse_rule(path) != rule
    path.unlink()
    assert pickle.loads(saved) == rule


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (SPREAD.replace("\n", "\r\n"), "utf-8-sig"),
        (SPREAD.replace("\n", "\r"), "utf-16"),
        (SPREAD.replace("Fire", "Fuego é"), "latin-1"),
        (SPREAD.replace("\n", " \n\t").replace(",", ", ").replace(":", " : "), "ascii"),
        (SPREAD.replace("0,1,a,b,c,1  #", "0 1 a b c 1 it"), "ascii"),
        (SPREAD + "@ICONS\nXPM\n@TABLE\nnonsense\n", "ascii"),
    ],
)
def test_files_as_people_save_them(text, encoding, tmp_path):
    clean = parse_rule(write(tmp_path / "clean", SPREAD))
    rule = parse_rule(write(tmp_path, text, encoding=encoding))
    assert (rule, rule.colours) == (clean, {1: (255, 0, 0), 2: (9, 9, 9)})


def test_gradients_and_shared_colours(tmp_path):
    write(tmp_path, "@RULE Fire-shared\n@COLORS\n0 0 255 255 0 0 blue to red\n", "Fire-shared")
    path = write(tmp_path, SPREAD.partition("@COLORS")[0].replace(":3", ":5"), "Fire-one")
    assert parse_rule(path).colours == {
        1: (0, 0, 255),
        2: (85, 0, 170),
        3: (170, 0, 85),
        4: (255, 0, 0),
    }


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (SPREAD, "@TABLE", "@NOTES", "no @TABLE or @TREE"),
        (SPREAD, "n_states:3", "n_states:257", "line 4: a rule is limited to 256 states"),
        (SPREAD, "n_states:3", "n_states:x", "line 4: n_states must be a whole number"),
        (SPREAD, "vonNeumann", "Margolus", "line 5: neighborhood can't be 'Margolus'"),
        (SPREAD, "rotate4", "rotate8", "line 6: symmetries can't be 'rotate8'"),
        (SPREAD, "symmetries:rotate4", "", "line 7: expected 'symmetries:'"),
        (SPREAD, "{0,1,2}", "{0,1,3}", "line 7: there is no state 3"),
        (SPREAD, "var b={a}", "var b={}", "line 8: a variable is defined like"),
        (SPREAD, "var b={a}", "n_states:4", "line 8: n_states can be set only once"),
        (SPREAD, "0,1,a,b,c,1", "0,1,a,b,z,1", "line 11: 'z' is neither a state nor a variable"),
        (SPREAD, "0,1,a,b,c,1", "0,1,a,b,1", "line 11: this transition has 5 entries, but needs 6"),
        (SPREAD, "0,1,a,b,c,1", "0,1,a,b,c,1,1", "line 11: this transition has 7 entries"),
        (SPREAD, "0,1,a,b,c,1", "0,1,a,b,c,d", "line 11: the result 'd' must also be"),
        (SPREAD, "0,1,a,b,c,1", "010003", "line 11: there is no state 3"),
        (SPREAD, "0,1,a,b,c,1", ",", "line 11: this transition has 0 entries"),
        (TREE, "neighbors=4", "neighbors=6", "line 4: num_neighbors must be 4 or 8"),
        (TREE, "num_nodes=5", "", "line 6: expected 'num_nodes='"),
        (TREE, "1 0 1", "1 0 2", "line 6: there is no state 2"),
        (TREE, "2 0 0", "2 0 1", "line 7: node 1 is used before it is defined"),
        (TREE, "3 1 1", "3 1 0", "line 8: a node of depth 3 must link to nodes of depth 2"),
        (TREE, "3 1 1", "3 1", "line 8: this node has 1 links for 2 states"),
        (TREE, "3 1 1", "3 1 -1", "line 8: each entry of a node must be a whole number"),
        (TREE, "5 3 3", "", "line 9: the tree has 4 nodes, not 5"),
        (TREE, "5 3 3", "4 2 2", "line 10: the last node must be the root"),
    ],
)
def test_faults_get_their_line_and_cause(text, old, new, message, tmp_path):
    with pytest.raises(InputError, match=rf"Spread\.rule.*{message}"):
        parse_rule(write(tmp_path, text.replace(old, new)))


def test_a_table_that_expands_too_far_is_refused_before_it_does(tmp_path):
    text = SPREAD.replace(":3", ":256").replace("0,1,2", ",".join(map(str, range(256))))
    with pytest.raises(LimitError, match="line 11: a table is limited to 1,000,000 transitions"):
        parse_rule(write(tmp_path, text.replace("0,1,a,b,c,1", "a,a,b,b,c,c")))


def test_a_table_too_intricate_for_a_diagram_is_limited_too(tmp_path, monkeypatch):
    monkeypatch.setattr(matching, "MAX_COMPARISONS", 20)
    monkeypatch.setattr(listing, "MAX_TRANSITIONS", 5)
    with pytest.raises(LimitError, match=r"line 3: this table is too intricate.* limited to 5 "):
        parse_rule(write(tmp_path, SPREAD))


def test_mangled_files_are_refused_or_stay_within_their_diagram(tmp_path):
    rng = np.random.default_rng(0)
    read = 0
    for text in [SPREAD, TREE] * 400:
        place = rng.integers(len(text))
        text = text[:place] + rng.choice(list("019a,{}=:#@ \n")) + text[place + rng.integers(3) :]
        try:
            rule = parse_rule(write(tmp_path, text))
        except InputError:
            continue
        cells = rng.integers(0, rule.states, (20, 20))
        assert walk(rule.diagram, cells).max() < rule.states
        read += 1
    assert 50 < read < 750


@pytest.mark.parametrize(
    ("symmetry", "expected"),
    [
        ("none", {"identity"}),
        ("reflect_horizontal", {"identity", "flip_x"}),
        ("rotate4", {"identity", "flip", "rcw", "rccw"}),
        ("permute", set(TRANSFORMS)),
    ],
)
def test_symmetries_are_found_from_the_diagram(symmetry, expected, tmp_path, monkeypatch):
    text = SPREAD.replace("rotate4", symmetry).replace("0,1,a,b,c,1", "0,1,2,0,0,1")
    rule = parse_rule(write(tmp_path, text))
    assert rule.symmetries == expected
    monkeypatch.setattr(diagram, "MAX_CASES", 0)  # As if it were too large to hold in full.
    assert diagram.symmetries_of(rule.transition) == expected


def test_a_rule_file_may_lie_up_to_three_folders_above_the_pattern(tmp_path):
    (tmp_path / "Spread.rule").write_text(SPREAD)
    assert parse_rule("Spread", folder=tmp_path / "a/b/c").states == 3
    with pytest.raises(InputError, match="unknown rule 'Spread'"):
        parse_rule("Spread", folder=tmp_path / "a/b/c/d")
    (tmp_path / "a").mkdir()
    (tmp_path / "a/Spread.rule").write_text(TREE)
    assert parse_rule("Spread", folder=tmp_path / "a/b/c").states == 2


@pytest.mark.parametrize(("text", "title"), [(SPREAD, "@TABLE"), (TREE, "@TREE")])
def test_a_table_or_a_tree_may_be_a_file_of_its_own(tmp_path, text, title):
    whole, bare = tmp_path / "Whole.rule", tmp_path / f"Bare.{title[1:].lower()}"
    whole.write_text(text)
    bare.write_text(text.partition(f"{title}\n")[2].partition("@")[0])
    assert parse_rule("Bare", folder=tmp_path) == parse_rule(bare)
    assert parse_rule(bare).diagram == parse_rule(whole).diagram
    bare.write_text("# a comment\nnonsense\n")
    with pytest.raises(InputError, match=r"Bare\.t\w+, line 2: expected"):
        parse_rule(bare)


def test_names_of_states(tmp_path):
    path = tmp_path / "Spread.rule"
    path.write_text(f"{SPREAD}@NAMES\n# hot\n1 on fire\n2\n0  grass\n7 none\nstray words\n")
    assert pickle.loads(pickle.dumps(parse_rule(path))).state_names == {0: "grass", 1: "on fire"}
