"""Which engine `auto` picks. Its clock is a model, so that nothing here is timed."""

import bisect
import itertools
import logging
from dataclasses import dataclass
from types import SimpleNamespace

import pytest
from support import golly_file, needs_golly, random_grid

import lifeplane as lp
from lifeplane.backends import direct
from lifeplane.backends.dense.engine import DenseEngine
from lifeplane.backends.hashlife.engine import HashLifeEngine
from lifeplane.backends.job import ENDLESS_COUNT, Job
from lifeplane.backends.protocol import Cost
from lifeplane.backends.table.engine import TableEngine
from lifeplane.backends.tiles.engine import TileEngine
from lifeplane.backends.tiles.thread_tuner import ThreadTuner
from lifeplane.pattern import value_of
from lifeplane.rules import LIFE, Rule
from lifeplane.run import Runner, registry, watch
from lifeplane.run.planner import Experience, Measurement, plan
from lifeplane.run.trial import Trial
from lifeplane.runtime.context import Context
from lifeplane.runtime.memory import NoLimit
from lifeplane.runtime.slices import SLICE_SECONDS, SliceSizer
from lifeplane.storage import same_cells

# The planner

BLOCK = value_of(lp.named("block")).cells
TRAIL = lp.Pattern.from_cells([(40 * n, 0) for n in range(100)])


def made_up(name, seconds=0.0, **members):
    """A back end that has nothing but a cost."""
    answers = {"refusal": None, "cost": Cost(seconds), "speedup": 1.0}
    methods = {key: staticmethod(lambda *_, it=it: it) for key, it in answers.items()}
    return type(name, (), {"name": name, "memoises": False} | methods | members)


A, B, C = made_up("a", 1e-4), made_up("b", 2e-4), made_up("c", 3e-4)
MEMOISER = made_up("m", memoises=True)
STEADY = Measurement(1e-4, 1, is_newly_steady=True)


def job_of(generations, compiled=frozenset()):
    return Job(BLOCK, LIFE, 0, None, generations, 1, NoLimit(), compiled=compiled)


def planned(kinds=(A, B, C), generations=10_000, compiled=frozenset(), **seen):
    return plan(job_of(generations, compiled), kinds, Experience(**seen))


def test_the_cheapest_of_any_number_of_engines_steps():
    assert planned().backend is A
    assert planned((C, B, A), running=C).backend is A


def test_a_change_must_repay_its_cost_and_a_margin():
    assert planned(running=B, generations=10).backend is B
    assert planned((made_up("a", 1.9e-4), B), running=B).backend is B


def test_a_job_that_is_over_at_once_asks_no_other_back_end():
    quick = made_up("quick", cost=staticmethod(lambda *_: Cost(1e-3, spared=1.0)))
    assert planned((quick, None), generations=999).backend is quick
    assert planned((quick, A), generations=1001).backend is A


def test_a_regular_pattern_gets_a_trial_sooner_and_longer():
    assert planned((A, MEMOISER)).backend is A
    assert planned((A, MEMOISER), running=A, measured=STEADY).backend is MEMOISER
    regular, chaotic = (
        planned((A, MEMOISER), 10**7, measured=each).trial.budget(10**7) for each in (STEADY, None)
    )
    assert 10 * chaotic < regular < 1e-4 * 10**7


def test_a_small_job_gets_a_trial_only_if_that_compiles_nothing():
    assert planned((A, MEMOISER), 50, measured=STEADY).backend is A
    assert planned((A, MEMOISER), 50, frozenset("m"), measured=STEADY).backend is MEMOISER


LOSING = {"running": MEMOISER, "trial": Trial(0.25, 1e-4, 1e-3).finished(0.5, 1000, 10_000)}


def test_a_trial_ends_when_it_falls_behind():
    assert planned((A, MEMOISER), **LOSING).backend is A
    assert planned((A, MEMOISER), 20_000, **LOSING).backend is MEMOISER


def test_stepping_is_dearer_as_the_pattern_swells_but_only_until_all_of_it_is_active():
    dear = made_up("a", 1e-3)
    swollen = Experience(generations=10**6, swelling=3.0, **LOSING)
    assert planned((dear, MEMOISER), **LOSING).backend is dear
    assert plan(job_of(10_000), (dear, MEMOISER), swollen).backend is MEMOISER
    assert plan(job_of(10_000), (A, MEMOISER), swollen).backend is A


def test_a_swelling_is_credited_to_the_steps_that_it_took_place_in():
    trial = LOSING["trial"]
    assert trial.repriced(3e-4, 1000).loss == pytest.approx(0.5 - 1000 * 2e-4)
    assert trial.repriced(1e-5, 10**9).loss == trial.loss


