"""The engine that measures the others as it goes, and runs whichever is fastest.

Between dense and tiles, cost is the area computed times a measured rate, so the other engine's
can be foretold. HashLife's can't: it starts slowly and may then leap. So it is lent a share of the
time that stepping would still take, and stays for as long as it keeps within the loan.
"""

import math
import time

from lifeplane import jit
from lifeplane.engines import forecast
from lifeplane.engines.base import Engine, Job
from lifeplane.engines.choice import engine_class
from lifeplane.errors import InputError, ResourceError
from lifeplane.storage import Cells, Quadtree

_WORTH_A_CHANGE = 0.02  # Seconds still to go.
_TELLING_SECONDS = 0.005
_HOPELESS = 1e5  # Seconds; rather than step for longer than this, say that memory ran out.
_MARGIN = 1.25  # How much faster the other engine must promise to be.
_WORK_BETWEEN_LOOKS = 12  # As a multiple of what a look costs.

# HashLife's loan. It does best on machines, whose activity is steady; soups are busy or dying down.
_LOAN_IF_STEADY, _LOAN_OTHERWISE = 0.3, 0.02
_STEADY = 0.93  # The share of its activity that a pattern keeps while its age doubles.
_FIRST_LEAP, _LEAP_GROWTH = 256, 8
_SURELY_LEAP = 2**25  # Generations that no stepping engine does in under a second.
_LEAST_SECONDS = 3e-8  # For a generation of anything.
_LARGE_TREE = 2**13  # Blocks; past this, don't unfold a quadtree just to time it.
_MOST_GENERATIONS = 2**200  # As good as endless, and still fits a float.


def _clock() -> float:
    return time.perf_counter() - jit.compile_seconds()


