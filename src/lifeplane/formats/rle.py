"""Run-length encoding, with Golly's extensions: `#CXRLE` lines and up to 256 states."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from lifeplane.core.geometry import Box
from lifeplane.errors import InputError, LimitError
from lifeplane.formats.detect import RLE_HEADER
from lifeplane.formats.embedded import take_definition
from lifeplane.formats.notes import (
    POSITION,
    Notes,
    encoded,
    read_generation,
    read_position,
    split_tag,
    stated_rule,
    tagged_lines,
)
from lifeplane.formats.position import choose_rule, make_value
from lifeplane.formats.runs import MAX_BLOCKS, MAX_RUN, Alphabet, decode_runs, encode_runs
from lifeplane.formats.source import Source, quoted
from lifeplane.rules import parse_rule
from lifeplane.storage.value import PatternValue

_USUAL = Alphabet.with_capitals({"b": 0, ".": 0, "o": 1}, prefixes="pqrstuvwxy")
# Two states typed in capitals, or with the x, y and z that old files use for marked live cells.
_LOOSE = Alphabet({"b": 0, "B": 0, **dict.fromkeys("oOxyz", 1)})

_KEY = re.compile(r"(?<![^\s,;])([a-z]{1,12})\s*+=(?!=)", re.IGNORECASE)
_FIRST_WORD = re.compile(r"\s++(?!\.++\s)([\d.A-Xyz]{1,40}+)(\s?)")
_ANOTHER = rf"(?im){RLE_HEADER.pattern}|^[ \t]*+(?P<runs>(?=\S*[\d$])[\dbo$.A-X]++!)"
# `#CXRLE` after other text or without its `#`, but not within a comment.
_PASTED_POSITION = r"(?:#|[^#].{0,200}?|)(CXRLE(?:\s++(?:Pos=-?\d++,-?\d++|Gen=\d++))++)"
_RULE_KEYS = {"rule", "r", "rules", "rulestring"}
_HARMLESS_KEYS = {"h", "v", "skip", "fps", "color", "colour"}


def read(source: Source, start: int) -> PatternValue:
    notes, has_header = Notes(), RLE_HEADER.match(source.text, start)
    if not has_header:
        _check_nothing_lost_above(source, start)
    for at, line in source.lines(0, start):
        if line.startswith("#"):
            _read_comment(source, notes, line, at)
    for at, line in source.lines_above():
        if pasted := re.fullmatch(_PASTED_POSITION, line):
            _read_comment(source, notes, f"#{pasted[1]}", at)
    size = None
    if has_header:
        size, start = _read_header(source, notes, start)
    commented, (source, stop) = source, _take_inner_comments(source, notes, start)
    _read_trailer(take_definition(source, notes, stop + 1), notes, stop + 1)
    if another := re.compile(_ANOTHER).search(source.text, stop + 1):
        if another["runs"] and not source.text[start:stop].strip():
            raise source.error("this '!' ends the pattern before its cells; use '#C'", stop)
        commented = commented.with_text(commented.text[:stop])  # The lines below may be its own.
    notes.find_rule(commented, stop)

    rule = choose_rule(source, notes)
    alphabet = _LOOSE if rule.states == 2 and _is_loose(source.text, start, stop) else _USUAL
    has_end = stop < len(source.text)
    end = stop
    if has_end and has_header:
        stop = _before_stray_count(source.text, start, stop)
    cells, drawn = decode_runs(source, start, stop, alphabet, rule)
    if drawn != size and source.text[stop:end].rstrip().endswith("0"):
        raise source.error("the '0' before the '!' may be a typo for 'o'", stop)
    if has_header:
        _check_not_wrapped(
            source,
            source.text[has_header.start() : start],
            _FIRST_WORD.match(source.text, start, stop),
            size or drawn,
            drawn,
            lambda at: decode_runs(source, at, stop, alphabet, rule)[1],
        )
    if not has_end:
        last_row = max(start, source.text.rfind("$") + 1)
        _, (last_width, _) = decode_runs(source, last_row, stop, alphabet, rule)
        _check_not_cut_off(source, size or (0, 0), drawn, last_width)
    return make_value(source, notes, rule, cells, "rle", size or drawn)


def has_second_pattern(text: str, start: int) -> bool:
    stop = _take_inner_comments(Source("", text), Notes(), start)[1]
    return bool(re.compile(_ANOTHER).search(text, stop + 1))


def _check_not_wrapped(
    source: Source,
    header: str,
    word: re.Match[str] | None,
    stated: tuple[int, int],
    drawn: tuple[int, int],
    drawn_from: Callable[[int], tuple[int, int]],
) -> None:
    """Refuse cells whose first characters may be the end of the header's last value.

    They may also be a run count. Then the stated size must depend on them.
    """
    if word is None:
        return
    *_, key, value = _KEY.split(header.rstrip())
    is_open = not value.strip() or value.endswith((",", "-", "."))
    for length in range(1, len(word[1]) + 1):
        rest = word[1][:length]
        is_likely = is_open or bool(word[2] and rest == word[1])
        if not (is_likely or (drawn[0] > stated[0] > 0 and drawn[1] == stated[1] > 1)):
            continue
        if key.lower() in _RULE_KEYS:
            try:
                parse_rule(value + rest, folder=source.folder, paths=False)
            except InputError:
                continue
        elif value.strip() or not (word[2] and word[1].isdigit()):
            return
        if (is_likely and drawn != stated) or drawn_from(word.start(1) + length) == stated:
            cause = f"{quoted(rest)} may be the end of the header; keep that on one line"
            raise source.error(cause, word.start(1))


def _before_stray_count(text: str, start: int, stop: int) -> int:
    """Some old programs leave a count just before the `!`. Golly ignores it."""
    stray = re.compile(r"[^\d\s]\s*+([1-9][\d\s]*+)$").search(text, max(start, stop - 40), stop)
    return stray.start(1) if stray else stop


def _check_not_cut_off(
    source: Source, stated: tuple[int, int], drawn: tuple[int, int], last_width: int
) -> None:
    """With no `!`, rows must not be missing, nor the last one stop short after dead cells."""
    text = source.text.rstrip()
    if drawn[1] < stated[1]:
        fault = f"after {drawn[1]} of its {stated[1]} rows"
    elif text[-1] in "b." and last_width < (stated[0] or drawn[0]):
        fault = "inside a row, after dead cells"
    else:
        return
    raise source.error(f"the file ends {fault}, with no '!'; is it cut off?", len(text))


def _check_nothing_lost_above(source: Source, start: int) -> None:
    """A header or a first line of cells with a typo in it must not pass for prose."""
    if label := re.compile(r"(\d++) ++\S*?[$!]").match(source.text, start):
        raise source.error(f"{quoted(label[1])} may be a label, or the first run's count", start)
    for at, line in source.lines(0, start):
        if stated_rule(line):
            continue
        if re.search(r"(?i)\brule\s*+=", line):
            raise source.error(f"{quoted(line)} may be a damaged header", at)
        foreign = re.sub(r"[\dbo$.A-X]", "", line)
        is_mostly_runs = 4 * len(foreign) <= len(line) and re.search(r"\$|\d[bo]", line)
        has_runs = re.search(r"[bo]\d*+\$\d*+[bo]|\d[bo](?:\d*+[bo]){2}$", line)
        if (is_mostly_runs or has_runs) and line[0] != "#":
            raise source.error(f"{quoted(line)} has characters that are not RLE's", at)


def _read_comment(source: Source, notes: Notes, line: str, at: int) -> None:
    tag, text = split_tag(line)
    if line[:6].upper() == "#CXRLE":
        for key, value in _fields(line[6:]):
            if key == "pos":
                notes.position = read_position(source, value, at)
            elif key == "gen":
                notes.generation = read_generation(source, value, at)
    elif tag in ("P", "R") and POSITION.fullmatch(text):
        notes.position = notes.position or read_position(source, text, at)
    elif tag == "R" and (line[1] == "r" or len(text.split()) == 1):
        if notes.rule is None:
            notes.rule, notes.rule_at = text, at
    else:
        notes.add_tagged(line)


def _fields(text: str) -> Iterator[tuple[str, str]]:
    """The pairs in `key = value, key = value`. A value may hold commas."""
    parts = _KEY.split(text)
    for key, value in zip(parts[1::2], parts[2::2], strict=True):
        yield key.lower(), value.strip(" \t,;\"'")


def _read_header(source: Source, notes: Notes, start: int) -> tuple[tuple[int, int], int]:
    """The stated width and height, and where the cells begin."""
    end = source.line_end(start)
    # Pasting can join the lines: then the cells are what follows the last value's first word.
    if mark := re.compile("[$!]").search(source.text, start, end):
        last_value = source.text.rfind(" =", start, mark.start())
        if last_value < 0:
            last_value = source.text.rfind("=", start, mark.start())
        value = re.compile(r"\s*=\s*\S+").match(source.text, last_value, end)
        end = value.end() if value else end

    sides = {"x": 0, "y": 0}
    for key, text in _fields(source.text[start:end]):
        if key in sides:
            if not re.fullmatch("-?[0-9]*", text):
                raise source.error(f"{key} must be a whole number, not {quoted(text)}", start)
            # Old programs leave a side out, or put a corner in its place.
            sides[key] = source.integer(text, start) if text.isdigit() else 0
        elif key in _RULE_KEYS:
            if text:
                notes.rule, notes.rule_at = text, start
        elif key not in _HARMLESS_KEYS:
            raise source.error(f"unknown key {key!r} in the header; it takes x, y and rule", start)
    return (sides["x"], sides["y"]), end


def _take_inner_comments(source: Source, notes: Notes, start: int) -> tuple[Source, int]:
    """The source with the comments among its cells blanked out, and where the cells stop."""
    text, pieces, done = source.text, [], 0
    stop = _find(text, "!", start)
    while (mark := text.find("#", start, stop)) >= 0:
        start = source.line_end(mark)
        _read_comment(source, notes, text[mark:start].rstrip(), mark)
        pieces += [text[done:mark], " " * (start - mark)]
        done = start
        if stop < start:
            stop = _find(text, "!", start)
    return replace(source, text="".join([*pieces, text[done:]])) if pieces else source, stop


def _find(text: str, character: str, start: int) -> int:
    found = text.find(character, start)
    return len(text) if found < 0 else found


def _read_trailer(source: Source, notes: Notes, start: int) -> None:
    """All that follows the `!` is comment. It is kept, as far as any second pattern."""
    second = re.compile(_ANOTHER).search(source.text, start)
    for at, line in source.lines(start, second.start() if second else None):
        if line[:6].upper() == "#CXRLE":
            if not second:
                _read_comment(source, notes, line, at)
        elif split_tag(line)[0] == "C" or not (second or line.startswith("#")):
            notes.comments.append(split_tag(line)[1] if line.startswith("#") else line)
        elif not second:
            notes.add_tagged(line)


def _is_loose(text: str, start: int, stop: int) -> bool:
    def has(letters: str) -> bool:
        return any(text.find(letter, start, stop) >= 0 for letter in letters)

    return has("Oxyz") and bool(re.compile(r"[\s\dbBoOxyz$]*+").fullmatch(text, start, stop))


def write(value: PatternValue) -> Iterator[bytes]:
    rule, box = value.rule, value.cells.bounding_box or Box(0, 0, 0, 0)
    if max(box.width, box.height) > MAX_RUN:
        raise LimitError(f"a side is limited to {MAX_RUN:,} cells")
    if value.cells.population > 1024 * MAX_BLOCKS:
        raise LimitError(f"the population is limited to {1024 * MAX_BLOCKS:,}")
    blocks = value.cells.to_blocks()

    lines = []
    if box.x or box.y or value.generation or not rule.topology.is_plane:
        generation = f" Gen={value.generation}" if value.generation else ""
        lines.append(f"#CXRLE Pos={box.x},{box.y}{generation}")  # Golly wants this line first.
    lines += [
        *tagged_lines(value, with_definition=False),
        f"x = {box.width}, y = {box.height}, rule = {rule}",
    ]
    yield encoded(lines)
    yield from encode_runs(blocks, box.x, box.y, rule.states)
    if rule.definition:
        yield encoded(["", rule.definition])
