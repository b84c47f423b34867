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
from lifeplane.storage import SIDE, Cells, Quadtree

_SWITCH_SECONDS, _BLOCK_SECONDS = 5e-4, 5e-7  # To move cells between back ends: once, and for each.
_ONE_CALL_SECONDS = 1e-3  # A longer job is worth a runner, which can be watched and stopped.
_MARGIN = 1.25  # How much faster another back end must promise to be.
_HOPELESS_SECONDS = 1e5  # Rather than step for longer than this, say that memory ran out.

_REGULAR_SHARE, _CHAOTIC_SHARE = 0.3, 0.02  # Of the time for stepping, which a trial may lose.
# A trial needs this many times the cost of switching, or it could hardly get started.
_REGULAR_START, _CHAOTIC_START = 2, 50
_RETRIAL = 4  # Soon after a trial is lost, another needs this many times its budget.
_UNFELT_SECONDS = 0.01  # A job with less stepping than this is spared compiling for a trial.

STEADY = 0.93  # The share of its activity, and of its cells, that a machine keeps as it ages.
_VAST_AREA = 2**21  # Merely to time a step of such a table pattern would cost more than a trial.
_SOUP_POPULATION = 80  # In a block; ash has about 30.
_STREAM_WIDTH = 4 * SIDE  # Cells that lie along a line no wider than this are ships or a trail.
_ASH_ACTIVITY = 0.25  # The share of its blocks that keep changing.
# Over a longer run, parts of most soups fall quiet: this share of the blocks is active on average.
_SOUP_THINS_AFTER, _THINNED_SHARE = 500, 0.7


class Measurement(NamedTuple):
    """What a stepping back end has shown since the last plan."""

    seconds_per_generation: float
    active_blocks: float
    is_newly_steady: bool
    is_level: bool = False  # Whether less than a block more is active than at half the age.


class Experience(NamedTuple):
    running: type[Backend] | None = None
    generations: int = 0  # Since the last plan.
    swelling: float = 1.0  # The population, as a multiple of what it was then.
    measured: Measurement | None = None
    trial: Trial | None = None  # That of the one which is running.
    lost: float = 0.0  # By the last trial, if too little has been stepped since to forget that.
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
    is_level: bool = False  # It grows by a quiet trail, so stepping gets no dearer.


def plan(job: Job, kinds: Iterable[type[Backend]], seen: Experience = _NOTHING_SEEN) -> Plan:
    """Choose among some back ends that take the job."""
    horizon = job.horizon
    character = _Character() if job.is_batch else _character(job, seen)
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
        trial = (seen.trial or Trial(0, 0, 0))._replace(switching_seconds=math.inf)
        endless = Plan(None, "nothing can step this", trial, UNSUITED, switching)
        return _with_memoiser(endless, job, memoisers, seen.running)
    stepping = Plan(stepper, "it is the cheapest to step", None, costs[stepper], switching)
    # The first slices are the slowest, so a measured cost is too high by about the margin.
    each = scale * costs[stepper].per_generation / (_MARGIN if seen.measured else 1)
    trying = _review(stepping, seen, job) if seen.trial else None
    if not seen.trial and memoisers:
        is_compiled = any(kind.name in job.compiled for kind in memoisers)
        is_felt = is_compiled or bool(seen.out_of_memory) or each * horizon > _UNFELT_SECONDS
        trying = _propose(stepping, seen, character, each, horizon) if is_felt else None
    if trying and (chosen := _with_memoiser(trying, job, memoisers, seen.running)).backend:
        return chosen
    if seen.trial:
        return stepping._replace(reason=f"the trial lost {seen.trial.loss:.2g} s")
    return stepping


def _propose(
    stepping: Plan, seen: Experience, character: _Character, each: float, horizon: int
) -> Plan | None:
    """A new trial, if it could afford to start. `each` is the seconds to step a generation."""
    is_regular = character.looks_regular
    share = _REGULAR_SHARE if is_regular else _CHAOTIC_SHARE
    start = _REGULAR_START if is_regular else _CHAOTIC_START
    switching = stepping.switching_seconds
    trial = Trial(share, each, switching, each * character.growth, loss=switching)
    if character.is_level:
        trial = trial._replace(rise=0.0, level_activity=character.active_blocks)
    if trial.budget(horizon) <= max(start * switching, _RETRIAL * seen.lost):
        return None
    reason = "it looks regular" if is_regular else "the run is long"
    return stepping._replace(reason=reason, trial=trial)


