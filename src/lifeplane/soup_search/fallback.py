"""Run one soup on the general engines, when the arena can't hold it or can't run its rule."""

from __future__ import annotations

from lifeplane.analysis.arena.runner import MAX_GENERATIONS, MAX_POPULATION
from lifeplane.analysis.identify import identify_within
from lifeplane.analysis.identity import Identity
from lifeplane.core.geometry import Box
from lifeplane.pattern import Pattern, value_of
from lifeplane.run import Runner
from lifeplane.runtime.context import Context

_AGE_FACTOR = 8  # A soup is run to this many times the age at which it left the arena.
_FIRST_CHECK = 32
_MAX_VARIATION = 200  # cells
_COMMON_PERIODS = 120
# Uneven, since a replicator's population repeats when its age is doubled.
_PERCENTAGES_OF_THE_WAY = (50, 57, 69, 78, 91, 100)
# Enough to recognise a switch engine, and little enough for a table to wait for.
_GROWTH_GENERATIONS, _GROWTH_POPULATION = 12_000, 5_000


def identify_if_settled(soup: Pattern, age: int, context: Context) -> Identity | None:
    """None, or an identity with no ash, if the soup counts as unsettled."""
    horizon = min(_AGE_FACTOR * age, MAX_GENERATIONS)
    if _population_varies(soup, horizon, context):
        return None
    return identify_within(soup, horizon, MAX_POPULATION, context)


def describe_growth(soup: Pattern) -> str:
    """What an unsettled soup does, if a short search can tell; or else how large it gets."""
    context = Context(threads=1)
    identity = identify_within(soup, _GROWTH_GENERATIONS, _GROWTH_POPULATION, context)
    if identity.kind != "unknown":
        return identity.summary
    runner = Runner(value_of(soup).cells, soup.rule, 0, context)
    _run_to(runner, _GROWTH_GENERATIONS, _GROWTH_POPULATION)
    box = runner.cells().bounding_box or Box(0, 0, 0, 0)
    return (
        f"Its fate is unknown: after {runner.generation:,} generations it has "
        f"{runner.cells().population:,} cells, in a box of {box.width:,}×{box.height:,}."
    )


def _run_to(runner: Runner, goal: int, max_population: int) -> bool:
    """False if the population is seen to pass its limit on the way."""
    while runner.generation < goal:
        runner.advance(min(goal - runner.generation, max(runner.generation, _FIRST_CHECK)))
        if runner.cells().population > max_population:
            return False
    return True


def _population_varies(soup: Pattern, horizon: int, context: Context) -> bool:
    """Whether the population passes its limit, or still varies widely in the run's second half.

    Nearly all that leaves the arena is a puffer or a replicator, and this tells so in a small part
    of the time that `identify` takes.
    """
    runner, populations = Runner(value_of(soup).cells, soup.rule, 0, context), []
    for percentage in _PERCENTAGES_OF_THE_WAY:
        goal = horizon * percentage // 100 // _COMMON_PERIODS * _COMMON_PERIODS
        if not _run_to(runner, goal, MAX_POPULATION):
            return True
        populations.append(runner.cells().population)
        if max(populations) - min(populations) > _MAX_VARIATION:
            return True
    return False
