"""Where `-o` and `--format` send a command's result."""

from __future__ import annotations

import sys
import warnings
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from lifeplane import formats
from lifeplane.core.files import as_path, check_writable, write_result
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError
from lifeplane.formats.writing import extension_of, packed_for
from lifeplane.pattern import from_value
from lifeplane.storage import Blocks
from lifeplane.storage.value import PatternValue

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

    def send(self, pieces: Iterable[bytes]) -> None:
        if self.path is not None:
            write_result(self.path, packed_for(self.path, pieces))
            return
        for piece in pieces:
            sys.stdout.buffer.write(piece)
            sys.stdout.buffer.flush()

    def ready_for(self, value: PatternValue, box: Box | None) -> Destination:
        """Settle the format, and refuse now what would otherwise be refused after a long run."""
        format = self.format or next((f for f in formats.FORMATS if f == value.format), "rle")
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
        else:
            value = formats.to_be_saved(value, self.format, self._folder)
            self.send(formats.write(value, self.format))


def _apgcode_of(value: PatternValue) -> str:
    from lifeplane.analysis.identify import readable_code

    return readable_code(from_value(value))
