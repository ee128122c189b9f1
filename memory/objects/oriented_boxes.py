"""The upright 3D box that best explains some detections, and where it would be seen."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..mapping.cameras import Cameras

YAWS = np.radians([0, 22.5, 45, 67.5])
# (yaws, 3, 3), each row an axis of the box.
AXES = np.array([[[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]] for yaw in YAWS])
LATTICE = np.array(list(product((-1, -1 / 3, 1 / 3, 1), repeat=3)))
SIDES = np.array([-1, -1, 1, 1])
CUT_OFF_PX = 10
CROWD = 0.9
HIDDEN_GIVE = 0.25
EDGE_ERROR = 0.06
DEPTH_ERROR = 0.08


@dataclass(frozen=True)
class OrientedBox:
    centre: np.ndarray
    axes: np.ndarray
    half_size: np.ndarray

    def project(self, cameras: Cameras, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its box in each frame, from the image centre, and the share of it that is in view."""
        points = cameras.to_camera(frames, self.centre + (LATTICE * self.half_size) @ self.axes)
        depths = np.maximum(points[..., 2:], 0.05 * self.half_size.max())
        pixels = cameras.focals_px[frames, None, None] * points[..., :2] / depths
        half = cameras.half_sizes_px[frames, None]
        in_view = (np.abs(pixels) < half).all(2) & (points[..., 2] > 0)
        # What lies far outside the picture has no say in the edges of the part inside.
        near = (np.abs(pixels) < 1.6 * half).all(2, keepdims=True) & (points[..., 2:] > 0)
        pixels = pixels.clip(-half, half)
        boxes = np.hstack([np.where(near, pixels, half).min(1), np.where(near, pixels, -half).max(1)])
        return boxes, in_view.mean(1)

    def frames_in_sight(self, cameras: Cameras) -> np.ndarray:
        """The frames that may show some of it."""
        frames, radius = np.arange(len(cameras.scales)), np.linalg.norm(self.half_size)
        centres = cameras.to_camera(frames, self.centre[None])[:, 0]
        sideways = (centres[:, 2:] + radius) * cameras.half_sizes_px / cameras.focals_px[:, None] + radius
        frames = frames[(np.abs(centres[:, :2]) < sideways).all(1)]
        return frames[centres[frames, 2] - 0.7 * radius < cameras.far_at(frames, centres[frames])]

    def crowds(self, other: "OrientedBox") -> bool:
        """Whether the two are too close to be separate solid things."""
        offset, room = self.centre - other.centre, self.half_size + other.half_size
        return bool(np.linalg.norm(offset[:2]) < CROWD * room[:2].mean() and abs(offset[2]) < 1.1 * room[2])


def fit_oriented_box(
    cameras: Cameras,
    frames: np.ndarray,
    boxes: np.ndarray,
    foot_hidden: np.ndarray,
    depths: np.ndarray,
    trust: np.ndarray,
) -> OrientedBox:
    """Each edge of a detection is a plane that touches the object, which is linear in its centre and size.

    `depths` are those of the points on each detection, `trust` from 0 to 1. They settle what parallax leaves open.
    """
    count, focals, turns = len(frames), cameras.focals_px[frames, None], cameras.map_from_camera[frames]
    outward = np.zeros((count, 4, 3))
    outward[:, [0, 1, 2, 3], [0, 1, 0, 1]], outward[:, :, 2] = SIDES, -SIDES * boxes / focals
    normals = (outward @ turns.transpose(0, 2, 1)).reshape(-1, 3)
    positions, ahead = cameras.positions[frames], turns[:, :, 2]
    spans = (boxes[:, 2:] - boxes[:, :2]) / focals
    radius = float(np.median(spans[:, 0] * depths)) / 2.4
    height = float(np.median(spans[:, 1] * depths)) / 2.4

    # One row for each edge, one for each depth, and a few that keep the box plump and about its apparent size.
    directions = np.vstack([normals, ahead])
    reach = np.abs(directions @ AXES.transpose(0, 2, 1)) * np.repeat([1, -0.4], [4 * count, count])[:, None]
    priors = np.array([[0, 0, 0, 1, -1, 0], [0, 0, 0, 0.15, 0.15, 0], [0, 0, 0, 0, 0, 0.3]])
    rows = np.dstack([np.broadcast_to(directions, reach.shape), reach])
    rows = np.hstack([rows, np.broadcast_to(priors, (len(YAWS), 3, 6))])
    targets = np.concatenate(
        [
            (normals * positions.repeat(4, 0)).sum(1),
            (ahead * positions).sum(1) + depths,
            [0, 0.3 * radius, 0.3 * height],
        ]
    )
    edge_errors = (EDGE_ERROR * np.tile(spans, 2) + 0.012) * depths[:, None]
    base = np.concatenate([1 / edge_errors.ravel(), trust / (DEPTH_ERROR * depths), np.full(3, 2.5 / radius)])
    # At the picture's border an edge says only that the object reaches at least that far.
    # So, less surely, does a foot that something may hide.
    give = np.ones((count, 4))
    give[foot_hidden, 3] = HIDDEN_GIVE
    give[SIDES * boxes > np.tile(cameras.half_sizes_px[frames], 2) - CUT_OFF_PX] = 0.05
    give = np.concatenate([give.ravel(), np.ones(count + 3)])

    weights = np.tile(base * np.sqrt(give), (len(YAWS), 1))
    edges, edge_ahead = 4 * count, ahead.repeat(4, 0)
    edge_depths, edge_offsets = depths.repeat(4), (edge_ahead * positions.repeat(4, 0)).sum(1)
    step_rows, step_targets = rows.copy(), np.tile(targets, (len(YAWS), 1))
    solutions, costs = np.zeros((len(YAWS), 6)), np.zeros(len(YAWS))
    for _ in range(5):
        weighted = (step_rows * weights[..., None] ** 2).transpose(0, 2, 1)
        solutions = np.linalg.solve(weighted @ step_rows + 1e-9 * np.eye(6), weighted @ step_targets[..., None])[..., 0]
        misses = (rows @ solutions[..., None])[..., 0] - targets
        # An edge's error is an angle. Measured as a length, it would shrink as the box slid towards the camera.
        along = solutions[:, :3] @ edge_ahead.T
        distances = np.maximum(along - edge_offsets, 0.2 * edge_depths)
        angles = misses[:, :edges] / distances
        step_rows[:, :edges, :3] = rows[:, :edges, :3] - angles[..., None] * edge_ahead
        step_targets[:, :edges] = targets[:edges] - angles * along
        scale = np.hstack([base[:edges] * edge_depths / distances, np.tile(base[edges:], (len(YAWS), 1))])
        errors = scale * misses
        slack = np.where(errors > 0, give, 1)
        weights = scale * slack / np.sqrt(1 + errors**2 / 2)
        weights[:, -3:] = base[-3:]
        costs = np.log1p((slack * errors) ** 2 / 2).sum(1)
    best = int(costs.argmin())
    return OrientedBox(solutions[best, :3], AXES[best], np.maximum(solutions[best, 3:], 0.15 * min(radius, height)))
