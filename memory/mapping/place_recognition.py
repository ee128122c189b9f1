"""Finds what a new keyframe has in common with stored ones: FAISS proposes, and geometry checks."""

from collections import Counter
from collections.abc import Callable

import cv2
import numpy as np
from scipy.spatial import KDTree

from ...sensors.tracking.change import solid_share, thumbnail, unexplained
from ...sensors.tracking.features import Features, match_features, spread
from ...sensors.tracking.keyframes import View
from ..storage.records import Geometry, Keyframe, Link
from ..storage.store import Store
from ..storage.vectors import VectorIndex
from .odometry import WINDOW, locate
from .shots import centre

CANDIDATES = 5
FEWEST_MATCHES = 15
# Until this long has passed, a look back at the same spot is part of the first, careful look.
RETRACE_AFTER_S = 45.0
RETRACE_COVER = 0.85
RETRACE_CHANGE = 0.002


class PlaceRecogniser:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._index = VectorIndex(store, "place")
        self.retracing: int | None = None
        """The earlier keyframe that the last one retraced."""

    def recognise(
        self, keyframe: Keyframe, view: View, geometry: Geometry, place: Callable[[], np.ndarray]
    ) -> tuple[list[Link], int | None]:
        """Its links, and the keyframe that it retraces. The whole memory is searched only off a retraced path."""
        links, tried = list[Link](), set[int]()

        def is_retrace(candidates: list[int]) -> bool:
            links.extend(self._links(keyframe, view.features, geometry, [c for c in candidates if c not in tried]))
            links.sort(key=lambda link: -len(link.pairs))
            tried.update(candidates)
            self.retracing = self._retraced(keyframe, view, links)
            return self.retracing is not None

        if self.retracing is None or not is_retrace(self._around(self.retracing)):
            is_retrace(self._candidates(keyframe, place()))
        return links, self.retracing

    def remember(self, keyframe_id: int, place: np.ndarray, features: Features) -> None:
        self._index.add(keyframe_id, place)
        self._store.add_descriptors(keyframe_id, features)

    def _candidates(self, keyframe: Keyframe, place: np.ndarray) -> list[int]:
        """The likeliest earlier keyframes, at most two of a shot, so that a look-alike can't hide the true place."""
        chosen, taken = [], Counter[int]()
        recent = max(keyframe.shot_id, keyframe.id - WINDOW)
        for earlier_id, _ in self._index.search(place, 60):
            shot_id = self._store.keyframe(earlier_id).shot_id
            if earlier_id < recent and taken[shot_id] < 2:
                chosen.append(earlier_id)
                taken[shot_id] += 1
        return chosen[:CANDIDATES]

    def _around(self, earlier_id: int) -> list[int]:
        """Where a camera that has just retraced this keyframe is likely to be next."""
        return [other for other in range(earlier_id - 1, earlier_id + 3) if other in self._index]

    def _links(self, keyframe: Keyframe, features: Features, geometry: Geometry, candidates: list[int]) -> list[Link]:
        """The candidates that share features with the keyframe."""
        links, size = [], (keyframe.width, keyframe.height)
        for earlier_id in candidates:
            pairs = match_features(features, self._store.features(earlier_id))
            if len(pairs) >= FEWEST_MATCHES:
                pose, pairs = _relocated(geometry, self._store.geometry(earlier_id), pairs)
                links.append(Link(keyframe.id, earlier_id, pairs, spread(features.points[pairs[:, 0]], size), pose))
        return links

    def _retraced(self, keyframe: Keyframe, view: View, links: list[Link]) -> int | None:
        """An earlier keyframe that, with its neighbours, shows all that the view shows and from the same spot.

        `links` must list those that share most features first.
        """
        small, features = thumbnail(view.rgb), view.features
        covered, explained = np.zeros((2, *small.shape[:2]), bool)
        usable = [link for link in links if self._is_long_ago(keyframe, self._store.keyframe(link.earlier_id))][:3]
        for link in usable:
            earlier = self._store.keyframe(link.earlier_id)
            there = self._store.features(earlier.id).points[link.pairs[:, 1]] + centre((earlier.width, earlier.height))
            motion, _ = cv2.estimateAffinePartial2D(there, features.points[link.pairs[:, 0]], method=cv2.LMEDS)
            warp, _ = cv2.findHomography(there, features.points[link.pairs[:, 0]], cv2.USAC_DEFAULT, 6)
            # A closer look at a known object shows more than the stored one did.
            if motion is None or warp is None or not 0.8 < np.linalg.norm(motion[:, 0]) < 1.25:
                continue
            differs, covers = unexplained(thumbnail(self._store.image(earlier.id)), small, warp)
            covered |= covers
            explained |= covers & ~differs
            if covered.mean() >= RETRACE_COVER and solid_share(covered & ~explained) <= RETRACE_CHANGE:
                return usable[0].earlier_id
        return None

    @staticmethod
    def _is_long_ago(keyframe: Keyframe, earlier: Keyframe) -> bool:
        return earlier.shot_id != keyframe.shot_id or keyframe.time_s - earlier.time_s >= RETRACE_AFTER_S


def _relocated(here: Geometry, earlier: Geometry, pairs: np.ndarray) -> tuple[np.ndarray | None, np.ndarray]:
    """The camera's pose among the earlier keyframe's points and the pairs that agree, or else None and all pairs."""
    there, depths = earlier.points[pairs[:, 1]], earlier.depths[pairs[:, 1]]
    if earlier.measured.sum() >= 10:
        # A feature without a measured depth most likely lies on the surface of the nearest that has one.
        depths = earlier.depths[earlier.measured][KDTree(earlier.points[earlier.measured]).query(there)[1]]
    pose, agree = locate(earlier.rays(there) * depths[:, None], here.rays(here.points[pairs[:, 0]]), 6 / here.focal_px)
    return (pose, pairs[agree]) if agree.sum() >= max(12, 0.4 * len(pairs)) else (None, pairs)
