import hashlib
import json
from pathlib import Path

import pytest
from support import cell_set

import lifeplane as lp
from lifeplane.soup_search.soups import SYMMETRIES

FROM_LIFELIB = json.loads(Path(__file__).with_name("hashsoups.json").read_text())["soups"]


def at_origin(pattern):
    box = pattern.bounding_box
    return cell_set(pattern.translate(-box.x, -box.y))


@pytest.mark.parametrize("case", FROM_LIFELIB, ids=lambda case: case["symmetry"] + case["seed"])
def test_soups_are_those_of_lifelib(case):
    rows = [int(row, 16) for row in case["rows"].split()]
    cells = {(x, y) for y, row in enumerate(rows) for x in range(256) if row >> x & 1}
    assert (
        at_origin(lp.census_soup(case["number"], case["seed"], "Life", case["symmetry"])) == cells
    )


def test_every_symmetry_has_a_case_from_lifelib():
    assert {case["symmetry"] for case in FROM_LIFELIB} == set(SYMMETRIES)


@pytest.mark.parametrize(("seed", "number"), [("abc", 0), ("", 7), ("żółw", 10**30), (42, 1)])
def test_a_soup_is_the_hash_of_its_seed_and_number(seed, number):
    digest = hashlib.sha256(f"{seed}{number}".encode()).digest()
    cells = {
        (15 - (8 * (j % 2) + k), j // 2)
        for j in range(32)
        for k in range(8)
        if digest[j] << k & 128
    }
    assert cell_set(lp.census_soup(number, seed)) == cells


def test_a_soup_has_its_rule_and_takes_a_symmetry_in_either_case():
    soup = lp.census_soup(3, "abc", "HighLife", "d8_1")
    assert str(soup.rule) == "B36/S23"
    assert (
        at_origin(soup.transform("rcw")) == at_origin(soup.transform("flip_x")) == at_origin(soup)
    )
