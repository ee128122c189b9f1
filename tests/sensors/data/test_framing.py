from dataclasses import replace

import cv2
import numpy as np
import pytest
from hippocam.sensors.data.framing import Framing
from hippocam.sensors.data.lenses import EQUIDISTANT, Distortion, Lens
from hippocam.sensors.data.masks import pixels_of
from hippocam.sensors.data.measurements import Measurements
from hippocam.sensors.data.mounting import Mounting
from hippocam.sensors.errors import HippocamError
from PIL import Image

WHOLE = Framing.of((1280, 960))
CROPPED = Framing.of((1280, 960), (160, 80, 1120, 800))
BENT = replace(WHOLE, lens=Lens(EQUIDISTANT, (300.0, 300.0, 4.0, -3.0), WHOLE.plate))
FRAMINGS = [replace(one, rotate=degrees) for one in (WHOLE, CROPPED, BENT) for degrees in (0, 90, 180, 270)]


@pytest.mark.parametrize("framing", FRAMINGS)
def test_a_box_of_the_picture_is_given_in_the_upright_frame(framing):
    def box_of(picture):
        x, y, width, height = cv2.boundingRect((picture[..., 0] > 128).astype(np.uint8))
        return np.array([x, y, x + width, y + height], float)

    frame = np.zeros((960, 1280, 3), np.uint8)
    frame[400:520, 700:860] = 255
    picture = framing.picture(cv2.resize(frame, WHOLE.plate), WHOLE)
    upright = box_of(np.ascontiguousarray(np.rot90(frame, -framing.rotate // 90)))
    assert picture.shape[1::-1] == framing.size
    assert np.allclose(framing.upright_box(box_of(picture)), upright, atol=6)
    assert np.allclose(framing.picture_box(upright), box_of(picture), atol=2)
    assert Framing.from_json(framing.to_json()) == framing


@pytest.mark.parametrize("framing", FRAMINGS)
def test_measurements_still_put_a_point_where_the_picture_shows_it(framing):
    point, intrinsics = np.array([0.5, -0.3, 2.0]), np.array([300.0, 300.0, 4.0, -3.0])
    ray = point[:2] / point[2]
    seen = (EQUIDISTANT.bent(ray) if framing.lens else ray) * 300 + intrinsics[2:] + [320, 240]
    depth_m = np.full((120, 160), 5, np.float16)
    cv2.circle(marked := np.zeros((120, 160), np.uint8), tuple((seen / 4).astype(int).tolist()), 3, (1,), -1)
    depth_m[marked > 0] = 2
    new = framing.measurements(Measurements(depth_m, np.eye(4), intrinsics), WHOLE)
    in_camera = new.world_from_camera[:3, :3].T @ point
    shown = in_camera[:2] / in_camera[2] * new.intrinsics[:2] + new.intrinsics[2:]
    assert np.allclose(shown + np.array(framing.size) / 2, framing.points(seen, WHOLE), atol=0.1)
    assert new.depth_at(shown) == 2


def test_distortion_is_as_opencv_has_it():
    rays = np.random.default_rng(0).uniform(-0.6, 0.6, (50, 2))
    polynomial, fisheye = np.array([-0.3, 0.1, 0.004, -0.002, -0.01, 0.02, 0, 0]), np.array([0.05, -0.01, 0.002, 0])
    solid = np.column_stack([rays, np.ones(50)])
    for model, coefficients, bent in (
        (
            "rational_polynomial",
            polynomial,
            cv2.projectPoints(solid, np.zeros(3), np.zeros(3), np.eye(3), polynomial)[0],
        ),
        ("equidistant", fisheye, cv2.fisheye.distortPoints(rays[None], np.eye(3), fisheye)),
    ):
        distortion = Distortion.checked(coefficients, model)
        assert np.allclose(distortion.bent(rays), bent.reshape(-1, 2))
        assert np.allclose(distortion.rays(bent.reshape(-1, 2)), rays, atol=1e-4)


def test_a_mask_may_be_boxes_an_array_or_a_picture(tmp_path):
    pixels = np.zeros((240, 320), np.uint8)
    pixels[200:] = pixels[:20, :40] = 255
    Image.fromarray(pixels).save(tmp_path / "white.png")
    Image.fromarray(np.dstack([0 * pixels, pixels])).save(tmp_path / "opaque.png")
    for given in (
        [(0, 800, 1280, 960), "0,0,160,80"],
        pixels > 0,
        tmp_path / "white.png",
        [str(tmp_path / "opaque.png")],
    ):
        framing = Mounting.checked(mask=given).framing((1280, 960))
        assert np.array_equal(pixels_of(framing.mask, framing.plate)[::2, ::2], pixels > 0)


def test_what_is_masked_leaves_no_trace():
    framing = Mounting.checked(mask=(200, 200, 400, 300)).framing((640, 480))
    rgb = np.full((480, 640, 3), 90, np.uint8)
    rgb[200:300, 200:400] = (255, 0, 0)
    assert np.abs(framing.picture(rgb, framing.as_plate).astype(int) - 90).max() <= 2


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"rotate": 45}, "0, 90, 180 or 270"),
        ({"crop": "1,2,3"}, "four numbers"),
        ({"crop": (300, 0, 100, 200)}, "top left"),
        ({"crop": (0, 0, 700, 400)}, "640x480"),
        ({"crop": (0, 0, 640, 40)}, "4 times"),
        ({"mask": "0,0,640,480"}, "nothing to watch"),
        ({"mask": "nowhere.png"}, "can't be read"),
        ({"mask": np.eye(50)}, "can't cover"),
    ],
)
def test_a_bad_option_names_its_fault(given, words):
    with pytest.raises(HippocamError, match=words):
        Mounting.checked(**given).framing((640, 480))


@pytest.mark.parametrize("given", [([0.1], "omni"), ([0.1] * 5, "equidistant"), (["a"], "plumb_bob")])
def test_a_distortion_that_cannot_be_undone_is_refused(given):
    with pytest.raises(HippocamError, match="model"):
        Distortion.checked(*given)
