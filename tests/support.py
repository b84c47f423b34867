"""What many tests share: Golly as an oracle, and patterns as plain sets."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

GOLLY = Path(os.environ.get("GOLLY_DATA", "/usr/share/golly"))

needs_golly = pytest.mark.skipif(
    not (shutil.which("bgolly") and GOLLY.is_dir()), reason="needs Golly's bgolly and patterns"
)


def golly_file(name):
    """The pattern with this file name in Golly's collection."""
    return next((GOLLY / "Patterns").rglob(name))


def bgolly(path, generation, algorithm="QuickLife", output=None, extra=()):
    """Run a file to an absolute generation, and return the population that bgolly prints."""
    command = ["bgolly", "-a", algorithm, "-m", str(generation), "-s", f"{GOLLY / 'Rules'}/"]
    command += ["-o", str(output)] if output else []
    done = subprocess.run([*command, *extra, str(path)], capture_output=True, text=True, check=True)
    return int(re.findall(r"^[-\d,]+: ([\d,]+)$", done.stdout, re.M)[-1].replace(",", ""))


def cell_set(pattern):
    return set(map(tuple, pattern.cells().tolist()))


def random_grid(seed, height, width, density=0.4):
    return (np.random.default_rng(seed).random((height, width)) < density).astype(np.uint8)


def python(code, *, timeout=300, **environment):
    """Run code in a fresh interpreter."""
    return subprocess.run(
        [sys.executable, "-c", code],
        capture_output=True,
        text=True,
        timeout=timeout,
        env=os.environ | {name: str(value) for name, value in environment.items()},
    )
