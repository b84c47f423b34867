"""All that a page can ask for. Nothing in a message is ever used as a path."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from lifeplane import catalogue, formats
from lifeplane.arrays import soup
from lifeplane.core.counts import fresh_seed, parse_count, parse_signed, short_number
from lifeplane.core.geometry import Box, as_box
from lifeplane.errors import InputError, LifeError, LimitError
from lifeplane.formats import PatternValue
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.rules import LIFE, Rule, parse_rule
from lifeplane.rules.topology import PLANE
from lifeplane.runtime.interrupts import Progress
from lifeplane.storage import Blocks, Cells, combine, placement
from lifeplane.view.player import Status, is_dead
from lifeplane.view.studio import descriptions, exports
from lifeplane.view.studio.autosave import Autosave
from lifeplane.view.studio.editor import Editor, blank
from lifeplane.view.studio.frames import Shared
from lifeplane.view.studio.messages import Message, Reply

MAX_SOUP_CELLS = 1 << 28
_PREDECESSOR_MARGIN = 2
_LONGEST_STROKE = 1 << 20
_MAX_COMMENT_CHARACTERS = 100_000


_NOTHING_TO_RUN = Reply({"note": "There are no cells to run. Draw some, or open a pattern."})

# Long work that only reads a pattern, and so need not hold up the commands behind it.
Job = Callable[[], Reply]


class Commands:
    def __init__(
        self, editor: Editor, shared: Shared, upload_limit: int, autosave: Autosave | None = None
    ) -> None:
        self._editor, self._upload_limit, self._autosave = editor, upload_limit, autosave
        self._interruptions = 0
        self._progress = self.watch()  # That of the command being run.
        player = editor.player
        self._plain: dict[str, Callable[[], Reply | Job | None]] = {
            "toggle": self._toggle,
            "step": lambda: self._step(1),
            "stride": lambda: self._step(player.status.speed.generations),
            "back": lambda: self._step(-1),
            "reset": self._reset,
            "faster": player.faster,
            "slower": player.slower,
            "pause": player.pause,
            "cancel": player.pause,
            "undo": editor.undo,
            "redo": editor.redo,
            "clear": editor.clear,
            "crop": editor.crop,
            "fill": self._fill,
            "predecessor": lambda: editor.evolve(self._predecessor),
            "new": lambda: editor.open(blank(editor.pattern.rule)),
            "select_all": lambda: editor.select(editor.pattern.bounding_box),
            "identify": self._identify,
        }
        self._with_fields: dict[str, Callable[[Message], Reply | Job | None]] = {
            "speed": lambda message: player.set_speed(message.integer("level")),
            "go_to": self._go_to,
            "restore": self._restore,
            "draw": self._draw,
            "select": self._select,
            "move": self._move,
            "transform": lambda message: editor.transform(message.text("name")),
            "open": self._open,
            "paste": self._paste,
            "soup": self._soup,
            "rule": self._rule,
            "export": self._export,
            "film": lambda message: exports.film(
                player.status, shared.trail, message, self._progress
            ),
            "evolve": self._evolve,
            "locate": self._locate,
        }
        self._questions: dict[str, Callable[[Message], Reply]] = {
            "about": lambda _: Reply(descriptions.about(upload_limit)),
            "kept": lambda _: self._kept(),
            "catalogue": lambda _: Reply({"entries": descriptions.catalogue_entries()}),
            "comments": lambda _: self._comments(),
            "place": _place,
        }

    def question(self, message: Message) -> Job | None:
        """The work to answer a message, if that changes nothing and need not wait its turn."""
        answer = self._questions.get(message.text("do"))
        return partial(answer, message) if answer else None

    def run(self, message: Message, progress: Progress) -> Reply | Job:
        name, self._progress = message.text("do"), progress
        if name in self._plain:
            return self._plain[name]() or Reply()
        if name in self._with_fields:
            return self._with_fields[name](message) or Reply()
        raise InputError(f"unknown command {name!r:.60}")

    def interrupt(self) -> None:
        """Stop the player and all long work received so far. Any thread may call this."""
        self._interruptions += 1
        self._editor.player.pause()

    def watch(self) -> Progress:
        """A progress callback that ends long work once `interrupt` has been called."""
        ticket = self._interruptions

        def check(_: float) -> None:
            if ticket != self._interruptions:
                raise LifeError("cancelled")

        return check

    def _toggle(self) -> Reply | None:
        player = self._editor.player
        if is_dead(player.status.pattern) and not player.status.busy:
            return _NOTHING_TO_RUN
        player.toggle()
        return None

    def _step(self, generations: int) -> Reply | None:
        status = self._editor.player.status
        if generations > 0 and is_dead(status.pattern) and not status.busy:
            return _NOTHING_TO_RUN
        self._editor.player.step(generations)
        return _lost_edits(
            status, max(status.pattern.generation + generations, status.log.earliest)
        )

    def _reset(self) -> Reply | None:
        status = self._editor.player.status
        self._editor.player.reset()
        return _lost_edits(status, status.start.generation)

    def _go_to(self, message: Message) -> Reply | None:
        """As in Golly, a sign makes the count relative."""
        text, status = message.text("text").strip(), self._editor.player.status
        if text.startswith(("-", "+")):
            return self._step(parse_signed(text))
        generation = parse_count(text)
        if is_dead(status.start) and is_dead(status.pattern):
            return _NOTHING_TO_RUN
        self._editor.player.go_to(generation)
        return _lost_edits(status, generation)

    def _kept(self) -> Reply:
        """`fresh` is whether nothing has been done here yet, so that the page may offer a board."""
        now = self._editor.now
        boards = self._autosave.boards() if self._autosave else []
        others = [board._asdict() for board in boards if board.key != now.document]
        return Reply({"boards": others, "fresh": not self._editor.undo_stack.can_undo(now)})

    def _restore(self, message: Message) -> Reply | None:
        if self._autosave is None:
            raise InputError("no boards are kept here")
        run = self._autosave.read(message.text("key"))
        self._progress(1)
        self._editor.restore(run)
        self._autosave.hand_over(message.text("key"), self._editor.now.document)
        return Reply({"note": "Reset goes to the start of its run."}) if run.has_run else None

    def _draw(self, message: Message) -> None:
        offsets = message.integers("offsets")
        if len(offsets) % 2 or any(abs(offset) > _LONGEST_STROKE for offset in offsets):
            raise InputError(f"a stroke is pairs of offsets, none past {_LONGEST_STROKE:,}")
        xy = np.array(offsets, np.int64).reshape(-1, 2)
        state = message.integer("state", 0, 255)
        states = np.full(len(xy), max(state, 1), np.uint8)
        cells = Blocks.from_coordinates(xy, states, message.integer("x"), message.integer("y"))
        self._editor.draw(cells, erase=state == 0, gesture=_gesture(message))

    def _select(self, message: Message) -> None:
        self._editor.select(as_box(message.integers("box")) if message.has("box") else None)

    def _move(self, message: Message) -> None:
        self._editor.move(message.integer("dx"), message.integer("dy"), _gesture(message))

    def _evolve(self, message: Message) -> None:
        generations, progress = message.integer("generations"), self._progress
        if generations < 0:
            self._editor.evolve(partial(_rewound, generations=-generations))
        else:
            self._editor.evolve(lambda part: part.advance(generations, progress=progress))

    def _predecessor(self, part: Pattern) -> Pattern:
        from lifeplane.search import predecessor

        found = predecessor(part, margin=_PREDECESSOR_MARGIN, progress=self._progress)
        if found is None:
            raise InputError(
                f"the selection has no predecessor within {_PREDECESSOR_MARGIN} cells of its box"
            )
        return found

    def _read(self, message: Message, default_rule: Rule = LIFE) -> PatternValue:
        if message.has("name"):
            return value_of(catalogue.named(message.text("name")))
        if len(message.payload) > self._upload_limit:
            raise LimitError(f"the viewer takes files of up to {self._upload_limit >> 20} MiB")
        source = message.text("source")[:200]
        ours = self._editor.pattern.rule
        return formats.read(
            message.payload,
            source,
            known_rule=ours,
            default_rule=default_rule,
            progress=self._progress,
        )

    def _open(self, message: Message) -> None:
        value = self._read(message)
        self._progress(1)
        if not value.name and message.flag("is_file"):
            value = replace(value, name=message.text("source"))
        self._editor.open(from_value(value))

    def _paste(self, message: Message) -> Reply:
        x, y = message.integer("x"), message.integer("y")
        ours = self._editor.pattern.rule
        value = self._read(message, ours.with_topology(PLANE))
        self._progress(1)
        if self._editor.now.is_blank:
            self._editor.paste_alone(value, x, y)
            rule = self._editor.pattern.rule
            note = None if rule == ours else f"The rule is now {rule}, as the pattern asks."
            return Reply({"pasted": True, "note": note})
        cells = _fitted(value, ours, message)
        if isinstance(cells, Reply):
            return cells
        self._editor.paste(cells, x, y)
        note = (
            f"That pattern is for {value.rule.spelling}, but here it runs under {ours.spelling}. "
            "Use Open to take its rule as well."
        )
        return Reply(
            {"pasted": True, "note": note if value.rule.spelling != ours.spelling else None}
        )

    def _soup(self, message: Message) -> None:
        rule = self._editor.pattern.rule
        width, height = message.integer("width", 1), message.integer("height", 1)
        box = Box(-(width // 2), -(height // 2), width, height)
        if not rule.topology.encloses(box):
            raise InputError(f"{width:,} × {height:,} cells don't fit on the board of {rule}")
        seed = message.text("seed").strip() or str(fresh_seed())
        cells = _random_cells(box, message.integer("percent", 0, 100) / 100, seed)
        self._progress(1)
        self._editor.open(from_value(PatternValue(cells, rule, name=f"Soup {seed}")))

    def _fill(self) -> None:
        self._editor.fill(_random_cells(self._editor.require_selection(), 0.5, str(fresh_seed())))

    def _rule(self, message: Message) -> Reply | None:
        status = self._editor.player.status
        pattern = status.pattern
        rule = parse_rule(message.text("text"), paths=False, known=pattern.rule)
        if rule == pattern.rule:
            return None
        cells = _fitted(value_of(pattern), rule, message)
        if isinstance(cells, Reply):
            return cells
        self._editor.set_rule(pattern, cells, rule)
        if not status.has_run:
            return None
        return Reply(
            {"note": "The new rule starts here, and Reset returns here. Undo takes it back."}
        )

    def _comments(self) -> Reply:
        return Reply({"text": "\n".join(self._editor.pattern.comments)[:_MAX_COMMENT_CHARACTERS]})

    def _identify(self) -> Job:
        now, pattern, watch = self._editor.now, self._editor.selected(), self._progress
        subject = "The pattern"
        if box := now.selection:
            subject = f"The {short_number(box.width)} × {short_number(box.height)} selection"
        when = short_number(pattern.generation)
        heading = {
            "subject": f"{subject} at generation {when}",
            "version": now.version,
            "selected": bool(box),
        }

        def progress(fraction: float) -> None:
            watch(fraction)
            if self._editor.now.document != now.document:
                raise LifeError("stopped, since another pattern was opened")

        return lambda: Reply(heading | descriptions.identity(pattern, progress))

    def _locate(self, message: Message) -> Job:
        """Find an apgcode's objects, going on to the generation at which they have settled."""
        code, settled = message.text("apgcode"), message.integer("settled")
        player, progress = self._editor.player, self._progress
        part = self._editor.selected() if message.flag("selected") else None
        player.go_to(max(settled, self._editor.pattern.generation))

        def job() -> Reply:
            while not player.wait(0.1):
                progress(0)
            return Reply(descriptions.places_of(code, part or player.status.pattern, progress))

        return job

    def _export(self, message: Message) -> Job:
        pattern = self._editor.selected() if message.flag("selected") else self._editor.pattern
        if message.flag("cutting"):
            self._editor.require_selection()
        if message.flag("selected") and not pattern:
            where = "in the selection" if self._editor.selection else "on the board"
            raise InputError(f"there are no cells {where}")
        return partial(exports.written, pattern, message.text("format"), self._progress)


