"""What the kinds of `lifeplane search` share: flags, printing, saving and exit statuses."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

import click

from lifeplane.cli import options
from lifeplane.cli.output import Label, note, print_json, progress_bar, safe_text
from lifeplane.errors import InputError
from lifeplane.runtime.interrupts import Progress, uninterrupted

if TYPE_CHECKING:
    from lifeplane.pattern import Pattern

_GAP = 5  # Between the patterns in one file.

rule = click.option(
    "-r", "--rule", metavar="RULE", default="B3/S23", help="A two-state rule of range 1."
)


def shared_options(function: Callable[..., int]) -> Callable[..., int]:
    """Adds the arguments `timeout`, `output` and `as_json`. The last two are for `report`."""
    timeout = click.option(
        "--timeout", type=float, metavar="S", help="Answer 'unknown' after this many seconds."
    )
    output = options.output(help="Save what is found in FILE.")
    return timeout(output(options.json(function)))


def report(
    find: Callable[[Progress], Iterable[Pattern | None]],
    if_none: str,
    output: str | None,
    as_json: bool,
    *,
    count: int | None = None,
    box: Callable[[list[Pattern]], tuple[int, int]] = lambda _: (0, 0),
    partial: Callable[[], Pattern | None] | None = None,
    label: Label = "searching",
) -> int:
    """Run a search, show up to `count` results as they come, and give the exit status.

    `box` gives a width and a height that hold every phase of each of the results. `partial` gives
    the nearest miss, which is shown if nothing is found.
    """
    from lifeplane.cli.destinations import Destination
    from lifeplane.pattern import value_of
    from lifeplane.search import TimedOut

    if count == 0:
        raise InputError("--count must be 1 or more")
    destination = Destination.for_pattern(output, None)
    found: list[Pattern] = []
    stop: BaseException | None = None
    try:
        with progress_bar(label) as show:
            for p in find(lambda _: show(None)):
                if p is not None:
                    found.append(p)
                    if not as_json:
                        text = _summary(p) if destination.path else p.to_text()
                        print(safe_text(text), flush=True)
                if len(found) == count:
                    break
    except (TimedOut, KeyboardInterrupt) as error:
        stop = error
    finally:
        if found and destination.path:
            with uninterrupted():
                destination.write(value_of(_side_by_side(found, box(found))), None)

    status = "found" if found else "unknown" if stop else "none"
    miss = partial() if partial and not found else None
    best = getattr(stop, "best", None)
    if as_json:
        record = {
            "status": status,
            "patterns": [p.to_text() for p in found],
            "names": [p.name for p in found],
            "timed_out": stop is not None,
        }
        if best is not None:
            record["best"] = best.to_text()
        print_json({**record, "partial": miss.to_text() if miss else None} if partial else record)
    else:
        if status == "none":
            print(f"none: {if_none}")
        if best is not None:
            print(safe_text(f"#C The fewest cells so far; there may be fewer.\n{best.to_text()}"))
        if miss:
            print(
                safe_text(f"#C The longest partial result, which is not whole.\n{miss.to_text()}")
            )
    if isinstance(stop, KeyboardInterrupt):
        raise stop
    if stop:
        note(f"timed out after finding {len(found):,}; there may be more" if found else str(stop))
    return int(status == "unknown")


def _summary(p: Pattern) -> str:
    return f"found: {p.name + ', ' if p.name else ''}population {p.population:,}"


def _side_by_side(patterns: Sequence[Pattern], box: tuple[int, int]) -> Pattern:
    """In rows, too far apart to meet: each stays in a box of this size, and all move alike."""
    from lifeplane.pattern import Pattern

    if len(patterns) == 1:
        return patterns[0]
    columns = math.isqrt(len(patterns) - 1) + 1
    across, down = (side + _GAP for side in box)
    placed = (
        p.translate(i % columns * across, i // columns * down) for i, p in enumerate(patterns)
    )
    return Pattern.from_cells([cell for p in placed for cell in p.cells()], patterns[0].rule)
