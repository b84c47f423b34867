"""A decision diagram: a rule's whole table, with equal parts stored once."""

from __future__ import annotations

from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from lifeplane.core.geometry import TRANSFORMS
from lifeplane.errors import LimitError
from lifeplane.rules.truth import WEIGHT, Offset, tabulate

MAX_LINKS = 16_000_000
MAX_CASES = (
    1 << 21
)  # Of a table that is held in full: five states in nine cells, or eight in seven.

# Reordering a diagram can make it far larger, so a search for its symmetries is cut short here.
_MAX_REORDERED_LINKS = 300_000


@dataclass(frozen=True)
class StateTable(ABC):
    """A next state for each choice of the states of `cells`, which are among the nearest nine."""

    states: int
    cells: tuple[Offset, ...]

    @abstractmethod
    def next_state(self, neighbours: Sequence[int]) -> int:
        """The answer for these states of `cells`."""

    @property
    def period(self) -> int:
        return 1

    def truth_tables(self) -> tuple[int, ...]:
        """For a rule of two states."""
        weights = [WEIGHT[cell] for cell in self.cells]
        return (tabulate(lambda case: self.next_state([case // each % 2 for each in weights])),)


@dataclass(frozen=True)
class Diagram(StateTable):
    """To find a cell's next state, start at `root` and follow one link for each of `cells`.

    `links` is an array of native uint32, and a node is `states` of them in a row. The link for
    a cell's state gives the next node's place in the array, or after the last cell the answer.
    """

    root: int
    links: bytes = field(repr=False)

    def next_state(self, neighbours: Sequence[int]) -> int:
        links = memoryview(self.links).cast("I")
        place = self.root
        for state in neighbours:
            place = links[place + state]
        return place


class Nodes:
    """A diagram under construction. Nodes with the same links are one node."""

    def __init__(self, states: int, max_links: int = MAX_LINKS) -> None:
        self.states = states
        self.max_links = max_links
        self.links = array("I")
        self._places: dict[bytes, int] = {}

    def add(self, links: Sequence[int]) -> int:
        """The place of the node with these links."""
        node = array("I", links)
        place = self._places.setdefault(node.tobytes(), len(self.links))
        if place == len(self.links):
            if place + self.states > self.max_links:
                raise LimitError(f"a rule's decision diagram is limited to {MAX_LINKS:,} links")
            self.links += node
        return place

    def finish(self, cells: Sequence[Offset], root: int) -> Diagram:
        return Diagram(self.states, tuple(cells), root, self.links.tobytes())


def symmetries_of(diagram: Diagram) -> frozenset[str]:
    """The transforms that are proved to leave the diagram's answers as they are."""
    found = {"identity"}
    is_small = diagram.states ** len(diagram.cells) <= MAX_CASES
    is_same = _comparing_tables(diagram) if is_small else partial(_same_in_order, diagram)
    for name, transform in TRANSFORMS.items():
        moved = [transform.point(*cell) for cell in diagram.cells]
        if name not in found and set(moved) == set(diagram.cells):
            try:
                if is_same([diagram.cells.index(cell) for cell in moved]):
                    found.add(name)
            except LimitError:
                break
    return frozenset(found)


def _comparing_tables(diagram: Diagram) -> Callable[[list[int]], bool]:
    links, places = np.frombuffer(diagram.links, np.uint32), np.array(diagram.root)
    for _ in diagram.cells:
        places = links[places[..., None] + np.arange(diagram.states)]
    return lambda order: np.array_equal(places, places.transpose(order))


def _same_in_order(diagram: Diagram, order: list[int]) -> bool:
    """Whether the answers are the same when the cells are asked about in another order."""
    states = range(diagram.states)
    nodes = Nodes(diagram.states)
    old_links = memoryview(diagram.links).cast("I")
    copies: dict[tuple[int, int], int] = {}
    answered: dict[tuple[int, int, int], int] = {}
    compared: set[tuple[int, int, int]] = set()

    def copy(place: int, levels: int) -> int:
        """The node with all equal parts merged, which a @TREE does not promise."""
        if levels and (place, levels) not in copies:
            links = [copy(old_links[place + state], levels - 1) for state in states]
            copies[place, levels] = nodes.add(links)
        return copies[place, levels] if levels else place

    def answer(place: int, depth: int, state: int) -> int:
        """What is left of a node once the cell `depth` levels below it is known."""
        if not depth:
            return nodes.links[place + state]
        if (place, depth, state) not in answered:
            if len(answered) * diagram.states > _MAX_REORDERED_LINKS:
                raise LimitError("too large to reorder")
            links = [answer(nodes.links[place + s], depth - 1, state) for s in states]
            answered[place, depth, state] = nodes.add(links)
        return answered[place, depth, state]

    def same(straight: int, shuffled: int, level: int) -> bool:
        if level == len(order):
            return straight == shuffled
        if (straight, shuffled, level) in compared:
            return True
        compared.add((straight, shuffled, level))
        depth = sorted(order[level:]).index(order[level])
        return all(
            same(nodes.links[straight + state], answer(shuffled, depth, state), level + 1)
            for state in states
        )

    root = copy(diagram.root, len(order))
    return same(root, root, 0)
