"""A finite board with a byte a cell, for the rules that have no circuit."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from lifeplane.engines.cellwise.range_board import RangeBoard
from lifeplane.engines.cellwise.table_board import TableBoard
from lifeplane.geometry import Box
from lifeplane.rules import Rule
from lifeplane.rules.larger import LargerRule
from lifeplane.rules.tables import TableRule
from lifeplane.storage import Blocks


class _Stepper(Protocol):
    @property
    def cells(self) -> NDArray[np.uint8]:
        """A view of the present generation."""

    @property
    def occupied(self) -> Box:
        """A part of the board outside which every cell is 0."""

    @property
    def is_tight(self) -> bool:
        """Whether `occupied` is the smallest such part."""

    def start(self, written: Box) -> None:
        """Take note of the cells that have been written to the empty board."""

    def run(self, generations: int) -> int: ...


class ByteBoard:
    def __init__(self, rule: Rule, threads: int) -> None:
        if isinstance(rule, LargerRule):
            self._stepper: _Stepper = RangeBoard(rule, threads)
        else:
            assert isinstance(rule, TableRule)
            self._stepper = TableBoard(rule, threads)
        self._states = rule.states

    def load_array(self, states: NDArray[Any]) -> None:
        self._load(states, Box(0, 0, states.shape[1], states.shape[0]))

    def load_blocks(self, blocks: Blocks) -> None:
        box = blocks.bounding_box or Box(0, 0, 1, 1)
        self._load(blocks.to_array(box), box)

    def _load(self, states: NDArray[Any], box: Box) -> None:
        self._view(box)[:] = states
        assert self._view(box).max() < self._states, "a state indexes the rule's diagram"
        self._stepper.start(box)

    def run(self, generations: int) -> int:
        return self._stepper.run(generations)

    def _view(self, box: Box) -> NDArray[np.uint8]:
        return self._stepper.cells[box.y : box.bottom, box.x : box.right]

    def to_array(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        if out is None:
            return self._stepper.cells.copy()
        out[:] = self._stepper.cells
        return out

    def to_blocks(self) -> Blocks:
        box = self._stepper.occupied
        return Blocks.from_array(self._view(box), box.x, box.y) if box.area else Blocks.empty()

    def state(self) -> NDArray[np.uint8]:
        return self.to_array()

    @property
    def population(self) -> int:
        return int(np.count_nonzero(self._view(self._stepper.occupied)))

    @property
    def bounding_box(self) -> Box | None:
        outer = self._stepper.occupied
        if self._stepper.is_tight:
            return outer if outer.area else None
        cells = self._view(outer)
        rows, columns = (np.flatnonzero(cells.max(axis=axis, initial=0)) for axis in (1, 0))
        if not len(rows):
            return None
        left, top, right, bottom = int(columns[0]), int(rows[0]), int(columns[-1]), int(rows[-1])
        return Box(outer.x + left, outer.y + top, right - left + 1, bottom - top + 1)
