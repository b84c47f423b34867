"""The HashLife engine: a root square, and the step that is under way on it."""

import contextlib
import time
from collections.abc import Iterator

import numpy as np

from lifeplane import jit
from lifeplane.engines.base import Job, Pace
from lifeplane.engines.hashlife import stepping
from lifeplane.engines.hashlife.arena import Arena
from lifeplane.engines.hashlife.layout import EMPTY, FINISHED, MOST_TAGS, NEEDS_ROOM, Frame
from lifeplane.engines.hashlife.leaves import WINDOW, advance_leaves
from lifeplane.engines.memory import MemoryLimit
from lifeplane.engines.windows import WindowRule
from lifeplane.errors import ResourceError
from lifeplane.interrupts import uninterrupted
from lifeplane.rules import Rule
from lifeplane.storage import SIDE, Cells, Quadtree

# A step is thrashing once this many collections have brought it less than this share further.
_PATIENCE, _LEAST_GAIN = 400, 1e-4


class HashLifeEngine:
    cell_generations = 0

    def __init__(self, job: Job) -> None:
        self._job, self._window = job, WindowRule(job.rule, WINDOW)
        self._advance_leaves = advance_leaves(self._window.recipe).address
        jit.prepare(stepping.advance)
        self._arena = Arena(job.rule.planes, job.memory)
        self._tags: dict[int, int] = {}
        self._pace = Pace(2**13 if self._window.recipe.circuits else 2**8)
        self._chore: Iterator[None] | None = None  # Growth or a collection, part done.
        self._wanted = self._phase = self._stored_phase = 0

    @staticmethod
    def objection(rule: Rule, cells: Cells, memory: MemoryLimit) -> str | None:
        if rule.reach > 1:
            return "its cells see further than their nearest neighbours; use the dense engine"
        if not rule.topology.is_plane:
            return "it runs on the infinite plane only; use auto, dense or tiles for a board"
        if rule.fills_empty_space:
            return "the rule fills empty space; use the dense engine on a finite board"
        return None

    def load(self, cells: Cells, generation: int) -> None:
        """Results that are already known stay, so a pattern seen before is quick."""
        self._finish_chore()
        tree = cells.to_quadtree()
        if tree.depth < 2:
            tree = tree.window(tree.x, tree.y, 2)
        self._phase, self._wanted = generation % max(len(self._window.recipe.circuits), 1), 0
        root = self._arena.add_tree(tree)
        if root is None:
            self._forget()
            root = self._arena.add_tree(tree)
        if root is None:
            raise self._arena.too_small()
        self._root, self._height = root, tree.depth
        half = tree.square.width // 2
        self._centre = tree.x + half, tree.y + half

    def _forget(self) -> None:
        self._arena.clear()
        self._tags.clear()

    def cells(self) -> Quadtree:
        self._finish_chore()
        half = SIDE << self._height - 1
        x, y = self._centre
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
        if generations != self._wanted:
            self._begin(generations)
        progress, started = jit.only_record(self._step.progress), time.perf_counter()
        progress["effort"] = 0
        status = stepping.advance(self._arena.store, self._step, self._pace.quota)
        self._pace.learn(int(progress["effort"]), time.perf_counter() - started)
        if status == NEEDS_ROOM:
            self._chore = self._arena.grow() if self._arena.can_grow else self._collect_in_step()
        if status != FINISHED:
            return 0
        self._root, self._height = int(self._frames["parts"][-1, 0]), len(self._frames) - 3
        self._phase = (self._phase + generations) % max(len(self._window.recipe.circuits), 1)
        self._wanted = 0
        return generations

    def _begin(self, generations: int) -> None:
        self._wanted = 0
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
        for _ in range(2 + max(generations.bit_length() - self._height - 4, 0)):
            self._pad()
        frames = self._frames = Frame.zeros(self._height + 2)
        for height in range(1, self._height + 1):
            half = 4 << height
            remainder = generations % (2 * half)
            tag = self._tags.setdefault(remainder, len(self._tags) + 1)
            frames[["tag", "leaps", "lingers"]][height] = (
                tag,
                remainder >= half,
                remainder % half > 0,
            )
        frames["square"][self._height] = self._root
        self._step = stepping.Step(
            frames,
            np.array([(self._height, 0)], stepping.Progress.dtype()),
            self._advance_leaves,
            self._window.context.ctypes.data,
            self._phase,
            generations % stepping.LEAF_GENERATIONS,
        )
        self._wanted, self._collections, self._milestone = generations, 0, 0.0

    def _trim(self) -> None:
        """Drop the empty margin of the root, for as long as all its cells are in the centre."""
        while self._height > 2:
            quarters = self._arena.nodes["quarters"]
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
            corners = np.diag(self._arena.nodes["quarters"][self._root])[:, ::-1].copy()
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
        for _ in self._arena.collect(roots):
            pass
        self._root = int(roots[0])

    def _collect_in_step(self) -> Iterator[None]:
        live = self._frames[int(jit.only_record(self._step.progress)["height"]) : -1]
        parts = live["parts"] * (np.arange(9) < live["count"][:, None])
        roots = np.column_stack([live["square"], parts]).astype(np.uint32)
        yield from self._arena.collect(roots.reshape(-1))
        live["square"], live["parts"], self._root = roots[:, 0], roots[:, 1:], int(roots[-1, 0])
        self._collections += 1
        if self._collections % _PATIENCE == 0:
            if self.unfinished - self._milestone < _LEAST_GAIN:
                raise self._job.memory.exceeded("HashLife has no room to remember its results")
            self._milestone = self.unfinished

    @property
    def unfinished(self) -> float:
        """Each frame's parts count equally, leaving out the empty ones."""
        share = 0.0
        if self._wanted:
            for frame in self._frames[int(jit.only_record(self._step.progress)["height"]) : -1]:
                count, done = int(frame["count"]), int(frame["done"])
                left = np.count_nonzero(frame["parts"][done:count])
                total = np.count_nonzero(frame["parts"][:done]) + left
                within = (total - left + share) / total if left else float(count > 0)
                first_half = 1.0 if not (frame["full"] or frame["lingers"]) else 0.5
                first_half *= bool(frame["full"] or frame["leaps"])
                share = (
                    first_half + (1 - first_half) * within if count == 4 else first_half * within
                )
        return share
