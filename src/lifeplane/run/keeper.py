"""A job's cells: where they were last seen, and the back end that has taken them further."""

from contextlib import nullcontext
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.backends.cycles import CycleSkipper, ShipSkipper, may_repeat
from lifeplane.backends.job import Boards, Job
from lifeplane.backends.protocol import Backend, Counts
from lifeplane.errors import LifeError, ResourceError
from lifeplane.rules import WeightedSum
from lifeplane.run import registry
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import uninterrupted
from lifeplane.runtime.slices import as_compiling
from lifeplane.storage import Blocks, Cells

_SHORT_TRIAL_SECONDS = 0.5  # A memoising back end can't have filled much memory in these.
_READING_SECONDS, _BLOCK_SECONDS = 5e-5, 2e-7  # To read cells, on a metered clock.


class Present(NamedTuple):
    cells: Cells
    generation: int


class Keeper:
    """However a call ends, the cells stand at a true generation: at worst, the one last seen."""

    def __init__(self, seen: Present, context: Context) -> None:
        self.seen, self._context = seen, context
        self.loaded: Backend | None = None  # With none, the present is what was last seen.
        self._parked: Backend | None = None  # It holds no cells, but remembers its results.
        self._memoising_seconds = 0.0
        self._skipper: CycleSkipper[Any] | None = None
        self._is_running = False

    @property
    def generation(self) -> int:
        return self._generation if self.loaded else self.seen.generation

    def replace(self, present: Present) -> None:
        """Take other cells, keeping what a back end has learned."""
        if self.loaded and self.loaded.memoises:
            self._parked = self.loaded
        self.loaded = self._skipper = None
        self.seen = present

    def free_memory(self) -> None:
        self.replace(self.present())
        self._parked = None

    def load(self, kind: type[Backend], job: Job) -> None:
        """`job` starts from the present."""
        self.replace(self.seen)  # The old back end's memory goes first.
        backend, self._parked = self._parked, None  # One that ends up half loaded must not be kept.
        if type(backend) is not kind:
            if job.memory.asked is None and self._memoising_seconds < _SHORT_TRIAL_SECONDS:
                self._parked = backend
            else:
                self._memoising_seconds = 0.0
            backend = None
        with as_compiling():
            backend = backend or kind(job.rule, self._context)
        backend.load(job)
        registry.note_compiled(kind)
        self._shape = job.boards.shape if job.is_batch else None
        self._outlives_a_stop = not job.is_batch or job.boards.is_in_place
        self._skipper = _skipper_for(backend, job)
        self._generation = job.generation
        self.loaded = backend

    def run(self, stride: int, most: int, counts: Counts | None) -> int:
        """One slice of `stride` generations, or of up to `most` if it can skip cycles."""
        backend, skipper, started = self.loaded, self._skipper, self._context.clock()
        assert backend
        with uninterrupted() if self._outlives_a_stop else nullcontext():
            self._is_running = True
            try:
                if skipper and counts is None:
                    done = skipper.run(most if skipper.wants(most) else stride)
                else:
                    if skipper:
                        skipper.forget()
                    done = backend.run(stride, counts)
                self._generation += done
            except ResourceError:
                raise
            except BaseException:
                self.loaded = None  # It may be inconsistent.
                raise
            finally:
                self._is_running = False
            if isinstance(skipper, ShipSkipper) and skipper.arrived is not None:
                self.replace(Present(skipper.arrived, self._generation))
        self._memoising_seconds += (self._context.clock() - started) * backend.memoises
        return done

    def present(self) -> Present:
        """For a job of cells. A signal's handler that asks during a slice gets the last seen."""
        if self.loaded and self.seen.generation != self._generation and not self._is_running:
            try:
                self.seen = Present(self._cells_of(self.loaded), self._generation)
            except (KeyboardInterrupt, LifeError):
                raise
            except Exception:
                self.loaded = None  # It may be inconsistent.
                raise
        return self.seen

    def _cells_of(self, backend: Backend) -> Cells:
        if self._shape:
            return Boards(self.states(), 1).to_cells(backend.rule, self._generation)
        return _read_cells(backend)

    def states(self) -> NDArray[np.uint8]:
        """The boards of a back end that holds a batch."""
        assert self.loaded
        assert self._shape
        return _read_states(self.loaded, self._shape)


def _read_cells(backend: Backend) -> Cells:
    cells = backend.cells()
    blocks = cells.block_count if isinstance(cells, Blocks) else 0
    backend.context.spend(0, _READING_SECONDS + _BLOCK_SECONDS * blocks)
    return cells


def _read_states(backend: Backend, shape: tuple[int, ...]) -> NDArray[np.uint8]:
    states = np.empty(shape, np.uint8)
    backend.write(states)
    return states


def _skipper_for(backend: Backend, job: Job) -> CycleSkipper[Any] | None:
    if backend.skips_cycles or job.schedule:
        return None
    if job.is_batch:
        if job.boards.is_in_place or not may_repeat(job):  # In place, no copy may be made.
            return None
        states = partial(_read_states, backend, job.boards.shape)
        return CycleSkipper(backend.run, states, np.array_equal, backend.context.clock)
    # Memoising does better wherever it can run.
    can_memoise = job.rule.topology.is_plane and not isinstance(job.rule.transition, WeightedSum)
    return None if can_memoise else ShipSkipper(backend, partial(_read_cells, backend))
