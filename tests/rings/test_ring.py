import pickle
import random
import sys
from functools import cache

import numpy as np
import pytest
from support import python

from lifeplane.errors import InputError, LifeError, LimitError
from lifeplane.rings import Ring

ADDITIVE = [0, 60, 90, 102, 150, 170, 204, 240, 255, 195, 165, 153, 105, 85, 51, 15]


def brute_step(cells, rule):
    """One generation by the definition, along the last axis."""
    cells = np.asarray(cells, np.int64)
    return rule >> (4 * np.roll(cells, 1, -1) + 2 * cells + np.roll(cells, -1, -1)) & 1


def brute_history(text, rule, generations):
    history = [np.array([int(cell) for cell in text])]
    for _ in range(generations):
        history.append(brute_step(history[-1], rule))
    return np.array(history)


def spelled(cells):
    return "".join(map(str, cells))


def random_text(rng, size):
    return spelled(rng.choices("01", k=size))


@cache
def every_ring(size):
    """The cells of each ring, numbered by its bits, and the same as text."""
    rings = np.arange(2**size)[:, None] >> np.arange(size) & 1
    return rings, [spelled(ring) for ring in rings.tolist()]


@cache
def one_of_each_necklace(size):
    """The numbers of rings, no two of which are rotations of each other."""
    rings, _ = every_ring(size)
    turned = np.array([np.roll(rings, turn, 1) @ (1 << np.arange(size)) for turn in range(size)])
    least = np.unique(turned.min(axis=0))
    return turned[np.arange(len(least)) % size, least].tolist()


def check_every_ring(size, rule, generations=10**18 + 3, numbers=None):
    rings, texts = every_ring(size)
    following = brute_step(rings, rule) @ (1 << np.arange(size))

    far, power = np.arange(2**size), following
    for digit in bin(generations)[:1:-1]:
        far, power = power[far] if digit == "1" else far, power[power]

    first_stable = np.where(following == np.arange(2**size), 0, -1)
    while (newly := (first_stable < 0) & (first_stable[following] >= 0)).any():
        first_stable[newly] = first_stable[following][newly] + 1

    for index in numbers or range(2**size):
        ring = Ring(texts[index], rule)
        assert str(ring.advance(generations)) == texts[far[index]]
        stable = ring.first_stable_generation()
        assert (-1 if stable is None else stable) == first_stable[index], ring


@pytest.mark.parametrize("rule", [*ADDITIVE, 30, 110])
def test_every_ring_of_up_to_twelve_cells(rule):
    for size in range(1, 13):
        check_every_ring(size, rule)


@pytest.mark.parametrize("size", range(5, 13))
def test_every_other_rule_on_every_ring_but_for_rotation(size):
    for rule in set(range(256)).difference(ADDITIVE):
        check_every_ring(size, rule, generations=1, numbers=one_of_each_necklace(size))


def test_every_rule_on_every_tiny_ring():
    for rule in range(256):
        for size in 1, 2, 3, 4:
            check_every_ring(size, rule)


def test_every_rule_on_random_larger_rings():
    rng = random.Random(1)
    for rule in range(256):
        for size in (rng.choice([63, 64, 65, 127, 128, 129]), rng.randrange(13, 1500)):
            text, generations = random_text(rng, size), rng.randrange(40)
            history = brute_history(text, rule, generations)
            ring = Ring(text, rule)
            assert str(ring.advance(generations)) == spelled(history[-1])
            assert np.array_equal(ring.diagram(generations), history)


@pytest.mark.parametrize("rule", [*ADDITIVE, 4, 32, 128, 136, 184, 232, 254])
def test_stabilising_on_random_larger_rings(rule):
    rng = random.Random(rule)
    for size, copies in [(64, 1), (128, 1), (16, 3), (32, 5), (50, 1), (1, 21)]:
        text = random_text(rng, size) * copies
        history = brute_history(text, rule, 200)
        stable = np.flatnonzero((history[1:] == history[:-1]).all(axis=1))
        expected = stable[0] if len(stable) else None
        assert Ring(text, rule).first_stable_generation() == expected


def test_one_cell_among_64_takes_32_generations_not_16():
    text = "1" + "0" * 63
    assert brute_history(text, 90, 32).sum(axis=1)[-2:].tolist() == [32, 0]
    assert Ring(text).first_stable_generation() == 32


def test_rule_90_jumps_by_a_power_of_two_on_ten_million_cells():
    cells = np.random.default_rng(1).integers(0, 2, 10**7, np.uint8)
    distance = 2**300 % len(cells)
    expected = np.roll(cells, distance) ^ np.roll(cells, -distance)
    assert np.array_equal(Ring(cells).advance(2**300).to_array(), expected)


