"""Damaged samples are read or refused, and never crash. `fuzz.py` searches much further."""

import random
import time

import pytest
from fuzzing.properties import TARGETS

import lifeplane as lp
from lifeplane import formats
from lifeplane.errors import InputError

PIECES = [*'\n\n $!#.,;-*[]<>=:"0123oOxpA\0é', "9" * 20, "[code]", "#P", "rule = ", ":T3,3"]


@pytest.mark.parametrize("target", TARGETS)
def test_random_damage(target):
    check, examples = TARGETS[target]
    chance = random.Random(target)
    for example in examples:
        check(example.encode(), run=True)
        for _ in range(4 if target == "census" else 100):
            text = example
            for _ in range(chance.randint(1, 3)):
                at = chance.randrange(len(text) + 1)
                text = text[:at] + chance.choice(["", *PIECES]) + text[at + chance.randrange(3) :]
            check(text.encode())


def test_the_sample_rules_are_valid():
    """The checks pass over what is refused, so a bad sample would reach no engine."""
    for rule in TARGETS["rule"][1]:
        assert lp.parse("o!", rule).population == 1


def test_a_file_of_brackets_is_not_searched_again_from_each_line():
    with pytest.raises(InputError, match="no pattern"):
        formats.read("[\n" * 50_000)


def test_only_the_last_gradient_is_worked_out():
    table = "@TABLE\nn_states:256\nneighborhood:vonNeumann\nsymmetries:none\n@COLORS\n"
    colours = "0 1 2 3\n1 7 7 7\n" + "0 0 0 9 9 9\n" * 100_000 + "0 0 0 254 254 254\n2 5 5 5\n"
    start = time.process_time()
    rule = lp.parse(f"x = 1, y = 1\nA!\n@RULE Shades\n{table}{colours}").rule
    assert time.process_time() - start < 10
    assert [rule.colours[state][0] for state in (0, 1, 2, 3, 255)] == [1, 0, 5, 2, 254]


def test_the_spaces_after_a_ring_are_not_searched_again_from_each():
    start = time.process_time()
    with pytest.raises(lp.LifeError, match="cell 3"):
        lp.Ring("0,1," + " " * 100_000 + "'")
    assert time.process_time() - start < 10


def test_a_census_whose_schema_is_not_text_is_refused(tmp_path):
    state = tmp_path / "census.db"
    lp.census(1, workers=1, state=state)
    state.write_bytes(state.read_bytes().replace(b"TABLE search", b"T\xc9BLE search"))
    with pytest.raises(InputError, match="damaged"):
        lp.census(1, workers=1, state=state)
