import pickle
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import psutil
import pytest
from support import GOLLY, bgolly, golly_file, job_for, needs_golly, random_grid

import lifeplane as lp
from lifeplane.backends.hashlife import collection, step_stack, store
from lifeplane.backends.hashlife import engine as hashlife
from lifeplane.backends.hashlife.store import NodeStore
from lifeplane.pattern import value_of
from lifeplane.run.runner import Runner
from lifeplane.runtime.context import Context
from lifeplane.storage import same_cells


@pytest.fixture
def collections(monkeypatch):
    started, collect = [], NodeStore.collect
    monkeypatch.setattr(NodeStore, "collect", lambda *given: started.append(1) or collect(*given))
    return started


@needs_golly
@pytest.mark.parametrize(
    ("name", "generation", "population", "memory"),
    [
        ("breeder.lif", 10**9, 1_302_084_180_212_404, None),
        ("Turing-Machine-3-state.rle", 2**24, 36_550, None),
        ("metapixel-galaxy.mc.gz", 2**20, 6_835_194, None),
        ("twinprimes.rle", 2**20, 3_898_612, None),
        ("twinprimes.rle", 2**20, 3_898_612, "64MB"),
    ],
)
def test_known_populations(name, generation, population, memory):
    assert lp.load(golly_file(name)).advance(generation, memory=memory).population == population


@pytest.mark.parametrize("power", [30, 300])
def test_a_glider_goes_any_distance(power):
    glider = lp.named("glider")
    far = glider[4 * 10**power]
    assert far.bounding_box == (10**power, 10**power, 3, 3)
    assert far.generation == 4 * 10**power
    assert pickle.loads(pickle.dumps(far)) == glider.translate(10**power, 10**power)


@pytest.mark.parametrize("seed", range(12))
def test_a_tiny_table_changes_nothing(seed, collections):
    rng = random.Random(seed)
    rule = rng.choice(["B3/S23", "B36/S23", "B38/S23"])
    expected = lp.Pattern.from_array(random_grid(seed, 100, 100), rule)
    simulation = lp.Simulation(expected, "hashlife", memory=rng.choice(["50kB", "64kB"]))
    for step in (rng.randint(500, 1500), 1, 256, rng.randint(1, 300)):
        simulation.step(step)
        expected = expected.advance(step, "tiles")
        assert simulation.pattern == expected
    assert len(collections) > 4


@pytest.mark.parametrize("rule", ["B3/S23", "B013568/S01", "345/2/4"])
def test_collections_in_the_middle_of_wide_batches(rule, collections):
    start = lp.Pattern.from_array(random_grid(4, 400, 400), rule)
    assert start.advance(601, "hashlife", memory="1MB") == start.advance(601, "dense")
    assert collections


@needs_golly
@pytest.mark.parametrize("memory", ["150kB", "1MB"])
def test_a_rule_table_stays_within_the_limit(memory, collections, tmp_path, monkeypatch):
    monkeypatch.setenv("LIFEPLANE_RULES", str(GOLLY / "Rules"))
    path = golly_file("Evoloop.rle")
    bgolly(path, 1503, "RuleLoader", tmp_path / "golly.rle", ["-i", "1503"])
    ours = lp.load(path).advance(1503, "hashlife", memory=memory)
    assert ours.to_array().tolist() == lp.load(tmp_path / "golly.rle").to_array().tolist()
    assert collections


def test_progress_inside_a_step_only_rises(monkeypatch):
    monkeypatch.setattr(hashlife.SliceSizer, "start", lambda _: 50)
    start = lp.Pattern.from_array(random_grid(5, 600, 600))
    engine = hashlife.HashLifeEngine(start.rule, Context(1))
    engine.load(job_for(engine, value_of(start).cells))
    shares = []
    while not engine.run(1000):
        shares.append(engine.unfinished)
    assert shares == sorted(shares)
    assert 0 <= shares[0] < 0.3
    assert 0.9 < shares[-1] <= 1


def test_patterns_outlive_collections_and_threads(collections):
    start = lp.named("acorn")
    simulation, seen = lp.Simulation(start, "hashlife", memory="100kB"), []
    for _ in range(8):
        simulation.step(700)
        seen.append(simulation.pattern)
    assert collections
    with ThreadPoolExecutor(4) as pool:
        ends = list(pool.map(lambda p: p.advance(5600 - p.generation, "hashlife"), seen))
    assert ends == [start.advance(5600, "tiles")] * 8


