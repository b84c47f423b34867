"""`lifeplane run`: advance a pattern, and report, save or print the result."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

import click

from lifeplane.backends.schedule import Schedule, schedule_for
from lifeplane.cli import options
from lifeplane.cli.destinations import Destination, destinations_in, is_folder
from lifeplane.cli.output import note, print_json, progress_bar, safe_text
from lifeplane.cli.sources import list_sources, load_entry, load_value
from lifeplane.core.counts import fresh_seed
from lifeplane.core.files import as_path
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError
from lifeplane.formats.listing import Entry, Listing
from lifeplane.formats.rectangles import Drawing
from lifeplane.formats.writing import extension_of
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.run import Runner
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress
from lifeplane.runtime.memory import MemoryLimit
from lifeplane.runtime.sampling import Stops
from lifeplane.runtime.threads import thread_count
from lifeplane.storage.value import PatternValue

_TALLEST_PICTURE = 50
_CURVE_FORMATS = {"csv": "csv", "tsv": "tsv", "jsonl": "jsonl", "json": "jsonl", "ndjson": "jsonl"}
_CURVE_COLUMNS = ("generation", "population")


class _Settings(NamedTuple):
    generations: int | None
    engine: str
    threads: int | None
    memory: MemoryLimit
    schedule: Schedule | None
    tell_seed: Callable[[], None]  # Called once a run has been accepted.

    def generations_for(self, value: PatternValue) -> int:
        asked = value.generations if isinstance(value, Drawing) else None
        return next(count for count in (self.generations, asked, 1) if count is not None)

    def start(self, value: PatternValue) -> Runner:
        context = Context(self.threads)
        context.memory = self.memory
        runner = Runner(
            value.cells, value.rule, value.generation, context, self.engine, self.schedule
        )
        self.tell_seed()
        return runner


@click.command(epilog=options.ABOUT_SOURCES)
@options.sources
@options.generations(
    help="How many generations to advance, such as 1000 or 1e6. "
    "By default, the third number of a puzzle's size line, or else 1."
)
@options.rule
@options.convert
@options.boundary
@options.output(
    help="Save the result, in the format that the name implies; add .gz to compress. "
    "With -, print the pattern alone, in the format that it came in. "
    "With FOLDER/, save each source there under its own name."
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
@click.option(
    "--frames",
    is_flag=True,
    help="Print each generation, or every Kth, in one rectangle and in the source's own marks.",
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
    sources: tuple[str, ...],
    generations: int | None,
    rule: str | None,
    convert: bool,
    boundary: str | None,
    output: str | None,
    format: str | None,
    box: Box | None,
    as_json: bool,
    every: int | None,
    frames: bool,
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
      lifeplane run patterns/ -g 0 -o converted/ --format mc
      lifeplane run board.txt -g 4 --frames
    """
    if every == 0:
        raise InputError("--every must be 1 or more")
    settings = _Settings(
        generations, engine, threads, MemoryLimit(memory), *_schedule(update, alpha, seed)
    )
    if listing := list_sources(sources, as_many=is_folder(output)):
        if frames or every:
            raise InputError("--frames and --every take one source, and -o FILE or no -o")
        load = partial(load_entry, rule=rule, boundary=boundary, convert=convert)
        _run_each(listing, load, settings, _files_for(listing, output, format), box, as_json)
        return
    if frames:
        if as_json:
            raise InputError("--frames prints text, so it can't go with --json")
        destination = Destination.checked(output, format or "")
        destination.spare(sources[0], is_pattern=False)
        value = load_value(sources[0], rule, boundary, convert)
        _print_frames(value, settings, every or 1, box, destination)
        return

    curve, result = _destinations(output, format, as_json, has_curve=every is not None)
    for file in filter(None, (curve, result)):
        file.spare(sources[0], is_pattern=file is result)
    value = load_value(sources[0], rule, boundary, convert)
    generations = settings.generations_for(value)
    at_the_end = value.with_cells(value.cells, value.generation + generations)
    result = result and result.ready_for(at_the_end, box)
    runner = settings.start(value)

    rows_show_progress = curve is not None and curve.path is None and sys.stdout.isatty()
    with progress_bar("Running", wanted=not rows_show_progress) as progress:
        if curve and every:
            curve.send(_curve_lines(_curve(runner, generations, every, progress), curve.format))
        else:
            runner.advance(generations, progress)
    pattern = from_value(value.with_cells(*runner.present()))

    if result:
        _write(result, value, pattern, box)
    if any(destination and destination.path is None for destination in (curve, result)):
        return
    if as_json:
        print_json(_record_of(pattern, runner))
    else:
        _print_summary(pattern, runner, box, saved=output)


