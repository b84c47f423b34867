"""What must hold for any input at all: it is refused with a `LifeError`, or it works.

The fuzzer and the tests share these. Each takes bytes, and `TARGETS` has examples for each.
"""

import contextlib
import json
import sqlite3
import tempfile
import zlib
from functools import cache
from pathlib import Path

import numpy as np
from formats.samples import CLEAN, written

import lifeplane as lp
from lifeplane import formats
from lifeplane.core.counts import parse_count, parse_memory
from lifeplane.errors import InputError, LifeError, LimitError
from lifeplane.formats.ring import read_each_line, read_ring
from lifeplane.pattern import from_value, value_of
from lifeplane.rules import LIFE, Circuits, parse_rule
from lifeplane.storage import same_cells
from lifeplane.view.player import Player
from lifeplane.view.studio import frames
from lifeplane.view.studio.commands import Commands, Reply
from lifeplane.view.studio.editor import Editor
from lifeplane.view.studio.messages import Message, pack

GLIDER = np.array([(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)])


@cache
def _scratch():
    return tempfile.TemporaryDirectory()


def check_engines_agree(pattern, data):
    """Every new circuit would be compiled, so such rules give way to one with the same board."""
    rule = pattern.rule
    if pattern.bounding_box and isinstance(rule.transition, Circuits):
        stand_in = LIFE if rule.states == 2 else parse_rule("/2/3")
        if pattern.states().max() >= stand_in.states:
            return
        stand_in = stand_in.with_topology(rule.topology)
        pattern = from_value(formats.PatternValue(value_of(pattern).cells, stand_in))
    if rule.reach > 20 or (isinstance(rule.transition, Circuits) and not pattern):
        return
    engines = ["dense"]
    if rule.reach == 1 and not rule.fills_empty_space:
        engines += ["tiles", "hashlife"] if rule.topology.is_plane else ["tiles"]
    if rule.fills_empty_space and not rule.topology.is_finite:
        return
    # An engine that takes the rule may refuse only for want of room, and a small job has room.
    box = rule.topology.box or pattern.bounding_box
    is_small = box is None or (max(map(abs, box)) < 100)
    results = set()
    for engine in engines:
        with contextlib.suppress(*(() if is_small else (LifeError,))):
            results.add(pattern.advance(1 + zlib.crc32(data) % 9, engine, 1, memory="32MB"))
    assert len(results) == 1 if is_small else len(results) <= 1


def check_pattern(data, run=False):
    try:
        value = formats.read(data, "fuzz")
    except LifeError as error:
        assert str(error).startswith("fuzz")
        return
    assert value.cells.highest_state < value.rule.states
    if value.cells.block_count > 100:
        return
    two_states = ("life105", "life106") * (value.rule.states == 2)
    kept = ("rle", "mc", *two_states)
    with contextlib.suppress(LimitError):
        copy = formats.read(written(value, kept[zlib.crc32(data) % len(kept)]))
        assert same_cells(copy.cells, value.cells)
        assert (copy.rule, copy.generation) == (value.rule, value.generation)
    if run:
        check_engines_agree(from_value(value), data)


def _on_a_corner(rule):
    board = rule.topology
    fits = ((board.width or 3, board.height or 3) > GLIDER).all(axis=1)
    return lp.Pattern.from_cells(GLIDER[fits] + (board.left, board.top), rule)


def check_rule(data, run=False):
    try:
        rule = parse_rule(data.decode(errors="replace"), paths=False)
    except InputError:
        return
    assert parse_rule(str(rule)) == rule
    if run:
        check_engines_agree(_on_a_corner(rule), data)


def check_rule_file(data, run=False):
    path = Path(_scratch().name, "Fuzz.rule")
    path.write_bytes(data)
    try:
        rule = parse_rule(path)
    except InputError as error:
        assert str(error).startswith(str(path))
        return
    links, places = np.frombuffer(rule.diagram.links, np.uint32), np.array([rule.diagram.root])
    for _ in rule.diagram.cells:
        places = np.unique(links[places[:, None] + np.arange(rule.states)])
    assert places.max() < rule.states
    assert all(state < rule.states and max(rgb) < 256 for state, rgb in rule.colours.items())
    if run:
        check_engines_agree(_on_a_corner(rule), data)


def check_number(data, run=False):
    for parse in (parse_count, parse_memory):
        with contextlib.suppress(InputError):
            number = parse(data.decode(errors="replace"))
            assert parse_count(str(number)) == number


def check_ring(data, run=False):
    try:
        ring = lp.Ring(read_ring(data, "fuzz").cells, zlib.crc32(data) % 256)
    except InputError:
        return
    assert lp.Ring(str(ring).translate(str.maketrans("01", ".#")), ring.rule) == ring
    assert lp.Ring(str(ring), ring.rule) == ring
    if run:
        assert ring.advance(3).to_array().tolist() == ring.diagram(3)[3].tolist()


def check_ring_list(data, run=False):
    with contextlib.suppress(InputError):
        assert all(len(r.cells) and r.cells.max() <= 1 for r in read_each_line(data, "fuzz"))


