import base64
from functools import cache

import numpy as np
import pytest
from rules import definitions
from search.brute_force import every_board, numbers_of, padded, stepped

import lifeplane as lp
from lifeplane.core.symmetries import SYMMETRIES
from lifeplane.rules import parse_rule
from lifeplane.search import periodic

LIFE = definitions.totalistic([3], [2, 3])
SPARSE = definitions.totalistic([], [0, 2])

TURNS = [
    lambda a, turns=turns, swap=swap: np.rot90(a.mT if swap else a, turns, (-2, -1))
    for swap in (False, True)
    for turns in range(4)
]


def turns_of(definition):
    """The ways to turn a board that make no difference to the rule."""
    cases = every_board(3, 3)
    after = definition.step(cases)
    return [turn for turn in TURNS if np.array_equal(definition.step(turn(cases)), after)]


def shape_of(phases, turns):
    """The same for every phase, place and orientation."""
    images = (definitions.trimmed(turn(phase)) for phase in phases for turn in turns)
    return min((image.shape, image.tobytes()) for image in images)


@cache
def every_periodic(text, step, width, height, period, moves):
    """The phases of each board that is periodic in just that way, and stays in the box."""
    rule, definition = parse_rule(text), definitions.Definition(text, 2, step)
    history = every_board(width, height)[None, 1:]
    for generation in range(period):
        grown = stepped(definition, rule, history[-1], generation)
        inside = grown[:, 1:-1, 1:-1]
        history = np.concatenate([history, [inside]])[:, (grown == padded(inside)).all(axis=(1, 2))]

    def repeats(after):
        (dx, rest_x), (dy, rest_y) = (divmod(move * after, period) for move in moves)
        if rest_x or rest_y or period % after or rule.background(after) != rule.background(0):
            return np.zeros(history.shape[1], bool)
        moved = np.roll(padded(history[0], 2), (dy, dx), (1, 2))
        return (moved == padded(history[after], 2)).all(axis=(1, 2))

    wanted = repeats(period) & ~np.any([*map(repeats, range(1, period))], axis=0)
    return history[: -1 : 1 + (rule.background(0) != rule.background(1)), wanted].swapaxes(0, 1)


def shapes_found(patterns, period, turns):
    def phases(p):
        return [p[n].to_array() for n in range(period) if p[n].background == p.background]

    return sorted(shape_of(phases(p), turns) for p in patterns)


def check(definition, width, height, period, moves=(0, 0), keep=lambda phases: True, **options):
    turns = turns_of(definition)
    every = every_periodic(definition.text, definition.step, width, height, period, moves)
    expected = sorted({shape_of(phases, turns) for phases in every if keep(phases)})
    found = periodic(width, height, period, moves, definition.text, **options)
    assert shapes_found(found, period, turns) == expected
    return len(expected)


def test_every_family(definition):
    for period in 1, 2, 4:
        check(definition, 3, 3, period)
    check(definition, 2, 4, 2)


@pytest.mark.parametrize(
    ("births", "survivals", "period", "moves"),
    [
        ([3], [2, 3], 1, (0, 0)),
        ([3], [2, 3], 2, (0, 0)),
        ([3], [2, 3], 4, (1, 1)),
        ([3], [2, 3], 4, (-1, 1)),
        ([2], [], 1, (0, -1)),
        ([2], [], 4, (0, 0)),
    ],
)
def test_a_box_of_four_by_four(births, survivals, period, moves):
    assert check(definitions.totalistic(births, survivals), 4, 4, period, moves)


@pytest.mark.parametrize("period", [2, 4])
def test_a_flashing_background_starts_dead(period):
    """The generations use two tables in turn, and in the other order they keep other patterns."""
    assert check(definitions.totalistic([0, 1, 2, 4, 6, 7], [2, 3, 4]), 3, 3, period)


def test_cells_that_flash_with_the_background_have_period_two():
    """This is Day & Night with every result inverted, so its still lifes keep their shapes."""
    flashing = definitions.totalistic([0, 1, 2, 4, 5], [0, 1, 2, 5])
    assert check(flashing, 3, 3, 2)
    assert [p.population for p in periodic(2, 2, 2, rule=flashing.text)] == [4]
    assert not list(periodic(2, 2, 1, rule=flashing.text))


def test_a_multiple_of_the_period_is_not_the_period():
    assert not check(definitions.totalistic([2], []), 4, 4, 2, (0, 2))
    assert [p.name for p in periodic(5, 5, 8, (2, 2), max_population=5)] == []


def test_a_rule_with_no_symmetry_keeps_mirror_images_apart():
    """Under W8, a cell is born below the left one of a pair."""
    assert check(definitions.wolfram(8), 3, 3, 1)


