"""The command as a real process, in hard use: Ctrl-C, closed pipes, a full disk, little memory."""

import gzip
import os
import select
import signal
import subprocess
import sys
import time
import zlib
from pathlib import Path

import pytest
from support import python, random_grid

import lifeplane as lp

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's limits and devices")

LIFEPLANE = [sys.executable, "-m", "lifeplane"]
ENDLESS = ["run", "gosper-gun", "-g", "1e15", "--engine", "tiles"]
PATIENCE = 120
STOPS = [getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP")]


@pytest.fixture
def start(tmp_path):
    """Start the command in an empty folder, with buffered output and perhaps resource limits."""
    started = []

    def start(*arguments, limits=None, env=None, ignored=(), **streams):
        import resource

        def prepare():
            for number in STOPS:  # The tests themselves may be run with some ignored.
                signal.signal(number, signal.SIG_IGN if number in ignored else signal.SIG_DFL)
            for name, value in (limits or {}).items():
                resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (value, value))

        process = subprocess.Popen(
            [*LIFEPLANE, *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONUNBUFFERED": "", **(env or {})},
            preexec_fn=prepare,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams},
        )
        started.append(process)
        return process

    yield start
    for process in started:
        process.kill()
        process.wait()


def finish(process, stdin=None):
    """The exit status, the output, and the messages other than the note about compiling."""
    out, err = process.communicate(stdin, timeout=PATIENCE)
    lines = (err or b"").decode().splitlines()
    return process.returncode, out, [line for line in lines if line and "compiling" not in line]


def test_a_pipeline(start):
    first = start("run", "r-pentomino", "-g", "1000", "--format", "mc")
    status, out, _ = finish(start("run", "-", "-g", "103", "--json", stdin=first.stdout))
    assert status == 0
    assert b'"generation": 1103, "population": 116' in out


@pytest.mark.parametrize("command", ["census --show 0 --seed Жизнь", "run --help", "list"])
def test_output_that_the_console_cannot_encode_is_escaped(start, command):
    status, out, messages = finish(start(*command.split(), env={"PYTHONIOENCODING": "ascii"}))
    assert (status, messages) == (0, [])
    assert out.isascii()


def test_gzip_and_binary_formats_pass_through_pipes(start):
    process = start("run", "-", "--format", "npy", stdin=subprocess.PIPE)
    _, array, _ = finish(process, gzip.compress(b"000\n111\n000\n", mtime=0))
    process = start("run", "-", "-g", "0", "--format", "grid", stdin=subprocess.PIPE)
    assert finish(process, array) == (0, b"010\n010\n010\n", [])


def test_output_that_can_only_be_ascii(start, tmp_path):
    (tmp_path / "a.rle").write_text("#N Été\n3o!", encoding="utf-8")
    status, out, _ = finish(start("run", "a.rle", env={"PYTHONIOENCODING": "ascii"}))
    assert status == 0
    assert rb"\xc9t\xe9" in out


@pytest.mark.parametrize("arguments", [["list"], ["run", "glider"], [*ENDLESS, "--every", "1"]])
def test_a_closed_pipe_ends_it_quietly(start, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*arguments, stdout=writer)
    os.close(writer)
    assert finish(process) == (1, None, [])


@pytest.mark.parametrize("arguments", [[], ["-o", "-"], ["-o", "/dev/full", "--format", "rle"]])
def test_a_full_device(start, arguments):
    with Path("/dev/full").open("wb") as full:
        status, _, messages = finish(start("run", "glider", *arguments, stdout=full))
    assert status == 1
    assert len(messages) == 1
    assert "no space left" in messages[0]


def test_it_works_with_its_output_streams_closed(tmp_path):
    arguments = [*LIFEPLANE, "run", "glider", "-o", tmp_path / "a.txt"]
    assert subprocess.run(["sh", "-c", '"$@" >&- 2>&-', "sh", *arguments]).returncode == 0
    assert (tmp_path / "a.txt").read_text().count("1") == 5


