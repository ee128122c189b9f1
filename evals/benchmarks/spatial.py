"""VSI-Bench's tasks, and how its own code reads a reply and averages them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

NUMBERS = ("object_counting", "object_abs_distance", "object_size_estimation", "room_size_estimation")
DIRECTIONS = ("object_rel_direction_easy", "object_rel_direction_medium", "object_rel_direction_hard")
LETTERS = ("object_rel_distance", *DIRECTIONS, "route_planning", "obj_appearance_order")
# The column that marks a row of the spatial suite, and names its question type.
TASK = "task"


def spatial_rows(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Each question type is a split."""
    known = (row for row in rows if row.get("question_type") in (*NUMBERS, *LETTERS))
    return [row | {TASK: row["question_type"], "split": row["question_type"]} for row in known]


def first_word(reply: object) -> str:
    return str(reply).split(" ")[0].rstrip(".").strip()


def as_number(reply: object) -> float | None:
    try:
        return float(first_word(reply))
    except ValueError:
        return None


def task_scores(tasks: Sequence[str], scores: Sequence[float]) -> dict[str, float]:
    """The mean of each question type, with the three of direction averaged into one task."""
    by_type, by_task = defaultdict[str, list[float]](list), defaultdict[str, list[float]](list)
    for task, score in zip(tasks, scores):
        by_type[task].append(score)
    for task, own in by_type.items():
        by_task["object_rel_direction" if task in DIRECTIONS else task].append(float(np.mean(own)))
    return {task: float(np.mean(own)) for task, own in by_task.items()}


def task_weights(rows: Sequence[Mapping[str, Any]]) -> np.ndarray:
    """Each row's share of the overall score, which is the mean over tasks. Other suites' rows all weigh the same."""
    tasks = [row.get(TASK) for row in rows]
    directions = len(set(tasks).intersection(DIRECTIONS))
    sizes = {task: tasks.count(task) * (directions if task in DIRECTIONS else 1) for task in set(tasks)}
    weights = np.array([1 / sizes[task] for task in tasks])
    return weights / weights.sum()
