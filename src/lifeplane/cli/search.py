"""`lifeplane search`: predecessors, orphans, periodic patterns, drawings and stators."""

from __future__ import annotations

import re
import sys
from typing import Any

import click

from lifeplane.cli import options, searching
from lifeplane.cli.searching import report, shared_options
from lifeplane.cli.ship import ship
from lifeplane.cli.sources import load_source, load_value
from lifeplane.core.files import read_bytes, read_stream
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError

_GRID_FORMATS = ("grid", "spaced", "csv", "tsv", "json", "npy")

_minimal = click.option("--minimal", is_flag=True, help="Find one with the fewest cells.")
_move = click.option(
    "--move", metavar="DX,DY", default="0,0", help="How far it goes right and down in a period."
)


@click.group()
def command() -> None:
    """Run a pattern backwards, or find one to order.

    What is found is printed as RLE. 'none' is a proof, and 'unknown' is a time-out.

    \b
    Examples:
      lifeplane search predecessor glider -g 3 --minimal
      lifeplane search orphan garden.rle
      lifeplane search periodic 8x6 --period 4 --move 2,0 --count 1
      lifeplane search ship c/4 --width 16 --symmetry even
      lifeplane search solve half.txt --period 1 --minimal
      lifeplane search stator negentropy
    """


@command.command(epilog=options.ABOUT_SOURCE)
@click.argument("source")
@options.generations(default=1, help="How far to go back.")
@options.count(
    "--margin",
    metavar="M",
    default=2,
    help="On the plane, how far cells may lie outside the pattern's box.",
)
@_minimal
@options.rule
@options.boundary
@shared_options
def predecessor(
    source: str,
    generations: int,
    margin: int,
    minimal: bool,
    rule: str | None,
    boundary: str | None,
    timeout: float | None,
    **shared: Any,
) -> int:
    """Find a pattern that turns into SOURCE."""
    from lifeplane import search

    p = load_source(source, rule, boundary)
    where = f"within a margin of {margin}; a larger --margin may have one"
    return report(
        lambda progress: [
            search.predecessor(p, generations, margin, minimal, timeout, progress=progress)
        ],
        f"there is no predecessor {'on this board' if p.rule.topology.is_finite else where}",
        **shared,
    )


@command.command(epilog=options.ABOUT_SOURCE)
@click.argument("source")
@options.box(help="The rectangle. By default, the whole grid or board, or else the cells' box.")
@options.rule
@shared_options
def orphan(
    source: str, box: Box | None, rule: str | None, timeout: float | None, **shared: Any
) -> int:
    """Prove that SOURCE is a Garden of Eden, or find a parent.

    SOURCE is taken as a rectangle of live and dead cells, with anything at all round it.
    """
    from lifeplane.pattern import from_value
    from lifeplane.search.predecessors import parent_of_rectangle

    value = load_value(source, rule)
    p = from_value(value)
    rectangle = box or p.rule.topology.box or p.bounding_box
    if rectangle is None:
        raise InputError("this pattern is empty; give the rectangle with --box")
    if value.format in _GRID_FORMATS and ":" not in (rule or ""):
        p = p.with_rule(boundary="infinite")  # A grid's dead edges are only a default.
    return report(
        lambda progress: [parent_of_rectangle(p, rectangle, timeout, progress)],
        f"these {rectangle.width} x {rectangle.height} cells have no parent: they are an orphan",
        **shared,
    )


def _pair(text: str, separators: str, expected: str) -> tuple[int, int]:
    number = r"\s*([+-]?[0-9]{1,30})\s*"
    match = re.fullmatch(f"{number}[{separators}]{number}", text.strip("()"))
    if not match:
        raise InputError(f"{expected}, not {text!r:.60}")
    return int(match[1]), int(match[2])


def _displacement(text: str) -> tuple[int, int]:
    return _pair(text, ",", "--move is two whole numbers, as in 2,0")


@command.command()
@click.argument("size", metavar="WxH")
@options.count("-p", "--period", metavar="P", required=True, help="1 for still lifes.")
@_move
@click.option("--symmetry", metavar="NAME", default="C1", help="As for 'lifeplane census'.")
@options.count("--max-population", metavar="N", help="The most cells, in some phase.")
@options.count("--count", metavar="K", help="Stop after K; by default, find all.")
@searching.rule
@shared_options
def periodic(
    size: str,
    period: int,
    move: str,
    symmetry: str,
    max_population: int | None,
    count: int | None,
    rule: str,
    timeout: float | None,
    **shared: Any,
) -> int:
    """Find still lifes, oscillators or spaceships.

    Generations 0 to P all fit in a box that is W wide and H high.
    """
    from lifeplane import search
    from lifeplane.rules import parse_rule

    width, height = _pair(size, "xX×", "the box is a width and a height, as in 8x6")
    moves = _displacement(move)
    if shared["output"] not in (None, "-") and count != 1 and parse_rule(rule).topology.kind:
        raise InputError("a file holds only one board; with -o, add --count 1")

    wanted = width, height, period, moves, rule, symmetry, max_population
    return report(
        lambda progress: search.periodic(*wanted, timeout, progress=progress),
        f"no such pattern fits in {width} x {height}",
        count=count,
        box=lambda _: (width, height),
        **shared,
    )


@command.command()
@click.argument("file")
@options.count("-p", "--period", metavar="P", help="Generation P is generation 0 again.")
@_move
@_minimal
@searching.rule
@shared_options
def solve(
    file: str,
    period: int | None,
    move: str,
    minimal: bool,
    rule: str,
    timeout: float | None,
    **shared: Any,
) -> int:
    """Fill in a drawing.

    FILE, or - for standard input, has rows of . for dead, O for live and ? for unknown, with an
    empty line between generations. Nothing lives outside the drawing.
    """
    from lifeplane import search
    from lifeplane.search.drawings import read_drawing

    moves = _displacement(move)
    if file == "-" and sys.stdin is not None:
        cells = read_drawing(read_stream(sys.stdin.buffer, "standard input"), "standard input")
    else:
        cells = read_drawing(read_bytes(file), file)
    return report(
        lambda progress: [
            search.solve(
                cells, period, moves, rule, minimal=minimal, timeout=timeout, progress=progress
            )
        ],
        "no pattern with live cells agrees with this drawing",
        **shared,
    )


@command.command(epilog=options.ABOUT_SOURCE)
@click.argument("source")
@options.count(
    "--margin", metavar="M", default=2, help="How far cells may lie outside the pattern's box."
)
@options.rule
@options.boundary
@shared_options
def stator(
    source: str,
    margin: int,
    rule: str | None,
    boundary: str | None,
    timeout: float | None,
    **shared: Any,
) -> int:
    """Make an oscillator lighter.

    The result has the rotor of SOURCE, and the fewest cells that never change.
    """
    from lifeplane import search

    p = load_source(source, rule, boundary)
    return report(
        lambda progress: [search.stator(p, margin, timeout=timeout, progress=progress)],
        "",  # SOURCE itself is an answer.
        **shared,
    )


command.add_command(ship)
