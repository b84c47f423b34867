"""What some soups came to. Tallies add up to the same total in any order."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field

# In a rule that explodes every soup is unsettled: all are counted, and the first ones listed.
MAX_LISTED_UNSETTLED = 1000


@dataclass
class Tally:
    soups: int = 0
    counts: Counter[str] = field(default_factory=Counter)
    samples: dict[str, int] = field(default_factory=dict)  # the first soup to make each object
    unsettled: int = 0
    unsettled_soups: list[int] = field(default_factory=list)

    def add_objects(self, apgcode: str, count: int, first_soup: int) -> None:
        self.counts[apgcode] += count
        self.samples[apgcode] = min(first_soup, self.samples.get(apgcode, first_soup))

    def add_unsettled(self, count: int, soups: Iterable[int]) -> None:
        self.unsettled += count
        self.unsettled_soups = sorted([*self.unsettled_soups, *soups])[:MAX_LISTED_UNSETTLED]

    def add(self, other: Tally) -> None:
        self.soups += other.soups
        for apgcode, count in other.counts.items():
            self.add_objects(apgcode, count, other.samples[apgcode])
        self.add_unsettled(other.unsettled, other.unsettled_soups)

    def copy(self) -> Tally:
        copy = Tally()
        copy.add(self)
        return copy
