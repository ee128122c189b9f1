import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hippocam.agent import Agent, HippocamError, Settings
from hippocam.memory.storage.records import Geometry

pytestmark = pytest.mark.models


class OnRails:
    """A camera that slides sideways at one unit a second."""

    def add(self, time_s, points, track_ids, weights, measurements):
        camera_from_shot, ones = np.eye(4), np.ones(len(points))
        camera_from_shot[0, 3] = -time_s
        return [Geometry(time_s, points, track_ids, weights, camera_from_shot, 500.0, 3 * ones, ones > 0, measurements)]


def test_the_odometry_that_the_settings_name_locates_the_keyframes(tmp_path, models, scan, monkeypatch):
    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(OnRails=OnRails))
    with Agent(tmp_path, Settings(odometry="mine:OnRails"), models) as agent:
        for frame in scan[:45]:
            agent.observe(*frame)
        with agent.records() as store:
            times_s = [keyframe.time_s for keyframe in store.keyframes().values()]
            slid = [-store.geometry(key).camera_from_shot[0, 3] for key in store.keyframes()]
        assert len(times_s) > 2
        assert slid == pytest.approx(times_s)
        assert len(agent.places()) == 1


def test_an_odometry_that_is_not_there_is_named_and_nothing_is_watched(tmp_path, models, scan):
    with Agent(tmp_path, Settings(odometry="nowhere:Nothing"), models) as agent:
        with pytest.raises(HippocamError, match="can't load the odometry nowhere:Nothing"):
            agent.observe(*scan[0])
        with agent.records() as store:
            assert store.sources() == {}
