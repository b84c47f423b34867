"""Find a small circuit for a function of the 3×3 neighbourhood.

Each attempt starts from the adders that count neighbours, completes a circuit by decomposition,
and then shrinks it by rewiring. The effort is counted in steps and the choices are seeded, so a
rule gets the same circuit on every machine, and with it the same entry in the compiled-code cache.
"""

from __future__ import annotations

import random

from lifeplane.rules import truth
from lifeplane.rules.circuit import Circuit, trace
from lifeplane.rules.synthesis.counting import starting_points
from lifeplane.rules.synthesis.decomposing import Decomposer
from lifeplane.rules.synthesis.network import Network
from lifeplane.rules.synthesis.rewiring import shrink

# More attempts gain more than longer rewiring. These keep a Life-like rule near 20 ms, and the
# hardest MAP rule near 200 ms.
_MAX_ATTEMPTS = 32
_GATES_IN_ALL_ATTEMPTS = 1600
_FINALISTS = 4
_REWIRING_EFFORT = 8000
_TOO_LARGE_TO_REWIRE = 100


def synthesise(table: int) -> Circuit:
    # Every gate here gives 0 on an empty neighbourhood, so a birth there needs a last inversion.
    inverted = bool(table & 1)
    network = _smallest_network(table ^ truth.ALWAYS if inverted else table)
    return trace(lambda read: [~network.wire(read) if inverted else network.wire(read)])


def _smallest_network(table: int) -> Network:
    chance = random.Random(0)
    starts = starting_points(table)
    attempts: list[Network] = []
    gates = 0
    while len(attempts) < _MAX_ATTEMPTS and gates < _GATES_IN_ALL_ATTEMPTS:
        network, splitters = starts[len(attempts) % len(starts)]
        attempts.append(Decomposer(network.copy(), splitters, chance).complete(table))
        gates += attempts[-1].cost()
    finalists = sorted(attempts, key=Network.cost)[:_FINALISTS]
    # A round of rewiring takes time in proportion to the square of the size.
    rounds = min(_REWIRING_EFFORT // (finalists[0].cost() + 20) ** 2, 4)
    best = min((shrink(network, rounds, chance) for network in finalists), key=Network.cost)
    return best if best.cost() > _TOO_LARGE_TO_REWIRE else shrink(best, 2 * rounds + 1, chance)
