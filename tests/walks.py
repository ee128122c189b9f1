"""A walk through a papered room, with its true poses and depth."""

from functools import cache

import cv2
import numpy as np
from media import wallpaper
from PIL import Image
from scipy.spatial.transform import Rotation

SIZE, FOCAL, FPS, COUNT = (320, 240), 280.0, 2, 10
LENS = [FOCAL, FOCAL, 159.5, 119.5]
# The corners of the room and of a pillar in it, in metres with z up.
ROOM, PILLAR = np.array([[-2, -1, 0], [2, 3.5, 2.5]]), np.array([[0, 1.6, 0], [0.6, 2, 2.5]])


def pose_at(time_s):
    """It sways and speeds up, so that no stretch is like another."""
    yaw = 0.25 * np.sin(1.1 * time_s) + 0.05 * time_s
    angles = [yaw, -np.pi / 2 - 0.2 + 0.1 * np.sin(1.9 * time_s), 0.06 * np.sin(1.3 * time_s + 1)]
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("ZXZ", angles).as_matrix()
    pose[:3, 3] = -0.7 + 0.3 * time_s + 0.01 * time_s**2, 0.2 * np.sin(time_s), 1.4 + 0.05 * np.cos(2 * time_s)
    return pose


TIMES_S = np.arange(COUNT) / FPS
POSES = np.array([pose_at(time_s) for time_s in TIMES_S])


def seen_from(pose, focal=FOCAL):
    """RGB, and depth in metres."""
    x, y = np.meshgrid(*((np.arange(side) - (side - 1) / 2) / focal for side in SIZE))
    rays, start = np.dstack([x, y, np.ones_like(x)]) @ pose[:3, :3].T + 1e-12, pose[:3, 3]
    walls, faces = ((box[:, None, None] - start) / rays for box in (ROOM, PILLAR))
    entry, leaving = faces.min(0).max(-1), faces.max(0).min(-1)
    depth = np.where((entry > 0) & (entry < leaving), entry, walls.max(0).min(-1))
    spots = start + rays * depth[..., None]
    paper = (spots @ np.array([[150, 150, 0], [0, 150, -150]]).T + [700, 500]).astype(np.float32)
    return cv2.remap(_paper(), paper, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP), depth


@cache
def _paper():
    return cv2.GaussianBlur(np.vstack([wallpaper(seed, height=300) for seed in range(4)]), (0, 0), 1)


@cache
def views():
    return [seen_from(pose) for pose in POSES]


def write_photos(folder):
    folder.mkdir()
    for number, (rgb, _) in enumerate(views()):
        Image.fromarray(rgb).save(folder / f"{number}.png")
    return folder


def write_depth(folder, steps_of=lambda depth_m: 1000 * depth_m):
    folder.mkdir()
    for number, (_, depth_m) in enumerate(views()):
        Image.fromarray(steps_of(depth_m).round().astype(np.uint16)).save(folder / f"{number}.png")
    return folder


def rows_of(poses, times=TIMES_S):
    """time x y z qx qy qz qw."""
    return np.column_stack([times, poses[:, :3, 3], Rotation.from_matrix(poses[:, :3, :3]).as_quat()])


def poses_of(frames):
    return np.array([frame.measurements.world_from_camera for frame in frames])


def depth_error_m(frames):
    """The usual one, over all the frames."""
    errors = [
        frame.measurements.depth_m - cv2.resize(depth_m, (160, 120)) for frame, (_, depth_m) in zip(frames, views())
    ]
    return np.median(np.nan_to_num(np.abs(errors), nan=np.inf))
