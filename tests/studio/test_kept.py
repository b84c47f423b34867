"""Boards outlive the server, however it ends."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import cell_set

import lifeplane as lp
from lifeplane import textbook
from lifeplane.view.studio import autosave
from lifeplane.view.studio.autosave import Autosave
from lifeplane.view.studio.messages import Message, pack

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
R_PENTOMINO = {(1, 0), (2, 0), (0, 1), (1, 1), (1, 2)}
TABLE = "@RULE Mine\n@TABLE\nn_states:3\nneighborhood:Moore\nsymmetries:none\n1000000002\n"


def after(cells, generations):
    for _ in range(generations):
        cells = textbook.live_cells(cells)
    return cells


def stroke(cells):
    return {"x": 0, "y": 0, "offsets": [at for cell in cells for at in cell], "state": 1}


@pytest.fixture
def launch(page_on, state_folder):
    @contextmanager
    def start(pattern=None, restore=None):
        page = page_on(
            lp.Pattern.from_cells([]) if pattern is None else pattern, Autosave(state_folder)
        )
        if restore is not None:
            page.do("restore", key=page.kept()[restore]["key"])
        yield page
        page.session.close()

    return start


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGHUP", "SIGTERM", "SIGKILL"])
def test_a_drawing_outlives_a_signal_during_play(launch, state_folder, name):
    connect = pytest.importorskip("websockets.sync.client").connect
    command = [sys.executable, "-m", "lifeplane", "view", "--no-open"]

    def as_in_a_terminal():
        for number in (signal.SIGINT, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)

    def ask(do, **fields):
        link.send(pack({"do": do, "id": 1, **fields}))
        return Message.unpack(link.recv(60))

    def is_kept():
        keeper = Autosave(state_folder)
        return any(cell_set(keeper.read(board.key).start) == GLIDER for board in keeper.boards())

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes, preexec_fn=as_in_a_terminal) as server:
        try:
            url = server.stdout.readline().strip().replace("http:", "ws:").replace("/?", "/socket?")
            with connect(url, proxy=None) as link:
                for cell in GLIDER:
                    ask("draw", **stroke([cell]))
                ask("toggle")
                while (
                    seen := lp.parse(ask("export", format="mc").payload.decode())
                ).generation < 3:
                    time.sleep(0.02)
                deadline = time.monotonic() + 60
                while name == "SIGKILL" and not is_kept():  # No program gets a last word then.
                    assert time.monotonic() < deadline
                    time.sleep(0.02)
                server.send_signal(getattr(signal, name))
                server.wait(60)
        finally:
            server.kill()
        assert "Traceback" not in server.stderr.read()
    with launch(restore=0) as page:
        generation = page.session.pattern.generation
        assert generation >= (0 if name == "SIGKILL" else seen.generation)
        assert page.cells() == after(GLIDER, generation)
        page.do("reset")
        assert page.cells() == GLIDER


@pytest.mark.parametrize("way_back", ["undo", "reset"])
def test_the_start_outlasts_any_number_of_restores(launch, way_back):
    with launch() as page:
        page.do("draw", **stroke(R_PENTOMINO))
        page.run_to(300)
    with launch(restore=0):
        pass
    with launch(restore=0) as page:
        assert (page.session.pattern.generation, page.kept()) == (300, [])
        page.do(way_back)
        assert page.cells() == R_PENTOMINO


def test_looking_at_other_patterns_never_pushes_a_drawing_out(launch, monkeypatch):
    monkeypatch.setattr(autosave, "MAX_BOARDS", 2)
    with launch() as page:
        page.do("draw", **stroke(GLIDER))
        page.do("open", name="pulsar")
    with launch() as page:
        page.do("open", name="acorn")
    with launch(restore=0) as page:
        assert page.cells() == GLIDER
        for name in ("pulsar", "acorn", "blinker"):
            page.do("open", name=name)
            page.run_to(2)
    with launch() as page:
        assert [board["label"] for board in page.kept()] == [
            "blinker: population 3 at generation 2",
            "Untitled: population 5 at generation 0",
        ]


def test_two_studios_keep_both_boards_and_only_the_oldest_go(launch, monkeypatch):
    monkeypatch.setattr(autosave, "MAX_BOARDS", 2)
    with launch() as oldest:
        oldest.do("draw", **stroke([(0, 0)]))
    with launch() as first, launch() as second:
        first.do("draw", **stroke([(0, 0), (1, 0)]))
        second.do("draw", **stroke(GLIDER))
    with launch() as page:
        assert sorted(board["label"].split()[2] for board in page.kept()) == ["2", "5"]


@pytest.mark.parametrize("rule", ["B03/S23:T10,10", "345/2/4:K9*,8", "B2/S34H", "Mine.rule"])
def test_a_board_comes_back_whole_under_any_rule(launch, tmp_path, monkeypatch, rule):
    monkeypatch.chdir(tmp_path)
    Path("Mine.rule").write_text(TABLE)
    with launch(lp.parse("#N Näme\n#O Me\n#C Two\n#C lines\n3o2bo!", rule=rule)) as page:
        page.run_to(1)
        board = page.session.pattern
    Path("Mine.rule").unlink()
    with launch(restore=0) as page:
        back = page.session.pattern
        assert (back, back.rule, back.generation) == (board, board.rule, 1)
        assert (back.name, back.author, list(back.comments)) == ("Näme", "Me", ["Two", "lines"])


def test_the_start_is_kept_though_the_oldest_edits_were_forgotten(launch, monkeypatch):
    monkeypatch.setattr("lifeplane.rewind_log.MAX_BYTES", 10_000)
    with launch(lp.Pattern.from_cells(GLIDER)) as page:
        for generation in range(1, 6):
            page.run_to(generation)
            page.do("draw", **stroke([(20, 20)]))
    with launch(restore=0) as page:
        assert "room only" in page.refuses("go_to", text="1")
        page.do("reset")
        assert page.cells() == GLIDER


def test_boards_kept_by_release_3d51270_are_restored(launch, state_folder):
    shutil.copytree(Path(__file__).with_name("kept-by-3d51270"), state_folder)
    os.utime(state_folder / "earlier-board.mc", (1e9, 1e9))  # Git keeps no dates.
    start = {(x + 100, y - 50) for x, y in R_PENTOMINO}
    with launch(restore=0) as page:
        board = page.session.pattern
        assert (board.name, list(board.comments)) == ("Mine", ["Found today."])
        assert (board.generation, page.cells()) == (30, after(start, 30))
        page.do("undo")
        assert page.cells() == start
    with launch(restore=1) as page:
        board = page.session.pattern
        assert (str(board.rule), board.states().tolist()) == ("WireWorld:T20,10", [2, 1, 3, 3, 3])


def test_a_damaged_board_or_a_path_is_refused(launch, state_folder):
    with launch() as page:
        page.do("draw", **stroke(GLIDER))
    [path] = state_folder.glob("boards/*")
    shutil.copy(path, state_folder / "elsewhere.zip")
    path.write_bytes(path.read_bytes().replace(b"[M2]", b"[M3]"))
    with launch() as page:
        assert "damaged" in page.refuses("restore", key=path.stem)
        assert "no longer kept" in page.refuses("restore", key="../elsewhere")


def test_a_folder_that_cannot_be_written_is_reported_once(page_on, tmp_path, caplog):
    (tmp_path / "boards").write_text("a file in the folder's place")
    page = page_on(autosave=Autosave(tmp_path))
    for x in range(3):
        page.do("draw", **stroke([(x, 9)]))
    page.session.close()
    assert caplog.text.count("the board was not kept") == 1