@pytest.mark.parametrize("most", [0, 3, 4, 6, 8, 99])
def test_the_population_of_some_phase_is_bounded(most):
    for period in 1, 2:
        check(
            LIFE,
            4,
            4,
            period,
            keep=lambda phases: phases.sum(axis=(1, 2)).min() <= most,
            max_population=most,
        )


@cache
def symmetry_of(data, rows):
    """Each turn that keeps these cells, with the parity of each side that it reverses alone."""
    cells = np.frombuffer(data, np.uint8).reshape(rows, -1)
    kept = {i for i, turn in enumerate(TURNS) if np.array_equal(turn(cells), cells)}
    odd_rows, odd_columns = (side % 2 for side in cells.shape)
    centres = {1: odd_rows, 2: (odd_rows, odd_columns), 3: odd_rows, 5: odd_rows, 7: odd_columns}
    return {(i, centres.get(i)) for i in kept}


@pytest.mark.parametrize("name", SYMMETRIES)
def test_symmetries_are_those_of_the_census(name):
    soup = lp.census_soup(0, "seed", symmetry=name).to_array()
    ways = [symmetry_of(turned.tobytes(), len(turned)) for turned in (soup, np.rot90(soup))]

    def has_it(phases):
        cells = definitions.trimmed(phases[0])
        return any(way <= symmetry_of(cells.tobytes(), len(cells)) for way in ways)

    assert check(SPARSE, 4, 4 if name != "C1" else 2, 1, keep=has_it, symmetry=name.lower())
    check(LIFE, 5, 3, 2, keep=has_it, symmetry=name)


@pytest.mark.parametrize("moves", [(1, 0), (0, -1)])
def test_a_ship_is_mirrored_along_its_path(moves):
    def is_mirrored(phases):
        cells = definitions.trimmed(phases[0] if moves[0] else phases[0].T)
        return len(cells) % 2 == 0 and np.array_equal(cells, cells[::-1])

    assert check(definitions.totalistic([2], []), 4, 4, 1, moves, is_mirrored, symmetry="D2_+2")
    assert not list(periodic(4, 4, 1, moves, "B2/S", "C2_4"))


@pytest.mark.parametrize("moves", [(1, 1), (1, -1), (-1, 1), (-1, -1)])
def test_a_small_ship_is_found_on_either_diagonal(moves):
    """Under this rule every cell just moves, so a lone one is a ship with both diagonal mirrors."""
    bits = every_board(3, 3)[:, 1 + moves[1], 1 + moves[0]]  # A MAP lists the cells in reverse.
    rule = "MAP" + base64.b64encode(np.packbits(bits)).decode()
    found = periodic(5, 5, 1, moves, rule, "D2_x", max_population=1)
    assert [p.population for p in found] == [1]


@pytest.mark.parametrize("board", ["T4,3", "T2,6", "P4,3", "K4*,3"])
@pytest.mark.parametrize("period", [1, 2])
def test_on_a_board(board, period):
    rule = parse_rule(f"B3/S23:{board}")
    width, height = rule.topology.width, rule.topology.height
    boards = every_board(width, height)
    after = numbers_of(stepped(LIFE, rule, boards, 0))
    itself = np.arange(len(boards))
    cycling = (after == itself) if period == 1 else (after[after] == itself) & (after != itself)
    shifts = list(np.ndindex(height, width)) if board[0] == "T" else [(0, 0)]

    def shape(phases):
        return shape_of([np.roll(p, shift, (0, 1)) for p in phases for shift in shifts], TURNS)

    expected = {shape(boards[[n, after[n]]]) for n in np.flatnonzero(cycling)[period == 1 :]}
    found = periodic(width, height, period, rule=rule)
    assert sorted(shape([p.to_array(), p[1].to_array()]) for p in found) == sorted(expected)


def test_the_published_still_lifes_are_found_and_named():
    """Conway's Life has 2, 1, 5 and 4 still lifes of 4 to 7 cells (OEIS A019473)."""
    found = list(periodic(5, 5, 1, max_population=7))
    assert np.bincount([p.population for p in found]).tolist() == [0, 0, 0, 0, 2, 1, 5, 4]
    assert {"block", "tub", "boat", "beehive", "loaf"} <= {p.name for p in found}


@pytest.mark.parametrize(
    ("box", "period", "moves"), [((7, 7), 3, (0, 0)), ((8, 6), 4, (2, 0)), ((16, 6), 3, (0, 1))]
)
def test_larger_searches(box, period, moves):
    found = lp.identify(next(periodic(*box, period, moves)))
    assert (found.period, found.displacement or (0, 0)) == (period, moves)
