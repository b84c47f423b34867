"""`lifeplane run`: advance a pattern, and report, save or print the result."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from itertools import chain

import click

from lifeplane.backends.schedule import schedule_for
from lifeplane.cli import options
from lifeplane.cli.destinations import Destination
from lifeplane.cli.output import note, print_json, progress_bar, safe_text
from lifeplane.cli.sources import load_value
from lifeplane.core.counts import fresh_seed
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError
from lifeplane.formats.rectangles import Drawing, csv_lines
from lifeplane.formats.writing import extension_of
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.run import Runner
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress
from lifeplane.storage.value import PatternValue

_TALLEST_PICTURE = 50
_CURVE_FORMATS = {"csv": "csv", "tsv": "tsv", "jsonl": "jsonl", "json": "jsonl", "ndjson": "jsonl"}
_CURVE_COLUMNS = ("generation", "population")


@click.command(epilog=options.ABOUT_SOURCE)
@click.argument("source")
@options.generations(
    help="How many generations to advance, such as 1000 or 1e6. "
    "By default, the third number of a puzzle's size line, or else 1."
)
@options.rule
@options.convert
@options.boundary
@options.output(
    help="Save the result, in the format that the name implies; add .gz to compress. "
    "With -, print the pattern alone, in the format that it came in."
)
@click.option(
    "--format",
    metavar="F",
    help="Write rle, mc, cells, picture, life105, life106, grid, spaced, csv, tsv, json, npy "
    "or apgcode. Without -o, print it.",
)
@options.box(help="Write or show only the cells in this box.")
@options.json
@options.count(
    "--every",
    metavar="K",
    help="Print the population every K generations, as CSV or, with --json, as JSON lines. "
    "With -o FILE.csv or FILE.jsonl, save it there.",
)
@options.engine
@options.threads
@options.memory
@click.option(
    "--update",
    metavar="U",
    default="synchronous",
    help="On a bounded board: synchronous, sweep, shuffle or random.",
)
@click.option(
    "--alpha",
    metavar="A",
    default=1.0,
    help="On a bounded board: the chance that a cell is updated.",
)
@click.option("--seed", metavar="S", help="Makes a run with --update or --alpha repeatable.")
def command(
    source: str,
    generations: int | None,
    rule: str | None,
    convert: bool,
    boundary: str | None,
    output: str | None,
    format: str | None,
    box: Box | None,
    as_json: bool,
    every: int | None,
    engine: str,
    threads: int | None,
    memory: str | None,
    update: str,
    alpha: float,
    seed: str | None,
) -> None:
    """Advance a pattern, or convert its file.

    \b
    Examples:
      lifeplane run r-pentomino -g 1103
      lifeplane run gun.rle -g 1e12 -o later.mc
      lifeplane run board.txt --boundary torus -g 10 -o -
      lifeplane run acorn -g 5000 --every 100 -o curve.csv
      lifeplane run gun.lif -g 0 -o gun.rle
    """
    if every == 0:
        raise InputError("--every must be 1 or more")
    curve, result = _destinations(output, format, as_json, has_curve=every is not None)
    value = load_value(source, rule, boundary, convert)
    asked = value.generations if isinstance(value, Drawing) else None
    if generations is None:
        generations = 1 if asked is None else asked
    result = result and result.ready_for(
        value.with_cells(value.cells, value.generation + generations), box
    )
    runner = _start_run(value, engine, threads, memory, update, alpha, seed)

    rows_show_progress = curve is not None and curve.path is None and sys.stdout.isatty()
    with progress_bar("Running", wanted=not rows_show_progress) as progress:
        if curve and every:
            curve.send(_curve_lines(_curve(runner, generations, every, progress), curve.format))
        else:
            runner.advance(generations, progress)
    pattern = from_value(value.with_cells(*runner.present()))

    if result:
        window = box
        if (
            not box
            and isinstance(value, Drawing)
            and result.format == "picture"
            and value.rule.topology.is_plane
        ):
            window = value.frame.union(pattern.bounding_box or value.frame)
        result.write(value_of(pattern), window)
    if any(destination and destination.path is None for destination in (curve, result)):
        return
    if as_json:
        print_json(_record_of(pattern, runner))
    else:
        _print_summary(pattern, runner, box, saved=output)


def _destinations(
    output: str | None, format: str | None, as_json: bool, has_curve: bool
) -> tuple[Destination | None, Destination | None]:
    """Where the curve goes and where the pattern goes, if anywhere."""
    to_file = output not in (None, "-")
    if not has_curve:
        if output is None and format is None:
            return None, None
        if as_json and not to_file:
            raise InputError("--json and the pattern can't share standard output; add -o FILE")
        return None, Destination.for_pattern(output, format)

    style = _CURVE_FORMATS.get(format.lower() if format else extension_of(output or "-"))
    if style and (to_file or not as_json or style == "jsonl"):
        return Destination.checked(output, style), None
    if format and not to_file:
        raise InputError(
            "with --every, standard output is the curve, as csv, tsv or jsonl (--json); "
            "to save the pattern too, add -o FILE"
        )
    printed = Destination(None, "jsonl" if as_json else "csv")
    return printed, Destination.for_pattern(output, format) if to_file else None


def _curve_lines(rows: Iterator[tuple[int, int]], style: str) -> Iterator[bytes]:
    if style == "jsonl":
        import json

        for row in rows:
            yield f"{json.dumps(dict(zip(_CURVE_COLUMNS, row, strict=True)))}\n".encode()
    else:
        yield from csv_lines(chain([_CURVE_COLUMNS], rows), "," if style == "csv" else "\t")


def _start_run(
    value: PatternValue,
    engine: str,
    threads: int | None,
    memory: str | None,
    update: str,
    alpha: float,
    seed: str | None,
) -> Runner:
    chosen, schedule = fresh_seed() if seed is None else seed, None
    if update != "synchronous" or alpha != 1:
        schedule = schedule_for(update, alpha, 0, chosen, 0)
    context, schedule = Context(threads, memory), schedule and schedule.spread((1,))
    runner = Runner(value.cells, value.rule, value.generation, context, engine, schedule)
    if schedule and seed is None and (update != "sweep" or alpha != 1):
        note(f"to repeat this run, add --seed {chosen}")
    return runner


def _curve(
    runner: Runner, generations: int, every: int, progress: Progress
) -> Iterator[tuple[int, int]]:
    generation, last = runner.generation, runner.generation + generations
    yield generation, runner.cells().population
    for (counts,) in runner.record(generations, every, progress):
        for population in counts.tolist():
            generation = min(generation + every, last)
            yield generation, population


def _record_of(pattern: Pattern, runner: Runner) -> dict[str, object]:
    return {
        "rule": str(pattern.rule),
        "generation": pattern.generation,
        "population": pattern.population,
        "bounding_box": pattern.bounding_box,
        "engine": runner.engine_name,
        "seconds": runner.seconds,
    }


def _print_summary(pattern: Pattern, runner: Runner, window: Box | None, saved: str | None) -> None:
    box = pattern.bounding_box
    facts = {
        "pattern": pattern.name,
        "rule": str(pattern.rule),
        "generation": _with_magnitude(pattern.generation),
        "population": _with_magnitude(pattern.population),
        "background": pattern.background and "alive; the cells counted are the dead ones",
        "bounding box": f"{box.width} x {box.height} at ({box.x}, {box.y})" if box else "none",
        "engine": f"{runner.engine_name}, {runner.seconds:.3f} s",
        "saved": saved,
    }
    for label, fact in facts.items():
        if fact:
            print(f"{label:<14}{safe_text(' '.join(fact.split()))}")
    if picture := _picture(pattern, window):
        print(f"\n{picture}")


def _with_magnitude(number: int) -> str:
    """Every digit, ready to be pasted; and for a long number, how large that is."""
    if number < 10**7:
        return str(number)
    from decimal import Decimal

    return f"{number} (about {Decimal(number):.2e})".replace("e+", "e")


def _picture(pattern: Pattern, window: Box | None) -> str:
    cells = value_of(pattern.crop(window) if window else pattern).cells
    box, columns = cells.bounding_box, shutil.get_terminal_size().columns
    if box is None or box.width > columns or box.height > _TALLEST_PICTURE:
        return ""
    from lifeplane.raster import text_picture

    return text_picture(cells, pattern.rule, columns, _TALLEST_PICTURE)
