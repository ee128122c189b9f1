import json

import pytest
from hippocam.evals.benchmarks.datasets import Dataset, read_rows
from hippocam.evals.benchmarks.metrics import summarise
from hippocam.evals.cli import main
from media import demo_frames, numbered, write_video


def save(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


@pytest.fixture
def causal(tmp_path):
    """A story of one-second scenes in the meeting room. Only the cause, scene 5, is in the bathroom."""
    (tmp_path / "videos/yms").mkdir(parents=True)
    pictures = [rgb for rgb, _ in demo_frames(0, 14)[::15]]
    pictures[5] = demo_frames(31, 31.1)[0][0]
    write_video(tmp_path / "videos/yms/1.mp4", [(rgb, at) for at, rgb in enumerate(pictures)])
    texts = [f"Filler number {at}." for at in range(14)]
    texts[5], texts[7] = "Ada hides the key in the bathroom.", "Ben searches for the key."
    clips = [{"begin_time": at, "end_time": at + 1} for at in range(14)]
    save(tmp_path / "annotations.json", {"yms": {"1": {"texts": texts, "annotations": clips}}})
    save(
        tmp_path / "questions/yms/1needle/1.json",
        {f"Why does Ben search for the key in take {at}?": [[5, 7]] for at in range(60)},
    )
    parts = ["Who cannot find something?", "What happened to it?"]
    save(
        tmp_path / "questions/yms/2needle/1.json",
        {"Q": [[5, 7], texts[5:8:2], ["Which colour? A. Red B. Blue", "B"], parts]},
    )
    return tmp_path


def test_causal_windows_hold_both_scenes_in_both_orders_and_their_length_leaks(causal, tmp_path):
    rows = {row["split"]: row for row in Dataset("causal", str(causal)).rows}
    for split in ("grounding", "grounding_reverse"):
        assert [rows[split]["pieces"][scene - 1][0] for scene in rows[split]["scenes"]] == [7, 5]
    assert rows["description"]["options"] == ["A. Red", "B. Blue"]
    assert main(["causal", "--data", str(causal), "--out", str(tmp_path / "out"), "--method", "window-leak"]) == 0
    assert 8 < json.loads((tmp_path / "out/results.json").read_text())["splits"]["causal"]["score"] < 28


@pytest.mark.models
def test_the_agent_names_the_scene_of_the_cause_wherever_the_window_puts_it(causal, tmp_path, model_cache):
    arguments = ["--data", causal, "--out", tmp_path / "out", "--cache", model_cache, "--split", "causal", "--limit", 3]
    assert main(["causal", *map(str, arguments)]) == 0
    rows = read_rows(tmp_path / "out/predictions.jsonl")
    causes = [f"Scene {row['pieces'].index([5, 6]) + 1}" for row in rows]
    assert len(set(causes)) > 1
    assert [row["prediction"] for row in rows] == causes


def test_grounding_shifts_its_spans_with_the_noise_and_clips_them_to_the_video(tmp_path):
    save(tmp_path / "test.json", {"v_a": {"duration": 8, "timestamps": [[2, 9]], "sentences": ["a dog runs."]}})
    rows = Dataset("grounding", str(tmp_path)).rows
    assert [row["span"] for row in rows] == [[2, 8], [32, 38], [62, 68]]
    summary = summarise([rows[0] | {"prediction": [2, 5.6]}, rows[1] | {"prediction": None}])
    assert (summary["score"], summary["figures"]) == (30, {"R@0.3": 50, "R@0.5": 50, "R@0.7": 0})


def test_clavi_is_consistent_only_where_both_of_a_pair_are_right(tmp_path):
    write_video(tmp_path / "V.mp4", numbered(8))
    save(
        tmp_path / "test_annotations.json",
        {"p": {"vid_id": "V", "ext": {"out_a": 0, "in_a": 1, "in_b": 2, "out_b": 4}}},
    )
    asked = [("1", 8, "before", "yes"), ("1", 9, "after", "no"), ("2", 24, "before", "no"), ("2", 25, "after", "yes")]
    questions = [
        {"video_name": f"p_{video}", "type": code, "question": f"x {word} y", "answer": answer}
        for video, code, word, answer in asked
    ]
    save(tmp_path / "test_questions.json", questions)
    rows = Dataset("clavi", str(tmp_path)).rows
    assert rows[2]["pieces"] == [[2, 4], [1, 2], [0, 1]]
    by_words_alone = [row | {"prediction": "yes" if "before" in row["question"] else "no"} for row in rows]
    assert summarise(by_words_alone)["figures"] == {
        "video-consistent, complement": 0,
        "text-consistent, complement": 50,
    }
    assert set(summarise([row | {"prediction": row["answer"]} for row in rows])["figures"].values()) == {100}
