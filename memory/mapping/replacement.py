"""A shot that goes over the whole of an earlier one, and further, replaces it.

One unbroken scan maps better than two pieces joined, and a room's count then doesn't depend on a false start.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...sensors.data.boxes import iou
from ...sensors.tracking.keyframes import View
from ..storage.records import Keyframe
from ..storage.store import Store
from .segments import LAPSE_S, SHORT_SHOT
from .shots import SPARSE_GAP_S, centre

RETRACED_SHARE = 0.9
# Replacing means looking at the shot again, all at once. Longer shots are joined instead.
LONGEST = 600


class Retraces:
    """Follows which earlier keyframes the present shot has retraced."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._start(0.0)

    def outgrown_shot(self, keyframe: Keyframe) -> dict[int, int] | None:
        """Takes each new keyframe. Returns an outgrown shot's keyframes, each with the one that now stands for it."""
        if keyframe.id == keyframe.shot_id:
            self._start(keyframe.time_s)
        self._is_sparse |= keyframe.gap_s >= SPARSE_GAP_S and keyframe.id != keyframe.shot_id
        if self._is_sparse or keyframe.id - keyframe.shot_id >= LONGEST:
            return None
        if keyframe.retraces is None:
            self._novel += 1
        elif (shot_id := self._store.keyframe(keyframe.retraces).shot_id) != keyframe.shot_id:
            self._by_shot[shot_id][keyframe.retraces] = keyframe.id
        for shot_id, retracers in self._by_shot.items():
            if self._novel >= SHORT_SHOT and (found := self._replacements(shot_id, retracers, keyframe.time_s)):
                del self._by_shot[shot_id]
                return found
        return None

    def _replacements(self, shot_id: int, retracers: dict[int, int], now_s: float) -> dict[int, int] | None:
        shot = self._store.shot(shot_id, LONGEST)
        is_outlasted = now_s - self._start_s > shot[-1].time_s - shot[0].time_s + 2 * LAPSE_S
        if len(shot) < SHORT_SHOT or not is_outlasted or self._novel < len(shot) / 5:
            return None
        ids, retraced = np.array([keyframe.id for keyframe in shot]), np.array(list(retracers))
        distances = np.abs(ids[:, None] - retraced)
        if (distances.min(1) <= 1).mean() < RETRACED_SHARE:
            return None
        return {old: retracers[nearest] for old, nearest in zip(ids.tolist(), retraced[distances.argmin(1)].tolist())}

    def _start(self, time_s: float) -> None:
        self._start_s, self._novel, self._is_sparse = time_s, 0, False
        self._by_shot = defaultdict[int, dict[int, int]](dict)


def stored_view(store: Store, keyframe: Keyframe) -> View:
    geometry = store.geometry(keyframe.id)
    tracked = geometry.track_ids >= 0
    points = geometry.points[tracked] + centre((keyframe.width, keyframe.height))
    return View(
        keyframe.time_s, store.jpeg(keyframe.id), keyframe.source_scale, points, geometry.track_ids[tracked],
        keyframe.surprise, follows=keyframe.id != keyframe.shot_id, measurements=geometry.measurements,
        framing=keyframe.framing,
    )  # fmt: skip


def successors(store: Store, detection_id: int) -> Iterator[int]:
    """The detection, and those that stand for it in the shots that replaced its own, so that its id still resolves."""
    if not store.has_detection(detection_id):
        return
    detection, replacements = store.detection(detection_id), store.replacements()
    yield detection.id
    # The detectors see the first keyframe of each second, and may pass over the two after it.
    while (key := replacements.get(detection.keyframe_id)) and (
        others := store.detections([key]) or store.detections([key - 1]) or store.detections([key - 2])
    ):
        likeness = [iou(other.box, detection.box) * (other.appearance @ detection.appearance) for other in others]
        if max(likeness) < 0.2:
            return
        detection = others[int(np.argmax(likeness))]
        yield detection.id
