"""That the search for ships misses none: against SAT, known ships and the plain stepper."""

import base64
from itertools import islice

import numpy as np
import pytest
from rules import definitions

import lifeplane as lp
from lifeplane.jit import I64, Span, kernel
from lifeplane.search import periodic, ships
from lifeplane.search.spaceships import checkpoints, next_rows
from lifeplane.search.spaceships.checkpoints import _insert
from lifeplane.search.spaceships.next_rows import list_rows
from lifeplane.search.spaceships.sequence import Speed

SAT_SYMMETRY = {"asymmetric": "C1", "odd": "D2_+1", "even": "D2_+2", "gutter": "D2_+1"}
CASES = (np.arange(512)[:, None] >> np.arange(8, -1, -1) & 1).reshape(-1, 3, 3)
WEIGHTS = 1 << np.arange(8, -1, -1)


def mirror_rule(seed, is_fast):
    """A table with no other symmetry: Life with some entries changed, or a sparse one with B2."""
    rng, centre = np.random.default_rng(seed), CASES[:, 1, 1]
    count = CASES.sum(axis=(1, 2)) - centre
    if is_fast:
        lives = (rng.random(512) < 0.35) & (count >= 2) & (count <= 4)
    else:
        lives = ((count == 3) | (count + centre == 3)) ^ ((rng.random(512) < 0.15) & (count >= 2))
    return lives[np.minimum(CASES[:, :, ::-1].reshape(-1, 9) @ WEIGHTS, np.arange(512))]


def spelling(lives):
    return "MAP" + base64.b64encode(np.packbits(lives)).decode().rstrip("=")


def stepped(lives, padded):
    cells = (definitions.neighbour(padded, dx, dy) for dy in (-1, 0, 1) for dx in (-1, 0, 1))
    return lives[sum(weight * each for weight, each in zip(WEIGHTS, cells, strict=True))]


