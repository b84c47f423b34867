"""Timing, the peers, and the workloads' inputs."""

import json
import math
import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from subprocess import PIPE
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

import lifeplane as lp
from lifeplane.jit.cache import folder
from lifeplane.runtime.slices import working_clock

T = TypeVar("T")

GOLLY = Path(os.environ.get("GOLLY_DATA", "/usr/share/golly"))
REPEATS = int(os.environ.get("BENCHMARK_REPEATS", "3"))
SEED = int(os.environ.get("BENCHMARK_SEED", "1"))
RELEASE = os.environ.get("LIFEPLANE_RELEASE")  # A Python that has the last release installed.

# The release compiles a Life-like or Generations rule only after some work.
_RELEASE_WARM_UP = "end = time.monotonic() + 0.5\nwhile time.monotonic() < end: "


class Seconds(float):
    """The median of a job's times, which keeps them all in the order of their turns."""

    turns: Sequence[float]

    def __new__(cls, turns: Sequence[float]) -> "Seconds":
        median = super().__new__(cls, statistics.median(turns))
        median.turns = turns
        return median

    def __reduce__(self) -> tuple[Any, ...]:
        return Seconds, (self.turns,)

    def __mul__(self, factor: float) -> "Seconds":
        return Seconds([turn * factor for turn in self.turns])

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> float:
        return self * (1 / divisor) if isinstance(divisor, int) else float(self) / divisor


class SelfTimed(NamedTuple):
    """What a job returns if only a part of it counts."""

    seconds: float
    result: Any


@dataclass(frozen=True)
class Result:
    """Seconds for the same work on both sides; the ratio is `peer_seconds / seconds`."""

    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    threads: int = 1
    note: str = ""


def rounded(number: float) -> str:
    """To two figures, since a third is noise."""
    return f"{float(f'{number:.2g}'):,.10g}"


def ratio(above: float, below: float) -> str:
    """The ratio of two times. If they took turns, the median of the turns' ratios and its range."""
    turns = getattr(above, "turns", ()), getattr(below, "turns", ())
    if len(turns[0]) < 2 or len(turns[0]) != len(turns[1]):
        return f"{rounded(above / below)}×"
    ratios = sorted(a / b for a, b in zip(*turns, strict=True))
    # Among many turns some are always disturbed, so a tenth at each end is left out.
    low, high = ratios[len(ratios) // 10], ratios[~(len(ratios) // 10)]
    return f"{rounded(statistics.median(ratios))}× ({rounded(low)}–{rounded(high)})"


def timed(job: Callable[[], T], repeats: int = REPEATS) -> tuple[Seconds, T]:
    return in_turns([job], repeats)[0]


def in_turns(jobs: list[Callable[[], Any]], repeats: int = REPEATS) -> list[tuple[Seconds, Any]]:
    """Each job's time and result. They take turns, so that a slow spell falls on them all.

    A first call, which may compile, is left out unless it is long. Quick jobs are repeated more.
    """

    def once(job: Callable[[], Any]) -> SelfTimed:
        started, result = time.perf_counter(), job()
        seconds = time.perf_counter() - started
        return result if isinstance(result, SelfTimed) else SelfTimed(seconds, result)

    def first(job: Callable[[], Any]) -> SelfTimed:
        compiling, outcome = time.perf_counter() - working_clock(), once(job)
        has_compiled = time.perf_counter() - working_clock() - compiling > outcome.seconds / 100
        return once(job) if has_compiled or outcome.seconds < 1 else outcome

    latest = [first(job) for job in jobs]
    turns, deadline = [[each.seconds for each in latest]], time.perf_counter() + repeats / 2
    while len(turns) < repeats or (time.perf_counter() < deadline and len(turns) < 20 * repeats):
        latest = [once(job) for job in jobs]
        turns.append([each.seconds for each in latest])
    times = map(Seconds, zip(*turns, strict=True))
    return [(seconds, each.result) for seconds, each in zip(times, latest, strict=True)]


def check_equal(ours: object, theirs: object) -> None:
    if ours != theirs:
        raise SystemExit(f"the results differ: ours is {ours}, the peer's {theirs}")


def soup(side: int) -> NDArray[np.bool_]:
    """`default_rng(SEED).random((side, side)) < 0.5`, a row at a time to spare memory."""
    rng = np.random.default_rng(SEED)
    return np.array([rng.random(side) < 0.5 for _ in range(side)])


def golly_file(name: str) -> Path:
    return next((GOLLY / "Patterns").rglob(name))


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


def saved(pattern: lp.Pattern, name: str) -> Path:
    """A file for a peer to read, which lasts as long as this process."""
    path = Path(_scratch().name) / name
    pattern.save(path)
    return path


def _run_bgolly(path: Path, generations: int, algorithm: str) -> int:
    """The final population, at bgolly's best settings."""
    rules = path.parent if any(path.parent.glob("*.rule")) else GOLLY / "Rules"
    command = ["bgolly", "-a", algorithm, "-M", "4000", "-s", f"{rules}/"]
    command += ["-m", str(generations)]
    command += ["-i", str(generations)] if generations else []
    done = subprocess.run([*command, str(path)], capture_output=True, text=True, check=True)
    population = re.findall(r"^[\d,]+: ([\d,]+)$", done.stdout, re.M)[-1]
    return int(population.replace(",", ""))


def bgolly_process_job(path: Path, generations: int) -> Callable[[], int]:
    """A whole bgolly process, which gives the final population."""
    return partial(_run_bgolly, path, generations, "QuickLife")


def bgolly_job(path: Path, generations: int, algorithm: str = "QuickLife") -> Callable[[], Any]:
    """bgolly's stepping alone: a run, less the quickest time so far for only loading the file."""
    loading = math.inf

    def job() -> SelfTimed:
        nonlocal loading
        started = time.perf_counter()
        _run_bgolly(path, 0, algorithm)
        loaded = time.perf_counter()
        population, loading = (
            _run_bgolly(path, generations, algorithm),
            min(loading, loaded - started),
        )
        return SelfTimed(time.perf_counter() - loaded - loading, population)

    return job


_SERVER = """
import json, os, sys, time
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # lifelib chatters.
exec(sys.argv[1])
for _ in sys.stdin:
    exec(sys.argv[2])
    started, result = time.perf_counter(), eval(sys.argv[3])
    print(json.dumps([time.perf_counter() - started, result]), file=answers, flush=True)
"""


def python_job(python: str, once: str, before: str, expression: str) -> Callable[[], SelfTimed]:
    """An expression timed in a process of its own, so that its memory is not counted as ours."""
    environment = dict(os.environ)
    if python != sys.executable:  # It must find neither our source nor our compiled code.
        environment.pop("PYTHONPATH", None)
        environment["LIFEPLANE_CACHE"] = f"{folder()}-release"
    command = [python, "-P", "-c", _SERVER, once, before, expression]
    server = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, text=True, env=environment)

    def job() -> SelfTimed:
        print(file=server.stdin, flush=True)
        return SelfTimed(*json.loads(server.stdout.readline()))

    return job


