"""The formats of a memory's SQLite file: telling one from any other file, and upgrading an older one."""

import sqlite3
from contextlib import closing
from functools import cache
from pathlib import Path

from ...sensors.errors import HippocamError

FORMAT_VERSION = 4


def checked_version(sql: sqlite3.Connection, file: Path) -> int:
    """Its format. A file that isn't a whole memory is refused before anything is written to it."""
    # One statement, so that an upgrade by another process falls wholly before or after it.
    rows = sql.execute("SELECT user_version, name FROM pragma_user_version, sqlite_master WHERE type = 'table'")
    version_of = {name: version for version, name in rows}
    if not version_of:
        raise empty_file(file)
    version = max(version_of.values())
    if version < 1 or not version_of.keys() >= {"facts", "sources", "keyframes"}:
        raise HippocamError(f"{file} is another program's database, not a memory; name another folder")
    if version > FORMAT_VERSION:
        raise HippocamError(
            f"{file.parent} has memory format {version} and this hippocam reads up to {FORMAT_VERSION}; upgrade it"
        )
    if missing := _tables(version) - version_of.keys():
        raise HippocamError(f"{file} is damaged: it lacks the table {min(missing)}; restore it from a copy")
    return version


def empty_file(file: Path) -> HippocamError:
    return HippocamError(f"{file} is empty; restore it from a copy, or delete the folder to start a new memory")


def upgrade(sql: sqlite3.Connection, to: int = FORMAT_VERSION) -> None:
    """All the steps are one transaction, so an interruption leaves the memory as it was."""
    (version,) = sql.execute("PRAGMA user_version").fetchone()
    steps = (Path(__file__).with_name("formats") / f"{step + 1}.sql" for step in range(version, to))
    script = "".join(step.read_text(encoding="utf-8") for step in steps)
    sql.executescript(f"BEGIN IMMEDIATE; {script} PRAGMA user_version = {to}; COMMIT;")


@cache
def _tables(version: int) -> set[str]:
    with closing(sqlite3.connect(":memory:", isolation_level=None)) as sql:
        upgrade(sql, version)
        return {name for (name,) in sql.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
