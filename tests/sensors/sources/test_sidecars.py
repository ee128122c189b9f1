import numpy as np
import pytest
from hippocam.sensors.sources.opening import open_source
from media import number_of, numbered, write_video
from PIL import Image

POSES = "# time x y z qx qy qz qw\n0 0 0 1 0 0 0 1\n0.4 0.4 0 1 0 0 0 1\n0.8 0.8 0 1 0 0 0 1\n"


@pytest.mark.parametrize(
    "text",
    [POSES, "\ufeff" + POSES.replace("\n", "\r\n"), POSES.replace("# ", "").replace(" ", ","),
     POSES.replace(" ", ";").replace(".", ",")],
)  # fmt: skip
def test_poses_are_read_as_spreadsheets_save_them_and_interpolated(tmp_path, text):
    (tmp_path / "poses.csv").write_bytes(text.encode())
    frames = list(open_source(write_video(tmp_path / "clip.mp4", numbered(3)), poses=tmp_path / "poses.csv"))
    assert frames[1].measurements.world_from_camera[:3, 3] == pytest.approx([0.5, 0, 1])
    assert frames[2].measurements.world_from_camera is None


def test_a_tum_folder_brings_its_depth_and_poses(tmp_path):
    for kind in ("rgb", "depth"):
        (tmp_path / f"{kind}.txt").write_text(
            "# images\n" + "".join(f"{at / 2 + 0.01} {kind}{at}.png\n" for at in range(2))
        )
    for at, (rgb, _) in enumerate(numbered(2)):
        Image.fromarray(rgb).save(tmp_path / f"rgb{at}.png")
        Image.fromarray(np.full((48, 64), 10000, np.uint16)).save(tmp_path / f"depth{at}.png")
    (tmp_path / "groundtruth.txt").write_text(POSES)
    _, frame = open_source(tmp_path)
    assert (number_of(frame), frame.time_s, frame.measurements.depth_m[0, 0]) == (1, 0.5, 2)
    assert frame.measurements.world_from_camera[0, 3] == pytest.approx(0.51)


def test_a_header_gives_the_order_of_the_intrinsics(tmp_path):
    (tmp_path / "lens.csv").write_text("cx;cy;fx;fy\n31,5;23,5;50;51\n")
    (frame,) = open_source(write_video(tmp_path / "clip.mp4", numbered(1)), intrinsics=tmp_path / "lens.csv")
    assert frame.measurements.intrinsics.tolist() == [500, 510, 0, 0]


def test_matrices_go_with_the_frames_of_their_numbers_unless_the_tracker_was_lost(tmp_path):
    (tmp_path / "pose").mkdir()
    for number in (0, 1, 3):
        pose = np.eye(4) + number * np.eye(4, k=3) if number != 1 else np.full((4, 4), -np.inf)
        np.savetxt(tmp_path / "pose" / f"{number}.txt", pose)
    frames = open_source(write_video(tmp_path / "clip.mp4", numbered(4)), poses=tmp_path / "pose")
    poses = [frame.measurements.world_from_camera for frame in frames]
    assert [None if pose is None else pose[0, 3] for pose in poses] == [0, None, None, 3]
