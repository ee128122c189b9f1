from types import SimpleNamespace

import pytest
from hippocam.sensors.ros import depth_of, rgb_of


@pytest.mark.parametrize(
    ("encoding", "pixel"), [("rgb8", [9, 5, 1]), ("bgr8", [1, 5, 9]), ("mono8", [9]), ("16UC1", [3, 232])]
)
def test_ros_images_with_padded_rows_are_read(encoding, pixel):
    row = bytes(pixel * 4 + [77] * 3)
    message = SimpleNamespace(encoding=encoding, width=4, height=2, step=len(row), data=row * 2, is_bigendian=True)
    if encoding == "16UC1":
        assert depth_of(message).tolist() == [[1000] * 4] * 2
    else:
        assert rgb_of(message).tolist() == [[[9, 9, 9] if encoding == "mono8" else [9, 5, 1]] * 4] * 2
