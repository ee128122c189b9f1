"""What the caller's own sensors say of a frame: its depth, the camera's pose, and the lens."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from ..errors import HippocamError
from .images import WORKING_SIDE

DEPTH_SIDE = 160
# The usual depth of a frame, in metres, beyond which it can only be in another unit.
DEEPEST_M = 100.0
NO_READING_MM = 65535


@dataclass(frozen=True)
class Measurements:
    """Any of them may be missing."""

    depth_m: np.ndarray | None = None
    """Along the camera's axis, over the whole frame, and NaN where unknown. At most DEPTH_SIDE cells a side."""
    world_from_camera: np.ndarray | None = None
    """4x4, in metres. The camera has x right, y down and z forward."""
    intrinsics: np.ndarray | None = None
    """fx, fy, and the principal point's x and y from the image centre, all in pixels of the working size."""

    @classmethod
    def checked(
        cls, size: tuple[int, int], depth_m: Any = None, world_from_camera: Any = None, intrinsics: Any = None
    ) -> "Measurements":
        """From what a caller gives for a frame of this width and height."""
        return cls(
            None if depth_m is None else _depth(depth_m, size),
            None if world_from_camera is None else checked_pose(world_from_camera),
            None if intrinsics is None else _intrinsics(intrinsics, size),
        )

    @property
    def kinds(self) -> frozenset[str]:
        return frozenset(name for name, value in vars(self).items() if value is not None)

    def depth_at(self, points: np.ndarray) -> np.ndarray:
        """For pixels of the working size, counted from the image centre."""
        if self.depth_m is None:
            return np.full(points.shape[:-1], np.nan)
        size = np.array(self.depth_m.shape[::-1])
        cells = (points * size.max() / WORKING_SIDE + size / 2).clip(0, size - 1).astype(int)
        return self.depth_m[cells[..., 1], cells[..., 0]].astype(float)

    def world_from_centre(self) -> np.ndarray | None:
        """The pose of a camera that looks through the image centre, which is what the maps assume."""
        if self.world_from_camera is None or self.intrinsics is None:
            return self.world_from_camera
        (fx, fy, x, y), turn = self.intrinsics, np.eye(4)
        turn[:3, :3] = cv2.Rodrigues(np.array([y / fy, -x / fx, 0.0]))[0]
        return self.world_from_camera @ turn


def checked_pose(given: Any) -> np.ndarray:
    pose = _numbers(given, "world_from_camera")
    if pose.shape != (4, 4) or not np.isfinite(pose).all():
        raise HippocamError(f"world_from_camera must be a 4x4 matrix of finite numbers, not {pose.shape}")
    if not np.allclose(pose[3], [0, 0, 0, 1], atol=1e-4):
        raise HippocamError("the last row of world_from_camera must be 0, 0, 0, 1; is it transposed?")
    left, stretches, right = np.linalg.svd(pose[:3, :3])
    if np.abs(stretches - 1).max() > 0.01 or np.linalg.det(pose[:3, :3]) < 0:
        raise HippocamError("world_from_camera must be rigid: a turn and a shift, with no scaling or mirroring")
    pose[:3, :3] = left @ right
    return pose


def _depth(given: Any, size: tuple[int, int]) -> np.ndarray | None:
    depth = np.asarray(given)
    depth = depth[..., 0] if depth.shape[2:] == (1,) else depth
    if depth.ndim != 2 or not depth.size or not (depth.dtype == np.uint16 or depth.dtype.kind == "f"):
        raise HippocamError(
            f"depth must be (height, width) float metres or uint16 millimetres, not {depth.shape} {depth.dtype}"
        )
    height, width = depth.shape
    if abs(width / height * size[1] / size[0] - 1) > 0.04:
        raise HippocamError(f"depth of {width}x{height} can't cover a frame of {size[0]}x{size[1]}: register it first")
    shrink = max(width / DEPTH_SIDE, height / DEPTH_SIDE, 1)
    rows, columns = (((np.arange(round(side / shrink)) + 0.5) * shrink).astype(int) for side in depth.shape)
    small = depth[np.ix_(rows.clip(max=height - 1), columns.clip(max=width - 1))]
    metres = np.where(small == NO_READING_MM, 0, small / 1000) if depth.dtype == np.uint16 else small
    known = np.isfinite(metres) & (metres > 0)
    if not known.any():
        return None
    if (usual := np.median(metres[known])) > DEEPEST_M:
        raise HippocamError(f"the depth is usually {usual:.0f}, which can't be metres; divide millimetres by 1000")
    return np.where(known & (metres < 10 * DEEPEST_M), metres, np.nan).astype(np.float16)


def _intrinsics(given: Any, size: tuple[int, int]) -> np.ndarray:
    values = _numbers(given, "intrinsics")
    if values.shape in ((3, 3), (3, 4), (4, 4)):
        values = values[[0, 1, 0, 1], [0, 1, 2, 2]]
    if values.shape != (4,) or not np.isfinite(values).all():
        raise HippocamError("intrinsics must be a 3x3 camera matrix, or the four numbers fx, fy, cx, cy")
    offset = values[2:] - (np.array(size) - 1) / 2
    if (np.abs(offset) > 0.12 * np.array(size)).any() or values[:2].min() < 0.1 * max(size):
        raise HippocamError(
            f"the intrinsics {values.round(1).tolist()} are not those of a {size[0]}x{size[1]} frame; "
            "scale them to the colour image's size"
        )
    return np.concatenate([values[:2], offset]) * WORKING_SIDE / max(size)


def _numbers(given: Any, name: str) -> np.ndarray:
    try:
        return np.array(given, float)
    except (TypeError, ValueError):
        raise HippocamError(f"{name} must be an array of numbers") from None
