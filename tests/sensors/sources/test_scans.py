import json

import numpy as np
import pytest
from hippocam.sensors.data.conventions import OPENGL_FROM_OPTICAL
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.sources.opening import open_source
from media import write_video
from PIL import Image
from walks import FOCAL, POSES, TIMES_S, depth_error_m, poses_of, rows_of, views, write_depth, write_photos

HEADER = "timestamp, frame, x, y, z, qx, qy, qz, qw, fx, fy, cx, cy, distortion_center_x, distortion_center_y"


@pytest.fixture
def stray(tmp_path):
    """Its video lacks the last frame, and has a clock of its own."""
    write_video(tmp_path / "rgb.mp4", [(rgb, at / 3) for at, (rgb, _) in enumerate(views()[:-1])])
    write_depth(tmp_path / "depth")
    (tmp_path / "confidence").mkdir()
    Image.fromarray(np.tile(np.uint8(2 * (np.arange(320) >= 20)), (240, 1))).save(tmp_path / "confidence" / "0.png")
    (tmp_path / "camera_matrix.csv").write_text(f"{FOCAL}, 0.0, 159.5\n0.0, {FOCAL}, 119.5\n0.0, 0.0, 1.0")
    lines = [
        f"{51234.5 + time_s}, {at:06}, {', '.join(map(str, placing))}, 280.0, 280.0, 159.5, 119.5, , "
        for at, (time_s, *placing) in enumerate(rows_of(POSES).tolist())
    ]
    (tmp_path / "odometry.csv").write_text("\n".join([HEADER, *lines]))
    return tmp_path


def test_a_stray_scanner_folder_brings_its_poses_lens_and_confident_depth(stray, caplog):
    frames = list(open_source(stray))
    assert poses_of(frames) == pytest.approx(POSES[:-1], abs=1e-5)
    assert depth_error_m(frames) < 0.02
    assert np.isnan(frames[0].measurements.depth_m).all(0).tolist() == [True] * 10 + [False] * 150
    assert (frames[0].measurements.intrinsics.tolist(), caplog.text) == ([560, 560, 0, 0], "")


def test_a_stray_scanners_files_may_be_given_one_by_one(stray):
    frames = open_source(stray / "rgb.mp4", poses=stray / "odometry.csv", depth=stray / "depth")
    assert poses_of(frames) == pytest.approx(POSES[:-1], abs=1e-5)


def test_a_stray_scan_without_tracking_keeps_its_depth(stray):
    (stray / "odometry.csv").write_text(
        "\n".join([HEADER, *(f"{at}, {at}{', nan' * 7}, 1, 1, 1, 1, , " for at in range(10))])
    )
    assert {frame.measurements.kinds for frame in open_source(stray)} == {frozenset({"depth_m", "intrinsics"})}


def write_transforms(folder, **more):
    """The photos have been halved since, and are listed in no order."""
    write_photos(folder / "images"), write_depth(folder / "depth")
    frames = [
        {"file_path": f"./images/{at}.png", "depth_file_path": f"depth/{at}.png", "transform_matrix": pose.tolist()}
        for at, pose in enumerate(POSES @ OPENGL_FROM_OPTICAL)
    ]
    lens = {"fl_x": 2 * FOCAL, "fl_y": 2 * FOCAL, "cx": 320, "cy": 240, "w": 640, "h": 480}
    (folder / "transforms.json").write_text(json.dumps(lens | {"frames": [one | more for one in frames[::-1]]}))


@pytest.mark.parametrize("name", [".", "transforms.json"])
def test_a_nerfstudio_folder_brings_its_poses_lens_and_depth(tmp_path, caplog, name):
    write_transforms(tmp_path)
    frames = list(open_source(tmp_path / name, 2))
    assert [frame.time_s for frame in frames] == TIMES_S.tolist()
    assert poses_of(frames) == pytest.approx(POSES, abs=1e-5)
    assert depth_error_m(frames) < 0.02
    assert (frames[0].measurements.intrinsics.tolist(), caplog.text) == ([560, 560, 0, 0], "")


def test_transforms_may_be_given_as_the_poses_of_a_folder(tmp_path):
    write_transforms(tmp_path)
    frames = open_source(tmp_path / "images", poses=tmp_path / "transforms.json")
    assert poses_of(frames) == pytest.approx(POSES, abs=1e-5)


def test_colmaps_poses_are_not_taken_for_metres(tmp_path, caplog):
    write_transforms(tmp_path, colmap_im_id=1)
    assert {frame.measurements.kinds for frame in open_source(tmp_path)} == {frozenset({"intrinsics"})}
    assert "no scale" in caplog.text


@pytest.mark.parametrize(
    ("more", "cause"),
    [({"file_path": 3}, "not JSON with frames"), ({"transform_matrix": [1]}, "4x4"), ({"cx": "a"}, "must be numbers")],
)
def test_broken_transforms_are_refused_with_the_cause(tmp_path, more, cause):
    write_transforms(tmp_path, **more)
    with pytest.raises(HippocamError, match=cause):
        open_source(tmp_path)
