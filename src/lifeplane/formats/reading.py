"""Reading a pattern in any format."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from lifeplane.core.files import as_path, check_file_size, decompress, read_bytes
from lifeplane.core.text import NoPattern, decode_text, printable
from lifeplane.errors import InputError, ResourceError, memory_failures_named
from lifeplane.formats import detect
from lifeplane.formats.detect import NPY_MAGIC, RULE_SECTION, SIGNATURE, WEB_PAGE
from lifeplane.formats.embedded import without_rule_files
from lifeplane.formats.keys import settings_among_words
from lifeplane.formats.plain_rle import read_plain_rle
from lifeplane.formats.source import Source
from lifeplane.formats.writing import extension_of
from lifeplane.rules import LIFE, Rule
from lifeplane.runtime.interrupts import Progress
from lifeplane.storage.value import PatternValue

if TYPE_CHECKING:
    from lifeplane.formats.archives import Archive

_ZIP_MAGIC = (b"PK\x03\x04", b"PK\x05\x06")  # The second starts an empty one.
_PATTERN_EXTENSIONS = {"rle", "mc", "cells", "lif", "life", "mcl", "l", "npy"}
_DATA_EXTENSIONS = {"txt", "csv", "tsv", "json", "dat", "in", ""}
_OTHER_EXTENSIONS = {
    *("py", "lua", "pl", "sh", "bat", "js", "c", "cpp", "h", "java", "ipynb"),
    *("toml", "yml", "yaml"),
    *("png", "gif", "jpg", "jpeg", "bmp", "svg", "pdf", "docx", "xlsx", "tar", "tgz"),
    *("rule", "table", "tree", "colors", "icons"),
}
_ABOUT_THE_OTHERS = r"(?i)(?:^|/)_*(?:readme|licen[cs]e|copying|changelog|makefile)[^/]*$"
_HEAD = 1 << 20

_GOLLY_SCRIPT = r"(?m)^(?:local \w+ = golly\(\)|import golly\b|from (?:golly|glife)\b)"
_IS_A_SCRIPT = "this is a script for Golly, not a pattern; run it there, and save what it builds"
_RULE_FILE = r"(?i)(?:\s*+#.*+)*+\s*+(?:@RULE|@TABLE|@TREE|n_states\s*+:|num_states\s*+=)"
_IS_A_RULE_FILE = (
    "this is a rule file, not a pattern; "
    "keep it beside the patterns that name it, or in a folder of LIFEPLANE_RULES"
)


def read_file(
    path: str | os.PathLike[str], rule: str | Rule | None = None, boundary: str | None = None
) -> PatternValue:
    """Read a pattern file, and any rule file that it names."""
    path = as_path(path)
    archive, member = split_at_zip(path)
    if not member:
        return read(read_bytes(path), str(path), path.parent, rule, boundary)
    from lifeplane.formats.archives import Archive

    return read_member(
        Archive(read_bytes(archive), str(archive)), archive.parent, member, rule, boundary
    )


def is_zip(path: Path) -> bool:
    with suppress(OSError):
        if path.is_file():  # A pipe can be read only once.
            with path.open("rb") as file:
                return file.read(len(_ZIP_MAGIC[0])) in _ZIP_MAGIC
    return False


def split_at_zip(path: Path) -> tuple[Path, str]:
    """`a.zip` and `b/c.rle` for `a.zip/b/c.rle`; or else the path itself, and nothing."""
    archive = None if os.path.lexists(path) else next(filter(is_zip, path.parents), None)
    return (archive, path.relative_to(archive).as_posix()) if archive else (path, "")


@memory_failures_named()
def read_member(
    archive: Archive, folder: Path, member: str, rule: str | Rule | None, boundary: str | None
) -> PatternValue:
    """A pattern in a zip, which lies in `folder`."""
    return _read_member(Source("", "", folder, rule, boundary), archive, member)


def _read_member(source: Source, archive: Archive, member: str) -> PatternValue:
    name, find_rule = f"{archive.name}/{member}", partial(archive.rule, member)
    return _read(replace(source, name=name, find_rule=find_rule), archive.read(member))


def patterns_in(archive: Archive, folder: str = "") -> list[str]:
    members = [member for member in archive.members if member.startswith(folder)]
    check_file_size(sum(archive.members[member].file_size for member in members), archive.name)
    return [member for member in members if holds_pattern(member, partial(archive.read, member))]


def is_hidden(name: str) -> bool:
    return bool(re.search(r"(?:^|/)(?:\.[^./]|__(?:MACOSX|pycache)__)", name))


def holds_pattern(name: str, head: Callable[[int], bytes]) -> bool:
    """Judge a file by its name, or else by its first bytes. A faulty pattern is still one."""
    extension = extension_of(name or "-")
    if is_hidden(name) or extension in _OTHER_EXTENSIONS:
        return False
    if extension in _PATTERN_EXTENSIONS:
        return True
    if re.search(_ABOUT_THE_OTHERS, name):
        return False
    start = b""
    try:
        _read(Source(name), start := head(_HEAD))
    except InputError as error:
        has_header = bool(SIGNATURE.search(start.decode("latin-1")))
        return not isinstance(error, NoPattern) and (has_header or extension in _DATA_EXTENSIONS)
    return True


def holds_more(path: Path) -> bool:
    """Whether reading a file passes over a second pattern, or over the rest of a post."""
    from lifeplane.formats.rle import has_second_pattern

    data = decompress(read_bytes(path), str(path))
    text = "" if data.startswith(NPY_MAGIC) else decode_text(data, str(path))
    found = detect.by_signature(text) or detect.by_rows(text)
    if detect.has_markup(text, found):
        return True
    return found is not None and found.reader == "rle" and has_second_pattern(text, found.start)


def _read_zip(source: Source, data: bytes) -> PatternValue:
    from lifeplane.formats.archives import Archive

    archive = Archive(data, source.name)
    match patterns_in(archive):
        case [member]:
            return _read_member(source, archive, member)
        case []:
            raise source.no_pattern("this zip holds no pattern; scripts in it are never run")
        case members:
            example = printable(f"{source.name}/{members[0]}")
            raise source.error(
                f"this zip holds {len(members):,} patterns; name one, as in {example}"
            )


def read(
    data: bytes | str,
    source: str = "<text>",
    folder: Path | None = None,
    rule: str | Rule | None = None,
    boundary: str | None = None,
    *,
    known_rule: Rule | None = None,
    default_rule: Rule = LIFE,
    progress: Progress | None = None,
) -> PatternValue:
    """Read a pattern, judging its format by its content. `source` names it in messages.

    `rule` replaces the file's rule. Its suffix, or `boundary`, replaces the file's topology.
    `known_rule` is used if the file names it, so that its `.rule` file need not be found again.
    `default_rule` is for a file that names none. Raising from `progress` stops the reading.
    """
    has_options = (rule, boundary, known_rule, progress, default_rule) != (*[None] * 4, LIFE)
    if type(data) is str and not has_options and (value := read_plain_rle(data)):
        return value
    if not isinstance(data, str | bytes | bytearray | memoryview):
        raise InputError(f"a pattern is read from text or bytes, not {type(data).__name__}")
    try:
        wanted = Source(source, "", folder, rule, boundary, known_rule, progress, default_rule)
        if not isinstance(data, str) and bytes(data[:4]) in _ZIP_MAGIC:
            return _read_zip(wanted, bytes(data))
        return _read(wanted, data)
    except MemoryError:
        raise ResourceError(f"{source}: there is not enough memory for this pattern") from None


def _read(source: Source, data: bytes | str) -> PatternValue:
    if isinstance(data, str):
        check_file_size(len(data), source.name)
    else:
        data = decompress(bytes(data), source.name)
        if data.startswith(NPY_MAGIC):
            from lifeplane.formats import npy

            return npy.read(source, data)

    text = decode_text(data, source.name)
    if re.match(_RULE_FILE, text) and not _has_pattern_below_table(text):
        raise source.no_pattern(_IS_A_RULE_FILE)
    found, own, around = detect.by_signature(text) or detect.by_rows(text), text, ""
    if detect.has_markup(text, found):
        from lifeplane.formats.markup import pattern_in

        found, own, around = pattern_in(source.with_text(text))
    if found is None:
        raise source.no_pattern(_why_no_pattern(text))
    reader = import_module(f"lifeplane.formats.{found.reader}")
    own, around = without_rule_files(own, found.start), without_rule_files(around, len(around))
    source = replace(source, text=own, around=around, whole_text=text, start=found.start)
    try:
        value: PatternValue = reader.read(source, found.start)
    except InputError:
        if re.search(_GOLLY_SCRIPT, text[:10_000]):
            raise source.no_pattern(_IS_A_SCRIPT) from None
        raise
    if found.reader != "loose" and value.rule.topology.is_plane and not source.boundary:
        _check_no_boundary_above(source)
    return value


def _check_no_boundary_above(source: Source) -> None:
    for at, line in source.lines_above():
        settings = settings_among_words(line) if line[0].isalpha() else ()
        if dict(settings).get("boundary", "no").lower() not in ("false", "no", "off", "0"):
            cause = "this format takes its board from its rule; put it there, or give the boundary"
            raise source.error(cause, at)


def _has_pattern_below_table(text: str) -> bool:
    """A header above the table would be an example in the rule's description."""
    from lifeplane.formats.markup import without_forum_marks

    header = SIGNATURE.search(text := without_forum_marks(text))
    above = text[: header.start()] if header else ""
    return bool(re.search("(?i)@RULE", above) and re.search(RULE_SECTION, above))


def _why_no_pattern(text: str) -> str:
    if not text.strip():
        return "there is no pattern here: it is empty"
    if re.search(_GOLLY_SCRIPT, text[:10_000]):
        return _IS_A_SCRIPT
    if re.search(RULE_SECTION, text):
        return _IS_A_RULE_FILE
    if re.search(WEB_PAGE, text):
        return "this is a web page with no pattern in it; download the pattern's own file"
    return (
        "there is no pattern here in a known format "
        "(RLE, macrocell, plaintext, Life 1.05 or 1.06, MCell, dblife, a 0/1 grid, .npy "
        "or an apgcode)"
    )
