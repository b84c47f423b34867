import json
import math
import pickle
import sys
from collections import Counter
from functools import reduce
from operator import or_

import numpy as np
import pytest
from support import cell_set, golly_file, needs_golly

import lifeplane as lp
from lifeplane import catalogue, textbook
from lifeplane.analysis import classifier
from lifeplane.analysis.ash import Ash
from lifeplane.analysis.identify import identify_within, readable_code, snapshot_of
from lifeplane.analysis.identity import speed_of
from lifeplane.periodic import cycles
from lifeplane.periodic.orbits import find_orbit, pack
from lifeplane.run import Runner
from lifeplane.runtime.context import Context

identifying = sys.modules[identify_within.__module__]  # The package has a function of its name.
BLOCK, BLINKER, GLIDER = "xs4_33", "xp2_7", "xq4_153"


def moved(cells, dx, dy):
    return {(x + dx, y + dy) for x, y in cells}


def clumps(cells):
    cells = set(cells)
    while cells:
        clump = [cells.pop()]
        for x, y in clump:
            near = cells & {(x + i, y + j) for i in range(-2, 3) for j in range(-2, 3)}
            cells -= near
            clump += near
        yield set(clump)


def brute_force(cells, rule, generations):
    """The lifespan and number of spaceships, by playing the end state backwards; None if unsettled.

    This knows only of oscillators whose periods divide 12, and spaceships of period 4.
    """
    history = [cells]
    for _ in range(generations + 12):
        history.append(textbook.live_cells(history[-1], rule))
    ships, still = [], set()
    for clump in clumps(history[generations]):
        phases = [clump]
        for _ in range(4):
            phases.append(textbook.live_cells(phases[-1], rule))
        dx, dy = np.subtract(min(phases[4], default=min(clump)), min(clump)).tolist()
        if (dx or dy) and phases[4] == moved(clump, dx, dy):
            ships.append((phases, dx, dy))
        else:
            still |= clump
    cycle = [still]
    for _ in range(12):
        cycle.append(textbook.live_cells(cycle[-1], rule))

    def predicted(generation):
        laps, phase = divmod(generation - generations, 4)
        flown = [moved(phases[phase], laps * dx, laps * dy) for phases, dx, dy in ships]
        return cycle[(generation - generations) % 12].union(*flown)

    wrong = [time for time, actual in enumerate(history) if actual != predicted(time)]
    lifespan = max(wrong, default=-1) + 1
    return (lifespan, len(ships)) if lifespan < generations // 2 else None


@pytest.mark.parametrize("rule", ["B3/S23", "B36/S23"])
@pytest.mark.usefixtures("either_path")
def test_lifespans_of_soups_agree_with_brute_force(rule):
    random, compared = np.random.default_rng(5), 0
    for _ in range(40):
        soup = lp.Pattern.from_array(random.random((6, 6)) < 0.5, rule=rule)
        if soup[400].population > 50 or not (known := brute_force(cell_set(soup), rule, 400)):
            continue
        found = lp.identify(soup)
        ships = sum(count for code, count in found.ash.items() if code.startswith("xq"))
        assert (found.lifespan, ships) == known
        compared += 1
    assert compared >= 20


@pytest.mark.usefixtures("either_path")
def test_the_r_pentomino_leaves_its_published_ash():
    found = lp.identify(lp.named("r-pentomino"))
    assert (found.kind, found.lifespan, found.period, found.apgcode) == (
        "settles",
        1103,
        None,
        None,
    )
    by_name = {found.names[code]: count for code, count in found.ash.items()}
    assert by_name == dict(block=8, glider=6, beehive=4, blinker=4, boat=1, loaf=1, ship=1)  # noqa: C408


@pytest.mark.usefixtures("either_path")
def test_the_lifespan_counts_from_where_the_pattern_stands():
    assert lp.identify(lp.named("thunderbird")[200]).lifespan == 43
    assert lp.identify(lp.named("r-pentomino")[1103]).lifespan == 0


@pytest.mark.usefixtures("either_path")
def test_a_passing_spark_delays_the_lifespan():
    """The ships' sparks meet as they pass, and both come out as if they had never met."""
    east = lp.named("lwss").transform("flip_x")
    west = lp.named("hwss").transform("flip_y").translate(20, -2)
    assert (east | west)[100] == east[100] | west[100]
    lifespan, _ = brute_force(cell_set(east | west), "B3/S23", 200)
    assert lp.identify(east | west).lifespan == lifespan > 0


