"""The compiled runner on soups built to strain it, against the general engines."""

import json
import re
from collections import Counter

import numpy as np
import pytest
from support import identified_on_the_engines, python, random_grid

import lifeplane as lp
from lifeplane.analysis.arena import runner, stencil
from lifeplane.analysis.arena.opening import run_opening
from lifeplane.analysis.objects import separate_points
from lifeplane.jit import target
from lifeplane.rules import LIFE, parse_rule
from lifeplane.soup_search.soups import make_soups


def run(soups, rule):
    """Each soup's fate, age and objects."""
    rule = parse_rule(rule)
    arena = runner.SoupArena(rule.transition.in_turn())
    for soup in np.asarray(soups, np.uint8):
        [(fate, age, _)], shape_counts = arena.run(soup[None])
        parts = [(runner.picture_of(shape), times) for shape, times, _ in shape_counts]
        yield fate, age, objects_in(parts, rule)


def objects_in(parts, rule):
    objects = Counter()
    for picture, times in parts:
        objects.update(separate_points(np.argwhere(np.transpose(picture)), rule) * times)
    return objects


def run_one(rle, rule="B3/S23"):
    [result] = run([lp.parse(rle).to_array()], rule)
    return result


def test_the_r_pentomino_leaves_its_published_ash():
    fate, _, objects = run_one("b2o$2o$bo!")
    assert fate == runner.SETTLED
    assert objects == {
        "xs4_33": 8,
        "xq4_153": 6,
        "xs6_696": 4,
        "xp2_7": 4,
        "xs5_253": 1,
        "xs7_2596": 1,
        "xs6_356": 1,
    }


@pytest.mark.parametrize(
    ("rle", "objects"),
    [
        ("2ob2o$2ob2o!", {"xs4_33": 2}),
        ("2b3o2$o5bo$o5bo$o5bo2$2b3o!", {"xp2_7": 4}),
        ("2o$2o2$4o$o2bo!", {"xs10_32qr": 1}),
        ("o2bo$4o2$4o$o2bo!", {"xs12_raar": 1}),
        ("2o$o$3bo$2b2o!", {"xp2_318c": 1}),
        ("10o!", {"xp15_4r4z4r4": 1}),
        ("bo2bo$o$o3bo$4o!", {"xq4_6frc": 1}),
        ("bo4bo$2bo4bo$3o2b3o!", {"xq4_153": 2}),
        ("6bo$2o$bo3b3o!", {}),
    ],
    ids=[
        "bi-block",
        "traffic light",
        "block on table",
        "table on table",
        "beacon",
        "pentadecathlon",
        "LWSS",
        "gliders abreast",
        "diehard",
    ],
)
def test_objects_are_kept_whole_and_apart(rle, objects):
    assert run_one(rle)[::2] == (runner.SETTLED, objects)


@pytest.mark.parametrize("length", [5, 7, 9, 12, 13, 14, 20, 40])
def test_an_object_is_whole_though_it_is_too_long_to_be_seen_at_once(length):
    barge = np.eye(length, k=1, dtype=np.uint8) | np.eye(length, k=-1, dtype=np.uint8)
    barge[0, -2:] = barge[1, -2:] = length > 7  # A block, in the same box.
    for soup in (barge, barge[::-1]):
        [(_, _, objects)] = run([soup], "B3/S23")
        assert objects == objects_in([(soup, 1)], LIFE)
        assert objects.total() == 1 + (length > 7)


def test_ash_is_cut_into_pieces_whose_boxes_overlap():
    half_bakery_and_block = lp.parse("4b2o$3bo2bo$3bobo$b2obo$o2bo$obo3b2o$bo4b2o!").to_array()
    _, shape_counts = runner.SoupArena(LIFE.transition.in_turn()).run(half_bakery_and_block[None])
    assert sorted(runner.picture_of(shape).sum() for shape, _, _ in shape_counts) == [4, 14]


@pytest.mark.parametrize("side", range(48, 59))
def test_nothing_is_lost_at_the_edge_of_the_opening(side):
    # A long line spreads at the speed of light.
    line = np.zeros((side, side), np.uint8)
    line[0, 10:-10] = 1
    assert_as_identified([np.rot90(line, turns) for turns in range(4)], "B3/S23")


def numbered_soups(symmetry, *numbers):
    return [make_soups("arena", symmetry, range(number, number + 1))[0] for number in numbers]


def test_ships_that_will_collide_with_each_other_are_not_lifted():
    assert_as_identified(numbered_soups("C1", 7922, 2675, 9068), "B3/S23")
    assert_as_identified(numbered_soups("D2_+1", 1407, 659), "B3/S23")


