"""Shrink a network by a random walk through networks with the same output.

A gate matters only in the cases where inverting it would change the output, so any other gate
that agrees with it there can take its place. Now and then a swap leaves some gate unused.
"""

from __future__ import annotations

import random

from lifeplane.rules import truth
from lifeplane.rules.synthesis.matching import gates_giving
from lifeplane.rules.synthesis.network import FIRST_GATE, Network


def shrink(network: Network, rounds: int, chance: random.Random) -> Network:
    best = network.copy()
    _tidy(network)
    for _ in range(rounds):
        for signal in sorted(network.gates, key=lambda _: chance.random()):
            if signal >= FIRST_GATE and signal in network.gates:
                _rewire(network, signal, chance)
        if network.cost() <= best.cost():
            best = network.copy()
    return best


def _rewire(network: Network, signal: int, chance: random.Random) -> None:
    tables = network.tables
    inverted = {signal: tables[signal] ^ truth.ALWAYS}
    for later, (operation, left, right) in network.gates.items():
        if left in inverted or right in inverted:
            inverted[later] = operation(
                inverted.get(left, tables[left]), inverted.get(right, tables[right])
            )
    care = inverted[network.output] ^ tables[network.output]
    # What depends on the gate can't feed it.
    usable = {other: table for other, table in tables.items() if other not in inverted}
    choices = list(gates_giving(tables[signal] & care, care, usable))
    if not choices:
        return
    _, left, right = choices[0]
    if left == right:
        _bypass(network, signal, left)
    else:
        choice = choices[int(chance.random() * len(choices))]
        if choice == network.gates[signal]:
            return
        network.gates[signal] = choice
    _tidy(network)


def _bypass(network: Network, signal: int, substitute: int) -> None:
    renamed = {signal: substitute}
    for later, (operation, left, right) in network.gates.items():
        network.gates[later] = operation, renamed.get(left, left), renamed.get(right, right)
    network.output = renamed.get(network.output, network.output)


def _tidy(network: Network) -> None:
    """Drop unused gates, put the rest in working order, and bring their tables up to date."""
    gates = {signal: gate for signal, gate in network.gates.items() if signal < FIRST_GATE}
    gates.update(network.needed())
    tables = {signal: network.tables[signal] for signal in range(FIRST_GATE)}
    for signal, (operation, left, right) in gates.items():
        if signal >= FIRST_GATE:
            tables[signal] = operation(tables[left], tables[right])
    network.gates, network.tables = gates, tables
