from functools import reduce

import numpy as np
import pytest
from support import cell_set, golly_file, needs_golly, random_grid

import lifeplane as lp
from lifeplane import textbook
from lifeplane.core.geometry import TRANSFORMS


def placed(sought, match):
    copy = sought[match.phase].transform(match.transform)
    return copy.translate(match.box.x - copy.bounding_box.x, match.box.y - copy.bounding_box.y)


def brute_force(cells, sought, period):
    """Every isolated copy, by trying each look of the pattern on each cell."""
    copies = set()
    for look in (cell_set(sought[t].transform(name)) for t in range(period) for name in TRANSFORMS):
        left, top = min(look)
        for x, y in cells:
            copy = frozenset((i + x - left, j + y - top) for i, j in look)
            near = ((i + di, j + dj) for i, j in copy for di in (-1, 0, 1) for dj in (-1, 0, 1))
            if copy <= cells and cells.intersection(near) == copy:
                copies.add(copy)
    return copies


@pytest.mark.parametrize(
    ("name", "count"),
    [("glider", 6), ("block", 8), ("beehive", 4), ("blinker", 4), ("ship", 1), ("pulsar", 0)],
)
def test_the_r_pentominos_ash(name, count):
    assert len(lp.named("r-pentomino")[1103].find(lp.named(name))) == count


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("rle", "period"), [("bo$2bo$3o!", 4), ("3o!", 2), ("o!", 1), ("obo$o!", 1)]
)
def test_matches_agree_with_brute_force(seed, rle, period):
    soup = lp.Pattern.from_array(random_grid(seed, 70, 100))[25].translate(-seed * 13, 5)
    sought = lp.parse(rle)
    matches = soup.find(sought)
    assert all(placed(sought, match).bounding_box == match.box for match in matches)
    copies = [frozenset(cell_set(placed(sought, match))) for match in matches]
    assert len(copies) == len(set(copies))
    assert set(copies) == brute_force(cell_set(soup), sought, period)
    assert matches == sorted(matches, key=lambda match: (match.box.y, match.box.x))


@pytest.mark.parametrize("name", ["lwss", "queen bee shuttle", "gosper gun", "Sir Robin"])
def test_a_copy_is_found_at_every_offset_from_the_grid(name):
    sought, random = lp.named(name), np.random.default_rng(0)
    for transform in TRANSFORMS:
        copy = sought[0 if "gun" in name else 3].transform(transform)
        copy = copy.translate(*random.integers(-300, 300, 2).tolist())
        (match,) = (lp.parse("o!").translate(-999, -999) | copy).find(sought)
        assert placed(sought, match) == copy


def test_a_symmetric_copy_is_one_match_in_its_simplest_terms():
    (match,) = lp.named("pulsar").translate(3, 4).find(lp.named("pulsar"))
    assert (match.box, match.transform, match.phase) == ((3, 4, 13, 13), "identity", 0)


def test_a_copy_must_touch_nothing_else():
    assert len(lp.named("bi-block").find(lp.named("block"))) == 2
    assert lp.named("beacon").find(lp.named("block")) == []


def test_only_periodic_patterns_match_in_other_phases():
    assert lp.named("r-pentomino")[1].find(lp.named("r-pentomino")) == []
    assert lp.named("block").find(lp.parse("2o$o!")) == []


def test_copies_may_lie_any_distance_apart():
    far = lp.named("glider")[4 * 10**30] | lp.named("glider").transform("flip")
    assert [match.box for match in far.find(lp.named("glider"))] == [
        (-2, -2, 3, 3),
        (10**30, 10**30, 3, 3),
    ]


def test_a_huge_pattern_is_searched_without_expanding_it():
    field, side = lp.named("block"), 8
    while side < 2**30:
        field |= field.translate(side, 0)
        field |= field.translate(0, side)
        field = lp.parse(field.to_text("mc"))
        side *= 2
    haystack = field | lp.named("boat").translate(8 * 12345 + 4, 8 * 54321 + 4)
    assert [match.box[:2] for match in haystack.find(lp.named("boat"))] == [(98764, 434572)]
    with pytest.raises(lp.LifeError, match="crop"):
        haystack.find(lp.named("block"))


