"""David Bell's dblife: `!` comments, a cursor line, and rows of `.` and `O` with run counts.

It is read, but not written.
"""

from __future__ import annotations

import re
from dataclasses import replace

from lifeplane.formats.detect import DBLIFE_CURSOR
from lifeplane.formats.notes import Notes
from lifeplane.formats.position import choose_rule, make_value
from lifeplane.formats.runs import Alphabet, decode_runs
from lifeplane.formats.source import Source, quoted
from lifeplane.storage.value import PatternValue

_ALPHABET = Alphabet({".": 0, "O": 1, "o": 1, "*": 1})
_ROW = r"(?:(?:[1-9]\d*+)?[.Oo*])++"
_EXPECTED = "a dblife row is made of '.', 'O' and the run counts before them"


def read(source: Source, start: int) -> PatternValue:
    stop = source.rows_end(start, rf"{_ROW}|{DBLIFE_CURSOR}|!.*+", _EXPECTED)
    # The rows as in RLE, each on the line that it had, so that messages name the right line.
    notes, places, rows = Notes(), [], [""] * source.text.count("\n", 0, start)
    at, has_cells = start, False
    for line in source.text[start:stop].split("\n"):
        content = line.strip()
        if content[:1] in ("!", "#"):
            notes.comments.append(content[1:].strip())
            places.append(at)
            rows.append("")
        elif "@" not in content:
            rows.append(f"{content}$")
            has_cells = has_cells or bool(content)
        elif has_cells:
            raise source.error(f"{quoted(content)} starts a second object; save one to a file", at)
        else:
            rows.append("$")  # Golly ignores the cursor's moves, and counts their line as a row.
        at += len(line) + 1
    notes.take_labels(source, places)
    if notes.comments and (name := re.match(r'"([^"]+)" \(cells ', notes.comments[0])):
        notes.name = name[1]
    notes.find_rule(source, start)
    rule = choose_rule(source, notes)

    picture = "\n".join(rows).rstrip("$\n")
    cells, size = decode_runs(replace(source, text=picture), 0, len(picture), _ALPHABET, rule)
    return make_value(source, notes, rule, cells, "dblife", size)