def _write(result: Destination, start: PatternValue, pattern: Pattern, box: Box | None) -> None:
    is_picture = result.format == "picture" and start.rule.topology.is_plane
    if is_picture and isinstance(start, Drawing) and start.frame:
        box = box or start.frame.union(pattern.bounding_box or start.frame)  # No cell is lost.
    result.write(value_of(pattern), box)


def _print_frames(
    value: PatternValue, settings: _Settings, every: int, box: Box | None, to: Destination
) -> None:
    from lifeplane.cli.frames import frame_lines

    stops, start = Stops(settings.generations_for(value), every), partial(settings.start, value)
    with progress_bar("Running", wanted=bool(to.path) or not sys.stdout.isatty()) as progress:
        to.send(frame_lines(value, start, stops, box, to.format.lower(), progress))


def _files_for(
    listing: Listing, output: str | None, format: str | None
) -> dict[Entry, Destination]:
    if output is None and format is None:
        return {}
    if output is None or not is_folder(output):
        raise InputError("several patterns are saved in a folder: give -o FOLDER/, with its slash")
    return destinations_in(output, format, listing)


def _run_each(
    listing: Listing,
    load: Callable[[Entry], PatternValue],
    settings: _Settings,
    files: dict[Entry, Destination],
    box: Box | None,
    as_json: bool,
) -> None:
    from lifeplane.cli.many import Record, Table, answer_each, jobs_at_once

    at_once = jobs_at_once(listing, settings.threads)
    each = settings._replace(threads=max(1, thread_count(settings.threads) // at_once))
    each.memory.bytes //= at_once

    def answer(entry: Entry, progress: Progress) -> Record:
        value = load(entry)
        runner = each.start(value)
        runner.advance(each.generations_for(value), progress)
        pattern = from_value(value.with_cells(*runner.present()))
        if (file := files.get(entry)) and file.path:
            as_path(file.path).parent.mkdir(parents=True, exist_ok=True)
            _write(file._replace(format=file.format_for(value)), value, pattern, box)
        return _record_of(pattern, runner) | {"saved": file.path if file else None}

    columns = {"generation": len("generation"), "population": len("population")}
    columns |= {"saved" if files else "rule": 0}
    answer_each(
        listing, answer, None if as_json else Table(columns, itemgetter(*columns)), settings.threads
    )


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
        separator = "," if style == "csv" else "\t"
        for first, second in chain([_CURVE_COLUMNS], rows):
            yield f"{first}{separator}{second}\n".encode()


def _schedule(
    update: str, alpha: float, seed: str | None
) -> tuple[Schedule | None, Callable[[], None]]:
    """With it, a function that says once which seed was chosen, if that matters."""
    if update == "synchronous" and alpha == 1:
        return None, lambda: None
    chosen = fresh_seed() if seed is None else seed
    schedule = schedule_for(update, alpha, 0, chosen, 0)

    @cache
    def tell_seed() -> None:
        if seed is None and (update != "sweep" or alpha != 1):
            note(f"to repeat this run, add --seed {chosen}")

    return schedule and schedule.spread((1,)), tell_seed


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
