"""Random edits, runs, undos and restarts, against a model of the studio in plain sets."""

import random
from itertools import count
from typing import NamedTuple

import numpy as np
import pytest

import lifeplane as lp
from lifeplane import textbook
from lifeplane.view.studio.autosave import Autosave

GLIDER = {(1, 0), (2, 1), (0, 2), (1, 2), (2, 2)}
BLOCKS = {(x + 4 * i, y + 4 * j) for i, j, x, y in np.ndindex(3, 3, 2, 2)}
SERIALS = count()


def within(box, cells):
    x, y, width, height = box
    return {(i, j) for i, j in cells if 0 <= i - x < width and 0 <= j - y < height}


def moved(cells, dx, dy):
    return {(x + dx, y + dy) for x, y in cells}


class Generation(NamedTuple):
    cells: set
    edit: int  # The serial number of the last edit up to here.


class Board(NamedTuple):
    """One state of the studio. `run` has every generation so far."""

    run: tuple
    name: str | None
    document: int
    is_blank: bool = False
    box: tuple | None = None
    layers: tuple | None = None  # The moment of the last move, and the cells above and beneath.

    @classmethod
    def opened(cls, cells, name):
        return cls((Generation(cells, next(SERIALS)),), name, next(SERIALS), not cells)

    @property
    def cells(self):
        return self.run[-1].cells

    @property
    def moment(self):
        return len(self.run), self.run[-1].edit

    @property
    def is_afloat(self):
        return self.layers and self.layers[0] == self.moment

    def lifted(self):
        if self.is_afloat:
            return self.layers[1:]
        return within(self.box, self.cells), self.cells - within(self.box, self.cells)

    def edited(self, cells):
        return self._replace(run=(*self.run[:-1], Generation(cells, next(SERIALS))), is_blank=False)

    def laid(self, held, beneath, box):
        board = self.edited(held | beneath)
        return board._replace(box=box, layers=(board.moment, held, beneath))


