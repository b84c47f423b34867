"""The text of a web page, a forum post, a mail or Markdown, and the pattern in it."""

from __future__ import annotations

import re
from html.parser import HTMLParser
from itertools import product

from lifeplane.formats.detect import WEB_PAGE, Detected, by_rows, by_signature
from lifeplane.formats.keys import CELLS
from lifeplane.formats.source import Source, is_prose

_MAX_BLOCKS = 100

_LINE_BREAK = "\0"  # No text holds it.
_INLINE = "[code=inline]"
_BEFORE_TAG = {"pre": "[code]", "textarea": "[code]", "code": _INLINE, "br": _LINE_BREAK}
_AFTER_TAG = {
    **dict.fromkeys(("p", "div", "tr", "li"), _LINE_BREAK),
    **dict.fromkeys(("td", "th"), "\t"),
    **dict.fromkeys(("pre", "textarea", "code"), "[/code]"),
}
# The parser takes quadratic time over tags that never close, and fails on `<![` or a long number.
_NOT_HTML = r"(?i)<(?!(?:/?[a-z]|!--(?=[^<]*-->)|!doctype)[^<>]*+>)|&(?=#\d{9})"

_CODE_BLOCKS = {
    r"\[code(?:=[^\]\n]{0,40})?\]": r"\[/code\]",
    r"(?:```|~~~)(?:[a-z0-9]{0,12}(?=[ \t]*\n))?": r"```|~~~",
    r"`(?=[^`]*+`)": r"`",
}
# A program has other lists than its board, such as `DIRS = [(-1, 0), (1, 0)]`.
_ANY_LIST = rf"(?im)^(?![^=\n]*(?:{CELLS}))[^=\n#!]++=\s*+[\w.]*+[\[{{(]"
_NO_PATTERN = r"\s*+(?:[-\d ,.()]*+|\S\S?)\s*+"  # Code such as `1000`, `(4, 5)` or `O`.


class _TextOfHtml(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_data(self, data: str) -> None:
        is_hidden = self.cdata_elem in ("script", "style")
        self.parts.append("\n" * data.count("\n") if is_hidden else data)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_comment(self.get_starttag_text() or "")
        self.parts.append(_BEFORE_TAG.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        after = _AFTER_TAG.get(tag, "")
        if not after == _LINE_BREAK == "".join(self.parts[-1:]):  # `<br></div>` ends one line.
            self.parts.append(after)

    def handle_comment(self, data: str) -> None:
        self.parts.append("\n" * data.count("\n"))  # So that messages name the right line.


def pattern_in(post: Source) -> tuple[Detected | None, str, str]:
    """The pattern's format, its text and the text around it. Both keep the post's lines."""
    text = _without_html(post.text)
    blocks, inline = _code_in(text)
    whole = [slice(0, len(text))]
    bare = [] if re.search(WEB_PAGE, post.text) else whole
    # A header is better evidence than rows. Code in a sentence may only describe the pattern.
    places = [*product([by_signature], blocks + whole), *product([by_rows], blocks + bare + inline)]
    for judge, span in places:
        if found := judge(code := without_forum_marks(text[span])):
            break
    else:
        return None, "", ""
    has_more = any(by_rows(without_forum_marks(text[b])) for b in blocks if b.start > span.start)
    if has_more and found.reader == "loose" and re.search(_ANY_LIST, code):
        cause = "this list may be the pattern, or that in a later block; keep one"
        raise post.with_text(text).error(cause, span.start + found.start)
    code += "" if "\n" in code else "\n"  # Keep the words on its two sides apart.
    above, below = _words_around(text, span, blocks)
    below = "" if has_more else below  # It may be about the next pattern.
    own = "\n" * above.count("\n") + code + "\n" * below.count("\n")
    around = above + "\n" * code.count("\n") + below
    return judge(own), own, without_forum_marks(around)


def _words_around(text: str, span: slice, blocks: list[slice]) -> tuple[str, str]:
    """The text above and below a span, less other code."""
    pieces, done = [], 0
    for block in blocks:
        pieces += [text[done : block.start], re.sub(".", " ", text[block])]
        done = block.stop
    words = "".join([*pieces, text[done:]])
    return words[: span.start], words[span.stop :]


def _without_html(text: str) -> str:
    """The text that a browser would show. Its code stands in a forum's `[code]` tags."""
    parser = _TextOfHtml()
    parser.feed(re.sub(_NOT_HTML, lambda found: f"&#{ord(found[0])};", text))
    parser.close()
    return re.sub(f"{_LINE_BREAK}(?: *+\n)?", "\n", "".join(parser.parts)).replace("\u00a0", " ")


def without_forum_marks(text: str) -> str:
    """Drop forum tags, Markdown fences and the `>` of quoted mail, and keep the line breaks."""
    text = re.sub(r"(?i)\[/?(?:code|quote|pre|spoiler|b|i)(?:=[^\]\n]{0,200})?\]|```", "", text)
    text = re.sub(r"`([^`]*+)`", r"\1", text)
    match re.findall(r"(?m)^[ \t]*+>.*", text):
        case [line] if not (is_prose(line) or re.search(r"[!\[]|_\d", line)):
            return text  # In one row alone, `>` may be a typo for `.`.
    return re.sub(r"(?m)^(?:[ \t]*+>)+", "", text)


def blocks_and_gaps(text: str) -> list[str]:
    """The pieces between the marks of code blocks that have an `@`, each at its own lines."""
    pieces, line = list[str](), 0
    for piece in re.split(r"(?i)\[/?code(?:=[^\]\n]{0,40})?\]|```|~~~", _without_html(text)):
        if "@" in piece and len(pieces) < _MAX_BLOCKS:
            pieces.append("\n" * line + without_forum_marks(piece))
        line += piece.count("\n")
    return pieces


def _code_in(text: str) -> tuple[list[slice], list[slice]]:
    """Where the code blocks are, and the code within a line."""
    if re.search(r"~[^~\sa-z]|[^~\s]~", text):
        text = text.replace("~", " ")  # They are a picture's cells, and no fences.
    openings = re.compile("|".join(f"({opening})" for opening in _CODE_BLOCKS), re.IGNORECASE)
    closings = [re.compile(closing, re.IGNORECASE) for closing in _CODE_BLOCKS.values()]
    start, blocks, inline = 0, list[slice](), list[slice]()
    while len(blocks) < _MAX_BLOCKS and (opening := openings.search(text, start)):
        closing = closings[(opening.lastindex or 1) - 1].search(text, opening.end())
        span = slice(opening.end(), closing.start() if closing else len(text))
        if not re.fullmatch(_NO_PATTERN, code := without_forum_marks(text[span])):
            (inline if opening[0] in ("`", _INLINE) and "\n" not in code else blocks).append(span)
        start = closing.end() if closing else len(text)
    return blocks, inline[:_MAX_BLOCKS]
