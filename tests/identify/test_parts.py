from collections import Counter
from functools import reduce
from itertools import accumulate
from operator import or_

import numpy as np
import pytest
from support import cell_set

import lifeplane as lp
from lifeplane import textbook
from lifeplane.analysis import parts as taking_apart
from lifeplane.core.geometry import TRANSFORMS
from lifeplane.rules import parse_rule

GLIDER, BLOCK = lp.named("glider"), lp.named("block")
SHIP_OF_THREE_STATES = lp.parse("x = 2, y = 2, rule = /2/3\n2A$2B!")


def soup(seed, rule="B3/S23", side=12, density=0.4):
    random = np.random.default_rng(seed)
    cells = np.argwhere(random.random((side, side)) < density) - side // 2
    states = random.integers(1, parse_rule(rule).states, len(cells))
    return lp.Pattern.from_cells(cells, rule, states)


def flood_fill(cells, wrap=lambda cell: cell):
    cells = set(cells)
    while cells:
        group = [min(cells, key=lambda cell: cell[::-1])]
        cells.remove(group[0])
        for x, y in group:
            near = cells & {wrap((x + i, y + j)) for i in (-1, 0, 1) for j in (-1, 0, 1)}
            cells -= near
            group += near
        yield set(group)


@pytest.mark.parametrize("rule", ["B3/S23", "345/2/4", "B3/S23:P40,40"])
def test_components_are_those_of_a_flood_fill(rule):
    for seed in range(5):
        p = soup(seed, rule, side=40, density=0.25)
        parts = p.components()
        assert list(map(cell_set, parts)) == list(flood_fill(cell_set(p)))
        assert reduce(or_, parts) == p


def test_components_meet_across_a_torus():
    for seed in range(5):
        p = soup(seed, "B3/S23:T12,12", density=0.25)
        expected = flood_fill(cell_set(p), lambda cell: tuple((n + 6) % 12 - 6 for n in cell))
        assert list(map(cell_set, p.components())) == list(expected)


def test_parts_may_lie_far_apart_and_far_out():
    parts = [BLOCK.translate(10**30, -(10**30)), GLIDER.translate(10**30 + 10**12, 5 - 10**30)]
    assert (parts[0] | parts[1]).components() == (parts[0] | parts[1]).objects() == parts
    assert (BLOCK - BLOCK).components() == (BLOCK - BLOCK).objects() == []


def test_a_shuttles_blocks_are_not_objects():
    shuttle, block = lp.named("queen bee shuttle"), BLOCK.translate(0, 30)
    for generation in 0, 7, 22:
        parts = (shuttle | block)[generation].objects()
        assert parts == [shuttle[generation], block]
        assert [(part.generation, part.name) for part in parts] == [(generation, None)] * 2


@pytest.mark.parametrize("rule", ["B3/S23", "B36/S23", "B3/S23:P70,70", "B0123478/S01234678"])
def test_objects_are_what_identify_counts_and_each_evolves_alone(rule):
    compared = 0
    for seed in range(6):
        found = lp.identify(start := soup(seed, rule, 8), max_generations=3000)
        if found.ash:
            ash = start[found.lifespan + seed]
            parts = ash.objects()
            assert Counter(lp.identify(part).apgcode for part in parts) == found.ash
            assert sum(part.population for part in parts) == ash.population
            assert all(reduce(or_, (part[t] for part in parts)) == ash[t] for t in (0, 1, 7))
            firsts = [part.cells()[0].tolist()[::-1] for part in parts]
            assert firsts == sorted(firsts)
            compared += 1
    assert compared >= 2


def test_an_object_with_a_long_period():
    loop, far = lp.named("60P312"), GLIDER.translate(100, 100)
    assert (loop | far).objects() == [loop, far]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (lp.named("r-pentomino")[1102], r"settles only after 1 generation, as p\[1\]"),
        (GLIDER | BLOCK.translate(50, 50), "settles only after|dies out"),
        (lp.named("gosper gun"), "grows for ever"),
        (SHIP_OF_THREE_STATES, "two-state rule"),
        (GLIDER.with_rule("B3/S23:T10,10"), "edges"),
    ],
)
def test_what_has_no_objects_says_why(pattern, cause):
    with pytest.raises(lp.LifeError, match=f"({cause}).*components"):
        pattern.objects()


