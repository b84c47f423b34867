import re
import sys

import numpy as np
import pytest
from support import golly_file, needs_golly, python

import lifeplane as lp
from lifeplane.analysis import classifier, growth
from lifeplane.analysis.identify import identify_within, snapshot_of
from lifeplane.periodic.cycles import Timeline
from lifeplane.runtime.context import Context
from lifeplane.storage import same_cells

GUN = "Gosper glider gun"


def gun_and_eater(distance):
    """The gun's gliders fly south-east into an eater."""
    return lp.named(GUN) | lp.parse("2o$o$b3o$3bo!").translate(43 + distance, 30 + distance)


def test_a_gun_is_known_in_any_phase_and_orientation():
    found = lp.identify(lp.named(GUN)[217].transform("swap_xy_flip"))
    assert (found.kind, found.period, found.name) == ("gun", 30, GUN)
    assert (found.lifespan, found.ash, found.apgcode) == (None, None, None)
    assert "1 × glider every 30 generations" in found.summary


def test_a_gun_with_company_is_still_a_gun_but_has_no_name():
    company = lp.named("lwss").translate(-40, 0) | lp.named("figure eight").translate(0, -40)
    found = lp.identify(lp.named(GUN) | company)
    assert (found.kind, found.period, found.name) == ("gun", 120, None)
    assert "1 × glider every 30 generations; its mechanism repeats every 120" in found.summary


def test_a_gun_whose_gliders_are_eaten_becomes_an_oscillator():
    found = lp.identify(gun_and_eater(600))
    assert (found.kind, found.period) == ("settles", 30)
    assert gun_and_eater(600)[found.lifespan + 30] == gun_and_eater(600)[found.lifespan]
    assert gun_and_eater(600)[found.lifespan + 29] != gun_and_eater(600)[found.lifespan - 1]


def test_a_gun_is_not_called_one_while_its_gliders_head_for_an_eater():
    assert lp.identify(gun_and_eater(10**9), max_generations=3000).kind == "unknown"


def test_a_gun_is_not_called_one_while_a_glider_heads_for_it():
    doom = lp.named("glider").translate(-(10**7), 3 - 10**7)
    assert (lp.named(GUN) | doom)[10**8].population < 10**7  # The gun alone would have 16 million.
    assert lp.identify(lp.named(GUN) | doom, max_generations=3000).kind == "unknown"


@pytest.mark.parametrize(("turn", "board"), [("identity", "P100000,0"), ("rcw", "P0,100000")])
def test_what_is_bound_for_a_far_edge_does_not_grow_for_ever(turn, board):
    bounded = lp.named("blinker puffer").transform(turn).with_rule(f"B3/S23:{board}")
    assert lp.identify(bounded, max_generations=3000, max_population=20_000).kind == "unknown"


def test_a_puffer_that_keeps_clear_of_the_edges_grows():
    assert lp.identify(lp.named("blinker puffer").with_rule("B3/S23:P0,2000000000")).kind == "grows"


@pytest.mark.parametrize("rule", ["B3/S23", "B3/S23:T0,100"], ids=["HashLife", "tiles"])
def test_a_model_that_takes_too_much_work_to_test_is_not_accepted(rule, monkeypatch):
    puffer = lp.named("blinker puffer").with_rule(rule)
    assert lp.identify(puffer, max_generations=600).kind == "grows"
    monkeypatch.setattr(growth, "_MAX_LEAP_SECONDS", 1e-8)
    assert lp.identify(puffer, max_generations=600).kind == "unknown"


@pytest.fixture
def classifiers(monkeypatch):
    """Each that has run, with the clock on which its work is metered."""
    made, fate = [], classifier._Classifier.fate
    monkeypatch.setattr(
        classifier._Classifier, "fate", lambda self: made.append(self) or fate(self)
    )
    return made


