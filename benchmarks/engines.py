"""The engines' rows: Life on boards, on the plane and on HashLife."""

import math
import tracemalloc
from collections.abc import Callable
from functools import partial

import numpy as np

import lifeplane as lp
from benchmarks import harness
from benchmarks.harness import Result, Seconds, check_equal, in_turns, ratio, rounded, timed
from lifeplane import jit
from lifeplane.jit import target
from lifeplane.runtime.threads import thread_count

THREADS = thread_count(None)

_GATES_A_PASS = 120


def _soup(side: int, boundary: str | None = None) -> lp.Pattern:
    return lp.Pattern.from_array(harness.soup(side), boundary=boundary)


def _golly(name: str) -> lp.Pattern:
    return lp.load(harness.golly_file(name))


_TURING = partial(_golly, "Turing-Machine-3-state.rle")

# Each workload's pattern, its generations, and the engines that could be the best for it.
WORKLOADS: dict[str, tuple[Callable[[], lp.Pattern], int, tuple[str, ...]]] = {
    "torus-4k": (partial(_soup, 4096, "torus"), 200, ("dense",)),
    "soup-4k": (partial(_soup, 4096), 1000, ("dense", "tiles")),
    "soup-1k": (partial(_soup, 1024), 20_000, ("tiles", "hashlife")),
    "turing": (_TURING, 20_000, ("tiles", "hashlife")),
    "hash-soup": (partial(_soup, 1024), 2**14, ("tiles", "hashlife")),
    "hash-galaxy": (partial(_golly, "metapixel-galaxy.mc.gz"), 2**20, ("hashlife",)),
    "hash-turing": (_TURING, 2**24, ("hashlife",)),
    "hash-primes": (partial(_golly, "twinprimes.rle"), 2**20, ("hashlife",)),
}


def _job(pattern: lp.Pattern, generations: int, engine: str, **options: int) -> Callable[[], int]:
    return lambda: pattern.advance(generations, engine, **options).population


def _race(name: str, engine: str) -> tuple[dict[str, Seconds], list[str]]:
    """Every job on a workload in one set of turns, and notes on all but the main peer."""
    make, generations, engines = WORKLOADS[name]
    pattern = make()
    # The galaxy stays in the quadtree that it came in, for the peers as for us.
    path = harness.saved(pattern, "start.mc" if name == "hash-galaxy" else "start.rle")
    jobs = {each: _job(pattern, generations, each) for each in {"auto", *engines} - {engine}}
    jobs["one thread"] = _job(pattern, generations, engine, threads=1)
    if engine == "hashlife":
        jobs["lifelib"] = harness.lifelib_job(path, generations)
    else:
        jobs["QuickLife"] = harness.bgolly_job(path, generations)
    times = harness.race(pattern, path, generations, engine, jobs)
    times[engine], peer = times["ours"], times.get("lifelib") or times["QuickLife"]
    best = min(engines, key=times.__getitem__)
    notes = [engine, f"one thread {ratio(peer, times['one thread'])}"]
    notes += [f"auto takes {ratio(times['auto'], times[best])} as long as {best}"]
    return times, notes + harness.beside(times)


def against(peer: str, name: str, engine: str) -> Result:
    times, notes = _race(name, engine)
    return Result(times["ours"], peer, times[peer], THREADS, "; ".join(notes))


def torus_16k() -> Result:
    """The 4k soup sixteen times over, so that its population is known from the smaller run."""
    small = harness.soup(4096)
    one, large = (lp.Pattern.from_array(np.tile(small, (n, n)), boundary="torus") for n in (1, 4))
    (reference, expected), (seconds, population) = in_turns(
        [_job(pattern, 200, "dense") for pattern in (one, large)]
    )
    check_equal(population, 16 * expected)
    tracemalloc.start()
    large.advance(200, "dense")
    bits = 8 * tracemalloc.get_traced_memory()[1] / 16384**2 - 1.125
    note = f"{bits:.2f} bits a cell beyond the patterns in and out"
    return Result(seconds, "our torus-4k × 16", 16 * reference, THREADS, note)