def _lost_edits(status: Status, generation: int) -> Reply | None:
    """What to say on going back to a generation."""
    if status.log.edits[-1].generation <= generation:
        return None
    return Reply({"note": "That went back past your later edits. Undo brings them back."})


def _fitted(value: PatternValue, rule: Rule, message: Message) -> Cells | Reply:
    """The cells for another rule, or an offer to ask again with `convert`.

    That is offered if the rule lacks one of their states, or gives one another meaning. In the
    second case, the page may also ask to `keep` the states.
    """
    cells, old = value.cells, value.rule
    highest = cells.highest_state
    can_keep = highest < rule.states
    if can_keep and (message.flag("keep") or _mean_the_same(cells, old, rule)):
        return cells
    converted = placement.converted(cells, old, rule)
    if message.flag("convert"):
        return converted
    cause = (
        f"these cells' states mean something else under {rule.spelling}"
        if can_keep
        else f"there are cells in state {highest}, "
        f"but {rule.spelling} has only states 0 to {rule.states - 1}"
    )
    changed = combine(cells, converted, "!=").population
    effect = (
        f"Converting changes {short_number(changed)} of the {short_number(cells.population)} "
        f"cells, and leaves {short_number(converted.population)}."
    )
    return Reply({"error": f"{cause}. {effect}", "convertible": True, "keepable": can_keep})


def _mean_the_same(cells: Cells, old: Rule, new: Rule) -> bool:
    """Whether each cell is live, dying or neither under both rules alike."""

    def meaning(rule: Rule, state: int) -> tuple[bool, bool]:
        return state in rule.live_states, rule.decays

    states = range(2, cells.highest_state + 1)
    changed = [state for state in states if meaning(old, state) != meaning(new, state)]
    return not placement.has_any_state(cells, changed)


def _rewound(part: Pattern, generations: int) -> Pattern:
    try:
        return part.rewind(generations)
    except InputError as error:
        raise InputError(str(error).replace("search.predecessor", "Shift+J")) from None


def _place(message: Message) -> Reply:
    """Read typed coordinates as exactly as a generation."""
    return Reply({axis: str(parse_signed(message.text(axis))) for axis in "xy"})


def _gesture(message: Message) -> str | None:
    return message.text("gesture") if message.has("gesture") else None


def _random_cells(box: Box, density: float, seed: str) -> Cells:
    if box.area > MAX_SOUP_CELLS:
        raise LimitError(f"the viewer makes soups of up to {MAX_SOUP_CELLS:,} cells")
    return Blocks.from_array(soup((box.height, box.width), density, seed), box.x, box.y)
