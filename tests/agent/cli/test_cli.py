import csv
import json
import subprocess
import sys

import pytest
from hippocam.agent import Agent
from hippocam.agent.cli.main import main
from media import demo_frames, write_video


def run(capsys, *arguments):
    status = main([str(argument) for argument in arguments])
    return status, *capsys.readouterr()


@pytest.mark.parametrize("content", [None, b"", b"not a video at all" * 100])
def test_one_bad_source_gives_one_line_and_touches_no_memory(capsys, tmp_path, content):
    good, bad = write_video(tmp_path / "good.mp4", demo_frames(0, 0.2)), tmp_path / "bad.mp4"
    if content is not None:
        bad.write_bytes(content)
    status, out, err = run(capsys, "watch", good, bad, "--memory", tmp_path / "memory")
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert "bad.mp4" in err
    assert not (tmp_path / "memory").exists()


def test_listing_a_folder_that_is_no_memory_makes_none(capsys, tmp_path):
    status, _, err = run(capsys, "objects", tmp_path)
    assert (status, list(tmp_path.iterdir())) == (1, [])
    assert "not a memory" in err


@pytest.mark.models
def test_json_answers_are_one_a_line_and_need_no_model(demo_memory):
    # No model can be loaded without one of these libraries, on a CPU or a GPU.
    program = (
        "import sys; from hippocam.agent.cli.main import main;"
        "sys.modules.update(openvino=None, transformers=None, open_clip=None); sys.exit(main())"
    )
    command = [sys.executable, "-c", program, "ask", demo_memory, "How many chairs?", "¿Cuántas sillas hay?", "--json"]
    chairs, why = map(json.loads, subprocess.check_output(command).splitlines())
    assert list(chairs) == ["question", "text", "value", "range", "steps", "evidence"]
    assert chairs["value"] == len(chairs["evidence"]) == 6
    assert set(chairs["evidence"][0]) >= {"source", "time_s", "box", "object_id", "place_id", "position"}
    assert why["value"] is None


@pytest.mark.models
def test_every_listing_has_the_same_objects(capsys, demo_memory):
    table, as_json, as_csv = (run(capsys, "objects", demo_memory, *form)[1] for form in ([], ["--json"], ["--csv"]))
    ids = sorted(one["id"] for one in json.loads(as_json))
    assert len(ids) > 6
    assert sorted(int(row["id"]) for row in csv.DictReader(as_csv.splitlines())) == ids
    assert sorted(int(line.split()[0]) for line in table.splitlines()[1:]) == ids


@pytest.mark.models
def test_asking_a_video_watches_it_once_and_boxes_are_in_its_own_pixels(capsys, tmp_path, monkeypatch):
    frames = [(rgb.repeat(2, 0).repeat(2, 1), time_s) for rgb, time_s in demo_frames(5, 9)]
    write_video(tmp_path / "=clip.mp4", frames)
    monkeypatch.chdir(tmp_path)
    (_, first, watching), (_, second, reusing) = (
        run(capsys, "ask", "=clip.mp4", "How many chairs?", "--json") for _ in "12"
    )
    assert first == second
    assert max(item["box"][2] for item in json.loads(first)["evidence"]) > 640
    assert "real time" in watching
    assert "real time" not in reusing
    listing = run(capsys, "objects", reusing.strip().removeprefix("Using the memory in "), "--csv")[1]
    assert {row["source"] for row in csv.DictReader(listing.splitlines())} == {"'=clip.mp4"}


@pytest.mark.models
def test_each_recording_gets_its_own_memory_once_and_a_bad_one_stops_no_other(capsys, tmp_path):
    videos = [tmp_path / name / "clip.mp4" for name in ("one", "two", "bad")]
    for video, start_s in zip(videos, (6, 30, 0)):
        video.parent.mkdir()
        write_video(video, demo_frames(start_s, start_s + 2))
    videos[2].write_bytes(b"")
    command = "watch", *videos, "--each", "--memory", tmp_path / "all"
    (status, out, err), (_, again, _) = run(capsys, *command), run(capsys, *command)
    assert (status, len(out.splitlines()), sorted(out.splitlines())) == (1, 2, sorted(again.splitlines()))
    assert "the file is empty" in err and "1 of 3 recordings" in err
    with Agent(tmp_path / "all/one/clip.mp4.memory") as agent:
        assert [len(place.visits) for place in agent.places()] == [1]
    write_video(videos[0], demo_frames(0, 1))
    assert "as it now is" in run(capsys, *command)[2]
