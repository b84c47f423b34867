"""`lifeplane ring`: a one-dimensional ring."""

from __future__ import annotations

import shutil
import sys
from typing import TYPE_CHECKING

import click

from lifeplane.cli import options
from lifeplane.cli.output import print_json, progress_bar, safe_text
from lifeplane.cli.sources import load_rings
from lifeplane.core.files import check_writable, write_result
from lifeplane.errors import InputError, LimitError

if TYPE_CHECKING:
    from lifeplane.rings import Ring


@click.command(epilog="CELLS is text such as 0010110, a file, or - for standard input.")
@click.argument("cells")
@options.generations(
    help="How many generations to advance, such as 1000 or 1e6. "
    "By default, T from a first line 'N T', or else 1."
)
@click.option(
    "-r",
    "--rule",
    metavar="RULE",
    help="An elementary rule, 0 to 255. By default, the one above the cells, or else 90.",
)
@options.count("--rows", metavar="R", default=64, help="The most generations in the diagram.")
@options.count(
    "--limit",
    metavar="L",
    help="The most generations to step in search of a cycle, if the rule is not additive.",
)
@options.output(help="Save the cells; - prints them and nothing else.")
@click.option(
    "--each-line", is_flag=True, help="Read a ring from each line, and answer each on a line."
)
@options.json
def command(
    cells: str,
    generations: int | None,
    rule: str | None,
    rows: int,
    limit: int | None,
    output: str | None,
    each_line: bool,
    as_json: bool,
) -> None:
    """Advance a ring of cells under an elementary rule.

    It also says when the ring stabilises.
    """
    if output == "-" and as_json:
        raise InputError("-o - and --json both want standard output; choose one")
    if output not in (None, "-"):
        check_writable(output)
    starts, asked = load_rings(cells, rule, each_line)
    if generations is None:
        generations = 1 if asked is None else asked

    with progress_bar("advancing") as progress:
        ends = [start.advance(generations, limit=limit, progress=progress) for start in starts]
    if output == "-":
        print(*ends, sep="\n")
        return
    if output is not None:
        write_result(output, (f"{end}\n".encode() for end in ends))

    for start, end in zip(starts, ends, strict=True):
        stabilises, first_stable = _stability(start, limit)
        verdicts = {True: f"at generation {first_stable}", False: "never", None: "undecided"}
        if as_json:
            print_json(
                {
                    "rule": start.rule,
                    "generation": generations,
                    "cells": str(end),
                    "stabilises": stabilises,
                    "first_stable_generation": first_stable,
                }
            )
        elif each_line:
            print(f"{end}  stabilises: {verdicts[stabilises]}")
        else:
            verdict = verdicts[stabilises] + "; --limit searches further" * (stabilises is None)
            _print_summary(start, end, generations, rows, verdict, is_saved=output is not None)


def _print_summary(
    start: Ring, end: Ring, generations: int, rows: int, verdict: str, is_saved: bool
) -> None:
    columns = shutil.get_terminal_size((100, 0)).columns - 1
    _print_diagram(start, generations, rows, columns)
    text = str(end)
    if len(text) > 10 * columns and (is_saved or sys.stdout.isatty()):
        text = f"{text[: max(columns - 45, 8)]}... (-o FILE saves them all)"
    print(f"rule        {start.rule}")
    print(f"generation  {generations}")
    print(f"population  {end.population:,} of {len(end):,}")
    print(f"cells       {text}")
    print(f"stabilises  {verdict}")


def _stability(ring: Ring, limit: int | None) -> tuple[bool | None, int | None]:
    try:
        with progress_bar("looking for a cycle") as progress:
            generation = ring.first_stable_generation(limit=limit, progress=progress)
    except LimitError:
        return None, None
    return generation is not None, generation


def _print_diagram(ring: Ring, generations: int, rows: int, columns: int) -> None:
    """Time runs downward. A ring wider than the terminal is shown by its middle."""
    rows = min(rows, generations + 1)
    if not rows:
        return
    width = min(len(ring), max(columns, 1))
    left = (len(ring) - width) // 2
    dead, alive = "·█" if sys.stdout.isatty() and safe_text("·█") == "·█" else ".#"
    signs = {0: dead, 1: alive}
    for row in range(rows):
        ring = ring.advance(1) if row else ring
        print(ring.to_array()[left : left + width].tobytes().decode().translate(signs))
    shown = [f"generations 0 to {rows - 1}"] if rows <= generations else []
    if width < len(ring):
        shown.append(f"cells {left:,} to {left + width - 1:,}")
    print(f"(showing {' and '.join(shown)})\n" if shown else "")
