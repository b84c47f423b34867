"""What users stored with a release opens whole, and can be used."""

import io
import pickle
import re
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from released.record import HEXAGONAL_MAP, IDENTIFIED, RULES, soup_under
from rules.definitions import from_map
from rules.golly import cells_in
from support import cell_set

import lifeplane as lp

FIRST, SECOND = (Path(__file__).parent / commit for commit in ("7c26183", "3d51270"))

# How each pattern was made, its population and its box.
PATTERNS = {
    "small": ("acorn", "B3/S23", 100, 76, (-33, -16, 48, 29)),
    "b0": ("glider", "B03/S23", 3, 24, (-1, -2, 5, 6)),
    "torus": ("R-pentomino", "B3/S23:T40,30", 50, 64, (-20, -8, 40, 14)),
    "far": ("glider", "B3/S23", 0, 5, (10**30, -(10**30), 3, 3)),
    "huge": (
        "Gosper glider gun",
        "B3/S23",
        10**12,
        166_666_666_713,
        (0, 0, 250_000_000_018, 250_000_000_005),
    ),
    "generations": (None, "345/2/4", 9, 119, (-6, -5, 27, 25)),
    "range": (None, "R5,C0,M1,S34..58,B34..45,NM", 2, 249, (-1, 1, 23, 21)),
    "table": (None, "Fire", 3, 25, (-3, -3, 7, 7)),
}


def stored_in(folder, name):
    return pickle.loads((folder / f"{name}.pickle").read_bytes())


@pytest.fixture(params=[FIRST, SECOND], ids=lambda folder: folder.name)
def folder(request):
    return request.param


@pytest.fixture
def stored(folder):
    return partial(stored_in, folder)


class StableNamesOnly(pickle.Unpickler):
    def find_class(self, module, name):
        stable = ("lifeplane._pickles.restore", "lifeplane.pattern._unpickle")
        assert not module.startswith("lifeplane") or f"{module}.{name}" in stable
        return super().find_class(module, name)


@pytest.mark.parametrize(
    "path", sorted(FIRST.parent.glob("*/*.pickle")), ids=lambda path: path.stem
)
def test_each_can_be_pickled_again_without_naming_inner_modules(path):
    value = pickle.loads(path.read_bytes())
    again = StableNamesOnly(io.BytesIO(pickle.dumps(value))).load()
    assert again.to_json() == value.to_json() if path.stem == "measure" else again == value
    assert (type(again), repr(again)) == (type(value), repr(value))


@pytest.mark.parametrize("name", PATTERNS)
def test_patterns(stored, name):
    p = stored(f"pattern-{name}")
    assert type(p) is lp.Pattern
    assert (p.name, str(p.rule), p.generation, p.population, p.bounding_box) == PATTERNS[name]
    assert bool(p.comments) == bool(p.name)
    assert p[2].generation == p.generation + 2


def test_the_cells_of_patterns(stored):
    cells = cell_set(lp.named("acorn"))
    for _ in range(100):
        cells = lp.textbook.live_cells(cells)
    assert cell_set(stored("pattern-small")) == cells
    assert cell_set(stored("pattern-small")[1]) == lp.textbook.live_cells(cells)
    assert stored("pattern-small").comments == ("Seven cells that leave 633. Charles Corderman.",)

    glider = lp.named("glider")
    assert stored("pattern-far")[4] == glider.translate(10**30 + 1, 1 - 10**30)
    assert stored("pattern-b0") == glider.with_rule("B03/S23")[3]
    assert stored("pattern-b0").background == 1
    assert stored("pattern-torus") == lp.named("r-pentomino").with_rule("B3/S23:T40,30")[50]
    assert stored("pattern-huge")[30].population == 166_666_666_713 + 5
    assert set(stored("pattern-generations").states().tolist()) == {1, 2, 3}


def test_a_pattern_brings_its_rule_table(stored):
    """The fire spreads a cell a generation to the four sides, and leaves state 2 behind."""
    distance = np.add.outer(abs(np.arange(-5, 6)), abs(np.arange(-5, 6)))
    assert (stored("pattern-table")[2].to_array() == (distance < 5) * 2 + (distance == 5)).all()


