"""Filming a run: once through to place the camera, and again to draw."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from functools import reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.geometry import Box
from lifeplane.pattern import Pattern, value_of
from lifeplane.raster import palette, rasterise, steady_background
from lifeplane.raster.painter import Framing, Picture, paint
from lifeplane.rules.topology import PLANE
from lifeplane.runtime.interrupts import Progress
from lifeplane.storage import Cells
from lifeplane.view.images.request import Frame, Replay, Style

MAX_FRAMES = 100_000


class CameraPath(NamedTuple):
    """Sees `box` at first, and glides by (dx, dy) over `generations`."""

    box: Box
    dx: int = 0
    dy: int = 0
    generations: int = 1

    @classmethod
    def still(cls, boxes: Mapping[int, Box]) -> CameraPath:
        """One that holds all the boxes, given by generation."""
        return cls(reduce(Box.union, boxes.values()) if boxes else Box(0, 0, 1, 1))

    @classmethod
    def following(cls, boxes: Mapping[int, Box]) -> CameraPath:
        """One that glides with the boxes.

        Its speed is constant: centring each frame would shake with a spaceship's phases.
        """
        if len(boxes) < 2:
            return cls.still(boxes)
        start, end = min(boxes), max(boxes)
        first, last = boxes[start], boxes[end]
        dx = (last.x + last.right - first.x - first.right) // 2
        dy = (last.y + last.bottom - first.y - first.bottom) // 2
        return cls.gliding(boxes, dx, dy, end - start)

    @classmethod
    def gliding(cls, boxes: Mapping[int, Box], dx: int, dy: int, generations: int) -> CameraPath:
        """One that moves at this velocity, and sees enough to hold all the boxes."""
        path, seen = cls(Box(0, 0, 1, 1), dx, dy, generations), {}
        for generation, box in boxes.items():
            x, y = path.shift(generation)
            seen[generation] = box.moved(-x, -y)
        return path._replace(box=cls.still(seen).box)

    def shift(self, generation: int) -> tuple[int, int]:
        """How far it has moved by then."""
        return self.dx * generation // self.generations, self.dy * generation // self.generations


class Film:
    """A run's frames, from a camera that holds them all. `velocity` is (dx, dy, period)."""

    def __init__(
        self, run: Replay, follow: bool, velocity: tuple[int, int, int] | None = None
    ) -> None:
        run.stops.limit(MAX_FRAMES, "frames")
        boxes = {}
        for elapsed, pattern in run.frames(run.progress):
            if box := pattern.bounding_box:
                boxes[elapsed] = box
        camera = CameraPath.following(boxes) if follow else CameraPath.still(boxes)
        if velocity:
            camera = CameraPath.gliding(boxes, *velocity)
        # A ship that wraps round a board can't be followed in a straight line.
        board = run.pattern.rule.topology
        if 0 < board.width <= camera.box.width or 0 < board.height <= camera.box.height:
            camera = CameraPath.still(boxes)
        self._run, self._camera, self._last = run, camera, pattern

    def framing(self, frame: Frame) -> Framing:
        """The first frame's framing, as `frame` chooses it for what must be seen."""
        camera, rule = self._camera, self._run.pattern.rule
        if not (camera.dx or camera.dy):
            return frame(camera.box, rule.topology, rule.is_hexagonal)
        framing = frame(camera.box, PLANE, rule.is_hexagonal)
        # Zoomed out, the view moves by whole pixels, so it may lag the camera by one.
        zoom = framing.viewport.zoom
        return frame(camera.box.grown(1 << zoom), PLANE, rule.is_hexagonal) if zoom else framing

    def pictures(
        self,
        framing: Framing,
        style: Style,
        progress: Progress,
        trail: Callable[[Pattern], Cells] | None = None,
    ) -> Iterator[Picture]:
        """The frames, each made only when it is asked for. They share one palette."""
        run, rule = self._run, self._run.pattern.rule

        def shoot(elapsed: int, pattern: Pattern) -> tuple[NDArray[np.uint8], Framing]:
            dx, dy = self._camera.shift(elapsed)
            viewport = framing.viewport
            viewport = viewport._replace(x=viewport.x + dx, y=viewport.y + dy)
            return rasterise(value_of(pattern).cells, viewport), framing._replace(viewport=viewport)

        ends = (shoot(0, run.pattern), shoot(run.stops.generations, self._last))
        full_shade = max(int(pixels.max()) for pixels, _ in ends)
        colours = palette(rule, style.theme, steady_background(rule), full_shade)
        for elapsed, pattern in run.frames(progress):
            pixels, moved = shoot(elapsed, pattern)
            lived = rasterise(trail(pattern), moved.viewport) if trail else None
            yield paint(pixels, moved, colours, rule.topology, style.grid, lived)
