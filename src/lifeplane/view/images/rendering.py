"""`lifeplane.render`: check the request, choose the kind of picture, and write it."""

from __future__ import annotations

import base64
import numbers
import os
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lifeplane.core.counts import whole_number
from lifeplane.core.files import as_path, check_writable, write_result
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError, LimitError
from lifeplane.pattern import Pattern, value_of
from lifeplane.raster import Palette, palette, rasterise
from lifeplane.raster.painter import Framing, paint
from lifeplane.raster.pixels import check_size
from lifeplane.rings import Ring
from lifeplane.rules import LIFE, Rule, Topology, parse_rule
from lifeplane.runtime.interrupts import Progress, checked_progress, share
from lifeplane.runtime.sampling import Stops
from lifeplane.simulation import Simulation
from lifeplane.storage.value import PatternValue
from lifeplane.view.images import gallery, gif, spacetime, svg
from lifeplane.view.images.animation import MAX_FRAMES, Film
from lifeplane.view.images.request import Frame, Replay, Style, checked_style

MAX_SAMPLES = 1_000_000
_MEDIA_TYPES = {".png": "image/png", ".svg": "image/svg+xml", ".gif": "image/gif"}
_LARGEST_SIDE = 4096
_LARGEST_GIF_SIDE = 2048  # By default, since larger animations play badly.
_USUAL_SAMPLES = 2000
_USUAL_RING_ROWS = 2000
_PLOT_WIDTH = 1200
_MAX_LIST_BYTES = 2 << 30
_MAX_INLINE_BYTES = 16 << 20

Subject = Pattern | Ring | ArrayLike | Iterable[Pattern | ArrayLike] | Mapping[str, Any]


class _Drawn(NamedTuple):
    width: int
    height: int
    frames: int = 1
    box: Box | None = None


Output = tuple[_Drawn, Iterable[bytes]]  # What is drawn, and the file in pieces.


class Rendered(_Drawn):
    """What was drawn: its size in pixels, its frames, and the cells that the first one covers."""

    _path: Path | None = None

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        path = self._path
        if path is None or not path.is_file() or path.stat().st_size > _MAX_INLINE_BYTES:
            return {}
        kind, data = path.suffix.lower(), path.read_bytes()
        return {_MEDIA_TYPES[kind]: (data if kind == ".svg" else base64.b64encode(data)).decode()}


