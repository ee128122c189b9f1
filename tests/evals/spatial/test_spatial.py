import json
import shutil

import numpy as np
import pytest
from hippocam.agent.language.planner import Terms, plan
from hippocam.agent.language.vocabulary import Vocabulary, vocabulary_text
from hippocam.agent.language.wording import Wording
from hippocam.evals.benchmarks.metrics import score_row, summarise
from hippocam.evals.benchmarks.spatial import LETTERS, NUMBERS, spatial_rows
from hippocam.evals.cli import main
from hippocam.evals.spatial.questions import questions_of
from hippocam.evals.spatial.scale import similarity_scale
from hippocam.evals.spatial.truth import TrueBox, TrueRoom
from media import DEMO
from scipy.spatial.transform import Rotation

SPOTS = {"bed": [(0, 0)], "sofa": [(0, 4)], "tv": [(-3, 1)], "water cooler": [(4, 3)], "chair": [(2, -2), (5, 0)]}
QUERIES = {
    "object_counting": "Count", "object_rel_distance": "Rank", "route_planning": "Turns",
    "obj_appearance_order": "Rank", **dict.fromkeys(NUMBERS[1:], "Measured"),
}  # fmt: skip


def room(name):
    objects = {
        kind: [TrueBox(np.array([*one, 0.5]), np.ones(3), np.eye(3)) for one in own] for kind, own in SPOTS.items()
    }
    return TrueRoom(name, DEMO, 30.0, objects, {kind: 2.0 * at for at, kind in enumerate(SPOTS)})


def scored(task, truth, prediction):
    return spatial_rows([{"question_type": task, "ground_truth": truth, "prediction": prediction}])[0]


@pytest.mark.parametrize(
    ("truth", "prediction", "score"),
    [
        ("2.0", 2.0, 1),
        ("2.0", "2.0. That is all", 1),
        ("2.0", "about 2", 0),
        ("2.0", "2m", 0),
        ("2.0", None, 0),
        ("100", "113", 0.8),
    ],
)
def test_a_number_is_the_first_word_of_the_reply(truth, prediction, score):
    assert score_row(scored("object_abs_distance", truth, prediction)) == score


def test_the_three_directions_are_one_task_of_the_mean():
    rows = [scored("object_counting", "2", 2)] * 7 + [scored("object_rel_direction_easy", "A", "a.")] * 3
    rows += [scored("object_rel_direction_medium", "A", "B"), scored("object_rel_direction_hard", "A", "(A)")]
    summary = summarise(rows)
    assert (summary["score"], summary["figures"]) == (66.67, {"object_counting": 100, "object_rel_direction": 33.33})


@pytest.mark.parametrize("name", "abc")
def test_every_task_is_drawn_and_read_whole_by_the_ordinary_grammar(name):
    rows, terms = list(questions_of(room(name))), Terms(Vocabulary.parse(vocabulary_text()).meanings)
    assert {row["question_type"] for row in rows} == {*NUMBERS, *LETTERS}
    for row in rows:
        read = plan(Wording.of("\n".join([row["question"], *(row["options"] or ())])), terms)
        assert (type(read.query).__name__, read.notes) == (QUERIES.get(row["question_type"], "Direction"), []), row
        if row["question_type"] == "object_rel_direction_easy":
            at, facing, target = (
                np.array(SPOTS[one.noun][0]) for one in (read.query.standing, read.query.facing, read.query.of)
            )
            is_left = np.linalg.det([facing - at, target - at]) > 0
            assert f"{row['ground_truth']}. {'left' if is_left else 'right'}" in row["options"]


def test_a_suite_is_built_from_annotations_and_run_with_the_best_constants(tmp_path, capsys):
    objects = {
        kind: [
            {"centroid": [*one, 0.5], "axesLengths": [1, 1, 1], "normalizedAxes": [1, 0, 0, 0, 1, 0, 0, 0, 1]}
            for one in own
        ]
        for kind, own in SPOTS.items()
    }
    shutil.copy(DEMO, tmp_path / "scan.mp4")
    (boxes := tmp_path / "boxes.json").write_text(json.dumps({"scan.mp4": {"room_size_m2": 30, "objects": objects}}))
    assert main(["build-spatial", str(tmp_path), str(tmp_path / "suite"), "--boxes", str(boxes)]) == 0
    assert (
        main(["spatial", "--data", str(tmp_path / "suite"), "--out", str(tmp_path / "run"), "--method", "constant"])
        == 0
    )
    figures = json.loads((tmp_path / "run" / "results.json").read_text())["figures"]
    assert figures["object_size_estimation"] == figures["room_size_estimation"] == 100 > figures["object_rel_direction"]
    boxes.write_text('{"scan.mp4": {}}')
    assert main(["build-spatial", str(tmp_path), str(tmp_path / "suite"), "--boxes", str(boxes)]) == 1
    assert "room_size_m2" in capsys.readouterr().err


def test_the_true_scale_is_that_of_the_best_similarity():
    points = np.random.default_rng(0).normal(size=(20, 3))
    assert similarity_scale(points, 2.5 * Rotation.random(random_state=0).apply(points) + 7) == pytest.approx(2.5)
