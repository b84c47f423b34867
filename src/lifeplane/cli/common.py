"""What the commands share: their options, and the meaning of SOURCE."""

from __future__ import annotations

import os
import re
import sys
from typing import TYPE_CHECKING, Annotated

from lifeplane.cli.output import note, print_json, progress_bar, safe_text
from lifeplane.cli.parameters import Argument, Option
from lifeplane.counts import parse_count
from lifeplane.errors import InputError
from lifeplane.geometry import Box

if TYPE_CHECKING:
    from lifeplane.formats import Document
    from lifeplane.pattern import Pattern

__all__ = [
    "SOURCE_HELP",
    "Argument",
    "BoundaryOption",
    "EngineOption",
    "GenerationsOption",
    "JsonOption",
    "MemoryOption",
    "Option",
    "RuleOption",
    "SourceArgument",
    "ThemeOption",
    "ThreadsOption",
    "count",
    "load_document",
    "load_source",
    "note",
    "parse_box",
    "print_json",
    "progress_bar",
    "read_standard_input",
    "safe_text",
]

_TYPED_CELLS = r"\n|^\[\[|^x *=|^[\dbo$]+!$|^[01]+(?:/[01]+)+$"

count = parse_count
"""The `parser=` of an option that takes a count such as 1e6 or 2**20."""


def parse_box(text: str) -> Box:
    """Read `--box X,Y,W,H`. Each number may be written as a count, and X and Y may be negative."""
    numbers = text.strip("()[] ").replace(",", " ").split()
    try:
        box = Box(*(-parse_count(n[1:]) if n[0] == "-" else parse_count(n) for n in numbers))
    except (InputError, TypeError):
        raise InputError(f"--box is four whole numbers, X,Y,W,H, not {text!r:.60}") from None
    if min(box.width, box.height) < 1:
        raise InputError("--box needs a width and a height of 1 or more")
    return box


SOURCE_HELP = "A pattern file, - for standard input, a name from 'lifeplane list', or an apgcode."

SourceArgument = Annotated[str, Argument(metavar="SOURCE", help=SOURCE_HELP)]
GenerationsOption = Annotated[
    int,
    Option(
        "--generations",
        "-g",
        parser=count,
        metavar="N",
        help="How many generations to advance: 1000000, 1e6, 10^6 or 2**20.",
    ),
]
RuleOption = Annotated[
    str | None,
    Option(
        "--rule",
        "-r",
        metavar="RULE",
        help="Use this rule, such as B36/S23, HighLife or B3/S23:T100,50. "
        "With no suffix, the pattern keeps its board.",
    ),
]
BoundaryOption = Annotated[
    str | None,
    Option(
        "--boundary",
        metavar="B",
        help="infinite, dead or torus. The board takes its size from the file.",
    ),
]
EngineOption = Annotated[
    str,
    Option("--engine", metavar="E", help="auto, dense, tiles or hashlife. Results never differ."),
]
ThreadsOption = Annotated[
    int | None,
    Option("--threads", metavar="T", help="The most threads to use; by default, every core."),
]
MemoryOption = Annotated[
    str | None,
    Option("--memory", metavar="M", help="The most memory for the engine, such as 2GB."),
]
ThemeOption = Annotated[str, Option("--theme", metavar="THEME", help="light or dark.")]
JsonOption = Annotated[bool, Option("--json", help="Print the result as one JSON object.")]


def load_source(source: str, rule: str | None = None, boundary: str | None = None) -> Pattern:
    """The pattern that SOURCE means, with `-r` and `--boundary` applied."""
    from lifeplane.pattern import from_document

    return from_document(load_document(source, rule, boundary))


def load_document(source: str, rule: str | None = None, boundary: str | None = None) -> Document:
    """As `load_source`, but also tells the format that the pattern came in."""
    from lifeplane import formats
    from lifeplane.formats import apgcode
    from lifeplane.formats.atomic import as_path

    if source == "-":
        return formats.read(read_standard_input(), "standard input", rule=rule, boundary=boundary)
    path = as_path(source)
    if os.path.exists(path) and not path.is_dir():  # noqa: PTH110 (Path's raises on long names)
        return formats.read_file(path, rule, boundary)
    if apgcode.SHAPE.match(source) and not path.suffix:
        return formats.read(source, source[:40], rule=rule, boundary=boundary)

    from lifeplane.catalogue import named
    from lifeplane.pattern import document_of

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
            return formats.read_file(path)  # It says what is wrong with the path.
        raise InputError(f"there is no file {source!r}, and {error}") from None
    return formats.with_rule(document_of(pattern), source, rule, boundary)


def read_standard_input() -> bytes:
    from lifeplane.formats.decoding import read_stream

    if sys.stdin is None:
        raise InputError("standard input is closed")
    if sys.stdin.isatty():
        note("reading standard input; end it with Ctrl-D (Ctrl-Z and Enter on Windows)")
    return read_stream(sys.stdin.buffer, "standard input")
