"""The soups of a search, cell for cell as apgsearch makes them.

Soup number i of seed S is the SHA-256 of S followed by i in decimal, laid out as a 16×16 square.
A symmetric soup has that square as its bottom-left quarter, and turned or mirrored copies beside
it, which share its top row or right column where the axis runs through cells. An oblong
soup lays the same 256 bits out in longer rows.
"""

from __future__ import annotations

import hashlib
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.core import symmetries
from lifeplane.core.symmetries import ODD, Symmetry, symmetry_named
from lifeplane.errors import InputError, LimitError
from lifeplane.pattern import Pattern
from lifeplane.rules import Rule, parse_rule

SQUARE = 16

Soups = NDArray[np.uint8]


_OBLONG_WIDTHS = {"8x32": 32, "4x64": 64, "2x128": 128, "1x256": 256}
SYMMETRIES = symmetries.SYMMETRIES | dict.fromkeys(_OBLONG_WIDTHS, Symmetry())


def make_soups(seed: str, symmetry: str, numbers: range) -> Soups:
    """The soups with these numbers, as `[soup, row, column]`."""
    text, width = seed.encode(), _OBLONG_WIDTHS.get(symmetry, SQUARE)
    digests = b"".join([hashlib.sha256(b"%b%d" % (text, number)).digest() for number in numbers])
    bits = np.unpackbits(np.frombuffer(digests, np.uint8)).reshape(-1, SQUARE**2 // width, width)
    # apgsearch turns this one symmetry over, except for seeds that one old version made.
    if symmetry == "C2_2" and not seed.startswith("l_"):
        bits = bits.mT
    return _arrange(bits, SYMMETRIES[symmetry])


def _arrange(bits: Soups, symmetry: Symmetry) -> Soups:
    transforms = symmetry.transforms
    is_mirrored = "flip_y" in transforms
    beside = bits if is_mirrored else bits.mT
    if "swap_xy" in transforms:
        bits, beside = _mirror_upper_triangle(bits), _mirror_upper_triangle(beside)
    if symmetry.height is None:
        return bits[:, :, ::-1]

    right = 0 if symmetry.width is None else SQUARE - (symmetry.width == ODD)
    below = SQUARE - (symmetry.height == ODD)
    soups = np.zeros((len(bits), below + SQUARE, right + SQUARE), np.uint8)
    soups[:, below:, :SQUARE] |= bits[:, :, ::-1]
    if transforms != ("flip",):
        soups[:, :SQUARE, :SQUARE] |= beside[:, ::-1, ::-1]
    if "flip" in transforms:
        soups[:, :SQUARE, right:] |= bits[:, ::-1, :]
    if len(transforms) > 1:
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
    return SoupSearch(
        _checked_seed(seed), _checked_rule(rule), symmetry_named(symmetry, SYMMETRIES)
    )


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
