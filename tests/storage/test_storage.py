"""Both storages against a plain dict of cells."""

import random

import numpy as np
import pytest

from lifeplane.core.geometry import TRANSFORMS, Box
from lifeplane.errors import LimitError
from lifeplane.storage import Blocks, Quadtree, bits, combine, rows, same_cells

FAR = [0, -(2**40) + 3, 10**30 + 7]
TURNS = {
    "identity": lambda x, y: (x, y),
    "flip": lambda x, y: (-x, -y),
    "flip_x": lambda x, y: (-x, y),
    "flip_y": lambda x, y: (x, -y),
    "swap_xy": lambda x, y: (y, x),
    "swap_xy_flip": lambda x, y: (-y, -x),
    "rcw": lambda x, y: (-y, x),
    "rccw": lambda x, y: (y, -x),
}


def scatter(rng, centre=0):
    """A dict of cells, and the same cells in a random storage on a random grid."""
    spread, states = rng.choice([3, 40, 300]), rng.choice([1, 1, 5, 255])
    x, y = centre + rng.randint(-50, 50), centre + rng.randint(-50, 50)
    offsets = {
        (rng.randint(-spread, spread), rng.randint(-spread, spread)): rng.randint(1, states)
        for _ in range(rng.choice([0, 1, 30, 900]))
    }
    xy = np.array(list(offsets), np.int64).reshape(-1, 2)
    cells = Blocks.from_coordinates(xy, np.array(list(offsets.values()), np.uint8), x, y)
    plain = {(x + dx, y + dy): state for (dx, dy), state in offsets.items()}
    return plain, Quadtree.of(cells) if rng.random() < 0.5 else cells


def check(cells, plain):
    assert cells.population == len(plain)
    assert cells.highest_state == max(plain.values(), default=0)
    if not plain:
        assert cells.bounding_box is None
        return
    xs, ys = zip(*plain, strict=True)
    left, top = min(xs), min(ys)
    assert cells.bounding_box == (left, top, max(xs) - left + 1, max(ys) - top + 1)
    xy, states = cells.translate(-left, -top).coordinates()
    found = [((x + left, y + top), s) for (x, y), s in zip(xy.tolist(), states, strict=True)]
    assert found == sorted(plain.items(), key=lambda item: item[0][::-1])


@pytest.mark.parametrize("seed", range(60))
def test_transforms_crops_and_arrays(seed):
    rng = random.Random(seed)
    centre = rng.choice(FAR)
    plain, cells = scatter(rng, centre)
    check(cells, plain)
    for name in TRANSFORMS:
        check(cells.transform(name), {TURNS[name](*at): state for at, state in plain.items()})
    box = Box(*(centre + rng.randint(-90, 20) for _ in "xy"), *rng.choices(range(170), k=2))
    inside = {at: state for at, state in plain.items() if box.encloses(Box(*at, 1, 1))}
    check(cells.crop(box), inside)
    expected = np.zeros((box.height, box.width), np.uint8)
    for (x, y), state in inside.items():
        expected[y - box.y, x - box.x] = state
    assert np.array_equal(cells.to_array(box), expected)
    check(Blocks.from_array(expected, box.x, box.y), inside)
    square = Box(box.x, box.y, 128, 128)
    in_square = {at: state for at, state in plain.items() if square.encloses(Box(*at, 1, 1))}
    check(Quadtree.of(cells).window(box.x, box.y, 2), in_square)


@pytest.mark.parametrize("seed", range(60))
def test_set_operations(seed):
    rng = random.Random(seed)
    centre = rng.choice(FAR)
    (p, a), (q, b) = scatter(rng, centre), scatter(rng, centre)
    check(combine(a, b, "|"), p | q)
    check(combine(a, b, "&"), {at: p[at] for at in p.keys() & q.keys()})
    check(combine(a, b, "-"), {at: p[at] for at in p.keys() - q.keys()})
    check(combine(a, b, "^"), {at: (p | q)[at] for at in p.keys() ^ q.keys()})
    assert same_cells(a, b) == (p == q)
    assert same_cells(a, Quadtree.of(a.to_blocks().aligned(centre + 5, centre - 9)))


