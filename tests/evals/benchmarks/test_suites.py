import json

import pytest
from hippocam.evals.benchmarks.datasets import Dataset, read_rows
from hippocam.evals.benchmarks.metrics import score_row, summarise
from hippocam.evals.cli import main
from hippocam.sensors.errors import HippocamError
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


def test_a_causal_description_is_marked_by_the_first_letter_anywhere_in_its_reply(causal):
    (row,) = Dataset("causal", str(causal)).select(["description"])
    right, wrong = ["The answer is B", "B", "(B) Blue", "Answer: B. A is red."], ["Not A but B", "Blue", "b", "", None]
    assert [score_row(row | {"prediction": reply}) for reply in right + wrong] == [1] * 4 + [0] * 5


@pytest.mark.models
def test_the_agent_names_the_scene_of_the_cause_wherever_the_window_puts_it(causal, tmp_path, model_cache):
    arguments = ["--data", causal, "--out", tmp_path / "out", "--cache", model_cache, "--split", "causal", "--limit", 3]
    assert main(["causal", *map(str, arguments)]) == 0
    rows = read_rows(tmp_path / "out/predictions.jsonl")
    causes = [f"Scene {row['pieces'].index([5, 6]) + 1}" for row in rows]
    assert len(set(causes)) > 1
    assert [row["prediction"] for row in rows] == causes


def test_grounding_shifts_its_spans_with_the_noise_and_lets_them_outrun_the_video(tmp_path):
    save(tmp_path / "test.json", {"v_a": {"duration": 8, "timestamps": [[2, 9]], "sentences": ["a dog runs."]}})
    rows = Dataset("grounding", str(tmp_path)).rows
    assert [row["span"] for row in rows] == [[2, 9], [32, 39], [62, 69]]
    summary = summarise([rows[0] | {"prediction": [2, 6.2]}, rows[1] | {"prediction": None}])
    assert (summary["score"], summary["figures"]) == (30, {"R@0.3": 50, "R@0.5": 50, "R@0.7": 0})
    assert score_row(rows[0] | {"prediction": [2, 8]}) == pytest.approx(6 / 7)


def save_clavi(folder, is_joined=False):
    segments = {"out_a": "0", "out_b": "4", "in_a": "1", "in_b": "2"}
    save(folder / "test_annotations.json", {"p": {"vid_id": "V", "ext": segments}})
    asked = [("1", 8, "before", "yes"), ("1", 9, "after", "no"), ("2", 24, "before", "no"), ("2", 25, "after", "yes")]
    questions = [
        {"video_name": f"p_{at}", "question": f"x {word} y", "question_id": code} for at, code, word, _ in asked
    ]
    answers = [{"question_id": code, "type": code, "answer": answer} for _, code, _, answer in asked]
    if is_joined:
        save(folder / "test_questions.json", [question | answer for question, answer in zip(questions, answers)])
    else:
        save(folder / "test_q.json", questions)
        save(folder / "test_a.json", answers[1:] + answers[:1])


def test_clavi_names_the_file_that_lacks_an_answer(tmp_path):
    save_clavi(tmp_path)
    save(tmp_path / "test_a.json", json.loads((tmp_path / "test_a.json").read_text())[1:])
    with pytest.raises(HippocamError, match=r"test_a\.json needs one answer for each"):
        Dataset("clavi", str(tmp_path))
    (tmp_path / "test_a.json").unlink()
    with pytest.raises(HippocamError, match=r"test_a\.json"):
        Dataset("clavi", str(tmp_path))


@pytest.mark.parametrize(
    ("place", "is_joined"), [("data/json_files", False), ("json_files", False), ("", False), ("", True)]
)
def test_clavi_is_consistent_only_where_both_of_a_pair_are_right(tmp_path, place, is_joined):
    write_video(tmp_path / "V.mp4", numbered(8))
    save_clavi(tmp_path / place, is_joined)
    rows = Dataset("clavi", str(tmp_path)).rows
    assert [(row["video_path"], row["answer"]) for row in rows] == [
        ("V.mp4", one) for one in ("yes", "no", "no", "yes")
    ]
    assert rows[2]["pieces"] == [[2, 4], [1, 2], [0, 1]]
    by_words_alone = [row | {"prediction": "yes" if "before" in row["question"] else "no"} for row in rows]
    assert summarise(by_words_alone)["figures"] == {
        "video-consistent, complement": 0,
        "text-consistent, complement": 50,
    }
    assert set(summarise([row | {"prediction": row["answer"]} for row in rows])["figures"].values()) == {100}
