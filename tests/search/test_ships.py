"""Using the search for ships: its results, limits, stopping, state file and command."""

import json
import re
import subprocess
import sys
import tracemalloc
import zlib
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import pytest

import lifeplane as lp
from lifeplane.cli.main import main
from lifeplane.errors import InputError, ResourceError
from lifeplane.search import TimedOut, ships
from lifeplane.search.spaceships import strip
from lifeplane.search.spaceships.problem import Problem, Rows

# Life's c/4 ships of even symmetry need a width of 16, in which qfind 2.4b finds them too.
NONE, SOME = ("c/4", 14, "even"), ("c/4", 16, "even")
ENDLESS = "c/7", 32, "even"


class Stop(Exception):
    pass


@pytest.fixture
def short_slices(monkeypatch):
    """Report after every few blocks, however fast the machine is."""
    monkeypatch.setattr(strip, "_SLICE_SECONDS", 0.0005)
    monkeypatch.setattr("lifeplane.runtime.context._REPORT_SECONDS", 0)


def stop_after(reports, error=Stop):
    left = iter(range(reports))

    def progress(_fraction):
        if next(left, None) is None:
            raise error

    return progress


def test_ships_are_named_and_differ_in_more_than_phase_place_or_reflection():
    found = list(islice(ships("2c/4", 9), 12))
    assert [p.name for p in found[:2]] == ["LWSS", "MWSS"]
    forms = [{p[n].canonical() for n in range(4)} for p in found]
    assert len(set().union(*forms)) == sum(map(len, forms))
    for p in found:
        assert p[4] == p.translate(0, -2)
        assert p.population == min(p[n].population for n in range(4))


def test_the_denominator_is_the_least_period():
    """Seeds has a ship of period 1 that is four wide, and nothing else so narrow."""
    assert next(ships("c", 4, "even", "B2/S")) == lp.parse("b2o$o2bo!").with_rule("B2/S")
    assert all(p[1] != p.translate(0, -1) for p in islice(ships("2c/2", 6, "even", "B2/S"), 5))
    assert list(ships("c/2", 7)) == []  # The LWSS has this speed, but period 4.


def test_a_width_too_great_to_search_still_gives_the_narrow_ships():
    assert next(ships("2c/4", 32)).name == "LWSS"
    assert next(ships("c/3", 64, "even")).name == "turtle"


def test_the_widest_rows_are_whole():
    """In the full width at once, where a row fills half a word and a list comes in pieces."""
    problem = Problem.checked("c", 32, "asymmetric", "B2/S")
    search, found = strip.Strip(problem, threads=1, memory=10**7), []
    while not found and search.make_room():
        found = search.advance()
    ship = problem.pattern(Rows(32, found[0]))
    assert ship
    assert ship[1] == ship.translate(0, -1)


@pytest.mark.parametrize("bits", [13, 22, 32])
def test_rows_may_be_spread_over_many_words(bits, monkeypatch):
    """As they are in a wide search, which would take too long."""
    monkeypatch.setattr("lifeplane.search.spaceships.growing._LEAST_ROOM", bits)
    assert next(ships("c/3", 12, "even")).name == "turtle"
    assert next(ships("2c/4", 5)).name == "LWSS"


@pytest.mark.parametrize(("threads", "memory"), [(1, "5MB"), (3, "20MB"), (3, None)])
def test_no_partial_is_dropped_for_want_of_room(threads, memory):
    """The figures are those of a plain breadth-first search with the same lookahead."""
    search = ships("3c/7", 15, "odd", threads=threads, memory=memory)
    assert list(search) == []
    assert (search.max_depth, search._search.status.tried) == (131, 41_702_360)


def test_a_strip_that_repeats_for_ever_does_not_keep_the_search_going():
    """Nothing dies under this rule, so it has no ship, but it has strips that grow for ever."""
    assert list(ships("c", 7, "odd", "B1e/S012345678", timeout=10)) == []


def test_it_stays_within_memory():
    next(ships(*SOME))  # Compiling is not part of it.
    tracemalloc.start()
    try:
        assert list(search := ships("c/5", 14, "even", threads=2, memory="4MB")) == []
        still_held, peak = tracemalloc.get_traced_memory()
        assert search.width == 14
        assert still_held < 300_000 < peak < 4_000_000
    finally:
        tracemalloc.stop()