class Model:
    """Each action is done to the page and to the sets."""

    def __init__(self, launch, chance):
        self.launch, self.chance = launch, chance
        self.edited_documents, self.kept = set(), None
        self.start(BLOCKS, "Blocks")

    def start(self, cells, name):
        header = f"#N {name}\n" if name else ""
        self.page = self.launch(lp.parse(header + lp.Pattern.from_cells(sorted(cells)).to_text()))
        self.now = self.marked = Board.opened(cells, name)
        self.past, self.future, self.kept_moment = [], [], None

    def catch_up(self):
        if self.now.moment != self.marked.moment:
            self.past, self.future = [*self.past, self.marked], []

    def commit(self, board, is_work=True):
        self.catch_up()
        self.past, self.future = [*self.past, self.now], []
        self.now = self.marked = board
        if is_work:
            self.edited_documents.add(board.document)

    def place(self):
        return self.chance.randrange(12), self.chance.randrange(12)

    def paste(self):
        x, y = self.place()
        self.page.paste("#N Ship\nbo$2bo$3o!", x + 1, y + 1)
        if self.now.is_blank:
            self.commit(Board.opened(moved(GLIDER, x, y), "Ship")._replace(box=(x, y, 3, 3)))
        else:
            self.commit(self.now.laid(moved(GLIDER, x, y), self.now.cells, (x, y, 3, 3)))

    def draw(self):
        (x, y), state, now = self.place(), self.chance.randrange(2), self.now
        self.page.do("draw", x=x, y=y, offsets=[0, 0, 1, 0, 2, 0], state=state)
        row = {(x + i, y) for i in range(3)}
        if not now.is_afloat:
            self.commit(now.edited(now.cells | row if state else now.cells - row))
            return
        (held, beneath), inside = now.lifted(), within(now.box, row)
        layers = (held | inside, beneath | row - inside) if state else (held - row, beneath - row)
        self.commit(now.laid(*layers, now.box))

    def select(self):
        box = (*(at - 2 for at in self.place()), 6, 5)
        self.page.do("select", box=box)
        self.now = self.now._replace(box=box, layers=None)

    def move(self):
        dx, dy = (at % 5 - 2 for at in self.place())
        self.page.do("move", dx=dx, dy=dy)
        (held, beneath), (x, y, *size) = self.now.lifted(), self.now.box
        self.commit(self.now.laid(moved(held, dx, dy), beneath, (x + dx, y + dy, *size)))

    def flip(self):
        self.page.do("transform", name="flip_x")
        (held, beneath), (left, _, width, _) = self.now.lifted(), self.now.box
        flipped = {(2 * left + width - 1 - x, y) for x, y in held}
        self.commit(self.now.laid(flipped, beneath, self.now.box))

    def clear(self):
        self.page.do("clear")
        self.commit(self.now.edited(self.now.lifted()[1]))

    def crop(self):
        self.page.do("crop")
        held, beneath = self.now.lifted()
        self.commit(self.now.laid(held, within(self.now.box, beneath), self.now.box))

    def new(self):
        self.page.do("new")
        self.commit(Board.opened(set(), None), is_work=False)

    def open(self):
        self.page.do("open", name="glider")
        self.commit(Board.opened(GLIDER, "glider"), is_work=False)

    def step(self):
        generations, run = self.chance.randint(1, 3), self.now.run
        self.page.do("go_to", text=f"+{generations}")
        for _ in range(generations if self.now.cells else 0):
            run += (run[-1]._replace(cells=textbook.live_cells(run[-1].cells)),)
        self.now = self.now._replace(run=run)

    def back(self):
        self.page.do("back")
        self.now = self.now._replace(run=self.now.run[:-1] or self.now.run)

    def reset(self):
        self.page.do("reset")
        self.now = self.now._replace(run=self.now.run[:1])

    def undo(self):
        self.page.do("undo")
        self.catch_up()
        self.shift(self.past, self.future)

    def redo(self):
        self.page.do("redo")
        self.catch_up()
        self.shift(self.future, self.past)

    def shift(self, source, destination):
        if source:
            destination.append(self.now)
            self.now = source.pop()
        self.marked = self.now

    def restart(self):
        self.page.session.close()
        self.start(set(), None)
        boards = self.page.kept()
        assert bool(boards) == bool(self.kept)
        if boards:
            self.page.do("restore", key=boards[0]["key"])
            run, restored = self.kept.run, Board((), self.kept.name, next(SERIALS))
            for at, generation in enumerate(run):
                if at == 0 or generation.edit != run[at - 1].edit:
                    self.commit(restored._replace(run=run[: at + 1]))
            self.now = restored._replace(run=run)

    def check(self):
        now, status = self.now, self.page.status()
        assert (self.page.cells(), int(status["generation"])) == (now.cells, len(now.run) - 1)
        assert status["selection"] == (now.box and list(map(str, now.box)))
        assert status["name"] == (now.name or "")
        # A restored run's graph begins where it was restored.
        graph = status["graph"]
        populations = [len(generation.cells) for generation in now.run[int(graph["first"]) :]]
        assert [len(line) for line in graph["lines"]] == [len(populations)]
        assert (int(graph["least"]), int(graph["most"])) == (min(populations), max(populations))
        is_work = now.document in self.edited_documents or len(now.run) > 1
        if is_work and any(generation.cells for generation in now.run):
            self.kept = now


ALWAYS = {"paste": 3, "draw": 4, "select": 2, "step": 4, "back": 2, "reset": 1, "undo": 4}
ALWAYS |= {"redo": 2, "new": 0.5, "open": 0.5, "restart": 1.5}
WITH_A_SELECTION = {"move": 6, "flip": 1, "clear": 1, "crop": 0.5}


@pytest.mark.parametrize("seed", range(6))
def test_random_edits_runs_undos_and_restarts_agree_with_a_model(page_on, tmp_path, seed):
    chance = random.Random(seed)
    model = Model(lambda pattern: page_on(pattern, Autosave(tmp_path)), chance)
    for _ in range(300):
        weights = ALWAYS | (WITH_A_SELECTION if model.now.box else {})
        [action] = chance.choices(list(weights), list(weights.values()))
        getattr(model, action)()
        model.check()
