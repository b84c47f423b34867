"""Playing a pattern for a viewer, whatever the viewer is drawn with.

Controls only say where the pattern should be; one background thread takes it there. So no
control blocks, and a newer request interrupts an older one. The thread never waits for the viewer,
which draws the latest `Status` and skips the rest.
"""

from __future__ import annotations

import logging
import threading
import time
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from operator import attrgetter
from typing import NamedTuple, Self

from lifeplane.core.counts import short_number
from lifeplane.errors import InputError, LifeError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.rewind_log import Edit, RewindLog
from lifeplane.runtime.interrupts import Progress, share
from lifeplane.simulation import Simulation, step_recording, with_past
from lifeplane.view.curve import MAX_GENERATIONS, Curve

# Frames a second at the levels up to 0. Level n above that is 2**n generations a frame.
_RATES = (1, 2, 5, 10, 20, 30, 60)

SLOWEST = 1 - len(_RATES)
FASTEST = 64

# A step that ends sooner than this shows no progress, which would only flicker.
_PROGRESS_DELAY = 0.25

# Recording visits every generation, where HashLife could leap. So a step is recorded only while
# that is little work, counted in cells summed over the generations.
_RECORDED_IN_A_JUMP = 1 << 27
_RECORDED_IN_A_FRAME = 1 << 24
_CELLS_IN_A_STOP = 1000  # What a generation costs, however few its cells.
_RECORDED_AT_ONCE = 1024  # Generations; a growing pattern is weighed again after them.


class Speed(NamedTuple):
    """Slow rates of single generations up to level 0, and then powers of two a frame."""

    level: int = -2

    @property
    def generations(self) -> int:
        """How far one frame goes."""
        return 1 << max(self.level, 0)

    @property
    def frames_a_second(self) -> int:
        return _RATES[min(self.level, 0) - SLOWEST]

    @property
    def label(self) -> str:
        if self.level <= 0:
            return f"{self.frames_a_second} gen/s"
        count = self.generations if self.level < 10 else f"2^{self.level}"
        return f"{count} gen/frame"


def nearest_speed(level: int) -> Speed:
    return Speed(max(SLOWEST, min(level, FASTEST)))


@dataclass(frozen=True)
class Status:
    """The player at one moment."""

    start: Pattern  # What a reset returns to.
    log: RewindLog  # Each of its edits holds all the cells.
    pattern: Pattern
    speed: Speed
    curve: Curve = field(default_factory=Curve)
    playing: bool = False
    target: int | None = None
    progress: float | None = None
    engine: str | None = None
    error: str | None = None

    @property
    def busy(self) -> bool:
        return self.target is not None

    @property
    def has_run(self) -> bool:
        return self.pattern.generation != self.start.generation

    def edit_at(self, generation: int) -> Edit | None:
        """The last edit up to a generation."""
        count = bisect_right(self.log.edits, generation, key=attrgetter("generation"))
        return self.log.edits[count - 1] if count else None

    def pattern_of(self, edit: Edit) -> Pattern:
        return from_value(value_of(self.pattern).with_cells(edit.written, edit.generation))

    def edited(self, pattern: Pattern) -> Status:
        start = pattern if pattern.generation == self.start.generation else self.start
        log = self.log.with_cells(pattern.generation, value_of(pattern).cells)
        return replace(self, start=start, log=log, pattern=pattern, target=None)

    def shows_same(self, other: Status) -> bool:
        """Whether both are at one generation after the same edits, and so have the same cells."""
        same_edits = self.log.edits[-1] is other.log.edits[-1]
        return same_edits and self.pattern.generation == other.pattern.generation

    @classmethod
    def starting(cls, pattern: Pattern, speed: Speed) -> Status:
        log = RewindLog().with_cells(pattern.generation, value_of(pattern).cells)
        return cls(pattern, log, pattern, speed)


def is_dead(pattern: Pattern) -> bool:
    """Whether there are no cells, and none can appear."""
    return not (pattern or pattern.rule.fills_empty_space)


