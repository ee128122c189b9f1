"""The keyframes of one map as arrays, turned so that z is up."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .pose_graph import scales
from .records import Geometry, Keyframe


@dataclass(frozen=True)
class Cameras:
    map_from_camera: np.ndarray
    """(count, 3, 3) rotations."""
    positions: np.ndarray
    focals_px: np.ndarray
    half_sizes_px: np.ndarray
    scales: np.ndarray
    """Map units for each unit of a keyframe's own depths."""
    reach: np.ndarray
    """The depth beyond which each keyframe sees nothing, there being a wall in the way."""

    @classmethod
    def of(cls, poses: Mapping[int, np.ndarray], keyframes: list[Keyframe], geometry: list[Geometry]) -> "Cameras":
        similarities = np.array([poses[keyframe.id] for keyframe in keyframes])
        scale = scales(similarities)
        turns = similarities[:, :3, :3] / scale[:, None, None]
        level = _levelling(turns)
        far = [
            np.percentile(f.depths[f.measured], 95) if f.measured.sum() >= 10 else 2 * f.usual_depth() for f in geometry
        ]
        return cls(
            map_from_camera=level @ turns,
            positions=similarities[:, :3, 3] @ level.T,
            focals_px=np.array([frame.focal_px for frame in geometry]),
            half_sizes_px=np.array([(keyframe.width / 2, keyframe.height / 2) for keyframe in keyframes]),
            scales=scale,
            reach=1.6 * scale * far,
        )

    def to_camera(self, frames: np.ndarray, points: np.ndarray) -> np.ndarray:
        """(points, 3) or (frames, points, 3) in the map, to (frames, points, 3) in each camera."""
        return (points - self.positions[frames, None]) @ self.map_from_camera[frames]

    def to_map(self, frames: np.ndarray, pixels: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """One pixel of each frame, counted from the image centre, at one depth each."""
        rays = np.column_stack([pixels / self.focals_px[frames, None], np.ones(len(frames))])
        return self.positions[frames] + np.einsum("fij,fj->fi", self.map_from_camera[frames], rays * depths[:, None])


def _levelling(map_from_camera: np.ndarray) -> np.ndarray:
    """People pitch and pan a camera but seldom roll it, so up is square to all the cameras' x axes."""
    right, down = map_from_camera[:, :, 0], map_from_camera[:, :, 1].mean(0)
    up = np.linalg.solve(right.T @ right / len(right) + 0.005 * np.eye(3), -down)
    up /= np.linalg.norm(up)
    across = right[0] - up * (right[0] @ up)
    across /= np.linalg.norm(across)
    return np.array([across, np.cross(up, across), up])
