"""Record a release: its interface, and pickles of its rules and identities.

Run `python tests/released/record.py FOLDER` with that release installed. The folder is named
after its commit, and is never changed afterwards.
"""

import json
import pickle
import re
import sys
import tempfile
from pathlib import Path

import lifeplane as lp

RULES = {
    "life": "B3/S23",
    "torus": "B36/S23:T30+2,20",
    "sphere": "B3/S23:S24",
    "generations": "345/2/4",
    "hensel": "B2-a/S12",
    "map": "MAPARYXfg",
    "wolfram": "W30",
    "hexagonal": "B2/S34H",
    "von-neumann": "B13/S012V",
    "b0": "B03/S23",
    "b0-s8": "B0123478/S01234678",
    "larger": "R5,C0,M1,S34..58,B34..45,NM",
    "larger-range-1": "R1,C0,M1,S3..4,B3..3,NM",
    "hrot": "R2,C3,S2-3,5,B3,NN:T40,30",
    "history": "LifeHistory",
    "wireworld": "WireWorld",
}

# Up to release 3d51270, its digits were taken to list the cells backwards.
HEXAGONAL_MAP = "MAPAHUArwD3APYAXQA/AP8A7w"

# Each cell takes the state of the one above it.
FALL = """@RULE Fall
@TABLE
n_states:3
neighborhood:vonNeumann
symmetries:none
var a={0,1,2}
var b={0,1,2}
var c={0,1,2}
var d={0,1,2}
var north={0,1,2}
a,north,b,c,d,north
@COLORS
1 255 0 0
2 0 0 255
"""

IDENTIFIED = {
    "empty": "x = 0, y = 0\n!",
    "still life": "block",
    "oscillator": "pulsar",
    "spaceship": "glider",
    "settles": "pi-heptomino",
    "dies": "diehard",
    "gun": "gosper glider gun",
    "grows": "space rake",
    "unknown": "acorn",
}


def soup_under(rule):
    return lp.Pattern.from_array(lp.soup((16, 16), 0.5, seed=1), rule=rule)


def used_rules():
    """Each rule, after it has been run and drawn."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "Fall.rule")
        table.write_text(FALL)
        patterns = {
            name: soup_under(rule) for name, rule in (RULES | {"table": str(table)}).items()
        }
        for pattern in patterns.values():
            lp.render(pattern[3], Path(folder, "picture.png"))
            lp.identify(pattern, max_generations=4)
    return {name: pattern.rule for name, pattern in patterns.items()}


def identities():
    found = {}
    for kind, source in IDENTIFIED.items():
        pattern = lp.parse(source) if kind == "empty" else lp.named(source)
        found[kind] = lp.identify(pattern, max_generations=10 if kind == "unknown" else 10**6)
    return found


def record_hexagonal_map(folder):
    census = lp.census(3, "kept", HEXAGONAL_MAP, state=folder / "census-hexagonal-map.db")
    pattern = soup_under(HEXAGONAL_MAP)[1]
    samples = {"census": census, "pattern": pattern, "rule": pattern.rule}
    (folder / "hexagonal-map.pickle").write_bytes(pickle.dumps(samples))


def record(folder):
    from interface import describe

    text = json.dumps(describe(), indent=1)
    one_line_lists = re.sub(r"\[[^][]*\]", lambda found: json.dumps(json.loads(found[0])), text)
    (folder / "interface.json").write_text(one_line_lists + "\n")
    record_hexagonal_map(folder)
    rules = used_rules()
    samples = {
        "rules": rules,
        "rules-evolved": {name: soup_under(rule)[5] for name, rule in rules.items()},
        "identities": identities(),
        "rings": [lp.Ring("0010110", rule) for rule in (90, 110)],
        "census-symmetric": lp.census(5, seed="kept", rule="B36/S23", symmetry="D2_+1"),
    }
    for name, value in samples.items():
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(value))


if __name__ == "__main__":
    record(Path(sys.argv[1]))
