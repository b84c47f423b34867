"""Each family of rules beside the algorithm that Golly runs it best with."""

import base64
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np

import lifeplane as lp
from benchmarks.harness import (
    GOLLY,
    SEED,
    Result,
    beside,
    bgolly_job,
    golly_file,
    in_turns,
    race,
    saved,
    soup,
)
from lifeplane.rules.neighbourhoods import parse_neighbourhood
from lifeplane.runtime.threads import thread_count

# 512 random bits, so that no circuit for it is small.
RANDOM_MAP = (
    "MAPIpHYzcMQQR5+wnN4pmHJNRh8B+TVY26bw8QAsnJEuM06l/Ea5lEHBQamigLw4WGvN/hsuQeHOMNw8H6NO1g7rQ"
)


def _race(pattern: lp.Pattern, path: Path, generations: int, algorithm: str, engine: str) -> Result:
    peer = {algorithm: bgolly_job(path, generations, algorithm)}
    times = race(pattern, path, generations, engine, peer)
    notes = [f"{generations:,} generations", *beside(times)]
    return Result(times["ours"], algorithm, times[algorithm], thread_count(None), "; ".join(notes))


def from_soup(rule: str, side: int, generations: int, algorithm: str) -> Result:
    pattern = lp.Pattern.from_array(soup(side), rule=rule)
    return _race(pattern, saved(pattern, "soup.rle"), generations, algorithm, "auto")


def from_row(rule: str, width: int, generations: int) -> Result:
    pattern = lp.Pattern.from_array(soup(width)[:1], rule=rule)
    return _race(pattern, saved(pattern, "row.rle"), generations, "QuickLife", "auto")


def from_all_states(rule: str, states: int, side: int, generations: int) -> Result:
    cells = np.random.default_rng(SEED).integers(0, states, (side, side), np.uint8)
    pattern = lp.Pattern.from_array(cells, rule=rule)
    return _race(pattern, saved(pattern, "soup.rle"), generations, "RuleLoader", "auto")


def from_hexagonal_letters(rule: str) -> Result:
    """Golly has no such letters, so it is given the same rule as a MAP."""
    pattern = lp.Pattern.from_array(soup(2048), rule=rule)
    boards = np.unpackbits(np.arange(512, dtype=">u2").view(np.uint8)).reshape(512, 16)[:, 7:]
    lives = lp.step(boards.reshape(512, 3, 3), 1, rule)[:, 1, 1]
    as_map = pattern.with_rule(f"MAP{base64.b64encode(np.packbits(lives).tobytes()).decode()}")
    return _race(pattern, saved(as_map, "soup.rle"), 200, "QuickLife", "auto")


def intricate_table() -> Result:
    """Too much so for a diagram: a cell between two equal ones takes their state, for a while."""
    anything = [f"any{place}" for place in range(8)]
    lines = ["@RULE Between", "@TABLE", "n_states:64", "neighborhood:Moore", "symmetries:none"]
    lines += [f"var same={{{','.join(map(str, range(1, 64)))}}}"]
    lines += [f"var {name}={{0,same}}" for name in anything]
    for axis in range(4):
        around = ["same" if place % 4 == axis else name for place, name in enumerate(anything)]
        lines.append(",".join(["0", *around, "same"]))
    lines.append(",".join(["same", *anything, "0"]))
    cells = soup(512) * np.random.default_rng(SEED).integers(1, 4, (512, 512), np.uint8)
    path = saved(lp.Pattern.from_array(cells, rule="/2/64"), "soup.rle")
    path.write_text(path.read_text().replace("/2/64", "Between"))
    path.with_name("Between.rule").write_text("\n".join(lines))
    return _race(lp.load(path), path, 16, "RuleLoader", "auto")


def from_file(name: str, generations: int, algorithm: str, engine: str = "auto") -> Result:
    path = golly_file(name)
    return _race(lp.load(path), path, generations, algorithm, engine)


def _beside_our_own(pattern: lp.Pattern, other: lp.Pattern, name: str, generations: int) -> Result:
    """For the families that Golly 3.3 lacks. The peer is a simpler rule of ours."""
    (seconds, population), (peer_seconds, _) = in_turns(
        [
            lambda: pattern.advance(generations).population,
            lambda: other.advance(generations).population,
        ]
    )
    note = f"{generations:,} generations; {population:,} cells at the end"
    return Result(seconds, name, peer_seconds, thread_count(None), note)


def beside_its_base(family: str, states: Sequence[int] = (1,)) -> Result:
    """A large soup whose live cells are in any of `states`, and the same soup under Life."""
    cells = soup(4096)
    coloured = cells * np.random.default_rng(SEED).choice(np.array(states, np.uint8), cells.shape)
    pattern = lp.Pattern.from_array(coloured, rule=f"Life{family}")
    return _beside_our_own(pattern, lp.Pattern.from_array(cells), "our Life", 200)


