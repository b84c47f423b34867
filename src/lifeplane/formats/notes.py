"""What a file says about its pattern, in comment lines: reading them and writing them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise
from typing import NamedTuple

from lifeplane.errors import InputError
from lifeplane.formats.keys import settings_among_words
from lifeplane.formats.source import Source, quoted
from lifeplane.rules import parse_rule
from lifeplane.rules.topology import PLANE, Topology
from lifeplane.storage.value import PatternValue

# Golly breaks a line of about 10,000 bytes, and takes what is left of it for cells.
_LONGEST_COMMENT = 2000

DEFINITION_MARK = "@ "

_LABELLED = re.compile(
    r"\s*(name|author|rule|generation(?=\s*:\s*\d+$)|position(?=\s*:\s*-?\d+ +-?\d+$))\s*:\s*(.*)",
    re.IGNORECASE | re.ASCII,
)
_SPELLING = r"B\d[-\w]*+/S[-\w/]*+(?::[TPKCS]\d[-+*,\d]*(?<!,))?|S\d*+/B\d++|B\d++S\d++"
_STATED_RULE = rf"""(?ix)
    (?! [-*/] (?!.*rule) )  # In a list or outside the code block, a spelling is only a mention.
    (?: [-\#!%;/*][-\#/*\s]*+ (?:[CD][ ])? )?  # A comment's mark, or Markdown's.
    (?: rule(?:string|s(?=\W++\w*+/))?
        (?: \**+\s*+[=:]\**+\s*+ | \s(?!\d++(?![/\w]))(?=\S*?(?:\d|life)) ) (\S++) (?:\s++\(.*)?
        | (?<=\#)(?:R:?[ ]|R(?=B?\d*+/)|U[ ](?=\w*+/)) (\S*?(?:/|life)\S*+)
        | ({_SPELLING}) )
    # A line of the 5S collection of ships.
    | \d++,\s*+ ([a-z]\S+), (?:\s*+-?\d++,){{3}} \s*+(?:[\dbo$]++!)?
    # A name. Other words may deny the rule, as in `Not HighLife (B36/S23)`.
    | (?:(?:an?|the|my)\s (?:\w++\s(?=\w))?)? [^\W\d]\S*+\s++ \(({_SPELLING})\):?"""
_MENTIONED_RULE = rf"(?i)\b({_SPELLING})|\brule\w*+\W++(?:is\W++)?+(?=(\w[\w/]*+))"
_END_OF_RULE = r"(?=.*[\d,]|N\w$)[\w,.:/+*-]++"  # `3`, `B4..5,NN,` or `NN`
UNSURE_RULE = "{} may or may not be the rule; write 'Rule:' and the rule on a line by itself"


def stated_rule(line: str) -> str | None:
    """The rule in a line such as `Rule: HighLife`, `# B36/S23` or `Replicator (B36/S23)`."""
    found = re.fullmatch(_STATED_RULE, line.strip()[:_LONGEST_COMMENT])
    return found and re.sub(r"[,:.]$", "", found[found.lastindex or 0])


class Definition(NamedTuple):
    """A rule file's text inside a pattern file, and the line that it starts on."""

    name: str
    text: str
    first_line: int


@dataclass
class Notes:
    """Everything but the cells. `rule_at` is where in the text the rule was stated."""

    name: str | None = None
    author: str | None = None
    comments: list[str] = field(default_factory=list)
    rule: str | None = None
    rule_at: int | None = None
    definition: Definition | None = None
    board: Topology = PLANE
    generation: int = 0
    position: tuple[int, int] | None = None

    def state_rule(self, source: Source, rule: str, at: int) -> None:
        """Take a rule from outside a header. Two that differ are refused, unless overruled."""
        rule = stated_rule(f"rule = {rule}") or rule  # Less a remark, as in `HighLife (B36/S23)`.
        rule = "Life" if rule.lower() in ("standard", "classic", "default", "normal") else rule
        if not self.rule:
            self.rule, self.rule_at = rule, at
        elif rule != self.rule and source.rule is None:
            with suppress(InputError):
                parse = partial(parse_rule, folder=source.folder, paths=False)
                if parse(rule) == parse(self.rule):
                    return
            raise source.error(f"the rule is given as {quoted(self.rule)} and {quoted(rule)}", at)

    def take_rule(self, source: Source, line: str, at: int) -> None:
        if rule := stated_rule(line):
            self.state_rule(source, rule, at)

    def check_mentions(self, source: Source, lines: Iterable[tuple[int, str]]) -> None:
        """If no rule is stated or given, refuse words that name another than the default."""
        if self.rule or source.rule:
            return
        mentions = (
            (at, found) for at, line in lines for found in re.finditer(_MENTIONED_RULE, line)
        )
        for name, at in {found[1] or found[2]: at for at, found in mentions}.items():
            try:
                named = parse_rule(name, folder=source.folder, paths=False)
            except InputError:
                continue  # Most words after "rule" name none.
            if named.spelling != source.default_rule.spelling:
                raise source.error(UNSURE_RULE.format(quoted(name)), at)

    def find_rule(self, source: Source, stop: int) -> None:
        """If no header names a rule, any line that states one does. The cells end at `stop`."""
        if self.rule:
            return
        above = [*source.lines(0, source.start)]
        around = [(at, f"// {line}") for at, line in source.lines_around()]
        for (_, line), (at, rest) in pairwise(above):
            if re.fullmatch(_END_OF_RULE, rest) and stated_rule(line) and not stated_rule(rest):
                cause = f"{quoted(rest)} may be the end of the rule; keep it on one line"
                raise source.error(cause, at)
        for at, line in above + around:
            self.take_rule(source, line, at)
        for at, line in chain(source.comments(source.start, stop), source.lines(stop)):
            # A title below a pattern is as often about another, so it counts as a comment.
            self.take_rule(source, line if line[0] in "#!%;/" else f"!{line}", at)
        prose = [(at, line) for at, line in above + around if line[0] not in "#!"]
        self.check_mentions(source, [(at, line) for at, line in prose if at <= source.start])

    def add_tagged(self, line: str) -> None:
        """Take in a line such as `#N name`, `#O author` or `#C comment`."""
        tag, text = split_tag(line)
        if tag == "N" and self.name is None:
            self.name = text.strip() or None
        elif tag == "O" and self.author is None:
            self.author = text.strip() or None
        elif tag in ("C", "D", "N", "O"):
            self.comments.append(text)
        else:
            self.comments.append(line[1:].removeprefix(" "))

    def take_labels(self, source: Source, places: list[int]) -> bool:
        """Read the comments such as `Name: Glider` that open a file in a format without tags.

        `places` holds each comment's offset. Return whether an empty comment closes the labels.
        """
        taken = 0
        for at, comment in zip(places, self.comments, strict=False):
            if not (found := _LABELLED.fullmatch(comment)):
                taken += not comment
                break
            label, value = found[1].lower(), found[2]
            if label == "name":
                self.name = value or None
            elif label == "author":
                self.author = value or None
            elif label == "rule":
                self.state_rule(source, value, at)
            elif label == "generation":
                self.generation = source.integer(value, at)
            else:
                self.position = read_position(source, value, at)
            taken += 1
        labels, self.comments = self.comments[:taken], self.comments[taken:]
        return "" in labels


def split_tag(line: str) -> tuple[str, str]:
    """The capital letter and the text of a line like `#C text`; no letter for other comments."""
    if line[1:2].isalpha() and not line[2:3].strip():
        return line[1].upper(), line[3:]
    if found := re.fullmatch(r"#([GP](?=[-\d ]++$)|[Rr](?=:? ?B?\d*+/)):? ?(.*)", line):
        return found[1].upper(), found[2]  # Golly needs no space in `#R23/3` or `#G5`.
    return "", line[1:]


POSITION = re.compile(r"\s*([-+]?\d+)(?:\s*,\s*|\s+)([-+]?\d+)\s*", re.ASCII)


def read_position(source: Source, text: str, at: int) -> tuple[int, int]:
    if not (found := POSITION.fullmatch(text)):
        raise source.error(f"a position is two integers, not {quoted(text.strip())}", at)
    return source.integer(found[1], at), source.integer(found[2], at)


def read_generation(source: Source, text: str, at: int) -> int:
    if not re.fullmatch(r"\d+(?:,\d{3})*", text.strip(), re.ASCII):
        raise source.error(f"a generation is a whole number, not {quoted(text.strip())}", at)
    return source.integer(text.strip().replace(",", ""), at)


def tagged_lines(value: PatternValue, with_definition: bool = True) -> Iterator[str]:
    """The name, author and comments as `#N`, `#O` and `#C` lines."""
    for tag, text in (("#N", value.name), ("#O", value.author)):
        if text:
            yield f"{tag} {_one_line(text)}"
    for comment in _comment_lines(value.comments):
        yield f"#C {comment}".rstrip()
    if with_definition:
        yield from (f"#C {line}" for line in _definition_lines(value))


def labelled_lines(value: PatternValue, **labels: object) -> Iterator[str]:
    """What `Notes.take_labels` reads, and then the comments; all without their marker."""
    labels = {
        "name": value.name,
        "author": value.author,
        **labels,
        "generation": value.generation,
    }
    for label, text in labels.items():
        if text:
            yield f"{label.title()}: {_one_line(text) if label in ('name', 'author') else text}"
    comments = list(_comment_lines(value.comments))
    is_like_a_label = comments and (not comments[0] or _LABELLED.fullmatch(comments[0]))
    if is_like_a_label or any(stated_rule(f"!{c}") or settings_among_words(c) for c in comments):
        yield ""
    yield from comments
    yield from _definition_lines(value)


def _definition_lines(value: PatternValue) -> list[str]:
    text = value.rule.definition
    return [f"{DEFINITION_MARK}{line}".rstrip() for line in text.split("\n")] if text else []


def encoded(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="replace")


def _one_line(text: object) -> str:
    return " ".join(_comment_lines([str(text)]))[:_LONGEST_COMMENT]


def _comment_lines(comments: Iterable[str]) -> Iterator[str]:
    for comment in comments:
        for line in re.split(r"\r\n|[\r\n]", re.sub("[\0\x1a]", " ", comment)):
            line = line.rstrip()
            for start in range(0, len(line) or 1, _LONGEST_COMMENT):
                yield line[start : start + _LONGEST_COMMENT]
