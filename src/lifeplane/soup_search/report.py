"""A census for people to read: as text, as a web page, and as a table in a notebook."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import TYPE_CHECKING

from lifeplane import raster
from lifeplane.analysis.identity import counted
from lifeplane.errors import InputError
from lifeplane.pattern import Pattern, parse, value_of
from lifeplane.soup_search.soups import SoupSearch

if TYPE_CHECKING:
    from lifeplane.soup_search.results import Census

_RARE_SOUPS = 100  # An object is rare if it takes this many soups to find one, or is found once.
_MAX_NOTEBOOK_ROWS = 300
_PICTURE_SIDE = 96
_KINDS = {"xs": "{}-cell still life", "xp": "period-{} oscillator", "xq": "period-{} spaceship"}

_STYLE = """
body { font: 16px/1.4 system-ui, sans-serif; max-width: 60em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .4em .8em; border-bottom: 1px solid #ddd; text-align: left }
code { overflow-wrap: anywhere; color: #555 }
pre { max-width: 18em; white-space: pre-wrap; overflow-wrap: anywhere; user-select: all }
img { display: block; image-rendering: pixelated }
summary { cursor: pointer }
"""


def heading(census: Census) -> str:
    return (
        f"{counted(sum(census.counts.values()), 'object')} of "
        f"{counted(len(census.counts), 'kind')} from {counted(census.soups, 'soup')} "
        f"({census.rule}, {census.symmetry}, seed {census.seed!r})"
    )


def text(census: Census) -> str:
    parts = [heading(census)]
    if census.counts:
        parts.append(_text_table(census))
    if census.longest_lived:
        soups = (f"{number} ({lifespan:,})" for number, lifespan in census.longest_lived)
        parts.append(f"{_lifespans_heading(census)}, with their lifespans:\n{', '.join(soups)}")
    elif census.lifespans_from:
        parts.append(f"{_lifespans_heading(census)}: none yet")
    if census.unsettled:
        shown = ", ".join(map(str, census.growth))
        more = ", ..." if census.unsettled > len(census.growth) else ""
        growth = "".join(f"\nSoup {number}: {summary}" for number, summary in census.growth.items())
        parts.append(f"{_unsettled_heading(census)}: {shown}{more}{growth}")
    return "\n\n".join(parts)


def page(census: Census, search: SoupSearch) -> str:
    title = escape(f"Census of {census.rule}")
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width">\n'
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n<h1>{title}</h1>\n"
        f"{_html_tables(census, search, len(census.counts))}\n</html>\n"
    )


def notebook_table(census: Census, search: SoupSearch) -> str:
    # These classes stop a notebook from reading "$" in an RLE or a seed as mathematics.
    tables = _html_tables(census, search, _MAX_NOTEBOOK_ROWS)
    return f'<div class="tex2jax_ignore mathjax_ignore">{tables}</div>'


def _objects(census: Census) -> Iterator[tuple[str, int, str, str]]:
    """Each object's apgcode, count and frequency, and its name or else its kind."""
    names, total = census.names, sum(census.counts.values())
    for apgcode, count in census.counts.items():
        frequency = f"{count / total:.1%}" if count * 100 >= total else f"1 in {total / count:,.0f}"
        prefix = apgcode.replace("ov_", "x").partition("_")[0]
        kind = _KINDS.get(prefix[:2], "object").format(prefix[2:])
        yield apgcode, count, frequency, names.get(apgcode, f"({kind})")


def _lifespans_heading(census: Census) -> str:
    since = f" from soup {census.lifespans_from} on" if census.lifespans_from else ""
    return f"The longest-lived soups{since}"


def _unsettled_heading(census: Census) -> str:
    return f"{counted(census.unsettled, 'soup')} did not settle"


def _text_table(census: Census) -> str:
    rows = [("count", "frequency", "soup", "name", "apgcode")]
    for apgcode, count, frequency, name in _objects(census):
        rare = count == 1 or count * _RARE_SOUPS <= census.soups
        soup = str(census.samples[apgcode]) if rare else ""
        rows.append((f"{count:,}", frequency, soup, name, apgcode))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([*map(str.rjust, numbers, widths), name.ljust(widths[-2]), apgcode])
        for *numbers, name, apgcode in rows
    )


def _html_tables(census: Census, search: SoupSearch, max_objects: int) -> str:
    objects = (
        (
            _object_picture(apgcode),
            f"{escape(name)}<br><code>{escape(apgcode)}</code>",
            f"{count:,}",
            frequency,
            _soup(search, census.samples[apgcode]),
        )
        for apgcode, count, frequency, name in list(_objects(census))[:max_objects]
    )
    parts = [f"<p>{escape(heading(census))}</p>"]
    if census.counts:
        parts.append(_table(("Object", "Name", "Count", "Frequency", "First soup"), objects))
    if (left_out := len(census.counts) - max_objects) > 0:
        parts.append(f"<p>And {counted(left_out, 'rarer kind')}, which to_html() includes.</p>")
    if census.longest_lived:
        rows = ((_soup(search, number), f"{age:,}") for number, age in census.longest_lived)
        parts += f"<h2>{_lifespans_heading(census)}</h2>", _table(("Soup", "Lifespan"), rows)
    if census.unsettled:
        rows = ((_soup(search, number), escape(fate)) for number, fate in census.growth.items())
        parts += f"<h2>{_unsettled_heading(census)}</h2>", _table(("Soup", "Fate"), rows)
    return "\n".join(parts)


def _table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are HTML already."""
    head = "".join(f"<th>{column}</th>" for column in columns)
    body = "".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>\n" for row in rows)
    return f"<table>\n<tr>{head}</tr>\n{body}</table>"


def _soup(search: SoupSearch, number: int) -> str:
    """A soup's picture and number, which unfolds to give its RLE."""
    soup = search.pattern(number)
    rle = f"<details><summary>{number}</summary><pre>{escape(soup.to_text())}</pre></details>"
    return _picture(soup, f"soup {number}") + rle


def _object_picture(apgcode: str) -> str:
    try:
        return _picture(parse(apgcode), apgcode)
    except InputError:  # An `ov_` code holds no cells.
        return ""


def _picture(pattern: Pattern, label: str) -> str:
    box = pattern.bounding_box
    side = max(_PICTURE_SIDE, min(2 * box.width + 16, 3 * _PICTURE_SIDE)) if box else _PICTURE_SIDE
    png = raster.thumbnail_png(value_of(pattern).cells, pattern.rule, size=side)
    return f'<img alt="{escape(label)}" src="data:image/png;base64,{b64encode(png).decode()}">'
