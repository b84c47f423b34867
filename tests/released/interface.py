"""A description of the public interface of whichever lifeplane is installed."""

import contextlib
import inspect
import io
import json
import re
import tempfile
from importlib.metadata import entry_points

import lifeplane as lp

COMMANDS = (
    *("run", "identify", "census", "ring", "soup", "render", "view", "play", "list"),
    *("search predecessor", "search orphan", "search periodic"),
)

# Most members of these are private, as the docs don't name them. The docs name all of the others'.
DOCUMENTED = {
    "textbook": ["two_grids", "in_place", "line_buffers", "live_cells"],
    "search": ["predecessor", "is_orphan", "periodic", "TimedOut"],
    "rule": ["states", "reach", "topology", "colours", "state_names"],
    "topology": ["kind", "width", "height", "box"],
    "rendered": ["width", "height", "frames", "box"],
    "box": ["x", "y", "width", "height"],
    "match": ["box", "transform", "phase"],
    "viewer": ["pattern", "selection", "close"],
}
OPERATORS = {
    *("__and__", "__or__", "__sub__", "__xor__", "__le__", "__bool__", "__eq__", "__str__"),
    *("__contains__", "__getitem__", "__setitem__", "__iter__", "__len__"),
}
# The docs never call these.
NO_PARAMETERS = ("Pattern", "LifeError", "LossWarning", "TimedOut")

JSON_COMMANDS = (
    "run glider --json",
    "run glider -g 2 --every 1 --json",
    "run glider -r B3/S23:T8,8 --update shuffle --seed 1 --json",
    "identify glider --json",
    "census --soups 1 --seed kept --json",
    "ring 0110 --json",
    "list pulsar --json",
    "search periodic 2x2 -p 1 --json",
)


def command_output(*arguments):
    (script,) = entry_points(group="console_scripts", name="lifeplane")
    printed = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    with contextlib.redirect_stdout(printed):
        assert script.load()(list(map(str, arguments))) == 0
    return printed.buffer.getvalue().decode()


def parameters(function):
    """Each parameter's name, kind and default. The default is None where one must be given."""
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
        for each in inspect.signature(function).parameters.values()
    ]


def objects():
    """One of each kind of thing that a program can get hold of."""
    glider = lp.named("glider")
    with tempfile.TemporaryDirectory() as folder:
        rendered = lp.render(glider, f"{folder}/glider.png")
    return {
        "lp": lp,
        "textbook": lp.textbook,
        "search": lp.search,
        "pattern": glider,
        "simulation": lp.Simulation(glider),
        "ring": lp.Ring("0110"),
        "rule": glider.rule,
        "topology": glider.rule.topology,
        "rendered": rendered,
        "box": glider.bounding_box,
        "match": glider.find(glider)[0],
        "identity": lp.identify(glider),
        "measures": lp.measure(lp.named("blinker")),
        "census": lp.census(1, seed="kept"),
        "viewer": glider.view(),
    }


def member(owner, name):
    """The parameters of a function or class, or None for any other attribute."""
    value = getattr(owner, name)
    if not callable(value) or name in (*OPERATORS, *NO_PARAMETERS):
        return None
    found = parameters(value)
    if name == "find":  # The docs never pass its pattern by name.
        found[0][:2] = "q", "POSITIONAL_ONLY"
    return found


def public_names(label, owner):
    if label in DOCUMENTED:
        return DOCUMENTED[label]
    if label == "lp":
        return [*lp.__all__, "__version__"]
    own = {name for name in OPERATORS if vars(type(owner)).get(name)}
    return sorted(name for name in dir(owner) if name in own or not name.startswith("_"))


def flags(command):
    """Each flag in a command's help, and whether it takes a value."""
    found = {}
    pattern = r"^  (-[-\w]+(?:(?:, | / )-[-\w]+)*)( \S)?"
    for names, value in re.findall(pattern, command_output(*command.split(), "--help"), re.M):
        found |= dict.fromkeys(re.split(", | / ", names), bool(value))
    return found


def json_keys(command):
    text = command_output(*command.split())
    record, _ = json.JSONDecoder().raw_decode(text)
    return [*record, *(f"patterns.{key}" for key in record.get("patterns", [{}])[0])]


def describe():
    return {
        "python": {
            label: {name: member(owner, name) for name in public_names(label, owner)}
            for label, owner in objects().items()
        },
        "flags": {command: flags(command) for command in ("", *COMMANDS)},
        "json": {command: json_keys(command) for command in JSON_COMMANDS},
    }
