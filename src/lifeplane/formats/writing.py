"""Writing a pattern in any format."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from lifeplane.core.files import as_path, atomic_write, check_file_size
from lifeplane.errors import InputError, LimitError
from lifeplane.rules import Rule, parse_rule
from lifeplane.rules.topology import PLANE
from lifeplane.storage.value import PatternValue

# Each format's module, the function there that writes it, and any further argument.
_WRITERS: dict[str, tuple[str, ...]] = {
    "rle": ("rle", "write"),
    "mc": ("macrocell", "write"),
    "cells": ("rectangles", "write_plaintext"),
    "picture": ("rectangles", "write_picture"),
    "life105": ("life", "write_pictures"),
    "life106": ("life", "write_list"),
    "grid": ("rectangles", "write_table", ""),
    "spaced": ("rectangles", "write_table", " "),
    "csv": ("rectangles", "write_table", ","),
    "tsv": ("rectangles", "write_table", "\t"),
    "json": ("rectangles", "write_json"),
    "npy": ("npy", "write"),
}
_OTHER_NAMES = {
    "macrocell": "mc",
    "plaintext": "cells",
    "lif": "life105",
    "life": "life105",
    "txt": "grid",
}

FORMATS = tuple(_WRITERS)
_WITH_A_RULE = ("rle", "mc", "cells", "life105", "life106")


def format_named(name: str) -> str:
    """The usual name of a format that can be written: `Life 1.06` is `life106`."""
    if (known := _known_format(name)) is None:
        raise InputError(f"can't write the format {name!r:.40}; choose from {', '.join(FORMATS)}")
    return known


def format_for(path: str | os.PathLike[str], format: str | None = None) -> str:
    """The format to write to a file: the one asked for, or else the one that its name implies."""
    if format is not None:
        return format_named(format)
    if (known := _known_format(extension_of(path))) is None:
        raise InputError(
            f"can't tell a format from the name {as_path(path).name!r}; "
            "end it with .rle, .mc, .cells, .lif, .txt, .csv, .tsv, .json or .npy, or name a format"
        )
    return known


def extension_of(path: str | os.PathLike[str]) -> str:
    """`rle` for both `a.rle` and `a.RLE.gz`."""
    _, dot, extension = as_path(path).name.lower().removesuffix(".gz").rpartition(".")
    return extension if dot else ""


def _known_format(name: object) -> str | None:
    letters = "".join(filter(str.isalnum, name.lower())) if isinstance(name, str) else ""
    letters = _OTHER_NAMES.get(letters, letters)
    return letters if letters in _WRITERS else None


def write(value: PatternValue, format: str) -> Iterator[bytes]:
    """The bytes of a file, piece by piece. What is too large to read back is refused."""
    format = format_named(format)
    module, function, *arguments = _WRITERS[format]
    writer = getattr(import_module(f"lifeplane.formats.{module}"), function)
    size = 0
    try:
        for piece in writer(value, *arguments):
            size += len(piece)
            check_file_size(size)
            yield piece
    except LimitError as error:
        way_out = "crop it to a box" if format == "mc" else "crop it to a box, or save it as .mc"
        cause = str(error).partition(";")[0]
        raise LimitError(f"this pattern is too large for {format}: {cause}; {way_out}") from None


def to_be_saved(value: PatternValue, format: str, folder: Path | None) -> PatternValue:
    """With the rule in a form that a file in this folder, or in an unknown one, brings back."""
    rule = value.rule
    if rule.definition or format not in _WITH_A_RULE or _brings_back(rule.spelling, rule, folder):
        return value
    if rule.with_definition().definition:
        return replace(value, rule=rule.with_definition())
    # No file can have the name B3/S23History, so none can stand in for LifeHistory.
    if _brings_back(spelling := rule.spelling.replace("Life", "B3/S23"), rule, folder):
        return replace(value, rule=replace(rule, spelling=spelling))
    if _rule_called(rule.spelling, folder) is None:
        return value  # An old pickle lacks the table's text, but no other rule will take its place.
    raise InputError(
        f"a rule file in or near {folder or 'LIFEPLANE_RULES'} would be read in place of this "
        f"pattern's rule, {rule.spelling}; save it in another folder"
    )


def _brings_back(name: str, rule: Rule, folder: Path | None) -> bool:
    return _rule_called(name, folder) == rule.with_topology(PLANE)


def _rule_called(name: str, folder: Path | None) -> Rule | None:
    try:
        return parse_rule(name, folder=folder, paths=False)
    except InputError:
        return None


def write_file(
    value: PatternValue, path: str | os.PathLike[str], format: str | None = None
) -> None:
    """Write a file, gzipped if its name ends in `.gz`. On failure, an old file stays as it was."""
    format = format_for(path, format)
    pieces = write(to_be_saved(value, format, as_path(path).parent), format)
    with atomic_write(path) as file:
        file.writelines(packed_for(path, pieces))


def packed_for(path: str | os.PathLike[str], pieces: Iterable[bytes]) -> Iterable[bytes]:
    return _gzipped(pieces) if as_path(path).name.lower().endswith(".gz") else pieces


def _gzipped(pieces: Iterable[bytes]) -> Iterator[bytes]:
    import zlib

    # Higher levels take several times as long on RLE, and save a few per cent.
    compressor = zlib.compressobj(level=4, wbits=16 + zlib.MAX_WBITS)
    at_once = 1 << 20  # Ctrl-C is handled only between calls.
    for piece in pieces:
        for start in range(0, len(piece), at_once):
            yield compressor.compress(piece[start : start + at_once])
    yield compressor.flush()
