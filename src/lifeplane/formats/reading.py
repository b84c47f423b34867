"""Reading a pattern in any format."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from lifeplane.core.files import as_path, check_file_size, decompress, read_bytes
from lifeplane.core.text import decode_text
from lifeplane.errors import InputError, ResourceError
from lifeplane.formats.detect import NPY_MAGIC, RULE_SECTION, SIGNATURE, detect, is_web_page
from lifeplane.formats.embedded import without_rule_files
from lifeplane.formats.plain_rle import read_plain_rle
from lifeplane.formats.source import Source
from lifeplane.rules import LIFE, Rule
from lifeplane.runtime.interrupts import Progress
from lifeplane.storage.value import PatternValue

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
    return read(read_bytes(path), str(path), path.parent, rule, boundary)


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
        return _read(
            Source(source, "", folder, rule, boundary, known_rule, progress, default_rule), data
        )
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
    found = detect(text)
    if found is None:
        raise source.no_pattern(_why_no_pattern(text))
    reader = import_module(f"lifeplane.formats.{found.reader}")
    source = replace(
        source, text=without_rule_files(found.text, found.start), whole_text=text, start=found.start
    )
    try:
        value: PatternValue = reader.read(source, found.start)
    except InputError:
        if re.search(_GOLLY_SCRIPT, text[:10_000]):
            raise source.no_pattern(_IS_A_SCRIPT) from None
        raise
    return value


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
    if is_web_page(text):
        return "this is a web page with no pattern in it; download the pattern's own file"
    return (
        "there is no pattern here in a known format "
        "(RLE, macrocell, plaintext, Life 1.05 or 1.06, MCell, dblife, a 0/1 grid, .npy "
        "or an apgcode)"
    )
