"""Operations on stacks of 32×32 blocks.

A stack is `uint32[n, planes, 32]`: one word a row, column c in bit c. Plane k holds bit k of each
cell's state.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.geometry import Transform
from lifeplane.storage import kernels
from lifeplane.storage.kernels import SIDE as SIDE
from lifeplane.storage.kernels import SIDE_LOG as SIDE_LOG

Bits = NDArray[np.uint32]


def blank(count: int, planes: int) -> Bits:
    return np.zeros((count, planes, SIDE), np.uint32)


def occupied(bits: Bits) -> Bits:
    """One plane, of the cells in any state but 0."""
    return bits if bits.shape[1] == 1 else np.bitwise_or.reduce(bits, axis=1, keepdims=True)


def populations(bits: Bits) -> NDArray[np.int64]:
    counts = np.bitwise_count(occupied(bits).view(np.uint64))
    return np.asarray(counts.sum(axis=(1, 2), dtype=np.int64))


def highest_state(stack: Bits) -> int:
    """Found from the top plane down, keeping only the cells that could still hold it."""
    candidates, state = occupied(stack)[:, 0], 0
    for plane in reversed(range(stack.shape[1])):
        if (narrowed := candidates & stack[:, plane]).any():
            candidates, state = narrowed, state | 1 << plane
    return state


def with_planes(bits: Bits, planes: int) -> Bits:
    """Add empty planes or drop the top ones."""
    if bits.shape[1] == planes:
        return bits
    result = blank(len(bits), planes)
    result[:, : bits.shape[1]] = bits[:, :planes]
    return result


def to_states(words: Bits) -> NDArray[np.uint8]:
    """From `[n, planes, ...]` words to `[n, ..., 32]` states."""

    def unpacked(plane: int) -> NDArray[np.uint8]:
        octets = np.ascontiguousarray(words[:, plane], "<u4").view(np.uint8)
        return np.unpackbits(octets, bitorder="little")

    states = unpacked(0)
    for plane in range(1, words.shape[1]):
        states |= unpacked(plane) * np.uint8(1 << plane)
    return states.reshape(len(words), *words.shape[2:], SIDE)


def grid_of(states: NDArray[Any], planes: int) -> Bits:
    """From `[row, column]` states to `[block row, block column, planes, 32]` words."""
    rows, columns = (-(-size // SIDE) for size in states.shape)
    grid = np.empty((rows, columns, planes, SIDE), np.uint32)
    octets = np.zeros((rows * SIDE, columns * 4), np.uint8)
    for plane in range(planes):
        chosen = states if planes == 1 else states.astype(np.uint8, copy=False) & (1 << plane)
        packed = np.packbits(chosen, axis=1, bitorder="little")
        octets[: packed.shape[0], : packed.shape[1]] = packed
        grid[:, :, plane] = octets.view("<u4").reshape(rows, SIDE, columns).transpose(0, 2, 1)
    return grid


def states_of(grid: Bits) -> NDArray[np.uint8]:
    """The reverse of `grid_of`, in whole blocks."""
    rows, columns, planes, _ = grid.shape
    words = grid.transpose(2, 0, 3, 1).reshape(1, planes, rows * SIDE, columns)
    return to_states(words).reshape(rows * SIDE, columns * SIDE)


def extent(bits: Bits, axis: int) -> tuple[int, int]:
    """The first and last column (axis 0) or row (axis 1) with a cell in any of these blocks."""
    if axis == 0:
        columns = int(np.bitwise_or.reduce(bits, axis=None))
        return (columns & -columns).bit_length() - 1, columns.bit_length() - 1
    rows = np.flatnonzero(bits.any(axis=(0, 1)))
    return int(rows[0]), int(rows[-1])


def rectangle(
    columns: tuple[NDArray[np.int64], NDArray[np.int64]],
    rows: tuple[NDArray[np.int64], NDArray[np.int64]],
) -> Bits:
    """One plane of masks. Each pair holds the blocks' starts and stops, from 0 to 32."""
    words = ((1 << columns[1]) - (1 << columns[0])).astype(np.uint32)
    row = np.arange(SIDE)
    inside = (rows[0][:, None] <= row) & (row < rows[1][:, None])
    masks: Bits = (words[:, None] * inside)[:, None, :]
    return masks


def transformed(bits: Bits, transform: Transform) -> Bits:
    """Each block turned or mirrored within its own square."""
    turned = bits.copy()
    kernels.turn_blocks(turned, *transform)
    return turned


def shifted(nw: Bits, ne: Bits, sw: Bits, se: Bits, dx: int, dy: int) -> Bits:
    """The block that starts (dx, dy) cells into each square of four."""
    west = np.concatenate([nw[..., dy:], sw[..., :dy]], axis=-1)
    if dx == 0:
        return west
    east = np.concatenate([ne[..., dy:], se[..., :dy]], axis=-1)
    return np.asarray(west >> dx | east << SIDE - dx, np.uint32)


class Operation(NamedTuple):
    """Masks for whether each side's state is kept, where it is alone and where both have a cell."""

    a_alone: int
    a_shared: int
    b_alone: int
    b_shared: int

    @property
    def swapped(self) -> "Operation":
        """The same with its sides the other way round."""
        return Operation(self.b_alone, self.b_shared, self.a_alone, self.a_shared)

    def apply(self, a: Bits, b: Bits) -> Bits:
        shared = occupied(a) & occupied(b)
        from_a = (shared & self.a_shared) | (~shared & self.a_alone)
        from_b = (shared & self.b_shared) | (~shared & self.b_alone)
        return np.asarray((a & from_a) ^ (b & from_b), np.uint32)


_KEPT = 2**SIDE - 1
OPERATIONS = {
    "|": Operation(_KEPT, 0, _KEPT, _KEPT),
    "&": Operation(0, _KEPT, 0, 0),
    "-": Operation(_KEPT, 0, 0, 0),
    "^": Operation(_KEPT, 0, _KEPT, 0),
    "!=": Operation(_KEPT, _KEPT, _KEPT, _KEPT),
}
