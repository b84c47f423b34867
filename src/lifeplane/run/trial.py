"""A memoising back end's account against the best one that steps.

A back end that steps can estimate its own cost. One that memoises can't: it starts slowly, and may
then leap. So it gets a trial, in which it may fall behind stepping by a share of the time that
stepping would still take. However badly it does, the run is longer by only about that share.

A step is all or nothing, and the first is the whole run. One that is behind after half of the spare
budget is cut short, and the steps then double again. That wastes next to nothing, since the short
steps need the results that the long one has found. So a trial that is lost keeps what it has done.
"""

from typing import NamedTuple

from lifeplane.backends.job import ENDLESS_COUNT

_FIRST_STEP_SHARE = 16  # The first short step is about one part in this many of a length.
_SHORT_STEPS = 8  # In these, doubling each time, a run goes several times that length.
_MIN_STRIDE = 256  # A shorter step is mostly work on the largest nodes, which each step repeats.


class Trial(NamedTuple):
    share: float
    seconds_per_generation: float  # Of stepping.
    switching_seconds: float
    rise: float = 0.0  # Of that cost, in each generation.
    loss: float = 0.0
    age: int = 0  # The generations over which the rise has been seen.
    level_activity: float = 0.0  # The active blocks, if they don't follow the population.
    is_behind: bool = False  # Whether its latest step has been slower than stepping.
    step_seconds: float = 0.0  # Spent on the step that is under way.
    short_steps: tuple[int, ...] = ()  # To take before the rest of the run, with looks between.

    def budget(self, horizon: int) -> float:
        stepping = self._stepping_seconds(horizon) + max(self.rise, 0.0) * horizon**2 / 2
        return max(self.share * stepping, self.switching_seconds)

    def is_lost(self, horizon: int) -> bool:
        return self.is_behind and self._spare(horizon) < 0

    def stride(self, left: int) -> int:
        return self.short_steps[0] if self.short_steps and 2 * self.short_steps[0] < left else left

    def shortened(self, length: int) -> "Trial":
        """The steps are powers of two, as are the results that a longer step is made of."""
        first = max(1 << (length // _FIRST_STEP_SHARE).bit_length(), _MIN_STRIDE)
        steps = tuple(first << doublings for doublings in range(_SHORT_STEPS))
        return self._replace(short_steps=steps, step_seconds=0.0, is_behind=False)

    def part_way(self, seconds: float, stride: int, share_done: float, horizon: int) -> "Trial":
        """After a slice that left a step of `stride` generations unfinished."""
        trial = self._timed(seconds, share_done * self._stepping_seconds(stride))
        is_too_long = trial.is_behind and trial.step_seconds > trial._spare(horizon)
        return trial.shortened(stride // 2) if is_too_long and stride > 2 * _MIN_STRIDE else trial

    def finished(self, seconds: float, generations: int, horizon: int) -> "Trial":
        """After the last slice of a step."""
        worth, steps = self._stepping_seconds(generations), self.short_steps
        trial = self._timed(seconds, worth).charged(-worth)
        if 4 * trial.step_seconds < trial._spare(horizon):  # Twice as long would not be too long.
            steps = tuple(step for step in steps if step > generations)
        return trial._replace(step_seconds=0.0, short_steps=steps)

    def repriced(self, seconds_per_generation: float, generations: int) -> "Trial":
        """The cost of stepping has moved to this, evenly over the last `generations`."""
        change, age = seconds_per_generation - self.seconds_per_generation, self.age + generations
        rise = (self.rise * self.age + change) / age if age else self.rise
        trial = self.charged(-max(change, 0.0) * generations / 2)
        return trial._replace(seconds_per_generation=seconds_per_generation, rise=rise, age=age)

    def charged(self, seconds: float) -> "Trial":
        # Savings are not kept, so that a pattern which has turned chaotic leaves soon.
        return self._replace(loss=max(self.loss + seconds, 0.0))

    def _timed(self, seconds: float, worth: float) -> "Trial":
        """After a slice. Stepping would have taken `worth` to get as far into the step."""
        spent = self.step_seconds + seconds
        return self.charged(seconds)._replace(step_seconds=spent, is_behind=spent > worth)

    def _spare(self, horizon: int) -> float:
        return self.budget(horizon) - self.loss

    def _stepping_seconds(self, generations: int) -> float:
        return self.seconds_per_generation * min(generations, ENDLESS_COUNT)
