"""Cells as a sparse list of 32×32 blocks, so memory follows the occupied area.

Block i's corner is `(x + 32 * keys[i, 0], y + 32 * keys[i, 1])`. Keys are distinct and in reading
order, no block is empty, and `32 * keys` fits in 64 bits; `x` and `y` may be of any size.
"""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.core.geometry import Box, transform_named
from lifeplane.errors import memory_failures_named
from lifeplane.jit import signed
from lifeplane.storage import bits, kernels
from lifeplane.storage.bits import SIDE, SIDE_LOG, Bits
from lifeplane.storage.limits import check_array_size, check_block_count, check_listable

Keys = NDArray[np.int64]

_BLOCKS_AT_ONCE = 2048
_FEW_KEYS = 64
_EDGES = struct.Struct("4q")


def reading_order(keys: Keys) -> NDArray[np.intp]:
    """One number a key sorts several times as fast as two, where one can hold it."""
    if len(keys) > _FEW_KEYS and max(-int(keys.min()), int(keys.max())) < 2**31:
        return np.argsort((keys[:, 1] << 32) + keys[:, 0])
    return np.lexsort(keys.T)


def group_keys(keys: Keys) -> tuple[Keys, NDArray[np.intp]]:
    """The distinct keys in reading order, and where each given key went."""
    order = reading_order(keys)
    ordered = keys.take(order, 0)
    is_new = np.ones(len(keys), bool)
    is_new[1:] = (ordered[1:, 0] != ordered[:-1, 0]) | (ordered[1:, 1] != ordered[:-1, 1])
    places = np.empty(len(keys), np.intp)
    places[order] = np.cumsum(is_new) - 1
    return ordered[is_new], places


