"""The StreamLife engine: HashLife's, with another evaluator, for the rules that have gliders."""

from lifeplane.backends.hashlife.engine import HashLifeEngine
from lifeplane.backends.hashlife.step_stack import Evaluator
from lifeplane.backends.job import Job
from lifeplane.backends.streamlife import evaluator, tapes, windows
from lifeplane.backends.windows import Recipe
from lifeplane.rules import Circuits
from lifeplane.storage import Quadtree

_SHARES = {
    evaluator.FIRST_STREAMS: (0, 0.0, 0.1),
    evaluator.FIRST_PAIRS: (0, 0.1, 0.1),
    evaluator.JOIN_FOUR: (0, 0.1, 1.0),
    evaluator.SECOND_STREAMS: (1, 0.0, 0.1),
    evaluator.SECOND_PAIRS: (1, 0.1, 0.1),
    evaluator.JOIN_ONE: (1, 0.1, 1.0),
    evaluator.FINISH: (1, 0.0, 1.0),
    evaluator.LANES_OF_PARTS: (0, 0.0, 1.0),
    evaluator.JOIN_LANES: (1, 0.0, 1.0),
}


class StreamLifeEngine(HashLifeEngine):
    name = "streamlife"

    def _algorithm(self) -> Evaluator:
        assert isinstance(self.rule.transition, Circuits)
        stepper = windows.advance_rows(Recipe(1, self.rule.transition.in_turn())).address
        return Evaluator(
            evaluator.run_stage, (stepper,), 2, evaluator.START, evaluator.MAX_NEW_NODES, _SHARES
        )

    @classmethod
    def refusal(cls, job: Job) -> str | None:
        if why := super().refusal(job):
            return why
        if job.period > 1 or not tapes.has_gliders(job.rule):
            return (
                f"it runs only two-state rules in which Life's glider works, and {job.rule} is "
                "not one; use the hashlife engine"
            )
        return None

    @classmethod
    def speedup(cls, job: Job) -> float:
        """A pair of layers costs about twice what one does, so it wins only on passing tapes.

        On any other tape it is a rival, since the tape may yet turn back on itself.
        """
        if not tapes.is_mostly_tape(job.rule, job.cells, job.horizon):
            return 0.5
        return (
            3.0 if tapes.has_passing_tapes(job.rule, Quadtree.of(job.cells), job.horizon) else 1.0
        )