@pytest.mark.parametrize("rule", ["B3/S23", "345/2/4", "B3/S23:T20,20", "B3/S23:P13,13"])
def test_the_canonical_form_is_one_of_the_orientations_and_the_same_for_all(rule):
    p = soup(1, rule).crop((-6, -6, 12, 9))
    canonical = p.canonical()
    assert {p.transform(name).canonical() for name in TRANSFORMS} == {canonical}
    box = canonical.bounding_box
    pictures = [q.to_array(q.bounding_box).tolist() for q in map(p.transform, TRANSFORMS)]
    assert canonical.to_array(box).tolist() in pictures
    assert box[:2] == (0, 0) or not p.rule.topology.is_plane
    assert p.rule.topology.encloses(box)


def test_the_canonical_form_keeps_apart_what_the_rule_tells_apart():
    shape = lp.parse("3o$o$o$2o!").translate(10**20, 3)
    hexagonal = shape.with_rule("B2/S34H")
    assert len({hexagonal.transform(name).canonical() for name in TRANSFORMS}) == 2
    turned = lp.Pattern.from_cells([(x - y, x) for x, y in shape.canonical().cells()], "B2/S34H")
    assert turned.canonical() == shape.canonical().with_rule("B2/S34H").canonical()
    assert (shape - shape).canonical().population == 0


def test_containment_is_of_cells_and_states():
    p = soup(2, "345/2/4")
    part = p.crop((-3, -3, 5, 5))
    assert part <= p <= p and p >= part and p - p <= part
    assert not p <= part
    assert not part.translate(100, 0) <= p
    assert not lp.Pattern.from_cells(part.cells(), p.rule) <= p
    with pytest.raises(TypeError):
        assert p <= 3


def test_a_union_has_no_name():
    assert (GLIDER | BLOCK).name is None
    assert GLIDER.name == (GLIDER - BLOCK).name == (GLIDER ^ BLOCK).name == "glider"


def test_gliders_that_are_about_to_collide_are_rewound():
    rewound = 0
    for dx in range(-6, 7):
        a, b = GLIDER, GLIDER.transform("flip_y").translate(dx, 26)
        safe = 0
        while safe < 80 and (a | b)[safe + 1] == a[safe + 1] | b[safe + 1]:
            safe += 1
        if safe < 80:
            past = (a | b)[safe].rewind(safe)
            assert (past, past.generation) == (a | b, 0)
            rewound += 1
    assert rewound > 6


@pytest.mark.parametrize(
    "pattern",
    [
        lp.named("lwss").translate(30, 0) | lp.named("pulsar"),
        lp.named("queen bee shuttle") | GLIDER.translate(0, -14),
        lp.named("relay") | BLOCK.translate(0, 20),
        lp.named("2-engine cordership"),
        GLIDER.with_rule("B3/S23:T10,12"),
        SHIP_OF_THREE_STATES | SHIP_OF_THREE_STATES.transform("flip_y").translate(0, -40),
        lp.parse("o!", "B017/S1") - lp.parse("o!", "B017/S1"),
    ],
    ids=["ship", "shuttle", "relay", "sparks", "torus", "states", "empty"],
)
def test_rewinding_undoes_advancing(pattern):
    assert pattern[13][-13] == pattern[13].rewind(13) == pattern
    assert pattern[-101][101] == pattern
    assert pattern[-101].generation == -101


def test_rewinding_goes_any_distance():
    assert GLIDER[-4 * 10**30] == GLIDER.translate(-(10**30), -(10**30))


@pytest.mark.parametrize(
    ("pattern", "fault"),
    [
        (BLOCK | lp.named("acorn").translate(20, 5), r"the acorn at \(20, 5\) is not a still"),
        (GLIDER | lp.parse("7o!").translate(-9, 9), r"the group of 7 cells at \(-9, 9\) is not"),
        (
            (GLIDER | BLOCK.translate(9, -9)).with_rule("B3/S23:P30,30"),
            r"the glider at \(0, 0\) would have been past the board's edge \d+ generations ago",
        ),
    ],
)
def test_what_cannot_be_rewound_is_named(pattern, fault):
    with pytest.raises(lp.LifeError, match=f"can't be rewound by 200: {fault}"):
        pattern[-200]