def test_a_population_that_only_wavers_does_not_prolong_a_trial():
    trial = start = Trial(0.25, 1e-4, 1e-3).repriced(1e-4, 10_000)
    for cost in (0.99e-4, 1.01e-4, 0.98e-4, 1e-4):
        trial = trial.repriced(cost, 256)
    assert trial.budget(10**5) == pytest.approx(start.budget(10**5))
    assert trial.repriced(2e-4, 256).budget(10**5) > 4 * start.budget(10**5)


def test_a_lost_trial_is_repeated_at_once_only_with_a_far_larger_budget():
    assert planned((A, MEMOISER), measured=STEADY, lost=0.3).backend is A
    assert planned((A, MEMOISER), measured=STEADY, lost=0.01).backend is MEMOISER


def test_a_memoiser_gives_way_to_a_better_one_between_steps():
    level, better = (
        made_up("r", memoises=True, speedup=staticmethod(lambda _, it=it: it)) for it in (1.0, 3.0)
    )
    winning = {"running": MEMOISER, "trial": Trial(0.4, 1e-4, 1e-3)}
    contested = planned((A, level, MEMOISER), **winning)
    assert contested.backend is MEMOISER
    assert contested.trial.stride(10_000) < 1000
    overtaken = planned((A, MEMOISER, better), running=MEMOISER, trial=contested.trial)
    assert (overtaken.backend, overtaken.trial.stride(10_000)) == (better, 10_000)


@pytest.mark.parametrize("steppers", [(A,), ()])
def test_short_steps_beside_a_rival_come_to_an_end(steppers):
    kinds, seen, left = (*steppers, MEMOISER, made_up("r", memoises=True)), {}, 10**100
    for _ in range(20):
        trial = planned(kinds, left, **seen).trial
        trial = trial.finished(1e-3, trial.stride(left), ENDLESS_COUNT)
        if trial.stride(left) == left:
            return
        seen = {"running": MEMOISER, "trial": trial}
    pytest.fail("the steps stay short")


def test_a_small_swelling_is_not_taken_for_growth():
    def budget(swelling):
        seen = Experience(A, 100, swelling, STEADY)
        return plan(job_of(10**6), (A, MEMOISER), seen).trial.budget(10**6)

    assert budget(1.02) == budget(1.0) < budget(2.0) / 100


def test_growth_by_a_quiet_trail_does_not_make_stepping_dearer():
    by_activity = made_up("a", cost=staticmethod(lambda _, active: Cost(1e-4 * active)))
    kinds, job = (by_activity, B, MEMOISER), job_of(10**6)._replace(start=value_of(TRAIL).cells)
    spreading, level = (
        plan(job, kinds, Experience(by_activity, 100, 2.0, STEADY._replace(is_level=it))).trial
        for it in (False, True)
    )
    assert level.budget(10**6) < 1e-4 * 10**6 < spreading.budget(10**6)
    behind = level.finished(200.0, 10**5, 10**6)
    assert plan(job, kinds, Experience(MEMOISER, 10**5, 50.0, None, behind)).backend is by_activity


def test_an_ants_activity_is_seen_to_be_level():
    ant, gun = watch.RunStats(), watch.RunStats()
    for age, flicker in (256, 9), (512, 1.2), (1024, 1.9), (2048, 1.4):
        ant.record(256, 1e-3, age, flicker)
        gun.record(256, 1e-3, age, 9 + age / 100)
    assert (ant.is_level, gun.is_level) == (True, False)


@pytest.mark.parametrize(("height", "width", "is_regular"), [(40, 2500, True), (316, 316, False)])
def test_crowded_growth_along_a_line_is_not_chaos(height, width, is_regular):
    cells = value_of(lp.Pattern.from_array(random_grid(1, height, width))).cells
    seen = Experience(A, 1000, 2.0, STEADY._replace(active_blocks=cells.block_count))
    chosen = plan(job_of(10**6)._replace(start=cells), (A, MEMOISER), seen)
    assert chosen.reason == ("it looks regular" if is_regular else "the run is long")


def test_a_trial_keeps_no_savings():
    trial = Trial(0.25, 1e-4, 1e-3).finished(0.1, 10**12, 10_000)
    assert trial.finished(0.5, 1000, 10_000).is_lost(10_000)


