"""The dense engine's vector code: one generation of a strip of rows."""

from functools import cache, lru_cache, reduce
from operator import or_

import numpy as np

from lifeplane.jit import Code, Value, routine
from lifeplane.rules import Circuit

_PAGE_WORDS, _LINE_WORDS = 512, 8
_PREFETCH_BYTES = 128


def strip_rows(circuits: tuple[Circuit, ...]) -> int:
    """Taller strips share more work, but their code must stay in the instruction cache.

    Even the largest circuits, such as Super's, are a fifth faster with six rows than with two.
    """
    return max(6, min(12, 600 // max(len(circuit.steps) for circuit in circuits)))


@lru_cache(maxsize=64)
def padding_between(size: int, stride: int, strides_in_a_strip: int) -> int:
    """Words to leave after a source of `size` words, before the target starts.

    A load waits for any recent store to the same place in another page, which costs up to a fifth
    of the speed. So the target's rows are put as far as can be from those of the source.
    """
    gaps = np.arange(0, _PAGE_WORDS, _LINE_WORDS) + -size % _LINE_WORDS
    rows = stride * np.arange(-strides_in_a_strip, strides_in_a_strip + 1)[:, None]
    distances = abs((size + gaps + rows + _PAGE_WORDS // 2) % _PAGE_WORDS - _PAGE_WORDS // 2)
    return int(gaps[np.argmin((1 / (1 + distances)).sum(axis=0))])


@routine
def sweep(code: Code, circuit: Circuit, rows: int, prefetching: bool) -> None:
    """Go along the strip a vector at a time, doing all its rows so that they share their sums.

    Where a circuit's shortcut leaves any cell in doubt, that vector of every row is done again.
    """
    source, target, plane_bytes, used_bytes = code.arguments(4)
    circuit = circuit.fitted(code.target.has_cheap_ternary)
    planes = circuit.planes

    def at(buffer: Value, row: int, plane: int) -> Value:
        # In two terms, since an offset for each plane of each row would overflow the registers.
        return buffer + plane_bytes * (row * planes) + plane_bytes * plane

    def column(circuit: Circuit, source: Value, target: Value) -> Value:
        """Write the planes, and return the cells of any row that a shortcut leaves in doubt."""

        @cache
        def read(dx: int, row: int, plane: int) -> Value:
            return code.load(at(source, row, plane) + 8 * dx, 64, code.lanes)

        def next_row(row: int) -> list[Value]:
            return circuit.evaluate(lambda dx, dy, plane: read(dx, row + dy, plane))

        in_doubt = code.constant(0, 64, code.lanes)
        for row in range(rows):
            outputs = next_row(row)
            for plane in range(planes):
                for buffer in (source, target) if prefetching else ():
                    code.prefetch(at(buffer, row, plane) + _PREFETCH_BYTES)
                code.store(at(target, row, plane), outputs[plane])
            in_doubt = reduce(or_, outputs[planes:], in_doubt)
        return in_doubt

    for start in code.range(0, used_bytes, 8 * code.lanes):
        in_doubt = column(circuit.shortcut or circuit, source + start, target + start)
        if circuit.shortcut:
            with code.when(in_doubt.compare("!=", 0).joined().compare("!=", 0)):
                column(circuit, source + start, target + start)


@routine
def count_rows(code: Code, planes: int) -> None:
    """Return the population of some rows."""
    first, rows, plane_bytes, used_bytes, on_board = code.arguments(5)
    total = code.variable(code.constant(0, 64, code.lanes))
    for row in code.range(first, first + rows * planes * plane_bytes, planes * plane_bytes):
        for start in code.range(0, used_bytes, 8 * code.lanes):
            bits = (code.load(row + start + plane_bytes * n, 64, code.lanes) for n in range(planes))
            total.value += (
                reduce(or_, bits) & code.load(on_board + start, 64, code.lanes)
            ).popcount()
    code.returns(total.value.reduce("add"))
