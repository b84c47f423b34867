"""Naming small objects, the fates of collisions and of irregular growth, and replacing copies."""

import re
import runpy
import sys
from functools import partial
from pathlib import Path

import lifeplane as lp
from benchmarks.harness import (
    Result,
    bgolly_job,
    check_equal,
    in_turns,
    python_job,
    saved,
    soup,
    timed,
)
from benchmarks.small import compare
from lifeplane import catalogue

_CALLS = 100
_LIFELIB = """
import lifelib
glider = lifelib.load_rules("b3s23").lifetree(n_layers=1).pattern("bo$2bo$3o!")
"""
_EXAMPLE = Path(__file__).parents[1] / "examples" / "two_glider_collisions.py"


def _apgcode(*names: str) -> Result:
    """Both sides get patterns that they have not been asked about. We keep no answers."""
    texts = [entry.rle for name in names if (entry := catalogue.lookup(name))]
    before = f"ps = [parse(rle) for rle in {texts!r} for _ in range({_CALLS})]"
    ours, theirs = "[lp.identify(p).apgcode for p in ps]", "[p.apgcode for p in ps]"
    return compare("", before, ours, theirs, len(texts) * _CALLS)


def _two_gliders() -> Result:
    """The example's enumeration, and the same text in lifelib's words."""
    ours = _EXAMPLE.read_text(encoding="utf-8").partition("def outcome")[0]
    theirs = ours.replace("import lifeplane as lp", "").replace('lp.named("glider")', "glider")
    theirs = re.sub(r"\.(transform|translate)", "", theirs).replace("canonical", "octodigest")
    jobs = [
        python_job(sys.executable, "", script, "len({collision(*p) for p in pairs()} - {None})")
        for script in (ours, _LIFELIB + theirs)
    ]
    (seconds, count), (peer_seconds, expected) = in_turns(jobs)
    check_equal((count, expected), (71, 71))
    return Result(seconds, "lifelib", peer_seconds)


def _methuselah(name: str) -> Result:
    """No peer identifies one, so Golly is only asked to run to its lifespan."""
    pattern, entry = lp.named(name), catalogue.lookup(name)
    assert entry is not None and entry.lifespan is not None
    peer = bgolly_job(saved(pattern, "methuselah.rle"), entry.lifespan)
    (seconds, identity), (peer_seconds, population) = in_turns(
        [partial(lp.identify, pattern), peer]
    )
    check_equal(identity.lifespan, entry.lifespan)
    check_equal(pattern[entry.lifespan].population, population)
    note = f"lifespan {entry.lifespan:,} and ash; the peer only steps"
    return Result(seconds, "QuickLife", peer_seconds, note=note)


def _collisions() -> Result:
    """The fates of the two-glider collisions, a call each and then in one call."""
    example = runpy.run_path(str(_EXAMPLE))
    patterns = 10 * list({example["collision"](*pair) for pair in example["pairs"]()} - {None})
    (seconds, each), (peer_seconds, together) = in_turns(
        [lambda: list(map(lp.identify, patterns)), partial(lp.identify_many, patterns, workers=1)]
    )
    check_equal(each, together)
    return Result(seconds / len(patterns), "identify_many", peer_seconds / len(patterns))


def _irregular_growth() -> Result:
    """No peer gives up on its own. The budget of work is meant to take about ten seconds."""
    tube = lp.parse("12o$b11o$o2b9o!", "B36/S125:T12,0")
    seconds, identity = timed(partial(lp.identify, tube), repeats=1)
    check_equal(identity.kind, "unknown")
    return Result(seconds, note="to the answer `unknown`")


def _replace(side: int) -> Result:
    """Delete the blocks in a soup's ash. lifelib is given the cells round a block as dead."""
    path = saved(lp.Pattern.from_array(soup(side))[1000], "ash.mc")
    tree = "lifelib.load_rules('b3s23').lifetree(n_layers=1, memory=1000)"
    ours = "p.replace(block, block - block).population"
    theirs = "p.replace('$b2o$b2o!', p - p, dead='4o$o2bo$o2bo$4o!').population"
    jobs = [
        python_job(
            sys.executable,
            "import lifeplane as lp; block = lp.named('block')",
            f"p = lp.load({str(path)!r})",
            ours,
        ),
        python_job(
            sys.executable, "import lifelib", f"p = None; p = {tree}.load({str(path)!r})", theirs
        ),
    ]
    (seconds, population), (peer_seconds, expected) = in_turns(jobs)
    check_equal(population, expected)
    return Result(seconds, "lifelib", peer_seconds)


ROWS = {
    "apgcode": partial(_apgcode, "glider", "LWSS"),
    "apgcode-oscillators": partial(_apgcode, "blinker", "pulsar", "pentadecathlon"),
    "apgcode-still-lifes": partial(_apgcode, "block", "eater 1", "block on table"),
    "two-gliders": _two_gliders,
    "identify-edna": partial(_methuselah, "Edna"),
    "identify-collisions": _collisions,
    "identify-irregular": _irregular_growth,
    "replace-1k": partial(_replace, 1000),
    "replace-3k": partial(_replace, 3162),
}
