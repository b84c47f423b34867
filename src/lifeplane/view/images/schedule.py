"""The generations at which a run is looked at."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from lifeplane.errors import LimitError
from lifeplane.interrupts import Progress
from lifeplane.pattern import Pattern
from lifeplane.simulation import Simulation


class Schedule(NamedTuple):
    """Generation 0, every so many after it, and the last one even if it comes early."""

    generations: int
    every: int

    @property
    def stops(self) -> int:
        return -(-self.generations // self.every) + 1

    def limit(self, most: int, what: str) -> None:
        if self.stops > most:
            enough = -(-self.generations // (most - 1))
            raise LimitError(
                f"this run is past the limit of {most:,} {what}; "
                f"take one every {enough} generations or more"
            )

    def visit(self, simulation: Simulation, progress: Progress) -> Iterator[int]:
        """Step to each stop in turn, and give the generations gone by."""
        steps = max(self.stops - 1, 1)
        done = 0
        yield done
        for number in range(self.stops - 1):
            stride = min(self.every, self.generations - done)
            simulation.step(stride, progress=share(progress, number, steps))
            done += stride
            progress((number + 1) / steps)
            yield done


def share(progress: Progress, number: int, parts: int) -> Progress:
    """Report for one of a job's equal parts."""
    return lambda fraction: progress((number + fraction) / parts)


class Run(NamedTuple):
    """A pattern's run, which can be replayed so that it need not be remembered."""

    pattern: Pattern
    schedule: Schedule
    simulate: Callable[[Pattern], Simulation]
    progress: Progress

    def frames(self, progress: Progress) -> Iterator[tuple[int, Pattern]]:
        simulation = self.simulate(self.pattern)
        for elapsed in self.schedule.visit(simulation, progress):
            yield elapsed, simulation.pattern

    def populations(self) -> Iterator[tuple[int, int]]:
        simulation = self.simulate(self.pattern)
        for elapsed in self.schedule.visit(simulation, self.progress):
            yield elapsed, simulation.population
