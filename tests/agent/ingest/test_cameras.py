"""Odd cameras and edits, watched with the real models."""

import numpy as np
import pytest
from cameras import dissolve, each, fisheye, joined, two_eyes, with_deck, zoomed
from hippocam.agent import Agent, open_source, rebuild
from hippocam.agent.cli.main import main
from hippocam.sensors.data.images import crop
from media import demo_frames, write_video

CHAIRS = "How many chairs are there?"


def play(agent, frames, **options):
    agent.begin("camera", **options)
    for frame in frames:
        agent.observe(*frame)


def upside_down(rgb):
    return rgb[::-1, ::-1]


@pytest.mark.models
@pytest.mark.parametrize(
    ("change", "notes"),
    [
        pytest.param(lambda scan: each(lambda rgb: two_eyes(upside_down(with_deck(rgb))), scan), 3, id="a robot's"),
        pytest.param(fisheye, 2, id="a fisheye in its black circle"),
        pytest.param(lambda scan: zoomed(scan, [5, 6, 9, 10], [1, 1.6, 1.6, 1]), 0, id="zoom"),
    ],
)
def test_an_odd_camera_counts_as_an_ordinary_one(tmp_path, models, scan, chairs, caplog, change, notes):
    with Agent(tmp_path, models=models) as agent:
        play(agent, change(scan))
        assert chairs <= agent.ask(CHAIRS).value <= 6
        assert agent.ask("How many tables are there?").value == 1
        assert (len(agent.places()), agent.changes()) == (1, [])
    assert len(caplog.records) == notes


@pytest.mark.models
def test_a_dissolve_joins_two_places_as_a_cut_does(tmp_path, models):
    with Agent(tmp_path, models=models) as agent:
        play(agent, joined(demo_frames(9, 13), demo_frames(27, 31), dissolve))
        assert ([len(place.visits) for place in agent.places()], agent.changes(), agent.gaps()) == ([1, 1], [], [])


@pytest.mark.models
def test_a_camera_on_its_side_gives_boxes_in_the_upright_frame(tmp_path, models, caplog):
    frames = demo_frames(9, 11)
    with Agent(tmp_path, models=models) as agent:
        play(agent, each(np.rot90, frames))
        found = agent.ask(CHAIRS).evidence[0]
    upright = frames[round(15 * found.time_s)][0]
    assert found.rotate == 90 and "on its side" in caplog.text
    assert np.abs(found.image.astype(int) - crop(upright, np.array(found.box))).mean() < 4


@pytest.mark.models
def test_amended_keyframes_can_be_resumed_rebuilt_and_forgotten(tmp_path, models):
    def stop(time_s):
        if time_s > 4.5:
            raise KeyboardInterrupt

    def stored(agent):
        with agent.records() as store:
            return [(one, store.jpeg(key)) for key, one in store.keyframes().items()]

    video = write_video(tmp_path / "robot.mp4", each(lambda rgb: upside_down(with_deck(rgb)), demo_frames(5, 11)))
    with pytest.raises(KeyboardInterrupt), Agent(tmp_path / "cut", models=models) as agent:
        agent.watch(video, stop)
    with Agent(tmp_path / "cut", models=models) as resumed, Agent(tmp_path / "whole", models=models) as whole:
        resumed.watch(video)
        whole.watch(video)
        assert stored(resumed) == (keyframes := stored(whole))
        assert resumed.objects() == (objects := whole.objects())
    assert {(one.shot_id, one.framing.rotate, bool(one.framing.mask)) for one, _ in keyframes} == {(1, 180, True)}
    rebuild(tmp_path / "whole", models=models)
    with Agent(tmp_path / "whole", models=models) as agent:
        assert stored(agent) == keyframes
        assert sorted(one.evidence.box for one in agent.objects()) == sorted(one.evidence.box for one in objects)
        assert agent.forget(start_s=0, end_s=2) > 0
        assert all(one.evidence.rotate == 180 and one.evidence.time_s > 2 for one in agent.objects())


@pytest.mark.models
def test_a_question_and_a_correction_outlast_an_amendment(tmp_path, models):
    frames = each(with_deck, demo_frames(8, 14))
    with Agent(tmp_path, models=models) as agent:
        play(agent, frames[:25])
        agent.correct("rename", [agent.ask(CHAIRS).evidence[0].object_id], "throne")
        for frame in frames[25:]:
            agent.observe(*frame)
        with agent.records() as store:
            assert {(one.shot_id, bool(one.framing.mask)) for one in store.keyframes().values()} == {(1, True)}
        assert "throne" in [one.name for one in agent.objects()]


def test_a_crop_outside_the_video_is_one_line_and_touches_no_memory(capsys, tmp_path):
    video = write_video(tmp_path / "clip.mp4", demo_frames(0, 0.2))
    assert main(["watch", str(video), "--memory", str(tmp_path / "memory"), "--crop", "0,0,800,480"]) == 1
    assert "clip.mp4: the crop [0, 0, 800, 480] reaches outside" in capsys.readouterr().err
    assert not (tmp_path / "memory").exists()


def test_a_recording_under_other_options_is_not_resumed_or_taken_from_the_cache(tmp_path):
    video = write_video(tmp_path / "clip.mp4", demo_frames(0, 0.2))
    options = {}, {"rotate": 0}, {"rotate": 180}, {"crop": "none"}, {"mask": "none"}, {"mask": (0, 0, 9, 9)}
    assert len({open_source(video, **one).fingerprint for one in options}) == len(options)
