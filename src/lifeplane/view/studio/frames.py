"""The frames for one browser: a picture of what it looks at, and the figures around it.

A frame is drawn only when the browser has shown all but one of those before it, and then from
the latest state. So a slow browser gets fewer frames, and no queue can form.
"""

from __future__ import annotations

import threading
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lifeplane import raster
from lifeplane.core.geometry import Box
from lifeplane.errors import LimitError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.raster import Viewport
from lifeplane.raster.colours import css, theme_named
from lifeplane.rules import LIFE, Rule
from lifeplane.storage.value import PatternValue
from lifeplane.view.player import Status, cause_of
from lifeplane.view.studio.editor import Editor
from lifeplane.view.studio.graph import graph
from lifeplane.view.studio.messages import Message, box_as_text, pack
from lifeplane.view.studio.trail import Lived, Trail
from lifeplane.view.studio.undo import EditorState

MAX_PIXELS = 1 << 23
# With two, one frame is drawn here while the browser paints the other.
MAX_UNSEEN = 2
FARTHEST_ZOOM = 7000
_LONGEST_NAME = 300

NO_PICTURE: dict[str, object] = {"x": "0", "y": "0", "width": 0, "height": 0, "zoom": 0, "bits": 1}


@dataclass
class Shared:
    """What every browser is shown beside the editor's state."""

    trail: Trail = field(default_factory=Trail)
    working: float | None = None  # When the command that is being run began.


class FrameRequest(NamedTuple):
    """What one browser wants to see."""

    viewport: Viewport
    follow: bool
    theme: str
    trail: bool

    @classmethod
    def read(cls, message: Message) -> FrameRequest:
        width, height = message.integer("width", 1), message.integer("height", 1)
        if width * height > MAX_PIXELS:
            raise LimitError(f"a frame is limited to {MAX_PIXELS:,} pixels")
        zoom = message.integer("zoom", 0, FARTHEST_ZOOM)
        viewport = Viewport(message.integer("x"), message.integer("y"), width, height, zoom)
        theme_named(message.text("theme"))
        return cls(viewport, message.flag("follow"), message.text("theme"), message.flag("trail"))

    def occupied(self, box: Box | None) -> Viewport | None:
        """The part of the view that has cells in it."""
        viewport = self.viewport
        if box is not None and self.follow:
            # A fast pattern leaves the view before the browser's camera follows, so send it whole.
            whole = Viewport.fit(box, viewport.width, viewport.height)
            return Viewport.around(box, max(whole.zoom, viewport.zoom))
        seen = box and box.overlap(viewport.box)
        return Viewport.around(seen, viewport.zoom) if seen else None


def picture(pattern: Pattern, request: FrameRequest) -> tuple[dict[str, object], bytes]:
    """Where the picture lies, and its pixels: a bit each for two states, and else a byte."""
    viewport = request.occupied(pattern.bounding_box)
    if viewport is None:
        return NO_PICTURE, b""
    pixels = raster.rasterise(value_of(pattern).cells, viewport)
    bits = 1 if viewport.zoom == 0 and pattern.rule.states == 2 else 8
    if bits == 1:
        pixels = np.packbits(pixels, axis=1, bitorder="little")
    corner = {"x": str(viewport.box.x), "y": str(viewport.box.y)}
    return viewport._asdict() | corner | {"bits": bits}, pixels.tobytes()


def colours(rule: Rule, theme: str) -> dict[str, object]:
    palette = raster.palette(rule, theme, raster.steady_background(rule))
    return {
        "states": [css(colour) for colour in palette.states.tolist()],
        "shades": [css(colour) for colour in palette.shades.tolist()],
        "outside": css(palette.outside),
        "grid": css(palette.grid),
        "trail": css(palette.trail),
    }


