"""The time that `auto` lends to HashLife.

HashLife's cost can't be foretold: it starts slowly, and may then leap. So it is lent a share of
the time that stepping would still take. It pays for every second that it runs, earns what stepping
would have cost for each generation that it finishes, and stays while it keeps within the loan.
"""

from lifeplane.engines.forecast import VAST

_FIRST_LEAP, _LEAP_GROWTH = 256, 8
_NOTABLE_RISE = 0.05  # In one leap.
_FADING = 0.99  # Of the price with each leap, so that stepping is measured again some day.


def first_leap(generations: int) -> int:
    """Short, to earn something early; but each leap repeats the work on the largest squares."""
    return max(1 << (generations // (2 * _LEAP_GROWTH)).bit_length(), _FIRST_LEAP)


class Loan:
    def __init__(self, seconds: float, limit: int, price: float, rise: float, blocks: int) -> None:
        """`limit` is the first leap's. Stepping so many `blocks` costs `price` a generation, and
        that is rising by the share `rise` with each.
        """
        self.price, self._rise, self._blocks = price, rise, max(min(blocks, VAST), 1)
        self._amount = self._credit = seconds
        self._limit = limit  # 0 once HashLife has proved itself.
        self.leap, self._leap_seconds = 0, 0.0

    @property
    def loss(self) -> float:
        return self._amount - self._credit

    def choose_leap(self, generations: int) -> int:
        self.leap = self._limit if 0 < 2 * self._limit < generations else generations
        return self.leap

    def settle(self, done: int, seconds: float) -> None:
        self._credit -= seconds
        self._leap_seconds += seconds
        if done:
            earned = self.price * min(done, VAST)
            # Past triumphs don't pay for ever: steps may get short, or the pattern chaotic.
            self._credit = min(self._credit + earned, self._amount)
            self.price *= _FADING
            proven = earned > 2 * self._leap_seconds
            # A growing pattern is repriced only between leaps.
            longer = 2 if self._rise * min(done, VAST) > _NOTABLE_RISE else _LEAP_GROWTH
            self._limit = 0 if proven else min(self._limit, done) * longer
            self.leap, self._leap_seconds = 0, 0.0

    def is_overdrawn(self, share_done: float, horizon: int) -> bool:
        """Until HashLife has proved itself, only work that can be seen counts in its favour."""
        coming = min(self.leap, horizon) * (share_done if self._limit else 1)
        return self._credit + self.price * coming * (1 + self._rise * coming / 2) < 0

    def reprice(self, blocks: int) -> float:
        """Allow for the pattern's growth since stepping was timed, and say how much that was."""
        growth = max(min(blocks, VAST) / self._blocks, 1)
        self.price, self._rise = self.price * growth, self._rise / growth
        self._blocks = max(min(blocks, VAST), 1)
        return growth

    def enlarge(self, factor: float, least: float = 0.0) -> None:
        amount = max(self._amount * factor, least)
        self._amount, self._credit = amount, self._credit + amount - self._amount
