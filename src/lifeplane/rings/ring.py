"""The ring as users hold it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane._pickles import pickled_as
from lifeplane.core.arrays import to_numpy
from lifeplane.core.counts import whole_number
from lifeplane.errors import InputError, LimitError, memory_failures_named
from lifeplane.formats.ring import check_size, read_ring
from lifeplane.rings import cycles, stepping
from lifeplane.rings.additive import AdditiveRule
from lifeplane.rings.bits import pack, unpack
from lifeplane.runtime.interrupts import Progress

DEFAULT_RULE = 90
# Each bound of the default search for a cycle takes about a second.
SEARCH_GENERATIONS = 10**8
SEARCH_CELL_UPDATES = 3 * 10**10
# With no `limit`, `advance` steps up to this many times as far as the default search goes.
_RUN_LIMIT_FACTOR = 1000
MAX_DIAGRAM_CELLS = 4 * 10**9
_THUMBNAIL_CELLS = 1 << 24


class Ring:
    """An immutable circle of cells under an elementary rule, numbered 0 to 255.

    `cells` is text such as "0010110", or any sequence of 0 and 1. The rule is by default the one
    that the text states, or else 90.
    """

    __slots__ = ("_bits", "_rule", "_size")

    @memory_failures_named()
    def __init__(self, cells: str | bytes | Iterable[int], rule: int | str | None = None) -> None:
        stated = None
        if isinstance(cells, bytes | bytearray):
            cells = bytes(cells) if cells.strip(b"\0\1") else np.frombuffer(cells, np.uint8)
        if isinstance(cells, str | bytes):
            cells, _, stated = read_ring(cells, "the ring")
        self._rule = _rule_number((stated or DEFAULT_RULE) if rule is None else rule)
        array = _cell_array(cells)
        self._bits, self._size = pack(array), len(array)

    @property
    def rule(self) -> int:
        return self._rule

    @property
    def population(self) -> int:
        return self._bits.bit_count()

    @memory_failures_named()
    def advance(
        self,
        generations: int = 1,
        *,
        limit: int | None = None,
        progress: Progress | None = None,
    ) -> Ring:
        """The ring that many generations later.

        An additive rule jumps there. Any other steps until it arrives or repeats, and raises a
        `LifeError` if it has done neither after `limit` generations.
        """
        generations = whole_number(generations, "generations")
        steps = self._limit(limit)
        if additive := AdditiveRule.of(self._rule):
            return self._with(additive.advance(self._bits, self._size, generations, progress))
        if limit is None and generations <= _RUN_LIMIT_FACTOR * steps:
            steps = generations
        search = cycles.find_cycle(
            self._bits, self._size, self._rule, min(generations, steps), progress
        )
        bits = cycles.extrapolate(search, self._size, self._rule, generations)
        if bits is None:
            raise self._undecided("that generation", steps)
        return self._with(bits)

    @memory_failures_named()
    def first_stable_generation(
        self, *, limit: int | None = None, progress: Progress | None = None
    ) -> int | None:
        """The first generation that equals the next, this ring being 0; None for never.

        Under an additive rule the answer is always exact. Under any other, a `LifeError` says
        that it is undecided if the ring has not repeated after `limit` generations.
        """
        steps = self._limit(limit)
        if additive := AdditiveRule.of(self._rule):
            return additive.first_stable_generation(self._bits, self._size)
        # It takes one step more to see that the last generation allowed equals the next.
        search = cycles.find_cycle(self._bits, self._size, self._rule, steps + 1, progress)
        if search.period is None:
            raise self._undecided("whether the ring stabilises", steps)
        return search.generation - 1 if search.is_stable else None

    @memory_failures_named()
    def diagram(self, generations: int) -> NDArray[np.uint8]:
        """The space-time diagram, of shape (generations + 1, N): row t is generation t."""
        generations = whole_number(generations, "generations")
        if (generations + 1) * self._size > MAX_DIAGRAM_CELLS:
            raise LimitError(
                f"a diagram is limited to {MAX_DIAGRAM_CELLS:,} cells; "
                "advance the ring first, and draw fewer generations"
            )
        return stepping.diagram(self._bits, self._size, self._rule, generations)

    @memory_failures_named()
    def to_array(self) -> NDArray[np.uint8]:
        return unpack(self._bits, self._size)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:  # NumPy requires an error where a copy is unavoidable.
            raise InputError("a ring holds its cells as bits, so an array of them is a copy")
        return np.asarray(self.to_array(), dtype)

    def __len__(self) -> int:
        return self._size

    @memory_failures_named()
    def __iter__(self) -> Iterator[int]:
        return iter(self.to_array().tobytes())

    @memory_failures_named()
    def __str__(self) -> str:
        return f"{self._bits:0{self._size}b}"[::-1]

    def __repr__(self) -> str:
        if self._size > 200:
            return f"<Ring of {self._size:,} cells, {self.population:,} alive, rule={self._rule}>"
        return f"Ring({str(self)!r}, rule={self._rule})"

    def _repr_png_(self) -> bytes:
        """For a notebook: its history, until the light cones of a cell meet."""
        from lifeplane.raster import thumbnail_png
        from lifeplane.rules import LIFE
        from lifeplane.storage import Blocks

        generations = min(self._size // 2, _THUMBNAIL_CELLS // self._size)
        return thumbnail_png(Blocks.from_array(self.diagram(generations)), LIFE)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ring):
            return NotImplemented
        return (self._bits, self._size, self._rule) == (other._bits, other._size, other._rule)

    def __hash__(self) -> int:
        return hash((self._bits, self._size, self._rule))

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("Ring", bits=self._bits, size=self._size, rule=self._rule)

    def _with(self, bits: int) -> Ring:
        return ring_from_bits(bits, self._size, self._rule)

    def _limit(self, limit: int | None) -> int:
        if limit is None:
            return min(SEARCH_GENERATIONS, SEARCH_CELL_UPDATES // self._size)
        return whole_number(limit, "limit")

    def _undecided(self, question: str, limit: int) -> LimitError:
        return LimitError(
            f"{question} is undecided: Rule {self._rule} is not additive, and the ring did not "
            f"repeat within the limit of {limit:,} generations; a higher limit may settle it"
        )


def ring_from_bits(bits: int, size: int, rule: int) -> Ring:
    ring = object.__new__(Ring)
    ring._bits, ring._size, ring._rule = bits, size, rule
    return ring


def _rule_number(rule: int | str) -> int:
    if isinstance(rule, str):
        match = re.fullmatch(r"\s*(?:rule|w)?[ _-]?([0-9]{1,9})\s*", rule, re.IGNORECASE)
        if not match:
            raise InputError(f"a ring's rule is a number from 0 to 255, not {rule!r:.60}")
        rule = int(match[1])
    number = whole_number(rule, "a ring's rule", least=None)
    if not 0 <= number <= 255:
        raise InputError(f"a ring's rule is a number from 0 to 255, not {number}")
    return number


def _cell_array(cells: Any) -> NDArray[np.uint8]:
    if not isinstance(cells, Iterable) or isinstance(cells, Set | Mapping):
        raise InputError(f"a ring is text or a sequence of 0 and 1, not {type(cells).__name__}")
    listed = cells if hasattr(cells, "__array__") else list(cells)
    array = to_numpy(listed, "a ring is a flat sequence of 0 and 1")
    if array.ndim != 1:
        raise InputError(f"a ring has one dimension, but these cells have the shape {array.shape}")
    check_size(len(array))
    dead, alive = ("0", "1") if array.dtype.kind == "U" else (0, 1)
    lives = array == alive
    if not (valid := lives | (array == dead)).all():
        index = int(valid.argmin())
        raise InputError(f"cell {index}: a ring's cells are 0 and 1, not {array.item(index)!r:.60}")
    states: NDArray[np.uint8] = lives.view(np.uint8)
    return states
