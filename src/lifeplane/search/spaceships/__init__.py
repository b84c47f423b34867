"""Orthogonal spaceships of any length, found row by row.

sequence     the rows of all phases in one order, and the relations between them
next_rows    the rows that can come next
lookahead    whether the rows that one forces can exist
growing      the kernel that joins those two
checkpoints  each partial's earlier rows, and the partials that were seen before
frontier     the partials that are still open
strip        the search of one width, within memory and on threads
search       one width after another, and the results
"""

from lifeplane.search.spaceships.search import ShipSearch, ships

__all__ = ["ShipSearch", "ships"]
