"""The engine that picks another."""

from lifeplane.engines.base import Engine, Job
from lifeplane.engines.choice import engine_class
from lifeplane.engines.memory import MemoryLimit
from lifeplane.errors import InputError
from lifeplane.rules import Rule
from lifeplane.storage import Cells, Quadtree


class AutoEngine:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._engines: dict[str, Engine] = {}

    @staticmethod
    def first_choice(rule: Rule, cells: Cells, memory: MemoryLimit) -> str | None:
        order = ["tiles", "hashlife", "dense"]
        if rule.topology.is_finite:
            order = ["dense", "tiles"]
        elif isinstance(cells, Quadtree) and cells.block_count > 4096:
            order = ["hashlife", "tiles", "dense"]
        return next((n for n in order if not engine_class(n).objection(rule, cells, memory)), None)

    def _switch(self, name: str, cells: Cells) -> None:
        if name not in self._engines:
            self._engines[name] = engine_class(name)(self._job)
        self._engines[name].load(cells, self._generation)
        self.name = name

    def load(self, cells: Cells, generation: int) -> None:
        rule, _, memory = self._job
        name = self.first_choice(rule, cells, memory)
        if name is None:
            raise InputError(str(engine_class("dense").objection(rule, cells, memory)))
        self._generation = generation
        self._switch(name, cells)

    def run(self, generations: int) -> int:
        if generations > 50_000 and self.name == "tiles" and self._job.rule.topology.is_plane:
            self._switch("hashlife", self.cells())
        done = self._engines[self.name].run(generations)
        self._generation += done
        return done

    @property
    def unfinished(self) -> float:
        return self._engines[self.name].unfinished

    def cells(self) -> Cells:
        return self._engines[self.name].cells()