@jit.routine
def _gates_alone(code: jit.Code) -> None:
    """`_GATES_A_PASS` independent vector gates a pass, with no loads or stores."""
    address, passes = code.arguments(2)
    count = 3 * code.lanes  # Most of the registers.
    held = [code.variable(code.load(address + 64 * i, 64, code.lanes)) for i in range(count)]
    for _ in code.range(0, passes):
        for gate in range(_GATES_A_PASS):
            # Adding is as quick as any gate, and LLVM can't merge two of them.
            held[gate % count].value += held[(gate + 5) % count].value
    for index, variable in enumerate(held):
        code.store(address + 64 * index, variable.value)


def dense_limit() -> Result:
    """torus-4k on one thread, against Life's fewest gates at the processor's peak rate."""
    make, generations, _ = WORKLOADS["torus-4k"]
    cells, gates = 4096**2 * generations, 9 if target.host().has_ternary else 18
    passes = cells // (64 * jit.vector_lanes()) * gates // _GATES_A_PASS
    ours = _job(make(), generations, "dense", threads=1)
    (seconds, _), (least, _) = in_turns([ours, lambda: _gates_alone()(np.arange(192), passes)])
    note = f"{cells / seconds / 1e9:.0f} of {cells / least / 1e9:.0f} billion cells a second"
    return Result(seconds, f"{gates} bare gates a vector", least, 1, note)


def curve(make: Callable[[], lp.Pattern], generations: int) -> Result:
    pattern = make()
    (seconds, last), (plain, expected) = in_turns(
        [
            lambda: lp.populations(pattern, generations, threads=1)[-1],
            _job(pattern, generations, "tiles", threads=1),
        ]
    )
    check_equal(last, expected)
    return Result(seconds, "our advance on tiles", plain, note=f"{ratio(seconds, plain)} as long")


def within_64_mb() -> Result:
    """Resident memory, which is what the limit is for, beyond what the process already held."""
    make, generations, _ = WORKLOADS["hash-primes"]
    pattern = make()
    pattern.advance(1000, "hashlife", memory=10**6)
    before = harness.peak_memory()
    seconds, population = timed(_job(pattern, generations, "hashlife", memory=64 * 10**6))
    check_equal(population, 3_898_612)
    grown = (harness.peak_memory() - before) / 64e6
    return Result(
        seconds, threads=THREADS, note=f"resident memory grew by {grown:.0%} of the limit"
    )


def ten_times(engine: str) -> Result:
    """A soup, and one of ten times its area."""
    jobs = [_job(_soup(side), 1000, engine) for side in (1024, round(1024 * math.sqrt(10)))]
    (small, _), (large, _) = in_turns(jobs)
    peaks = []
    for job in jobs:
        tracemalloc.start()
        job()
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    note = f"{rounded(peaks[1] / peaks[0])}× the memory"
    return Result(large, "the small one × 10", 10 * small, THREADS, note)


ROWS: dict[str, Callable[[], Result]] = {
    "torus-4k": partial(against, "QuickLife", "torus-4k", "auto"),
    "torus-16k": torus_16k,
    "dense-limit": dense_limit,
    "soup-4k": partial(against, "QuickLife", "soup-4k", "auto"),
    "soup-1k": partial(against, "QuickLife", "soup-1k", "auto"),
    "turing": partial(against, "QuickLife", "turing", "tiles"),
    **{
        name: partial(against, "lifelib", name, "hashlife")
        for name in WORKLOADS
        if name.startswith("hash-")
    },
    "curve-acorn": partial(curve, partial(lp.named, "acorn"), 5000),
    "curve-soup": partial(curve, partial(_soup, 256), 4000),
    "hash-64mb": within_64_mb,
    **{f"ten-times-{name}": partial(ten_times, name) for name in ("dense", "tiles", "hashlife")},
}
