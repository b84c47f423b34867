"""Small edits to quadtrees: right against a plain dict of cells, and no dearer than they touch."""

import gc
import pickle
import random
import tracemalloc
import weakref

import numpy as np
import pytest
from support import job_for

import lifeplane as lp
from lifeplane.backends.hashlife.engine import HashLifeEngine
from lifeplane.core.geometry import Box
from lifeplane.pattern import from_value, value_of
from lifeplane.runtime.context import Context
from lifeplane.storage import Blocks, Quadtree, bits, combine, quadtree, same_cells, squares
from lifeplane.storage.placement import has_any_state

PLAIN = {
    "|": lambda p, q: p | q,
    "&": lambda p, q: {at: p[at] for at in p.keys() & q.keys()},
    "-": lambda p, q: {at: p[at] for at in p.keys() - q.keys()},
    "^": lambda p, q: {at: (p | q)[at] for at in p.keys() ^ q.keys()},
}


def blocks_of(plain):
    x, y = next(iter(plain), (0, 0))
    xy = np.array([(i - x, j - y) for i, j in plain], np.int64).reshape(-1, 2)
    return Blocks.from_coordinates(xy, np.array(list(plain.values()), np.uint8), x, y)


def measures(cells):
    return cells.population, cells.bounding_box, cells.highest_state


def plain_measures(plain):
    if not plain:
        return 0, None, 0
    xs, ys = zip(*plain, strict=True)
    box = min(xs), min(ys), max(xs) - min(xs) + 1, max(ys) - min(ys) + 1
    return len(plain), box, max(plain.values())


def dict_of(cells):
    x, y, _, _ = cells.bounding_box or (0, 0, 0, 0)
    xy, states = cells.coordinates(x, y)
    return {(x + i, y + j): state for (i, j), state in zip(xy.tolist(), states, strict=True)}


def scattered(count=20_000, side=2**16):
    """A tree with few equal squares, of about a megabyte."""
    return Quadtree.of(
        Blocks.from_coordinates(np.random.default_rng(1).integers(0, side, (count, 2)))
    )


def cell(x, y):
    return Blocks.from_array(np.ones((1, 1), np.uint8), x, y)


