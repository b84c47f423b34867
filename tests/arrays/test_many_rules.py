"""Rules as data: a rule never seen before, and a rule for each board."""

import numpy as np
import pytest
from array_reference import LARGER, LOPSIDED, Reference, life_like, random_states

import lifeplane as lp
from lifeplane.errors import InputError
from lifeplane.jit import cache
from lifeplane.rules import synthesis


def random_rules(seed, count, states=(2,)):
    """Spellings, each with its definition."""
    rng = np.random.default_rng(seed)
    for number in range(count):
        births, survivals = (np.flatnonzero(rng.random(9) < 0.5).tolist() for _ in "bs")
        how_many = states[number % len(states)]
        births = [birth for birth in births if birth or how_many == 2]
        b, s = ("".join(map(str, counts)) for counts in (births, survivals))
        spelling = f"B{b}/S{s}" if how_many == 2 else f"{s}/{b}/{how_many}"
        yield spelling, life_like(births, survivals, how_many)


@pytest.mark.parametrize("states", [(2,), (2, 3, 4, 5, 8), (7, 99, 256)])
@pytest.mark.parametrize(("count", "suffix"), [(3, ":K7*,6"), (600, ":T7,6")])
def test_a_rule_for_each_board(states, count, suffix):
    rules, definitions = zip(*random_rules(count, count, states), strict=True)
    boards = np.array([random_states(n, (6, 7), rule) for n, rule in enumerate(rules)])
    reference, expected = Reference("B3/S23" + suffix), []
    for board, reference.next_state in zip(boards, definitions, strict=True):
        expected.append(reference.step(board, 4))
    rules = [rule + suffix for rule in rules]
    assert np.array_equal(lp.step(boards, 4, rules), expected)
    assert np.array_equal(list(lp.frames(boards, 4, rules, every=2))[2], expected)
    assert np.array_equal(
        lp.populations(boards, 4, rules)[:, 4], np.count_nonzero(expected, (1, 2))
    )


@pytest.mark.parametrize(
    "rules",
    [
        ["B3/S23", "B017/S1", "345/2/5"],
        ["B36/S23", LOPSIDED, "B2/S013V", "345/2/5"],
        ["B3/S23", "WireWorld", LARGER],
    ],
)
def test_boards_and_rules_are_broadcast(rules, any_back_end):
    boards = random_states(1, (2, 1, 6, 7), "Life")
    expected = [[Reference(f"{r}:T7,6").step(board, 3) for r in rules] for (board,) in boards]
    assert np.array_equal(lp.step(boards, 3, rules, "torus"), expected)
    assert np.array_equal(lp.step(boards[0, 0].tolist(), 3, tuple(rules), "torus"), expected[0])
    column = np.array(rules)[:, None]
    result = lp.step(boards[:, 0].astype(bool), 3, column, "torus")
    assert np.array_equal(result.swapaxes(0, 1), expected)


def test_each_rule_can_have_its_own_board():
    board, rules = random_states(1, (6, 7), "Life"), ["B3/S23:T7,6", "B3/S23:P7,6"] * 200
    expected = [Reference(rule).step(board, 5) for rule in rules[:2]] * 200
    assert np.array_equal(lp.step(board, 5, rules), expected)


def test_each_rule_skips_its_own_cycles():
    board, rules = random_states(2, (4, 4), "Life"), ["B3/S23", "B017/S1", "B36/S23"]
    expected = [Reference(f"{rule}:T4,4").step(board, 2531) for rule in rules] * 100
    assert np.array_equal(lp.step(board, 2531, rules * 100, "torus"), expected)


def test_no_rules_give_no_boards():
    assert lp.step(np.zeros((3, 4)), 1, []).shape == (0, 3, 4)


@pytest.mark.parametrize(
    ("board", "rules", "message"),
    [
        (np.zeros((3, 4, 4)), ["B3/S23"] * 2, r"shape \(3,\), but the list of rules has \(2,\)"),
        (np.zeros((4, 4)), ["B3/S23", "B39/S23"], "item 1 of the list.*can't have 9"),
        (np.zeros((4, 4)), ["B3/S23", "23/03/4"], "item 1 of the list.*0 neighbours"),
        (np.zeros((4, 4)), ["B3/S23", "23/3/1"], "item 1 of the list.*at least 2 states"),
        (np.zeros((4, 4)), ["B3/S23", "B3/S23:T5,5"], "item 1 of the list.*4 columns"),
        (np.zeros((4, 4)), ["B3/S23", None], "item 1 of the list.*not NoneType"),
        (np.full((4, 4), 2), ["/2/3", "B3/S23"], "is 2, but under B3/S23"),
    ],
)
def test_a_bad_list_is_refused(board, rules, message):
    with pytest.raises(InputError, match=message):
        lp.step(board, 1, rules)


def test_a_new_rule_is_compiled_only_for_a_job_that_repays_it(monkeypatch):
    def every_kind_of_job(rule):
        board = random_states(1, (150, 150), rule)
        lp.populations(board, 5, rule), lp.step(board, 2, rule, alpha=0.5)
        (
            lp.step(board, 1, rule, update="sweep"),
            lp.step(np.tile(board[:8, :8], (999, 1, 1)), 9, rule),
        )
        lp.step_in_place(board.copy(), 3, rule)
        return board, lp.step(board, 9, rule, "torus")

    def refuse(*_):
        raise AssertionError("compiled")

    for rule in ("B35/S236", "34/23/7", "B2n3/S23-q"):
        every_kind_of_job(rule)
    with monkeypatch.context() as patched:
        patched.setattr(cache, "address_for", refuse)
        patched.setattr(synthesis, "synthesise", refuse)
        for rule in ("B0123478/S34678", "345/2/5", LOPSIDED):
            board, result = every_kind_of_job(rule)
            assert np.array_equal(result, Reference(f"{rule}:T150,150").step(board, 9))
        for _ in range(200):  # However many small jobs have gone before.
            lp.populations(board, 200, "B1458/S0267")
        with pytest.raises(AssertionError, match="compiled"):
            lp.populations(board, 200 * 200, "B1458/S0267")
