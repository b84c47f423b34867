"""What SOURCE and CELLS mean: a file, standard input, a name or the cells themselves."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import TYPE_CHECKING

from lifeplane.cli.output import note
from lifeplane.core.files import as_path, read_bytes, read_stream
from lifeplane.errors import InputError

if TYPE_CHECKING:
    from lifeplane.formats import PatternValue
    from lifeplane.formats.listing import Entry, Listing
    from lifeplane.pattern import Pattern
    from lifeplane.rings import Ring

_TYPED_CELLS = r"\n|^\[\[|^x *=|^[\dbo$]+!$|^[01]+(?:/[01]+)+$"


def load_source(
    source: str, rule: str | None = None, boundary: str | None = None, convert: bool = False
) -> Pattern:
    """The pattern that SOURCE means, with `-r`, `--boundary` and `--convert` applied."""
    from lifeplane.pattern import from_value

    return from_value(load_value(source, rule, boundary, convert))


def titled(pattern: Pattern, source: str) -> Pattern:
    """A pattern with no name of its own takes its file's."""
    from lifeplane.pattern import from_value, value_of

    name = pattern.name or (None if source == "-" else as_path(source).name)
    return from_value(replace(value_of(pattern), name=name))


def load_value(
    source: str, rule: str | None = None, boundary: str | None = None, convert: bool = False
) -> PatternValue:
    """As `load_source`, but also tells the format that the pattern came in."""
    from lifeplane import formats
    from lifeplane.formats.detect import APGCODE

    if convert:
        return load_entry(_entry_for(source), rule, boundary, convert)
    if source == "-":
        return formats.read(_read_standard_input(), "standard input", rule=rule, boundary=boundary)
    path = as_path(source)
    if os.path.exists(path) and not path.is_dir():  # noqa: PTH110 (Path's raises on long names)
        return formats.read_file(path, rule, boundary)
    if re.match(APGCODE, source) and not path.suffix:
        return formats.read(source, source[:40], rule=rule, boundary=boundary)

    from lifeplane.catalogue import named
    from lifeplane.pattern import value_of

    try:
        pattern = named(source)
    except InputError as error:
        if "://" in source:
            raise InputError("SOURCE can't be a web address; download the file first") from None
        if re.search(_TYPED_CELLS, source):
            raise InputError(
                f"there is no file {source!r:.60}; to type a pattern, give - as SOURCE "
                "and the pattern on standard input"
            ) from None
        if path.suffix or len(path.parts) > 1 or os.path.isdir(path):  # noqa: PTH112
            return formats.read_file(path, rule, boundary)  # It is in a zip, or at fault.
        raise InputError(f"there is no file {source!r}, and {error}") from None
    return value_of(pattern.with_rule(rule, boundary))


def list_sources(sources: Sequence[str], as_many: bool = False) -> Listing | None:
    """Each pattern that the SOURCEs mean, with folders and zips opened. None if it is just one."""
    from lifeplane.formats.listing import Listing, list_patterns

    if sources.count("-") > 1:
        raise InputError("standard input can be read only once")
    whole = Listing([], [])
    for source in sources:
        try:
            listing = (
                None if source == "-" or _is_a_name(source) else list_patterns(as_path(source))
            )
        except InputError:
            listing = None  # Loading it will say what is wrong.
        if listing is None and len(sources) == 1 and not as_many:
            return None
        whole.entries.extend(listing.entries if listing else [_entry_for(source)])
        whole.passed_over.extend(listing.passed_over if listing else [])
    return whole


def _is_a_name(source: str) -> bool:
    """A name wins over a folder; `block/` is the folder."""
    if re.search(r"[/\\.]", source) or not os.path.isdir(source):  # noqa: PTH112
        return False
    from lifeplane.catalogue import named

    with suppress(InputError):
        named(source)
        note(f"{source} is taken as the pattern of that name; for the folder, write {source}/")
        return True
    return False


def _entry_for(source: str) -> Entry:
    from lifeplane import formats
    from lifeplane.formats.listing import Entry

    if source == "-":  # It is read now, where Ctrl-C can end the wait.
        read = partial(formats.read, _read_standard_input(), "standard input", None)
        return Entry(source, ("stdin",), read)
    return Entry(source, (PurePath(source).name,), partial(load_value, source))


def load_entry(entry: Entry, rule: str | None, boundary: str | None, convert: bool) -> PatternValue:
    from lifeplane.storage.placement import with_rule

    if not convert:
        return entry.read(rule, boundary)
    return with_rule(entry.read(None, boundary), rule, boundary, True, as_path(entry.source).parent)


def load_ring(cells: str, rule: str | None) -> tuple[Ring, int | None]:
    """The ring that CELLS means, and the generations that it asks for."""
    rings, generations = load_rings(cells, rule, each_line=False)
    return rings[0], generations


def load_rings(cells: str, rule: str | None, each_line: bool) -> tuple[list[Ring], int | None]:
    from lifeplane.formats.ring import read_each_line, read_ring
    from lifeplane.rings import Ring

    data: bytes | str
    if cells == "-":
        data, name = _read_standard_input(), "standard input"
    else:
        data, name = (read_bytes(cells), cells) if _is_ring_file(cells) else (cells, "CELLS")
    found = read_each_line(data, name) if each_line else [read_ring(data, name)]
    return [Ring(each.cells, each.rule if rule is None else rule) for each in found], found[
        0
    ].generations


def _is_ring_file(argument: str) -> bool:
    """Cells come first, so a file named 0110 is ./0110."""
    if "\n" in argument or not argument.strip("01") or not argument.strip(".#"):
        return False
    return os.path.lexists(argument) or bool(re.search(r"[/\\]|\.[A-Za-z]|^[^\W\d]{2}", argument))


def _read_standard_input() -> bytes:
    if sys.stdin is None:
        raise InputError("standard input is closed")
    if sys.stdin.isatty():
        note("reading standard input; end it with Ctrl-D (Ctrl-Z and Enter on Windows)")
    return read_stream(sys.stdin.buffer, "standard input")
