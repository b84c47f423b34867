"""How a kernel waits for another thread: it spins a little, and then lets others run."""

from typing import NamedTuple

from lifeplane.jit import call, inlined, pause
from lifeplane.runtime.threads import yield_address

_SPINS_BEFORE_YIELDING = 1000


class Waiting(NamedTuple):
    yield_thread: int  # The address of the system's call.


def new_waiting() -> Waiting:
    return Waiting(yield_address())


@inlined
def wait(waiting: Waiting, spins: int) -> int:
    """Wait a moment, having done so `spins` times already, and count it."""
    if spins < _SPINS_BEFORE_YIELDING:
        pause()
    else:
        call(waiting.yield_thread)
    return spins + 1
