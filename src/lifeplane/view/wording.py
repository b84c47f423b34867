"""Names and numbers, made fit for a title or a status line."""

from decimal import Decimal

_LONGEST_NUMBER = 10**15


def printable(text: str) -> str:
    """One line, with nothing in it that a terminal would obey or that XML can't hold."""
    return "".join(sign if sign.isprintable() else "\ufffd" for sign in " ".join(text.split()))


def short_number(number: int) -> str:
    """Exact with commas while that is readable, and rounded beyond."""
    if abs(number) < _LONGEST_NUMBER:
        return f"{number:,}"
    return f"{Decimal(number):.4e}".replace("e+", "e")