def envelope(ship, lives, cells, period):
    """Every cell that lives in a period, once the plain stepper has shown the speed to be right."""
    phases = [np.pad(ship.to_array().astype(bool), period + 1)]
    for _ in range(period):
        phases.append(stepped(lives, np.pad(phases[-1], 1)))
    assert np.array_equal(phases[-1], np.roll(phases[0], -cells, axis=0))
    shapes = [definitions.trimmed(phase).tolist() for phase in phases]
    for shorter in range(1, period):
        moved = np.roll(phases[0], -(cells * shorter // period), axis=0)
        assert shapes[shorter] != shapes[0] or not np.array_equal(phases[shorter], moved)
    return definitions.trimmed(np.any(phases, axis=0))


def has_symmetry(cells, symmetry):
    width = cells.shape[1]
    return symmetry == "asymmetric" or (
        np.array_equal(cells, cells[:, ::-1])
        and width % 2 == (symmetry != "even")
        and not (symmetry == "gutter" and cells[:, width // 2].any())
    )


def narrowest_by_sat(lives, cells, period, symmetry):
    for width in range(1, 6) if symmetry == "asymmetric" else range(1 + (symmetry == "even"), 9, 2):
        wanted = width, 5 + cells, period, (0, -cells), spelling(lives), SAT_SYMMETRY[symmetry]
        for ship in islice(periodic(*wanted), 20):
            if has_symmetry(covered := envelope(ship, lives, cells, period), symmetry):
                return covered.shape[1]
    return None


# Few rules have a small ship of a given speed. These seeds were picked by running small patterns.
@pytest.mark.parametrize(
    ("cells", "period", "symmetry", "seed"),
    [
        (1, 2, "gutter", 56),
        (1, 3, "asymmetric", 241),
        (1, 6, "asymmetric", 241),
        (1, 4, "odd", 11),
        (2, 5, "even", 168),
        (2, 4, "gutter", 797),
        (2, 6, "asymmetric", 93),
        (3, 6, "even", 259),
        (2, 3, "asymmetric", 1916),
        (1, 1, "odd", 0),
        (1, 1, "gutter", 0),
        (2, 2, "even", 0),
        (3, 3, "odd", 13),
    ],
)
def test_a_ship_is_found_in_the_least_width_in_which_sat_finds_one(cells, period, symmetry, seed):
    lives = mirror_rule(seed, is_fast=2 * cells > period)
    width = narrowest_by_sat(lives, cells, period, symmetry)
    ship = next(ships(f"{cells}c/{period}", width, symmetry, spelling(lives)))
    covered = envelope(ship, lives, cells, period)
    assert covered.shape[1] <= width
    assert has_symmetry(covered, symmetry)


@pytest.mark.parametrize("seed", range(4))
def test_sat_agrees_under_any_rule(seed):
    lives = mirror_rule(seed, is_fast=False)
    for cells, period in (1, 3), (1, 4), (2, 5):
        ship = next(ships(f"{cells}c/{period}", 5, rule=spelling(lives)), None)
        height = len(envelope(ship, lives, cells, period)) if ship else 7
        by_sat = next(periodic(5, height, period, (0, -cells), spelling(lives)), None)
        assert bool(ship) == bool(by_sat)


@pytest.mark.parametrize(
    ("name", "cells", "period", "symmetry"),
    [
        ("LWSS", 2, 4, "asymmetric"),
        ("HWSS", 2, 4, "asymmetric"),
        ("turtle", 1, 3, "even"),
        ("dart", 1, 3, "odd"),
        ("brain", 1, 3, "gutter"),
        ("44P5H2V0", 2, 5, "odd"),
    ],
)
def test_a_known_ship_is_not_missed(name, cells, period, symmetry):
    known, life = lp.named(name), lp.rules.parse_rule("B3/S23").tables[0].astype(bool)
    turned = (known.transform(turn) for turn in ("identity", "rcw", "flip", "rccw"))
    [upward] = [p for p in turned if p[period] == p.translate(0, -cells)]
    covered = envelope(upward, life, cells, period)
    assert has_symmetry(covered, symmetry)
    found = next(ships(f"{cells}c/{period}", covered.shape[1], symmetry, timeout=20))
    assert has_symmetry(envelope(found, life, cells, period), symmetry)


# qfind 2.4b finds none either.
@pytest.mark.parametrize(
    ("speed", "width", "symmetry"),
    [("c/4", 14, "even"), ("c/3", 11, "asymmetric"), ("c/6", 11, "odd"), ("c/5", 15, "gutter")],
)
def test_none(speed, width, symmetry):
    assert list(ships(speed, width, symmetry)) == []


def test_partials_with_one_hash_are_told_apart():
    """Each is put where the look-up for another will meet it, with the same bits of hash."""
    entries = np.array([[0, 0, 0], [5, 6, 0], [5, 7, 0], [4, 6, 0], [5, 6, 2], [5, 6, 256]])
    store = checkpoints._Store(3, entries, np.zeros(16, np.uint32))
    assert [insert(store, number) for number in range(1, 6)] == [1, 1, 1, 1, 0]


@kernel
def insert(store: checkpoints._Store, number: int) -> int:
    return _insert(store, number, 12345)


@kernel
def listed(
    allowed: Span[I64], columns: int, given: Span[I64], least: int, rows: Span[I64], room: Span[I64]
) -> int:
    return list_rows(allowed, columns, given[0], given[1], given[2], least, rows, room)


def whole_rows(halves, columns, symmetry):
    """With two dead cells on each side."""
    right = np.asarray(halves)[..., None] >> np.arange(columns) & 1
    left = {"asymmetric": [], "odd": [right[..., :0:-1]], "even": [right[..., ::-1]]}
    gutter = [right[..., ::-1], 0 * right[..., :1]]
    dead = np.zeros((*right.shape[:-1], 2), int)
    return np.concatenate([dead, *left.get(symmetry, gutter), right, dead], axis=-1)


@pytest.mark.parametrize("symmetry", SAT_SYMMETRY)
@pytest.mark.parametrize("columns", [1, 4, 5, 11, 32])
def test_every_row_that_can_come_next_is_listed(columns, symmetry):
    rng, lives = np.random.default_rng(columns), mirror_rule(columns, is_fast=False)
    table = sum(int(cell) << case for case, cell in enumerate(lives))
    allowed = next_rows.allowed_chunks(table, symmetry)
    rows, room, total = np.zeros(next_rows.MAX_LISTED, np.int64), np.zeros(16, np.int64), 0
    for _ in range(30):
        above, middle, below = np.bitwise_and.reduce(rng.integers(2**columns, size=(3, 3)))
        belows = np.arange(max(below - 1000, 0), min(below + 1000, 2**columns))
        trios = np.stack(np.broadcast_arrays(above, middle, belows), axis=-1)
        results = stepped(lives, whole_rows(trios, columns, symmetry))[:, 0]
        result = results[below - belows[0], -1 - columns : -1] @ (1 << np.arange(columns))
        expected = belows[(results == whole_rows(result, columns, symmetry)[1:-1]).all(axis=1)]
        found, least = [], int(belows[0])
        while least <= belows[-1]:
            count = listed(allowed, columns, np.array([above, middle, result]), least, rows, room)
            found += rows[:count].tolist()
            least = found[-1] + 1 if count >= next_rows.LONG_LIST else 2**columns
        assert [row for row in found if row <= belows[-1]] == expected.tolist()
        total += len(expected)
    assert total


@pytest.mark.parametrize("period", range(1, 13))
def test_each_row_of_each_phase_has_one_place_in_the_sequence(period):
    for cells in range(1, period + 1):
        speed = Speed(cells, period)
        rows = [(generation, y) for generation in range(period) for y in range(-15, 15)]
        places = [speed.index(*row) for row in rows]
        assert len(set(places)) == len(rows)
        assert set(places) >= set(range(3 * period))
        assert places == [speed.index(generation + period, y - cells) for generation, y in rows]
        assert places == [speed.index(*speed.place(place)) for place in places]
