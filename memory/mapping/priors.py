"""Squares the caller's poses and depth with what the picture shows."""

import logging

import numpy as np

from ...sensors.data.parallax import BELIED, ZOOMS, Matches, scales_differ
from ..storage.records import Geometry

log = logging.getLogger(__name__)

FEWEST_POINTS = 12
# A step is belied when its points miss by this many pixels, and by this share of how far they moved.
MISS_PX, MISS_SHARE = 4.0, 0.4
# Of this many recent steps, the poses are given up when most are belied.
JUDGED = 8
DEPTH_RANGE_M = (0.25, 100.0)
# Each keyframe takes this much of its depth image's scale on trust, and the rest from the keyframe before.
DEPTH_TRUST = 0.1
SET_ASIDE = (
    "The poses don't match how the picture moves, so they are set aside. They must be world_from_camera (not its "
    "inverse), in metres, with x right, y down and z forward, and on the frames' clock; a quaternion ends with w."
)
OTHER_SCALE = (
    "The depth puts the scene %.3g times as far away as the poses do, so distances are not given in metres. "
    "Poses must be in metres, and depth in float metres or uint16 millimetres."
)


class PosePriors:
    """Follows the caller's poses step by step, so that a jump in them, as when their loop closes, tears no map."""

    def __init__(self) -> None:
        self._by_time: dict[float, np.ndarray] = {}
        self._verdicts: list[bool] = []
        self._is_given_up = False
        self._ratios: list[float] = []
        self._misfits: list[float] = []

    def place(self, new: Geometry, window: list[Geometry], knows_lens: bool) -> None:
        """Put the new keyframe where the caller says, unless the picture belies it."""
        if window and len(self._ratios) < JUDGED and not scales_differ(self._ratios):
            self._compare_scales(window[-1], new)
        if (pose := new.measurements.world_from_centre()) is None or self._is_given_up:
            return
        self._by_time = {frame.time_s: self._by_time[frame.time_s] for frame in window if frame.is_posed}
        for last in reversed(window):
            if (last_pose := last.measurements.world_from_centre()) is not None:
                step = np.linalg.inv(pose) @ last_pose
                if not self._is_believed(last, new, step, knows_lens):
                    # The first pose was taken on trust, and others may have passed by chance.
                    for frame in window:
                        frame.is_posed &= not self._is_given_up
                    return
                new.camera_from_shot = step @ self._by_time.get(last.time_s, last.camera_from_shot)
                break
        new.is_posed, self._by_time[new.time_s] = True, new.camera_from_shot

    def of(self, window: list[Geometry]) -> dict[int, np.ndarray]:
        """Where the caller puts the frames, by their place in the window."""
        return {index: self._by_time[frame.time_s] for index, frame in enumerate(window) if frame.is_posed}

    def _compare_scales(self, last: Geometry, new: Geometry) -> None:
        """Only to tell the caller early. What is claimed is decided in `metres.py`."""
        if last.measurements.depth_m is None or not (given := given_step(last, new)):
            return
        if ratio := given[0].depth_ratio(given[1], new.focal_px):
            self._ratios.append(ratio)
            if scales_differ(self._ratios):
                log.warning(OTHER_SCALE, np.median(self._ratios))

    def _is_believed(self, last: Geometry, new: Geometry, new_from_last: np.ndarray, knows_lens: bool) -> bool:
        matches, there = _shared(last, new)
        if len(there) < FEWEST_POINTS:
            return True
        known = last.measured[there, None] & last.is_metric
        within = np.where(known, last.depths[there, None] * np.array([0.7, 1.4]), DEPTH_RANGE_M)
        focals_px, moved_px = new.focal_px * (np.ones(1) if knows_lens else ZOOMS), matches.moved_px
        miss_px = min(float(np.median(matches.triangulated(new_from_last, one, within)[1])) for one in focals_px)
        agrees = miss_px < MISS_PX + MISS_SHARE * moved_px
        if moved_px > MISS_PX or not agrees:
            self._verdicts = [*self._verdicts, agrees][-JUDGED:]
        # Poses in another convention may pass that test step after step, so the first ones face a harder one.
        if is_first := len(self._misfits) < JUDGED and matches.has_moved:
            self._misfits.append(min(float(matches.misfit(new_from_last, one)) for one in focals_px))
        starts_badly = is_first and len(self._misfits) == JUDGED and np.mean(self._misfits) > BELIED
        if starts_badly or self._verdicts.count(False) > JUDGED / 2:
            log.warning(SET_ASIDE)
            self._is_given_up = True
        return agrees and not self._is_given_up


def given_step(last: Geometry, new: Geometry) -> tuple[Matches, np.ndarray] | None:
    """The points that two keyframes share, and the caller's step between them. None unless it can be judged."""
    before, after = last.measurements.world_from_centre(), new.measurements.world_from_centre()
    if before is None or after is None:
        return None
    matches, _ = _shared(last, new)
    return (matches, np.linalg.inv(after) @ before) if len(matches.before) >= FEWEST_POINTS else None


def _shared(last: Geometry, new: Geometry) -> tuple[Matches, np.ndarray]:
    """The points that both have, and their indices in the first."""
    _, here, there = np.intersect1d(new.track_ids, last.track_ids, return_indices=True)
    return Matches(last.points[there], new.points[here], last.measurements.depth_at(last.points[there])), there


def level_depth(new: Geometry, window: list[Geometry]) -> None:
    """Depth estimated from one image has a new scale each frame. Tracked points carry a steady one."""
    if new.measurements.depth_m is None or not window:
        return
    last = window[-1]
    _, here, there = np.intersect1d(new.track_ids, last.track_ids, return_indices=True)
    step = new.camera_from_shot @ np.linalg.inv(last.camera_from_shot)
    carried = (last.rays(last.points[there]) * last.depths[there, None]) @ step[2, :3] + step[2, 3]
    ratios = carried / new.depth_at(new.points[here])
    if len(ratios := ratios[last.measured[there] & (ratios > 0)]) >= FEWEST_POINTS:
        gain = float(np.median(ratios))
        # A true sensor is within this, and is left alone.
        new.depth_gain = gain ** (1 - DEPTH_TRUST) if abs(np.log(gain)) > 0.03 else 1.0
