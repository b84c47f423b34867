"""MCell wraps a long table over several #RULE lines."""

import pytest

import lifeplane as lp

# Three settings, and then up to ten entries for each state: its next one, by count of neighbours.
LIFE = "1,0,0," + "0,0,0,1,0,0,0,0,0,0," + "0,0,1,1"


@pytest.mark.parametrize("cut", [24, 28])
def test_a_table_goes_on_in_the_next_rule_line(cut):
    table = f"#RULE {LIFE[:cut]}\n#RULE {LIFE[cut:]}"
    assert lp.parse(f"#MCell 4.20\n#GAME Rules table\n{table}\n#L 3A\n") == lp.parse("3o!")
