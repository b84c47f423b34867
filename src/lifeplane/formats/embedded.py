"""A rule file inside a pattern file.

As in Golly, it follows an RLE's `!`. In the other formats it is the last comments, each marked
with `@`, which other programs pass over. In a forum post it may stand anywhere.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import zip_longest

from lifeplane.formats.detect import MARKUP, RULE_SECTION, SIGNATURE
from lifeplane.formats.notes import DEFINITION_MARK, Definition, Notes
from lifeplane.formats.source import Source, quoted
from lifeplane.rules import Rule

_TITLE = r"(?im)^[ \t]*+@RULE[ \t]++(\S(?:.*\S)?)"
_END_OF_CODE = r"(?im)^[^#\n]*?(\[/?code\b|```|~~~|</(?:pre|code)>)"  # `[/code]`, `</pre>`
# No line of a table is like these.
_SENTENCE = r"Code: Select all|[^\W\d][^#={]*[^\W\d][.:?!]++"


def take_definition(source: Source, notes: Notes, start: int) -> Source:
    """Move the `@RULE` text of the pattern's rule into `notes`. Any other stays, as a comment."""
    for definition, at in _definitions(source, notes, start):
        notes.definition = definition
        return source.with_text(source.text[:at] + source.text[at + len(definition.text) :])
    return source


def without_rule_files(text: str, stop: int) -> str:
    """Blank the rule files before `stop`, whose `#` lines would pass for the pattern's."""
    pieces, done = [], 0
    for title, end in _rule_files(text, 0):
        if end <= stop:
            pieces += [text[done : title.start()], re.sub(".", " ", text[title.start() : end])]
            done = end
    return "".join([*pieces, text[done:]])


def _rule_files(text: str, start: int) -> Iterator[tuple[re.Match[str], int]]:
    """The `@RULE` line and the end of each rule file that has a table or a tree."""
    titles = [*re.compile(_TITLE).finditer(text, start)] if text.find("@", start) >= 0 else []
    for title, following in zip_longest(titles, titles[1:]):
        end = following.start() if following else len(text)
        if section := re.compile(RULE_SECTION).search(text, title.end(), end):
            yield title, _end_of_table(text, section.end(), end)


def _end_of_table(text: str, start: int, end: int) -> int:
    """A pasted rule file ends with its code block, or before a pattern and the words above it."""
    if closing := re.compile(_END_OF_CODE).search(text, start, end):
        end = closing.start(1)
    pattern = SIGNATURE.search(text, start, end)
    end = pattern.start() if pattern else end
    may_be_comment = bool(pattern)
    for line in reversed(text[start:end].splitlines(keepends=True)):
        if not (may_be_comment and line.lstrip().startswith("#")):
            if line.strip() and not re.fullmatch(_SENTENCE, line.strip()):
                break
            may_be_comment = may_be_comment and not line.strip()
        end -= len(line)
    return end


def _definitions(source: Source, notes: Notes, start: int) -> Iterator[tuple[Definition, int]]:
    """Each rule file that the caller or the pattern asks for, by that name; and where it starts."""
    for title, end in _rule_files(text := source.text, start):
        own, at = title[1].split()[0], title.start()
        names = _names(source.rule, notes.rule) if notes.rule or source.rule else [own]
        if asked := [name for name in names if name.lower() in (own.lower(), title[1].lower())]:
            notes.rule = notes.rule or asked[0]
            yield Definition(asked[0], text[at:end], text.count("\n", 0, at) + 1), at


def _names(*rules: str | Rule | None) -> list[str]:
    return [rule.partition(":")[0].strip() for rule in rules if isinstance(rule, str)]


def embedded_rule(source: Source, notes: Notes) -> Rule | None:
    """The rule that the file defines, if that is the one that is wanted."""
    _take_from_comments(source, notes)
    if notes.definition is None and "@" in source.whole_text:
        _take_from_post(source, notes, source.whole_text)
    if not (found := notes.definition) or (source.rule and found.name not in _names(source.rule)):
        return None
    from lifeplane.rules.tables import read_embedded_rule

    return read_embedded_rule(found.text, found.name, source.name, found.first_line)


def _take_from_comments(source: Source, notes: Notes) -> None:
    [name] = _names(notes.rule or "")
    if (title := f"{DEFINITION_MARK}@RULE {name}") in notes.comments and not notes.definition:
        first = notes.comments.index(title)
        lines = [line[len(DEFINITION_MARK) :] for line in notes.comments[first:]]
        if re.search(RULE_SECTION, text := "\n".join(lines)):
            first_line = source.text.count("\n", 0, source.text.find(title)) + 1
            notes.definition = Definition(name, text, first_line)
            del notes.comments[first:]


def _take_from_post(source: Source, notes: Notes, text: str) -> None:
    """Look above the pattern, and in the other code blocks."""
    from lifeplane.formats.markup import blocks_and_gaps

    has_blocks = re.search("(?i)@RULE", text) and re.search(MARKUP, text)
    for piece in blocks_and_gaps(text) if has_blocks else [text]:
        for definition, at in _definitions(post := source.with_text(piece), notes, 0):
            notes.definition = notes.definition or definition
            if notes.definition.text.split() != definition.text.split():
                cause = f"a second table for {quoted(definition.name)} starts here; keep only one"
                raise post.error(cause, at)
    # Another rule of the same name must not run in place of a table that could not be read.
    for name in _names(source.rule, notes.rule):
        lost = rf"(?im)^(?![ \t]*+[#!])[^@\n]*+@RULE[ \t]++{re.escape(name)}\s[^@]*+@(?:TABLE|TREE)"
        if not notes.definition and (found := re.search(lost, text)):
            cause = "@RULE and its @TABLE or @TREE must each start a line"
            raise source.with_text(text).error(cause, found.start())
