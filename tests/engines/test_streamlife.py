import random
from itertools import pairwise

import numpy as np
import pytest
from support import golly_file, job_for, needs_golly, random_grid

import lifeplane as lp
from lifeplane.backends.hashlife import engine as hashlife
from lifeplane.backends.hashlife import step_stack
from lifeplane.backends.hashlife.engine import HashLifeEngine
from lifeplane.backends.hashlife.nodes import BRANCH, EMPTY, UNKNOWN
from lifeplane.backends.hashlife.store import NodeStore
from lifeplane.backends.streamlife import lanes, windows
from lifeplane.backends.streamlife.engine import StreamLifeEngine
from lifeplane.backends.windows import Recipe
from lifeplane.jit import I64, Span, kernel
from lifeplane.pattern import value_of
from lifeplane.runtime.context import Context
from lifeplane.storage import same_cells

GLIDER = [(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)]  # Flies to (1, 1).
LWSS = [(0, 0), (3, 0), (4, 1), (0, 2), (4, 2), (1, 3), (2, 3), (3, 3), (4, 3)]  # To (2, 0).
# A ship, the direction of its lane, and the direction across it.
KINDS = [(GLIDER, (1, 1), (1, 0)), (LWSS, (1, 0), (0, 1))]
TURNS = [(1, 0, 0, 1), (0, -1, 1, 0), (0, 1, 1, 0), (-1, 0, 0, 1)]


def tape(rng, lane, sign, count, kind=0, start=0, gaps=(20, 90)):
    """Ships in any phase at random intervals, flying forward (1) or backward (-1) on a lane."""
    ship, (dx, dy), (across_x, across_y) = KINDS[kind]
    phases, cells, place = [set(ship)], [], start
    for _ in range(3):
        phases.append(lp.textbook.live_cells(phases[-1]))
    for _ in range(count):
        place += rng.randrange(*gaps)
        left, top = place * dx + lane * across_x, place * dy + lane * across_y
        cells += [(left + sign * x, top + sign * y) for x, y in rng.choice(phases)]
    return cells


def turned(cells, turn, rule="B3/S23"):
    a, b, c, d = turn
    return lp.Pattern.from_cells({(a * x + b * y, c * x + d * y) for x, y in cells}, rule)


def field(rng, rule="B3/S23"):
    """Streams that pass at any distance or collide, and sometimes a stray ship or a block."""
    kind, lane, cells = rng.randrange(2), 0, []
    for index in range(rng.randint(2, 5)):
        lane += rng.choice([rng.randint(8, 16), rng.randint(30, 200)])
        cells += tape(rng, lane, (-1) ** index, rng.randint(1, 12), kind, rng.randrange(1500))
    if rng.random() < 0.4:
        cells += [(1200 - x, y) for x, y in tape(rng, 0, 1, 3, 0, rng.randrange(400))]
    if rng.random() < 0.3:
        x, y = (rng.randrange(2000) * each for each in KINDS[kind][1])
        cells += [(x + lane + i, y + j) for i in (0, 1) for j in (0, 1)]
    return turned(cells, rng.choice(TURNS), rule)


def work_of(kind, pattern, generations):
    engine = kind(pattern.rule, Context(1))
    engine.load(job_for(engine, value_of(pattern).cells))
    while not engine.run(generations):
        pass
    return engine.context.work, engine.cells()


def passing_tapes(kind=0, turn=TURNS[0], count=150, places=(0, 40, 80, 120)):
    rng = random.Random(1)
    tapes = [tape(rng, lane, (-1) ** index, count, kind) for index, lane in enumerate(places)]
    return turned([cell for each in tapes for cell in each], turn)


@pytest.mark.parametrize("seed", range(30))
def test_random_fields_of_ships(seed):
    rng = random.Random(seed)
    expected = field(rng, rng.choice(["B3/S23", "B3/S23", "B38/S238"]))
    simulation = lp.Simulation(expected, "streamlife")
    for step in (rng.randint(1, 40), 1024, rng.randint(1000, 4000)):
        simulation.step(step)
        expected = expected.advance(step, "hashlife")
        assert simulation.pattern == expected


@pytest.mark.parametrize("kind", range(2))
@pytest.mark.parametrize("turn", TURNS[:2])
def test_two_ships_on_every_lane_near_a_collision(kind, turn):
    rng, missed = random.Random(2), set()
    for lane in range(-13, 17):
        cells = []
        for meeting in range(4):  # Far apart, with any phases and places.
            far = 20_000 * meeting + rng.randrange(512)
            cells += tape(rng, far, 1, 1, kind) + tape(rng, far + lane, -1, 1, kind, 700)
        start = turned(cells, turn)
        expected = start.advance(2048, "tiles")
        assert start.advance(2048, "streamlife") == expected, lane
        missed.add(expected.population == start.population)
    assert missed == {True, False}


@kernel
def _summarise(stepper: int, rows: Span[I64], summary: Span[I64]) -> None:
    lanes.summarise_rows(stepper, rows, summary)