def test_a_drift_is_noticed_long_before_it_has_gone_round():
    # Under Rule 2, lone cells move one place to the left.
    cells = np.zeros(1_000_003, np.uint8)
    cells[[5, 77, 600_000]] = 1
    ring = Ring(cells, 2)
    expected = np.roll(cells, -(10**100 % len(cells)))
    assert np.array_equal(ring.advance(10**100, limit=1000).to_array(), expected)
    assert ring.first_stable_generation(limit=1000) is None


def test_a_long_diagram_is_made_in_parts():
    cells = np.random.default_rng(2).integers(0, 2, 4_000_000, np.uint8)
    diagram = Ring(cells, 30).diagram(18)[:, :1000]
    assert np.array_equal(diagram[1:, 1:-1], brute_step(diagram[:-1], 30)[:, 1:-1])
    assert np.array_equal(diagram[0], cells[:1000])


def test_past_the_limit_the_answer_is_undecided():
    ring = Ring(random_text(random.Random(1), 200), 30)
    with pytest.raises(LifeError, match=r"undecided.*1,000 generations"):
        ring.first_stable_generation(limit=1000)
    with pytest.raises(LifeError, match="undecided"):
        ring.advance(10**30, limit=1000)


def test_the_limit_itself_is_searched():
    ring = Ring("1" * 19 + "0", 128)  # The run of ones loses a cell at each end.
    assert ring.first_stable_generation(limit=10) == 10
    with pytest.raises(LifeError, match="undecided"):
        ring.first_stable_generation(limit=9)


@pytest.mark.parametrize(
    "cells",
    [
        [0, 1, 1, 0],
        (False, True, True, False),
        np.array([0.0, 1.0, 1.0, 0.0]),
        list("0110"),
        b"0110",
        bytes([0, 1, 1, 0]),
        Ring("0110", 30),
    ],
)
def test_any_sequence_of_cells(cells):
    assert Ring(cells) == Ring("0110")


def test_a_ring_is_a_value():
    ring = Ring(iter([0, 1, 1]), "Rule 30")
    assert (repr(ring), len(ring), list(ring)) == ("Ring('011', rule=30)", 3, [0, 1, 1])
    assert {ring, pickle.loads(pickle.dumps(ring))} == {Ring("011", 30)}
    assert ring not in (Ring("011", 90), Ring("0110", 30))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Ring(""), "at least one cell"),
        (lambda: Ring([]), "at least one cell"),
        (lambda: Ring("0120"), r"not '2' \(cell 3"),
        (lambda: Ring([0, 256]), "cell 1.*not 256"),
        (lambda: Ring([0, None]), "cell 1.*not None"),
        (lambda: Ring([[0, 1], [1, 0]]), "one dimension"),
        (lambda: Ring({0, 1}), "not set"),
        (lambda: Ring(101), "not int"),
        (lambda: Ring("01", 256), "0 to 255"),
        (lambda: Ring("01", "B3/S23"), "0 to 255"),
        (lambda: Ring("01").advance(-1), "0 or more"),
        (lambda: Ring("01").advance(1.5), "whole number"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_a_diagram_too_large_is_refused():
    with pytest.raises(LimitError, match="diagram is limited"):
        Ring("01").diagram(10**18)


@pytest.mark.skipif(sys.platform != "linux", reason="limits the address space")
def test_a_diagram_near_the_end_of_the_address_space_is_a_life_error():
    code = """
import re, resource, pathlib, lifeplane as lp
ring = lp.Ring("1" * 1000, 30)
used = int(re.search(r"VmSize:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) << 10
resource.setrlimit(resource.RLIMIT_AS, 2 * (used + 420 * 10**6,))
try:
    ring.diagram(400_000 - 1)
except lp.LifeError as error:
    print(error)
"""
    ended = python(code)
    assert "memory" in ended.stdout, ended.stderr


def test_memory_that_runs_out_midway_is_a_life_error(monkeypatch):
    def refuse(*_, **__):
        raise MemoryError

    ring = Ring("0110", 30)
    monkeypatch.setattr(np, "unpackbits", refuse)
    for call in (lambda: ring.diagram(3), ring.to_array, lambda: list(ring)):
        with pytest.raises(LifeError, match="out of memory"):
            call()


def test_a_generation_past_the_default_search_is_stepped_to(monkeypatch):
    monkeypatch.setattr("lifeplane.rings.ring.SEARCH_GENERATIONS", 10)
    text = random_text(random.Random(1), 200)
    assert str(Ring(text, 30).advance(500)) == spelled(brute_history(text, 30, 500)[-1])
    with pytest.raises(LimitError, match="undecided"):
        Ring(text, 30).advance(10_001)


@pytest.mark.parametrize("rule", [90, 30])
def test_progress_can_cancel(rule):
    def cancel(fraction):
        assert 0 <= fraction <= 1
        raise TimeoutError

    with pytest.raises(TimeoutError):
        Ring(random_text(random.Random(1), 200), rule).advance(10**6, progress=cancel)
