"""Run rows, each in a process of its own, and print them as a Markdown table."""

import argparse
import multiprocessing
import platform
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from fnmatch import fnmatch
from importlib import import_module

from benchmarks import harness
from lifeplane.jit import target
from lifeplane.runtime.threads import thread_count

MODULES = (
    "engines",
    "auto",
    "machines",
    "experiments",
    "small",
    "files",
    "start_up",
    "census",
    "search",
    "ships",
    "identify",
    "families",
    "pictures",
    "studio",
)


def all_rows() -> dict[str, Callable[[], harness.Result]]:
    modules = (import_module(f"benchmarks.{name}") for name in MODULES)
    return {name: row for module in modules for name, row in module.ROWS.items()}


def _duration(seconds: float) -> str:
    unit, size = ("s", 1) if seconds >= 0.1 else ("ms", 1e-3) if seconds >= 1e-4 else ("µs", 1e-6)
    return f"{harness.rounded(seconds / size)} {unit}"


def measure(name: str) -> str:
    result = all_rows()[name]()
    peer = ratio = ""
    if result.peer_seconds is not None:
        peer = f"{result.peer}, {_duration(result.peer_seconds)}"
        ratio = harness.ratio(result.peer_seconds, result.seconds)
    peak = f"{harness.peak_memory() / 1e6:,.0f} MB"
    cells = name, ratio, _duration(result.seconds), peer, result.threads, peak, result.note
    return "| " + " | ".join(map(str, cells)) + " |"


def main() -> None:
    names = list(all_rows())
    parser = argparse.ArgumentParser(prog="python -m benchmarks", epilog=f"rows: {' '.join(names)}")
    parser.add_argument(
        "rows", nargs="*", default=["*"], help="names, or patterns such as 'hash-*'"
    )
    wanted = parser.parse_args().rows
    if unknown := [word for word in wanted if not any(fnmatch(name, word) for name in names)]:
        parser.error(f"no such row: {', '.join(unknown)}")
    host = target.host()
    print(f"{host.cpu}, {thread_count(None)} cores, {64 * host.lanes}-bit vectors, ", end="")
    print(f"{platform.system()}, Python {platform.python_version()}\n")
    print("| Row | Ratio | Ours | Peer | Threads | Peak | Notes |\n|---|--:|--:|---|--:|--:|---|")
    for name in names:
        if any(fnmatch(name, word) for word in wanted):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                print(
                    pool.submit(import_module("benchmarks.__main__").measure, name).result(),
                    flush=True,
                )


if __name__ == "__main__":
    main()
