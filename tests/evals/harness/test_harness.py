import json
import sys
import types
import zipfile

import pyarrow.parquet
import pytest
from hippocam.evals.benchmarks.datasets import read_rows
from hippocam.evals.cli import main
from hippocam.evals.methods import Method
from media import number_of, numbered, write_video


class Spy(Method):
    """Answers with the number of frames that it has seen."""

    defaults = {"extra": 0}  # noqa: RUF012
    watched = None
    dies_at = None

    def begin(self, questions):
        assert questions == []
        if len(self.watched) == self.dies_at:
            raise KeyboardInterrupt
        self.watched.append([])

    def observe(self, frame):
        self.watched[-1].append((number_of(frame), round(frame.time_s, 2)))

    def answer(self, question):
        return len(self.watched[-1]) + self.options["extra"]


@pytest.fixture(autouse=True)
def spy(monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", types.SimpleNamespace(Spy=Spy))
    monkeypatch.setattr(Spy, "watched", [])


def row(video, answer, split="10mins", query_times=(), answers=None):
    question = f"How many different frame(s) are there in the video, really {answer}?"
    return {"video_path": video, "question": question, "answer": float(answer), "split": split,
            "query_times": list(query_times), "answers": answers}  # fmt: skip


def write_table(path, rows):
    path.parent.mkdir(exist_ok=True)
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)


@pytest.fixture
def data(tmp_path):
    folder = tmp_path / "data"
    (folder / "10mins").mkdir(parents=True)
    write_video(folder / "10mins/0.mp4", numbered(8))
    write_video(folder / "10mins/1.mp4", numbered(4))
    streaming = row("10mins/0.mp4", 8, "10mins_streaming", [2, 1, 99], [5.0, 3.0, 8.0])
    write_table(folder / "test.parquet", [row("10mins/0.mp4", 8), row("10mins/1.mp4", 40), streaming])
    return folder


def evaluate(data, out, *more, suite="count"):
    methods = [] if "--method" in more else ["--method", "mine:Spy"]
    return main([suite, "--data", str(data), "--out", str(out), *methods, *more])


def results(out):
    return json.loads((out / "results.json").read_text())


def predictions(out):
    return [one["prediction"] for one in read_rows(out / "predictions.jsonl")]


def test_a_video_is_watched_once_and_a_query_sees_nothing_after_its_time(data, tmp_path):
    assert evaluate(data, tmp_path / "out") == 0
    assert list(map(len, Spy.watched)) == [8, 4]
    assert predictions(tmp_path / "out") == [8, [5, 3, 8], 4]
    made = results(tmp_path / "out")
    assert (made["score"], made["splits"]["10mins"]["score"], made["complete"]) == (66.67, 50, True)
    assert made["peak_memory_mb"] > 0
    assert "torch" in made["versions"]


def test_a_stopped_run_resumes_but_not_with_other_settings(data, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Spy, "dies_at", 1)
    assert evaluate(data, tmp_path / "out") == 130
    assert not results(tmp_path / "out")["complete"]
    monkeypatch.setattr(Spy, "dies_at", None)
    assert evaluate(data, tmp_path / "out", "--option", "extra=1") == 1
    assert "another options" in capsys.readouterr().err
    assert evaluate(data, tmp_path / "out") == 0
    assert list(map(len, Spy.watched)) == [8, 4]
    assert results(tmp_path / "out")["score"] == 66.67


def test_a_broken_video_is_named_and_wrong_and_tried_again_once_mended(data, tmp_path, capsys):
    (data / "10mins/0.mp4").write_bytes(b"")
    assert evaluate(data, tmp_path / "out") == 0
    assert "0.mp4: the file is empty" in capsys.readouterr().err
    assert predictions(tmp_path / "out") == [None, None, 4]
    assert list(results(tmp_path / "out")["broken"]) == ["10mins/0.mp4"]
    write_video(data / "10mins/0.mp4", numbered(8))
    evaluate(data, tmp_path / "out")
    assert results(tmp_path / "out")["broken"] == {}


@pytest.mark.parametrize(
    ("variant", "numbers", "last_s"),
    [
        ("repeat:1", [*range(8)] * 2, 7.5),
        ("reverse", [*range(7, -1, -1)], 3.5),
        ("half", [*range(4), *range(8)], 5.5),
        ("speed:2", [*range(8)], 1.75),
        ("delay:3", [*range(8), 14, 14, 14, *range(8)], 10.5),
        ("shuffle:1", [6, 7, 2, 3, 0, 1, 4, 5], 3.5),
    ],
)
def test_variants_replay_the_same_frames_on_a_rising_clock(data, tmp_path, variant, numbers, last_s):
    assert evaluate(data, tmp_path / "out", "--split", "10mins", "--limit", "1", "--variant", variant) == 0
    seen, times = zip(*Spy.watched[0])
    assert list(seen) == numbers
    assert list(times) == sorted(set(times))
    assert times[-1] == last_s


