"""Vector code for rows in which column c is bit c % 64 of word c // 64.

It is slower than the dense engine's interleaved rows, but each row stands alone and packs in one
instruction. A word must be readable before each row, and `SLACK` words after it.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache

from lifeplane.jit import Code, Value, routine
from lifeplane.rules import Circuit

SLACK = 9  # The widest vector, and the word to its right.


@routine
def step_row(code: Code, circuit: Circuit, transposed: bool) -> None:
    """Compute the next generation of `words` words. `plane_size` counts bytes."""
    above, middle, below, target, words, plane_size, parameters = code.arguments(7)
    rows = {-1: above, 0: middle, 1: below}
    for offset in code.range(0, words * 8, 8 * code.lanes):

        @cache
        def read(dx: int, dy: int, plane: int, offset: Value = offset) -> Value:
            if plane >= circuit.planes:
                return code.load(
                    parameters + 8 * code.lanes * (plane - circuit.planes), 64, code.lanes
                )
            if transposed:
                dx, dy = dy, dx
            address = rows[dy] + offset + plane_size * plane
            bits, beside = (code.load(address + 8 * step, 64, code.lanes) for step in (0, dx))
            return {-1: bits << 1 | beside >> 63, 0: bits, 1: bits >> 1 | beside << 63}[dx]

        for plane, bits in enumerate(circuit.evaluate(read)):
            code.store(target + offset + plane_size * plane, bits)


def _each_word(
    code: Code, item_size: int, items: Value, stride: Value, width: Value, *, inward: bool
) -> Iterator[tuple[Value, Value]]:
    """Two loops, giving each word's offset and the address of its 64 items side by side.

    The first takes the words that lie so in the array. The second goes through a copy.
    """
    direct = stride.compare("==", item_size).choose(width & -64, 0)
    for column in code.range(0, direct, 64):
        yield column >> 3, items + column * item_size

    staging = code.scratch(64 * item_size)

    def copy(column: Value) -> None:
        rest = width - column
        for index in code.range(0, rest.compare("<", 64).choose(rest, 64)):
            outer, inner = items + (column + index) * stride, staging + index * item_size
            source, target = (outer, inner) if inward else (inner, outer)
            code.store(target, code.load(source, 8 * item_size))

    for column in code.range(direct, width, 64):
        if inward:
            code.store(staging, code.constant(0, 8 * item_size, 64))
            copy(column)
        yield column >> 3, staging
        if not inward:
            copy(column)


@routine
def pack_row(code: Code, item_size: int, planes: int) -> None:
    """Pack `width` integers that lie `stride` bytes apart."""
    items, stride, width, row, plane_size = code.arguments(5)
    for offset, address in _each_word(code, item_size, items, stride, width, inward=True):
        states = code.load(address, 8 * item_size, 64)
        for plane in range(planes):
            bits = states & (1 << plane) if planes > 1 else states
            code.store(row + offset + plane_size * plane, bits.compare("!=", 0).joined())


@routine
def unpack_row(code: Code, item_size: int, planes: int) -> None:
    items, stride, width, row, plane_size = code.arguments(5)
    for offset, address in _each_word(code, item_size, items, stride, width, inward=False):
        states = code.constant(0, 8, 64)
        for plane in range(planes):
            bits = code.load(row + offset + plane_size * plane, 64).regrouped(1)
            states |= bits.resized(8, signed=True) & (1 << plane)
        code.store(address, states.resized(8 * item_size))
