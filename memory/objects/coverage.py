"""Which keyframes the detectors can pass over.

That depends on a keyframe and the one before it alone, so forgetting a stretch changes nothing further on.
"""

from typing import Protocol

import numpy as np

from ...sensors.tracking.keyframes import MOVED_PX, SURPRISING

# The share of a keyframe's corners that must have been tracked from the one before. Most of a fast pan's are not.
COVERED = 0.2
# The first keyframe in each such stretch of a source's time is always detected. A walk gives about two.
PERIOD_S = 1.0


class Tracked(Protocol):
    @property
    def points(self) -> np.ndarray: ...

    @property
    def track_ids(self) -> np.ndarray: ...


def is_in_one_period(time_s: float, before_s: float) -> bool:
    return time_s // PERIOD_S == before_s // PERIOD_S


def adds_little(now: Tracked, before: Tracked, surprise: float) -> bool:
    """Whether a keyframe shows much of what the one before it did, and was kept only because the camera moved."""
    ids, here, there = np.intersect1d(now.track_ids, before.track_ids, return_indices=True)
    moved_px = np.linalg.norm(now.points[here] - before.points[there], axis=1)[ids >= 0]
    is_covered = surprise <= SURPRISING and len(moved_px) > COVERED * (now.track_ids >= 0).sum()
    return bool(is_covered and np.median(moved_px) > MOVED_PX)
