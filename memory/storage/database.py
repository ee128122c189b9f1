"""The folder that holds a memory: one SQLite file, and the lock of its one writer."""

import json
import os
import shutil
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ...sensors.errors import HippocamError
from .packing import from_json
from .schema import FORMAT_VERSION, checked_version, empty_file, upgrade

FILE_NAME = "memory.sqlite"
LOCK_NAME = "writer.lock"
SCRATCH_PREFIX = ".rebuilding-"
PATIENCE_S = 30.0


def is_memory(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()


class Database:
    """Opens the memory in a folder, or starts one in a folder that is new or empty."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._file, self._log = folder / FILE_NAME, folder / f"{FILE_NAME}-wal"
        self._lock = FileLock(folder / LOCK_NAME, timeout=0, thread_local=False)
        self._frozen_at: object = None
        self.is_copy = False
        """Whether this is a private copy of a read-only memory, which had to be brought up to date."""
        with self.faults():
            if not is_memory(folder):
                self._create()
            self.is_read_only = not (os.access(folder, os.W_OK) and os.access(self._file, os.W_OK))
            self.sql = self._open()

    def _create(self) -> None:
        """The file gets its name only when it is whole, so an empty one is always a sign of damage."""
        folder = self.folder
        if folder.exists() and (folder.is_file() or _holds_files(folder)) and not is_memory(folder):
            raise HippocamError(f"{folder} is not a memory; name a new or empty folder")
        folder.mkdir(parents=True, exist_ok=True)
        with self._locked():
            if is_memory(folder):
                return
            draft = folder / f".new-{FILE_NAME}"
            for stale in folder.glob(f"{draft.name}*"):
                stale.unlink()
            with closing(_connect(draft)) as sql:
                upgrade(sql)
                sql.execute("PRAGMA journal_mode = WAL")
            draft.replace(self._file)

    def _open(self) -> sqlite3.Connection:
        if self._file.stat().st_size == 0:
            # SQLite would take it for a new database, and delete the log beside it.
            raise empty_file(self._file)
        # With no log, and no right to make one, SQLite can read the file only on a promise that it won't change.
        stamp, is_frozen = self._stamp(), self.is_read_only and not self._log.exists()
        mode = "immutable=1" if is_frozen else "mode=ro" if self.is_read_only else "mode=rw"
        sql = _connect(f"{self._file.absolute().as_uri()}?{mode}")
        try:
            is_old = checked_version(sql, self._file) < FORMAT_VERSION
            if self.is_read_only:
                self.is_copy = is_old or bool(sql.execute("SELECT 1 FROM unspotted").fetchone())
                self._frozen_at = stamp if is_frozen or self.is_copy else None
                return _upgraded_copy(sql) if self.is_copy else sql
            if is_old:
                with self._locked():
                    upgrade(sql)
            sql.execute("PRAGMA synchronous = NORMAL")
            sql.execute("PRAGMA journal_size_limit = 8000000")
            return sql
        except BaseException:
            sql.close()
            raise

    def _stamp(self) -> object:
        stamp = []
        for file in (self._file, self._log):
            with suppress(FileNotFoundError):
                stamp.append((file.stat().st_size, file.stat().st_mtime_ns))
        return stamp

    def _follow_its_owner(self) -> None:
        """What is read-only here may be written by another user."""
        if self._frozen_at and not self.sql.in_transaction and self._frozen_at != self._stamp():
            stale, self.sql = self.sql, self._open()
            stale.close()

    @property
    def is_writer(self) -> bool:
        return self._lock.is_locked

    def check_writable(self) -> None:
        if self.is_read_only:
            raise HippocamError(f"the memory in {self.folder} is read-only; to change it, copy it or get write access")

    def become_writer(self) -> None:
        if self.is_writer:
            return
        self.check_writable()
        self._acquire()
        # Only the writer rebuilds, so these are what a killed one left.
        for scratch in self.folder.glob(f"{SCRATCH_PREFIX}*"):
            shutil.rmtree(scratch)

    @contextmanager
    def as_writer(self) -> Iterator[None]:
        """A reader holds the writer's lock only meanwhile. One with a copy of its own needs none."""
        was_writer = self.is_writer
        try:
            if not self.is_copy:
                self.become_writer()
            yield
        finally:
            if not was_writer:
                self._lock.release()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self._acquire()
        try:
            yield
        finally:
            self._lock.release()

    def _acquire(self) -> None:
        try:
            self._lock.acquire()
        except Timeout as error:
            raise HippocamError(f"{self.folder} is being written by another watcher; wait for it to end") from error

    @contextmanager
    def transaction(self, writes: bool = False) -> Iterator[None]:
        """Reads inside see one state of the memory, and writes inside are kept together or not at all."""
        if self.sql.in_transaction:
            yield
            return
        with self.faults():
            self._follow_its_owner()
            try:
                # The viewer may add a correction at any moment, so whoever will write says so first.
                self.sql.execute("BEGIN IMMEDIATE" if writes or self.is_writer else "BEGIN")
                yield
                self.sql.commit()
            finally:
                self.sql.rollback()

    def facts(self) -> dict[str, Any]:
        with self.transaction():
            return {key: self.fact(key) for (key,) in self.sql.execute("SELECT key FROM facts").fetchall()}

    def fact(self, key: str) -> Any:
        with self.faults():
            self._follow_its_owner()
            row = self.sql.execute("SELECT value FROM facts WHERE key = ?", (key,)).fetchone()
            return row and from_json(row[0])

    def set_facts(self, facts: Mapping[str, Any]) -> None:
        """None removes a fact."""
        with self.transaction(writes=True):
            for key, value in facts.items():
                if value is None:
                    self.sql.execute("DELETE FROM facts WHERE key = ?", (key,))
                else:
                    self.sql.execute("INSERT OR REPLACE INTO facts VALUES (?, ?)", (key, json.dumps(value)))

    def size_mb(self) -> float:
        """What is in use. Room that has been freed is filled again before the file grows."""
        return self.file_mb() - self._pragma("freelist_count") * self._pragma("page_size") / 1e6

    def file_mb(self) -> float:
        """The file's size once its log is emptied into it."""
        return self._pragma("page_count") * self._pragma("page_size") / 1e6

    def _pragma(self, name: str) -> int:
        return self.sql.execute(f"PRAGMA {name}").fetchone()[0]

    def vacuum(self) -> None:
        """Write the file again without its free pages. The old ones last until `checkpoint` succeeds."""
        with self.faults():
            self.sql.execute("VACUUM")

    def checkpoint(self, waits: bool = True) -> bool:
        """Empty the log into the file. False if a reader still holds a snapshot, which keeps old pages in both."""
        with self.faults():
            self.sql.execute(f"PRAGMA busy_timeout = {round(1000 * PATIENCE_S * waits)}")
            try:
                return not self.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
            finally:
                self.sql.execute(f"PRAGMA busy_timeout = {round(1000 * PATIENCE_S)}")

    def close(self) -> None:
        self.sql.close()
        self._lock.release()

    @contextmanager
    def faults(self) -> Iterator[None]:
        """Names the memory as the cause of what goes wrong with its file."""
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except (sqlite3.OperationalError, PermissionError, NotADirectoryError) as error:
            raise HippocamError(f"can't use the memory in {self.folder}: {error}") from error
        except sqlite3.DatabaseError as error:
            raise HippocamError(f"{self._file} is damaged: {error}; restore it from a copy") from error


def _connect(name: Path | str) -> sqlite3.Connection:
    is_uri = isinstance(name, str)
    return sqlite3.connect(name, PATIENCE_S, isolation_level=None, check_same_thread=False, uri=is_uri)


def _upgraded_copy(original: sqlite3.Connection) -> sqlite3.Connection:
    """In a temporary file with no name, which goes with the connection."""
    with closing(original):
        original.backup(copy := _connect(""))
    upgrade(copy)
    return copy


def _holds_files(folder: Path) -> bool:
    return any(not entry.name.startswith(".") and entry.name != LOCK_NAME for entry in folder.iterdir())
