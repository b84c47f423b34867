"""The limits that several formats share. What could not be read back is not written."""

from lifeplane.errors import LimitError

MAX_FILE_SIZE = 1 << 30
"""Bytes, after decompression."""

MAX_SIDE = 10**18
"""How far apart the cells may lie, in any format but macrocell."""


def check_file_size(size: int, source: str | None = None) -> None:
    """`source` names a file that is being read."""
    if size > MAX_FILE_SIZE:
        limit = f"a file is limited to {MAX_FILE_SIZE >> 30} GiB"
        raise LimitError(f"{source}: {limit}, counted without compression" if source else limit)
