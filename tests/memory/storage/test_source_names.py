import os
from contextlib import closing
from pathlib import Path

import pytest
from hippocam.agent.ingest.recorder import Feed
from hippocam.memory.storage.database import Database
from hippocam.memory.storage.source_names import sources_called
from hippocam.memory.storage.store import Store
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.sources.opening import open_source
from media import numbered, write_video


@pytest.fixture
def store(tmp_path, monkeypatch):
    """Sources 1 and 2 were each watched as clip.mp4, in mon and tue. wed/clip.mp4 never was."""
    with closing(Database(tmp_path / "memory")) as database:
        store = Store(database)
        for length, day in enumerate(("mon", "tue", "wed"), 2):
            (tmp_path / day).mkdir()
            monkeypatch.chdir(tmp_path / day)
            write_video(Path("clip.mp4"), numbered(length))
            if day != "wed":
                store.add_source(open_source("clip.mp4"), 0)
        monkeypatch.chdir(tmp_path)
        yield store


def called(store, name):
    return [one.id for one in sources_called(store, name)]


def test_a_recording_is_found_by_any_path_to_it(store, tmp_path, monkeypatch):
    Path("latest.mp4").symlink_to("tue/clip.mp4")
    names = "mon/clip.mp4", tmp_path / "mon/clip.mp4", "wed/../tue/clip.mp4", "latest.mp4", 2, "2", "#1"
    assert [called(store, name) for name in names] == [[1], [1], [2], [2], [2], [2], [1]]
    os.utime("mon/clip.mp4", (0, 0))
    Path("tue/clip.mp4").unlink()
    assert called(store, "tue/clip.mp4") == [2]
    monkeypatch.chdir("mon")
    assert called(store, "clip.mp4") == [1]


@pytest.mark.parametrize(
    ("folder", "name", "cause"),
    [
        (".", "clip.mp4", "could mean several.*mon.*tue"),
        (".", None, "has several sources"),
        (".", "wed/clip.mp4", "no source"),
        (".", "thu/clip.mp4", "no source"),
        ("wed", "clip.mp4", "no source"),
        (".", 3, "no source"),
        (".", "", "no source"),
        (".", "x" * 5000, "no source"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_ambiguous_or_unknown_is_refused(store, monkeypatch, folder, name, cause):
    monkeypatch.chdir(folder)
    with pytest.raises(HippocamError, match=cause):
        called(store, name)


def test_a_path_stands_for_what_is_there_now(store):
    Path("wed/clip.mp4").replace("mon/clip.mp4")
    with pytest.raises(HippocamError, match="has changed since it was watched"):
        called(store, "mon/clip.mp4")
    for _ in range(2):
        store.add_source(open_source("mon/clip.mp4"), 0)
    assert called(store, "mon/clip.mp4") == [3, 4]
    Path("mon/clip.mp4").unlink()
    with pytest.raises(HippocamError, match="could mean several"):
        called(store, "mon/clip.mp4")


def test_a_name_will_do_only_where_it_means_one_source(store):
    write_video(Path("wed/party.mp4"), numbered(2))
    for source in (open_source("wed/party.mp4"), Feed("door"), Feed("camera"), Feed("camera"), Feed("1")):
        store.add_source(source, 0)
    assert [called(store, name) for name in ("party.mp4", "door", "#1", 1)] == [[3], [4], [1], [1]]
    for name in ("camera", "1"):
        with pytest.raises(HippocamError, match="could mean several"):
            called(store, name)