def _review(stepping: Plan, seen: Experience, job: Job) -> Plan | None:
    """The cost of stepping follows the population, up to what it is with every block active."""
    assert seen.trial
    assert stepping.backend
    before = seen.trial.seconds_per_generation
    busiest = stepping.backend.cost(job, job.cells.block_count).per_generation
    swelling = 1.0 if seen.trial.level_activity else seen.swelling
    trial = seen.trial.repriced(min(before * swelling, max(before, busiest)), seen.generations)
    trial = trial._replace(switching_seconds=2 * stepping.switching_seconds)
    if trial.is_lost(job.horizon):
        return None
    return stepping._replace(reason="the trial is within its budget", trial=trial)


def _with_memoiser(
    trying: Plan, job: Job, kinds: list[type[Backend]], running: type[Backend] | None
) -> Plan:
    """The most promising, if any is as good as HashLife. The one that is running wins a tie."""
    speedups = {kind: kind.speedup(job) for kind in kinds}
    best = max(speedups, key=lambda kind: (speedups[kind], kind is running), default=None)
    if best is None or speedups[best] < 1:
        return trying._replace(backend=None)
    trial = trying.trial
    assert trial
    if best is not running:
        trial = trial._replace(short_steps=(), step_seconds=0.0)
    # One that promises as much may overtake it, when a tape has flown a part of its length.
    has_rival = list(speedups.values()).count(speedups[best]) > 1
    if has_rival and not trial.short_steps and (box := job.cells.bounding_box):
        trial = trial.shortened(max(box.width, box.height))
    return trying._replace(backend=best, trial=trial)


def _switching_seconds(job: Job, seen: Experience) -> float:
    """A quadtree goes to a memoising back end as it is, but must be unfolded for the others."""
    cells = job.cells
    if isinstance(cells, Quadtree) and not seen.trial:
        return _SWITCH_SECONDS + _BLOCK_SECONDS * len(cells.leaves)
    return _SWITCH_SECONDS + _BLOCK_SECONDS * min(cells.block_count, ENDLESS_COUNT)


def _character(job: Job, seen: Experience) -> _Character:
    cells, rule = job.cells, job.rule
    blocks, box = min(cells.block_count, ENDLESS_COUNT), cells.bounding_box
    is_crowded = cells.population > _SOUP_POPULATION * cells.block_count
    is_table = isinstance(rule.transition, StateTable)
    swelling = seen.swelling
    # A small swelling may be noise, which a long run would magnify.
    growth = max(STEADY - 1 / max(swelling, 1), 0.0) / max(seen.generations, 1)
    if measured := seen.measured:
        is_stream = box and blocks * SIDE**2 < _STREAM_WIDTH * max(box.width, box.height)
        is_chaotic = growth and is_crowded and 2 * measured.active_blocks > blocks and not is_stream
        is_machine = measured.is_newly_steady and swelling >= STEADY and not is_chaotic
        is_level = measured.is_level and growth > 0
        # Golly runs every table on HashLife, so their patterns are made for it.
        return _Character(measured.active_blocks, is_machine or is_table, growth, is_level)
    if seen.trial and seen.trial.level_activity:
        return _Character(seen.trial.level_activity)

    is_repetitive = isinstance(cells, Quadtree) and blocks > 2 * len(cells.leaves)
    is_busy = (is_crowded or is_repetitive) and not rule.only_grows
    active = blocks if is_busy else _ASH_ACTIVITY * blocks
    if is_crowded and is_busy and job.generations > _SOUP_THINS_AFTER:
        active *= _THINNED_SHARE
    # Where nothing dies, the result is mostly new ground that a front has crossed once.
    # Stepping pays more to add ground than to visit it.
    side = min(box.width, box.height, ENDLESS_COUNT) if box and rule.only_grows else 0
    is_spreading = 0 < side < 2 * job.generations
    is_vast = is_table and box is not None and box.area > _VAST_AREA
    growth = 2 / side if is_spreading else growth
    return _Character(active, is_repetitive or is_spreading or is_vast, growth)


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