def test_the_callers_limits_bound_the_test_of_growth(classifiers):
    tube, context = lp.parse("12o$b11o$o2b9o!", "B36/S125:T12,0"), Context()
    found = identify_within(tube, 6000, 5000, context)
    assert (found.kind, context.fraction) == ("unknown", 1)
    assert "too little work" in found.summary
    assert classifiers[0]._context.clock() < 1


def test_periods_that_show_by_chance_cost_little_more_than_the_run(classifiers, monkeypatch):
    """This soup grows irregularly. Without a bound, following its periods up takes 13 runs."""
    monkeypatch.setattr(classifier, "_MIN_LAP_SECONDS", 0)
    soup = lp.Pattern.from_array(np.random.default_rng(36).integers(0, 2, (7, 7)), "B017/S1")
    assert lp.identify(soup, max_generations=12_000).kind == "unknown"
    assert 0 < classifiers[0]._spent < 0.8 * classifiers[0]._context.clock()


OUT_OF_WORK = """
import itertools, os, random, time
if os.environ["JITTER"] == "1":
    ticks = itertools.accumulate(random.choice([1e-7, 1e-4, 0.03]) for _ in itertools.count())
    time.perf_counter = ticks.__next__
import lifeplane as lp
from lifeplane.analysis import classifier
classifier._BUDGET_SECONDS = 0.15
replicator = lp.parse("2b3o$bo2bo$o3bo$o2bo$3o!", "B36/S23")
for generations in 10**6, 2 * 10**6:
    found = lp.identify(replicator, max_generations=generations)
    print(found.limit, found)
"""


def test_irregular_growth_runs_out_of_work_at_one_generation_whatever_the_clock():
    usual, other = (python(OUT_OF_WORK, JITTER=jitter).stdout for jitter in (0, 1))
    assert usual == other
    ages = re.findall(r"max_generations .* after ([0-9,]+) generations, which took all", usual)
    sooner, later = (int(age.replace(",", "")) for age in ages)
    assert sooner < later < 10**6


def test_the_budget_ends_only_a_run_that_is_growing(monkeypatch):
    monkeypatch.setattr(classifier, "_BUDGET_SECONDS", 1e-6)
    far = lp.named("glider") | lp.named("block").translate(3010, 3010)
    assert lp.identify(lp.named("60P312")).period == 312
    assert lp.identify(far).lifespan > 12_000
    assert lp.identify(lp.named("glider").with_rule("B3/S23:T100,77")).period == 30_800
    assert lp.identify(lp.named(GUN)).kind == "unknown"


@pytest.mark.parametrize("board", ["P0,5000", "T5000,4999"])
def test_cells_far_from_the_edges_are_run_as_on_their_board(board):
    glider = lp.named("glider").with_rule(f"B3/S23:{board}")
    timeline = Timeline(snapshot_of(glider), Context())
    for generation in 1000, 9000, 9990, 10_050:
        assert same_cells(timeline.at(generation).cells, snapshot_of(glider[generation]).cells)


def test_a_gun_on_a_wide_strip_settles_once_its_gliders_reach_the_edge():
    """They fly 50,000 cells at c/4."""
    found = lp.identify(lp.named(GUN).with_rule("B3/S23:P0,100000"))
    assert (found.kind, found.period % 30) == ("settles", 0)
    assert 199_900 < found.lifespan <= 200_100


def test_a_period_whose_laps_are_cut_short_is_found_later(monkeypatch):
    monkeypatch.setattr(classifier, "_MIN_LAP_SECONDS", 0)
    assert lp.identify(lp.named("5x5 infinite growth")).period == 288


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's peak of memory")
def test_hashlife_does_not_fill_memory_with_an_explosion():
    done = python("""
import pathlib, re, lifeplane as lp
def peak():
    return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
seeds = lp.parse("2o$o2$3o!", "B2/S")
lp.identify(seeds, max_population=5000), seeds.advance(9, "hashlife")
before = peak()
print(lp.identify(seeds, max_population=50_000).kind, (peak() - before) // 1024)
""")
    kind, megabytes = done.stdout.split()
    assert kind == "unknown"
    assert int(megabytes) < 250


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (lp.named("max"), True),
        (lp.named("space rake"), False),
        (lp.named("acorn"), False),
        (lp.parse("o!", "B1357/S02468"), False),
    ],
)
def test_only_quadratic_growth_passes_the_test_for_breeders(pattern, expected):
    assert growth.grows_quadratically(snapshot_of(pattern), Context(metered=True)) == expected


