"""The value inside a `Pattern`, which files and engines produce."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from lifeplane.core.geometry import Box
    from lifeplane.rules import Rule
    from lifeplane.storage import Cells


@dataclass(frozen=True)
class PatternValue:
    """Cells, their rule, and what was said about them.

    `format` is the one that they were read from. `window` is the rectangle that a grid is to show,
    if not the board or the bounding box.
    """

    cells: Cells
    rule: Rule
    generation: int = 0
    name: str | None = None
    author: str | None = None
    comments: tuple[str, ...] = ()
    format: str | None = None
    window: Box | None = None

    def with_cells(self, cells: Cells, generation: int | None = None) -> PatternValue:
        """As `dataclasses.replace`, which alone would take longer than a small pattern's step."""
        copy = object.__new__(PatternValue)
        fields = copy.__dict__
        fields.update(self.__dict__)
        fields["cells"] = cells
        fields["generation"] = self.generation if generation is None else generation
        return copy
