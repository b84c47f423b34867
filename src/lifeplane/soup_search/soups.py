"""The soups of a search, cell for cell as apgsearch makes them.

Soup number i of seed S is the SHA-256 of S followed by i in decimal, laid out as a 16×16 square.
A symmetric soup has that square as its bottom-left quarter, and turned or mirrored copies beside
it, which share its top row or right column where the axis runs through cells. An oblong
soup lays the same 256 bits out in longer rows.
"""

from __future__ import annotations

import hashlib
from numbers import Integral
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.errors import InputError, LimitError
from lifeplane.pattern import Pattern
from lifeplane.rules import Rule, parse_rule

SQUARE = 16

Soups = NDArray[np.uint8]


class SoupLayout(NamedTuple):
    """How the copies of the square are made and placed."""

    copies: Literal["none", "mirror", "half turn", "two mirrors", "quarter turns"]
    shared_column: bool = False
    shared_row: bool = False
    diagonal: bool = False  # the square is its own mirror image in a diagonal
    width: int = SQUARE


SYMMETRIES = {
    "C1": SoupLayout("none"),
    "C2_1": SoupLayout("half turn", shared_column=True, shared_row=True),
    "C2_2": SoupLayout("half turn", shared_row=True),
    "C2_4": SoupLayout("half turn"),
    "C4_1": SoupLayout("quarter turns", shared_column=True, shared_row=True),
    "C4_4": SoupLayout("quarter turns"),
    "D2_+1": SoupLayout("mirror", shared_row=True),
    "D2_+2": SoupLayout("mirror"),
    "D2_x": SoupLayout("none", diagonal=True),
    "D4_+1": SoupLayout("two mirrors", shared_column=True, shared_row=True),
    "D4_+2": SoupLayout("two mirrors", shared_row=True),
    "D4_+4": SoupLayout("two mirrors"),
    "D4_x1": SoupLayout("quarter turns", shared_column=True, shared_row=True, diagonal=True),
    "D4_x4": SoupLayout("quarter turns", diagonal=True),
    "D8_1": SoupLayout("two mirrors", shared_column=True, shared_row=True, diagonal=True),
    "D8_4": SoupLayout("two mirrors", diagonal=True),
    "8x32": SoupLayout("none", width=32),
    "4x64": SoupLayout("none", width=64),
    "2x128": SoupLayout("none", width=128),
    "1x256": SoupLayout("none", width=256),
}


def symmetry_named(name: str) -> str:
    """The usual spelling of a symmetry's name, given in either case."""
    spellings = {known.lower(): known for known in SYMMETRIES}
    if not isinstance(name, str) or name.lower() not in spellings:
        raise InputError(f"unknown symmetry {name!r}; choose from {', '.join(SYMMETRIES)}")
    return spellings[name.lower()]


def make_soups(seed: str, symmetry: str, numbers: range) -> Soups:
    """The soups with these numbers, as `[soup, row, column]`."""
    text, width = seed.encode(), SYMMETRIES[symmetry].width
    digests = b"".join([hashlib.sha256(b"%b%d" % (text, number)).digest() for number in numbers])
    bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, SQUARE**2 // width, width)
    # apgsearch turns this one symmetry over, except for seeds that one old version made.
    if symmetry == "C2_2" and not seed.startswith("l_"):
        bits = bits.mT
    return _arrange(bits, SYMMETRIES[symmetry])


def _arrange(bits: Soups, symmetry: SoupLayout) -> Soups:
    beside = bits.mT if symmetry.copies == "quarter turns" else bits
    if symmetry.diagonal:
        bits, beside = _mirror_upper_triangle(bits), _mirror_upper_triangle(beside)
    if symmetry.copies == "none":
        return bits[:, :, ::-1]

    right = 0 if symmetry.copies == "mirror" else SQUARE - symmetry.shared_column
    below = SQUARE - symmetry.shared_row
    soups = np.zeros((len(bits), below + SQUARE, right + SQUARE), np.uint8)
    soups[:, below:, :SQUARE] |= bits[:, :, ::-1]
    if symmetry.copies != "half turn":
        soups[:, :SQUARE, :SQUARE] |= beside[:, ::-1, ::-1]
    if symmetry.copies != "mirror":
        soups[:, :SQUARE, right:] |= bits[:, ::-1, :]
    if symmetry.copies in ("two mirrors", "quarter turns"):
        soups[:, below:, right:] |= beside
    return soups


def _mirror_upper_triangle(bits: Soups) -> Soups:
    upper = np.triu(bits)
    return upper | upper.mT


MAX_SEED_LENGTH = 1000


class SoupSearch(NamedTuple):
    """An endless series of numbered soups, and the rule that they run in."""

    seed: str
    rule: Rule
    symmetry: str

    def soups(self, numbers: range) -> Soups:
        return make_soups(self.seed, self.symmetry, numbers)

    def pattern(self, number: int) -> Pattern:
        return Pattern.from_array(self.soups(range(number, number + 1))[0], self.rule)


def checked_search(seed: str | int, rule: str | Rule, symmetry: str) -> SoupSearch:
    """A search from a caller's arguments."""
    return SoupSearch(_checked_seed(seed), _checked_rule(rule), symmetry_named(symmetry))


def _checked_seed(seed: str | int) -> str:
    if isinstance(seed, bool) or not isinstance(seed, str | Integral):
        raise InputError(f"a seed is text or a whole number, not {seed!r}")
    if len(seed) > MAX_SEED_LENGTH if isinstance(seed, str) else abs(seed) >= 10**MAX_SEED_LENGTH:
        raise LimitError(f"a census seed is limited to {MAX_SEED_LENGTH:,} characters")
    try:
        str(seed).encode()
    except UnicodeEncodeError:
        raise InputError(f"the seed {seed!r} is not valid Unicode text") from None
    return str(seed)


def _checked_rule(text: str | Rule) -> Rule:
    rule = parse_rule(text)
    if rule.states != 2:
        raise InputError(f"a census needs a two-state rule, but {rule} has {rule.states} states")
    if rule.is_triangular:  # An apgcode can't say which way up a cell is.
        raise InputError(f"a census needs square or hexagonal cells, but {rule} has triangles")
    if not rule.topology.is_plane:
        raise InputError(
            f"a census runs on the infinite plane; leave '{rule.topology}' off the rule {rule}"
        )
    return rule
