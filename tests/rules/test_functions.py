"""`lp.rule(function)`, against the function itself and against Golly."""

import pickle
import zlib

import numpy as np
import pytest
from rules.definitions import trimmed
from rules.golly import cells_in, run_bgolly
from rules.test_collection import golly_algorithm

import lifeplane as lp
from lifeplane.core.geometry import TRANSFORMS

MASKS = {
    "moore": np.ones((3, 3), int),
    "von neumann": np.array([[0, 1, 0], [1, 1, 1], [0, 1, 0]]),
    "hexagonal": np.array([[1, 1, 0], [1, 1, 1], [0, 1, 1]]),
}


def life(n):
    return n.sum() == 3 or (n[1, 1] and n.sum() == 4)


def just_friends(n):
    ring = n.ravel()[[0, 1, 2, 5, 8, 7, 6, 3]]
    return ring.sum() in (1, 2) if n[1, 1] else ring.sum() == 2 and not ring @ np.roll(ring, 1)


def brain(n):
    return (n[1, 1] + 1) % 3 if n[1, 1] else (n == 1).sum() == 2


def wireworld(n):
    return 1 if n[1, 1] == 3 and (n == 1).sum() in (1, 2) else (0, 2, 3, 3)[n[1, 1]]


def fire(n):
    return 2 if n[1, 1] == 1 and (n == 2).any() else n[1, 1] == 1


def scrambled(states):
    """A rule with no pattern in it, but that empty space stays empty."""
    return lambda n: n.any() and zlib.crc32(n.tobytes()) // 8 % 1009 % states


def scrambled_decay(n):
    return 0 if n[1, 1] == 2 else scrambled(2)(n == 1) or 2 * n[1, 1]


def stepped(function, cells, neighbourhood, mode="wrap"):
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(cells, 1, mode), (3, 3))
    return np.array([[function(n * MASKS[neighbourhood]) for n in row] for row in windows], int)


@pytest.mark.parametrize(
    ("function", "states", "neighbourhood", "spelling"),
    [
        (life, 2, "moore", "B3/S23"),
        (life, 2, "Von_Neumann", "B3/S23V"),
        (life, 2, "hexagonal", "B3/S23H"),
        (lambda n: 1 - life(1 - n), 2, "moore", "B0123478/S01234678"),
        (just_friends, 2, "moore", "B2-a/S12"),
        (brain, 3, "moore", "/2/3"),
        (brain, 3, "hexagonal", "/2/3H"),
        (wireworld, 4, "moore", "WireWorld"),
    ],
)
def test_a_known_rule_gets_its_spelling(function, states, neighbourhood, spelling):
    rule = lp.rule(function, states, neighbourhood, name="Mine")
    assert (str(rule), rule) == (spelling, lp.rule(spelling))


@pytest.mark.parametrize("neighbourhood", MASKS)
@pytest.mark.parametrize(
    ("function", "states", "start"),
    [
        (scrambled(2), 2, "MAP"),
        (scrambled_decay, 3, "MAP"),
        (scrambled(3), 3, "lambda-"),
        (fire, 3, "fire-"),
    ],
)
def test_it_runs_as_the_function_says_here_and_in_golly(
    function, states, start, neighbourhood, tmp_path
):
    rule = pickle.loads(pickle.dumps(lp.rule(function, states, neighbourhood)))
    assert str(rule).startswith(start)
    assert rule.is_hexagonal == (neighbourhood == "hexagonal")
    cells = expected = np.pad(np.random.default_rng(states).integers(0, states, (9, 12)), 3)
    for _ in range(3):
        expected = stepped(function, expected, neighbourhood)
    assert np.array_equal(lp.step(cells, 3, rule, "torus"), expected)

    pattern = lp.Pattern.from_array(cells, rule=rule)
    for name in ("saved.mc", "saved.rle"):
        pattern.save(path := tmp_path / name)
        assert lp.load(path) == pattern
    # Golly 4 reads the rule inside the file. Golly 3.3 needs it in a file of its own.
    if "@RULE" in (text := path.read_text()):
        (tmp_path / f"{rule}.rule").write_text(text[text.index("@RULE") :])
    written = run_bgolly(path, golly_algorithm(rule), 3, tmp_path / "golly.rle", tmp_path)
    assert np.array_equal(cells_in(written), trimmed(expected))


