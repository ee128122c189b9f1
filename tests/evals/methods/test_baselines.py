import json

import numpy as np
import pytest
from hippocam.evals.benchmarks.datasets import Question, read_rows
from hippocam.evals.cli import main
from hippocam.evals.methods import Frame, find_method
from hippocam.evals.methods.nosense import OBJECT_TEMPLATES, PLACE_TEMPLATES, best_option
from media import DEMO

CHAIRS = Question("How many different chair(s) are there in the video?")


def test_nosense_matches_frames_to_places_in_order_and_ties_go_first():
    places, orders = dict(zip("xy", np.eye(2))), {"A": "xy", "B": "yx", "C": "yx"}
    assert best_option(np.eye(2)[::-1], orders, places) == "B"
    assert (len(set(OBJECT_TEMPLATES)), len(set(PLACE_TEMPLATES))) == (16, 20)


def watched(workshop, name, images, question, suite="count", **options):
    kind = find_method(name, suite)
    method = kind(workshop, {**kind.defaults, **options})
    method.begin([question])
    for second, rgb in enumerate(images):
        method.observe(Frame(second, lambda rgb=rgb: rgb))
    return method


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
