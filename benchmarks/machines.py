"""Life's great machines, on `engine="auto"` with every core, beside the best peer for each.

They are other people's work, so they are not in the project. These rows exist when
`BENCHMARK_MACHINES` names a folder with the files below. The first five are in
`res/very_large_patterns` of github.com/das67333/gol_engines, and the last in
github.com/woodrush/lisp-in-life; it needs `Varlife.rule` from github.com/QuestForTetris/QFT.
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

import lifeplane as lp
from benchmarks import harness
from benchmarks.harness import Result, check_equal, in_turns
from lifeplane.runtime.threads import thread_count

FOLDER = os.environ.get("BENCHMARK_MACHINES", "")
THREADS = thread_count(None)
MEGABYTES = 6000

# Each one's file, its generations, and the better of lifelib's algorithms for it.
MACHINES = {
    "demonoid": ("0hd-demonoid-p438852", 2**17, "StreamLife"),
    "gemini": ("gemini", 2**18, "HashLife"),
    "caterpillar": ("caterpillar", 2**8, "HashLife"),
    "pi": ("pi", 2**24, "HashLife"),
    "propagator": ("linear-propagator-p237228340", 2**22, "StreamLife"),
}


def _path(name: str) -> Path:
    return Path(FOLDER) / f"{name}.mc.gz"


def _job(
    pattern: lp.Pattern, generations: int, engine: str = "auto", threads: int = THREADS
) -> Callable[[], int]:
    return lambda: pattern.advance(generations, engine, threads, MEGABYTES * 10**6).population


def against_lifelib(name: str, generations: int, algorithm: str) -> Result:
    layers = -1 if algorithm == "StreamLife" else 1
    tree = f"lifelib.load_rules('b3s23').lifetree(n_layers={layers}, memory={MEGABYTES})"
    plain = harness.saved(pattern := lp.load(_path(name)), "start.mc")
    # VmHWM, unlike getrusage, leaves out the memory of the process that started this one.
    peak = "int(re.search(r'VmHWM:\\s*(\\d+)', open('/proc/self/status').read())[1]) * 1024"
    peer = harness.python_job(
        sys.executable,
        "import lifelib, re",
        f"p = None; p = {tree}.load({str(plain)!r})",
        f"p[{generations}].population, {peak}",
    )
    (seconds, population), (theirs, (expected, memory)) = in_turns(
        [_job(pattern, generations), peer]
    )
    check_equal(population, expected)
    note = f"{harness.rounded(harness.peak_memory() / memory)}× its {memory / 1e6:,.0f} MB"
    return Result(seconds, f"lifelib's {algorithm}", theirs, THREADS, note)


def lisp() -> Result:
    path, generations = _path("lisp-QFT_print"), 2**23
    jobs = [_job(lp.load(path), generations), harness.bgolly_job(path, generations, "RuleLoader")]
    (seconds, population), (theirs, expected) = in_turns(jobs)
    check_equal(population, expected)
    return Result(seconds, "RuleLoader", theirs, THREADS)


def gemini_on_two_threads(engine: str) -> Result:
    gemini = lp.load(_path("gemini"))
    (two, population), (one, expected) = in_turns([_job(gemini, 2**17, engine, n) for n in (2, 1)])
    check_equal(population, expected)
    return Result(two, "our one thread", one, 2, engine)


# Each is ours and then lifelib's. `p` is Gemini, and (x, y) is a cell of it.
EDITS = {
    "union": ("p | block.translate(x, y)", "p | block(x, y)"),
    "difference": ("p - block.translate(x, y)", "p - block(x, y)"),
    "intersection": ("p & block.translate(x, y)", "p & block(x, y)"),
    "xor": ("p ^ block.translate(x, y)", "p ^ block(x, y)"),
    "crop": ("p.crop((x, y, 100, 100))", "p[x : x + 100, y : y + 100]"),
    "crop-large": ("p.crop((x, y, 10**6, 10**6))", "p[x : x + 10**6, y : y + 10**6]"),
    "cell": ("set_cell(x + 5, y)", "set_cell(x + 5, y)"),
}
_EDIT_COUNT = 100

# Setting a cell is set against lifelib's union, which is far quicker than its own assignment.
_OUR_EDITS = """
import lifeplane as lp
p, block = lp.load(path), lp.parse("2o$2o!")
simulation = lp.Simulation(p)
def set_cell(x, y):
    simulation[x, y] = 1
    return simulation
"""
# It places a macrocell file a row higher than Golly does.
_LIFELIBS_EDITS = """
import lifelib
tree = lifelib.load_rules("b3s23").lifetree(n_layers=1, memory=2000)
p, block, cell = tree.load(path)(0, 1), tree.pattern("2o$2o!"), tree.pattern("o!")
edited = p
def set_cell(x, y):
    global edited
    edited = edited | cell(x, y)
    return edited
"""
_PLACES = """
import itertools, numpy
cells = map(numpy.ndarray.tolist, numpy.load(path.removesuffix(".mc") + ".npy"))
x, y = next(cells)
"""


def edit_gemini(ours: str, theirs: str) -> Result:
    """An edit and the population after it. Each turn has new places, which lifelib can't recall."""
    gemini = lp.load(_path("gemini"))
    path = harness.saved(gemini, "start.mc")
    cells = np.random.default_rng(harness.SEED).permutation(gemini.cells())
    np.save(path.with_suffix(".npy"), cells)

    def job(library: str, edit: str) -> Callable[[], harness.SelfTimed]:
        once = f"path = {str(path)!r}\n{library}\n{_PLACES}\n({edit}).population"
        before = f"places = list(itertools.islice(cells, {_EDIT_COUNT}))"
        total = f"sum(({edit}).population for x, y in places)"
        return harness.python_job(sys.executable, once, before, total)

    jobs = [job(_OUR_EDITS, ours), job(_LIFELIBS_EDITS, theirs)]
    (seconds, total), (peer_seconds, expected) = in_turns(jobs)
    check_equal(total, expected)
    return Result(seconds / _EDIT_COUNT, "lifelib", peer_seconds / _EDIT_COUNT)


_ROWS: dict[str, Callable[[], Result]] = {
    **{f"machine-{name}": partial(against_lifelib, *row) for name, row in MACHINES.items()},
    "machine-lisp": lisp,
    **{f"edit-gemini-{name}": partial(edit_gemini, *sides) for name, sides in EDITS.items()},
    "machine-gemini-threads": partial(gemini_on_two_threads, "auto"),
    "machine-gemini-threads-hashlife": partial(gemini_on_two_threads, "hashlife"),
}
ROWS = _ROWS if FOLDER else {}