@pytest.mark.usefixtures("either_path")
def test_ash_has_the_least_common_multiple_of_its_periods():
    others = lp.named("pulsar").translate(20, 0) | lp.named("figure eight").translate(0, 20)
    found = lp.identify(lp.named("t-tetromino") | others)
    assert (found.kind, found.lifespan, found.period) == ("settles", 9, 24)
    assert "a still life of 24 cells" in lp.identify(lp.parse("7o!")).summary  # A honey farm.


def test_a_collision_far_in_the_future_is_waited_for():
    near, far = (lp.named("glider") | lp.named("block").translate(d, d) for d in (10, 5010))
    lifespan, _ = brute_force(cell_set(near), "B3/S23", 600)
    assert lp.identify(far).lifespan == lifespan + 4 * 5000
    assert lp.identify(far, max_generations=10_000).kind == "unknown"


@pytest.mark.parametrize(
    ("name", "displacement", "speed"),
    [
        ("glider", (1, 1), "c/4 diagonal"),
        ("LWSS", (-2, 0), "c/2 orthogonal"),
        ("weekender", (0, -2), "2c/7 orthogonal"),
        ("Sir Robin", (-1, -2), "(2,1)c/6"),
        ("blinker", (0, 0), None),
    ],
)
@pytest.mark.usefixtures("either_path")
def test_spaceships_have_their_speeds(name, displacement, speed):
    found = lp.identify(lp.named(name))
    assert (found.displacement, found.speed) == (displacement, speed)


def test_speeds_are_in_lowest_terms():
    assert speed_of((0, -3), 3) == "c orthogonal"
    assert speed_of((-8, 8), 96) == "c/12 diagonal"
    assert speed_of((2, -4), 12) == "(2,1)c/6"


def test_a_pseudo_object_has_a_name_and_also_its_parts():
    found = lp.identify(lp.named("bi-block"))
    assert (found.kind, found.apgcode, found.ash) == ("still life", "xs8_rr", {BLOCK: 2})


def test_oscillators_side_by_side_have_a_period_far_beyond_the_limit():
    names = ["Beluchenko's p37", "rattlesnake", "tumbler", "pentadecathlon", "twin bees shuttle"]
    row = lp.named("block").translate(-100, 0)
    for place, name in enumerate(names):
        row |= lp.named(name).translate(100 * place, 0)
    found = lp.identify(row)
    assert (found.kind, found.period) == ("oscillator", 37 * 11 * 14 * 15 * 23)
    assert sorted(found.names.values()) == sorted([*names, "block"])


def test_a_relay_with_a_period_in_the_thousands():
    """Each 15 cells between two pentadecathlons add 120 generations to a glider's round trip."""
    mirror, glider = lp.named("pentadecathlon"), lp.parse("2o$b2o$o!").translate(16, -3)
    relay = mirror | glider | mirror.translate(25 + 600, -4 - 600)
    found = lp.identify(relay)
    assert (found.kind, found.period) == ("oscillator", 60 + 40 * 120)
    assert found.ash == {"ov_p4860": 1}
    assert readable_code(lp.parse(readable_code(relay))[1234]) == readable_code(relay)


def test_a_still_life_thousands_of_cells_wide():
    barge = [(i + dx, i + dy) for i in range(3000) for dx, dy in ((1, 0), (0, 1))]
    found = lp.identify(lp.Pattern.from_cells(barge))
    assert (found.kind, found.apgcode, found.ash) == ("still life", "ov_s6000", {"ov_s6000": 1})
    spelt = lp.parse(readable_code(lp.Pattern.from_cells(barge)))
    assert len(lp.Pattern.from_cells(barge).find(spelt)) == 1


@pytest.mark.parametrize("gap", [10**12, 10**40])
def test_objects_may_lie_any_distance_apart(gap):
    found = lp.identify(lp.named("blinker") | lp.named("t-tetromino").translate(gap, -gap))
    assert (found.kind, found.lifespan, found.period) == ("settles", 9, 2)
    assert found.ash == ({BLINKER: 5} if gap < 2**48 else None)


@pytest.mark.usefixtures("either_path")
def test_an_empty_pattern():
    assert lp.identify(lp.parse("o!")[1]).kind == "empty"
    assert lp.identify(lp.parse("o!")).to_json()["lifespan"] == 1


def first_repeat(pattern):
    """The transient and period on a bounded board, by remembering every generation."""
    seen = {}
    while pattern not in seen:
        seen[pattern] = len(seen)
        pattern = pattern[1]
    return seen[pattern], len(seen) - seen[pattern], pattern.population