def test_a_job_that_cannot_fit_stops():
    with pytest.raises(lp.LifeError, match=r"out of memory.*limit is 0.1 MB"):
        lp.Pattern.from_array(random_grid(1, 2000, 2000)).advance(9, "hashlife", memory="100kB")
    simulation = lp.Simulation(lp.parse("2o$obo$bo$3o!", "B2/S"), "hashlife", memory="100kB")
    with pytest.raises(lp.LifeError, match="out of memory"):
        simulation.step(10**9)
    assert (simulation.generation, simulation.population) == (0, 8)


def test_a_step_that_only_thrashes_stops(monkeypatch):
    monkeypatch.setattr(hashlife, "_COLLECTIONS_A_CHECK", 20)
    with pytest.raises(lp.LifeError, match="no room to remember"):
        lp.named("gosper glider gun").advance(10**100, "hashlife", memory="100kB")


def test_progress_can_cancel_one_huge_step_and_the_work_goes_on():
    class Enough(Exception):
        pass

    def stop(fraction):
        assert 0 <= fraction < 1
        raise Enough

    start = lp.Pattern.from_array(random_grid(2, 1200, 1200))
    simulation = lp.Simulation(start, "hashlife")
    with pytest.raises(Enough):
        simulation.step(10**12, progress=stop)
    assert simulation.pattern == start
    simulation.step(100)
    assert simulation.pattern == start.advance(100, "tiles")


def test_tags_are_recycled(monkeypatch):
    """The same nodes come back, to be asked for other generations under the same tags."""
    monkeypatch.setattr(step_stack, "MAX_TAG", 3)
    start = lp.named("pentadecathlon")
    simulation = lp.Simulation(start, "hashlife")
    for step in range(60):
        simulation.step(step)
        assert simulation.pattern == start.advance(simulation.generation, "tiles")


def test_more_sizes_of_step_than_a_tag_can_tell_apart():
    start = lp.named("pentadecathlon")
    phases, simulation = [start[n] for n in range(15)], lp.Simulation(start, "hashlife")
    for step in range(300):
        simulation.step(step)
        assert simulation.pattern == phases[simulation.generation % 15]


