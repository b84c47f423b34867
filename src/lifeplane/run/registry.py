"""The engines by name and by transition. Each is imported only when it is wanted."""

from collections.abc import Iterator
from functools import cache
from pkgutil import resolve_name
from typing import Any

from numpy.typing import NDArray

from lifeplane.backends.protocol import ArrayEngine, Engine
from lifeplane.errors import InputError, ResourceError
from lifeplane.rules import Rule
from lifeplane.runtime.context import Context
from lifeplane.runtime.memory import MemoryLimit, NoLimit, check_room
from lifeplane.runtime.slices import as_compiling
from lifeplane.storage import Cells

ENGINES = {
    "dense": ("dense.engine:DenseEngine", "table.engine:TableEngine", "ltl.engine:LtlEngine"),
    "tiles": ("tiles.engine:TileEngine",),
    "hashlife": ("hashlife.engine:HashLifeEngine",),
    "streamlife": ("streamlife.engine:StreamLifeEngine",),
}


def check_engine_name(name: str) -> str:
    if name != "auto" and (not isinstance(name, str) or name not in ENGINES):
        raise InputError(f"unknown engine {name!r}; choose from auto, {', '.join(ENGINES)}")
    return name


@cache
def _imported(path: str) -> type[Engine]:
    with as_compiling():
        kind: type[Engine] = resolve_name(f"lifeplane.backends.{path}")
    return kind


def _taking(name: str, transition: object) -> type[Engine] | None:
    kinds = map(_imported, ENGINES[name])
    return next((kind for kind in kinds if isinstance(transition, kind.transitions)), None)


def engines_for(rule: Rule) -> Iterator[type[Engine]]:
    """All that take the rule's transition."""
    return filter(None, (_taking(name, rule.transition) for name in ENGINES))


def engine_for(name: str, rule: Rule) -> type[Engine]:
    """The engine of that name which takes the rule's transition."""
    if kind := _taking(name, rule.transition):
        return kind
    others = " or ".join(kind.name for kind in engines_for(rule))
    if not others:
        raise InputError(f"no engine can run the rule {rule}: none takes its kind of transition")
    raise InputError(f"the {name} engine can't run the rule {rule}; use the {others} engine")


def open_array(states: NDArray[Any], rule: Rule, context: Context) -> ArrayEngine:
    """An engine that holds these true states, which must fit the rule and its finite board."""
    kind = engine_for("dense", rule)
    assert issubclass(kind, ArrayEngine)
    assert states.shape == (rule.topology.height, rule.topology.width)
    check_room(kind.bytes_needed(rule, *states.shape[::-1]), "this board")
    engine = kind(rule, context)
    engine.load_array(states)
    return engine


def check_can_run(
    kind: type[Engine], rule: Rule, cells: Cells, memory: MemoryLimit, refusal: str
) -> None:
    """It is the machine's failure, and not the caller's, if only memory is lacking."""
    if reason := kind.unsupported_reason(rule, cells, memory):
        error = InputError if kind.unsupported_reason(rule, cells, NoLimit()) else ResourceError
        raise error(f"{refusal}: {reason}")
