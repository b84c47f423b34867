"""The patterns in a folder or a zip, without the files that plainly hold none."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lifeplane.core.files import read_bytes
from lifeplane.core.text import NoPattern
from lifeplane.errors import InputError
from lifeplane.formats import reading
from lifeplane.storage.value import PatternValue


class Entry(NamedTuple):
    """`read` takes a rule and a boundary. `place` is the path below what was listed."""

    source: str
    place: tuple[str, ...]
    read: Callable[[str | None, str | None], PatternValue]


class Listing(NamedTuple):
    entries: list[Entry]
    passed_over: list[str]


def list_patterns(path: Path) -> Listing | None:
    """All that is below a folder, in order of name. None if the path is one pattern, or nothing."""
    if os.path.isdir(path):  # noqa: PTH112 (Path's can raise)
        listing = Listing([], [])
        _add_folder(listing, path, ())
        return listing
    archive, inner = reading.split_at_zip(path)
    return _in_zip(archive, inner, ()) if reading.is_zip(archive) else None


def _add_folder(listing: Listing, folder: Path, place: tuple[str, ...]) -> None:
    try:
        paths = sorted(folder.iterdir())
    except OSError:
        listing.entries.append(Entry(str(folder), place, partial(_refuse_folder, folder)))
        return
    for path in paths:
        here, is_zip = (*place, path.name), path.suffix.lower() == ".zip"
        entry = Entry(str(path), here, partial(reading.read_file, path))
        try:
            if path.is_dir() and not path.is_symlink() and not reading.is_hidden(path.name):
                _add_folder(listing, path, here)
            elif (
                is_zip
                and reading.is_zip(path)
                and (inside := _in_zip(path, "", (*place, path.stem)))
            ):
                listing.entries.extend(inside.entries)
                listing.passed_over.extend(inside.passed_over)
            elif path.is_file() and (
                is_zip or reading.holds_pattern(path.name, partial(_head, path))
            ):
                listing.entries.append(entry)
            else:
                listing.passed_over.append(str(path))
        except NoPattern:
            listing.passed_over.append(str(path))
        except (InputError, OSError):
            listing.entries.append(entry)  # Reading it will say what is wrong.


def _refuse_folder(folder: Path, *_: object) -> PatternValue:
    raise InputError(f"{folder}: this folder can't be read")


def _head(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size)


def _in_zip(path: Path, inner: str, place: tuple[str, ...]) -> Listing | None:
    from lifeplane.formats.archives import Archive

    archive, folder = Archive(read_bytes(path), str(path)), f"{inner}/" if inner else ""
    if inner in archive.members or not any(name.startswith(folder) for name in archive.members):
        return None
    members = reading.patterns_in(archive, folder)
    if len(members) == 1 and not inner:
        return None
    read = partial(reading.read_member, archive, path.parent)
    entries = [
        Entry(f"{path}/{name}", (*place, *name[len(folder) :].split("/")), partial(read, name))
        for name in members
    ]
    others = {name for name in archive.members if name.startswith(folder)} - set(members)
    return Listing(entries, [f"{path}/{name}" for name in others])
