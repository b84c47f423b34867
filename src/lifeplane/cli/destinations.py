"""Where `-o` and `--format` send a command's result."""

from __future__ import annotations

import os
import re
import sys
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple

from lifeplane import formats
from lifeplane.core.files import as_path, check_writable, write_result
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError, LossWarning
from lifeplane.formats.listing import Entry, Listing
from lifeplane.formats.reading import holds_more, is_zip, split_at_zip
from lifeplane.formats.writing import extension_of, packed_for
from lifeplane.pattern import from_value
from lifeplane.rules import LIFE
from lifeplane.storage import Blocks
from lifeplane.storage.value import PatternValue

_EXTENSIONS = {"rle": "rle", "life105": "lif", "life106": "lif"}
_EXTENSIONS |= dict.fromkeys(("picture", "grid", "spaced", "apgcode"), "txt")
_KEPT = ("rle", "mc", "cells", "lif", "life", "txt", "csv", "tsv", "json", "npy")
_IMAGES = ("png", "svg", "gif", "jpg", "jpeg")


class Destination(NamedTuple):
    """A file, or standard output where `path` is None. An empty `format` is the input's."""

    path: str | None
    format: str = ""

    @classmethod
    def checked(cls, output: str | None, format: str = "") -> Destination:
        """Refuse a file that can't be written now, and not after a long run."""
        if output in (None, "-"):
            return cls(None, format)
        check_writable(output)
        return cls(output, format)

    @classmethod
    def for_pattern(cls, output: str | None, format: str | None) -> Destination:
        path, format = cls.checked(output).path, format and format.lower()
        if (format or extension_of(path or "-")) in _IMAGES:
            raise InputError("this command writes patterns; 'lifeplane render' draws pictures")
        if format == "apgcode":
            return cls(path, format)
        if path:
            return cls(path, formats.format_for(path, format))
        return cls(None, formats.format_named(format) if format else "")

    @property
    def _folder(self) -> Path | None:
        return as_path(self.path).parent if self.path else None

    def spare(self, source: str, is_pattern: bool) -> None:
        """Only a pattern may take its source's place, and only if that holds nothing else."""
        if not self.path:
            return
        file = split_at_zip(as_path(source))[0]
        is_source = _file_identity(self.path) == _file_identity(str(file))
        if is_source and file.is_file() and (not is_pattern or is_zip(file) or holds_more(file)):
            more = ", which holds more than the one pattern" if is_pattern else ""
            raise InputError(f"writing {self.path} would replace the source {source}{more}")

    def send(self, pieces: Iterable[bytes]) -> None:
        if self.path is not None:
            write_result(self.path, packed_for(self.path, pieces))
            return
        for piece in pieces:
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()

    def format_for(self, value: PatternValue) -> str:
        return self.format or next((f for f in formats.FORMATS if f == value.format), "rle")

    def ready_for(self, value: PatternValue, box: Box | None) -> Destination:
        """Settle the format, and refuse now what would otherwise be refused after a long run."""
        format = self.format_for(value)
        if format == "npy" and self.path is None and sys.stdout.isatty():
            raise InputError(".npy is binary; write it to a file, or choose another --format")
        if format != "apgcode":
            value = formats.to_be_saved(value, format, self._folder)
            with warnings.catch_warnings(action="ignore"):
                next(formats.write(replace(value, cells=Blocks.empty(), window=box), format))
        return Destination(self.path, format)

    def write(self, value: PatternValue, box: Box | None) -> None:
        if box:
            value = replace(value, cells=value.cells.crop(box), window=box)
        if self.format == "apgcode":
            self.send([f"{_apgcode_of(value)}\n".encode()])
            if self.path and value.rule != LIFE:
                loss = f"an apgcode has no room for a rule; read it back with the rule {value.rule}"
                warnings.warn(loss, LossWarning, stacklevel=2)
        else:
            value = formats.to_be_saved(value, self.format, self._folder)
            self.send(formats.write(value, self.format))


def is_folder(output: str | None) -> bool:
    if output is None or output == "-":
        return False
    return output.endswith(("/", os.sep)) or os.path.isdir(as_path(output))  # noqa: PTH112


def destinations_in(folder: str, format: str | None, listing: Listing) -> dict[Entry, Destination]:
    """A file for each source, with its name and place. No two are one, and none is a source."""
    format = format and Destination.for_pattern(None, format).format
    root, chosen = as_path(folder), dict[Entry, Destination]()
    if os.path.lexists(root) and not root.is_dir():
        raise InputError(f"can't write in {root}: it is not a folder")
    sources = [*(entry.source for entry in listing.entries), *listing.passed_over]
    kept, writers = {_file_identity(source): source for source in sources}, dict[object, str]()
    for entry in listing.entries:
        *parents, name = entry.place or ("",)
        if any(part in ("", ".", "..") or PurePath(part).name != part for part in entry.place):
            raise InputError(f"{entry.source}: this name has no place below {root}")
        path = str(root.joinpath(*parents, _renamed(name, format)))
        if (identity := _file_identity(path)) in writers:
            raise InputError(f"{writers[identity]} and {entry.source} would both write {path}")
        if identity in kept and os.path.lexists(path):
            raise InputError(f"writing {path} would replace the source {kept[identity]}")
        writers[identity] = entry.source
        chosen[entry] = Destination(
            path, format or ("" if extension_of(name or "-") in _KEPT else "rle")
        )
    return chosen


def _renamed(name: str, format: str | None) -> str:
    """With no format, a file that we can write keeps its whole name, and any other becomes RLE."""
    if not format and extension_of(name or "-") in _KEPT:
        return name
    stem = re.sub(r"(?i)(?<=.)(?:\.[a-z]{1,5})?(?:\.gz)?$", "", name)
    return f"{stem}.{_EXTENSIONS.get(format or 'rle', format)}"


def _file_identity(path: str) -> object:
    """The same for any two paths of one file, whether or not it exists yet."""
    try:
        status = as_path(path).stat()
    except (OSError, InputError):
        real = os.path.realpath(path.replace("\0", ""))
        return real.casefold() if sys.platform in ("win32", "darwin") else real
    return status.st_dev, status.st_ino


def _apgcode_of(value: PatternValue) -> str:
    from lifeplane.analysis.identify import readable_code

    return readable_code(from_value(value))
