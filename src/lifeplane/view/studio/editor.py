"""Changing the pattern that a player shows: drawing, the selection, pasting and the rule."""

from __future__ import annotations

import secrets
import threading
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any

from lifeplane.core.geometry import Box, transform_named
from lifeplane.errors import InputError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.rules import Rule
from lifeplane.rules.topology import PLANE
from lifeplane.storage import Blocks, Cells, combine
from lifeplane.storage.value import PatternValue
from lifeplane.view.player import Player, Speed, Status
from lifeplane.view.studio.turns import turned_hexagons
from lifeplane.view.studio.undo import MAX_STEPS, EditorState, Floating, Origin, UndoStack


class Editor:
    """Every method either makes its whole change, which can be undone, or raises."""

    def __init__(self, player: Player) -> None:
        self.player = player
        self._state = EditorState(player.status, _new_document(), _origin_of(player.status.pattern))
        self._revisions = count(1)
        # Other threads read `now`, and must not see a new document with the old pattern.
        self.switching = threading.RLock()
        self.undo_stack = UndoStack(self.now)

    @property
    def now(self) -> EditorState:
        with self.switching:
            return self._state._replace(status=self.player.status)

    @property
    def pattern(self) -> Pattern:
        return self.player.status.pattern

    @property
    def selection(self) -> Box | None:
        return self._state.selection

    def selected(self) -> Pattern:
        """The selection's cells, or the whole pattern if nothing is selected."""
        if self.selection is None:
            return self.pattern
        _, layers = self._layers()
        pattern = layers.laid.pattern
        # The name and the comments are about the whole.
        return from_value(PatternValue(layers.held, pattern.rule, pattern.generation))

    def open(
        self, pattern: Pattern, selection: Box | None = None, origin: Origin | None = None
    ) -> None:
        self.player.set_speed(Speed().level)
        origin = origin or _origin_of(pattern)
        self._commit(pattern, selection, self.player.load, origin=origin, document=_new_document())

    def restore(self, run: Status) -> None:
        """Open a kept run. Undo then goes back through its edits."""
        self.player.set_speed(Speed().level)
        with self.switching:
            state, document = self.now, _new_document()
            for edit in run.log.edits[-MAX_STEPS:]:
                log = run.log.until(edit.generation)
                status = replace(run, log=log, pattern=run.pattern_of(edit))
                before, state = (
                    state,
                    EditorState(status, document, "edited", next(self._revisions)),
                )
                self.undo_stack.record(before, state)
            self._return_to(state._replace(status=run))

    def undo(self) -> None:
        self._return_to(self.undo_stack.undo(self.now))

    def redo(self) -> None:
        self._return_to(self.undo_stack.redo(self.now))

    def draw(self, cells: Cells, erase: bool = False, gesture: str | None = None) -> None:
        """Lay cells on the pattern, or rub them out. Those off the board are ignored."""
        now = self.now
        pattern = now.status.pattern
        _check_states(cells, pattern.rule)
        if not (box := _on_board(pattern.rule, cells.bounding_box)):
            return
        cells, operator = cells.crop(box), "-" if erase else "|"
        if (floating := now.afloat) and now.selection:
            # What is drawn in the selection moves with it. The eraser goes through both layers.
            inside = cells.crop(now.selection)
            outside = cells if erase else combine(cells, inside, "-")
            floating = floating._replace(
                held=combine(floating.held, inside, operator),
                beneath=combine(floating.beneath, outside, operator),
            )
        drawn = _with(pattern, combine(_cells(pattern), cells, operator))
        self._commit(drawn, now.selection, gesture=gesture, floating=floating)

    def select(self, box: Box | None) -> None:
        box = _on_board(self.pattern.rule, box)
        self._state = self._state._replace(selection=box, floating=None)

    def paste(self, cells: Cells, x: int, y: int) -> None:
        """Lay cells down around (x, y), selected so that they can be moved."""
        box = _box_of(cells)
        _check_states(cells, self.pattern.rule)
        self.player.pause()
        status = self.player.status
        self._lay(Floating(cells, _cells(status.pattern), status), box, _centred(box, x, y))

    def paste_alone(self, value: PatternValue, x: int, y: int) -> None:
        """Start from a pasted pattern, with its rule, name and comments. A chosen board stays."""
        box, board = _box_of(value.cells), self.pattern.rule.topology
        rule = value.rule if board.is_plane else value.rule.with_topology(board)
        place = _kept_on_board(rule, _centred(box, x, y))
        cells = value.cells.translate(place.x - box.x, place.y - box.y)
        self.open(from_value(replace(value, cells=cells, rule=rule, window=None)), place, "edited")

    def move(self, dx: int, dy: int, gesture: str | None = None) -> None:
        box, layers = self._lift()
        self._lay(layers, box, box.moved(dx, dy), gesture)

    def transform(self, name: str) -> None:
        """Turn or mirror the selection about its middle."""
        box, layers = self._lift()
        if self.pattern.rule.is_hexagonal:
            # A turned box is no box on this grid, so the selection closes in on its cells.
            pivot = layers.pivot or _middle(layers.held.bounding_box or box)
            held = turned_hexagons(layers.held, name, *pivot)
            turned = held.bounding_box or box
            self._lay(layers._replace(held=held, pivot=pivot), turned, turned)
        else:
            turned = transform_named(name).box(box)
            held = layers.held.transform(name)
            self._lay(layers._replace(held=held), turned, _centred(turned, *_middle(box)))

    def evolve(self, change: Callable[[Pattern], Pattern]) -> None:
        """Replace the selection by its future or its past, as if it were alone on the plane."""
        box, layers = self._lift()
        pattern = layers.laid.pattern
        if not layers.held.population:
            raise InputError("there are no cells in the selection")
        rule = pattern.rule.with_topology(PLANE)
        changed = change(from_value(PatternValue(layers.held, rule, pattern.generation)))
        if changed.background != pattern.background:
            raise InputError(f"under {rule} the whole plane flashes, so no part can run alone")
        place = changed.bounding_box or box
        if not pattern.rule.topology.encloses(place):
            raise InputError("the selection would pass the edge of the board")
        self._lay(layers._replace(held=_cells(changed), pivot=None), place, place)

    def clear(self) -> None:
        box, layers = self._layers()
        self._commit(_with(layers.laid.pattern, layers.beneath), box)

    def crop(self) -> None:
        box, layers = self._layers()
        layers = layers._replace(beneath=layers.beneath.crop(box))
        self._commit(layers.laid.pattern.crop(box), box, floating=layers)

    def fill(self, cells: Cells) -> None:
        """Replace the selected cells."""
        box, layers = self._lift()
        self._lay(layers._replace(held=cells, pivot=None), box, box)

    def set_rule(self, pattern: Pattern, cells: Cells, rule: Rule) -> None:
        """Cells that would fit a new board, but lie off it, are moved to its middle."""
        box = cells.bounding_box
        if box is not None and not rule.topology.encloses(box):
            place = _kept_on_board(rule, _centred(box, 0, 0))
            cells = cells.translate(place.x - box.x, place.y - box.y)
        origin: Origin = "blank" if self.now.is_blank else "edited"
        # Earlier generations followed another rule, so the run starts anew here.
        self._commit(_with(pattern, cells, rule=rule), None, self.player.load, origin=origin)

    def require_selection(self) -> Box:
        if self.selection is None:
            raise InputError("nothing is selected; drag with the select tool, or press A for all")
        return self.selection

    def _layers(self) -> tuple[Box, Floating]:
        """The selection, its cells, and those that they would leave."""
        box, now = self.require_selection(), self.now
        if floating := now.afloat:
            return box, floating
        cells = _cells(now.status.pattern)
        held = cells.crop(box)
        return box, Floating(held, combine(cells, held, "-"), now.status)

    def _lift(self) -> tuple[Box, Floating]:
        """As `_layers`, having paused: one more generation would merge the layers."""
        self.require_selection()
        self.player.pause()
        return self._layers()

    def _lay(self, layers: Floating, box: Box, place: Box, gesture: str | None = None) -> None:
        """Take the held cells from `box` to `place`, or as near as the board allows."""
        pattern, pivot = layers.laid.pattern, layers.pivot
        place = _kept_on_board(pattern.rule, place)
        dx, dy = place.x - box.x, place.y - box.y
        held = layers.held.translate(dx, dy)
        layers = layers._replace(held=held, pivot=pivot and (pivot[0] + dx, pivot[1] + dy))
        shown = _with(pattern, combine(layers.beneath, held, "|"))
        self._commit(shown, place, gesture=gesture, floating=layers)

    def _commit(
        self,
        pattern: Pattern,
        selection: Box | None,
        show: Callable[[Pattern], Status] | None = None,
        *,
        gesture: str | None = None,
        floating: Floating | None = None,
        origin: Origin = "edited",
        document: str | None = None,
    ) -> None:
        with self.switching:
            before = self.now
            revision, document = next(self._revisions), document or before.document
            self._state = EditorState(before.status, document, origin, revision, selection)
            status = (show or self.player.edit)(pattern)
            if floating:
                floating = floating._replace(laid=status)
            elif not show:
                floating = before.floating  # Stepping back may return to where it was laid.
            self._state = self._state._replace(status=status, floating=floating)
        self.undo_stack.record(before, self._state, gesture)

    def _return_to(self, state: EditorState | None) -> None:
        if state is not None:
            with self.switching:
                self._state = state
                self.player.restore(state.status)


