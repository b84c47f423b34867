"""What the page shows in its lists and dialogs: the catalogue, rules, formats and identities."""

from __future__ import annotations

import base64
from functools import cache

import numpy as np

from lifeplane import catalogue, raster
from lifeplane.analysis.identify import identify
from lifeplane.analysis.identity import counted
from lifeplane.analysis.measures import measure
from lifeplane.core.counts import short_number
from lifeplane.errors import InputError, LifeError
from lifeplane.formats import apgcode
from lifeplane.pattern import Pattern, value_of
from lifeplane.raster import Viewport
from lifeplane.runtime.interrupts import Progress
from lifeplane.storage import Cells
from lifeplane.view.player import FASTEST, SLOWEST
from lifeplane.view.studio.messages import box_as_text

_THUMBNAIL_SIDE = 96
_MAX_ASH_PICTURES = 200
_MAX_PLACES = 1000
_PERIODIC = ("still life", "oscillator", "spaceship")
_MEASURES = {
    "mod": "Mod",
    "population": "Population",
    "heat": "Heat",
    "temperature": "Temperature",
    "volatility": "Volatility",
    "strict_volatility": "Strict volatility",
    "rotor": "Rotor",
    "stator": "Stator",
    "min_rule": "Least rule",
    "max_rule": "Greatest rule",
}

# Ships and guns come first, since they are the most fun for a newcomer.
_RANKS = {"spaceship": -2, "gun": -1, "still life": 1}
_FORMATS = (
    ("rle", ".rle", "RLE"),
    ("mc", ".mc", "Macrocell, for huge patterns"),
    ("cells", ".cells", "Plaintext, a picture in . and O"),
    ("life106", ".lif", "Life 1.06, a line for each cell"),
    ("grid", ".txt", "Grid of digits, cells only"),
)
_RULES = (
    *("Life", "HighLife", "Day & Night", "Seeds", "Life without Death", "Morley", "2x2"),
    *("Diamoeba", "Anneal", "Maze", "Replicator", "tlife", "Brian's Brain", "Star Wars"),
    *("Bosco", "LifeHistory", "WireWorld"),
)


def about(upload_limit: int) -> dict[str, object]:
    return {
        "formats": _FORMATS,
        "rules": _RULES,
        "speeds": (SLOWEST, FASTEST),
        "upload_limit": upload_limit,
    }


@cache
def catalogue_entries() -> list[dict[str, object]]:
    return [
        {
            "name": entry.name,
            "aliases": entry.aliases,
            "kind": entry.kind,
            "period": entry.period,
            "description": entry.description,
            "picture": _thumbnail(value_of(catalogue.named(entry.name)).cells),
        }
        for entry in sorted(catalogue.entries(), key=lambda entry: _RANKS.get(entry.kind, 0))
    ]


def identity(pattern: Pattern, progress: Progress) -> dict[str, object]:
    found = identify(pattern, progress=progress)
    # A lifespan counts from the cells that were identified, which may be well into their run.
    settled, summary = pattern.generation + (found.lifespan or 0), found.summary
    when = f"generation {short_number(settled)}"
    if found.lifespan and pattern.generation:
        summary = summary.replace(f"after {counted(found.lifespan, 'generation')}", f"at {when}")
    facts = {
        "Kind": found.name and found.kind,
        "Period": found.period and f"{found.period:,}",
        "Speed": found.speed,
        "Moves by": found.displacement and found.speed and "{}, {}".format(*found.displacement),
        "Lifespan": found.lifespan and not pattern.generation and f"{found.lifespan:,}",
        "Dies at" if found.kind == "dies" else "Settles at": found.lifespan and when,
        "apgcode": found.apgcode,
    }
    ash = [
        {
            "apgcode": code,
            "name": found.names.get(code),
            "count": str(count),
            "picture": _picture_of(code) if place < _MAX_ASH_PICTURES else None,
        }
        for place, (code, count) in enumerate((found.ash or {}).items())
    ]
    measures, period_map = _measures(pattern, progress) if found.kind in _PERIODIC else ({}, None)
    return {
        "title": found.name or found.kind,
        "summary": summary,
        "facts": facts | measures,
        "period_map": period_map,
        "hexagonal": pattern.rule.is_hexagonal,
        "ash": ash,
        "settled": str(settled),
        "has_settled": found.kind in _PERIODIC or found.lifespan == 0,
        "will_settle": found.kind in (*_PERIODIC, "settles"),
    }


def places_of(code: str, pattern: Pattern, progress: Progress) -> dict[str, object]:
    """The boxes of a settled pattern's objects that have this apgcode."""
    try:
        parts = pattern.objects()
    except InputError:
        raise InputError("the objects on this board can't be told apart as it is now") from None
    boxes, codes = [], {}
    for part in parts:
        progress(0)
        shape = value_of(part).cells.to_blocks().shape
        if shape not in codes:
            codes[shape] = identify(part).apgcode
        if codes[shape] == code:
            boxes.append(box_as_text(part.bounding_box))
    if not boxes:
        raise InputError("that object is not there now; identify the pattern again")
    return {
        "boxes": boxes[:_MAX_PLACES],
        "count": len(boxes),
        "generation": str(pattern.generation),
    }


def _measures(
    pattern: Pattern, progress: Progress
) -> tuple[dict[str, str], list[list[int]] | None]:
    """An object's figures by name, and its period map."""
    try:
        record = measure(pattern, progress=progress).to_json()
    except InputError:  # It is too large, or it is several objects.
        return {}, None
    least, most = record["min_population"], record["max_population"]
    record["population"] = least if least == most else f"{least:,} to {most:,}"
    figures = {
        name: _figure(record[key]) for key, name in _MEASURES.items() if record[key] is not None
    }
    return figures, record["period_map"] if record["period"] > 1 else None


def _figure(value: object) -> str:
    return f"{round(value, 2):,}" if isinstance(value, int | float) else str(value)


def _picture_of(code: str) -> dict[str, object] | None:
    try:
        return _thumbnail(apgcode.decode(code))
    except LifeError:  # Codes of growing or oversized objects hold no cells.
        return None


def _thumbnail(cells: Cells) -> dict[str, object] | None:
    box = cells.bounding_box
    if box is None:
        return None
    viewport = Viewport.fit(box, _THUMBNAIL_SIDE, _THUMBNAIL_SIDE)
    shades = raster.rasterise(cells, viewport)
    if viewport.zoom == 0:
        shades = np.where(shades, 255, 0).astype(np.uint8)
    text = base64.b64encode(shades.tobytes()).decode()
    return {"width": viewport.width, "height": viewport.height, "shades": text}