def figures(editor: Editor, now: EditorState) -> dict[str, object]:
    status, pattern = now.status, now.status.pattern
    topology = pattern.rule.topology
    board = Box(topology.left, topology.top, topology.width, topology.height)
    return {
        "document": now.document,
        "version": now.version,
        "name": (pattern.name or "")[:_LONGEST_NAME],
        "author": (pattern.author or "")[:_LONGEST_NAME],
        "rule": str(pattern.rule),
        "states": pattern.rule.states,
        "state_names": dict(pattern.rule.state_names),
        "hexagonal": pattern.rule.is_hexagonal,
        "holes": bool(raster.steady_background(pattern.rule)),
        "generation": str(pattern.generation),
        "population": str(pattern.population),
        "box": box_as_text(pattern.bounding_box),
        "board": None if topology.is_plane else box_as_text(board),
        "selection": box_as_text(now.selection),
        "can_undo": editor.undo_stack.can_undo(now),
        "can_redo": editor.undo_stack.can_redo(now),
        "start": str(status.start.generation),
        "start_box": box_as_text(status.start.bounding_box),
        "playing": status.playing,
        "busy": status.busy,
        "target": None if status.target is None else str(status.target),
        "progress": status.progress,
        "speed": {"level": status.speed.level, "label": status.speed.label},
        "engine": status.engine,
        "error": status.error,
    }


class Feed:
    def __init__(
        self, editor: Editor, shared: Shared, send: Callable[[bytes], None], deflate: bool
    ) -> None:
        self.send = send
        self._editor, self._shared, self._deflate = editor, shared, deflate
        self._changed = threading.Condition()
        self._request: FrameRequest | None = None
        self._stale = self.is_open = True
        self._sent = self._seen = self._done = 0
        self._coloured_for: tuple[Rule, str] | None = None
        threading.Thread(target=self._run, name="frames", daemon=True).start()

    def look(self, message: Message) -> None:
        request, seen = FrameRequest.read(message), message.integer("seen", 0)
        with self._changed:
            self._stale |= request != self._request
            self._request, self._seen = request, min(seen, self._sent)
            self._changed.notify()

    def refresh(self, done: int | None = None) -> None:
        """Ask for a new frame. It will say that the commands up to `done` have had their effect."""
        with self._changed:
            self._stale = True
            self._done = self._done if done is None else done
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self.is_open = False
            self._changed.notify()

    def _is_due(self) -> bool:
        return self._stale and self._sent - self._seen < MAX_UNSEEN and self._request is not None

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: not self.is_open or self._is_due())
                if not self.is_open or self._request is None:
                    return
                self._stale = False
                self._sent += 1
                request, header = self._request, {"number": self._sent, "done": self._done}
            self.send(self._frame(request, {"type": "frame", **header}))

    def _lived(self, status: Status) -> Lived:
        trail = self._shared.trail = self._shared.trail.toward(status)
        if not trail.has_reached(status):
            self.refresh()
        return trail.stops[-1]

    def _frame(self, request: FrameRequest, header: dict[str, object]) -> bytes:
        now = self._editor.now
        pattern = now.status.pattern
        status = figures(self._editor, now)
        status |= {"graph": graph(now.status), "working": self._shared.working}
        try:
            header["picture"], pixels = picture(pattern, request)
            status["in_view"] = bool(np.frombuffer(pixels, np.uint8).any())
            if request.trail:
                lived = self._lived(now.status)
                status["trail"] = [str(lived.first), str(lived.last.generation)]
                trail = from_value(PatternValue(lived.cells, LIFE))
                place, marks = picture(trail, request._replace(follow=False))
                header["trail"], pixels = place | {"offset": len(pixels)}, pixels + marks
        except Exception as error:
            # The controls must go on working, so that the user can undo or save.
            header["picture"], pixels = NO_PICTURE, b""
            status["error"] = cause_of(error)
        if self._coloured_for != (pattern.rule, request.theme):
            self._coloured_for = pattern.rule, request.theme
            header["palette"] = colours(pattern.rule, request.theme)
        if self._deflate:
            header["deflated"], pixels = True, zlib.compress(pixels, level=1)
        return pack(header | {"status": status}, pixels)
