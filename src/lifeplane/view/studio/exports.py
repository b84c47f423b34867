"""Files for the page to save: the cells in a format, or a GIF of the view."""

from __future__ import annotations

import threading
import warnings
from collections.abc import Callable
from dataclasses import replace

from lifeplane import formats
from lifeplane.core.geometry import as_box
from lifeplane.errors import LimitError, LossWarning
from lifeplane.pattern import Pattern, value_of
from lifeplane.raster import Viewport
from lifeplane.raster.painter import Framing
from lifeplane.raster.pixels import check_size
from lifeplane.runtime.interrupts import Progress
from lifeplane.runtime.sampling import Stops
from lifeplane.simulation import Simulation
from lifeplane.storage import Cells
from lifeplane.view.images import gif
from lifeplane.view.images.animation import Film
from lifeplane.view.images.request import Replay, checked_style
from lifeplane.view.player import Status
from lifeplane.view.studio.frames import FARTHEST_ZOOM
from lifeplane.view.studio.messages import Message, Reply
from lifeplane.view.studio.trail import Trail

MAX_EXPORT_BYTES = 64 << 20
MAX_GIF_FRAMES = 1000
_HEXAGON_MARGIN = 4  # Cells round the box, so that none at the picture's edge is missing.
_OVER_THE_LIMIT = f"that is over the viewer's limit of {MAX_EXPORT_BYTES >> 20} MiB"

# The warnings' settings are global, so two threads must not change them at once.
_catching_warnings = threading.Lock()


def written(pattern: Pattern, format_name: str, progress: Progress) -> Reply:
    data = bytearray()
    with _catching_warnings, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LossWarning)
        whole = formats.to_be_saved(value_of(pattern), format_name, None)
        for piece in formats.write(whole, format_name):
            data += piece
            progress(0)
            if len(data) > MAX_EXPORT_BYTES:
                raise LimitError(
                    f"{_OVER_THE_LIMIT}; save it as a macrocell file, or select a part"
                )
    losses = [str(warning.message) for warning in caught if warning.category is LossWarning]
    return Reply({"warning": f"Saved, but {losses[0]}."} if losses else {}, bytes(data))


def film(status: Status, trail: Trail, message: Message, progress: Progress) -> Callable[[], Reply]:
    """A GIF of what the page shows, from now on, at the player's speed."""
    speed, frames = status.speed, message.integer("frames", 1, MAX_GIF_FRAMES)
    stops = Stops((frames - 1) * speed.generations, speed.generations)
    style = checked_style(
        None, None, message.integers("box"), message.text("theme"), message.flag("grid")
    )
    framing = _framing(message, status.pattern.rule.is_hexagonal)

    def lived(pattern: Pattern) -> Cells:
        nonlocal trail
        later = replace(status, pattern=pattern)
        while not (trail := trail.toward(later)).has_reached(later):
            progress(0)
        return trail.stops[-1].cells

    def job() -> Reply:
        shot = Film(Replay(status.pattern, stops, Simulation, progress), message.flag("follow"))
        pictures = shot.pictures(framing, style, progress, lived if message.flag("trail") else None)
        data = bytearray()
        for piece in gif.encode(pictures, min(speed.frames_a_second, gif.MAX_FPS)):
            data += piece
            if len(data) > MAX_EXPORT_BYTES:
                raise LimitError(f"{_OVER_THE_LIMIT}; choose fewer frames")
        return Reply(payload=bytes(data))

    return job


def _framing(message: Message, hexagonal: bool) -> Framing:
    """The page names the box that covers its screen. Of hexagons, that is a parallelogram."""
    zoom, scale = message.integer("zoom", 0, FARTHEST_ZOOM), message.integer("scale", 1)
    framing = Framing(Viewport.around(as_box(message.integers("box")), zoom), scale)
    if hexagonal:
        # The box is centred only to the nearest cell, so the picture has one more on each side.
        width, height = (message.integer(side, 1) + 2 * scale for side in ("width", "height"))
        framing = Framing(framing.viewport.grown(_HEXAGON_MARGIN), scale, True, (width, height))
    check_size(*framing.size)
    return framing