def inside(cells, margin):
    return {(x, y) for x, y in cells if margin <= min(x, y) and max(x, y) < 64 - margin}


@pytest.mark.parametrize("kind", range(2))
@pytest.mark.parametrize("turn", TURNS)
def test_a_streams_lanes_are_all_that_it_touches_in_a_period(kind, turn):
    """A ship in each phase, with sparks at an edge, where a node need not be a stream."""
    stepper = windows.advance_rows(Recipe(1, lp.named("glider").rule.transition.in_turn())).address
    rng, ship, streams = random.Random(kind), turned(KINDS[kind][0], turn).translate(30, 30), 0
    dx, dy = np.subtract(ship[4].bounding_box[:2], ship.bounding_box[:2])
    # A lane is a line along the ship's course, and each axis has its own stretch of the numbers.
    axis = 2 if dy == 0 else 3 if dx == 0 else 0 if dx == dy else 1
    for trial in range(60):
        along, order = rng.randrange(5, 55), rng.choice([1, -1])
        sparks = {(rng.randrange(3), along + rng.randrange(4))[::order] for _ in range(trial // 8)}
        phases = [sparks | set(map(tuple, ship[trial % 4].cells().tolist()))]
        for _ in range(4):
            phases.append(lp.textbook.live_cells(phases[-1]))
        rows, summary = np.zeros(64, np.int64), np.zeros(lanes.SUMMARY_WORDS, np.int64)
        for x, y in phases[0]:
            rows[y] |= 1 << x
        _summarise(stepper, rows, summary)
        if inside(phases[4], 4) != inside({(x + dx, y + dy) for x, y in phases[0]}, 4):
            assert not summary.any()
            continue
        cells = set().union(*(inside(phases[age], age) for age in range(4)))
        touched = sorted({(x - y, x + y, y, x)[axis] for x, y in cells})
        # Lanes up to nine apart are joined, since no stream could pass between them.
        gaps = [lane for a, b in pairwise(touched) if b - a > 9 for lane in (a, b)]
        listed = summary[1 : 1 + 2 * (summary[0] >> 8)] - (axis << 58)
        assert listed.tolist() == [touched[0], *gaps, touched[-1]]
        streams += 1
    assert streams > 30


def test_more_lanes_than_a_summary_can_list():
    rng, cells = random.Random(3), []
    for index in range(14):
        cells += tape(rng, 30 * index + index % 3, 1, 2)
    for lane in range(0, 420, 23):
        start = turned(cells + tape(rng, lane, -1, 1, start=600), TURNS[0])
        assert start.advance(1536, "streamlife") == start.advance(1536, "tiles"), lane


@pytest.mark.parametrize("rule", ["B3/S23", "B36/S23", "B3/S234c"])
def test_a_soup(rule):
    start = lp.Pattern.from_array(random_grid(1, 200, 200), rule)
    assert start.advance(1111, "streamlife") == start.advance(1111, "dense")


@pytest.mark.parametrize("seed", range(5))
def test_a_table_that_is_collected_constantly(seed, monkeypatch):
    collections, collect = [], NodeStore.collect
    monkeypatch.setattr(NodeStore, "collect", lambda *a: collections.append(1) or collect(*a))
    rng = random.Random(seed)
    start, step = field(rng) | passing_tapes(count=4), rng.randint(2000, 3000)
    ours = start.advance(step, "streamlife", memory="100kB")
    assert len(collections) > 4
    assert ours == start.advance(step, "tiles")


def test_a_streams_remembered_result_may_lie_in_both_layers():
    """Each is divided into its north and its south, as sorting its ships is free to do."""
    start = passing_tapes(count=30)
    engine = StreamLifeEngine(start.rule, Context(1))
    store, job = engine._store, job_for(engine, value_of(start).cells)
    for _ in range(2):
        engine.load(job)
        while not engine.run(2048):
            pass
        assert same_cells(engine.cells(), value_of(start.advance(2048, "tiles")).cells)
        numbers = store.arrays.table[store.arrays.table != 0] & store.arrays.number_mask
        first, second, summary = store.nodes["memo"][numbers].T
        is_moved = (summary > lanes.NO_STREAM) & (np.minimum(first, second) == EMPTY)
        is_moved &= store.nodes["kind"][first | second] == BRANCH
        assert is_moved.sum() > 100
        children = store.children[(first | second)[is_moved]]
        store.nodes["memo"][numbers[~is_moved], 0] = UNKNOWN  # So that the streams are wanted.
        for layer, half in enumerate(np.array([[1, 1, 0, 0], [0, 0, 1, 1]], np.uint32)):
            store.nodes["memo"][numbers[is_moved], layer] = store.intern(children * half)


def test_tags_are_recycled(monkeypatch):
    monkeypatch.setattr(step_stack, "MAX_TAG", 2)
    start = lp.named("pentadecathlon")
    simulation = lp.Simulation(start, "streamlife")
    for step in range(40):
        simulation.step(step)
        assert simulation.pattern == start.advance(simulation.generation, "tiles")


def test_threads_change_nothing(monkeypatch):
    teams, run_parallel = [], step_stack.run_parallel
    monkeypatch.setattr(hashlife.SliceSizer, "start", lambda _: 4000)
    monkeypatch.setattr(step_stack, "run_parallel", lambda *a: teams.append(1) or run_parallel(*a))
    start = passing_tapes(count=600) | lp.Pattern.from_array(random_grid(2, 300, 300))
    assert start.advance(1500, "streamlife", 4) == start.advance(1500, "tiles")
    assert teams


@pytest.mark.parametrize("power", [6, 20])
def test_ships_go_any_distance(power):
    forward, backward = (tape(random.Random(4), lane, sign, 5) for lane, sign in ((0, 1), (50, -1)))
    far = 10**power
    expected = turned(forward, TURNS[0]).translate(far, far)
    expected |= turned(backward, TURNS[0]).translate(-far, -far)
    assert turned(forward + backward, TURNS[0]).advance(4 * far, "streamlife") == expected


@pytest.mark.parametrize(("kind", "turn"), [(0, 0), (0, 1), (1, 0), (1, 1)])
def test_tapes_on_any_axis_take_far_less_work_and_are_chosen(kind, turn):
    start = passing_tapes(kind, TURNS[turn])
    work, cells = work_of(StreamLifeEngine, start, 2**13)
    plain_work, expected = work_of(HashLifeEngine, start, 2**13)
    assert same_cells(cells, expected)
    assert 2 * work < plain_work
    assert StreamLifeEngine.speedup(job_for(start, value_of(start).cells, 0, 2**13)) > 1


def test_a_long_tape_is_chosen_once_a_little_of_it_has_turned_back():
    rng = random.Random(6)
    start = turned(tape(rng, 0, 1, 12_000) + tape(rng, 40, -1, 100), TURNS[0])
    assert StreamLifeEngine.speedup(job_for(start, value_of(start).cells, 0, 2**20)) > 1


def test_a_tape_that_never_turns_back_soon_gets_one_long_step(monkeypatch):
    start, steps, begin = (
        turned(tape(random.Random(5), 0, 1, 1200), TURNS[0]),
        [],
        HashLifeEngine._begin,
    )
    monkeypatch.setattr(HashLifeEngine, "_begin", lambda self, n: steps.append(n) or begin(self, n))
    assert start[4 * 10**100] == start.translate(*(10**100 * d for d in KINDS[0][1]))
    assert 2 < len(steps) < 12


def test_auto_picks_it_for_passing_tapes_only():
    simulation = lp.Simulation(passing_tapes())
    simulation.step(2**20)
    assert simulation.engine == "streamlife"
    rng = random.Random(5)
    regular = tape(rng, 0, 1, 1) + tape(rng, 40, -1, 1)
    others = [
        passing_tapes(count=600, places=(0, 3000)),
        lp.named("gosper glider gun")[10**5],
        turned(tape(rng, 0, 1, 600) + tape(rng, 40, 1, 600), TURNS[0]),
        turned([(x + 32 * n, y + 32 * n) for x, y in regular for n in range(600)], TURNS[0]),
        lp.Pattern.from_array(np.array(random_grid(1, 600, 600)))[3000],
    ]
    for other in others:
        assert StreamLifeEngine.speedup(job_for(other, value_of(other).cells, 0, 2**20)) <= 1
    tapes = passing_tapes()
    assert StreamLifeEngine.speedup(job_for(tapes, value_of(tapes).cells, 0, 1000)) < 1


@needs_golly
def test_a_machine_with_a_known_population():
    machine = lp.load(golly_file("Turing-Machine-3-state.rle"))
    assert machine.advance(2**24, "streamlife").population == 36_550


@pytest.mark.parametrize("rule", ["B2/S", "B3/S2", "B013568/S01", "23/3/3", "WireWorld", "B2/S34H"])
def test_a_rule_without_the_glider_is_refused(rule):
    with pytest.raises(lp.LifeError, match=r"streamlife engine can't run.*glider works"):
        lp.parse("3o!", rule).advance(4, "streamlife")


def test_progress_only_rises_and_can_cancel(monkeypatch):
    monkeypatch.setattr(hashlife.SliceSizer, "start", lambda _: 200)
    start = passing_tapes(count=40) | lp.named("acorn")
    engine, shares = StreamLifeEngine(start.rule, Context(1)), []
    engine.load(job_for(engine, value_of(start).cells))
    for slices in range(1, 5):  # Steps that are given up leave nothing behind.
        assert not any(engine.run(5000 + slices) for _ in range(slices))
    while not engine.run(3000):
        shares.append(engine.unfinished)
    assert shares == sorted(shares)
    assert shares[0] < 0.7 < 0.9 < shares[-1] <= 1
    assert same_cells(engine.cells(), value_of(start.advance(3000, "tiles")).cells)
