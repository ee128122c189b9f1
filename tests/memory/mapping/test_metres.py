from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hippocam.agent import Agent
from hippocam.memory.mapping.maps import map_shot
from hippocam.memory.mapping.odometry import SlidingWindow
from hippocam.memory.mapping.shots import Shot
from hippocam.sensors.data.frames import Frame
from hippocam.sensors.data.measurements import Measurements
from hippocam.sensors.tracking.keyframes import KeyframeSelector
from walks import LENS, POSES, SIZE, TIMES_S, seen_from, views

ON_THE_SPOT = POSES.copy()
ON_THE_SPOT[:, :3, 3] = POSES[0, :3, 3]


@cache
def keyframes(is_walk):
    selector = KeyframeSelector()
    seen = views() if is_walk else map(seen_from, ON_THE_SPOT)
    return [selector.push(Frame(time_s, lambda rgb=rgb: rgb)) for time_s, (rgb, _) in zip(TIMES_S, seen)]


def located(given, is_walk=True):
    """`given` has the depth and the pose for a frame's number."""
    shot, geometry = Shot(0, SlidingWindow()), {}
    for number, view in enumerate(keyframes(is_walk)):
        if view:
            measurements = Measurements.checked(SIZE, *given(number), LENS)
            geometry |= {one.time_s: one for one in shot.add(replace(view, measurements=measurements))}
    return dict(enumerate(geometry.values()))


def depth(number):
    return views()[number][1]


@pytest.mark.parametrize(
    "given",
    [
        pytest.param(lambda at: (None, POSES[at]), id="poses"),
        pytest.param(lambda at: (depth(at), POSES[at]), id="both"),
        pytest.param(lambda at: (depth(at), np.linalg.inv(POSES[at])), id="depth beside belied poses"),
        pytest.param(lambda at: (None, POSES[at] if at < 4 else None), id="poses that stop"),
    ],
)
def test_metres_that_are_claimed_are_true(given):
    found = map_shot(located(given), [], "odom")
    first, *_, last = found.map_from_camera.values()
    assert found.metric
    assert np.linalg.norm((last - first)[:3, 3]) == pytest.approx(np.linalg.norm((POSES[-1] - POSES[0])[:3, 3]), 0.1)


@pytest.mark.parametrize(
    "given",
    [
        pytest.param(lambda at: (None, np.linalg.inv(POSES[at])), id="belied poses"),
        pytest.param(lambda at: (None, np.linalg.inv(POSES[at]) if at < 3 else None), id="a few belied poses"),
        pytest.param(lambda at: (None, None if at else POSES[0]), id="one pose"),
        pytest.param(lambda at: (None, POSES[at] * np.array([[1, 1, 1, 100]] * 3 + [[1] * 4])), id="centimetres"),
        pytest.param(lambda at: (5 * depth(at), POSES[at]), id="depth at another scale"),
    ],
)
def test_no_metres_are_claimed_on(given):
    assert not map_shot(located(given), [], "odom").metric


def test_a_turn_on_the_spot_is_in_the_callers_world_but_has_no_scale():
    found = map_shot(located(lambda at: (None, ON_THE_SPOT[at]), is_walk=False), [], "odom")
    assert (list(found.worlds), found.metric) == (["odom"], set())


def test_poses_that_passed_step_by_step_are_judged_as_a_whole():
    geometry = located(lambda at: (None, POSES[at]))
    for frame in geometry.values():
        frame.measurements = replace(frame.measurements, world_from_camera=np.linalg.inv(frame.world_from_camera))
    found = map_shot(geometry, [], "odom")
    assert (found.worlds, found.metric) == ({}, set())


def test_the_caller_is_told_of_depth_at_another_scale(caplog):
    located(lambda at: (5 * depth(at), POSES[at]))
    assert "times as far away as the poses do" in caplog.text


@pytest.mark.models
@pytest.mark.parametrize(("poses", "in_metres"), [(POSES, True), (np.linalg.inv(POSES), False)])
def test_a_memory_says_whether_it_is_in_metres(tmp_path, models, poses, in_metres):
    with Agent(tmp_path, models=models) as agent:
        for (rgb, _), time_s, pose in zip(views(), TIMES_S, poses):
            agent.observe(rgb, time_s, world_from_camera=pose)
        with agent.snapshot() as inventory:
            assert {one.is_metric for one in inventory.scene.world_maps} == {in_metres}
