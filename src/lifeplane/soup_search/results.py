"""What a census found: the running tally, and the result that a caller gets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, fields
from typing import Any

from lifeplane._pickles import pickled_as
from lifeplane.analysis.names import name_of
from lifeplane.core.caching import cached_property
from lifeplane.errors import InputError
from lifeplane.pattern import Pattern
from lifeplane.rules import Rule
from lifeplane.soup_search import report
from lifeplane.soup_search.fallback import describe_growth
from lifeplane.soup_search.soups import SoupSearch

# In a rule that explodes every soup is unsettled: all are counted, and the first ones listed.
MAX_LISTED_UNSETTLED = 1000
_RECORDS = 10  # how many of the longest-lived soups are kept
_UNSETTLED_EXAMINED = 10


@dataclass
class SoupTally:
    """What some soups came to. Tallies add up to the same total in any order."""

    soups: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    samples: dict[str, int] = field(default_factory=dict)  # the first soup to make each object
    unsettled: int = 0
    unsettled_soups: list[int] = field(default_factory=list)
    longest_lived: list[tuple[int, int]] = field(default_factory=list)
    # By number, an age by which each soup in the arena had settled, until `find_lifespans` runs.
    ages: dict[int, int] = field(default_factory=dict)
    # These two are the whole search's, and are not added up.
    lifespans_from: int = 0
    seconds: float = 0.0

    @property
    def lifespan_to_beat(self) -> int:
        """A later soup must live longer than this to be among the longest-lived."""
        return self.longest_lived[-1][1] if len(self.longest_lived) == _RECORDS else -1

    def add_objects(self, apgcode: str, count: int, first_soup: int) -> None:
        self.counts[apgcode] += count
        self.samples[apgcode] = min(first_soup, self.samples.get(apgcode, first_soup))

    def add_unsettled(self, count: int, soups: Iterable[int]) -> None:
        self.unsettled += count
        self.unsettled_soups = sorted([*self.unsettled_soups, *soups])[:MAX_LISTED_UNSETTLED]

    def add_lifespans(self, soups: Iterable[tuple[int, int]]) -> None:
        both = [*self.longest_lived, *soups]
        self.longest_lived = sorted(both, key=lambda soup: (-soup[1], soup[0]))[:_RECORDS]

    def add(self, other: SoupTally) -> None:
        self.soups += other.soups
        for apgcode, count in other.counts.items():
            self.add_objects(apgcode, count, other.samples[apgcode])
        self.add_unsettled(other.unsettled, other.unsettled_soups)
        self.add_lifespans(other.longest_lived)
        self.ages |= other.ages


@dataclass(frozen=True, repr=False)
class Census:
    """The objects that some soups left, commonest first. It prints as a table."""

    rule: str
    seed: str
    symmetry: str
    soups: int
    counts: dict[str, int]
    samples: dict[str, int]
    unsettled: int
    unsettled_soups: list[int]
    seconds: float = field(compare=False)
    _search: SoupSearch = field(compare=False)
    # A search that began before lifespans were kept still equals an unbroken one.
    lifespans_from: int = field(compare=False)
    _find_longest_lived: Callable[[], list[tuple[int, int]]] = field(compare=False)

    @property
    def names(self) -> dict[str, str]:
        """The name of each object that has one, by apgcode."""
        found = {apgcode: name_of(apgcode, self._search.rule) for apgcode in self.counts}
        return {apgcode: name for apgcode, name in found.items() if name}

    @cached_property
    def longest_lived(self) -> list[tuple[int, int]]:
        """The number and lifespan of the ten soups that take longest to settle, longest first."""
        return self._find_longest_lived()

    @cached_property
    def growth(self) -> dict[int, str]:
        """What the first ten unsettled soups do, by number. It is found when first wanted."""
        soups = self.unsettled_soups[:_UNSETTLED_EXAMINED]
        return {number: describe_growth(self._search.pattern(number)) for number in soups}

    def sample(self, apgcode: str) -> Pattern:
        """The first soup that left this object."""
        if apgcode not in self.samples:
            raise InputError(f"no soup of this census left {apgcode!r}")
        return self._search.pattern(self.samples[apgcode])

    def to_json(self) -> dict[str, Any]:
        """What `lifeplane census --json` prints, as plain lists and dictionaries."""
        return self._fields() | {
            "longest_lived": list(map(list, self.longest_lived)),
            "growth": {str(number): summary for number, summary in self.growth.items()},
        }

    def to_html(self) -> str:
        """One self-contained page, with a picture of each object and of a soup that makes it."""
        return report.page(self, self._search)

    def __repr__(self) -> str:
        return f"<Census: {report.heading(self)}>"

    def __str__(self) -> str:
        return report.text(self)

    def _repr_html_(self) -> str:
        return report.notebook_table(self, self._search)

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("Census", **self._fields() | {"rule": self._search.rule})

    def _fields(self) -> dict[str, Any]:
        names = (*(each.name for each in fields(self)), "longest_lived")
        return {name: getattr(self, name) for name in names if not name.startswith("_")}


def census_from_fields(
    rule: Rule, seed: str, symmetry: str, longest_lived: list[tuple[int, int]], **others: Any
) -> Census:
    search, longest = SoupSearch(seed, rule, symmetry), longest_lived.copy
    return Census(str(rule), seed, symmetry, **others, _search=search, _find_longest_lived=longest)


def census_from(
    search: SoupSearch, tally: SoupTally, find_longest_lived: Callable[[], list[tuple[int, int]]]
) -> Census:
    counts = dict(sorted(tally.counts.items(), key=lambda item: (-item[1], item[0])))
    return Census(
        rule=str(search.rule),
        seed=search.seed,
        symmetry=search.symmetry,
        soups=tally.soups,
        counts=counts,
        samples={apgcode: tally.samples[apgcode] for apgcode in counts},
        unsettled=tally.unsettled,
        unsettled_soups=tally.unsettled_soups,
        seconds=tally.seconds,
        lifespans_from=tally.lifespans_from,
        _search=search,
        _find_longest_lived=find_longest_lived,
    )
