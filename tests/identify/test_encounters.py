import numpy as np
import pytest

import lifeplane as lp
from lifeplane.analysis import encounters
from lifeplane.runtime.context import Context


@pytest.mark.parametrize("velocity", [(0, 0), (1, 0), (1, 1), (-1, 1), (2, -1)])
def test_encounters_are_those_seen_by_moving_the_boxes(velocity, monkeypatch):
    monkeypatch.setattr(encounters, "_PAIRS_AT_ONCE", 16)
    random = np.random.default_rng(0)
    corners = 2 * random.integers(0, 40, (2, 60, 1, 2))
    sides = 2 * random.integers(0, 5, (2, 60, 1, 2))
    ours, theirs = np.concatenate([corners, corners + sides], axis=2).astype(float)
    expected = set()
    for time in range(-5, 100):
        now = (ours + time * np.array(velocity))[:, None]
        touch = (now[:, :, 0] <= theirs[:, 1]) & (now[:, :, 1] >= theirs[:, 0])
        expected |= set(map(tuple, np.argwhere(touch.all(axis=2)).tolist()))
    found = [each[:2] for each in encounters.encounters(ours, theirs, velocity, -5, Context())]
    assert sorted(found) == sorted(expected) != []


def test_ships_that_pass_a_long_row_of_blocks_are_not_compared_with_each(monkeypatch):
    pairs, overlaps, count = [], encounters._overlaps, 4000
    monkeypatch.setattr(
        encounters, "_overlaps", lambda a, b, v: pairs.append(len(a) * len(b)) or overlaps(a, b, v)
    )
    both = (lp.named("glider") | lp.named("block").translate(14, 0)).cells()
    rows = lp.Pattern.from_cells((both + 20 * np.arange(count)[:, None, None]).reshape(-1, 2))
    assert len(rows.objects()) == 2 * count
    assert 0 < sum(pairs) < 50 * count
