import numpy as np
import pytest
from hippocam.agent import Agent
from hippocam.agent.cli.main import main
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.sources.folders import parts_of
from hippocam.sensors.sources.opening import open_source
from media import number_of, numbered, write_video
from PIL import Image


@pytest.fixture
def trip(tmp_path):
    """Two videos, whose frames are numbered 0 to 2 and 3 to 5, with a cover."""
    folder, frames = tmp_path / "trip", [rgb for rgb, _ in numbered(6)]
    folder.mkdir()
    for name, own in (("2.mp4", frames[:3]), ("10.MOV", frames[3:])):
        write_video(folder / name, list(zip(own, (0, 0.5, 1))))
    Image.new("RGB", (64, 48)).save(folder / "cover.jpg")
    return folder


def watched(agent):
    with agent.records() as store:
        return [(one.short_name, one.unfinished) for one in store.sources().values()]


def test_a_folders_videos_play_in_order_and_the_rest_is_named(trip, caplog):
    for name in ("notes.txt", "broken.mp4", "2.jpg", ".DS_Store"):
        (trip / name).write_text("no")
    (trip / "more").mkdir()
    source = open_source(trip)
    frames = list(source)
    assert [number_of(frame) for frame in frames] == [*range(6)]
    assert (np.diff([frame.time_s for frame in frames]) > 0).all()
    assert [part.path for part in parts_of(source)] == [trip / "2.mp4", trip / "10.MOV"]
    assert caplog.messages == [
        f"Skipped {trip / 'broken.mp4'}: not a video file, or too damaged to open",
        f"{trip}: skipped 2.jpg, cover.jpg, more, notes.txt.",
    ]


def test_many_skipped_files_are_counted_by_kind(trip, caplog):
    for number in range(30):
        (trip / f"raw{number}.dng").touch()
    open_source(trip)
    assert caplog.text.endswith("raw18.dng, 11 more .dng.\n")


def test_photos_beside_videos_are_a_source_of_their_own(trip):
    Image.fromarray(numbered(8)[7][0]).save(trip / "door.png")
    assert [[number_of(frame) for frame in part] for part in parts_of(open_source(trip))] == [[7], [0, 1, 2], [3, 4, 5]]


def test_subtitles_go_with_one_recording(trip, caplog):
    (words := trip / "words.txt").write_text("Ada comes in.")
    with pytest.raises(HippocamError, match="holds 2 videos; name each"):
        open_source(trip, subtitles=words)
    Image.fromarray(numbered(8)[7][0]).save(trip / "door.png")
    source = open_source(trip, subtitles=words)
    assert ([number_of(frame) for frame in source], source.captions[0].text) == ([7], "Ada comes in.")
    assert caplog.messages == [f"{trip}: skipped 2.mp4, 10.MOV, cover.jpg."]


@pytest.mark.models
def test_each_video_is_remembered_resumed_and_forgotten_by_its_own_name(trip, tmp_path, models):
    times_s = []

    def cut_off_in_the_second(time_s):
        times_s.append(time_s)
        if times_s.count(0) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), Agent(tmp_path / "memory", models=models) as agent:
        agent.watch(trip, cut_off_in_the_second)
    with Agent(tmp_path / "memory", models=models) as agent:
        agent.watch(trip)
        assert watched(agent) == [("2.mp4", None), ("10.MOV", None)]
        agent.forget(trip / "2.mp4")
        assert watched(agent) == [("10.MOV", None)]


@pytest.mark.models
def test_forgetting_a_folder_does_not_take_its_photos_and_leave_its_videos(trip, tmp_path, capsys):
    Image.fromarray(numbered(8)[7][0]).save(trip / "door.png")
    memory = str(tmp_path / "memory")
    assert main(["watch", str(trip), "--memory", memory]) == 0
    assert main(["forget", memory, str(trip)]) == 1
    assert f"1 ({trip}), 2 ({trip / '2.mp4'}), 3 ({trip / '10.MOV'})" in capsys.readouterr().err