def test_growth_is_told_linear_or_quadratic():
    assert "3 cells in 8 generations" in lp.identify(lp.named("blinker puffer")).summary
    assert "quadratically" in lp.identify(lp.named("max")).summary


@pytest.mark.parametrize(
    ("name", "period", "displacement", "speed"),
    [
        ("space rake", 20, (10, 0), "c/2 orthogonal"),
        ("tubstretcher", 4, (-1, -1), "c/4 diagonal"),
    ],
)
def test_a_puffer_has_the_period_and_speed_of_its_engine(name, period, displacement, speed):
    found = lp.identify(lp.named(name))
    assert (found.period, found.displacement, found.speed) == (period, displacement, speed)


def test_the_block_laying_switch_engine_is_slower_than_its_gliders():
    found = lp.identify(lp.named("5x5 infinite growth"))
    assert (found.kind, found.period, found.speed) == ("grows", 288, "c/12 diagonal")


def test_engines_that_part_company_have_no_period():
    rake = lp.named("space rake")
    found = lp.identify(rake | rake.transform("flip").translate(-500, -500))
    assert (found.kind, found.period, found.speed) == ("grows", None, None)


def test_where_a_lone_corner_gives_birth_everything_grows():
    assert lp.identify(lp.parse("o!").with_rule("B1357/S1357")).kind == "grows"


def test_an_explosion_is_unknown():
    found = lp.identify(lp.parse("2o$o2$3o!").with_rule("Seeds"), max_population=5000)
    assert found.kind == "unknown"


@needs_golly
@pytest.mark.parametrize(
    ("file", "kind", "period"),
    [
        ("period-52-glider-gun.rle", "gun", 52),
        ("p59-gun-with-Snark-reflectors.rle", "gun", 59),
        ("gun-p165mwss.rle", "gun", 165),
        ("rr14gun.rle", "gun", 1016),
        ("breeder.lif", "grows", None),
        ("c4-diag-switch-engines.rle", "grows", None),
        ("switch-engine-breeder-MR.rle", "grows", None),
        ("spider-rake.rle", "grows", 360),
        ("c3-forward-rake-p159.rle", "grows", 159),
        ("2c5-engineless-rake-p185.rle", "grows", 185),
        ("c4-diagonal-puffer.rle", "grows", 4284),
        ("pi-fuse-puffer.rle", "grows", None),
        ("p168-knightship.rle", "spaceship", 168),
        ("p42-knightship.rle", "spaceship", 42),
        ("herringbone-agar-p14.rle", "oscillator", 14),
    ],
)
def test_gollys_patterns_are_what_their_names_say(file, kind, period):
    found = lp.identify(lp.load(golly_file(file)))
    assert (found.kind, found.period) == (kind, period)


@needs_golly
@pytest.mark.parametrize("file", ["sawtooth6b.rle", "twinprimes.rle", "loggrow-corder.rle"])
def test_irregular_growth_is_unknown(file):
    assert lp.identify(lp.load(golly_file(file)), max_generations=4000).kind == "unknown"


@needs_golly
def test_a_huge_pattern_is_unknown_without_being_expanded():
    assert lp.identify(lp.load(golly_file("breeder.lif"))[10**9]).kind == "unknown"


@needs_golly
def test_a_stamp_collection_has_the_periods_that_its_comments_give():
    found = lp.identify(lp.load(golly_file("DRH-oscillators.rle")), max_generations=40_000)
    assert found.kind == "settles"
    assert [found.period % period for period in (40894, 15240, 2700, 856, 808, 329)] == [0] * 6