@needs_golly
def test_the_breeder_has_the_same_escorts_after_a_billion_generations():
    breeder, escort = lp.load(golly_file("breeder.lif")), lp.named("hwss")
    early = breeder[64 * 20]
    assert len(breeder[10**9].find(escort)) == len(brute_force(cell_set(early), escort, 4)) > 0


def test_a_copy_is_found_once_as_it_crosses_a_torus_seam():
    glider = lp.named("glider").with_rule("B3/S23:T9,7")
    assert [len(glider[t].find(lp.named("glider"))) for t in range(60)] == [1] * 60


def test_cells_touch_across_a_torus_seam():
    cells = [(-4, 0), (3, 0), (0, 0)]
    assert len(lp.Pattern.from_cells(cells, "B3/S23:T8,8").find(lp.parse("o!"))) == 1
    assert len(lp.Pattern.from_cells(cells, "B3/S23:P8,8").find(lp.parse("o!"))) == 3


def test_states_must_match():
    ship = lp.parse("x = 2, y = 2, rule = /2/3\n2A$2B!")
    haystack = ship.transform("rcw") | lp.parse("x = 2, y = 2, rule = /2/3\n2A$2A!").translate(9, 0)
    assert [placed(ship, match) for match in haystack.find(ship)] == [ship.transform("rcw")]


def test_empty_patterns():
    empty = lp.parse("o!")[1]
    assert empty.find(lp.named("block")) == []
    with pytest.raises(lp.LifeError, match="empty"):
        lp.named("block").find(empty)


def test_on_a_triangular_grid_a_copy_must_be_the_same_way_up():
    shape = lp.parse("3o$o$o$2o!", "R1,C0,S0..12,B,NL")
    pair = shape.translate(20, 0) | shape.translate(41, 0)
    assert [match.box.x for match in pair.find(shape)] == [20]
    assert [match.box.x for match in pair.find(shape.translate(0, 1))] == [41]
    assert shape.canonical() != shape.translate(1, 0).canonical()
    assert shape.canonical() == shape.translate(1, 1).canonical()


def turned(cells, name):
    return {TRANSFORMS[name].point(x, y) for x, y in cells}


def brute_force_with_clear(cells, sought, clear, wrap=lambda cell: cell):
    copies = set()
    for name in TRANSFORMS:
        live, dead = turned(sought, name), turned(clear, name)
        left, top = min(live)
        for x, y in cells:
            copy, around = (
                frozenset(wrap((i + x - left, j + y - top)) for i, j in each)
                for each in (live, dead)
            )
            if copy <= cells and not around & cells:
                copies.add(copy)
    return copies


@pytest.mark.parametrize("board", ["", ":T70,50"])
@pytest.mark.parametrize(
    ("rle", "clear"),
    [
        ("2o$2o!", []),
        ("2o$2o!", [(-1, 0), (-1, 1), (40, -3)]),
        ("3o!", [(1, -1), (1, 1)]),
        ("bo$2bo$3o!", [(0, 0), (1, 1), (-90, 160)]),
    ],
)
def test_with_clear_only_those_cells_must_be_dead(rle, clear, board):
    soup = lp.Pattern.from_array(random_grid(1, 50, 70)).translate(-35, -25)
    soup, sought = soup.with_rule(f"B3/S23{board}")[3], lp.parse(rle)

    def wrap(cell):
        return ((cell[0] + 35) % 70 - 35, (cell[1] + 25) % 50 - 25) if board else cell

    matches = soup.find(sought, clear=clear)
    copies = [frozenset(map(wrap, cell_set(placed(sought, match)))) for match in matches]
    assert len(copies) == len(set(copies)) > 0
    assert set(copies) == brute_force_with_clear(cell_set(soup), cell_set(sought), clear, wrap)
    assert {match.phase for match in matches} == {0}
    assert soup.find(sought, lp.Pattern.from_cells(clear)) == matches


def test_a_match_has_the_transform_that_puts_clear_on_dead_cells():
    block = lp.named("block")
    (match,) = (block | lp.parse("o!").translate(3, 0)).find(block, clear=[(3, 0)])
    assert match.transform != "identity"


@pytest.mark.parametrize(
    ("clear", "cause"),
    [
        ([(5, 5), (1, 0)], r"cell \(1, 0\) is in the pattern sought and also in clear"),
        ([(2**21, 0)], "cells across"),
        ([(1, 2, 3)], "pair of integers"),
        (3, "list of"),
    ],
)
def test_a_bad_clear_is_refused(clear, cause):
    with pytest.raises(lp.LifeError, match=cause):
        lp.named("beacon").find(lp.named("block"), clear)


