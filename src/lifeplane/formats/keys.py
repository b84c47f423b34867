"""JSON objects. Each key is read or refused, so that none can change the answer unseen."""

from __future__ import annotations

import json
import re
from typing import Any

from lifeplane.formats.lines import SECOND_GRID, Line, Sheet, setting_named, sort_lines, split_row
from lifeplane.formats.source import Source, quoted

_CELLS = "cells|grid|board|pattern|data|state|world|ring"
_REMARKS = "description|comments?|notes?|id|type|kind|category|tags|url|source|version|format"
_REMARKS += "|date|year|created.*|period|population|speed|delay|fps|colou?rs?|cell_?size"


def sheet_of(source: Source, folds: bool = False) -> Sheet:
    """The keys of a JSON object, or else the lines of a text."""
    if not re.match(r'\s*+(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:', source.text):
        return sort_lines(source, folds)
    sheet = Sheet(source)
    try:
        content = json.loads(
            source.text, object_pairs_hook=tuple, parse_int=str, parse_float=_whole
        )
        _take_keys(sheet, content if isinstance(content, tuple) else (("cells", content),), 0)
    except json.JSONDecodeError as error:
        raise source.error(f"this JSON is broken: {error.msg.lower()}", error.pos) from None
    except RecursionError:
        raise source.error("this JSON is nested too deeply") from None
    return sheet


def _take_keys(sheet: Sheet, pairs: tuple[tuple[str, Any], ...], at: int) -> None:
    source, notes = sheet.source, sheet.notes
    for key, value in pairs:
        at, word = max(at, source.text.find(f'"{key}"', at, at + 1000)), key.lower()
        is_list = isinstance(value, list)
        text = " ".join(map(str, value[:10])) if is_list else str(value)
        if word in ("name", "title", "author"):
            setattr(notes, word.replace("title", "name"), text)
        elif re.fullmatch(_REMARKS, word):
            notes.comments.append(f"{key}: {text}")
        elif isinstance(value, tuple):
            _take_keys(sheet, value, at)
        elif word == "generation":
            notes.generation = sheet.count(text, at)
        elif (name := setting_named(key)) and not (is_list and word == "rows"):
            sheet.set(name, at, text)
        elif re.fullmatch(_CELLS, word) or (is_list and "dead" not in word):
            if sheet.rows:
                raise source.error(f"{SECOND_GRID}, so remove {quoted(key)}", at)
            sheet.prose.append(Line(at, key))
            _take_rows(sheet, value if is_list else text.split("\n"), at + 1)
        else:
            has_cells = re.search(rf'(?i)\[\s*+[\[{{\d]|"(?:{_CELLS})"', source.text)
            refusal = source.error if has_cells else source.no_pattern
            raise refusal(f"the key {quoted(key)} has no meaning here; remove it", at)


def _take_rows(sheet: Sheet, rows: list[Any], at: int) -> None:
    if rows and isinstance(rows[0], tuple):  # Such as {"x": 1, "y": 2}.
        names = sorted(dict(rows[0]))
        if any(not isinstance(row, tuple) or sorted(dict(row)) != names for row in rows):
            raise sheet.source.error("these cells don't all have the same keys", at)
        sheet.prose.append(Line(at - 1, ",".join(names)))
        rows = [[dict(row)[name] for name in names] for row in rows]
    elif all(not isinstance(row, list | str) or row in ("0", "1") for row in rows):
        rows = [rows] if rows else []
    for row in rows:
        text = ",".join(map(str, row)) if isinstance(row, list) else str(row)
        line = split_row(sheet.source, Line(at, text, in_list=True))
        if isinstance(row, list) and len(line.cells) > len(row):  # No item is several cells.
            line = line._replace(cells=[*map(str, row)], separator=",")
        sheet.rows.append(line)


def _whole(number: str) -> str:
    return number.removesuffix(".0")
