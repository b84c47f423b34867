"""The symmetries that a soup or a search may have, under Catagolue's names."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from lifeplane.core.geometry import TRANSFORMS
from lifeplane.errors import InputError

ODD, EVEN = 1, 0

_HALF_TURN = ("flip",)
_QUARTER_TURNS = ("flip", "rcw", "rccw")
_MIRRORS = ("flip", "flip_x", "flip_y")
_DIAGONALS = ("flip", "swap_xy", "swap_xy_flip")
_ALL = (*_QUARTER_TURNS, "flip_x", "flip_y", "swap_xy", "swap_xy_flip")

_AFTER_A_QUARTER_TURN = {
    "flip_x": "flip_y",
    "flip_y": "flip_x",
    "swap_xy": "swap_xy_flip",
    "swap_xy_flip": "swap_xy",
}


class Symmetry(NamedTuple):
    """The transforms that keep a pattern, and the parity of its sides where that is fixed."""

    transforms: tuple[str, ...] = ()
    width: int | None = None
    height: int | None = None

    @property
    def orientations(self) -> list[Symmetry]:
        """Itself, and itself after a quarter turn if that differs."""
        turned = {_AFTER_A_QUARTER_TURN.get(name, name) for name in self.transforms}
        transforms = self.transforms if turned == set(self.transforms) else tuple(turned)
        return list(dict.fromkeys([self, Symmetry(transforms, self.height, self.width)]))

    def keeps(self, displacement: tuple[int, int]) -> bool:
        return all(
            TRANSFORMS[name].point(*displacement) == displacement for name in self.transforms
        )

    def largest_in(self, width: int, height: int) -> tuple[int, int]:
        """The sides of the largest box with this symmetry that fits in another."""
        if any(TRANSFORMS[name].swap for name in self.transforms):
            width = height = min(width, height)
        width -= 0 if self.width is None else (width - self.width) % 2
        height -= 0 if self.height is None else (height - self.height) % 2
        return width, height

    @property
    def alignment(self) -> tuple[int, int]:
        """Where every such pattern can be put: across and down, 0 is first, 1 middle and 2 last."""
        if self.transforms == ("swap_xy_flip",):
            return 2, 0
        return int(self.width is not None), int(self.height is not None)


SYMMETRIES = {
    "C1": Symmetry(),
    "C2_1": Symmetry(_HALF_TURN, ODD, ODD),
    "C2_2": Symmetry(_HALF_TURN, EVEN, ODD),
    "C2_4": Symmetry(_HALF_TURN, EVEN, EVEN),
    "C4_1": Symmetry(_QUARTER_TURNS, ODD, ODD),
    "C4_4": Symmetry(_QUARTER_TURNS, EVEN, EVEN),
    "D2_+1": Symmetry(("flip_y",), height=ODD),
    "D2_+2": Symmetry(("flip_y",), height=EVEN),
    "D2_x": Symmetry(("swap_xy",)),
    "D4_+1": Symmetry(_MIRRORS, ODD, ODD),
    "D4_+2": Symmetry(_MIRRORS, EVEN, ODD),
    "D4_+4": Symmetry(_MIRRORS, EVEN, EVEN),
    "D4_x1": Symmetry(_DIAGONALS, ODD, ODD),
    "D4_x4": Symmetry(_DIAGONALS, EVEN, EVEN),
    "D8_1": Symmetry(_ALL, ODD, ODD),
    "D8_4": Symmetry(_ALL, EVEN, EVEN),
}


def symmetry_named(name: str, choices: Collection[str]) -> str:
    """The usual spelling of a symmetry's name, given in either case."""
    for choice in choices:
        if isinstance(name, str) and name.lower() == choice.lower():
            return choice
    raise InputError(f"unknown symmetry {name!r:.60}; choose from {', '.join(choices)}")
