"""A budget of work ends at the same point, whatever the clock, the threads and the processor."""

from support import python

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
