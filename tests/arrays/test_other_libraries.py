"""Arrays that NumPy can't take, or would take wrongly, are refused by all that take one."""

import numpy as np
import pytest

import lifeplane as lp

TAKERS = {
    "step": lp.step,
    "step_in_place": lp.step_in_place,
    "populations": lambda a: lp.populations(a, 1),
    "frames": lp.frames,
    "alpha": lambda a: lp.step([[1]], alpha=a),
    "density": lambda a: lp.soup(4, a),
    "from_array": lp.Pattern.from_array,
    "from_cells": lambda a: lp.Pattern.from_cells([(0, 0)], states=a),
    "identify": lp.identify,
    "measure": lp.measure,
    "is_orphan": lp.search.is_orphan,
    "solve": lp.search.solve,
    "Ring": lambda a: lp.Ring(a, 30),
}
each_taker = pytest.mark.parametrize("take", TAKERS.values(), ids=TAKERS)


class Tensor:
    def __init__(self, error):
        self._error = error

    def __iter__(self):
        return iter([self])

    def __array__(self, *_, **__):
        raise self._error


@each_taker
@pytest.mark.parametrize(
    "error",  # As PyTorch 2.13 raises them.
    [TypeError("Got unsupported ScalarType BFloat16"), RuntimeError("Tensor that requires grad")],
)
def test_a_tensor_that_numpy_cannot_take_is_refused_with_the_cause(take, error):
    with pytest.raises(lp.LifeError, match=str(error)):
        take(Tensor(error))


@each_taker
def test_what_lies_under_a_mask_is_not_used(take):
    with pytest.raises(lp.LifeError, match="masked"):
        take(np.ma.array([[1, 1, 1]], mask=[[0, 1, 0]]))