@pytest.mark.parametrize(
    "rule",
    [
        "B3/S23:T8,8",
        "B3/S23:P9,7",
        "B3/S23:K8*,8",
        "B3/S23:S8",
        "B3/S23:T8+1,7",
        "B36/S125:T8,8",
        "B017/S1:T7,7",
        "345/2/4:T8,8",
    ],
)
def test_bounded_boards_give_their_transient_and_period(rule):
    random = np.random.default_rng(2)
    for _ in range(4):
        soup = lp.Pattern.from_cells(np.argwhere(random.random((6, 6)) < 0.5) - 3, rule=rule)
        transient, period, population = first_repeat(soup)
        found = lp.identify(soup)
        if found.kind == "dies":
            assert (found.lifespan, population) == (transient, 0)
        else:
            assert (found.lifespan, found.period) == (transient, period)


def test_a_glider_on_a_torus_oscillates_and_in_a_tube_it_flies():
    torus = lp.identify(lp.named("glider").with_rule("B3/S23:T100,77"))
    assert (torus.kind, torus.period, torus.ash) == ("oscillator", 4 * 100 * 77, None)
    tube = lp.identify(lp.named("glider").with_rule("B3/S23:T0,10"))
    assert (tube.kind, tube.period, tube.displacement) == ("spaceship", 40, (10, 0))


def test_ash_clear_of_a_boards_edges_is_counted():
    found = lp.identify(lp.named("t-tetromino").with_rule("B3/S23:P40,40"))
    assert (found.lifespan, found.period, found.ash) == (9, 2, {BLINKER: 4})


@pytest.mark.parametrize(
    "rule", ["B2-a/S12", "B3/S2-i34q", "B017/S1", "B0123478/S01234678", "B2/S34H", "B36/S245"]
)
@pytest.mark.usefixtures("either_path")
def test_ash_in_other_rules_is_what_remains(rule):
    """From the lifespan on, the mean population is that of the objects, each run alone."""
    random, settled = np.random.default_rng(3), Counter()
    for _ in range(8):
        soup = lp.Pattern.from_array(random.random((7, 7)) < 0.5, rule=rule)
        found = lp.identify(soup, max_generations=3000, max_population=3000)
        if found.ash:
            settled.update(found.ash)
            late, total = soup[found.lifespan], 0
            for code, count in found.ash.items():
                alone = lp.parse(code).with_rule(rule)
                assert lp.identify(alone).ash == {code: 1}
                total += count * np.mean([alone[t].population for t in range(24)])
            if all(24 % lp.identify(lp.parse(c).with_rule(rule)).period == 0 for c in found.ash):
                assert np.mean([late[t].population for t in range(24)]) == pytest.approx(total)
    assert settled


@needs_golly
def test_a_larger_than_life_spaceship():
    bug = lp.load(golly_file("Jitterbug.rle"))
    found = lp.identify(bug)
    assert (found.kind, found.period, found.displacement) == ("spaceship", 40, (4, 0))
    assert lp.identify(lp.parse(found.apgcode).with_rule(bug.rule)).apgcode == found.apgcode


def test_multistate_rules_get_periods_but_no_apgcodes():
    found = lp.identify(lp.parse("x = 2, y = 2, rule = /2/3\n2A$2B!"))
    assert (found.kind, found.period, found.speed) == ("spaceship", 1, "c orthogonal")
    assert (found.apgcode, found.ash) == (None, None)


@pytest.mark.usefixtures("either_path")
def test_limits_give_unknown():
    acorn = lp.named("acorn")
    early = lp.identify(acorn, max_generations=1000)
    assert (early.kind, early.lifespan, early.ash) == ("unknown", None, None)
    assert ("1,000 generations" in early.summary, early.limit) == (True, "max_generations")
    crowded = lp.identify(acorn, max_population=300)
    assert ("300 cells" in crowded.summary, crowded.limit) == (True, "max_population")
    wide = lp.identify(acorn[10**18])
    assert ("too wide" in wide.summary, "generations" in wide.summary) == (True, False)
    assert wide.limit == "width"
    assert lp.identify(acorn, max_generations=6000).lifespan == 5206


@pytest.mark.parametrize("limit", [0, -1, 1e6, "many"])
def test_a_bad_limit_is_refused(limit):
    with pytest.raises(lp.LifeError, match="max_generations"):
        lp.identify(lp.named("block"), max_generations=limit)


def test_only_patterns_are_identified():
    with pytest.raises(lp.LifeError, match=r"lp\.parse"):
        lp.identify("bo$2bo$3o!")


def test_progress_can_cancel():
    def cancel(fraction):
        assert 0 <= fraction <= 1
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lp.identify(lp.parse("2o$o2$3o!", "Seeds"), progress=cancel)


