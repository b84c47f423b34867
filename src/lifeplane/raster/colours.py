"""Themes, and the colours of a rule's states and of the zoomed-out shades."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.errors import InputError
from lifeplane.rules.rule import Colour, Rule


class Theme(NamedTuple):
    paper: Colour
    ink: Colour
    outside: Colour  # beyond the edge of a board
    accent: Colour
    ageing: tuple[Colour, ...]  # from state 2 to the last, which is about to vanish


THEMES = {
    "light": Theme(
        paper=(255, 255, 255),
        ink=(0, 0, 0),
        outside=(208, 213, 221),
        accent=(37, 99, 235),
        ageing=((37, 99, 235), (34, 184, 207), (190, 232, 214)),
    ),
    "dark": Theme(
        paper=(13, 17, 23),
        ink=(240, 246, 252),
        outside=(48, 54, 64),
        accent=(88, 166, 255),
        ageing=((255, 184, 64), (226, 72, 92), (78, 38, 110)),
    ),
}

_FAINTEST_INK = 0.3  # how strongly a lone cell shows, however far out the view is
_THIN_INK = 0.6  # a picture that is sparse all over stays grey, so that it doesn't look solid
_SOLID_SHADE = 90  # an eighth of the cells alive
FULL_SHADE = 180  # half: as dense as Life's patterns get
_MIN_CONTRAST = 40  # in luma, between a rule's own colour and the paper


class Palette(NamedTuple):
    """RGB rows for the bytes that `rasterise` gives, and colours for what surrounds them."""

    states: NDArray[np.uint8]
    shades: NDArray[np.uint8]
    outside: Colour
    grid: Colour
    trail: Colour

    def colours(self, zoom: int) -> NDArray[np.uint8]:
        return self.shades if zoom else self.states


def theme_named(name: str) -> Theme:
    if not isinstance(name, str) or name not in THEMES:
        raise InputError(f"unknown theme {name!r}; choose from {', '.join(THEMES)}")
    return THEMES[name]


def palette(
    rule: Rule, theme: str = "light", background: int = 0, full_shade: int = FULL_SHADE
) -> Palette:
    """The colours for a rule. Shades from `full_shade` up get the strongest ink.

    With `background` 1, the stored cells are holes in a live plane.
    """
    chosen = theme_named(theme)
    paper, ink = (chosen.ink, chosen.paper) if background else (chosen.paper, chosen.ink)
    states = np.empty((256, 3), np.uint8)
    states[0], states[1:] = paper, ink
    if rule.states > 2:
        states[2 : rule.states] = gradient(chosen.ageing, np.linspace(0, 1, rule.states - 2))
        for state, colour in rule.colours.items():
            if 0 < state < rule.states:
                states[state] = _legible(colour, chosen)

    strongest = np.interp(full_shade, (0, _SOLID_SHADE), (_THIN_INK, 1))
    strengths = np.interp(range(256), (0, full_shade), (_FAINTEST_INK, float(strongest)))
    shades = gradient((paper, ink), strengths)
    shades[0] = paper
    grid, trail = _blend(paper, ink, 0.11), _blend(paper, chosen.accent, 0.22)
    return Palette(states, shades, chosen.outside, grid, trail)


def steady_background(rule: Rule) -> int:
    """The background for moving pictures: B0's flashing is left out, as in Golly."""
    return rule.background(0) & rule.background(1)


def gradient(
    stops: Sequence[Colour], positions: Sequence[float] | NDArray[np.float64]
) -> NDArray[np.uint8]:
    places = np.linspace(0, 1, len(stops))
    channels = [np.interp(positions, places, channel) for channel in zip(*stops, strict=True)]
    return np.stack(channels, axis=1).round().astype(np.uint8)


def _legible(colour: Colour, theme: Theme) -> Colour:
    """A rule's own colour, unless it would vanish: most were chosen for a black screen."""
    if abs(_luma(colour) - _luma(theme.paper)) >= _MIN_CONTRAST:
        return colour
    is_grey = max(colour) - min(colour) < _MIN_CONTRAST / 2
    return _blend(colour, theme.ink, 0.65 if is_grey else 0.18)


def _blend(colour: Colour, towards: Colour, amount: float) -> Colour:
    red, green, blue = gradient((colour, towards), [amount])[0].tolist()
    return red, green, blue


def _luma(colour: Colour) -> float:
    return 0.299 * colour[0] + 0.587 * colour[1] + 0.114 * colour[2]


def css(colour: Sequence[int]) -> str:
    return "#" + bytes(colour).hex()
