"""What many tests share: Golly as an oracle, and patterns as plain sets."""

import itertools
import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import lifeplane as lp
from lifeplane.arrays import quick
from lifeplane.backends.job import Job
from lifeplane.run import planner, registry
from lifeplane.runtime.memory import MemoryLimit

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


@contextmanager
def only_back_end(name):
    """Leave the planner no other. If that one refuses a job, the test is skipped."""
    refusal = planner.refusal
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(registry, "BACKENDS", {name: registry.BACKENDS[name]})
        patch.setattr(
            planner, "refusal", lambda *why: pytest.skip(f"not for {name}: {refusal(*why)}")
        )
        quick._first_answer.cache_clear()
        try:
            yield
        finally:
            quick._first_answer.cache_clear()


def job_for(owner, cells, generation=0, generations=1):
    """Under the rule of a back end or of a pattern."""
    return Job(cells, owner.rule, generation, None, generations, 1, MemoryLimit())


def back_ends(**wanted):
    """The names of those in the registry whose class has these values."""
    kinds = map(registry._imported, registry.BACKENDS.values())
    return [kind.name for kind in kinds if all(getattr(kind, k) == v for k, v in wanted.items())]


def on_back_end(name, start):
    """A simulation of a pattern on that back end, or else the test is skipped."""
    try:
        return lp.Simulation(start, name)
    except lp.LifeError as refusal:
        pytest.skip(f"not for {name}: {refusal}")


def identified_on_the_engines(pattern):
    """`identify` itself would ask the arena."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(import_module("lifeplane.analysis.identify"), "_from_arena", lambda *_: None)
        return lp.identify(pattern)


def signalled_at(moment, action, number=signal.SIGINT):
    """Run `action` with a signal at its nth call or return. False if it has fewer."""
    moments = itertools.count()

    def send(_frame, event, _what):
        # Python looks for signals after a call to a built-in function, and not before.
        if event != "c_call" and next(moments) == moment:
            signal.raise_signal(number)

    try:
        sys.setprofile(send)
        action()
        sys.setprofile(None)
    except KeyboardInterrupt:
        sys.setprofile(None)
        return True
    was_sent = next(moments) > moment
    raises = signal.getsignal(number) is signal.default_int_handler
    assert not (was_sent and raises), "the signal was lost"
    return was_sent
