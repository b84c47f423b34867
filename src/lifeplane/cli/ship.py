"""`lifeplane search ship`: spaceships of any length, row by row."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from lifeplane.cli import options, searching
from lifeplane.core.files import as_path
from lifeplane.errors import InputError

if TYPE_CHECKING:
    from lifeplane.pattern import Pattern
    from lifeplane.runtime.interrupts import Progress
    from lifeplane.search.spaceships import ShipSearch


@click.command()
@click.argument("speed")
@options.count("--width", metavar="W", required=True, help="The columns that hold every phase.")
@click.option(
    "--symmetry", metavar="NAME", default="asymmetric", help="asymmetric, odd, even or gutter."
)
@options.count("--count", metavar="K", default=1, help="Stop after K.")
@click.option("--state", metavar="FILE", help="Save progress in FILE, and resume from it.")
@searching.rule
@options.threads
@click.option("--memory", metavar="M", help="The most memory for the search; by default, 500MB.")
@searching.shared_options
def ship(
    speed: str,
    width: int,
    symmetry: str,
    count: int,
    state: str | None,
    rule: str,
    threads: int | None,
    memory: str | None,
    timeout: float | None,
    **shared: Any,
) -> int:
    """Find spaceships of any length that fly up.

    SPEED is such as c/10 or 2c/4, whose denominator is the least period. If no ship is found, the
    longest partial one is printed.
    """
    from lifeplane.search import ships
    from lifeplane.search.spaceships.sequence import Speed

    output = shared["output"]
    if state and output and as_path(output).resolve() == as_path(state).resolve():
        raise InputError(f"-o would overwrite the state file {state}; give another name")
    search: ShipSearch | None = None

    def find(progress: Progress) -> ShipSearch:
        nonlocal search
        limits: dict[str, Any] = {"threads": threads, "memory": memory, "timeout": timeout}
        search = ships(speed, width, symmetry, rule, **limits, state=state, progress=progress)
        return search

    def label() -> str:
        assert search is not None
        depths = f"{search.depth:,} to {search.max_depth:,}"
        return f"width {search.width}, depth {depths}, {search.open_partials:,} open"

    def box(found: list[Pattern]) -> tuple[int, int]:
        # The other phases of a ship may lie on either side of the one that is shown.
        length = max(len(p.to_array()) for p in found)
        return 2 * width, length + 2 * Speed.parse(speed).period

    kind = "" if symmetry == "asymmetric" else f" with {symmetry} symmetry"
    return searching.report(
        find,
        f"no {speed} spaceship{kind} fits in a width of {width}",
        count=count,
        box=box,
        partial=lambda: search.longest_partial if search else None,
        label=label,
        **shared,
    )
