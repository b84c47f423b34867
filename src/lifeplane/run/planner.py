"""Which back end should run: a pure function of a job, and of what its run has shown so far."""

import math
from collections.abc import Iterable
from typing import NamedTuple

from lifeplane.backends.job import ENDLESS_COUNT, Job
from lifeplane.backends.protocol import UNSUITED, Backend, Cost, Shortcut
from lifeplane.errors import InputError, ResourceError
from lifeplane.rules import Rule, StateTable
from lifeplane.run.registry import candidates, note_compiled
from lifeplane.run.trial import Trial
from lifeplane.runtime.memory import NoLimit
from lifeplane.storage import Cells, Quadtree

_SWITCH_SECONDS, _BLOCK_SECONDS = 5e-4, 5e-7  # To move cells between back ends: once, and for each.
_ONE_CALL_SECONDS = 1e-3  # A longer job is worth a runner, which can be watched and stopped.
_MARGIN = 1.25  # How much faster another back end must promise to be.
_HOPELESS_SECONDS = 1e5  # Rather than step for longer than this, say that memory ran out.

_REGULAR_SHARE, _CHAOTIC_SHARE = 0.4, 0.02  # Of the time for stepping, which a trial may lose.
# A trial needs this many times the cost of switching, or it could hardly get started.
_REGULAR_START, _CHAOTIC_START = 2, 50
_UNFELT_SECONDS = 0.01  # A job with less stepping than this is spared compiling for a trial.

STEADY = 0.93  # The share of its activity, and of its cells, that a machine keeps as it ages.
_VAST_AREA = 2**24  # Merely to time a step of such a table pattern would take seconds.
_SOUP_POPULATION = 80  # In a block; ash has about 30.
_ASH_ACTIVITY = 0.25  # The share of its blocks that keep changing.
# Over a longer run, parts of most soups fall quiet: this share of the blocks is active on average.
_SOUP_THINS_AFTER, _THINNED_SHARE = 500, 0.7


class Measurement(NamedTuple):
    """What a stepping back end has shown since the last plan."""

    seconds_per_generation: float
    active_blocks: float
    generations: int
    swelling: float  # The population, as a multiple of what it was.
    is_newly_steady: bool


class Experience(NamedTuple):
    running: type[Backend] | None = None
    measured: Measurement | None = None
    trial: Trial | None = None  # That of the one which is running.
    under_way: float = 0.0  # The generations' worth of its step that is done.
    may_try: bool = True  # Whether enough has been stepped since the last trial.
    out_of_memory: frozenset[str] = frozenset()  # Those that have run out.


_NOTHING_SEEN = Experience()


class Plan(NamedTuple):
    backend: type[Backend] | None
    reason: str
    trial: Trial | None = None
    cost: Cost = UNSUITED  # Of stepping.
    switching_seconds: float = 0.0


class _Character(NamedTuple):
    active_blocks: float = 0.0
    looks_regular: bool = False
    growth: float = 0.0  # The share by which the cost of stepping rises in a generation.


def plan(job: Job, kinds: Iterable[type[Backend]], seen: Experience = _NOTHING_SEEN) -> Plan:
    """Choose among some back ends that take the job."""
    horizon = job.horizon
    character = _Character() if job.is_batch else _character(job, seen.measured)
    switching = 0.0 if job.is_batch else _switching_seconds(job, seen)
    costs: dict[type[Backend], Cost] = {}
    memoisers = []
    for kind in kinds:
        if kind.name in seen.out_of_memory or kind.refusal(job):
            continue
        if kind.memoises:
            memoisers.append(kind)
            continue
        cost = kind.cost(job, character.active_blocks)
        if cost is not UNSUITED:
            costs[kind] = cost
        if cost.total(horizon) < cost.spared:
            return Plan(kind, "it is over before another could start", None, cost)
    scale = 1.0
    if seen.measured and seen.running in costs:
        scale = seen.measured.seconds_per_generation / costs[seen.running].per_generation

    def total_seconds(kind: type[Backend]) -> float:
        seconds = scale * costs[kind].total(horizon)
        return seconds if kind is seen.running else _MARGIN * seconds + 2 * switching

    stepper = min(costs, key=total_seconds, default=None)
    if stepper is None or (seen.out_of_memory and total_seconds(stepper) > _HOPELESS_SECONDS):
        endless = Trial(0, 0, math.inf)
        return Plan(_best_memoiser(job, memoisers), "nothing can step this", endless)
    stepping = Plan(stepper, "it is the cheapest to step", None, costs[stepper], switching)
    each = scale * costs[stepper].per_generation * (1 + character.growth * horizon / 2)
    if seen.trial:
        return _review(seen, stepping, each, horizon)

    is_regular = character.looks_regular
    share = _REGULAR_SHARE if is_regular else _CHAOTIC_SHARE
    start = _REGULAR_START if is_regular else _CHAOTIC_START
    is_felt = each * horizon > _UNFELT_SECONDS or any(m.name in job.compiled for m in memoisers)
    may_try = bool(seen.out_of_memory) or (seen.may_try and is_felt)
    is_worth_trying = may_try and share * each * horizon > start * switching
    if is_worth_trying and (memoiser := _best_memoiser(job, memoisers)):
        reason = "it looks regular" if is_regular else "the run is long"
        return Plan(memoiser, reason, Trial(share, each, switching), costs[stepper], switching)
    return stepping


