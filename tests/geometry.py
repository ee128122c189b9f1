"""Cameras and boxes whose truth is known."""

from itertools import product

import numpy as np
from hippocam.memory.mapping.cameras import Cameras
from scipy.spatial.transform import Rotation

FOCAL = 500


def circling(count, radius=3.0, turn=2 * np.pi):
    """Cameras that walk round the origin and look at it, with z up."""
    angles = np.linspace(0, turn, count, endpoint=False)
    poses = np.tile(np.eye(4), (count, 1, 1))
    poses[:, :3, :3] = Rotation.from_euler("ZX", [(angle, -np.pi / 2 - 0.3) for angle in angles]).as_matrix()
    poses[:, :3, 3] = np.column_stack([radius * np.sin(angles), -radius * np.cos(angles), np.full(count, 1.4)])
    return poses


def cameras_at(poses):
    ones = np.ones(len(poses))
    return Cameras(
        poses[:, :3, :3],
        poses[:, :3, 3],
        FOCAL * ones,
        np.outer(ones, [320, 240]),
        ones,
        np.full((len(poses), 6, 6), 20),
        np.eye(3),
    )


def boxes_of(cameras, centre, half=(0.22, 0.22, 0.45)):
    corners = centre + np.array(list(product((-1, 1), repeat=3))) * half
    points = cameras.to_camera(np.arange(len(cameras.scales)), corners)
    pixels = FOCAL * points[..., :2] / points[..., 2:]
    return np.hstack([pixels.min(1), pixels.max(1)]), points[..., 2].mean(1)
