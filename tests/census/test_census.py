import contextlib
import itertools
import json
import os
import pickle
import sys
import threading
import time
from collections import Counter
from concurrent.futures import CancelledError
from pathlib import Path

import numpy as np
import pytest
from support import bgolly, cell_set, identified_on_the_engines, needs_golly, python

import lifeplane as lp
from lifeplane.errors import ResourceError
from lifeplane.rules import parse_rule
from lifeplane.run import Runner
from lifeplane.runtime.context import Context
from lifeplane.soup_search import counting
from lifeplane.soup_search.soups import checked_search, make_soups
from lifeplane.soup_search.workers import ThreadWorkers

REFERENCE = json.loads(Path(__file__).with_name("reference.json").read_text())
BLOCK, BOAT, GLIDER = "xs4_33", "xs5_253", "xq4_153"


def ash_by_identify(soups, seed, rule="B3/S23"):
    return [identified_on_the_engines(lp.census_soup(number, seed, rule)).ash for number in soups]


def count_soups(numbers, seed, rule="B3/S23"):
    return counting.count_soups(checked_search(seed, rule, "C1"), numbers, Context(threads=1))


def test_the_counts_are_those_of_apgsearch_for_all_that_it_counts_rightly():
    """It takes some boats for gliders, and stops soup 23535 before a glider destroys a block."""
    result = lp.census(REFERENCE["soups"], REFERENCE["seed"])
    ours, theirs = Counter(result.counts), Counter(REFERENCE["counts"])
    for counts in (ours, theirs):
        counts[BOAT] += counts.pop(GLIDER)
    assert (theirs - ours, ours - theirs) == ({BLOCK: 1, BOAT: 1}, {})
    assert result.unsettled == 0


