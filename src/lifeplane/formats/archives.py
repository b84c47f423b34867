"""Zips, which are read in memory and never unpacked to disk."""

from __future__ import annotations

import io
import zipfile
import zlib
from pathlib import PurePosixPath

from lifeplane.core.files import check_file_size
from lifeplane.core.text import NoPattern, decode_text
from lifeplane.errors import InputError, LimitError
from lifeplane.rules import Rule

_DOCUMENTS = ("[Content_Types].xml", "mimetype")  # Excel's and OpenDocument's files are zips.
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError, OverflowError)
_IS_ENCRYPTED = 1
_RULE_EXTENSIONS = ("rule", "table", "tree")


class Archive:
    """`name` names the zip in messages. `members` are its files, in order of name."""

    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except _DAMAGE:
            raise InputError(f"{name}: this zip is damaged or cut off") from None
        # Some programs for Windows write backslashes.
        named = [(info.filename.replace("\\", "/"), info) for info in self._zip.infolist()]
        files = sorted(
            (each for each in named if each[0][-1:] != "/"), key=lambda e: e[0].split("/")
        )
        self.members = dict(files)
        if len(self.members) < len(files):
            raise InputError(f"{name}: two files in this zip have the same name")
        if self.members.keys() & _DOCUMENTS:
            raise NoPattern(f"{name}: this is a spreadsheet or a document; save it as CSV or text")
        self._rule_files = [each for each in self.members if each.endswith(_RULE_EXTENSIONS)]

    def read(self, member: str, most: int | None = None) -> bytes:
        """A file's content, or its first `most` bytes."""
        place = f"{self.name}/{member}"
        if (info := self.members.get(member)) is None:
            raise InputError(f"{place}: no such file in the zip")
        if info.flag_bits & _IS_ENCRYPTED:
            raise InputError(f"{place}: this file needs a password; unpack the zip first")
        # `zipfile` bounds what it unpacks by the size asked for only with these methods.
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{place}: only deflated files can be read; unpack the zip first")
        check_file_size(most or info.file_size, place)
        try:
            with self._zip.open(info) as file:
                return file.read(most or info.file_size + 1)
        except _DAMAGE:
            raise InputError(f"{place}: this zip is damaged or cut off") from None

    def rule(self, pattern: str, name: str) -> Rule | None:
        """From the file of that name nearest to a pattern: beside it, above it, or anywhere."""
        folders = list(PurePosixPath(pattern).parents)

        def distance(member: str) -> tuple[int, int]:
            path = PurePosixPath(member)
            levels = folders.index(path.parent) if path.parent in folders else len(folders)
            return levels, _RULE_EXTENSIONS.index(path.suffix[1:])

        wanted = {f"{name}.{extension}" for extension in _RULE_EXTENSIONS}
        found = [member for member in self._rule_files if PurePosixPath(member).name in wanted]
        if not found:
            return None
        from lifeplane.rules.tables import read_embedded_rule
        from lifeplane.rules.tables.rule_file import MAX_FILE_BYTES

        member = min(found, key=distance)
        place, info = f"{self.name}/{member}", self.members[member]
        if any(distance(m) == distance(member) and self.members[m].CRC != info.CRC for m in found):
            raise InputError(
                f"{self.name} holds different files called {PurePosixPath(member).name}"
            )
        if info.file_size > MAX_FILE_BYTES:
            raise LimitError(f"{place}: a rule file is limited to {MAX_FILE_BYTES >> 20} MiB")
        text, extension = decode_text(self.read(member), place), member.rpartition(".")[2]
        if extension == "rule":
            return read_embedded_rule(text, name, place, first_line=1)
        return read_embedded_rule(f"@{extension.upper()}\n{text}", name, place, first_line=0)
