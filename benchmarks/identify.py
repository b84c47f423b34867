"""Identifying a methuselah. No peer does that, so Golly is only asked to run to its lifespan."""

from functools import partial

import lifeplane as lp
from benchmarks.harness import Result, best_of, bgolly, check_equal, saved
from lifeplane import catalogue


def _methuselah(name: str) -> Result:
    pattern, entry = lp.named(name), catalogue.lookup(name)
    assert entry is not None and entry.lifespan is not None
    seconds, identity = best_of(partial(lp.identify, pattern))
    check_equal(identity.lifespan, entry.lifespan)
    peer_seconds, population = bgolly(saved(pattern, "methuselah.rle"), entry.lifespan)
    check_equal(pattern[entry.lifespan].population, population)
    note = f"lifespan {entry.lifespan:,} and ash; the peer only steps"
    return Result(seconds, "QuickLife", peer_seconds, note=note)


ROWS = {"identify-edna": partial(_methuselah, "Edna")}
