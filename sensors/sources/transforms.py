"""ROS's tree of frames, from TF and odometry messages."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..data.conventions import BODY_FROM_OPTICAL
from ..data.trajectory import Trajectory, matrices_of
from ..ros import row_of, stamp_s

# The frames that stand still, the one that never jumps first.
WORLDS = ("odom", "map", "world")


class Transforms:
    """Poses are (times, 4, 4), with NaN at a time for which there is none."""

    def __init__(self) -> None:
        self._parents: dict[str, str] = {}
        self._static: set[str] = set()
        self._rows = defaultdict[str, list[tuple[float, ...]]](list)

    def add(self, message: Any, is_static: bool = False) -> None:
        """A TFMessage or an Odometry."""
        for one in getattr(message, "transforms", [message]):
            child, row = one.child_frame_id.lstrip("/"), row_of(getattr(one, "transform", None) or one.pose.pose)
            # Nodes publish zeros or NaN until they have found themselves.
            if any(row[3:]) and math.isfinite(sum(row)):
                self._parents[child] = one.header.frame_id.lstrip("/")
                if is_static:
                    self._static.add(child)
                    self._rows[child].clear()
                self._rows[child].append((stamp_s(one), *row))

    def world_from_camera(self, frame_id: str, times_s: np.ndarray) -> np.ndarray | None:
        """None if the frames don't lead from the camera to one that stands still."""
        found, is_timed, has_moved = None, False, False
        for child, frame, poses in self._ancestors(frame_id, times_s):
            is_timed |= child is not None and child not in self._static
            has_moved |= child is not None and not self._is_fixed(child)
            if is_timed and frame.rpartition("/")[2] in WORLDS:
                return poses
            found = poses if has_moved else None
        return found

    def between(self, frame_id: str, other_id: str, time_s: float) -> np.ndarray | None:
        """The first camera from the other, or None if nothing ties them together."""
        times_s = np.array([time_s])
        ours = {frame: poses[0] for _, frame, poses in self._ancestors(frame_id, times_s)}
        for _, frame, poses in self._ancestors(other_id, times_s):
            if frame in ours and np.isfinite([ours[frame], poses[0]]).all():
                return np.linalg.inv(ours[frame]) @ poses[0]
        return None

    def _ancestors(self, frame_id: str, times_s: np.ndarray) -> Iterator[tuple[str | None, str, np.ndarray]]:
        """The camera's frame and each above it, with the one just below and the camera's poses in it."""
        frame = frame_id.lstrip("/")
        is_body = "optical" not in frame and frame.endswith(("_link", "_footprint"))
        poses = np.tile(BODY_FROM_OPTICAL if is_body else np.eye(4), (len(times_s), 1, 1))
        yield None, frame, poses
        for _ in range(len(self._parents)):
            if frame not in self._parents:
                return
            rows = np.array(self._rows[frame][-1:] if self._is_fixed(frame) else self._rows[frame])
            steps = matrices_of(rows[:, 1:])
            poses = (steps if len(steps) == 1 else Trajectory(rows[:, 0], steps).over(times_s)) @ poses
            yield frame, self._parents[frame], poses
            frame = self._parents[frame]

    def _is_fixed(self, frame: str) -> bool:
        """ROS 1 publishes a fixed mount again and again, at any rate."""
        rows = self._rows[frame]
        return frame in self._static or all(row[1:] == rows[0][1:] for row in rows)
