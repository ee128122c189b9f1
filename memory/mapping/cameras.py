"""The keyframes of one map as arrays, turned so that z is up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np
from scipy.ndimage import maximum_filter

from ...sensors.data.images import resized
from ..storage.records import Geometry, Keyframe
from .pose_graph import scales

GRID = 6
# Pixels spread over a frame, as shares of its half size.
LATTICE = np.stack(np.meshgrid(*[np.linspace(-0.96, 0.96, 4 * GRID)] * 2), -1).reshape(-1, 2)


@dataclass(frozen=True)
class Cameras:
    map_from_camera: np.ndarray
    """(count, 3, 3) rotations."""
    positions: np.ndarray
    focals_px: np.ndarray
    half_sizes_px: np.ndarray
    scales: np.ndarray
    """Map units for each unit of a keyframe's own depths."""
    far: np.ndarray
    """(count, GRID, GRID): the depth beyond which each part of a keyframe sees nothing, there being a wall."""
    level: np.ndarray
    """The rotation that made z up."""

    @classmethod
    def of(cls, poses: Mapping[int, np.ndarray], keyframes: list[Keyframe], geometry: list[Geometry]) -> "Cameras":
        similarities = np.array([poses[keyframe.id] for keyframe in keyframes])
        scale = scales(similarities)
        turns = similarities[:, :3, :3] / scale[:, None, None]
        level = _levelling(turns)
        half_sizes_px = np.array([(keyframe.width / 2, keyframe.height / 2) for keyframe in keyframes])
        far = list(map(_far, geometry, half_sizes_px))
        return cls(
            map_from_camera=level @ turns,
            positions=similarities[:, :3, 3] @ level.T,
            focals_px=np.array([frame.focal_px for frame in geometry]),
            half_sizes_px=half_sizes_px,
            scales=scale,
            far=scale[:, None, None] * np.where(list(map(_is_open, keyframes)), far, 0),
            level=level,
        )

    @classmethod
    def joined(cls, parts: Sequence["Cameras"], order: np.ndarray) -> "Cameras":
        """Those of several maps, in this order. Each keeps the coordinates of its own."""
        names = (field.name for field in fields(cls) if field.name != "level")
        return cls(*(np.concatenate([getattr(part, name) for part in parts])[order] for name in names), level=np.eye(3))

    def far_at(self, frames: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Towards one point in each camera."""
        pixels = self.focals_px[frames, None] * points[:, :2] / np.maximum(points[:, 2:], 1e-6)
        columns, rows = _cells(pixels, self.half_sizes_px[frames]).T
        return self.far[frames, rows, columns]

    def to_camera(self, frames: np.ndarray, points: np.ndarray) -> np.ndarray:
        """(points, 3) or (frames, points, 3) in the map, to (frames, points, 3) in each camera."""
        return (points - self.positions[frames, None]) @ self.map_from_camera[frames]

    def to_map(self, frames: np.ndarray, pixels: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """One pixel of each frame, counted from the image centre, at one depth each."""
        rays = np.column_stack([pixels / self.focals_px[frames, None], np.ones(len(frames))])
        return self.positions[frames] + np.einsum("fij,fj->fi", self.map_from_camera[frames], rays * depths[:, None])


def _far(frame: Geometry, half_size_px: np.ndarray) -> np.ndarray:
    points, depths = frame.surface(LATTICE * half_size_px)
    if len(points) < 10:
        return np.full((GRID, GRID), 3.2 * frame.usual_depth())
    far, (columns, rows) = np.zeros((GRID, GRID)), _cells(points, half_size_px).T
    np.maximum.at(far, (rows, columns), depths)
    if frame.measurements.depth_m is not None:
        return np.where(far > 0, 1.1 * far, np.inf)
    # Far points are the last to show parallax, so the picture may reach well beyond those that do.
    far = maximum_filter(np.where(far > 0, far, np.inf), (3, 1))
    return 1.6 * np.minimum(far, np.percentile(depths, 95))


def _is_open(keyframe: Keyframe) -> np.ndarray:
    """(GRID, GRID): the parts that no mask hides."""
    masked = keyframe.framing.masked if keyframe.framing and keyframe.framing.mask else np.zeros((GRID, GRID))
    return resized(masked.astype(np.float32), GRID, GRID) < 0.5


def _cells(pixels: np.ndarray, half_sizes_px: np.ndarray) -> np.ndarray:
    return ((pixels / half_sizes_px + 1) * GRID / 2).clip(0, GRID - 1).astype(int)


def _levelling(map_from_camera: np.ndarray) -> np.ndarray:
    """People pitch and pan a camera but seldom roll it, so up is square to all the cameras' x axes."""
    right, down = map_from_camera[:, :, 0], map_from_camera[:, :, 1].mean(0)
    up = np.linalg.solve(right.T @ right / len(right) + 0.005 * np.eye(3), -down)
    up /= np.linalg.norm(up)
    across = right[0] - up * (right[0] @ up)
    across /= np.linalg.norm(across)
    return np.array([across, np.cross(up, across), up])