def test_the_record_survives_json_and_pickling():
    found = lp.identify(lp.named("glider"))
    assert pickle.loads(pickle.dumps(found)) == found
    assert json.loads(json.dumps(found.to_json())) == found.to_json()


def test_progress_must_be_a_function():
    with pytest.raises(lp.LifeError, match="progress must be a function"):
        lp.identify(lp.named("block"), progress=True)


def test_small_periodic_patterns_get_the_same_answers_without_their_short_cut(monkeypatch):
    patterns = [lp.named(entry.name) for entry in catalogue.entries()[::2] if entry.apgcode]
    patterns += [lp.named("lwss") | lp.named("hwss").translate(0, 9), lp.named("honey farm")]
    for rule in "B017/S1", "B0123478/S01234678", "B2/S34H", "B2-a/S12":
        soups = np.random.default_rng(4).random((12, 3, 3)) < 0.5
        patterns += [lp.Pattern.from_array(soup, rule)[41] for soup in soups]
    limits = [(200, 2000), (3, 2000), (200, 20)]

    def answers():
        return [
            lp.identify(pattern, max_generations=generations, max_population=population)
            for index, pattern in enumerate(patterns)
            for generations, population in limits[: 1 if index % 4 else None]
        ]

    quick, bees = answers(), lp.named("twin bees shuttle")
    assert lp.identify(bees, max_population=bees.population).limit == "max_population"
    with monkeypatch.context() as patch:
        patch.setattr(classifier, "Timeline", None)
        assert lp.identify(bees).name == "twin bees shuttle"
        patch.setattr(identifying, "classify", None)
        for name in "block", "block on table", "LWSS", "pulsar":
            assert lp.identify(lp.named(name)).name == name
    monkeypatch.setattr(identifying, "quick_repeat", lambda *_: None)
    monkeypatch.setattr(classifier, "_MAX_SHORT_POPULATION", 0)
    assert answers() == quick


def test_every_runner_has_the_callers_limits(monkeypatch):
    context, given = Context(threads=1, memory="1GB"), []

    def runner(cells, rule, generation, context, engine="auto"):
        given.append((context.threads, context.memory.asked))
        return Runner(cells, rule, generation, context, engine)

    monkeypatch.setattr(cycles, "Runner", runner)
    assert identify_within(lp.named("gosper gun"), 1000, None, context).kind == "gun"
    assert set(given) == {(1, context.memory.asked)}


def test_a_collection_has_the_period_of_its_objects():
    """One period is 312, though so short a run watches its groups for under 200 generations."""
    mirror, glider = lp.named("pentadecathlon"), lp.parse("2o$b2o$o!").translate(16, -3)
    parts = [lp.named("60P312").translate(0, -100), lp.named("p54 shuttle").translate(100, -20)]
    parts += [lp.named("rattlesnake").translate(30 * place, 40) for place in range(60)]
    relay = mirror | glider | mirror.translate(25, -4)
    found = lp.identify(reduce(or_, parts, relay), max_generations=2000)
    assert (found.kind, found.period) == ("oscillator", math.lcm(312, 54, 11, 60))


def test_groups_of_one_period_longer_than_the_window_must_keep_clear_of_each_other():
    one, context = lp.named("pentadecathlon"), Context()
    orbit = find_orbit(pack(one.cells()), one.rule, 0, 15, context)
    envelope = cell_set(one.envelope(15))
    for dx, dy in [(0, 10), (0, 11), (14, 6), (15, 7), (16, 8), (17, 0), (18, 0)]:
        ash = Ash(one.rule, 0, 4, [(orbit, np.array([(0, 0), (dx, dy)]))], (0, 0))
        gap = min(max(abs(x + dx - i), abs(y + dy - j)) for x, y in envelope for i, j in envelope)
        assert ash.is_final(context) == (gap > 2)


def test_history_rules_are_judged_by_their_live_cells():
    glider = lp.named("glider").with_rule("LifeHistory")
    assert lp.identify(glider[20]) == lp.identify(lp.named("glider"))
    wall = lp.Pattern.from_cells([(10, y) for y in range(5, 15)], glider.rule, states=6)
    assert lp.identify(glider | wall).kind == "settles"


def test_on_a_triangular_grid_a_repeat_must_be_the_same_way_up():
    still = lp.parse("3o$o!", "R1,C0,S0..12,B,NL")
    start = snapshot_of(still)
    for shift, expected in ((1, 0), None), ((1, 1), (1, 1)), ((0, -2), (0, -2)):
        moved = snapshot_of(still.translate(*shift))
        assert cycles.shift_between(start, moved) == expected
    found = lp.identify(still)
    assert (found.kind, found.apgcode, found.ash) == ("still life", None, None)
