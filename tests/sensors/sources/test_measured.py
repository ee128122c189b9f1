import numpy as np
import pytest
from hippocam.sensors.data.conventions import BODY_FROM_OPTICAL, OPENGL_FROM_OPTICAL
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.sources.opening import open_source
from media import numbered, write_video
from walks import FPS, LENS, POSES, TIMES_S, depth_error_m, pose_at, poses_of, rows_of, write_depth, write_photos

TRUE = rows_of(POSES)
W_FIRST = [0, 1, 2, 3, 7, 4, 5, 6]
LOG_S = np.arange(-2.3, 6, 0.05)


def scaled(factor):
    return TRUE * [1, factor, factor, factor, 1, 1, 1, 1]


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return write_photos(tmp_path_factory.mktemp("walk") / "photos")


@pytest.fixture
def watched(photos, tmp_path):
    def frames(rows=None, steps_of=None, lens=None):
        files = {"depth": steps_of and write_depth(tmp_path / "depth", steps_of)}
        for kind, numbers in (("poses", rows), ("intrinsics", lens)):
            if numbers is not None:
                np.savetxt(files.setdefault(kind, tmp_path / f"{kind}.txt"), numbers, "%.7f")
        return list(open_source(photos, FPS, **files))

    return frames


def test_true_measurements_pass_without_a_word(watched, caplog):
    frames = watched(TRUE, lambda depth_m: 1000 * depth_m, LENS)
    assert poses_of(frames) == pytest.approx(POSES, abs=1e-5)
    assert depth_error_m(frames) < 0.02
    assert (frames[0].measurements.intrinsics.tolist(), caplog.text) == ([560, 560, 0, 0], "")


@pytest.mark.parametrize("rows", [3, 4])
def test_a_matrix_a_line_goes_with_each_frame_as_in_kitti(watched, caplog, rows):
    assert poses_of(watched(POSES[:, :rows].reshape(len(POSES), -1))) == pytest.approx(POSES, abs=1e-5)
    assert not caplog.text


WRITTEN = {
    "with w first": TRUE[:, W_FIRST],
    "as world to camera": rows_of(np.linalg.inv(POSES)),
    "with w first, and as world to camera": rows_of(np.linalg.inv(POSES))[:, W_FIRST],
    "as in OpenGL": rows_of(POSES @ OPENGL_FROM_OPTICAL),
    "as a robot's body": rows_of(POSES @ BODY_FROM_OPTICAL.T),
    "in millimetres": scaled(1000),
    "in centimetres": scaled(100),
    "in seconds, counted from the first line": rows_of(POSES, 1.7e9 + TIMES_S),
    "in milliseconds": rows_of(POSES, 1000 * TIMES_S),
    "in nanoseconds": rows_of(POSES, 1e9 * (1.7e9 + TIMES_S)),
    "one for each frame": rows_of(POSES, TIMES_S / 15),
}


@pytest.mark.parametrize("words", WRITTEN)
def test_a_convention_that_plainly_fits_is_used_and_named(watched, caplog, words):
    assert poses_of(watched(WRITTEN[words])) == pytest.approx(POSES, abs=1e-4)
    assert words in caplog.text


@pytest.mark.parametrize("start_s", [2.3, 1.7e9])
def test_a_log_that_starts_before_the_recording_is_lined_up_with_it(watched, caplog, start_s):
    frames = watched(rows_of(np.array(list(map(pose_at, LOG_S))), start_s + LOG_S))
    assert poses_of(frames) == pytest.approx(POSES, abs=0.01)
    assert "s after the first pose" in caplog.text


@pytest.mark.parametrize("unit", [1, 1000])
def test_depth_at_5000_steps_a_metre_is_told_by_the_poses(watched, caplog, unit):
    frames = watched(scaled(unit), lambda depth_m: 5000 * depth_m)
    assert poses_of(frames) == pytest.approx(POSES, abs=1e-4)
    assert depth_error_m(frames) < 0.02
    assert "5000 steps a metre" in caplog.text


@pytest.mark.parametrize(
    ("rows", "steps_of", "left", "why"),
    [
        (rows_of(POSES[[3, 7, 0, 9, 2, 5, 8, 1, 6, 4]]), None, set(), "don't move as the picture does"),
        (rows_of(POSES[[0] * 10]), lambda depth_m: 1000 * depth_m, {"depth_m"}, "don't move as the picture does"),
        (POSES[:7, :3].reshape(7, 12), None, set(), "7 poses have no times"),
        (scaled(300), None, set(), "unit can't be told"),
        (scaled(0.4), lambda depth_m: 1000 * depth_m, set(), "no usual unit explains that"),
        (None, lambda depth_m: 9000 / depth_m, set(), "as disparity is"),
        (TRUE, lambda depth_m: np.full_like(depth_m, 2500), {"world_from_camera"}, "not those of the pictures"),
    ],
)
def test_what_nothing_explains_is_set_aside_with_the_reason(watched, caplog, rows, steps_of, left, why):
    assert [frame.measurements.kinds for frame in watched(rows, steps_of)] == [left] * len(POSES)
    assert why in caplog.text


def test_another_cameras_intrinsics_are_set_aside(watched, caplog):
    assert watched(TRUE, lens=[178, 178, *LENS[2:]])[0].measurements.kinds == {"world_from_camera"}
    assert "1.6 times their focal length" in caplog.text


@pytest.mark.parametrize(("count", "is_used"), [(6, True), (40, False)])
def test_without_pictures_to_judge_by_times_of_day_must_span_the_recording(tmp_path, caplog, count, is_used):
    np.savetxt(tmp_path / "poses.txt", [[1.7e9 + at / 2, at, 0, 0, 0, 0, 0, 1] for at in range(count)], "%.2f")
    *_, last = open_source(write_video(tmp_path / "clip.mp4", numbered(6)), poses=tmp_path / "poses.txt")
    pose = last.measurements.world_from_camera
    assert pose[0, 3] == 5 if is_used else pose is None and "match no frame" in caplog.text


def test_depth_that_is_numbered_from_1_is_refused_beside_a_video(tmp_path):
    (write_depth(tmp_path / "depth") / "0.png").rename(tmp_path / "depth" / "10.png")
    with pytest.raises(HippocamError, match=r"10\.png bears the number of no frame"):
        open_source(write_video(tmp_path / "clip.mp4", numbered(10)), depth=tmp_path / "depth")
