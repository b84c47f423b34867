"""Text: decoded from a pattern, ring or rule file, and made fit for a title or a message."""

from __future__ import annotations

import codecs
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager

from lifeplane.errors import InputError

# Latin-1 takes the five bytes that Windows-1252 lacks.
_NARROW = ["utf_8", "cp1252", "latin_1"]
_WITH_MARK = ["utf_16", "utf_32"]
_WIDE = ["utf_16_le", "utf_16_be", "utf_32_le", "utf_32_be"]

_BINARY = "this is binary data, not text in a known encoding"
_OTHER_FILES = {
    b"PK\x03\x04": "a zip archive or a spreadsheet; unpack it, or save it as CSV",
    b"\x89PNG": "a picture, not text",
    b"GIF8": "a picture, not text",
    b"\xff\xd8\xff": "a picture, not text",
    b"%PDF": "a PDF, not text",
    b"{\\rtf": "rich text; save it as plain text",
    b"BZh": "compressed with bzip2; unpack it, or use gzip",
    b"\xfd7zXZ": "compressed with xz; unpack it, or use gzip",
}


class NoPattern(InputError):
    """The input is some other kind of file, and not a pattern with a fault in it."""


def decode_text(data: bytes | str, source: str) -> str:
    """The text of a file in any usual encoding, with `\\n` as its only line end."""
    text = data if isinstance(data, str) else _characters(data, source)
    text = text.lstrip("\ufeff").rstrip("\0\x1a")  # DOS ended its files with Ctrl-Z.
    if "\0" in text:
        raise NoPattern(f"{source}: {_BINARY}")
    if "\r" in text:
        # "\r\r\n" is what Windows makes of "\r\n" written in text mode.
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else _plain_characters(text)


def _characters(data: bytes, source: str) -> str:
    for magic, kind in _OTHER_FILES.items():
        if data.startswith(magic):
            raise NoPattern(f"{source}: this is {kind}")

    from charset_normalizer import from_bytes

    # The library's language statistics would take `.O.` for UTF-16. So only a file with zero bytes
    # is sampled and may be UTF-16 or UTF-32; in any other, the first encoding that fits is taken.
    is_wide = 0 in data[:4]
    match = from_bytes(
        data.removeprefix(codecs.BOM_UTF8),
        cp_isolation=_WITH_MARK + (_WIDE if is_wide else _NARROW),
        steps=1,
        chunk_size=512 if is_wide else 0,
        threshold=math.inf,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise NoPattern(f"{source}: {_BINARY}")
    return str(match)


def _plain_characters(text: str) -> str:
    """Undo what word processors and web pages do to pattern text. Comments stay as they are."""
    plain = {
        **dict.fromkeys("\u00a0\u2002\u2003\u2007\u2009\u202f\u3000", " "),
        **dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff", ""),
        **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
        **dict.fromkeys("\u201c\u201d", '"'),
        "\u2026": "...",
        **{chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)},  # Full-width ASCII.
    }
    table = str.maketrans(plain)
    comment = re.compile(r"[ \t]*(?:!|#[CcDNO] )")
    lines = text.split("\n")
    return "\n".join(
        line if line.isascii() or comment.match(line) else line.translate(table) for line in lines
    )


def printable(text: str) -> str:
    """One line, with nothing in it that a terminal would obey or that XML can't hold."""
    return "".join(sign if sign.isprintable() else "\ufffd" for sign in " ".join(text.split()))


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest - 3]}..."


@contextmanager
def errors_at(place: str | None) -> Iterator[None]:
    """Start the message of an `InputError` with the place where it arose."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}" if place else str(error)) from None
