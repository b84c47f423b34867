"""Run soups in the arena until they settle, and count the shapes that they leave."""

from __future__ import annotations

import sys
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.analysis.arena import stencil
from lifeplane.analysis.arena.ash import (
    AshParts,
    ShapeTable,
    count_shapes,
    forget_shapes,
    has_room_for_a_soup,
    split_ash,
)
from lifeplane.analysis.arena.board import (
    OUTERMOST,
    SoupBoard,
    awake_strips,
    clear,
    extend_envelope,
    population_and_hash,
    step,
)
from lifeplane.analysis.arena.escapees import (
    LIFT_STEPS,
    MAX_SHIPS,
    Escapees,
    lift_ships,
    restore_ships,
)
from lifeplane.analysis.arena.lifespans import lifespan_from, record_changes
from lifeplane.analysis.arena.opening import place, run_opening
from lifeplane.analysis.arena.pieces import take_piece
from lifeplane.analysis.arena.planes import STRIDE, TILE
from lifeplane.jit import I64, U8, U32, Record, Span, compiled, inlined, kernel, prepare
from lifeplane.rules import Circuit

# A soup that passes either limit counts as unsettled.
MAX_GENERATIONS = 200_000
MAX_POPULATION = 100_000

# What became of a soup. One that outgrows the arena may yet settle somewhere larger.
SETTLED, EXPLODED, OUTGROWN = 0, 1, 2

MAX_SIDE = 256  # of a soup

_REPEAT_CHECK_STEPS = 2 * LIFT_STEPS
_OPENING_STEPS = 2 * _REPEAT_CHECK_STEPS - 1  # at most, since it can't tell that it repeats
# These keep a call to a fraction of a second, whatever the rule.
_MAX_BAND_STEPS_PER_SOUP = 22_000_000
_MAX_BAND_STEPS_PER_CALL = 5_000_000
_FIRST_STEPS_EXAMINED = 8  # Most soups are seen to have settled within this many steps.


@compiled
def _settle(board: SoupBoard, escapees: Escapees) -> int:
    """Run until the board repeats itself, and leave the envelope of a whole period."""
    seen_digest = seen_moves = seen_at = 0
    while awake_strips(board):
        if not _advance(board, escapees):
            return OUTGROWN
        if board.steps % _REPEAT_CHECK_STEPS == 0:
            population, digest = population_and_hash(board)
            if population > MAX_POPULATION:
                return EXPLODED
            if _is_taking_too_long(board, escapees):
                return OUTGROWN
            # A gun repeats too, if what it fires is lifted.
            if seen_at and digest == seen_digest and escapees.moves == seen_moves:
                return _record_envelope(board, board.steps - seen_at)
            if 4 * board.steps >= 5 * seen_at:  # Growing gaps will exceed any period.
                seen_digest, seen_moves, seen_at = digest, escapees.moves, board.steps
    return _record_envelope(board, 0)


@compiled
def _advance(board: SoupBoard, escapees: Escapees) -> bool:
    """Take steps until it is time to lift ships, and lift them. False if the arena is too small."""
    for _ in range(LIFT_STEPS - board.steps % LIFT_STEPS):
        strips = awake_strips(board)
        if not strips:
            return True
        if strips & OUTERMOST:
            return False
        step(board)
        in_doubt = escapees.count > 0 and board.steps > escapees.safe_until
        if in_doubt and not restore_ships(board, escapees, escapees.count):
            return False
    old_count = escapees.count
    lift_ships(board, escapees)
    return escapees.count == old_count or restore_ships(board, escapees, old_count)


@compiled
def _record_envelope(board: SoupBoard, period: int) -> int:
    board.period = period
    extend_envelope(board, board.touched)
    for _ in range(period):
        if awake_strips(board) & OUTERMOST:
            return OUTGROWN
        extend_envelope(board, board.stirred)
        step(board)
    return SETTLED


@compiled
def _is_taking_too_long(board: SoupBoard, escapees: Escapees) -> bool:
    return (
        board.steps * STRIDE >= MAX_GENERATIONS
        or board.bands_stepped > _MAX_BAND_STEPS_PER_SOUP
        or escapees.count == MAX_SHIPS
    )


class SoupOutcome(Record):
    fate: U8
    age: U32  # the generation at which that was known
    lifespan: I64  # if it settled: at most this, unless it was asked for; -1 if that failed


