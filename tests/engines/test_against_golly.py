"""Every engine against bgolly, on patterns that Golly ships."""

import pytest
from support import bgolly, golly_file, needs_golly

import lifeplane as lp

pytestmark = needs_golly


@pytest.mark.parametrize(
    ("name", "generations"),
    [
        ("Turing-Machine-3-state.rle", 2001),
        ("breeder.lif", 3003),
        ("twinprimes.rle", 4002),
        ("rabbits-relation-17423.rle", 3000),
        ("puffer-train.rle", 2500),
    ],
)
def test_cell_for_cell(name, generations, tmp_path):
    start = lp.load(golly_file(name))
    # Only a macrocell file keeps the position.
    bgolly(golly_file(name), start.generation + generations, "HashLife", tmp_path / "golly.mc")
    expected = lp.load(tmp_path / "golly.mc")
    for engine in ("dense", "tiles", "hashlife", "auto"):
        assert start.advance(generations, engine) == expected, engine
