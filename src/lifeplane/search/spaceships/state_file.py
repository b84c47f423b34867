"""A search for ships, saved in a file that is written all at once.

    lifeplane ship search 1     a line that ends in the version
    {...}                       a line of JSON: the search, what it has found, and more
    checkpoints                 as `[checkpoint, word]`, in little-endian 64-bit words
    blocks of open partials     each as its depth, its count and `least`, then `[word, partial]`
    CRC-32                      of all before it, in four little-endian bytes

The words are laid out as in `growing`, with the rows in the order of `sequence`. A change to either
needs a new version.
"""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from lifeplane.core.files import atomic_write
from lifeplane.errors import InputError
from lifeplane.search.spaceships.checkpoints import Partials
from lifeplane.search.spaceships.frontier import Block
from lifeplane.search.spaceships.growing import FLAG_BITS, row_places, word_count
from lifeplane.search.spaceships.problem import Problem, Rows
from lifeplane.search.spaceships.strip import Snapshot

FORMAT_VERSION = 1

_MAGIC = b"lifeplane ship search "
_CHECKSUM_BYTES = 4
_WORD = np.dtype("<i8")


class Saved(NamedTuple):
    columns: int  # Of the strip that is being searched.
    snapshot: Snapshot
    ships: list[Rows]
    longest: Rows


def write(path: Path, problem: Problem, saved: Saved) -> None:
    checksum = 0
    with atomic_write(path) as file:
        for piece in _pieces(problem, saved):
            file.write(piece)
            checksum = zlib.crc32(piece, checksum)
        file.write(checksum.to_bytes(_CHECKSUM_BYTES, "little"))


def _pieces(problem: Problem, saved: Saved) -> Iterator[Any]:
    checkpoints, blocks = saved.snapshot
    header = {
        "search": _described(problem),
        "table": f"{problem.table:x}",
        "columns": saved.columns,
        "ships": saved.ships,
        "longest": saved.longest,
        "checkpoints": len(checkpoints),
    }
    yield b"%s%d\n%s\n" % (_MAGIC, FORMAT_VERSION, json.dumps(header).encode())
    yield checkpoints.astype(_WORD, copy=False)
    for depth, partials, least in blocks:
        yield np.array([depth, partials.shape[1], least], _WORD)
        yield np.ascontiguousarray(partials, _WORD)


def _described(problem: Problem) -> dict[str, object]:
    return {
        "speed": str(problem.speed),
        "symmetry": problem.symmetry,
        "width": problem.width,
        "rule": str(problem.rule),
    }


def read(path: Path, problem: Problem) -> Saved | None:
    """None if there is no file yet, or an empty one."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a regular file, so it can't hold a search")
        with path.open("rb") as file:
            first_line = file.readline(len(_MAGIC) + 10)
            if not first_line:
                return None
            if not first_line.startswith(_MAGIC):
                raise InputError(f"{path} is not a lifeplane search for ships; give another file")
            if (version := int(first_line.removeprefix(_MAGIC))) > FORMAT_VERSION:
                raise InputError(
                    f"{path}: this search is in format {version}, from a newer lifeplane; "
                    f"this one reads format {FORMAT_VERSION}"
                )
            _check_sum(file)
            file.seek(len(first_line))
            header = json.loads(file.readline())
            _refuse_another(path, problem, header)
            return _contents(file, problem, header)
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except InputError:
        raise
    except (ValueError, TypeError, KeyError, OverflowError):
        raise InputError(f"{path}: the saved search is damaged or cut off") from None


def _check_sum(file: BinaryIO) -> None:
    file.seek(0)
    checksum = 0
    while piece := file.read(2**20):
        checksum = zlib.crc32(piece, checksum)
    # Any bytes that are followed by their own CRC have the same one.
    _require(checksum == zlib.crc32(bytes(_CHECKSUM_BYTES)))


def _refuse_another(path: Path, problem: Problem, header: Any) -> None:
    for what, ours in _described(problem).items():
        if (theirs := header["search"][what]) != ours:
            raise InputError(
                f"{path} holds a search with the {what} {theirs!r:.60}, not {ours!r}; "
                f"give that {what}, or another file"
            )
    if int(header["table"], 16) != problem.table:
        raise InputError(
            f"{path} holds a search under another table for the rule {str(problem.rule)!r}; "
            "give the table as it was, or another file"
        )


def _contents(file: BinaryIO, problem: Problem, header: Any) -> Saved:
    """Every number that compiled code will use as an index is checked here."""

    def whole(number: Any, least: int, most: int) -> int:
        _require(type(number) is int and least <= number <= most)
        return int(number)

    def rows(pair: Any) -> Rows:
        columns = whole(pair[0], 1, problem.columns)
        return Rows(columns, [whole(row, 0, 2**columns - 1) for row in pair[1]])

    def array(*shape: int) -> Partials:
        return (
            np.fromfile(file, _WORD, shape[0] * shape[1])
            .astype(np.int64, copy=False)
            .reshape(shape)
        )

    strip = problem._replace(columns=whole(header["columns"], 1, problem.columns))
    words, size = word_count(row_places(strip)), Path(file.name).stat().st_size
    checkpoints = array(whole(header["checkpoints"], 1, size), words)
    earlier = checkpoints[:, -1] >> FLAG_BITS
    _require(((earlier >= 0) & (earlier < np.maximum(np.arange(len(earlier)), 1))).all())
    blocks = []
    while file.tell() < size - _CHECKSUM_BYTES:
        depth, count, least = array(1, 3)[0].tolist()
        partials = array(words, whole(count, 1, size))
        numbers = partials[-1] >> FLAG_BITS
        _require(numbers.min() >= 0 and numbers.max() < len(checkpoints))
        blocks.append(Block(whole(depth, 0, 2**40), partials, whole(least, 0, 2**strip.columns)))
    ships, longest = list(map(rows, header["ships"])), rows(header["longest"])
    return Saved(strip.columns, Snapshot(checkpoints, blocks), ships, longest)


def _require(holds: object) -> None:
    if not holds:
        raise ValueError
