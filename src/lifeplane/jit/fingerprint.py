"""A digest of all the source that goes into a piece of machine code."""

import hashlib
import marshal
import sys
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_COMPILER_MODULES = ("spans", "target", "vector", "lowering", "frontend")


def fingerprint(function: Any) -> str:
    """Covers the function, the helpers and constants that it names, and the compiler itself."""
    found: dict[str, bytes] = {}
    _visit(function, function.__module__.partition(".")[0], found)
    digest = hashlib.sha256(_compiler_digest())
    for name in sorted(found):
        digest.update(name.encode() + found[name])
    return digest.hexdigest()


@cache
def _compiler_digest() -> bytes:
    folder = Path(__file__).parent
    return b"".join(_file_digest(str(folder / f"{name}.py")) for name in _COMPILER_MODULES)


@cache
def _file_digest(path: str) -> bytes:
    try:
        return hashlib.sha256(Path(path).read_bytes()).digest()
    except OSError:  # A frozen or zipped install: the version in the cache key stands in.
        return b""


def _visit(thing: Any, package: str, found: dict[str, bytes]) -> None:
    thing = getattr(thing, "__wrapped__", thing)
    if not isinstance(thing, FunctionType | type):
        return
    label = f"{thing.__module__}.{thing.__qualname__}"
    if label in found or thing.__module__.partition(".")[0] not in (package, "lifeplane"):
        return
    if thing.__module__.startswith("lifeplane.jit."):
        return
    path = getattr(sys.modules.get(thing.__module__), "__file__", None)
    found[label] = _file_digest(path) if path else b""
    if isinstance(thing, type):
        for member in vars(thing).values():
            _visit(member, package, found)
        return
    found[label] = found[label] or marshal.dumps(thing.__code__)
    names = _names_in(thing.__code__)
    for name in names & thing.__globals__.keys():
        value = thing.__globals__[name]
        if isinstance(value, ModuleType):
            members = {f"{name}.{key}": vars(value)[key] for key in names & vars(value).keys()}
        else:
            members = {name: value}
        for key, member in members.items():
            if isinstance(member, int | float | str | bytes | tuple):
                found[f"{label}:{key}"] = repr(member).encode()
            elif isinstance(member, np.ndarray):
                found[f"{label}:{key}"] = member.tobytes()
            else:
                _visit(member, package, found)


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)
