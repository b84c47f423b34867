"""`lifeplane identify`: say what a pattern is, or what it becomes."""

from collections.abc import Callable
from functools import partial
from operator import itemgetter
from typing import Any

import click

from lifeplane.analysis import Identity, identify
from lifeplane.analysis.identify import MAX_GENERATIONS, checked_limits
from lifeplane.analysis.identity import counted, shortened
from lifeplane.analysis.measures import Measures, measure_cycle, period_map_png
from lifeplane.cli import options
from lifeplane.cli.output import note, print_json, progress_bar, safe_text
from lifeplane.cli.sources import list_sources, load_entry, load_source
from lifeplane.core.files import check_writable, write_result
from lifeplane.errors import InputError, LimitError
from lifeplane.formats.listing import Entry, Listing
from lifeplane.pattern import Pattern, from_value
from lifeplane.periodic.cycles import Cycle
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress
from lifeplane.storage.value import PatternValue

_CODE_WIDTH = 200
_MAP_SIDE = 50
_WAYS_OUT: dict[str | None, str] = {
    "max_generations": " Raise it with --max-generations.",
    "max_population": " Raise it with --max-population.",
}


@click.command(epilog=options.ABOUT_SOURCES)
@options.sources
@options.rule
@options.convert
@options.boundary
@options.count(
    "-g",
    "--max-generations",
    metavar="N",
    default=MAX_GENERATIONS,
    help="Answer 'unknown' if the pattern's fate is not clear after this many generations.",
)
@options.count(
    "--max-population",
    metavar="N",
    help="Answer 'unknown' if the population passes this; "
    "on the plane, by default a million more than at the start.",
)
@click.option(
    "--period-map",
    metavar="FILE.png",
    help="Draw each cell of a still life or an oscillator in a colour for its own period.",
)
@options.json
def command(
    sources: tuple[str, ...],
    rule: str | None,
    convert: bool,
    boundary: str | None,
    max_generations: int,
    max_population: int | None,
    period_map: str | None,
    as_json: bool,
) -> None:
    """Say what a pattern is, or what it becomes. A periodic one is measured too."""
    if listing := list_sources(sources):
        if period_map is not None:
            raise InputError("--period-map draws one pattern, but these sources are several")
        limits = checked_limits(max_generations, max_population)
        _identify_each(
            listing,
            partial(load_entry, rule=rule, boundary=boundary, convert=convert),
            limits,
            as_json,
        )
        return
    if period_map is not None:
        if not period_map.lower().endswith(".png"):
            raise InputError("a period map is a PNG picture, so its name must end in .png")
        check_writable(period_map)
    pattern = load_source(sources[0], rule, boundary, convert)
    with progress_bar("identifying") as progress:
        identity = identify(
            pattern,
            max_generations=max_generations,
            max_population=max_population,
            progress=progress,
        )
        measures = _measures(pattern, identity, Context(progress=progress))
    if period_map is not None:
        if measures is None:
            raise InputError(f"only what can be measured has a period map. {identity}")
        write_result(period_map, [period_map_png(measures)])
    if as_json:
        print_json(identity.to_json() | {"measures": measures and measures.to_json()})
    else:
        print(safe_text("\n".join(_report(identity, measures))))
    if identity.kind == "unknown":
        note(f"{identity}{_WAYS_OUT.get(identity.limit, '')}")


def _identify_each(
    listing: Listing,
    load: Callable[[Entry], PatternValue],
    limits: tuple[int, int | None],
    as_json: bool,
) -> None:
    from lifeplane.cli.many import Record, Table, answer_each

    def answer(entry: Entry, progress: Progress) -> Record:
        pattern = from_value(load(entry))
        identity = identify(
            pattern, max_generations=limits[0], max_population=limits[1], progress=progress
        )
        if not as_json:
            return identity.to_json() | {"summary": identity.summary}
        measures = _measures(pattern, identity, Context(1, progress=progress))
        return identity.to_json() | {"measures": measures and measures.to_json()}

    columns = {"kind": len("still life"), "period": len("period"), "summary": 0}
    answer_each(listing, answer, None if as_json else Table(columns, itemgetter(*columns)))


def _measures(pattern: Pattern, identity: Identity, context: Context) -> Measures | None:
    if identity.lifespan != 0 or identity.period is None or identity.displacement is None:
        return None
    try:
        return measure_cycle(pattern, Cycle(identity.period, identity.displacement), context)
    except LimitError as error:
        note(f"no measures: {error}")
        return None


def _report(identity: Identity, measures: Measures | None) -> list[str]:
    code = identity.apgcode
    if code and len(code) > _CODE_WIDTH:
        code = f"{shortened(code)} (--json gives all {len(code):,} characters)"
    facts: dict[str, Any] = {
        "name": identity.name,
        "kind": identity.kind,
        "period": identity.period,
        "displacement": identity.displacement if identity.speed else None,
        "speed": identity.speed,
        "apgcode": code,
        "lifespan": identity.lifespan if identity.kind in ("settles", "dies") else None,
    }
    record = measures.to_json() if measures else {}
    facts |= _measure_facts(record) if record else {}
    lines = [f"{label:<14}{value}" for label, value in facts.items() if value is not None]
    if identity.kind != "unknown":
        lines[:0] = identity.summary, ""
    if identity.ash and (identity.kind == "settles" or sum(identity.ash.values()) > 1):
        lines += "", *_ash_table(identity.ash, identity.names)
    if identity.kind == "oscillator" and record.get("period_map"):
        lines += _period_map(record["period_map"])
    return lines


def _measure_facts(record: dict[str, Any]) -> dict[str, Any]:
    least, most = record["min_population"], record["max_population"]
    facts = {"population": f"{least:,}" if least == most else f"{least:,} to {most:,}"}
    facts |= {"mod": record["mod"], "heat": f"{round(record['heat'], 2):,}"}
    if record["rotor"] is not None:
        facts |= {"temperature": f"{record['temperature']:.2f}"}
        facts |= {
            "volatility": "{volatility:.2f} (strict {strict_volatility:.2f})".format(**record)
        }
        facts |= {part: counted(record[part], "cell") for part in ("rotor", "stator")}
    return facts | {"min rule": record["min_rule"], "max rule": record["max_rule"]}


def _period_map(rows: list[list[int]]) -> list[str]:
    """Each cell's own period, if that fits a terminal."""
    width = len(str(max(map(max, rows))))
    if len(rows) > _MAP_SIDE or len(rows[0]) * (width + 1) > 2 * _MAP_SIDE:
        return []
    drawn = (" ".join(f"{period or '.':>{width}}" for period in row) for row in rows)
    return ["", "period map", *drawn]


def _ash_table(ash: dict[str, int], names: dict[str, str]) -> list[str]:
    rows = [("count", "name", "apgcode")]
    rows += [(f"{count:,}", names.get(code, ""), shortened(code)) for code, count in ash.items()]
    count_width, name_width = (max(len(row[column]) for row in rows) for column in (0, 1))
    return [f"{count:>{count_width}}  {name:<{name_width}}  {code}" for count, name, code in rows]