@pytest.mark.parametrize("name", RULES)
def test_rules(stored, name):
    rule, fresh = stored("rules")[name], soup_under(RULES[name]).rule
    assert (str(rule), rule, hash(rule)) == (RULES[name], fresh, hash(fresh))
    assert soup_under(rule)[5] == soup_under(fresh)[5] == stored("rules-evolved")[name]


def test_a_rule_on_a_klein_bottle(stored):
    rule = stored("rule")
    assert str(rule) == "B2-a/S12:K30*,20"
    assert soup_under(rule)[40] == soup_under("B2-a/S12:K30*,20")[40]


def test_a_rule_table_without_its_file(stored, tmp_path):
    from PIL import Image

    p = lp.Pattern.from_array([[1, 2], [0, 1]], rule=stored("rules")["table"])
    assert (str(p.rule), p.rule.states) == ("Fall", 3)
    assert p[7] == p.translate(0, 7)
    lp.render(p, tmp_path / "fall.png")
    with Image.open(tmp_path / "fall.png") as picture:
        colours = {colour for _, colour in picture.convert("RGB").getcolors()}
    assert {(255, 0, 0), (0, 0, 255)} <= colours


def test_rings(stored):
    rings = [stored("ring"), *stored("rings")]
    assert rings == [lp.Ring("0010110", rule) for rule in (30, 90, 110)]
    assert [str(ring.advance()) for ring in rings] == ["0110101", "0100111", "0111110"]


def test_a_box_and_a_match(stored):
    box, match = stored("box"), stored("match")
    assert (box.x, box.y, box.width, box.height) == box == (0, 0, 36, 9)
    assert lp.named("gosper glider gun").crop(box).population == 36
    assert (match.box, match.transform, match.phase) == ((238, -258, 3, 3), "rccw", 0)
    assert match in lp.named("r-pentomino")[1103].find(lp.named("glider"))


def test_an_identity(stored):
    found = stored("identity")
    assert (found.kind, found.name, found.lifespan) == ("settles", "R-pentomino", 1103)
    ash = {found.names[apgcode]: count for apgcode, count in found.ash.items()}
    assert ash == {
        "block": 8,
        "glider": 6,
        "blinker": 4,
        "beehive": 4,
        "boat": 1,
        "ship": 1,
        "loaf": 1,
    }
    assert found == lp.identify(lp.named("r-pentomino"))
    assert found.to_json()["lifespan"] == 1103
    assert "1,103" in str(found)


def test_an_identity_of_each_kind(stored):
    found = stored("identities")
    assert [each.to_json()["kind"] for each in found.values()] == list(IDENTIFIED)
    assert all(str(each) == each.summary != "" for each in found.values())
    assert [each.period for each in found.values()] == [None, 1, 3, 4, 2, None, 30, 20, None]
    assert (found["spaceship"].speed, found["spaceship"].apgcode) == ("c/4 diagonal", "xq4_153")
    assert (found["settles"].lifespan, found["dies"].lifespan) == (173, 130)


@pytest.mark.parametrize(
    ("name", "search"),
    [
        ("census", (None, "kept", "B3/S23", "C1")),
        ("census-symmetric", (5, "kept", "B36/S23", "D2_+1")),
    ],
)
@pytest.mark.parametrize("again", [False, True])
def test_censuses(stored, folder, name, search, again):
    search = (search[0] or {FIRST: 200, SECOND: 300}[folder], *search[1:])
    census, fresh = stored(name), lp.census(*search)
    census = pickle.loads(pickle.dumps(census)) if again else census
    assert (census.soups, census.seed, census.rule, census.symmetry) == search
    for key in ("counts", "samples", "unsettled", "unsettled_soups", "names"):
        assert getattr(census, key) == getattr(fresh, key)
    assert census.seconds > 0
    assert census.to_json()["counts"] == fresh.counts
    assert census.sample("xs4_33") == lp.census_soup(census.samples["xs4_33"], *search[1:])
    assert "xs4_33" in str(census)


@pytest.mark.parametrize("soups", [500, 700])
def test_a_census_resumes_from_its_state_file(folder, tmp_path, soups):
    state = shutil.copy(folder / "census.db", tmp_path)
    resumed, fresh = lp.census(soups, state=state), lp.census(soups, seed="kept")
    assert (resumed.seed, resumed.soups) == ("kept", soups)
    assert (resumed.counts, resumed.samples) == (fresh.counts, fresh.samples)
    assert resumed.seconds > {FIRST: 1.137, SECOND: 0.083}[folder]  # What the first 500 took.