def seconds_with_a_trial(total, each, memoising_seconds, knows_its_progress):
    """A memoiser takes `memoising_seconds(n)` to reach generation n, and forgets nothing."""
    trial, done, now = planned((A, MEMOISER), measured=STEADY).trial, 0, 0.0
    trial = trial._replace(seconds_per_generation=each)
    while (left := total - done) and not trial.is_lost(left):
        stride = trial.stride(left)
        needed = max(memoising_seconds(done + stride) - now, 0.0)
        if needed <= SLICE_SECONDS:
            trial, done = trial.finished(needed, stride, left), done + stride
        else:
            reached = bisect.bisect(range(total), now + SLICE_SECONDS, key=memoising_seconds)
            share_done = knows_its_progress * (reached - done) / stride
            trial = trial.part_way(SLICE_SECONDS, stride, share_done, left)
        now += min(needed, SLICE_SECONDS)
    return now + each * left


@pytest.mark.parametrize("power", [0.7, 1, 2])
@pytest.mark.parametrize("ratio", [0.01, 0.2, 0.5, 0.8, 1, 1.3, 2, 5, 1000])
def test_a_run_with_a_trial_is_never_much_slower_than_the_better_way(power, ratio):
    total = 10**6
    for stepping, knows_its_progress in itertools.product([0.5, 5, 50], [False, True]):

        def memoising_seconds(generation, whole=ratio * stepping):
            return whole * (generation / total) ** power

        seconds = seconds_with_a_trial(
            total, stepping / total, memoising_seconds, knows_its_progress
        )
        assert seconds < 1.5 * min(ratio, 1) * stepping


def test_with_no_memory_left_a_hopeless_run_is_not_begun():
    assert planned(generations=10**18, out_of_memory=frozenset("m")).backend is None
    assert planned(out_of_memory=frozenset("m")).backend is A
    assert planned([MEMOISER]).backend is MEMOISER


# Whole runs


class Model:
    """A clock that each engine moves on by the work that it has done."""

    def __init__(self):
        self.now, self.used = 0.0, []
        self.cell_seconds = {DenseEngine: 1e-11, TileEngine: 3e-11, TableEngine: 1e-10}
        self.hashlife_slice_seconds = 1e-3

    def metered(self, kind):
        def run(engine, *arguments, run=kind.run):
            before, done = engine.context.work, run(engine, *arguments)
            if kind is HashLifeEngine:
                self.now += self.hashlife_slice_seconds
            else:
                self.now += (engine.context.work - before) * self.cell_seconds[kind]
            self.used += [kind] if self.used[-1:] != [kind] else []
            return done

        return run

    def runner(self, pattern, **limits):
        context = Context(**limits)
        context.clock = lambda: self.now
        return Runner(value_of(pattern).cells, pattern.rule, 0, context)

    def check(self, pattern, generations, expected, **limits):
        runner = self.runner(pattern, **limits)
        runner.advance(generations)
        used = self.used.copy()
        assert same_cells(runner.cells(), value_of(expected()).cells)
        return used


@pytest.fixture
def model(monkeypatch):
    model = Model()
    monkeypatch.setattr(direct, "_stepper_for", lambda _: None)
    monkeypatch.setattr(SliceSizer, "finish", lambda *_: 1.0)
    monkeypatch.setattr(registry, "compiled", frozenset(registry.BACKENDS))
    for kind in (DenseEngine, TileEngine, TableEngine, HashLifeEngine):
        monkeypatch.setattr(kind, "run", model.metered(kind))
    return model


def test_a_soup_moves_to_tiles_as_it_settles(model, caplog):
    start = lp.Pattern.from_array(random_grid(1, 2400, 2400))
    with caplog.at_level(logging.DEBUG, "lifeplane.auto"):
        used = model.check(start, 6000, lambda: start.advance(6000, "tiles"))
    assert used == [DenseEngine, TileEngine]
    assert caplog.messages[0].startswith("dense, because it is the cheapest")
    assert caplog.messages[-1].startswith("tiles, because")


@pytest.mark.parametrize(("generations", "engine"), [(100, DenseEngine), (1000, TileEngine)])
def test_a_long_run_counts_on_a_soup_to_thin_out(model, generations, engine):
    start = lp.Pattern.from_array(random_grid(1, 1024, 1024))
    assert model.check(start, generations, lambda: start.advance(generations, "tiles"))[0] is engine


def test_an_explosion_moves_to_dense(model):
    start = lp.parse("2o$obo$bo$3o!", "B12/S34")
    used = model.check(start, 1500, lambda: start.advance(1500, "tiles"))
    assert used[-2:] == [TileEngine, DenseEngine]