def replaced_one_by_one(pattern, old, new, wrap=lambda cell: cell):
    gone, added = set(), set()
    for box, transform, phase in pattern.find(old):
        copy, other = (
            turned(
                reduce(lambda c, _: textbook.live_cells(c), range(phase), cell_set(p)), transform
            )
            for p in (old, new)
        )
        left, top = map(min, zip(*copy, strict=True))
        for cells, source in (gone, copy), (added, other):
            cells |= {wrap((x - left + box.x, y - top + box.y)) for x, y in source}
    assert gone
    return cell_set(pattern) - gone | added


@pytest.mark.parametrize("board", ["", ":T90,70"])
@pytest.mark.parametrize("old", ["bo$2bo$3o!", "3o!", "o!"])
@pytest.mark.parametrize(
    "new",
    [
        lp.parse("o!")[1],
        lp.named("r-pentomino").translate(-1, 2),
        lp.named("lwss").translate(100, -40),
    ],
    ids=["nothing", "near", "far"],
)
def test_each_copy_is_replaced_as_it_was_advanced_turned_and_moved(old, new, board):
    soup = lp.Pattern.from_array(random_grid(2, 70, 90)).translate(-45, -35)
    soup, old = soup.with_rule(f"B3/S23{board}")[40], lp.parse(old)

    def wrap(cell):
        return ((cell[0] + 45) % 90 - 45, (cell[1] + 35) % 70 - 35) if board else cell

    result = soup.replace(old, new)
    assert cell_set(result) == replaced_one_by_one(soup, old, new, wrap)
    assert (result.rule, result.generation) == (soup.rule, 40)
    assert soup.replace(old, old) == soup


@pytest.mark.parametrize("shift", [0, 23, 29, 10**30])
def test_copies_that_overlap_are_not_replaced(shift):
    block = lp.named("block")
    pair = block | block.translate(4, 0)
    row = (pair | block.translate(8, 0)).translate(shift, 7) | lp.parse("o!").translate(-9, -9)
    with pytest.raises(lp.LifeError, match=rf"overlap at \({shift + 4}, 7\)"):
        row.replace(pair, block)


def test_a_huge_pattern_has_its_copies_replaced_without_being_expanded():
    def field_of(unit):
        for side in 24 * 2 ** np.arange(25):
            unit |= unit.translate(int(side), 0)
            unit = lp.parse((unit | unit.translate(0, int(side))).to_text("mc"))
        return unit

    glider, boat = lp.named("glider"), lp.named("boat").translate(10, 12)
    field, tub = field_of(glider[1] | boat), lp.named("tub").translate(10, 12)
    assert field.population == 10 * 4**25
    assert field.replace(glider, glider - glider) == field_of(boat)
    assert field.replace(boat, tub) == field_of(glider[1] | tub)
    assert field.find(lp.named("block"), clear=[]) == []


def test_a_replacement_keeps_its_states_and_wins_over_other_cells():
    rule = "B/S012345678/4"
    dots = lp.Pattern.from_cells([(0, 0), (3, 0)], rule, [1, 2])
    new = lp.Pattern.from_cells([(1, 0), (3, 0)], rule, [2, 3])
    assert dots.replace(lp.Pattern.from_cells([(0, 0)], rule), new) == new
    with pytest.raises(lp.LifeError, match=r"replacements overlap at \(3, 0\)"):
        lp.Pattern.from_cells([(0, 0), (2, 0)], rule).replace(lp.parse("o!"), new)


@pytest.mark.parametrize(
    ("pattern", "new", "cause"),
    [
        (lp.parse("2o$2o!", "B3/S23:P4,4"), lp.named("pulsar"), "outside the board"),
        (lp.named("block"), lp.parse("x = 1, y = 1, rule = /2/3\nB!"), "has no state 2"),
        (lp.parse("2o$2o!", "B017/S1"), lp.named("block")[1], "out of step"),
        (lp.named("block"), "boat", "expected a Pattern"),
    ],
)
def test_a_replacement_that_cannot_stand_there_is_refused(pattern, new, cause):
    with pytest.raises(lp.LifeError, match=cause):
        pattern.replace(lp.named("block"), new)
