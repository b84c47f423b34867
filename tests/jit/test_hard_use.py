"""Threads, forks, Ctrl-C and bounds, each in a process of its own."""

import multiprocessing
import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import python, random_grid

import lifeplane as lp
from lifeplane.runtime import threads

ENGINES = ["dense", "tiles", "hashlife"]


def test_many_python_threads_at_once():
    acorn = lp.named("acorn")
    with ThreadPoolExecutor(6) as pool:
        ends = pool.map(lambda engine: acorn.advance(5206, engine, threads=2), ENGINES * 3)
    assert [end.population for end in ends] == [633] * 9


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_other_processes_after_our_threads_have_run(method):
    done = python(f"""
import multiprocessing, numpy as np, lifeplane as lp
soup = lp.Pattern.from_array(np.random.default_rng(1).random((1500, 1500)) < 0.5)
jobs = [(soup, 100, engine, 2) for engine in {ENGINES}]
here = [lp.Pattern.advance(*job) for job in jobs]
with multiprocessing.get_context("{method}").Pool(2) as pool:
    print(pool.starmap(lp.Pattern.advance, jobs) == here)
""")
    assert done.stdout == "True\n", done.stderr


@pytest.mark.parametrize("engine", ENGINES)
def test_ctrl_c_leaves_a_simulation_at_a_true_generation(engine):
    done = python(f"""
import _thread, threading, numpy as np, lifeplane as lp
soup = lp.Pattern.from_array(np.random.default_rng(1).random((700, 700)) < 0.5, "B34/S34")
simulation = lp.Simulation(soup, "{engine}", memory="200MB")
simulation.step(2)
for delay in (0.01, 0.037, 0.08):
    try:
        threading.Timer(delay, _thread.interrupt_main).start()
        simulation.step(10**9)
    except KeyboardInterrupt:
        simulation.step(1)
print(simulation.pattern == soup.advance(simulation.generation, "dense"))
""")
    assert done.stdout == "True\n", done.stderr


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_bounds_checking_catches_a_bad_index(tmp_path):
    code = """
import numpy as np
from lifeplane.jit import I64, Span, kernel
@kernel
def read(words: Span[I64], index: int) -> int:
    return words[index]
print(read(np.arange(9)[:3], 2), flush=True)
read(np.arange(9)[:3], 3)
"""
    (tmp_path / "reader.py").write_text(code)
    script = f"import runpy; runpy.run_path({str(tmp_path / 'reader.py')!r})"
    done = python(script, LIFEPLANE_BOUNDSCHECK=1, LIFEPLANE_CACHE=tmp_path)
    assert done.returncode == -signal.SIGABRT
    assert done.stdout == f"2\nindex 3 is outside a span of 3, at {tmp_path / 'reader.py'}:6\n"


@pytest.mark.parametrize("engine", ["dense", "tiles"])
def test_a_system_with_no_threads_to_spare(engine, monkeypatch):
    def refuse():
        raise RuntimeError("can't start new thread")

    soup = lp.Pattern.from_array(random_grid(1, 1500, 1500))
    monkeypatch.setattr(threads, "_idle", [])
    monkeypatch.setattr(threads, "_Worker", refuse)
    assert soup.advance(200, engine, threads=4) == soup.advance(200, "hashlife")


def test_whatever_runs_a_routine_keeps_it_loaded():
    """With no routine kept for being recent, code that its user doesn't hold is gone at once."""
    done = python("""
import numpy as np, lifeplane as lp
from lifeplane.run.registry import BACKENDS
from lifeplane.jit import routine, routines

@routine
def nothing(code):
    code.returns(0)

def everything():
    soup, results = lp.soup(100, seed=1), []
    for rule in ("B3/S23", "R2,C0,M1,S5..9,B6..8,NM", "JvN29"):
        for engine in ("auto", *BACKENDS):
            try:
                simulation = lp.Simulation(lp.Pattern.from_array(soup, rule), engine)
            except lp.LifeError:
                continue
            for _ in range(2):
                simulation.step(9)
                nothing()()  # Each load frees what is unused.
                results.append(simulation.population)
    for options in ({}, {"alpha": 0.5}, {"update": "sweep"}, {"rule": ["B36/S23"] * 300}):
        results += [frame.sum() + nothing()() for frame in lp.frames(soup, 2, seed=1, **options)]
    return results, lp.census(20, seed=1, workers=1).counts

usual = everything()
routines._recent.cache_clear()
routines._recent = routines.Routine
print(everything() == usual)
""")
    assert done.stdout == "True\n", done.stderr
