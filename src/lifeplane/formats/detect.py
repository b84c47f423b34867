"""Telling a text's format, and where its pattern starts among the prose."""

from __future__ import annotations

import re
from typing import NamedTuple

from lifeplane.formats.notes import stated_rule
from lifeplane.formats.source import Source, is_prose

NPY_MAGIC = b"\x93NUMPY"

_RLE_HEADER = r"(?:rule[ \t]*+=[^=\n]{1,200}?)?[xy][ \t]*+=[ \t]*+-?\d*+"  # `x = 3`,
_RLE_HEADER += r"[ \t,;]*+(?:[xy]|r|rule)[ \t]*+="  # and then `, y =`.
RLE_HEADER = re.compile(_RLE_HEADER, re.IGNORECASE)

SIGNATURE = re.compile(
    rf"""^[ \t]*+(?:
        (?P<rle>{_RLE_HEADER}) | (?P<macrocell>\[M[12]\]) | (?P<mcell>\#MCell\b)
        | (?P<life>\#[ \t]*+Life[ \t]*+1\.0[56])
    )""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)

# The patterns below are compiled only for a text with no signature, which saves start-up time.
DBLIFE_CURSOR = r"(?:\d*+[hjklHJKL])++@!?|@!"  # `2k8h@!`. The next is that, or a row like `.2O3.O`.
_DBLIFE_LINE = rf"(?m)^[ \t]*+(?:{DBLIFE_CURSOR}|(?=.*O)[.O]*+(?!1\D)[1-9]\d*+[.O][\d.O]*+)[ \t]*+$"
APGCODE = r"(?ai:(?:x[spq]\d+|yl\d+|ov|zz)_\w*)"  # Whether or not it holds cells.
APGCODE_LINE = rf"(?ai)(?:https?://\S*?/object/)?({APGCODE})(?:/(\S*))?"
# A whole line such as `bo$2o!` or `.A$2B`; and runs among words, as in `Try bo$3o! and see`.
_RLE_ROW = r"(?=[\d$ ]*+[bo])[\dbo$ ]++(?:!.*)?|(?=.*\$|[\d.A].*!)[\d.A-Xbo-y$]++(?:!.*)?"
_RLE_IN_LINE = r"(?<![^\s,])(?:[\dbo]*+\$[\dbo$]++|(?<=\d,|, )[\dbo]++)!"
# Lines of `b` and `o` alone are a picture, and a `$` may be a mark or show a line's end.
_RUNS = r"[\dbo$.A-Yp-y\s]*?(?:!|[1-9][bo]|[bo]\$|\$[bo]|[A-NP-W][.\d]*+\$)"
XLIFE_STEPS = r"#D[ \t]*+\n[ \t]*+-?\d++ -?\d++[ \t]*+(?!.)"  # Each pair is added to the last.
_XLIFE_TAG = rf"""(?x) \#[Pp][ \t]++[-+]?\d | \#(?:[PpAR]|R(?:[ \t]++-?\d++){{2}}) [ \t]*+(?!.)
    | \#I[ \t]++\S++(?:[ \t]++-?\d++){{2}} | (?-x:{XLIFE_STEPS})"""

RULE_SECTION = r"(?im)^[ \t]*+@(?:TABLE|TREE)\b"
WEB_PAGE = r"(?i)<(?:html|body|!doctype)\b"
# A quoted mail's `>`, a fence, `[code]` or `<pre>`, outside a comment or JSON.
MARKUP = r"(?im)^[ \t]*+(?![#!]|[ \[]*+\{)(?:>|~~~[a-z]*+$|.*?(?:\[/?[a-z]{3,}[\]=]|`|</?[a-z!]))"
_SAMPLE = 1 << 16


class Detected(NamedTuple):
    """The module that reads a text's pattern, and where that starts."""

    reader: str
    start: int


def has_markup(text: str, found: Detected | None) -> bool:
    """Whether markup opens above the pattern, or at the start of its line."""
    at = found.start if found else len(text)
    end = min(Source("", text).line_end(at), at + _SAMPLE)
    if found and found.reader == "loose" and re.search("[ac-np-w]", text[at:end]):
        end = at + _SAMPLE  # That line may be the end of a sentence.
    opening = text[:end]
    return any(mark in opening for mark in "[`~<>") and bool(re.search(MARKUP, opening))


def by_signature(text: str) -> Detected | None:
    if not (found := SIGNATURE.search(text)) or not found.lastgroup:
        return None
    for at, line in Source("", text).lines(0, found.start()):
        if line[0] != "#":
            if re.fullmatch(r"(?=.*[\d$])(?=.*o)[\dbo$]++!?", line):
                return Detected("rle", at)  # The header is that of a second pattern.
            break
    return Detected(found.lastgroup, found.start(found.lastgroup))


def by_rows(text: str) -> Detected | None:
    """Judge by the first line of data. Whatever is in no strict format is loose."""
    from lifeplane.formats.lines import NO_ROW, is_comment
    from lifeplane.formats.lists import JSON, LIST

    found, after_comment, top = None, False, 0  # `top` is below the last line without a `#`.
    for at, line in Source("", text).lines():
        if line[0] == "@" and re.match(r"(?i)@(?:RULE|TABLE|TREE)\b", line):
            break  # A rule file's rows are not cells.
        is_title = line[0] == "!" and not (after_comment or line.startswith("!Name:"))
        after_comment |= line[0] == "!"
        has_counts = is_title and re.search(_DBLIFE_LINE, text[at : at + _SAMPLE])
        if has_counts or re.fullmatch(DBLIFE_CURSOR, line):
            return Detected("dblife", at)
        to_last_bang = line[: line.rfind("!") + 1]
        top = top if line[0] == "#" else at + len(line)
        if re.compile(_XLIFE_TAG).match(text, at):
            found = found if found and found.reader == "life" else Detected("life", top)
        elif line[:3] == "#M " and (inline := RLE_HEADER.search(line)):
            return Detected("rle", at + inline.start())
        elif re.compile(JSON).match(text, at):
            return Detected("loose", at)
        elif is_comment(line) or (stated_rule(line) and not to_last_bang):
            continue
        elif re.fullmatch(APGCODE_LINE, line):
            return Detected("apgcode", at)
        elif re.fullmatch(_RLE_ROW, line) and re.match(_RUNS, text[at : at + len(line) + _SAMPLE]):
            return Detected("rle", at)
        elif inline := RLE_HEADER.search(line[:1000]) or re.search(_RLE_IN_LINE, to_last_bang):
            return Detected("rle", at + inline.start())
        elif inline := re.search(r"(?i)#Life 1\.0[56]$", line):
            return Detected("life", at + inline.start())
        elif line[0] not in ".*" and re.fullmatch(NO_ROW, line):
            found = found or Detected("loose", at)
        elif not is_prose(line) or re.compile(LIST).match(text, at):
            return found if found and found.reader == "life" else Detected("loose", at)
    return found
