"""The engines by name, each imported only when it is wanted."""

from functools import cache
from importlib import import_module

from lifeplane import jit
from lifeplane.engines.base import Engine
from lifeplane.errors import InputError

_CLASSES = {"dense": "DenseEngine", "tiles": "TileEngine", "hashlife": "HashLifeEngine"}


def check_engine_name(name: str) -> str:
    if name != "auto" and (not isinstance(name, str) or name not in _CLASSES):
        raise InputError(f"unknown engine {name!r}; choose from auto, {', '.join(_CLASSES)}")
    return name


@cache
def engine_class(name: str) -> type[Engine]:
    with jit.as_compiling():
        module = import_module(f"lifeplane.engines.{name}")
    found: type[Engine] = getattr(module, _CLASSES[name])
    return found
