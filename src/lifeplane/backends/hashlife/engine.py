"""The HashLife engine: a root node, and the step that is under way on it."""

import contextlib
from collections.abc import Iterator
from functools import reduce

from lifeplane.backends.hashlife import evaluator, roots
from lifeplane.backends.hashlife.leaves import CircuitLeaves, Leaves
from lifeplane.backends.hashlife.roots import Root
from lifeplane.backends.hashlife.scheduler import FINISHED, NEEDS_ROOM
from lifeplane.backends.hashlife.step_stack import Evaluator, StepStack
from lifeplane.backends.hashlife.store import NodeStore, finish
from lifeplane.backends.hashlife.table_leaves import TableLeaves
from lifeplane.backends.job import Job
from lifeplane.backends.protocol import Backend, Counts, reason_against_skipping_space
from lifeplane.errors import ResourceError
from lifeplane.rules import Circuits, Rule, StateTable
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import uninterrupted
from lifeplane.runtime.slices import SliceSizer
from lifeplane.storage import SIDE, Quadtree, bits

# On a metered clock: to take a node through a stage, and to fill and later free a node's room.
# Chaos makes ten times as many new nodes for its effort as a machine does.
_EFFORT_SECONDS, _NEW_NODE_SECONDS = 8e-8, 4.5e-8
# A step is thrashing once this many collections have brought it less than this share further.
_COLLECTIONS_A_CHECK, _MIN_GAIN = 400, 1e-4

SHARES = {
    evaluator.JOIN_FOUR: (0, 0.0, 1.0),
    evaluator.JOIN_ONE: (1, 0.0, 1.0),
    evaluator.FINISH: (1, 0.0, 1.0),
}


def _leaves_for(rule: Rule) -> Leaves:
    if isinstance(rule.transition, Circuits):
        return CircuitLeaves(rule.planes, rule.transition)
    assert isinstance(rule.transition, StateTable)
    return TableLeaves(rule.planes, rule.transition)


class HashLifeEngine(Backend):
    name = "hashlife"
    takes_cells = True
    transitions = (Circuits, StateTable)
    max_period = 2
    memoises = skips_cycles = True

    def __init__(self, rule: Rule, context: Context) -> None:
        super().__init__(rule, context)
        self._store = NodeStore(_leaves_for(rule), context)
        self._evaluator = self._algorithm()
        self._stack = StepStack(self._store, self._evaluator, context.threads)
        self._sizer = SliceSizer(2**14, context.clock)
        self._pending_gc: Iterator[None] | None = None  # Or growth: either may be part done.
        self._asked = 0  # Generations, by the last `run`.
        self._phases = rule.period

    def _algorithm(self) -> Evaluator:
        return Evaluator(
            evaluator.run_stage, (), 1, evaluator.START, evaluator.MAX_NEW_NODES, SHARES
        )

    @classmethod
    def refusal(cls, job: Job) -> str | None:
        if why := reason_against_skipping_space(job.rule):
            return why
        if not job.rule.topology.is_plane:
            return "it runs on the infinite plane only; use auto, dense or tiles for a board"
        return None

    def load(self, job: Job) -> None:
        """Results that are already known stay, so a pattern seen before is quick."""
        self._finish_gc()
        self._stack.end()
        tree = Quadtree.of(job.cells)
        if tree.depth < roots.MIN_DEPTH:
            tree = tree.window(tree.x, tree.y, roots.MIN_DEPTH)
        self._phase, layers = job.generation % self._phases, self._evaluator.layers
        try:
            self._root = roots.from_quadtree(self._store, tree, self._phase, layers)
        except ResourceError:
            self._store.clear()
            self._root = roots.from_quadtree(self._store, tree, self._phase, layers)
        half = tree.square.width // 2
        self._centre = tree.x + half, tree.y + half

    def cells(self) -> Quadtree:
        self._finish_gc()
        half, (x, y), level = self._half_side(self._root), self._centre, self._root.level
        numbers = self._root.numbers.tolist()
        layers = (roots.to_quadtree(self._store, n, level, x - half, y - half) for n in numbers)
        return reduce(lambda a, b: a.combined(b, bits.OPERATIONS["|"]), layers)

    def _half_side(self, root: Root) -> int:
        return SIDE << (root.level - self._store.leaves.depth - 1)

    def _finish_gc(self) -> None:
        while self._pending_gc is not None:
            # If it finds too little room the cells are still safe, and a step would say so.
            with uninterrupted(), contextlib.suppress(ResourceError):
                self._continue_gc(self._pending_gc)

    def _continue_gc(self, work: Iterator[None]) -> None:
        self._pending_gc = None  # If it fails, it is over.
        if not next(work, True):
            self._pending_gc = work

    def run(self, generations: int, counts: Counts | None = None) -> int:
        """A step is all or nothing; asking for the same one again carries on with it."""
        self._asked = generations
        if self._pending_gc is not None:
            self._continue_gc(self._pending_gc)
            return 0
        if not (generations and self._root.numbers.any()):
            return generations
        if self._stack.generations != generations:
            self._begin(generations)
        old_nodes = int(self._store.arrays.top[0])
        status, effort = self._stack.run(self._sizer.start())
        new_nodes = int(self._store.arrays.top[0]) - old_nodes
        seconds = effort * _EFFORT_SECONDS + new_nodes * _NEW_NODE_SECONDS
        self.context.spend(effort * SIDE**2, seconds)
        self._sizer.finish(effort)
        if status == NEEDS_ROOM:
            self._pending_gc = self._store.grow() if self._store.can_grow else self._collect()
        if status != FINISHED:
            return 0
        self._root = self._stack.result
        self._stack.end()
        self._phase = (self._phase + generations) % self._phases
        return generations

    def _begin(self, generations: int) -> None:
        self._stack.end()
        try:
            self._fit_root(generations)
        except ResourceError:
            finish(self._store.collect([self._root.numbers], 0))
            self._fit_root(generations)
        self._collections, self._last_checked = 0, 0.0
        self._stack.begin(self._root, generations, self._phase, self._phases)

    def _fit_root(self, generations: int) -> None:
        """The cells must stay in its centre half even if they spread at the speed of light."""
        root = roots.trimmed(self._store, self._root)
        doublings = 2 + (generations // self._half_side(root)).bit_length()
        self._root = roots.padded(self._store, root, doublings)

    def _collect(self) -> Iterator[None]:
        gc_roots = [self._root.numbers, *self._stack.gc_roots()]
        yield from self._store.collect(gc_roots, self._stack.room_wanted)
        self._collections += 1
        if self._collections % _COLLECTIONS_A_CHECK == 0:
            if self.unfinished - self._last_checked < _MIN_GAIN:
                raise self.context.memory.exceeded("HashLife has no room to remember its results")
            self._last_checked = self.unfinished

    @property
    def unfinished(self) -> float:
        return self._stack.share_done if self._stack.generations == self._asked else 0.0