@pytest.mark.parametrize("states", [2, 3])
def test_births_in_empty_space(states):
    def count_up(n):
        return (n[0, 1] + n[1, 0] + 1) % states

    cells = np.random.default_rng(0).integers(0, states, (8, 8))
    rule = lp.rule(count_up, states, "von neumann")
    assert np.array_equal(lp.step(cells, 1, rule), stepped(count_up, cells, "moore", "constant"))


@pytest.mark.parametrize("states", [2, 3])
def test_its_symmetries_are_found(states):
    def mirrored(n):
        return (scrambled(states)(n) + scrambled(states)(n[:, ::-1])) % states

    assert lp.rule(scrambled(states), states).symmetries == {"identity"}
    assert lp.rule(mirrored, states).symmetries == {"identity", "flip_x"}
    assert lp.rule(lambda n: n.sum() % states, states).symmetries == set(TRANSFORMS)
    hexagonal = lp.rule(lambda n: n.sum() % states, states, "hexagonal")
    assert hexagonal.symmetries == {"identity", "flip", "swap_xy", "swap_xy_flip"}


def test_each_case_is_asked_once_in_an_array_of_its_own():
    seen = []

    def spoiling(n):
        seen.append(tuple(n.ravel()))
        answer = fire(n)
        n[:] = 7
        return answer

    rule = lp.rule(spoiling, 3, "hexagonal", "Fire")
    assert (str(rule), rule) == ("Fire", lp.rule(fire, 3, "hexagonal", "Fire"))
    assert len(seen) == len(set(seen)) == 3**7
    assert np.max(seen, axis=0).tolist() == (2 * MASKS["hexagonal"]).ravel().tolist()


def test_different_functions_get_different_names():
    first, second = (lp.rule(scrambled(n), 4, "von neumann") for n in (3, 4))
    assert str(first) != str(second)


@pytest.mark.parametrize("kind", [bool, np.bool_, np.uint8, float, np.array])
def test_a_state_may_be_any_kind_of_number(kind):
    assert str(lp.rule(lambda n: kind(life(n)))) == "B3/S23"


@pytest.mark.parametrize("answer", [2, -1, 0.5, float("nan"), None, "1", [1], np.ones(1), KeyError])
def test_a_wrong_answer_shows_its_neighbourhood(answer):
    def function(n):
        if n.tolist() != [[0, 1, 0], [0, 0, 1], [1, 1, 1]]:
            return 0
        n[:] = 0
        return {}["lost"] if answer is KeyError else answer

    cause = r"raised KeyError \('lost'\)" if answer is KeyError else "no state from 0 to 1"
    with pytest.raises(lp.LifeError, match=cause) as raised:
        lp.rule(function)
    assert str(raised.value).endswith("[[0 1 0]\n [0 0 1]\n [1 1 1]]")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"states": 6}, "limited to 2,097,152 cases, but 9 cells in 6 states make 10,077,696"),
        ({"states": 9, "neighbourhood": "hexagonal"}, "limited to 2,097,152 cases"),
        ({"states": 19, "neighbourhood": "von neumann"}, "limited to 2,097,152 cases"),
        ({"states": 1}, "at least 2 states"),
        ({"states": 2.5}, "states"),
        ({"neighbourhood": "square"}, "'moore', 'von neumann' or 'hexagonal'"),
        ({"neighbourhood": None}, "'moore', 'von neumann' or 'hexagonal'"),
        *(({"name": name}, "can't be named") for name in ("", "a b", "../a", "a:T9", "nul", 3)),
        ({"name": "b36s23"}, "Golly reads as B36/S23"),
    ],
)
def test_bad_arguments_are_refused_before_any_call(arguments, cause):
    with pytest.raises(lp.LifeError, match=cause):
        lp.rule(pytest.fail, **arguments)


def test_text_is_parsed():
    rule = lp.rule("HighLife:T10")
    assert (str(rule), lp.rule(rule)) == ("B36/S23:T10,10", rule)
    with pytest.raises(lp.LifeError, match="go with a function"):
        lp.rule("Life", states=3)


def test_a_tree_that_is_marked_hexagonal_must_be():
    text = lp.Pattern.from_cells([(0, 0)], lp.rule(fire, 3)).to_text()
    with pytest.raises(lp.LifeError, match="but the tree is hexagonal"):
        lp.parse(text.replace("@TREE", "@TREE\n# neighborhood:hexagonal"))