def gliders_in(cells):
    """How many of the cells' 5×5 squares hold a glider and nothing else."""
    keys, count, glider = np.sort(cells @ (1 << 32, 1)), 0, {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
    for _ in range(4):
        glider = lp.textbook.live_cells(glider)
        for signs in itertools.product((1, -1), repeat=2):
            shape = np.array(list(glider)) * signs
            alive = ((shape - shape.min(axis=0)) @ (1 << 32, 1)).tolist()
            corners = keys - alive[0]
            for x, y in itertools.product(range(-1, 4), repeat=2):
                wanted = corners + (x << 32) + y
                present = keys[np.searchsorted(keys, wanted) % len(keys)] == wanted
                corners = corners[present == ((x << 32) + y in alive)]
            count += len(corners)
    return count


@needs_golly
def test_the_gliders_are_those_that_golly_leaves(tmp_path):
    numbers, seed = range(1400, 3400), REFERENCE["seed"]  # apgsearch counts one too many in 3387.
    soups = make_soups(seed, "C1", numbers)
    # To save time, soups of like lifespan run together, and only a little longer than that.
    lifespans = np.array([x.lifespan for x in lp.identify_many(map(lp.Pattern.from_array, soups))])
    gliders = 0
    for group in np.array_split(np.argsort(lifespans), 20):
        generations = int(lifespans[group].max()) + 100
        number, y, x = np.nonzero(soups[group])
        row = np.column_stack((x + number * 2 * generations, y))  # Too far apart to meet.
        lp.Pattern.from_cells(row).save(tmp_path / "soups.rle")
        at_once = ["-i", str(generations)]
        bgolly(tmp_path / "soups.rle", generations, output=tmp_path / "ash.rle", extra=at_once)
        gliders += gliders_in(lp.load(tmp_path / "ash.rle").cells())
    assert count_soups(numbers, seed).counts[GLIDER] == gliders


def test_the_gliders_are_those_that_lifelibs_hashlife_leaves():
    """lifelib 2.5.6 ran each `hashsoup` for 2^20 generations, and left 39,480 cells that were more
    than 20,000 from both axes. Only gliders get there."""
    assert lp.census(4000, "lifeplane").counts[GLIDER] == 39_480 // 5


def test_a_soup_in_which_apgsearch_takes_a_boat_for_a_glider():
    cells = cell_set(lp.census_soup(3387, "lifeplane"))
    for _ in range(400):
        cells = lp.textbook.live_cells(cells)
    assert lp.textbook.live_cells(cells) == cells  # Nothing moves, so there is no glider.
    counts = count_soups(range(3387, 3388), "lifeplane").counts
    assert counts[BOAT] == 1
    assert GLIDER not in counts


def test_counts_and_samples_come_from_the_numbered_soups():
    ashes = ash_by_identify(range(25), "abc")
    result = lp.census(25, "abc")
    assert result.counts == sum(map(Counter, ashes), Counter())
    assert list(result.counts.values()) == sorted(result.counts.values(), reverse=True)
    for apgcode, number in result.samples.items():
        assert number == next(index for index, ash in enumerate(ashes) if apgcode in ash)
        assert result.sample(apgcode) == lp.census_soup(number, "abc")


def test_the_number_of_workers_changes_nothing():
    one, five = (lp.census(3000, "abc", "HighLife", workers=workers) for workers in (1, 5))
    assert one == five
    assert one.longest_lived == five.longest_lived
    assert one.unsettled > 0


def test_one_worker_means_one_thread_for_all_that_a_soup_needs(monkeypatch, life_as_a_table):
    allowed, start = [], Runner.__init__

    def record(runner, cells, rule, generation, context, *rest):
        allowed.append(context.threads)
        start(runner, cells, rule, generation, context, *rest)

    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setattr(Runner, "__init__", record)
    for job in (
        lambda: str(lp.census(25, "a", "HighLife", workers=1)),  # Soup 24 outgrows the arena.
        lambda: lp.census(1, "a", life_as_a_table, workers=1),
        lambda: lp.identify_many([lp.named("gosper glider gun")], workers=1),
    ):
        allowed.clear()
        job()
        assert set(allowed) == {1}


def test_with_no_seed_a_new_one_is_chosen_and_reported():
    first, second = lp.census(20), lp.census(20)
    assert first.seed != second.seed
    assert lp.census(20, first.seed) == first


@pytest.mark.parametrize("rule", ["B2/S", "B1/S1", "B3/S12345", "B3/S012345678"])
def test_soups_that_explode_are_counted_apart(rule):
    result = lp.census(6, "abc", rule)
    assert (result.counts, result.unsettled) == ({}, 6)
    assert result.unsettled_soups == [0, 1, 2, 3, 4, 5]
    assert "6 soups did not settle: 0, 1, 2, 3, 4, 5" in str(result)


def test_a_switch_engine_is_unsettled_and_its_neighbours_are_counted():
    assert lp.identify(lp.census_soup(134135, "x")).kind == "grows"
    tally = count_soups(range(134134, 134137), "x")
    assert (tally.soups, tally.unsettled, tally.unsettled_soups) == (3, 1, [134135])
    assert tally.counts == sum(map(Counter, ash_by_identify([134134, 134136], "x")), Counter())


def test_a_soup_that_outgrows_the_arena_and_then_settles_is_counted():
    rule = "B3678/S34678"
    [ash] = ash_by_identify([3148], "x", rule)
    assert any(apgcode.startswith("xq") for apgcode in ash)
    assert count_soups(range(3148, 3149), "x", rule).counts == ash


def test_ash_that_cannot_be_separated_spoils_only_its_own_soups(monkeypatch):
    separate = counting.part_of
    monkeypatch.setattr(
        counting,
        "part_of",
        lambda *shape: None if BOAT in separate(*shape).apgcodes else separate(*shape),
    )
    ashes = ash_by_identify(range(12), "abc")
    result = lp.census(12, "abc")
    assert result.unsettled_soups == [number for number in range(12) if BOAT in ashes[number]] != []
    assert result.counts == sum((Counter(ash) for ash in ashes if BOAT not in ash), Counter())


@pytest.fixture
def life_as_a_table(tmp_path):
    lines = ["@RULE Slow", "@TABLE", "n_states:2", "neighborhood:Moore", "symmetries:permute"]
    lines += ["0,1,1,1,0,0,0,0,0,1"]
    lines += [",".join("1" + "1" * n + "0" * (8 - n) + "0") for n in (0, 1, 4, 5, 6, 7, 8)]
    (tmp_path / "Slow.rule").write_text("\n".join(lines))
    return str(tmp_path / "Slow.rule")


def test_a_rule_that_the_arena_cannot_run_counts_as_the_same_rule_in_it(life_as_a_table):
    assert counting.arena_for(parse_rule(life_as_a_table)) is None
    slow, quick = lp.census(4, "abc", life_as_a_table), lp.census(4, "abc")
    assert (slow.counts, slow.samples) == (quick.counts, quick.samples)
    assert slow.longest_lived == quick.longest_lived


@pytest.mark.parametrize(("soups", "rule"), [(1000, "B3/S23"), (60, "B3/S13"), (3, "B3/S23")])
def test_the_longest_lived_soups_are_the_ten_longest_and_the_earlier_wins_a_tie(soups, rule):
    patterns = [lp.census_soup(number, "abc", rule) for number in range(soups)]
    lifespans = [identity.lifespan for identity in lp.identify_many(patterns)]
    expected = sorted(enumerate(lifespans), key=lambda soup: -soup[1])[:10]
    assert lp.census(soups, "abc", rule).longest_lived == expected
    search, over = checked_search("abc", rule, "C1"), expected[-1][1] - 1
    assert counting.count_soups(search, range(soups), Context(), over).longest_lived == expected


def test_life_with_the_states_swapped_leaves_the_same_ash():
    assert lp.census(200, "abc", "B0123478/S01234678").counts == lp.census(200, "abc").counts


def test_progress_rises_to_one():
    fractions = []
    lp.census(2000, "abc", progress=fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[0] < fractions[-1] == 1


def test_giving_up_stops_the_workers():
    def give_up(fraction):
        if fraction:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lp.census(10**18, "abc", "B34/S34", progress=give_up)
    deadline = time.monotonic() + 60
    while any(thread.name.startswith("lifeplane-census") for thread in threading.enumerate()):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_task_that_is_running_stops_when_the_workers_are_closed():
    started, stopped, deadline = threading.Event(), threading.Event(), time.monotonic() + 30

    def task(context):
        started.set()
        with contextlib.suppress(CancelledError):
            while time.monotonic() < deadline:
                context.poll()
                time.sleep(0.001)
            return
        stopped.set()

    with contextlib.closing(ThreadWorkers(1)) as pool:
        pool.submit(task)
        started.wait()
    assert stopped.wait(30)


def test_a_census_goes_on_in_a_thread_that_outlives_the_main_one():
    done = python("""
import threading, lifeplane as lp
def count():
    threading.main_thread().join()
    print(lp.census(300, "abc").soups, lp.identify_many([lp.named("diehard")])[0].lifespan)
threading.Thread(target=count).start()
""")
    assert (done.stdout, done.stderr) == ("300 130\n", "")


def test_a_lack_of_memory_is_a_clear_error(monkeypatch):
    def fail(*_, **__):
        raise MemoryError

    monkeypatch.setattr(counting.SoupArena, "run", fail)
    for job in (lambda: lp.census(1), lambda: lp.identify_many([lp.named("acorn")])):
        with pytest.raises(ResourceError, match="out of memory"):
            job()


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
@pytest.mark.parametrize("megabytes", [1, 10, 70, 120])
def test_a_census_near_the_end_of_the_address_space_finishes_or_says_why_not(megabytes):
    done = python(f"""
import psutil, resource, lifeplane as lp
lp.census(1, "abc")
room = psutil.Process().memory_info().vms + {megabytes} * 10**6
resource.setrlimit(resource.RLIMIT_AS, (room, room))
try:
    print(lp.census(300, "abc", workers=2).soups)
except lp.LifeError as error:
    print(error)
""")
    assert done.stdout.startswith(("300\n", "out of memory", "the system can't start")), done.stderr


def test_a_result_stored_before_lifespans_were_kept_says_so():
    old = pickle.loads((Path(__file__).parents[1] / "released/7c26183/census.pickle").read_bytes())
    for result in (old, pickle.loads(pickle.dumps(old))):
        assert (result.longest_lived, result.lifespans_from) == ([], 200)


def test_no_soups_leave_nothing():
    result = lp.census(0, "abc")
    assert (result.soups, result.counts) == (0, {})
    assert str(result) == "0 objects of 0 kinds from 0 soups (B3/S23, C1, seed 'abc')"


def test_a_result_pickles_and_names_its_objects():
    result = pickle.loads(pickle.dumps(lp.census(50, "abc")))
    assert result.names[BLOCK] == "block"
    assert result.longest_lived == lp.census(50, "abc").longest_lived != []
    with pytest.raises(lp.LifeError, match="no soup of this census left 'xq7_1'"):
        result.sample("xq7_1")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"soups": -1}, "0 or more"),
        ({"soups": 1e3}, "whole number"),
        ({"soups": 10**19}, r"limited to 10\^18"),
        ({"seed": 1.5}, "text or a whole number"),
        ({"seed": "\ud800"}, "not valid Unicode"),
        ({"seed": "x" * 2000}, "limited to 1,000"),
        ({"seed": 10**5000}, "limited to 1,000"),
        ({"rule": "345/2/4"}, "has 4 states"),
        ({"rule": "B3/S23:T64,64"}, "infinite plane"),
        ({"rule": "R1,C0,M0,S2..3,B4..4,NL"}, "has triangles"),
        ({"symmetry": "C3"}, "choose from C1, "),
        ({"workers": 0}, "workers must be 1 or more"),
        ({"workers": 2, "client": object()}, "not both"),
        ({"state": 3}, "a path is"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message) as caught:
        lp.census(**{"soups": 1, **arguments})
    assert isinstance(caught.value, lp.LifeError)


def test_progress_must_be_a_function():
    with pytest.raises(lp.LifeError, match="progress must be a function"):
        lp.census(1, progress=True)
