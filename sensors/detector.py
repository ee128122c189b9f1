"""Boxes for the 80 kinds of thing that DETR knows. It parts a crowd of chairs better than the spotter does."""

import numpy as np
from scipy.special import softmax

from .boxes import area, distinct, from_centres
from .regions import Detections, is_large_enough
from .runtime import Runner

CONFIDENT = 0.6
MOST_DETECTIONS = 24


def detect(detr: Runner, rgb: np.ndarray) -> Detections:
    logits, centred = detr.run(rgb[None])
    chances = softmax(logits[0], axis=1)[:, :-1]
    boxes = from_centres(centred[0]).clip(0, 1) * np.tile(rgb.shape[1::-1], 2).astype(np.float32)
    scores = chances.sum(1)
    kept = distinct(boxes, scores * is_large_enough(boxes), CONFIDENT, 0.6)
    # A shelf of books must not crowd out the furniture.
    kept = sorted(kept, key=lambda query: -scores[query] * area(boxes[query]) ** 0.2)[:MOST_DETECTIONS]
    labels = [detr.facts["labels"][index] for index in chances[kept].argmax(1).tolist()]
    return Detections(boxes[kept], scores[kept], np.array(labels, str))
