"""Poses at times."""

import numpy as np
from scipy.spatial.transform import Rotation

# Poses further apart than this aren't interpolated, and a measurement must be this near its frame.
LONGEST_GAP_S = 0.5
SAME_MOMENT_S = 0.021


class Trajectory:
    """The times may come in any order. A row with NaN in its time or its pose is left out."""

    def __init__(self, times_s: np.ndarray, poses: np.ndarray) -> None:
        known = np.flatnonzero(np.isfinite(times_s) & np.isfinite(poses).all((1, 2)))
        self.times_s, first = np.unique(times_s[known], return_index=True)
        self.poses = poses[known[first]]

    def at(self, time_s: float) -> np.ndarray | None:
        pose = self.over(np.array([time_s]))[0]
        return None if np.isnan(pose[0, 0]) else pose

    def over(self, times_s: np.ndarray) -> np.ndarray:
        """A 4x4 pose for each time in an array of any shape, and NaN where there is none."""
        found = np.full((*times_s.shape, 4, 4), np.nan)
        if not len(self.times_s):
            return found
        after = np.searchsorted(self.times_s, times_s)
        before, after = (after - 1).clip(0), after.clip(max=len(self.times_s) - 1)
        since_s, until_s = np.abs(times_s - self.times_s[before]), np.abs(self.times_s[after] - times_s)
        is_near = np.minimum(since_s, until_s) < SAME_MOMENT_S
        found[is_near] = self.poses[np.where(since_s <= until_s, before, after)[is_near]]
        # What is in the very same pose on both sides of a gap has stood still.
        is_still = (self.poses[before] == self.poses[after]).all((-2, -1))
        if (between := (before < after) & ((since_s + until_s <= LONGEST_GAP_S) | is_still)).any():
            first, second = self.poses[before[between]], self.poses[after[between]]
            share = since_s[between] / (since_s + until_s)[between]
            poses = first + share[:, None, None] * (second - first)
            turn = Rotation.from_matrix(first[:, :3, :3].mT @ second[:, :3, :3]).as_rotvec()
            poses[:, :3, :3] = first[:, :3, :3] @ Rotation.from_rotvec(share[:, None] * turn).as_matrix()
            found[between] = poses
        return found


def matrices_of(rows: np.ndarray) -> np.ndarray:
    """(count, 4, 4) from rows of x y z qx qy qz qw."""
    poses = np.tile(np.eye(4), (len(rows), 1, 1))
    if len(rows):
        poses[:, :3, :3], poses[:, :3, 3] = Rotation.from_quat(rows[:, 3:]).as_matrix(), rows[:, :3]
    return poses
