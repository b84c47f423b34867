"""Boards kept on disk as they change, so that a later `lifeplane view` can restore them.

Each is one zip file, which is replaced all at once. It holds macrocell files: `edit-0.mc` and so on
for the start of the run and each later edit, and `board.mc` for the generation that was on show.
If the oldest edits had to be forgotten, the start is `start.mc`. The zip's comment is its label.
"""

from __future__ import annotations

import logging
import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from lifeplane import formats
from lifeplane.core.counts import short_number
from lifeplane.core.files import atomic_write
from lifeplane.core.text import printable, shortened
from lifeplane.errors import InputError, LifeError, LimitError
from lifeplane.pattern import Pattern, from_value, value_of
from lifeplane.storage import Cells
from lifeplane.view.player import Speed, Status
from lifeplane.view.studio.undo import EditorState

MAX_BOARDS = 50
MAX_FOLDER_BYTES = 1 << 30
MAX_BYTES = 64 << 20  # Of one generation's cells. Saving more would delay the exit after Ctrl-C.
_LONGEST_NAME = 60
_LEAST_REST = 0.2  # Seconds between saves.
_REST_PER_SAVE = 4  # A large board is saved for at most a fifth of the time.
_SECONDS_IN_PLAY = 5  # A run can be made again from its edits, so it is saved less often.
# Boards that were run but never edited share this name, and so can't push a drawing out.
_ONLY_RUN = "run"


class Kept(NamedTuple):
    key: str
    label: str
    time: float


