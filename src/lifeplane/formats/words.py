"""The words beside a sheet's rows. They may hide no row, no second pattern and no setting."""

from __future__ import annotations

import re
from itertools import groupby

from lifeplane.formats.lines import COMMENT, LONGEST_LINE, Line, Sheet
from lifeplane.formats.lists import SECOND_GRID
from lifeplane.formats.marks import DIGITS, is_grid, number_in
from lifeplane.formats.source import DATE, quoted
from lifeplane.storage.placement import names_a_board

_SURELY_A_ROW = 4  # So many cells among words are no title, which may hold 101.
_COUNTED = "gen|step|iter|tick|time|board|case|frame|cell"
_TITLE = rf"""(?ix) {DATE} | \b[bs]\d\S*+ | \d*+[/\#]\d++  # No cells: `B3/S23`, `23/3`, `#1`,
    | (?:\b[^\W\d]++\d++(?:\W++|$)){{2,}} | ^\W?[^\W\d]\d\W?$  # `c0,c1`, `V1`,
    | \b(?:{_COUNTED})\w*+\W{{1,3}}(?:0\b|[1-9]\d*+)(?!\W++\d)  # `Generation 100`,
    | ^\D*\b[1-9]\d*+[ ](?:{_COUNTED}) | \b[1-9]\d++[ ]?[x×][ ]?\d++  # `10 steps`, `10 x 10`,
    | (?-i:^[A-Z][a-z]++[ ]1?\d:?$ | (?<!\S)(?:[A-Z]\.[ ]?)++[A-Z][a-z])  # `Ring 1`, `J. O. Li`."""
_TOKEN = r"\d++(?:\.\d++)?|[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]++|\S"  # `OOend` is two.
_LEGEND = r"""(?ix)  # `O = alive`, or `dead cells: '-'`
    (?<![^\s(,'"])(\S)['"]?\s*+(?:[=:]|is|means|marks)\s*+(?:a\s)?(dead|a?live)\b(?!\s*+[=:])
    | \b(dead|a?live)(?:\scells?)?\s*+(?:[=:]|are\s)\s*+['"]?(\S)(?![^\s),'"])(?!['"]?\s*+[=:])"""
_PLAINTEXT = r"(?:\s*+!.*+)++\s*+[.O*]"  # Its comments are free text.
_SAYS_TORUS = r"""(?ix) (?<![a-z/]) (?: tor(?:us|oid) | wrap(?!per) | cyclic
    | periodic(?:[ _](?:bound|edge)|\W++(?:true|yes)) ) | (?:[:=]|boundary,)\W*+periodic\W*+$"""
_DENIED = r"(?i)(?:\b(?:no|not|non|without)|n\Wt)\W++(?:an?\s)?\w++"  # `no wrapping`, `not a torus`


def check_mentions(sheet: Sheet) -> None:
    """Words that may ask for a torus or another rule need a setting that settles it."""
    source = sheet.source
    lines = [] if re.match(_PLAINTEXT, source.text) else [line[:2] for line in sheet.words]
    if not (source.boundary or names_a_board(source.rule) or sheet.notes.board.kind):
        for at, text in lines:
            if re.search(_SAYS_TORUS, re.sub(_DENIED, "", text)):
                raise source.error("this may ask for a torus; give the boundary", at)
    sheet.notes.check_mentions(source, lines)


def check_headings(sheet: Sheet, rows: list[Line], may_have_parts: bool = False) -> None:
    """A comment among the rows starts a second pattern if one like it stands above them.

    The parts of a list of pairs may each have a name, and plaintext may have remarks anywhere.
    """
    kind = r"[#!]\W*+[^\W\d]*+" if may_have_parts else r"#|!\W*+[^\W\d]*+"
    openings = {c.at: found[0] for c in sheet.comments if (found := re.match(kind, c.text))}
    headings = {opening for at, opening in openings.items() if at < rows[0].at}
    for at, opening in openings.items():
        if rows[0].at < at < rows[-1].at and opening in headings:
            raise sheet.source.error(SECOND_GRID, at)


def check_prose(sheet: Sheet, rows: list[Line], states: dict[str, int]) -> None:
    """Words may stand above and below the rows, unless they are a row with words added to it."""
    source, first, last, used = sheet.source, rows[0].at, rows[-1].at, {row.at for row in rows}
    rulers = [row for row in sheet.rows if first < row.at < last and row.at not in used]
    padding = " \t" + "".join(m for m in ',;"' if m in rows[0].text)  # As a spreadsheet pads.
    comment = COMMENT if "#" in states else (*COMMENT, "#")
    for at, text, *_ in (*sheet.words, *rulers):
        for found in re.finditer(_LEGEND, text := text[:LONGEST_LINE].strip(padding)):
            mark, word = found[1] or found[4], found[2] or found[3]
            if mark in states and bool(states[mark]) == (word.lower() == "dead"):
                raise source.error(f"{mark!r} is called {word} here; draw in '.' and 'O'", at)
        if not text or text.startswith(comment):
            continue
        if first < at < last:
            raise source.error(f"{quoted(text)} stands between two grids or pictures; keep one", at)
        if _holds_cells(text, states, rows[0]):
            raise source.error(f"{quoted(text)} may be a row of cells; if not, put ! before it", at)


def _holds_cells(text: str, states: dict[str, int], row: Line) -> bool:
    """Whether words hold a live mark, a row with a typo, or much of one. Pairs have no states."""
    text = re.sub(r"^#(?:[CDN]$| (?![\W_] [\W_] )|\b(?!_))", "", text)  # This `#` opens a comment.
    text = re.sub(r"^#++ (?=[A-Z][a-z])|^\*\*(\w.*\w)\*\*:?$", r"\1", text)  # Markdown's marks.
    tokens = re.findall(_TOKEN, re.sub(_TITLE, " words ", re.sub(_LEGEND, " words ", text)))
    width = len(row.cells)
    if not states:
        return sum(map(str.isdigit, tokens)) > 1 or bool(re.match(r"[-(]*\d++\s", text))
    if is_grid(states):
        longest, cells = 1 if row.separator else width, {*states, *DIGITS}
        tokens = [token for token in tokens if token not in {*"-,;|'\"[]()"}]
        runs = groupby(tokens, lambda token: len(token) <= longest and {*token} <= cells)
        digits = max((len("".join(run)) for is_cells, run in runs if is_cells), default=0)
        spelt = sum(number_in(token) in (0, 1) for token in tokens if len(token) > 1)
        return max(digits, 2 * spelt) >= min(width, max(_SURELY_A_ROW, width // 2))
    drawn = [t for t in tokens if sum(map(t.count, states)) > min(len(t) - 1, max(len(t) / 2, 2))]
    has_live = any(states.get(mark) for token in drawn for mark in token)  # In `O` or `OOOQ`.
    has_one_typo = sum(mark not in states for mark in text.replace(" ", "")) == 1  # `Q`, `QA...`
    has_run = any(mark * max(width, _SURELY_A_ROW) in "".join(tokens) for mark in states)
    return has_live or has_one_typo or has_run
