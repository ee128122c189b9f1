import os
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from hippocam.memory.storage import database as database_module
from hippocam.memory.storage.database import FILE_NAME, Database
from hippocam.memory.storage.schema import FORMAT_VERSION
from hippocam.memory.storage.store import Store
from hippocam.sensors.errors import HippocamError

FORMATS = Path(__file__).with_name("formats")
# Root may write anywhere, unless it gives up that right.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] * (os.name == "posix" and os.geteuid() == 0)
READER = """
import sys
from pathlib import Path
from hippocam.memory.storage.database import Database
from hippocam.sensors.errors import HippocamError

database = Database(Path(sys.argv[1]))
for line in sys.stdin:
    try:
        print(eval(line), flush=True)
    except HippocamError as error:
        print(error, flush=True)
"""


def released(version, folder):
    zipfile.ZipFile(FORMATS / f"{version}.zip").extractall(folder)
    return folder / FILE_NAME


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def assert_refused_untouched(folder, cause):
    before = contents(folder)
    with pytest.raises(HippocamError, match=cause):
        Database(folder)
    assert contents(folder) == before


def rows(file):
    with closing(sqlite3.connect(file)) as sql:
        tables = [name for (name,) in sql.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {table: sql.execute(f"SELECT * FROM {table}").fetchall() for table in tables}


@pytest.mark.parametrize("version", [1, 2])
def test_an_upgrade_keeps_every_record(tmp_path, version):
    before = rows(file := released(version, tmp_path))
    with closing(Database(tmp_path)) as database:
        assert database.sql.execute("PRAGMA user_version").fetchone() == (FORMAT_VERSION,)
        assert [(one.short_name, one.path) for one in Store(database).sources().values()] == [("demo.mp4", None)]
    after = rows(file)
    assert before["images"] and (version == 1 or before["corrections"])
    for table in before.keys() - {"derived"}:
        assert [new[: len(old)] for old, new in zip(before[table], after[table], strict=True)] == before[table]


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("CREATE TABLE notes (text); INSERT INTO notes VALUES ('precious')", "another program's"),
        ("CREATE TABLE facts (key, value); PRAGMA user_version = 1", "another program's"),
        ("CREATE TABLE notes (text); PRAGMA user_version = 99", "another program's"),
        ("CREATE TABLE notes (text); DROP TABLE notes", "is empty"),
        ("", "is empty"),
    ],
)
def test_a_database_that_is_no_memory_is_refused_untouched(tmp_path, script, cause):
    with closing(sqlite3.connect(tmp_path / FILE_NAME)) as sql:
        sql.executescript(script)
    assert_refused_untouched(tmp_path, cause)


@pytest.mark.parametrize(
    ("script", "cause"),
    [(f"PRAGMA user_version = {FORMAT_VERSION + 1}", "upgrade it"), ("DROP TABLE images", "lacks the table images")],
)
def test_a_newer_or_incomplete_memory_is_refused_untouched(tmp_path, script, cause):
    with closing(sqlite3.connect(released(2, tmp_path))) as sql:
        sql.executescript(script)
    assert_refused_untouched(tmp_path, cause)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"thesis.docx": b"precious"}, "not a memory"),
        ({FILE_NAME: b"precious " * 100}, "not a database"),
        ({FILE_NAME: b"", f"{FILE_NAME}-wal": b"precious"}, "is empty"),
    ],
)
def test_other_files_are_left_alone(tmp_path, files, cause):
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    with pytest.raises(HippocamError, match=cause):
        Database(tmp_path)
    assert contents(tmp_path) == files


def test_a_memory_that_is_cut_short_is_called_damaged(tmp_path):
    file = released(2, tmp_path)
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    with pytest.raises(HippocamError, match="is damaged"):
        Database(tmp_path)


@pytest.mark.parametrize(
    ("damage", "read"),
    [
        ("UPDATE images SET jpeg = zeroblob(99)", lambda store: store.image(1)),
        ("UPDATE poses SET depths = zeroblob(99)", lambda store: store.geometry(1)),
        ("UPDATE facts SET value = '{'", lambda store: store.database.facts()),
    ],
)
def test_a_damaged_value_is_called_so(tmp_path, damage, read):
    released(2, tmp_path)
    with closing(Database(tmp_path)) as database:
        database.sql.execute(damage)
        with pytest.raises(HippocamError, match="is damaged"), database.transaction():
            read(Store(database))


def test_a_start_that_is_cut_off_leaves_no_memory_and_can_be_made_again(tmp_path, monkeypatch):
    def stop(sql):
        sql.execute("CREATE TABLE facts (key)")
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(database_module, "upgrade", stop)
        Database(tmp_path)
    assert not (tmp_path / FILE_NAME).exists()
    with closing(Database(tmp_path)) as database:
        assert Store(database).sources() == {}


def set_writable(folder, is_writable):
    for path in (folder, *folder.iterdir()):
        path.chmod((0o555 if path.is_dir() else 0o444) | 0o200 * is_writable)


@contextmanager
def read_only(folder):
    """Gives a way to evaluate expressions of `database` in a process that may not write to the folder."""
    if os.name != "posix" or (AS_A_USER and not shutil.which(AS_A_USER[0])):
        pytest.skip("can't make a folder read-only here")

    def evaluate(expression):
        print(expression, file=reader.stdin, flush=True)
        return reader.stdout.readline().strip()

    set_writable(folder, False)
    command = [*AS_A_USER, sys.executable, "-c", READER, folder]
    try:
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as reader:
            yield evaluate
    finally:
        set_writable(folder, True)


@pytest.mark.parametrize("version", [1, 2])
def test_a_released_memory_in_a_read_only_folder_is_read_and_left_as_it_is(tmp_path, version):
    keyframes, before = len(rows(released(version, tmp_path))["keyframes"]), contents(tmp_path)
    with read_only(tmp_path) as evaluate:
        counts = "SELECT count(*), count(path) FROM keyframes JOIN sources ON sources.id = source_id"
        assert evaluate(f"database.sql.execute({counts!r}).fetchone()") == f"({keyframes}, 0)"
        assert "is read-only" in evaluate("database.become_writer()")
    assert contents(tmp_path) == before


def test_a_read_only_reader_follows_the_memorys_owner(tmp_path):
    Database(tmp_path).close()
    with read_only(tmp_path) as evaluate:
        assert evaluate("database.is_read_only, database.facts()") == "(True, {})"
        set_writable(tmp_path, True)
        with closing(Database(tmp_path)) as owner:
            for number in (1, 2):
                owner.set_facts({"erasures": number})
                assert evaluate("database.fact('erasures')") == str(number)
