import numpy as np
import pytest
from hippocam.sensors.data.measurements import Measurements
from hippocam.sensors.errors import HippocamError


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"depth_m": np.full((48, 64), 1800.0)}, "millimetres"),
        ({"depth_m": np.ones((64, 48))}, "can't cover"),
        ({"depth_m": np.ones((48, 64), np.uint8)}, "uint16"),
        ({"world_from_camera": np.diag([2.0, 2, 2, 1])}, "rigid"),
        ({"world_from_camera": np.diag([1.0, -1, 1, 1])}, "rigid"),
        ({"world_from_camera": np.eye(4) + np.eye(4, k=-3)}, "transposed"),
        ({"intrinsics": (1400, 1400, 960, 720)}, "scale them"),
    ],
)
def test_a_wrong_measurement_is_named(given, cause):
    with pytest.raises(HippocamError, match=cause):
        Measurements.checked((640, 480), **given)
