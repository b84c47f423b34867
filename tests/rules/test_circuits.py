import itertools
import re

import numpy as np
import pytest
from rules import definitions
from rules.definitions import FAMILIES, neighbour

from lifeplane.core.geometry import TRANSFORMS
from lifeplane.rules import LIFE, parse_rule
from lifeplane.rules.circuit import Gate
from lifeplane.rules.names import NAMED_RULES

EVERY_NEIGHBOURHOOD = np.array(list(itertools.product((0, 1), repeat=9)), np.uint8).reshape(
    -1, 3, 3
)


def run_circuit(circuit, padded):
    bits = circuit.evaluate(lambda dx, dy, plane: neighbour(padded, dx, dy) >> plane & 1 == 1)
    return sum(bit.astype(np.uint8) << plane for plane, bit in enumerate(bits))


def neighbourhoods(rng, states):
    """Every choice of live neighbours, with each state at the centre and any among the rest."""
    for centre in range(states):
        not_alive = rng.choice([0, *range(2, states)], EVERY_NEIGHBOURHOOD.shape)
        padded = np.where(EVERY_NEIGHBOURHOOD, 1, not_alive).astype(np.uint8)
        padded[:, 1, 1] = centre
        yield padded


def check(definition, rng):
    circuit = parse_rule(definition.text).transition.on_true_states()
    for padded in neighbourhoods(rng, definition.states):
        assert np.array_equal(run_circuit(circuit, padded), definition.step(padded)), (
            definition.text
        )


class Term:
    """An expression, and the row that it is measured from, so that equal rows compare equal."""

    def __init__(self, gates, shape, row):
        self.gates, self.shape, self.row = gates, shape, row

    def gate(self, name, other):
        shape = (name, self.shape, other.shape, other.row - self.row)
        return Term(self.gates, self.gates.setdefault(shape, len(self.gates)), self.row)

    def __and__(self, other):
        return self.gate("&", other)

    def __or__(self, other):
        return self.gate("|", other)

    def __xor__(self, other):
        return self.gate("^", other)

    def __invert__(self):
        return Term(self.gates, ("~", self.shape), self.row)


def gate_count(rule):
    gates = {}
    parse_rule(rule).transition.in_turn()[0].evaluate(
        lambda dx, dy, plane: Term(gates, (dx, plane), dy)
    )
    return len(gates)


class Ternary(np.ndarray):
    def ternary(self, second, third, table):
        return table >> (4 * self + 2 * second + third) & 1


def test_life_in_three_input_gates_on_every_neighbourhood():
    cells = (np.arange(512)[:, None] >> np.arange(9) & 1).view(Ternary)
    circuit = parse_rule("B3/S23").transition.in_turn()[0].fitted(has_ternary=True)
    assert all(len(step.inputs) == 3 for step in circuit.steps if isinstance(step, Gate))
    (lives,) = circuit.evaluate(lambda dx, dy, _: cells[:, 3 * dy + dx + 4])
    neighbours = cells.sum(axis=1) - cells[:, 4]
    assert np.array_equal(lives, (neighbours == 3) | (neighbours == 2) & cells[:, 4])


def test_life_two_rows_at_once_on_every_neighbourhood():
    cells = (np.arange(4096)[:, None] >> np.arange(12) & 1).view(Ternary)
    circuit = LIFE.transition.in_turn()[0].fitted(has_ternary=True).two_rows
    upper, lower = circuit.evaluate(lambda dx, dy, _: cells[:, 3 * dy + dx + 4])
    for lives, square in ((upper, cells[:, :9]), (lower, cells[:, 3:])):
        neighbours = square.sum(axis=1) - square[:, 4]
        assert np.array_equal(lives, (neighbours == 3) | (neighbours == 2) & square[:, 4])


def test_life_on_every_neighbourhood():
    check(definitions.totalistic([3], [2, 3]), np.random.default_rng(0))


@pytest.mark.parametrize(
    "family",
    [name for name in FAMILIES if name not in ("Hensel", "Larger than Life", "table", "tree")],
)
def test_circuits_follow_their_definitions(family):
    rng = np.random.default_rng(1)
    for _ in range(40 if family == "life-like" else 6):
        check(FAMILIES[family](rng), rng)


@pytest.mark.parametrize("births", ["", "0", "12345678", "012345678"])
@pytest.mark.parametrize("survivals", ["", "8", "012345678"])
def test_constant_and_nearly_constant_rules(births, survivals):
    rule = definitions.totalistic(list(map(int, births)), list(map(int, survivals)))
    check(rule, np.random.default_rng(0))


def test_every_number_of_states_decays_to_zero():
    rng = np.random.default_rng(2)
    for states in [*range(3, 20), 127, 128, 129, 255, 256]:
        check(definitions.totalistic([2], [3, 4, 5], states=states), rng)


def test_larger_than_life_of_range_one_is_a_circuit():
    rng = np.random.default_rng(3)
    for _ in range(10):
        check(definitions.random_larger(rng, radius=1), rng)


@pytest.mark.parametrize("text", ["B03/S23", "B0123478/S01234678", "B02/S04V", "B01/S2H"])
def test_b0_circuits_act_on_the_difference_from_the_background(text):
    rule = parse_rule(text)
    circuits, plain = rule.transition.in_turn(), rule.transition.on_true_states()
    for generation in range(4):
        circuit = circuits[generation % len(circuits)]
        truth = run_circuit(plain, EVERY_NEIGHBOURHOOD ^ rule.background(generation))
        shown = run_circuit(circuit, EVERY_NEIGHBOURHOOD)
        assert np.array_equal(shown, truth ^ rule.background(generation + 1))
        assert not shown[0].any()


def test_backgrounds():
    assert [parse_rule("B03/S23").background(g) for g in (0, 1, 2, 10**30 + 1)] == [0, 1, 0, 1]
    assert [parse_rule("B03/S238").background(g) for g in range(3)] == [1, 1, 1]
    assert LIFE.background(1) == 0


def test_which_rules_only_grow():
    assert all(parse_rule(text).only_grows for text in ("Life without Death", "W30"))
    others = ("Life", "B3/S01234567", "B03/S012345678", "012345678/3/3")
    assert not any(parse_rule(text).only_grows for text in others)


def test_circuits_are_small():
    assert gate_count("B3/S23") == 18
    life_like = {text for text in NAMED_RULES.values() if re.fullmatch(r"B\d*/S\d*", text)}
    assert max(map(gate_count, life_like)) <= 30
    assert gate_count("B2-a/S12") <= 35
    assert gate_count(definitions.random_map(np.random.default_rng(4)).text) <= 165


def test_synthesis_repeats_itself():
    from lifeplane.rules.synthesis import synthesise

    table = parse_rule("B2n3/S23-q").table
    assert repr(synthesise(table)) == repr(synthesise(table))


@pytest.mark.parametrize(
    ("text", "symmetries"),
    [
        ("B2-a/S12", set(TRANSFORMS)),
        ("B2/S34H", {"identity", "flip", "swap_xy", "swap_xy_flip"}),
        ("W90", {"identity", "flip_x"}),
        ("W30", {"identity"}),
    ],
)
def test_symmetries(text, symmetries):
    assert parse_rule(text).symmetries == symmetries
