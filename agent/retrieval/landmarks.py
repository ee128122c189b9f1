"""What stood beside something, in the keyframe that shows it."""

import numpy as np

from ...sensors.data.boxes import area, iou
from .search import Glimpse, Search

# Gaps between boxes are counted in these.
STRIDE_PX = 60
SIZEABLE_PX = 150


def nearness(search: Search, glimpse: Glimpse, landmark: str) -> float:
    """The log odds, roughly, that the landmark stands beside the glimpse."""
    rows, gaps = _beside(search, glimpse)
    by_detections = (search.fits(landmark, rows).clip(-6, 2) - gaps).max(initial=-6)
    return float(
        by_detections + 0.3 * search.lifts(landmark)[np.searchsorted(search.keyframe_ids, glimpse.keyframe_id)]
    )


def landmark_of(search: Search, glimpse: Glimpse) -> str | None:
    """The name of the sizeable thing that is plainest and nearest."""
    (rows, gaps), inventory, scores = _beside(search, glimpse), search.inventory, dict[str, float]()
    ids, vocabulary = search.detections.table["id"][rows].tolist(), inventory.vocabulary
    likely = inventory.likely_by_detection
    names = {own: (likely[own].name, likely[own].confidence) for own in ids if own in likely}
    if not names:
        namer = inventory.components.single_frames.namer(list(map(inventory.detection, ids)))
        named = zip(namer.instances, namer.listing)
        names = {
            one.detection_ids[0]: (vocabulary.family(own.name), own.confidence) for one, own in named if own.is_counted
        }
    for gap, box, own in zip(gaps.tolist(), search.detections.table["box"][rows], ids):
        name, confidence = names.get(own, (None, 0))
        if name and name != vocabulary.family(glimpse.noun):
            score = 2 * confidence + min(np.log(area(box) / SIZEABLE_PX**2), 0.5) - 1.5 * gap
            scores[name] = max(score, scores.get(name, -np.inf))
    return max(scores, key=scores.__getitem__, default=None)


def _beside(search: Search, glimpse: Glimpse) -> tuple[np.ndarray, np.ndarray]:
    """The other regions of its keyframe, and how far each is from it."""
    shown_by = search.inventory.keyframes[glimpse.keyframe_id].retraces or glimpse.keyframe_id
    rows, own = search.detections.rows_of([shown_by]), glimpse.detection_id
    if glimpse.instance:
        own = dict(zip(glimpse.instance.keyframe_ids, glimpse.instance.detection_ids)).get(shown_by)
    if own is None:
        return rows, np.zeros(len(rows))
    boxes, box = search.detections.table["box"][rows], search.inventory.detection(own).box
    gaps = np.linalg.norm(np.maximum(boxes[:, :2] - box[2:], box[:2] - boxes[:, 2:]).clip(0), axis=1)
    # Things that stand side by side reach about as low in the picture.
    gaps = (gaps + 0.3 * np.abs(boxes[:, 3] - box[3])) / STRIDE_PX
    is_other = (iou(boxes, box) < 0.5) & (area(boxes) > 0.5 * area(box))
    return rows[is_other], gaps[is_other]
