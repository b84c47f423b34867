"""The gates that turn a two-state rule into a Generations rule."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import reduce

from lifeplane.rules.circuit import FALSE, Circuit, Reader, Wire, trace


def with_decay(lives: Circuit, states: int) -> Circuit:
    planes = (states - 1).bit_length()
    states_bits = [~FALSE if states >> plane & 1 else FALSE for plane in range(planes)]
    return trace(lambda read: decaying(read, lambda alive: lives.evaluate(alive)[0], states_bits))


def decaying(
    read: Reader, lives: Callable[[Reader], Wire], states_bits: Sequence[Wire]
) -> list[Wire]:
    """`lives` decides births and survivals; every other cell but 0 moves to its next state.

    `states_bits` has a bit of the number of states for each plane.
    """
    planes = len(states_bits)

    def dying(dx: int, dy: int) -> Wire:
        return reduce(operator.or_, (read(dx, dy, plane) for plane in range(1, planes)))

    would_live = lives(lambda dx, dy, _: read(dx, dy, 0) & ~dying(dx, dy))
    bits = [read(0, 0, plane) for plane in range(planes)]
    is_dying = dying(0, 0)
    alive_next = would_live & ~is_dying
    following = [alive_next | (is_dying & ~bits[0])]
    carry = bits[0] & ~alive_next
    for bit in bits[1:]:
        following.append(bit ^ carry)
        carry = carry & bit
    # No smaller number has all the bits of the number of states, so those alone recognise it.
    pairs = list(zip(following, states_bits, strict=True))
    past_the_end = reduce(operator.and_, (bit | ~marked for bit, marked in pairs))
    return [bit ^ (past_the_end & marked) for bit, marked in pairs]
