"""Squares the caller's poses and depth with what the picture shows."""

import logging

import numpy as np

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
BELIED = (
    "The poses don't match how the picture moves, so they are set aside. They must be world_from_camera (not its "
    "inverse), in metres, with x right, y down and z forward, and on the frames' clock; a quaternion ends with w."
)


class PosePriors:
    """Follows the caller's poses step by step, so that a jump in them, as when their loop closes, tears no map."""

    def __init__(self) -> None:
        self._by_time: dict[float, np.ndarray] = {}
        self._verdicts: list[bool] = []
        self._is_given_up = False

    def place(self, new: Geometry, window: list[Geometry], knows_lens: bool) -> None:
        """Put the new keyframe where the caller says, unless the picture belies it."""
        if (pose := new.measurements.world_from_centre()) is None or self._is_given_up:
            return
        self._by_time = {frame.time_s: self._by_time[frame.time_s] for frame in window if frame.is_posed}
        for last in reversed(window):
            if (last_pose := last.measurements.world_from_centre()) is not None:
                step = np.linalg.inv(pose) @ last_pose
                if not self._is_believed(last, new, step, knows_lens):
                    return
                new.camera_from_shot = step @ self._by_time.get(last.time_s, last.camera_from_shot)
                break
        new.is_posed, self._by_time[new.time_s] = True, new.camera_from_shot

    def of(self, window: list[Geometry]) -> dict[int, np.ndarray]:
        """Where the caller puts the frames, by their place in the window."""
        return {index: self._by_time[frame.time_s] for index, frame in enumerate(window) if frame.is_posed}

    def _is_believed(self, last: Geometry, new: Geometry, new_from_last: np.ndarray, knows_lens: bool) -> bool:
        _, here, there = np.intersect1d(new.track_ids, last.track_ids, return_indices=True)
        if len(here) < FEWEST_POINTS:
            return True
        moved_px = float(np.median(np.linalg.norm(new.points[here] - last.points[there], axis=1)))
        focals_px = new.focal_px * (np.ones(1) if knows_lens else np.geomspace(0.5, 2, 13))
        miss_px = min(_miss_px(last, there, new.points[here], new_from_last, focal_px) for focal_px in focals_px)
        agrees = miss_px < MISS_PX + MISS_SHARE * moved_px
        if moved_px > MISS_PX or not agrees:
            self._verdicts = [*self._verdicts, agrees][-JUDGED:]
        if self._verdicts.count(False) > JUDGED / 2:
            log.warning(BELIED)
            self._is_given_up = True
        return agrees


def _miss_px(last: Geometry, there: np.ndarray, seen: np.ndarray, new_from_last: np.ndarray, focal_px: float) -> float:
    """How far the points usually are from where the step would put them, at any depth that they could have."""
    known = last.measured[there, None] & last.is_metric
    depths = np.where(known, last.depths[there, None] * np.array([0.7, 1.4]), DEPTH_RANGE_M)
    rays = np.column_stack([last.points[there] / focal_px, np.ones(len(there))]) @ new_from_last[:3, :3].T
    moved = rays[:, None] * depths[..., None] + new_from_last[:3, 3]
    near, far = (focal_px * moved[..., :2] / np.maximum(moved[..., 2:], 0.01)).transpose(1, 0, 2)
    along = (((seen - near) * (far - near)).sum(1) / (((far - near) ** 2).sum(1) + 1e-9)).clip(0, 1)
    return float(np.median(np.linalg.norm(near + along[:, None] * (far - near) - seen, axis=1)))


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
