"""A verdict depends neither on which way a pattern faces, nor on the number of its generation."""

import pytest

import lifeplane as lp
from lifeplane.analysis.identify import identify_within
from lifeplane.periodic.cycles import epochs
from lifeplane.runtime.context import Context


@pytest.mark.parametrize(("turn", "displacement"), [("flip_x", (1, -1)), ("flip_y", (-1, 1))])
def test_a_wick_stretches_the_way_that_it_faces(turn, displacement):
    found = lp.identify(lp.named("tubstretcher").transform(turn))
    assert (found.period, found.displacement) == (4, displacement)


def test_a_gun_is_known_as_soon_at_a_late_generation():
    gun, work = lp.named("gosper-gun").to_text(), []
    for generation in (0, 10**9):
        start, context = lp.parse(f"#CXRLE Gen={generation}\n{gun}"), Context(1, metered=True)
        found = identify_within(start, 20_000, None, context)
        assert (start.generation, found.kind, found.period) == (generation, "gun", 30)
        work.append(context.work)
    assert work[1] == work[0]


def test_epochs_cover_each_generation_once_up_to_the_last():
    for end in range(5, 800):
        covered = [n for epoch in epochs(5, end) for n in range(epoch.start, epoch.end + 1)]
        assert covered == list(range(5, end + 1))
