"""A digest of all the cells, which is the same in any storage and on any grid.

It is the sum of `2^x * ROW^y * PLANE^k`, over each bit k that is set in the cell at (x, y), modulo
a prime. Moving cells multiplies their sum by a constant, so a quadtree's node gets its sum from
those of its children, and a row of a block is its own sum as it stands.
"""

import numpy as np

from lifeplane.jit import I64, U32, Span, inlined, kernel
from lifeplane.storage.bits import SIDE
from lifeplane.storage.blocks import Blocks
from lifeplane.storage.quadtree import QUADRANTS, Quadtree

# Products of these fit in a word, and two make a digest of 62 bits. Each is twice a prime plus one,
# so that a number's powers repeat only after a billion cells.
_PRIMES = (2_147_483_579, 2_147_483_123)
_PERIOD = (_PRIMES[0] - 1) * (_PRIMES[1] - 1)  # Of the powers, under both.
_COLUMN, _ROW, _PLANE = 2, 1_540_483_477, 668_265_263  # The last two are arbitrary.


def digest(cells: Blocks | Quadtree) -> int:
    """Equal for cells that are equal, or one another moved. It is not proof against an attacker."""
    if (box := cells.bounding_box) is None:
        return 0
    # Places count from a block's side before the box, where no block with cells can start.
    x, y = cells.x - box.x + SIDE, cells.y - box.y + SIDE
    if isinstance(cells, Blocks):
        return _digest_of_list(cells.keys, cells.bits, x % _PERIOD, y % _PERIOD)
    result = 0
    for prime in _PRIMES:
        result = result * prime + _sum_of_tree(cells, prime) * _weight(x, y, prime) % prime
    return result


def _weight(x: int, y: int, prime: int) -> int:
    return pow(_COLUMN, x % _PERIOD, prime) * pow(_ROW, y % _PERIOD, prime) % prime


def _sum_of_tree(tree: Quadtree, prime: int) -> int:
    sums = np.empty(len(tree.leaves), np.int64)
    _sum_each_block(np.ascontiguousarray(tree.leaves), prime, sums)
    weights = np.array([_weight(x, y, prime) for x, y in (SIDE * QUADRANTS).tolist()])
    for nodes in tree.levels:
        sums = (sums[nodes] * weights % prime).sum(axis=1) % prime
        weights = weights**2 % prime
    return int(sums[-1])


@inlined
def _power(base: int, exponent: int, prime: int) -> int:
    result = 1
    while exponent:
        if exponent & 1:
            result = result * base % prime
        base = base * base % prime
        exponent >>= 1
    return result


@inlined
def _sum_of_block(block: Span[int], prime: int) -> int:
    total = 0
    for start in range(len(block) - SIDE, -1, -SIDE):
        plane = 0
        for row in range(SIDE - 1, -1, -1):
            plane = (plane * _ROW + block[start + row]) % prime
        total = (total * _PLANE + plane) % prime
    return total


@kernel
def _sum_each_block(words: Span[U32], prime: int, sums: Span[I64]) -> None:
    size = len(words) // len(sums)
    for index in range(len(sums)):
        sums[index] = _sum_of_block(words[index * size :][:size], prime)


@kernel
def _digest_of_list(keys: Span[I64], words: Span[U32], x: int, y: int) -> int:
    """The grid's origin is at (x, y)."""
    count, result = len(keys) // 2, 0
    size = len(words) // count
    for prime in _PRIMES:
        period, total = prime - 1, 0
        for index in range(count):
            left = (x + SIDE * (keys[2 * index] % period)) % period
            top = (y + SIDE * (keys[2 * index + 1] % period)) % period
            weight = _power(_COLUMN, left, prime) * _power(_ROW, top, prime) % prime
            total = (total + weight * _sum_of_block(words[index * size :][:size], prime)) % prime
        result = result * prime + total
    return result
