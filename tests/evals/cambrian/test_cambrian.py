import numpy as np
import pytest
import torch
from hippocam.evals.cambrian.memory import Entry, consolidated, retrieve
from hippocam.evals.cambrian.surprise import Head
from hippocam.evals.cambrian.training import best_threshold
from hippocam.evals.cli import main
from media import write_video


def entry(surprise, value=0.0):
    return Entry(torch.full((1, 2, 1, 10, 2), value), surprise)


def test_over_budget_the_dullest_frame_goes_unless_surprising_neighbours_can_merge():
    entries = [entry(0.2), entry(0.6, 2.0), entry(0.8, 4.0), entry(0.1)]
    assert consolidated(entries, 40, 0.5, merge=True) == entries
    assert consolidated(entries, 30, 0.5, merge=False) == entries[:3]
    merged = consolidated(entries, 30, 0.5, merge=True)
    assert [one.surprise for one in merged] == pytest.approx([0.2, 0.7, 0.1])
    assert merged[1].memory.mean() == 3


def test_retrieval_keeps_the_nearest_frames_in_time_order():
    keys = torch.tensor([[1.0, 0.3], [-1.0, 0.0], [1.0, 0.0]])
    entries = [Entry(key.expand(1, 2, 1, 4, 2), 0) for key in keys]
    found = retrieve(entries, 0, torch.tensor([1.0, 0.0]).expand(3, 5, 2), 2)
    assert torch.equal(torch.stack(found)[:, 0, 0, 0], keys[[0, 2]])


def test_the_tuned_threshold_separates_cuts():
    assert best_threshold(np.array([0.1, 0.6, 0.2, 0.4]), np.array([0, 1, 0, 1], bool)) == pytest.approx((0.3, 1))


@pytest.mark.models
def test_a_head_is_trained_and_tuned_on_separate_videos(tmp_path, model_cache, two_rooms):
    clips = [two_rooms[:2], two_rooms[1:3], two_rooms[3:5]]
    paths = [str(write_video(tmp_path / f"{n}.mp4", list(zip(clip, range(2))))) for n, clip in enumerate(clips)]
    ending = ["--out", str(tmp_path / "head"), "--cache", str(model_cache)]
    assert main(["train", paths[0], "--tune", *paths[:2], *ending]) == 1
    assert main(["train", paths[0], "--tune", *paths[1:], *ending]) == 0
    assert 0 < Head.load(tmp_path / "head").thresholds["head"] < 1
