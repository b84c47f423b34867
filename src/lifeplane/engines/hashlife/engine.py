"""The HashLife engine: a root square, and the step that is under way on it."""

import contextlib
import time
from collections.abc import Iterator

import numpy as np

from lifeplane import jit
from lifeplane.engines.base import Job, Pace, objection_to_skipping_space
from lifeplane.engines.hashlife import stepping
from lifeplane.engines.hashlife.arena import Arena
from lifeplane.engines.hashlife.descent import Descent
from lifeplane.engines.hashlife.layout import EMPTY, MOST_TAGS
from lifeplane.engines.hashlife.leaves import CircuitLeaves, Leaves
from lifeplane.engines.hashlife.stepping import FINISHED, NEEDS_ROOM
from lifeplane.engines.hashlife.table_leaves import TableLeaves
from lifeplane.engines.memory import MemoryLimit
from lifeplane.errors import ResourceError
from lifeplane.interrupts import uninterrupted
from lifeplane.rules import Rule
from lifeplane.rules.tables import TableRule
from lifeplane.storage import SIDE, Cells, Quadtree

# A step is thrashing once this many collections have brought it less than this share further.
_PATIENCE, _LEAST_GAIN = 400, 1e-4


def _leaves_for(rule: Rule) -> Leaves:
    if isinstance(rule, TableRule) and not rule.circuits():
        return TableLeaves(rule)
    return CircuitLeaves(rule)


class HashLifeEngine:
    cell_generations = 0

    def __init__(self, job: Job) -> None:
        self._job, self._leaves = job, _leaves_for(job.rule)
        jit.prepare(stepping.advance)
        self._arena = Arena(self._leaves, job.memory)
        self._tags: dict[int, int] = {}
        self._pace = Pace(2**14)
        self._chore: Iterator[None] | None = None  # Growth or a collection, part done.
        self._descent: Descent | None = None
        self._phases, self._stored_phase = max(len(job.rule.circuits()), 1), 0

    @staticmethod
    def objection(rule: Rule, cells: Cells, memory: MemoryLimit) -> str | None:
        if why := objection_to_skipping_space(rule):
            return why
        if not rule.topology.is_plane:
            return "it runs on the infinite plane only; use auto, dense or tiles for a board"
        return None

    def load(self, cells: Cells, generation: int) -> None:
        """Results that are already known stay, so a pattern seen before is quick."""
        self._finish_chore()
        tree = cells.to_quadtree()
        if tree.depth < 2:
            tree = tree.window(tree.x, tree.y, 2)
        self._phase, self._descent = generation % self._phases, None
        root = self._arena.add_tree(tree)
        if root is None:
            self._forget()
            root = self._arena.add_tree(tree)
        if root is None:
            raise self._arena.too_small()
        self._root, self._height = root, tree.depth + self._leaves.depth
        half = tree.square.width // 2
        self._centre = tree.x + half, tree.y + half

    def _forget(self) -> None:
        self._arena.clear()
        self._tags.clear()

    def cells(self) -> Quadtree:
        self._finish_chore()
        half, (x, y) = self._half_side, self._centre
        return self._arena.tree(self._root, self._height, x - half, y - half)

    def _finish_chore(self) -> None:
        while self._chore is not None:
            # If it finds too little room the cells are still safe, and a step would say so.
            with uninterrupted(), contextlib.suppress(ResourceError):
                self._do_some_chore(self._chore)

    def _do_some_chore(self, chore: Iterator[None]) -> None:
        self._chore = None  # If it fails, it is over.
        if not next(chore, True):
            self._chore = chore

    def run(self, generations: int) -> int:
        """A step is all or nothing; asking for the same one again carries on with it."""
        if self._chore is not None:
            self._do_some_chore(self._chore)
            return 0
        if self._root == EMPTY:
            return generations
        if self._descent is None or self._descent.generations != generations:
            self._descent = None
            self._descent = self._begin(generations)
        descent, started = self._descent, time.perf_counter()
        status, effort = descent.carry_on(self._arena.store, self._pace.quota)
        self._pace.learn(effort, time.perf_counter() - started)
        if status == NEEDS_ROOM:
            grows = self._arena.can_grow(descent.most_new_squares)
            self._chore = self._arena.grow() if grows else self._collect_in_step(descent)
        if status != FINISHED:
            return 0
        self._root, self._height, self._descent = descent.root, descent.height - 1, None
        self._phase = (self._phase + generations) % self._phases
        return generations

    def _begin(self, generations: int) -> Descent:
        if (
            self._phase != self._stored_phase
            or len(self._tags) > MOST_TAGS - generations.bit_length()
        ):
            # Results from the other phase of a flashing background would be wrong.
            cells, self._stored_phase = self.cells(), self._phase
            self._forget()
            self.load(cells, self._phase)
        # The cells must stay in the root's centre half even if they spread at the speed of light.
        self._trim()
        for _ in range(2 + max(generations.bit_length() - self._half_side.bit_length() + 1, 0)):
            self._pad()
        self._collections, self._milestone = 0, 0.0
        store, root, height = self._arena.store, self._root, self._height
        return Descent(store, self._leaves, root, height, generations, self._phase, self._tags)

    @property
    def _half_side(self) -> int:
        return SIDE << self._height - self._leaves.depth - 1

    def _trim(self) -> None:
        """Drop the empty margin of the root, for as long as all its cells are in the centre."""
        while self._height > 2 + self._leaves.depth:
            quarters = self._arena.quarters
            sixteenths = quarters[quarters[self._root]]
            inner = sixteenths[:, ::-1].diagonal()
            if np.count_nonzero(sixteenths) > np.count_nonzero(inner):
                return
            if (root := self._arena.intern(self._height - 1, inner[None].copy())) is None:
                self._collect_between_steps()
            else:
                self._root, self._height = int(root[0]), self._height - 1

    def _pad(self) -> None:
        """Double the root's side, keeping its centre."""
        while True:
            corners = np.diag(self._arena.quarters[self._root])[:, ::-1].copy()
            quarters = self._arena.intern(self._height, corners)
            root = (
                None if quarters is None else self._arena.intern(self._height + 1, quarters[None])
            )
            if root is not None:
                self._root, self._height = int(root[0]), self._height + 1
                return
            self._collect_between_steps()

    def _collect_between_steps(self) -> None:
        roots = np.array([self._root], np.uint32)
        for _ in self._arena.collect([roots]):
            pass
        self._root = int(roots[0])

    def _collect_in_step(self, descent: Descent) -> Iterator[None]:
        yield from self._arena.collect(descent.in_hand())
        self._root = descent.root
        self._collections += 1
        if self._collections % _PATIENCE == 0:
            if self.unfinished - self._milestone < _LEAST_GAIN:
                raise self._job.memory.exceeded("HashLife has no room to remember its results")
            self._milestone = self.unfinished

    @property
    def unfinished(self) -> float:
        return 0.0 if self._descent is None else self._descent.share_done
