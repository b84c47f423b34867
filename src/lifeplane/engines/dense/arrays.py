"""Boards that come from arrays and go back to them. They hold true states."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.engines.cycles import CycleSkipper
from lifeplane.engines.dense.board import Board, new_board
from lifeplane.jit import thread_count
from lifeplane.rules import Rule


def open_array(states: NDArray[Any], rule: Rule, threads: int | None) -> Board:
    """A board with these states, which must fit the rule and its finite topology."""
    assert states.shape == (rule.topology.height, rule.topology.width)
    board = new_board(rule, thread_count(threads), None)
    board.load_array(states)
    return board


def advance_board(board: Board, generations: int) -> None:
    skipper = CycleSkipper(board.run, board.state, np.array_equal)
    while generations:
        generations -= skipper.run(generations)


def step_array(
    states: NDArray[Any], generations: int, rule: Rule, threads: int | None
) -> NDArray[np.uint8]:
    board = open_array(states, rule, threads)
    advance_board(board, generations)
    return board.to_array()
