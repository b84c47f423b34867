"""A program that follows the docs of the last release keeps working. Additions are allowed."""

import json
import pickle
from pathlib import Path

import pytest
from released import interface

import lifeplane as lp

RELEASED = json.loads((Path(__file__).parent / "3d51270" / "interface.json").read_text())
ENGINES = ("auto", "dense", "tiles", "hashlife", "streamlife")


@pytest.fixture(scope="module")
def objects():
    pytest.importorskip("anywidget")
    found = interface.objects()
    yield found
    found["viewer"].close()


def broken_calls(released, present):
    """Why a call that fitted the released parameters might not fit the present ones."""
    now = {name: (place, kind, default) for place, (name, kind, default) in enumerate(present)}
    for place, (name, kind, default) in enumerate(released):
        if name not in now:
            yield f"{name} is gone"
            continue
        new_place, new_kind, new_default = now.pop(name)
        if new_kind not in (kind, "POSITIONAL_OR_KEYWORD"):
            yield f"{name} is now {new_kind}"
        if kind != "KEYWORD_ONLY" and new_place != place:
            yield f"{name} has moved"
        if default not in (None, new_default):
            yield f"{name} now defaults to {new_default}"
    for name, (_, kind, default) in now.items():
        if default is None and not kind.startswith("VAR_"):
            yield f"{name} is new and has no default"


@pytest.mark.parametrize("label", RELEASED["python"])
def test_attributes_and_parameters(objects, label):
    for name, released in RELEASED["python"][label].items():
        present = interface.member(objects[label], name)
        if released is not None:
            # For these, None now says what leaving `rule` out always did.
            harmless = ["rule now defaults to None"] * (name in ("frames", "populations", "Ring"))
            assert list(broken_calls(released, present)) == harmless, name
        elif name in interface.OPERATORS:
            assert getattr(type(objects[label]), name) not in (None, getattr(object, name, None))
        else:
            assert present is None, name


def test_star_import_and_the_textbook_module():
    from lifeplane.textbook import live_cells

    assert set(RELEASED["python"]["lp"]) - {"__version__"} <= set(lp.__all__)
    assert live_cells({(-1, 0), (0, 0), (1, 0)}) == {(0, -1), (0, 0), (0, 1)}


def test_bad_input_is_a_life_error_and_a_value_error():
    with pytest.raises(lp.LifeError) as raised:
        lp.parse("3o!", rule="B9/S")
    assert isinstance(raised.value, ValueError)
    assert issubclass(lp.LossWarning, UserWarning)


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_flags(command):
    assert RELEASED["flags"][command].items() <= interface.flags(command).items()


@pytest.mark.parametrize("command", RELEASED["json"])
def test_json_keys(command):
    assert set(RELEASED["json"][command]) <= set(interface.json_keys(command))


def test_to_json_has_the_keys_of_the_command(objects):
    keys = RELEASED["json"]["identify glider --json"]
    assert set(keys) - {"measures"} <= set(objects["identity"].to_json())
    keys = RELEASED["json"]["census --soups 1 --seed kept --json"]
    assert set(keys) <= set(objects["census"].to_json())


@pytest.mark.parametrize("engine", ENGINES)
def test_engine_names(engine):
    simulation = lp.Simulation(lp.named("r-pentomino"), engine=engine)
    simulation.step(1103)
    printed = interface.command_output("run", "glider", "--engine", engine, "--json")
    assert simulation.population == 116
    assert engine in ("auto", simulation.engine)
    assert engine in ("auto", json.loads(printed)["engine"])


@pytest.mark.parametrize(
    ("name", "engine"), [("larger", "dense"), *(("table", engine) for engine in ENGINES[:-1])]
)
def test_engine_names_take_the_other_families(name, engine):
    folder = Path(__file__).parent / "3d51270"
    later = pickle.loads((folder / "rules-evolved.pickle").read_bytes())[name]
    start = lp.Pattern.from_array(lp.soup((16, 16), 0.5, seed=1), rule=later.rule)
    assert start.advance(5, engine=engine) == later