def test_a_disk_that_fills_leaves_the_old_file(start, tmp_path):
    lp.Pattern.from_array(random_grid(1, 1000, 1000)).save(tmp_path / "a.rle")
    before = (tmp_path / "a.rle").read_bytes()
    process = start("run", "a.rle", "-o", "a.rle", limits={"FSIZE": 200_000})
    assert finish(process) == (1, b"", ["lifeplane: can't write a.rle: file too large"])
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.mark.parametrize("stop", STOPS)
@pytest.mark.parametrize("others_ignored", [False, True])
def test_a_stop_during_a_write_leaves_the_old_file(start, tmp_path, stop, others_ignored):
    """`nohup` ignores SIGHUP, and a script's background jobs ignore Ctrl-C."""
    old = tmp_path / "a.txt.gz"
    old.write_bytes(b"old")
    ignored = set(STOPS) - {stop} if others_ignored else ()
    arguments = "run", "glider", "-g", "0", "--box", "0,0,30000,30000", "-o", old.name
    process = start(*arguments, ignored=ignored)
    wait_until(lambda: any(path.stat().st_size for path in tmp_path.glob(".*.tmp")))
    for number in *ignored, stop:
        process.send_signal(number)
    assert finish(process)[0] == 128 + stop
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize("stop", STOPS)
def test_a_stopped_search_keeps_its_results(start, tmp_path, stop):
    process = start("search", "periodic", "12x12", "-p", "1", "-o", "a.rle")
    assert process.stdout.readline().startswith(b"found")
    process.send_signal(stop)
    assert finish(process)[0] == 128 + stop
    saved = lp.load(tmp_path / "a.rle")
    assert saved.population > 0
    assert saved[1] == saved


def test_a_repeated_signal_lets_the_saving_finish():
    code = """
import signal, sys
from lifeplane.cli import list, main

def command(**_):
    try:
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.raise_signal(signal.SIGTERM)
        print("saved")

list.command.callback = command
sys.exit(main.main(["list"]))
"""
    ended = python(code)
    assert (ended.returncode, ended.stdout) == (143, "saved\n")


def test_a_terminal_gets_a_progress_bar_and_its_cursor_back_after_ctrl_c(start):
    ours, theirs = os.openpty()
    process = start(*ENDLESS, stderr=theirs, env={"TERM": "xterm"})
    shown = bytearray()

    def has_shown(text):
        while select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 4096))
        return text in shown

    wait_until(lambda: has_shown(b"Running") and has_shown(b"%"))
    process.send_signal(signal.SIGINT)
    wait_until(lambda: has_shown(b"\x1b[?25h"))
    assert finish(process)[:2] == (130, b"")
    assert not has_shown(b"Traceback")
    os.close(ours)
    os.close(theirs)


@pytest.mark.parametrize("delay", [0, 0.3])
def test_ctrl_c_during_the_first_compilation(start, tmp_path, delay):
    process = start(*ENDLESS, env={"LIFEPLANE_CACHE": str(tmp_path / "cache")})
    wait_until(lambda: any(tmp_path.glob("cache/*")))
    time.sleep(delay)
    process.send_signal(signal.SIGINT)
    assert finish(process) == (130, b"", [])


@pytest.mark.parametrize(
    ("stop", "ctrl_c"), [(signal.SIGINT, "default_int_handler"), (signal.SIGTERM, "SIG_IGN")]
)
def test_a_stop_that_lands_in_a_destructor_is_not_lost(stop, ctrl_c):
    code = f"""
import signal, sys, threading
from lifeplane.cli import list, main

class Interrupted:
    def __del__(self):
        signal.raise_signal({stop:d})

def command(**_):
    Interrupted()
    for _ in range({100 * PATIENCE}):
        threading.Event().wait(0.01)

signal.signal(signal.SIGINT, signal.{ctrl_c})
list.command.callback = command
sys.exit(main.main(["list"]))
"""
    ended = python(code)
    assert (ended.returncode, ended.stderr.strip()) == (128 + stop, "")


def test_a_short_run_imports_nothing_heavy():
    code = "import sys; from lifeplane.cli.main import main; main(['run', 'glider', '-g', '100'])"
    python(code)
    loaded = python(f"{code}; print(*sys.modules)").stdout.split()
    assert "lifeplane.cli.run" in loaded
    assert not {
        "lifeplane.jit.frontend",
        "rich",
        "PIL",
        "lifeplane.cli.census",
        "lifeplane.analysis",
    } & {*loaded}


def refusal(start, *arguments):
    """The last message of a command that must refuse its input, in little memory and time."""
    lp.parse("3o!").to_text()  # The compiler is not under test.
    status, out, messages = finish(start(*arguments, limits={"DATA": 400 << 20, "CPU": 10}))
    assert (status, out) == (2, b""), messages
    assert len(messages) == 1 or messages[0].startswith("Usage")
    return messages[-1]


def gzip_bomb(path):
    piece = gzip.compress(b" " * 2**24, mtime=0)
    path.write_bytes(gzip.compress(b"x = 1, y = 1\n", mtime=0) + 65 * piece)


def gzip_bomb_that_admits_its_size(path):
    """One member, whose middle is repeated. Its checksum is never reached."""
    packer = zlib.compressobj(wbits=31)
    first, again = (packer.compress(b" " * 2**24) + packer.flush(zlib.Z_FULL_FLUSH) for _ in "12")
    # Damage stands where a reader that measured it all would arrive before the limit.
    path.write_bytes(first + 8 * again + b"\xff" * 100 * len(again) + (2**31).to_bytes(4, "little"))


