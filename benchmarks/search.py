"""Searches under our encoding of Life, beside the same solver on others. Encoding is included."""

import itertools
import math
import re
import time
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

import lifeplane as lp
from benchmarks.harness import GOLLY, Result, check_equal, in_turns, ratio, rounded, soup, timed
from lifeplane.rules import LIFE, truth
from lifeplane.rules.circuit import Input, apply
from lifeplane.search import encoding, is_orphan, periodic, predecessor, problem, solver
from lifeplane.search.formula import Formula, known
from lifeplane.search.relations import relation

_TIMEOUT = 2  # For the other encodings, whose times are then too kind to them.
_WORD = "o3b3ob3ob3o$o4bo2bo3bo$o4bo2b2o2b2o$o4bo2bo3bo$3ob3obo3b3o!"


def _plain(formula, table, before, after):
    """For each cell, the 190 clauses that forbid each wrong outcome."""
    clauses = encoding.by_cells(table)
    check_equal(sum(map(len, clauses)), 190)
    formula.relate(clauses, *encoding.neighbours(before), after[..., None])


@cache
def _all_primes(table):
    lives = np.frombuffer(table, bool).reshape((2,) * 9)
    return relation(np.stack([~lives, lives], axis=-1), complete=True)


def _primes(formula, table, before, after):
    """Every prime implicate of the rule."""
    formula.relate(_all_primes(table), *encoding.neighbours(before), after[..., None])


@cache
def _gate(function):
    first, second, output = np.indices((2, 2, 2))
    return relation(apply(function, first, second) == output, complete=True)


def _gates(formula, _table, before, after):
    """A variable for each gate of the engines' circuit: Tseitin's encoding."""
    circuit, wires = LIFE.transition.on_true_states(), []
    cells = dict(zip(truth.SQUARE, encoding.neighbours(before), strict=True))
    for index, step in enumerate(circuit.steps):
        if isinstance(step, Input):
            wires.append(cells[step.dx, step.dy])
        elif step.function == "~":
            wires.append(-wires[step.inputs[0]])
        else:
            is_last = index == circuit.outputs[0]
            wires.append(after[..., None] if is_last else formula.unknown(*after.shape, 1))
            formula.relate(_gate(step.function), *(wires[i] for i in step.inputs), wires[-1])


def _garden(which: int):
    entry = (GOLLY / "Help/Lexicon/lex_g.htm").read_text().split("name=gardenofeden")[1]
    picture = re.findall(r'lexpatt:">(.*?)</a>', entry, re.S)[which]
    return np.array([[cell == "O" for cell in row] for row in picture.split()])


def _aged_soup(side: int, generations: int) -> lp.Pattern:
    return lp.Pattern.from_array(soup(side), boundary="torus")[generations]


def _first(*wanted, **options) -> bool:
    return bool(next(periodic(*wanted, **options)))


def _dozen() -> dict[str, Callable[..., object]]:
    """Each gives what must be the same under every encoding."""

    def back(p, generations, **options):
        return predecessor(p, generations, **options) is not None

    def count(*wanted, **options):
        return len(list(periodic(*wanted, **options)))

    def fewest(p, **options):
        return predecessor(p, minimal=True, **options).population

    return {
        "a word, 2 back": partial(back, lp.parse(_WORD), 2),
        "the gun, 1 back": partial(back, lp.named("gosper glider gun"), 1),
        "a 16² torus, 1 back": partial(back, _aged_soup(16, 10), 1),
        "the least parent of an HWSS": partial(fewest, lp.named("hwss")),
        "the 12² orphan": partial(is_orphan, _garden(0)),
        "the 10² orphan": partial(is_orphan, _garden(1)),
        "a p3 in 7×7": partial(_first, 7, 7, 3),
        "no p3 in 5×5": partial(count, 5, 5, 3),
        "every p2 in 5×5": partial(count, 5, 5, 2),
        "a c/2 in 8×6": partial(_first, 8, 6, 4, (2, 0)),
        "a c/3 in 16×6": partial(_first, 16, 6, 3, (0, 1)),
        "no c/3 in 9×5": partial(count, 9, 5, 3, (0, 1)),
    }


def _under(add_generation, options, search, timeout):
    with (
        patch.object(encoding, "add_generation", add_generation),
        patch.object(problem, "OPTIONS", options),
    ):
        try:
            return search(timeout=timeout)
        except lp.search.TimedOut:
            return None


