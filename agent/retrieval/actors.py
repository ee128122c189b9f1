"""Close views of the people in each keyframe. A whole picture says little of who someone is, or what they do."""

import re
from collections import Counter

import numpy as np

from ...sensors.data.boxes import area
from ..inventory.inventory import Inventory
from ..language.nouns import ACTORS

MOST_IN_A_FRAME = 2
NAMES_AN_ACTOR = re.compile(rf"\b(?:s?he|{'|'.join(sorted(ACTORS))})\b")


class Actors:
    def __init__(self, inventory: Inventory) -> None:
        taken, chosen = Counter[int](), {}
        for detection_id, key, _ in sorted(inventory.store.people(), key=lambda one: -float(area(one[2]))):
            taken[key] += 1
            if taken[key] <= MOST_IN_A_FRAME and key in inventory.keyframes:
                chosen[detection_id] = key
        self._keyframe_ids = list(chosen.values())
        self._vectors = inventory.components.crops.vectors(list(chosen))
        self._shown = [one.retraces or one.id for one in inventory.keyframes.values()]

    def likeness(self, text: np.ndarray, of_pictures: np.ndarray) -> np.ndarray:
        """For each keyframe, the mean of the whole picture's cosine with a text and that of its likeliest person."""
        best: dict[int, float] = {}
        for key, vector in zip(self._keyframe_ids, self._vectors):
            best[key] = max(float(vector @ text), best.get(key, -1.0))
        return (of_pictures + [best.get(key, whole) for key, whole in zip(self._shown, of_pictures)]) / 2
