"""Boards that come from arrays and go back to them. They hold true states."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lifeplane.engines.dense.board import Board, new_board
from lifeplane.rules import Rule


def open_array(states: NDArray[Any], rule: Rule, threads: int) -> Board:
    """A board with these states, which must fit the rule and its finite topology."""
    assert states.shape == (rule.topology.height, rule.topology.width)
    board = new_board(rule, threads, None)
    board.load_array(states)
    return board


def next_generation(states: NDArray[Any], rule: Rule) -> NDArray[np.uint8]:
    board = open_array(states, rule, 1)
    board.run(1)
    return board.to_array()
