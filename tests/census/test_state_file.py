import pickle
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

import pytest
from released.record import HEXAGONAL_MAP

import lifeplane as lp
from lifeplane.errors import InputError, ResourceError
from lifeplane.soup_search import api

RELEASED = Path(__file__).parents[1] / "released"


@pytest.fixture
def state(tmp_path):
    path = tmp_path / "search ?#1.db"
    lp.census(100, "abc", state=path)
    return path


def execute(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def assert_unbroken(result):
    unbroken = lp.census(result.soups, result.seed, result.rule)
    assert result == unbroken
    assert (result.longest_lived, result.lifespans_from) == (unbroken.longest_lived, 0)


def test_a_larger_count_extends_the_search(tmp_path):
    arguments = {"seed": "x", "rule": "HighLife", "state": tmp_path / "s.db"}
    assert lp.census(120, **arguments).unsettled == 1
    fractions = []
    extended = lp.census(400, **arguments, progress=fractions.append)
    assert min(fractions) >= 120 / 400
    assert extended == lp.census(400, "x", "HighLife") == lp.census(400, **arguments)


def test_a_finished_search_is_read_and_not_run_again(state):
    execute(state, "UPDATE objects SET count = 123456 WHERE apgcode = 'xs4_33'")
    assert lp.census(100, "abc", state=state).counts["xs4_33"] == 123456


def test_with_no_seed_the_file_gives_it(state):
    resumed = lp.census(150, state=state)
    assert resumed.seed == "abc"
    assert_unbroken(resumed)


def test_an_empty_file_is_a_new_search(tmp_path):
    (tmp_path / "s.db").touch()
    assert lp.census(10, "abc", state=tmp_path / "s.db") == lp.census(10, "abc")


# Saving after every task makes most of the child's time that of a save.
SEARCH = """
import sys
import lifeplane as lp
from lifeplane.soup_search import workers, api
api._SAVE_SECONDS, workers.ThreadWorkers.task_seconds = 0, 0.0005
lp.census(10**9, "abc", state=sys.argv[1], progress=lambda share: print(flush=True))
"""


def test_being_killed_at_any_moment_changes_nothing(tmp_path):
    path, delays = tmp_path / "s.db", random.Random(1)
    for _ in range(5):
        with subprocess.Popen(
            [sys.executable, "-c", SEARCH, path], stdout=subprocess.PIPE
        ) as child:
            try:
                for _ in range(delays.randrange(5, 15)):
                    assert child.stdout.readline()
                time.sleep(delays.random() / 100)
            finally:
                child.kill()
    [(saved,)] = execute(path, "SELECT soups FROM search")
    assert saved > 0
    assert_unbroken(lp.census(saved + 50, "abc", state=path))


def test_a_save_that_was_cut_off_half_written_is_undone(state):
    cut_off = """
import os, sqlite3, sys
database = sqlite3.connect(sys.argv[1])
database.execute("PRAGMA cache_size = 1")
database.execute("UPDATE search SET soups = 150")
database.executemany("INSERT INTO objects VALUES (?, 1, 1)", zip(map(str, range(50_000))))
os._exit(0)
"""
    subprocess.run([sys.executable, "-c", cut_off, state], check=True)
    assert state.with_name(state.name + "-wal").stat().st_size > 0
    assert lp.census(200, "abc", state=state) == lp.census(200, "abc")


def test_two_runs_that_share_a_file_leave_it_exact(state, monkeypatch):
    monkeypatch.setattr(api, "_SAVE_SECONDS", 0)
    others = []

    def overtake(_):
        if not others:
            others.append(lp.census(600, "abc", state=state))

    assert lp.census(300, "abc", state=state, progress=overtake) == lp.census(300, "abc")
    assert lp.census(600, "abc", state=state) == lp.census(600, "abc") == others[0]


def test_an_open_cursor_does_not_stop_a_search(state):
    with closing(sqlite3.connect(state)) as reader:
        cursor = reader.execute("SELECT * FROM objects")
        assert cursor.fetchone()
        assert_unbroken(lp.census(300, "abc", state=state))
        assert cursor.fetchone()
    assert execute(state, "SELECT soups FROM search") == [(300,)]


def test_a_look_from_the_same_process_does_not_stop_the_saving(state, monkeypatch):
    """If the look dropped the search's locks, the other program would delete the log."""
    monkeypatch.setattr(api, "_SAVE_SECONDS", 0)
    script = (
        "import sqlite3, sys; database = sqlite3.connect(sys.argv[1]);"
        "print(*database.execute('SELECT soups FROM search').fetchone()); database.close()"
    )
    saved_in = {}

    def look(share):
        done = round(share * 10**6)
        if done > 100 and done not in saved_in:
            with pytest.raises(InputError, match="already holds"):
                lp.census(1, "abc", state=state)
            saved_in[done] = int(subprocess.check_output([sys.executable, "-c", script, state]))
            assert state.with_name(state.name + "-wal").exists()
        if len(saved_in) == 4:
            raise KeyboardInterrupt

    lp.census(101, "abc", state=state)
    with pytest.raises(KeyboardInterrupt):
        lp.census(10**6, "abc", state=state, progress=look)
    assert len(set(saved_in.values())) > 1


# Root may write anywhere, so the child first imports what it needs, and then becomes nobody.
READ_ONLY = """
import os, sys
import lifeplane as lp
lp.census(1, "abc").counts
if os.getuid() == 0:
    os.setuid(65534)
for path in sys.argv[1:]:
    print(lp.census(500, state=path).counts["xs4_33"])
    try:
        lp.census(501, state=path)
    except lp.LifeError as error:
        print(str(error).removeprefix(path))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="a folder's mode is POSIX's")
def test_a_finished_census_opens_from_a_read_only_folder():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = [shutil.copy(RELEASED / "7c26183/census.db", folder), folder / "new.db"]
        paths.append(folder / "logged.db")
        expected = lp.census(500, "kept", state=folder / "new.db").counts["xs4_33"]
        lp.census(1, "kept", state=folder / "open.db")
        with closing(sqlite3.connect(folder / "open.db")) as reader:
            reader.execute("SELECT * FROM search").fetchall()  # It keeps the log from being merged.
            lp.census(500, state=folder / "open.db")
            for ending in ("", "-wal", "-shm"):
                shutil.copy(folder / f"open.db{ending}", folder / f"logged.db{ending}")
        folder.chmod(0o555)
        printed = subprocess.check_output([sys.executable, "-c", READ_ONLY, *paths], text=True)
    assert printed.splitlines()[::2] == [str(expected)] * 3
    assert printed.count(": can't save the census, since it or its folder is read-only") == 3


def test_a_rule_whose_spelling_has_changed_is_still_its_own(tmp_path):
    state, old = tmp_path / "s.db", "R1,C0,M1,S0..4,B3..3,NM"
    lp.census(0, "abc", "R1,C0,M1,S3..4,B3..3,NM", state=state)
    execute(state, f"UPDATE search SET rule = '{old}'")
    assert lp.census(0, "abc", old, state=state).rule == "R1,C0,M1,S1..4,B3..3,NM"


def test_a_new_census_of_a_hexagonal_map_is_extended(tmp_path):
    lp.census(1, "abc", HEXAGONAL_MAP, state=tmp_path / "s.db")
    extended = lp.census(2, "abc", HEXAGONAL_MAP, state=tmp_path / "s.db")
    assert extended == lp.census(2, "abc", HEXAGONAL_MAP) == pickle.loads(pickle.dumps(extended))


@pytest.fixture
def format_1(tmp_path):
    """500 soups of the seed "kept"."""
    return Path(shutil.copy(RELEASED / "7c26183/census.db", tmp_path))


def test_format_1_is_migrated_and_its_lifespans_count_from_there(format_1):
    lp.census(510, state=format_1)
    assert execute(format_1, "PRAGMA user_version") == [(2,)]
    result = lp.census(515, state=format_1)
    assert result == lp.census(515, "kept")
    lifespans = {n: lp.identify(lp.census_soup(n, "kept")).lifespan for n in range(500, 515)}
    assert result.longest_lived == sorted(lifespans.items(), key=lambda soup: -soup[1])[:10]
    assert result.lifespans_from == 500
    assert "longest-lived soups from soup 500 on" in str(result)


def test_format_1_is_left_alone_when_it_is_only_read_or_refused(format_1):
    before = format_1.read_bytes()
    assert lp.census(500, state=format_1).longest_lived == []
    assert format_1.read_bytes() == before
    assert_refused_and_left_alone(format_1, "the seed 'kept'", soups=600)


def test_format_1_of_a_misread_rule_is_not_extended(format_1):
    execute(format_1, f"UPDATE search SET rule = '{HEXAGONAL_MAP}'")
    assert_refused_and_left_alone(format_1, "misread", soups=501, seed="kept", rule=HEXAGONAL_MAP)


def test_a_reader_that_holds_up_the_migration_is_named_and_nothing_is_lost(format_1, monkeypatch):
    monkeypatch.setattr(sqlite3, "connect", partial(sqlite3.connect, timeout=0))
    with closing(sqlite3.connect(format_1)) as reader:
        cursor = reader.execute("SELECT * FROM objects")
        with pytest.raises(ResourceError, match="close the other program"):
            lp.census(510, state=format_1)
        cursor.close()
    assert lp.census(510, state=format_1) == lp.census(510, "kept")


def test_a_rule_table_is_known_by_what_it_does(tmp_path):
    def table(folder, *lines):
        path = tmp_path / folder / "Mine.rule"
        path.parent.mkdir()
        head = "@RULE Mine\n@TABLE\nn_states:2\nneighborhood:vonNeumann\nsymmetries:permute"
        path.write_text("\n".join([head, *lines, ""]))
        return str(path)

    lonely, ends = "1,0,0,0,0,0", "1,1,0,0,0,0"
    state = tmp_path / "state" / "s.db"
    state.parent.mkdir()
    lp.census(1, "abc", table("first", lonely, ends), state=state)
    assert_refused_and_left_alone(state, "another table", rule=table("changed", lonely))
    reworded = table("reworded", "# The same rule.", ends, lonely)
    assert lp.census(2, "abc", reworded, state=state) == lp.census(2, "abc", reworded)


def assert_refused_and_left_alone(path, message, soups=200, **arguments):
    before = {file: file.read_bytes() for file in path.parent.iterdir()}
    with pytest.raises(InputError, match=message):
        lp.census(soups, **{"seed": "abc", "state": path, **arguments})
    assert {file: file.read_bytes() for file in path.parent.iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"seed": "abd"}, "the seed 'abc', not 'abd'"),
        ({"rule": "HighLife"}, "the rule 'B3/S23', not 'B36/S23'"),
        ({"symmetry": "C2_1"}, "the symmetry 'C1', not 'C2_1'"),
        ({"soups": 99}, "already holds a census of 100 soups"),
    ],
)
def test_another_search_is_refused(state, arguments, message):
    assert_refused_and_left_alone(state, message, **arguments)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("PRAGMA user_version = 3", "format 3, from a newer lifeplane"),
        ("PRAGMA application_id = 0", "not a lifeplane census"),
        ("DROP TABLE objects", "damaged"),
        ("DELETE FROM search", "damaged"),
        ("UPDATE longest_lived SET lifespan = 'ages'", "damaged"),
        ("UPDATE search SET soups = -5", "damaged"),
        ("UPDATE objects SET count = 'many'", "damaged"),
    ],
)
def test_a_newer_foreign_or_edited_database_is_refused(state, edit, message):
    execute(state, edit)
    assert_refused_and_left_alone(state, message)


def test_other_files_are_refused(state):
    state.write_bytes(state.read_bytes()[:5000])
    assert_refused_and_left_alone(state, "damaged")
    state.write_text("bo$2bo$3o!")
    assert_refused_and_left_alone(state, "not a lifeplane census")


def test_a_place_that_cannot_hold_a_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="there is no folder"):
        lp.census(1, "abc", state=tmp_path / "missing" / "s.db")
    with pytest.raises(InputError, match="not a regular file"):
        lp.census(1, "abc", state=tmp_path)
    with pytest.raises(InputError, match="too long"):
        lp.census(1, "abc", state=tmp_path / ("s" * 1000))


def test_a_full_disk_is_reported_and_loses_nothing_saved(state, monkeypatch):
    connect = sqlite3.connect

    def connect_to_full_disk(*arguments, **options):
        database = connect(*arguments, **options)
        database.execute("PRAGMA max_page_count = 1")
        return database

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect_to_full_disk)
        with pytest.raises(ResourceError, match=r"can't save the census.*full"):
            lp.census(30, "abc", state=state.with_name("new.db"))
    assert lp.census(30, "abc", state=state.with_name("new.db")) == lp.census(30, "abc")
