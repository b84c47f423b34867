"""A census saved in an SQLite file.

The file always holds the exact tally of the first so many soups. Each save is one transaction, so
a process that is killed leaves either the tally before it or the tally after.
"""

from __future__ import annotations

import errno
import hashlib
import itertools
import json
import math
import os
import sqlite3
import stat
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from lifeplane.errors import InputError, ResourceError
from lifeplane.rules import Rule, parse_rule
from lifeplane.rules.families.lifelike import LifelikeRule
from lifeplane.rules.families.notation import as_first_released, is_hexagonal_map
from lifeplane.rules.tables.rule_file import TableRule
from lifeplane.soup_search.results import SoupTally
from lifeplane.soup_search.soups import SoupSearch

FORMAT_VERSION = 2

_APPLICATION_ID = int.from_bytes(b"LfCs")

_FORMAT_1 = (
    f"PRAGMA application_id = {_APPLICATION_ID}",
    "PRAGMA user_version = 1",
    "CREATE TABLE search (seed TEXT NOT NULL, rule TEXT NOT NULL, symmetry TEXT NOT NULL,"
    " soups INTEGER NOT NULL, unsettled INTEGER NOT NULL, seconds REAL NOT NULL)",
    "CREATE TABLE objects (apgcode TEXT PRIMARY KEY, count INTEGER NOT NULL,"
    " sample INTEGER NOT NULL)",
    "CREATE TABLE unsettled (soup INTEGER PRIMARY KEY)",
)
_FROM_1_TO_2 = (
    "PRAGMA user_version = 2",
    "ALTER TABLE search ADD COLUMN rule_digest TEXT NOT NULL DEFAULT ''",
    "ALTER TABLE search ADD COLUMN lifespans_from INTEGER NOT NULL DEFAULT 0",
    "CREATE TABLE longest_lived (soup INTEGER PRIMARY KEY, lifespan INTEGER NOT NULL)",
)
_LOGS = ("wal", "journal")
_FAULTS_OF_THE_FILE = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _is_sound(value: str | float) -> bool:
    return isinstance(value, str) or 0 <= value < math.inf


def _rule_digest(rule: Rule) -> str:
    """A hash of all that a rule does, where its text alone may have meant another rule."""
    if isinstance(rule, LifelikeRule) and is_hexagonal_map(rule):
        return hashlib.sha256(hex(rule.table).encode()).hexdigest()
    if not isinstance(rule, TableRule):
        return ""
    cells = sorted(rule.diagram.cells)
    order = [cells.index(cell) for cell in rule.diagram.cells]
    answers = bytes(
        rule.diagram.next_state([states[index] for index in order])
        for states in itertools.product((0, 1), repeat=len(cells))
    )
    return hashlib.sha256(json.dumps(cells).encode() + answers).hexdigest()


def _rule_spelt(text: str) -> Rule | None:
    """The rule of a census with no digest. Release 3d51270 spelt or read a few rules otherwise."""
    with suppress(InputError):
        return as_first_released(parse_rule(text, paths=False))
    return None


