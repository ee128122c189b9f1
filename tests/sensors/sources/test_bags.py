import numpy as np
import pytest
from bags import Recording
from hippocam.sensors.data.conventions import BODY_FROM_OPTICAL
from hippocam.sensors.errors import HippocamError
from hippocam.sensors.sources.opening import open_source
from media import number_of, numbered
from walks import FOCAL, POSES, TIMES_S, depth_error_m, poses_of, seen_from, views

WALL = np.full((48, 64), 1500, np.uint16)


def at(x=0.0, z=0.0):
    return np.eye(4) + np.outer([x, 0, z, 0], [0, 0, 0, 1])


MOUNT = at(z=0.5) @ BODY_FROM_OPTICAL


def flat(kind="mcap", count=3, topic="/cam/image"):
    bag = Recording(kind)
    for rgb, time_s in numbered(count, 10):
        bag.image(topic, time_s, rgb)
    return bag


def walk(depth_frame="depth_optical", depth_of=lambda number, depth_m: 1000 * depth_m):
    bag = Recording()
    for number, (rgb, depth_m) in enumerate(views()):
        bag.image("/cam/color/image", TIMES_S[number], rgb)
        bag.image("/cam/depth/image", TIMES_S[number], depth_of(number, depth_m).astype(np.uint16), depth_frame)
    return bag


@pytest.mark.parametrize("kind", ["ros1", "sqlite3", "mcap", "unchunked"])
def test_a_bag_gives_every_frame_with_its_depth_and_the_cameras_mounted_pose(tmp_path, caplog, kind):
    bag = flat(kind, 8)
    bag.link("/tf_static", 0, "base_link", "optical", MOUNT)
    for number in range(8):
        bag.link("/tf", number / 10, "odom", "base_link", at(number))
        bag.image("/cam/depth", number / 10, WALL + np.uint16(500 * number))
    # Depth comes before the colour of its moment, and after that of the last.
    bag.messages.reverse()
    frames = list(source := open_source(bag.write(tmp_path)))
    assert [(number_of(one), round(one.time_s, 3), one.measurements.depth_m[0, 0]) for one in frames] == [
        (number, number / 10, 1.5 + number / 2) for number in range(8)
    ]
    assert poses_of(frames) == pytest.approx(np.array([at(number) @ MOUNT for number in range(8)]), abs=1e-4)
    assert (source.started_at.year, source.damage, caplog.text) == (2027, None, "")


@pytest.mark.parametrize("motion", ["tf", "odometry"])
def test_a_fixed_mount_that_is_published_once_a_second_holds_throughout(tmp_path, motion):
    bag = flat("ros1", 25)
    for time_s in (0.35, 1.35):
        bag.link("/tf", time_s, "base_link", "optical", MOUNT)
    for number in range(25):
        if motion == "tf":
            bag.link("/tf", number / 10, "odom", "base_link", at(number))
        else:
            bag.odometry(number / 10, "base_link", at(number))
    poses = poses_of(open_source(bag.write(tmp_path)))
    assert poses == pytest.approx(np.array([at(number) @ MOUNT for number in range(25)]), abs=1e-4)


def test_a_mount_alone_is_no_pose(tmp_path):
    bag = flat()
    for number in range(3):
        bag.link("/tf", number / 10, "base_link", "optical", MOUNT)
    assert [frame.measurements.kinds for frame in open_source(bag.write(tmp_path))] == [set()] * 3


@pytest.mark.parametrize("empty", [0, 2])
def test_an_empty_image_is_skipped(tmp_path, empty):
    bag = Recording()
    for number, (rgb, time_s) in enumerate(numbered(5)):
        bag.compressed("/cam/image/compressed", time_s, None if number == empty else rgb)
    frames = list(source := open_source(bag.write(tmp_path)))
    assert (list(map(number_of, frames)), frames[0].time_s) == ([one for one in range(5) if one != empty], 0)
    assert "skipped" in source.damage


