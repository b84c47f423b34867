import io
import itertools
import pickle
import re

import numpy as np
import pytest
from support import cell_set

import lifeplane as lp
from lifeplane import catalogue, textbook
from lifeplane.analysis import measures as measuring
from lifeplane.runtime.context import Context

PERIODIC = [entry for entry in catalogue.entries() if entry.apgcode]


def at_origin(cells):
    left, top = min(x for x, _ in cells), min(y for _, y in cells)
    return {(x - left, y - top) for x, y in cells}


def orientations(cells):
    for _ in range(4):
        cells = {(-y, x) for x, y in cells}
        yield from (at_origin(cells), at_origin({(y, x) for x, y in cells}))


def check(measures, phases):
    """`phases` are sets of cells, and the last repeats the first."""
    period, looks = len(phases) - 1, list(orientations(phases[0]))
    heat = sum(len(phases[t] ^ phases[t + 1]) for t in range(period)) / period
    assert (measures.period, measures.heat) == (period, pytest.approx(heat))
    assert measures.mod == next(t for t in range(1, period + 1) if at_origin(phases[t]) in looks)
    assert measures.min_population == min(map(len, phases))
    assert measures.max_population == max(map(len, phases))
    if phases[0] != phases[-1]:
        assert measures.rotor is measures.stator is measures.period_map is None
        assert measures.volatility is measures.strict_volatility is measures.temperature is None
        return
    everything, stator = set.union(*phases), set.intersection(*phases)
    assert (cell_set(measures.rotor), cell_set(measures.stator)) == (everything - stator, stator)
    board = measures.rotor.rule.topology.box
    left, top = board[:2] if board else map(min, zip(*everything, strict=True))
    periods = {}
    for x, y in everything:
        life = [(x, y) in phase for phase in phases[:-1]]
        periods[y - top, x - left] = next(
            t for t in range(1, period + 1) if period % t == 0 and life[t:] + life[:t] == life
        )
    assert {place: n for place, n in np.ndenumerate(measures.period_map) if n} == periods
    size = len(everything)
    assert measures.temperature == pytest.approx(heat / size)
    assert measures.volatility == pytest.approx(1 - len(stator) / size)
    assert measures.strict_volatility == pytest.approx([*periods.values()].count(period) / size)


def test_the_catalogue_against_plain_python():
    for entry in PERIODIC:
        pattern = lp.named(entry.name).translate(-7, 3)
        phases = [cell_set(pattern)]
        for _ in range(entry.period):
            phases.append(textbook.live_cells(phases[-1]))
        check(lp.measure(pattern), phases)


@pytest.mark.parametrize("board", ["T7,6", "K8*,8", "P6,6"])
def test_boards_against_plain_python(board):
    pattern = lp.named("glider").with_rule(f"B3/S23:{board}")[200]
    measures = lp.measure(pattern)
    check(measures, [cell_set(pattern[t]) for t in range(measures.period + 1)])


def test_published_figures():
    """From the LifeWiki."""
    pulsar, lwss = lp.measure(lp.named("pulsar")), lp.measure(lp.named("lwss"))
    assert (round(pulsar.heat, 1), round(pulsar.volatility, 2)) == (42.7, 0.73)
    assert (lwss.mod, lwss.heat) == (2, 11)
    assert lp.measure(lp.named("pentadecathlon")).heat == pytest.approx(22.4)


LETTERS = ["", "ce", "aceikn", "aceijknqry", "aceijknqrtwyz", "aceijknqry", "aceikn", "ce", ""]
CONDITIONS = [
    (side, f"{count}{letter}")
    for side in "BS"
    for count, letters in enumerate(LETTERS)
    for letter in letters or [""]
][1:]


def conditions_of(rule):
    found = set()
    for side, text in zip("BS", rule[1:].split("/S"), strict=True):
        for count, minus, letters in re.findall(r"(\d)(-?)([a-z]*)", text):
            known = set(LETTERS[int(count)]) or {""}
            chosen = known - set(letters) if minus or not letters else letters
            found |= {(side, count + letter) for letter in chosen}
    return found


@pytest.mark.parametrize(
    ("name", "board"), [("glider", ""), ("toad", ""), ("block", ":P2,2"), ("glider", ":T5,5")]
)
def test_the_least_and_greatest_rules_are_just_those_in_which_it_does_the_same(name, board):
    pattern = lp.named(name).translate(-1, -1).with_rule(f"B3/S23{board}")
    measures = lp.measure(pattern)
    least, greatest = conditions_of(measures.min_rule), conditions_of(measures.max_rule)

    def does_the_same(conditions):
        halves = ("".join(sorted(text for s, text in conditions if s == side)) for side in "BS")
        table = pattern.with_rule("B{}/S{}".format(*halves) + board).rule.table
        for t in range(measures.period):
            now = pattern[t].to_array() if board else np.pad(pattern[t].to_array(), 2)
            around = np.pad(now, 1, "wrap" if "T" in board else "constant")
            windows = np.lib.stride_tricks.sliding_window_view(around, (3, 3))
            cases = windows.reshape(*now.shape, 9) @ (256 >> np.arange(9))
            after = [[table >> case & 1 for case in row] for row in cases.tolist()]
            box = None if board else pattern[t].bounding_box.grown(2)
            if after != pattern[t + 1].to_array(box).tolist():
                return False
        return True

    assert does_the_same(least)
    assert does_the_same(greatest)
    assert not any(does_the_same(least - {each}) for each in least)
    assert not any(does_the_same(greatest | {each}) for each in set(CONDITIONS) - greatest)