def table(states, *lines):
    settings = f"@TABLE\nn_states:{states}\nneighborhood:Moore\nsymmetries:rotate4\n"
    return settings + "\n".join(lines)


def sparse_file(path):
    with path.open("wb") as file:
        file.truncate(2**30 + 1)


def diagonal(levels):
    nodes = (f"{level} {level - 3} 0 0 {level - 3}\n" for level in range(4, levels + 1))
    return "[M2]\n*$\n" + "".join(nodes)


@pytest.mark.parametrize(
    ("content", "flags", "limit"),
    [
        (gzip_bomb, "", "1 GiB"),
        (gzip_bomb_that_admits_its_size, "", "1 GiB"),
        (sparse_file, "", "1 GiB"),
        ("x = 1, y = 1, rule = R501,C0,M1,S1..2,B1..2,NM\no!", "", "limited to 500"),
        (f"x = 1, y = 1, rule = B{'3' * 10_000}/S23\no!", "", "10,000 characters"),
        ("9" * 100_000 + "o!", "", "1,000,000,000,000,000"),
        ("999999999999999o!", "", "8,388,608 occupied squares"),
        ("200000000o32$" * 9 + "!", "", "8,388,608 occupied squares"),
        ("999999999999999b" * 10_000 + "o!", "", "1,000,000,000,000,000,000 cells"),
        (f"#CXRLE Gen={'9' * 5000}\no!", "", "2,000 digits"),
        (f"#Life 1.06\n0 0\n{10**19} 0", "", "1,000,000,000,000,000,000 apart"),
        ("[M2]\n999999999 0 0 0 0", "", "6,650 levels"),
        ("[M2]" + "\n" * (2**25 + 1), "", "33,554,432 lines"),
        ("xp2_" + "1" * 10**6, "", "1,000,000 characters"),
        ("x = 1, y = 1, rule = /2/257\no!", "", "256 states"),
        ("x = 1, y = 1, rule = B3/S23:T2000000001,1\no!", "", "2,000,000,000 cells"),
        ("o!", "-r B3/S23:T99999 --alpha 0.5", "4,294,967,296 cells"),
        (diagonal(45), "-o b.rle", "8,589,934,592"),
        (diagonal(30), "-o b.rle", "8,388,608 squares"),
        (diagonal(30), "-o b.cells", "1 GiB"),
        (diagonal(45), "-o b.lif", "1 GiB"),
        (diagonal(45), "--format life106", "1 GiB"),
        ("x = 1, y = 1, rule = B3/S23:T99999,99999\no!", "-o b.npy", "1 GiB"),
    ],
    ids=lambda value: getattr(value, "__name__", None) or value[:24],
)
def test_a_limit_is_named_within_a_cap_on_memory_and_time(start, tmp_path, content, flags, limit):
    path = tmp_path / "a"
    content(path) if callable(content) else path.write_text(content)
    assert limit in refusal(start, "run", "a", "-g", "0", *flags.split())
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        (sparse_file, "32 MiB"),
        (table(257), "256 states"),
        (
            table(
                9, *(f"var {v}={{1,2,3,4,5,6,7,8}}" for v in "abcd"), "1,a,a,b,b,c,c,d,d,2\n" * 99
            ),
            "1,000,000 transitions",
        ),
    ],
    ids=["file", "states", "transitions"],
)
def test_a_limit_on_rule_files_is_named_within_the_same_cap(start, tmp_path, content, limit):
    path = tmp_path / "a.rule"
    content(path) if callable(content) else path.write_text(content)
    assert limit in refusal(start, "run", "glider", "-r", "a.rule")


def test_a_board_too_large_to_hold_whole_is_refused_within_the_same_cap(start):
    rule = "R2,C3,M1,S5..9,B0..8,NM:T2000000000"
    process = start("run", "glider", "-r", rule, limits={"DATA": 400 << 20, "CPU": 10})
    status, _, [message] = finish(process)
    assert status > 0
    assert "memory limit" in message


def test_a_count_past_its_limit_is_refused_before_it_is_worked_out(start):
    assert "2,000 digits" in refusal(start, "run", "glider", "-g", "9^99999999999")


def test_a_valid_file_too_large_for_the_memory_there_is(start, tmp_path):
    lp.parse("3o!")
    (tmp_path / "a").write_text("200000000o!")
    status, _, messages = finish(start("run", "a", limits={"DATA": 400 << 20}))
    assert status == 1
    assert len(messages) == 1
    assert "not enough memory" in messages[0]