def beside_the_circle(neighbourhood: str, radius: int) -> Result:
    """On a torus, under rules that keep all of it busy: a cell lives if its count is low."""

    def on_a_torus(name: str) -> lp.Pattern:
        weights = parse_neighbourhood(name, radius)[0].weights
        middle = int(weights.sum()) // 2
        rule = f"R{radius},C0,S1-{middle},B1-{middle},N{name}"
        return lp.Pattern.from_array(soup(1024), rule=rule, boundary="torus")

    return _beside_our_own(on_a_torus(neighbourhood), on_a_torus("C"), "our circle", 100)


LARGER = "Larger than Life"

SHAPES = {
    "euclidean": "2",
    "checkerboard": "B",
    "aligned": "D",
    "cross": "+",
    "saltire": "X",
    "star": "*",
    "hash": "#",
    "hexagon": "H",
    "asterisk": "A",
    "tripod": "3",
    "triangle": "L",
    "gaussian": "G",
    "weights": "W" + "12345" * 24 + "1",
    "mask": "@" + "9C3E5" * 6,
}

ROWS: dict[str, Callable[[], Result]] = {
    "life-like": partial(from_soup, "B3678/S34678", 2048, 200, "QuickLife"),
    "hensel": partial(from_soup, "B2n3/S23-q", 2048, 200, "QuickLife"),
    "map": partial(from_soup, RANDOM_MAP, 2048, 200, "QuickLife"),
    "von-neumann": partial(from_soup, "B13/S012V", 2048, 200, "QuickLife"),
    "hexagonal": partial(from_soup, "B245/S3H", 2048, 200, "QuickLife"),
    "b0": partial(from_soup, "B013568/S01", 2048, 200, "QuickLife"),
    "wolfram": partial(from_soup, "W30", 4096, 1000, "QuickLife"),
    "wolfram-long": partial(from_soup, "W30", 2048, 2000, "QuickLife"),
    "wolfram-row": partial(from_row, "W30", 4096, 4096),
    "generations": partial(from_soup, "345/2/4", 1024, 64, "Generations"),
    "life-history": partial(from_soup, "LifeHistory", 512, 64, "RuleLoader"),
    "history": partial(beside_its_base, "History"),
    "history-marked": partial(beside_its_base, "History", (1, 3, 5)),
    "super": partial(beside_its_base, "Super"),
    "super-coloured": partial(beside_its_base, "Super", range(1, 26, 2)),
    "investigator": partial(beside_its_base, "Investigator", (*[1] * 999, 3, 4)),
    "isotropic-hexagonal": partial(from_hexagonal_letters, "B2o3m56/S2-p4oH"),
    "jvn29": partial(from_file, "small-JvN-self-replicator.rle", 2**15, "JvN"),
    "jvn29-sphinx": partial(from_file, "sphinx.mc.gz", 2**18, "JvN"),
    "jvn29-constructor": partial(from_file, "partial-constructor.mc.gz", 2**16, "JvN"),
    "nobili32": partial(from_file, "NP-replicator.rle.gz", 2**19, "JvN"),
    "hutton32": partial(from_file, "Hutton-replicator.rle", 2**15, "JvN"),
    "wireworld": partial(from_all_states, "WireWorld", 4, 512, 64),
    "larger-square": partial(from_soup, "R5,C0,M1,S34..58,B34..45,NM", 1024, 100, LARGER),
    "larger-diamond": partial(from_soup, "R7,C0,M1,S32..56,B32..43,NN", 1024, 50, LARGER),
    "larger-circle": partial(from_soup, "R10,C0,M1,S98..174,B98..135,NC", 1024, 20, LARGER),
    **{f"larger-{name}": partial(beside_the_circle, shape, 5) for name, shape in SHAPES.items()},
    "larger-500": partial(from_file, "R500-alien-bug.rle", 10, LARGER),
    # One spaceship, whose periods are skipped; and chaos, of which every generation is computed.
    "larger-tiny": partial(from_file, "Jitterbug.rle", 20_000, LARGER),
    "larger-small": partial(from_soup, "R2,C0,M1,S6..10,B6..8,NM:T24,24", 24, 20_000, LARGER),
    "table-soup": partial(from_all_states, str(GOLLY / "Rules/StarWars.rule"), 4, 512, 64),
    "table-intricate": intricate_table,
    "table-loops": partial(from_file, "Evoloop.rle", 2**13, "RuleLoader"),
    "table-langton": partial(from_file, "Langtons-Loops.rle", 2**14, "RuleLoader"),
    "table-hashlife": partial(from_file, "Langtons-Loops.rle", 2**14, "RuleLoader", "hashlife"),
}