def test_a_lifted_ship_is_put_back_when_the_soup_catches_up_with_it():
    assert_as_identified(numbered_soups("C1", 12476, 3662, 14546, 16079), "B3/S23")


@pytest.mark.parametrize(
    ("rule", "symmetry"),
    [
        ("B3/S23", "C1"),
        ("B3/S23", "D4_+4"),
        ("B3/S23", "C4_1"),
        ("B36/S23", "C1"),
        ("B3678/S34678", "C1"),
        ("B36/S125", "C1"),
        ("B368/S245", "C2_4"),
        ("B3/S2-i34q", "C1"),
        ("B2/S34H", "C1"),
        ("B017/S1", "C1"),
    ],
)
def test_the_longest_lived_soups_leave_what_identify_finds(rule, symmetry):
    soups = make_soups("arena", symmetry, range(60))
    ages = [age if fate == runner.SETTLED else 0 for fate, age, _ in run(soups, rule)]
    assert_as_identified(soups[np.argsort(ages)[-4:]], rule)


def assert_as_identified(soups, rule):
    for soup, (fate, _, objects) in zip(soups, run(soups, rule), strict=True):
        assert fate == runner.SETTLED
        assert objects == identified_on_the_engines(lp.Pattern.from_array(soup, rule)).ash


RUN_SOUPS = """
import json, numpy as np
from lifeplane.rules import LIFE
from lifeplane.analysis.arena.runner import SoupArena, picture_of
arena = SoupArena(LIFE.transition.in_turn())
for soup in {soups}:
    outcomes, shape_counts = arena.run(np.array([soup], np.uint8), lifespans_over=0)
    parts = [(picture_of(shape).tolist(), times) for shape, times, _ in shape_counts]
    print(json.dumps([outcomes["lifespan"].item(), parts]))
"""


@pytest.mark.parametrize("cpu", ["host", "generic"])
def test_short_soups_and_tall_ones_are_right_in_vectors_of_either_width(cpu):
    # The tall ones reach into the sections above and below; the others have an opening.
    soups = [random_grid(seed, height, 5) for seed in range(3) for height in (runner.MAX_SIDE, 30)]
    done = python(
        RUN_SOUPS.format(soups=[np.asarray(soup).tolist() for soup in soups]), LIFEPLANE_CPU=cpu
    )
    assert not done.returncode, done.stderr
    for soup, line in zip(soups, done.stdout.splitlines(), strict=True):
        lifespan, parts = json.loads(line)
        expected = identified_on_the_engines(lp.Pattern.from_array(soup))
        assert (lifespan, objects_in(parts, LIFE)) == (expected.lifespan, expected.ash)


@pytest.mark.parametrize("turn", ["identity", "flip", "rcw", "rccw"])
def test_growth_stops_at_each_edge_and_leaves_the_arena_clean(turn):
    replicator = lp.parse("2b3o$bo2bo$o3bo$o2bo$3o!").transform(turn).to_array()
    block = np.pad(np.ones((2, 2), np.uint8), (0, 3))
    first, second = run([replicator, block], "B36/S23")
    assert first[0] == runner.OUTGROWN
    assert second[::2] == (runner.SETTLED, {"xs4_33": 1})


@pytest.mark.parametrize("rule", ["B1e/S012345678", "B2a/S", "W4"])
def test_growth_at_the_speed_of_light_is_stopped(rule):
    assert run_one("2o2bo!", rule)[0] != runner.SETTLED


def test_a_gun_is_not_settled_though_it_repeats_once_its_gliders_are_lifted():
    # Simkin's gun, made narrow enough to be a soup by letting one block grow from a seed.
    rle = "obo$obo3b2o$o5b2o$o$3b2o$3b2o5$21b2ob2o$20bo5bo$20bo6bo2b2o$20b3o3bo3b2o$25bo4$"
    rle += "19b2o$19bo$20b3o$22bo!"
    assert lp.identify(lp.parse(rle)).kind == "gun"
    assert run_one(rle)[0] == runner.OUTGROWN


@pytest.mark.parametrize("routine", [stencil.step_tiles, stencil.envelope_tile, run_opening])
def test_the_routines_are_vector_code_on_arm(routine):
    target.llvm().initialize_all_targets()
    target.llvm().initialize_all_asmprinters()
    arm = target.Target("aarch64-unknown-linux-gnu", "generic", "+neon")
    module = routine(parse_rule("B3/S23").transition.in_turn()).module(arm)
    assert re.search(r"eor\s+v\d+\.16b", target.machine_for(arm).emit_assembly(module))
