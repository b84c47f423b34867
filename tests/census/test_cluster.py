"""A real Dask scheduler and worker processes, on loopback."""

import json
import socket
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, contextmanager

import numpy as np
import pytest
from support import random_grid

import lifeplane as lp
from lifeplane.cli.main import main
from lifeplane.errors import InputError, ResourceError
from lifeplane.soup_search import cluster, workers

distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


def new_scheduler():
    return distributed.LocalCluster(n_workers=0, scheduler_kwargs={"dashboard": False}, **LOOPBACK)


@contextmanager
def worker_of(client):
    """A new worker's process, and the scheduler's record of it."""
    scheduler, name = client.cluster.scheduler, uuid.uuid4().hex
    command = [sys.executable, "-m", "distributed.cli.dask_worker", client.scheduler.address]
    command += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
    command += ["--dashboard-address=127.0.0.1:0", f"--name={name}"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while name not in scheduler.aliases:
                assert process.poll() is None
                time.sleep(0.02)
            yield process, scheduler.workers[scheduler.aliases[name]]
        finally:
            process.kill()
    while name in scheduler.aliases:
        time.sleep(0.02)


@pytest.fixture(scope="module")
def client():
    with ExitStack() as stack:
        scheduler = stack.enter_context(new_scheduler())
        client = stack.enter_context(distributed.Client(scheduler, set_as_default=False))
        for _ in range(2):
            stack.enter_context(worker_of(client))
        yield client


def test_a_census_on_a_cluster_equals_the_local_one(client, tmp_path):
    arguments = (1500, "x", "HighLife", "C1")
    assert lp.census(*arguments, client=client, state=tmp_path / "s.db") == lp.census(*arguments)


def test_the_command_takes_a_scheduler(client, capsys):
    arguments = ["--soups", "300", "--seed", "abc", "--symmetry", "D2_x", "--json"]
    assert main(["census", *arguments, "--scheduler", client.scheduler.address]) == 0
    expected = lp.census(300, "abc", symmetry="D2_x").counts
    assert json.loads(capsys.readouterr().out)["counts"] == expected


def test_killing_a_worker_in_mid_census_changes_nothing(client):
    with worker_of(client) as (victim, record):

        def kill_when_busy(fraction):
            if fraction and victim.poll() is None and record.processing:
                victim.kill()

        result = lp.census(8000, "abc", client=client, progress=kill_when_busy)
        assert victim.poll() is not None
    assert result == lp.census(8000, "abc")


def test_tasks_in_flight_are_bounded_and_dropped_on_giving_up(client):
    tasks, seen = client.cluster.scheduler.tasks, []

    def watch(fraction):
        seen.append(sum(task.state in ("queued", "processing") for task in list(tasks.values())))
        if fraction > 0 and len(seen) > 50:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lp.census(10**15, "abc", client=client, progress=watch)
    assert 2 <= max(seen) <= workers.TASKS_PER_WORKER * len(client.nthreads())
    assert not client.futures


def test_a_board_in_chunks_equals_the_local_one_though_a_worker_is_killed(client):
    board = random_grid(1, 256, 256)
    lazy = lp.step(da.from_array(board, chunks=64), 40, boundary="torus")
    with worker_of(client) as (victim, record):
        result = client.compute(lazy)
        while not (result.done() or record.has_what):
            time.sleep(0.005)
        assert not result.done()
        victim.kill()
        assert np.array_equal(result.result(), lp.step(board, 40, boundary="torus"))


def test_a_cluster_that_stops_is_one_clear_error():
    with (
        new_scheduler() as scheduler,
        distributed.Client(scheduler, set_as_default=False) as client,
        pytest.raises(ResourceError, match="cluster stopped"),
    ):
        lp.census(100, "abc", client=client, progress=lambda _: scheduler.close())


def test_an_address_where_no_scheduler_listens_is_reported(monkeypatch, capsys):
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert main(["census", "--soups", "1", "--scheduler", address]) == 1
    assert f"no Dask scheduler answers at {address}" in capsys.readouterr().err


@pytest.mark.parametrize("address", ["", "nonsense://"])
def test_what_is_not_an_address_is_refused(address, capsys):
    assert main(["census", "--soups", "1", "--scheduler", address]) == 2
    assert "tcp://HOST:8786" in capsys.readouterr().err


def test_what_is_not_a_client_is_refused():
    with pytest.raises(InputError, match=r"dask\.distributed\.Client"):
        lp.census(1, client="a cluster")
