"""The figures that a benchmark reports beside its score, each from 0 to 100."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

Row = Mapping[str, Any]
NEEDLE_TOLERANCE_S = 2.0
RECALL_AT = (0.3, 0.5, 0.7)
COMPLEMENTS = {"before_after", "begin_end"}


def temporal_iou(predicted: object, truth: Sequence[float]) -> float:
    if not (isinstance(predicted, list) and len(predicted) == 2):
        return 0.0
    (start, end), (true_start, true_end) = predicted, truth
    whole = max(end, true_end) - min(start, true_start)
    return max(min(end, true_end) - max(start, true_start), 0) / whole if whole > 0 else 0.0


def scenes_right(row: Row) -> list[bool]:
    """One scene may be named anywhere in the reply. Of two, the first that is named for each part counts."""
    reply = str(row.get("prediction") or "")
    if len(row["scenes"]) == 1:
        return [bool(re.search(rf"\b{row['scenes'][0]}\b", reply))]
    named = (re.search(rf"Scene (\d+) for Part {part}", reply) for part in (1, 2))
    return [bool(found and int(found[1]) == scene) for found, scene in zip(named, row["scenes"])]


def figures(rows: Sequence[Row], scores: Sequence[float]) -> dict[str, float]:
    marks = defaultdict[str, list[bool]](list)
    for row, score in zip(rows, scores):
        if "span" in row:
            for least in RECALL_AT:
                marks[f"R@{least}"].append(score >= least)
        if len(row.get("scenes") or ()) == 2:
            for part, is_right in enumerate(scenes_right(row), 1):
                marks[f"part {part}"].append(is_right)
        if row.get("needle_times") and "moments" in row:
            errors_s = [abs(found - true) for found, true in zip(row["moments"], row["needle_times"])]
            is_whole = len(row["moments"]) == len(row["needle_times"])
            marks["all moments"].append(is_whole and max(errors_s) <= NEEDLE_TOLERANCE_S)
    paired = [(row, score == 1) for row, score in zip(rows, scores) if "pair" in row and "kind" in row]
    for name, is_complement in (("complement", True), ("control", False)):
        own = [pair for pair in paired if (pair[0]["kind"] in COMPLEMENTS) == is_complement]
        marks[f"video-consistent, {name}"] = _consistent(own, lambda row: (row["pair"], row["question"]))
        marks[f"text-consistent, {name}"] = _consistent(own, _with_its_complement)
    return {name: round(100 * sum(own) / len(own), 2) for name, own in marks.items() if own}


def _with_its_complement(row: Row) -> Hashable:
    """Existence questions have no complement in words, so a video's are taken together."""
    wording = re.sub(r"\b(?:before|after|beginning|end)\b", "", row["question"]) * (row["kind"] != "existence")
    return row["video_path"], json.dumps(row.get("pieces")), row["kind"], wording


def _consistent(marked: Iterable[tuple[Row, bool]], key: Callable[[Row], Hashable]) -> list[bool]:
    groups = defaultdict[Hashable, list[bool]](list)
    for row, is_right in marked:
        groups[key(row)].append(is_right)
    return [all(own) for own in groups.values() if len(own) > 1]
