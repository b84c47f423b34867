"""What `auto` has seen of dense or tiles since it last handed them the cells."""

from lifeplane.engines.forecast import VAST

STEADY = 0.93  # The share of its activity, or its cells, that a machine keeps as its age doubles.
_TELLING_SECONDS = 0.0015
_FIRST_SLICE, _SAMPLES_TO_JUDGE = 256, 3  # The first sample includes the waking of every tile.


class Stint:
    def __init__(self, population: int, age: int) -> None:
        self.slices, self._age = 0, age
        self.seconds = 0.0
        self.price = 0.0  # Seconds for a generation.
        self.area = 0.0  # The cells computed in a generation.
        self._areas: list[float] = []  # From the third on, each at twice the age of the last.
        self._next_sample = self._samples_judged = 0
        self._population = population

    def choose_slice(self, generations: int) -> int:
        """Unless it takes no time, one at most doubles the age, so that a trend shows early."""
        brief = int(_TELLING_SECONDS / self.price) if self.price else _FIRST_SLICE
        return min(generations, max(self._age, brief))

    @property
    def is_telling(self) -> bool:
        """Until it is, the price is mostly overhead and noise."""
        return self.slices >= _SAMPLES_TO_JUDGE and self.seconds >= _TELLING_SECONDS

    @property
    def is_newly_steady(self) -> bool:
        """Whether activity has held up, since the last sample and the last call of `growth_to`."""
        is_new = len(self._areas) >= max(_SAMPLES_TO_JUDGE, self._samples_judged + 1)
        return is_new and self._areas[-1] >= STEADY * self._areas[-2]

    @property
    def rise(self) -> float:
        """The share by which activity has lately grown in a generation."""
        if len(self._areas) < _SAMPLES_TO_JUDGE:
            return 0.0
        return max(self._areas[-1] / max(self._areas[-2], 1) - 1, 0) / min(self._age, VAST)

    def growth_to(self, population: int) -> float:
        """The population's ratio to what it was when this was last asked."""
        before, self._population = self._population, population
        self._samples_judged = len(self._areas)
        return population / max(before, 1)

    def record(self, done: int, seconds: float, cell_generations: int) -> None:
        self.slices += 1
        self._age += done
        self.seconds += seconds
        price = seconds / min(done, VAST)
        # A slow slice may be only the system pausing us, so the price rises by degrees.
        self.price = price if self.slices == 1 else min(price, 2 * self.price)
        self.area = cell_generations / done
        if self._age >= self._next_sample:
            self._areas.append(self.area)
            self._next_sample = 2 * self._age if len(self._areas) > 1 else 0
