"""Reading a large file, and many small ones."""

import json
import subprocess
import sys
from functools import partial

import lifeplane as lp
from benchmarks.harness import (
    Result,
    bgolly_process_job,
    check_equal,
    in_turns,
    ratio,
    saved,
    soup,
)
from lifeplane.runtime.threads import thread_count


def load(side: int = 4096) -> Result:
    path = saved(lp.Pattern.from_array(soup(side)), "soup.rle")
    jobs = [lambda: lp.load(path).population, bgolly_process_job(path, 0)]
    (seconds, population), (peer_seconds, peer_population) = in_turns(jobs)
    check_equal(population, peer_population)
    return Result(seconds, "bgolly -m 0", peer_seconds, note=f"{path.stat().st_size / 1e6:.0f} MB")


def many(command: str, count: int = 200, generations: int = 100) -> Result:
    """One command on a folder of soups, beside a bgolly for each and beside one file's command."""
    soups = lp.soup((count, 16, 16), seed=1)
    paths = [saved(lp.Pattern.from_array(a), f"soup-{n:03}.rle") for n, a in enumerate(soups)]
    folder = paths[0].parent
    flags = ["-g", str(generations), "-o", f"{folder}/.out/"] if command == "run" else []

    def ours(source: object) -> list[int | None]:
        line = [sys.executable, "-m", "lifeplane", command, str(source), *flags, "--json"]
        printed = subprocess.check_output(line, stderr=subprocess.DEVNULL)
        return [json.loads(record).get("population") for record in printed.splitlines()]

    def loop() -> list[int]:
        return [bgolly_process_job(path, generations)() for path in paths]

    jobs = [partial(ours, folder), partial(ours, paths[0]), *[loop] * (command == "run")]
    (seconds, found), (alone, _), *peer = in_turns(jobs)
    check_equal(len(found), count)
    note = f"{ratio(seconds, alone)} as long as one file"
    if not peer:
        return Result(seconds, threads=thread_count(None), note=note)
    check_equal(found, peer[0][1])
    return Result(seconds, "bgolly on each", peer[0][0], threads=thread_count(None), note=note)


ROWS = {
    "load": load,
    "load-13k": lambda: load(12_953),  # Ten times the cells.
    "run-200-files": partial(many, "run"),
    "identify-200-files": partial(many, "identify"),
}
