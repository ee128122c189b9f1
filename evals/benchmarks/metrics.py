"""Scores, as the benchmarks' own code computes them."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...sensors.errors import HippocamError
from .figures import figures, scenes_right, temporal_iou

# As float64 these make errors of exactly 20% and 45% fail their own threshold. Published scores depend on that.
THRESHOLDS = np.linspace(0.5, 0.95, 10)
RESAMPLES = 2000


def mean_relative_accuracy(predicted: float, truth: float) -> float:
    """From 0 to 1. Where the truth is 0, only 0 scores."""
    if truth == 0:
        return float(predicted == 0)
    return float((abs(predicted - truth) / truth <= 1 - THRESHOLDS).mean())


def parse_count(reply: object) -> float | None:
    """The first number in a reply. No reply at all is None, and is wrong even where the truth is 0."""
    if reply is None or isinstance(reply, int | float):
        return None if reply is None or not math.isfinite(reply) else float(reply)
    found = re.search(r"-?\d+(?:\.\d+)?", str(reply))
    return float(found[0]) if found else 0.0


def truth_of(row: Mapping[str, Any]) -> Any:
    for column in ("answers", "answer", "ground_truth"):
        if row.get(column) not in (None, []):
            return row[column]
    raise HippocamError(f"a row has no answer, answers or ground_truth: {str(row)[:200]}")


def is_count(row: Mapping[str, Any]) -> bool:
    return row.keys().isdisjoint({"span", "scenes"}) and re.fullmatch(r"\d+(\.\d*)?", str(truth_of(row))) is not None


def score_row(row: Mapping[str, Any]) -> float:
    """From 0 to 1, for a dataset's row with its `prediction`."""
    if "span" in row:
        return temporal_iou(row.get("prediction"), row["span"])
    if row.get("scenes"):
        return float(all(scenes_right(row)))
    truth, prediction = truth_of(row), row.get("prediction")
    if isinstance(truth, list):
        replies = _listed(prediction)
        return sum(_count_score(reply, answer) for reply, answer in zip(replies, truth)) / len(truth)
    if is_count(row):
        return _count_score(_count_of(row), truth)
    if split_of(row) == "description":
        # Causal2Needles takes the first capital, from anywhere in the reply, that stands alone or before a full stop.
        return float(re.findall(r"\b[A-D]\b|[A-D](?=\.)", str(prediction or ""))[:1] == [truth])
    words, right = (re.findall(r"\w+", str(text or "").casefold()) for text in (prediction, truth))
    return float((words[:1] if row.get("options") else words) == right)


def _count_of(row: Mapping[str, Any]) -> float | None:
    """The count that was predicted. VSI-Bench, whose rows have a `ground_truth`, reads only the first word."""
    reply = row.get("prediction")
    if "ground_truth" in row and isinstance(reply, str):
        try:
            reply = float(reply.split(" ")[0].rstrip("."))
        except ValueError:
            return None
    return parse_count(reply)


def _count_score(reply: object, truth: float | str) -> float:
    count = parse_count(reply)
    return 0.0 if count is None else mean_relative_accuracy(count, float(truth))


def _listed(prediction: object) -> list[object]:
    try:
        replies = json.loads(prediction) if isinstance(prediction, str) else prediction
    except ValueError:
        return []
    return replies if isinstance(replies, list) else []


def summarise(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """The score from 0 to 100 and its 95% bootstrap interval over questions, with mean counts where there are any."""
    scores = np.array([score_row(row) for row in rows])
    rng = np.random.default_rng(0)
    means = [rng.choice(scores, len(scores)).mean() for _ in range(RESAMPLES)]
    summary = {
        "score": round(100 * float(scores.mean()), 2),
        "interval": (100 * np.percentile(means, [2.5, 97.5])).round(2).tolist(),
        "questions": len(rows),
    }
    if more := figures(rows, scores.tolist()):
        summary["figures"] = more
    if counts := [(_count_of(row) or 0, float(truth_of(row))) for row in rows if is_count(row)]:
        summary["mean_prediction"], summary["mean_truth"] = np.mean(counts, axis=0).round(2).tolist()
    return summary


def split_of(row: Mapping[str, Any]) -> str:
    return str(row.get("split") or row.get("type") or row.get("dataset") or "all")


def summarise_splits(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    by_split = defaultdict[str, list[Mapping[str, Any]]](list)
    for row in rows:
        by_split[split_of(row)].append(row)
    return summarise(rows) | {"splits": {split: summarise(own) for split, own in by_split.items()}}


def best_constant(truths: Sequence[float]) -> int:
    """The one count that scores best on these answers."""
    values, repeats = np.unique(truths, return_counts=True)
    guesses = range(int(values[-1]) + 1)
    return max(guesses, key=lambda guess: repeats @ [mean_relative_accuracy(guess, value) for value in values])
