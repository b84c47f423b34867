"""The engine that measures the others as it goes, and runs whichever is fastest.

Between dense and tiles, cost is the area computed times a measured rate, so the other engine's
can be foretold. HashLife's can't: it starts slowly and may then leap. So it is lent a share of the
time that stepping would still take, and stays for as long as it keeps within the loan.
"""

import math

from lifeplane import jit
from lifeplane.engines import forecast
from lifeplane.engines.base import Engine, Job
from lifeplane.engines.choice import engine_class
from lifeplane.engines.forecast import VAST
from lifeplane.errors import InputError, ResourceError
from lifeplane.jit import working_clock
from lifeplane.storage import Cells, combine

_WORTH_A_CHANGE = 0.02  # Seconds still to go.
_SLICES_TO_JUDGE = 3
_HOPELESS = 1e5  # Seconds; rather than step for longer than this, say that memory ran out.
_PROBE = 8  # Generations; what is the same after these would sleep on tiles.
_WORK_BETWEEN_LOOKS = 16  # As a multiple of what a look costs.

# HashLife's loan. It does best on machines, whose activity is steady; soups are busy or dying down.
_LOAN_IF_STEADY, _LOAN_OTHERWISE = 0.3, 0.02
# Stepping before the next loan, as a multiple of the last one's loss. With a table, HashLife
# takes longer to warm up.
_WAIT, _WAIT_WITH_A_TABLE = 4, 16
_SHORT_TRIALS = 0.5  # Seconds in all; HashLife can't have filled much memory in these.
_AMPLE_LOAN = 2.0  # Seconds; enough not to need the earnings of a shorter leap first.
_STEADY = 0.93  # The share of its activity that a pattern keeps while its age doubles.
_LEAST_LEAP_SECONDS = 0.002  # What even the shortest leap may cost.
_FIRST_LEAP, _LEAP_GROWTH = 256, 8
_LEAST_SECONDS = 3e-8  # For a generation of anything.
_FADING = 0.99  # Of the stepping cost with each leap, so that it is measured again some day.