class StateFile:
    """An open state file. Nothing is written to one that belongs to another search."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._saved_counts = Counter[str]()
        with self._explaining_errors():
            exists = self._refuse_other_files()
            places = (path.resolve(), path.resolve().parent)
            self._is_read_only = exists and not all(os.access(place, os.W_OK) for place in places)
            self._database = self._copy_in_memory() if self._is_read_only else self._connect()

    def close(self) -> None:
        self._database.close()

    def resume(
        self, search: SoupSearch, soups: int, adopt_seed: bool
    ) -> tuple[SoupSearch, SoupTally]:
        """The search and its tally so far. If that is short of `soups`, get ready to save."""
        with self._transaction() as database:
            [(version,)] = database.execute("PRAGMA user_version")
            if version > FORMAT_VERSION:
                raise InputError(
                    f"{self._path}: this census is in format {version}, from a newer lifeplane; "
                    f"this one reads format {FORMAT_VERSION}"
                )
            if version == 0:
                for statement in _FORMAT_1:
                    database.execute(statement)
                database.execute(
                    "INSERT INTO search VALUES (?, ?, ?, 0, 0, 0)",
                    (search.seed, str(search.rule), search.symmetry),
                )
            if version < 2:
                for statement in _FROM_1_TO_2:
                    database.execute(statement)
                database.execute("UPDATE search SET lifespans_from = soups")
                if version == 0 or isinstance(search.rule, TableRule):
                    digest = _rule_digest(search.rule)
                    database.execute("UPDATE search SET rule_digest = ?", (digest,))
            saved, tally = self._matching_search(search, adopt_seed), self._read_tally()
            if tally.soups > soups:
                raise InputError(
                    f"{self._path} already holds a census of {tally.soups:,} soups; "
                    "ask for at least that many, or give another file"
                )
            if version and tally.soups == soups:
                database.rollback()  # A file that is only read keeps its format.
                return saved, tally
            if saved.rule != search.rule:
                raise InputError(
                    f"{self._path} was counted when lifeplane misread {search.rule}, so it is a "
                    f"census of {saved.rule}; give that rule to extend it, or another file"
                )
            if self._is_read_only:
                raise ResourceError(
                    f"{self._path}: can't save the census, since it or its folder is read-only; "
                    f"copy it elsewhere, or ask for the {tally.soups:,} soups that it holds"
                )
            database.execute(
                "UPDATE search SET rule = ?, rule_digest = ?",
                (str(saved.rule), _rule_digest(saved.rule)),
            )
        with self._explaining_errors():
            # With a write-ahead log, a program that is reading the file can't block a save.
            self._database.execute("PRAGMA journal_mode = WAL").fetchall()
        self._saved_counts = tally.counts.copy()
        return saved, tally

    def save(self, tally: SoupTally) -> None:
        """Replace the file's tally with a later one of the same search."""
        with self._transaction() as database:
            update = database.execute(
                "UPDATE search SET soups = ?, unsettled = ?, seconds = ? WHERE soups <= ?",
                (tally.soups, tally.unsettled, tally.seconds, tally.soups),
            )
            if update.rowcount == 0:
                return  # Another process has taken the same search further.
            database.executemany(
                "INSERT OR REPLACE INTO objects VALUES (?, ?, ?)",
                [
                    (apgcode, count, tally.samples[apgcode])
                    for apgcode, count in tally.counts.items()
                    if count != self._saved_counts[apgcode]
                ],
            )
            database.executemany(
                "INSERT OR IGNORE INTO unsettled VALUES (?)", zip(tally.unsettled_soups)
            )
            database.execute("DELETE FROM longest_lived")
            database.executemany("INSERT INTO longest_lived VALUES (?, ?)", tally.longest_lived)
        self._saved_counts = tally.counts.copy()

    def _matching_search(self, search: SoupSearch, adopt_seed: bool) -> SoupSearch:
        """The file's search, with the rule that its soups really ran in."""
        rows = self._select("seed, rule, symmetry, rule_digest FROM search", str, str, str, str)
        if not rows:
            raise self._damaged("a row is missing")
        seed, rule, symmetry, digest = rows[0]
        if adopt_seed:
            search = search._replace(seed=seed)
        if not digest and (counted := _rule_spelt(rule)):
            if str(search.rule) == rule:
                search = search._replace(rule=counted)
            rule, digest = str(counted), _rule_digest(counted)
        for what, theirs, ours in (
            ("seed", seed, search.seed),
            ("rule", rule, str(search.rule)),
            ("symmetry", symmetry, search.symmetry),
        ):
            if theirs != ours:
                raise InputError(
                    f"{self._path} holds a census with the {what} {theirs!r}, not {ours!r}; "
                    f"give that {what}, or another file"
                )
        if digest != _rule_digest(search.rule):
            raise InputError(
                f"{self._path} holds a census of another table for the rule {rule!r}; "
                "give the table as it was, or another file"
            )
        return search

    def _read_tally(self) -> SoupTally:
        totals = "soups, unsettled, lifespans_from, seconds FROM search"
        soups, unsettled, lifespans_from, seconds = self._select(totals, int, int, int, float)[0]
        tally = SoupTally(soups, lifespans_from=lifespans_from, seconds=seconds)
        for row in self._select("apgcode, count, sample FROM objects", str, int, int):
            tally.add_objects(*row)
        if not all(tally.counts.values()):
            raise self._damaged("an object's count is 0")
        numbers = self._select("soup FROM unsettled", int)
        tally.add_unsettled(unsettled, (number for (number,) in numbers))
        tally.add_lifespans(self._select("soup, lifespan FROM longest_lived", int, int))
        return tally

    def _select(self, query: str, *types: type) -> list[Any]:
        """SQLite lets any value into any column, and the file may have been edited."""
        rows = self._database.execute(f"SELECT {query}").fetchall()
        if any(tuple(map(type, row)) != types or not all(map(_is_sound, row)) for row in rows):
            raise self._damaged("a row is wrong")
        return rows

    def _damaged(self, how: object) -> InputError:
        return InputError(f"{self._path}: the census is damaged ({how})")

    def _connect(self, options: str = "") -> sqlite3.Connection:
        """Only SQLite may open the file: closing it any other way drops this process's locks."""
        address = f"{self._path.resolve().as_uri()}?{options}"
        return sqlite3.connect(address, uri=True, isolation_level=None)

    def _copy_in_memory(self) -> sqlite3.Connection:
        """Unless told that the file is immutable, SQLite makes a log beside it even to read it."""
        is_whole = not any(Path(f"{self._path.resolve()}-{log}").exists() for log in _LOGS)
        copy = sqlite3.connect(":memory:", isolation_level=None)
        with closing(self._connect("immutable=1" if is_whole else "mode=ro")) as database:
            database.backup(copy)
        return copy

    def _refuse_other_files(self) -> bool:
        """Whether the file exists."""
        try:
            status = self._path.stat()
        except FileNotFoundError:
            if self._path.absolute().parent.is_dir():
                return False
            raise InputError(f"{self._path}: there is no folder {self._path.parent}") from None
        except OSError as error:
            raise InputError(f"{self._path}: {error.strerror}") from None
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{self._path} is not a regular file, so it can't hold a census")
        if not os.access(self._path, os.R_OK):
            raise InputError(f"{self._path}: {os.strerror(errno.EACCES)}")
        if status.st_size and self._application_id() != _APPLICATION_ID:
            raise InputError(f"{self._path} is not a lifeplane census; give another file")
        return True

    def _application_id(self) -> object:
        """An ordinary connection may rewrite another program's database just by opening it."""
        with closing(self._connect("immutable=1")) as database, suppress(sqlite3.DatabaseError):
            # Without this, a file whose last pages are still in its log is taken to be corrupt.
            database.execute("PRAGMA writable_schema = ON")
            return database.execute("PRAGMA application_id").fetchone()[0]
        return None

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._explaining_errors(), self._database as database:
            database.execute("BEGIN IMMEDIATE")
            yield database

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as error:  # Its message may quote the damage.
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT)
            if code in _FAULTS_OF_THE_FILE:
                raise self._damaged(error) from None
            advice = "; close the other program that uses it" if code == sqlite3.SQLITE_BUSY else ""
            raise ResourceError(f"{self._path}: can't save the census ({error}){advice}") from None
