"""The compiled-code cache, from fresh processes."""

import ctypes
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import python

import lifeplane
from lifeplane.jit import cache, routine, routines

KERNEL = """
from lifeplane.jit import kernel
from own.helper import OFFSET, scale

@kernel
def answer(n: int) -> int:
    return scale(n) + OFFSET
"""
HELPER = """
from lifeplane.jit import compiled
from own.constants import OFFSET

@compiled
def scale(n: int) -> int:
    return {} * n
"""
RUN = """
import sys
from own.main import answer
print(answer(20), "lifeplane.jit.frontend" in sys.modules)
"""


@pytest.fixture
def project(tmp_path):
    (tmp_path / "own").mkdir()
    (tmp_path / "own/main.py").write_text(KERNEL)
    (tmp_path / "own/helper.py").write_text(HELPER.format(2))
    (tmp_path / "own/constants.py").write_text("OFFSET = 2")
    return tmp_path


def search_path(project):
    return os.pathsep.join([str(project), str(Path(lifeplane.__file__).parent.parent)])


def run(project, cache=None, **environment):
    """The kernel's answer, and whether it had to be compiled."""
    done = python(
        RUN,
        PYTHONPATH=search_path(project),
        PYTHONDONTWRITEBYTECODE=1,
        LIFEPLANE_CACHE=project / "cache" if cache is None else cache,
        **environment,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_a_warm_start_compiles_nothing_until_any_source_changes(project):
    assert [run(project), run(project)] == ["42 True", "42 False"]
    (project / "own/helper.py").write_text(HELPER.format(3))
    assert run(project) == "62 True"
    (project / "own/constants.py").write_text("OFFSET = 5")
    assert run(project) == "65 True"


def test_damage_is_repaired(project):
    run(project)
    (stored,) = (project / "cache").glob("kernel-*")
    whole = stored.read_bytes()
    for damaged in (b"", whole[:200] + bytes([whole[200] ^ 1]) + whole[201:]):
        stored.write_bytes(damaged)
        assert run(project) == "42 True"
    assert run(project) == "42 False"


def test_a_cache_that_cannot_be_written_is_done_without(project):
    # A file in the way stops even root.
    blocked = project / "own/constants.py"
    assert run(project, "", HOME=blocked, XDG_CACHE_HOME="") == "42 True"


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_nothing_is_loaded_that_another_user_could_have_written(project):
    def contents():
        return {path.name: path.stat().st_ino for path in folder.iterdir()}

    run(project)
    folder = project / "cache"
    (stored,) = folder.glob("kernel-*")
    before = contents()
    for mode in 0o1777, 0o770, 0o702:
        folder.chmod(mode)
        assert run(project) == "42 True"
    assert contents() == before
    folder.chmod(0o755)
    assert run(project) == "42 False"
    stored.chmod(0o666)
    assert [run(project), run(project)] == ["42 True", "42 False"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
def test_the_folder_of_another_user_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setenv("LIFEPLANE_CACHE", str(tmp_path))
    built = []

    @routine
    def counted(code):
        built.append(1)
        code.returns(0)

    for _ in range(2):
        counted().writer.load()
    assert len(built) == 1
    monkeypatch.setattr(os, "geteuid", lambda: tmp_path.stat().st_uid + 1)
    counted().writer.load()
    assert len(built) == 2


@pytest.mark.skipif(os.name == "nt", reason="needs the pwd module")
@pytest.mark.parametrize(
    ("chosen", "first"),
    [
        ("", ""),
        ("~/code", ""),
        ("", "import os; os.environ['HOME'] = os.path.abspath('missing')"),
        # As older releases of platformdirs do.
        ("", "import platformdirs as p; p.user_cache_dir = lambda *_, **__: '~/.cache/lifeplane'"),
    ],
)
def test_with_no_home_folder_nothing_is_kept(project, monkeypatch, chosen, first):
    monkeypatch.chdir(project)
    monkeypatch.delenv("HOME", raising=False)
    (project / "~").mkdir()
    before = set(project.rglob("*"))
    done = python(
        "import pwd; pwd.getpwuid = {}.__getitem__\n" + first + RUN,
        PYTHONPATH=search_path(project),
        PYTHONDONTWRITEBYTECODE=1,
        LIFEPLANE_CACHE=chosen,
        XDG_CACHE_HOME="",
    )
    assert (done.stdout, done.stderr) == ("42 True\n", "")
    assert set(project.rglob("*")) == before


def test_processes_that_start_together(project, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", search_path(project))
    monkeypatch.setenv("LIFEPLANE_CACHE", str(project / "cache"))
    both = [subprocess.Popen([sys.executable, "-c", RUN], stdout=subprocess.PIPE) for _ in "ab"]
    assert [process.communicate()[0].split()[0] for process in both] == [b"42", b"42"]
    assert run(project) == "42 False"
    assert len(list((project / "cache").glob("kernel-*"))) == 1


GLIDER = """
import lifeplane as lp
print(lp.named("glider").advance(400, "dense").population)
"""


def test_an_edit_recompiles_only_what_it_can_reach(tmp_path):
    copy = shutil.copytree(Path(lifeplane.__file__).parent, tmp_path / "lifeplane")

    def edited(name, old="", new=""):
        """The glider's population after an edit, and how many files were compiled for it."""
        text = (copy / name).read_text(encoding="utf-8")
        assert old in text
        (copy / name).write_text(text.replace(old, new) + "# Edited.\n", encoding="utf-8")
        before = set(tmp_path.glob("cache/*"))
        done = python(GLIDER, PYTHONPATH=tmp_path, LIFEPLANE_CACHE=tmp_path / "cache")
        return int(done.stdout), len(set(tmp_path.glob("cache/*")) - before)

    _, everything = edited("errors.py")
    assert edited("cli/main.py") == edited("textbook.py") == (5, 0)
    assert edited("jit/lowering.py") == (5, everything)
    in_a_method = "[values[output] for", "[values[output] ^ values[output] for"
    assert edited("rules/circuit.py", *in_a_method)[0] == 0


@routine
def constant(code, number):
    code.returns(number)


def test_eviction_is_by_last_use_and_spares_kernels(tmp_path, monkeypatch):
    monkeypatch.setenv("LIFEPLANE_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "MAX_FILES", 6)
    engine = tmp_path / f"kernel-advance-{24 * '0'}.o"
    engine.touch()
    constant(0).writer.load()
    (favourite,) = tmp_path.glob("constant-*")
    for number in range(1, 8):
        for path in tmp_path.iterdir():  # A minute goes by.
            os.utime(path, (path.stat().st_mtime - 60,) * 2)
        constant(0).writer.load()
        constant(number).writer.load()
        assert favourite.exists()
    assert engine.exists()
    assert len(list(tmp_path.iterdir())) <= 1 + 6


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_thousands_of_loads_keep_only_the_code_in_use():
    def executable_bytes():
        lines = map(str.split, Path("/proc/self/maps").read_text().splitlines())
        spans = (line[0].split("-") for line in lines if "x" in line[1] and len(line) == 5)
        return sum(int(end, 16) - int(start, 16) for start, end in spans)

    held, kinds = constant(-1).address, routines.MAX_LOADED + 10
    sizes = []
    for _ in range(8):  # Each has been dropped by the time that its turn comes again.
        assert [constant(number)() for number in range(kinds)] == list(range(kinds))
        sizes.append(executable_bytes())
    assert 0 < max(sizes) < 1.1 * sizes[0]
    assert ctypes.CFUNCTYPE(ctypes.c_int64)(held)() == -1


@pytest.mark.parametrize(("seconds", "said"), [(0, "done"), (1.5, "compiling\nwritten\ndone")])
def test_only_a_wait_that_can_be_felt_is_announced(tmp_path, seconds, said):
    code = f"""
import time
from lifeplane import jit
jit.on_compile(lambda: print("compiling"))
@jit.routine
def slow(code, seconds):
    if seconds:
        time.sleep(seconds)
        print("written")
slow({seconds}).address
slow(0).address
print("done")
"""
    assert python(code, LIFEPLANE_CACHE=tmp_path).stdout.strip() == said
