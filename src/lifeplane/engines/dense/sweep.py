"""The dense engine's vector code: one generation of a strip of rows."""

from functools import cache

from lifeplane.jit import Code, Value, routine
from lifeplane.rules import Circuit


@routine
def sweep(code: Code, circuit: Circuit, rows: int) -> None:
    """Go along the strip a vector at a time, doing all its rows so that they share their sums."""
    source, target, plane_bytes, used_bytes = code.arguments(4)
    circuit, row_bytes = circuit.fitted(code.target.has_cheap_ternary), plane_bytes * circuit.planes
    for offset in code.range(0, used_bytes, 8 * code.lanes):
        _column(code, circuit, rows, source + offset, target + offset, row_bytes, plane_bytes)


def _column(
    code: Code,
    circuit: Circuit,
    rows: int,
    source: Value,
    target: Value,
    row_bytes: Value,
    plane_bytes: Value,
) -> None:
    @cache
    def offset(row: int, plane: int) -> Value:
        return row_bytes * row + plane_bytes * plane

    @cache
    def read(dx: int, row: int, plane: int) -> Value:
        return code.load(source + offset(row, plane) + 8 * dx, 64, code.lanes)

    def next_row(row: int) -> list[Value]:
        return circuit.evaluate(lambda dx, dy, plane: read(dx, row + dy, plane))

    for row in range(rows):
        for plane, vector in enumerate(next_row(row)):
            code.store(target + offset(row, plane), vector)
