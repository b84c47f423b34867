"""A batch's rule as a circuit: its own, or one that all rules share, with the rule as data."""

import numpy as np

from lifeplane.backends.job import Job
from lifeplane.rules import LIFE, Circuits
from lifeplane.rules.families.lifelike import LifelikeRule
from lifeplane.rules.parametric import Program, of_rule

# Finding and compiling a rule's own circuit takes about 16 times as long as this many gates on one
# cell. A job that long is seldom the only one under its rule.
GATES_WORTH_COMPILING = 2 * 10**10
_OVERHEAD_IN_CELLS = 8000  # What a generation costs on a board of no size.


def as_data(job: Job) -> Program | None:
    """None if the job repays a circuit of its own, or its rule can't be data."""
    boards, rule = job.boards, job.rule
    if boards.rules and boards.rule_numbers is not None:
        return boards.rules.program(boards.rule_numbers.tolist())
    if not isinstance(rule, LifelikeRule) or rule.spelling == LIFE.spelling:
        return None
    program = of_rule(rule.table, rule.states)
    cells = boards.batch_size * boards.area + _OVERHEAD_IN_CELLS
    gates = cells * job.generations * len(program.circuit.steps)
    return program if gates < GATES_WORTH_COMPILING else None


def program_for(job: Job) -> Program:
    assert isinstance(job.rule.transition, Circuits)
    return as_data(job) or Program(job.rule.transition.on_true_states(), np.zeros((0, 1), np.uint8))
