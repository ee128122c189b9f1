"""The shot being watched: its keyframes' points, joined into tracks and located."""

import numpy as np

from ...sensors.data.framing import Framing
from ...sensors.tracking.features import NO_MATCHES, Features, match_features, spread
from ...sensors.tracking.keyframes import View
from ...sensors.tracking.tracks import firmness
from ..storage.records import Geometry
from .odometry import Odometry

# Frames this far apart, such as photos, lose their tracks without any cut.
SPARSE_GAP_S = 0.3
# Matched features are placed less exactly than tracked corners, and slip along floorboards.
FEATURE_WEIGHT = 0.4
GIVES_METRES = {"depth_m", "world_from_camera"}


class Shot:
    """An unbroken run of keyframes, of which `id` is the first."""

    def __init__(self, first_keyframe_id: int, odometry: Odometry) -> None:
        self.id = first_keyframe_id
        self._odometry = odometry
        self._features: Features | None = None
        self._feature_ids = np.empty(0, np.int32)
        self._features_seen = 0
        self.track_offset = 0
        self._next_track = 0
        self._size = (0, 0)
        self._kinds = frozenset[str]()
        self._camera: Framing | None = None

    def runs_on_to(self, view: View, gap_s: float) -> bool:
        """`gap_s` is the time since the frame before the view."""
        if view.measurements.kinds & GIVES_METRES and not self._kinds & GIVES_METRES:
            # A shot keeps the scale that it opened with.
            return False
        if _camera(view) != self._camera:
            return False
        if view.follows or "world_from_camera" in view.measurements.kinds & self._kinds:
            return True
        if gap_s < SPARSE_GAP_S or self._features is None or view.size != self._size:
            return False
        pairs = match_features(view.features, self._features)
        return len(pairs) >= 25 and spread(view.features.points[pairs[:, 0]], view.size) >= 0.15

    def add(self, view: View) -> list[Geometry]:
        """Returns the geometry of the latest keyframes, this one last."""
        features, self._kinds = view.features, self._kinds | view.measurements.kinds
        pairs = match_features(features, self._features) if self._features else NO_MATCHES
        feature_ids = -1 - self._features_seen - np.arange(len(features.points), dtype=np.int32)
        feature_ids[pairs[:, 0]] = self._feature_ids[pairs[:, 1]]
        self._features, self._feature_ids, self._size = features, feature_ids, view.size
        self._camera = _camera(view)
        self._features_seen += len(feature_ids)
        if not view.follows:
            # The tracker has started again from id 0.
            self.track_offset = self._next_track
        track_ids = view.track_ids + self.track_offset
        self._next_track = max(self._next_track, int(track_ids.max(initial=-1)) + 1)

        points = np.vstack([features.points, view.points])
        weights = firmness(view.grey, points)
        weights[: len(feature_ids)] *= FEATURE_WEIGHT
        centred = points - centre(view.size)
        ids = np.concatenate([feature_ids, track_ids], dtype=np.int32)
        return self._odometry.add(view.time_s, centred, ids, weights, view.measurements)


def centre(size: tuple[int, int]) -> np.ndarray:
    return (np.array(size, np.float32) - 1) / 2


def _camera(view: View) -> Framing | None:
    """One shot has one lens, and one way up."""
    return view.framing.camera if view.framing and not view.framing.camera.is_plain else None
