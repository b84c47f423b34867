"""Find a circuit for a function of the 3×3 neighbourhood."""

from __future__ import annotations

from lifeplane.rules import truth
from lifeplane.rules.circuit import Circuit, Reader, Wire, trace


def synthesise(table: int) -> Circuit:
    def formula(read: Reader) -> list[Wire]:
        centre = read(0, 0, 0)
        known = {0: centre ^ centre, truth.ALWAYS: ~(centre ^ centre)}

        def build(function: int, place: int) -> Wire:
            if function not in known:
                offset = truth.SQUARE[place]
                weight, alive = truth.WEIGHT[offset], truth.ALIVE[offset]
                dead = function & ~alive
                change = dead ^ ((function & alive) >> weight)
                wire = build(dead | dead << weight, place + 1)
                if change:
                    wire ^= read(*offset, 0) & build(change | change << weight, place + 1)
                known[function] = wire
            return known[function]

        return [build(table, 0)]

    return trace(formula)
