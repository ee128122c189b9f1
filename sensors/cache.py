"""Model outputs kept on disk, keyed by what they were made from."""

import hashlib
import io
import sqlite3
from collections.abc import Callable, Mapping
from pathlib import Path
from threading import Lock
from zipfile import ZipFile

import numpy as np
from platformdirs import user_cache_path

from .arrays import from_npy

Arrays = Mapping[str, np.ndarray]


def cache_folder() -> Path:
    return user_cache_path("hippocam", appauthor=False, ensure_exists=True)


def digest(*parts: object) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            hasher.update(repr((part.shape, part.dtype)).encode())
            hasher.update(np.ascontiguousarray(part).data)
        else:
            hasher.update(repr(part).encode())
    return hasher.hexdigest()[:32]


class Cache:
    """With no folder it keeps nothing. Several threads and processes may share one."""

    FILE_NAME = "outputs.sqlite"

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder
        self._sql, self._turn = None, Lock()
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            path = folder / self.FILE_NAME
            self._sql = sqlite3.connect(path, isolation_level=None, timeout=60, check_same_thread=False)
            self._sql.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS outputs (key TEXT PRIMARY KEY, arrays BLOB)"
            )

    def arrays(self, key: str, compute: Callable[[], Arrays]) -> Arrays:
        if self._sql is None:
            return compute()
        with self._turn:
            row = self._sql.execute("SELECT arrays FROM outputs WHERE key = ?", (key,)).fetchone()
        if row:
            with ZipFile(io.BytesIO(row[0])) as archive:
                return {name.removesuffix(".npy"): from_npy(archive.read(name)) for name in archive.namelist()}
        arrays, buffer = compute(), io.BytesIO()
        np.savez(buffer, allow_pickle=False, **arrays)
        with self._turn:
            self._sql.execute("INSERT OR REPLACE INTO outputs VALUES (?, ?)", (key, buffer.getvalue()))
        return arrays

    def array(self, key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        return self.arrays(key, lambda: {"array": compute()})["array"]

    @classmethod
    def remove(cls, folder: Path) -> None:
        for path in folder.glob(f"{cls.FILE_NAME}*"):
            path.unlink(missing_ok=True)

    @classmethod
    def size_mb(cls, folder: Path) -> float:
        return sum(path.stat().st_size for path in folder.glob(f"{cls.FILE_NAME}*")) / 1e6

    def close(self) -> None:
        if self._sql:
            self._sql.close()
