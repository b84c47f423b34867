import json
import re
import sys

import pytest

import lifeplane as lp
from lifeplane.cli.main import main


@pytest.fixture
def census(capsys):
    def run(*arguments):
        return main(["census", *map(str, arguments)]), *capsys.readouterr()

    return run


def test_json_has_the_fixed_keys(census):
    arguments = "--soups 1e2 --seed 7 -r highlife --symmetry C2_4 --json"
    status, out, _ = census(*arguments.split())
    record = json.loads(out)
    assert status == 0
    assert record["counts"] == lp.census(100, 7, "B36/S23", "C2_4").counts
    assert record.items() >= {"rule": "B36/S23", "seed": "7", "symmetry": "C2_4"}.items()
    assert record["soups"] == 100
    assert record["seconds"] > 0


def test_the_table_leads_to_a_soup_that_makes_a_rare_object(census):
    _, table, _ = census("--soups", 1000, "--seed", "lifeplane", "--workers", 1)
    assert re.search(r"^ *[\d,]+ +3\d\.\d% +block +xs4_33$", table, re.M)
    [number] = re.findall(r"^ *\d+ +1 in [\d,]+ +(\d+) +pulsar +xp3_\w+$", table, re.M)
    status, rle, _ = census("--seed", "lifeplane", "--show", number)
    assert status == 0
    assert "pulsar" in lp.identify(lp.parse(rle)).names.values()


def test_the_same_command_with_no_seed_resumes(census, tmp_path):
    command = ("--soups", 50, "--state", tmp_path / "s.db", "--json")
    assert census(*command) == census(*command)


def test_a_seed_cannot_command_the_terminal(census):
    assert "\x1b" not in census("--soups", 1, "--seed", "\x1b[2J")[1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "how many soups"),
        ("--soups lots", "not a count"),
        ("--soups 1 -r WireWorld", "two-state rule"),
        ("--soups 1 --symmetry D3", "unknown symmetry"),
        ("--soups 1 --workers 0", "workers must be"),
        ("--show 1", "needs --seed"),
        ("--show 1 --seed a --soups 5", "goes only with"),
    ],
)
def test_bad_usage_is_one_message(census, arguments, message):
    status, out, err = census(*arguments.split())
    assert (status, out) == (2, "")
    assert message in err


def test_a_scheduler_without_dask_gives_the_install_command(census, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = census("--soups", 1, "--scheduler", "anywhere")
    assert status == 1
    assert 'pip install ".[cluster]"' in err