class Blocks:
    __slots__ = ("__weakref__", "_box", "_population", "bits", "keys", "planes", "x", "y")

    def __init__(
        self, keys: Keys, bits: Bits, x: int = 0, y: int = 0, population: int | None = None
    ) -> None:
        self.keys, self.bits = np.ascontiguousarray(keys), np.ascontiguousarray(bits)
        self.x, self.y, self.planes = x, y, bits.shape[1]
        self._population = population
        self._box: Box | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Blocks, (self.keys, self.bits, self.x, self.y)

    @classmethod
    def empty(cls, planes: int = 1) -> Blocks:
        return cls(np.zeros((0, 2), np.int64), bits.blank(0, planes))

    @classmethod
    def assemble(cls, keys: Keys, stack: Bits, x: int = 0, y: int = 0) -> Blocks:
        """From blocks in any order, of which some may be empty or share a key."""
        keys, stack = np.ascontiguousarray(keys), np.ascontiguousarray(stack)
        planes = stack.shape[1]
        made = _made(len(keys), planes, kernels.gather, keys, stack, planes, reading_order(keys))
        return cls(*made, x, y)

    @classmethod
    def from_grid(
        cls, grid: Bits, x: int = 0, y: int = 0, populations: NDArray[Any] | None = None
    ) -> Blocks:
        """From `uint32[rows, columns, planes, 32]`, which it takes over, and any count of each."""
        filled = grid.view(np.uint64).any(axis=(2, 3)) if populations is None else populations > 0
        kept = np.flatnonzero(filled)
        stack = _only(grid.reshape(-1, *grid.shape[2:]), kept)
        keys = np.empty((len(stack), 2), np.int64)
        keys[:, 1] = np.repeat(np.arange(len(grid)), np.count_nonzero(filled, axis=1))
        keys[:, 0] = kept - keys[:, 1] * grid.shape[1]
        total = None if populations is None else int(populations.sum(dtype=np.int64))
        return cls(keys, stack, x, y, total)

    @classmethod
    def from_array(cls, states: NDArray[Any], x: int = 0, y: int = 0) -> Blocks:
        """From a `[row, column]` array of states, with its top-left cell at (x, y)."""
        planes = max(int(states.max(initial=0)).bit_length(), 1)
        return cls.from_grid(bits.grid_of(states, planes), x, y)

    @classmethod
    def from_coordinates(
        cls, xy: Keys, states: NDArray[np.uint8] | None = None, x: int = 0, y: int = 0
    ) -> Blocks:
        """From (n, 2) offsets from (x, y). A cell may be listed again only in the same state."""
        if states is not None:
            xy, states = xy[states != 0], states[states != 0]
        planes = 1 if states is None else max(int(states.max(initial=0)).bit_length(), 1)
        keys, places = group_keys(xy >> SIDE_LOG)
        check_block_count(len(keys))
        stack = bits.blank(len(keys), planes)
        words = places * (planes * SIDE) + (xy[:, 1] & SIDE - 1)
        column_bits = (1 << (xy[:, 0] & SIDE - 1)).astype(np.uint32)
        for plane in range(planes):
            chosen = column_bits if states is None else column_bits * (states >> plane & 1)
            np.bitwise_or.at(stack.reshape(-1), words + plane * SIDE, chosen)
        return cls(keys, stack, x, y)

    # What it is

    @property
    def block_count(self) -> int:
        return len(self.keys)

    @property
    def nbytes(self) -> int:
        return self.keys.nbytes + self.bits.nbytes

    @property
    def population(self) -> int:
        if self._population is None:
            self._population = kernels.count_cells(self.bits, self.planes)
        return self._population

    @property
    def highest_state(self) -> int:
        return bits.highest_state(self.bits) if self.planes > 1 else min(len(self.keys), 1)

    @property
    def bounding_box(self) -> Box | None:
        if self._box is None and len(self.keys):
            edges: Any = bytearray(_EDGES.size)
            kernels.find_edges(self.keys, self.bits, self.planes, edges)
            left, top, right, bottom = _EDGES.unpack(edges)
            self._box = Box(self.x + left, self.y + top, right - left + 1, bottom - top + 1)
        return self._box

    @property
    def shape(self) -> bytes:
        """Equal for two sets of cells just when one is the other, moved. They must span < 2^63."""
        if (box := self.bounding_box) is None:
            return b""
        own = self.aligned(box.x, box.y).with_planes(self.highest_state.bit_length())
        return bytes([own.planes]) + own.keys.tobytes() + own.bits.tobytes()

    def equals(self, other: Blocks) -> bool:
        """`other` must have the same bounding box."""
        planes = max(self.planes, other.planes)
        a, b = self.with_planes(planes), other.aligned(self.x, self.y).with_planes(planes)
        return a.keys.tobytes() == b.keys.tobytes() and a.bits.tobytes() == b.bits.tobytes()

    # Blocks from blocks

    def translate(self, dx: int, dy: int) -> Blocks:
        moved = Blocks(self.keys, self.bits, self.x + dx, self.y + dy, self._population)
        moved._box = self._box and self._box.moved(dx, dy)
        return moved

    def transform(self, name: str) -> Blocks:
        transform, keys = transform_named(name), self.keys.copy()
        kernels.turn_keys(keys, *transform)
        x, y = transform.point(self.x, self.y)
        stack = bits.transformed(self.bits, transform)
        # A negated key k has become ~k, so the origin moves by one cell.
        return Blocks.assemble(keys, stack, x + transform.negate_x, y + transform.negate_y)

    def crop(self, box: Box) -> Blocks:
        bounds = self.bounding_box
        if bounds is None or (inside := bounds.overlap(box)) is None:
            return Blocks.empty(self.planes)
        if inside == bounds:
            return self
        x, y, width, height = inside.moved(-self.x, -self.y)
        room = min(len(self.keys), (width // SIDE + 2) * (height // SIDE + 2))
        edges = x, y, x + width - 1, y + height - 1
        made = _made(room, self.planes, kernels.crop, self.keys, self.bits, self.planes, *edges)
        return Blocks(*made, self.x, self.y)

    def aligned(self, x: int, y: int) -> Blocks:
        """The same cells on the grid whose origin is (x, y), which must be within 2^63 of them."""
        if x == self.x and y == self.y:
            return self
        keys, stack, planes = self.keys, self.bits, self.planes
        (columns, dx), (rows, dy) = divmod(self.x - x, SIDE), divmod(self.y - y, SIDE)
        if len(keys) > _FEW_KEYS and dx == dy == 0:
            keys = keys + np.array([columns, rows])
        elif len(keys):
            # A lone block may split into four, but a dense area gains blocks only at its rim.
            room = min(4 * len(keys), 5 * len(keys) // 4 + 4 * _FEW_KEYS)
            keys, stack = _made(
                room, planes, kernels.shift, keys, stack, planes, columns, rows, dx, dy
            )
        return Blocks(keys, stack, x, y, self._population)

    def with_planes(self, planes: int) -> Blocks:
        """The same cells in as many planes as a rule has. Their states must fit."""
        if planes == self.planes:
            return self
        stack = bits.with_planes(self.bits, planes)
        return Blocks(self.keys, stack, self.x, self.y, self._population)

    def combined(self, other: Blocks, operation: bits.Operation) -> Blocks:
        planes = max(self.planes, other.planes)
        a, b = self.with_planes(planes), other.aligned(self.x, self.y).with_planes(planes)
        lists = a.keys, a.bits, b.keys, b.bits, planes
        made = _made(len(a.keys) + len(b.keys), planes, kernels.combine, *lists, *operation)
        return Blocks(*made, self.x, self.y)

    # Other forms

    def to_blocks(self) -> Blocks:
        return self

    def state_at(self, x: int, y: int) -> int:
        return self.crop(Box(x, y, 1, 1)).highest_state

    def to_array(self, box: Box) -> NDArray[np.uint8]:
        """The states in a box, as `[row, column]`."""
        check_array_size(box)
        with memory_failures_named():
            array = np.zeros((box.height, box.width), np.uint8)
            part = self.crop(box).aligned(box.x, box.y)
        kernels.paint(part.keys, part.bits, part.planes, box.width, array)
        return array

    def filled_lines(self, axis: int) -> NDArray[np.int64]:
        """The columns (axis 0) or rows (axis 1) that hold a cell, counted from the first."""
        words = np.bitwise_or.reduce(self.bits, axis=1)
        if axis == 0:
            words = np.bitwise_or.reduce(words, axis=1, keepdims=True) >> np.arange(SIDE) & 1
        blocks, offsets = np.nonzero(words)
        lines: NDArray[np.int64] = np.unique(SIDE * self.keys[blocks, axis] + offsets)
        return lines - lines[:1]

    def coordinates(self, x: int = 0, y: int = 0) -> tuple[NDArray[np.int64], NDArray[np.uint8]]:
        """Each cell's place relative to (x, y), in reading order, and its state."""
        population = self.population
        check_listable(population, self.bounding_box, x, y)
        with memory_failures_named():
            xy, states = np.empty((population, 2), np.int64), np.empty(population, np.uint8)
        origin = signed(self.x - x), signed(self.y - y)
        kernels.list_cells(self.keys, self.bits, self.planes, *origin, xy, states)
        return xy, states


def _made(room: int, planes: int, kernel: Callable[..., int], *arguments: Any) -> tuple[Keys, Bits]:
    """The blocks that a kernel makes. If `room` proves too little, it runs again."""
    keys, stack = np.empty((room + 1, 2), np.int64), np.empty((room + 1, planes, SIDE), np.uint32)
    count = kernel(*arguments, keys, stack)
    if count > room:
        return _made(count, planes, kernel, *arguments)
    if room > 2 * count + 4:  # A view would keep all the room alive.
        return keys[:count].copy(), stack[:count].copy()
    return keys[:count], stack[:count]


def _only(stack: Bits, kept: NDArray[np.intp]) -> Bits:
    """Some blocks, in order. Most of a stack is closed up where it is, to need no second one."""
    if 2 * len(kept) < len(stack):
        return stack[kept]
    for start in range(0, len(kept), _BLOCKS_AT_ONCE):
        some = kept[start : start + _BLOCKS_AT_ONCE]
        if some[-1] >= start + len(some):
            stack[start : start + len(some)] = stack.take(some, 0)
    return stack[: len(kept)]