def cause_of(error: Exception) -> str:
    """What to tell the user of a failure. An unexpected one is logged, and the viewer goes on."""
    if isinstance(error, LifeError):
        return str(error)
    if isinstance(error, MemoryError):
        return "there is not enough memory for that"
    logging.getLogger("lifeplane").error("unexpected failure", exc_info=error)
    return f"unexpected failure: {error!r}"


class _Interrupted(Exception):
    """Raised through the engine to end a step that is no longer wanted."""


class Player:
    """Plays, steps and rewinds a pattern. `on_change` is called from any thread.

    One that `records` keeps the populations on the way in its status's curve.
    """

    def __init__(
        self,
        pattern: Pattern,
        on_change: Callable[[], None] | None = None,
        *,
        engine: str = "auto",
        threads: int | None = None,
        memory: int | str | None = None,
        records: bool = False,
    ) -> None:
        self.status = Status.starting(pattern, Speed())
        self._on_change = on_change or (lambda: None)
        self._simulate = partial(Simulation, engine=engine, threads=threads, memory=memory)
        self._records = records
        # The last pattern that the simulation gave. It and its curve may since have gone further.
        self._cached: tuple[Pattern, Simulation] | None = None
        self._curve = Curve()
        self._changed = threading.Condition()
        self._interruptions = 0
        self._last_frame = 0.0
        self._thread: threading.Thread | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def play(self) -> None:
        with self._control():
            self.status = replace(self.status, playing=True, target=None)

    def pause(self) -> None:
        """Stop playing, and give up any step under way. The pattern stays as last shown."""
        with self._control():
            self.status = replace(self.status, playing=False, target=None)

    def toggle(self) -> None:
        if self.status.playing or self.status.busy:
            self.pause()
        else:
            self.play()

    def step(self, n: int = 1) -> None:
        """Pause, and go on by `n` generations. Quick presses add up."""
        with self._control():
            status = self.status
            heading = status.pattern.generation if status.target is None else status.target
            self.status = replace(
                status, playing=False, target=max(heading + n, status.log.earliest)
            )

    def back(self, n: int = 1) -> None:
        self.step(-n)

    def go_to(self, generation: int) -> None:
        start, earliest = self.status.start.generation, self.status.log.earliest
        if generation < start:
            raise InputError(f"this pattern starts at generation {short_number(start)}")
        if generation < earliest:
            raise InputError(
                f"there is room only for the edits since generation {short_number(earliest)}; "
                "reset to go back further"
            )
        with self._control():
            self.status = replace(self.status, playing=False, target=generation)

    def reset(self) -> None:
        status = self.status
        start, log = status.start, status.log.until(status.start.generation)
        self.restore(Status(start, log, start, status.speed) if log.edits else self._afresh(start))

    def set_speed(self, level: int) -> None:
        # Slowing down is how one escapes from a frame that takes too long.
        with self._control(interrupt=self.status.playing):
            self.status = replace(self.status, speed=nearest_speed(level))

    def faster(self) -> None:
        self.set_speed(self.status.speed.level + 1)

    def slower(self) -> None:
        self.set_speed(self.status.speed.level - 1)

    def load(self, pattern: Pattern) -> Status:
        """Start afresh from `pattern`, paused."""
        self.restore(status := self._afresh(pattern))
        return status

    def _afresh(self, pattern: Pattern) -> Status:
        return Status.starting(pattern, self.status.speed)

    def restore(self, earlier: Status) -> None:
        """Return to the pattern and the past of an earlier status, paused."""
        with self._control():
            start, speed = earlier.start, self.status.speed
            self.status = Status(start, earlier.log, earlier.pattern, speed, earlier.curve)

    def edit(self, pattern: Pattern) -> Status:
        """Carry on from a changed pattern. The generations before it can still be visited."""
        with self._control():
            status = self.status = self.status.edited(pattern)
        return status

    def wait(self, timeout: float | None = None) -> bool:
        """Wait for a step to end, and say whether it has."""
        with self._changed:
            return self._changed.wait_for(lambda: not self.status.busy, timeout)

    def close(self) -> None:
        thread = self._thread
        self.pause()
        if thread is not None:
            # A step stops within this time. Compiling can't be stopped, and would delay Ctrl-C.
            thread.join(timeout=0.2)

    @contextmanager
    def _control(self, interrupt: bool = True) -> Iterator[None]:
        with self._changed:
            yield
            if interrupt:
                self._interruptions += 1
                self.status = replace(self.status, progress=None, error=None)
            if self._thread is None and (self.status.playing or self.status.busy):
                self._thread = threading.Thread(target=self._work, name="player", daemon=True)
                self._thread.start()
            self._changed.notify_all()
        self._on_change()

    def _work(self) -> None:
        while job := self._next_job():
            self._run(*job)

    def _next_job(self) -> tuple[Status, int, int] | None:
        """Wait until a step is due. The thread ends when none will be."""
        with self._changed:
            while True:
                status = self.status
                if status.target is not None:
                    return status, status.target, self._interruptions
                if not status.playing:
                    self._thread = None
                    return None
                interval = 1 / status.speed.frames_a_second
                now, due = time.monotonic(), self._last_frame + interval
                if now >= due:
                    # Keep to the schedule after a small delay, and restart it after a long one.
                    self._last_frame = due if now < due + interval else now
                    target = status.pattern.generation + status.speed.generations
                    return status, target, self._interruptions
                self._changed.wait(due - now)

    def _run(self, status: Status, target: int, ticket: int) -> None:
        began = time.monotonic()

        def report(fraction: float) -> None:
            if ticket != self._interruptions:
                raise _Interrupted
            if time.monotonic() - began > _PROGRESS_DELAY:
                self._publish(ticket, lambda now: replace(now, progress=fraction))

        try:
            pattern, engine = self._seek(status, target, report)
            log = status.log.until(target)
        except _Interrupted:
            return
        except Exception as error:
            self._cached = None
            cause = cause_of(error)
            self._publish(
                ticket,
                lambda now: replace(now, playing=False, target=None, progress=None, error=cause),
            )
            return
        arrived = partial(
            replace,
            log=log,
            pattern=pattern,
            curve=self._curve,
            engine=engine,
            target=None,
            progress=None,
        )
        self._publish(
            ticket, lambda now: arrived(now, playing=now.playing and not is_dead(pattern))
        )

    def _seek(self, status: Status, target: int, report: Progress) -> tuple[Pattern, str]:
        """The pattern at the target generation, and the engine that ran last."""
        if self._cached is None or self._cached[0] is not status.pattern:
            self._cached = status.pattern, with_past(self._simulate(status.pattern), status.log)
            self._curve = status.curve
        simulation = self._cached[1]
        if target < simulation.generation:
            simulation.rewind(simulation.generation - target, progress=report)
        else:
            if self._records:
                budget = _RECORDED_IN_A_FRAME if status.playing else _RECORDED_IN_A_JUMP
                self._record(simulation, target, budget, report)
            simulation.step(target - simulation.generation, progress=report)
        self._cached = simulation.pattern, simulation
        return self._cached[0], simulation.engine

    def _record(self, simulation: Simulation, target: int, budget: int, report: Progress) -> None:
        """Step toward the target, for as long as the rest of the way seems within the budget."""
        first, populations = simulation.generation, [simulation.population]
        try:
            while 0 < (left := target - simulation.generation) <= MAX_GENERATIONS:
                cost = populations[-1] + _CELLS_IN_A_STOP
                if left * cost > budget and left > 1:
                    break
                stride = min(left, _RECORDED_AT_ONCE)
                part = share(report, simulation.generation - first, stride, target - first)
                step_recording(simulation, stride, 1, populations, part)
                budget -= stride * cost
        finally:
            self._curve = self._curve.extended(first, populations)

    def _publish(self, ticket: int, change: Callable[[Status], Status]) -> None:
        with self._changed:
            if ticket != self._interruptions:
                return
            self.status = change(self.status)
            self._changed.notify_all()
        self._on_change()