@pytest.mark.parametrize("seed", range(30))
def test_a_run_of_edits_and_crops_leaves_every_version_right(seed, monkeypatch):
    rng = random.Random(seed)
    monkeypatch.setattr(quadtree, "FEW_BLOCKS", rng.choice([0, 256]))
    monkeypatch.setattr(quadtree, "_MIN_TABLED_BYTES", rng.choice([0, 2**30]))
    centre, states = rng.choice([0, -(10**30)]), rng.choice([1, 1, 3])

    def near(x, y, spread):
        return x + rng.randint(-spread, spread), y + rng.randint(-spread, spread)

    plain = {near(centre, centre, 400): rng.randint(1, states) for _ in range(rng.choice([5, 600]))}
    versions = [(plain, tree := Quadtree.of(blocks_of(plain)))]
    for _ in range(25):
        x, y = rng.choice([*plain, *[near(centre, centre, 3000)] * (len(plain) // 3 + 1)])
        if rng.random() < 0.2:
            box = Box(x - 700, y - 700, rng.randint(690, 4000), rng.randint(690, 4000))
            plain = {at: state for at, state in plain.items() if box.encloses(Box(*at, 1, 1))}
            tree = Quadtree.of(tree.crop(box))
        else:
            highest = rng.choice([states, states, states * states])
            few = {near(x, y, rng.choice([0, 2, 40])): rng.randint(1, highest) for _ in range(5)}
            for operator, function in PLAIN.items():
                assert dict_of(combine(blocks_of(few), tree, operator)) == function(few, plain)
            assert dict_of(combine(tree, blocks_of(few), "&")) == PLAIN["&"](plain, few)
            operator = rng.choice("|-^")
            plain = PLAIN[operator](plain, few)
            tree = Quadtree.of(combine(tree, blocks_of(few), operator))
        assert measures(tree) == plain_measures(plain)
        assert tree.state_at(x, y) == plain.get((x, y), 0)
        assert tree.block_count == len({((i - tree.x) // 32, (j - tree.y) // 32) for i, j in plain})
        versions.append((plain, tree))
    for plain, tree in versions:
        assert dict_of(tree) == plain


def test_an_edit_that_is_undone_leaves_nothing_in_the_tables():
    tree = scattered(300, 2000)
    marked = Blocks.from_array(np.array([[2]]), 77, 1000)
    edited = combine(tree, marked, "|")
    assert has_any_state(edited, [2])
    undone = combine(edited, marked, "-")
    assert not has_any_state(undone, [2])
    assert list(map(len, (undone.leaves, *undone.levels))) == list(
        map(len, (tree.leaves, *tree.levels))
    )


def test_the_highest_state_follows_edits():
    tree = Quadtree.of(blocks_of({(0, 0): 1, (99, 0): 2, (500, 500): 5}))
    for few, operator, highest in [
        ({(1, 1): 3}, "|", 5),
        ({(2, 2): 9}, "|", 9),
        ({(2, 2): 1, (500, 500): 1}, "-", 3),
        ({(1, 1): 1}, "|", 2),
    ]:
        assert tree.highest_state
        tree = combine(tree, blocks_of(few), operator)
        assert tree.highest_state == highest


@pytest.mark.parametrize("operator", "|-^")
@pytest.mark.parametrize("place", [(0, 5), (5, 0), (90, 50), (50, 90), (40, 40), (91, -1)])
def test_the_box_follows_an_edit_at_each_edge(operator, place):
    plain = dict.fromkeys([(0, 5), (5, 0), (90, 50), (50, 90), (40, 40)], 1)
    tree = Quadtree.of(blocks_of(plain))
    assert tree.bounding_box == (0, 0, 91, 91)
    edited = combine(tree, cell(*place), operator)
    assert measures(edited) == plain_measures(PLAIN[operator](plain, {place: 1}))


def test_an_edit_takes_no_memory_by_the_size_of_the_tree():
    tree, dot = scattered(), cell(40_001, 7)
    combine(tree, dot, "|")  # The tree's own totals are found once.
    tracemalloc.start()
    results = [combine(a, b, operator) for operator in PLAIN for a, b in [(tree, dot), (dot, tree)]]
    results += [tree.crop(Box(999, 999, 500, 500)), combine(tree.translate(5, 5), dot, "|")]
    assert all(measures(each) for each in results)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < tree.nbytes / 10


def test_a_long_run_of_edits_piles_nothing_up():
    """Each cell is put in a new place, deep in a tree that is all repeats, and taken out again."""
    leaves = np.concatenate([bits.blank(1, 1), bits.blank(1, 1) + 1])
    tree = start = Quadtree(leaves, [np.array([[0] * 4, [1] * 4], np.int32)] * 20)
    rng = random.Random(1)
    for _ in range(1000):
        dot = cell(32 * rng.randrange(2**20) + 1, rng.randrange(2**25))
        tree = combine(combine(tree, dot, "|"), dot, "-")
    gc.collect()
    assert sum(isinstance(each, squares.Rebuilt) for each in gc.get_objects()) < 2000
    assert tree.nbytes < 2**19
    assert same_cells(tree, start)


def test_a_small_crop_does_not_keep_the_tree_alive():
    tree = scattered(3000, 2**13)
    leaves, part = weakref.ref(tree.leaves), tree.crop(Box(5, 5, 1000, 1000))
    del tree
    assert part.population
    assert leaves() is None


def test_a_tree_deeper_than_pythons_stack_is_edited_cropped_and_copied():
    far = 2**1100
    tree = combine(combine(cell(0, 0), cell(far, far), "|"), cell(-far, 3), "|")
    tree = pickle.loads(pickle.dumps(tree))
    assert tree.crop(Box(-5, -5, 2 * far, 2 * far)).bounding_box == (0, 0, far + 1, far + 1)
    assert dict_of(tree.crop(Box(-far, 0, 9, 9))) == {(-far, 3): 1}


def as_pattern(tree):
    return from_value(value_of(lp.named("block")).with_cells(tree))


def test_an_edited_pattern_pickles_as_plain_tables():
    pattern = as_pattern(scattered(300, 2000)) | lp.named("glider").translate(-50, 9)
    (state,) = pattern.__reduce__()[1]
    assert (state["version"], set(state["cells"])) == (1, {"leaves", "levels", "x", "y"})
    assert b"lifeplane.storage" not in pickle.dumps(pattern)
    assert np.array_equal(pickle.loads(pickle.dumps(pattern)).cells(), pattern.cells())


@pytest.mark.parametrize("place", [(700, 900), (-5000, -3000)])
def test_hashlife_keeps_its_results_across_an_edit(place):
    soup = np.random.default_rng(2).random((1500, 1500)) < 0.4
    start = lp.Pattern.from_array(soup)
    engine, tree = HashLifeEngine(start.rule, Context(1)), Quadtree.of(value_of(start).cells)
    works = []
    for cells in (tree, combine(tree, cell(*place), "^")):
        before = engine.context.work
        engine.load(job_for(engine, cells))
        while not engine.run(32):
            pass
        works.append(engine.context.work - before)
    assert works[1] < works[0] / 20
    expected = (start ^ lp.Pattern.from_cells([place])).advance(32, "dense")
    assert same_cells(engine.cells(), value_of(expected).cells)


def test_a_simulation_can_rewind_past_many_edits_to_a_large_tree():
    """A hundred copies of this tree would be more than the log may hold."""
    start = as_pattern(scattered())
    simulation = lp.Simulation(start, "hashlife")
    for index in range(1500):
        simulation[3 * index, -9] = 1
    edited = simulation.pattern
    assert edited.population == start.population + 1500
    simulation.step(1)
    simulation.rewind(1)
    assert simulation.pattern == edited