def test_a_degraded_copy_follows_the_video_a_tenth_darker(data, tmp_path):
    assert evaluate(data, tmp_path / "out", "--split", "10mins", "--limit", "1", "--variant", "degraded") == 0
    brightness = [20 + 8 * number for number, _ in Spy.watched[0]]
    assert brightness[8:] == pytest.approx([0.9 * value for value in brightness[:8]], abs=6)


def test_one_command_gives_a_comparison_table_and_plots(data, tmp_path):
    more = "--split 10mins --method mine:Spy constant --variant repeat:0 repeat:2"
    assert evaluate(data, tmp_path / "out", *more.split()) == 0
    report = (tmp_path / "out/report.md").read_text()
    assert "| mine:Spy | 50.0 (0-100, n=2) | 0.0 (0-0, n=2) |" in report
    assert "| mine:Spy | 6.0 | 18.0 |" in report
    assert (tmp_path / "out/repeats.png").stat().st_size > 10_000


def test_a_report_compares_a_subset_on_the_questions_in_common(data, tmp_path, capsys):
    evaluate(data, tmp_path / "runs/all", "--split", "10mins")
    evaluate(data, tmp_path / "runs/few", "--split", "10mins", "--limit", "1", "--method", "constant")
    capsys.readouterr()
    assert main(["report", str(tmp_path / "runs")]) == 0
    assert "| mine:Spy | 100.0 (100-100, n=1) |" in capsys.readouterr().out.split("10mins/0.mp4")[1]


def test_vsi_bench_is_read_by_hub_id_from_its_archives(data, tmp_path, monkeypatch):
    hub, asked = tmp_path / "abc123", []
    common = {"dataset": "scannet", "scene_name": "scene0", "question": "How many?", "options": None}
    write_table(hub / "test-00000-of-00001.parquet", [
        common | {"question_type": "object_counting", "ground_truth": "8"},
        common | {"question_type": "room_size_estimation", "ground_truth": "12.5"},
    ])  # fmt: skip
    with zipfile.ZipFile(hub / "scannet.zip", "w") as archive:
        archive.write(data / "10mins/0.mp4", "scannet/scene0.mp4")

    def snapshot(name, repo_type, revision, allow_patterns):
        asked.append((name, repo_type, allow_patterns[0]))
        return hub

    monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot)
    assert evaluate("nyu-visionx/VSI-Bench", tmp_path / "out") == 0
    assert (results(tmp_path / "out")["score"], predictions(tmp_path / "out")) == (100, [8])
    assert asked[-1] == ("nyu-visionx/VSI-Bench", "dataset", "scannet*.zip")


def test_recall_is_read_from_a_table_for_each_length(data, tmp_path):
    (data / "test.parquet").unlink()
    for length in ("10mins", "30mins"):
        one = {"video_path": "10mins/0.mp4", "type": length, "question": "Which?", "options": ["A. x"], "answer": "A"}
        write_table(data / f"test_{length}.parquet", [one])
    assert evaluate(data, tmp_path / "out", suite="recall") == 0
    assert list(results(tmp_path / "out")["splits"]) == ["10mins", "30mins"]


def test_predictions_made_elsewhere_are_scored(tmp_path, capsys):
    logged = {"target": "20.0", "filtered_resps": ["16"], "score": row("0.mp4", 20)}
    lines = map(json.dumps, [logged, row("1.mp4", 5) | {"prediction": 5}])
    (tmp_path / "theirs.jsonl").write_bytes(("\ufeff" + "\r\n".join(lines) + "\r\n\r\n").encode())
    assert main(["score", str(tmp_path / "theirs.jsonl")]) == 0
    assert json.loads(capsys.readouterr().out)["score"] == 80


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("--split 9mins", "try one of 10mins"),
        ("--method magic", "no method magic"),
        ("--method mine:Nothing", "can't load"),
        ("--method nosense", "can't answer the count suite"),
        ("--option exrta=1", "extra"),
        ("--option extra=many", "a value like 0"),
        ("--variant speed:0", "from 0.01 to 100"),
        ("--variant reverse", "streaming"),
    ],
)
def test_a_mistaken_command_gets_one_line(data, tmp_path, capsys, more, cause):
    assert evaluate(data, tmp_path / "out", *more.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not (tmp_path / "out").exists()
