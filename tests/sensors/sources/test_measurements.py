from types import SimpleNamespace

import numpy as np
import pytest
from hippocam.sensors.data.captions import Caption, read_captions
from hippocam.sensors.data.measurements import Measurements
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.ros import BODY_FROM_OPTICAL, depth_of, rgb_of
from hippocam.sensors.sources.opening import open_source
from media import number_of, numbered, write_video
from PIL import Image
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

POSES = "# time x y z qx qy qz qw\n0 0 0 1 0 0 0 1\n0.4 0.4 0 1 0 0 0 1\n0.8 0.8 0 1 0 0 0 1\n"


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
def test_a_wrong_reading_is_named(given, cause):
    with pytest.raises(HippocamError, match=cause):
        Measurements.checked((640, 480), **given)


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


@pytest.mark.parametrize(
    "text",
    ["1\r\n00:00:01,000 --> 00:00:03,000\r\n<i>Tom &amp;</i>\r\nAda\r\n\r\n2\r\n00:00:03,000 --> 00:00:13,000\r\nEnd",
     "\ufeffWEBVTT\n\n00:01.000 --> 00:03.000 align:start\nTom & Ada\n\n00:03.000 --> 00:13.000\nEnd\n",
     "0:01 Tom & Ada\n[0:03] End\n"],
)  # fmt: skip
def test_subtitles_read_alike_in_each_format(tmp_path, text):
    (tmp_path / "words.txt").write_bytes(text.encode())
    assert read_captions(tmp_path / "words.txt") == [Caption(1, 3, "Tom & Ada"), Caption(3, 13, "End")]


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


@pytest.mark.parametrize("storage", [StoragePlugin.SQLITE3, StoragePlugin.MCAP])
def test_a_bag_gives_frames_with_depth_and_the_cameras_mounted_pose(tmp_path, storage):
    types = get_typestore(Stores.LATEST)

    def new(name, *fields):
        return next(kind for key, kind in types.types.items() if key.endswith(f"/msg/{name}"))(*fields)

    def header(at, frame):
        return new("Header", new("Time", 1_800_000_000, at * 100_000_000), frame)

    def link(at, parent, child, shift, turn):
        transform = new("Transform", new("Vector3", *shift), new("Quaternion", *turn))
        return new("TFMessage", [new("TransformStamped", header(at, parent), child, transform)])

    messages = [("/tf_static", link(0, "base_link", "cam_optical", (0, 0, 0.5), (-0.5, 0.5, -0.5, 0.5)))]
    for at, (rgb, _) in enumerate(numbered(3)):
        depth = np.full(48 * 64, 1500, np.uint16).view(np.uint8)
        messages += [
            ("/tf", link(at, "odom", "base_link", (at, 0, 0), (0, 0, 0, 1))),
            ("/cam/image", new("Image", header(at, "cam_optical"), 48, 64, "rgb8", 0, 192, rgb.ravel())),
            ("/cam/depth", new("Image", header(at, "cam_optical"), 48, 64, "16UC1", 0, 128, depth)),
        ]
    with Writer(tmp_path / "bag", version=9, storage_plugin=storage) as bag:
        kinds = {topic: message.__msgtype__ for topic, message in messages}
        connections = {topic: bag.add_connection(topic, kind, typestore=types) for topic, kind in kinds.items()}
        for number, (topic, message) in enumerate(messages):
            bag.write(connections[topic], number * 30_000_000, types.serialize_cdr(message, kinds[topic]))
    source = open_source(next((tmp_path / "bag").glob("*.mcap"), tmp_path / "bag"))
    *_, frame = source
    assert (number_of(frame), round(frame.time_s, 3), frame.measurements.depth_m[0, 0], source.started_at.year) == (
        2,
        0.2,
        1.5,
        2027,
    )
    assert frame.measurements.world_from_camera[:3, 3] == pytest.approx([2, 0, 0.5], abs=1e-4)
    assert frame.measurements.world_from_camera[:3, :3] == pytest.approx(BODY_FROM_OPTICAL[:3, :3])
