"""`lifeplane soup`: a seeded random pattern."""

import re
from dataclasses import replace

import click

from lifeplane.cli import options
from lifeplane.cli.output import note
from lifeplane.core.counts import parse_count
from lifeplane.errors import InputError


@click.command(epilog="SIZE is a side, 16 by default, or WIDTHxHEIGHT.")
@click.argument("size", default="16")
@click.option(
    "-d", "--density", metavar="D", default="0.5", help="The chance that a cell lives: 0.35 or 35%."
)
@click.option("--seed", metavar="S", help="A number or any text. By default, a fresh number.")
@click.option(
    "-r", "--rule", metavar="RULE", default="B3/S23", help="The rule to save with the soup."
)
@click.option(
    "--boundary", metavar="B", help="infinite, or dead or torus for a board of the soup's size."
)
@options.output(
    default="-", help="Save the soup, in the format that the name implies; - prints it."
)
@click.option("--format", metavar="F", help="Any format of 'lifeplane run'. By default, rle.")
def command(
    size: str,
    density: str,
    seed: str | None,
    rule: str,
    boundary: str | None,
    output: str,
    format: str | None,
) -> None:
    """Make a random soup.

    The same seed gives it again on any machine.

    \b
    Examples:
      lifeplane soup 640x480 --density 0.35 --seed 1 -o soup.rle
      lifeplane soup 256 --boundary torus | lifeplane run - -g 500 --update shuffle
    """
    from lifeplane.arrays import soup
    from lifeplane.cli.destinations import Destination
    from lifeplane.core.counts import fresh_seed
    from lifeplane.core.geometry import Box
    from lifeplane.pattern import Pattern, value_of
    from lifeplane.rules import parse_rule

    width, height = _sides(size)
    board = parse_rule(rule).topology
    if 0 < board.width < width or 0 < board.height < height:
        raise InputError(f"a soup of {width}x{height} does not fit the board of {rule}")
    destination = Destination.for_pattern(output, format)
    chosen = str(fresh_seed()) if seed is None else seed
    cells = soup((height, width), _fraction(density), chosen)
    value = replace(
        value_of(Pattern.from_array(cells, rule, boundary)),
        comments=(f"A soup of {width}x{height} cells with density {density} and seed {chosen}.",),
    )
    # Rows and columns that happen to be empty belong to the soup too.
    whole = Box(0, 0, width, height) if value.rule.topology.is_plane else None
    destination.ready_for(value, whole).write(value, whole)
    if seed is None:
        note(f"to repeat this soup, add --seed {chosen}")


def _sides(size: str) -> tuple[int, int]:
    sides = re.split("[xX×]", size)
    try:
        if len(sides) <= 2:
            return parse_count(sides[0]), parse_count(sides[-1])
    except InputError:
        pass
    raise InputError(f"{size!r:.60} is not a size; write a side such as 64, or 640x480")


def _fraction(text: str) -> float:
    try:
        return float(f"{text[:-1]}e-2" if text.endswith("%") else text)
    except ValueError:
        raise InputError(f"{text!r:.60} is not a density; write it as 0.35 or 35%") from None
