"""The upright 3D boxes that best explain some detections, and where they would be seen."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from ..mapping.cameras import Cameras

YAWS = np.radians([0, 22.5, 45, 67.5])
# (yaws, 3, 3), each row an axis of the box.
AXES = np.array([[[np.cos(yaw), np.sin(yaw), 0], [-np.sin(yaw), np.cos(yaw), 0], [0, 0, 1]] for yaw in YAWS])
LATTICE = np.array(list(product((-1, 0, 1), repeat=3)))
SIDES = np.array([-1, -1, 1, 1])
# How much of its weight an edge keeps where the object may reach further: at the picture's border, or behind another.
CUT_GIVE, HIDDEN_GIVE = 0.05, 0.25
# The usual errors of a detector's edge, as a share of the box, and of the depth of the points on it.
EDGE_ERROR, DEPTH_ERROR = 0.06, 0.08


@dataclass(frozen=True)
class OrientedBoxes:
    """One box, or many along the first axis."""

    centre: np.ndarray
    axes: np.ndarray
    half_size: np.ndarray

    def __getitem__(self, index: int | np.ndarray) -> "OrientedBoxes":
        return OrientedBoxes(self.centre[index], self.axes[index], self.half_size[index])

    def project(self, cameras: Cameras, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One box in each frame, or each in its own: its outline from the image centre, and the share of it in view."""
        corners = self.centre[..., None, :] + (LATTICE * self.half_size[..., None, :]) @ self.axes
        # With the lattice first, each reduction is over whole contiguous planes.
        points = np.ascontiguousarray(cameras.to_camera(frames, corners).transpose(2, 1, 0), np.float32)
        half, is_ahead = cameras.half_sizes_px[frames].T[:, None].astype(np.float32), points[2] > 0
        pixels = points[:2] * (cameras.focals_px[frames] / np.maximum(points[2], 0.05 * self.half_size.max(-1)))
        reach = (np.abs(pixels) / half).max(0)
        # What lies far outside the picture has no say in the edges of the part inside.
        near, pixels = (reach < 1.8) & is_ahead, pixels.clip(-half, half)
        boxes = np.vstack([np.where(near, pixels, half).min(1), np.where(near, pixels, -half).max(1)]).T
        return boxes, ((reach < 1) & is_ahead).mean(0)

    def frames_in_sight(self, cameras: Cameras, frames: np.ndarray) -> np.ndarray:
        """Those of the frames that may show some of one box."""
        radius, centres = np.linalg.norm(self.half_size), cameras.to_camera(frames, self.centre[None])[:, 0]
        sideways = (centres[:, 2:] + radius) * cameras.half_sizes_px[frames] / cameras.focals_px[frames, None] + radius
        is_within = (np.abs(centres[:, :2]) < sideways).all(1)
        return frames[is_within & (centres[:, 2] - 0.7 * radius < cameras.far_at(frames, centres))]


def fit_oriented_boxes(
    cameras: Cameras,
    frames: np.ndarray,
    boxes: np.ndarray,
    give: np.ndarray,
    depths: np.ndarray,
    trust: np.ndarray,
    axes: np.ndarray,
) -> OrientedBoxes:
    """Each edge of a detection is a plane that touches the object, which is linear in its centre and size.

    The arrays start (objects, views). `give` is each edge's weight against an object that reaches beyond it. `depths`
    are those of the points on each detection, with `trust` from 0 to 1. They settle what parallax leaves open.
    `axes` is (objects, tries, 3, 3): the ways that each may be turned.
    """
    (count, views), tries = frames.shape, axes.shape[1]
    focals, turns, positions = (
        cameras.focals_px[frames, None],
        cameras.map_from_camera[frames],
        cameras.positions[frames],
    )
    outward = np.zeros((count, views, 4, 3))
    outward[..., [0, 1, 2, 3], [0, 1, 0, 1]], outward[..., 2] = SIDES, -SIDES * boxes / focals
    normals, ahead = (outward @ turns.swapaxes(2, 3)).reshape(count, -1, 3), turns[..., 2]
    spans = (boxes[..., 2:] - boxes[..., :2]) / focals
    radius, height = np.median(spans * depths[..., None], axis=1).T[..., None] / 2.4

    # One row for each edge, one for each depth, and a few that keep the box plump and about its apparent size.
    edges, directions = 4 * views, np.hstack([normals, ahead])[:, None]
    rows = np.zeros((count, tries, edges + views + 3, 6))
    rows[..., :-3, :3] = directions
    rows[..., :-3, 3:] = np.abs(directions @ axes.swapaxes(2, 3)) * np.repeat([1, -0.4], [edges, views])[:, None]
    rows[..., -3:, 3:] = [[1, -1, 0], [0.15, 0.15, 0], [0, 0, 0.3]]
    offsets = np.vecdot(ahead, positions)
    targets = np.hstack(
        [np.vecdot(normals, positions.repeat(4, 1)), offsets + depths, 0 * radius, 0.3 * radius, 0.3 * height]
    )[:, None]
    edge_errors = ((EDGE_ERROR * np.tile(spans, 2) + 0.012) * depths[..., None]).reshape(count, -1)
    base = np.hstack([1 / edge_errors, trust / (DEPTH_ERROR * depths), np.tile(2.5 / radius, 3)])[:, None]
    give = np.hstack([give.reshape(count, -1), np.ones((count, views + 3))])[:, None]

    edge_ahead, edge_depths, edge_offsets = (
        ahead.repeat(4, 1),
        depths.repeat(4, 1)[:, None],
        offsets.repeat(4, 1)[:, None],
    )
    weights, step_rows = base * np.sqrt(give), rows.copy()
    step_targets, scale = targets.repeat(tries, 1), base.repeat(tries, 1)
    solutions = errors = np.empty(0)
    for _ in range(3):
        weighted = (step_rows * weights[..., None] ** 2).swapaxes(2, 3)
        solutions = np.linalg.solve(weighted @ step_rows + 1e-9 * np.eye(6), weighted @ step_targets[..., None])[..., 0]
        misses = (rows @ solutions[..., None])[..., 0] - targets
        # An edge's error is an angle. Measured as a length, it would shrink as the box slid towards the camera.
        along = solutions[..., :3] @ edge_ahead.swapaxes(1, 2)
        distances = np.maximum(along - edge_offsets, 0.2 * edge_depths)
        angles = misses[..., :edges] / distances
        step_rows[..., :edges, :3] = rows[..., :edges, :3] - angles[..., None] * edge_ahead[:, None]
        step_targets[..., :edges] = targets[..., :edges] - angles * along
        scale[..., :edges] = base[..., :edges] * edge_depths / distances
        slack = np.where(misses > 0, give, 1)
        weights = scale * slack / np.sqrt(1 + (scale * misses) ** 2 / 2)
        weights[..., -3:], errors = base[..., -3:], slack * scale * misses
    yaws = np.log1p(errors**2 / 2).sum(2).argmin(1)
    best = solutions[np.arange(count), yaws]
    return OrientedBoxes(
        best[:, :3], axes[np.arange(count), yaws], np.maximum(best[:, 3:], 0.15 * np.minimum(radius, height))
    )
