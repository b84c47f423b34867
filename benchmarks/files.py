"""Reading a large file, and starting the command."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import lifeplane as lp
from benchmarks.harness import Result, best_of, bgolly_process, check_equal, saved, soup


def load(side: int = 4096) -> Result:
    path = saved(lp.Pattern.from_array(soup(side)), "soup.rle")
    seconds, population = best_of(lambda: lp.load(path).population)
    peer_seconds, peer_population = bgolly_process(path, 0)
    check_equal(population, peer_population)
    return Result(seconds, "bgolly -m 0", peer_seconds, note=f"{path.stat().st_size / 1e6:.0f} MB")


def start_up() -> Result:
    """Both sides have their bytecode cached, as they do once installed."""
    command = Path(sysconfig.get_path("scripts"), "lifeplane")
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPYCACHEPREFIX": folder, "PYTHONDONTWRITEBYTECODE": ""}

        def run(*arguments: str | Path) -> bytes:
            return subprocess.check_output(arguments, env=environment)

        record = json.loads(run(command, "run", "glider", "-g", "100", "--json"))
        check_equal(record["bounding_box"], [25, 25, 3, 3])  # A glider moves at c/4.
        seconds, _ = best_of(lambda: run(command, "run", "glider", "-g", "100"))
        peer_seconds, _ = best_of(lambda: run(sys.executable, "-c", "import numpy"))
    return Result(
        seconds, "import numpy", peer_seconds, note=f"{seconds / peer_seconds:.2f}× as long"
    )


# A side of 12,953 makes ten times the cells.
ROWS = {"load": load, "load-13k": lambda: load(12_953), "start-up": start_up}
