"""Pattern files: bytes to a `PatternValue` and back. Nothing here runs a rule.

`reading` decodes the bytes, and `detect` tells the format and where the pattern starts. That
format's module reads the cells and the `notes`, and `position` gives them their rule and position.
"""

from lifeplane.errors import LossWarning
from lifeplane.formats.reading import read, read_file
from lifeplane.formats.writing import (
    FORMATS,
    format_for,
    format_named,
    to_be_saved,
    write,
    write_file,
)
from lifeplane.storage.value import PatternValue

__all__ = [
    "FORMATS",
    "LossWarning",
    "PatternValue",
    "format_for",
    "format_named",
    "read",
    "read_file",
    "to_be_saved",
    "write",
    "write_file",
]
