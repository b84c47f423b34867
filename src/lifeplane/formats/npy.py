"""NumPy's .npy: one two-dimensional array of states. Nothing in it is ever unpickled."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from lifeplane.formats.detect import NPY_MAGIC
from lifeplane.formats.notes import Notes
from lifeplane.formats.position import choose_rule
from lifeplane.formats.rectangles import board_to_write, board_value
from lifeplane.formats.source import Source
from lifeplane.storage.value import PatternValue

_DAMAGED = "the header of this .npy file is damaged"


def read(source: Source, data: bytes) -> PatternValue:
    rule = choose_rule(source, Notes())
    values = read_array(source, data)
    if values.ndim != 2 or not values.size:
        shape = f"{values.shape!r:.80}"
        raise source.error(f"a board has rows and columns, but this array's shape is {shape}")
    with np.errstate(invalid="ignore"):
        states = values.astype(np.uint8)
        wrong = (states != values) | (states > rule.states - 1)
    if wrong.any():
        row, column = map(int, np.unravel_index(wrong.argmax(), wrong.shape))
        raise source.error(
            f"row {row}, column {column} holds {values[row, column]}, but the states of the rule "
            f"{rule.spelling} are 0 to {rule.states - 1}"
        )
    return board_value(source, Notes(), rule, states, "npy")


def read_array(source: Source, data: bytes) -> NDArray[Any]:
    """An array of numbers in any shape, as a view of `data`."""
    stream = io.BytesIO(data)
    try:
        with warnings.catch_warnings(action="ignore"):
            if npy_format.read_magic(stream) == (1, 0):
                shape, by_columns, dtype = npy_format.read_array_header_1_0(stream)
            else:
                shape, by_columns, dtype = npy_format.read_array_header_2_0(stream)
    except Exception:  # NumPy passes on whatever its header's parser raises.
        raise source.error(_DAMAGED) from None
    if dtype.kind not in "biuf":
        raise source.error(f"cells are numbers, but this array holds {dtype}")
    if min(shape, default=0) < 0:
        raise source.error(_DAMAGED)
    cells = math.prod(shape)
    if len(data) - stream.tell() < cells * dtype.itemsize:
        raise source.error("the array ends early; the file is cut off")
    if data.startswith(NPY_MAGIC, stream.tell() + cells * dtype.itemsize):
        raise source.error("a second array follows the first; a file can hold only one")
    values = np.frombuffer(data, dtype, cells, stream.tell())
    try:
        return values.reshape([int(side) for side in shape], order="F" if by_columns else "C")
    except ValueError:  # Too many axes, or an empty array with a vast one.
        raise source.error(_DAMAGED) from None


def write(value: PatternValue) -> Iterator[bytes]:
    box, rows = board_to_write(value, bytes_a_cell=1)
    header = io.BytesIO()
    npy_format.write_array_header_1_0(
        header, {"descr": "|u1", "fortran_order": False, "shape": (box.height, box.width)}
    )
    yield header.getvalue()
    for strip in rows:
        yield strip.tobytes()
