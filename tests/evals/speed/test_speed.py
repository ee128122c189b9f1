import pytest
from hippocam.evals.cli import main
from hippocam.evals.speed import clips
from media import demo_frames, write_video


@pytest.mark.models
def test_every_stage_and_interface_gets_a_time(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(clips, "STILL_S", 2)
    video = str(write_video(tmp_path / "clip.mp4", demo_frames(24, 25)))
    assert main(["speed", video, video, "--only", "watching", "stages", "interfaces"]) == 0
    rows = {line.split(" | ")[0][2:]: line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines()}
    for name in ("New rooms", "A still camera", "facebook/detr-resnet-50", "`hippocam watch`", "1080p at 30 fps"):
        assert float(rows[name][-1]) > 0


@pytest.mark.models
def test_one_clip_in_three_disguises_is_three_places(tmp_path, capsys, model_cache):
    video = write_video(tmp_path / "clip.mp4", demo_frames(6, 9))
    options = ["--hours", "0", "--places", "3", "--cache"]
    assert main(["endurance", str(video), "--out", str(tmp_path / "out"), *options, str(model_cache)]) == 0
    assert "| Minutes, places, objects | 0, 3, " in capsys.readouterr().out
