"""Cells in any form, and the operations between two forms.

Every form is an immutable set of cells in states 1 to 255, and has:

- `x` and `y`, of any size, which place its grid; `planes`, the bits stored for each cell;
- `population`, `bounding_box`, `highest_state`, `block_count` and `nbytes`;
- `translate`, `transform` and `crop`;
- `state_at`, `to_array`, `coordinates` and `to_blocks`.
"""

from typing import TypeAlias

from lifeplane.storage.bits import OPERATIONS, Operation
from lifeplane.storage.blocks import Blocks
from lifeplane.storage.limits import MAX_SPAN
from lifeplane.storage.quadtree import FEW_BLOCKS, Quadtree

Cells: TypeAlias = Blocks | Quadtree

# A walk over a tree takes as long as editing this many blocks, and one more for so many bytes.
_EDITS_PER_WALK, _BYTES_PER_EDIT = 128, 512
_SWAPPED = {operator: operation.swapped for operator, operation in OPERATIONS.items()}


def combine(a: Cells, b: Cells, operator: str) -> Cells:
    """`a | b`, `a & b`, `a - b` or `a ^ b`; `"!="` marks the cells whose states differ."""
    operation = OPERATIONS[operator]
    if a.block_count < b.block_count:  # The larger stays on its grid, and the smaller moves.
        a, b, operation = b, a, _SWAPPED[operator]
    if (box := b.bounding_box) is None:
        return a if operation.a_alone else b
    if (
        isinstance(a, Quadtree)
        and b.block_count <= _EDITS_PER_WALK + a.nbytes // _BYTES_PER_EDIT
        and max(box.width, box.height) <= MAX_SPAN
    ):
        return a.edited(b.to_blocks(), operation)
    if not operation.a_alone and a.block_count > FEW_BLOCKS:
        a = a.crop(box)
    if isinstance(a, Blocks) and isinstance(b, Blocks):
        x, y, width, height = box
        if max(a.x - x, x + width - a.x, a.y - y, y + height - a.y) <= MAX_SPAN:
            return a.combined(b, operation)
    return _combined_as_trees(a, b, operation)


def _combined_as_trees(a: Cells, b: Cells, operation: Operation) -> Cells:
    if (box := a.bounding_box) is None:
        return b if operation.b_alone else a
    if not operation.b_alone:
        b = b.crop(box)
    if (other := b.bounding_box) is None:
        return a if operation.a_alone else b
    # Moving a tree off its grid multiplies its nodes, so the one with fewer leaves moves.
    ours, theirs = Quadtree.of(a), Quadtree.of(b)
    larger = max(ours, theirs, key=lambda tree: len(tree.leaves)).around(box.union(other))
    square = larger.x, larger.y, larger.depth
    return ours.window(*square).combined(theirs.window(*square), operation)


def same_cells(a: Cells, b: Cells) -> bool:
    if a.bounding_box != b.bounding_box:
        return False
    if isinstance(a, Blocks) and isinstance(b, Blocks):
        return a.equals(b)
    return a is b or (a.population == b.population and combine(a, b, "!=").bounding_box is None)


def simplest(cells: Cells, max_blocks: int = FEW_BLOCKS) -> Cells:
    """A small quadtree as blocks, whose operations are far quicker."""
    if isinstance(cells, Blocks) or cells.block_count > max_blocks:
        return cells
    box = cells.bounding_box
    return cells.to_blocks() if box and max(box.width, box.height) <= MAX_SPAN else cells
