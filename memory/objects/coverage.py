"""Which keyframes the detectors can pass over."""

from typing import Protocol

import numpy as np

from ...sensors.tracking.keyframes import MOVED_PX, SURPRISING

# The share of a keyframe's corners that must have been tracked from the one before. Most of a fast pan's are not.
COVERED = 0.2


class Tracked(Protocol):
    @property
    def points(self) -> np.ndarray: ...

    @property
    def track_ids(self) -> np.ndarray: ...


def adds_little(now: Tracked, before: Tracked, surprise: float) -> bool:
    """Whether a keyframe shows much of what the one before it did, and was kept only because the camera moved."""
    ids, here, there = np.intersect1d(now.track_ids, before.track_ids, return_indices=True)
    moved_px = np.linalg.norm(now.points[here] - before.points[there], axis=1)[ids >= 0]
    is_covered = surprise <= SURPRISING and len(moved_px) > COVERED * (now.track_ids >= 0).sum()
    return bool(is_covered and np.median(moved_px) > MOVED_PX)
