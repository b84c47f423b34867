import ctypes
import os
import struct
import sys
from types import SimpleNamespace

import psutil
import pytest
from support import python

import lifeplane as lp
from lifeplane.runtime import containers, memory
from lifeplane.runtime.threads import thread_count


def write(folder, **files):
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (folder / name.replace("_", ".", 1)).write_text(f"{content}\n")


@pytest.fixture
def groups(tmp_path, monkeypatch):
    """`tmp_path` stands for the control groups, and its file `self` says which are ours."""
    monkeypatch.setattr(containers, "_MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(containers, "_ROOT", tmp_path)
    containers.core_quotas.cache_clear()
    yield
    containers.core_quotas.cache_clear()


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"": {"cpu_max": "200000 100000"}}, 2),
        ("0::/", {"": {"cpu_max": "250000 100000"}}, 3),
        ("0::/", {"": {"cpu_max": "1000 100000"}}, 1),
        ("0::/", {"": {"cpu_max": "max 100000"}}, 64),
        ("0::/", {"": {"cpu_max": "9900000 100000"}}, 64),
        ("0::/a/b", {"a": {"cpu_max": "200000 50000"}, "a/b": {"cpu_max": "max 100000"}}, 4),
        ("5:cpu,cpuacct:/a", {"cpu": {"cpu_cfs_quota_us": 500, "cpu_cfs_period_us": 100}}, 5),
        ("5:cpu,cpuacct:/a", {"cpu": {"cpu_cfs_quota_us": -1, "cpu_cfs_period_us": 100}}, 64),
        ("5:cpuset:/a", {"cpu/a": {"cpu_cfs_quota_us": 500, "cpu_cfs_period_us": 100}}, 64),
    ],
)
def test_a_container_quota_bounds_the_threads(
    groups, tmp_path, monkeypatch, membership, files, cores
):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    (tmp_path / "self").write_text(f"{membership}\n")
    for folder, contents in files.items():
        write(tmp_path / folder, **contents)
    assert (thread_count(None), thread_count(7)) == (cores, 7)


def test_a_container_limit_counts_at_any_level(groups, tmp_path):
    (tmp_path / "self").write_text("0::/pod/app\n")
    write(tmp_path / "pod", memory_max=900, memory_current=500, memory_stat="inactive_file 100")
    write(tmp_path / "pod/app", memory_max="max", memory_current=400, memory_stat="anon 1")
    assert list(containers.memory_room()) == [500]


def test_an_older_container_limit_counts_too(groups, tmp_path):
    (tmp_path / "self").write_text("5:cpu,cpuacct:/docker/1\n4:memory:/docker/1\n")
    write(
        tmp_path / "memory",
        memory_limit_in_bytes=900,
        memory_usage_in_bytes=200,
        memory_stat="cache 0",
    )
    assert list(containers.memory_room()) == [700]


GB = 10**9


def pretend(monkeypatch, platform):
    """A machine with 16 GB, of which 12 are free, and no containers."""
    monkeypatch.setattr(memory, "sys", SimpleNamespace(platform=platform, maxsize=sys.maxsize))
    monkeypatch.setattr(containers, "memory_room", tuple)
    figures = SimpleNamespace(total=16 * GB, available=12 * GB)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: figures)


@pytest.mark.skipif(sys.platform == "win32", reason="needs the resource module")
def test_a_mac_gives_more_than_half_of_its_memory_when_asked(monkeypatch):
    pretend(monkeypatch, "darwin")
    memory.MemoryLimit("11GB").require(11 * GB, "this")
    with pytest.raises(lp.LifeError, match="only 12,000 MB was free"):
        memory.MemoryLimit("15GB").require(13 * GB, "this")


def test_the_commit_limit_counts_on_windows(monkeypatch):
    def global_memory_status(status):
        """MEMORYSTATUSEX: its size, the load, then total and free RAM, commit and addresses."""
        assert struct.unpack_from("I", status) == (64,)
        struct.pack_into("II6Q", status, 0, 64, 25, 16 * GB, 12 * GB, 20 * GB, 3 * GB, 2**47, 2**46)

    pretend(monkeypatch, "win32")
    kernel32 = SimpleNamespace(GlobalMemoryStatusEx=global_memory_status)
    monkeypatch.setattr(ctypes, "windll", SimpleNamespace(kernel32=kernel32), raising=False)
    with pytest.raises(lp.LifeError, match="only 3,000 MB was free"):
        memory.MemoryLimit("8GB").require(4 * GB, "this")


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")
@pytest.mark.parametrize("engine", ["auto", "dense", "tiles", "hashlife"])
def test_a_job_too_large_for_the_process_ends_with_a_message(engine):
    done = python(f"""
import psutil, resource, numpy as np, lifeplane as lp
soup = lp.Pattern.from_array(np.random.default_rng(1).random((64, 64)) < 0.5, "B2/S")
for warm in ("dense", "tiles", "hashlife"):
    soup.advance(9, warm).population
room = psutil.Process().memory_info().vms + 6 * 10**6
resource.setrlimit(resource.RLIMIT_AS, (room, room))
try:
    soup.advance(10**6, "{engine}", threads=1)
except lp.LifeError as error:
    print(error)
""")
    assert done.stdout.startswith("out of memory"), done.stderr


def test_tiles_behind_a_glider_are_freed_though_every_step_wakes_them_all():
    simulation = lp.Simulation(lp.named("glider"), "tiles", memory="150kB")
    for _ in range(8000):
        simulation.step(1)
        simulation.step(3)
    assert simulation.pattern == lp.named("glider").translate(8000, 8000)


def test_a_limit_that_the_machine_cannot_meet_is_not_blamed_on_the_caller(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 20 * 10**6)
    with pytest.raises(lp.LifeError, match="only 20 MB was free; close other programs"):
        memory.MemoryLimit("8GB").require(10**9, "this")
    with pytest.raises(lp.LifeError, match="the limit is 1 MB; allow more memory"):
        memory.MemoryLimit("1MB").require(10**9, "this")
