"""A memoising back end's account against the best one that steps.

A back end that steps can estimate its own cost. One that memoises can't: it starts slowly, and may
then leap. So it gets a trial, in which it may fall behind stepping by a share of the time that
stepping would take.
"""

from typing import NamedTuple

_MAX_DONE_TO_LEFT = 4  # The end of a step may be far slower than its start.


class Trial(NamedTuple):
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
        stepping = self.seconds_per_generation * horizon
        return self.loss > self.budget(horizon) + stepping * done_to_left