def test_too_little_memory_is_not_none():
    search = ships(*SOME, memory="100kB")
    for _ in range(2):
        with pytest.raises(ResourceError, match=r"limit of 0\.1 MB, so the answer is unknown"):
            next(search)


def test_a_stopped_search_says_how_far_it_got(short_slices):
    def progress(_fraction):
        if search.width >= 12 and search.open_partials > 1000:
            raise Stop

    search = ships(*ENDLESS, progress=progress)
    assert search.longest_partial is None
    with pytest.raises(Stop):
        next(search)
    assert (search.width, 0 < search.depth <= search.max_depth) == (12, True)
    # Away from its broken end, the partial moves as a ship does.
    front = search.longest_partial
    intact = (-10, -10, 60, 10 + front.bounding_box.height - 7)
    assert front[7].translate(0, 1).crop(intact) == front.crop(intact)
    assert front.crop(intact)


def test_a_time_out_is_not_none():
    search = ships(*ENDLESS, timeout=0.05)
    for _ in range(2):
        with pytest.raises(TimedOut):
            next(search)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (("c/4d", 5), "diagonal.*periodic"),
        (("(2,1)c/6", 5), "oblique.*periodic"),
        ((0.25, 5), "not an orthogonal speed"),
        (("0c/4", 5), "oscillators.*periodic"),
        (("3c/2", 5), "faster than light"),
        (("c/0", 5), "faster than light"),
        (("c/101", 5), "period of 100"),
        (("c/4", 0), "1 or more"),
        (("c/4", 33), "width of 32"),
        (("c/4", 65, "odd"), "64 with a symmetry"),
        (("c/4", 2, "gutter"), "width of 3 or more"),
        (("c/4", 5, "D2_+1"), "choose from asymmetric, odd, even, gutter"),
        (("c/4", 5, "odd", "B03/S23"), "B0.*periodic"),
        (("c/4", 5, "odd", "B012345/S012345678"), "B0.*periodic"),
        (("c/4", 5, "odd", "B2/S34H"), "mirror.*periodic"),
        (("c/4", 5, "odd", "B3/S23:T9,9"), "plane.*periodic"),
        (("c/4", 5, "odd", "/2/3"), "two states"),
        (("c/4", 5, "odd", "R2,C0,M0,S3..5,B4..4,NM"), "eight neighbours"),
    ],
)
def test_refusals_come_at_once(arguments, says):
    with pytest.raises(InputError, match=says):
        ships(*arguments)


# The state file


@pytest.mark.parametrize("wanted", [NONE, ("2c/5", 13, "odd"), ("c/3", 13, "odd"), ("2c/4", 6)])
def test_a_search_in_many_runs_ends_as_one_run_does(wanted, tmp_path, short_slices):
    whole, runs = ships(*wanted, threads=1), 0
    expected = set(whole)
    while True:
        runs += 1
        progress = stop_after(2 + 2 * len(expected), KeyboardInterrupt if runs % 2 else Stop)
        search = ships(*wanted, threads=1 + runs % 2, state=tmp_path / "s", progress=progress)
        try:
            found = set(search)
            break
        except (Stop, KeyboardInterrupt):
            assert runs < 1000
    assert runs > 1
    assert {p.name for p in found} == {p.name for p in expected}
    assert found or search.max_depth == whole.max_depth