def _review(seen: Experience, stepping: Plan, seconds_per_generation: float, horizon: int) -> Plan:
    """The pattern may have grown since a trial began, and so be dearer to step."""
    assert seen.trial
    trial = seen.trial._replace(
        seconds_per_generation=max(seconds_per_generation, seen.trial.seconds_per_generation),
        switching_seconds=2 * stepping.switching_seconds,
    )
    if trial.over_budget(horizon, seen.under_way):
        return stepping._replace(reason=f"the trial lost {trial.loss:.2g} s")
    return stepping._replace(backend=seen.running, reason="stepping has become dearer", trial=trial)


def _best_memoiser(job: Job, kinds: list[type[Backend]]) -> type[Backend] | None:
    speedups = {kind: kind.speedup(job) for kind in kinds}
    best = max(speedups, key=speedups.__getitem__, default=None)
    return best if best and speedups[best] >= 1 else None


def _switching_seconds(job: Job, seen: Experience) -> float:
    """A quadtree goes to a memoising back end as it is, but must be unfolded for the others."""
    cells = job.cells
    if isinstance(cells, Quadtree) and not seen.trial:
        return _SWITCH_SECONDS + _BLOCK_SECONDS * len(cells.leaves)
    return _SWITCH_SECONDS + _BLOCK_SECONDS * min(cells.block_count, ENDLESS_COUNT)


def _character(job: Job, measured: Measurement | None) -> _Character:
    cells, rule = job.cells, job.rule
    blocks, box = min(cells.block_count, ENDLESS_COUNT), cells.bounding_box
    is_crowded = cells.population > _SOUP_POPULATION * cells.block_count
    is_table = isinstance(rule.transition, StateTable)
    if measured:
        swelling = measured.swelling
        is_chaotic = swelling * STEADY > 1 and is_crowded and 2 * measured.active_blocks > blocks
        is_machine = measured.is_newly_steady and swelling >= STEADY and not is_chaotic
        growth = (1 - 1 / max(swelling, 1)) / max(measured.generations, 1)
        # Golly runs every table on HashLife, so their patterns are made for it.
        return _Character(measured.active_blocks, is_machine or is_table, growth)

    is_repetitive = isinstance(cells, Quadtree) and blocks > 2 * len(cells.leaves)
    is_busy = (is_crowded or is_repetitive) and not rule.only_grows
    active = blocks if is_busy else _ASH_ACTIVITY * blocks
    if is_crowded and is_busy and job.generations > _SOUP_THINS_AFTER:
        active *= _THINNED_SHARE
    # Where nothing dies, the result is mostly new ground that a front has crossed once.
    # Stepping pays more to add ground than to visit it.
    side = min(box.width, box.height, ENDLESS_COUNT) if box and rule.only_grows else 0
    growth = 2 / side if 0 < side < 2 * job.generations else 0.0
    is_vast = is_table and box is not None and box.area > _VAST_AREA
    return _Character(active, is_repetitive or growth > 0 or is_vast, growth)


def choose(job: Job, engine: str = "auto") -> type[Backend]:
    """The plan for a job that won't be watched, or an error that says why there is none."""
    found = plan(job, candidates(job)).backend if engine == "auto" else None
    found = found or next((kind for kind in candidates(job, engine) if not kind.refusal(job)), None)
    if found is None:
        raise refusal(job, engine)
    return found


def can_run(engine: str, cells: Cells, rule: Rule) -> bool:
    job = Job(cells, rule, 0, None, 1, 1, NoLimit())
    return any(not kind.refusal(job) for kind in candidates(job, engine))


def first_answer(job: Job, shape: tuple[int, ...]) -> tuple[Shortcut, int] | None:
    """For a batch: any way to step it in one call, and the most generations that this is for."""
    kind, _, _, cost, _ = plan(job, candidates(job))
    if (
        kind is None
        or cost.set_up > _ONE_CALL_SECONDS
        or not (shortcut := kind.shortcut(job, shape))
    ):
        return None
    note_compiled(kind)
    return shortcut, int((_ONE_CALL_SECONDS - cost.set_up) / max(cost.per_generation, 1e-9))


def refusal(job: Job, engine: str) -> InputError | ResourceError:
    """Why no back end of that name can run a job."""
    subject = "no engine can" if engine == "auto" else f"the {engine} engine can't"
    if kinds := list(candidates(job, engine)):
        # It is the machine's failure, and not the caller's, if only memory is lacking.
        for kind in kinds:
            if not kind.refusal(job._replace(memory=NoLimit())):
                return ResourceError(f"{subject} run this: {kind.refusal(job)}")
        return InputError(f"{subject} run this: {kinds[0].refusal(job)}")
    if job.schedule:
        grid = " on its triangular grid" * job.rule.is_triangular
        task = f"update the rule {job.rule}{grid} asynchronously"
    elif job.period > 1:
        task = f"run the rule {job.rule}, which has a period of {job.period} generations"
    else:
        task = f"run the rule {job.rule}"
    others = dict.fromkeys(kind.family or kind.name for kind in candidates(job))
    if not others:
        return InputError(f"no engine can {task}")
    return InputError(f"{subject} {task}; use the {' or '.join(others)} engine")