def lifelib_job(path: Path, generations: int) -> Callable[[], SelfTimed]:
    """lifelib's HashLife, from an empty table each time, which gives the final population."""
    tree = "lifelib.load_rules('b3s23').lifetree(n_layers=1, memory=4000)"
    before = f"p = None; p = {tree}.load({str(path)!r})"
    return python_job(sys.executable, "import lifelib", before, f"p[{generations}].population")


def race(
    pattern: lp.Pattern,
    path: Path,
    generations: int,
    engine: str,
    others: dict[str, Callable[[], Any]],
) -> dict[str, Seconds]:
    """Time an engine ("ours") and other jobs, which must all give the same population.

    The last release runs the same engine beside ours, if `LIFEPLANE_RELEASE` names its Python.
    """
    jobs = {"ours": lambda: pattern.advance(generations, engine).population, **others}
    outcomes = dict(zip(jobs, in_turns(list(jobs.values())), strict=True))
    if RELEASE:
        # These two take turns of their own, since a job that follows a long wait runs slower.
        os.environ.setdefault("LIFEPLANE_RULES", str(GOLLY / "Rules"))
        run = f"p.advance({generations}, {engine!r}).population"
        loading = f"import lifeplane; p = lifeplane.load({str(path)!r}); {run}"
        once = f"{loading}\n{_RELEASE_WARM_UP}{run}"
        pair = [python_job(python, once, "", run) for python in (sys.executable, RELEASE)]
        outcomes["ours apart"], outcomes["release"] = in_turns(pair)
    for _, population in outcomes.values():
        check_equal(outcomes["ours"][1], population)
    return {name: seconds for name, (seconds, _) in outcomes.items()}


def beside(times: dict[str, Seconds]) -> list[str]:
    """A note of our speed as a multiple of the release's, if that was run."""
    return [f"{ratio(times['release'], times['ours apart'])} release"] if RELEASE else []


def peak_memory() -> int:
    """The most bytes that this process has had resident."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
