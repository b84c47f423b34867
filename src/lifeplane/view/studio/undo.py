"""Undo and redo."""

from __future__ import annotations

from typing import Literal, NamedTuple

from lifeplane.core.geometry import Box
from lifeplane.pattern import value_of
from lifeplane.storage import Cells
from lifeplane.view.player import Status

MAX_STEPS = 500
MAX_BYTES = 256 << 20

Origin = Literal["blank", "opened", "edited"]


class Floating(NamedTuple):
    """Selected cells held above the rest, so that they pass over others without harming them.

    The pattern always shows them laid down, and so a paste or a move needs no confirming.
    """

    held: Cells
    beneath: Cells
    laid: Status  # At any other generation, or after another edit, they are cells like the rest.
    pivot: tuple[int, int] | None = (
        None  # Hexagons keep turning about one cell, and so don't creep.
    )


class EditorState(NamedTuple):
    """All that an undo brings back.

    `document` changes when another pattern is opened, and `revision` with each edit. `origin` says
    whether the cells are someone's work: a blank document has never had any.
    """

    status: Status
    document: str
    origin: Origin
    revision: int = 0
    selection: Box | None = None
    floating: Floating | None = None

    @property
    def is_blank(self) -> bool:
        return self.origin == "blank" and not self.status.has_run

    @property
    def afloat(self) -> Floating | None:
        """The selection's layers, if they are those of the cells on show."""
        floating = self.floating
        return floating if floating and floating.laid.shows_same(self.status) else None

    @property
    def version(self) -> str:
        """The same for all the generations that follow from one edit."""
        return f"{self.revision}@{self.status.log.edits[-1].generation}"


class UndoStack:
    """States in order. As in Golly, running a pattern counts as one step between edits."""

    def __init__(self, first: EditorState) -> None:
        self._past: list[EditorState] = []
        self._present = first
        self._future: list[EditorState] = []
        self._gesture: str | None = None

    def can_undo(self, now: EditorState) -> bool:
        return bool(self._past) or self._has_run(now)

    def can_redo(self, now: EditorState) -> bool:
        return bool(self._future) and not self._has_run(now)

    def record(self, before: EditorState, after: EditorState, gesture: str | None = None) -> None:
        """Note an edit. Those of one gesture, such as a stroke, are undone together."""
        if gesture is None or gesture != self._gesture:
            self._catch_up(before)
            self._past.append(before)
        self._present, self._future, self._gesture = after, [], gesture
        self._forget_oldest()

    def undo(self, now: EditorState) -> EditorState | None:
        self._catch_up(now)
        return self._shift(self._past, self._future)

    def redo(self, now: EditorState) -> EditorState | None:
        self._catch_up(now)
        return self._shift(self._future, self._past)

    def _has_run(self, now: EditorState) -> bool:
        return not now.status.shows_same(self._present.status)

    def _catch_up(self, now: EditorState) -> None:
        if self._has_run(now):
            self._past.append(self._present)
            self._future = []
        self._present, self._gesture = now, None

    def _shift(
        self, source: list[EditorState], destination: list[EditorState]
    ) -> EditorState | None:
        if not source:
            return None
        destination.append(self._present)
        self._present = source.pop()
        return self._present

    def _forget_oldest(self) -> None:
        kept: list[EditorState] = []
        room = MAX_BYTES
        for state in reversed(self._past[-MAX_STEPS:]):
            room -= value_of(state.status.pattern).cells.nbytes
            if room < 0 and kept:
                break
            kept.append(state)
        self._past = kept[::-1]
