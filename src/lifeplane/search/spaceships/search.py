"""The search as its user sees it: narrow strips before wide ones, results, and saving."""

from __future__ import annotations

import os
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path

import numpy as np

from lifeplane.core.files import as_path, check_writable
from lifeplane.errors import ResourceError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.rules import Rule
from lifeplane.runtime.interrupts import Progress, uninterrupted
from lifeplane.runtime.memory import MemoryLimit, megabytes
from lifeplane.runtime.threads import thread_count
from lifeplane.search.spaceships import state_file
from lifeplane.search.spaceships.problem import Problem, Rows
from lifeplane.search.spaceships.strip import Snapshot, Strip
from lifeplane.search.verdicts import Deadline, Results, confirm

# Only partials that grow without end need more, and more would take too long to save on Ctrl-C.
_DEFAULT_MEMORY = 500_000_000
# A narrower strip is searched only for the chance of a quick ship, so it is given up sooner.
_NARROWER_MEMORY = 200_000_000
_SAVE_SECONDS = 2.0
_SAVING_SHARE = 0.03  # Of the time, at most.


def ships(
    speed: str,
    width: int,
    symmetry: str = "asymmetric",
    rule: str | Rule = "B3/S23",
    *,
    threads: int | None = None,
    memory: int | str | None = None,
    timeout: float | None = None,
    state: str | os.PathLike[str] | None = None,
    progress: Progress | None = None,
) -> ShipSearch:
    """Different spaceships that fly up, with all their phases in `width` columns, as found.

    The denominator of `speed`, such as "c/10" or "2c/4", is their least period. `symmetry` is
    "asymmetric", "odd", "even" or "gutter". It need not give every ship, but it ends with none
    only if there is none, however long. The search is saved in the file `state`, and resumes
    from it. `timeout` counts from this call; it and `progress` are as for `predecessor`.
    """
    deadline, problem = Deadline(timeout, progress), Problem.checked(speed, width, symmetry, rule)
    limit = MemoryLimit(memory)
    size = limit.bytes if limit.asked else min(limit.bytes, _DEFAULT_MEMORY)
    if state is not None:
        check_writable(state)
    path = None if state is None else as_path(state)
    return ShipSearch(_Search(problem, thread_count(threads), size, deadline, path))


class ShipSearch(Results):
    """An iterator of spaceships, which also says how far it has got."""

    def __init__(self, search: _Search) -> None:
        super().__init__(search.results())
        self._search = search

    @property
    def width(self) -> int:
        """The width that is being searched. Narrower ones come first."""
        return self._search.status.width

    @property
    def depth(self) -> int:
        """The rows, of all phases together, in the shortest partial ship that is still open."""
        return self._search.status.depth

    @property
    def max_depth(self) -> int:
        """The most rows that a partial ship of this width has reached."""
        return self._search.status.max_depth

    @property
    def open_partials(self) -> int:
        """How many partial ships are waiting to be extended."""
        return self._search.status.open

    @property
    def longest_partial(self) -> Pattern | None:
        """The longest front end so far, which is not a whole ship."""
        partial = self._search.problem.pattern(self._search.longest)
        box = partial.bounding_box
        return box and partial.translate(-box.x, -box.y)