def _new_document() -> str:
    return secrets.token_hex(8)


def _origin_of(pattern: Pattern) -> Origin:
    """An empty file is still a document, if it says anything."""
    return "opened" if pattern or pattern.name or pattern.comments else "blank"


def _box_of(cells: Cells) -> Box:
    if cells.bounding_box is None:
        raise InputError("that pattern has no cells")
    return cells.bounding_box


def _cells(pattern: Pattern) -> Cells:
    return value_of(pattern).cells


def _with(pattern: Pattern, cells: Cells, **changes: Any) -> Pattern:
    return from_value(replace(value_of(pattern), cells=cells, window=None, **changes))


def blank(rule: Rule) -> Pattern:
    return from_value(PatternValue(Blocks.empty(), rule))


def _middle(box: Box) -> tuple[int, int]:
    return box.x + box.width // 2, box.y + box.height // 2


def _centred(box: Box, x: int, y: int) -> Box:
    return box._replace(x=x - box.width // 2, y=y - box.height // 2)


def _on_board(rule: Rule, box: Box | None) -> Box | None:
    return box and box.overlap(rule.topology.spanning(box))


def _kept_on_board(rule: Rule, box: Box) -> Box:
    board = rule.topology.spanning(box)
    if box.width > board.width or box.height > board.height:
        raise InputError(f"{box.width:,} × {box.height:,} cells don't fit on the board of {rule}")
    return box._replace(
        x=max(board.x, min(box.x, board.right - box.width)),
        y=max(board.y, min(box.y, board.bottom - box.height)),
    )


def _check_states(cells: Cells, rule: Rule) -> None:
    if cells.planes > 1 and cells.highest_state >= rule.states:
        raise InputError(
            f"there are cells in state {cells.highest_state}, "
            f"but {rule.spelling} has only states 0 to {rule.states - 1}"
        )
