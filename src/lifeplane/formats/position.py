"""Which rule a file's cells get, and where on its board they go."""

from __future__ import annotations

from lifeplane.core.geometry import Box
from lifeplane.formats.embedded import embedded_rule
from lifeplane.formats.notes import Notes
from lifeplane.formats.source import Source
from lifeplane.rules import LIFE, Rule, Topology, parse_rule
from lifeplane.storage import Cells
from lifeplane.storage.placement import (
    centred,
    check_fits,
    choose_board,
    moved_to_board,
    names_a_board,
)
from lifeplane.storage.value import PatternValue


def choose_rule(source: Source, notes: Notes) -> Rule:
    """The caller's rule or else the file's. The file's own board goes into `notes`."""
    embedded = embedded_rule(source, notes)
    stated = (notes.rule or "").strip()
    if isinstance(wanted := source.rule or stated, str):
        embedded = embedded or source.find_rule(wanted.partition(":")[0].strip())
    if source.rule is not None:
        # Only the board matters now, so that a file with an unknown rule can still be opened.
        stated = f"{LIFE}:{stated.partition(':')[2]}" if ":" in stated else ""
    with source.blame(notes.rule_at):
        own = parse_rule(
            stated or source.default_rule,
            folder=source.folder,
            paths=False,
            known=embedded or source.known_rule,
        )
    notes.board = own.topology
    return (
        own
        if source.rule is None
        else parse_rule(source.rule, folder=source.folder, known=embedded)
    )


def make_value(
    source: Source,
    notes: Notes,
    rule: Rule,
    cells: Cells,
    format: str,
    size: tuple[int, int] | None = None,
) -> PatternValue:
    """Put the cells where the file says, or where Golly would, and then on the caller's board.

    `size` is that of the rectangle at (0, 0) that the file draws, dead margins included. Without
    it, the cells already have their coordinates.
    """
    frame = cells.bounding_box
    if size is not None:
        frame = Box(0, 0, *size).union(frame) if frame else Box(0, 0, *size)
    board, has_suffix = notes.board, names_a_board(source.rule)
    with source.blame():
        wanted = choose_board(rule, has_suffix, source.boundary, board, frame)

    if size is not None and frame is not None:
        if notes.position:
            corner = notes.position
        elif board.is_plane and wanted.topology.is_plane:
            corner = (0, 0)
        else:
            corner = _corner_on(wanted.topology if board.is_plane else board, size, cells)
        cells, frame = cells.translate(*corner), frame.moved(*corner)

    cells = moved_to_board(cells, frame, board, wanted.topology, has_suffix)
    with source.blame(notes.rule_at if wanted.topology == board else None):
        check_fits(cells, wanted)
    return PatternValue(
        cells, wanted, notes.generation, notes.name, notes.author, tuple(notes.comments), format
    )


def _corner_on(board: Topology, size: tuple[int, int], cells: Cells) -> tuple[int, int]:
    """Golly centres by the stated size, and starts at the board's corner if that is no use."""
    usable = min(size) > 0 and board.encloses(Box(*centred(*size), *size))
    corner = centred(*size) if usable else (board.left, board.top)
    box = cells.bounding_box
    if box is None or board.encloses(box.moved(*corner)):
        return corner
    # Here Golly would drop cells.
    x, y = centred(box.width, box.height)
    return x - box.x, y - box.y
