"""Which engine should run: a pure function from what has been seen to a decision.

An engine that steps can estimate its own cost, so the cheapest runs. One that memoises can't: it
starts slowly, and may then leap. So it gets a trial, in which it may fall behind stepping by a
share of the time that stepping would take: a large share if the pattern looks regular.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

_MARGIN = 1.25  # How much faster another stepping engine must promise to be.
_REGULAR_SHARE, _CHAOTIC_SHARE = 0.4, 0.02
# A trial needs this many times the cost of changing engine, or it could hardly get started.
_REGULAR_START, _CHAOTIC_START = 2, 50
_MAX_DONE_TO_LEFT = 4  # The end of a step may be far slower than its start.
_HOPELESS_SECONDS = 1e5  # Rather than step for longer than this, say that memory ran out.


class Trial(NamedTuple):
    """A memoising engine's account against the best stepping engine."""

    share: float
    seconds_per_generation: float  # Of stepping.
    switching_seconds: float
    loss: float = 0.0

    def after(self, generations: int, seconds: float) -> "Trial":
        # Savings are not kept, so that a pattern which has turned chaotic leaves soon.
        saved = self.seconds_per_generation * generations
        return self._replace(loss=max(self.loss + seconds - saved, 0.0))

    def budget(self, horizon: int) -> float:
        return self.share * self.seconds_per_generation * horizon + self.switching_seconds

    def over_budget(self, horizon: int, under_way: float) -> bool:
        """`under_way` is the generations' worth of a step that it has done but not finished.

        Giving up would lose that work, so it goes on while the rest is quicker than stepping.
        """
        done_to_left = under_way / max(horizon - under_way, horizon / _MAX_DONE_TO_LEFT)
        return (
            self.loss > self.budget(horizon) + self.seconds_per_generation * horizon * done_to_left
        )


class Observation(NamedTuple):
    horizon: int  # The generations that are expected yet.
    costs: Mapping[str, float]  # Seconds a generation, for each stepping engine that can run.
    switching_seconds: float
    memoiser: str | None = None  # The most promising one that can run, and may be tried now.
    running: str | None = None
    looks_regular: bool = False
    growth: float = 0.0  # The share by which the costs rise in a generation.
    trial: Trial | None = None  # The running engine's.
    under_way: float = 0.0
    ran_out_of_memory: bool = False


class Decision(NamedTuple):
    engine: str | None
    reason: str
    trial: Trial | None = None


def decide(seen: Observation) -> Decision:
    def total_seconds(name: str) -> float:
        seconds = seen.costs[name] * seen.horizon
        return seconds if name == seen.running else _MARGIN * seconds + 2 * seen.switching_seconds

    stepper = min(seen.costs, key=total_seconds, default=None)
    if stepper is None or (seen.ran_out_of_memory and total_seconds(stepper) > _HOPELESS_SECONDS):
        return Decision(seen.memoiser, "no engine can step this", Trial(0, 0, math.inf))
    cost = seen.costs[stepper] * (1 + seen.growth * seen.horizon / 2)
    if seen.trial:
        # The pattern may have grown since the trial began, and so be dearer to step.
        cost = max(cost, seen.trial.seconds_per_generation)
        trial = Trial(seen.trial.share, cost, 2 * seen.switching_seconds, seen.trial.loss)
        if not trial.over_budget(seen.horizon, seen.under_way):
            return Decision(seen.running, "stepping has become dearer", trial)
        return Decision(stepper, f"the trial lost {trial.loss:.2g} s")
    share, start = (
        (_REGULAR_SHARE, _REGULAR_START) if seen.looks_regular else (_CHAOTIC_SHARE, _CHAOTIC_START)
    )
    if seen.memoiser and share * cost * seen.horizon > start * seen.switching_seconds:
        reason = "it looks regular" if seen.looks_regular else "the run is long"
        return Decision(seen.memoiser, reason, Trial(share, cost, seen.switching_seconds))
    return Decision(stepper, "it is the cheapest to step")