def test_colour_may_have_depth_in_its_name(tmp_path):
    bag = flat(topic="/depth_camera/color/image")
    bag.image("/depth_camera/depth/image", 0, WALL)
    bag.image("/depth_camera/ir/image", 0, WALL // 3, encoding="mono16")
    bag.image("/rear/image", 0, np.zeros((48, 64, 3), np.uint8))
    frames = list(open_source(bag.write(tmp_path), topics=["/depth_camera/color/image"]))
    assert (list(map(number_of, frames)), frames[0].measurements.depth_m[0, 0]) == ([0, 1, 2], 1.5)


def test_several_cameras_must_be_picked_among(tmp_path):
    bag = flat()
    bag.image("/rear/image", 0, np.zeros((48, 64, 3), np.uint8))
    with pytest.raises(HippocamError, match="pick one with --topic"):
        open_source(bag.write(tmp_path))


@pytest.mark.parametrize(("depth_frame", "aside_m"), [("optical", 0), ("depth_optical", 0.15)])
def test_depth_with_a_lens_of_its_own_is_registered(tmp_path, caplog, depth_frame, aside_m):
    bag = walk(depth_frame, lambda number, _: 1000 * seen_from(POSES[number] @ at(aside_m), 180)[1])
    bag.info("/cam/color/camera_info", 2 * FOCAL, size=(640, 480))
    bag.info("/cam/depth/camera_info", 180, depth_frame)
    bag.link("/tf_static", 0, "cam_link", "optical", MOUNT)
    bag.link("/tf_static", 0, "cam_link", "depth_optical", MOUNT @ at(aside_m))
    frames = list(open_source(bag.write(tmp_path)))
    is_off = np.abs(frames[4].measurements.depth_m - views()[4][1][::2, ::2]) > 0.1
    assert depth_error_m(frames) < 0.02 and is_off.mean() < 0.02
    assert (frames[0].measurements.intrinsics.tolist(), caplog.text) == ([560, 560, 0, 0], "")


@pytest.mark.parametrize(
    ("depth_frame", "infos", "why"),
    [
        ("optical", ["depth"], "without the colour's CameraInfo"),
        ("depth_optical", ["color"], "without its CameraInfo"),
        ("depth_optical", ["color", "depth"], "TF doesn't lead"),
    ],
)
def test_depth_that_cannot_be_registered_is_set_aside_and_lends_no_lens(tmp_path, caplog, depth_frame, infos, why):
    bag = flat(topic="/cam/color/image")
    bag.image("/cam/depth/image", 0, WALL, depth_frame)
    for name in infos:
        bag.info(f"/cam/{name}/camera_info", *((56, "optical") if name == "color" else (36, depth_frame)), (64, 48))
    first, *_ = open_source(bag.write(tmp_path))
    assert first.measurements.kinds == ({"intrinsics"} if "color" in infos else set())
    assert why in caplog.text


@pytest.mark.parametrize(
    ("depths", "why"),
    [
        ({"/cam/depth": (WALL.T, None)}, "can't cover"),
        ({"/cam/depth": (WALL.astype(float), "64FC1")}, "must be encoded"),
        ({"/left/depth": (WALL, None), "/right/depth": (WALL, None)}, "pick one with --topic"),
    ],
)
def test_no_bag_is_refused_for_its_depth(tmp_path, caplog, depths, why):
    bag = flat()
    for topic, (pixels, encoding) in depths.items():
        bag.image(topic, 0, pixels, encoding=encoding)
    assert [frame.measurements.kinds for frame in open_source(bag.write(tmp_path))] == [set()] * 3
    assert caplog.text.count(why) == 1


def test_millimetres_may_be_floats(tmp_path):
    bag = flat()
    bag.image("/cam/depth", 0, WALL.astype(np.float32))
    assert next(iter(open_source(bag.write(tmp_path)))).measurements.depth_m[0, 0] == 1.5


def test_a_bags_poses_are_checked_and_outrank_its_depth(tmp_path, caplog):
    bag = walk("optical", lambda _, depth_m: 2500 * depth_m)
    for time_s, pose in zip(TIMES_S, POSES):
        bag.link("/tf", time_s, "odom", "optical", pose @ BODY_FROM_OPTICAL.T)
    frames = list(open_source(bag.write(tmp_path)))
    assert poses_of(frames) == pytest.approx(POSES, abs=1e-4)
    assert frames[0].measurements.depth_m is None and "no usual unit" in caplog.text