def test_cells_too_far_apart_for_blocks_are_joined_in_a_tree():
    one = Blocks.from_array(np.ones((1, 1), np.uint8))
    both = combine(one, one.translate(10**40, -(10**40)), "|")
    assert both.bounding_box == (0, -(10**40), 10**40 + 1, 10**40 + 1)
    assert (both.state_at(10**40, -(10**40)), both.state_at(1, 0)) == (1, 0)
    with pytest.raises(LimitError, match="64 bits"):
        both.coordinates()


def test_the_ends_of_int64_survive():
    xy = np.array([[2**63 - 1, -(2**63)], [-(2**63), 2**63 - 1]])
    assert np.array_equal(Blocks.from_coordinates(xy).coordinates()[0], xy)


def test_cells_at_the_ends_of_int64_meet_a_tree_on_another_grid():
    last = Blocks.from_coordinates(np.array([[2**63 - 1, -(2**63)]]))
    tree = Quadtree.of(Blocks.from_array(np.ones((40, 40), np.uint8), 2**63 - 9, -(2**63) - 5))
    assert combine(tree, last, "&").bounding_box == (2**63 - 1, -(2**63), 1, 1)
    assert combine(tree, last, "-").population == 40 * 40 - 1


def test_a_huge_tree_is_measured_and_cut_but_never_expanded():
    leaves = np.concatenate([bits.blank(1, 1), ~bits.blank(1, 1)])
    full = Quadtree(leaves, [np.array([[0] * 4, [1] * 4], np.int32)] * 95)
    assert full.population == 2**200
    assert full.crop(Box(5, 7, 10**20, 3)).population == 3 * 10**20
    assert combine(full, full.translate(1, 0), "^").population == 2 * 2**100
    for spell_out in (full.coordinates, full.to_blocks, lambda: full.to_array(full.square)):
        with pytest.raises(LimitError, match=r"box.*\.mc"):
            spell_out()


def test_rows_with_the_same_digest_stay_distinct(monkeypatch):
    monkeypatch.setattr(rows, "_digests", lambda words: np.zeros(len(words), np.uint64))
    table = np.array([[1, 2], [3, 4], [1, 2], [0, 0]], np.int32)
    distinct, places = rows.distinct_rows(table)
    assert distinct.tolist() == [[0, 0], [1, 2], [3, 4]]
    assert places.tolist() == [1, 2, 1, 0]


@pytest.mark.parametrize("seed", range(20))
def test_shapes_are_equal_just_for_moved_cells(seed):
    rng = random.Random(seed)
    (p, a), (q, b) = scatter(rng), scatter(rng)
    a, b = a.to_blocks(), b.to_blocks()
    assert a.shape == a.with_planes(8).translate(seed, 10**30).aligned(3, 10**30).shape
    assert (a.shape == b.shape) == (sorted(p.values()) == sorted(q.values()) and len(p) < 2)


def test_a_crop_finds_its_blocks_in_long_rows_with_gaps():
    rng = random.Random(1)
    plain = {(rng.randint(-3000, 3000), rng.randint(-100, 100)): 1 for _ in range(400)}
    cells = Blocks.from_coordinates(np.array(list(plain)))
    for _ in range(40):
        box = Box(rng.randint(-3100, 3000), rng.randint(-120, 100), *rng.choices(range(400), k=2))
        check(cells.crop(box), {at: 1 for at in plain if box.encloses(Box(*at, 1, 1))})


def test_scattered_blocks_that_each_fall_into_four():
    xy = np.array([(96 * i + at, at) for i in range(500) for at in (0, 31)])
    assert Blocks.from_coordinates(xy).aligned(5, 5).block_count == 2 * 500
    corners = np.array([(96 * i + x, y) for i in range(500) for x in (0, 31) for y in (0, 31)])
    check(
        Blocks.from_coordinates(corners).aligned(5, 5),
        dict.fromkeys(map(tuple, corners.tolist()), 1),
    )
