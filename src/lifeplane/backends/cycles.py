"""Skipping ahead once the cells repeat, where HashLife can't."""

from collections import deque
from collections.abc import Callable
from typing import Generic, TypeVar

from lifeplane.backends.job import Job
from lifeplane.backends.protocol import Backend
from lifeplane.core.brent import Brent
from lifeplane.runtime.slices import Clock, fill_slice
from lifeplane.storage import Cells, same_cells
from lifeplane.storage.placement import translated

State = TypeVar("State")

# Even, for flashing backgrounds, and a multiple of the common periods.
STRIDE = 120
# A run shorter than this would spend more on looking than it could save.
WORTH_WATCHING = 20 * STRIDE
_LOOKING_SHARE = 0.05  # The stride grows until looking takes only this share of the time.
# A short stride finds a long period sooner. So while a look takes less than these seconds, the
# stride is kept until the looks have cost that share of the whole run.
_CHEAP_LOOK = 5e-4


def may_repeat(job: Job) -> bool:
    """Whether a job runs long enough between looks for its cycles to be worth skipping."""
    is_long = job.generations >= WORTH_WATCHING * job.looks
    return is_long and not (job.schedule or job.is_recording)


class CycleSkipper(Generic[State]):
    """Brent's method, on the states seen every so many generations."""

    def __init__(
        self,
        run: Callable[[int], int],
        state: Callable[[], State],
        equal: Callable[[State, State], bool],
        clock: Clock,
    ) -> None:
        self._clock = clock
        self._run, self._state, self._equal = run, state, equal
        self._brent: Brent[State] | None = None
        self._stride = self._interval = STRIDE  # A search that starts afresh keeps its interval.
        self._run_seconds = 0.0  # Since the last look.
        self._looking_seconds = 0.0
        # On a busy machine any one look may be held up, and each longer stride starts afresh.
        self._latest_looks = deque([0.0], maxlen=4)
        self._cycle = 0  # A multiple of the period, once one is known.

    def wants(self, generations: int) -> bool:
        """Whether a run is long enough to watch, or to skip in."""
        return generations >= (self._cycle or max(WORTH_WATCHING, self._stride))

    def run(self, generations: int) -> int:
        """Like an engine's `run`, but whole cycles take no time."""
        if not self.wants(generations):
            self.forget()
            return self._run(generations)
        if self._cycle:
            return self._skip(generations // self._cycle)
        return fill_slice(self._watch, generations, self._clock)

    def forget(self) -> None:
        """Drop the search, since generations are about to pass unseen."""
        self._brent = None

    def _repeats(self, now: State, before: State) -> bool:
        return self._equal(now, before)

    def _skip(self, cycles: int) -> int:
        return cycles * self._cycle

    def _watch(self, generations: int) -> int:
        if self._cycle or generations < self._stride:
            return 0
        brent = self._brent = self._brent or Brent(self._state(), self._interval)
        started = self._clock()
        done = self._run(self._stride - brent.age % self._stride)
        self._run_seconds += self._clock() - started
        brent.age += done
        if done and brent.age % self._stride == 0:
            self._look(brent, generations // self._stride)
        return done

    def _look(self, brent: Brent[State], strides_left: int) -> None:
        started = self._clock()
        now = self._state()
        repeats = self._repeats(now, brent.saved)
        seconds, share = self._clock() - started, _LOOKING_SHARE * self._run_seconds + 1e-9
        self._looking_seconds += seconds
        self._latest_looks.append(seconds)
        self._run_seconds = 0.0
        if repeats:
            self._cycle, self._brent = brent.age, None
        elif seconds > share and self._looking_seconds / share > strides_left:
            self._brent, self._stride = None, self._stride << int(seconds / share).bit_length()
        elif min(self._latest_looks) > max(_CHEAP_LOOK, share):
            self._brent, self._stride = None, 2 * self._stride
        elif brent.is_due:
            brent.save(now)
            self._interval = brent.interval


class ShipSkipper(CycleSkipper[Cells]):
    """Cells also repeat if they have only moved, along an axis on which the board is all alike.

    The engine knows nothing of such a skip, so its owner must then start again from `arrived`.
    """

    def __init__(self, backend: Backend, cells: Callable[[], Cells]) -> None:
        super().__init__(backend.run, cells, same_cells, backend.context.clock)
        self.arrived: Cells | None = None
        self._rule = backend.rule
        self._dx = self._dy = 0  # In a cycle.

    def _repeats(self, now: Cells, before: Cells) -> bool:
        board, new, old = self._rule.topology, now.bounding_box, before.bounding_box
        if new is None or old is None or new[2:] != old[2:] or now.population != before.population:
            self._dx = self._dy = 0
            return new is old is None
        is_torus = board.is_plain_torus
        self._dx = new.x - old.x if is_torus or not board.width else 0
        self._dy = new.y - old.y if is_torus or not board.height else 0
        if not self._rule.respects_shift(self._dx, self._dy):
            return False
        return super()._repeats(now, before.translate(self._dx, self._dy))

    def _skip(self, cycles: int) -> int:
        if self._dx or self._dy:
            dx, dy = cycles * self._dx, cycles * self._dy
            self.arrived = translated(self._state(), self._rule, dx, dy)
        return super()._skip(cycles)