class Autosave:
    def __init__(self, folder: Path) -> None:
        self._folder = folder / "boards"
        self._edited: set[str] = set()  # Documents. An undo doesn't take one out.
        self._noted: EditorState | None = None
        self._noted_at = 0.0
        self._unsaved: dict[str, Status] = {}  # By key, oldest first.
        self._encoded: dict[int, tuple[Cells, bytes]] = {}  # The last save's edits, by generation.
        self._last_failure = ""
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None
        for name in ("earlier", "last"):
            with self._failure_logged():
                self._migrate(folder / f"{name}-start.mc", folder / f"{name}-board.mc")

    def boards(self) -> list[Kept]:
        """The latest first."""
        boards = []
        for path in self._folder.glob("*.zip"):
            with suppress(OSError, BadZipFile), ZipFile(path) as archive:
                label = archive.comment.decode(errors="replace")
                boards.append(Kept(path.stem, label, path.stat().st_mtime))
        return sorted(boards, key=lambda board: -board.time)

    def read(self, key: str) -> Status:
        if key not in (board.key for board in self.boards()):
            raise InputError("that board is no longer kept")
        path = self._path(key)
        try:
            with ZipFile(path) as archive:
                patterns = {
                    name: from_value(formats.read(archive.read(name), f"{path}: {name}"))
                    for name in archive.namelist()
                }
            board, start = patterns.pop("board.mc"), patterns.pop("start.mc", None)
        except (OSError, BadZipFile, KeyError) as error:
            raise InputError(f"{path}: this kept board is damaged ({error})") from None
        # Release 3d51270 could be killed between its two files, and leave an unrelated start.
        edits = [
            edit
            for edit in patterns.values()
            if edit.rule == board.rule and (edit.generation < board.generation or edit == board)
        ]
        status = Status.starting(edits[0] if edits else board, Speed())
        for edit in edits[1:]:
            status = status.edited(edit)
        return replace(status, start=status.start if start is None else start, pattern=board)

    def hand_over(self, key: str, document: str) -> None:
        """A restored board goes on as a new document, so no two studios write to one file."""
        with suppress(OSError):
            _mark_as_latest(self._path(key).replace(self._path(document)))

    def note(self, now: EditorState) -> None:
        """Save this soon, on another thread, unless it is empty or has only been looked at."""
        status, noted = now.status, self._noted
        if now.origin == "edited":
            self._edited.add(now.document)
        is_edited = now.document in self._edited
        if not (is_edited or status.has_run):
            return
        if not (status.pattern or any(edit.written.population for edit in status.log.edits)):
            return
        if noted and noted.version == now.version:
            is_recent = status.playing and time.monotonic() < self._noted_at + _SECONDS_IN_PLAY
            if is_recent or noted.status.shows_same(status):
                return
        self._noted, self._noted_at = now, time.monotonic()
        with self._lock:
            key = now.document if is_edited else _ONLY_RUN
            self._unsaved.pop(key, None)
            self._unsaved[key] = status
            if self._thread is None:
                # Not a daemon, so that the save is finished even after a second Ctrl-C.
                self._thread = threading.Thread(target=self._work, name="autosave", daemon=False)
                self._thread.start()

    def close(self, now: EditorState) -> None:
        self._closing.set()
        if now.document in self._edited and not self._path(now.document).exists():
            self._noted = None  # Another studio may have taken it over.
        self.note(now)
        if thread := self._thread:
            thread.join()

    def _path(self, key: str) -> Path:
        return self._folder / f"{key}.zip"

    def _work(self) -> None:
        while True:
            with self._lock:
                unsaved, self._unsaved = self._unsaved, {}
                if not unsaved:
                    self._thread = None
                    return
            began = time.monotonic()
            for key, status in unsaved.items():
                with self._failure_logged():
                    self._save(key, status)
                    self._forget_oldest()
            self._closing.wait(max(_LEAST_REST, _REST_PER_SAVE * (time.monotonic() - began)))

    def _save(self, key: str, status: Status) -> None:
        edits = [status.pattern_of(edit) for edit in status.log.edits]
        if _is_too_large(edits[-1]):
            raise LimitError(f"it has over {MAX_BYTES >> 20} MiB of cells; save it yourself")
        board = edits[-1] if _is_too_large(status.pattern) else status.pattern
        encoded = {edit.generation: self._encoding(edit) for edit in edits}
        self._encoded = encoded
        files = {f"edit-{index}.mc": data for index, (_, data) in enumerate(encoded.values())}
        files["board.mc"] = self._encoding(board)[1]
        if status.start.generation < status.log.earliest:
            files["start.mc"] = self._encoding(status.start)[1]
        name = shortened(printable(board.name or "Untitled"), _LONGEST_NAME)
        figures = map(short_number, (board.population, board.generation))
        self._write(key, files, "{}: population {} at generation {}".format(name, *figures))

    def _encoding(self, pattern: Pattern) -> tuple[Cells, bytes]:
        """Drawing during play makes hundreds of edits, and each is encoded only once."""
        value = value_of(pattern)
        known = self._encoded.get(value.generation)
        if known and known[0] is value.cells:
            return known
        # A rule table's own file may not be found at the next launch.
        whole = replace(value, rule=value.rule.with_definition())
        return value.cells, b"".join(formats.write(whole, "mc"))

    def _write(self, key: str, files: Mapping[str, bytes], label: str) -> None:
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with atomic_write(self._path(key)) as file, ZipFile(file, "w") as archive:
            archive.comment = label.encode()
            for name, data in files.items():
                archive.writestr(name, data)
        _mark_as_latest(self._path(key))

    def _forget_oldest(self) -> None:
        room = MAX_FOLDER_BYTES
        paths = sorted(self._folder.glob("*.zip"), key=lambda path: -path.stat().st_mtime)
        for place, path in enumerate(paths):
            room -= path.stat().st_size
            if place >= MAX_BOARDS or (place and room < 0):
                path.unlink()

    def _migrate(self, start: Path, board: Path) -> None:
        """Release 3d51270 kept a board and its start as two files."""
        if not board.is_file():
            return
        sources = {"edit-0.mc": start, "board.mc": board}
        files = {name: path.read_bytes() for name, path in sources.items() if path.is_file()}
        saved = board.stat().st_mtime
        self._write(key := f"{board.stem}-{saved:.0f}", files, f"From {board.name}")
        os.utime(self._path(key), (saved, saved))
        board.unlink()
        start.unlink(missing_ok=True)

    @contextmanager
    def _failure_logged(self) -> Iterator[None]:
        try:
            yield
        except (OSError, LifeError, MemoryError) as error:
            if str(error) != self._last_failure:
                logging.getLogger("lifeplane").warning("the board was not kept: %s", error)
            self._last_failure = str(error)


def _mark_as_latest(path: Path) -> None:
    """The file system's own clock is too coarse to tell the order of two quick saves."""
    os.utime(path, (time.time(),) * 2)


def _is_too_large(pattern: Pattern) -> bool:
    return value_of(pattern).cells.nbytes > MAX_BYTES
