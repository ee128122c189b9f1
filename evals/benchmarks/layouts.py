"""Datasets that are not one table: Charades-STA, ActivityNet Captions, Causal2Needles and CLAVI, as rows.

A row may say how its video is played: `pieces` of it end to end, after `noise_s` of noise, with a `narration`.
"""

import json
import random
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...sensors.data.text_files import read_text
from ...sensors.errors import HippocamError

Row = dict[str, Any]
VIDEO_SUFFIXES = (".mp4", ".mkv", ".webm", ".avi")
# The seconds of noise that the two out-of-distribution splits put first.
SHIFTS_S = {"charades": (10, 15), "activitynet": (30, 60)}
WINDOW = 5
FURTHEST_NONCAUSAL = 21
CLAVI_FOLDERS = ("data/json_files", "json_files")
CLAVI_KINDS = {0: "existence", 1: "existence", 4: "begin_end", 5: "begin_end", 8: "before_after", 9: "before_after"}


def grounding_rows(folder: Path) -> Iterator[Row]:
    """JSON files that map a video's id to its timestamps and sentences, or that hold one video's.

    A span that runs past its video's end stays as it is, since published scores count that part as missed.
    """
    for path in sorted(folder.glob("*.json")):
        videos = _json(path)
        for name, video in ({path.stem: videos} if "sentences" in videos else videos).items():
            shifts_s = SHIFTS_S["activitynet" if name.startswith("v_") else "charades"]
            for split, noise_s in zip(("test", "ood1", "ood2"), (0, *shifts_s)):
                for (start_s, end_s), sentence in zip(video["timestamps"], video["sentences"], strict=True):
                    question = f"When does this happen: {sentence.strip().rstrip('.')}?"
                    yield {
                        "video_path": _video(folder, name),
                        "split": split,
                        "noise_s": noise_s,
                        "question": question,
                        "span": [start_s + noise_s, end_s + noise_s],
                    }


def causal_rows(folder: Path) -> Iterator[Row]:
    """Each question's window is drawn as published, but from a seed."""
    stories = _json(folder / "annotations.json")
    for path in sorted(folder.glob("questions/*/*/*.json")):
        collection, kind = path.parts[-3:-1]
        story, last_pair = stories["en" if collection == "symon" else collection][path.stem], None
        for question, ((cause, effect), *more) in _json(path).items():
            lead = min(random.Random(f"{path.stem} {question}").randint(0, WINDOW), cause)
            clips = story["annotations"][cause - lead : effect + WINDOW - lead + 1]
            texts, scenes = list(story["texts"]), [effect - cause + lead + 1, lead + 1]
            if kind == "2needle":
                texts[cause], texts[effect] = more[0]
            row = {
                "video_path": f"videos/{collection}/{path.stem}.mp4",
                "pieces": [[clip["begin_time"], clip["end_time"]] for clip in clips],
                "narration": " ".join(text.strip() for text in texts),
                "question": question,
            }
            if kind == "1needle":
                yield row | {"split": "causal", "scenes": scenes[1:]}
            elif kind == "1needle_noncausal" and effect - cause <= FURTHEST_NONCAUSAL:
                yield row | {"split": "noncausal", "scenes": scenes[:1] if last_pair == (cause, effect) else scenes[1:]}
            elif kind == "2needle":
                (choices, letter), parts = more[1:3]
                stem, *options = re.split(r"\s+(?=\(?[A-D][.)]\s)", choices.strip())
                yield row | {"split": "description", "question": stem, "options": options, "answer": letter}
                row |= {"question": " ".join(parts)}
                yield row | {"split": "grounding", "scenes": scenes}
                backwards = [len(clips) + 1 - scene for scene in scenes]
                yield row | {"split": "grounding_reverse", "pieces": row["pieces"][::-1], "scenes": backwards}
            last_pair = cause, effect


def clavi_rows(folder: Path) -> Iterator[Row]:
    """Both videos of a pair are cut from Charades as they play."""
    tables = next((folder / place for place in CLAVI_FOLDERS if (folder / place).is_dir()), folder)
    segments = _json(tables / "test_annotations.json")
    for asked in _clavi_questions(tables):
        pair, _, number = asked["video_name"].rpartition("_")
        out_a, in_a, in_b, out_b = (float(segments[pair]["ext"][key]) for key in ("out_a", "in_a", "in_b", "out_b"))
        yield {
            "video_path": _video(folder, segments[pair]["vid_id"]),
            "pieces": [[out_a, out_b]] if number == "1" else [[in_b, out_b], [in_a, in_b], [out_a, in_a]],
            "pair": pair,
            "kind": CLAVI_KINDS.get(int(asked["type"]) % 16, "negative_control"),
            "question": asked["question"],
            "answer": asked["answer"],
        }


def _clavi_questions(folder: Path) -> list[Row]:
    """Each with its answer, from the release's two files or from one that has them joined."""
    if (joined := folder / "test_questions.json").exists():
        return _json(joined)
    questions = _json(folder / "test_q.json")
    answers = {answer["question_id"]: answer for answer in _json(folder / "test_a.json")}
    if len(answers) != len(questions) or answers.keys() != {asked["question_id"] for asked in questions}:
        raise HippocamError(f"{folder}: test_a.json needs one answer for each question_id of test_q.json")
    return [asked | answers[asked["question_id"]] for asked in questions]


LAYOUTS = {"grounding": grounding_rows, "causal": causal_rows, "clavi": clavi_rows}


def layout_rows(suite: str, folder: Path) -> list[Row]:
    try:
        return list(LAYOUTS[suite](folder))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise HippocamError(f"{folder} is not laid out as the {suite} suite is: {error!r}") from error


def _json(path: Path) -> Any:
    try:
        return json.loads(read_text(path))
    except ValueError as error:
        raise HippocamError(f"{path}: not JSON: {error}") from error


def _video(folder: Path, name: str) -> str:
    names = [f"{place}{name}{suffix}" for place in ("videos/", "") for suffix in VIDEO_SUFFIXES]
    return next((one for one in names if (folder / one).exists()), names[0])