class _ArenaMemory(Record):
    board: SoupBoard
    escapees: Escapees
    ash: AshParts
    shapes: ShapeTable
    changes: Annotated[Span[I64], 2 * MAX_GENERATIONS]  # for the run, and a period more


@inlined
def _settled_by(board: SoupBoard) -> int:
    """The step from which it was seen to repeat. It ran one more period for its envelope."""
    return board.steps - 2 * board.period


@compiled
def _find_lifespan(memory: _ArenaMemory, soup: Span[U8], width: int, more_than: int) -> int:
    """Of the soup that has just settled: examine ever more of its last steps."""
    board = memory.board
    period, earliest = max(board.period, 1), max(more_than, 0) // STRIDE + 1
    stop = _settled_by(board) + period + 1
    count, first, lifespan = _FIRST_STEPS_EXAMINED + 3 * period, stop, 0
    while first > earliest and not lifespan:
        first = max(stop - count, earliest)
        changes = memory.changes[0 : (stop - first) * STRIDE]
        clear(board)
        place(board, soup, width, 0)
        if not record_changes(board, memory.escapees, first, changes):
            return -1
        lifespan = lifespan_from(changes, first, period)
        count *= 4
    return lifespan


@kernel
def _run_soups(
    soups: Span[U8],
    width: int,
    lifespans_over: int,
    outcomes: Span[SoupOutcome],
    memories: Span[_ArenaMemory],
) -> int:
    """Run at least one soup, and return how many."""
    memory = memories[0]
    board, escapees, ash, shapes = memory.board, memory.escapees, memory.ash, memory.shapes
    forget_shapes(shapes)
    done = bands_stepped = 0
    while (
        done < len(outcomes)
        and bands_stepped < _MAX_BAND_STEPS_PER_CALL
        and has_room_for_a_soup(shapes)
    ):
        size, outcome = len(soups) // len(outcomes), outcomes[done]
        soup = soups[done * size : (done + 1) * size]
        place(board, soup, width, _OPENING_STEPS)
        outcome.fate = _settle(board, escapees)
        outcome.age = board.steps * STRIDE
        bands_stepped += board.bands_stepped
        if outcome.fate == SETTLED and not split_ash(board, escapees, ash):
            outcome.fate = OUTGROWN
        if outcome.fate == SETTLED:
            count_shapes(shapes, ash, done)
            outcome.lifespan = _settled_by(board) * STRIDE
            if outcome.lifespan > lifespans_over:
                outcome.lifespan = _find_lifespan(memory, soup, width, lifespans_over)
        done += 1
        clear(board)
        escapees.count = 0
    return done


class ShapeCount(NamedTuple):
    shape: bytes
    times: int
    first_soup: int


class SoupArena:
    """The memory for running soups in one rule, on one thread at a time."""

    def __init__(self, circuits: tuple[Circuit, ...]) -> None:
        self._memory = _ArenaMemory.zeros(1)
        self._routines = {  # Kept loaded.
            "run_opening": run_opening(circuits),
            "step_tiles": stencil.step_tiles(circuits),
            "envelope_tile": stencil.envelope_tile(circuits),
            "take_piece": take_piece(),
        }
        for name, routine in self._routines.items():
            self._memory["board"][name] = routine.address
        self._shapes = self._memory["shapes"][0]
        prepare(_run_soups)

    def run(
        self, soups: NDArray[np.uint8], lifespans_over: int = sys.maxsize
    ) -> tuple[NDArray[Any], list[ShapeCount]]:
        """The outcomes of the first few soups, and the shapes left by those that settled.

        `soups` is `[soup, row, column]`. A lifespan is exact if it is more than `lifespans_over`.
        """
        outcomes, soups = SoupOutcome.zeros(len(soups)), np.ascontiguousarray(soups)
        done = _run_soups(soups, soups.shape[2], lifespans_over, outcomes, self._memory)
        table = self._shapes
        pool = table["pool"][: table["pool_size"]].tobytes()
        return outcomes[:done], [
            ShapeCount(pool[4 * start : 4 * (start + size)], count, first_soup)
            for start, size, _, first_soup, count in table["found"][: table["count"]].tolist()
        ]


def picture_of(shape: bytes) -> NDArray[np.uint8]:
    """The cells in a shape's bounding box."""
    words = np.frombuffer(shape, "<u4")
    bits = np.unpackbits(words[1:].view(np.uint8), bitorder="little").reshape(-1, words[0], 32)
    picture = np.hstack(list(bits[:, :, :TILE]))
    rows, columns = np.nonzero(picture)
    return picture[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
