"""Stopping a search, and refusing one."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import python, random_grid

import lifeplane as lp
from lifeplane.search import TimedOut, encoding, is_orphan, periodic, predecessor, solver, worker

GLIDER = lp.named("glider")
HARD = lp.Pattern.from_array(random_grid(1, 30, 30, 0.3))


@pytest.fixture
def children(monkeypatch):
    """The solver's processes that a test starts."""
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
    assert [child.poll() is None for child in children] == [False]


def test_a_solver_that_dies_gives_no_answer(children):
    with pytest.raises(lp.LifeError, match="no answer"):
        predecessor(HARD, 6, 6, progress=lambda _: children and children[0].kill())


def test_small_searches_share_a_process(children):
    for _ in range(3):
        predecessor(GLIDER)
    assert len(children) == 1
    children[0].kill()
    children[0].wait()
    assert predecessor(GLIDER)[1] == GLIDER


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


def test_wrong_clauses_are_caught_by_the_engines(monkeypatch):
    monkeypatch.setattr(encoding, "add_generation", lambda *_: None)
    for search in (
        lambda: predecessor(GLIDER),
        lambda: is_orphan(GLIDER.to_array()),
        lambda: list(periodic(3, 3, 2)),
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


def test_a_spent_budget_is_not_a_proof(monkeypatch, capsysbinary):
    from pysat.examples.genhard import PHP
    from pysat.solvers import Cadical195

    monkeypatch.setattr(worker, "_CONFLICTS", 5)
    with Cadical195(PHP(6).clauses) as cadical:  # Seven pigeons don't fit in six holes.
        assert worker._solve(cadical) is None
    assert capsysbinary.readouterr().out.count(worker.WORKING.encode()) > 1