def check_messages(data, run=False):
    """A line is a message to the studio: its header, and after a `|` its payload."""
    with Player(lp.Pattern.from_cells(GLIDER), memory="8MB") as player:
        editor = Editor(player)
        commands = Commands(editor, frames.Shared(), 1 << 20)
        for line in data.splitlines():
            header, _, payload = line.partition(b"|")
            with contextlib.suppress(LifeError):
                message = Message.unpack(len(header).to_bytes(4) + header + payload)
                name = message.text("do")
                if name == "look":
                    pack(*frames.picture(editor.pattern, frames.FrameRequest.read(message)))
                elif name not in ("toggle", "step", "stride", "go_to", "identify", "catalogue"):
                    outcome = commands.run(message, commands.watch())  # Those others take long.
                    assert isinstance(outcome if name != "export" else outcome(), Reply)
            pack(frames.figures(editor, editor.now))
            box = editor.pattern.bounding_box
            assert box is None or editor.pattern.rule.topology.encloses(box)


@cache
def _census_state():
    path = Path(_scratch().name, "first.db")
    lp.census(2, seed="a", workers=1, state=path)
    return path.read_bytes()


def check_census_state(data, run=False):
    """The data is a list of changes to a good file: a JSON list of values, or else of bytes."""
    path, state = Path(_scratch().name, "fuzz.db"), bytearray(_census_state())
    used = np.flatnonzero(state)
    if not data.startswith(b"["):
        for high, low, value in zip(data[::3], data[1::3], data[2::3], strict=False):
            state[used[(high << 8 | low) % len(used)]] = value
    path.write_bytes(state)
    with contextlib.suppress(ValueError, TypeError, OverflowError, RecursionError, sqlite3.Error):
        changes = json.loads(data)
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
            database.execute("PRAGMA synchronous = OFF")
            database.execute(
                "UPDATE search SET (seed, soups, unsettled, seconds) = (?, ?, ?, ?)", changes[:4]
            )
            database.execute("INSERT INTO objects VALUES (?, ?, ?)", changes[4:7])
            database.execute("INSERT INTO unsettled VALUES (?)", changes[7:])
    with contextlib.suppress(LifeError):
        result = lp.census(2, workers=1, state=path)
        assert str(result)
        json.dumps(result.to_json(), allow_nan=False)


TABLE = """@RULE Fuzz
@TABLE
n_states:3
neighborhood:vonNeumann
symmetries:rotate4
var a={0,1,2}
var b={a}
0,1,a,b,a,b # a comment
110002
@COLORS
1 255 0 0
0 0 0 9 9 9
"""
TREE = "@TREE\nnum_states=2\nnum_neighbors=4\nnum_nodes=6\n"
TREE += "1 0 1\n1 1 0\n2 0 1\n3 2 2\n4 3 3\n5 4 4\n"
MESSAGES = """{"do":"select","box":[0,0,5,"5"]}
{"do":"move","dx":3,"dy":"-9","gesture":"a"}
{"do":"transform","name":"rcw"}
{"do":"rule","text":"345/2/4:K9*+1,8"}
{"do":"draw","x":1,"y":1,"offsets":[0,0,1,2],"state":2}
{"do":"paste","source":"a","x":2,"y":0}|x = 2, y = 1, rule = /2/3:T8,8 AB!
{"do":"open","name":"acorn"}
{"do":"soup","width":8,"height":4,"percent":50,"seed":"a"}
{"do":"export","format":"cells","selected":true}
{"do":"look","x":-8,"y":"-8","width":16,"height":16,"zoom":1,"theme":"dark","follow":true}
""" + "".join(f'{{"do":"{name}"}}\n' for name in ("select_all", "fill", "crop", "undo", "redo"))
RULES = ("B2-a/S12:K4*+1,6", "34/2/4V:C5,7", "R2,C2,S5-9,B6-8,NN:T9,4", "W30:S9", "B03/S2H:T0,5")
ODD_FILES = [
    f"x = 3, y = 1, rule = Fuzz\nABA!\n{TABLE}@NAMES\n1 one\n",
    "x = -3, rule = B3/S23\n3o2!",
    "3 3 10\n.#.\n###\n...\n",
    "N = 2, M = 2, T = 9\n1,0\n0,1\n",
    "#MCell\n#GAME Rules table\n#RULE 1,0,0,0,0,0,1,0,0,0,\n#RULE 0,0,0,0,0,1,1\n#L 3A",
    "<p>See &amp; run</p><!-- a --><pre>.O.<br>OOO</pre>",
]
PLACED = "#CXRLE Pos=-2,-1 Gen=3\nx = 3, y = 2, rule = {}\n3o$bo!"

TARGETS = {
    "pattern": (
        check_pattern,
        [*CLEAN.values(), *ODD_FILES, *(PLACED.format(rule) for rule in RULES)],
    ),
    "rule": (check_rule, [*RULES, "R2,C3,M1,S5..9,B0..8,NC:P30", f"MAP{22 * 'A'}/3:T7+2,5"]),
    "rule-file": (check_rule_file, [TABLE, TABLE.replace("rotate4", "permute"), TREE]),
    "number": (check_number, ["1,000,000", "2.5e6", "4*10^30", "2**2_0", "1.5 GiB"]),
    "ring": (
        check_ring,
        ["0010110", "# cells\nn = 3\n1.0, true, 0\n", "4\n[0 1 1 0]", "4 10\n.##.\n"],
    ),
    "ring-list": (check_ring_list, ["Rings\n3\n0110\n#..#  \n1, 0 # two\n"]),
    "studio": (check_messages, [MESSAGES]),
    "census": (
        check_census_state,
        [
            '["a", 2, 1, 0.5, "xs4_252", 1, 0, 1]',
            '["a", 2, 0, 1e999, "xs4_252", 0, 0]',
            '["a", 2, 0, 1, "xp2_252", 0, 0]',
            "abc",
        ],
    ),
}