def test_a_rule_table_moves_to_dense_though_its_frame_is_mostly_empty(model, monkeypatch, tmp_path):
    model.cell_seconds[TileEngine] = 1e-9
    (tmp_path / "Fall.rule").write_text(
        "@RULE Fall\n@TABLE\nn_states:2\nneighborhood:vonNeumann\nsymmetries:none\n"
        "var a={0,1}\nvar b={0,1}\nvar c={0,1}\nvar d={0,1}\nvar north={0,1}\na,north,b,c,d,north\n"
    )
    cells = [(x, x % 100) for x in range(0, 600, 7)] + [(x, 600) for x in range(0, 600, 7)]
    monkeypatch.setenv("LIFEPLANE_RULES", str(tmp_path))
    start = lp.Pattern.from_cells(cells, rule="Fall:P9000,9000")
    assert model.check(start, 2000, lambda: start.translate(0, 2000)) == [TileEngine, TableEngine]


def test_a_gun_leaps_and_then_steps_again(model):
    runner = model.runner(lp.named("gosper glider gun"))
    runner.advance(300_000)
    assert model.used[-2:] == [TileEngine, HashLifeEngine]
    assert runner.cells().population == 36 + 5 * 10_000
    for _ in range(3000):
        runner.advance(1)
        if runner.engine_name != "hashlife":
            break
    assert runner.engine_name == "tiles"


@pytest.mark.parametrize(("generations", "engine"), [(100, TileEngine), (3000, HashLifeEngine)])
def test_where_nothing_dies_a_crowd_is_not_for_dense(model, generations, engine):
    start = lp.Pattern.from_array(random_grid(1, 600, 600), "W30")
    assert model.check(start, generations, lambda: start.advance(generations, "dense")) == [engine]


