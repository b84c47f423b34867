"""The program of the solver's process and of its guard. It imports nothing of lifeplane.

A request to the solver is a pickled pair: a word and its data. For each formula, "start" comes with
the solver's options; "add" and "solve" come with arrays of clauses, each as a width and bytes; and
"forget" ends it. Only "solve" is answered: with a byte for each variable's value, or None if the
formula is unsatisfiable.
"""

import os
import pickle
import signal
import sys
from threading import Thread

_SIGKILL = 9  # Windows has no such name, and ends the process whatever the number.


def _guard(solver_id: int) -> None:
    """Kill the solver when our standard input closes, as it does however the parent ends.

    A thread of the solver's own process couldn't, since CaDiCaL holds the GIL.
    """
    sys.stdin.buffer.read()
    os.kill(solver_id, _SIGKILL)


def _serve() -> None:
    from pysat.solvers import Cadical195

    while True:
        with Cadical195() as solver:
            solver.configure(pickle.load(sys.stdin.buffer)[1])
            while (request := pickle.load(sys.stdin.buffer))[0] != "forget":
                word, arrays = request
                for width, literals in arrays:
                    for clause in zip(*[iter(memoryview(literals).cast("i"))] * width, strict=True):
                        solver.add_clause(clause)
                if word == "solve":
                    values = bytes(v > 0 for v in solver.get_model()) if solver.solve() else None
                    pickle.dump(values, sys.stdout.buffer)
                    sys.stdout.buffer.flush()


if __name__ == "__main__":
    # These may be sent to a whole group of processes, and it is for the parent to answer them.
    for name in {"SIGINT", "SIGTERM", "SIGHUP"}.intersection(dir(signal)):
        signal.signal(getattr(signal, name), signal.SIG_IGN)
    if sys.argv[1:]:
        _guard(int(sys.argv[1]))
    else:
        # In the main thread python-sat would catch Ctrl-C, whatever is set here.
        thread = Thread(target=_serve)
        thread.start()
        thread.join()
