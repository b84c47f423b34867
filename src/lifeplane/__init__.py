"""Conway's Game of Life and its relatives: fast, exact, and all Python.

>>> import lifeplane as lp
>>> lp.named("r-pentomino")[1103].population
116
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lifeplane import _pickles
from lifeplane.errors import LifeError, LossWarning
from lifeplane.version import __version__ as __version__

if TYPE_CHECKING:
    from lifeplane import search, textbook
    from lifeplane.analysis.identify import identify
    from lifeplane.analysis.measures import measure
    from lifeplane.arrays import frames, populations, soup, step, step_in_place
    from lifeplane.catalogue import named
    from lifeplane.pattern import Pattern, load, parse
    from lifeplane.rings import Ring
    from lifeplane.rules.function import rule
    from lifeplane.simulation import Simulation
    from lifeplane.soup_search.api import census, census_soup
    from lifeplane.soup_search.bulk import identify_many
    from lifeplane.view.images import render

__all__ = [
    "LifeError",
    "LossWarning",
    "Pattern",
    "Ring",
    "Simulation",
    "census",
    "census_soup",
    "frames",
    "identify",
    "identify_many",
    "load",
    "measure",
    "named",
    "parse",
    "populations",
    "render",
    "rule",
    "search",
    "soup",
    "step",
    "step_in_place",
    "textbook",
]

# Each is imported when first used, so that a short run pays only for what it needs.
_HOMES = {
    "analysis": ("identify",),
    "analysis.measures": ("measure",),
    "arrays": ("frames", "populations", "soup", "step", "step_in_place"),
    "catalogue": ("named",),
    "soup_search.api": ("census", "census_soup"),
    "soup_search.bulk": ("identify_many",),
    "pattern": ("Pattern", "load", "parse"),
    "rings": ("Ring",),
    "rules.function": ("rule",),
    "simulation": ("Simulation",),
    "view.images": ("render",),
}


def __getattr__(name: str) -> Any:
    if name in ("search", "textbook"):
        return import_module(f"lifeplane.{name}")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"lifeplane.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'lifeplane' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


_pickles.register_old_modules()
