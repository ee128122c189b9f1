"""Poses at times."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import HippocamError
from .text_files import read_numbers

# Poses further apart than this aren't interpolated, and a measurement must be this near its frame.
LONGEST_GAP_S = 0.5
SAME_MOMENT_S = 0.021


class Trajectory:
    def __init__(self, times_s: np.ndarray, poses: np.ndarray) -> None:
        self.times_s, self._poses = times_s, poses

    @classmethod
    def from_file(cls, path: Path) -> "Trajectory":
        """In TUM's format."""
        rows = read_numbers(path)
        if rows.shape[1] != 8 or not (np.abs(np.linalg.norm(rows[:, 4:], axis=1) - 1) < 0.02).all():
            raise HippocamError(f"{path}: each line must be: time x y z qx qy qz qw, with a unit quaternion")
        rows = rows[np.unique(rows[:, 0], return_index=True)[1]]
        poses = np.tile(np.eye(4), (len(rows), 1, 1))
        poses[:, :3, :3], poses[:, :3, 3] = Rotation.from_quat(rows[:, 4:]).as_matrix(), rows[:, 1:4]
        return cls(rows[:, 0], poses)

    def at(self, time_s: float) -> np.ndarray | None:
        if not len(self.times_s):
            return None
        after = int(np.searchsorted(self.times_s, time_s))
        pair = [max(after - 1, 0), min(after, len(self.times_s) - 1)]
        (start_s, end_s), (first, second) = self.times_s[pair], self._poses[pair]
        if not 0 < end_s - start_s <= LONGEST_GAP_S:
            gap_s, pose = min((abs(time_s - start_s), first), (abs(end_s - time_s), second), key=lambda one: one[0])
            return pose if gap_s < SAME_MOMENT_S else None
        share = (time_s - start_s) / (end_s - start_s)
        pose = first + share * (second - first)
        turn = Rotation.from_matrix(first[:3, :3].T @ second[:3, :3]).as_rotvec()
        pose[:3, :3] = first[:3, :3] @ Rotation.from_rotvec(share * turn).as_matrix()
        return pose
