"""The folder that holds a memory: one SQLite file, its format version, and the lock of its one writer."""

import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from ...sensors.errors import HippocamError

FORMAT_VERSION = 2
FILE_NAME = "memory.sqlite"
LOCK_NAME = "writer.lock"


def is_memory(folder: Path) -> bool:
    return (folder / FILE_NAME).is_file()


class Database:
    """Opens the memory in a folder, or starts one in a folder that is new or empty."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = FileLock(folder / LOCK_NAME, timeout=0, thread_local=False)
        if not is_memory(folder) and folder.exists() and (folder.is_file() or _holds_files(folder)):
            raise HippocamError(f"{folder} is not a memory; name a new or empty folder")
        with self._faults():
            folder.mkdir(parents=True, exist_ok=True)
            self.sql = sqlite3.connect(folder / FILE_NAME, isolation_level=None, timeout=30, check_same_thread=False)
            try:
                self._prepare()
            except BaseException:
                self.sql.close()
                raise

    def _prepare(self) -> None:
        (version,) = self.sql.execute("PRAGMA user_version").fetchone()
        if version > FORMAT_VERSION:
            raise HippocamError(
                f"{self.folder} has memory format {version} and this hippocam reads up to {FORMAT_VERSION}; upgrade it"
            )
        if version < FORMAT_VERSION:
            self.become_writer()
            try:
                self._upgrade()
            finally:
                self.stop_writing()
        self.sql.execute("PRAGMA synchronous = NORMAL")
        self.sql.execute("PRAGMA journal_size_limit = 8000000")

    def _upgrade(self) -> None:
        """All the steps are one transaction, so an interruption leaves the memory as it was."""
        (version,) = self.sql.execute("PRAGMA user_version").fetchone()
        steps = (Path(__file__).with_name("formats") / f"{step + 1}.sql" for step in range(version, FORMAT_VERSION))
        script = "".join(step.read_text(encoding="utf-8") for step in steps)
        self.sql.execute("PRAGMA journal_mode = WAL")
        self.sql.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {FORMAT_VERSION}; COMMIT;")

    @property
    def is_writer(self) -> bool:
        return self._lock.is_locked

    def become_writer(self) -> None:
        if not self.is_writer:
            try:
                self._lock.acquire()
            except Timeout as error:
                raise HippocamError(f"{self.folder} is being written by another watcher; wait for it to end") from error

    def stop_writing(self) -> None:
        self._lock.release()

    @contextmanager
    def transaction(self, writes: bool = False) -> Iterator[None]:
        """Reads inside see one state of the memory, and writes inside are kept together or not at all."""
        if self.sql.in_transaction:
            yield
            return
        with self._faults():
            try:
                # The viewer may add a correction at any moment, so whoever will write says so first.
                self.sql.execute("BEGIN IMMEDIATE" if writes or self.is_writer else "BEGIN")
                yield
                self.sql.commit()
            finally:
                self.sql.rollback()

    def facts(self) -> dict[str, Any]:
        with self.transaction():
            return {key: json.loads(value) for key, value in self.sql.execute("SELECT key, value FROM facts")}

    def fact(self, key: str) -> Any:
        with self._faults():
            row = self.sql.execute("SELECT value FROM facts WHERE key = ?", (key,)).fetchone()
        return row and json.loads(row[0])

    def size_mb(self) -> float:
        """What is in use. Room that has been freed is filled again before the file grows."""
        names = "page_count", "freelist_count", "page_size"
        pages, free, size = (self.sql.execute(f"PRAGMA {name}").fetchone()[0] for name in names)
        return (pages - free) * size / 1e6

    def set_facts(self, facts: Mapping[str, Any]) -> None:
        rows = [(key, json.dumps(value)) for key, value in facts.items()]
        with self.transaction(writes=True):
            self.sql.executemany("INSERT OR REPLACE INTO facts VALUES (?, ?)", rows)

    def close(self) -> None:
        self.sql.close()
        self._lock.release()

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except (sqlite3.DatabaseError, PermissionError, NotADirectoryError) as error:
            raise HippocamError(f"can't use the memory in {self.folder}: {error}") from error


def _holds_files(folder: Path) -> bool:
    return any(not entry.name.startswith(".") for entry in folder.iterdir())
