import json

import pytest
from bags import Recording
from hippocam.sensors.data.lenses import Distortion
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.sources.opening import open_source
from media import numbered, write_video

LENS = {"fx": 50, "fy": 50, "cx": 32, "cy": 24}
BARREL, FISHEYE = Distortion.checked([-0.3, 0.1, 0.01, 0]), Distortion.checked([0.1, 0.02], "equidistant")


def opened(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return open_source(write_video(tmp_path / "clip.mp4", numbered(2)), intrinsics=tmp_path / name)


@pytest.mark.parametrize(
    ("name", "text", "distortion"),
    [
        ("lens.txt", "50 50 32 24", None),
        ("lens.txt", "50 0 32\n0 50 24\n0 0 1", None),
        ("lens.txt", "50 50 32 24 -0.3 0.1 0.01 0 0", BARREL),
        ("lens.json", json.dumps(LENS), None),
        ("lens.json", json.dumps(LENS | {"k1": -0.3, "k2": 0.1, "p1": 0.01}), BARREL),
        ("lens.json", json.dumps({"intrinsics": LENS | {"distortion": [-0.3, 0.1, 0.01, 0, 0]}}), BARREL),
        ("lens.json", json.dumps(LENS | {"distortion_model": "equidistant", "D": [0.1, 0.02, 0, 0]}), FISHEYE),
        ("lens.json", json.dumps(LENS | {"camera_model": "OPENCV_FISHEYE", "k1": 0.1, "k2": 0.02}), FISHEYE),
    ],
)
def test_a_file_of_intrinsics_may_give_the_distortion(tmp_path, name, text, distortion):
    source = opened(tmp_path, name, text)
    assert (source.distortion, next(iter(source)).measurements.intrinsics[0]) == (distortion, 500)


def test_an_unknown_model_is_named(tmp_path):
    with pytest.raises(HippocamError, match=r"lens\.json.*'omni'"):
        opened(tmp_path, "lens.json", json.dumps(LENS | {"distortion_model": "omni", "D": [0.1]}))


@pytest.mark.parametrize(
    ("kind", "topic", "distortion"),
    [
        ("ros1", "/cam/image_raw", FISHEYE),
        ("mcap", "/cam/image_raw", FISHEYE),
        ("mcap", "/cam/image_rect_color", Distortion.checked([])),
    ],
)
def test_a_bag_gives_its_distortion_unless_its_images_are_rectified(tmp_path, kind, topic, distortion):
    bag = Recording(kind)
    bag.image(topic, 0, numbered(1)[0][0])
    bag.info("/cam/camera_info", 50, size=(64, 48), model="equidistant", coefficients=FISHEYE.coefficients)
    assert open_source(bag.write(tmp_path)).distortion == distortion
