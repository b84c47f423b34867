"""The thread pool and the holding back of signals, with a signal at every instant in turn."""

import os
import signal
import time
from queue import SimpleQueue

import pytest
from support import python, signalled_at

from lifeplane.runtime import threads
from lifeplane.runtime.interrupts import uninterrupted
from lifeplane.runtime.threads import run_parallel, start_job

STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]


@pytest.fixture(autouse=True)
def every_stop_raises():
    usual = {number: signal.signal(number, signal.default_int_handler) for number in STOPS}
    yield
    for number, handler in usual.items():
        signal.signal(number, handler)


def signalled_at_each_instant(function, number=signal.SIGINT):
    """Call it again and again, with the signal at a later call or return each time."""
    instant = 0
    while signalled_at(instant, function, number):
        yield
        instant += 1
    assert instant > 10


@pytest.mark.parametrize("number", STOPS)
def test_a_block_is_done_whole_or_not_at_all(number):
    steps = []

    def block():
        with uninterrupted(), uninterrupted():
            steps.append("begun")
            steps.append("done")

    for _ in signalled_at_each_instant(block, number):
        assert steps in ([], ["begun", "done"])
        steps.clear()
        for later in STOPS:
            with pytest.raises(KeyboardInterrupt):
                signal.raise_signal(later)


def test_no_task_outlives_a_ctrl_c():
    running = set()
    state = {"dismissed": False}

    def task(index):
        """The others wait for task 0, as those of the engines do."""
        if index == 0:
            return dismiss()
        running.add(index)
        while not state["dismissed"]:
            time.sleep(0.001)
        time.sleep(0.002)
        return running.remove(index)

    def dismiss():
        state["dismissed"] = True

    for _ in signalled_at_each_instant(lambda: run_parallel(task, 3, dismiss)):
        assert not running
        state["dismissed"] = False
        time.sleep(0.002)
        assert not running
        run_parallel(str, 3)  # So that each call finds two threads, and has the same instants.


def test_a_ctrl_c_is_not_taken_for_a_thread_that_cannot_start(monkeypatch):
    monkeypatch.setattr(threads, "_idle", [])
    assert list(signalled_at_each_instant(lambda: threads._take_workers(1)))


def test_a_job_runs_while_the_caller_goes_on():
    given = SimpleQueue()
    job = start_job(given.get)
    given.put(7)
    assert job.result() == 7


def test_results_come_in_order_and_an_error_is_raised():
    assert run_parallel(lambda index: index * index, 4) == [0, 1, 4, 9]
    with pytest.raises(ZeroDivisionError):
        run_parallel(lambda index: 1 / (index - 2), 4)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="forks")
def test_the_pool_works_after_a_fork_and_after_the_main_thread():
    code = """
import os, threading
from lifeplane.runtime.threads import run_parallel, start_job

def late():
    threading.main_thread().join()
    print(run_parallel(str, 5))

run_parallel(str, 3)
if not os.fork():
    print(run_parallel(str, 3), flush=True)
    os._exit(0)
os.wait()
threading.Thread(target=late).start()
"""
    assert python(code, timeout=60).stdout == f"{list('012')}\n{list('01234')}\n"
