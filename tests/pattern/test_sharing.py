"""A simulation under Ctrl-C at any moment, and among threads; a pattern across a fork."""

import gc
import itertools
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import cell_set, python, signalled_at

import lifeplane as lp

ACORN = lp.named("acorn")
HISTORY = list(
    itertools.accumulate(
        range(700), lambda c, _: lp.textbook.live_cells(c), initial=cell_set(ACORN)
    )
)
FAR = (-500, -500)


@pytest.mark.parametrize("engine", ["auto", "dense", "tiles", "hashlife"])
def test_ctrl_c_at_any_moment_of_a_step_loses_nothing(engine):
    simulation = lp.Simulation(ACORN, engine)
    for moment in itertools.count():
        if simulation.generation > 600 or not moment:
            simulation.reset()
            simulation.step(5)
            simulation.step(1)
        before = simulation.generation
        was_signalled = signalled_at(moment, simulation.step)
        gc.collect(0)  # An abandoned generator is closed only now.
        assert simulation.generation in (before, before + 1), moment
        if not was_signalled:
            break
        if moment % 5 == 0:
            assert cell_set(simulation.pattern) == HISTORY[simulation.generation], moment
    assert moment > 30


@pytest.mark.parametrize("change", ["edit", "rewind", "reset"])
def test_ctrl_c_at_any_moment_of_a_change_leaves_it_whole_or_undone(change):
    def block_at(x):
        return [(FAR[0] + x + i, FAR[1] + j) for i in (0, 1) for j in (0, 1)]

    for moment in itertools.count(step=3):
        simulation = lp.Simulation(ACORN)
        simulation.step(4)
        simulation.set_cells(block_at(0))
        simulation.step(4)
        action = {
            "edit": lambda s=simulation: s.set_cells(block_at(9)),
            "rewind": lambda s=simulation: s.rewind(6),
            "reset": simulation.reset,
        }[change]
        was_signalled = signalled_at(moment, action)
        now, cells = simulation.generation, cell_set(simulation.pattern)
        extra = cells - HISTORY[now]
        undone, whole = (8, 4), {"edit": (8, 8), "rewind": (2, 0), "reset": (0, 0)}[change]
        assert (now, len(extra)) in (undone, whole), moment
        simulation._checkpoints.clear()  # So that only the log can bring the cells back.
        simulation.step(3)
        simulation.rewind(3)
        assert cell_set(simulation.pattern) == cells, moment
        if not was_signalled:
            break


def test_a_signal_handler_that_reads_sees_a_true_generation():
    simulation, seen = lp.Simulation(ACORN, "tiles"), []
    usual = signal.signal(signal.SIGUSR1, lambda *_: seen.append(simulation.pattern))
    try:
        simulation.step(3)
        for moment in range(400):
            signalled_at(moment, simulation.step, signal.SIGUSR1)
    finally:
        signal.signal(signal.SIGUSR1, usual)
    assert len(seen) > 50
    assert all(cell_set(each) == HISTORY[each.generation] for each in seen)


@pytest.fixture
def restless_threads():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


@pytest.mark.parametrize("engine", ["auto", "dense", "tiles", "hashlife"])
def test_two_threads_step_while_a_third_reads(engine, restless_threads):
    simulation, seen = lp.Simulation(ACORN, engine), {}
    with ThreadPoolExecutor(2) as pool:
        steppers = [pool.submit(lambda: [simulation.step() for _ in range(350)]) for _ in range(2)]
        while not all(each.done() for each in steppers):
            pattern = simulation.pattern
            seen[pattern.generation] = pattern
        for each in steppers:
            each.result()
    assert simulation.generation == 700
    assert all(cell_set(pattern) == HISTORY[at] for at, pattern in seen.items())
    while simulation.generation:
        simulation.rewind(7)
        assert cell_set(simulation.pattern) == HISTORY[simulation.generation]


def test_a_reader_need_not_wait_for_an_endless_step():
    start = lp.Pattern.from_array(lp.soup(100, seed=1), "B34/S34", "torus")
    simulation, is_read = lp.Simulation(start), threading.Event()

    def until_read(_):
        if is_read.is_set():
            raise TimeoutError

    with ThreadPoolExecutor(1) as pool:
        stepping = pool.submit(simulation.step, 10**15, until_read)
        while not (pattern := simulation.pattern).generation:
            pass
        is_read.set()
        assert type(stepping.exception()) is TimeoutError
    assert pattern == start.advance(pattern.generation, "dense")


def test_a_child_forked_while_a_property_is_being_worked_out_can_work_out_its_own():
    done = python("""
import os, signal, threading
from lifeplane.core.caching import cached_property

class Slow:
    @cached_property
    def value(self):
        if threading.current_thread() is not threading.main_thread():
            inside.set(), forked.wait()
        return 7

inside, forked = threading.Event(), threading.Event()
threading.Thread(target=lambda: Slow().value).start()
inside.wait()
if not (child := os.fork()):
    signal.alarm(20)
    os._exit(Slow().value)
forked.set()
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
""")
    assert done.stdout == "7\n", done.stderr


def test_a_forked_child_is_told_of_a_simulation_that_another_thread_was_stepping():
    done = python("""
import copy, os, signal, threading
import lifeplane as lp

idle = lp.Simulation(lp.named("glider"), "tiles")
busy = copy.copy(idle)
inside, forked = threading.Event(), threading.Event()

class Eight:
    def __index__(self):  # `step` reads its count when it has taken its turn.
        inside.set(), forked.wait()
        return 8

(thread := threading.Thread(target=busy.step, args=(Eight(),))).start()
inside.wait(20)
if not (child := os.fork()):
    signal.alarm(20)
    idle.step(4)
    print(idle.population, flush=True)
    try:
        busy.step()
    except lp.LifeError as error:
        print(error, flush=True)
    os._exit(0)
forked.set()
thread.join()
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), busy.generation)
""")
    assert done.stdout.startswith("5\nanother thread was using this Simulation"), done.stderr
    assert done.stdout.endswith("\n0 8\n")
