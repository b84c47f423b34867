"""Timing, the peers, and the workloads' inputs."""

import multiprocessing
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

import lifeplane as lp

T = TypeVar("T")

GOLLY = Path(os.environ.get("GOLLY_DATA", "/usr/share/golly"))
REPEATS = int(os.environ.get("BENCHMARK_REPEATS", "3"))
SEED = int(os.environ.get("BENCHMARK_SEED", "1"))


@dataclass(frozen=True)
class Result:
    """Seconds for the same work on both sides; the ratio is `peer_seconds / seconds`."""

    seconds: float
    peer: str = ""
    peer_seconds: float | None = None
    threads: int = 1
    note: str = ""


def _wants_more(times: list[float], repeats: int = REPEATS) -> bool:
    """A shared machine is slow for a second or two at a time, so quick jobs are repeated more."""
    return len(times) < repeats or (sum(times) < repeats and len(times) < 50 * repeats)


def best_of(work: Callable[[], T], repeats: int = REPEATS) -> tuple[float, T]:
    """The least time that `work` takes, after a first call that compiles it, and its result."""
    return best_of_each([work], repeats)[0]


def best_of_each(works: list[Callable[[], T]], repeats: int = REPEATS) -> list[tuple[float, T]]:
    """The same for jobs that take turns, so that a slow spell of the machine falls on them all."""
    results, turns = [work() for work in works], list[list[float]]()
    while _wants_more([sum(turn) / len(works) for turn in turns], repeats):
        turns.append([])
        for index, work in enumerate(works):
            started = time.perf_counter()
            results[index] = work()
            turns[-1].append(time.perf_counter() - started)
    return list(zip(map(min, zip(*turns, strict=True)), results, strict=True))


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
    command = ["bgolly", "-a", algorithm, "-M", "4000", "-s", f"{GOLLY / 'Rules'}/"]
    command += ["-m", str(generations)]
    command += ["-i", str(generations)] if generations else []
    done = subprocess.run([*command, str(path)], capture_output=True, text=True, check=True)
    population = re.findall(r"^[\d,]+: ([\d,]+)$", done.stdout, re.M)[-1]
    return int(population.replace(",", ""))


def bgolly_process(path: Path, generations: int) -> tuple[float, int]:
    """The time of a whole bgolly process, and the final population."""
    return best_of(partial(_run_bgolly, path, generations, "QuickLife"))


def bgolly(path: Path, generations: int, algorithm: str = "QuickLife") -> tuple[float, int]:
    """bgolly's time for the stepping alone, and the final population."""
    (seconds, population), (loading, _) = best_of_each(
        [partial(_run_bgolly, path, count, algorithm) for count in (generations, 0)]
    )
    return seconds - loading, population


def lifelib(path: Path, generations: int) -> tuple[float, int]:
    """lifelib's HashLife, from an empty table each time, and the final population."""
    # In a process of its own, so that its memory is not counted as ours.
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_lifelib, str(path), generations).result()


def _lifelib(path: str, generations: int) -> tuple[float, int]:
    import lifelib as peer

    os.dup2(2, 1)  # It chatters.
    times: list[float] = []
    while _wants_more(times):
        tree: Any = peer.load_rules("b3s23").lifetree(n_layers=1, memory=4000)
        pattern = tree.load(path)
        started = time.perf_counter()
        population = pattern[generations].population
        times.append(time.perf_counter() - started)
        del pattern, tree
    return min(times), int(population)


def peak_memory() -> int:
    """The most bytes that this process has had resident."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
