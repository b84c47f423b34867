"""The back ends by name. Each is imported only when it is wanted."""

from collections.abc import Iterator
from functools import cache
from pkgutil import resolve_name

from lifeplane.backends.job import Job
from lifeplane.backends.protocol import Backend
from lifeplane.errors import InputError
from lifeplane.runtime.slices import as_compiling

# Those that are quickest to start come first, since the planner may look no further.
BACKENDS = {
    "lookup": "lookup:LookUp",
    "bit-rows": "bit_rows:BitRows",
    "line-buffers": "line_buffers:LineBuffers",
    "dense": "dense.engine:DenseEngine",
    "table": "table.engine:TableEngine",
    "ltl": "ltl.engine:LtlEngine",
    "tiles": "tiles.engine:TileEngine",
    "hashlife": "hashlife.engine:HashLifeEngine",
    "streamlife": "streamlife.engine:StreamLifeEngine",
    "direct": "direct:Direct",
    "stacks": "stacks.engine:Stacks",
    "sequential": "sequential.engine:Sequential",
    "coins": "coins:Coins",
}

compiled: frozenset[str] = frozenset()  # Those whose code this process has loaded.


def note_compiled(kind: type[Backend]) -> None:
    global compiled
    compiled |= {kind.name}


def check_engine_name(name: str) -> str:
    if name != "auto" and (not isinstance(name, str) or name not in BACKENDS):
        choices = "auto, dense, tiles, hashlife or streamlife"
        raise InputError(f"unknown engine {name!r}; choose from {choices}")
    return name


@cache
def _imported(path: str) -> type[Backend]:
    with as_compiling():
        kind: type[Backend] = resolve_name(f"lifeplane.backends.{path}")
    return kind


def candidates(job: Job, engine: str = "auto") -> Iterator[type[Backend]]:
    """The back ends of that name or family which take this kind of job."""
    if engine != "auto" and (kind := _imported(BACKENDS[engine])).takes(job):
        return iter([kind])
    kinds = map(_imported, BACKENDS.values())
    return (kind for kind in kinds if engine in ("auto", kind.family) and kind.takes(job))
