import sys

import numpy as np
import pytest

import lifeplane as lp
from lifeplane.analysis import classifier
from lifeplane.analysis.identify import identify_within

identifying = sys.modules[identify_within.__module__]  # The package has a function of its name.


@pytest.fixture
def left_to_identify(monkeypatch):
    """The patterns that the arena did not answer for."""
    starts, slow = [], identifying.classify
    monkeypatch.setattr(
        identifying, "classify", lambda start, *rest: starts.append(start) or slow(start, *rest)
    )
    return starts


def assert_as_identify(patterns):
    """The answers are those of the classifier alone."""
    quick = lp.identify_many(patterns)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(identifying, "_from_arena", lambda *_: None)
        patch.setattr(identifying, "quick_repeat", lambda *_: None)
        patch.setattr(identifying, "classify", classifier.classify)
        assert list(map(vars, quick)) == [vars(lp.identify(p)) for p in patterns]


def small_soups(rule, count, side=7):
    boards = np.random.default_rng(1).random((count, side, side)) < 0.5
    return [lp.Pattern.from_array(board, rule) for board in boards]


@pytest.mark.parametrize(
    "rule", ["B3/S23", "B36/S125", "B3678/S34678", "B2/S34H", "B017/S1", "B3/S2-i34q"]
)
def test_soups_get_the_answers_of_identify(rule, left_to_identify):
    # A replicator would keep `identify` busy for long.
    soups = [
        soup for soup in small_soups(rule, 40) if soup[2000].population == soup[3680].population
    ]
    assert_as_identify(soups)
    assert len(left_to_identify) < 10 < len(soups) - 10


def test_methuselahs_have_their_published_lifespans_and_names(left_to_identify):
    published = {"R-pentomino": 1103, "acorn": 5206, "diehard": 130, "rabbits": 17331}
    found = lp.identify_many(map(lp.named, published))
    assert {identity.name: identity.lifespan for identity in found} == published
    assert not left_to_identify


@pytest.mark.parametrize(("phase", "block_x"), [(0, 0), (1, 0), (2, 0), (3, 0), (0, 200)])
def test_a_passing_spark_counts_in_the_lifespan(phase, block_x, left_to_identify):
    """The ships' sparks meet, and both go on as they were. A far block delays their escape."""
    east = lp.named("lwss").transform("flip_x")[phase]
    west = lp.named("hwss").transform("flip_y").translate(20, -2)[phase]
    blocks = lp.named("block").translate(block_x, 30) | lp.named("block").translate(0, -30)
    scene = east | west | blocks
    sparks = [age for age in range(100) if scene[age] != east[age] | west[age] | blocks]
    assert 0 < len(sparks) < 10
    assert lp.identify_many([scene])[0].lifespan == sparks[-1] + 1
    assert not left_to_identify


def test_what_the_arena_cannot_answer_is_still_identified():
    r = lp.named("b-heptomino")
    flashing = next(
        soup
        for soup in small_soups("B017/S1", 40)
        if soup[200] == soup[440] and soup[200].population
    )
    assert_as_identify(
        [
            r - r,
            lp.named("pulsar"),
            lp.parse("2o$obo$o2$o!"),  # It becomes a lone glider.
            lp.named("gosper glider gun"),
            r.with_rule("B3/S23:T20,20"),
            r.with_rule("B1/S1"),
            lp.parse("3o$o!").with_rule("23/3/3"),
            r | r.translate(5000, 0),
            r[5].translate(10**20, 0),
            flashing[1],
            flashing[2],
            small_soups("B0123478/S01234678", 1)[0],
            small_soups("B0123478/S01234678", 1)[0][1],
        ]
    )


@pytest.mark.parametrize("limit", [{"max_generations": 1000}, {"max_population": 300}])
def test_the_limits_are_those_of_identify(limit):
    acorn, diehard = lp.identify_many([lp.named("acorn"), lp.named("diehard").to_array()], **limit)
    assert (acorn.kind, acorn.limit, diehard.lifespan) == ("unknown", *limit, 130)
    with pytest.raises(lp.LifeError, match=f"{min(limit)} must be 1 or more"):
        lp.identify_many([], **dict.fromkeys(limit, 0))


def test_the_order_is_kept_by_any_number_of_workers():
    soups, fractions = small_soups("B3/S23", 400), []
    one = lp.identify_many(soups, workers=1, progress=fractions.append)
    assert lp.identify_many(reversed(soups), workers=5) == one[::-1]
    assert fractions == sorted(fractions)
    assert fractions[0] < fractions[-1] == 1
    assert lp.identify_many([]) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((lp.named("glider"),), "a list of Patterns, not Pattern"),
        ((3,), "a list of Patterns, not int"),
        (([lp.named("glider"), "acorn"],), "item 1 .* needs a Pattern or an array, not str"),
        (([], 0), "workers must be 1 or more"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(lp.LifeError, match=message):
        lp.identify_many(*arguments)