def test_ctrl_c_while_a_collection_is_being_finished(monkeypatch):
    monkeypatch.setattr(store, "_PIECE", 100)
    start = lp.Pattern.from_array(random_grid(3, 100, 100))
    engine = hashlife.HashLifeEngine(start.rule, Context(1, "64kB"))
    engine.load(job_for(engine, value_of(start).cells))
    while engine._pending_gc is None:  # So small a store never grows.
        assert engine.run(5000) == 0
    sweep = collection.sweep

    def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        return sweep(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(collection, "sweep", interrupted)
        for _ in range(3):
            with pytest.raises(KeyboardInterrupt):
                engine.cells()
    while not engine.run(5000):
        pass
    assert same_cells(engine.cells(), value_of(start.advance(5000, "tiles")).cells)


def started(pattern, threads=1, memory=None):
    engine = hashlife.HashLifeEngine(pattern.rule, Context(threads, memory))
    engine.load(job_for(engine, value_of(pattern).cells, pattern.generation))
    return engine


def work_of(engine, generations):
    before = engine.context.work
    while not engine.run(generations):
        pass
    return engine.context.work - before


FLASHING = "B013568/S01"


def test_a_flashing_rule_keeps_its_results_over_odd_steps():
    start = lp.Pattern.from_array(random_grid(6, 200, 200), FLASHING)
    engine = started(start)
    first = [work_of(engine, step) for step in (101, 101, 101)]
    engine.load(job_for(engine, value_of(start).cells))
    again = [work_of(engine, step) for step in (101, 101, 101)]
    assert 100 * max(again) < min(first)
    assert same_cells(engine.cells(), value_of(start.advance(303, "dense")).cells)


@pytest.mark.parametrize("step", [1, 2, 16, 35])
def test_the_same_cells_have_another_future_in_the_other_phase(step):
    start = lp.Pattern.from_array(random_grid(7, 90, 90), FLASHING)
    cells, engine, ends = value_of(start).cells, started(start), []
    for generation in (0, 1, 0):
        engine.load(job_for(engine, cells, generation))
        work_of(engine, step)
        runner = Runner(cells, start.rule, generation, engine="dense")
        runner.advance(step)
        assert same_cells(engine.cells(), runner.cells())
        ends.append(runner.cells())
    assert not same_cells(ends[0], ends[1])


def test_a_step_can_be_given_up_for_another(monkeypatch):
    monkeypatch.setattr(hashlife.SliceSizer, "start", lambda _: 20)
    start = lp.Pattern.from_array(random_grid(8, 300, 300))
    engine = started(start)
    for slices in range(1, 12):
        assert not any(engine.run(500 + slices) for _ in range(slices))
    work_of(engine, 300)
    assert same_cells(engine.cells(), value_of(start.advance(300, "dense")).cells)


@pytest.fixture
def teams(monkeypatch):
    """The sizes of the teams that ran. Short slices let threads join in early."""
    sizes, run_parallel = [], step_stack.run_parallel
    monkeypatch.setattr(hashlife.SliceSizer, "start", lambda _: 4000)
    monkeypatch.setattr(
        step_stack,
        "run_parallel",
        lambda task, n: sizes.append(n) or run_parallel(task, n),
    )
    return sizes


@pytest.mark.parametrize(("threads", "memory"), [(2, None), (3, "24MB"), (32, None)])
@pytest.mark.parametrize("rule", ["B3/S23", FLASHING, "345/2/4"])
def test_any_number_of_threads_gives_the_same_cells(rule, threads, memory, teams):
    start = lp.Pattern.from_array(random_grid(9, 700, 700), rule)
    assert start.advance(401, "hashlife", threads, memory) == start.advance(401, "dense")
    assert min(threads, 4) <= max(teams) <= threads


def test_threads_that_add_the_same_nodes_at_once_keep_them_distinct(teams):
    tile = np.array(random_grid(10, 160, 160))
    start = lp.Pattern.from_array(np.tile(tile, (12, 12)))
    alone, together = started(start), started(start, threads=4)
    assert work_of(alone, 600) == work_of(together, 600)
    assert len(teams) > 3
    tables = [engine._store.arrays.table for engine in (alone, together)]
    assert np.count_nonzero(tables[0]) == np.count_nonzero(tables[1])
    assert same_cells(alone.cells(), together.cells())


def test_a_small_job_starts_no_threads(monkeypatch):
    monkeypatch.setattr(step_stack, "run_parallel", None)
    assert lp.named("gosper glider gun").advance(30 * 10**4, "hashlife", 8).population == 50_036


def test_memory_is_taken_as_it_is_needed():
    lp.named("glider").advance(100, "hashlife")
    before = psutil.Process().memory_info().vms
    simulations = [lp.Simulation(lp.named("glider"), "hashlife") for _ in range(3)]
    for simulation in simulations:
        simulation.step(10**6)
    assert psutil.Process().memory_info().vms - before < 20e6


@pytest.mark.parametrize("platform", ["linux", "elsewhere"])
def test_the_store_grows_with_and_without_moving_pages(platform, monkeypatch):
    if platform != "linux":
        monkeypatch.setattr(store, "sys", SimpleNamespace(platform=platform))
    start = lp.Pattern.from_array(random_grid(11, 500, 500))
    engine = started(start)
    capacity, view = engine._store.capacity, engine._store.nodes  # A view pins the first memory.
    work_of(engine, 1000)
    assert engine._store.capacity > 4 * capacity == 4 * len(view)
    assert same_cells(engine.cells(), value_of(start.advance(1000, "dense")).cells)


def test_a_store_that_the_system_stops_from_growing_is_collected(monkeypatch, collections):
    def up_to_10_mb(memory, size, enlarged=store._enlarged):
        if size > 10**7:
            raise MemoryError
        return enlarged(memory, size)

    monkeypatch.setattr(store, "_enlarged", up_to_10_mb)
    start = lp.Pattern.from_array(random_grid(12, 600, 600))
    assert start.advance(3000, "hashlife", threads=1) == start.advance(3000, "tiles")
    assert collections