def _mean(numbers) -> float:
    return math.exp(np.mean(np.log(numbers)))


def _times(add_generation, options, timeout) -> tuple[list[float], list[object]]:
    """Each search's seconds and result. The solver does the same each time, so once is enough."""
    times, results = [], []
    for search in _dozen().values():
        # This starts the solver's process, reads the catalogue and finds the rule's clauses.
        _under(add_generation, options, partial(_first, 2, 2, 1), None)
        started = time.perf_counter()
        results.append(_under(add_generation, options, search, timeout))
        times.append(time.perf_counter() - started)
    return times, results


def dozen() -> Result:
    """The geometric mean, beside the plain encoding under CaDiCaL's default options.

    The notes compare the other encodings under our options, and then give each search.
    """
    ours, answers = _times(encoding.add_generation, problem.OPTIONS, None)
    plain, results = _times(_plain, {}, None)
    check_equal(answers, results)
    notes = []
    for name, other in ("plain", _plain), ("all primes", _primes), ("gates", _gates):
        times, results = _times(other, problem.OPTIONS, _TIMEOUT)
        for answer, result in zip(answers, results, strict=True):
            check_equal(answer, answer if result is None else result)
        notes.append(f"{'over ' * (None in results)}{ratio(_mean(times), _mean(ours))} {name}")
    for label, seconds, theirs in zip(_dozen(), ours, plain, strict=True):
        notes.append(f"{label}: {rounded(seconds)} s, {ratio(theirs, seconds)}")
    return Result(_mean(ours), "190 clauses a cell", _mean(plain), note="; ".join(notes))


class _Kept(Formula):
    def __init__(self):
        self.arrays = []
        super().__init__()

    def _store(self, clauses):
        self.arrays.append(clauses.tobytes())


def _python_loop(target) -> list[list[int]]:
    """The plain encoding, as one would write it. Clauses that the target satisfies are left out."""
    side, clauses = len(target) + 2, []
    for y, x in itertools.product(range(side - 2), repeat=2):
        around = [(y + 1 + dy) * side + x + 2 + dx for dx, dy in truth.SQUARE]
        centre = around.pop(4)
        dead = [-cell for cell in around]
        if target[y][x]:
            clauses += map(list, itertools.combinations(dead, 4))
            for seven in itertools.combinations(around, 7):
                clauses.append(list(seven))
            for six in itertools.combinations(around, 6):
                clauses.append([centre, *six])
        else:
            for live in itertools.combinations(around, 3):
                clauses.append([-cell if cell in live else cell for cell in around])
            for live in itertools.combinations(around, 2):
                others = [-cell if cell in live else cell for cell in around]
                clauses.append([-centre, *others])
    return clauses


def clauses() -> Result:
    """Building the clauses for a 64² predecessor, without giving them to the solver."""

    def build(target):
        formula, table = _Kept(), LIFE.tables[0].tobytes()
        before = formula.unknown(len(target) + 2, len(target) + 2)
        encoding.add_generation(formula, table, before, known(target))

    target = soup(64)
    jobs = [partial(build, target), partial(_python_loop, target.tolist())]
    (ours, _), (loop, _), (larger, _) = in_turns([*jobs, partial(build, soup(202))])
    return Result(
        ours, "a Python loop", loop, note=f"{ratio(larger, ours)} as long for 10× the cells"
    )


def growth() -> Result:
    """One generation back from ash, and from ten times as much, with the solver's own memory."""
    notes, leave = [], solver.Solver.__exit__

    def measured(self, *failure):
        status = Path(f"/proc/{self._process._child.pid}/status")
        peaks.extend(re.findall(r"VmHWM:\s*(\d+)", status.read_text()) if status.exists() else ())
        leave(self, *failure)

    for side in 32, 101:
        peaks = []
        with patch.object(solver.Solver, "__exit__", measured):
            seconds, _ = timed(partial(predecessor, _aged_soup(side, 3000)), 1)
        memory = f", solver {int(peaks[0]) / 1e3:,.0f} MB" if peaks else ""
        notes.append(f"{side}²: {rounded(seconds)} s{memory}")
    return Result(seconds, note="; ".join(notes))


ROWS = {"search": dozen, "search-clauses": clauses, "search-growth": growth}