def render(
    subject: Subject,
    path: str | os.PathLike[str],
    generations: int | None = None,
    *,
    every: int | None = None,
    scale: float | Fraction | str | None = None,
    size: int | None = None,
    box: Iterable[int] | None = None,
    follow: bool = False,
    population: bool = False,
    theme: str = "light",
    grid: bool = False,
    fps: float = 20,
    rule: str | Rule | None = None,
    boundary: str | None = None,
    engine: str = "auto",
    threads: int | None = None,
    memory: int | str | None = None,
    progress: Progress | None = None,
) -> Rendered:
    """Write a picture, in the format that the path's extension names.

    A .png or .svg shows the pattern after `generations`, or a ring's history with time
    running down. A .gif shows the whole run, a frame `every` so many generations, from a
    camera that stands still or, with `follow`, glides with the pattern. With `population`,
    a .png or .svg is a plot of the population instead.

    A list of patterns, or a dictionary of them by name, is drawn side by side, and in a .gif its
    spaceships stay in place. An array runs under `rule` and `boundary`, as in `step`. Several
    arrays with no `generations` are the frames of a .gif.

    `scale` is pixels to a cell, such as 4 or 1/8; `size` is the longest side allowed; `box`
    is the (x, y, width, height) to draw. Left out, they are chosen to hold everything.
    """
    kind = _kind(path)
    style = checked_style(scale, size, box, theme, grid)
    if not (isinstance(fps, numbers.Real) and gif.MIN_FPS <= fps <= gif.MAX_FPS):
        raise InputError(f"fps must be from {gif.MIN_FPS} to {gif.MAX_FPS}, not {fps!r:.40}")
    _check_request(subject, kind, style, every=every, follow=follow, population=population)
    check_writable(path)
    progress = checked_progress(progress)
    simulate = partial(Simulation, engine=engine, threads=threads, memory=memory)

    if isinstance(subject, Ring):
        if rule is not None or boundary is not None:
            raise InputError("a ring has its own rule, and no boundary")
        # By default, stop when one cell's influence has gone round the ring.
        stops = _stops(generations, every, usual=min(len(subject) // 2, _USUAL_RING_ROWS))
        drawn, pieces = _diagram(subject, stops, kind, style, progress)
    else:
        patterns, labels, are_frames = _patterns(subject, rule, boundary)
        runs = partial(Replay, simulate=simulate, progress=progress)
        if are_frames and kind == "gif" and generations is None:
            run = runs(patterns[0], _stops(len(patterns) - 1, every), recorded=patterns)
            drawn, pieces = _film(run, style, follow, fps)
        elif len(patterns) > gallery.MAX_PATTERNS:
            raise LimitError(
                f"a picture is limited to {gallery.MAX_PATTERNS:,} patterns side by side"
            )
        elif population:
            if labels is not None:
                raise InputError("a population plot is for one pattern at a time")
            drawn, pieces = _plot(runs(patterns[0], _samples(generations, every)), kind, style)
        elif labels is not None and kind == "gif":
            motions = [gallery.motion_of(pattern) for pattern in patterns]
            # The last frame is the one before the first comes again.
            stops = _stops(generations, every, usual=gallery.loop_length(motions) - 1)
            run = runs(patterns[0], stops)
            drawn, pieces = _moving_gallery(run, patterns, labels, motions, style, follow, fps)
        elif labels is not None:
            ends = [run.end() for run in _each(runs(patterns[0], _stops(generations)), patterns)]
            drawn, pieces = _gallery(ends, labels, kind, style)
        elif kind == "gif":
            drawn, pieces = _film(runs(patterns[0], _stops(generations, every)), style, follow, fps)
        else:
            drawn, pieces = _picture(runs(patterns[0], _stops(generations)).end(), kind, style)
    write_result(path, pieces)
    rendered = Rendered(*drawn)
    rendered._path = as_path(path).absolute()
    return rendered


def _kind(path: str | os.PathLike[str]) -> str:
    if (suffix := as_path(path).suffix.lower()) not in _MEDIA_TYPES:
        raise InputError(f"can't draw {as_path(path)}: the name must end in .png, .svg or .gif")
    return suffix.removeprefix(".")


def _check_request(
    subject: object, kind: str, style: Style, *, every: int | None, follow: bool, population: bool
) -> None:
    """Refuse choices that would be silently ignored."""
    is_ring = isinstance(subject, Ring)
    if is_ring and population:
        raise InputError("a population plot is for patterns; a ring gives a space-time diagram")
    if kind == "gif" and (is_ring or population):
        what = "a space-time diagram" if is_ring else "a population plot"
        raise InputError(f"{what} does not move; name a .png or .svg file")
    if population and (style.scale or style.box or style.grid):
        raise InputError("scale, box and grid are for pictures of cells, not for a plot")
    if kind != "gif" and follow:
        raise InputError("only an animation can follow the pattern; name a .gif file")
    if kind != "gif" and every is not None and not (is_ring or population):
        raise InputError("a still picture has one frame; for one every so often, name a .gif file")


def _patterns(
    subject: Any, rule: str | Rule | None, boundary: str | None
) -> tuple[list[Pattern], list[str] | None, bool]:
    """The patterns; their labels, unless there is just one; and whether all came as arrays."""
    if isinstance(subject, str | bytes) or not (
        isinstance(subject, Iterable)
        or hasattr(subject, "__array__")
        or isinstance(subject, Pattern)
    ):
        raise InputError(
            f"render draws a Pattern or a Ring, an array, or a list of patterns or arrays, not "
            f"{type(subject).__name__}; lifeplane.load, parse and named make patterns"
        )

    def pattern_from(item: Any) -> Pattern:
        if isinstance(item, Pattern):
            return item if rule is None and boundary is None else item.with_rule(rule, boundary)
        chosen = parse_rule(LIFE if rule is None else rule)
        usual = "dead" if chosen.topology.is_plane else None
        return Pattern.from_array(item, chosen, usual if boundary is None else boundary)

    if isinstance(subject, Pattern) or (hasattr(subject, "__array__") and np.ndim(subject) < 3):
        return [pattern_from(subject)], None, False
    items = iter(subject.values() if isinstance(subject, Mapping) else subject)
    head = list(islice(items, 1))
    if not head:
        raise InputError("there is nothing to draw: the list is empty")
    if isinstance(head[0], Sequence | np.ndarray) and _is_row(head[0]):
        return [pattern_from([*head, *items])], None, False
    # They are packed as they come, since an iterator may have no end.
    patterns, room, are_arrays = [], _MAX_LIST_BYTES, True
    for item in chain(head, items):
        patterns.append(pattern_from(item))
        room -= value_of(patterns[-1]).cells.nbytes
        are_arrays &= not isinstance(item, Pattern)
        if len(patterns) > MAX_FRAMES or room < 0:
            raise LimitError(
                f"render takes up to {MAX_FRAMES:,} patterns or arrays, "
                f"and {_MAX_LIST_BYTES >> 30} GiB of cells"
            )
    if isinstance(subject, Mapping):
        return patterns, [str(name) for name in subject], False
    labels = [pattern.name or str(index) for index, pattern in enumerate(patterns)]
    return patterns, labels, are_arrays


def _is_row(item: Sequence[Any] | NDArray[Any]) -> bool:
    return not isinstance(item, str) and all(map(np.isscalar, item))


def _stops(generations: int | None, every: int | None = None, usual: int = 0) -> Stops:
    return Stops(
        whole_number(usual if generations is None else generations, "generations"),
        whole_number(1 if every is None else every, "every", least=1),
    )


def _samples(generations: int | None, every: int | None) -> Stops:
    if generations is None:
        raise InputError("a population plot needs a number of generations to run")
    stops = _stops(generations, every)
    # A power of two is HashLife's quickest step.
    usual = 1 << (max(stops.generations - 1, 0) // _USUAL_SAMPLES).bit_length()
    return stops._replace(every=usual) if every is None else stops


def _each(run: Replay, patterns: Sequence[Pattern]) -> list[Replay]:
    """The same run for each pattern, with its share of the progress."""
    return [
        run._replace(pattern=pattern, progress=share(run.progress, index, 1, len(patterns)))
        for index, pattern in enumerate(patterns)
    ]


class _Still(NamedTuple):
    """Rasterised cells, ready to be painted or traced."""

    pixels: NDArray[np.uint8]
    framing: Framing
    colours: Palette
    topology: Topology
    grid: bool

    @classmethod
    def of(cls, value: PatternValue, framing: Framing, style: Style) -> _Still:
        pixels, rule = rasterise(value.cells, framing.viewport), value.rule
        colours = palette(rule, style.theme, rule.background(value.generation), int(pixels.max()))
        return cls(pixels, framing, colours, rule.topology, style.grid)

    def output(self, kind: str, title: str | None) -> Output:
        pieces = svg.encode(*self, title) if kind == "svg" else [paint(*self).to_png()]
        return _summary(self.framing), pieces


def _picture(pattern: Pattern, kind: str, style: Style) -> Output:
    rule = pattern.rule
    framing = style.framing(pattern.bounding_box, rule.topology, rule.is_hexagonal, _LARGEST_SIDE)
    return _Still.of(value_of(pattern), framing, style).output(kind, pattern.name)


def _diagram(ring: Ring, stops: Stops, kind: str, style: Style, progress: Progress) -> Output:
    rows = stops.generations // stops.every + 1
    style = style._replace(box=style.box or Box(0, 0, len(ring), rows))
    framing = style.framing(None, Topology(), hexagonal=False, largest=_LARGEST_SIDE)
    value = PatternValue(spacetime.history(ring, rows, stops.every, progress), LIFE)
    return _Still.of(value, framing, style).output(kind, f"Rule {ring.rule}")


def _film(run: Replay, style: Style, follow: bool, fps: float) -> Output:
    film = Film(run._replace(progress=share(run.progress, 0, 1, 2)), follow)
    framing = film.framing(partial(style.framing, largest=_LARGEST_GIF_SIDE))
    pictures = film.pictures(framing, style, share(run.progress, 1, 1, 2))
    return _summary(framing, run.stops.total), gif.encode(pictures, fps)


def _gallery(patterns: Sequence[Pattern], labels: Sequence[str], kind: str, style: Style) -> Output:
    def framing(pattern: Pattern, frame: Frame) -> Framing:
        return frame(pattern.bounding_box, pattern.rule.topology, pattern.rule.is_hexagonal)

    page = gallery.Gallery(labels, [partial(framing, pattern) for pattern in patterns], style)
    stills = map(partial(_Still.of, style=style), map(value_of, patterns), page.framings)
    if kind == "svg":
        return _Drawn(*page.size), page.svg(svg.encode(*still, None) for still in stills)
    [picture] = page.pictures([[paint(*still) for still in stills]])
    return _Drawn(*page.size), [picture.to_png()]


def _moving_gallery(
    run: Replay,
    patterns: Sequence[Pattern],
    labels: Sequence[str],
    motions: Sequence[gallery.Motion | None],
    style: Style,
    follow: bool,
    fps: float,
) -> Output:
    runs = _each(run._replace(progress=share(run.progress, 0, 1, 2)), patterns)
    films = [Film(each, follow, motion) for each, motion in zip(runs, motions, strict=True)]
    page = gallery.Gallery(labels, [film.framing for film in films], style)
    # The films advance together, so the first one's progress is that of all.
    reports = chain([share(run.progress, 1, 1, 2)], repeat(checked_progress(None)))
    panels = map(Film.pictures, films, page.framings, repeat(style), reports)
    pictures = page.pictures(zip(*panels, strict=True))
    return _Drawn(*page.size, run.stops.total), gif.encode(pictures, fps)


def _plot(run: Replay, kind: str, style: Style) -> Output:
    from lifeplane.view.images import plots

    run.stops.limit(MAX_SAMPLES, "samples")
    width, height = plots.size_for(style.size or _PLOT_WIDTH)
    check_size(width, height)
    pattern = run.pattern
    has_background = pattern.rule.background(0) or pattern.rule.background(1)
    data = plots.encode(
        run.populations(),
        kind,
        start=pattern.generation,
        title=pattern.name or str(pattern.rule),
        label="Cells unlike the background" if has_background else "Population",
        theme=style.theme,
        width=width,
    )
    return _Drawn(width, height), [data]


def _summary(framing: Framing, frames: int = 1) -> _Drawn:
    return _Drawn(*framing.size, frames, framing.viewport.box)
