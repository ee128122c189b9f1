"""The ways in which tools write a camera's pose."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

# A camera's body has x forward and z up. Its optical frame has z forward and y down.
BODY_FROM_OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], float)
OPENGL_FROM_OPTICAL = np.diag([1.0, -1, -1, 1])
AXES = {
    "": np.eye(4),
    "with y up and z backward, as in OpenGL": OPENGL_FROM_OPTICAL,
    "with x forward and z up, as a robot's body": BODY_FROM_OPTICAL,
}


@dataclass(frozen=True)
class Convention:
    is_w_first: bool
    is_inverse: bool
    axes: str

    @property
    def differences(self) -> list[str]:
        """From hippocam's own, in words."""
        said = ("with w first" * self.is_w_first, "as world to camera" * self.is_inverse, self.axes)
        return [words for words in said if words]

    def undone(self, poses: np.ndarray) -> np.ndarray:
        """(count, 4, 4) world_from_camera, from poses that were read as if they were that already."""
        if self.is_w_first and len(poses):
            poses = poses.copy()
            quaternions = Rotation.from_matrix(poses[:, :3, :3]).as_quat()
            poses[:, :3, :3] = Rotation.from_quat(np.roll(quaternions, -1, axis=1)).as_matrix()
        return (np.linalg.inv(poses) if self.is_inverse else poses) @ AXES[self.axes]


CONVENTIONS = [Convention(*choice) for choice in product((False, True), (False, True), AXES)]
"""hippocam's own comes first."""
