"""The text of a web page, a forum post, a mail or Markdown, and the code blocks in it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from html.parser import HTMLParser

MAX_BLOCKS = 100

_CODE_TAGS = ("pre", "code", "textarea")
_LINE_BREAK = "\0"  # No text holds it.
_AFTER_TAG = {
    **dict.fromkeys(("p", "div", "tr", "li"), _LINE_BREAK),
    **dict.fromkeys(("td", "th"), " "),
    **dict.fromkeys(_CODE_TAGS, "[/code]"),
}
# The parser takes quadratic time over tags that never close, and fails on `<![` or a long number.
_NOT_HTML = r"(?i)<(?!(?:/?[a-z]|!--(?=[^<]*-->)|!doctype)[^<>]*+>)|&(?=#\d{9})"

_CODE_BLOCKS = {
    r"\[code(?:=[^\]\n]{0,40})?\]": r"\[/code\]",
    r"(?:```|~~~)(?:[a-z0-9]{0,12}(?=[ \t]*\n))?": r"```|~~~",
    r"`": r"`",
}


class _TextOfHtml(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_data(self, data: str) -> None:
        self.parts.append(data)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_comment(self.get_starttag_text() or "")
        self.parts.append("[code]" if tag in _CODE_TAGS else _LINE_BREAK if tag == "br" else "")

    def handle_endtag(self, tag: str) -> None:
        self.parts.append(_AFTER_TAG.get(tag, ""))

    def handle_comment(self, data: str) -> None:
        self.parts.append("\n" * data.count("\n"))  # So that messages name the right line.


def without_html(text: str) -> str:
    """The text that a browser would show. Its code stands in a forum's `[code]` tags."""
    parser = _TextOfHtml()
    parser.feed(re.sub(_NOT_HTML, lambda found: f"&#{ord(found[0])};", text))
    parser.close()
    return re.sub(f"{_LINE_BREAK}\n?", "\n", "".join(parser.parts)).replace("\u00a0", " ")


def without_forum_marks(text: str) -> str:
    """Drop forum tags, Markdown fences and the `>` of quoted mail, and keep the line breaks."""
    text = re.sub(r"(?i)\[/?(?:code|quote|pre|spoiler|b|i)(?:=[^\]\n]{0,200})?\]|```", "", text)
    return re.sub(r"(?m)^(?:[ \t]*+>)+", "", text)


def blocks_and_gaps(text: str) -> list[str]:
    """The pieces between the marks of code blocks that have an `@`, each at its own lines."""
    pieces, line = list[str](), 0
    for piece in re.split(r"(?i)\[/?code(?:=[^\]\n]{0,40})?\]|```|~~~", without_html(text)):
        if "@" in piece and len(pieces) < MAX_BLOCKS:
            pieces.append("\n" * line + without_forum_marks(piece))
        line += piece.count("\n")
    return pieces


def code_blocks(text: str) -> Iterator[tuple[int, int]]:
    """Where each block's content starts and ends."""
    if re.search(r"~[^~\sa-z]|[^~\s]~", text):
        text = text.replace("~", " ")  # They are a picture's cells, and no fences.
    openings = re.compile("|".join(f"({opening})" for opening in _CODE_BLOCKS), re.IGNORECASE)
    closings = [re.compile(closing, re.IGNORECASE) for closing in _CODE_BLOCKS.values()]
    start = 0
    while opening := openings.search(text, start):
        closing = closings[(opening.lastindex or 1) - 1].search(text, opening.end())
        yield opening.end(), closing.start() if closing else len(text)
        start = closing.end() if closing else len(text)
