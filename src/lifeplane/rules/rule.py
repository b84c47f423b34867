"""What every family of rules has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from lifeplane._pickles import pickled_as
from lifeplane.core.caching import cached_property
from lifeplane.errors import InputError, LimitError
from lifeplane.rules import truth
from lifeplane.rules.topology import KINDS, PLANE, Topology
from lifeplane.rules.transition import Transition

MAX_STATES = 256

Colour = tuple[int, int, int]

_BOUNDARIES = {"infinite": "", "dead": "P", "torus": "T"}


class HasStates(Protocol):
    @property
    def highest_state(self) -> int: ...


@dataclass(frozen=True, repr=False)
class Rule(ABC):
    """How cells change, and on what board. `str(rule)` is Golly's canonical spelling."""

    spelling: str
    states: int
    # Rules are the keys of many caches, so the hash is kept cheap by leaving out the board.
    topology: Topology = field(default=PLANE, kw_only=True, hash=False)

    def __str__(self) -> str:
        return f"{self.spelling}{self.topology}"

    def __repr__(self) -> str:
        return f"Rule({str(self)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return pickled_as("Rule", state=self.to_state())

    def to_state(self) -> str | dict[str, Any]:
        """The plain data that a pickle holds, and `rule_from_state` reads."""
        return str(self)

    @property
    @abstractmethod
    def transition(self) -> Transition:
        """How a cell's next state is computed."""

    @cached_property
    def period(self) -> int:
        """The generations after which the rule does the same again: 2 if its background flashes."""
        return self.transition.period

    @property
    def space_period(self) -> int:
        """The cells along a row or a column after which the rule does the same again."""
        return 2 if self.is_triangular else 1

    @property
    def truth_tables(self) -> tuple[int, ...]:
        """For a rule of two states that sees the nine nearest cells: whether the centre lives.

        There is one for each generation of the period, on the cells that differ from the
        background, laid out as in `truth`.
        """
        return self.transition.truth_tables()

    @cached_property
    def tables(self) -> NDArray[np.uint8]:
        """`truth_tables` as `[turn, case]`."""
        return truth.unpacked(self.truth_tables)

    @property
    def planes(self) -> int:
        """The bits in a state's number."""
        return (self.states - 1).bit_length()

    @property
    def reach(self) -> int:
        """How far a cell sees."""
        return 1

    @property
    def colours(self) -> Mapping[int, Colour]:
        """The colours that the rule asks for, by state."""
        return {}

    @property
    def state_names(self) -> Mapping[int, str]:
        """The names that the rule gives its states."""
        return {}

    @property
    def definition(self) -> str:
        """The rule file to save with a pattern, if the name alone would not bring the rule back."""
        return ""

    def with_definition(self) -> Rule:
        """The same rule, with the file that it came from as its `definition`."""
        return self

    @property
    @abstractmethod
    def symmetries(self) -> frozenset[str]:
        """The names of the transforms that leave the rule as it is, whatever its board."""

    @property
    def fills_empty_space(self) -> bool:
        """Whether cells appear from nothing, with no background to stand for them.

        Such a rule can run only on a finite board that is held whole.
        """
        return False

    @property
    def only_grows(self) -> bool:
        """Whether it is known that no cell ever dies, so that dense regions soon stop changing."""
        return False

    @property
    def live_states(self) -> Sequence[int]:
        """The states that stand for a live cell of a two-state rule."""
        return (1,)

    @property
    def decays(self) -> bool:
        """Whether the states from 2 up are those of a dying cell, as in a Generations rule."""
        return False

    @property
    def base(self) -> Rule | None:
        """A two-state rule that the live cells follow, where there are no `special_states`."""
        return None

    @property
    def special_states(self) -> Sequence[int]:
        return ()

    def narrowed(self, cells: HasStates) -> Rule:
        """A rule that does the same to these cells from now on, in the fewest planes."""
        return self

    @property
    def is_hexagonal(self) -> bool:
        """Whether the cells are meant as hexagons, which don't touch to the north-east."""
        return False

    @property
    def is_triangular(self) -> bool:
        """Whether a cell's neighbourhood is upside down where x + y is odd.

        On a board, they count from its top-left cell.
        """
        return False

    def respects_shift(self, dx: int, dy: int) -> bool:
        """Whether cells that are moved so far evolve just as before, dead edges aside."""
        if not self.is_triangular or dx == dy == 0:
            return True
        board = self.topology
        has_odd_seam = board.kind == "T" and (board.width % 2 or board.height % 2)
        return (dx + dy) % 2 == 0 and not has_odd_seam

    def with_topology(self, topology: Topology) -> Self:
        return replace(self, topology=PLANE if topology.is_plane else topology)

    def with_suffix(self, topology: Topology) -> Self:
        """The rule on the board that a written suffix stands for."""
        return self.with_topology(topology)

    def background(self, generation: int) -> int:
        """1 where births on no neighbours have filled the plane; otherwise 0."""
        return 0


def check_states(states: int) -> int:
    if states > MAX_STATES:
        raise LimitError(f"a rule is limited to {MAX_STATES} states")
    if states < 2:
        raise InputError("a rule needs at least 2 states")
    return states


def apply_boundary(
    rule: Rule, boundary: str | None, size: tuple[int, int] | None, *, default: str
) -> Rule:
    """The rule on the board that `boundary` names, `size` being its width and height.

    A rule with a suffix keeps it, and `boundary` must agree. With neither, `default` applies.
    """
    name = default if boundary is None else boundary
    if not isinstance(name, str) or name not in _BOUNDARIES:
        raise InputError(f"unknown boundary {name!r}; choose from {', '.join(_BOUNDARIES)}")
    kind = _BOUNDARIES[name]
    if not rule.topology.is_plane:
        if boundary is not None and kind != rule.topology.kind:
            raise InputError(
                f"boundary {boundary!r} disagrees with the rule {rule}, whose suffix asks for a "
                f"{KINDS[rule.topology.kind]}; give only one of them"
            )
        return rule
    if not kind:
        return rule
    if size is None or min(size) < 1:
        raise InputError(
            f"boundary {name!r} needs a board with a size; "
            f"give one in the rule, as in '{rule}:{kind}100,100'"
        )
    return rule.with_topology(Topology(kind, int(size[0]), int(size[1])))
