"""One step of HashLife, part done: setting up its frames, and reading them from Python."""

import numpy as np
from numpy.typing import NDArray

from lifeplane import jit
from lifeplane.engines.hashlife import stepping
from lifeplane.engines.hashlife.layout import Store, leaf_size
from lifeplane.engines.hashlife.leaves import Leaves
from lifeplane.engines.hashlife.stepping import LEAVES_AT_ONCE, MOST_PARTS, Frame, Progress
from lifeplane.storage import SIDE

# A collection must keep the work in hand, so each square of a frame needs this much room to itself.
_LEAVES_A_SQUARE = 64


class Descent:
    """The work of advancing a root of some height. `tags` gives each count of generations one."""

    def __init__(
        self,
        store: Store,
        leaves: Leaves,
        root: int,
        height: int,
        generations: int,
        phase: int,
        tags: dict[int, int],
    ) -> None:
        self.generations, self.height = generations, height
        leaf_generations = SIDE // 2 >> leaves.depth
        frames = self._frames = Frame.zeros(height + 2)
        halves = [leaf_generations << below >> 1 for below in range(height)]
        meanings = [
            (tags.setdefault(rest, len(tags) + 1), rest >= half, rest % half > 0)
            for half in halves
            for rest in [generations % (2 * half)]
        ]
        frames[["tag", "leaps", "lingers"]][1:-1] = meanings
        frames[["squares", "parts_each", "lingers"]][-1] = 1, 1, True

        room = len(store.nodes) // leaf_size(store) // (_LEAVES_A_SQUARE * len(frames))
        width = max(1, min(room, len(store.requests) // MOST_PARTS))
        self.most_new_squares = MOST_PARTS * width
        self._squares = np.zeros((len(frames), width), np.uint32)
        self._parts, waiting = np.zeros((2, len(frames), MOST_PARTS * width), np.uint32)
        self._parts[-1, 0] = root
        progress = np.array([(height + 1, 0)], Progress.dtype())
        self._progress = jit.only_record(progress)
        results = np.zeros(LEAVES_AT_ONCE * max(leaves.block_words, 2), np.uint64)
        rest = generations % leaf_generations
        base = stepping.Base(leaves.routine, leaves.context, phase, leaf_generations, rest, results)
        self._step = stepping.Step(
            frames, width, self._squares, self._parts, waiting, progress, base
        )

    def carry_on(self, store: Store, most_effort: int) -> tuple[int, int]:
        """Why the work stopped, and the effort that it took."""
        self._progress["effort"] = 0
        return stepping.advance(store, self._step, most_effort), int(self._progress["effort"])

    @property
    def root(self) -> int:
        """Once the step is finished, this is the root's result, one height lower."""
        return int(self._parts[-1, 0])

    def in_hand(self) -> list[NDArray[np.uint32]]:
        """Views of all the squares that the step still needs."""
        views = []
        for height in range(self._progress["height"], len(self._frames)):
            squares, each = self._frames[["squares", "parts_each"]][height].item()
            views += [self._squares[height, :squares], self._parts[height, : squares * each]]
        return views

    @property
    def share_done(self) -> float:
        """A frame's parts count equally, and so do its two halves in time."""
        share, lowest = 0.0, int(self._progress["height"])
        for height, frame in enumerate(self._frames[lowest:-1].tolist(), lowest):
            full, squares, each, begun, seen, _, _, leaps, lingers = frame
            done = seen if height == lowest else begun + share * (seen - begun)
            within = done / max(squares * each, 1)
            first_half = (0.5 if full or lingers else 1.0) * bool(full or leaps)
            share = first_half + (1 - first_half) * within if each == 4 else first_half * within
        return share
