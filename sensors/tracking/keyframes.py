"""Chooses the frames worth remembering, by motion, sharpness and surprise."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ..data.frames import Frame
from ..data.framing import Framing
from ..data.images import equalised_grey, from_jpeg, to_jpeg
from ..data.masks import is_clear
from ..data.measurements import Measurements
from .change import CHANGED_LEVELS, solid_share, thumbnail, unexplained
from .edits import EditFinder
from .features import Features, find_features, spread
from .tracks import RIM_PX, PointTracker

# Following points at more than 25 frames a second adds cost and no accuracy.
TRACKING_STEP_S = 0.039
KEYFRAME_MOTION_PX = 70
MOVED_PX = 8
FEW_POINTS = 60
AT_REST_PX = 0.15
SHORTEST_GAP_S = 0.39
LONGEST_GAP_S = 0.99
BREAK_S = 3.0
PATIENCE_S = 0.55
# Shares of the image that the previous frame, or keyframe, must fail to explain.
SURPRISING = 0.015
CHANGING = 0.002
CUT = 0.08
# Points on a logo or a caption outlive a cut. They stand still, and reach at most this share of the picture.
OVERLAID = 0.4


@dataclass(frozen=True)
class View:
    """A frame chosen as a keyframe, at working size, with the points tracked into it.

    The models see the picture as it is stored, so that what they made of it can be made again from the memory.
    """

    time_s: float
    jpeg: bytes
    source_scale: float
    """Pixels of the source frame for each pixel of `rgb`."""
    points: np.ndarray
    track_ids: np.ndarray
    surprise: float
    """The share of the image, 0 to 1, that the frame before does not explain."""
    follows: bool
    """Whether the picture ran on from the previous keyframe without a cut."""
    measurements: Measurements
    framing: Framing | None = None
    """None if it is the whole frame as it came."""

    @cached_property
    def rgb(self) -> np.ndarray:
        return from_jpeg(self.jpeg)

    @cached_property
    def grey(self) -> np.ndarray:
        return equalised_grey(self.rgb)

    @cached_property
    def features(self) -> Features:
        features = find_features(self.grey)
        if not (self.framing and self.framing.mask):
            return features
        kept = is_clear(self.framing.masked, features.points, RIM_PX // 2)
        return Features(features.points[kept], features.descriptors[kept])

    @property
    def size(self) -> tuple[int, int]:
        return self.rgb.shape[1], self.rgb.shape[0]


@dataclass(frozen=True)
class _Seen:
    time_s: float
    rgb: np.ndarray
    grey: np.ndarray
    small: np.ndarray
    source_scale: float
    measurements: Measurements


class KeyframeSelector:
    """Sees every frame of one source, and keeps only the last frame and keyframe, and a few seconds of thumbnails."""

    edit_s: float | None = None
    """While a dissolve or a fade is passed over: the keyframes after this time were part of it."""

    def __init__(self) -> None:
        self._edits = EditFinder()
        self._tracker = PointTracker()
        self._last: _Seen | None = None
        self._key: _Seen | None = None
        self._checked_s = 0.0
        self._usual_sharpness = 0.0
        self._usual_surprise = 0.0
        self._is_at_rest = False
        self._read_s: dict[str, float] = {}

    def push(self, frame: Frame) -> View | None:
        """Returns the frame as a view if it is to be a keyframe."""
        last = self._last
        self._read_s |= dict.fromkeys(frame.measurements.kinds, frame.time_s)
        # Depth often comes more rarely than colour, and is worth a short wait.
        is_whole = all(read_s == frame.time_s or frame.time_s - read_s > PATIENCE_S for read_s in self._read_s.values())
        if (
            last
            and frame.time_s - last.time_s < TRACKING_STEP_S
            and frame.measurements.kinds <= last.measurements.kinds
        ):
            return None
        rgb, source_scale = frame.working()
        small = thumbnail(rgb)
        if last and self._is_as_it_was(last, frame, small) and not self._edits.needs(small):
            self._last, self._checked_s = replace(last, time_s=frame.time_s), frame.time_s
            return None
        now = _Seen(frame.time_s, rgb, equalised_grey(rgb), small, source_scale, frame.measurements)
        if last is None or last.rgb.shape != rgb.shape:
            return self._start(now)

        tracked = len(self._tracker.points)
        before = self._tracker.follow(now.grey)
        motion = _motion(before, self._tracker.points)
        surprise = _surprise(last.small, now.small, motion)
        is_cut = _is_cut(surprise, tracked, before, self._tracker.points, (rgb.shape[1], rgb.shape[0]))
        self._edits.follow(now.time_s, small, motion, now.time_s - last.time_s, is_cut)
        was_in_edit, self.edit_s = self.edit_s is not None, self._edits.since_s
        if self.edit_s is not None:
            self._last = now
            self._tracker.replenish()
            return None
        if was_in_edit:
            return self._start(now)
        if is_cut:
            return self._restart(now, surprise)
        self._last = now
        self._is_at_rest = not len(before) or np.median(np.abs(self._tracker.points - before)) < AT_REST_PX

        sharpness = float(cv2.meanStdDev(cv2.Laplacian(cv2.pyrDown(now.grey), cv2.CV_16S))[1][0, 0])
        is_sharp = sharpness >= 0.95 * self._usual_sharpness
        # The keyframe after a break in the frames is the record of that break.
        is_event = is_sudden(surprise, self._usual_surprise) or now.time_s - last.time_s > BREAK_S
        self._usual_sharpness += 0.3 * (sharpness - self._usual_sharpness)
        self._usual_surprise += 0.3 * (surprise - self._usual_surprise)
        return self._keep(now, surprise, follows=True) if is_event or self._is_due(now, is_sharp, is_whole) else None

    def _is_as_it_was(self, last: _Seen, frame: Frame, small: np.ndarray) -> bool:
        """Whether a camera at rest still shows the last picture that was followed, which had nothing new in it."""
        is_settled = self._is_at_rest and self._checked_s == last.time_s and frame.time_s - last.time_s <= BREAK_S
        is_alike = (
            is_settled and small.shape == last.small.shape and frame.measurements.kinds <= last.measurements.kinds
        )
        return is_alike and cv2.norm(small, last.small, cv2.NORM_INF) <= CHANGED_LEVELS / 2

    def _is_due(self, now: _Seen, is_sharp: bool, is_whole: bool) -> bool:
        assert self._key is not None
        tracker, gap_s = self._tracker, now.time_s - self._key.time_s
        alive = len(tracker.points)
        if alive < min(0.4 * tracker.seeded, FEW_POINTS) and gap_s >= SHORTEST_GAP_S / 2:
            return True
        if gap_s < SHORTEST_GAP_S or not is_whole:
            return False
        moved_px = float(np.median(np.linalg.norm(tracker.points - tracker.start, axis=1))) if alive else 0.0
        if moved_px > KEYFRAME_MOTION_PX * (1 if is_sharp else 1.5) or (
            alive < 0.4 * tracker.seeded and moved_px > MOVED_PX
        ):
            return True
        if now.time_s - self._checked_s < LONGEST_GAP_S:
            return False
        self._checked_s = now.time_s
        if moved_px > MOVED_PX:
            return True
        return _surprise(self._key.small, now.small, _motion(tracker.start, tracker.points)) > CHANGING

    def _start(self, now: _Seen) -> View:
        self._edits, self.edit_s = EditFinder(), None
        self._edits.follow(now.time_s, now.small, np.eye(3), 0.0, is_cut=True)
        return self._restart(now, 1.0)

    def _restart(self, now: _Seen, surprise: float) -> View:
        """Forget the shot before, so that a shot gives the same keyframes whatever precedes it."""
        self._tracker = PointTracker()
        self._tracker.follow(now.grey)
        self._last, self._usual_sharpness, self._usual_surprise = now, 0.0, 0.0
        self._is_at_rest = False
        return self._keep(now, surprise, follows=False)

    def _keep(self, now: _Seen, surprise: float, follows: bool) -> View:
        tracker = self._tracker
        tracker.replenish()
        self._key, self._checked_s = now, now.time_s
        return View(
            now.time_s,
            to_jpeg(now.rgb),
            now.source_scale,
            tracker.points,
            tracker.ids,
            surprise,
            follows,
            now.measurements,
        )


def is_sudden(surprise: float, usual: float) -> bool:
    return surprise > SURPRISING + 4 * usual


def _motion(old_points: np.ndarray, new_points: np.ndarray) -> np.ndarray:
    motion = np.eye(3)
    if len(old_points) >= 8:
        affine, _ = cv2.estimateAffinePartial2D(old_points, new_points, ransacReprojThreshold=6, maxIters=50)
        if affine is not None:
            motion[:2] = affine
    return motion


def _surprise(old: np.ndarray, new: np.ndarray, motion: np.ndarray) -> float:
    return solid_share(unexplained(old, new, motion)[0])


def _is_cut(surprise: float, tracked: int, before: np.ndarray, after: np.ndarray, size: tuple[int, int]) -> bool:
    """Of the points that were tracked, these were followed into the frame."""
    if surprise <= CUT or len(before) <= 0.1 * tracked:
        return surprise > CUT
    is_still = np.linalg.norm(after - before, axis=1) < 1
    is_overlaid = surprise > 2 * CUT and len(before) < 0.7 * tracked and spread(before[is_still], size) <= OVERLAID
    return bool(is_overlaid and (~is_still).sum() <= 0.1 * (tracked - is_still.sum()))