@pytest.mark.parametrize(
    ("name", "rule", "generation", "now", "three_later"),
    [
        (
            "embedded",
            "Sprouts",
            0,
            "A2.A$.A!",
            "3.A2.A$2.2A.3A$.A.2A.A.A$3AB.AB3A$2.A.B2A.A$3.2A.2A$4.3A$4.A!",
        ),
        ("jvn", "JvN29", 0, "M4I!", "3IMI!"),
        ("super", "B36/S23Super", 3, ".B.F$2AC$ADH$ABA!", ".AB.F$ABAD$BACG$.B2A!"),
        (
            "weights",
            "R1,C0,S3-6,B3-4,NW121202121",
            2,
            "b2o$3b2o$3b2o$obo$3o!",
            "4b2o$3b3o$3b2ob2o$5bo3bo$2b4o2b3o$2bob2o2b3o$2o5bobo$2o2bob3o$bobobobo$2b5o$3b3o!",
        ),
    ],
)
def test_the_families_that_the_second_release_added(name, rule, generation, now, three_later):
    """The later cells are Golly 5's."""
    p = stored_in(SECOND, f"pattern-{name}")
    assert (str(p.rule), p.generation, p.bounding_box[:2]) == (rule, generation, (0, 0))
    for ours, body in ((p, now), (p[3], three_later)):
        assert np.array_equal(
            ours.to_array(),
            cells_in(f"x = {ours.bounding_box.width}, y = {ours.bounding_box.height}\n{body}"),
        )
    assert lp.parse(p.to_text()) == p


def test_the_pulsars_measures():
    found = stored_in(SECOND, "measure")
    assert (found.period, found.min_population, found.max_population) == (3, 48, 72)
    assert (found.rotor.population, found.stator.population) == (64, 24)
    assert found.to_json() == lp.measure(lp.named("pulsar")).to_json()


def test_a_census_keeps_its_lifespans():
    assert stored_in(SECOND, "census").longest_lived == lp.census(300, "kept").longest_lived
    assert stored_in(FIRST, "census").longest_lived == []


def test_a_pickle_from_a_later_release_is_refused():
    restore, (kind, fields, version) = lp.Ring("01").__reduce__()
    with pytest.raises(lp.LifeError, match="newer lifeplane"):
        restore(kind, fields, version + 1)


# Both releases misread a hexagonal MAP.


def follows(rule, definition):
    cells = lp.soup((40, 40), 0.6, seed=2)
    return np.array_equal(lp.step(cells, 1, rule), definition.step(np.pad(cells, 1)))


def test_a_stored_rule_means_what_its_text_does_in_golly(stored):
    rule = stored("hexagonal-map")["rule"]
    assert str(rule) == HEXAGONAL_MAP
    assert follows(rule, from_map(HEXAGONAL_MAP, "S SE W C E NW N"))


def test_a_stored_pattern_keeps_its_cells_and_the_text_of_its_rule():
    cells = np.pad(lp.soup((16, 16), 0.5, seed=1), 1)
    cells = from_map(HEXAGONAL_MAP, "SE S E C W N NW").step(cells)
    expected = lp.Pattern.from_array(cells, rule=HEXAGONAL_MAP)
    assert stored_in(SECOND, "hexagonal-map")["pattern"] == expected


def test_a_stored_census_is_of_the_rule_that_was_run(tmp_path):
    state = Path(shutil.copy(SECOND / "census-hexagonal-map.db", tmp_path))
    before, census = state.read_bytes(), stored_in(SECOND, "hexagonal-map")["census"]
    assert follows(census.rule, from_map(HEXAGONAL_MAP, "SE S E C W N NW"))
    assert census == lp.census(3, "kept", census.rule) == pickle.loads(pickle.dumps(census))
    assert census.counts != lp.census(3, "kept", HEXAGONAL_MAP).counts

    assert lp.census(3, rule=HEXAGONAL_MAP, state=state) == census
    with pytest.raises(lp.LifeError, match=f"misread .* of {re.escape(census.rule)}; give that"):
        lp.census(4, rule=HEXAGONAL_MAP, state=state)
    assert state.read_bytes() == before
    for soups in (4, 5):
        extended = lp.census(soups, rule=census.rule, state=state)
        assert extended == lp.census(soups, "kept", census.rule)
