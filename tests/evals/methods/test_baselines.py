import json

import numpy as np
import pytest
import torch
from hippocam.evals.benchmarks.datasets import Question, read_rows
from hippocam.evals.cambrian.memory import Entry, consolidated, retrieve
from hippocam.evals.cambrian.surprise import Head
from hippocam.evals.cambrian.training import best_threshold
from hippocam.evals.cli import main
from hippocam.evals.methods import Frame, Workshop, find_method
from hippocam.evals.methods.base import VLM
from hippocam.evals.methods.nosense import OBJECT_TEMPLATES, PLACE_TEMPLATES, best_option
from hippocam.evals.models.vlm import OPENING, everything
from hippocam.sensors.cache import Cache
from media import BATHROOM, DEMO, demo_frames, write_video

CHAIRS = Question("How many different chair(s) are there in the video?")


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


def test_nosense_matches_frames_to_places_in_order_and_ties_go_first():
    places, orders = dict(zip("xy", np.eye(2))), {"A": "xy", "B": "yx", "C": "yx"}
    assert best_option(np.eye(2)[::-1], orders, places) == "B"
    assert (len(set(OBJECT_TEMPLATES)), len(set(PLACE_TEMPLATES))) == (16, 20)


def test_the_cache_computes_once_and_without_a_folder_every_time(tmp_path):
    for folder, second in ((tmp_path, 1), (None, 2)):
        assert Cache(folder).array("key", lambda: np.array(1)) == 1
        assert Cache(folder).array("key", lambda: np.array(2)) == second


@pytest.fixture(scope="module")
def workshop(model_cache):
    return Workshop(Cache(model_cache))


@pytest.fixture(scope="module")
def two_rooms():
    """Three frames of the meeting room and three of the bathroom, each a fifth of a second after the last."""
    return [rgb for start_s in (7, BATHROOM[0] + 7) for rgb, _ in demo_frames(start_s, start_s + 0.6)[::3]]


def watched(workshop, name, images, question, suite="count", **options):
    kind = find_method(name, suite)
    method = kind(workshop, {**kind.defaults, **options})
    method.begin([question])
    for second, rgb in enumerate(images):
        method.observe(Frame(second, lambda rgb=rgb: rgb))
    return method


@pytest.mark.models
def test_reading_in_pieces_matches_the_library_reading_at_once(workshop):
    vlm = workshop.vlm(VLM)
    start, rest = OPENING + "The capital of", " France is"
    ours, _ = vlm._forward(vlm._embed(rest), everything([vlm.read_text(start, everything([]))]))
    with torch.inference_mode():
        theirs = vlm._model.model.text_model(inputs_embeds=vlm._embed(start + rest)[None]).last_hidden_state[0]
    assert torch.cosine_similarity(ours[-1].float(), theirs[-1].float(), 0) > 0.995


@pytest.mark.models
@pytest.mark.parametrize("name", ["cambrian", "cambrian-adjacent"])
def test_cambrian_cuts_at_a_new_room_and_adds_a_repeat_to_its_count(workshop, two_rooms, name):
    room, bathroom, once, twice = (
        watched(workshop, name, images, CHAIRS, threshold=0.2).answer(CHAIRS)
        for images in (two_rooms[:3], two_rooms[3:], two_rooms, two_rooms * 2)
    )
    assert room > 0
    assert (once, twice) == (room + bathroom, 2 * (room + bathroom))


@pytest.mark.models
def test_recall_baselines_answer_with_a_letter(workshop, two_rooms):
    question = Question(
        "Which of the following correctly represents the order in which the furniture appeared in the video?",
        ("A. Bathtub, Bathtub, Dining table, Dining table", "B. Dining table, Dining table, Bathtub, Bathtub"),
    )
    assert watched(workshop, "nosense", two_rooms[1:5], question, "recall").answer(question) == "B"
    memory = watched(workshop, "cambrian", two_rooms, question, "recall", window=2, budget=100, retrieved=2)
    assert memory.answer(question)[0] in "AB"
    assert 0 < sum(one.memory.shape[-2] for one in memory._long_term) <= 100


@pytest.mark.models
@pytest.mark.parametrize("name", ["blind", "single-frame", "captions"])
def test_prompted_controls_reply_with_a_number(workshop, two_rooms, name):
    assert watched(workshop, name, two_rooms[:2], CHAIRS).answer(CHAIRS)[0].isdigit()


@pytest.mark.models
def test_a_head_is_trained_and_tuned_on_separate_videos(tmp_path, model_cache, two_rooms):
    clips = [two_rooms[:2], two_rooms[1:3], two_rooms[3:5]]
    paths = [str(write_video(tmp_path / f"{n}.mp4", list(zip(clip, range(2))))) for n, clip in enumerate(clips)]
    ending = ["--out", str(tmp_path / "head"), "--cache", str(model_cache)]
    assert main(["train", paths[0], "--tune", *paths[:2], *ending]) == 1
    assert main(["train", paths[0], "--tune", *paths[1:], *ending]) == 0
    assert 0 < Head.load(tmp_path / "head").thresholds["head"] < 1


@pytest.mark.models
def test_on_a_revisit_only_the_agent_keeps_its_count(tmp_path, model_cache, demo_memory):
    (tmp_path / "demo.mp4").symlink_to(DEMO)
    (tmp_path / "test.jsonl").write_text(json.dumps({"video_path": "demo.mp4", "question": CHAIRS.text, "answer": 6}))
    names, out = ["agent", "reset", "tracker", "together"], tmp_path / "out"
    assert (
        main(["count", "--data", str(tmp_path), "--out", str(out), "--cache", str(model_cache), "--method", *names])
        == 0
    )
    agent, reset, tracker, together = (read_rows(out / name / "predictions.jsonl")[0]["prediction"] for name in names)
    assert 0 < together <= agent == 6
    assert min(reset, tracker) >= 8
