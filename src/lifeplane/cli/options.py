"""The arguments and options that several commands take."""

from functools import partial

import click

from lifeplane.core.counts import parse_count, parse_signed
from lifeplane.core.geometry import Box
from lifeplane.errors import InputError


def _parse_count(text: str | int) -> int:
    try:
        return parse_count(str(text))
    except InputError as error:
        raise click.BadParameter(str(error)) from None


def _parse_box(_context: click.Context, _option: click.Parameter, text: str | None) -> Box | None:
    """Each number may be written as a count, and X and Y may be negative."""
    if text is None:
        return None
    numbers = text.strip("()[] ").replace(",", " ").split()
    try:
        box = Box(*map(parse_signed, numbers))
    except (InputError, TypeError):
        raise InputError(f"--box is four whole numbers, X,Y,W,H, not {text!r:.60}") from None
    if min(box.width, box.height) < 1:
        raise InputError("--box needs a width and a height of 1 or more")
    return box


ABOUT_SOURCE = (
    "SOURCE is a pattern file, - for standard input, a name from 'lifeplane list', or an apgcode."
)
ABOUT_SOURCES = f"{ABOUT_SOURCE} Several, or a folder or a zip of several, give a line each."

sources = click.argument("sources", metavar="SOURCE...", nargs=-1, required=True)
rule = click.option(
    "-r",
    "--rule",
    metavar="RULE",
    help="Use this rule, such as B36/S23, HighLife or B3/S23:T100,50. "
    "With no suffix, the pattern keeps its board.",
)
convert = click.option(
    "--convert",
    is_flag=True,
    help="With -r, keep only the live cells, as in going from LifeHistory to Life.",
)
boundary = click.option(
    "--boundary",
    metavar="B",
    help="infinite, dead or torus. The board takes its size from the file.",
)
engine = click.option(
    "--engine",
    metavar="E",
    default="auto",
    help="auto, dense, tiles, hashlife or streamlife. Results never differ.",
)
threads = click.option(
    "--threads", type=int, metavar="T", help="The most threads to use; by default, every core."
)
memory = click.option("--memory", metavar="M", help="The most memory for the engine, such as 2GB.")
theme = click.option("--theme", metavar="THEME", default="light", help="light or dark.")
json = click.option("--json", "as_json", is_flag=True, help="Print the result as one JSON object.")
count = partial(click.option, type=_parse_count)
generations = partial(count, "-g", "--generations", metavar="N")
output = partial(click.option, "-o", "--output", metavar="FILE")
box = partial(click.option, "--box", metavar="X,Y,W,H", callback=_parse_box)
