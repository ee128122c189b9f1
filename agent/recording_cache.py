"""The memories that `hippocam ask VIDEO` keeps in the user's cache folder."""

import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path, PurePath

from ..memory.storage.database import FILE_NAME
from ..memory.storage.records import SourceRecord
from ..sensors.cache import cache_folder, digest

# A file in such a memory, once its recording has been watched to the end.
WATCHED_WHOLE = "watched-whole"


def cached_memory(identity: object) -> Path:
    return cache_folder() / "memories" / digest(ascii(identity))[:16]


def remove_cached_memories(sources: Sequence[SourceRecord], but: Path) -> None:
    """Those that may be of these recordings. One too many costs only the time to watch it again."""
    for file in cache_folder().glob(f"memories/*/{FILE_NAME}"):
        if not file.parent.samefile(but) and _may_hold(file, sources):
            shutil.rmtree(file.parent)


def _may_hold(file: Path, sources: Sequence[SourceRecord]) -> bool:
    # Read as it is, since opening it as a memory would upgrade it.
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?mode=rw", uri=True)) as sql:
            sql.row_factory = sqlite3.Row
            rows = [dict(row) for row in sql.execute("SELECT * FROM sources")]
    except sqlite3.OperationalError:
        return False
    except sqlite3.DatabaseError:
        return True
    return any(
        row["path"] == one.path or row["content"] == one.content
        if row.get("path") and one.path
        else PurePath(row["name"]).name == one.short_name
        for row in rows
        for one in sources
    )
