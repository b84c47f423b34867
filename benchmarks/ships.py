"""Searches for spaceships, beside qfind.

`BENCHMARK_QFIND` is the path of qfind 2.4b (github.com/Matthias-Merzenich/qfind), built with
`gcc -O3 -fopenmp -march=native`. Without it, only our times are given.
"""

import os
import re
import subprocess
from functools import partial
from typing import NamedTuple

from benchmarks.harness import Result, check_equal, in_turns, ratio, timed
from lifeplane.runtime.threads import thread_count
from lifeplane.search import ships
from lifeplane.search.spaceships.problem import Problem

QFIND = os.environ.get("BENCHMARK_QFIND")


class Search(NamedTuple):
    speed: str
    width: int
    symmetry: str
    rule: str = "B3/S23"

    def ours(self, threads: int, memory: str | None = None) -> bool:
        """Whether there is a ship."""
        return next(ships(*self, threads=threads, memory=memory), None) is not None

    def qfinds(self) -> bool:
        command = [QFIND, "-t", "1", "-f", "1", "--dump-mode", "disabled", "--disable-subperiod"]
        command += ["-v", self.speed, "-s", self.symmetry, "-r", self.rule]
        command += ["-w", str(Problem.checked(*self).columns)]
        printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return int(re.search(r"(\d+) spaceships? found", printed)[1]) > 0


SEARCHES = {
    "c4-even-14": Search("c/4", 14, "even"),
    "c4-even-16": Search("c/4", 16, "even"),
    "2c5-odd-15": Search("2c/5", 15, "odd"),
    "c10-even-10": Search("c/10", 10, "even"),
    "c5-even-16": Search("c/5", 16, "even"),
    "c6-odd-13": Search("c/6", 13, "odd"),
    "2c7-odd-13": Search("2c/7", 13, "odd"),
    "3c7-even-18": Search("3c/7", 18, "even"),
    "c4-9": Search("c/4", 9, "asymmetric"),
    "highlife-c5-odd-13": Search("c/5", 13, "odd", "B36/S23"),
}


def race(search: Search) -> Result:
    """The first ship or the proof of none, on one thread each; and ours on every core."""
    cores = thread_count(None)
    jobs = [partial(search.ours, 1), partial(search.ours, cores)]
    (ours, found), (parallel, _), *peer = in_turns([*jobs, search.qfinds] if QFIND else jobs)
    note = f"{'a ship' if found else 'none'}; {ratio(ours, parallel)} on {cores} threads"
    if not peer:
        return Result(ours, note=note)
    [(theirs, they_found)] = peer
    check_equal(found, they_found)
    return Result(ours, "qfind", theirs, note=note)


def within_memory() -> Result:
    """qfind is left out, since its tables for this width take 7.7 GB."""
    seconds, found = timed(partial(Search("c/3", 11, "asymmetric").ours, 1, "500MB"))
    return Result(seconds, note="a ship" if found else "none")


ROWS = {f"ships-{name}": partial(race, search) for name, search in SEARCHES.items()}
ROWS["ships-c3-11"] = within_memory
