"""Exact counts and sizes, as people type them."""

import operator
import os
import re
from typing import SupportsIndex

from lifeplane.errors import InputError, LimitError

# Python refuses to print integers past 4,300 digits; a population can have twice a count's digits.
MAX_DIGITS = 2000
_TOO_LARGE = 10**MAX_DIGITS

_NUMBER = r"(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+(?:_[0-9]+)*)"
_SCIENTIFIC = rf"({_NUMBER})(?:\.([0-9]+))?(?:[eE]\+?([0-9]+))?"
_POWER = rf"(?:({_NUMBER})\s*[*x×·]\s*)?({_NUMBER})\s*(?:\^|\*\*)\s*({_NUMBER})"
_MEMORY = r"([0-9]{1,30}(?:\.[0-9]{1,30})?)\s*(?:([kmgt])(i?))?b?"


def whole_number(value: SupportsIndex, what: str, least: int | None = 0) -> int:
    """Check an argument that must be an integer, of at least `least` unless that is None."""
    try:
        number = operator.index(value)
    except TypeError:
        hint = "; floats are not exact, so write 10**9 for 1e9" if isinstance(value, float) else ""
        raise InputError(f"{what} must be a whole number, not {value!r:.60}{hint}") from None
    if abs(number) >= _TOO_LARGE:
        raise _too_many_digits(what)
    if least is not None and number < least:
        raise InputError(f"{what} must be {least} or more, not {number}")
    return number


def _too_many_digits(what: str) -> LimitError:
    return LimitError(f"{what} is past the limit of {MAX_DIGITS:,} digits")


def parse_count(text: str) -> int:
    """Read 1000000, 1_000_000, 1,000,000, 1e6, 2.5e6, 10^6, 4*10^30 or 2**20."""
    text = text.strip().removeprefix("+")
    if len(text) > 2 * MAX_DIGITS:
        raise _too_many_digits("this count")
    if match := re.fullmatch(_SCIENTIFIC, text):
        whole, fraction, exponent = match.groups("")
        count, rest = divmod(
            _digits(whole + fraction) * _power(10, int(exponent or 0)), 10 ** len(fraction)
        )
        # Much of the world writes a thousand as 1.000.
        if not rest and (exponent or not fraction):
            return whole_number(count, "this count")
    elif match := re.fullmatch(_POWER, text):
        factor, base, power = map(_digits, match.groups("1"))
        return whole_number(factor * _power(base, power), "this count")
    raise InputError(
        f"{text!r:.60} is not a count; write a whole number from 0 up, such as 1000 or 1e6"
    )


def parse_signed(text: str) -> int:
    """A count, or one with a minus sign."""
    text = text.strip()
    return -parse_count(text[1:]) if text.startswith(("-", "−")) else parse_count(text)


def _digits(text: str) -> int:
    return int(text.replace(",", ""))


def _power(base: int, exponent: int) -> int:
    if (base.bit_length() - 1) * exponent > _TOO_LARGE.bit_length():
        raise _too_many_digits("this count")
    return int(base**exponent)


def fresh_seed() -> int:
    """A seed short enough to note down, and exact in any reader of JSON."""
    return int.from_bytes(os.urandom(6), "little")


def short_number(number: int) -> str:
    """Exact with commas while that is readable, and rounded beyond."""
    from decimal import Decimal

    return f"{number:,}" if abs(number) < 10**15 else f"{Decimal(number):.4e}".replace("e+", "e")


def parse_memory(memory: int | str) -> int:
    """Bytes from a number, or from text such as "2GB" (2·10^9) or "512MiB" (2^29)."""
    if isinstance(memory, str):
        match = re.fullmatch(_MEMORY, memory.strip().lower())
        if not match:
            raise InputError(f"{memory!r:.60} is not an amount of memory; write it as 500MB or 2GB")
        number, prefix, binary = match.groups("")
        unit = (1024 if binary else 1000) ** ("kmgt".index(prefix) + 1 if prefix else 0)
        memory = round(float(number) * unit)
    return whole_number(memory, "memory", least=1)
