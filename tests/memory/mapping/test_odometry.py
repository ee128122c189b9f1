import numpy as np
import pytest
from cameras import zoomed
from geometry import FOCAL, cameras_at, circling
from hippocam.memory.mapping.odometry import SlidingWindow
from hippocam.memory.mapping.shots import Shot
from hippocam.sensors.data.frames import Frame
from hippocam.sensors.data.measurements import Measurements
from hippocam.sensors.tracking.keyframes import KeyframeSelector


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


def focals_px(frames):
    """Of each keyframe of one shot, by its time."""
    selector, shot, found = KeyframeSelector(), Shot(1, SlidingWindow()), {}
    for view in filter(None, (selector.push(Frame(time_s, lambda rgb=rgb: rgb)) for rgb, time_s in frames)):
        found |= {one.time_s: one.focal_px for one in shot.add(view)}
    return np.array(list(found)), np.array(list(found.values()))


@pytest.mark.parametrize(("times_s", "zooms"), [([8, 9, 15, 16], [1, 2, 2, 1]), ([6, 10], [1, 1.8]), ([0], [1])])
def test_the_focal_length_follows_a_zoom_and_not_a_walk(scan, times_s, zooms):
    found_s, found_px = focals_px(zoomed(scan[:300], times_s, zooms))
    assert np.allclose(found_px / np.interp(found_s, times_s, zooms), np.median(found_px[:5]), rtol=0.15)


def test_intrinsics_that_change_are_each_frames_own():
    _, found = located(lambda at, pose, depth, rng: (None, None, [FOCAL + at, FOCAL + at, 319.5, 239.5]), count=6)
    assert [frame.focal_px for frame in found] == pytest.approx(FOCAL + np.arange(6))
