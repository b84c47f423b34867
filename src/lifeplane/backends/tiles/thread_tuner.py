"""How much work a round needs before another thread is worth having.

Threads synchronise every round. That costs well under a microsecond where cores share a cache, and
several where they don't, so it is measured.
"""

_MIN_VISITS, _MAX_VISITS = 48, 1024  # For a thread.
_MIN_TIMED_VISITS = 2**12  # Fewer are too quick to time.
_MAX_RISE = 4  # In one slice, which may have been slow only because the system paused us.
_DECAY = 0.9  # With each slice done alone, so that sharing is tried again some day.


class ThreadTuner:
    def __init__(self) -> None:
        self._visit_seconds = 0.0  # On one thread.
        self._visits_for_a_thread = float(_MIN_VISITS)

    @property
    def visits_for_a_thread(self) -> int:
        return int(self._visits_for_a_thread)

    @property
    def has_timed_one_thread(self) -> bool:
        return self._visit_seconds > 0

    def learn(self, threads: int, rounds: int, visits: int, seconds: float) -> None:
        if visits < _MIN_TIMED_VISITS or not rounds:
            return
        enough = self._visits_for_a_thread * _DECAY
        if threads == 1:
            self._visit_seconds = seconds / visits
        elif self.has_timed_one_thread:
            # The barrier's cost in visits: what a round took beyond a fair share of the work.
            barrier = (seconds / self._visit_seconds - visits / threads) / rounds
            enough = min(barrier / (threads - 1), _MAX_RISE * self._visits_for_a_thread)
        self._visits_for_a_thread = min(max(enough, _MIN_VISITS), _MAX_VISITS)
