"""Boolean functions of a 3×3 neighbourhood, each held in one 512-bit integer.

Bit i is the function's value on neighbourhood i. The bits of i, high to low, are the cells in
reading order: NW N NE W C E SW S SE. So `&`, `|` and `^` combine functions, all cases at once.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.geometry import TRANSFORMS

Offset = tuple[int, int]

CASES = 512
ALWAYS = (1 << CASES) - 1

CENTRE = (0, 0)
SQUARE = tuple((dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1))

# Keyed by the letter that ends a rule's name. Each is in reading order, with the centre.
NEIGHBOURHOODS = {
    "": SQUARE,
    "H": tuple((dx, dy) for dx, dy in SQUARE if dx * dy >= 0),
    "V": tuple((dx, dy) for dx, dy in SQUARE if dx * dy == 0),
}

# Each cell's bit in the number of a neighbourhood.
WEIGHT = {offset: 256 >> place for place, offset in enumerate(SQUARE)}

# The function that is true where that cell lives.
ALIVE = {offset: ALWAYS // ((1 << weight) + 1) << weight for offset, weight in WEIGHT.items()}


@cache
def counts(neighbourhood: str) -> tuple[int, ...]:
    """For each n, the function that is true where exactly n neighbours live."""
    exactly = [ALWAYS]
    for offset in NEIGHBOURHOODS[neighbourhood]:
        if offset != CENTRE:
            alive = ALIVE[offset]
            exactly = [
                (same & ~alive) | (one_fewer & alive)
                for same, one_fewer in zip([*exactly, 0], [0, *exactly], strict=True)
            ]
    return tuple(exactly)


def birth_or_survival(birth: int, survival: int) -> int:
    return (birth & ~ALIVE[CENTRE]) | (survival & ALIVE[CENTRE])


def tabulate(function: Callable[[int], int]) -> int:
    """The truth table of a function of the neighbourhood's number."""
    return sum(1 << case for case in range(CASES) if function(case))


def unpacked(tables: Sequence[int], cases: int = CASES) -> NDArray[np.uint8]:
    """Each bit of each table, as `[table, case]`."""
    size = -(-cases // 8)
    packed = np.frombuffer(b"".join([table.to_bytes(size, "little") for table in tables]), np.uint8)
    return np.unpackbits(packed.reshape(-1, size), axis=1, count=cases, bitorder="little")


def case_of(live_cells: Iterable[Offset]) -> int:
    return sum(WEIGHT[offset] for offset in live_cells)


def bits_at(case: int, offsets: Sequence[Offset]) -> int:
    """The number spelt by those cells of a neighbourhood, high bit first."""
    number = 0
    for offset in offsets:
        number = 2 * number + bool(case & WEIGHT[offset])
    return number


def with_inputs_inverted(table: int) -> int:
    return int(f"{table:0{CASES}b}"[::-1], 2)


@lru_cache(maxsize=256)
def symmetries(table: int) -> frozenset[str]:
    """The names of the transforms that leave a function as it is."""
    return frozenset(
        name
        for name in TRANSFORMS
        if all(table >> case & 1 == table >> image & 1 for case, image in enumerate(images(name)))
    )


@cache
def images(transform: str) -> list[int]:
    """What each neighbourhood becomes under a transform."""
    cases = [0]
    for offset in reversed(SQUARE):
        weight = WEIGHT[TRANSFORMS[transform].point(*offset)]
        cases += [case + weight for case in cases]
    return cases