class _Search:
    def __init__(
        self, problem: Problem, threads: int, memory: int, deadline: Deadline, path: Path | None
    ) -> None:
        self.problem, self._deadline, self._path = problem, deadline, path
        self._threads, self._memory = threads, memory
        self._given: dict[Pattern, Rows] = {}
        saved = path and state_file.read(path, problem)
        self.longest = saved.longest if saved else Rows(1, [])
        self._unchecked = deque(saved.ships if saved else ())
        if saved:
            self._strip = self._new_strip(saved.columns, saved.snapshot)
            if saved.longest.columns == saved.columns:
                self._strip.longest = saved.longest.cells
        else:
            self._strip = self._new_strip(1)
        self.status = self._strip.status
        self._is_sound = True
        self._saved_at = time.monotonic() - _SAVE_SECONDS
        self._saving_seconds = 0.0

    def _new_strip(self, columns: int, resumed: Snapshot | None = None) -> Strip:
        is_narrower = columns < self.problem.columns
        memory = min(self._memory, _NARROWER_MEMORY) if is_narrower else self._memory
        return Strip(self.problem._replace(columns=columns), self._threads, memory, resumed)

    def results(self) -> Iterator[Pattern]:
        try:
            while self._unchecked or self._strip.open or self._strip.problem != self.problem:
                self._deadline.poll()
                if not self._unchecked:
                    self._advance()
                    self.status = self._strip.status
                elif ship := self._new_ship():
                    yield ship
        except GeneratorExit:
            raise
        except BaseException:
            self._save()
            raise
        else:
            self._save()
        finally:
            del self._strip  # A traceback may keep this search, but need not keep its memory.

    def _advance(self) -> None:
        columns = self._strip.problem.columns
        if self._strip.open and self._search_a_while():
            pause = 0 if self._unchecked else _SAVE_SECONDS
            if time.monotonic() - self._saved_at > max(pause, self._saving_seconds / _SAVING_SHARE):
                self._save()
        elif columns < self.problem.columns:
            self._strip = self._new_strip(columns + 1)
        else:
            raise ResourceError(
                f"out of memory: partial ships of up to {len(self._strip.longest):,} rows fill the "
                f"limit of {megabytes(self._memory)}, so the answer is unknown; "
                "allow more memory, or search a smaller width"
            )

    def _search_a_while(self) -> bool:
        """False if there is no room to."""
        strip = self._strip
        with uninterrupted():
            self._is_sound = False  # If this fails, partials may be lost, so nothing is saved.
            has_room = strip.make_room()
            found = strip.advance() if has_room else []
            self._unchecked += (Rows(strip.problem.columns, rows) for rows in found)
            self._is_sound = True
            if len(strip.longest) >= len(self.longest.cells):
                self.longest = Rows(strip.problem.columns, strip.longest)
        return has_room

    def _save(self) -> None:
        if self._path and self._is_sound:
            started = time.monotonic()
            found = [*self._given.values(), *self._unchecked]
            columns = self._strip.problem.columns
            saved = state_file.Saved(columns, self._strip.snapshot(), found, self.longest)
            state_file.write(self._path, self.problem, saved)
            self._saved_at = time.monotonic()
            self._saving_seconds = self._saved_at - started

    def _new_ship(self) -> Pattern | None:
        """The next that was found, with its name, unless it has been given in some form."""
        from lifeplane.analysis.identify import identify

        rows = self._unchecked[0]
        ship = _standard_form(self._phases(self.problem.pattern(rows)))
        is_new = ship not in self._given
        self._given.setdefault(ship, rows)
        self._unchecked.popleft()
        if not is_new:
            return None
        name = identify(ship, progress=lambda _: self._deadline.poll()).name
        return from_value(replace(value_of(ship), name=name))

    def _phases(self, ship: Pattern) -> list[Pattern]:
        """One period from the engines, checked against all that was asked for."""
        cells, period = self.problem.speed.cells, self.problem.speed.period
        phases = [ship]
        for _ in range(period):
            phases.append(phases[-1][1])
        confirm(phases[period] == ship.translate(0, -cells))
        for repeats in self.problem.speed.repeats:
            confirm(phases[period // repeats] != ship.translate(0, -cells // repeats))
        box = reduce(or_, phases).bounding_box
        confirm(box is not None and box.width <= self.problem.width)
        return phases[:period]


def _standard_form(phases: list[Pattern]) -> Pattern:
    """The phase with the fewest cells, at the origin, and the same for its mirror image."""
    fewest = min(phase.population for phase in phases)
    arrays = [phase.to_array() for phase in phases if phase.population == fewest]
    arrays += [np.fliplr(cells) for cells in arrays]
    first = min(arrays, key=lambda cells: (cells.shape, cells.tobytes()))
    return Pattern.from_array(first, phases[0].rule)