def test_objects_that_would_have_met_are_named_with_the_time():
    block, others = BLOCK.translate(-20, -20), lp.named("boat").translate(-40, -90)
    laps_ago = cell_set(GLIDER.translate(-50, -50))
    glider = list(accumulate(range(200), lambda c, _: textbook.live_cells(c), initial=laps_ago))
    ago = next(
        ago
        for ago in range(1, 200)
        if textbook.live_cells(glider[200 - ago] | cell_set(block))
        != glider[201 - ago] | cell_set(block)
    )
    message = rf"the glider at \(0, 0\) and the block at \(-20, -20\) would have met {ago} gen"
    with pytest.raises(lp.LifeError, match=message):
        (GLIDER | block | others)[-200]


@pytest.mark.parametrize("name", ["r-pentomino", "glider", "pulsar", "diehard"])
def test_the_envelope_is_every_cell_that_lives(name):
    cells = cell_set(lp.named(name))
    everything = set(cells)
    for generation in range(140):
        if generation in (0, 1, 2, 139):
            assert cell_set(lp.named(name).envelope(generation)) == everything
        everything |= (cells := textbook.live_cells(cells))


def test_an_envelope_has_one_state():
    envelope = SHIP_OF_THREE_STATES.envelope(5)
    assert (envelope.population, set(envelope.states())) == (14, {1})


def test_a_long_envelope_needs_a_pattern_that_stays_put():
    assert lp.named("t-tetromino").envelope(10**18) == lp.named("t-tetromino").envelope(20)
    with pytest.raises(lp.LifeError, match="limited to 1,000,000 generations"):
        GLIDER.envelope(10**18)
    with pytest.raises(lp.LifeError, match="0 or more"):
        GLIDER.envelope(-1)


@pytest.fixture
def blocks_combined(monkeypatch):
    """How many blocks go into each union or intersection."""
    sizes, combine = [], taking_apart.combine

    def counting(a, b, operator):
        sizes.append(a.block_count + b.block_count)
        return combine(a, b, operator)

    monkeypatch.setattr(taking_apart, "combine", counting)
    monkeypatch.setattr(taking_apart.groups, "combine", counting)
    return sizes


def test_the_work_of_an_envelope_follows_its_generations(blocks_combined):
    ship = lp.named("lwss")
    trail = ship.envelope(8000)
    assert cell_set(trail) == {
        (x - 2 * lap, y) for x, y in cell_set(ship.envelope(4)) for lap in range(2000)
    }
    assert sum(blocks_combined) < 20 * 8000


def test_objects_under_a_history_rule_keep_their_states_and_are_cut_out_together(blocks_combined):
    corners = [(40 * i, 40 * j) for j in range(10) for i in range(10)]
    blocks = [
        lp.Pattern.from_cells(
            BLOCK.translate(*at).cells(), "LifeHistory", [1, 3, 5, 1 + at[0] % 3 * 2]
        )
        for at in corners
    ]
    whole = reduce(or_, blocks) | lp.Pattern.from_cells([(-9, -9), (2, 0)], "LifeHistory", 2)
    assert whole.objects() == blocks
    assert sum(blocks_combined) < 10 * len(blocks)


@pytest.mark.parametrize("board", ["T10,10", "T12,7", "T9,0"])
@pytest.mark.parametrize("text", ["bo$2bo$3o!", "2o$2o!", "o4bo$o!"])
def test_the_canonical_form_is_the_same_across_a_torus_seam(board, text):
    shape = lp.parse(text).with_rule(f"Life:{board}")
    moved = [shape.translate(dx, dy) for dx in range(12) for dy in range(10)]
    [form] = {each.canonical() for each in moved}
    turned = (each.transform(name) for each in moved for name in TRANSFORMS)
    assert form.to_array(form.bounding_box).tolist() in [
        each.to_array(each.bounding_box).tolist() for each in turned
    ]