class AutoEngine:
    """`review` may compile and convert, so it comes apart from `run`, before each slice."""

    def __init__(self, job: Job) -> None:
        self._job, self._rates = job, forecast.Rates()
        self._engine: Engine | None = None
        self.name = ""
        self._age = 0  # Generations run, which also hints at how many more will be asked for.
        self._stepping_cost = 0.0  # Seconds a generation, on dense or tiles.
        self._stepped_seconds = self._next_look = self._next_loan = 0.0
        self._failure: ResourceError | None = None
        self._exhausted: set[str] = set()  # Engines that ran out of memory.

    def load(self, cells: Cells, generation: int) -> None:
        self._cells: Cells | None = cells
        self._generation, self._stale = generation, True

    def cells(self) -> Cells:
        if self._cells is None:
            assert self._engine is not None
            self._cells = self._engine.cells()
        return self._cells

    @property
    def unfinished(self) -> float:
        if self._engine is None or self.name != "hashlife":
            return 0.0
        return self._engine.unfinished * (self._leap / max(self._asked, self._leap, 1))

    def run(self, generations: int) -> int:
        assert self._engine is not None
        leaping, started = self.name == "hashlife", _clock()
        self._asked, before = generations, self._engine.cell_generations
        if leaping:
            self._leap = min(self._leap_limit or generations, generations)
        try:
            done = self._engine.run(self._leap if leaping else generations)
        except ResourceError as error:
            self._failure = error
            return 0
        seconds = _clock() - started
        if done:
            self._generation, self._age, self._cells = (
                self._generation + done,
                self._age + done,
                None,
            )
        if leaping:
            self._account_for_leap(done, seconds)
        elif done:
            self._account_for_steps(done, seconds, self._engine.cell_generations - before)
        return done

    def review(self, generations: int) -> None:
        """Change engine if another would do these generations faster."""
        horizon = min(max(generations, self._age), _MOST_GENERATIONS)
        if self._stale:
            self._start(generations)
        elif self._failure is not None:
            self._recover(generations)
        elif self.name == "hashlife":
            # Until HashLife has proved itself, it is paid only for work that can be seen.
            share = self._engine.unfinished if self._engine and self._leap_limit else 1
            if self._credit + self._stepping_cost * min(self._leap, horizon) * share < 0:
                self._stop_leaping()
        elif self._activity and horizon * self._stepping_cost > _WORTH_A_CHANGE:
            if loan := self._loan_on_offer(generations, horizon):
                self._start_leaping(loan, _FIRST_LEAP)
            elif self._stepped_seconds >= self._next_look:
                self._compare_steppers(horizon)

    def _use(self, name: str) -> None:
        cells, engine = self.cells(), self._engine
        if engine is None or name != self.name:
            self._engine, self._stale = None, True  # Free its memory first.
            with jit.as_compiling():
                engine = engine_class(name)(self._job)
        engine.load(cells, self._generation)
        self._engine, self.name, self._stale = engine, name, False
        self._switching = forecast.switching_seconds(cells)
        self._next_look = self._stepped_seconds + _WORK_BETWEEN_LOOKS * self._switching
        self._activity: list[tuple[int, float]] = []  # By age, each at least twice the last.
        self._steady = False

    def _start(self, generations: int) -> None:
        cells = self.cells()
        stepper = forecast.first_stepper(self._job, cells)
        large_tree = isinstance(cells, Quadtree) and cells.block_count > _LARGE_TREE
        leap = (
            stepper is None or large_tree or generations >= _SURELY_LEAP or self.name == "hashlife"
        )
        if leap and forecast.can_run("hashlife", self._job, cells):
            guess = max(self._rates.tiles_seconds(cells.block_count), _LEAST_SECONDS)
            self._stepping_cost = self._stepping_cost or guess
            self._start_leaping(_WORK_BETWEEN_LOOKS * forecast.switching_seconds(cells), limit=0)
        elif stepper is not None:
            self._use(stepper)
        else:
            rule, _, memory = self._job
            why = engine_class("dense").objection(rule, cells, memory)
            raise InputError(f"no engine can run this: {why}")

    def _recover(self, generations: int) -> None:
        """After an engine ran out of memory, try one of another kind, once."""
        failure, self._failure, cells = self._failure, None, self.cells()
        assert failure is not None
        self._exhausted.add(self.name)
        too_slow = min(generations, _MOST_GENERATIONS) * self._stepping_cost > _HOPELESS
        for name in ("hashlife",) if too_slow else ("tiles", "hashlife", "dense"):
            if self._is_open(name, cells):
                if name == "hashlife":
                    self._start_leaping(math.inf, limit=0)
                else:
                    self._use(name)
                return
        self._exhausted.clear()
        raise failure

    def _is_open(self, name: str, cells: Cells) -> bool:
        return name not in self._exhausted and forecast.can_run(name, self._job, cells)

    # Dense or tiles

    def _account_for_steps(self, done: int, seconds: float, cell_generations: int) -> None:
        self._stepped_seconds += seconds
        # Short slices are mostly overhead and noise, so they count for less.
        weight = min(seconds / _TELLING_SECONDS, 1) if self._activity else 1
        self._stepping_cost += weight * (
            seconds / min(done, _MOST_GENERATIONS) - self._stepping_cost
        )
        self._rates.record(self.name, cell_generations, seconds)
        self._area = cell_generations / done
        if not self._activity or self._age >= 2 * self._activity[-1][0]:
            self._activity.append((self._age, self._area))
            # The first measure includes the rounds in which every tile is woken.
            recent = [area for _, area in self._activity[1:][-2:]]
            self._steady = (
                self.name == "tiles" and len(recent) == 2 and recent[1] >= _STEADY * recent[0]
            )

    def _compare_steppers(self, horizon: int) -> None:
        started, cells = _clock(), self.cells()
        other = "dense" if self.name == "tiles" else "tiles"
        if self._is_open(other, cells):
            if other == "dense":
                expected = self._rates.of("dense") * forecast.dense_area(self._job, cells)
            else:
                expected = self._rates.tiles_seconds(
                    forecast.active_blocks(self._job, cells, self._generation)
                )
            # Overheads that both would pay are no reason to change.
            present = min(self._rates.of(self.name) * self._area, self._stepping_cost)
            if (present - expected * _MARGIN) * horizon > 2 * self._switching:
                self._use(other)
                return
        self._next_look = self._stepped_seconds + _WORK_BETWEEN_LOOKS * (_clock() - started)

    # HashLife

    def _loan_on_offer(self, generations: int, horizon: int) -> float:
        rule = self._job.rule
        if (
            generations < _FIRST_LEAP
            or self._stepped_seconds < self._next_loan
            or not rule.topology.is_plane
            or rule.reach > 1
            or "hashlife" in self._exhausted
        ):
            return 0.0
        loan = (
            horizon * self._stepping_cost * (_LOAN_IF_STEADY if self._steady else _LOAN_OTHERWISE)
        )
        # With less it could hardly get started, and a mere chance must be a long one.
        return loan if loan > self._switching * (10 if self._steady else 50) else 0.0

    def _start_leaping(self, loan: float, limit: int) -> None:
        """`limit` is the length of the first leap, or 0 for no limit."""
        self._use("hashlife")
        self._loan = self._credit = loan
        self._leap_limit, self._leap, self._leap_seconds = limit, 0, 0.0

    def _account_for_leap(self, done: int, seconds: float) -> None:
        self._credit -= seconds
        self._leap_seconds += seconds
        if done:
            earned = self._stepping_cost * min(done, _MOST_GENERATIONS)
            # Past triumphs don't pay for ever: steps may get short, or the pattern chaotic.
            self._credit = min(self._credit + earned, self._loan)
            proven = earned > 2 * self._leap_seconds
            self._leap_limit = 0 if proven else min(self._leap_limit, done) * _LEAP_GROWTH
            self._leap, self._leap_seconds = 0, 0.0

    def _stop_leaping(self) -> None:
        cells = self.cells()
        stepper = forecast.first_stepper(self._job, cells)
        if stepper is None or stepper in self._exhausted:
            self._credit = self._loan = math.inf
            return
        self._next_loan = self._stepped_seconds + 4 * (self._loan - self._credit)
        self._use(stepper)