class AutoEngine:
    """`review` may compile and convert, so it comes apart from `run`, before each slice."""

    def __init__(self, job: Job) -> None:
        self._job, self._rates = job, forecast.Rates(job)
        self._engine: Engine | None = None
        self._parked: Engine | None = None  # HashLife between trials, with what it has learned.
        self.name = ""
        self._age = 0  # Generations run, which also hints at how many more will be asked for.
        self._stepping_cost = 0.0  # Seconds a generation, on dense or tiles.
        self._stepped_seconds = self._leaped_seconds = self._next_look = self._next_loan = 0.0
        self._failure: ResourceError | None = None
        self._exhausted: set[str] = set()  # Engines that ran out of memory.

    def load(self, cells: Cells, generation: int) -> None:
        self._cells: Cells | None = cells
        self._generation, self._stale, self._failure = generation, True, None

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
        leaping, started = self.name == "hashlife", working_clock()
        self._asked, before = generations, self._engine.cell_generations
        if leaping:
            if 0 < 2 * self._leap_limit < generations:
                generations = self._leap_limit
            self._leap = generations
        elif self._probe and self._generation < self._probe[1]:
            generations = min(generations, self._probe[1] - self._generation)
        try:
            done = self._engine.run(generations)
        except ResourceError as error:
            self._failure = error
            return 0
        seconds = working_clock() - started
        if done:
            self._generation += done
            self._age += done
            self._cells = None
        if leaping:
            self._account_for_leap(done, seconds)
        elif done:
            self._account_for_steps(done, seconds, self._engine.cell_generations - before)
        return done

    def review(self, generations: int) -> None:
        """Change engine if another would do these generations faster."""
        if self._failure is None:
            self._reconsider(generations)
        while self._failure is not None:
            self._recover(generations)

    def _reconsider(self, generations: int) -> None:
        horizon = min(max(generations, self._age), VAST)
        if self._stale:
            self._start(generations)
        elif self.name == "hashlife":
            # Until HashLife has proved itself, it is paid only for work that can be seen.
            share = self._engine.unfinished if self._engine and self._leap_limit else 1
            if self._credit + self._stepping_cost * min(self._leap, horizon) * share < 0:
                self._stop_leaping()
        elif self._slices >= _SLICES_TO_JUDGE and horizon * self._stepping_cost > _WORTH_A_CHANGE:
            if loan := self._loan_on_offer(generations, horizon):
                # Each leap repeats the work on the largest squares, so there are few of them.
                first = 1 << (generations // (2 * _LEAP_GROWTH)).bit_length()
                ample = self._steady and loan > _AMPLE_LOAN
                self._start_leaping(loan, generations if ample else max(first, _FIRST_LEAP))
            elif self._stepped_seconds >= self._next_look and self._job.rule.reach == 1:
                self._compare_steppers(horizon)

    def _use(self, name: str) -> None:
        cells, engine = self.cells(), self._engine if name == self.name else None
        if name == "hashlife" and self._parked is not None:
            engine, self._parked = self._parked, None
        # The old engine's memory goes first, and one that is only half loaded is not kept.
        self._engine, self.name, self._stale = None, name, True
        try:
            with jit.as_compiling():
                engine = engine or engine_class(name)(self._job)
            engine.load(cells, self._generation)
        except ResourceError as error:
            self._failure = error
            return
        self._engine, self._stale, self._slices = engine, False, 0
        self._switching = forecast.switching_seconds(cells, name)
        self._next_look = self._stepped_seconds + _WORK_BETWEEN_LOOKS * self._switching
        self._activity: list[tuple[int, float]] = []  # By age, each at least twice the last.
        self._steady = False
        self._first_cells: Cells | None = cells if name == "tiles" else None
        self._probe: tuple[Cells, int] | None = None  # Cells, and when to compare with them.

    def _start(self, generations: int) -> None:
        cells = self.cells()
        stepper = forecast.first_stepper(self._job, cells)
        leap = forecast.suits_hashlife(cells, generations) or self.name == "hashlife"
        if (leap or stepper is None) and forecast.can_run("hashlife", self._job, cells):
            guess = max(self._rates.tiles_seconds(cells.block_count), _LEAST_SECONDS)
            self._stepping_cost = self._stepping_cost or guess
            self._start_leaping(
                _WORK_BETWEEN_LOOKS * forecast.switching_seconds(cells, "hashlife"), limit=0
            )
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
        self._parked = None
        too_slow = min(generations, VAST) * self._stepping_cost > _HOPELESS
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
        self._slices += 1
        cost, usual = seconds / min(done, VAST), self._stepping_cost
        # A slow slice may be only the system pausing us, so the cost rises by degrees.
        self._stepping_cost = cost if self._slices == 1 else min(cost, 2 * usual)
        self._rates.record(self.name, cell_generations, seconds)
        self._area = cell_generations / done
        if not self._activity or self._age >= 2 * self._activity[-1][0]:
            self._activity.append((self._age, self._area))
            # The first measure includes the rounds in which every tile is woken.
            recent = [area for _, area in self._activity[1:][-2:]]
            if len(recent) == 2 and self.name == "tiles":
                self._steady = recent[1] >= _STEADY * recent[0]
            elif len(recent) == 2:
                # Dense suits a table's machines too, and there they show by keeping their frame.
                self._steady = forecast.is_table(self._job) and recent[1] == recent[0]

    def _compare_steppers(self, horizon: int) -> None:
        other, tiles_cost = "dense", self._rates.of("tiles") * self._area
        if self._first_cells is not None:
            # A frame seldom shrinks, so the cells that were loaded may save the first look.
            first, self._first_cells = self._first_cells, None
            if tiles_cost < self._rates.dense_seconds(first, tiles_cost):
                self._next_look += 2 * _WORK_BETWEEN_LOOKS * self._switching
                return
        started, cells = working_clock(), self.cells()
        if self.name == "dense":
            # To see how much would sleep on tiles, look again a few generations later.
            if self._probe is None:
                self._probe = cells, self._generation + _PROBE
            if self._generation < self._probe[1]:
                return
            changed, self._probe = combine(self._probe[0], cells, "!="), None
            other, tiles_cost = "tiles", self._rates.tiles_seconds(changed.block_count)
        if self._is_open(other, cells):
            costs = {"dense": self._rates.dense_seconds(cells, tiles_cost), "tiles": tiles_cost}
            if (costs[self.name] - costs[other] * forecast.MARGIN) * horizon > 2 * self._switching:
                self._use(other)
                return
        look = max(working_clock() - started, self._switching)
        self._next_look = self._stepped_seconds + _WORK_BETWEEN_LOOKS * look

    # HashLife

    def _loan_on_offer(self, generations: int, horizon: int) -> float:
        rule = self._job.rule
        if (
            min(generations, VAST) * self._stepping_cost < _LEAST_LEAP_SECONDS
            or self._stepped_seconds < self._next_loan
            or not rule.topology.is_plane
            or rule.reach > 1
            or "hashlife" in self._exhausted
        ):
            return 0.0
        # With less than these it could hardly get started, and a mere chance must be a long one.
        left = horizon * self._stepping_cost
        if self._steady and left * _LOAN_IF_STEADY > 10 * self._switching:
            self._steady = not forecast.is_crowded(self.cells())
            if self._steady:
                return left * _LOAN_IF_STEADY
        return left * _LOAN_OTHERWISE if left * _LOAN_OTHERWISE > 50 * self._switching else 0.0

    def _start_leaping(self, loan: float, limit: int) -> None:
        """`limit` is the length of the first leap, or 0 for no limit."""
        self._blocks_when_timed = min(self.cells().block_count, VAST)
        self._use("hashlife")
        self._loan = self._credit = loan
        self._leap_limit, self._leap, self._leap_seconds = limit, 0, 0.0

    def _account_for_leap(self, done: int, seconds: float) -> None:
        self._credit -= seconds
        self._leaped_seconds += seconds
        self._leap_seconds += seconds
        if done:
            earned = self._stepping_cost * min(done, VAST)
            # Past triumphs don't pay for ever: steps may get short, or the pattern chaotic.
            self._credit = min(self._credit + earned, self._loan)
            self._stepping_cost *= _FADING
            proven = earned > 2 * self._leap_seconds
            self._leap_limit = 0 if proven else min(self._leap_limit, done) * _LEAP_GROWTH
            self._leap, self._leap_seconds = 0, 0.0

    def _stop_leaping(self) -> None:
        cells = self.cells()
        # The pattern may have grown since stepping was timed, and may be slow to unfold.
        blocks = min(cells.block_count, VAST)
        self._stepping_cost *= max(blocks / max(self._blocks_when_timed, 1), 1)
        unfolding = forecast.switching_seconds(cells, "tiles")
        if blocks > 2 * self._blocks_when_timed or self._loan - self._credit < unfolding:
            self._blocks_when_timed = blocks
            self._credit = self._loan = max(self._loan, unfolding)
            return
        stepper = forecast.first_stepper(self._job, cells)
        if stepper is None or stepper in self._exhausted:
            self._credit = self._loan = math.inf
            return
        wait = _WAIT_WITH_A_TABLE if forecast.is_table(self._job) else _WAIT
        self._next_loan = self._stepped_seconds + wait * (self._loan - self._credit)
        if self._job.memory.asked is None and self._leaped_seconds < _SHORT_TRIALS:
            self._parked = self._engine
        else:
            self._leaped_seconds = 0.0
        self._use(stepper)