def test_other_rules_have_measures_but_no_range_of_rules():
    ship = lp.measure(lp.parse("x = 2, y = 2, rule = /2/3\n2A$2B!"))
    assert (ship.period, ship.heat, ship.min_rule, ship.max_rule) == (1, 6, None, None)
    flashing = lp.measure(lp.parse("2o$2o!", "B0123478/S01234678"))
    assert (flashing.heat, flashing.min_rule) == (0, None)


def test_a_history_rule_is_measured_by_its_live_cells():
    blinker = lp.measure(lp.named("blinker").with_rule("LifeHistory")[1])
    assert (blinker.period, blinker.heat, blinker.rotor.population) == (2, 4, 4)


@pytest.mark.parametrize(
    ("pattern", "advice"),
    [
        (lp.named("r-pentomino"), r"p\[1103\].objects\(\)"),
        (lp.named("r-pentomino")[1103], r"p.objects\(\)"),
        (lp.named("t-tetromino"), r"after 9 generations, as p\[9\]"),
        (lp.named("diehard"), "dies out after 130"),
        (lp.named("diehard")[130], "no cells"),
        (lp.named("gosper gun"), "grows for ever"),
        (lp.named("block") | lp.named("block").translate(2**40, 0), "cells across"),
        ("glider", "needs a Pattern"),
    ],
)
def test_what_cannot_be_measured_says_what_could(pattern, advice):
    with pytest.raises(lp.LifeError, match=advice):
        lp.measure(pattern)


def test_a_huge_period_map_is_refused_but_not_the_other_measures():
    measures = lp.measure(lp.named("blinker") | lp.named("blinker").translate(10**5, 10**5))
    assert (measures.heat, measures.to_json()["period_map"]) == (8, None)
    with pytest.raises(lp.LifeError, match="period map is limited"):
        assert measures.period_map


def test_the_period_map_is_drawn_in_a_colour_for_each_period():
    from PIL import Image

    measures = lp.measure(lp.named("blinker") | lp.named("pulsar").translate(6, 0))
    measures = pickle.loads(pickle.dumps(measures))
    pixels = np.array(Image.open(io.BytesIO(measures._repr_png_())).convert("RGB"))
    scale = len(pixels) // (len(measures.period_map) + 2)
    middles = pixels[scale // 2 :: scale, scale // 2 :: scale][1:-1, 1:-1].reshape(-1, 3)
    pairs = set(zip(measures.period_map.ravel(), map(tuple, middles), strict=True))
    assert len(pairs) == len({colour for _, colour in pairs}) == 4
    assert lp.measure(lp.named("glider"))._repr_png_() is None


def test_a_large_collection_can_be_cancelled_all_through(monkeypatch):
    """Its neighbourhoods, which are most of the work, are listed a part at a time."""
    corners = 6 * np.argwhere(np.ones((150, 150), bool))
    blinkers = lp.Pattern.from_cells((corners[:, None] + [(0, 0), (1, 0), (2, 0)]).reshape(-1, 2))
    events, on_board = [], measuring._on_board
    monkeypatch.setattr(Context, "poll", lambda *_: events.append(0))
    monkeypatch.setattr(
        measuring, "_on_board", lambda p, rule: events.append(p.size) or on_board(p, rule)
    )
    found = lp.measure(blinkers)
    assert (found.heat, found.min_rule) == (4 * 150**2, lp.measure(lp.named("blinker")).min_rule)
    unpolled = [sum(run) for _, run in itertools.groupby(events, bool)]
    assert 0 < 4 * max(unpolled) < sum(unpolled)


def test_where_the_background_flashes_an_odd_generation_is_no_repeat():
    """This is Day & Night with every other generation inverted, so a block turns into a hole."""
    block = lp.parse("2o$2o!", "B01245/S0125")
    assert (cell_set(block[1]), block[1].background) == (cell_set(block), 1)
    for phase in block, block[1]:
        found = lp.measure(phase)
        assert (found.period, found.mod) == (2, 2)


@pytest.mark.parametrize("corner", [(0, 0), (1, 0), (0, -1), (-3, 5), (6, 7)])
def test_on_a_triangular_grid_the_measures_keep_each_cell_the_same_way_up(corner):
    """It turns into its mirror image. Moved by an odd distance, it must also be upside down."""
    flip = -1 if sum(corner) % 2 == 1 else 1
    cells = np.array([(0, 1), (1, 0), (1, 1), (2, 0)]) * (1, flip) + corner
    pattern = lp.Pattern.from_cells(cells, "R1,C0,S3-4,B4,NL")
    first, second = cell_set(pattern), cell_set(pattern[1])
    found = lp.measure(pattern)
    assert (found.period, found.mod) == (2, 1)
    assert (cell_set(found.rotor), cell_set(found.stator)) == (first ^ second, first & second)


def test_an_array_is_measured_and_identified_as_its_pattern():
    for blinker in np.ones((1, 3), bool), [[1, 1, 1]], np.ones((1, 3), np.float16):
        assert lp.measure(blinker).rotor == lp.measure(lp.parse("3o!")).rotor
        assert lp.identify(blinker).name == "blinker"


@pytest.mark.parametrize("function", [lp.identify, lp.measure])
@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.zeros((2, 2), "V2"), "whole numbers"),
        (np.ones(3), "2-D"),
        ([[0, 2]], "is 2"),
        ([[1], [1, 1]], "same length"),
    ],
)
def test_an_array_that_is_no_pattern_is_refused(function, array, cause):
    with pytest.raises(lp.LifeError, match=cause):
        function(array)
