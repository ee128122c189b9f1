import json

import pytest
from hippocam.agent import Agent, Settings
from hippocam.evals.cli import main
from hippocam.evals.real import truth
from media import BATHROOM, demo_frames, write_video

pytestmark = pytest.mark.models


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("footage")
    write_video(folder / "bathroom.mp4", demo_frames(*BATHROOM)[::3])
    (folder / "counts.json").write_text(json.dumps([{"video": "bathroom.mp4", "counts": {"bathtub": 1, "piano": 0}}]))
    return folder


def test_a_folder_of_clips_is_scored_beside_the_trivial_rules(footage, tmp_path, model_cache, capsys):
    assert main(["real", str(footage), "--out", str(tmp_path), "--cache", str(model_cache)]) == 0
    table = capsys.readouterr().out
    assert "| Not fitted on: 1 clips | Number | agent | together | tracker | always 1 |" in table
    assert "| MRA, counts above zero | 1 | 100.0 |" in table
    assert "| Absent things given 0, % | 1 | 100.0 | 100.0 | 100.0 | 0.0 |" in table


@pytest.mark.parametrize(
    ("counts", "cause"), [("{}1", "must be a list"), ('[{"video": "a.mp4", "counts": {}}]', "has no a.mp4")]
)
def test_bad_footage_is_refused(tmp_path, capsys, counts, cause):
    (tmp_path / "counts.json").write_text(counts)
    assert main(["real", str(tmp_path), "--out", str(tmp_path / "out")]) == 1
    assert cause in capsys.readouterr().err


def test_labels_lead_to_a_fit_that_counts_and_to_a_table_of_errors(
    footage, tmp_path, models, model_cache, monkeypatch, capsys
):
    """Five copies of one clip stand for five clips, and the shipped models label them."""
    with Agent(tmp_path / "memory", models=models) as agent:
        agent.watch(footage / "bathroom.mp4")
        with agent.snapshot() as inventory:
            rows = []
            for one in inventory.instances:
                seen = [
                    (inventory.keyframes[key].time_s, inventory.detection(own).box)
                    for own, key in zip(one.detection_ids, one.keyframe_ids)
                ]
                listing = inventory.counted.get(one)
                label = {"is": "object", "id": str(one.id), "names": [listing.name]} if listing else {"is": "nothing"}
                rows.append(label | {"boxes": [[time_s, *box.tolist()] for time_s, box in seen]})
    assert main(["sheets", str(tmp_path / "memory"), "--out", str(tmp_path / "sheets")]) == 0
    assert (tmp_path / "sheets/1/tiles-01.png").exists()
    for number in range(5):
        (tmp_path / f"{number}.mp4").symlink_to(footage / "bathroom.mp4")
        lines = [{"video": f"{number}.mp4", "labels": "model-labelled"}, *rows]
        (tmp_path / f"{number}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    (tmp_path / "counts.json").write_text(
        json.dumps([{"video": f"{n}.mp4", "counts": {"bathtub": 1, "bed": 0}} for n in range(2)])
    )
    monkeypatch.setattr(truth, "LABELS", tmp_path)
    options = [str(tmp_path), "--out", str(tmp_path / "out"), "--cache", str(model_cache)]
    assert main(["fit", *options]) == main(["real", *options, "--video", "0.mp4"]) == 0
    assert "| Cross-validated: 1 clips |" in capsys.readouterr().out
    with Agent(tmp_path / "memory", Settings(fitted=tmp_path / "out/fitted.json"), models) as agent:
        assert [agent.ask(f"How many {noun}?").value for noun in ("bathtubs", "pianos")] == [1, 0]
    assert main(["errors", str(tmp_path / "0.mp4"), "--cache", str(model_cache)]) == 0
    assert "| bathtub | 100.0 | 1 | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 |" in capsys.readouterr().out
