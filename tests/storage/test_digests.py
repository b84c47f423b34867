import random

import numpy as np
import pytest

from lifeplane.storage import Blocks, Quadtree, bits, combine, digest


def random_cells(rng):
    spread, states = rng.choice([2, 40, 5000, 2**61]), rng.choice([1, 5, 255])
    count = rng.choice([1, 2, 60])
    places = {(rng.randint(-spread, spread), rng.randint(-spread, spread)) for _ in range(count)}
    chosen = np.array([rng.randint(1, states) for _ in places], np.uint8)
    return Blocks.from_coordinates(np.array(list(places)), chosen, rng.choice([0, 10**30]), 5)


@pytest.mark.parametrize("seed", range(30))
def test_the_same_cells_have_one_digest_in_any_storage_on_any_grid(seed):
    rng = random.Random(seed)
    cells = random_cells(rng)
    moved = cells.aligned(cells.x + rng.randint(-999, 999), cells.y + rng.randint(-999, 999))
    tree = Quadtree.of(moved)
    wider = tree.window(tree.x - 77, tree.y - 10**25, 90)
    forms = [cells, moved, cells.with_planes(8), tree, wider, Quadtree.of(cells.with_planes(8))]
    assert len(set(map(digest, forms))) == 1


@pytest.mark.parametrize("storage", [Blocks.to_blocks, Quadtree.of])
def test_every_cell_and_every_state_counts(storage):
    """The box and the population are the same throughout."""
    corners = [(0, 0), (10**6, 10**6)]
    places = [(x, y) for x in (1, 31, 32, 33, 4000, 999_999) for y in (0, 1, 31, 32, 65_536)]
    variants = [
        Blocks.from_coordinates(np.array([*corners, place]), np.array([1, 1, state], np.uint8))
        for place in places
        for state in (1, 2, 3, 128)
    ]
    assert len({digest(storage(cells)) for cells in variants}) == len(variants)


def test_trees_far_too_large_to_expand_are_told_apart():
    """Repeats by powers of two would make a sum modulo 2^64 vanish."""
    levels, trees = [np.array([[0] * 4, [1] * 4], np.int32)] * 95, []
    for row in (0b1001, 0b1011, 0b1101):
        leaves = np.concatenate([bits.blank(1, 1), bits.blank(1, 1) + row])
        trees.append(Quadtree(leaves, levels))
    trees.append(combine(trees[0], Blocks.from_array(np.ones((1, 1), np.uint8), 2**99 + 1, 5), "|"))
    assert len(set(map(digest, trees))) == len(trees)
    assert digest(trees[0].window(-3, -70, 96)) == digest(trees[0])
