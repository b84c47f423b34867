"""A budget of work ends at the same point, whatever the clock, the threads and the processor."""

from support import python

import lifeplane as lp
from lifeplane.pattern import value_of
from lifeplane.run import Runner
from lifeplane.runtime.context import Context

RUNS = """
import itertools, os, random, time
if os.environ["JITTER"] == "1":
    ticks = itertools.accumulate(random.choice([1e-7, 1e-4, 0.03]) for _ in itertools.count())
    time.perf_counter = ticks.__next__
import lifeplane as lp
from lifeplane.pattern import value_of
from lifeplane.run import Runner
from lifeplane.runtime.context import Context

if os.environ["JITTER"] == "1":
    lp.named("acorn").advance(99, "hashlife")  # Nor does it matter what has been compiled.
soup = lp.soup(300, seed=1)
for start, seconds in [
    (lp.Pattern.from_array(soup, "B34/S34"), 0.02),
    (lp.Pattern.from_array(soup, "B34/S34", "torus"), 0.02),
    (lp.Pattern.from_array(soup), 0.002),
    (lp.Pattern.from_array(soup[:80, :80], "R2,C0,M1,S6..12,B6..9,NM", "torus"), 0.003),
    (lp.Pattern.from_array(soup[:20, :20], "B35/S236"), 0.02),
    (lp.Pattern.from_array(soup[:, :30], "B34/S34:T30,0"), 0.03),
]:
    context = Context(int(os.environ["JITTER"]) + 1, metered=True)
    runner = Runner(value_of(start).cells, start.rule, 0, context)
    with context.budget(seconds):
        runner.advance(2000)
        runner.advance(10**7)
    print(runner.generation, context.work, runner.engine_name)
"""


def test_the_same_generation_on_any_machine():
    usual = python(RUNS, JITTER=0)
    other = python(RUNS, JITTER=1, LIFEPLANE_CPU="generic")
    assert usual.returncode == other.returncode == 0, usual.stderr + other.stderr
    assert usual.stdout == other.stdout
    assert all(0 < int(line.split()[0]) < 10**7 for line in usual.stdout.splitlines())


def spent(pattern, engine, generations, looks=1):
    context = Context(metered=True)
    runner = Runner(value_of(pattern).cells, pattern.rule, 0, context, engine)
    for _ in range(looks):
        runner.advance(generations // looks)
        runner.cells()
    return context


def test_dense_counts_each_plane_and_each_look_at_a_narrow_board():
    soup = lp.soup(800, seed=1).reshape(-1, 10)
    one, three = (lp.Pattern.from_array(soup, rule, "torus") for rule in ("B2/S", "/2/8"))
    plain = spent(one, "dense", 50).clock()
    assert spent(one, "dense", 50, looks=50).clock() > 5 * plain
    assert spent(three, "dense", 50).clock() > 2.5 * plain


def test_tiles_count_the_joining_of_edges():
    soup = lp.soup(1200, seed=1)
    tube, square = (
        lp.Pattern.from_array(cells, "B34/S34", "torus") for cells in (soup.reshape(-1, 24), soup)
    )
    assert spent(tube, "tiles", 20).clock() > 3 * spent(square, "tiles", 20).clock()


def test_hashlife_counts_the_nodes_that_chaos_makes():
    chaos = spent(lp.Pattern.from_array(lp.soup(200, seed=1), "B34/S34"), "hashlife", 256)
    machine = spent(lp.named("Gosper glider gun"), "hashlife", 2**200)
    assert chaos.clock() / chaos.work > 1.5 * machine.clock() / machine.work
