"""What the caller asked to be drawn: which run, and in what style."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from lifeplane.core.counts import parse_count, whole_number
from lifeplane.core.geometry import Box, as_box
from lifeplane.errors import InputError
from lifeplane.pattern import Pattern
from lifeplane.raster.colours import theme_named
from lifeplane.raster.painter import Framing, scene
from lifeplane.raster.pixels import check_size
from lifeplane.rules import Topology
from lifeplane.runtime.interrupts import Progress
from lifeplane.runtime.sampling import Stops
from lifeplane.simulation import Simulation, step_recording

MIN_SIZE = 16
_PREFERRED_SIDE = 800  # small patterns are magnified up to this
MARGIN = 12

Frame = Callable[[Box | None, Topology, bool], Framing]  # A box on a board, perhaps of hexagons.


class Style(NamedTuple):
    scale: Fraction | None
    size: int | None
    box: Box | None
    theme: str
    grid: bool

    def framing(
        self, cells_box: Box | None, topology: Topology, hexagonal: bool, largest: int
    ) -> Framing:
        """Frame the caller's box exactly, or else the cells with a margin."""
        largest = self.size or largest
        box = self.box or scene(cells_box, topology, largest)
        margin = 0 if self.box else MARGIN
        if self.scale is None:
            framing = Framing.fit(box, largest, self.size or _PREFERRED_SIDE, margin, hexagonal)
        else:
            zoom = self.scale.denominator.bit_length() - 1
            framing = Framing.at(box, self.scale.numerator, zoom, margin, hexagonal)
        check_size(*framing.size)
        return framing


def checked_style(
    scale: float | Fraction | str | None,
    size: int | None,
    box: Iterable[int] | None,
    theme: str,
    grid: bool,
) -> Style:
    theme_named(theme)
    if scale is not None and size is not None:
        raise InputError("scale and size both decide how large the picture is; give only one")
    window = None if box is None else as_box(box)
    if window and not window.area:
        raise InputError("the box to draw is empty; its width and height must be 1 or more")
    return Style(
        None if scale is None else _scale(scale),
        None if size is None else whole_number(size, "size", least=MIN_SIZE),
        window,
        theme,
        grid,
    )


def _scale(scale: float | Fraction | str) -> Fraction:
    try:
        if not isinstance(scale, str) or re.fullmatch(r"[0-9]{0,30}\.[0-9]{1,30}", scale):
            ratio = Fraction(scale)
        else:
            ratio = Fraction(*map(parse_count, scale.split("/", 1)))
    except (TypeError, ValueError, ArithmeticError):
        ratio = Fraction(0)
    pixels, cells = int(ratio.numerator), int(ratio.denominator)
    if pixels < 1 or (cells > 1 and (pixels > 1 or cells.bit_count() > 1)):
        raise InputError(
            "scale is pixels to a cell: a whole number from 1 up, or one over a power of two "
            f"such as 1/8; not {scale!r:.40}"
        )
    return Fraction(pixels, cells)


class Replay(NamedTuple):
    """A run that is computed anew for each pass, so that its frames need not be kept."""

    pattern: Pattern
    stops: Stops
    simulate: Callable[[Pattern], Simulation]
    progress: Progress
    recorded: Sequence[Pattern] = ()  # The frames, if the caller has made them already.

    def end(self) -> Pattern:
        simulation = self.simulate(self.pattern)
        simulation.step(self.stops.generations, progress=self.progress)
        return simulation.pattern

    def frames(self, progress: Progress) -> Iterator[tuple[int, Pattern]]:
        if self.recorded:
            for elapsed in self.stops.visit(lambda *_: None, progress):
                yield elapsed, self.recorded[elapsed]
            return
        simulation = self.simulate(self.pattern)
        for elapsed in self.stops.visit(simulation.step, progress):
            yield elapsed, simulation.pattern

    def populations(self) -> list[tuple[int, int]]:
        """The generations gone by and the population, at each stop."""
        generations, every = self.stops
        counts = [self.pattern.population]
        step_recording(self.simulate(self.pattern), generations, every, counts, self.progress)
        self.progress(1)
        return list(zip([*range(0, generations, every), generations], counts, strict=True))
