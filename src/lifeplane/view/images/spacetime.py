"""A ring's history as cells on the plane, with time running down."""

from __future__ import annotations

import numpy as np

from lifeplane.errors import LimitError
from lifeplane.rings import Ring
from lifeplane.storage import Blocks
from lifeplane.view.images.schedule import Progress, share

MAX_ROWS = 1_000_000
MAX_CELLS = 1 << 30


def history(ring: Ring, rows: int, every: int, progress: Progress) -> Blocks:
    """Row y is the ring after y * every generations. A cell takes one bit."""
    length = len(ring)
    if rows > MAX_ROWS or rows * length > MAX_CELLS:
        raise LimitError(
            f"a space-time diagram is limited to {MAX_ROWS:,} rows and {MAX_CELLS:,} cells; "
            "draw fewer generations, or only one in every so many"
        )
    block_rows, block_columns = -(-rows // 32), -(-length // 32)
    bits = np.zeros((block_rows, block_columns, 32), np.uint32)
    packed = np.zeros(4 * block_columns, np.uint8)
    for row in range(rows):
        if row:
            ring = ring.advance(every, progress=share(progress, row, rows))
        packed[: -(-length // 8)] = np.packbits(ring.to_array(), bitorder="little")
        bits[row // 32, :, row % 32] = packed.view("<u4")
        progress((row + 1) / rows)
    keys = np.indices((block_rows, block_columns), np.int64)[::-1].reshape(2, -1).T
    return Blocks.assemble(keys, bits.reshape(-1, 1, 32))