@pytest.mark.parametrize(("meeting", "threads"), [(0.2e-6, 2), (5e-6, 1)])
def test_tiles_share_small_rounds_only_where_threads_meet_cheaply(meeting, threads):
    tuner, visit, rounds, visits = ThreadTuner(), 25e-9, 1000, 200
    tuner.learn(1, rounds, rounds * visits, rounds * visits * visit)
    tuner.learn(2, rounds, rounds * visits, rounds * (visits * visit / 2 + meeting))
    assert min(visits // tuner.visits_for_a_thread, 2) == threads


def test_chaos_ends_the_trial(model):
    model.hashlife_slice_seconds = 0.05
    start = lp.Pattern.from_array(random_grid(1, 300, 300), "B34/S34")
    runner = model.runner(start)

    def until_it_returns(_):
        if HashLifeEngine in model.used[:-1]:
            raise StopIteration

    with pytest.raises(StopIteration):
        runner.advance(100_000, until_it_returns)
    assert same_cells(runner.cells(), value_of(start.advance(runner.generation, "dense")).cells)


@needs_golly
def test_a_lost_trial_keeps_the_generations_that_it_has_found(model):
    """HashLife gains nothing on this pattern's tape."""
    model.hashlife_slice_seconds = 0.01
    start = lp.load(golly_file("single-channel-spiral-growth.rle.gz"))
    runner, reached = model.runner(start), {}
    runner._context.poll = lambda: reached.update({len(model.used): runner.generation})
    runner.advance(20_000)
    assert model.used[:3] == [TileEngine, HashLifeEngine, TileEngine]
    assert reached[2] > reached[1] + 1000
    assert same_cells(runner.cells(), value_of(start.advance(20_000, "tiles")).cells)


@needs_golly
def test_a_large_machine_under_a_table_is_not_stepped_just_to_time_it(model):
    start = lp.load(golly_file("partial-constructor.mc.gz"))
    assert model.check(start, 1000, lambda: start.advance(1000, "tiles")) == [HashLifeEngine]


def test_running_out_of_memory_tries_another_engine(model):
    model.cell_seconds[TileEngine] = 0  # So that only a lack of memory can end its run.
    gun, generations = lp.named("gosper glider gun"), 30 * 4000
    with pytest.raises(lp.LifeError, match="out of memory"):
        gun.advance(generations, "tiles", memory="400kB")
    model.used.clear()
    runner = model.runner(gun, memory="400kB")
    runner.advance(generations)
    assert model.used[-2:] == [TileEngine, HashLifeEngine]
    assert runner.cells().population == 36 + 5 * 4000


def test_a_run_goes_on_when_a_probe_falls_due_and_a_look_is_no_longer_worth_it(model):
    start = lp.Pattern.from_array(random_grid(1, 200, 200), boundary="torus")
    runner, slices = model.runner(start), itertools.count()

    def before_each_slice():
        number = next(slices)
        assert number < 99, "it is stuck"
        model.cell_seconds[DenseEngine] = 1e-15 if number else 1e-8

    runner._context.poll = before_each_slice
    runner._advance_directly = lambda *_: 0
    runner.advance(400)
    assert same_cells(runner.cells(), value_of(start.advance(400, "tiles")).cells)


def test_one_slow_slice_is_not_believed(model):
    far_apart = lp.named("acorn") | lp.named("acorn").translate(5000, 0)
    runner = model.runner(far_apart)
    for generation in range(300):
        model.cell_seconds[TileEngine] = 1e-5 if generation == 100 else 3e-11
        runner.advance(1)
    assert model.used == [TileEngine]


def test_an_engine_with_no_room_to_load_is_passed_over():
    # Each block lies across four tiles.
    corners = [(96 * i + 23, 96 * j + 23) for i in range(60) for j in range(60)]
    cells = [(x + dx, y + dy) for x, y in corners for dx in (0, 1) for dy in (0, 1)]
    blocks = lp.Pattern.from_cells(cells)
    with pytest.raises(lp.LifeError, match="out of memory"):
        blocks.advance(10, "tiles", memory="10MB")
    assert blocks.advance(10, memory="10MB") == blocks


@pytest.mark.parametrize("engine", ["auto", "dense", "tiles"])
def test_a_job_that_only_lacks_memory_is_not_bad_input(engine):
    soup = lp.Pattern.from_array(random_grid(1, 2000, 2000), boundary="torus")
    with pytest.raises(lp.LifeError, match="memory") as refusal:
        soup.advance(1, engine, memory="500kB")
    assert not isinstance(refusal.value, ValueError)


@pytest.mark.parametrize("at_switch", [1, 2])
def test_ctrl_c_while_changing_engine_loses_nothing(at_switch, model, monkeypatch):
    runner, made, usual = model.runner(lp.named("gosper glider gun")), [], watch.RunStats

    def interrupted(*arguments):
        made.append(arguments)
        if len(made) == at_switch:
            raise KeyboardInterrupt
        return usual(*arguments)

    monkeypatch.setattr(watch, "RunStats", interrupted)
    with pytest.raises(KeyboardInterrupt):
        runner.advance(300_000)
    runner.advance(300_000 - runner.generation)
    assert runner.cells().population == 36 + 5 * 10_000


@needs_golly
def test_auto_moves_to_streamlife_once_a_tape_turns_back_on_itself(caplog):
    """The linear propagator's tape flies one way at first. bgolly gives its population."""
    start = lp.load(golly_file("linear-propagator-p237228340.mc.gz"))
    runner = Runner(value_of(start).cells, start.rule, 0, Context(metered=True))
    with caplog.at_level(logging.DEBUG, "lifeplane.auto"):
        runner.advance(8_000_000)
    assert caplog.messages[0].startswith("hashlife")
    assert (runner.engine_name, runner.cells().population) == ("streamlife", 290_210)


# What the engines take


@dataclass(frozen=True, repr=False)
class Unheard(Rule):
    """A rule of range 1 that is computed in a way that no engine knows."""

    symmetries = frozenset({"identity"})
    transition = SimpleNamespace(period=1)


@pytest.mark.parametrize("engine", ["auto", *registry.BACKENDS])
@pytest.mark.parametrize("generations", [1, 10**9])
def test_a_rule_that_no_engine_takes_is_refused(engine, generations):
    pattern = lp.Pattern.from_cells([(0, 0), (1, 0)], Unheard("Unheard", 2))
    with pytest.raises(lp.LifeError, match="no engine can run the rule Unheard"):
        pattern.advance(generations, engine)


def test_arrays_refuse_a_rule_that_no_engine_takes():
    with pytest.raises(lp.LifeError, match="no engine can run the rule Unheard"):
        lp.step([[0, 1], [1, 0]], rule=Unheard("Unheard", 2))


def test_a_refusal_names_an_engine_that_would_do():
    pattern = lp.Pattern.from_cells([(0, 0)], "R2,C0,M1,S5..9,B6..8,NM")
    with pytest.raises(lp.LifeError, match=r"hashlife engine can't run .* use the dense engine"):
        pattern.advance(1, "hashlife")


def test_a_budget_stops_a_run_at_a_true_generation():
    start, context = (
        lp.Pattern.from_array(random_grid(2, 500, 500), "B34/S34"),
        Context(metered=True),
    )
    runner = Runner(value_of(start).cells, start.rule, 0, context, "tiles")
    with context.budget(1000), context.budget(0.001):
        runner.advance(10**9)
    assert 0 < runner.generation < 10**4
    assert same_cells(runner.cells(), value_of(start.advance(runner.generation, "dense")).cells)
