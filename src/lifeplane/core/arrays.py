"""Taking a caller's array, from whichever library it comes."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lifeplane.errors import InputError


def to_numpy(
    values: Any,
    if_ragged: str = "the rows of this grid are not all the same length",
    dtype: DTypeLike | None = None,
) -> NDArray[Any]:
    """As `np.asarray`, but what NumPy can't take, or would take wrongly, is an `InputError`."""
    if getattr(values, "mask", None) is not None and np.ma.is_masked(values):
        raise InputError("some cells of this array are masked; give them a state with .filled(0)")
    try:
        return np.asarray(values, dtype)
    except ValueError:
        raise InputError(if_ragged) from None
    except (TypeError, RuntimeError) as error:  # From PyTorch: bfloat16, gradients, or on a card.
        raise InputError(
            f"NumPy can't take this {type(values).__name__}, so convert it first: {error}"
        ) from None
