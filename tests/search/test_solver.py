"""Stopping a search, and refusing one."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from support import python, random_grid

import lifeplane as lp
from lifeplane.search import TimedOut, encoding, is_orphan, periodic, predecessor, solver

GLIDER = lp.named("glider")
HARD = lp.Pattern.from_array(random_grid(1, 30, 30, 0.3))


@pytest.fixture
def children(monkeypatch):
    """The processes that a test starts: a solver, its guard, and so on."""
    started, popen = [], subprocess.Popen
    solver._kill_idle()
    monkeypatch.setattr(
        subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)) or started[-1]
    )
    return started


@pytest.mark.parametrize(
    "search",
    [
        lambda: predecessor(HARD, 6, 6, timeout=0.2),
        lambda: predecessor(HARD[1], minimal=True, timeout=0.5),
        lambda: is_orphan(random_grid(1, 100, 100, 0.7), timeout=0.01),
        lambda: next(periodic(20, 20, 19, timeout=0.2)),
        lambda: list(periodic(12, 12, 1, timeout=0.2)),
    ],
)
def test_a_time_out_is_never_an_answer(search):
    with pytest.raises(TimedOut, match="unknown"):
        search()
    assert predecessor(GLIDER)[1] == GLIDER


@pytest.mark.parametrize("error", [TimedOut, KeyboardInterrupt, ZeroDivisionError])
def test_a_search_that_was_stopped_never_ends_as_a_proof_does(error):
    def cancel(_fraction):
        raise error

    how = {"timeout": 0.05} if error is TimedOut else {"progress": cancel}
    stopped = periodic(20, 20, 19, **how)
    for _ in range(3):
        with pytest.raises(error):
            next(stopped, None)


def test_progress_cancels_and_the_solver_ends(children):
    def cancel(_fraction):
        if children:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        predecessor(HARD, 6, 6, progress=cancel)
    assert [child.poll() is None for child in children] == [False, False]


def test_a_solver_that_dies_gives_no_answer(children):
    with pytest.raises(lp.LifeError, match="no answer"):
        predecessor(HARD, 6, 6, progress=lambda _: children and children[0].kill())


def test_small_searches_share_a_process(children):
    for _ in range(3):
        predecessor(GLIDER)
    assert len(children) == 2
    for solver_or_guard in -2, -1:
        children[solver_or_guard].kill()
        children[solver_or_guard].wait()
        assert predecessor(GLIDER)[1] == GLIDER
    assert [child.poll() is None for child in children] == 4 * [False] + 2 * [True]


def test_searches_at_once_keep_apart():
    patterns = [lp.named(name) for name in ("glider", "lwss", "beehive", "toad")]
    waiting = periodic(4, 3, 1)
    first = next(waiting)
    with ThreadPoolExecutor(2) as pool:
        assert [q[1] for q in pool.map(predecessor, patterns)] == patterns
    assert [first, *waiting] == list(periodic(4, 3, 1))


@pytest.mark.skipif(os.name == "nt", reason="sends a signal to a group of processes")
def test_ctrl_c_ends_the_command_and_its_solver():
    code = (
        "import sys, lifeplane.search.solver as s, lifeplane.cli.main as m\n"
        "solve = s.Solver.solve\n"
        "s.Solver.solve = lambda self: print(flush=True) or solve(self)\n"
        "sys.exit(m.main('search periodic 20x20 --period 19'.split()))"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], process_group=0, **pipes) as command:
        command.stdout.readline()
        os.killpg(command.pid, signal.SIGINT)
        assert b"Traceback" not in command.communicate(timeout=60)[1]
    assert command.returncode == 130
    with pytest.raises(ProcessLookupError):
        os.killpg(command.pid, 0)


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("forks", [False, True] if hasattr(os, "fork") else [False])
def test_the_solver_ends_with_a_parent_that_is_killed(forks):
    """The parent says when its solver is deep in a search that would take years."""
    code = f"""
import os, sys, psutil, lifeplane as lp

def progress(_fraction):
    children = psutil.Process().children(recursive=True)
    if any(child.cpu_times().user > 0.6 for child in children):
        if not {forks} or os.fork():
            print(*(child.pid for child in children), flush=True)
        sys.stdin.read()
        os._exit(0)

next(lp.search.periodic(20, 20, 19, progress=progress))
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as parent:
        orphans = [psutil.Process(int(word)) for word in parent.stdout.readline().split()]
        assert orphans
        parent.kill()
        patience = time.monotonic() + 10
        while any(map(is_running, orphans)) and time.monotonic() < patience:
            time.sleep(0.01)
        left = list(filter(is_running, orphans))
        for process in left:
            process.kill()
        assert not left


def test_wrong_clauses_are_caught_by_the_engines(monkeypatch):
    monkeypatch.setattr(encoding, "add_generation", lambda *_: None)
    monkeypatch.setattr(encoding, "add_distinct", lambda *_: None)
    for search in (
        lambda: predecessor(GLIDER),
        lambda: is_orphan(GLIDER.to_array()),
        lambda: list(periodic(3, 3, 2)),
        lambda: lp.search.solve("O??", 1),
        lambda: lp.search.stator(lp.named("beacon")),
    ):
        with pytest.raises(RuntimeError, match="contradict"):
            search()


def test_the_missing_extra_is_named():
    done = python(
        "import sys, lifeplane as lp; sys.modules['pysat'] = None; lp.search.periodic(3, 3, 1)"
    )
    assert "LifeError: searching needs the 'search' extra" in done.stderr


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (lambda: predecessor(GLIDER, margin=10**30), "limited to 100,000 cells"),
        (lambda: predecessor(GLIDER, 10**30), "limited to 1,000 generations"),
        (lambda: predecessor(GLIDER.with_rule("Life:T2000000000")), "smaller box or board"),
        (lambda: predecessor(GLIDER, margin=30, minimal=True), "limited to 2,500 cells"),
        (lambda: predecessor(GLIDER, -1), "0 or more"),
        (lambda: predecessor(GLIDER, margin=1.5), "whole number"),
        (lambda: predecessor(GLIDER, timeout=-1), "seconds"),
        (lambda: predecessor(GLIDER, timeout=float("nan")), "seconds"),
        (lambda: predecessor(GLIDER, timeout="5"), "seconds"),
        (lambda: predecessor([[1]]), "expected a Pattern"),
        (lambda: predecessor(GLIDER.with_rule("Brian's Brain")), "two states.*such as B36/S23"),
        (lambda: is_orphan([[1]], "Bosco"), "eight neighbours"),
        (lambda: is_orphan([[2]]), "0 or 1"),
        (lambda: is_orphan([1, 0]), "2-D"),
        (lambda: is_orphan(np.ones((5, 5)), "Life:T4"), "doesn't fit"),
        (lambda: is_orphan(np.ones((400, 400))), "limited to"),
        (lambda: periodic(0, 3, 1), "width must be 1 or more"),
        (lambda: periodic(3, 3, 0), "period must be 1 or more"),
        (lambda: periodic(3, 3, 1, 5), "a pair"),
        (lambda: periodic(3, 3, 1, symmetry="D3"), "choose from C1"),
        (lambda: periodic(100, 100, 100), "limited to"),
        (lambda: periodic(5, 5, 1, rule="Life:T4"), "doesn't fit"),
        (lambda: periodic(4, 4, 4, (1, 1), "Life:T9"), "leave ':T9,9' off"),
    ],
)
def test_refusals(search, message):
    with pytest.raises(ValueError, match=message) as caught:
        search()
    assert isinstance(caught.value, lp.LifeError)
