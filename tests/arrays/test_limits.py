"""`progress` and `memory` on the array functions, and lists for `alpha` and `noise`."""

import threading
import tracemalloc

import numpy as np
import pytest
from array_reference import LARGER, Reference, random_states

import lifeplane as lp

CHAOS = "B34/S34"
FUNCTIONS = {
    "step": lp.step,
    "populations": lp.populations,
    "frames": lambda a, n, *more, **named: list(lp.frames(a, n, *more, every=n // 2, **named)),
}


class Enough(Exception):
    pass


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    ("shape", "boundary", "options"),
    [
        ((300, 300), "torus", {}),
        ((3, 300, 300), "torus", {}),
        ((2, 100, 100), "infinite", {}),
        ((2, 300, 300), "torus", {"update": "random"}),
        (None, "torus", {}),
    ],
)
def test_progress_rises_on_the_calling_thread_and_cancels(function, shape, boundary, options):
    a = lp.soup(shape, seed=1) if shape else lp.Pattern.from_array(lp.soup(300, seed=1))
    if function == "step" and not shape:
        pytest.skip("not for step, which takes no Pattern")
    reports = []

    def progress(fraction):
        reports.append(fraction)
        assert threading.current_thread() is threading.main_thread()
        if len(reports) == 3:
            raise Enough

    with pytest.raises(Enough):
        FUNCTIONS[function](a, 10**7, CHAOS, boundary, 2, progress=progress, **options)
    assert 0 <= reports[0] <= reports[1] <= reports[2] < 0.9
    assert reports[2] > 0


def test_frames_report_their_share_of_the_whole():
    reports = []
    list(lp.frames(np.eye(5), 8, every=2, progress=reports.append))
    assert sorted(set(reports) & {0.25, 0.5, 0.75, 1.0}) == [0.25, 0.5, 0.75, 1.0]


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.parametrize(
    "options", [{}, {"update": "sweep"}, {"rule": LARGER}, {"boundary": "infinite"}]
)
def test_a_board_past_the_memory_limit_is_refused(function, options):
    with pytest.raises(lp.LifeError, match="memory") as refusal:
        FUNCTIONS[function](lp.soup(1000, seed=1), 2, memory="5kB", **options)
    assert not isinstance(refusal.value, ValueError)


def test_a_batch_goes_in_groups_that_fit():
    boards = random_states(1, (1100, 100, 100), "Life")
    expected = np.count_nonzero(Reference("B3/S23:P100,100").step(boards[-3:], 30), axis=(1, 2))
    lp.populations(boards, 30, memory="1MB")
    tracemalloc.start()
    curves = lp.populations(boards, 30, memory="1MB")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert np.array_equal(curves[-3:, -1], expected)
    assert peak - curves.nbytes < 2_000_000  # Without the limit, it is over 10 MB.


@pytest.mark.parametrize("rule", ["B3/S23", "R3,C0,M0,S6..12,B7..10,NN"])
@pytest.mark.parametrize("update", ["synchronous", "shuffle"])
def test_each_board_has_its_own_alpha_and_noise(rule, update):
    board, alphas, noises = random_states(1, (8, 9), rule), [0.2, 1, 0.7], [[0], [0.1]]
    options = {"rule": rule, "boundary": "torus", "update": update, "seed": 3}
    batch, expected = np.broadcast_to(board, (2, 3, 8, 9)), np.empty((2, 3, 8, 9), np.uint8)
    for i, j in np.ndindex(2, 3):
        expected[i, j] = lp.step(batch, 4, alpha=alphas[j], noise=noises[i][0], **options)[i, j]
    first = Reference(f"{rule}:T9,8").step_asynchronously(board, 4, update, alphas[0], 3)
    assert np.array_equal(expected[0, 0], first)
    options |= {"alpha": alphas, "noise": np.array(noises)}
    assert np.array_equal(lp.step(board, 4, **options), expected)
    assert np.array_equal(list(lp.frames(batch, 4, **options))[4], expected)
    for a in (board, lp.Pattern.from_array(board, rule, "torus")):
        assert np.array_equal(lp.populations(a, 4, **options)[..., 4], expected.sum(axis=(2, 3)))


@pytest.mark.parametrize("kind", [list, tuple, np.array])
def test_alpha_and_noise_may_be_sequences_of_one_kind(kind):
    """With these chances, a board follows the rule, stays as it is, or has every cell flipped."""
    board = random_states(1, (8, 9), "Life")
    result = lp.step(board, alpha=kind([1, 0, 0]), noise=kind([0, 0, 1]))
    assert np.array_equal(result, [Reference("B3/S23:P9,8").step(board), board, 1 - board])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": [0.5, 2]}, "alpha must be a number from 0 to 1, not 2"),
        ({"noise": [0.5, float("nan")]}, "noise must be a number"),
        ({"alpha": [[0.5], [0.5, 1]]}, "alpha must be a number"),
        ({"alpha": [0.5] * 3}, r"shape \(2,\), but the list of chances .* \(3,\)"),
        ({"alpha": [0.5] * 2, "noise": [0.1] * 3}, "but that for noise"),
        ({"progress": 3}, "progress must be a function"),
        ({"memory": "lots"}, "not an amount of memory"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(lp.LifeError, match=message):
        lp.step(np.zeros((2, 4, 4), np.uint8), **options)
