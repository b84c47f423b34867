"""`auto` beside the best named engine, on Golly's patterns at short, middle and huge counts."""

import math
import os
import statistics
from collections.abc import Callable
from functools import partial

import lifeplane as lp
from benchmarks import harness
from benchmarks.harness import Result, SelfTimed, check_equal, in_turns, rounded
from lifeplane.runtime.slices import working_clock
from lifeplane.runtime.threads import thread_count

ENGINES = ("hashlife", "streamlife", "tiles", "dense")
SHORT = 1000
_MEASURABLE_SECONDS = 0.1
_WANTED = 1.5

# Each one's middle count and its huge one, for which the best engine takes up to a second or two.
COUNTS = {
    "broken-lines.mc": (10**5, 10**6),
    "catacryst.mc": (10**7, 10**9),
    "demonoid-c512-hashlife-friendly.mc.gz": (10**5, 10**6),
    "gotts-dots.mc": (10**7, 10**10),
    "jagged.mc": (10**6, 4 * 10**6),
    "linear-propagator-p237228340.mc.gz": (4 * 10**6, 2 * 10**7),
    "loafer-gun-p8388608-linear.mc.gz": (10**6, 2 * 10**7),
    "metapixel-galaxy.mc.gz": (10**6, 10**12),
    "unlimited-novelty.mc": (10**5, 10**6),
    "wolfram22.mc": (10**6, 10**12),
    "breeder.lif": (10**6, 10**18),
    "spacefiller.rle": (10**6, 10**18),
    "switch-engine-ping-pong.rle": (10**7, 10**8),
    "infinite-Corderships-gun.rle.gz": (10**7, 10**9),
    "golly-ticker.rle": (10**6, 10**12),
    "ark1.rle": (10**6, 10**12),
    "iwona.rle": (10**5, 10**12),
    "Cambrian-Explosion.rle": (10**6, 4 * 10**7),
    "twinprimes.rle": (10**5, 10**6),
    "line-puffer-unstable.rle": (10**4, 10**5),
    "puffer-train.rle": (10**6, 10**12),
    "Turing-Machine-3-state.rle": (10**6, 10**12),
    "single-channel-spiral-growth.rle.gz": (10**4, 4 * 10**4),
    "coral.rle": (10**4, 2 * 10**4),
    "replicator.rle": (10**6, 10**12),
    "Sawfish.rle": (10**4, 2 * 10**4),
    "Day-and-Night-gun-and-antigun.rle": (10**5, 10**12),
    "Lava.mcl": (3 * 10**4, 2 * 10**5),
    "Evoloop.rle": (5000, 15_000),
    "Langtons-Loops.rle": (10**6, 10**12),
    "Perfectionist.rle": (3 * 10**5, 10**6),
    "golly-constructor.rle.gz": (10**4, 10**5),
    "primes.mc": (10**6, 4 * 10**6),
    "Devore-rep.rle": (10**6, 10**7),
    "sphinx-spark.mc.gz": (10**6, 4 * 10**6),
}


def _job(pattern: lp.Pattern, generations: int, engine: str, limit: float = math.inf) -> SelfTimed:
    """One that the engine refuses, or that passes the limit, takes for ever."""
    started = working_clock()

    def progress(_: float) -> None:
        if working_clock() - started > limit:
            raise TimeoutError

    try:
        population = pattern.advance(generations, engine, progress=progress).population
    except (TimeoutError, lp.LifeError):
        return SelfTimed(math.inf, None)
    return SelfTimed(working_clock() - started, population)


def _race(name: str, generations: int) -> tuple[float, float, str] | None:
    """The seconds for `auto` and for the best engine, and its name; None if the run is brief."""
    pattern = lp.load(harness.golly_file(name))
    limit = _job(pattern, generations, "auto").seconds
    if limit < _MEASURABLE_SECONDS:
        return None
    trials = {}
    for engine in ENGINES:
        trials[engine] = _job(pattern, generations, engine, min([2 * limit, *trials.values()]))[0]
    best = min(trials, key=trials.__getitem__)
    jobs = [partial(_job, pattern, generations, engine) for engine in ("auto", best)]
    (seconds, population), (best_seconds, expected) = in_turns(jobs)
    check_equal(population, expected)
    return seconds, best_seconds, best


def at_counts(count_of: Callable[[tuple[int, int]], int]) -> Result:
    """The times are geometric means, over the runs that are long enough to count."""
    os.environ.setdefault("LIFEPLANE_RULES", str(harness.GOLLY / "Rules"))
    races = {name: _race(name, count_of(counts)) for name, counts in COUNTS.items()}
    timed = {name: race for name, race in races.items() if race}
    if not timed:
        return Result(0.0, note=f"none takes {_MEASURABLE_SECONDS} s")
    ratios = {name: seconds / best for name, (seconds, best, _) in timed.items()}
    worst = sorted(ratios, key=ratios.__getitem__, reverse=True)
    named = [name for name in worst if name == worst[0] or ratios[name] > _WANTED]
    notes = [f"{len(timed)} of {len(COUNTS)} take {_MEASURABLE_SECONDS} s"]
    notes += [
        f"{name} takes {rounded(ratios[name])}× as long as {timed[name][2]}" for name in named
    ]
    ours, best = (statistics.geometric_mean(race[i] for race in timed.values()) for i in (0, 1))
    return Result(ours, "our best engine", best, thread_count(None), "; ".join(notes))


def propagator() -> Result:
    """Its tape turns back on itself only after some millions of generations."""
    pattern = lp.load(harness.golly_file("linear-propagator-p237228340.mc.gz"))
    jobs = [partial(_job, pattern, 10**8, engine) for engine in ("auto", "streamlife")]
    (seconds, population), (best_seconds, expected) = in_turns(jobs, 1)
    check_equal(population, expected)
    return Result(seconds, "our StreamLife", best_seconds, thread_count(None))


ROWS: dict[str, Callable[[], Result]] = {
    "auto-short": partial(at_counts, lambda _: SHORT),
    "auto-middle": partial(at_counts, lambda counts: counts[0]),
    "auto-huge": partial(at_counts, lambda counts: counts[1]),
    "auto-propagator": propagator,
}
