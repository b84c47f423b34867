"""Updating in which the cells do not all change at once."""

from __future__ import annotations

from lifeplane.engines.asynchronous.alpha import AlphaBoards, AlphaByteBoards
from lifeplane.engines.asynchronous.schedule import Schedule, schedule_for
from lifeplane.engines.asynchronous.sequential import SequentialBoards
from lifeplane.engines.groups import Group, States
from lifeplane.rules import Rule

__all__ = ["Schedule", "open_asynchronous", "schedule_for"]


def open_asynchronous(states: States, rule: Rule, schedule: Schedule) -> Group:
    if schedule.order:
        return SequentialBoards(states, rule, schedule)
    return (AlphaBoards if rule.circuits() else AlphaByteBoards)(states, rule, schedule)
