"""Compare random boards of every family, in all its states, with Golly 5's bgolly.

    python -m rules.compare_golly5 BGOLLY SEED RULES [SAMPLE.json]      (from the tests folder)

Golly is given the rule as lifeplane writes it, and also as it was drawn if it reads that.
RULES is how many of each family. The sample has a board for each rule that needs no file.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import chdir
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from rules import definitions, test_neighbourhoods
from rules.definitions import FAMILIES, Definition, trimmed
from rules.golly import STATE_NAMES, cells_in
from rules.test_evolution import BOARDS, install
from support import GOLLY

import lifeplane as lp

LARGER = "Larger than Life"
BOARDS_A_RULE = 10


def in_family(family, rng):
    kind = str(rng.choice(["life-like", "von Neumann", "hexagonal", "Hensel", "MAP", "MAP", "B0"]))
    base = FAMILIES[kind](rng).text
    if lp.parse("o!", base)[1].background != lp.parse("o!", base).background:
        base = rng.choice(["Life", "LifeV", "LifeH"])
    return Definition(base + family, 0, None, "Super")


def shaped(rng):
    radius, shape = int(rng.integers(1, 5)), str(rng.choice(list(test_neighbourhoods.SHAPES)))
    states = int(rng.choice([2, 2, 3, 9]))
    return test_neighbourhoods.shaped(
        rng, radius, shape, states, states == 2 and rng.random() < 0.3
    )


def with_centre(rng):
    """M1, with runs that may start at 0 or end past the highest count."""
    shape = str(rng.choice([*test_neighbourhoods.SHAPES, "W1232012345" + "1" * 15, "@891891"]))
    size = sum(definitions.weights_within(2, shape[0].strip("W@") or "M").values())
    size = 8 if shape[0] == "@" else size
    s0, s1 = sorted(rng.integers(0, size + 1, 2) * (rng.random(2) < 0.8))
    b0, b1 = sorted(rng.integers(1, size // 2 + 1, 2))
    text = f"R2,C{rng.choice([0, 3])},M1,S{s0}..{s1},B{b0}..{b1},N{shape}"
    return Definition(text, 0, None, LARGER)


def weighted(rng):
    state_weights = rng.integers(0, 4, rng.choice([2, 2, 3, 5]))
    state_weights[0] *= rng.random() < 0.3
    state_weights[1] += 1
    radius, most, grid = int(rng.integers(1, 3)), rng.choice([1, 7, 30]), rng.choice(["", *"HL"])
    definition = test_neighbourhoods.with_weights(rng, radius, most, state_weights.tolist(), grid)
    # Golly takes B0 to mean a birth in empty space, which it isn't if that weighs something.
    return weighted(rng) if re.search(r"B(\d+,)*0,", definition.text) else definition


def masked(rng):
    return test_neighbourhoods.with_mask(rng, int(rng.integers(1, 4)), rng.choice(["", *"HL"]))


def isotropic_generations(rng):
    births, survivals = re.fullmatch("B(.*)/S(.*)", FAMILIES["Hensel"](rng).text).groups()
    return Definition(f"{survivals}/{births}/{rng.integers(3, 9)}", 0, None, "Generations")


def machine(rng):
    return Definition(str(rng.choice(["JvN29", "Nobili32", "Hutton32"])), 0, None, "JvN")


def any_table(rng):
    symmetries = definitions.TABLE_SYMMETRIES
    return definitions.random_table(rng, symmetries[rng.integers(len(symmetries))])


ALL_FAMILIES = {
    # Golly has no letters for hexagons, and LifeHistory is among the History rules.
    **{k: v for k, v in FAMILIES.items() if k not in ("isotropic hexagonal", "LifeHistory")},
    **{family: partial(in_family, family) for family in ("History", "Super", "Investigator")},
    "isotropic Generations": isotropic_generations,
    "shapes": shaped,
    "M1": with_centre,
    "weights": weighted,
    "masks": masked,
    "JvN": machine,
    "table": any_table,
}


def random_board(definition, rng):
    """As RLE. Half of the boards have few states, so that neighbours often agree."""
    boards = BOARDS[:2] if definition.algorithm == LARGER else BOARDS
    side, states = int(rng.integers(8, 12)) * 2, lp.parse("o!", definition.text).rule.states
    suffix = ":" + rng.choice(boards).format(w=side, h=side - 2) if rng.random() < 0.5 else ""
    palette = rng.integers(1, states, 4) if rng.random() < 0.5 else np.arange(1, states)
    shape = (side - 2, side) if suffix else (9, 11)
    cells = np.where(rng.random(shape) < rng.choice([0, 0.5]), 1, rng.choice(palette, shape))
    cells *= rng.random(shape) < rng.uniform(0.3, 0.8)
    body = "$\n".join("".join(STATE_NAMES[state] for state in row) for row in cells)
    return f"x = {shape[1]}, y = {shape[0]}, rule = {definition.text}{suffix}\n{body}!\n"


def golly_after(bgolly, before, algorithm, steps):
    """None if it refuses the rule."""
    Path("in.rle").write_text(before)
    Path("out.rle").unlink(missing_ok=True)
    command = [bgolly, "-q", "-q", "-a", algorithm, "-s", "./", "-m", str(steps), "-o", "out.rle"]
    done = subprocess.run([*command, "in.rle"], capture_output=True, check=False)
    return None if done.returncode else Path("out.rle").read_text()


def compare(bgolly, definition, rng):
    """A sample, and whether lifeplane agrees with it."""
    before, steps = random_board(definition, rng), int(rng.integers(1, 7))
    start = lp.parse(before)
    rewritten = re.sub("rule = .*", f"rule = {start.rule}", before)
    after = golly_after(bgolly, rewritten, definition.algorithm, steps)
    as_drawn = golly_after(bgolly, before, definition.algorithm, steps) or after
    ours = trimmed(start[steps].to_array())
    agrees = bool(after) and all(np.array_equal(ours, cells_in(rle)) for rle in (after, as_drawn))
    sample = {"before": before, "steps": steps}
    return sample | {
        "population": after and int(np.count_nonzero(cells_in(after))),
        "after": after,
    }, agrees


def main(bgolly, seed, count, output=None):
    bgolly, samples, faults = Path(bgolly).resolve(), [], 0
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["LIFEPLANE_RULES"] = folder
        shutil.copy(GOLLY / "Rules/WireWorld.rule", folder)
        for family, number in product(ALL_FAMILIES, range(int(count))):
            rng = np.random.default_rng([int(seed), number, *family.encode()])
            definition = ALL_FAMILIES[family](rng)
            install(definition, Path())
            for _ in range(BOARDS_A_RULE):
                sample, agrees = compare(bgolly, definition, rng)
                if not agrees:
                    faults += 1
                    print("differs:", json.dumps(sample), flush=True)
            if not definition.rule_file:
                samples.append(json.dumps({"family": family, **sample}))
    print(f"{faults} of {len(ALL_FAMILIES) * int(count) * BOARDS_A_RULE:,} boards differ")
    if output:
        Path(output).write_text("[\n" + ",\n".join(samples) + "\n]\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
