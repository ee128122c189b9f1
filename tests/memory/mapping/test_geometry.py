from itertools import product

import numpy as np
import pytest
from hippocam.memory.mapping.cameras import Cameras
from hippocam.memory.mapping.odometry import SlidingWindow
from hippocam.memory.mapping.pose_graph import Edge, optimise
from hippocam.memory.objects.association import associate
from hippocam.memory.objects.oriented_boxes import fit_oriented_box
from hippocam.memory.objects.tracklets import Observations
from hippocam.sensors.data.measurements import Measurements
from hypothesis import given
from hypothesis import strategies as st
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


@pytest.mark.parametrize("seed", range(3))
def test_odometry_recovers_the_path_and_the_lens_despite_false_tracks(seed):
    rng, truth, odometry, found = np.random.default_rng(seed), circling(30, turn=1.5), SlidingWindow(), []
    solid = rng.uniform([-2, -1.5, 0], [2, 3, 1.5], (500, 3))
    for number, points in enumerate(cameras_at(truth).to_camera(np.arange(30), solid)):
        pixels = FOCAL * points[:, :2] / points[:, 2:] + rng.normal(0, 0.3, (500, 2))
        pixels[:25] += rng.normal(0, 20, (25, 2))
        seen = np.flatnonzero((np.abs(pixels) < [320, 240]).all(1) & (points[:, 2] > 0.3))
        found.append(odometry.add(number / 2, pixels[seen], seen, np.ones(len(seen)), Measurements())[-1])
    path = np.linalg.inv([frame.camera_from_shot for frame in found])[:, :3, 3]
    true_path = (np.linalg.inv(truth[0]) @ truth)[:, :3, 3]
    assert np.abs(path * np.linalg.norm(true_path) / np.linalg.norm(path) - true_path).max() < 0.08
    assert found[-1].focal_px == pytest.approx(FOCAL, rel=0.03)


def test_closing_a_loop_takes_out_drift_in_scale():
    truth = circling(40)
    steps = np.linalg.inv(truth[:-1]) @ truth[1:] @ np.diag([1.01, 1.01, 1.01, 1])
    drifted = [truth[0]]
    for step in steps:
        drifted.append(drifted[-1] @ step)
    edges = [Edge(number, number + 1, step, 3.0, 1.0, False) for number, step in enumerate(steps)]
    edges += [Edge(first, 39, np.linalg.inv(truth[first]) @ truth[39], 3.0, 1.0, True) for first in (0, 1)]
    closed = np.array(list(optimise(dict(enumerate(drifted)), edges).values()))
    assert np.abs(np.array(drifted) - truth)[:, :3, 3].max() > 1
    assert np.abs(closed - truth)[:, :3, 3].max() < 0.15


@given(st.floats(-0.6, 0.6), st.floats(-0.6, 0.6), st.floats(0.7, 1.4))
def test_parallax_finds_an_object_though_its_points_lie_about_the_depth(x, y, lie):
    cameras, centre = cameras_at(circling(12, turn=2.5)), np.array([x, y, 0.45])
    boxes, depths = boxes_of(cameras, centre)
    box3d = fit_oriented_box(cameras, np.arange(12), boxes, np.zeros(12, bool), lie * depths, np.full(12, 0.3))
    assert np.abs(box3d.centre - centre).max() < 0.08


@given(st.integers(1, 5), st.integers(0, 100))
def test_identical_objects_are_told_apart_by_where_they_stand(count, seed):
    rng, cameras = np.random.default_rng(seed), cameras_at(circling(36))
    spots = rng.permutation(list(product((-0.7, 0.0, 0.7), (-0.7, 0.0, 0.7), [0.45])))[:count]
    boxes, depths = (np.stack(parts, 1) for parts in zip(*(boxes_of(cameras, spot) for spot in spots)))
    frames, owners, ones = np.arange(36).repeat(count), np.tile(np.arange(count), 36), np.ones(36 * count)
    boxes = boxes.reshape(-1, 4) + rng.normal(0, 2, (36 * count, 4))
    observations = Observations(cameras, frames, boxes, ones < 0, depths.ravel(), ones / 2, ones, ones[:, None])
    tracklets = [np.flatnonzero((owners == one) & (frames // 6 == part)) for one in range(count) for part in range(6)]
    groups = associate(observations, tracklets)
    assert sorted(np.bincount(owners[group.rows]).argmax() for group in groups) == list(range(count))


def located(measurements_of, count=30):
    """The path that odometry finds for a true one in metres, given each frame's true pose and depth image."""
    rng, truth, odometry, found = np.random.default_rng(0), circling(count, turn=1.5), SlidingWindow(), []
    floor = np.column_stack([rng.uniform(-3, 3, (900, 2)), np.zeros(900)])
    rays = np.dstack(
        [*np.meshgrid((np.arange(160) - 79.5) * 4 / FOCAL, (np.arange(120) - 59.5) * 4 / FOCAL), np.ones((120, 160))]
    )
    for number, points in enumerate(cameras_at(truth).to_camera(np.arange(count), floor)):
        pixels = FOCAL * points[:, :2] / points[:, 2:] + rng.normal(0, 0.3, (900, 2))
        seen = np.flatnonzero((np.abs(pixels) < [320, 240]).all(1) & (points[:, 2] > 0.3))
        depth_m = -truth[number, 2, 3] / (rays @ truth[number, 2, :3])
        measurements = Measurements.checked(
            (640, 480), *measurements_of(number, truth[number], np.where(depth_m < 15, depth_m, 0), rng)
        )
        found.append(odometry.add(number / 2, pixels[seen], seen, np.ones(len(seen)), measurements)[-1])
    path = np.linalg.inv([frame.camera_from_shot for frame in found])
    return np.abs(path - np.linalg.inv(truth[0]) @ truth)[:, :3, 3].max(), found


def shifted(pose, metres):
    return pose + np.outer([metres, 0, 0, 0], [0, 0, 0, 1])


@pytest.mark.parametrize(
    ("measurements_of", "within_m"),
    [
        pytest.param(lambda _, pose, depth, rng: (None, pose), 0.03, id="poses"),
        pytest.param(lambda _, pose, depth, rng: (depth, None), 0.1, id="depth"),
        pytest.param(
            lambda _, pose, depth, rng: ((depth.clip(0) * 1000).astype(np.uint16), None), 0.1, id="millimetres"
        ),
        pytest.param(
            lambda at, pose, depth, rng: (depth * (rng.uniform(0.7, 1.3) if at else 1), None), 0.5, id="estimated depth"
        ),
        pytest.param(lambda at, pose, depth, rng: (depth, shifted(pose, 2 * (at > 15))), 0.1, id="poses that jump"),
    ],
)
def test_either_measurement_gives_the_path_in_metres(measurements_of, within_m):
    assert located(measurements_of)[0] < within_m


def test_inverted_poses_are_set_aside_with_a_warning(caplog):
    _, found = located(lambda _, pose, depth, rng: (depth, np.linalg.inv(pose)))
    assert "world_from_camera" in caplog.text
    assert not found[-1].is_posed
