import copy
import random
import tracemalloc

import numpy as np
import pytest

from lifeplane import textbook
from lifeplane.errors import InputError


def grid_of(text):
    return [[int(cell) for cell in row] for row in text.split("/")]


def cells_of(grid):
    return {(x, y) for y, row in enumerate(grid) for x, cell in enumerate(row) if cell}


def rewriting(function):
    def on_a_copy(grid, **options):
        grid = copy.deepcopy(grid)
        rows = list(grid)
        assert function(grid, **options) is None
        return rows

    return on_a_copy


def by_convolution(grid, births, survivals, boundary):
    a = np.array(grid)
    padded = np.pad(a, 1, "wrap" if boundary == "torus" else "constant")
    counts = np.lib.stride_tricks.sliding_window_view(padded, (3, 3)).sum((2, 3)) - a
    return np.where(a, np.isin(counts, survivals), np.isin(counts, births)).astype(int).tolist()


def random_grids():
    rng = random.Random(1)
    for height in (1, 2, 3, 8):
        for width in (1, 2, 3, 9):
            for density in (0.3, 0.6, 1):
                yield [[int(rng.random() < density) for _ in range(width)] for _ in range(height)]


GRID_FUNCTIONS = [
    textbook.two_grids,
    rewriting(textbook.in_place),
    rewriting(textbook.line_buffers),
]


@pytest.mark.parametrize("step", GRID_FUNCTIONS)
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "0000000000/0001100000/0000100000/0000000000/0000000000",
            "0000000000/0001100000/0001100000/0000000000/0000000000",
        ),
        ("00000/01100/00010/00000", "00000/00100/00100/00000"),
    ],
)
def test_the_example_boards(step, before, after):
    assert step(grid_of(before)) == grid_of(after)


@pytest.mark.parametrize("step", GRID_FUNCTIONS)
def test_dead_edges_agree_with_a_convolution(step):
    for grid in random_grids():
        assert step(grid) == by_convolution(grid, [3], [2, 3], "dead")


@pytest.mark.parametrize("step", [textbook.two_grids, rewriting(textbook.line_buffers)])
def test_tori_agree_with_a_convolution(step):
    for grid in random_grids():
        assert step(grid, boundary="torus") == by_convolution(grid, [3], [2, 3], "torus")


@pytest.mark.parametrize("boundary", ["dead", "torus"])
def test_two_grids_under_another_rule(boundary):
    for grid in random_grids():
        expected = by_convolution(grid, [0, 2, 8], [0, 5, 8], boundary)
        assert textbook.two_grids(grid, "B028/S058", boundary) == expected


def test_live_cells_under_another_rule():
    for grid in random_grids():
        padded = np.pad(grid, 1).tolist()
        expected = by_convolution(padded, [1, 6], [0, 3, 8], "dead")
        assert textbook.live_cells(cells_of(padded), "B16/S038") == cells_of(expected)


def test_a_glider_moves_one_cell_diagonally_in_four_generations():
    start = cells = cells_of(grid_of("010/001/111"))
    for _ in range(4):
        cells = textbook.live_cells(cells)
    assert cells == {(x + 1, y + 1) for x, y in start}


def test_in_place_allocates_less_than_a_byte_a_cell():
    grid = (np.random.default_rng(1).random((80, 80)) < 0.6).astype(int).tolist()
    tracemalloc.start()
    textbook.in_place(grid)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 80 * 80


@pytest.mark.parametrize("step", [textbook.two_grids, textbook.in_place, textbook.line_buffers])
@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ([[1, 1], [1]], "row 1 has 1 cells"),
        ([[1, 1], [1, 2]], "row 1, column 1"),
        ([[1, [1]]], "row 0, column 1"),
        ([1, 0], "list of rows"),
        ([], "no cells"),
    ],
)
def test_a_bad_grid_is_refused_untouched(step, grid, message):
    before = copy.deepcopy(grid)
    with pytest.raises(InputError, match=message):
        step(grid)
    assert grid == before


@pytest.mark.parametrize("step", [textbook.in_place, textbook.line_buffers])
def test_a_row_used_twice_is_refused_untouched(step):
    blank = [0, 0, 0]
    grid = [blank, [1, 1, 1], blank]
    with pytest.raises(InputError, match="same list"):
        step(grid)
    assert grid == grid_of("000/111/000")


def test_other_bad_arguments():
    with pytest.raises(InputError, match="B36/S23"):
        textbook.two_grids([[1]], "B9/S")
    with pytest.raises(InputError, match="'dead' or 'torus'"):
        textbook.line_buffers([[1]], "infinite")
    with pytest.raises(InputError, match="fills the plane"):
        textbook.live_cells(set(), "B0/S")
    with pytest.raises(InputError, match="pairs of integers"):
        textbook.live_cells({(0.5, 1)})