def test_a_killed_search_resumes(tmp_path):
    path = tmp_path / "s"
    code = (
        "import time, lifeplane.search.spaceships.search as s; s._SAVE_SECONDS = 0\n"
        "s._SAVING_SHARE = 1e9\n"
        "def hang(_):\n"
        "    if search.width == 16 and search.open_partials > 1000:\n"
        "        print(flush=True); time.sleep(99)\n"
        f"search = s.ships('c/5', 16, 'even', state={str(path)!r}, progress=hang); list(search)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as child:
        assert child.stdout.readline()
        child.kill()
    resumed = ships("c/5", 16, "even", state=path)
    assert (resumed.width, resumed.open_partials > 1000) == (16, True)
    assert list(resumed) == []
    assert list(tmp_path.iterdir()) == [path]


def test_ships_that_were_found_are_given_again(tmp_path):
    first = next(ships(*SOME, state=tmp_path / "s"))
    assert next(ships(*SOME, state=tmp_path / "s")) == first


def test_a_file_of_format_1_resumes(tmp_path):
    """It was saved part of the way through the last width, before any ship was found."""
    path = tmp_path / "s"
    path.write_bytes(Path(__file__).with_name("ships-format-1.state").read_bytes())
    resumed = ships("2c/4", 5, state=path)
    assert (resumed.width, resumed.depth > 8) == (5, True)
    assert [p.name for p in resumed] == ["LWSS"]


@pytest.fixture
def saved(tmp_path, short_slices):
    def progress(_fraction):
        if search.open_partials > 100:
            raise Stop

    search = ships(*ENDLESS, state=tmp_path / "s", progress=progress)
    with pytest.raises(Stop):
        next(search)
    return tmp_path / "s"


@pytest.mark.parametrize(
    ("other", "says"),
    [
        (("2c/7", 32, "even"), "speed 'c/7', not '2c/7'"),
        (("c/7", 30, "even"), "width 32, not 30"),
        (("c/7", 32, "asymmetric"), "symmetry 'even'"),
        (("c/7", 32, "even", "HighLife"), "rule 'B3/S23', not 'B36/S23'"),
    ],
)
def test_another_search_is_refused(saved, other, says):
    before = saved.read_bytes()
    with pytest.raises(InputError, match=says):
        ships(*other, state=saved)
    assert saved.read_bytes() == before


def signed(content):
    return content[:-4] + zlib.crc32(content[:-4]).to_bytes(4, "little")


@pytest.mark.parametrize(
    ("change", "says"),
    [
        (lambda content: content[:-12], "damaged"),
        (lambda content: content[:25], "damaged"),
        (lambda content: content[:-30] + bytes([content[-30] ^ 1]) + content[-29:], "damaged"),
        (lambda content: signed(content[:-12] + b"\x7f" * 12), "damaged"),
        (lambda content: signed(content.replace(b'"columns": ', b'"columns": 9')), "damaged"),
        (lambda content: signed(content.replace(b'"table": "', b'"table": "1')), "another table"),
        (lambda content: content.replace(b"search 1\n", b"search 2\n"), "format 2, from a newer"),
        (lambda content: b"x = 3, y = 1\n3o!", "not a lifeplane search"),
    ],
)
def test_a_file_that_is_not_sound_is_refused_and_kept(saved, change, says):
    saved.write_bytes(content := change(saved.read_bytes()))
    with pytest.raises(InputError, match=says):
        ships(*ENDLESS, state=saved)
    assert saved.read_bytes() == content


# The command


@pytest.fixture
def ship(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def call(line, status=0):
        ended_with = main(["search", "ship", *line.split()])
        out, call.notes = capsys.readouterr()
        assert ended_with == status, call.notes
        return json.loads(out) if "--json" in line else out

    return call


def test_the_command_gives_one_ship_unless_asked_for_more(ship):
    assert ship("c/3 --width 12 --symmetry even").startswith("#N turtle\n")
    record = ship("2c/4 --width 9 --count 9 --json -o all.rle")
    assert (record["status"], record["partial"], len(record["patterns"])) == ("found", None, 9)
    fleet = lp.load("all.rle")
    assert fleet.population == sum(lp.parse(text).population for text in record["patterns"])
    assert fleet[4] == fleet.translate(0, -2)


def test_the_command_marks_a_partial_and_saves_none(ship, tmp_path):
    verdict, mark, text = ship("c/4 --width 14 --symmetry even -o no.rle").split("\n", 2)
    assert verdict == "none: no c/4 spaceship with even symmetry fits in a width of 14"
    assert "partial" in mark
    assert lp.parse(text).bounding_box.height > 15
    record = ship("c/7 --width 32 --symmetry even --timeout 0.5 --json -o no.rle", status=1)
    assert (record["status"], record["patterns"]) == ("unknown", [])
    assert not list(tmp_path.iterdir())


def test_the_command_shows_how_far_it_is_and_a_partial_on_ctrl_c(ship, monkeypatch, short_slices):
    labels = []

    @contextmanager
    def bar(label):
        def show(_fraction):
            labels.append(label())
            if len(labels) == 30:
                raise KeyboardInterrupt

        yield show

    monkeypatch.setattr("lifeplane.cli.searching.progress_bar", bar)
    assert "partial" in ship("c/7 --width 32 --symmetry even", status=130)
    assert re.fullmatch(r"width \d+, depth \d+ to \d+, [\d,]+ open", labels[-1])
    assert len(set(labels)) > 10


def test_the_command_keeps_its_state_apart_from_its_output(ship):
    ship("c/4 --width 5 --state s.rle -o ./s.rle", status=2)
    assert "would overwrite the state file" in ship.notes
