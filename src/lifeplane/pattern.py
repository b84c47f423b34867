"""`Pattern`: cells under a rule, as an immutable value."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from lifeplane import formats
from lifeplane.backends import direct
from lifeplane.core.counts import whole_number
from lifeplane.core.geometry import Box, as_box
from lifeplane.errors import InputError
from lifeplane.formats import PatternValue
from lifeplane.rules import Rule, apply_boundary, parse_rule
from lifeplane.run import Runner
from lifeplane.runtime.context import Context
from lifeplane.runtime.interrupts import Progress
from lifeplane.storage import (
    Blocks,
    Cells,
    arguments,
    combine,
    digest,
    placement,
    same_cells,
    simplest,
)

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from lifeplane.periodic import Match


class Pattern:
    """Cells under a rule, at some generation.

    Make one with `load`, `parse`, `named`, `Pattern.from_array` or `Pattern.from_cells`. Patterns
    are equal when their cells, states, position, background and rule are.
    """

    __slots__ = ("_value",)
    _value: PatternValue

    def __init__(self, *_: object) -> None:
        raise TypeError("make a Pattern with load, parse, named, from_array or from_cells")

    @staticmethod
    def from_array(
        a: ArrayLike, rule: str | Rule = "B3/S23", boundary: str | None = None
    ) -> Pattern:
        """From a `[row, column]` array. On the plane, its top-left cell is (0, 0)."""
        chosen = parse_rule(rule)
        states = arguments.state_array(a, chosen)
        if states.ndim != 2:
            raise InputError(f"a pattern needs a 2-D array, not one of shape {states.shape}")
        height, width = states.shape
        chosen = apply_boundary(chosen, boundary, (width, height), default="infinite")
        corner = (0, 0) if chosen.topology.is_plane else (-(width // 2), -(height // 2))
        cells = placement.check_on_board(Blocks.from_array(states, *corner), chosen)
        return from_value(PatternValue(cells, chosen))

    @staticmethod
    def from_cells(
        cells: Iterable[Iterable[int]], rule: str | Rule = "B3/S23", states: ArrayLike = 1
    ) -> Pattern:
        """From (x, y) pairs, with one state for them all or one each."""
        chosen = parse_rule(rule)
        blocks = placement.check_on_board(arguments.blocks_at(cells, states, chosen), chosen)
        return from_value(PatternValue(blocks, chosen))

    # What it is

    @property
    def population(self) -> int:
        return self._value.cells.population

    @property
    def generation(self) -> int:
        return self._value.generation

    @property
    def bounding_box(self) -> Box | None:
        """`(x, y, width, height)`, or None when nothing lives."""
        return self._value.cells.bounding_box

    @property
    def rule(self) -> Rule:
        """`str()` of it is the canonical spelling, as Golly writes it."""
        return self._value.rule

    @property
    def background(self) -> int:
        """0, or 1 where a B0 rule has filled the plane. The cells are those that differ from it."""
        return self.rule.background(self.generation)

    @property
    def name(self) -> str | None:
        return self._value.name

    @property
    def author(self) -> str | None:
        return self._value.author

    @property
    def comments(self) -> tuple[str, ...]:
        return self._value.comments

    def cells(self) -> NDArray[np.int64]:
        """The (x, y) of every cell, in reading order."""
        return self._value.cells.coordinates()[0]

    def states(self) -> NDArray[np.uint8]:
        """The state of each of `cells()`."""
        x, y, _, _ = self.bounding_box or (0, 0, 0, 0)
        return self._value.cells.coordinates(x, y)[1]

    def to_array(self, box: Iterable[int] | None = None) -> NDArray[np.uint8]:
        """The states in a box: by default the whole board if it is finite, else the cells' box."""
        if box is not None:
            return self._value.cells.to_array(as_box(box))
        whole = self.rule.topology.box or self.bounding_box or Box(0, 0, 0, 0)
        return self._value.cells.to_array(whole)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:  # NumPy requires this of whatever has no array to lend.
            raise InputError("a pattern holds its cells as bits, so an array of them is a copy")
        return np.asarray(self.to_array(), dtype)

    def __contains__(self, cell: object) -> bool:
        return bool(self._value.cells.state_at(*arguments.point(cell)))

    # What it becomes

    def advance(
        self,
        generations: int = 1,
        engine: str = "auto",
        threads: int | None = None,
        memory: int | str | None = None,
        *,
        progress: Progress | None = None,
    ) -> Pattern:
        """This pattern some generations later.

        In a long run, `progress` is called with the fraction done; raising from it cancels the run.
        """
        cells, rule, generation = self._value.cells, self._value.rule, self._value.generation
        left = whole_number(generations, "the number of generations")
        goal = whole_number(generation + left, "the generation", least=None)
        is_plain = (engine, threads, memory, progress) == ("auto", None, None, None)
        if is_plain and type(cells) is Blocks:
            # Even a runner would take longer to make than a small pattern's step.
            cells, done, _ = direct.advance(cells, rule.narrowed(cells), generation, left)
            if done == left:
                return self._with_cells(cells, goal)
            generation, left = generation + done, left - done
        runner = Runner(cells, rule, generation, Context(threads, memory), engine)
        runner.advance(left, progress)
        return self._with_cells(simplest(runner.cells()), runner.generation)

    def __getitem__(self, generations: int) -> Pattern:
        """`advance`, or with a negative number `rewind`."""
        if isinstance(generations, int | np.integer) and generations < 0:
            return self.rewind(-int(generations))
        return self.advance(generations)

    def rewind(self, generations: int = 1) -> Pattern:
        """Periodic objects some generations earlier, even if they are about to collide.

        It is an error unless running the result forward gives this pattern.
        """
        from lifeplane.analysis import rewinding

        return rewinding.rewind(self, generations)

    def envelope(self, generations: int) -> Pattern:
        """Every cell that lives at any time from now to some generations on."""
        from lifeplane.analysis import parts

        return parts.envelope(self, generations)

    __iter__ = None  # Otherwise Python would iterate over `p[0]`, `p[1]` and so on, for ever.

    # Patterns from patterns

    def _with_cells(self, cells: Cells, generation: int | None = None) -> Pattern:
        return from_value(self._value.with_cells(cells, generation))

    def translate(self, dx: int, dy: int) -> Pattern:
        dx, dy = whole_number(dx, "dx", least=None), whole_number(dy, "dy", least=None)
        return self._with_cells(placement.translated(self._value.cells, self.rule, dx, dy))

    def transform(self, name: str) -> Pattern:
        """identity, flip, flip_x, flip_y, swap_xy, swap_xy_flip, rcw or rccw."""
        cells, rule = placement.transformed(self._value.cells, self.rule, name)
        return (
            self._with_cells(cells)
            if rule is self.rule
            else from_value(replace(self._value, cells=cells, rule=rule))
        )

    def crop(self, box: Iterable[int]) -> Pattern:
        """Only the cells in `(x, y, width, height)`, where they are."""
        return self._with_cells(self._value.cells.crop(as_box(box)))

    def with_rule(
        self, rule: str | Rule | None = None, boundary: str | None = None, *, convert: bool = False
    ) -> Pattern:
        """The same cells under another rule. The board stays, unless a new one is named.

        With `convert`, live states become 1 and the others 0, except that between two Generations
        rules the states that both have are kept.
        """
        return from_value(placement.with_rule(self._value, rule, boundary, convert))

    def _combine(self, other: object, operator: str) -> Pattern:
        if not isinstance(other, Pattern):
            return NotImplemented  # type: ignore[no-any-return]
        has_phases = other.rule.spelling == self.rule.spelling or other.rule.period > 1
        if has_phases and other.background != self.background:
            raise InputError("these patterns have opposite backgrounds; advance one by 1 first")
        cells = combine(self._value.cells, other._value.cells, operator)
        if other.rule.states > self.rule.states and cells.highest_state >= self.rule.states:
            raise InputError(f"the rule {self.rule} has no state {cells.highest_state}")
        value = self._value.with_cells(placement.check_on_board(cells, self.rule))
        if value.name is not None and operator == "|":
            vars(value)["name"] = None  # The copy is still ours alone, and `replace` is slow.
        return from_value(value)

    def __or__(self, other: Pattern) -> Pattern:
        return self._combine(other, "|")

    def __and__(self, other: Pattern) -> Pattern:
        return self._combine(other, "&")

    def __sub__(self, other: Pattern) -> Pattern:
        return self._combine(other, "-")

    def __xor__(self, other: Pattern) -> Pattern:
        return self._combine(other, "^")

    def __le__(self, other: Pattern) -> bool:
        """Whether every cell is in `other` too, in the same state."""
        if not isinstance(other, Pattern):
            return NotImplemented
        ours = self._value.cells
        shared = combine(other._value.cells, ours, "&")
        return self.background == other.background and same_cells(shared, ours)

    def canonical(self) -> Pattern:
        """At the origin, in a standard one of the orientations that the rule can't tell apart."""
        from lifeplane.analysis import parts

        return parts.canonical(self)

    # Its parts

    def components(self) -> list[Pattern]:
        """The groups of cells that touch, even at a corner, in place and in reading order."""
        from lifeplane.analysis import parts

        return parts.components(self)

    def objects(self) -> list[Pattern]:
        """The objects that `identify` counts as ash, in place. The pattern must have settled."""
        from lifeplane.analysis import parts

        return parts.objects(self)

    def find(
        self, other: Pattern, clear: Pattern | Iterable[Iterable[int]] | None = None
    ) -> list[Match]:
        """Each isolated copy of `other`, in any orientation and, if it is periodic, any phase.

        With `clear`, only those cells must be dead, and only `other`'s own phase is tried.
        """
        from lifeplane import periodic

        if clear is not None and not isinstance(clear, Pattern):
            clear = Pattern.from_cells(clear)
        dead = None if clear is None else placement.all_alive(clear._value.cells)
        return periodic.find(self._value, value_of(other), dead)

    def replace(self, old: Pattern, new: Pattern) -> Pattern:
        """Each copy that `find` gives becomes `new`, advanced, turned and moved as the copy was."""
        from lifeplane import periodic

        return self._with_cells(periodic.replace(self._value, value_of(old), value_of(new)))

    # As a value

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Pattern):
            return NotImplemented
        return (self.rule, self.background) == (other.rule, other.background) and same_cells(
            self._value.cells, other._value.cells
        )

    def __hash__(self) -> int:
        return hash((self.rule.spelling, self.bounding_box, digest(self._value.cells)))

    def __bool__(self) -> bool:
        return self.bounding_box is not None

    def __reduce__(self) -> tuple[Any, ...]:
        from lifeplane import pickling

        return _unpickle, (pickling.to_state(self._value),)

    # Out into the world

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write a file, in the format of its extension. A failure leaves an old file as it was."""
        formats.write_file(self._value, path, format)

    def to_text(self, format: str = "rle") -> str:
        if formats.format_named(format) == "npy":
            raise InputError("npy is not a text format; use save")
        return b"".join(formats.write(self._value, format)).decode()

    def view(self, height: int = 520) -> Any:
        """An interactive viewer for a notebook; its `pattern` is what has been made of this one."""
        from lifeplane.view.widget import make_widget

        return make_widget(self, height=height)

    def __repr__(self) -> str:
        name = f" {self.name!r}" if self.name else ""
        return (
            f"<Pattern{name}: {self.rule}, generation {self.generation}, "
            f"population {self.population}, box {self.bounding_box}>"
        )

    def __str__(self) -> str:
        from lifeplane import raster

        return raster.text_picture(self._value.cells, self.rule)

    def _repr_png_(self) -> bytes:
        from lifeplane import raster

        return raster.thumbnail_png(self._value.cells, self.rule, self.background)


def from_value(value: PatternValue) -> Pattern:
    pattern = object.__new__(Pattern)
    pattern._value = value
    return pattern


def _unpickle(state: dict[str, Any]) -> Pattern:
    """Stored pickles name this function, so it keeps its name and its module."""
    from lifeplane import pickling

    return from_value(pickling.from_state(state))


def value_of(pattern: Pattern) -> PatternValue:
    if not isinstance(pattern, Pattern):
        raise InputError(f"expected a Pattern, not {type(pattern).__name__}; see load and parse")
    return pattern._value


def load(
    path: str | os.PathLike[str], rule: str | Rule | None = None, boundary: str | None = None
) -> Pattern:
    """Read a pattern file, plain or gzipped; its format is judged by its content."""
    return from_value(formats.read_file(path, rule, boundary))


def parse(text: str, rule: str | Rule | None = None, boundary: str | None = None) -> Pattern:
    """Read a pattern from text in any format, or from an apgcode."""
    return from_value(formats.read(text, rule=rule, boundary=boundary))
